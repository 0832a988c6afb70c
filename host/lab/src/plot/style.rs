//! Colours, markers and type.

use plotters::prelude::*;

use super::scene::{Area, Position, Scene, Type, fine, regular_polygon, snap, stroke};

pub(super) const INK: RGBColor = RGBColor(26, 26, 26);
pub(super) const MUTED: RGBColor = RGBColor(95, 95, 95);
pub(super) const FAINT: RGBColor = RGBColor(190, 190, 190);
pub(super) const GRID: RGBColor = RGBColor(232, 232, 232);
pub(super) const BAND: RGBColor = RGBColor(253, 236, 196);
pub(super) const PAPER: RGBColor = RGBColor(255, 255, 255);

pub(super) const TITLE: Type = Type { size: 17.0, color: INK };
pub(super) const LABEL: Type = Type { size: 13.0, color: INK };
pub(super) const SMALL: Type = Type { size: 11.5, color: MUTED };

/// Okabe and Ito's colours, then five of Paul Tol's; both sets are made for colour-blind readers.
pub(super) const PALETTE: [RGBColor; 12] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(51, 34, 136),
    RGBColor(221, 204, 119),
    RGBColor(136, 34, 85),
    RGBColor(130, 130, 130),
    RGBColor(153, 153, 51),
    RGBColor(170, 68, 153),
];

/// Sides, turn and radius of each marker, the radii chosen so that all look equally heavy.
const MARKERS: [(u32, f64, f64); 7] = [
    (16, 0.0, 3.1),
    (4, 0.125, 3.9),
    (3, 0.0, 4.4),
    (4, 0.0, 4.1),
    (3, 0.5, 4.4),
    (3, 0.25, 4.4),
    (3, 0.75, 4.4),
];

pub(super) fn series_color(series: usize) -> RGBColor {
    PALETTE[series % PALETTE.len()]
}

pub(super) fn ribbon_color(series: usize) -> RGBAColor {
    series_color(series).mix(0.22)
}

/// Something that is drawn at a point of a plot, and beside its name in the legend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symbol {
    /// The marker of a series.
    Marker(usize),
    /// The line of a series, with its marker or without.
    Curve {
        series: usize,
        marked: bool,
    },
    Bar(usize),
    Line(RGBColor),
    Dashes(RGBColor),
    /// The band of values that tie with the lowest.
    Band,
    /// The band of noise around a curve.
    Ribbon,
    /// The whisker of an interval.
    Whisker,
    /// The ring around a best point.
    Ring,
    /// The cross of a failed point.
    Cross,
}

pub(super) const CURVE_WIDTH: f64 = 1.7;
pub(super) const DASH_WIDTH: f64 = 1.3;

impl Symbol {
    pub fn draw(self, scene: &mut Scene, (x, y): Position) {
        let dash = [(x - 12.0, y), (x + 12.0, y)];
        match self {
            Symbol::Marker(series) => {
                let (sides, turn, radius) = MARKERS[series % MARKERS.len()];
                scene.polygon(regular_polygon((x, y), radius, sides, turn), series_color(series));
            }
            Symbol::Curve { series, marked } => {
                scene.line(dash, CURVE_WIDTH, series_color(series));
                if marked {
                    Symbol::Marker(series).draw(scene, (x, y));
                }
            }
            Symbol::Bar(series) => {
                scene.fill(
                    Area { left: x - 6.0, top: y - 6.0, right: x + 6.0, bottom: y + 6.0 },
                    series_color(series),
                );
            }
            Symbol::Line(color) => scene.line(dash, CURVE_WIDTH, color),
            Symbol::Dashes(color) => scene.dashes(&dash, DASH_WIDTH, color),
            Symbol::Band => {
                scene.fill(Area { left: x - 12.0, top: y - 5.0, right: x + 12.0, bottom: y + 5.0 }, BAND)
            }
            Symbol::Ribbon => {
                scene.polygon(
                    [(-12.0, -4.0), (12.0, -4.0), (12.0, 4.0), (-12.0, 4.0)].map(|at| (x + at.0, y + at.1)),
                    ribbon_color(0),
                );
                scene.line(dash, CURVE_WIDTH, series_color(0));
            }
            Symbol::Whisker => draw_whisker(scene, x, y - 6.0, y + 6.0),
            Symbol::Ring => scene.draw(Circle::new(snap((x, y)), fine(7.0), stroke(1.3, INK))),
            Symbol::Cross => scene.draw(Cross::new(snap((x, y)), fine(3.5), stroke(1.4, INK))),
        }
    }
}

pub(super) fn draw_whisker(scene: &mut Scene, x: f64, top: f64, bottom: f64) {
    scene.line([(x, top), (x, bottom)], 1.0, INK);
    [top, bottom].into_iter().for_each(|y| scene.line([(x - 2.5, y), (x + 2.5, y)], 1.0, INK));
}

/// The viridis scale, reversed: yellow at 0 and dark violet at 1. Its lightness falls evenly, so it reads in grey.
pub(super) fn heat(share: f64) -> RGBColor {
    ViridisRGB::get_color(1.0 - share.clamp(0.0, 1.0))
}
