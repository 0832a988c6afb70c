//! Adds counters to a module, for its training run.
//!
//! Counters are new globals, and an indirect call reports its index to a hook in a new table. So the program's
//! memory and the indices of its functions stay as they are.

use super::{FunctionProfile, Profile};
use crate::ir::{
    Binary, Block, Body, Builder, Control, Edge, FuncId, Function, Global, GlobalId, Limits, Module, Op,
    SigId, Signature, Site, TableId, Type, Unary, Value,
};

/// A module that counts.
pub struct Instrumented {
    /// The module. The host must put a function in the one entry of its last table, and pass the three `i64`s
    /// that this receives to [`Instrumented::note_indirect_call`].
    pub module: Module,
    /// The profile, with the index of a global in the place of each count.
    plan: Profile,
}

impl Instrumented {
    /// Counts the entries, edges and calls of every function that has IR.
    pub fn new(module: &Module) -> Self {
        let mut module = module.clone();
        let mut probes = Probes {
            next_global: module.globals.len() as u32,
            table: module.tables.push(Limits { initial: 1, maximum: Some(1) }),
            hook: module.signatures.push(Signature { params: vec![Type::I64; 3], results: Vec::new() }),
        };
        let mut plan = Profile::default();
        for (id, declaration) in &mut module.functions {
            if let Body::Ir(function) = &mut declaration.body {
                plan.functions.insert(id, probes.instrument(function));
            }
        }
        while module.globals.len() < probes.next_global as usize {
            module.globals.push(Global { ty: Type::I64, mutable: true, initial: Some(0) });
        }
        Instrumented { module, plan }
    }

    /// Records `count` calls of the hook with these arguments.
    pub fn note_indirect_call(&mut self, [function, site, entry]: [u64; 3], count: u64) {
        let function = self.plan.functions.entry(FuncId::at(function as u32)).or_default();
        function.sites.entry(Site::at(site as u32)).or_default().entries.insert(entry as u32, count);
    }

    /// The profile, given the values of the globals after the run.
    pub fn finish(mut self, mut read: impl FnMut(GlobalId) -> u64) -> Profile {
        self.plan.functions.retain(|_, function| {
            let sites = function.sites.values_mut().map(|site| &mut site.calls);
            for count in function.branches.iter_mut().flatten().chain(sites).chain([&mut function.entries]) {
                *count = read(GlobalId::at(*count as u32));
            }
            function.sites.retain(|_, site| site.calls > 0);
            function.entries > 0
        });
        self.plan
    }
}

struct Probes {
    next_global: u32,
    table: TableId,
    hook: SigId,
}

impl Probes {
    fn instrument(&mut self, function: &mut Function) -> FunctionProfile {
        let mut plan = FunctionProfile::default();
        for block in (0..function.blocks.len() as u32).map(Block::at) {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let terminator = function.blocks[block].terminator.clone();
            let mut b = Builder::new(function, block, terminator.origin);
            if block == b.function.entry {
                plan.entries = self.count(&mut b);
            }
            for inst in insts {
                let index = b.function.insts[inst].args.last().copied();
                match b.function.insts[inst].op {
                    Op::Call(_, site) => self.call(&mut b, site, None, &mut plan),
                    Op::CallIndirect(_, _, site) => self.call(&mut b, site, index, &mut plan),
                    _ => {}
                }
                b.function.blocks[block].insts.push(inst);
            }
            match terminator.control {
                Control::TailCall(_, site) => self.call(&mut b, site, None, &mut plan),
                Control::TailCallIndirect(_, _, site) => {
                    self.call(&mut b, site, terminator.args.last().copied(), &mut plan)
                }
                _ => {}
            }
            if terminator.edges.len() > 1 {
                let counted = terminator.edges.iter().enumerate().map(|(index, edge)| {
                    b.block = b.function.add_block(&[]);
                    b.jump(edge.to, &edge.args);
                    b.function.blocks[block].terminator.edges[index] = Edge::new(b.block, &[]);
                    self.count(&mut b)
                });
                plan.branches.push(counted.collect());
            }
        }
        plan
    }

    /// Adds one to a new counter, and gives that counter's index.
    fn count(&mut self, b: &mut Builder) -> u64 {
        let counter = GlobalId::at(self.next_global);
        self.next_global += 1;
        let old = b.value(Op::GlobalGet(counter), &[], Type::I64);
        let new = b.binary_const(Binary::Add, old, 1);
        b.effect(Op::GlobalSet(counter), &[new]);
        counter.as_u32().into()
    }

    fn call(&mut self, b: &mut Builder, site: Site, index: Option<Value>, plan: &mut FunctionProfile) {
        plan.sites.entry(site).or_default().calls = self.count(b);
        if let Some(index) = index {
            let (function, number) = (b.i64(b.function.id.as_u32().into()), b.i64(site.as_u32().into()));
            let args = [function, number, b.unary(Unary::ExtendU, index, Type::I64), b.i32(0)];
            b.effect(Op::CallIndirect(self.table, self.hook, site), &args);
        }
    }
}
