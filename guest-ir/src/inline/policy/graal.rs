//! An approximation of Graal's priority inliner: a group of calls is accepted if its benefit per node is above a
//! threshold that rises with what has been spent. Exploring and grouping are the order `tree`.
//!
//! Its sizes are Graal's nodes, which are estimated from IR nodes. Graal also accepts a group that pays better than
//! those before it, explores against a threshold of its own, and peels loops between rounds. Those are not modelled.

use super::limits::numbers;
use super::{Limits, NO_BUDGET, Policy, Settings};
use crate::inline::{Approval, Features, Reason, SiteProfile};

numbers! { Graal:
    /// Graal's nodes per IR node; an estimate.
    NodesPerNode "nodes_per_node" for "" = 1.5;
    /// The nodes of a callee that cost nothing.
    FreeNodes "free_nodes" for "" = 20;
    /// The frequency below which a call is not looked into.
    MinFrequency "min_frequency" for "frequency" = 0.001;
    /// The least benefit per node, while nothing has been spent.
    MinRatio "min_ratio" for "discounted benefit per node" = 0.001;
    /// The least benefit rises by its starting value with each so many nodes spent, and doubles every 16 such steps.
    Step "step" for "" = 120;
    /// The most nodes of a function with all that is inlined into it.
    GraphSize "graph_size" for "nodes in all" = 20000;
}

/// A call counts double if the site knows more of an argument than the callee does.
const KNOWN_ARGUMENT_BONUS: f64 = 2.0;
/// No loop is believed to run more often than this, at each level.
const MOST_ITERATIONS: f64 = 100.0;

pub(super) struct Graal;

impl Policy for Graal {
    fn settings(&self) -> Settings {
        &[NO_BUDGET, ("inline.order", "tree"), ("inline.trials", "true")]
    }

    fn screen(&self, profile: &SiteProfile, _: &mut Limits) -> Result<(), Reason> {
        Reason::NeverRan.refuse_if(profile.calls == 0)
    }

    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        limits.at_least(Own::MinFrequency, site.frequency)?;
        Ok(Approval { priority: (benefit(site) / cost(site, limits)) as f32, reason: Reason::Pays })
    }

    fn admit(&self, site: &Features, limits: &mut Limits) -> Result<(), Reason> {
        let (cost, scale) = (cost(site, limits), limits.read(Own::NodesPerNode));
        let steps = ((f64::from(site.growth) * scale + cost) / limits.read(Own::Step).max(1.0)) as u32;
        let rise = (f64::from(steps) + 1.0) * 2f64.powi((steps / 16).min(512) as i32);
        limits.at_least(Own::MinRatio, benefit(site) / cost / rise)?;
        limits.at_most(Own::GraphSize, f64::from(site.caller_size + site.growth) * scale + cost)
    }
}

fn benefit(site: &Features) -> f64 {
    let knows_more = site.constant_arguments > 0 || site.profile.block.is_some() || site.callee.is_block;
    let frequency = f64::from(site.frequency).min(MOST_ITERATIONS.powi(site.depth.min(8) as i32));
    frequency * f64::from(site.saved_calls()) * if knows_more { KNOWN_ARGUMENT_BONUS } else { 1.0 }
}

fn cost(site: &Features, limits: &mut Limits) -> f64 {
    let nodes = f64::from(site.callee.trial.size) * limits.read(Own::NodesPerNode);
    (nodes - limits.read(Own::FreeNodes) * f64::from(site.callee.grouped + 1)).max(1.0)
}
