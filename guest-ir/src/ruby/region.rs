//! The calls that one compilation may inline, because they have paid for it. The runtime chooses them.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::knowledge::Knowledge;
use crate::inline::{Link, Question, Reason};
use crate::ir::{ClassId, FuncId, Site};

/// A call, named by the calls that lead to it from the innermost block, or else from the function being compiled.
/// A block thus has the same routes whichever iterators it is reached through.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Route {
    /// Whether it starts in a block.
    pub from_block: bool,
    /// Each caller, and the number of the call within it.
    pub calls: Vec<(FuncId, Site)>,
    /// The function that is called.
    pub callee: FuncId,
}

impl Route {
    /// The route of the call of `callee` at the end of `path`.
    pub fn new(path: &[Link], callee: FuncId, mut is_block: impl FnMut(FuncId) -> bool) -> Self {
        let start = path.iter().rposition(|link| is_block(link.caller));
        let calls = path[start.unwrap_or(0)..].iter().map(|link| (link.caller, link.site)).collect();
        Route { from_block: start.is_some(), calls, callee }
    }

    /// The same call, once the function that it starts in has been inlined at `outer`.
    pub fn within(&self, outer: &Route) -> Route {
        if self.from_block {
            return self.clone();
        }
        Route { calls: [&outer.calls[..], &self.calls].concat(), callee: self.callee, ..*outer }
    }
}

/// The calls that may be inlined into one function, if the policy approves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Region {
    /// Calls of methods, and yields.
    pub routes: Vec<Route>,
    /// Blocks, each with the iterators that it is passed through. Only the compiler finds out their routes.
    pub blocks: Vec<FuncId>,
}

/// A [`Region`] that is quick to search.
pub(super) struct Admission<'a> {
    routes: FxHashSet<&'a Route>,
    blocks: &'a [FuncId],
}

impl<'a> Admission<'a> {
    pub fn new(region: &'a Region) -> Self {
        Admission { routes: region.routes.iter().collect(), blocks: &region.blocks }
    }

    /// Refuses a call that is not in the region. `classes` are those of a running loop's values.
    pub fn screen(
        &self,
        knowledge: &mut Knowledge,
        classes: &[Option<ClassId>],
        &Question { ref path, callee, ref features, .. }: &Question,
    ) -> Result<(), Reason> {
        let traits = knowledge.source(callee).traits;
        let is_on_the_way = if traits.home.is_some() {
            // No other limit binds recursion within the library.
            Reason::Recursive.refuse_if(traits.core && is_running(knowledge, path, callee))?;
            self.has_block(knowledge, path, callee) && is_own_yield(knowledge, classes, path, callee)
        } else {
            // A block that is handed round among the user's methods could take in the whole program.
            let is_iterator =
                traits.core || features.profile.targets <= 1 && !is_running(knowledge, path, callee);
            is_iterator && features.profile.block.is_some_and(|block| self.has_block(knowledge, path, block))
        };
        let is_listed = !self.routes.is_empty()
            && self.routes.contains(&Route::new(path, callee, |id| knowledge.is_block(id)));
        Reason::Unpaid.refuse_if(!is_on_the_way && !is_listed)
    }

    /// A block of the library only passes values on, so it comes with the method that it is written in.
    fn has_block(&self, knowledge: &mut Knowledge, path: &[Link], block: FuncId) -> bool {
        let traits = knowledge.source(block).traits;
        let is_brought = traits.core
            && !self.blocks.is_empty()
            && path[1..].iter().any(|link| Some(link.caller) == traits.home);
        (is_brought || self.blocks.contains(&block)) && !is_running(knowledge, path, block)
    }
}

/// Whether `function` is among the callers on `path`. One of the library counts only after the user's last, since
/// one iterator within the block of another is not recursion.
fn is_running(knowledge: &mut Knowledge, path: &[Link], function: FuncId) -> bool {
    let mut is_core = |id| knowledge.source(id).traits.core;
    let is_library = is_core(function);
    path.iter()
        .rev()
        .take_while(|link| !is_library || is_core(link.caller))
        .any(|link| link.caller == function)
}

/// Whether a `yield` at the end of `path` is sure to matter to `block`. One in the library serves every block in
/// the program, so its profile says little about any. `classes` are those of a running loop's values.
pub(super) fn is_own_yield(
    knowledge: &mut Knowledge,
    classes: &[Option<ClassId>],
    path: &[Link],
    block: FuncId,
) -> bool {
    let home = knowledge.source(block).traits.home;
    !knowledge.source(path[path.len() - 1].caller).traits.core
        || path.iter().any(|link| Some(link.caller) == home)
        || classes.iter().flatten().any(|&class| knowledge.block_of(class) == Some(block))
}
