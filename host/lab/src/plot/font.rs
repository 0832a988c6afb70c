//! The embedded font. Its widths are those of Arial and Helvetica, so an SVG keeps its layout anywhere.

use std::sync::LazyLock;

use ttf_parser::Face;

/// What an SVG file asks its viewer for.
pub(super) const FAMILY: &str = "Liberation Sans, Arial, Helvetica, sans-serif";

pub(super) static FILE: &[u8] = include_bytes!("../../assets/LiberationSans-Regular.ttf");

static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(FILE, 0).expect("a valid font"));

pub(super) fn width(text: &str, size: f64) -> f64 {
    let advances =
        text.chars().filter_map(|c| FACE.glyph_hor_advance(FACE.glyph_index(c).unwrap_or_default()));
    advances.map(f64::from).sum::<f64>() * size / f64::from(FACE.units_per_em())
}
