//! Looks for the best set of inlining decisions, and measures policies against it.
//!
//! The `bench` counts the evaluations. The `exhaustive` search proves what it can, and the `local` one does the rest.
//! What they have `found` goes into a `report`. A `study` is the search of each point of an experiment.

mod bench;
mod exhaustive;
mod found;
mod local;
mod report;
mod study;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bench::{Bench, Footing};
pub use found::Found;
pub(crate) use found::{DECISIONS_FILE, EVALUATIONS_FILE};
use found::{Record, Row};
use inlab_guest_ir::inline::policy::BuiltIn;
use inlab_guest_ir::params::{Assume, CompilerKind};
use inlab_runtime::Run;
use inlab_runtime::policy::{Decisions, Otherwise, Policy};
pub(crate) use study::SEARCHES_FILE;
pub use study::{SearchSettings, Study};

use crate::experiment::MAX_POINTS;
use crate::groups::{distinct, group_by};
use crate::sites::{Base, Move, Price, Request, Site, Subject, Trial, Watch};
use crate::sweep::Options;
use crate::{files, workers};

/// What to search for.
#[derive(Clone, Debug)]
pub struct Search {
    /// The metric to minimise; by default `fuel`, or `cycles` on a CPU.
    pub minimize: Option<String>,
    /// The most sets of decisions to try.
    pub evaluations: usize,
    /// Policy modules to rank beside the built-in policies.
    pub policies: Vec<Policy>,
    /// The seed of the random moves.
    pub seed: u64,
}

/// How many of the best policies lend their decisions as starting points.
const SEEDS: usize = 2;
/// How many of the worths from shared runs are measured again alone.
const CHECKS: usize = 4;

/// A policy, and its run with nothing forced.
struct Rival {
    name: String,
    trial: Trial,
    decided: Decisions,
}

impl Search {
    /// Searches one program. Its policy is where the search starts, and decides the sites that are not forced.
    pub fn of_run(&self, run: &Run, options: &Options) -> Result<Found> {
        self.check()?;
        let subject = &Subject::new(run, self.minimize.as_deref(), options)?;
        let start = Base::new(subject, subject.given_decisions(), true).map_err(|it| subject.error(&it))?;
        let (mut bench, first) =
            (Bench::new(subject, self.evaluations), (start.decisions.clone(), start.cost));
        bench.record(start.decisions.clone(), start.trial.clone());
        let rivals = self.rank_policies(subject)?;

        let mut footing = Footing::new(start);
        let is_proved = exhaustive::prove_whole(&mut bench)?;
        if !is_proved {
            let finished = rivals.iter().filter(|rival| rival.trial.cost.is_some());
            bench.try_all(finished.take(SEEDS).map(|rival| rival.decided.clone()))?;
            footing.follow(&mut bench);
            self.improve(&mut footing, &mut bench)?;
        }
        footing.follow(&mut bench);
        footing.stand_alone(subject);
        let mut functions = Vec::new();
        if !is_proved && has_parts(&footing.base) {
            // With the whole budget in reserve nothing runs, so this collects what has been shown already.
            functions = exhaustive::try_functions(&mut footing, &mut bench, self.evaluations)?;
        }
        let (adds_up, failed_flips) = find_worths(&mut footing, &bench)?;
        functions.retain(|_| adds_up);

        footing.base.measure_callees(subject);
        let best = &footing.base;
        let noise =
            subject.noise(&distinct([(&first.0, Some(first.1)), (&best.decisions, Some(best.cost))]))?;
        let row = |site: &Site| {
            let opposed =
                rivals.iter().filter(|rival| rival.decided.sites.get(&site.name) == Some(&!site.inlined));
            Row {
                name: site.name.clone(),
                place: site.place.clone(),
                inlined: site.inlined,
                price: footing.effect(&Move::flip(site)).map(|effect| Price::new(site, effect)),
                features: site.feature_cells().collect(),
                opposed_by: opposed.map(|rival| rival.name.clone()).collect(),
            }
        };
        bench.end_progress();
        Ok(Found::new(Record {
            name: files::stem(run.source.main().name.as_ref()),
            target: run.target.to_string(),
            metric: subject.metric.clone(),
            fuel_model: run.params.get("fuel.model"),
            assumes_stack: run.params.opt_assume == Assume::Stack,
            decisions: best.decisions.clone(),
            best: best.trial.clone(),
            is_proved: is_proved && adds_up,
            functions,
            noise,
            sites: footing.sites(subject).map(row).collect(),
            policies: rivals.iter().map(|rival| (rival.name.clone(), rival.trial.clone())).collect(),
            failed_flips,
            trials: bench.trials,
        }))
    }

    fn check(&self) -> Result<()> {
        let is_allowed = (1..=MAX_POINTS).contains(&self.evaluations);
        ensure!(is_allowed, "a search may have from 1 to {MAX_POINTS} evaluations");
        Ok(())
    }

    /// Spends the rest of the budget on a program that has too many sets of decisions to try.
    fn improve(&self, footing: &mut Footing, bench: &mut Bench) -> Result<()> {
        local::leap(footing, bench)?;
        if footing.base.shares_runs() {
            local::climb(footing, bench, bench.left() / 2)?;
            footing.stand_alone(bench.subject);
            // A gain in one function may undo the proof for another. Only those are tried again.
            while has_parts(&footing.base) && bench.left() > 0 {
                exhaustive::try_functions(footing, bench, 1)?;
                footing.combine_gains(bench)?;
                if !footing.follow(bench) {
                    break;
                }
            }
        }
        local::climb(footing, bench, 0)?;
        local::wander(footing, bench, self.seed)
    }

    /// Runs the program under each policy, the best first. These runs count against no budget.
    fn rank_policies(&self, subject: &Subject) -> Result<Vec<Rival>> {
        let built_in = BuiltIn::all().map(Policy::BuiltIn);
        let all = built_in.chain([subject.run.policy.clone()]).chain(self.policies.clone());
        let rule = &subject.run.params.inline_rule;
        let alone = |(name, mut same): (String, Vec<Policy>)| (name, same.remove(0), "");
        let own_rule = (!rule.is_empty()).then(|| ("inline.rule".into(), Policy::default(), rule.as_str()));
        let policies: Vec<_> =
            group_by(all, Policy::to_string).into_iter().map(alone).chain(own_rule).collect();
        let rivals = workers::map(&policies, subject.options.jobs, |(name, policy, rule)| {
            let mut run = Run { policy: policy.clone(), decisions: None, ..subject.run.clone() };
            run.params.set("inline.policy", &policy.to_string()).expect("any text is a name");
            run.params.inline_rule = rule.to_string();
            let (trial, decided) = subject.remembered(&format!("policy {}", run.hash()), || {
                let recording = Run { decisions: Some(Arc::default()), ..run.clone() };
                let (recorded, trace) = subject.observe(&recording, Watch::Decisions);
                // Writing the decisions down takes compile fuel, which is not the policy's.
                let is_hosted = run.params.compiler == CompilerKind::Hosted;
                (if is_hosted { subject.observe(&run, Watch::Metrics).0 } else { recorded }, trace.decided)
            });
            Rival { name: name.clone(), trial, decided }
        });
        let mut rivals = rivals?;
        rivals.sort_by_key(|rival| rival.trial.rank());
        Ok(rivals)
    }
}

/// Whether each function of `base` can be searched by itself.
fn has_parts(base: &Base) -> bool {
    base.shares_runs() && base.decisions.otherwise == Otherwise::Keep
}

/// Flips the hottest sites whose worth is not known yet. These runs are no evaluations: the best decisions stay as they
/// are, since each worth is measured against them. Says whether the costs of functions added up in every check,
/// and which flips failed.
fn find_worths(footing: &mut Footing, bench: &Bench) -> Result<(bool, Vec<String>)> {
    let mut sites: Vec<&Site> = footing.sites(bench.subject).collect();
    sites.sort_by_key(|site| Reverse(site.heat()));
    let moves: Vec<Move> =
        sites.into_iter().map(Move::flip).filter(|it| !footing.known.contains_key(it)).collect();
    let (subject, base, progress) = (bench.subject, &footing.base, &|_, runs| bench.show_progress(runs));
    let most_runs = bench.left() + bench.runs_for_worths();
    let done =
        Request { subject, base, moves: &moves, most_runs, checks: CHECKS, wants_reach: false, progress }
            .fill()?;
    let failures = done.failures(&moves);
    footing.known.retain(|_, _| done.disproved.is_none());
    footing
        .known
        .extend(done.effects.into_iter().map(|(number, (effect, _))| (moves[number].clone(), effect)));
    Ok((done.disproved.is_none(), failures))
}
