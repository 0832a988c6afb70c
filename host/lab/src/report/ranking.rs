//! The settings in order of their means.

use super::page::MAX_ROWS;
use super::section::{Measure, Section, Workloads};
use super::ties::Contest;
use crate::table::Table;

/// If a number is swept too, a curve says more than a ranking of more settings than this.
const MAX_RANKED_WITH_NUMBERS: usize = 32;

impl Section<'_> {
    /// The ranking, and after a failure a second one in which the settings that failed take part.
    pub fn rankings(&self) -> Vec<(String, Table)> {
        let Measure { heading, has_zeros, .. } = &self.objectives[0];
        let caption = format!(
            "Ranked by {heading}. {}Geometric means over the workloads, relative to {} (lower is better)",
            if *has_zeros { "That is 0 somewhere, so it has plain averages. Other columns: " } else { "" },
            self.unit_name
        );
        let mut rankings = Vec::from_iter(self.ranking(&self.left_out).map(|table| (caption, table)));
        if self.failed != self.left_out {
            let caption = "The same over only the workloads on which no setting failed";
            rankings.extend(self.ranking(&self.failed).map(|table| (caption.into(), table)));
        }
        rankings
    }

    /// There is none if the settings have no names, or if none has a mean.
    fn ranking(&self, left_out: &Workloads) -> Option<Table> {
        let is_named = |&column: &usize| self.rows.iter().any(|row| row.number(column).is_none());
        let most = if self.setting.iter().all(is_named) { MAX_ROWS } else { MAX_RANKED_WITH_NUMBERS };
        if !self.setting.iter().any(is_named) || self.settings.len() > most {
            return None;
        }
        let measures: Vec<&Measure> = self.objectives.iter().chain(&self.others).collect();
        let contests: Vec<Contest> = measures.iter().map(|measure| self.means(measure, left_out)).collect();
        contests[0].lowest()?;
        let ranks: Vec<_> = contests.iter().map(Contest::ranks).collect();

        let heading = |(measure, contest): (&&Measure, &Contest)| match contest.lowest() {
            Some((_, score)) if score.ratio.is_none() => format!("{} (not a ratio)", measure.heading),
            _ => measure.heading.clone(),
        };
        let headings = measures.iter().zip(&contests).map(heading);
        let mut table =
            Table::new(["rank".into()].into_iter().chain(self.names(&self.setting)).chain(headings));
        for index in contests[0].order() {
            let (setting, rows) = &self.settings[index];
            let has_failed = rows.iter().any(|row| row.status != inlab_runtime::Status::Ok);
            let cell = |at: usize| {
                let Some(score) = contests[at].0[index].1 else {
                    return if has_failed { "failed" } else { "-" }.into();
                };
                if at >= self.objectives.len() {
                    return score.to_string();
                }
                // All ties show in the column that ranks, and in the others those for the first place.
                let rank = ranks[at][index].filter(|rank| rank.is_shared && (at == 0 || rank.place == 1));
                self.figure(index, score, measures[at], left_out) + rank.map_or("", |_| " tie")
            };
            let rank = ranks[0][index].map_or("-".into(), |rank| rank.place.to_string());
            let names = setting.iter().map(|name| name.to_string());
            table.rows.push([rank].into_iter().chain(names).chain((0..measures.len()).map(cell)).collect());
        }
        Some(table)
    }
}
