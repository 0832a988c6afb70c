//! Which functions a flip can change. Flips that reach different functions can be priced in one run.
//!
//! A flip changes the function that it is made in. That moves calls into or out of the callees whose inlining has
//! changed, so their own code runs more or less often, is optimised for another count, and may be removed. The same
//! then holds for whatever those inline. A function that is only called, before and after, runs just as it did.

use std::collections::{BTreeMap, BTreeSet};

use inlab_guest_ir::inline::Link;
use inlab_guest_ir::ir::FuncId;
use inlab_runtime::trace::{Account, Trace};

/// Some functions.
pub(crate) type Reach = BTreeSet<FuncId>;

/// An inlined call: its callee, its path, and the calls that it is thought to make.
type Inline = (FuncId, Vec<Link>, u64);

/// All that a flip may change about one function.
#[derive(Default, PartialEq)]
struct Entry {
    account: Account,
    inlines: BTreeSet<Inline>,
}

/// The entry of each function of a run. One that was removed has none.
pub(super) struct Books(BTreeMap<FuncId, Entry>);

impl Books {
    pub fn new(trace: &Trace) -> Books {
        let entry = |account: &Account| Entry { account: account.clone(), ..Entry::default() };
        let mut entries: BTreeMap<_, _> =
            trace.accounts.iter().map(|(&id, each)| (id, entry(each))).collect();
        for compilation in &trace.compilations {
            let inlined = compilation.decisions.iter().filter(|decision| decision.inlined);
            let inlines = inlined
                .filter_map(|each| Some((each.callee?, each.path.clone(), each.features.profile.calls)));
            entries.entry(compilation.function).or_default().inlines.extend(inlines);
        }
        Books(entries)
    }

    fn inlines(&self, function: FuncId) -> impl Iterator<Item = &Inline> {
        self.0.get(&function).into_iter().flat_map(|entry| &entry.inlines)
    }

    fn account(&self, function: FuncId) -> Option<&Account> {
        self.0.get(&function).map(|entry| &entry.account)
    }

    fn is_removed(&self, function: FuncId) -> bool {
        self.account(function).is_none_or(|account| account.is_removed)
    }

    /// The callees that `root` has inlined at the call with this `path`, and within that.
    pub fn inlined_within(&self, root: FuncId, path: &[(String, u32)]) -> impl Iterator<Item = FuncId> {
        let is_within = move |inline: &&Inline| {
            let numbers = inline.1.iter().map(|link| link.site.as_u32());
            numbers.take(path.len()).eq(path.iter().map(|&(_, number)| number))
        };
        self.inlines(root).filter(is_within).map(|inline| inline.0)
    }

    /// Those of these `functions`, and of all that they inline, that have code of their own.
    pub fn with_their_inlines(&self, functions: Reach) -> Reach {
        let mut reach = closure(functions, |function| self.inlined_within(function, &[]).collect());
        reach.retain(|&function| !self.is_removed(function));
        reach
    }
}

/// `first`, and all that `next` leads to from there.
fn closure(first: impl IntoIterator<Item = FuncId>, next: impl Fn(FuncId) -> Vec<FuncId>) -> Reach {
    let (mut reach, mut open) = (Reach::new(), Vec::from_iter(first));
    while let Some(function) = open.pop() {
        if reach.insert(function) {
            open.extend(next(function));
        }
    }
    reach
}

/// A run with flips, beside its base.
pub(super) struct Change<'a> {
    before: &'a Books,
    after: &'a Books,
    /// The functions whose entries differ.
    pub changed: Reach,
    /// The functions that other code than theirs refers to, so that no flip here can have them removed.
    anchored: Reach,
}

impl<'a> Change<'a> {
    pub fn new(before: &'a Books, after: &'a Books) -> Self {
        let all = before.0.keys().chain(after.0.keys()).copied();
        let changed: Reach = all.filter(|id| before.0.get(id) != after.0.get(id)).collect();
        let unchanged = before.0.iter().filter(|(id, _)| !changed.contains(id));
        let anchored = unchanged.flat_map(|(_, entry)| &entry.account.references).copied().collect();
        Change { before, after, changed, anchored }
    }

    /// The functions that only one version of `function` refers to.
    fn mentions(&self, function: FuncId) -> Reach {
        let [old, new] = [self.before, self.after].map(|books| {
            books.account(function).into_iter().flat_map(|each| &each.references).copied().collect::<Reach>()
        });
        &old ^ &new
    }

    /// The functions that have changed, or have gained or lost a reference.
    pub fn touched(&self) -> Reach {
        self.changed
            .iter()
            .flat_map(|&function| self.mentions(function))
            .chain(self.changed.clone())
            .collect()
    }

    /// All that a flip in `root` may have changed.
    pub fn reach(&self, root: FuncId) -> Reach {
        let both = [self.before, self.after];
        let next = |function: FuncId| {
            let [old, new] = both.map(|books| books.inlines(function).collect::<BTreeSet<_>>());
            // The root runs as often as it did, so what it inlines as before makes the same calls.
            let moved = old
                .union(&new)
                .filter(|&each| function != root || !old.contains(each) || !new.contains(each));
            let mentions = self.mentions(function).into_iter().filter(|id| !self.anchored.contains(id));
            moved.map(|inline| inline.0).chain(mentions).collect()
        };
        let mut reach = closure([root], next);
        if reach.iter().any(|&function| next(function).contains(&root)) {
            // A cycle changes how often the root runs after all.
            let inlined = both.iter().flat_map(|books| books.inlines(root)).map(|inline| inline.0);
            reach = closure(inlined.chain([root]), next);
        }
        // Every call of such a function is inlined either way, so it is no ground for a dispute.
        reach.retain(|&id| self.changed.contains(&id) || !self.before.is_removed(id));
        reach
    }

    /// How much fuel and how many bytes these functions have gained.
    pub fn growth(&self, functions: &Reach) -> [i64; 2] {
        let sum = |books: &Books, of: fn(&Account) -> u64| -> u64 {
            functions.iter().filter_map(|&id| books.account(id)).map(of).sum()
        };
        let gained = |of| sum(self.after, of).wrapping_sub(sum(self.before, of)).cast_signed();
        [gained(|account| account.fuel), gained(|account| account.bytes)]
    }
}
