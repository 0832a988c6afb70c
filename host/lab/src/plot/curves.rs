//! Curves and step functions.

use anyhow::Context;

use super::axis::Axis;
use super::layout::{Frame, Page};
use super::names::is_cost;
use super::scene::{Anchor, Position, Scene};
use super::select::{Panel, Selection};
use super::spec::Kind;
use super::style::{CURVE_WIDTH, DASH_WIDTH, FAINT, MUTED, SMALL, Symbol, series_color};
use crate::experiment::is_argument;
use crate::results::describe_metric;
use crate::table::{Row, cells, distinct, group_by, number};

/// Markers would hide a curve with more points than this.
const MAX_MARKERS: usize = 70;

/// Values by ascending x. A failed point has no value, and leaves a gap.
type Points = Vec<(f64, Option<f64>)>;

struct Curve<'a> {
    series: usize,
    metric: &'a str,
    points: Points,
    /// The same programs without inlining; empty if they were not run.
    plain: Points,
}

pub(super) fn draw(selection: &Selection) -> anyhow::Result<Scene> {
    let x_of = |row: &&Row| {
        let (name, cell) = (&selection.table().columns[selection.x], &row[selection.x]);
        number(cell)
            .with_context(|| format!("`{name}` has the value `{cell}`, and curves need numbers; try bars"))
    };
    let xs = selection.rows.iter().map(x_of).collect::<anyhow::Result<Vec<f64>>>()?;
    let x_axis = Axis::for_variable(&xs, selection.spec.log_x);
    let series = group_by(selection.rows.iter().copied(), |row| cells(row, &selection.series));
    let keys: Vec<_> = series.iter().map(|(key, _)| key.clone()).collect();
    let marked =
        selection.kind == Kind::Curves && distinct(xs.iter().map(|x| x.to_bits())).len() <= MAX_MARKERS;
    let (panels, columns) = selection.panels();
    let curves: Vec<Vec<Curve>> = panels.iter().map(|panel| curves_of(selection, panel, &keys)).collect();

    let mut page = Page::new(&selection.title(), columns, Page::usual_cell(columns));
    page.note(&selection.conditions());
    let names = series.iter().map(|(_, rows)| selection.label(rows[0], &selection.series)).collect();
    page.legend(&legend(selection, names, &curves, marked));
    // If one panel needs a log axis, all get one, so that the same shape means the same thing in each.
    let needs_log = curves.iter().any(|curves| y_axis(curves, None).is_log());
    let log_y = selection.spec.log_y.unwrap_or(needs_log);
    for (panel, curves) in panels.iter().zip(&curves) {
        let best = best_point(selection, curves);
        let remark = best.map(|(x, _)| format!("best at {x}")).unwrap_or_default();
        let frame =
            page.panel(panel.place, &panel.heading, &remark, x_axis.clone(), y_axis(curves, Some(log_y)));
        frame.draw_grid(&mut page.scene);
        if selection.spec.crossovers {
            draw_crossovers(&mut page.scene, &frame, curves);
        }
        frame.draw_axes(&mut page.scene, &selection.x_name(), &selection.y_name(&panel.rows));
        draw_curves(&mut page.scene, &frame, curves, selection.kind, marked);
        if let Some(best) = best {
            Symbol::Ring.draw(&mut page.scene, frame.at(best));
        }
    }
    Ok(page.scene)
}

fn y_axis(curves: &[Curve], log: Option<bool>) -> Axis {
    let points = curves.iter().flat_map(|curve| curve.points.iter().chain(&curve.plain));
    Axis::for_metric(&points.filter_map(|point| point.1).collect::<Vec<_>>(), log)
}

fn curves_of<'a>(selection: &Selection<'a>, panel: &Panel<'a>, keys: &[Vec<&str>]) -> Vec<Curve<'a>> {
    let mut curves = Vec::new();
    for (key, rows) in group_by(panel.rows.iter().copied(), |row| cells(row, &selection.series)) {
        let first_series = keys.iter().position(|other| *other == key).unwrap_or(0) * selection.metrics.len();
        for (offset, &metric) in selection.metrics.iter().enumerate() {
            let points = |pairs: Vec<(&Row, &Row)>| {
                let point =
                    |(at, row): (&Row, &Row)| Some((number(&at[selection.x])?, selection.value(row, metric)));
                let mut points: Points = pairs.into_iter().filter_map(point).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                if points.iter().all(|point| point.1.is_none()) { Vec::new() } else { points }
            };
            let (own, plain) =
                (rows.iter().map(|&row| (row, row)).collect(), selection.without_inlining(&rows));
            curves.push(Curve {
                series: first_series + offset,
                metric,
                points: points(own),
                plain: points(plain),
            });
        }
    }
    curves
}

fn legend(
    selection: &Selection,
    names: Vec<String>,
    curves: &[Vec<Curve>],
    marked: bool,
) -> Vec<(Symbol, String)> {
    let mut entries = Vec::new();
    for name in &names {
        for metric in &selection.metrics {
            let parts =
                [name.as_str(), if selection.metrics.len() > 1 { describe_metric(metric) } else { "" }];
            let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
            entries.push((Symbol::Curve { series: entries.len(), marked }, name));
        }
    }
    entries.retain(|(_, name)| !name.is_empty());
    if curves.iter().flatten().any(|curve| !curve.plain.is_empty()) {
        entries.push((Symbol::Dashes(MUTED), "no inlining".into()));
    }
    if curves.iter().any(|curves| best_point(selection, curves).is_some()) {
        entries.push((Symbol::Ring, "best".into()));
    }
    if curves.iter().flatten().flat_map(|curve| &curve.points).any(|point| point.1.is_none()) {
        entries.push((Symbol::Cross, "failed".into()));
    }
    entries
}

/// The lowest point of the last metric, and of equals the first. An argument is no choice, so it has no best.
fn best_point(selection: &Selection, curves: &[Curve]) -> Option<(f64, f64)> {
    let metric = *selection.metrics.last().filter(|metric| is_cost(metric))?;
    let points = curves.iter().filter(|curve| curve.metric == metric).flat_map(|curve| &curve.points);
    let best = points
        .filter_map(|&(x, y)| Some((x, y?)))
        .min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.total_cmp(&b.0)));
    best.filter(|_| !is_argument(&selection.table().columns[selection.x]))
}

fn draw_curves(scene: &mut Scene, frame: &Frame, curves: &[Curve], kind: Kind, marked: bool) {
    let is_shared = curves.iter().all(|curve| curve.plain == curves[0].plain);
    for curve in &curves[..if is_shared { curves.len().min(1) } else { curves.len() }] {
        for path in paths(frame, &curve.plain, kind) {
            scene.dashes(&path, DASH_WIDTH, if is_shared { MUTED } else { series_color(curve.series) });
        }
    }
    for curve in curves {
        for path in paths(frame, &curve.points, kind) {
            scene.line(path, CURVE_WIDTH, series_color(curve.series));
        }
        for &(x, y) in &curve.points {
            match y {
                Some(y) if marked => Symbol::Marker(curve.series).draw(scene, frame.at((x, y))),
                Some(_) => {}
                None => Symbol::Cross.draw(scene, (frame.across(x), frame.area.top + 4.0)),
            }
        }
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
        path
    };
    points.split(|point| point.1.is_none()).map(path).filter(|path| path.len() > 1).collect()
}

/// Marks the first x at which another curve is strictly the lowest.
fn draw_crossovers(scene: &mut Scene, frame: &Frame, curves: &[Curve]) {
    let points = curves.iter().flat_map(|c| c.points.iter().filter_map(|&(x, y)| Some((x, y?, c.series))));
    let mut columns = group_by(points, |point| point.0.to_bits());
    columns.sort_by(|a, b| a.1[0].0.total_cmp(&b.1[0].0));
    let (mut leaders, mut taken) = (Vec::new(), f64::NEG_INFINITY);
    for (_, points) in columns {
        let least = points.iter().map(|point| point.1).fold(f64::INFINITY, f64::min);
        let lowest: Vec<usize> =
            points.iter().filter(|point| point.1 == least).map(|point| point.2).collect();
        if !leaders.is_empty() && !leaders.iter().any(|leader| lowest.contains(leader)) {
            let (x, label) = (frame.across(points[0].0), points[0].0.to_string());
            scene.line([(x, frame.area.top), (x, frame.area.bottom)], 1.0, FAINT);
            if x > taken {
                scene.text(&label, (x + 3.0, frame.area.top + 6.0), Anchor::Start, SMALL);
                taken = x + 3.0 + SMALL.width(&label);
            }
        }
        leaders = lowest;
    }
}
