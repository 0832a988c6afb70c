//! Policies: each sees the features of a site and says whether to inline it, and why.
//!
//! To add one, write a file like `binaryen.rs` and give it a variant of [`BuiltIn`].

mod binaryen;
mod decider;
mod default;
mod features;
mod go;
mod graal;
mod hotspot;
mod jruby;
mod limits;
mod llvm;
mod random;
mod reason;
mod rule;
mod settings;
mod truffle;
mod turn;
mod v8;

pub use decider::{Choice, Decider, PolicyQuery, Reply, Setup, Trial};
pub use default::priority as default_priority;
pub use features::{FEATURES, Feature};
pub use limits::{Limits, Number, Setting};
pub use reason::{Approval, Limit, Reason};
pub use rule::{Rule, RuleError};
pub use settings::FOR_RUBY;
pub use turn::{PolicyKind, Turn};

use super::{Features, Question, SiteProfile};
use crate::params::{ParamValue, choice};

/// Parameters with their values, as `--set` takes them.
type Settings = &'static [(&'static str, &'static str)];

/// The settings that the imitation of another compiler starts from. They switch off what only `default` is known to
/// gain from.
const PLAIN: Settings = &[
    ("inline.order", "top-down"),
    ("inline.trials", "false"),
    ("inline.partial", "false"),
    ("profile.callers", "false"),
];
/// The budget for a policy that keeps one of its own, or wants none. It is [`MOST_GROWTH`](super::MOST_GROWTH).
const NO_BUDGET: (&str, &str) = ("inline.budget", "500000");

/// A rule for what to inline. The limits on depth, recursion and growth bind it, and are not its concern.
pub trait Policy {
    /// Its own limits and order. Each holds unless the user sets that parameter.
    fn settings(&self) -> Settings {
        &[]
    }

    /// Refuses a call on its profile alone, which spares preparing the callee.
    fn screen(&self, _profile: &SiteProfile, _limits: &mut Limits) -> Result<(), Reason> {
        Ok(())
    }

    /// Like `screen`, for a policy that must know which site it is asked about.
    fn screen_site(&self, question: &Question, limits: &mut Limits) -> Result<(), Reason> {
        self.screen(&question.features.profile, limits)
    }

    /// Approves the call, or refuses it with a reason.
    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason>;

    /// The last word on an approved call. Calls come here best first, each with `growth` and `inlined` counting
    /// those before it, so this is where a policy keeps a budget of its own.
    fn admit(&self, _site: &Features, _limits: &mut Limits) -> Result<(), Reason> {
        Ok(())
    }
}

choice! {
    /// The policies that come with inlab.
    BuiltIn {
        /// inlab's own.
        Default = "default",
        /// Optimise, but never inline.
        None = "none",
        /// After JRuby's inliner.
        Jruby = "jruby",
        /// After HotSpot's C2.
        Hotspot = "hotspot",
        /// After Truffle's language-agnostic inliner.
        Truffle = "truffle",
        /// After LLVM's inline cost analysis.
        Llvm = "llvm",
        /// After V8's inliner for Wasm.
        V8 = "v8",
        /// After Binaryen at -O3.
        Binaryen = "binaryen",
        /// After Graal's priority inliner.
        Graal = "graal",
        /// After Go's, with a profile.
        Go = "go",
        /// A seeded coin, as a baseline.
        Random = "random",
    }
}

impl BuiltIn {
    fn parts(self) -> (&'static dyn Policy, &'static [Number]) {
        match self {
            BuiltIn::Default => (&default::HotAndSmall, default::NUMBERS),
            BuiltIn::None => (&Never, &[]),
            BuiltIn::Jruby => (&jruby::Jruby, jruby::NUMBERS),
            BuiltIn::Hotspot => (&hotspot::Hotspot, hotspot::NUMBERS),
            BuiltIn::Truffle => (&truffle::Truffle, truffle::NUMBERS),
            BuiltIn::Graal => (&graal::Graal, graal::NUMBERS),
            BuiltIn::Llvm => (&llvm::Llvm, llvm::NUMBERS),
            BuiltIn::V8 => (&v8::V8, v8::NUMBERS),
            BuiltIn::Binaryen => (&binaryen::Binaryen, binaryen::NUMBERS),
            BuiltIn::Go => (&go::Go, go::NUMBERS),
            BuiltIn::Random => (&random::Random, random::NUMBERS),
        }
    }

    /// Every one of them.
    pub fn all() -> impl Iterator<Item = BuiltIn> {
        Self::NAMES.iter().copied().filter_map(Self::parse)
    }

    /// The parameters that it sets, unless the user does. Those of `default` are the parameters' own defaults.
    pub fn settings(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let own = self.parts().0.settings();
        let plain = if matches!(self, BuiltIn::Default | BuiltIn::None) { &[] } else { PLAIN };
        plain.iter().filter(|(name, _)| own.iter().all(|(own, _)| own != name)).chain(own).copied()
    }

    /// Its own numbers.
    pub fn numbers(self) -> &'static [Number] {
        self.parts().1
    }

    /// Whether `inline.threshold` and `inline.max_size` are among what it compares against.
    pub fn uses_threshold_and_size(self) -> bool {
        matches!(self, BuiltIn::Default | BuiltIn::Jruby)
    }
}

struct Never;

impl Policy for Never {
    fn screen(&self, _: &SiteProfile, _: &mut Limits) -> Result<(), Reason> {
        Err(Reason::NeverInline)
    }

    fn judge(&self, _: &Features, _: &mut Limits) -> Result<Approval, Reason> {
        Err(Reason::NeverInline)
    }
}
