//! What a plot is drawn on: an SVG that plotters writes.

use plotters::coord::Shift;
use plotters::element::{DashedPathElement, Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use rustc_hash::FxHashSet;

use super::font;
use super::width::Width;

/// An SVG is measured in CSS pixels, of which an inch has this many.
pub(super) const PIXELS_PER_INCH: f32 = 96.0;

/// plotters counts in whole numbers, so a scene is drawn this much larger and the viewer scales it back.
const FINENESS: f64 = 10.0;

/// plotters divides every font size by this.
const FONT_DIVISOR: f64 = 1.24;

/// plotters asks for a size before anything is drawn, but a plot's is known only afterwards. It gets this much.
const ROOM: u32 = 1 << 24;

pub(super) const INFALLIBLE: &str = "drawing into a string cannot fail";

/// A place in a scene, from its top left corner. One unit is a CSS pixel.
pub(crate) type Position = (f64, f64);

/// A rectangle in a scene.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    /// The square around a point that is large enough to aim at.
    pub(super) fn around((x, y): Position) -> Area {
        Area { left: x - 5.0, top: y - 5.0, right: x + 5.0, bottom: y + 5.0 }
    }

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
    pub color: RGBColor,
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

    /// `text` in as many lines as it needs, broken after a `separator`, but in three at most.
    pub fn wrap(&self, text: &str, separator: &str, room: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(separator).filter(|word| !word.is_empty()) {
            let is_last = lines.len() == 3;
            match lines.last_mut() {
                Some(line) if is_last || self.width(&[line, separator, word].concat()) <= room => {
                    line.extend([separator, word]);
                }
                _ => lines.push(word.into()),
            }
        }
        lines.iter().map(|line| self.fit(line, room)).collect()
    }

    pub fn font(&self) -> TextStyle<'static> {
        (font::FAMILY, self.size * FINENESS * FONT_DIVISOR).into_font().color(&self.color)
    }
}

/// A part of a plot that stands for a figure, which a page shows when it is pointed at.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub area: Area,
    /// The cells that name its point. A mean has none.
    pub point: Vec<String>,
    /// What it is, and its exact value.
    pub text: String,
}

/// A finished scene.
#[derive(Clone, Debug)]
pub(crate) struct Drawing {
    pub svg: String,
    /// Its width and height, in the units of its marks.
    pub size: Position,
    pub marks: Vec<Mark>,
}

/// Shapes on a white ground, the later above the earlier.
pub(super) struct Scene<'s> {
    root: DrawingArea<SVGBackend<'s>, Shift>,
    pub width: f64,
    pub height: f64,
    pub marks: Vec<Mark>,
}

impl Drawing {
    /// Has `paint` draw on an empty scene. It is shown at `width`, or else at one pixel to the unit.
    pub(super) fn new(
        width: Option<Width>,
        paint: impl FnOnce(&mut Scene) -> anyhow::Result<()>,
    ) -> anyhow::Result<Drawing> {
        let mut written = String::new();
        let (across, height, marks) = {
            let root = SVGBackend::with_string(&mut written, (ROOM, ROOM)).into_drawing_area();
            let mut scene = Scene { root, width: 0.0, height: 0.0, marks: Vec::new() };
            paint(&mut scene)?;
            scene.root.present()?;
            (scene.width, scene.height, scene.marks)
        };

        let (size, (right, bottom)) = ((across, height.ceil()), snap((across, height.ceil())));
        let scale = width.map_or(1.0, |width| width.inches() * f64::from(PIXELS_PER_INCH) / across);
        let [width, height] = [size.0, size.1].map(|side| (side * scale * 1e3).round() / 1e3);
        let (_, shapes) = written.split_once('\n').expect("the first line opens the SVG");
        let svg = format!(
            "<svg width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {right} {bottom}\" stroke-linejoin=\"round\" \
             xmlns=\"http://www.w3.org/2000/svg\">\n<rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>\n{}",
            shapes.replace(r#" opacity="1""#, "")
        );
        Ok(Drawing { svg, size, marks })
    }
}

impl<'s> Scene<'s> {
    pub fn draw<E>(&mut self, element: E)
    where
        for<'e> &'e E: PointCollection<'e, (i32, i32)>,
        E: Drawable<SVGBackend<'s>>,
    {
        self.root.draw(&element).expect(INFALLIBLE);
    }

    /// The part of the scene in `area`, for plotters to draw a chart in.
    pub fn part(&self, area: Area) -> DrawingArea<SVGBackend<'s>, Shift> {
        self.root.clone().shrink(snap((area.left, area.top)), snap((area.width(), area.height())))
    }

    pub fn line(&mut self, through: impl IntoIterator<Item = Position>, width: f64, color: RGBColor) {
        self.draw(PathElement::new(through.into_iter().map(snap).collect::<Vec<_>>(), stroke(width, color)));
    }

    pub fn dashes(&mut self, through: &[Position], width: f64, color: RGBColor) {
        let through: Vec<_> = through.iter().copied().map(snap).collect();
        self.draw(DashedPathElement::new(through, fine(5.0), fine(4.0), stroke(width, color)));
    }

    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Position>, color: impl Color) {
        self.draw(Polygon::new(corners.into_iter().map(snap).collect::<Vec<_>>(), color.filled()));
    }

    pub fn fill(&mut self, area: Area, color: RGBColor) {
        self.draw(Rectangle::new(
            [(area.left, area.top), (area.right, area.bottom)].map(snap),
            color.filled(),
        ));
    }

    pub fn text(&mut self, text: &str, at: Position, anchor: Anchor, style: Type) {
        let (side, turn) = match anchor {
            Anchor::Start => (HPos::Left, FontTransform::None),
            Anchor::Middle => (HPos::Center, FontTransform::None),
            Anchor::End => (HPos::Right, FontTransform::None),
            Anchor::Upright => (HPos::Center, FontTransform::Rotate270),
        };
        let font = style.font().transform(turn).pos(Pos::new(side, VPos::Center));
        if !text.is_empty() {
            self.draw(Text::new(printable(text), snap(at), font));
        }
    }
}

/// XML has no way to hold a control character.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// A length as plotters counts it.
pub(super) fn fine(length: f64) -> i32 {
    (length * FINENESS).round() as i32
}

pub(super) fn snap((x, y): Position) -> (i32, i32) {
    (fine(x), fine(y))
}

pub(super) fn stroke(width: f64, color: RGBColor) -> ShapeStyle {
    color.stroke_width(fine(width) as u32)
}

/// The first of `places` in each pixel. More marks there could not be seen.
pub(super) fn one_per_pixel(places: impl IntoIterator<Item = Position>) -> Vec<Position> {
    let mut taken = FxHashSet::default();
    places.into_iter().filter(|&(x, y)| taken.insert((x as i64, y as i64))).collect()
}

/// The corners of a regular polygon, the first of them `turn` of a full turn clockwise from the top.
pub(super) fn regular_polygon(center: Position, radius: f64, sides: u32, turn: f64) -> Vec<Position> {
    let corner = |index: u32| {
        let (sin, cos) = libm::sincos((turn + f64::from(index) / f64::from(sides)) * std::f64::consts::TAU);
        (center.0 + radius * sin, center.1 - radius * cos)
    };
    (0..sides).map(corner).collect()
}
