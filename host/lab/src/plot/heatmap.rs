//! Heat maps: a metric against two variables, as a ratio to the best of its panel.

use std::collections::HashMap;

use anyhow::bail;

use super::axis::{Axis, abbreviate, as_written, extent};
use super::layout::{Frame, Page};
use super::scene::{Anchor, Area, Scene, Type};
use super::select::Selection;
use super::style::{INK, PAPER, SMALL, Symbol, heat};
use crate::groups::{distinct, group_by};
use crate::results::Row;
use crate::table::number;

pub(super) fn draw(scene: &mut Scene, selection: &Selection) -> anyhow::Result<()> {
    let [y] = selection.series[..] else {
        bail!("a heat map needs one column as `series`, for its vertical axis")
    };
    let ((x_axis, x_places), (y_axis, y_places)) =
        (axis(&selection.rows, selection.x), axis(&selection.rows, y));
    let value = |row: &&Row| selection.value(row, selection.metrics[0]);
    let range = |rows: &[&Row]| extent(rows.iter().filter_map(value));
    let (panels, columns) = selection.panels();
    // A ratio to a best of 0 is no number, so counts that reach 0 are shown as they are.
    let (lowest, highest) = range(&selection.rows).unwrap_or((1.0, 1.0));
    let worst_ratio = panels.iter().filter_map(|panel| range(&panel.rows)).map(|(low, high)| high / low);
    let scale = if lowest > 0.0 {
        Scale::Ratio(worst_ratio.fold(1.01, f64::max))
    } else {
        Scale::Count(highest.max(1.0))
    };

    let title =
        format!("{} and {}", selection.title(), selection.table().columns[y].trim_start_matches("arg."));
    let mut page =
        Page::of_width(scene, selection.spec.title.as_ref().unwrap_or(&title), columns, selection.width);
    page.cell.1 += 40.0;
    page.note(&selection.conditions());
    draw_key(&mut page, scale);
    for panel in &panels {
        let best = range(&panel.rows).map_or(1.0, |(low, _)| low);
        let best_row = panel.rows.iter().find(|row| value(row) == Some(best));
        let tied = selection.tie(&panel.rows, selection.metrics[0]).map(|(rows, _)| rows);
        let remark = best_row.map(|row| match &tied {
            Some(rows) => format!("{} tie near {}", rows.len(), abbreviate(best, 3)),
            None => format!("best {} at {}, {}", abbreviate(best, 3), row.text(selection.x), row.text(y)),
        });
        let frame = page.panel(
            panel.place,
            &panel.heading,
            &remark.unwrap_or_default(),
            x_axis.clone(),
            y_axis.clone(),
        );
        let y_name = selection.spec.y_label.clone().unwrap_or_else(|| selection.column_name(y));
        frame.draw_axes(page.scene, &selection.x_name(), &y_name);
        let cell_of = |row: &Row| cell(&frame, x_places[&*row.text(selection.x)], y_places[&*row.text(y)]);
        for row in panel.rows.iter().filter(|row| cell_of(row).width() * cell_of(row).height() > 0.0) {
            page.scene.marks.push(selection.mark(cell_of(row), row, selection.metrics[0]));
            match value(row) {
                Some(value) => draw_cell(page.scene, cell_of(row), scale.read(value, best)),
                None => Symbol::Cross.draw(page.scene, cell_of(row).center()),
            }
        }
        let outlined = tied.unwrap_or(best_row.into_iter().copied().collect());
        draw_outline(page.scene, outlined.into_iter().map(cell_of));
    }
    Ok(())
}

/// Draws the edge of the region that `cells` make: each side that no two of them share.
fn draw_outline(scene: &mut Scene, cells: impl Iterator<Item = Area>) {
    let sides = cells.flat_map(|Area { left, top, right, bottom }| {
        let [a, b, c, d] = [(left, top), (right, top), (left, bottom), (right, bottom)];
        [[a, b], [c, d], [a, c], [b, d]]
    });
    for (_, alike) in group_by(sides, |side| side.map(|(x, y)| (x.to_bits(), y.to_bits()))) {
        // A cell too thin to be seen has the same side twice.
        if alike.len() % 2 == 1 {
            scene.line(alike[0], 2.0, INK);
        }
    }
}

/// What the darkest colour stands for.
#[derive(Clone, Copy)]
enum Scale {
    Ratio(f64),
    Count(f64),
}

impl Scale {
    /// Where `value` lies on the scale, from 0 to 1, and how it is written.
    fn read(self, value: f64, best: f64) -> (f64, String) {
        match self {
            Scale::Ratio(worst) => {
                let ratio = value / best;
                (libm::log(ratio) / libm::log(worst), format!("{ratio:.*}", if ratio < 10.0 { 2 } else { 0 }))
            }
            Scale::Count(most) => (value / most, abbreviate(value, 3)),
        }
    }
}

/// An axis with one place per value of `column`, numbers in ascending order, and the place of each value.
fn axis(rows: &[&Row], column: usize) -> (Axis, HashMap<String, f64>) {
    let mut values = distinct(rows.iter().map(|row| row.text(column).into_owned()));
    values.sort_by(|a, b| number(a).unwrap_or(f64::INFINITY).total_cmp(&number(b).unwrap_or(f64::INFINITY)));
    let names: Vec<String> = values.iter().map(|value| as_written(value)).collect();
    (Axis::for_names(&names), values.into_iter().zip((0..).map(f64::from)).collect())
}

fn cell(frame: &Frame, x: f64, y: f64) -> Area {
    let ((left, top), (right, bottom)) = (frame.at((x - 0.5, y + 0.5)), frame.at((x + 0.5, y - 0.5)));
    // With its edges between the pixels of the PNG, a cell is either seen or empty.
    let [left, top, right, bottom] = [left, top, right, bottom].map(|edge| (edge * 2.0).round() / 2.0);
    Area { left, top, right, bottom }
}

fn draw_cell(scene: &mut Scene, area: Area, (share, text): (f64, String)) {
    scene.fill(area, heat(share));
    let style = Type { size: 10.0, color: if share < 0.45 { INK } else { PAPER } };
    if style.width(&text) + 3.0 < area.width() && style.size + 2.0 < area.height() {
        scene.text(&text, area.center(), Anchor::Middle, style);
    }
}

fn draw_key(page: &mut Page, scale: Scale) {
    const SHADES: u32 = 60;
    let (name, first, last) = match scale {
        Scale::Ratio(worst) => (
            "Colours show the ratio to the panel's best, which is outlined (log scale)",
            "1",
            format!("{worst:.2}"),
        ),
        Scale::Count(most) => ("The least is outlined", "0", abbreviate(most, 3)),
    };
    page.note(name);
    let (left, y) = (28.0, page.cursor + 12.0);
    let edge = |shade: u32| left + 3.0 * f64::from(shade);
    for shade in 0..SHADES {
        let area = Area { left: edge(shade), top: y - 6.0, right: edge(SHADES), bottom: y + 6.0 };
        page.scene.fill(area, heat(f64::from(shade) / f64::from(SHADES - 1)));
    }
    page.scene.text(first, (left - 5.0, y), Anchor::End, SMALL);
    page.scene.text(&last, (edge(SHADES) + 5.0, y), Anchor::Start, SMALL);
    page.cursor += 26.0;
}
