//! Sorts the points of a sweep into families, whose jobs differ only in whole numbers of the inliner.
//!
//! A family is described and hashed once, however many points it has, and its runs can stand for each other.

use std::collections::hash_map::Entry;

use inlab_runtime::Job;
use rustc_hash::FxHashMap;

use super::inputs::Inputs;
use crate::experiment::{Experiment, Point, steers_inlining};

/// Jobs to run.
#[derive(Default)]
pub(super) struct Batch {
    pub families: Vec<Family>,
    /// One for each job, in order.
    pub members: Vec<Member>,
    by_key: FxHashMap<String, usize>,
}

pub(super) struct Family {
    /// The job with each of `variables` at 0.
    pub job: Job,
    pub variables: Vec<String>,
    /// A name that changes with anything that the family's results depend on, the build aside.
    pub key: String,
}

pub(super) struct Member {
    pub family: usize,
    /// The value of each of its family's variables.
    pub values: Vec<i64>,
}

impl Family {
    pub fn job_of(&self, member: &Member) -> Job {
        let mut job = self.job.clone();
        for (name, value) in self.variables.iter().zip(&member.values) {
            job.set(name, &value.to_string()).expect("the experiment's values have been checked");
        }
        job
    }
}

impl Batch {
    /// The jobs of `points`, each as `adjust` leaves it.
    pub fn of_points(
        experiment: &Experiment,
        points: &[Point],
        adjust: impl Fn(&mut Job),
        inputs: &mut Inputs,
    ) -> anyhow::Result<Batch> {
        let (mut batch, mut families) = (Batch::default(), FxHashMap::default());
        for point in points {
            // What is left of the point without its whole numbers stands for its family.
            let (mut rest, mut names, mut values) = (point.clone(), Vec::new(), Vec::new());
            for (variable, index) in experiment.variables().zip(&mut rest.values) {
                if let Some(value) =
                    index.and_then(|index| whole_number(&variable.name, &variable.values[index]))
                {
                    *index = None;
                    names.push(variable.name.as_str());
                    values.push(value);
                }
            }
            let family = match families.entry((rest, names)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let mut job = experiment.job(point)?;
                    adjust(&mut job);
                    let family = batch.family(job, &new.key().1, inputs)?;
                    *new.insert(family)
                }
            };
            batch.members.push(Member { family, values });
        }
        Ok(batch)
    }

    /// Each job as a family of its own.
    pub fn of_jobs(jobs: impl Iterator<Item = Job>, inputs: &mut Inputs) -> anyhow::Result<Batch> {
        let mut batch = Batch::default();
        for job in jobs {
            let family = batch.family(job, &[], inputs)?;
            batch.members.push(Member { family, values: Vec::new() });
        }
        Ok(batch)
    }

    /// The number of the family of `job`. Different configs may come to the same one.
    fn family(&mut self, mut job: Job, variables: &[&str], inputs: &mut Inputs) -> anyhow::Result<usize> {
        variables.iter().try_for_each(|name| job.set(name, "0"))?;
        let key = inputs.key(&job, variables)?;
        Ok(*self.by_key.entry(key).or_insert_with_key(|key| {
            let variables = variables.iter().map(|&name| name.into()).collect();
            self.families.push(Family { job, variables, key: key.clone() });
            self.families.len() - 1
        }))
    }
}

fn whole_number(name: &str, value: &str) -> Option<i64> {
    let is_text = ["inline.rule", "inline.decisions"].contains(&name);
    value.parse().ok().filter(|_| steers_inlining(name) && !is_text)
}
