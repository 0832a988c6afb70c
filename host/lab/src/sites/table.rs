//! Priced sites as a table: of one run, of an experiment, and of shards.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use inlab_guest_ir::inline::policy::FEATURES;

use super::{Priced, PricedSite, Pricing, metric_of};
use crate::files;
use crate::sweep::{Options, Shard, Sweep, in_order, overall};
use crate::table::{Sheet, Table, cell};

const COLUMNS: [&str; 14] = [
    "site",
    "place",
    "caller",
    "callee",
    "inlined",
    "reason",
    "worth",
    "added_bytes",
    "also_flipped",
    "within_noise",
    "flip_status",
    "metric",
    "base_cost",
    "base_bytes",
];

/// The last column of a shard's table. A cell such as `2/8 of 2774 rows, 5f0c…` says which share of which study it is.
const SHARD: &str = "shard";
const DIGEST_DIGITS: usize = 16;

/// The column of each feature. It has the feature's name, unless the verdict has taken that.
pub fn feature_columns() -> impl Iterator<Item = &'static str> {
    FEATURES.iter().map(|feature| if feature.name == "inlined" { "inlined_before" } else { feature.name })
}

fn columns() -> impl Iterator<Item = &'static str> {
    COLUMNS.into_iter().chain(feature_columns())
}

impl Priced {
    /// A row for each site.
    pub fn table(&self) -> Table {
        let row = |PricedSite { site, price, status }: &PricedSite| {
            let is_noise = price
                .zip(self.noise)
                .map(|(price, noise)| price.is_noise(site.inlined, self.base_cost, noise));
            let cells: [String; COLUMNS.len()] = [
                site.name.to_string(),
                site.place.clone(),
                site.caller().into(),
                site.name.callee.clone(),
                u8::from(site.inlined).to_string(),
                site.reason.clone(),
                cell(price.map(|price| price.worth)),
                cell(price.map(|price| price.added_bytes)),
                cell(price.map(|price| price.also_flipped)),
                cell(is_noise.map(u8::from)),
                cell(*status),
                self.metric.clone(),
                self.base_cost.to_string(),
                cell(self.base.code_bytes),
            ];
            cells.into_iter().chain(site.feature_cells()).collect()
        };
        Table { rows: self.sites.iter().map(row).collect(), ..Table::new(columns()) }
    }
}

/// The sites of all the points of an experiment.
#[derive(Clone, Debug)]
pub struct PricedSweep {
    /// The dimensions and the group of each point, and then the columns of [`Priced::table`].
    pub table: Table,
    /// A line for each point that was priced.
    pub summary: Vec<String>,
    /// A line for each point and each flip that failed.
    pub failures: Vec<String>,
}

impl Pricing {
    /// Prices the sites of each point, with that point as the base. The metric is by default the experiment's objective.
    /// A `shard` gets every so many rows of the whole table. It is an error if no point at all can be priced.
    pub fn of_sweep(&self, sweep: &Sweep, shard: Option<Shard>, options: &Options) -> Result<PricedSweep> {
        let (experiment, runs) = (sweep.experiment(), sweep.point_runs()?);
        let pricing =
            Pricing { metric: self.metric.clone().or(experiment.objective.clone()), ..self.clone() };
        let dimensions = Table::new(experiment.dimensions());
        let names = experiment
            .dimensions()
            .into_iter()
            .chain(["group"].into_iter().chain(columns()).map(String::from));
        let (mut table, mut summary, mut failures) = (Table::new(names), Vec::new(), Vec::new());
        let (mut rows, mut done_before, mut first_error) = (0, 0, None);
        // Shards are told apart by their bases and not by their inputs, which may be a folder that they are written to.
        let mut bases = format!("{} {}", env!("CARGO_PKG_VERSION"), pricing.cold);
        for (number, (point, run)) in runs.iter().enumerate() {
            metric_of(run, pricing.metric.as_deref())?;
            let (mut cells, later) = (experiment.cells(point), runs.len() - number - 1);
            let name = dimensions.describe(&cells);
            let progress =
                &|done, total| (options.progress)(done_before + done, overall(done_before, total, later));
            let is_ours = |_: &_| {
                rows += 1;
                shard.is_none_or(|shard| shard.has(rows - 1))
            };
            match pricing.of_some(run, is_ours, &Options { progress, ..options.clone() }) {
                Ok(priced) => {
                    bases += &format!(" {cells:?} {} {}", priced.metric, priced.digest);
                    cells.push(experiment.group(point));
                    table
                        .rows
                        .extend(priced.table().rows.into_iter().map(|row| [cells.clone(), row].concat()));
                    summary.push(format!("{name}: {}", priced.summary));
                    failures.extend(priced.failures.iter().map(|failure| format!("{name}: {failure}")));
                    done_before += priced.sites.iter().filter(|site| site.status.is_some()).count();
                }
                Err(error) => {
                    failures.push(format!("{name}: {error:#}"));
                    first_error.get_or_insert(error);
                }
            }
        }
        if let Some(error) = first_error.filter(|_| summary.is_empty()) {
            return Err(error);
        }
        if let Some(shard) = shard {
            let mark = format!("{shard} of {rows} rows, {}", &files::hash(bases)[..DIGEST_DIGITS]);
            table.columns.push(SHARD.into());
            table.rows.iter_mut().for_each(|row| row.push(mark.clone()));
        }
        Ok(PricedSweep { table, summary, failures })
    }
}

/// One shard's table, without its last column.
struct Share {
    table: Table,
    shard: Shard,
    /// How many rows the whole has, and its digest.
    whole: (usize, String),
}

impl Share {
    /// `None` if it has no rows, as when there are more shards than sites.
    fn read(path: &Path) -> Result<(Table, Option<Share>)> {
        let sheet = Sheet::find(&files::read_text(path)?, &["site", "worth", SHARD]);
        let read = || {
            let Sheet { mut table, lines, .. } = sheet?.context("it is not from `inlab sites --shard`")?;
            let own: Vec<_> = columns().chain([SHARD]).map(String::from).collect();
            ensure!(table.columns.ends_with(&own), "its columns are not as `inlab sites --shard` wrote them");
            table.columns.pop();
            let marks: Vec<String> = table.rows.iter_mut().filter_map(Vec::pop).collect();
            let Some(mark) = marks.first() else { return Ok((table, None)) };
            if let Some(other) = marks.iter().position(|other| other != mark) {
                anyhow::bail!("line {}: this row is of another shard than the first", lines[other]);
            }
            let parse = || {
                let (shard, (rows, digest)) =
                    mark.split_once(" of ").and_then(|(a, b)| Some((a, b.split_once(" rows, ")?)))?;
                Some((shard.parse().ok()?, (rows.parse().ok()?, digest.into())))
            };
            let (shard, whole) =
                parse().with_context(|| format!("line {}: `{mark}` names no shard", lines[0]))?;
            Ok((Table::new(&table.columns), Some(Share { table, shard, whole })))
        };
        read().with_context(|| path.display().to_string())
    }
}

/// Joins the tables of all the shards of `inlab sites`, refusing missing, repeated and mismatched ones.
pub fn merge_sites(paths: &[PathBuf]) -> Result<Table> {
    let (mut merged, mut shares) = (Table::default(), Vec::new());
    for path in paths {
        let (header, share) = Share::read(path)?;
        merged = header;
        shares.extend(share.map(|share| (share.shard, path.as_path(), share)));
    }
    let Some((_, first_path, first)) = shares.first() else { return Ok(merged) };
    for (shard, path, Share { table, whole, .. }) in &shares {
        let (name, found) = (path.display(), table.rows.len());
        let is_alike = *whole == first.whole && table.columns == merged.columns;
        ensure!(is_alike, "{name} and {} are of different programs or settings", first_path.display());
        let expected = shard.share_of(whole.0);
        ensure!(found == expected, "{name} has {found} rows instead of {expected}");
    }
    let total = first.whole.0;
    let mut shares: Vec<_> =
        in_order(shares, total)?.into_iter().map(|share| share.table.rows.into_iter()).collect();
    let count = shares.len();
    merged.rows = (0..total).filter_map(|row| shares[row % count].next()).collect();
    Ok(merged)
}
