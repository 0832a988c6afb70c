//! What all kinds of plot share: the title, the legend above the data, the grid of panels, and axes.

use super::axis::{Axis, MOST_OWN_TICKS};
use super::scene::{Anchor, Area, Position, Scene};
use super::style::{GRID, LABEL, MUTED, SMALL, Symbol, TITLE};

const MARGIN: f64 = 14.0;
const LEGEND_LINE: f64 = 20.0;

/// Room around a panel's data, for its heading, ticks and axis names.
const LEFT: f64 = 68.0;
const ABOVE: f64 = 28.0;
const RIGHT: f64 = 12.0;
const BELOW: f64 = 46.0;

/// A page that is filled from the top.
pub(super) struct Page {
    pub scene: Scene,
    columns: usize,
    cell: (f64, f64),
    /// Where the next part begins.
    pub cursor: f64,
}

impl Page {
    /// A page for `columns` panels side by side, each of the size `cell`.
    pub fn new(title: &str, columns: usize, cell: (f64, f64)) -> Page {
        let mut scene = Scene { width: columns as f64 * cell.0 + MARGIN, ..Scene::default() };
        scene.text(&TITLE.fit(title, scene.width - 2.0 * MARGIN), (MARGIN, 22.0), Anchor::Start, TITLE);
        Page { scene, columns, cell, cursor: 38.0 }
    }

    /// The size of a panel when there are `columns` side by side.
    pub fn usual_cell(columns: usize) -> (f64, f64) {
        match columns {
            1 => (680.0, 390.0),
            2 => (450.0, 300.0),
            _ => (330.0, 230.0),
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
            symbol.draw(&mut self.scene, (MARGIN + x + 12.0, self.cursor + 10.0));
            self.scene.text(&name, (MARGIN + x + 30.0, self.cursor + 10.0), Anchor::Start, LABEL);
            x += width + 18.0;
        }
        self.cursor += if entries.is_empty() { 0.0 } else { LEGEND_LINE + 4.0 };
    }

    /// A line of small print.
    pub fn note(&mut self, text: &str) {
        let text = SMALL.fit(text, self.scene.width - 2.0 * MARGIN);
        self.scene.text(&text, (MARGIN, self.cursor + 8.0), Anchor::Start, SMALL);
        self.cursor += 18.0;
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

    pub fn draw_grid(&self, scene: &mut Scene) {
        for &(value, _) in &self.y.ticks {
            scene.line([(self.area.left, self.up(value)), (self.area.right, self.up(value))], 1.0, GRID);
        }
    }

    /// Draws both axes with their names. A tick whose label would touch the one before it has none.
    pub fn draw_axes(&self, scene: &mut Scene, x_name: &str, y_name: &str) {
        let Area { left, top, right, bottom } = self.area;
        scene.line([(left, top), (left, bottom), (right, bottom)], 1.0, MUTED);
        let mut taken = f64::NEG_INFINITY;
        for (value, label) in &self.x.ticks {
            let (x, half) = (self.across(*value), SMALL.width(label) / 2.0);
            let has_room = x - half > taken + 3.0;
            if has_room || self.x.ticks.len() <= MOST_OWN_TICKS {
                scene.line([(x, bottom), (x, bottom + 4.0)], 1.0, MUTED);
            }
            if has_room {
                scene.text(label, (x, bottom + 13.0), Anchor::Middle, SMALL);
                taken = x + half;
            }
        }
        let mut taken = f64::INFINITY;
        for (value, label) in &self.y.ticks {
            let y = self.up(*value);
            if y < taken - SMALL.size - 2.0 {
                scene.line([(left - 4.0, y), (left, y)], 1.0, MUTED);
                scene.text(&SMALL.fit(label, LEFT - 22.0), (left - 6.0, y), Anchor::End, SMALL);
                taken = y;
            }
        }
        let named = |axis: &Axis, name: &str, room: f64| {
            let name = if axis.is_log() { format!("{name}, log scale") } else { name.into() };
            let style = if LABEL.width(&name) > room {
                super::scene::Type { size: SMALL.size, ..LABEL }
            } else {
                LABEL
            };
            (style.fit(&name, room), style)
        };
        let (center_x, center_y) = self.area.center();
        let (name, style) = named(&self.x, x_name, self.area.width() + 2.0 * RIGHT);
        scene.text(&name, (center_x, bottom + 31.0), Anchor::Middle, style);
        let (name, style) = named(&self.y, y_name, self.area.height() + 2.0 * ABOVE);
        scene.text(&name, (left - LEFT + 9.0, center_y), Anchor::Upright, style);
    }
}
