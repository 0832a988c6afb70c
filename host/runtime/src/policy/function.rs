//! A policy that is a function of whoever started the run, such as one in Python.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use anyhow::Result;
use inlab_guest_ir::inline::Features;
use inlab_guest_ir::inline::policy::default_priority;

use crate::decisions::SiteName;

/// A question to a [`Function`].
#[derive(Clone, Debug)]
pub struct Asked {
    /// The call.
    pub site: SiteName,
    /// What is known of it.
    pub features: Features,
    /// Whether nothing will be inlined on the answer.
    pub is_probe: bool,
}

/// What a [`Function`] answers. These are the two kinds of value that a rule may have.
#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    /// Yes or no. Approved calls are ranked as the default policy ranks them.
    Inline(bool),
    /// Above 0 to inline, the highest first.
    Priority(f64),
}

/// A caller's function as a policy. An error from it ends the run.
#[derive(Clone)]
pub struct Function {
    decide: Arc<dyn Fn(Asked) -> Result<Verdict> + Send + Sync>,
    /// Nothing is known of what it does, so it gets a random name, and its runs are never taken for another's.
    identity: u64,
    pub(super) keeps_cold: bool,
}

impl Function {
    /// A policy that asks `decide` about every call.
    pub fn new(decide: impl Fn(Asked) -> Result<Verdict> + Send + Sync + 'static) -> Self {
        Function { decide: Arc::new(decide), identity: RandomState::new().hash_one(()), keeps_cold: false }
    }

    /// With `true`, calls that never ran are kept without a question, which spares the compiler most of a program.
    pub fn keeping_cold(self, keeps_cold: bool) -> Self {
        Function { keeps_cold, ..self }
    }

    pub(super) fn priority(&self, asked: Asked) -> Result<f32> {
        let usual = default_priority(&asked.features);
        Ok(match (self.decide)(asked)? {
            Verdict::Inline(true) => usual.max(f32::MIN_POSITIVE),
            Verdict::Inline(false) => 0.0,
            Verdict::Priority(answer) => as_priority(answer),
        })
    }
}

/// Rounding must not turn a faint approval into a refusal.
pub(super) fn as_priority(answer: f64) -> f32 {
    if answer > 0.0 { (answer as f32).max(f32::MIN_POSITIVE) } else { 0.0 }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Function({}, {})", self.identity, self.keeps_cold)
    }
}
