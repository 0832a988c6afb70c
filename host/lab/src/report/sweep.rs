//! The report of a sweep: the answer first, then the plots, and then all that stands behind them.

use inlab_guest_ir::params::Params;
use rustc_hash::FxHashMap;

use super::page::{Detail, MAX_ROWS, Page};
use crate::experiment::Settings;
use crate::plot::Picture;
use crate::results::{NO_INLINING_FILE, RESULTS_FILE, STACK_ASSUMPTION};
use crate::sweep::{Findings, MANIFEST_FILE, Manifest, STEPS_FILE};
use crate::table::Table;

/// The metrics that the table of points has beside those of the plots.
const USUAL_METRICS: [&str; 6] = ["fuel", "compile_fuel", "total_fuel", "cycles", "code_bytes", "inlined"];

pub(crate) fn sweep_page(findings: &Findings, pictures: &[Picture]) -> String {
    let Findings { manifest, summary, results, .. } = findings;
    let experiment = &manifest.experiment;
    let mut page = Page::new(&experiment.name, &experiment.description, &summary.answer);
    let (leading, details): (Vec<_>, Vec<_>) =
        summary.tables.iter().enumerate().partition(|(number, _)| summary.leading.contains(number));
    leading.iter().for_each(|(_, (caption, table))| page.table(caption, table));
    summary.notes.iter().cloned().chain(cautions(findings)).for_each(|note| page.paragraph(&note));
    if !findings.failures.rows.is_empty() {
        page.heading("Failures");
        page.table("Points without numbers", &findings.failures);
    }

    // The rows of the results are in the order of the points.
    let points = experiment.points();
    let command = |row: usize| manifest.command_of(&points[row]);
    let rows: FxHashMap<&[String], usize> =
        results.table.rows.iter().map(|row| &row.point[..]).zip(0..).collect();
    page.heading("Plots");
    page.paragraph(
        "Point at a point or a bar, or tap it, for its exact value and the command that runs it alone.",
    );
    for picture in pictures {
        page.figure(&picture.figure, |point| rows.get(point).map(|&row| Detail { row, text: command(row) }));
    }
    page.heading("Each workload");
    details.iter().for_each(|(_, (caption, table))| page.table(caption, table));
    if !findings.steps.rows.is_empty() {
        page.heading("Steps");
        page.table("The call sites whose comparison flips at each value", &findings.steps);
    }
    page.heading("Every point");
    page.points("Exact values, and the command of each point", &every_point(findings, command), rows.len());
    page.heading("Settings");
    page.table("What differs from the defaults", &settings(manifest));
    page.heading("Files");
    let files = [
        (RESULTS_FILE, "Every metric of every point.", true),
        (NO_INLINING_FILE, "The same programs without inlining.", !results.no_inlining.rows.is_empty()),
        (STEPS_FILE, "The values at which a decision changes.", !findings.steps.rows.is_empty()),
        (MANIFEST_FILE, "The experiment and every parameter.", true),
    ];
    page.files(&files.iter().filter(|file| file.2).map(|&(name, what, _)| (name, what)).collect::<Vec<_>>());

    page.heading("Reproduce");
    page.code(&manifest.reproducing_command(&findings.digest()));
    page.paragraph(&format!(
        "Run this in the folder where the sweep was run. The digest is a hash of all results, so it does not matter \
         where they are stored. They were made by inlab {}.",
        manifest.version
    ));
    let mut hashes = Table::new(["input", "SHA-256"]);
    let compiler =
        manifest.compiler_module.iter().map(|hash| vec!["the compiler module".into(), hash.clone()]);
    let inputs =
        manifest.cpus.iter().chain(&manifest.inputs).map(|(name, hash)| vec![name.clone(), hash.clone()]);
    hashes.rows.extend(compiler.chain(inputs));
    page.table("What the results depend on", &hashes);
    page.finish()
}

/// What a reader must know before believing the figures.
fn cautions(findings: &Findings) -> Vec<String> {
    let Findings { results, self_trained, cut_short, .. } = findings;
    let mut lines = vec![match (results.table.rows.len(), findings.failures.rows.len()) {
        (points, 0) => format!("There are {points} points. Each agrees with the unoptimised program."),
        (points, failed) => {
            format!("There are {points} points, with {failed} failures, which are listed below.")
        }
    }];
    if results.table.rows.iter().any(|row| results.assumes_stack(row)) {
        lines.push(STACK_ASSUMPTION.into());
    }
    lines.extend(results.simd_caveat());
    for (names, what) in [
        (self_trained, "Self-trained, that is, profiled on the input that was measured"),
        (cut_short, "Training was cut short, so the profile covers only its start"),
    ] {
        lines.extend((!names.is_empty()).then(|| format!("{what}: {}.", names.join(", "))));
    }
    lines
}

fn every_point(findings: &Findings, command: impl Fn(usize) -> String) -> Table {
    let (experiment, table) = (&findings.manifest.experiment, &findings.results.table);
    let is_shown = |&column: &usize| {
        let name = table.columns[column].as_str();
        let varies = || table.rows.iter().any(|row| row.name(column) != table.rows[0].name(column));
        let is_wanted =
            USUAL_METRICS.contains(&name) || experiment.named_metrics().any(|metric| metric == name);
        match table.is_metric(column) {
            true => is_wanted && table.rows.iter().any(|row| row.number(column).is_some()),
            false => column == 0 || varies(),
        }
    };
    let columns: Vec<usize> = (0..table.columns.len()).filter(is_shown).collect();
    let mut points =
        Table::new(columns.iter().map(|&column| table.columns[column].as_str()).chain(["command"]));
    for (at, row) in table.rows.iter().enumerate().take(MAX_ROWS) {
        points
            .rows
            .push(columns.iter().map(|&column| row.text(column).into()).chain([command(at)]).collect());
    }
    points
}

fn settings(manifest: &Manifest) -> Table {
    let experiment = &manifest.experiment;
    let (mut table, defaults) = (Table::new(["where", "setting", "value", "default"]), Params::default());
    let mut add = |place: &str, name: &str, value: String| match defaults.get(name).unwrap_or_default() {
        default if default == value => {}
        default => table.rows.push(vec![place.into(), name.into(), value, default]),
    };
    let mut add_all =
        |place: &str, set: &Settings| set.iter().for_each(|(name, value)| add(place, name, value.into()));
    add_all("every point", &experiment.set);
    experiment
        .workloads
        .iter()
        .for_each(|workload| add_all(&format!("workload {}", workload.name), &workload.set));
    experiment.configs.iter().for_each(|config| add_all(&format!("config {}", config.name), &config.set));
    for (policy, own) in &manifest.policy_parameters {
        own.iter().for_each(|(name, value)| add(&format!("policy {policy}"), name, value.clone()));
    }
    for variable in experiment.variables() {
        let values = match &variable.values[..] {
            [first, second, .., last] if variable.values.len() > 24 => format!("{first}, {second}, … {last}"),
            few => few.join(", "),
        };
        add("varied", &variable.name, values);
    }
    add("every point", "targets", experiment.targets.0.join(", "));
    for config in experiment.configs.iter().filter(|config| !config.targets.0.is_empty()) {
        add(&format!("config {}", config.name), "targets", format!("only {}", config.targets.0.join(", ")));
    }
    table
}
