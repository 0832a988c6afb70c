//! The folder of a search: its tables, plots and report.

use std::path::Path;

use super::found::{BEST, DECISIONS_FILE, EVALUATIONS_FILE, Found, Row};
use crate::command::CommandLine;
use crate::experiment::Settings;
use crate::files::portable;
use crate::folder::{NamedFile, REPORT_FILE};
use crate::groups::distinct;
use crate::plot::{Figure, Kind, PlotSpec};
use crate::report::Page;
use crate::results::{self, Results, STACK_ASSUMPTION, describe_metric};
use crate::table::{Table, cell};

/// A page shows this many of a policy's differences, and this much of a function's name.
const MOST_DIFFERENCES: usize = 20;
const LONGEST_NAME: usize = 60;

/// The columns in which a page says which site is meant.
const SITE: [&str; 4] = ["callee", "called by", "inlined into", "place"];

impl Found {
    /// The decisions, tables, plots and report, for `folder`. `command` ran the search, on this `program`.
    pub(super) fn files(&self, folder: &Path, command: &str, program: &CommandLine) -> Vec<NamedFile> {
        let tables = [
            ("policies.csv", &self.policies, "How far each policy is from the best."),
            ("differences.csv", &self.differences(), "Every call at which a policy differs from the best."),
            (
                "sites.csv",
                &self.sites(),
                "Every call site under its full name, with the features that a policy sees.",
            ),
            (
                "functions.csv",
                &self.functions(),
                "The functions that could be searched by themselves, and which are proved.",
            ),
            (
                EVALUATIONS_FILE,
                &self.evaluations.cells(),
                "Every metric of each set of decisions that was tried.",
            ),
            ("frontier.csv", &self.frontier().cells(), "Those that no other beats in both cost and size."),
        ];
        let mut outputs = Vec::from(tables.map(|(name, table, _)| (name.to_owned(), table.to_csv())));
        outputs.push((DECISIONS_FILE.into(), self.best().to_string().into()));

        let (name, metric) = (&self.record.name, describe_metric(&self.record.metric));
        let question = format!(
            "Which calls should be inlined for the least {metric} on {}, and how far from that is each policy?",
            self.record.target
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
        outputs
    }

    fn answer(&self) -> Vec<String> {
        let (best, metric) = (&self.policies.rows[0], describe_metric(&self.record.metric));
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
        let headings = [
            describe_metric(&self.record.metric),
            "above the best (%)",
            "code size (bytes)",
            "calls inlined",
        ];
        table.columns.splice(
            2..,
            headings.into_iter().chain(self.record.noise.map(|_| "within noise")).map(String::from),
        );
        table.rows.iter_mut().flat_map(|row| row.get_mut(6)).for_each(|cell| *cell = yes_or_no(cell));
        page.table("Each policy's distance from the best decisions found", &table);
        if self.evaluations.rows.iter().any(|row| self.evaluations.metric(row, "scalar_simd").is_some()) {
            page.paragraph(&format!("{}.", inlab_runtime::Metrics::SCALAR_SIMD));
        }
        if self.record.assumes_stack {
            page.paragraph(STACK_ASSUMPTION);
        }
    }

    fn add_differences(&self, page: &mut Page) {
        page.heading("Where the policies differ");
        page.paragraph(&format!(
            "These are the calls that a policy decides otherwise than the best decisions do, with the one that is worth \
             most first. A call's worth is what inlining it saves, in {}; below 0, inlining it costs.",
            describe_metric(&self.record.metric)
        ));
        for (policy, rows) in self.record.differences().filter(|(_, rows)| !rows.is_empty()) {
            let mut table = Table::new(SITE.into_iter().chain(["the policy", "worth"]));
            for site in rows.iter().take(MOST_DIFFERENCES) {
                let verdict = if site.inlined { "keeps it" } else { "inlines it" };
                table
                    .rows
                    .push(naming(site).into_iter().chain([verdict.into(), cell(site.worth())]).collect());
            }
            page.table(&format!("`{policy}`: {} of {} differences", table.rows.len(), rows.len()), &table);
        }
    }

    fn add_sites(&self, page: &mut Page) {
        page.heading("Sites");
        let metric = describe_metric(&self.record.metric);
        let worth = format!(
            "What inlining the call saves, in {metric}, if all other calls are decided as in the best. It is empty if \
             the search had no run left for it."
        );
        let mut legend = vec![
            ("inlined into", "The function being compiled, if the caller was itself inlined into that."),
            ("inlined in the best", "Whether the best decisions inline the call."),
            ("worth", &worth),
            ("added bytes", "How much inlining the call adds to the code, likewise."),
        ];
        legend.extend(
            self.record
                .noise
                .map(|_| ("within noise", "Whether the placement of the code alone may explain the worth.")),
        );
        page.legend(&legend);
        let mut table = Table::new(SITE.into_iter().chain(legend[1..].iter().map(|&(column, _)| column)));
        for site in &self.record.sites {
            let word = |flag: Option<bool>| yes_or_no(&cell(flag.map(u8::from)));
            let noise = self.record.noise.map(|_| word(self.record.is_noise(site)));
            let figures =
                [word(Some(site.inlined)), cell(site.worth()), cell(site.price.map(|it| it.added_bytes))];
            table.rows.push(naming(site).into_iter().chain(figures).chain(noise).collect());
        }
        page.table("What inlining each call saves", &table);
    }

    fn figures(&self) -> [anyhow::Result<Figure>; 2] {
        let pair = |row: &results::Row| {
            ["workload", "config"]
                .map(|name| row.name(self.evaluations.find(name).expect("it is a dimension")).to_owned())
        };
        let assuming = distinct(self.evaluations.rows.iter().filter(|_| self.record.assumes_stack).map(pair));
        let results = |table| Results {
            table,
            fuel_model: self.record.fuel_model.clone(),
            stack_assumed_in: assuming.clone(),
            ..Results::default()
        };
        let spec = |name: &str, x: &str| PlotSpec {
            name: name.into(),
            x: Some(x.into()),
            y: [&self.record.metric].into_iter().collect(),
            ..PlotSpec::default()
        };
        let mut ranked = self.evaluations.clone();
        ranked.rows.drain(..self.record.trials.len());
        let has_ratios = ranked.metric(&ranked.rows[0], &self.record.metric) != Some(0.0);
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

/// The cells under [`SITE`].
fn naming(Row { name, place, .. }: &Row) -> [String; 4] {
    let short = |name: &str| match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    };
    let caller = |link: Option<&(String, u32)>| link.map(|(caller, _)| short(caller)).unwrap_or_default();
    let root = name.path.first().filter(|_| name.path.len() > 1);
    [short(&name.callee), caller(name.path.last()), caller(root), place.clone()]
}

fn yes_or_no(flag: &str) -> String {
    match flag {
        "1" => "yes",
        "0" => "no",
        unknown => unknown,
    }
    .into()
}
