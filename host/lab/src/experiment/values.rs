//! The values of a swept variable: `a,b,c`, `lo..hi`, `lo..hi:step` or `lo..hi:x2`.

use anyhow::{Context, bail, ensure};

use super::MAX_POINTS;
use crate::groups::distinct;

/// The most digits that a range may have after the decimal point.
const MAX_DECIMALS: usize = 9;

/// Expands a list of values and ranges that commas separate.
pub fn parse_values(text: &str) -> anyhow::Result<Vec<String>> {
    expand_all(text.split(','))
}

/// Expands each item, and drops repeated values.
pub(super) fn expand_all<'a>(items: impl IntoIterator<Item = &'a str>) -> anyhow::Result<Vec<String>> {
    let mut values = Vec::new();
    for item in items.into_iter().map(str::trim) {
        ensure!(!item.is_empty(), "a value is missing");
        let starts_like_a_number = item.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        match item.split_once("..").filter(|_| starts_like_a_number) {
            Some((low, rest)) => {
                values.extend(range(low, rest).with_context(|| format!("in the range `{item}`"))?)
            }
            None => values.push(item.into()),
        }
        ensure!(values.len() <= MAX_POINTS, "more than {MAX_POINTS} values");
    }
    ensure!(!values.is_empty(), "there are no values");
    Ok(distinct(values))
}

fn range(low: &str, rest: &str) -> anyhow::Result<Vec<String>> {
    let (high, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let (low, high) = (Decimal::parse(low)?, Decimal::parse(high)?);
    ensure!(low <= high, "the end is below the start");
    let values: Vec<Decimal> = match step.trim().strip_prefix('x') {
        Some(factor) => geometric(low, high, Decimal::parse(factor)?)?,
        None => {
            let step = Decimal::parse(step)?;
            ensure!(step.0 > 0, "the step must be above 0");
            let count = (high.0 - low.0) / step.0 + 1;
            ensure!(count <= MAX_POINTS as i128, "{count} values are more than the limit of {MAX_POINTS}");
            (0..count).map(|index| Decimal(low.0 + index * step.0)).collect()
        }
    };
    Ok(values.iter().map(Decimal::show).collect())
}

/// Between whole numbers the values are rounded to whole numbers, so that `1..100:x1.5` suits a count.
fn geometric(low: Decimal, high: Decimal, factor: Decimal) -> anyhow::Result<Vec<Decimal>> {
    ensure!(low.0 > 0, "a geometric range must start above 0; list 0 apart, as in `0,1..64:x2`");
    ensure!(factor.0 > ONE, "the factor must be above 1");
    let grain = if low.0 % ONE == 0 && high.0 % ONE == 0 { ONE } else { 1 };
    let (mut exact, mut values) = (low.0, Vec::new());
    for _ in 0..=MAX_POINTS {
        let rounded = Decimal((exact + grain / 2) / grain * grain);
        if rounded > high {
            return Ok(values);
        }
        values.push(rounded);
        let Some(next) = exact.checked_mul(factor.0) else { return Ok(values) };
        exact = next / ONE;
    }
    bail!("more than {MAX_POINTS} values")
}

/// A number in billionths, so that `0.1..0.3:0.1` ends at exactly 0.3.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Decimal(i128);

const ONE: i128 = 10_i128.pow(MAX_DECIMALS as u32);

impl Decimal {
    fn parse(text: &str) -> anyhow::Result<Decimal> {
        let text = text.trim();
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let fits = whole.ends_with(|c: char| c.is_ascii_digit())
            && whole.len() <= 20
            && fraction.len() <= MAX_DECIMALS;
        let billionths = format!("{whole}{fraction:0<MAX_DECIMALS$}").parse().ok().filter(|_| fits);
        billionths.map(Decimal).with_context(|| format!("expected a decimal number, not `{text}`"))
    }

    fn show(&self) -> String {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.0.abs());
        let text = format!("{sign}{}.{:0MAX_DECIMALS$}", size / ONE, size % ONE);
        text.trim_end_matches('0').trim_end_matches('.').into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_expand() {
        for (text, expected) in [
            ("a, b,../c.wasm", "a b ../c.wasm"),
            ("0..3,2,10", "0 1 2 3 10"),
            ("-1..10:5", "-1 4 9"),
            ("100..6400:x2", "100 200 400 800 1600 3200 6400"),
            ("1..8:x1.5", "1 2 3 5 8"),
            ("0.1..0.3:0.1", "0.1 0.2 0.3"),
            ("0.001..1:x10", "0.001 0.01 0.1 1"),
        ] {
            assert_eq!(parse_values(text).unwrap().join(" "), expected);
        }
    }

    #[test]
    fn bad_ranges_are_refused() {
        for text in
            ["", "1,,2", "5..1", "1..", "1..9:0", "0..9:x2", "1..9:x1", "1..b", "0..99999999999", "1...3"]
        {
            assert!(parse_values(text).is_err(), "{text}");
        }
    }

    #[test]
    fn random_ranges_stay_within_their_ends() {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers = ["0", "1", "7", "-3", "0.5", "1.000000001", "99999999999999999999", "x", ".", "é"];
        let mut accepted = 0;
        for _ in 0..600 {
            let [low, high, step] = [(); 3].map(|()| random.choice(numbers).unwrap());
            let text = format!("{low}..{high}:{}{step}", if random.bool() { "x" } else { "" });
            if let (Ok(values), Ok(low), Ok(high)) = (parse_values(&text), low.parse::<f64>(), high.parse()) {
                assert!(values.iter().all(|value| (low..=high).contains(&value.parse().unwrap())), "{text}");
                accepted += 1;
            }
        }
        assert!(accepted > 30);
    }
}
