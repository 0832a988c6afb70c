//! The call sites of the user's own file, each with its verdicts.

use std::collections::BTreeSet;
use std::ops::Range;

use inlab_guest_ir::ir::{Function, Origin};
use inlab_runtime::policy::SiteName;
use inlab_runtime::trace::Trace;
use serde::Serialize;

use crate::explain::{CallRow, Explainer, Source, Tier, Verdict};

/// The file that was run.
pub(super) struct MainFile<'r> {
    name: String,
    pub text: &'r str,
    trace: &'r Trace,
}

impl<'r> MainFile<'r> {
    pub fn of(run: &'r Explainer) -> Self {
        let name = run.summary().program;
        MainFile { text: run.trace.sources.get(&name).map_or("", String::as_str), name, trace: &run.trace }
    }

    /// The innermost line of this file that led to `origin`, or 0.
    pub fn line(&self, function: &Function, origin: Origin) -> u32 {
        let chain = std::iter::successors(Some(origin), |origin| Some(function.frames[origin.frame].call?.0));
        let mut places = chain.filter_map(|origin| self.trace.places.get(&origin.position));
        places.find(|place| place.file == self.name).map_or(0, |place| place.line)
    }

    /// The bytes of the word to mark for a call: the name of the method if it is there, or else the first word.
    fn word(&self, call: &Source, callee: &str) -> Option<Range<usize>> {
        let start = call.start as usize;
        let text = self.text.get(start..call.end as usize)?;
        let name = callee
            .rsplit(['#', '.'])
            .next()
            .filter(|name| !name.is_empty() && !callee.starts_with("block in"));
        let named = name.and_then(|name| {
            let at = if text.starts_with(name) { 0 } else { text.find(&format!(".{name}"))? + 1 };
            Some(at..at + name.len())
        });
        let first_word = || {
            0..text.find(|c: char| c.is_whitespace() || c == '(').filter(|&end| end > 0).unwrap_or(text.len())
        };
        let word = named.unwrap_or_else(first_word);
        Some(start + word.start..start + word.end)
    }
}

/// A call in the source.
#[derive(Serialize)]
pub(super) struct Site {
    /// Its line, from 1; 0 if there is no text to mark.
    line: usize,
    /// Where its mark starts and ends in the line, in UTF-16 units, as the page's script counts.
    start: usize,
    end: usize,
    /// What the hottest code that holds it did, first.
    rulings: Vec<Ruling>,
    /// Its names, for forcing its decision.
    names: Vec<SiteName>,
}

#[derive(PartialEq, Serialize)]
struct Ruling {
    callee: String,
    inlined: bool,
    reason: String,
    /// The settings that would change it.
    flip: Vec<String>,
}

/// A binary has no text to read the calls in, and may have very many.
const MOST_SITES: usize = 400;

pub(super) fn of(run: &Explainer) -> anyhow::Result<Vec<Site>> {
    let (file, mut rows) = (MainFile::of(run), run.decisions()?);
    // Baseline code keeps every call, operators too, so it speaks last and only of calls by name.
    rows.sort_by_key(|row| row.tier != Tier::Optimized);
    let expanded: BTreeSet<String> = rows
        .iter()
        .filter(|row| row.verdict == Some(Verdict::Expanded))
        .map(|row| row.function.clone())
        .collect();
    rows.retain(|row| {
        let is_named =
            row.function.rsplit(['#', '.']).next().is_some_and(|name| name.starts_with(char::is_lowercase));
        row.tier == Tier::Optimized || row.depth == 0 || is_named && !expanded.contains(&row.function)
    });
    let mut sites: Vec<(Range<usize>, Site)> = Vec::new();
    let mut callers: Vec<&CallRow> = Vec::new();
    for row in &rows {
        callers.truncate(row.depth);
        callers.push(row);
        // `new` is expanded, and the call that is judged is the `initialize` within it.
        let written = callers.iter().rev().take(1).chain(
            callers.iter().rev().skip(1).take_while(|caller| caller.verdict == Some(Verdict::Expanded)),
        );
        let call = written
            .filter_map(|row| Some((row.source.as_ref()?, &row.function)))
            .find(|(source, _)| source.file == file.name);
        let (Some(verdict @ (Verdict::Inlined | Verdict::Kept)), Some((source, name))) = (row.verdict, call)
        else {
            continue;
        };

        let word = file.word(source, name).filter(|_| source.line > 0);
        let key = word.clone().unwrap_or(source.start as usize..source.end as usize);
        let index = sites.iter().position(|(known, _)| *known == key).unwrap_or(sites.len());
        if index == MOST_SITES {
            continue;
        }
        if index == sites.len() {
            sites
                .push((key, word.map_or_else(|| Site::at("", 0..0, 0), |word| Site::at(file.text, word, 1))));
        }
        let site = &mut sites[index].1;
        site.names.extend(row.site.clone().filter(|name| !site.names.contains(name)));
        let is_new = site.rulings.iter().all(|ruling| ruling.callee != row.function);
        if is_new && row.tier == Tier::Optimized || site.rulings.is_empty() {
            let (inlined, reason) = (verdict == Verdict::Inlined, row.reason.clone().unwrap_or_default());
            site.rulings.push(Ruling {
                callee: row.function.clone(),
                inlined,
                reason,
                flip: row.flip.clone(),
            });
        }
    }
    Ok(sites.into_iter().map(|(_, site)| site).collect())
}

impl Site {
    fn at(text: &str, word: Range<usize>, first_line: usize) -> Self {
        let before = &text[..word.start];
        let start = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        let end = start + text[word].encode_utf16().count();
        Site {
            line: first_line + before.matches('\n').count(),
            start,
            end,
            rulings: Vec::new(),
            names: Vec::new(),
        }
    }
}
