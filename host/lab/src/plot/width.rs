//! The width of a plot on paper.

use anyhow::{Context, ensure};

const POINTS_PER_INCH: f64 = 72.0;

/// The printed size of one unit of a plot, in points. It makes the smallest text 7 points high.
const UNIT: f64 = 0.61;

/// A width in points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Width(f64);

impl Width {
    /// Reads a length such as `8.5cm`. A bare number is in points.
    pub fn parse(text: &str) -> anyhow::Result<Width> {
        let units = [("cm", 2.54), ("mm", 25.4), ("in", 1.0), ("pt", POINTS_PER_INCH), ("", POINTS_PER_INCH)];
        let inches = |(unit, per_inch): (&str, f64)| {
            Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? / per_inch)
        };
        let inches = units.into_iter().find_map(inches);
        let inches =
            inches.with_context(|| format!("`width` must be a length in cm, mm, in or pt, not `{text}`"))?;
        ensure!((2.0..=20.0).contains(&inches), "`width` must be from 2in to 20in, not `{text}`");
        Ok(Width(inches * POINTS_PER_INCH))
    }

    pub fn inches(self) -> f64 {
        self.0 / POINTS_PER_INCH
    }

    /// How many units of a plot it has room for.
    pub fn units(self) -> f64 {
        (self.0 / UNIT).round()
    }
}
