//! The object model: classes, their layouts, static objects, and what each send means.

mod classes;
mod constants;
mod cruby;
mod declare;
mod dispatchers;
mod initialized;
mod interner;
pub mod known;
mod layout;
mod library_calls;
mod method_objects;
mod methods;
mod names;
mod queries;
mod resolve;
mod singletons;
mod start;
mod statics;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use inlab_guest_ir::ir::{ClassId, FuncId, Selector};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{CodeId, Expr, Name, Tree, Var};
pub use classes::{Class, ClassKind, Closure, Method, MethodBody};
pub use constants::{Constant, Scope, ScopeId};
pub use declare::error;
pub use dispatchers::BY_NAME;
use interner::Interner;
pub use layout::{Storage, stamp_variable};
pub use method_objects::Target;
pub use methods::{BlockMethod, BlockMethodId};
pub use queries::{Caller, Context, Query, Recipe, Shape};
use statics::Statics;

/// Everything that the front end knows about a running program.
#[derive(Default)]
pub struct Model {
    pub tree: Tree,
    pub classes: PrimaryMap<ClassId, Class>,
    /// `self` at the top level.
    pub main_object: u64,
    pub statics: Statics,
    pub scopes: Interner<ScopeId, Scope>,
    pub selectors: Interner<Selector, Query>,
    pub functions: Interner<FuncId, Recipe>,
    pub block_methods: PrimaryMap<BlockMethodId, BlockMethod>,
    /// The calls of `method_added` and its kin that are due: each a receiver, a hook and a name.
    pub due_hooks: VecDeque<[u64; 3]>,
    /// The error of the last change to a class that failed, until Ruby code raises it.
    pub last_error: String,
    /// Whether some answer of `resolve` may have changed since the runtime was last told.
    pub redefined: bool,
    /// See [`Program::steps`](super::Program::steps).
    pub steps: Cell<u64>,
    /// The names that `resolve` has been asked about. Defining another changes no answer.
    asked: FxHashSet<Name>,
    /// The names of the core library's constants.
    predefined: FxHashSet<Name>,
    /// The user's methods that have been put in a class.
    installed: FxHashSet<CodeId>,
    closures: FxHashMap<(Option<FuncId>, CodeId), ClassId>,
    cells: FxHashMap<Var, ClassId>,
    /// Accessors made up at run time, by variable and whether they write.
    accessors: FxHashMap<(Name, bool), CodeId>,
    /// Other code that is made up at run time, by what it calls and the names that it passes.
    made_up: FxHashMap<(&'static str, Vec<Name>), CodeId>,
    /// How many dispatchers have been made.
    dispatchers: usize,
    /// The object that each Method is a copy of.
    prototypes: FxHashMap<Target, u64>,
    layouts: FxHashMap<ClassId, Rc<layout::Layout>>,
    /// The core library's constants that hold objects, which wait until every layout is known.
    postponed: Vec<(ScopeId, Name, Expr)>,
    /// Whether the core library is being installed.
    booting: bool,
}

/// Searching so many items of a list, or hashing so many bytes, takes about as long as visiting a class.
const ITEMS_PER_STEP: usize = 16;

impl Model {
    pub fn take_steps(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
    }

    /// Counts the steps of going through a list or a text.
    pub fn go_through(&self, items: usize) {
        self.take_steps(items / ITEMS_PER_STEP);
    }
}
