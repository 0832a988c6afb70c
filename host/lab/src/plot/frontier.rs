//! One metric against another, with the frontier: the points that no other beats in both.

use super::axis::Axis;
use super::layout::Page;
use super::scene::{Area, Scene, one_per_pixel};
use super::select::Selection;
use super::style::{CURVE_WIDTH, FAINT, Symbol};
use crate::groups::group_by;
use crate::results::Row;

/// The items that no other is at least as low as in both coordinates, by ascending first coordinate.
pub(crate) fn pareto<T>(mut items: Vec<T>, coordinates: impl Fn(&T) -> (f64, f64)) -> Vec<T> {
    items.sort_by(|a, b| {
        let (a, b) = (coordinates(a), coordinates(b));
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    });
    let mut lowest = f64::INFINITY;
    items.retain(|item| {
        let is_lower = coordinates(item).1 < lowest;
        lowest = lowest.min(coordinates(item).1);
        is_lower
    });
    items
}

pub(super) fn draw(scene: &mut Scene, selection: &Selection) {
    let point = |row: &Row| Some((selection.x_of(row)?, selection.value(row, selection.metrics[0])?));
    let series = group_by(selection.rows.iter().copied(), |row| row.names(&selection.series));
    let (panels, columns) = selection.panels();

    let mut page = Page::of_width(scene, &selection.title(), columns, selection.width);
    page.note(&selection.conditions());
    let name =
        |rows: &[&Row]| Some(selection.label(rows[0], &selection.series)).filter(|name| !name.is_empty());
    let entry = |(index, (_, rows)): (usize, &(_, Vec<&Row>))| {
        (Symbol::Marker(index), name(rows).unwrap_or("one setting".into()))
    };
    let mut legend: Vec<_> = series.iter().enumerate().map(entry).collect();
    legend.push((Symbol::Line(FAINT), "frontier".into()));
    if !selection.without_inlining(&selection.rows).is_empty() {
        legend.push((Symbol::Ring, "no inlining".into()));
    }
    page.legend(&legend);

    for panel in &panels {
        let plain = group_by(selection.without_inlining(&panel.rows), |&(_, plain)| &plain.point);
        let plain: Vec<&Row> = plain.iter().map(|(_, same)| same[0].1).collect();
        let points: Vec<_> = panel.rows.iter().chain(&plain).filter_map(|row| point(row)).collect();
        let (xs, ys): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
        let (x, y) =
            (Axis::for_metric(&xs, selection.spec.log_x), Axis::for_metric(&ys, selection.spec.log_y));
        let frame = page.panel(panel.place, &panel.heading, "", x, y);
        let scene = &mut *page.scene;
        frame.draw_axes(scene, &selection.x_name(), &selection.y_name(panel));

        let corners: Vec<_> =
            pareto(points, |&point| point).into_iter().map(|point| frame.at(point)).collect();
        let ends = corners.iter().skip(1).map(|corner| corner.0).chain([frame.area.right]);
        let stairs: Vec<_> =
            corners.iter().zip(ends).flat_map(|(&corner, end)| [corner, (end, corner.1)]).collect();
        scene.line(stairs, CURVE_WIDTH, FAINT);
        for (key, rows) in group_by(panel.rows.iter().copied(), |row| row.names(&selection.series)) {
            let marker = Symbol::Marker(series.iter().position(|(other, _)| *other == key).unwrap_or(0));
            let places = rows.into_iter().filter_map(point).map(|point| frame.at(point));
            one_per_pixel(places).into_iter().for_each(|place| marker.draw(scene, place));
        }
        for row in &panel.rows {
            let Some(at) = point(row) else { continue };
            let mut mark = selection.mark(Area::around(frame.at(at)), row, selection.metrics[0]);
            mark.text += &format!("\n{}: {}", selection.column_name(selection.x), at.0);
            scene.marks.push(mark);
        }
        plain.iter().filter_map(|row| point(row)).for_each(|point| Symbol::Ring.draw(scene, frame.at(point)));
    }
}
