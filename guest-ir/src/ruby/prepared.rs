//! Keeps the bodies of callees and intrinsics, once they are ready to be spliced in, from one compilation to the next.
//!
//! A body is kept with the answers that it was made from, and serves again only if the runtime gives the same. So it is
//! exactly what would be made afresh. That is common, since a profile stands still once its function is optimised.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::area::Profile;
use super::speculate::Overflows;
use crate::ir::{ClassId, FuncId, Function, Selector};

/// All that a body depends on besides its [`Ground`]s.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Recipe {
    pub function: FuncId,
    /// Whether it is expanded as an intrinsic, and if so for which class of its first argument.
    pub expansion: Option<Option<ClassId>>,
    pub may_deopt: bool,
    pub may_hoist: bool,
    pub overflows: Overflows,
    pub is_opaque: bool,
    pub validity: Option<u32>,
}

/// An answer that a body was made from.
#[derive(Clone)]
pub(super) enum Ground {
    Profile(FuncId, Option<Rc<Profile>>),
    Method(ClassId, Selector, FuncId),
    /// An intrinsic has called itself. What came of that depends on which one was asked for first.
    Recursion,
}

struct Entry {
    body: Rc<Function>,
    grounds: Rc<[Ground]>,
    /// The last compilation in which they held.
    checked_in: u32,
}

/// The bodies of one run.
#[derive(Default)]
pub(super) struct Prepared {
    entries: FxHashMap<Recipe, Entry>,
    compilation: u32,
    /// The bodies that are being made, outermost first, each with its grounds so far.
    unfinished: Vec<(Recipe, Vec<Ground>)>,
}

impl Prepared {
    pub fn begin_compilation(&mut self) {
        self.compilation += 1;
    }

    /// Adds `ground` to those of the body that is being made, if one is.
    pub fn rely_on(&mut self, ground: impl FnOnce() -> Ground) {
        let Some((_, grounds)) = self.unfinished.last_mut() else { return };
        let ground = ground();
        let is_repeated =
            |old: &Ground| matches!((old, &ground), (Ground::Profile(a, _), Ground::Profile(b, _)) if a == b);
        if !grounds.iter().rev().any(is_repeated) {
            grounds.push(ground);
        }
    }

    /// Whether the body for `recipe` is being made, and so cannot be part of itself.
    pub fn meets_itself(&mut self, recipe: Recipe) -> bool {
        let found = self.unfinished.iter().any(|&(open, _)| open == recipe);
        if found {
            self.rely_on(|| Ground::Recursion);
        }
        found
    }

    /// Starts to gather the grounds of a new body.
    pub fn begin(&mut self, recipe: Recipe) {
        self.unfinished.push((recipe, Vec::new()));
    }

    /// Keeps the body that was begun last.
    pub fn finish(&mut self, body: Function) -> Rc<Function> {
        let (recipe, grounds) = self.unfinished.pop().expect("a body has been begun");
        self.entries.insert(recipe, Entry { body: body.into(), grounds: grounds.into(), checked_in: 0 });
        self.hand_out(recipe)
    }

    /// The grounds of the body for `recipe` that have yet to be checked in this compilation; `None` if it has no body.
    pub fn unchecked_grounds(&self, recipe: Recipe) -> Option<Rc<[Ground]>> {
        let entry = self.entries.get(&recipe)?;
        Some(if entry.checked_in == self.compilation { Rc::default() } else { entry.grounds.clone() })
    }

    /// The body for `recipe`, whose grounds hold. They become those of the body that it goes into.
    pub fn hand_out(&mut self, recipe: Recipe) -> Rc<Function> {
        let entry = self.entries.get_mut(&recipe).expect("it has been made");
        entry.checked_in = self.compilation;
        let (body, grounds) = (entry.body.clone(), entry.grounds.clone());
        grounds.iter().for_each(|ground| self.rely_on(|| ground.clone()));
        body
    }
}
