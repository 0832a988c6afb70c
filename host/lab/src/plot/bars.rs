//! Groups of bars, one group per workload, and their geometric means.

use anyhow::ensure;

use super::axis::{Axis, abbreviate};
use super::layout::{Frame, Page};
use super::scene::{Anchor, Area, Scene};
use super::select::{MAX_PANELS, Panel, Selection};
use super::style::{DASH_WIDTH, FAINT, INK, PAPER, SMALL, Symbol, series_color};
use crate::table::{cells, distinct, geometric_mean, group_by};

/// The share of a group's place that its bars fill.
const FILLED: f64 = 0.82;
const BAR_WIDTH: f64 = 13.0;
/// Groups that would need more than this go on in another row.
const WIDEST_ROW: f64 = 1150.0;
/// What a page needs beside its groups.
const SIDES: f64 = 100.0;

struct Group {
    name: String,
    /// One per bar; `None` where the point failed or was not run.
    heights: Vec<Option<f64>>,
    has_failure: bool,
    is_mean: bool,
}

pub(super) fn draw(selection: &Selection) -> anyhow::Result<Scene> {
    let bars = distinct(selection.rows.iter().map(|row| row[selection.x].as_str()));
    let (panels, _) = selection.panels();
    let groups: Vec<Vec<Group>> = panels.iter().map(|panel| groups_of(selection, panel, &bars)).collect();
    let longest_name = groups.iter().flatten().map(|group| SMALL.width(&group.name)).fold(0.0, f64::max);
    let place = (bars.len() as f64 * BAR_WIDTH / FILLED).max(longest_name + 8.0);
    let most_groups = groups.iter().map(Vec::len).max().unwrap_or(1);
    let rows = most_groups.div_ceil(((WIDEST_ROW / place) as usize).max(1));
    let per_row = most_groups.div_ceil(rows);
    let width = (SIDES + (place * per_row as f64).min(WIDEST_ROW)).max(680.0).ceil();
    ensure!(
        panels.len() * rows <= MAX_PANELS,
        "these bars need more than {MAX_PANELS} rows; choose fewer with `where`"
    );

    let mut page =
        Page::new(&selection.title(), 1, (width, if panels.len() * rows == 1 { 380.0 } else { 280.0 }));
    page.note(&selection.conditions());
    let mut legend: Vec<_> =
        bars.iter().enumerate().map(|(bar, name)| (Symbol::Bar(bar), name.to_string())).collect();
    if groups.iter().flatten().any(|group| group.has_failure) {
        legend.push((Symbol::Cross, "failed; its workload is left out of the means".into()));
    }
    page.legend(&legend);
    let x_name = selection.spec.x_label.as_deref().unwrap_or("");
    let mut place = 0;
    for (panel, groups) in panels.iter().zip(&groups) {
        let highest = groups.iter().flat_map(|group| &group.heights).flatten().copied().fold(0.0, f64::max);
        for row in groups.chunks(per_row) {
            let room = (width - SIDES) / per_row as f64 - 6.0;
            let mut names: Vec<String> = row.iter().map(|group| SMALL.fit(&group.name, room)).collect();
            names.resize(per_row, String::new());
            let frame = page.panel(
                place,
                &panel.heading,
                "",
                Axis::for_names(&names),
                Axis::from_zero(highest, 0.16),
            );
            frame.draw_grid(&mut page.scene);
            draw_groups(&mut page.scene, &frame, row, selection.is_relative());
            frame.draw_axes(&mut page.scene, x_name, &selection.y_name(&panel.rows));
            place += 1;
        }
    }
    Ok(page.scene)
}

/// The groups of a panel. If there are several, the last holds the geometric means.
fn groups_of(selection: &Selection, panel: &Panel, bars: &[&str]) -> Vec<Group> {
    // A failure in any panel counts, so that all means are over the same workloads.
    let failed: Vec<_> =
        selection.rows.iter().filter(|row| row[selection.table().dimensions()] != "ok").collect();
    let mut groups = Vec::new();
    for (key, rows) in group_by(panel.rows.iter().copied(), |row| cells(row, &selection.series)) {
        let value = |row| selection.value(row, selection.metrics[0]);
        let height = |bar: &&str| value(rows.iter().copied().find(|row| row[selection.x] == *bar)?);
        groups.push(Group {
            name: selection.label(rows[0], &selection.series),
            heights: bars.iter().map(height).collect(),
            has_failure: failed.iter().any(|row| cells(row, &selection.series) == key),
            is_mean: false,
        });
    }
    if groups.len() > 1 {
        let mean = |bar: usize| {
            let heights = groups.iter().filter(|group| !group.has_failure).map(|group| group.heights[bar]);
            geometric_mean(heights.collect::<Option<Vec<_>>>()?)
        };
        let heights = (0..bars.len()).map(mean).collect();
        groups.push(Group { name: "geometric mean".into(), heights, has_failure: false, is_mean: true });
    }
    groups
}

fn draw_groups(scene: &mut Scene, frame: &Frame, groups: &[Group], is_relative: bool) {
    let Area { left, top, right, bottom } = frame.area;
    if is_relative && frame.y.share(1.0) <= 1.0 {
        scene.dashes(&[(left, frame.up(1.0)), (right, frame.up(1.0))], DASH_WIDTH * 0.7, INK);
    }
    for (place, group) in groups.iter().enumerate() {
        let edge = |bar: usize| {
            frame.across(place as f64 + FILLED * (bar as f64 / group.heights.len() as f64 - 0.5))
        };
        for (bar, &height) in group.heights.iter().enumerate() {
            let (left, right) = (edge(bar) + 0.5, edge(bar + 1) - 0.5);
            let middle = (left + right) / 2.0;
            let Some(height) = height else {
                if group.has_failure {
                    Symbol::Cross.draw(scene, (middle, bottom - 8.0));
                }
                continue;
            };
            scene.fill(Area { left, top: frame.up(height), right, bottom }, series_color(bar));
            let text = if is_relative { format!("{height:.2}") } else { abbreviate(height, 3) };
            let (base, length) = (frame.up(height) - 2.0, SMALL.width(&text) + 4.0);
            let (anchor, room) =
                if length < right - left { (Anchor::Middle, 12.0) } else { (Anchor::Upright, length) };
            if anchor == Anchor::Middle || group.is_mean || groups.len() == 1 {
                // The ground keeps the lines behind the number from striking it through.
                scene.fill(Area { left, top: base - room, right, bottom: base }, PAPER);
                scene.text(&text, (middle, base - room / 2.0), anchor, SMALL);
            }
        }
        if group.is_mean && place > 0 {
            let x = frame.across(place as f64 - 0.5);
            scene.line([(x, top), (x, bottom)], 1.0, FAINT);
        }
    }
}
