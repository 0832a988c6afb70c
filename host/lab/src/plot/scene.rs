//! A picture as a list of shapes, which is laid out once and then written as SVG and as PNG.

use rustc_hash::FxHashSet;

use super::font;

/// A place in a scene, from its top left corner. One unit is a CSS pixel.
pub(super) type Position = (f64, f64);

/// Red, green and blue.
pub(super) type Color = [u8; 3];

/// A rectangle in a scene.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn center(&self) -> Position {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }
}

/// Which part of a text lies at its position. Vertically that is always its middle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that reads upwards.
    Upright,
}

/// The size and colour of a text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Type {
    pub size: f64,
    pub color: Color,
}

impl Type {
    pub fn width(&self, text: &str) -> f64 {
        font::width(text, self.size)
    }

    /// `text`, cut short with an ellipsis if it is wider than `room`.
    pub fn fit(&self, text: &str, room: f64) -> String {
        let mut kept: String = text.chars().take(200).collect();
        if kept.len() == text.len() && self.width(text) <= room {
            return kept;
        }
        while self.width(&kept) + self.size > room && kept.pop().is_some() {}
        kept + "…"
    }
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Line { through: Vec<Position>, width: f64, color: Color },
    Polygon { corners: Vec<Position>, color: Color },
    Box { area: Area, color: Color },
    Text { text: String, at: Position, anchor: Anchor, style: Type },
}

/// Shapes on a white ground, the later above the earlier.
#[derive(Clone, Debug, Default)]
pub(super) struct Scene {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

impl Scene {
    pub fn line(&mut self, through: impl Into<Vec<Position>>, width: f64, color: Color) {
        self.shapes.push(Shape::Line { through: through.into(), width, color });
    }

    pub fn dashes(&mut self, through: &[Position], width: f64, color: Color) {
        const DASH: f64 = 5.0;
        const PERIOD: f64 = 9.0;
        let mut travelled = 0.0;
        for pair in through.windows(2) {
            let (from, to) = (pair[0], pair[1]);
            let length = distance(from, to);
            let at = |d: f64| (from.0 + (to.0 - from.0) * d / length, from.1 + (to.1 - from.1) * d / length);
            let mut start = -(travelled % PERIOD);
            while start < length && length > 0.0 {
                if start + DASH > 0.0 {
                    self.line([at(start.max(0.0)), at((start + DASH).min(length))], width, color);
                }
                start += PERIOD;
            }
            travelled += length;
        }
    }

    pub fn polygon(&mut self, corners: Vec<Position>, color: Color) {
        self.shapes.push(Shape::Polygon { corners, color });
    }

    pub fn fill(&mut self, area: Area, color: Color) {
        self.shapes.push(Shape::Box { area, color });
    }

    pub fn text(&mut self, text: &str, at: Position, anchor: Anchor, style: Type) {
        // XML has no way to hold a control character.
        let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        self.shapes.push(Shape::Text { text, at, anchor, style });
    }
}

/// The first of `places` in each pixel. More marks there could not be seen.
pub(super) fn one_per_pixel(places: impl IntoIterator<Item = Position>) -> Vec<Position> {
    let mut taken = FxHashSet::default();
    places.into_iter().filter(|&(x, y)| taken.insert((x as i64, y as i64))).collect()
}

pub(super) fn distance(from: Position, to: Position) -> f64 {
    libm::hypot(to.0 - from.0, to.1 - from.1)
}

/// The corners of a regular polygon, the first of them `turn` of a full turn clockwise from the top.
pub(super) fn regular_polygon(center: Position, radius: f64, sides: u32, turn: f64) -> Vec<Position> {
    let corner = |index: u32| {
        let (sin, cos) = libm::sincos((turn + f64::from(index) / f64::from(sides)) * std::f64::consts::TAU);
        (center.0 + radius * sin, center.1 - radius * cos)
    };
    (0..sides).map(corner).collect()
}
