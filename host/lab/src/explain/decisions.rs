//! The call tree of each unit, with a verdict and a reason for every call in its source.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use inlab_guest_ir::inline::Decision;
use inlab_guest_ir::ir::{FuncId, Position, Site};
use inlab_runtime::policy::{Flips, SiteName};
use inlab_runtime::trace::CallSite;
use serde::Serialize;

use super::Explainer;
use super::flips::FlipCheck;
use super::frames::Frames;
use super::outline::{Outlined, depth_first};
use super::unit::{Code, Source, Tier};

/// A kept call costs only its overhead, and is what users ask about, so it is shown ahead of dearer rows.
const REFUSAL_INTEREST: u64 = 16;

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The inliner put the callee's code in its place.
    Inlined,
    /// It is still a call.
    Kept,
    /// It is an intrinsic, such as `Integer#+`, which is expanded without asking the policy.
    Expanded,
    /// It was gone before the inliner got there.
    Removed,
}

/// A unit, or one target of one of its calls.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CallRow {
    /// The number of its unit.
    pub unit: usize,
    /// That unit's tier.
    pub tier: Tier,
    /// How many ancestors it has; 0 for the unit itself.
    pub depth: usize,
    /// The unit's title, or the callee. For a call that has no single target, the name that it calls.
    pub name: String,
    /// The unit's function, or the callee.
    pub function: String,
    /// `None` for a unit.
    pub verdict: Option<Verdict>,
    /// The rule that gave the verdict, with the numbers that it compared.
    pub reason: Option<String>,
    /// The `NAME=VALUE` settings that together would give the other verdict; empty if no parameter would.
    pub flip: Vec<String>,
    /// What came of trying them, if that was asked for.
    pub checked: Option<FlipCheck>,
    /// The calls that the policy saw, or else those that the site's profile has counted.
    pub calls: Option<u64>,
    /// The runs of the literal block that it passes.
    pub block_runs: Option<u64>,
    /// How often it is expected to run for each entry of the unit.
    pub frequency: Option<f32>,
    /// The classes of its receivers, or its indirect targets, with their calls. For optimised code they are those
    /// that the compiler knew of.
    pub receivers: Vec<(String, u64)>,
    /// The size of the callee in IR nodes, if the inliner has measured it.
    pub size: Option<u32>,
    /// Its size after its trial, if that differs.
    pub trial_size: Option<u32>,
    /// How many calls within it the order has grouped with it, if any. Both sizes include them.
    pub grouped: Option<u32>,
    /// The size of the optimised code that the callee has of its own, if it has any.
    pub compiled_size: Option<u32>,
    /// The size of the unit's function when the call was judged.
    pub caller_size: Option<u32>,
    /// The fuel or simulated cycles of the call and of all that was inlined in its place.
    pub cost: Option<u64>,
    /// Where the call is.
    pub source: Option<Source>,
    /// Its name in a file for `inline.decisions`, if it can be forced.
    pub site: Option<SiteName>,
}

impl CallRow {
    /// Whether its verdict is `inlined`.
    pub fn is_inlined(&self) -> bool {
        self.verdict == Some(Verdict::Inlined)
    }
}

impl Outlined for CallRow {
    fn depth(&self) -> usize {
        self.depth
    }

    fn heat(&self) -> u64 {
        self.cost.unwrap_or(0)
    }

    fn interest(&self) -> u64 {
        let is_refusal = self.verdict == Some(Verdict::Kept) && self.tier == Tier::Optimized;
        self.heat().saturating_mul(if is_refusal { REFUSAL_INTEREST } else { 1 })
    }

    fn function(&self) -> &str {
        &self.function
    }
}

/// One unit's tree, while it is built.
struct CallTree<'a> {
    explainer: &'a Explainer,
    code: &'a Code<'a>,
    frames: Frames<'a>,
    deep_costs: Vec<u64>,
    rows: Vec<CallRow>,
    parents: Vec<Option<usize>>,
    /// The row of each frame.
    frame_rows: BTreeMap<usize, usize>,
    /// The places whose own cost has gone to a row.
    charged: BTreeSet<(usize, Position)>,
}

impl Explainer {
    /// For each unit, the tree of its calls. Baseline code lists them only if the function was never optimised.
    pub fn decisions(&self) -> anyhow::Result<Vec<CallRow>> {
        let flipper = self.run.flipper(&self.trace)?;
        let from_entry =
            self.trace.compilations.iter().filter(|each| each.optimized && each.resumes_at.is_none());
        let optimized: BTreeSet<FuncId> = from_entry.map(|each| each.function).collect();
        let mut rows = Vec::new();
        for code in &self.code() {
            let mut tree = CallTree::new(self, code);
            let is_superseded = code.compilation.is_some_and(|each| {
                !each.optimized && (each.resumes_at.is_some() || optimized.contains(&each.function))
            });
            if !is_superseded {
                let mut flips = flipper.among(code.compilation.map_or(&[], |each| &each.decisions));
                (0..tree.frames.all.len()).for_each(|frame| tree.add_calls(frame, &mut flips));
            }
            rows.extend(tree.finish());
        }
        Ok(rows)
    }
}

impl<'a> CallTree<'a> {
    fn new(explainer: &'a Explainer, code: &'a Code<'a>) -> Self {
        let frames = Frames::new(code, None);
        let title = &code.unit.title;
        let root = CallRow {
            unit: code.unit.unit,
            tier: code.unit.tier,
            depth: 0,
            name: title.clone(),
            function: code.function.map_or_else(|| title.clone(), |function| explainer.trace.name(function)),
            verdict: None,
            reason: None,
            flip: Vec::new(),
            checked: None,
            calls: None,
            block_runs: None,
            frequency: None,
            receivers: Vec::new(),
            size: None,
            trial_size: None,
            grouped: None,
            compiled_size: None,
            caller_size: None,
            cost: code.unit.cost,
            source: None,
            site: None,
        };
        let (deep_costs, frame_rows, charged) = (frames.deep_costs(), [(0, 0)].into(), BTreeSet::new());
        CallTree {
            explainer,
            code,
            frames,
            deep_costs,
            rows: vec![root],
            parents: vec![None],
            frame_rows,
            charged,
        }
    }

    /// Adds a row for each call in the source of `frame`.
    fn add_calls(&mut self, frame: usize, flips: &mut Flips) {
        let explainer = self.explainer;
        let Some(function) = self.frames.all[frame].function else { return };
        let mut unexplained: BTreeMap<Site, &CallSite> = explainer.sites_of(function).collect();
        let mut decisions = self.frames.all[frame].decisions.clone();
        decisions.sort_by_key(|decision| Reverse(decision.features.profile.share.to_bits()));
        for decision in decisions {
            unexplained.remove(&self.add_decision(frame, decision, flips));
        }
        for child in self.frames.all[frame].children.clone() {
            let inner = &self.frames.all[child];
            if let (true, Some((_, site, position))) = (inner.is_intrinsic, inner.call) {
                let reason = "an intrinsic";
                self.add((frame, site, position), inner.function, Verdict::Expanded, reason.into());
                unexplained.remove(&site);
            }
        }
        let is_intrinsic = self.frames.all[frame].is_intrinsic;
        for (site, call) in unexplained.into_iter().filter(|_| !is_intrinsic) {
            let (verdict, reason) = self.why_unjudged(frame, (function, site), call);
            self.add((frame, site, call.position), None, verdict, reason.into());
        }
    }

    /// What the profile of a call had seen when this unit was optimised, or else in the end; `None` for nothing.
    fn profile(&self, site: (FuncId, Site)) -> Option<&'a CallSite> {
        let trace = &self.explainer.trace;
        let then = self.code.compilation.and_then(|each| trace.sites_when_optimized.get(&each.code));
        then.unwrap_or(&trace.sites).get(&site)
    }

    fn why_unjudged(&self, frame: usize, site: (FuncId, Site), call: &CallSite) -> (Verdict, &'static str) {
        let starts_at_loop = self.code.compilation.is_some_and(|each| each.resumes_at.is_some());
        match self.code.unit.tier {
            _ if !self.explainer.run.params.opt_enabled => (Verdict::Kept, "opt.enabled is false"),
            Tier::Baseline | Tier::Other | Tier::Host => (Verdict::Kept, "baseline code inlines nothing"),
            _ if !self.explainer.run.source.is_ruby()
                && self.code.compilation.is_some_and(|each| each.keeps_unjudged_calls()) =>
            {
                (Verdict::Kept, "this copy of its function never ran")
            }
            _ if call.calls == 0 => (Verdict::Removed, "its path never ran"),
            _ if self.profile(site).is_none() => (Verdict::Removed, "its path had not run yet"),
            _ if starts_at_loop && frame == 0 => (Verdict::Removed, "before the loop, or dead here"),
            _ => (Verdict::Removed, "dead code here"),
        }
    }

    fn add_decision(&mut self, frame: usize, decision: &Decision, flips: &mut Flips) -> Site {
        let (link, features) = (decision.path[decision.path.len() - 1], &decision.features);
        let trace = &self.explainer.trace;
        let verdict = if decision.inlined { Verdict::Inlined } else { Verdict::Kept };
        let row =
            self.add((frame, link.site, link.position), decision.callee, verdict, decision.explanation());
        row.flip = flips.of(decision);
        row.calls = Some(features.profile.calls);
        row.block_runs = features.profile.block.map(|_| features.profile.block_runs);
        row.frequency = Some(features.frequency);
        row.size = flips.callee_facts(decision).map(|facts| facts.size);
        row.trial_size = Some(features.callee.trial.size).filter(|&size| size != features.callee.size);
        row.grouped = Some(features.callee.grouped).filter(|&calls| calls > 0);
        row.compiled_size = Some(features.callee.compiled_size).filter(|&size| size > 0);
        row.caller_size = Some(features.caller_size + features.growth);
        row.site = SiteName::of(decision, trace);
        link.site
    }

    fn add(
        &mut self,
        (frame, site, position): (usize, Site, Position),
        callee: Option<FuncId>,
        verdict: Verdict,
        reason: String,
    ) -> &mut CallRow {
        let (explainer, holder) = (self.explainer, &self.frames.all[frame]);
        let call = holder.function.and_then(|function| explainer.trace.sites.get(&(function, site)));
        let seen = holder.function.and_then(|function| {
            let from =
                holder.call.and_then(|(caller, from, _)| Some((self.frames.all[caller].function?, from)));
            let own = from.and_then(|from| explainer.trace.sites_by_caller.get(&[from, (function, site)]));
            own.or_else(|| self.profile((function, site)))
        });
        let name = callee.map(|callee| explainer.trace.name(callee)).or_else(|| Some(call?.name.clone()));
        let name = name.unwrap_or_else(|| "a dynamic call".into());

        // Several targets share one position, and its guards and arguments count towards the commonest.
        let own = holder.at.get(&position).filter(|_| self.charged.insert((frame, position)));
        let mut cost = own.map_or(0, |charges| charges.cost);
        let inlined = callee.and_then(|callee| self.frames.find(frame, site, callee));
        if let Some(inlined) =
            inlined.filter(|inlined| verdict != Verdict::Kept && !self.frame_rows.contains_key(inlined))
        {
            self.frame_rows.insert(inlined, self.rows.len());
            cost += self.deep_costs[inlined];
        }
        self.parents.push(Some(self.frame_rows[&frame]));
        self.rows.push(CallRow {
            function: name.clone(),
            name,
            verdict: Some(verdict),
            reason: Some(reason),
            calls: call.map(|_| seen.map_or(0, |seen| seen.calls)),
            receivers: seen.map(|call| call.receivers.clone()).unwrap_or_default(),
            cost: explainer.measured(cost),
            source: explainer.source(position),
            ..self.rows[0].clone()
        });
        self.rows.last_mut().expect("just pushed")
    }

    fn finish(self) -> impl Iterator<Item = CallRow> {
        let place =
            |row: &CallRow| row.source.as_ref().map(|source| (source.line, source.column, source.start));
        let order =
            depth_first(&self.parents, |index| (Reverse(self.rows[index].cost), place(&self.rows[index])));
        order.into_iter().map(move |(index, depth)| CallRow { depth, ..self.rows[index].clone() })
    }
}
