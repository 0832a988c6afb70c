//! The best setting for each task.

use super::section::{Measure, Section};
use super::ties::{AND, list};
use crate::experiment::is_argument;
use crate::groups::{Reign, group_by, reigns};
use crate::results::Row;
use crate::table::Table;

impl<'a> Section<'a> {
    /// A row for each task, and one for their mean.
    pub fn best(&self) -> (String, Table) {
        let has_noise = |measure: &Measure| self.contest(&self.rows, measure).noise().is_some();
        let objectives: Vec<_> =
            self.objectives.iter().map(|measure| (has_noise(measure), measure)).collect();
        let cells = |first: Vec<String>, of: &dyn Fn(&Measure) -> (String, Option<String>)| {
            let pair = |&(has_noise, measure): &(bool, &Measure)| {
                let (verdict, noise) = of(measure);
                [verdict].into_iter().chain(has_noise.then(|| noise.unwrap_or("-".into())))
            };
            first.into_iter().chain(objectives.iter().flat_map(pair)).collect::<Vec<_>>()
        };
        let mut table =
            Table::new(cells(self.names(&self.task), &|of| (of.heading.clone(), Some("noise".into()))));

        let tasks = group_by(self.rows.iter().copied(), |row| row.names(&self.task));
        for (task, rows) in &tasks {
            table.rows.push(cells(task.iter().map(|name| name.to_string()).collect(), &|measure| {
                let contest = self.contest(rows, measure);
                (contest.verdict(|_, score| score.to_string()), contest.noise())
            }));
        }
        if tasks.len() > 1 {
            let mut names = vec![String::new(); self.task.len()];
            names[0] = "geometric mean".into();
            table.rows.push(cells(names, &|measure| {
                let contest = self.means(measure, &self.left_out);
                (
                    contest.verdict(|index, score| self.figure(index, score, measure, &self.left_out)),
                    contest.noise(),
                )
            }));
        }
        let caption = match self.names(&self.setting).join(AND) {
            names if names.is_empty() => "Cost of each workload".into(),
            names => format!("Best {names}, and its cost relative to {} (lower is better)", self.unit_name),
        };
        (caption, table)
    }

    /// The argument that the best setting may depend on: the last that is swept, if its values are numbers.
    pub fn argument(&self) -> Option<usize> {
        let is_number = |&column: &usize| self.rows.iter().all(|row| row.number(column).is_some());
        let column = self.task.last().filter(|&&column| is_argument(&self.results.table.columns[column]));
        column.copied().filter(|column| is_number(column) && !self.setting.is_empty())
    }

    /// The rows of each task but for the value of that argument, under its name.
    pub fn tasks_but_argument(&self) -> Vec<(String, Vec<&'a Row>)> {
        group_by(self.rows.iter().copied(), |row| row.names(&self.task[..self.task.len() - 1]).join(", "))
    }

    /// Which settings are the best in `rows` over which values of the `argument`, such as `a from 1 to 4`.
    pub fn stretches(&self, rows: &[&'a Row], argument: usize, measure: &Measure) -> Vec<String> {
        let mut tasks = group_by(rows.iter().copied(), |row| row.name(argument));
        tasks.sort_by(|a, b| {
            a.1[0].number(argument).unwrap_or(0.0).total_cmp(&b.1[0].number(argument).unwrap_or(0.0))
        });
        let contests = tasks.iter().map(|(value, rows)| (*value, self.contest(rows, measure).winners()));
        let text =
            |Reign { first, last, winners }: Reign<&str, String>| match list(winners.into_iter(), " = ") {
                names if first == last => format!("{names} at {first}"),
                names => format!("{names} from {first} to {last}"),
            };
        reigns(contests.filter(|(_, winners)| !winners.is_empty())).into_iter().map(text).collect()
    }

    /// Those stretches for each objective and each task.
    pub fn best_by_argument(&self) -> Option<(String, Table)> {
        let argument = self.argument()?;
        let cells = |(name, rows): (String, Vec<&'a Row>)| {
            let cells: Vec<_> =
                self.objectives.iter().map(|measure| self.stretches(&rows, argument, measure)).collect();
            let has_any = cells.iter().any(|stretches| !stretches.is_empty());
            has_any.then(|| {
                [name].into_iter().chain(cells.iter().map(|stretches| stretches.join(";\n"))).collect()
            })
        };
        let mut table =
            Table::new([""].into_iter().chain(self.objectives.iter().map(|of| of.heading.as_str())));
        table.rows.extend(self.tasks_but_argument().into_iter().filter_map(cells));
        let caption = format!(
            "Best {} for each `{}`. An = stands between settings that tie",
            self.names(&self.setting).join(AND),
            self.results.table.columns[argument]
        );
        Some((caption, if table.columns.len() > table.rows.len() + 1 { table.transposed() } else { table }))
    }
}
