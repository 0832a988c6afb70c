//! What went wrong, in plain words and at its place in the program.

use std::fmt;

use inlab_guest_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use inlab_guest_ir::observer::Stage;
use inlab_runtime::trace::{Compilation, Place};
use inlab_runtime::{Language, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::file::{MainFile, Span, byte_of_column};
use super::grouped;
use super::sites::method_of;
use crate::explain::Explainer;

#[derive(Serialize)]
pub(super) struct Problem {
    text: String,
    /// The place in the program that is at fault.
    span: Option<Span>,
    /// Or else the parameter that is.
    setting: Option<String>,
}

/// The error of a parameter that could not be set.
#[derive(Debug)]
pub(super) struct BadSetting {
    pub name: String,
    pub text: String,
}

impl fmt::Display for BadSetting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for BadSetting {}

impl Problem {
    pub fn plain(text: impl Into<String>) -> Self {
        Problem { text: text.into(), span: None, setting: None }
    }

    pub fn into_answer(self) -> Value {
        json!({ "problem": self })
    }

    /// Why there is no run of the program in the file `name`, whose text is `source`.
    pub fn of_error(error: &anyhow::Error, name: &str, source: &str) -> Self {
        let setting = error.downcast_ref::<BadSetting>().map(|bad| bad.name.clone());
        Problem { setting, ..Problem::of_message(&format!("{error:#}"), name, source) }
    }

    /// Why a run did not end well.
    pub fn of_run(Explainer { outcome, run, .. }: &Explainer, file: &MainFile) -> Option<Self> {
        let message = outcome.message.as_deref()?;
        if outcome.status != Status::Limit || !message.contains("used all") {
            return Some(Problem::of_message(message, file.name, file.text));
        }
        let (limit, unit) =
            (run.params.limit_fuel, if run.target.is_wasm() { "fuel" } else { "instructions" });
        let (span, hint) = match (suspect_loop(file), busiest_call(file)) {
            (Some(span), _) => (Some(span), "Does this loop ever end?"),
            (None, Some(span)) => (Some(span), "This was its busiest call. Can it do less work?"),
            (None, None) => (None, "Does it ever end?"),
        };
        let text =
            format!("The program was stopped after {} {unit}, which is the limit. {hint}", grouped(limit));
        Some(Problem { span, ..Problem::plain(text) })
    }

    fn of_message(message: &str, name: &str, source: &str) -> Self {
        Problem::placed(message, name, source).unwrap_or_else(|| Problem::plain(message))
    }

    /// A message of the form `FILE:LINE: TEXT` or `FILE:LINE:COLUMN: TEXT`. The first may go on to quote its line,
    /// with carets under the fault.
    fn placed(message: &str, name: &str, source: &str) -> Option<Self> {
        let (place, rest) = message.split_once(&format!("{name}:"))?.1.split_once(": ")?;
        let mut numbers = place.split(':').map(|number| number.parse::<u32>().ok());
        let number = numbers.next()??;
        let line = source.lines().nth((number as usize).checked_sub(1)?).unwrap_or_default();
        let (text, quoted) = rest.rsplit_once(&format!("\n {number} | ")).unwrap_or((rest, ""));
        // The start of a very long line is not quoted, and the carets then say nothing of the column.
        let carets = quoted.split_once('\n').filter(|(shown, _)| shown.trim() == line.trim());
        let carets = carets.and_then(|(_, under)| Some(under.split_once("| ")?.1));
        let span = match (numbers.next().flatten(), carets) {
            (Some(column), _) => {
                let start = byte_of_column(line, column as usize);
                let length = line[start..].find([' ', ')']).unwrap_or(line.len() - start);
                Span::new(number, line, start..start + length)
            }
            (None, Some(carets)) => {
                let [start, end] = [carets.find('^')?, carets.len()].map(|at| byte_of_column(line, at + 1));
                Span::new(number, line, start..end)
            }
            (None, None) => Span::whole(number, line),
        };
        // What is missing at the end of a line has no text of its own to mark.
        let span = if span.start < span.end { span } else { Span::whole(number, line) };
        Some(Problem { span: Some(span), ..Problem::plain(text) })
    }
}

/// The loop that most likely used up the fuel.
fn suspect_loop(file: &MainFile) -> Option<Span> {
    let compilations = &file.trace.compilations;
    if file.language != Language::Ruby {
        let loops = compilations.iter().flat_map(|compilation| loops_of(compilation, file));
        return file.first_line(loops.max_by(|a, b| a.1.total_cmp(&b.1))?.0);
    }
    // The JIT takes over each loop that runs for long, so the last one that it took is the one.
    let last = compilations.iter().rfind(|each| each.optimized && each.resumes_at.is_some())?;
    match file.place(last.resumes_at?) {
        Some(place) => file.first_line(place),
        None => iterator_call(last, file),
    }
}

/// The call of the core library's iterator, such as `loop`, whose running loop `compilation` took over.
fn iterator_call(compilation: &Compilation, file: &MainFile) -> Option<Span> {
    let name = file.trace.name(compilation.function);
    let calls = file.trace.sites.values().filter(|call| call.calls > 0 && call.name == method_of(&name));
    let code = compilation.at_or_after(Stage::Lowered)?;
    let inlined: Vec<_> = code.insts.values().filter_map(|inst| file.place(inst.origin.position)).collect();
    let holds_the_block = |call: &Place| inlined.iter().any(|place| call.range.contains(&place.range.start));
    let places = calls.filter_map(|call| file.place(call.position));
    file.word(places.max_by_key(|place| (holds_the_block(place), place.range.end))?, method_of(&name))
}

/// Where each loop of a Wasm function jumps back, and about how often it did in training.
fn loops_of<'r>(compilation: &Compilation, file: &MainFile<'r>) -> Vec<(&'r Place, f32)> {
    let entries = file.trace.counts.get(&compilation.function).map_or(0, |[entries, _]| *entries);
    let Some(function) = compilation.at_or_after(Stage::Lowered).filter(|_| entries > 0) else {
        return Vec::new();
    };
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let frequencies = Frequencies::new(function, &cfg, &Loops::new(&cfg, &dominators));
    let latch = |&block| {
        let end = &function.blocks[block].terminator;
        let jumps_back = end.edges.iter().any(|edge| dominators.dominates(edge.to, block));
        Some((file.place(end.origin.position).filter(|_| jumps_back)?, frequencies[block] * entries as f32))
    };
    cfg.order.iter().filter_map(latch).collect()
}

fn busiest_call(file: &MainFile) -> Option<Span> {
    let named =
        file.trace.sites.values().filter(|call| call.calls > 1 && call.name.starts_with(char::is_lowercase));
    let marked =
        named.filter_map(|call| Some((call.calls, file.word(file.place(call.position)?, &call.name)?)));
    marked.max().map(|(_, span)| span)
}
