//! A search of each point of an experiment: its manifest, its shards and its folders.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use inlab_runtime::policy::Policy;
use serde::{Deserialize, Serialize};

use super::Search;
use super::found::{Found, Record};
use crate::experiment::{Experiment, Point};
use crate::files;
use crate::folder::{self, NamedFile, Output, REPORT_FILE};
use crate::groups::distinct;
use crate::report::Page;
use crate::sites::metric_of;
use crate::sweep::{
    FORMAT, MANIFEST_FILE, Manifest, Options, SHARD_FILE, Shard, Sweep, overall, read_shards,
};
use crate::table::Table;

/// The table that has each policy's distance from the best, for every point.
pub(crate) const SEARCHES_FILE: &str = "searches.csv";

/// What a manifest says of a [`Search`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchSettings {
    minimize: Option<String>,
    evaluations: usize,
    /// Each policy's name, with the SHA-256 of its file.
    policies: Vec<(String, Option<String>)>,
    seed: u64,
}

/// The searches of an experiment's points, or of one shard of them.
#[derive(Clone, Debug)]
pub struct Study {
    /// What was searched, and how.
    pub manifest: Manifest,
    shard: Shard,
    /// What was found at each point of the shard, or why nothing was.
    pub searches: Vec<Result<Found, String>>,
}

/// The file of a shard.
#[derive(Serialize, Deserialize)]
struct Stored {
    format: u64,
    shard: Shard,
    manifest: Manifest,
    searches: Vec<Result<Record, String>>,
}

impl Search {
    /// Searches each point, or those of a `shard`. The metric is by default the experiment's objective. It is an error
    /// if an experiment has no point at all that can be searched.
    pub fn of_sweep(&self, sweep: &Sweep, shard: Option<Shard>, options: &Options) -> Result<Study> {
        self.check()?;
        let minimize = self.minimize.clone().or(sweep.experiment().objective.clone());
        let (search, runs) = (Search { minimize, ..self.clone() }, sweep.point_runs()?);
        runs.iter().try_for_each(|(_, run)| metric_of(run, search.minimize.as_deref()).map(drop))?;
        let manifest = Manifest { search: Some(search.settings()), ..sweep.manifest() };

        let ours: Vec<_> = shard.unwrap_or(Shard::ALL).pick(&runs).collect();
        let search_point = |(number, (_, run)): (usize, &&(Point, _))| {
            let later = ours.len() - number - 1;
            let progress = &|done, total| {
                (options.progress)(number * total + done, overall(number * total, total, later))
            };
            search.of_run(run, &Options { progress, ..options.clone() }).map_err(|error| format!("{error:#}"))
        };
        let searches = ours.iter().enumerate().map(search_point).collect();
        let study = Study { manifest, shard: shard.unwrap_or(Shard::ALL), searches };
        if shard.is_some() { Ok(study) } else { study.unless_all_failed() }
    }

    fn settings(&self) -> SearchSettings {
        let policy = |policy: &Policy| match policy {
            Policy::Module(file) | Policy::Rule(file) => (policy.to_string(), Some(file.hash().into())),
            _ => (policy.to_string(), None),
        };
        let (minimize, policies) = (self.minimize.clone(), self.policies.iter().map(policy).collect());
        SearchSettings { minimize, evaluations: self.evaluations, policies, seed: self.seed }
    }
}

/// The points that are searched. Those of the no-inlining line are not.
fn points(experiment: &Experiment) -> Vec<Point> {
    experiment.points().into_iter().filter(|point| point.inlines).collect()
}

impl Study {
    /// Where the results for `experiment` go unless `--out` says otherwise.
    pub fn default_folder(experiment: &Experiment) -> PathBuf {
        folder::named(&format!("{}-search", experiment.name))
    }

    /// Fails if the results for `experiment` could not be written to `folder`.
    pub fn check_folder(experiment: &Experiment, folder: &Path) -> Result<()> {
        let places = places(experiment);
        if places.len() == 1 {
            return Output::Search.check(folder);
        }
        Output::Searches.check(folder)?;
        places.iter().try_for_each(|place| Output::Search.check(&folder.join(place)))
    }

    /// Whether `folder` holds a shard of a search.
    pub fn is_shard_in(folder: &Path) -> bool {
        #[derive(Deserialize)]
        struct Marked {
            searches: Option<serde::de::IgnoredAny>,
        }
        let text = files::read_text(&folder.join(SHARD_FILE)).unwrap_or_default();
        serde_json::from_str(&text).is_ok_and(|marked: Marked| marked.searches.is_some())
    }

    /// Joins the shards in `folders`, refusing missing, repeated and mismatched ones.
    pub fn merge(folders: &[PathBuf]) -> Result<Study> {
        let shards = read_shards(folders, |stored: &Stored| (stored.shard, &stored.manifest))?;
        let mut manifest = shards[0].1.manifest.clone();
        manifest.experiment = manifest.experiment.completed()?;
        let (total, mut searches) = (points(&manifest.experiment).len(), Vec::new());
        for (folder, Stored { shard, searches: own, .. }) in shards {
            let (name, found, expected) = (folder.display(), own.len(), shard.share_of(total));
            ensure!(found == expected, "{name} has {found} points instead of {expected}");
            searches.extend(shard.pick(0..total).zip(own.into_iter().map(|record| record.map(Found::new))));
        }
        searches.sort_by_key(|&(number, _)| number);
        let searches = searches.into_iter().map(|(_, found)| found).collect();
        Study { manifest, shard: Shard::ALL, searches }.unless_all_failed()
    }

    /// Earlier results are worth more than a table of errors.
    fn unless_all_failed(self) -> Result<Study> {
        match self.searches.first() {
            Some(Err(why)) if self.searches.iter().all(Result::is_err) => anyhow::bail!("{why}"),
            _ => Ok(self),
        }
    }

    /// Each of its points, with a name such as `fib, z14`, and what was found there.
    fn named(&self) -> impl Iterator<Item = (Point, String, &Result<Found, String>)> {
        let experiment = &self.manifest.experiment;
        let dimensions = Table::new(experiment.dimensions());
        self.shard.pick(points(experiment)).zip(&self.searches).map(move |(point, found)| {
            let name = dimensions.describe(&experiment.cells(&point));
            (point, name, found)
        })
    }

    /// A line for each point that was searched, with its verdict.
    pub fn verdicts(&self) -> Vec<String> {
        let line = |(_, name, found): (_, String, &Result<Found, _>)| {
            Some(format!("{name}: {}.", found.as_ref().ok()?.verdict()))
        };
        self.named().filter_map(line).collect()
    }

    /// A line for each point and each run that failed.
    pub fn failures(&self) -> Vec<String> {
        let lines = |(_, name, found): (_, String, &Result<Found, String>)| match found {
            Ok(found) => found.failures.clone(),
            Err(why) => vec![format!("{name}: {why}")],
        };
        self.named().flat_map(lines).collect()
    }

    /// Writes a shard to `folder`, for [`Study::merge`].
    pub fn write_shard(&self, folder: &Path) -> Result<()> {
        let record = |found: &Result<Found, String>| found.clone().map(|found| found.record);
        let (manifest, searches) = (self.manifest.clone(), self.searches.iter().map(record).collect());
        let stored = Stored { format: FORMAT, shard: self.shard, manifest, searches };
        Output::Shard.write(folder, &[(SHARD_FILE.into(), serde_json::to_vec(&stored)?)])
    }

    /// Writes the results to `folder`. If there are several points, each gets a folder within it.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let (manifest, places) = (&self.manifest, places(&self.manifest.experiment));
        let mut outputs: Vec<NamedFile> = vec![(MANIFEST_FILE.into(), manifest.to_json()?)];
        for ((point, _, found), place) in self.named().zip(&places) {
            let Ok(found) = found else { continue };
            let (own, program) = (
                if places.len() == 1 { folder.into() } else { folder.join(place) },
                manifest.command_line(&point),
            );
            let files = found.files(&own, &manifest.command, &program);
            if places.len() == 1 {
                return Output::Search.write(folder, &[files, outputs].concat());
            }
            Output::Search.write(&own, &files)?;
        }
        outputs.push((SEARCHES_FILE.into(), self.table().to_csv()));
        outputs.push((REPORT_FILE.into(), self.report(&places).into()));
        Output::Searches.write(folder, &outputs)
    }

    /// A row for the best decisions and for each policy, at each point.
    pub fn table(&self) -> Table {
        let experiment = &self.manifest.experiment;
        let own = [
            "group",
            "metric",
            "proved",
            "policy",
            "status",
            "cost",
            "percent_above_best",
            "bytes",
            "calls_inlined",
        ];
        let mut table = Table::new(experiment.dimensions().into_iter().chain(own.map(String::from)));
        for (point, _, found) in self.named() {
            let Ok(Found { record, policies, .. }) = found else { continue };
            let about =
                [experiment.group(&point), record.metric.clone(), u8::from(record.is_proved).to_string()];
            let row = |row: &Vec<String>| {
                [&experiment.cells(&point)[..], &about, &row[..own.len() - about.len()]].concat()
            };
            table.rows.extend(policies.rows.iter().map(row));
        }
        table
    }

    fn report(&self, places: &[String]) -> String {
        let title = format!("The best decisions for {}", self.manifest.experiment.name);
        let question = "Which calls should be inlined at each point, and how far from that is each policy?";
        let mut page = Page::new(&title, question, &self.verdicts());
        page.heading("Policies");
        let finished = || {
            self.named()
                .zip(places)
                .filter_map(|((_, name, found), place)| Some((name, found.as_ref().ok()?, place)))
        };
        let policies = distinct(
            finished().flat_map(|(_, found, _)| &found.policies.rows[1..]).map(|row| row[0].as_str()),
        );
        let mut table = Table::new(["point"].into_iter().chain(policies.iter().copied()));
        for (name, found, _) in finished() {
            let distance = |&policy: &&str| {
                found.policies.rows.iter().find(|row| row[0] == policy).map(|row| row[3].clone())
            };
            table.rows.push(
                [name]
                    .into_iter()
                    .chain(policies.iter().map(|it| distance(it).unwrap_or_default()))
                    .collect(),
            );
        }
        page.table("How far each policy is above the best decisions found (%)", &table);
        if let failures @ [_, ..] = &self.failures()[..] {
            page.heading("Failures");
            page.code(&failures.join("\n"));
        }
        page.heading("Files");
        let reports: Vec<_> = finished()
            .map(|(name, _, place)| (format!("{place}/{REPORT_FILE}"), format!("The search of {name}.")))
            .collect();
        let own = [
            (SEARCHES_FILE, "Each policy's distance from the best, at each point."),
            (MANIFEST_FILE, "All that the results depend on."),
        ];
        page.files(
            &reports.iter().map(|(file, what)| (file.as_str(), what.as_str())).chain(own).collect::<Vec<_>>(),
        );
        page.heading("Reproduce");
        page.code(&self.manifest.command);
        page.finish()
    }
}

/// The name of each point's folder: its cells in those dimensions that differ between points.
fn places(experiment: &Experiment) -> Vec<String> {
    let rows: Vec<_> = points(experiment).iter().map(|point| experiment.cells(point)).collect();
    let differing: Vec<usize> = (0..experiment.dimensions().len())
        .filter(|&at| rows.iter().any(|row| row[at] != rows[0][at]))
        .collect();
    let name = |row: &Vec<String>| {
        files::file_word(&differing.iter().map(|&at| row[at].as_str()).collect::<Vec<_>>().join("-"))
    };
    let names: Vec<String> = rows.iter().map(name).collect();
    // Some file systems ignore the case of letters.
    let taken = names.iter().map(String::as_str).chain([MANIFEST_FILE, SEARCHES_FILE, REPORT_FILE]);
    let are_distinct = distinct(taken.clone().map(str::to_lowercase)).len() == taken.count();
    let numbered = |(number, name): (usize, &String)| {
        if are_distinct { name.clone() } else { format!("{}-{name}", number + 1) }
    };
    names.iter().enumerate().map(numbered).collect()
}
