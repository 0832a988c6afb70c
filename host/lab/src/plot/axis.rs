//! Scales, and their ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

/// A variable with up to this many values has a tick at each of them.
const MOST_OWN_TICKS: usize = 12;

/// Maps values to their share of the way along an axis.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    scale: Scale,
    /// The ends of the axis, after the scale is applied.
    start: f64,
    end: f64,
    /// Labelled values, in ascending order.
    pub ticks: Vec<(f64, String)>,
}

#[derive(Clone, Copy, Debug)]
enum Scale {
    Linear,
    /// Logarithmic. Zero, which has no logarithm, is drawn where this value would be.
    Log {
        zero: f64,
    },
}

impl Scale {
    fn apply(self, value: f64) -> f64 {
        match self {
            Scale::Linear => value,
            Scale::Log { zero } => libm::log10(if value > 0.0 { value } else { zero }),
        }
    }
}

/// The least and the greatest value.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl Axis {
    /// The axis of a swept variable: logarithmic if its values crowd at the low end.
    pub fn for_variable(values: &[f64], log: Option<bool>) -> Axis {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        sorted.dedup();
        let (low, high) = extent(sorted.iter().copied().filter(|&value| value > 0.0)).unwrap_or((1.0, 1.0));
        let is_crowded =
            sorted.len() >= 3 && high >= 16.0 * low && sorted[(sorted.len() - 1) / 2] <= high / 4.0;
        let mut axis = Axis::new(&sorted, log.unwrap_or(is_crowded), 0.045);
        if sorted.len() <= MOST_OWN_TICKS {
            axis.ticks = labelled(sorted);
        }
        axis
    }

    /// The axis of a metric: logarithmic if its values span more than a factor of 20.
    pub fn for_metric(values: &[f64], log: Option<bool>) -> Axis {
        let (low, high) = extent(values.iter().copied()).unwrap_or((0.0, 1.0));
        let log = log.unwrap_or(low > 0.0 && high > 20.0 * low);
        let near_zero = (!log && low > 0.0 && low < high / 3.0).then_some(0.0);
        let mut axis = Axis::new(&values.iter().copied().chain(near_zero).collect::<Vec<_>>(), log, 0.07);
        if near_zero.is_some() {
            axis.start = 0.0;
        }
        axis
    }

    /// The axis of bars that stand on `base`, with room for their labels.
    pub fn for_bars(base: f64, (low, high): (f64, f64), log: bool) -> Axis {
        let (low, high) = (low.min(base), high.max(base));
        let mut axis = Axis::new(&[low, high], log, 0.16);
        // The room is needed only above.
        let bottom = axis.scale.apply(low);
        axis.start = if low == 0.0 { 0.0 } else { bottom - (bottom - axis.start) / 4.0 };
        let Axis { scale, start, .. } = axis;
        axis.ticks.retain(|&(value, _)| scale.apply(value) >= start);
        axis
    }

    /// An axis on which the value `i` is the middle of the place of `names[i]`.
    pub fn for_names(names: &[String]) -> Axis {
        let named = names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let ticks = named.map(|(index, name)| (index as f64, name.clone())).collect();
        Axis { scale: Scale::Linear, start: -0.5, end: names.len() as f64 - 0.5, ticks }
    }

    fn new(values: &[f64], log: bool, margin: f64) -> Axis {
        let (low, high) = extent(values.iter().copied()).unwrap_or((0.0, 1.0));
        let positive =
            extent(values.iter().copied().filter(|&value| value > 0.0)).filter(|_| log && low >= 0.0);
        let scale = positive.map_or(Scale::Linear, |(least, most)| Scale::Log {
            zero: least / libm::pow(most / least, 0.15).max(2.0),
        });
        let (first, last) = (scale.apply(low), scale.apply(high));
        // A flat line would otherwise have no scale, and a nearly flat one would show mere noise at full height.
        let least_length = if positive.is_some() {
            0.01
        } else if high == 0.0 {
            1.0
        } else {
            high.abs() * 0.02
        };
        let margin = (last - first).max(least_length) * (0.5 + margin) - (last - first) / 2.0;
        let (start, end) = (first - margin, last + margin);
        let ticks = match positive {
            Some((least, _)) if low == 0.0 => [vec![0.0], log_ticks(least, libm::exp10(end))].concat(),
            Some(_) => log_ticks(libm::exp10(start), libm::exp10(end)),
            None => linear_ticks(if low >= 0.0 { start.max(0.0) } else { start }, end, values),
        };
        Axis { scale, start, end, ticks: labelled(ticks) }
    }

    /// Drops each tick whose label would touch the one before it, on an axis of this `length`.
    pub fn thin(&mut self, length: f64, room: impl Fn(&str) -> f64) {
        let (mut ticks, mut taken) = (std::mem::take(&mut self.ticks), f64::NEG_INFINITY);
        ticks.retain(|(value, label)| {
            let (middle, half) = (self.share(*value) * length, room(label) / 2.0);
            let has_room = middle - half > taken;
            taken = if has_room { middle + half } else { taken };
            has_room
        });
        self.ticks = ticks;
    }

    pub fn is_log(&self) -> bool {
        matches!(self.scale, Scale::Log { .. })
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (self.scale.apply(value) - self.start) / (self.end - self.start)
    }
}

/// With this plotters can draw the axis.
impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    /// The number of a tick.
    type ValueType = usize;

    fn map(&self, &tick: &usize, (first, last): (i32, i32)) -> i32 {
        first + (self.share(self.ticks[tick].0) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<usize> {
        self.range().filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<usize> {
        0..self.ticks.len()
    }

    fn axis_pixel_range(&self, (first, last): (i32, i32)) -> Range<i32> {
        first.min(last)..first.max(last)
    }
}

impl ValueFormatter<usize> for Axis {
    fn format_ext(&self, &tick: &usize) -> String {
        self.ticks[tick].1.clone()
    }
}

/// A few multiples of a round number; whole numbers if the values are.
fn linear_ticks(start: f64, end: f64, values: &[f64]) -> Vec<f64> {
    // Ratios that reach from 0 to 1 only look like counts.
    let are_counts = values.iter().all(|value| value.fract() == 0.0) && values != [0.0, 1.0];
    let is_whole = |tick: f64| (tick - tick.round()).abs() < 1e-6;
    let mut ticks = RangedCoordf64::from(start..end).key_points(7);
    ticks.retain(|&tick| (start..=end).contains(&tick) && (!are_counts || is_whole(tick)));
    ticks
}

fn log_ticks(start: f64, end: f64) -> Vec<f64> {
    let decades = libm::log10(start).floor() as i32..=libm::log10(end).ceil() as i32;
    let with = |factors: &[f64]| -> Vec<f64> {
        let values =
            decades.clone().flat_map(|decade| factors.iter().map(move |f| f * libm::exp10(decade.into())));
        values.filter(|value| (start..=end).contains(value)).collect()
    };
    let choices = [with(&[1.0]), with(&[1.0, 3.0]), with(&[1.0, 2.0, 5.0])];
    choices.into_iter().find(|ticks| ticks.len() >= 3).unwrap_or_else(|| linear_ticks(start, end, &[0.5]))
}

fn labelled(values: Vec<f64>) -> Vec<(f64, String)> {
    values.into_iter().map(|value| (value, abbreviate(value, 6))).collect()
}

/// The label of a variable's value. One that is written in a way of its own, such as `1.10`, stays as it is.
pub(super) fn as_written(text: &str) -> String {
    let value = crate::table::number(text).filter(|value| value.to_string() == text);
    value.map_or(text.into(), |value| abbreviate(value, 6))
}

/// `value` with at most `digits` significant digits and an SI prefix: `1.5M`.
pub(super) fn abbreviate(value: f64, digits: i32) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (unit, prefix) = prefixes.into_iter().find(|&(unit, _)| value.abs() >= unit).unwrap_or((1.0, ""));
    // 1024 is easier to recognise than 1.024k.
    let is_short_count = value.abs() < 1e5 && value % 100.0 != 0.0 && digits > 4;
    let (value, prefix) = if is_short_count { (value, "") } else { (value / unit, prefix) };
    let whole_digits = if value == 0.0 { digits } else { libm::log10(value.abs()).floor() as i32 + 1 };
    let text = format!("{value:.*}", (digits - whole_digits).clamp(1, 12) as usize);
    let text = if whole_digits >= digits { format!("{value:.0}.") } else { text };
    format!("{}{prefix}", text.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        axis.ticks.iter().map(|(_, label)| label.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn parse(values: &str) -> Vec<f64> {
        crate::experiment::parse_values(values).unwrap().iter().map(|value| value.parse().unwrap()).collect()
    }

    #[test]
    fn geometric_values_get_a_log_axis_that_keeps_zero() {
        assert_eq!(labels(&Axis::for_variable(&[0.0, 4.0, 64.0, 1024.0], None)), "0 4 64 1024");
        let axis = Axis::for_variable(&parse("0,3,1..1024:x2"), None);
        assert_eq!(labels(&axis), "0 1 10 100 1k");
        assert!(0.0 < axis.share(0.0) && axis.share(0.0) < axis.share(1.0));
        assert!(!Axis::for_variable(&(0..1000).map(f64::from).collect::<Vec<_>>(), None).is_log());
    }

    #[test]
    fn every_value_lies_on_its_axis() {
        for values in
            [&[5.0, 5.0][..], &[0.0], &[0.0, 3.0], &[1e12, 1e12 + 1.0], &[-4.0, 9.0], &[0.5, 1e9], &[]]
        {
            for log in [None, Some(true), Some(false)] {
                for axis in [Axis::for_metric(values, log), Axis::for_variable(values, log)] {
                    let ticks = axis.ticks.iter().map(|tick| tick.0);
                    let on_axis = |value| (0.0..=1.0).contains(&axis.share(value));
                    assert!(values.iter().copied().chain(ticks).all(on_axis), "{values:?} on {axis:?}");
                }
            }
        }
    }

    #[test]
    fn numbers_are_short() {
        let texts = [(0.0, 6), (1024.0, 6), (2500.0, 6), (1_234_567.0, 3), (100.4, 3), (0.1 + 0.2, 6)];
        assert_eq!(
            texts.map(|(v, digits)| abbreviate(v, digits)),
            ["0", "1024", "2.5k", "1.23M", "100", "0.3"]
        );
    }
}
