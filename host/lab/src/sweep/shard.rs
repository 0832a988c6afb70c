//! Splits a sweep over machines, and joins the parts.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::manifest::{FORMAT, Manifest, read_json};
use super::{Findings, Plan, Sweep};
use crate::check::Measurement;

use crate::folder::Output;

pub(crate) const SHARD_FILE: &str = "shard.json";
/// How many missing shards an error names.
const MAX_NAMED: usize = 50;

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The one shard of a sweep that is not split.
    pub(crate) const ALL: Shard = Shard { index: 1, count: 1 };

    /// Its share of `points`. Dealing them in turn gives each shard some of every workload.
    pub(crate) fn pick<T>(self, points: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        points.into_iter().skip(self.index - 1).step_by(self.count)
    }

    /// Whether the item with this number, from 0, is in its share.
    pub(crate) fn has(self, number: usize) -> bool {
        number % self.count == self.index - 1
    }

    /// How many of so many items are.
    pub(crate) fn share_of(self, total: usize) -> usize {
        total.saturating_sub(self.index - 1).div_ceil(self.count)
    }

    /// The name of its folder, such as `shard-2-of-8`.
    pub fn folder_name(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= crate::experiment::MAX_POINTS
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl std::str::FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Shard> {
        let parse = |(index, count): (&str, &str)| {
            Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.is_valid());
        shard.context("expected I/N with I from 1 to N, such as 2/8")
    }
}

/// The results of one shard. They are one file, so that an interruption leaves all of them or none.
#[derive(Serialize, Deserialize)]
pub struct Part {
    format: u64,
    shard: Shard,
    manifest: Manifest,
    measurements: Vec<Arc<Measurement>>,
    /// The number of each point's measurement, which skipped points share. By default each has its own.
    shared: Option<Vec<usize>>,
}

impl Sweep {
    /// Runs only the points of `shard`.
    pub fn run_shard(&self, shard: Shard, options: &super::Options) -> anyhow::Result<Part> {
        let (manifest, runs, _) = self.measure(shard, options)?;
        let (mut measurements, mut numbers) = (Vec::new(), HashMap::new());
        let number = |run: Arc<Measurement>| {
            *numbers.entry(Arc::as_ptr(&run)).or_insert_with(|| {
                measurements.push(run);
                measurements.len() - 1
            })
        };
        let shared = Some(runs.into_iter().map(number).collect());
        Ok(Part { format: FORMAT, shard, manifest, measurements, shared })
    }
}

impl Part {
    /// Writes it to `folder`, for [`merge`].
    pub fn write(&self, folder: &Path) -> anyhow::Result<()> {
        Output::Shard.write(folder, &[(SHARD_FILE.into(), serde_json::to_vec(self)?)])
    }

    /// The measurement of each of its points.
    fn points(&self) -> Vec<&Arc<Measurement>> {
        match &self.shared {
            Some(numbers) => numbers.iter().filter_map(|&number| self.measurements.get(number)).collect(),
            None => self.measurements.iter().collect(),
        }
    }

    /// How many points it has, and how many of them failed.
    pub fn counts(&self) -> (usize, usize) {
        // The samples of other layouts come last.
        let mut points = self.points();
        points.truncate(self.shard.pick(self.manifest.experiment.points()).count());
        (points.len(), points.iter().filter(|run| run.status != inlab_runtime::Status::Ok).count())
    }
}

/// What each shard holds, from the first to the last, refusing missing and repeated ones. Each comes with the path that
/// it was read from. Those beyond the first `needed` have no work, and may be missing.
pub(crate) fn in_order<T>(shards: Vec<(Shard, &Path, T)>, needed: usize) -> anyhow::Result<Vec<T>> {
    let &(Shard { count: expected, .. }, first, _) = shards.first().context("there is no shard to merge")?;
    let mut by_index = BTreeMap::new();
    for (shard @ Shard { index, count }, path, contents) in shards {
        let name = path.display();
        ensure!(shard.is_valid(), "{name} calls itself shard {shard}, which cannot be");
        ensure!(
            count == expected,
            "{name} is one of {count} shards, and {} one of {expected}",
            first.display()
        );
        if let Some((earlier, _)) = by_index.insert(index, (path, contents)) {
            bail!("{} and {name} are both shard {shard}", earlier.display());
        }
    }
    let missing = (1..=expected.min(needed)).filter(|index| !by_index.contains_key(index));
    let mut missing: Vec<String> = missing.take(MAX_NAMED + 1).map(|index| index.to_string()).collect();
    missing.iter_mut().skip(MAX_NAMED).for_each(|more| *more = "and more".into());
    ensure!(missing.is_empty(), "missing shards of {expected}: {}", missing.join(", "));
    Ok(by_index.into_values().map(|(_, contents)| contents).collect())
}

/// The shard in each of `folders`, with that folder and in order. `identify` gives the place and the manifest of one.
pub(crate) fn read_shards<T: DeserializeOwned>(
    folders: &[PathBuf],
    identify: impl Fn(&T) -> (Shard, &Manifest),
) -> anyhow::Result<Vec<(&Path, T)>> {
    let read = |folder: &PathBuf| read_json::<T>(&folder.join(SHARD_FILE));
    let parts = folders.iter().map(read).collect::<anyhow::Result<Vec<_>>>()?;
    for (part, folder) in parts.iter().zip(folders) {
        let differences = identify(part).1.differences(identify(&parts[0]).1).join("; ");
        let (name, first) = (folder.display(), folders[0].display());
        ensure!(
            differences.is_empty(),
            "{name} and {first} are of different sweeps: they differ in {differences}"
        );
    }
    let paths = folders.iter().map(PathBuf::as_path);
    in_order(
        parts.into_iter().zip(paths).map(|(part, path)| (identify(&part).0, path, (path, part))).collect(),
        usize::MAX,
    )
}

/// Joins the shards in `folders`, refusing missing, repeated and mismatched ones.
pub fn merge(folders: &[PathBuf]) -> anyhow::Result<Findings> {
    let parts = read_shards(folders, |part: &Part| (part.shard, &part.manifest))?;
    let mut manifest = parts[0].1.manifest.clone();
    manifest.experiment = manifest.experiment.completed()?;
    let total = Plan::of(&manifest).runs.len();
    let mut measurements = BTreeMap::new();
    for (folder, part) in &parts {
        let points = part.points();
        let (found, expected) = (points.len(), part.shard.share_of(total));
        ensure!(found == expected, "{} has {found} points instead of {expected}", folder.display());
        measurements.extend(part.shard.pick(0..total).zip(points.into_iter().cloned()));
    }
    Ok(Findings::new(manifest, &measurements.into_values().collect::<Vec<_>>(), 0))
}
