//! Finds the points that need no run of their own.
//!
//! A run reports, for each parameter that the compiler only compared against, the span of values for which every
//! comparison would have come out the same. A job that differs only within those spans would do the same work
//! step for step, so it has the same result, compile fuel included.

use std::collections::HashMap;
use std::sync::Arc;

use inlab_runtime::Job;

use super::runner::Measurement;
use crate::experiment::steers_inlining;
use crate::files;

/// Where a job lies among those that differ from it only in the inliner's whole-number variables.
pub(super) struct Place<'a> {
    family: String,
    values: Vec<(&'a str, i64)>,
}

impl<'a> Place<'a> {
    pub fn of(job: &Job, variables: &'a [String]) -> Place<'a> {
        let (mut family, mut values) = (job.clone(), Vec::new());
        for name in variables.iter().filter(|name| steers_inlining(name)) {
            if let Some(value) = job.params.get(name).and_then(|text| text.parse().ok())
                && family.set(name, "0").is_ok()
            {
                values.push((name.as_str(), value));
            }
        }
        let names: Vec<&str> = values.iter().map(|&(name, _)| name).collect();
        Place { family: files::hash(format!("{family:?}{names:?}")), values }
    }
}

/// The runs so far, by family.
#[derive(Default)]
pub(super) struct Coverage<'a>(HashMap<&'a str, Vec<(&'a Place<'a>, Arc<Measurement>)>>);

impl<'a> Coverage<'a> {
    pub fn add(&mut self, place: &'a Place<'a>, run: &Arc<Measurement>) {
        self.0.entry(&place.family).or_default().push((place, run.clone()));
    }

    /// A run whose result is also that of the job at `place`.
    pub fn find(&self, place: &Place) -> Option<Arc<Measurement>> {
        let covers = |(other, run): &&(&Place, Arc<Measurement>)| {
            place.values.iter().zip(&other.values).all(|(&(name, value), &(_, run_value))| {
                value == run_value || run.spans.get(name).is_some_and(|span| span.contains(value))
            })
        };
        self.0.get(place.family.as_str())?.iter().find(covers).map(|(_, run)| run.clone())
    }
}

/// The numbers below `count`, with those that follow each other far apart, so that two workers are seldom
/// in the same span at once.
pub(super) fn spread(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|index| index.reverse_bits());
    order
}
