//! Which curve is the lowest where.

use super::curves::Curve;
use super::layout::Frame;
use super::scene::{Anchor, Scene, Type};
use super::style::{FAINT, INK, SMALL, Symbol};
use crate::groups::{Reign, group_by, reigns};

/// A panel names the winners of at most this many stretches.
const MOST_LINES: usize = 5;
const LINE: f64 = 14.0;

/// The stretches of the horizontal axis, each with the series that are lowest all along it.
pub(super) struct Crossovers(Vec<Reign<f64, usize>>);

impl Crossovers {
    /// A curve stays the lowest for as long as it is within the noise of that.
    pub fn of(curves: &[Curve]) -> Crossovers {
        let points = curves
            .iter()
            .flat_map(|curve| curve.points.iter().filter_map(move |&(x, y)| Some((x, y?, curve))));
        let mut columns = group_by(points, |point| point.0.to_bits());
        columns.sort_by(|a, b| a.1[0].0.total_cmp(&b.1[0].0));
        Crossovers(reigns(columns.into_iter().map(|(_, points)| {
            let highest = points.iter().map(|&(_, y, curve)| y * (1.0 + curve.noise.unwrap_or(0.0)));
            let highest = highest.fold(f64::INFINITY, f64::min);
            (
                points[0].0,
                points.iter().filter(|point| point.1 <= highest).map(|point| point.2.series).collect(),
            )
        })))
    }

    /// The room that its lines need above the data.
    pub fn height(&self) -> f64 {
        LINE * self.0.len().min(MOST_LINES) as f64
    }

    /// Names the winners in the `headroom` at the top of `frame`, and rules a line where each takes over.
    pub fn draw(
        &self,
        scene: &mut Scene,
        frame: &Frame,
        headroom: f64,
        names: &[String],
        written: impl Fn(f64) -> String,
    ) {
        let (area, mut ruled) = (frame.area, f64::NEG_INFINITY);
        for x in self.0.iter().skip(1).map(|reign| frame.across(reign.first)) {
            if x >= ruled + 1.0 {
                scene.line([(x, area.top + headroom), (x, area.bottom)], 1.0, FAINT);
                ruled = x;
            }
        }
        for (line, Reign { first, winners, .. }) in self.0.iter().enumerate().take(MOST_LINES) {
            let y = area.top + LINE * (line as f64 + 0.3);
            if line + 1 == MOST_LINES && self.0.len() > MOST_LINES {
                let more = format!("and {} more changes", self.0.len() - line);
                return scene.text(&more, (area.left + 14.0, y), Anchor::Start, SMALL);
            }
            let winning: Vec<_> =
                winners.iter().filter_map(|&series| Some(names.get(series)?.as_str())).collect();
            let text = format!("lowest from {}: {}", written(*first), winning.join(" = "));
            winners.first().inspect(|&&series| Symbol::Marker(series).draw(scene, (area.left + 5.0, y)));
            let style = Type { color: INK, ..SMALL };
            scene.text(&style.fit(&text, area.width() - 6.0), (area.left + 14.0, y), Anchor::Start, style);
        }
    }
}
