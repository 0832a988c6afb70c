//! Curves and step functions.

use anyhow::Context;
use rustc_hash::FxHashMap;

use super::axis::{Axis, as_written, extent};
use super::crossovers::Crossovers;
use super::layout::{Frame, Page};
use super::names::is_cost;
use super::scene::{Area, Position, Scene, one_per_pixel};
use super::select::{Panel, Selection};
use super::spec::Kind;
use super::style::{BAND, CURVE_WIDTH, DASH_WIDTH, MUTED, Symbol, ribbon_color, series_color};
use crate::experiment::is_no_choice;
use crate::groups::{distinct, group_by};
use crate::results::{Row, describe_metric};

/// Markers would hide a curve with more points than this.
const MAX_MARKERS: usize = 70;

/// A thinner band could not be seen.
const LEAST_BAND: f64 = 3.0;

/// Values by ascending x. A failed point has no value, and leaves a gap.
type Points = Vec<(f64, Option<f64>)>;

pub(super) struct Curve<'a> {
    pub series: usize,
    metric: &'a str,
    pub points: Points,
    /// The share by which the layout alone may move its points, at most.
    pub noise: Option<f64>,
    /// The same programs without inlining; empty if they were not run.
    plain: Points,
}

/// The bottom of a panel.
#[derive(Clone, Copy)]
struct Lowest {
    /// The lowest point, and of equals the first.
    at: (f64, f64),
    /// How many points tie with it, itself included.
    count: usize,
    /// The top of the band that they lie in, if noise makes the tie. Otherwise the point gets a ring.
    band: Option<f64>,
}

pub(super) fn draw(scene: &mut Scene, selection: &Selection) -> anyhow::Result<()> {
    let x_of = |row: &&Row| {
        let (name, cell) = (&selection.table().columns[selection.x], row.text(selection.x));
        selection
            .x_of(row)
            .with_context(|| format!("`{name}` has the value `{cell}`, and curves need numbers; try bars"))
    };
    let xs = selection.rows.iter().map(x_of).collect::<anyhow::Result<Vec<f64>>>()?;
    let texts = xs.iter().zip(&selection.rows).map(|(x, row)| (x.to_bits(), row.text(selection.x)));
    let texts: FxHashMap<_, _> = texts.collect();
    let written = |x: f64| texts[&x.to_bits()].to_string();
    let mut x_axis = Axis::for_variable(&xs, selection.spec.log_x);
    for (x, label) in x_axis.ticks.iter_mut().filter(|(x, _)| texts.contains_key(&x.to_bits())) {
        *label = as_written(&written(*x));
    }
    let series = group_by(selection.rows.iter().copied(), |row| row.names(&selection.series));
    let keys: Vec<_> = series.iter().map(|(key, _)| key.clone()).collect();
    let marked =
        selection.kind == Kind::Curves && distinct(xs.iter().map(|x| x.to_bits())).len() <= MAX_MARKERS;
    let (panels, columns) = selection.panels();
    let curves: Vec<Vec<Curve>> = panels.iter().map(|panel| curves_of(selection, panel, &keys)).collect();

    let mut page = Page::of_width(scene, &selection.title(), columns, selection.width);
    page.note(&selection.conditions());
    let names: Vec<String> = match selection.metrics.len() > 1 && !selection.splits_metrics {
        true => selection.metrics.iter().map(|metric| describe_metric(metric).into()).collect(),
        false => series.iter().map(|(_, rows)| selection.label(rows[0], &selection.series)).collect(),
    };
    let lowest: Vec<_> =
        panels.iter().zip(&curves).map(|(panel, curves)| Lowest::of(selection, panel, curves)).collect();
    page.legend(&legend(selection, &names, &curves, &lowest, marked));
    let crossovers = |curves: &Vec<_>| Crossovers::of(if selection.spec.crossovers { curves } else { &[] });
    let crossovers: Vec<_> = curves.iter().map(crossovers).collect();
    let headroom = crossovers.iter().map(Crossovers::height).fold(0.0, f64::max);
    page.cell.1 += headroom;
    // If one panel needs a log axis, all of its metric get one, so that the same shape means the same thing in each.
    let needing_log = panels.iter().zip(&curves).filter(|(_, curves)| y_axis(curves, None).is_log());
    let logarithmic: Vec<_> = needing_log.map(|(panel, _)| &panel.metrics).collect();
    for (((panel, curves), lowest), crossovers) in panels.iter().zip(&curves).zip(lowest).zip(crossovers) {
        let log_y = selection.spec.log_y.unwrap_or(logarithmic.contains(&&panel.metrics));
        let remark = match lowest {
            Some(Lowest { at: (x, _), count: 1, .. }) => format!("best at {}", written(x)),
            Some(Lowest { at: (x, _), count, band: None }) => {
                format!("{count} points tie, from {}", written(x))
            }
            Some(Lowest { count, .. }) => format!("{count} points tie"),
            None => String::new(),
        };
        let mut frame =
            page.panel(panel.place, &panel.heading, &remark, x_axis.clone(), y_axis(curves, Some(log_y)));
        let scene = &mut *page.scene;
        crossovers.draw(scene, &frame, headroom, &names, written);
        frame.area.top += headroom;
        if let Some(Lowest { at: (_, low), band: Some(high), .. }) = lowest {
            let bottom = frame.up(low);
            let top = frame.up(high).max(frame.area.top).min(bottom - LEAST_BAND);
            scene.fill(Area { top, bottom, ..frame.area }, BAND);
        }
        frame.draw_axes(scene, &selection.x_name(), &selection.y_name(panel));
        draw_curves(scene, &frame, curves, selection.kind, marked);
        if let Some(Lowest { at, band: None, .. }) = lowest {
            Symbol::Ring.draw(scene, frame.at(at));
        }
        for (row, metric) in
            panel.rows.iter().flat_map(|row| panel.metrics.iter().map(move |metric| (row, metric)))
        {
            let point = selection.x_of(row).zip(selection.value(row, metric));
            scene.marks.extend(point.map(|point| selection.mark(Area::around(frame.at(point)), row, metric)));
        }
    }
    Ok(())
}

fn y_axis(curves: &[Curve], log: Option<bool>) -> Axis {
    let points =
        curves.iter().flat_map(|curve| [curve.plain.clone(), curve.edge(-1), curve.edge(1)]).flatten();
    Axis::for_metric(&points.filter_map(|point| point.1).collect::<Vec<_>>(), log)
}

impl Curve<'_> {
    /// The upper edge of its band of noise if `side` is 1, and the lower if it is -1.
    fn edge(&self, side: i32) -> Points {
        let factor = (1.0 + self.noise.unwrap_or(0.0)).powi(side);
        self.points.iter().map(|&(x, y)| (x, y.map(|y| y * factor))).collect()
    }
}

fn curves_of<'a>(selection: &Selection<'a>, panel: &Panel<'a>, keys: &[Vec<&str>]) -> Vec<Curve<'a>> {
    let mut curves = Vec::new();
    for (key, rows) in group_by(panel.rows.iter().copied(), |row| row.names(&selection.series)) {
        let first_series = keys.iter().position(|other| *other == key).unwrap_or(0) * panel.metrics.len();
        for (offset, &metric) in panel.metrics.iter().enumerate() {
            let points = |pairs: Vec<(&Row, &Row)>| {
                let has_failure = pairs.iter().any(|(_, row)| selection.has_failed(row));
                let point =
                    |(at, row): (&Row, &Row)| Some((selection.x_of(at)?, selection.value(row, metric)));
                let mut points: Points = pairs.into_iter().filter_map(point).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                // A metric that does not apply is no failure.
                if points.iter().all(|point| point.1.is_none()) && !has_failure { Vec::new() } else { points }
            };
            let (own, plain) =
                (rows.iter().map(|&row| (row, row)).collect(), selection.without_inlining(&rows));
            curves.push(Curve {
                series: first_series + offset,
                metric,
                points: points(own),
                noise: rows.iter().filter_map(|row| selection.results.noise(row, metric)).reduce(f64::max),
                plain: points(plain),
            });
        }
    }
    curves
}

fn legend(
    selection: &Selection,
    names: &[String],
    curves: &[Vec<Curve>],
    lowest: &[Option<Lowest>],
    marked: bool,
) -> Vec<(Symbol, String)> {
    let by_metric = selection.metrics.len() > 1 && !selection.splits_metrics;
    let mut entries: Vec<_> =
        (0..).map(|series| Symbol::Curve { series, marked }).zip(names.to_vec()).collect();
    entries.retain(|(_, name)| !name.is_empty());
    if curves.iter().flatten().any(|curve| !curve.plain.is_empty()) {
        entries.push((Symbol::Dashes(MUTED), "no inlining".into()));
    }
    if lowest.iter().flatten().any(|lowest| lowest.band.is_none()) {
        let metric =
            selection.metrics.last().filter(|_| by_metric).map_or("", |metric| describe_metric(metric));
        entries.push((Symbol::Ring, format!("best {metric}").trim_end().into()));
    }
    if lowest.iter().flatten().any(|lowest| lowest.band.is_some()) {
        entries.push((Symbol::Band, "tie: within layout noise of the lowest".into()));
    }
    if curves.iter().flatten().any(|curve| curve.noise.is_some()) {
        entries.push((Symbol::Ribbon, "layout noise".into()));
    }
    if curves.iter().flatten().flat_map(|curve| &curve.points).any(|point| point.1.is_none()) {
        entries.push((Symbol::Cross, "failed".into()));
    }
    entries
}

impl Lowest {
    /// That of the last metric. An argument or a layout is no choice, so it has none.
    fn of<'a>(selection: &Selection<'a>, panel: &Panel<'a>, curves: &[Curve]) -> Option<Lowest> {
        let metric = Some(curves.last()?.metric).filter(|metric| is_cost(metric))?;
        let points = curves.iter().filter(|curve| curve.metric == metric).flat_map(|curve| &curve.points);
        let best = points
            .filter_map(|&(x, y)| Some((x, y?)))
            .min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.total_cmp(&b.0)));
        let best = best.filter(|_| !is_no_choice(&selection.table().columns[selection.x]))?;
        let (count, high) =
            selection.tie(&panel.rows, metric).map_or((1, best.1), |(rows, high)| (rows.len(), high));
        Some(Lowest { at: best, count, band: (high > best.1).then_some(high) })
    }
}

fn draw_curves(scene: &mut Scene, frame: &Frame, curves: &[Curve], kind: Kind, marked: bool) {
    let is_shared = curves.iter().all(|curve| curve.plain == curves[0].plain);
    for curve in &curves[..if is_shared { curves.len().min(1) } else { curves.len() }] {
        for path in paths(frame, &curve.plain, kind) {
            scene.dashes(&path, DASH_WIDTH, if is_shared { MUTED } else { series_color(curve.series) });
        }
    }
    for curve in curves.iter().filter(|curve| curve.noise.is_some()) {
        let [lower, upper] = [-1, 1].map(|side| paths(frame, &curve.edge(side), kind));
        for (lower, upper) in lower.into_iter().zip(upper) {
            scene.polygon(lower.into_iter().chain(upper.into_iter().rev()), ribbon_color(curve.series));
        }
    }
    for curve in curves {
        for path in paths(frame, &curve.points, kind) {
            scene.line(path, CURVE_WIDTH, series_color(curve.series));
        }
        for (x, y) in curve.points.iter().filter(|_| marked).filter_map(|&(x, y)| Some((x, y?))) {
            Symbol::Marker(curve.series).draw(scene, frame.at((x, y)));
        }
    }
    let failed = curves.iter().flat_map(|curve| &curve.points).filter(|point| point.1.is_none());
    for place in one_per_pixel(failed.map(|&(x, _)| (frame.across(x), frame.area.top + 4.0))) {
        Symbol::Cross.draw(scene, place);
    }
}

/// The unbroken stretches of a curve. A step keeps each value up to the next x.
fn paths(frame: &Frame, points: &Points, kind: Kind) -> Vec<Vec<Position>> {
    let path = |stretch: &[(f64, Option<f64>)]| {
        let mut path: Vec<Position> = Vec::new();
        for next in stretch.iter().filter_map(|&(x, y)| Some(frame.at((x, y?)))) {
            let corner = path.last().filter(|_| kind == Kind::Steps).map(|last| (next.0, last.1));
            for position in corner.into_iter().chain([next]) {
                // The points in the middle of a level stretch add nothing.
                if matches!(path[..], [.., before, last] if before.1 == last.1 && last.1 == position.1) {
                    path.pop();
                }
                path.push(position);
            }
        }
        thinned(&path)
    };
    points.split(|point| point.1.is_none()).map(path).filter(|path| path.len() > 1).collect()
}

/// Of the many places of a path within one column of pixels, only the ends and the extremes can be seen.
fn thinned(path: &[Position]) -> Vec<Position> {
    let mut kept = Vec::new();
    for column in path.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        match column {
            [first, _, _, _, .., last] => {
                let (top, bottom) = extent(column.iter().map(|place| place.1)).unwrap_or_default();
                kept.extend([*first, (first.0, top), (last.0, bottom), *last]);
            }
            few => kept.extend(few),
        }
    }
    kept
}
