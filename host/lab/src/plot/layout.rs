//! What all kinds of plot share: the title, the legend above the data, the grid of panels, and axes.

use plotters::prelude::*;

use super::axis::Axis;
use super::scene::{Anchor, Area, INFALLIBLE, Position, Scene, Type, fine, printable, stroke};
use super::style::{GRID, LABEL, MUTED, SMALL, Symbol, TITLE};
use super::width::Width;

/// What stands between the parts of the small print.
pub(super) const DOT: &str = " · ";

/// A narrower panel has no room for its data.
pub(super) const NARROWEST_PANEL: f64 = 220.0;

const MARGIN: f64 = 14.0;
const LEGEND_LINE: f64 = 20.0;

/// Room around a panel's data, for its heading, ticks and axis names.
const LEFT: f64 = 68.0;
const ABOVE: f64 = 28.0;
const RIGHT: f64 = 12.0;
const BELOW: f64 = 46.0;

/// A page that is filled from the top.
pub(super) struct Page<'p, 's> {
    pub scene: &'p mut Scene<'s>,
    columns: usize,
    /// The size of a panel with all that is around it.
    pub cell: (f64, f64),
    /// Where the next part begins.
    pub cursor: f64,
}

impl<'p, 's> Page<'p, 's> {
    /// A page for `columns` panels side by side. It is `across` units wide, or else as wide as they usually are.
    pub fn new(scene: &'p mut Scene<'s>, title: &str, columns: usize, across: Option<f64>) -> Self {
        let usual = [680.0, 450.0, 330.0][columns.min(3) - 1];
        let width = across.map_or(usual, |across| (across - MARGIN) / columns as f64);
        let cell = (width, (80.0 + 0.46 * width).min(390.0).round());
        scene.width = (columns as f64 * width + MARGIN).round();
        let mut page = Page { scene, columns, cell, cursor: 10.0 };
        page.paragraph(title, " ", TITLE);
        page
    }

    /// The same, for a plot that may have been given a `width`.
    pub fn of_width(scene: &'p mut Scene<'s>, title: &str, columns: usize, width: Option<Width>) -> Self {
        Page::new(scene, title, columns, width.map(Width::units))
    }

    fn paragraph(&mut self, text: &str, separator: &str, style: Type) {
        for line in style.wrap(text, separator, self.scene.width - 2.0 * MARGIN) {
            self.scene.text(&line, (MARGIN, self.cursor + 0.7 * style.size), Anchor::Start, style);
            self.cursor += 1.5 * style.size;
        }
    }

    pub fn legend(&mut self, entries: &[(Symbol, String)]) {
        let room = self.scene.width - 2.0 * MARGIN;
        let mut x = 0.0;
        for (symbol, name) in entries {
            let name = LABEL.fit(name, room - 30.0);
            let width = 30.0 + LABEL.width(&name);
            if x + width > room {
                (x, self.cursor) = (0.0, self.cursor + LEGEND_LINE);
            }
            symbol.draw(self.scene, (MARGIN + x + 12.0, self.cursor + 10.0));
            self.scene.text(&name, (MARGIN + x + 30.0, self.cursor + 10.0), Anchor::Start, LABEL);
            x += width + 18.0;
        }
        self.cursor += if entries.is_empty() { 0.0 } else { LEGEND_LINE + 4.0 };
    }

    /// The small print.
    pub fn note(&mut self, text: &str) {
        self.paragraph(text, DOT, SMALL);
    }

    /// Starts the panel in the given place of the grid, with its heading and, on the right, a remark.
    pub fn panel(&mut self, place: usize, heading: &str, remark: &str, x: Axis, y: Axis) -> Frame {
        let left = (place % self.columns) as f64 * self.cell.0;
        let top = self.cursor + (place / self.columns) as f64 * self.cell.1;
        let (right, bottom) = (left + self.cell.0 - RIGHT, top + self.cell.1 - BELOW);
        let area = Area { left: left + LEFT + MARGIN / 2.0, top: top + ABOVE, right, bottom };
        self.scene.height = self.scene.height.max(top + self.cell.1 + 4.0);

        let remark = SMALL.fit(remark, (area.width() - LABEL.width(heading) - 10.0).max(area.width() * 0.35));
        let heading = LABEL.fit(heading, area.width() - SMALL.width(&remark) - 8.0);
        self.scene.text(&heading, (area.left, area.top - 11.0), Anchor::Start, LABEL);
        self.scene.text(&remark, (area.right, area.top - 11.0), Anchor::End, SMALL);
        Frame { area, x, y }
    }
}

/// A panel's data area and its axes.
#[derive(Clone)]
pub(super) struct Frame {
    pub area: Area,
    pub x: Axis,
    pub y: Axis,
}

impl Frame {
    pub fn at(&self, (x, y): (f64, f64)) -> Position {
        (self.across(x), self.up(y))
    }

    pub fn across(&self, x: f64) -> f64 {
        self.area.left + self.x.share(x) * self.area.width()
    }

    pub fn up(&self, y: f64) -> f64 {
        self.area.bottom - self.y.share(y) * self.area.height()
    }

    /// Draws both axes with their names, and a line across at each value of the vertical one.
    pub fn draw_axes(&self, scene: &mut Scene, x_name: &str, y_name: &str) {
        let Frame { area, mut x, mut y } = self.clone();
        x.thin(area.width(), |label| SMALL.width(label) + 3.0);
        y.thin(area.height(), |_| SMALL.size + 2.0);
        x.ticks.iter_mut().for_each(|(_, label)| *label = printable(label));
        y.ticks.iter_mut().for_each(|(_, label)| *label = printable(&SMALL.fit(label, LEFT - 22.0)));
        let part = scene.part(Area { left: area.left - LEFT, bottom: area.bottom + BELOW, ..area });
        let mut builder = ChartBuilder::on(&part);
        builder.y_label_area_size(fine(LEFT)).x_label_area_size(fine(BELOW));
        let mut chart = builder.build_cartesian_2d(x, y).expect(INFALLIBLE);
        let mut mesh = chart.configure_mesh();
        mesh.disable_x_mesh().bold_line_style(stroke(1.0, GRID)).axis_style(stroke(1.0, MUTED));
        mesh.label_style(SMALL.font()).set_all_tick_mark_size(fine(3.5)).draw().expect(INFALLIBLE);

        let named = |axis: &Axis, name: &str, room: f64| {
            let name = if axis.is_log() { format!("{name}, log scale") } else { name.into() };
            let style = if LABEL.width(&name) > room { Type { size: SMALL.size, ..LABEL } } else { LABEL };
            (style.fit(&name, room), style)
        };
        let (center_x, center_y) = area.center();
        let (name, style) = named(&self.x, x_name, area.width() + 2.0 * RIGHT);
        scene.text(&name, (center_x, area.bottom + 31.0), Anchor::Middle, style);
        let (name, style) = named(&self.y, y_name, area.height() + 2.0 * ABOVE);
        scene.text(&name, (area.left - LEFT + 9.0, center_y), Anchor::Upright, style);
    }
}
