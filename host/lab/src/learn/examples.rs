//! What a tree is fitted to: for each call that ran, the values that it may test and what inlining gains.

use inlab_guest_ir::inline::Features;
use inlab_guest_ir::inline::policy::{FEATURES, Limits, Rule};
use inlab_guest_ir::params::Params;

use crate::sites::{Price, Priced, Site};
use crate::statistics::Interval;

/// A tree compares one value at a time, so it is given these ratios besides the features.
const RATIOS: [&str; 7] = [
    "calls / max(callee_entries, 1)",
    "frequency / size",
    "(calls + block_runs) / size",
    "1e6 * calls / max(run_steps, 1)",
    "1e6 * calls / max(run_steps, 1) / size",
    "1e6 * calls / max(run_steps, 1) / max(hot_size, 1)",
    "1e6 * calls / max(run_steps, 1) / size / (1.1 - min(calls / max(callee_entries, 1), 1))",
];

/// An approved call is recorded with the values that these have when it gets room, which no rule sees.
const LATE_FEATURES: [&str; 2] = ["growth", "inlined"];

/// What a call gains that a JIT inlined and no run priced. One that it kept loses a tenth of that, as it would only
/// have added some code.
const JIT_GAIN: f64 = 0.01;

/// The expressions that a tree may test, as text and as rules.
pub(super) struct Columns(Vec<(&'static str, Rule)>);

impl Columns {
    pub fn new() -> Self {
        let texts = FEATURES.iter().map(|feature| feature.name);
        let texts = texts.filter(|name| !LATE_FEATURES.contains(name)).chain(RATIOS);
        Columns(texts.map(|text| (text, Rule::parse(text).expect("it is a valid rule").0)).collect())
    }

    pub fn text(&self, column: usize) -> &str {
        self.0[column].0
    }

    pub fn values(&self, site: &Features) -> Vec<f64> {
        let mut limits = Limits::new(&Params::default(), &[]);
        self.0.iter().map(|(_, rule)| rule.value(site, &mut limits)).collect()
    }
}

/// One call.
pub(super) struct Example {
    /// The value of each of the [`Columns`].
    pub values: Vec<f64>,
    /// The share of its program's cost that inlining it saves, less the price of the code.
    pub gain: f64,
    /// Whether that was measured, or else estimated.
    pub is_measured: bool,
}

/// The examples of one program. The runs go to its hottest calls, but a tree must see the cooler ones too. Those are
/// taken to save as much for each call, and to add as much for each node, as the program's median priced call does.
///
/// A JIT's counts do not say how often a call will run in the end. So there the base is taken to be right about them.
pub(super) fn of(priced: &Priced, is_jit: bool, columns: &Columns, byte_price: f64) -> Vec<Example> {
    let sites =
        || priced.sites.iter().filter(|each| each.site.heat() > 0 && each.site.features.callee.size > 0);
    let (heat, size) = (|site: &Site| site.heat() as f64, |site: &Site| f64::from(site.features.callee.size));
    let median = |of: &dyn Fn(&Site, Price) -> f64| {
        let values = sites().filter_map(|each| Some(of(&each.site, each.price?)));
        Interval::of_median(values.collect()).map(|median| median.value)
    };
    let per_call = median(&|site, price| price.worth as f64 / heat(site));
    let per_node = median(&|site, price| price.added_bytes as f64 / size(site));
    let Some((per_call, per_node)) = per_call.zip(per_node) else { return Vec::new() };

    let example = |site: &Site, price: Option<Price>| {
        let estimate = (per_call * heat(site), per_node * size(site));
        let (worth, bytes) = price.map_or(estimate, |price| (price.worth as f64, price.added_bytes as f64));
        let gain = match price {
            None if is_jit && site.inlined => JIT_GAIN,
            None if is_jit => -JIT_GAIN / 10.0,
            _ => worth / priced.base_cost.max(1) as f64 - byte_price * bytes,
        };
        Example { values: columns.values(&site.features), gain, is_measured: price.is_some() }
    };
    sites().map(|each| example(&each.site, each.price)).collect()
}
