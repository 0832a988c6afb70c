//! The processes that answer the server's requests. As with a browser's worker, a run is stopped by ending its process.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

const MOST_AT_WORK: usize = 16;
const MOST_IDLE: usize = 4;

#[derive(Default)]
pub(super) struct Answerers(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    idle: Vec<(Process, Pipes)>,
    /// Each with the name of its request. The thread that waits for the answer has the pipes.
    at_work: Vec<(String, Process)>,
}

/// It is ended when it is dropped.
struct Process(Child);

struct Pipes(ChildStdin, BufReader<ChildStdout>);

impl Answerers {
    pub fn ask(&self, name: &str, request: &str) -> Result<String> {
        let mut pool = self.pool();
        ensure!(pool.at_work.len() < MOST_AT_WORK, "the server is busy with {MOST_AT_WORK} other runs");
        let (process, mut pipes) = pool.idle.pop().map_or_else(start, Ok)?;
        let id = process.0.id();
        pool.at_work.push((name.into(), process));
        drop(pool);

        let answer = pipes.ask(request);
        let mut pool = self.pool();
        let process = pool.at_work.extract_if(.., |(_, process)| process.0.id() == id).next();
        let (_, process) = process.context("the run was stopped")?;
        if answer.is_ok() && pool.idle.len() < MOST_IDLE {
            pool.idle.push((process, pipes));
        }
        answer
    }

    pub fn stop(&self, name: &str) {
        self.pool().at_work.retain(|(other, _)| other != name);
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn start() -> Result<(Process, Pipes)> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--answer"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().context("cannot start a process for the run")?;
    let (requests, answers) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    Ok((Process(child), Pipes(requests, BufReader::new(answers))))
}

impl Pipes {
    fn ask(&mut self, request: &str) -> Result<String> {
        // In JSON, a line break can only be blank space.
        self.0.write_all((request.replace('\n', " ") + "\n").as_bytes())?;
        let mut answer = String::new();
        self.1.read_line(&mut answer)?;
        ensure!(answer.ends_with('\n'), "the process of the run ended without an answer");
        Ok(answer)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
