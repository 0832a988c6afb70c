//! Keeps the references that live across a possible collection on the shadow stack.
//!
//! The collector moves nothing, so a reference is only stored and never loaded back, and it stays stored from one
//! call to the next. One pass in reverse postorder tracks what each slot holds. Every slot below the top that a
//! callee is given must hold some valid value, since the collector reads them all.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::values::low_half;
use crate::analysis::{Cfg, Dominators, Liveness, Loops};
use crate::ir::{Binary, Block, Function, Inst, Op, Type, Value};
use crate::ruby::abi::{Failure, MAX_DEPTH};
use crate::ruby::layout::SHADOW_STACK;

/// The shadow stack has this many slots for every frame of the deepest recursion. A larger frame checks for room.
const SLOTS_PER_FRAME: u32 = 256;

/// A call during which the collector may run.
#[derive(Clone, Copy)]
pub(super) struct Safepoint {
    /// The constant that is added to the context, just before the call.
    pub step: Inst,
    pub call: Inst,
}

/// What the slots of the frame hold. `None` is a valid value that nothing needs.
type Slots = Vec<Option<Value>>;

/// Makes `slots` hold all of `live`, which is sorted, and gives the stores that this takes.
fn place(slots: &mut Slots, live: &[Value]) -> Vec<(usize, Value)> {
    let mut missing = vec![true; live.len()];
    for slot in slots.iter_mut() {
        match slot.map(|value| live.binary_search(&value)) {
            Some(Ok(index)) => missing[index] = false,
            _ => *slot = None,
        }
    }
    let (mut stores, mut free) = (Vec::new(), 0);
    for (&value, _) in live.iter().zip(missing).filter(|&(_, missing)| missing) {
        free += slots[free..].iter().take_while(|slot| slot.is_some()).count();
        if free == slots.len() {
            slots.push(None);
        }
        slots[free] = Some(value);
        stores.push((free, value));
    }
    trim(slots);
    stores
}

fn trim(slots: &mut Slots) {
    while slots.pop_if(|slot| slot.is_none()).is_some() {}
}

fn is_reference(function: &Function, value: Value) -> bool {
    function.ty(value) == Type::Tagged && function.constant(value).is_none()
}

/// The references that are live after each safepoint of `block`, last first, with the safepoint.
fn live_across(
    function: &Function,
    block: Block,
    live_out: &[Value],
    safepoints: &FxHashMap<Inst, Safepoint>,
) -> Vec<(Safepoint, Vec<Value>)> {
    let data = &function.blocks[block];
    let mut live = live_out.to_vec();
    let add = |live: &mut Vec<Value>, value| {
        if let (true, Err(index)) = (is_reference(function, value), live.binary_search(&value)) {
            live.insert(index, value);
        }
    };
    data.terminator.uses().for_each(|value| add(&mut live, value));
    let mut found = Vec::new();
    for inst in data.insts.iter().rev() {
        for result in &function.insts[*inst].results {
            if let Ok(index) = live.binary_search(result) {
                live.remove(index);
            }
        }
        found.extend(safepoints.get(inst).map(|&safepoint| (safepoint, live.clone())));
        function.insts[*inst].args.iter().for_each(|&value| add(&mut live, value));
    }
    found
}

/// The headers of the loops that have a safepoint on a usual path. What they need is stored before them.
fn calling_loops(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    has_safepoint: &EntitySet<Block>,
) -> EntitySet<Block> {
    let (mut usual, mut headers) = (EntitySet::new(), EntitySet::new());
    for &block in &cfg.order {
        let entered = cfg
            .incoming(block)
            .iter()
            .any(|&edge| usual.contains(edge.from) && function.edge(edge).weight > 0);
        if block == function.entry || entered {
            usual.insert(block);
            let around = std::iter::successors(loops.innermost(block), |&inner| loops.all[inner].parent);
            for inner in around.take_while(|_| has_safepoint.contains(block)) {
                headers.insert(loops.all[inner].header);
            }
        }
    }
    headers
}

impl Lowerer<'_> {
    pub(super) fn keep_roots(&mut self) {
        if self.safepoints.is_empty() {
            return;
        }
        let function = &*self.builder.function;
        let safepoints: FxHashMap<Inst, Safepoint> =
            self.safepoints.iter().map(|&point| (point.call, point)).collect();
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let liveness = Liveness::of(function, &cfg, |value| is_reference(function, value));
        let mut has_safepoint = EntitySet::new();
        for &block in &cfg.order {
            if function.blocks[block].insts.iter().any(|inst| safepoints.contains_key(inst)) {
                has_safepoint.insert(block);
            }
        }
        let calling = calling_loops(function, &cfg, &loops, &has_safepoint);

        let mut at_end: SecondaryMap<Block, Slots> = SecondaryMap::new();
        let mut most = 0;
        for &block in &cfg.order {
            let mut slots = slots_on_entry(block, &cfg, &loops, &liveness, &at_end);
            if has_safepoint.contains(block) {
                let found = live_across(self.builder.function, block, liveness.live_out(block), &safepoints);
                for (Safepoint { step, .. }, live) in found.into_iter().rev() {
                    let stores = place(&mut slots, &live);
                    self.store_roots(block, Some(step), &stores);
                    if let Op::Const(_, step) = &mut self.builder.function.insts[step].op {
                        *step += 8 * slots.len() as u64;
                    }
                    most = most.max(slots.len());
                }
            }
            if let [edge] = &self.builder.function.blocks[block].terminator.edges[..]
                && calling.contains(edge.to)
                && !cfg.is_backward(block, edge.to)
            {
                let stores = place(&mut slots, liveness.live_in(edge.to));
                self.store_roots(block, None, &stores);
                most = most.max(slots.len());
            }
            at_end[block] = slots;
        }
        if most as u32 > SLOTS_PER_FRAME {
            self.check_room(most as u32);
        }
    }

    /// Adds the stores to `block`, before an instruction or else at its end.
    fn store_roots(&mut self, block: Block, before: Option<Inst>, stores: &[(usize, Value)]) {
        if stores.is_empty() {
            return;
        }
        let function = &mut *self.builder.function;
        let insts = &mut function.blocks[block].insts;
        let rest =
            insts.split_off(insts.iter().position(|&inst| Some(inst) == before).unwrap_or(insts.len()));
        self.builder.origin =
            before.map_or(function.blocks[block].terminator.origin, |inst| function.insts[inst].origin);
        self.builder.enter(block);
        let frame = low_half(&mut self.builder, self.context);
        for &(slot, value) in stores {
            self.builder.store(frame, 8 * slot as u32, value);
        }
        self.builder.function.blocks[block].insts.extend(rest);
    }

    fn check_room(&mut self, slots: u32) {
        let entry = self.builder.function.entry;
        let data = &mut self.builder.function.blocks[entry];
        let (insts, terminator) = (std::mem::take(&mut data.insts), data.terminator.clone());
        self.builder.enter(entry);
        let frame = low_half(&mut self.builder, self.context);
        let last_start = SHADOW_STACK.end - 8 * (MAX_DEPTH * SLOTS_PER_FRAME + slots);
        let is_full = self.builder.binary_const(Binary::GtU, frame, last_start.into());
        self.fail_if(is_full, Failure::ShadowStackFull);
        let body = &mut self.builder.function.blocks[self.builder.block];
        (body.insts, body.terminator) = (insts, terminator);
    }
}

/// What all predecessors agree on. At a loop header that is only what lives through the whole loop, since nothing
/// in the loop displaces that.
fn slots_on_entry(
    block: Block,
    cfg: &Cfg,
    loops: &Loops,
    liveness: &Liveness,
    at_end: &SecondaryMap<Block, Slots>,
) -> Slots {
    let mut agreed: Option<Slots> = None;
    let mut is_header = false;
    for &from in cfg.predecessors(block) {
        if cfg.is_backward(from, block) {
            if loops.irreducible {
                return Slots::new();
            }
            is_header = true;
        } else if let Some(slots) = &mut agreed {
            slots.truncate(at_end[from].len());
            slots
                .iter_mut()
                .zip(&at_end[from])
                .filter(|(ours, theirs)| *ours != *theirs)
                .for_each(|(ours, _)| *ours = None);
        } else {
            agreed = Some(at_end[from].clone());
        }
    }
    let mut slots = agreed.unwrap_or_default();
    if is_header {
        slots.iter_mut().for_each(|slot| *slot = slot.filter(|&value| liveness.is_live_in(block, value)));
        trim(&mut slots);
    }
    slots
}
