//! The programs of an experiment, for a caller who brings a policy of their own.

use anyhow::{Result, bail};
use inlab_runtime::{Run, did_you_mean};

use super::Sweep;
use crate::experiment::{Experiment, is_argument};
use crate::table::Table;

impl Sweep {
    /// The name and the run of each workload of `group`, or of every group, on each target and with each value of its
    /// arguments. The configs and the other variables play no part.
    pub fn programs(&self, group: Option<&str>) -> Result<Vec<(String, Run)>> {
        let experiment = self.of_group(group)?.completed()?;
        let names = Table::new(experiment.dimensions());
        let program = |point: &_| {
            let mut cells = experiment.cells(point);
            if experiment.targets.0.len() == 1 {
                cells[1].clear();
            }
            Ok((names.describe(&cells), experiment.run(point, &self.inputs)?))
        };
        experiment.points().iter().map(program).collect()
    }

    /// The experiment with only the workloads of `group`, and with nothing to compare but their arguments.
    pub(crate) fn of_group(&self, group: Option<&str>) -> Result<Experiment> {
        let (configs, plots) = Default::default();
        let mut experiment = Experiment {
            configs,
            plots,
            baseline: None,
            no_inlining: Some(false),
            ..self.experiment.clone()
        };
        experiment.vary.0.retain(|variable| is_argument(&variable.name));
        experiment.vary_each.0.retain(|variable| is_argument(&variable.name));
        experiment.workloads.retain(|workload| group.is_none() || workload.group.as_deref() == group);
        if let (Some(group), []) = (group, &experiment.workloads[..]) {
            let known = self.experiment.workloads.iter().filter_map(|workload| workload.group.as_deref());
            bail!("no [[workload]] has `group = \"{group}\"`{}", did_you_mean(group, known));
        }
        Ok(experiment)
    }
}
