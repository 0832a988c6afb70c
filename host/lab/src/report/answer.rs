//! Says in a few sentences which settings are the best.

use super::section::{Measure, Section};
use super::ties::{AND, list};

impl Section<'_> {
    pub fn answer(&self) -> Vec<String> {
        match self.argument() {
            _ if self.setting.is_empty() => Vec::new(),
            Some(argument) => self.answer_by_argument(argument),
            None => self.objectives.iter().filter_map(|measure| self.least_and_most(measure)).collect(),
        }
    }

    /// A sentence for each objective of the first target. A table has the others.
    fn answer_by_argument(&self, argument: usize) -> Vec<String> {
        const MOST_TASKS: usize = 4;
        let name = self.results.table.columns[argument].trim_start_matches("arg.");
        let (columns, mut lines) = (self.names(&self.setting).join(AND), Vec::new());
        for measure in self.objectives.iter().filter(|measure| measure.target == self.objectives[0].target) {
            for (task, rows) in self.tasks_but_argument().into_iter().take(MOST_TASKS) {
                let stretches = list(self.stretches(&rows, argument, measure).into_iter(), "; ");
                let line = format!(
                    "On `{task}`, the best {columns} for {}, by `{name}`: {stretches}.",
                    measure.heading
                );
                lines.extend((!stretches.is_empty()).then_some(line));
            }
        }
        lines
    }

    fn least_and_most(&self, measure: &Measure) -> Option<String> {
        let contest = self.means(measure, &self.left_out);
        let (best, least) = contest.lowest()?;
        let (worst, most) = contest.order().into_iter().rev().find_map(|at| Some((at, contest.0[at].1?)))?;
        let (columns, heading, tied) =
            (self.names(&self.setting).join(AND), &measure.heading, contest.tied());
        let figure = self.figure(best, least, measure, &self.left_out);
        let unit = least.ratio.map(|_| format!(" relative to {}", self.unit_name)).unwrap_or_default();
        let quoted = |name: String| format!("`{name}`");
        let first = match tied.len() {
            0 => format!("The best {columns} for {heading} is {}", quoted(contest.name(best))),
            _ if tied.contains(&worst) => {
                return Some(format!("For {heading}, every {columns} is a tie: {figure}{unit}."));
            }
            _ => format!(
                "The best {columns} for {heading} is a tie of {}",
                list(contest.ranges(&tied).map(quoted), ", ")
            ),
        };
        let last = (worst != best).then(|| format!(" The worst is {}: {most}.", quoted(contest.name(worst))));
        Some(format!("{first}: {figure}{unit}.{}", last.unwrap_or_default()))
    }
}
