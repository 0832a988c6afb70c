//! Adds counters to a module, for its training run.
//!
//! Counters lie in a new memory, and questions for the host go to a hook in a new table. So the program's memory
//! and the indices of its functions stay as they are.
//!
//! A function starts by finding its sheet of counters, which depends on the site that called it. Each site has a
//! *cache* that holds its latest callee and that callee's sheet, so the host is asked only when the callee changes.

use super::ledger::{COUNTER_BYTES, Ledger, Plan};
use super::references::Source;
use super::{FunctionProfile, Profile, References};
use crate::ir::{
    Binary, Block, Builder, Control, Edge, FuncId, Function, Limits, Module, Op, SigId, Signature, Site,
    TableId, Type, Unary, Value,
};

/// The entry that is reported for a struct that is no known vtable.
const NO_ENTRY: u32 = u32::MAX;
/// Stands for the site when the hook is asked for a sheet.
const NO_SITE: u64 = u64::MAX;
/// The counter that holds the address of the cache of the latest call. It starts at 0, so counter 0 is the cache of
/// the host's call.
const LATEST_CALL: u32 = 1;

/// Adds counters to the functions of a module, and makes a profile of what they count.
pub struct Probes {
    memory: u32,
    table: TableId,
    hook: SigId,
    ledger: Ledger,
}

impl Probes {
    /// The table that the module must gain. The host puts a function in its one entry, and passes what that
    /// receives to [`Probes::answer`].
    pub const HOOK_TABLE: Limits = Limits { initial: 1, maximum: Some(1) };

    /// The type of that function.
    pub fn hook_signature() -> Signature {
        Signature { params: vec![Type::I64; 3], results: vec![Type::I64] }
    }

    /// Probes for a module in which the counters' memory, that table and that type have these indices.
    pub fn new(memory: u32, table: TableId, hook: SigId) -> Self {
        let mut ledger = Ledger::default();
        ledger.used = LATEST_CALL + 1;
        Probes { memory, table, hook, ledger }
    }

    /// How many counters the memory must hold, once every function has its probes.
    pub fn reserve(&mut self) -> usize {
        self.ledger.reserve() as usize
    }

    /// What the hook gives for these arguments. `None` if they report an indirect call instead: its sheet, its site
    /// and its entry.
    pub fn answer(&mut self, [callee, site, cache]: [u64; 3]) -> Option<u64> {
        (site == NO_SITE).then(|| {
            let callee = FuncId::at(callee as u32);
            let sheet = self.ledger.sheet(callee, cache as u32 / COUNTER_BYTES);
            cache_key(callee) << 32 | u64::from(sheet * COUNTER_BYTES)
        })
    }

    /// Records `count` such reports.
    pub fn note_indirect_call(&mut self, [sheet, site, entry]: [u64; 3], count: u64) {
        if entry != NO_ENTRY.into() {
            self.ledger.note_target(sheet as u32 / COUNTER_BYTES, Site::at(site as u32), entry as u32, count);
        }
    }

    /// The profile, given the values of the counters after the run.
    pub fn finish(&self, read: impl Fn(usize) -> u64) -> Profile {
        self.ledger.profile(&read)
    }

    /// Makes `function` count its entries, edges and calls.
    pub fn instrument(&mut self, function: &mut Function, module: &Module, references: &References) {
        let (blocks, entry_block) = (function.blocks.len() as u32, function.entry);
        let (start, sheet) = self.find_sheet(function);
        let mut sheet = Sheet { memory: self.memory, address: sheet, width: 0 };
        let (mut places, shared) = (FunctionProfile::default(), self.ledger.used);
        for block in (0..blocks).map(Block::at).map(|block| if block == entry_block { start } else { block })
        {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let terminator = function.blocks[block].terminator.clone();
            let mut b = Builder::new(function, block, terminator.origin);
            if block == start {
                places.entries = sheet.count(&mut b);
            }
            let mut probe = |b: &mut Builder, op: Op, last: Option<Value>| {
                let (Op::Call(_, site) | Op::CallIndirect(.., site) | Op::CallRef(_, site)) = op else {
                    return;
                };
                places.sites.entry(site).or_default().calls = sheet.count(b);
                let callee = last.filter(|_| !matches!(op, Op::Call(..)));
                if let Some(entry) = callee.and_then(|callee| entry(b, module, references, op, callee)) {
                    let site = b.i64(site.as_u32().into());
                    self.call_hook(b, [sheet.address, site, entry]);
                }
                self.announce(b, site, shared + sheet.add_counter());
            };
            for inst in insts {
                let (op, last) = (b.function.insts[inst].op, b.function.insts[inst].args.last().copied());
                probe(&mut b, op, last);
                b.function.blocks[block].insts.push(inst);
            }
            if let Some(call) = terminator.control.as_call() {
                probe(&mut b, call, terminator.args.last().copied());
            }
            if terminator.edges.len() > 1 {
                let counted = terminator.edges.iter().enumerate().map(|(index, edge)| {
                    // No block may come between a call and its landing, so the count follows the `Caught`.
                    if terminator.control == Control::Catch && index > 0 {
                        b.block = edge.to;
                        let rest = b.function.blocks[edge.to].insts.split_off(1);
                        let counter = sheet.count(&mut b);
                        b.function.blocks[edge.to].insts.extend(rest);
                        return counter;
                    }
                    b.block = b.function.add_block(&[]);
                    b.jump(edge.to, &edge.args);
                    b.function.blocks[block].terminator.edges[index] = Edge::new(b.block, &[]);
                    sheet.count(&mut b)
                });
                places.branches.push(counted.collect());
            }
        }
        self.ledger.used += sheet.width;
        self.ledger.plans.insert(function.id, Plan { places, shared, width: sheet.width });
    }

    /// Puts the search for the sheet in the entry of `function`. Gives the block that now has the entry's code, and
    /// the sheet's address.
    fn find_sheet(&self, function: &mut Function) -> (Block, Value) {
        let (memory, id, entry) = (self.memory, function.id, function.entry);
        let [miss, found, start] = [&[][..], &[Type::I64], &[]].map(|params| function.add_block(params));
        function.blocks[start].insts = std::mem::take(&mut function.blocks[entry].insts);
        function.blocks[start].terminator = function.blocks[entry].terminator.clone();
        let origin = function.blocks[start].terminator.origin;

        let mut b = Builder::new(function, entry, origin);
        let zero = b.i32(0);
        let latest = b.value(Op::CounterGet { memory, counter: LATEST_CALL }, &[zero], Type::I64);
        let cache = b.unary(Unary::Wrap, latest, Type::I32);
        let cached = b.value(Op::CounterGet { memory, counter: 0 }, &[cache], Type::I64);
        let key = b.binary_const(Binary::ShrU, cached, 32);
        let is_hit = b.binary_const(Binary::Eq, key, cache_key(id) as i64);
        b.branch(is_hit, Edge::new(found, &[cached]), Edge::new(miss, &[]).weighted(0));

        b.enter(miss);
        let question = [b.i64(id.as_u32().into()), b.i64(NO_SITE as i64), latest];
        let answer = self.call_hook(&mut b, question);
        b.effect(Op::CounterSet { memory, counter: 0 }, &[cache, answer]);
        b.jump(found, &[answer]);

        let cached = b.enter(found)[0];
        let sheet = b.unary(Unary::Wrap, cached, Type::I32);
        b.jump(start, &[]);
        (start, sheet)
    }

    /// Tells the next callee that it is called from `site`, whose cache is that counter.
    fn announce(&mut self, b: &mut Builder, site: Site, cache: u32) {
        self.ledger.caches.insert(cache, (b.function.id, site));
        let args = [b.i32(0), b.i64((cache * COUNTER_BYTES).into())];
        b.effect(Op::CounterSet { memory: self.memory, counter: LATEST_CALL }, &args);
    }

    fn call_hook(&self, b: &mut Builder, args: [Value; 3]) -> Value {
        let [first, second, third] = args.map(|arg| match b.function.ty(arg) {
            Type::I64 => arg,
            _ => b.unary(Unary::ExtendU, arg, Type::I64),
        });
        let args = [first, second, third, b.i32(0)];
        b.value(Op::CallIndirect(self.table, self.hook, Site::at(0)), &args, Type::I64)
    }
}

/// What a cache holds in its high half once `callee` has filled it. An empty cache has 0.
fn cache_key(callee: FuncId) -> u64 {
    u64::from(callee.as_u32()) + 1
}

/// The sheet of the function that is being instrumented.
struct Sheet {
    memory: u32,
    address: Value,
    /// How many counters it has so far.
    width: u32,
}

impl Sheet {
    fn add_counter(&mut self) -> u32 {
        self.width += 1;
        self.width - 1
    }

    /// Adds one to a new counter, and gives that counter's place.
    fn count(&mut self, b: &mut Builder) -> u64 {
        let (memory, counter) = (self.memory, self.add_counter());
        let old = b.value(Op::CounterGet { memory, counter }, &[self.address], Type::I64);
        let new = b.binary_const(Binary::Add, old, 1);
        b.effect(Op::CounterSet { memory, counter }, &[self.address, new]);
        counter.into()
    }
}

/// Computes the entry that the indirect `call` reaches through `callee`, if it has entries.
fn entry(
    b: &mut Builder,
    module: &Module,
    references: &References,
    call: Op,
    callee: Value,
) -> Option<Value> {
    match references.source(module, b.function, call, callee) {
        Source::Table(_, index) => Some(index),
        Source::Field(vtable, ty, field) => {
            references.candidates(module, ty, field).fold(None, |otherwise, entry| {
                let otherwise = otherwise.unwrap_or_else(|| b.i32(NO_ENTRY));
                let (hit, entry) = (references.test(b, module, vtable, entry), b.i32(entry));
                Some(b.select(hit, entry, otherwise))
            })
        }
        Source::Function(_) | Source::Unknown => None,
    }
}
