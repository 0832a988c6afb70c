//! The call sites of the user's own file, each with its verdicts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use inlab_guest_ir::inline::Reason;
use inlab_runtime::Language;
use inlab_runtime::trace::Place;
use serde::Serialize;

use super::file::{Construct, MainFile, Span, construct};
use super::grouped;
use crate::account;
use crate::explain::{CallRow, Explainer, Tier, Verdict};
use crate::groups::{distinct, group_by};

/// Of more calls than this, only the hottest are shown.
const MOST_SITES: usize = 1_000;

/// The last links of the paths that lead to a call, by which it is forced wherever its function is inlined.
pub(super) type Ending = Vec<(String, u32)>;

/// A call in the source.
#[derive(Serialize)]
pub(super) struct Site {
    /// The word to mark; `None` in a binary.
    span: Option<Span>,
    /// The whole call.
    construct: Construct,
    /// The function that it is written in.
    caller: String,
    verdict: Mark,
    /// What became of each of its targets.
    rulings: Vec<Ruling>,
    /// None if the inliner was never asked about it, so that it cannot be forced.
    endings: Vec<Ending>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mark {
    Inlined,
    Kept,
    Both,
    /// No optimised code has made the call.
    Baseline,
}

#[derive(Serialize)]
struct Ruling {
    callee: String,
    inlined: bool,
    reason: String,
    /// How often the call had run when it was decided.
    calls: Option<u64>,
    size: Option<u32>,
    /// The settings that would change it.
    flip: Vec<String>,
}

/// A row of `explain`, and the call in the file that it is about.
struct Met<'r> {
    row: &'r CallRow,
    place: &'r Place,
    span: Option<Span>,
    caller: &'r str,
    /// How many intrinsics lie between the two.
    within: usize,
}

/// The sites in the order of the file, and how many more were left out.
pub(super) fn of(explainer: &Explainer, file: &MainFile) -> anyhow::Result<(Vec<Site>, usize)> {
    let rows = explainer.decisions()?;
    let calls = group_by(written_in(file, &rows), |met| (construct(met.place), met.span));
    let copies = copies(file);
    let mut sites: Vec<_> = calls.iter().filter_map(|(_, met)| Site::new(explainer, met, &copies)).collect();
    let all = sites.len();
    sites.sort_by_cached_key(|site| Reverse(site.rulings.iter().map(|ruling| ruling.calls).max()));
    sites.truncate(MOST_SITES);
    sites.sort_by_key(|site| (site.span, site.construct));
    let left_out = all - sites.len();
    Ok((sites, left_out))
}

/// The name of a method without its class.
pub(super) fn method_of(function: &str) -> &str {
    function.rsplit(['#', '.']).next().unwrap_or_default()
}

/// The core library's own helpers, which the front end calls for a splat, say, and operators on their slow paths.
fn is_helper(function: &str) -> bool {
    method_of(function).starts_with("__") || function.starts_with("Core.") || function.starts_with("Core#")
}

/// The rows about calls that are written in `file`. Their order is that of compilation, baseline code first.
fn written_in<'r>(file: &MainFile<'r>, rows: &'r [CallRow]) -> Vec<Met<'r>> {
    let own = file.trace.sites.values().filter_map(|site| file.place(site.position));
    let places: BTreeMap<_, _> = own.map(|place| ((construct(place), place.column), place)).collect();
    let (mut found, mut callers) = (Vec::new(), Vec::<&CallRow>::new());
    for row in rows {
        callers.truncate(row.depth);
        // `new` is expanded, and the call that is judged is the `initialize` within it. The slow path of `+` is
        // within an intrinsic too, but is no call of the user's until it runs.
        let has_run = row.calls > Some(0);
        let around =
            callers.iter().rev().take_while(|caller| has_run && caller.verdict == Some(Verdict::Expanded));
        let met = [row].iter().chain(around).find_map(|&written| {
            let at = written.source.as_ref().filter(|source| source.file == file.name && !source.core)?;
            let place = *places.get(&((at.line, at.start, at.end), at.column))?;
            let (span, within) = (file.word(place, method_of(&written.function)), row.depth - written.depth);
            Some(Met { row, place, span, caller: &callers[written.depth - 1].function, within })
        });
        let is_made_up =
            |met: &Met| file.language == Language::Ruby && (met.span.is_none() || is_helper(&row.function));
        found.extend(met.filter(|met| !is_made_up(met)));
        callers.push(row);
    }
    found.sort_by_key(|&Met { row, .. }| {
        (row.tier == Tier::Optimized, row.unit, &row.site, &row.function, &row.reason)
    });
    found
}

/// Each marked call in every copy of its Ruby function. Forcing may get a copy optimised that so far was not.
fn copies(file: &MainFile) -> BTreeMap<Span, Vec<Ending>> {
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    for (&(function, site), call) in file.trace.sites.iter() {
        let place = file.place(call.position).filter(|_| !is_helper(&call.name));
        if let Some(span) = place.and_then(|place| file.word(place, &call.name)) {
            copies.entry(span).or_default().push(vec![(file.trace.unique_name(function), site.as_u32())]);
        }
    }
    copies
}

impl Site {
    fn new(explainer: &Explainer, met: &[Met], copies: &BTreeMap<Span, Vec<Ending>>) -> Option<Self> {
        let rows = standing_rows(&met.iter().map(|met| met.row).collect::<Vec<_>>());
        let verdict = match rows.iter().filter(|row| row.is_inlined()).count() {
            0 if rows.first()?.tier == Tier::Baseline => Mark::Baseline,
            0 => Mark::Kept,
            inlined if inlined == rows.len() => Mark::Inlined,
            _ => Mark::Both,
        };
        let ending = |met: &Met| {
            let path = &met.row.site.as_ref()?.path;
            Some(path[path.len().saturating_sub(met.within + 1)..].to_vec())
        };
        let (mut endings, Met { place, span, caller, .. }) =
            (distinct(met.iter().filter_map(ending)), &met[0]);
        if endings.iter().any(|ending| ending.len() == 1) {
            let others = span.and_then(|span| copies.get(&span)).into_iter().flatten().cloned();
            endings = distinct(endings.into_iter().chain(others));
        }
        let rulings = rows.into_iter().map(|row| Ruling::of(explainer, row)).collect();
        Some(Site {
            span: *span,
            construct: construct(place),
            caller: (*caller).into(),
            verdict,
            rulings,
            endings,
        })
    }
}

/// The rows that speak for one call. There are none for an intrinsic, which no policy is asked about.
fn standing_rows<'r>(rows: &[&'r CallRow]) -> Vec<&'r CallRow> {
    let (judged, others): (Vec<&CallRow>, Vec<_>) = rows.iter().partition(|row| row.site.is_some());
    let by_callee = judged.into_iter().map(|row| (row.site.as_ref().map(|site| &site.callee), row));
    let mut rulings: Vec<_> =
        account::standing(by_callee, |row| row.is_inlined()).map(|(_, row)| row).collect();
    let is_expanded = others.iter().any(|row| row.verdict == Some(Verdict::Expanded));
    // Code that knew no target speaks only if none did, or for the plain call behind the guards of these targets.
    let plain =
        others.into_iter().filter(|row| row.verdict == Some(Verdict::Kept)).rfind(|row| match row.tier {
            _ if !rulings.is_empty() => rulings.iter().any(|ruling| ruling.unit == row.unit),
            Tier::Baseline => {
                // Baseline code keeps every operator too, which says nothing.
                !is_expanded && row.calls > Some(0) && row.function.starts_with(char::is_lowercase)
            }
            _ => !is_expanded,
        });
    rulings.extend(plain);
    rulings
}

impl Ruling {
    fn of(explainer: &Explainer, row: &CallRow) -> Self {
        let reason = match row.reason.as_deref().unwrap_or_default() {
            _ if row.tier == Tier::Baseline && explainer.run.params.opt_enabled => {
                why_baseline(explainer, row)
            }
            reason => reason.replace(&Reason::Forced.to_string(), "forced"),
        };
        let (callee, flip) = (row.function.clone(), row.flip.clone());
        Ruling { callee, inlined: row.is_inlined(), reason, calls: row.calls, size: row.size, flip }
    }
}

/// Why the JIT never optimised the code around a call, however often that ran.
fn why_baseline(Explainer { trace, run, .. }: &Explainer, row: &CallRow) -> String {
    let function = trace.compilations[row.unit - 1].function;
    let [entries, turns] = trace.counts.get(&function).copied().unwrap_or_default();
    let needed = grouped(1 << run.params.profile_backedge_notify_log);
    let why = if trace.compilations.iter().any(|each| each.optimized && each.function == function) {
        "Only a running loop of this code was optimised, and the call did not run in it".into()
    } else if entries > 1 {
        format!(
            "This code was entered {} times, and had not become hot enough to be optimised by its last entry",
            grouped(entries)
        )
    } else if turns > 0 {
        format!(
            "This code is entered only once, so it is optimised only after its loops have turned {needed} times, \
             whatever the threshold. They turned {} times",
            grouped(turns)
        )
    } else {
        "This code runs only once, so it is never optimised, whatever the threshold".into()
    };
    format!("only baseline code ran it, and that inlines nothing. {why}")
}
