//! Groups of bars, one group for each workload.

use anyhow::ensure;

use super::axis::{Axis, abbreviate, extent};
use super::comparison::{Bar, Group, compare, counted_groups};
use super::layout::{Frame, Page};
use super::scene::{Anchor, Area, Mark, Scene};
use super::select::{MAX_PANELS, MAX_SERIES, Selection};
use super::style::{DASH_WIDTH, FAINT, INK, PAPER, SMALL, Symbol, draw_whisker, series_color};
use super::width::Width;
use crate::groups::distinct;

/// The share of a group's place that its bars fill.
const FILLED: f64 = 0.82;
const BAR_WIDTH: f64 = 13.0;
/// On paper, where room is short, a bar may be this narrow. It then has no number.
const NARROWEST_BAR: f64 = 4.0;
const LONGEST_UPRIGHT: f64 = 170.0;
/// Groups that would need more than this go on in another row.
const WIDEST_ROW: f64 = 1150.0;
/// What a page needs beside its groups.
const SIDES: f64 = 100.0;
/// Ratios that are all this near to 1 would look alike if their bars stood on 0.
const NEAR_ONE: f64 = 0.25;

/// How the bars of a panel are measured.
struct Scale {
    axis: Axis,
    /// The value that they stand on.
    base: f64,
    /// For ratios, the digits after the point.
    decimals: Option<usize>,
}

pub(super) fn draw(scene: &mut Scene, selection: &Selection) -> anyhow::Result<()> {
    let (panels, _) = selection.panels();
    let groups = compare(selection, &panels);
    let most_groups = groups.iter().map(Vec::len).max().unwrap_or(1);
    let all_bars = || groups.iter().flatten().flat_map(|group| &group.bars);
    let names = distinct(all_bars().map(|bar| bar.name.as_str()));
    ensure!(names.len() <= MAX_SERIES, "a plot may have {MAX_SERIES} series; choose fewer rows with `where`");

    let longest_name = groups.iter().flatten().map(|group| SMALL.width(&group.name)).fold(0.0, f64::max);
    let given = selection.width.map(Width::units);
    let widest = given.map_or(WIDEST_ROW, |units| units - SIDES);
    let bars_width = names.len() as f64 * if given.is_some() { NARROWEST_BAR } else { BAR_WIDTH } / FILLED;
    // Names that would take many rows on paper stand upright.
    let is_upright =
        given.is_some() && most_groups as f64 * longest_name > widest && longest_name > bars_width;
    let name_room = if is_upright { longest_name.min(LONGEST_UPRIGHT) } else { 0.0 };
    let place = bars_width.max(if is_upright { SMALL.size } else { longest_name + 8.0 });
    let rows = most_groups.div_ceil(((widest / place) as usize).max(1));
    let per_row = most_groups.div_ceil(rows);
    let width = given.unwrap_or((SIDES + (place * per_row as f64).min(widest)).max(694.0).ceil());
    ensure!(
        panels.len() * rows <= MAX_PANELS,
        "these bars need more than {MAX_PANELS} rows; choose fewer with `where`"
    );

    let mut page = Page::new(scene, &selection.title(), 1, Some(width));
    if panels.len() * rows > 1 {
        page.cell.1 = page.cell.1.min(280.0);
    }
    page.cell.1 += name_room;
    page.note(&selection.conditions());
    let mut legend: Vec<_> = (0..).map(Symbol::Bar).zip(names.iter().map(|name| name.to_string())).collect();
    legend.retain(|(_, name)| !name.is_empty());
    if all_bars().any(|bar| bar.has_failed) {
        let what = if counted_groups(selection).1 {
            "it has no mean"
        } else {
            "its workload is left out of the means"
        };
        legend.push((Symbol::Cross, format!("failed; {what}")));
    }
    let whiskers = [(false, "layout noise"), (true, "95% bootstrap interval of a mean")];
    let whiskers = whiskers
        .iter()
        .filter(|(is_mean, _)| all_bars().any(|bar| bar.whisker.is_some() && bar.is_mean == *is_mean));
    let whiskers: Vec<_> = whiskers.map(|&(_, what)| what).collect();
    legend.extend((!whiskers.is_empty()).then(|| (Symbol::Whisker, whiskers.join(", or "))));
    page.legend(&legend);
    let x_name = selection.spec.x_label.as_deref().unwrap_or("");
    let mut place = 0;
    for (panel, groups) in panels.iter().zip(&groups) {
        let (scale, y_name) = (Scale::new(selection, groups), selection.y_name(panel));
        for row in groups.chunks(per_row) {
            let room = (width - SIDES) / per_row as f64 - 6.0;
            let mut labels: Vec<String> = row.iter().map(|group| SMALL.fit(&group.name, room)).collect();
            labels.retain(|_| !is_upright);
            labels.resize(per_row, String::new());
            let mut frame =
                page.panel(place, &panel.heading, "", Axis::for_names(&labels), scale.axis.clone());
            frame.area.bottom -= name_room;
            frame.draw_axes(page.scene, if is_upright { "" } else { x_name }, &y_name);
            for (at, group) in row.iter().enumerate().filter(|_| is_upright) {
                let name = SMALL.fit(&group.name, name_room + 30.0);
                let middle = (frame.across(at as f64), frame.area.bottom + 6.0 + SMALL.width(&name) / 2.0);
                page.scene.text(&name, middle, Anchor::Upright, SMALL);
            }
            draw_groups(page.scene, &frame, row, &names, &scale, |area, group, bar| match bar.row {
                Some(row) => selection.mark(area, row, panel.metrics[0]),
                None => Mark {
                    area,
                    point: Vec::new(),
                    text: format!("{}, {}\n{}", group.name, bar.name, bar.text(selection.is_relative())),
                },
            });
            place += 1;
        }
    }
    Ok(())
}

impl Scale {
    fn new(selection: &Selection, groups: &[Group]) -> Scale {
        let heights = groups
            .iter()
            .flat_map(|group| &group.bars)
            .flat_map(|bar| bar.height.into_iter().chain(bar.whisker.into_iter().flatten()));
        let (low, high) = extent(heights).unwrap_or((0.0, 1.0));
        let is_relative = selection.is_relative();
        let log = low > 0.0 && selection.spec.log_y.unwrap_or(is_relative && high > 20.0 * low);
        let is_near_one = is_relative && 1.0 - NEAR_ONE < low && high < 1.0 + NEAR_ONE;
        let base = match (is_relative, log) {
            (true, _) if log || is_near_one => 1.0,
            (false, true) => low / 2.0,
            _ => 0.0,
        };
        let decimals = is_relative.then_some(if is_near_one { 3 } else { 2 });
        Scale { axis: Axis::for_bars(base, (low, high), log), base, decimals }
    }

    fn label(&self, height: f64) -> String {
        self.decimals.map_or_else(|| abbreviate(height, 3), |decimals| format!("{height:.decimals$}"))
    }
}

/// `names` are those of the legend, in the order of their colours.
fn draw_groups(
    scene: &mut Scene,
    frame: &Frame,
    groups: &[Group],
    names: &[&str],
    scale: &Scale,
    mark: impl Fn(Area, &Group, &Bar) -> Mark,
) {
    let Area { left, top, right, bottom } = frame.area;
    if scale.decimals.is_some() && frame.y.share(1.0) <= 1.0 {
        scene.dashes(&[(left, frame.up(1.0)), (right, frame.up(1.0))], DASH_WIDTH * 0.7, INK);
    }
    let base = frame.up(scale.base);
    for (place, group) in groups.iter().enumerate() {
        let edge = |index: usize| {
            frame.across(place as f64 + FILLED * (index as f64 / group.bars.len() as f64 - 0.5))
        };
        for (index, bar) in group.bars.iter().enumerate() {
            let (left, right) = (edge(index) + 0.5, edge(index + 1) - 0.5);
            let middle = (left + right) / 2.0;
            if bar.has_failed {
                Symbol::Cross.draw(scene, (middle, base - 8.0));
            }
            let Some(height) = bar.height else { continue };
            let color = series_color(names.iter().position(|&name| name == bar.name).unwrap_or(0));
            // A bar of no height still shows its colour.
            let (top, bottom) = (frame.up(height).min(base - 1.0), frame.up(height).max(base));
            scene.fill(Area { left, top, right, bottom }, color);
            scene.marks.push(mark(Area { left, top: top - 4.0, right, bottom: bottom + 4.0 }, group, bar));
            let text = scale.label(height);
            let ends = bar.whisker.map(|ends| ends.map(|end| frame.up(end)));
            ends.inspect(|&[bottom, top]| draw_whisker(scene, middle, top, bottom));
            let (foot, length) = (ends.map_or(top, |[_, end]| end.min(top)) - 2.0, SMALL.width(&text) + 4.0);
            let (anchor, room) =
                if length < right - left { (Anchor::Middle, 12.0) } else { (Anchor::Upright, length) };
            if anchor == Anchor::Middle
                || (bar.is_mean || groups.len() == 1) && right - left > 0.7 * SMALL.size
            {
                // The ground keeps the lines behind the number from striking it through.
                scene.fill(Area { left, top: foot - room, right, bottom: foot }, PAPER);
                scene.text(&text, (middle, foot - room / 2.0), anchor, SMALL);
            }
        }
        let is_mean = |group: &Group| group.bars.iter().all(|bar| bar.is_mean);
        if place > 0 && is_mean(group) != is_mean(&groups[place - 1]) {
            let x = frame.across(place as f64 - 0.5);
            scene.line([(x, top), (x, bottom)], 1.0, FAINT);
        }
    }
}
