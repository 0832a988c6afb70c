//! Work on a thread of its own, which puts its questions to the Python thread that started it.
//!
//! Python's thread only waits, without the interpreter's lock. So it notices Ctrl-C, other threads go on, and a policy
//! in Python runs where its caller does. An environment's `step` is one answer.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{panic, thread};

use anyhow::{Context, Result, anyhow};
use inlab_guest_ir::inline::policy::FEATURES;
use inlab_runtime::policy::{Asked, Function, Policy, Verdict};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde_json::Value;

use crate::raise;

/// How long a signal may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// A result, with its warnings.
type Finished = (Value, Vec<String>);
/// A site's name, the function being compiled, the callee, whether it is a probe, and the features.
type Site = (String, String, String, bool, Vec<f64>);

enum Event {
    Question(Box<Asked>, Sender<Verdict>),
    End(Result<Finished>),
}

/// Python, as the work sees it.
#[derive(Clone)]
pub struct Caller {
    events: Sender<Event>,
    is_there: Weak<Mutex<Receiver<Event>>>,
}

impl Caller {
    pub fn ask(&self, asked: Asked) -> Result<Verdict> {
        let (reply, answer) = mpsc::channel();
        self.events.send(Event::Question(Box::new(asked), reply)).ok();
        answer.recv().context("the run was abandoned")
    }

    /// The policy that asks Python.
    pub fn policy(&self) -> Policy {
        let caller = self.clone();
        Policy::Function(Function::new(move |asked| caller.ask(asked)))
    }

    /// Ends this thread, silently, if nobody waits for the result. It suits a report of progress, which cannot fail.
    pub fn unwind_if_gone(&self) {
        if self.is_there.strong_count() == 0 {
            panic::resume_unwind(Box::new(()));
        }
    }
}

/// The work, as Python sees it.
#[pyclass]
pub struct Job {
    events: Option<Arc<Mutex<Receiver<Event>>>>,
    reply: Option<Sender<Verdict>>,
    /// The result as JSON, once there are no more questions.
    #[pyo3(get)]
    result: String,
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Job {
    pub fn start(work: impl FnOnce(Caller) -> Result<Finished> + Send + 'static) -> PyResult<Job> {
        let (sender, receiver) = mpsc::channel();
        let events = Arc::new(Mutex::new(receiver));
        let caller = Caller { events: sender.clone(), is_there: Arc::downgrade(&events) };
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || sender.send(Event::End(work(caller))).ok())?;
        Ok(Job { events: Some(events), reply: None, result: String::new(), warnings: Vec::new() })
    }
}

#[pymethods]
impl Job {
    /// Waits for the next question. There is none once the work is done.
    fn question(&mut self, py: Python) -> PyResult<Option<Site>> {
        while let Some(events) = &self.events {
            match py.detach(|| events.lock().expect("nothing panics under this lock").recv_timeout(PATIENCE))
            {
                Ok(Event::Question(asked, reply)) => {
                    self.reply = Some(reply);
                    let Asked { site, features, is_probe } = *asked;
                    let values = FEATURES.iter().map(|feature| (feature.of)(&features)).collect();
                    return Ok(Some((
                        site.to_string(),
                        site.path[0].0.clone(),
                        site.callee,
                        is_probe,
                        values,
                    )));
                }
                Ok(Event::End(end)) => {
                    self.close();
                    let (result, warnings) = end.map_err(raise)?;
                    (self.result, self.warnings) = (result.to_string(), warnings);
                }
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(raise(anyhow!("inlab panicked, which is a bug")));
                }
            }
        }
        Ok(None)
    }

    /// Answers the last question with a truth value or a priority.
    fn answer(&mut self, answer: &Bound<PyAny>) -> PyResult<()> {
        let verdict =
            answer.extract().map(Verdict::Inline).or_else(|_| answer.extract().map(Verdict::Priority));
        let wrong =
            |_| PyTypeError::new_err(format!("a policy returns True, False or a number, not {answer:?}"));
        let verdict = verdict.map_err(wrong)?;
        self.reply.take().map(|reply| reply.send(verdict));
        Ok(())
    }

    /// Abandons the work. It ends at its next question or report of progress.
    fn close(&mut self) {
        (self.events, self.reply) = (None, None);
    }
}
