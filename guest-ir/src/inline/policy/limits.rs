//! The numbers that the inliner and its policy compare against, and what those comparisons reveal.
//!
//! The inliner does not read a setting, but compares with it. Each comparison narrows the span of values for which
//! all comparisons so far would have come out the same. A run with any value in that span has the same result, so a
//! sweep need not repeat it.

use serde::{Deserialize, Serialize};

use crate::inline::{Limit, Reason};
use crate::params::Params;

/// One setting, and the span of values that would have behaved as it has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    value: f64,
    /// The least such value.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

impl Setting {
    fn new(value: impl Into<f64>) -> Self {
        Setting { value: value.into(), low: f64::MIN, high: f64::MAX }
    }

    /// Whether the setting is at least `other`.
    pub(super) fn is_at_least(&mut self, other: f64) -> bool {
        let holds = self.value >= other;
        if holds {
            self.low = self.low.max(other);
        } else {
            self.high = self.high.min(other.next_down());
        }
        holds
    }

    /// Whether the setting is at most `other`.
    pub(super) fn is_at_most(&mut self, other: f64) -> bool {
        !other.is_nan() && !self.is_at_least(other.next_up())
    }

    /// The setting itself, for arithmetic. After this no other value is known to behave the same.
    pub(super) fn read(&mut self) -> f64 {
        (self.low, self.high) = (self.value, self.value);
        self.value
    }
}

/// The settings of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// In the order of [`Limits::SHARED`].
    pub shared: [Setting; 5],
    /// The policy's own numbers, in the order in which it names them.
    pub own: Vec<Setting>,
}

impl Limits {
    /// The parameters that are kept here for every policy.
    pub const SHARED: [Limit; 5] =
        [Limit::Threshold, Limit::MaxSize, Limit::Budget, Limit::MaxDepth, Limit::MaxRecursion];

    /// The settings of `params`, and the values of the policy's `own` numbers.
    pub fn new(params: &Params, own: &[f64]) -> Self {
        let Params {
            inline_threshold,
            inline_max_size,
            inline_budget,
            inline_max_depth,
            inline_max_recursion,
            ..
        } = *params;
        let shared =
            [inline_threshold, inline_max_size, inline_budget, inline_max_depth, inline_max_recursion];
        Limits { shared: shared.map(Setting::new), own: own.iter().copied().map(Setting::new).collect() }
    }

    fn all(&self) -> impl Iterator<Item = &Setting> {
        self.shared.iter().chain(&self.own)
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Setting> {
        self.shared.iter_mut().chain(&mut self.own)
    }

    /// Forgets the comparisons so far.
    pub(super) fn widen(&mut self) {
        self.all_mut().for_each(|setting| *setting = Setting::new(setting.value));
    }

    /// Adds the comparisons that were made with `other`.
    pub fn narrow(&mut self, other: &Limits) {
        for (own, other) in self.all_mut().zip(other.all()) {
            (own.low, own.high) = (own.low.max(other.low), own.high.min(other.high));
        }
    }

    /// Whether each comparison so far would have come out the same with the settings of `other`.
    pub fn covers(&self, other: &Limits) -> bool {
        self.all().zip(other.all()).all(|(own, other)| (own.low..=own.high).contains(&other.value))
    }

    /// Makes `reason`, which was given under settings that [cover](Limits::covers) these, quote these.
    pub fn restate(&mut self, reason: &mut Reason) {
        if let Reason::Beyond { limit, setting, .. } = reason
            && !matches!(limit, Limit::MaxTargets | Limit::MinShare)
        {
            *setting = self.setting(*limit).value;
        }
    }

    fn setting(&mut self, limit: Limit) -> &mut Setting {
        match limit {
            Limit::Threshold => &mut self.shared[0],
            Limit::MaxSize => &mut self.shared[1],
            Limit::Budget => &mut self.shared[2],
            Limit::MaxDepth => &mut self.shared[3],
            Limit::MaxRecursion => &mut self.shared[4],
            Limit::Own(_, index) => &mut self.own[usize::from(index)],
            Limit::MaxTargets | Limit::MinShare => {
                unreachable!("these choose guards, before any policy is asked")
            }
        }
    }

    /// Passes if `value` is at most the limit.
    pub fn at_most(&mut self, limit: impl Into<Limit>, value: impl Into<f64>) -> Result<(), Reason> {
        self.check(limit.into(), value.into(), Setting::is_at_least)
    }

    /// Passes if `value` is at least the limit.
    pub fn at_least(&mut self, limit: impl Into<Limit>, value: impl Into<f64>) -> Result<(), Reason> {
        self.check(limit.into(), value.into(), Setting::is_at_most)
    }

    fn check(
        &mut self,
        limit: Limit,
        value: f64,
        passes: fn(&mut Setting, f64) -> bool,
    ) -> Result<(), Reason> {
        let setting = self.setting(limit);
        if passes(setting, value) {
            Ok(())
        } else {
            Err(Reason::Beyond { limit, setting: setting.value, value })
        }
    }

    /// A number for use in arithmetic. Prefer a comparison: a sweep of a number that is read runs every value.
    pub fn read(&mut self, limit: impl Into<Limit>) -> f64 {
        self.setting(limit.into()).read()
    }
}

/// A number of a built-in policy, which `policy.NAME` sets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// The name that users write.
    pub name: &'static str,
    /// What is compared with it.
    pub quantity: &'static str,
    /// Its value unless set.
    pub default: f64,
    /// What it does.
    pub help: &'static str,
}

/// Declares a policy's numbers: the table `NUMBERS`, and the enum `Own` whose variants stand for them.
macro_rules! numbers {
    ($policy:ident: $(#[doc = $help:literal] $variant:ident $name:literal for $quantity:literal = $default:expr;)*) => {
        pub(super) const NUMBERS: &[super::Number] = &[$(super::Number {
            name: concat!("policy.", $name),
            quantity: $quantity,
            default: $default as f64,
            help: $help.trim_ascii(),
        }),*];

        #[derive(Clone, Copy)]
        enum Own {
            $($variant),*
        }

        impl From<Own> for crate::inline::Limit {
            fn from(number: Own) -> Self {
                crate::inline::Limit::Own(super::BuiltIn::$policy, number as u8)
            }
        }
    };
}
pub(super) use numbers;
