//! The folder of a search: its tables, plots and report.

use std::path::Path;

use super::found::{BEST, DECISIONS_FILE, EVALUATIONS_FILE, Found, WITHIN_NOISE};
use crate::command::CommandLine;
use crate::experiment::Settings;
use crate::files::portable;
use crate::folder::{Output, REPORT_FILE};
use crate::groups::{distinct, group_by};
use crate::plot::{Figure, Kind, PlotSpec};
use crate::report::Page;
use crate::results::{Results, Row, STACK_ASSUMPTION, describe_metric};
use crate::table::Table;

/// A page shows this many of a policy's differences, and this much of a function's name.
const MOST_DIFFERENCES: usize = 20;
const LONGEST_NAME: usize = 60;

/// The columns in which a page says which site is meant.
const SITE: [&str; 4] = ["callee", "called by", "inlined into", "place"];

impl Found {
    /// Writes the decisions, tables, plots and report to `folder`. `command` ran the search, on this `program`.
    pub fn write(&self, folder: &Path, command: &str, program: &CommandLine) -> anyhow::Result<()> {
        let tables = [
            ("policies.csv", &self.policies, "How far each policy is from the best."),
            ("differences.csv", &self.differences, "Every call at which a policy differs from the best."),
            (
                "sites.csv",
                &self.sites,
                "Every call site under its full name, with the features that a policy sees.",
            ),
            (
                EVALUATIONS_FILE,
                &self.evaluations.cells(),
                "Every metric of each set of decisions that was tried.",
            ),
            ("frontier.csv", &self.frontier().cells(), "Those that no other beats in both cost and size."),
        ];
        let mut outputs = Vec::from(tables.map(|(name, table, _)| (name.to_owned(), table.to_csv())));
        outputs.push((DECISIONS_FILE.into(), self.best.to_string().into()));

        let (name, metric) = (&self.name, describe_metric(&self.metric));
        let question = format!(
            "Which calls should be inlined for the least {metric} on {}, and how far from that is each policy?",
            self.target
        );
        let mut page = Page::new(&format!("The best decisions for {name}"), &question, &self.answer());
        self.add_policies(&mut page);
        if !self.failures.is_empty() {
            page.heading("Failures");
            page.code(&self.failures.join("\n"));
        }
        self.add_differences(&mut page);
        page.heading("Plots");
        for figure in self.figures() {
            match figure.and_then(Figure::picture) {
                Ok(picture) => {
                    page.figure(&picture.figure, |_| None);
                    outputs.extend(picture.into_files());
                }
                Err(error) => page.paragraph(&format!("A plot was not drawn: {error:#}.")),
            }
        }
        self.add_sites(&mut page);
        page.heading("Files");
        let files = [(DECISIONS_FILE, "The best decisions.")]
            .into_iter()
            .chain(tables.map(|(name, _, what)| (name, what)));
        page.files(&files.collect::<Vec<_>>());
        page.heading("Reproduce");
        page.paragraph(
            "This ran the search, and the next command replays its best decisions from the same folder.",
        );
        page.code(command);
        let decisions = format!("inline.decisions={}", portable(&folder.join(DECISIONS_FILE)));
        page.code(&program.clone().with("--set", [decisions]).run_once());
        outputs.push((REPORT_FILE.into(), page.finish().into()));
        Output::Search.write(folder, &outputs)
    }

    fn answer(&self) -> Vec<String> {
        let (best, metric) = (&self.policies.rows[0], describe_metric(&self.metric));
        let found =
            format!("The best decisions found inline {} calls, for {} in {metric}.", best[5], best[2]);
        let mut distances = self.policies.rows[1..].chunk_by(|a, b| a[2] == b[2]);
        let nearest = distances.next().filter(|rows| !rows[0][3].is_empty()).map(|rows| {
            let names: Vec<_> = rows.iter().map(|row| format!("`{}`", row[0])).collect();
            format!("The nearest of the policies, at {}% above that: {}.", rows[0][3], names.join(", "))
        });
        [found].into_iter().chain(nearest).chain([self.verdict() + "."]).collect()
    }

    fn add_policies(&self, page: &mut Page) {
        let mut table = self.policies.clone();
        let headings =
            [describe_metric(&self.metric), "above the best (%)", "code size (bytes)", "calls inlined"];
        table
            .columns
            .splice(2.., headings.into_iter().chain(self.noise.map(|_| "within noise")).map(String::from));
        table.rows.iter_mut().flat_map(|row| row.get_mut(6)).for_each(|cell| *cell = yes_or_no(cell));
        page.table("Each policy's distance from the best decisions found", &table);
        if self.evaluations.rows.iter().any(|row| self.evaluations.metric(row, "scalar_simd").is_some()) {
            page.paragraph(&format!("{}.", inlab_runtime::Metrics::SCALAR_SIMD));
        }
        if self.assumes_stack {
            page.paragraph(STACK_ASSUMPTION);
        }
    }

    fn add_differences(&self, page: &mut Page) {
        page.heading("Where the policies differ");
        page.paragraph(&format!(
            "These are the calls that a policy decides otherwise than the best decisions do, with the one that is worth \
             most first. A call's worth is what inlining it saves, in {}; below 0, inlining it costs.",
            describe_metric(&self.metric)
        ));
        for (policy, rows) in group_by(&self.differences.rows, |row| &row[0]) {
            let mut table = Table::new(SITE.into_iter().chain(["the policy", "worth"]));
            for row in rows.iter().take(MOST_DIFFERENCES) {
                let verdict = if row[3] == "1" { "inlines it" } else { "keeps it" };
                table
                    .rows
                    .push(self.site(&row[1]).into_iter().chain([verdict.into(), row[4].clone()]).collect());
            }
            page.table(&format!("`{policy}`: {} of {} differences", table.rows.len(), rows.len()), &table);
        }
    }

    fn add_sites(&self, page: &mut Page) {
        page.heading("Sites");
        let metric = describe_metric(&self.metric);
        let worth = format!(
            "What inlining the call saves, in {metric}, between two evaluations that differ in nothing else. It is empty \
             if the search had no evaluations left for it."
        );
        let mut legend = vec![
            ("inlined into", "The function being compiled, if the caller was itself inlined into that."),
            (
                "inlined in the best",
                "Whether the best decisions inline the call. It is empty if they never meet it.",
            ),
            ("worth", &worth),
            ("added bytes", "How much inlining the call adds to the code, between the same two evaluations."),
        ];
        legend.extend(
            self.noise
                .map(|_| ("within noise", "Whether the placement of the code alone may explain the worth.")),
        );
        page.legend(&legend);
        let mut table = Table::new(SITE.into_iter().chain(legend[1..].iter().map(|&(column, _)| column)));
        for row in &self.sites.rows {
            let noise = self.sites.find(WITHIN_NOISE).map(|column| yes_or_no(&row[column]));
            let figures = [yes_or_no(&row[2]), row[3].clone(), row[4].clone()];
            table.rows.push(self.site(&row[0]).into_iter().chain(figures).chain(noise).collect());
        }
        page.table("What inlining each call saves", &table);
    }

    /// The cells under [`SITE`] for the site of this `name`.
    fn site(&self, name: &str) -> [String; 4] {
        let (site, path) = (&self.known[name], &self.known[name].name.path);
        let short = |name: &str| match name.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => format!("{}…", &name[..end]),
            None => name.into(),
        };
        let root = if path.len() > 1 { short(&path[0].0) } else { String::new() };
        [short(&site.name.callee), short(&path[path.len() - 1].0), root, site.place.clone()]
    }

    fn figures(&self) -> [anyhow::Result<Figure>; 2] {
        let pair = |row: &Row| {
            ["workload", "config"]
                .map(|name| row.name(self.evaluations.find(name).expect("it is a dimension")).to_owned())
        };
        let assuming = distinct(self.evaluations.rows.iter().filter(|_| self.assumes_stack).map(pair));
        let results = |table| Results {
            table,
            fuel_model: self.fuel_model.clone(),
            stack_assumed_in: assuming.clone(),
            ..Results::default()
        };
        let spec = |name: &str, x: &str| PlotSpec {
            name: name.into(),
            x: Some(x.into()),
            y: [&self.metric].into_iter().collect(),
            ..PlotSpec::default()
        };
        let mut ranked = self.evaluations.clone();
        ranked.rows.drain(..self.trials);
        let has_ratios = ranked.metric(&ranked.rows[0], &self.metric) != Some(0.0);
        let bars = PlotSpec {
            title: Some("Policies against the best decisions found".into()),
            kind: Some(Kind::Bars),
            relative_to: Settings(has_ratios.then(|| ("config".into(), BEST.into())).into_iter().collect()),
            ..spec("policies", "config")
        };
        [
            Figure::new(&results(self.evaluations.clone()), &spec("frontier", "code_bytes")),
            Figure::new(&results(ranked), &bars),
        ]
    }
}

fn yes_or_no(flag: &str) -> String {
    match flag {
        "1" => "yes",
        "0" => "no",
        unknown => unknown,
    }
    .into()
}
