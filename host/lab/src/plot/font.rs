//! The embedded font. Its widths are those of Arial and Helvetica, so an SVG keeps its layout anywhere.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, GlyphId, PxScale};

/// What an SVG file asks its viewer for.
pub(super) const FAMILY: &str = "Liberation Sans, Arial, Helvetica, sans-serif";

/// How far below the middle of a line of text its baseline lies, as a share of the text's size.
pub(super) const BASELINE: f64 = 0.3;

pub(super) static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(include_bytes!("../../assets/LiberationSans-Regular.ttf")).expect("a valid font")
});

fn em() -> f32 {
    FONT.units_per_em().expect("a font with an em square")
}

/// The scale at which ab_glyph draws text of the given size.
pub(super) fn scale(size: f64) -> PxScale {
    PxScale::from(size as f32 * FONT.height_unscaled() / em())
}

/// Each glyph of `text` and how far it moves the pen.
pub(super) fn advances(text: &str, size: f64) -> impl Iterator<Item = (GlyphId, f64)> {
    let glyphs = text.chars().map(|c| FONT.glyph_id(c));
    glyphs.map(move |glyph| (glyph, f64::from(FONT.h_advance_unscaled(glyph) / em()) * size))
}

pub(super) fn width(text: &str, size: f64) -> f64 {
    advances(text, size).map(|(_, advance)| advance).sum()
}
