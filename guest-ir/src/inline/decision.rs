//! The record of a decision, and the path that names its site the same way in every run.

use serde::{Deserialize, Serialize};

use super::{Features, Reason};
use crate::ir::{FuncId, Function, Origin, Position, Site};

/// One call on the way from the function being compiled to a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    /// The function whose source holds the call.
    pub caller: FuncId,
    /// The call's number there.
    pub site: Site,
    /// The call's place in the source.
    pub position: Position,
}

/// The calls that lead to the site at `origin`, outermost first and that site last. This names a site.
pub fn path_to(function: &Function, origin: Origin, site: Site) -> Vec<Link> {
    let calls = std::iter::successors(Some((origin, site)), |(origin, _)| function.frames[origin.frame].call);
    let mut path: Vec<Link> = calls
        .map(|(origin, site)| Link {
            caller: function.frames[origin.frame].function,
            site,
            position: origin.position,
        })
        .collect();
    path.reverse();
    path
}

/// What became of one target of one call site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The site.
    pub path: Vec<Link>,
    /// The target; `None` for a call that stays dynamic.
    pub callee: Option<FuncId>,
    /// What the policy saw.
    pub features: Features,
    /// Whether it was inlined.
    pub inlined: bool,
    /// Why.
    pub reason: Reason,
}
