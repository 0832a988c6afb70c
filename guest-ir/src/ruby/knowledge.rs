//! What the compiler asks the runtime about a Ruby program.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::area::Profile;
use super::prepared::{Ground, Prepared, Recipe};
use super::{Source, Traits};
use crate::ir::{ClassId, FuncId, Function, Selector};
use crate::params::Params;

/// A question about a Ruby program.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Query {
    /// A function as the front end made it.
    Source(FuncId),
    /// A function's profile area.
    Profile(FuncId),
    /// What a receiver of this class runs for this selector. The answer is an assumption of the code.
    Resolve(ClassId, Selector),
    /// The block that closures of this class have run.
    BlockOf(ClassId),
    /// Whether the selector is an operator or a constant, rather than a call by name.
    IsOperator(Selector),
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// To `Source`.
    Source(Rc<Function>, Traits),
    /// To `Profile`; `None` if the function has never run.
    Profile(Option<Profile>),
    /// To `Resolve` and `BlockOf`.
    Function(Option<FuncId>),
    /// To `IsOperator`.
    Truth(bool),
}

/// The functions seen lately in a run. They never change.
pub(super) type Sources = FxHashMap<FuncId, Rc<Source>>;
/// Beyond so many they are forgotten, or those of a large program would not fit in the hosted compiler's memory.
const MOST_SOURCES: usize = 2000;

/// Asks each question once per compilation.
pub(super) struct Knowledge<'a> {
    ask: &'a dyn Fn(Query) -> Answer,
    params: &'a Params,
    sources: &'a mut Sources,
    pub prepared: &'a mut Prepared,
    profiles: FxHashMap<FuncId, Option<Rc<Profile>>>,
}

impl<'a> Knowledge<'a> {
    pub fn new(
        ask: &'a dyn Fn(Query) -> Answer,
        params: &'a Params,
        sources: &'a mut Sources,
        prepared: &'a mut Prepared,
    ) -> Self {
        if sources.len() > MOST_SOURCES {
            sources.clear();
            *prepared = Prepared::default();
        }
        prepared.begin_compilation();
        Knowledge { ask, params, sources, prepared, profiles: FxHashMap::default() }
    }

    fn function(&mut self, query: Query) -> Option<FuncId> {
        let Answer::Function(function) = (self.ask)(query) else { unreachable!("asked for a function") };
        function
    }

    pub fn source(&mut self, id: FuncId) -> Rc<Source> {
        if !self.sources.contains_key(&id) {
            let Answer::Source(function, traits) = (self.ask)(Query::Source(id)) else {
                unreachable!("asked for a source")
            };
            self.sources.insert(id, Rc::new(Source::new(Rc::unwrap_or_clone(function), traits, self.params)));
        }
        self.sources[&id].clone()
    }

    pub fn is_block(&mut self, id: FuncId) -> bool {
        self.source(id).traits.home.is_some()
    }

    pub fn profile(&mut self, id: FuncId) -> Option<Rc<Profile>> {
        if !self.profiles.contains_key(&id) {
            let Answer::Profile(profile) = (self.ask)(Query::Profile(id)) else {
                unreachable!("asked for a profile")
            };
            self.profiles.insert(id, profile.map(Rc::new));
        }
        let profile = self.profiles[&id].clone();
        self.prepared.rely_on(|| Ground::Profile(id, profile.clone()));
        profile
    }

    pub fn resolve(&mut self, class: ClassId, selector: Selector) -> FuncId {
        let method =
            self.function(Query::Resolve(class, selector)).expect("every send resolves, if only to an error");
        self.prepared.rely_on(|| Ground::Method(class, selector, method));
        method
    }

    pub fn is_operator(&self, selector: Selector) -> bool {
        matches!((self.ask)(Query::IsOperator(selector)), Answer::Truth(true))
    }

    pub fn block_of(&mut self, class: ClassId) -> Option<FuncId> {
        self.function(Query::BlockOf(class))
    }

    /// The body that was made for `recipe`, if it would come out the same now.
    pub fn recall(&mut self, recipe: Recipe) -> Option<Rc<Function>> {
        let grounds = self.prepared.unchecked_grounds(recipe)?;
        // Asking for a method again also makes it an assumption of this compilation.
        let holds = |ground: &Ground| match *ground {
            Ground::Profile(id, ref old) => match (old, self.profile(id)) {
                (Some(old), Some(new)) => has_same_counts(old, &new),
                (old, new) => old.is_none() && new.is_none(),
            },
            Ground::Method(class, selector, old) => self.resolve(class, selector) == old,
            Ground::Recursion => false,
        };
        grounds.iter().all(holds).then(|| self.prepared.hand_out(recipe))
    }
}

/// Compares a word at a time, where `==` would take a byte at a time in Wasm.
fn has_same_counts(old: &Profile, new: &Profile) -> bool {
    let ((old, old_rest), (new, new_rest)) = (old.bytes.as_chunks::<8>(), new.bytes.as_chunks::<8>());
    let word = |&bytes| u64::from_le_bytes(bytes);
    old.iter().map(word).eq(new.iter().map(word)) && old_rest == new_rest
}
