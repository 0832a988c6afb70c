//! Groups of bars, one group per workload, and their geometric means.

use super::axis::{Axis, abbreviate};
use super::layout::{Frame, Page};
use super::scene::{Anchor, Area, Scene};
use super::select::{Panel, Selection};
use super::style::{DASH_WIDTH, FAINT, INK, SMALL, Symbol, series_color};
use crate::table::{cells, distinct, geometric_mean, group_by};

/// The share of a group's place that its bars fill.
const FILLED: f64 = 0.82;
const BAR_WIDTH: f64 = 13.0;
const WIDEST_PAGE: f64 = 2400.0;

struct Group {
    name: String,
    /// One per bar; `None` where the point failed or was not run.
    heights: Vec<Option<f64>>,
    has_failure: bool,
}

pub(super) fn draw(selection: &Selection) -> Scene {
    let bars = distinct(selection.rows.iter().map(|row| row[selection.x].as_str()));
    let (panels, _) = selection.panels();
    let groups: Vec<Vec<Group>> = panels.iter().map(|panel| groups_of(selection, panel, &bars)).collect();
    let longest_name = groups.iter().flatten().map(|group| SMALL.width(&group.name)).fold(0.0, f64::max);
    let place = (bars.len() as f64 * BAR_WIDTH / FILLED).max(longest_name + 8.0);
    let width =
        (100.0 + place * groups.iter().map(Vec::len).max().unwrap_or(1) as f64).clamp(680.0, WIDEST_PAGE);

    let mut page =
        Page::new(&selection.title(), 1, (width.ceil(), if panels.len() == 1 { 380.0 } else { 290.0 }));
    page.note(&selection.conditions());
    let mut legend: Vec<_> =
        bars.iter().enumerate().map(|(bar, name)| (Symbol::Bar(bar), name.to_string())).collect();
    if groups.iter().flatten().any(|group| group.has_failure) {
        legend.push((Symbol::Cross, "failed; its workload is left out of the means".into()));
    }
    page.legend(&legend);
    for (panel, groups) in panels.iter().zip(&groups) {
        let highest = groups.iter().flat_map(|group| &group.heights).flatten().copied().fold(0.0, f64::max);
        let room = (width - 100.0) / groups.len() as f64 - 6.0;
        let names: Vec<String> = groups.iter().map(|group| SMALL.fit(&group.name, room)).collect();
        let frame = page.panel(
            panel.place,
            &panel.heading,
            "",
            Axis::for_names(&names),
            Axis::from_zero(highest, 0.16),
        );
        frame.draw_grid(&mut page.scene);
        draw_groups(&mut page.scene, &frame, groups, selection.is_relative());
        frame.draw_axes(
            &mut page.scene,
            selection.spec.x_label.as_deref().unwrap_or(""),
            &selection.y_name(&panel.rows),
        );
    }
    page.scene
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
        });
    }
    if groups.len() > 1 {
        let mean = |bar: usize| {
            let heights = groups.iter().filter(|group| !group.has_failure).map(|group| group.heights[bar]);
            geometric_mean(heights.collect::<Option<Vec<_>>>()?)
        };
        let heights = (0..bars.len()).map(mean).collect();
        groups.push(Group { name: "geometric mean".into(), heights, has_failure: false });
    }
    groups
}

fn draw_groups(scene: &mut Scene, frame: &Frame, groups: &[Group], is_relative: bool) {
    let Area { left, top, right, bottom } = frame.area;
    for (place, group) in groups.iter().enumerate() {
        let is_last = place + 1 == groups.len();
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
            if SMALL.width(&text) < right - left {
                scene.text(&text, (middle, frame.up(height) - 8.0), Anchor::Middle, SMALL);
            } else if is_last {
                scene.text(
                    &text,
                    (middle, frame.up(height) - 4.0 - SMALL.width(&text) / 2.0),
                    Anchor::Upright,
                    SMALL,
                );
            }
        }
        if is_last && place > 0 {
            let x = frame.across(place as f64 - 0.5);
            scene.line([(x, top), (x, bottom)], 1.0, FAINT);
        }
    }
    if is_relative && frame.y.share(1.0) <= 1.0 {
        scene.dashes(&[(left, frame.up(1.0)), (right, frame.up(1.0))], DASH_WIDTH * 0.7, INK);
    }
}
