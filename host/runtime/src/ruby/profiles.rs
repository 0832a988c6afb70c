//! Where in memory each function keeps its counters and profiles, and the changes that the host makes to them.

use std::ops::Range;

use inlab_guest_ir::ir::{FuncId, Op, RubyOp};
use inlab_guest_ir::profile::{HashTable, Slot};
use inlab_guest_ir::ruby::area::{self, site};
use inlab_guest_ir::ruby::{abi, layout};
use rustc_hash::FxHashMap;

use super::memory::Words;
use super::script::Script;
use crate::machine::Stop;

/// The entry limit of a function that is not due: the first context that is too deep.
pub(super) const TOO_DEEP: u64 = abi::context(abi::MAX_DEPTH + 1, 0);

/// The profile areas of the functions that have code.
///
/// Areas are taken from the start of what is free, and validity words from its end. An area's address then seldom
/// depends on the settings, so the points of a sweep can share baseline code.
pub(super) struct Profiles {
    areas: FxHashMap<FuncId, Range<u32>>,
    /// Where each area starts, in ascending order.
    pub owners: Vec<(u32, FuncId)>,
    free: Range<u32>,
}

impl Profiles {
    pub fn new() -> Self {
        Profiles { areas: FxHashMap::default(), owners: Vec::new(), free: layout::PROFILES }
    }

    pub fn area(&self, function: FuncId) -> Option<Range<u32>> {
        self.areas.get(&function).cloned()
    }

    /// Where the area of a function that has code starts.
    pub fn start(&self, function: FuncId) -> u32 {
        self.areas[&function].start
    }

    /// Where the next area will start.
    pub fn next_start(&self) -> u32 {
        self.free.start
    }

    /// The start of the area that holds `address`, and its function.
    pub fn owner(&self, address: u32) -> (u32, FuncId) {
        self.owners[self.owners.partition_point(|&(start, _)| start <= address) - 1]
    }

    /// Gives `function` the next area, of so many `bytes`.
    pub fn add(
        &mut self,
        script: &mut Script,
        memory: &mut [u8],
        function: FuncId,
        bytes: u32,
    ) -> Result<(), Stop> {
        let area = self.free.start;
        self.reserve(bytes, 0)?;
        self.areas.insert(function, area..area + bytes);
        self.owners.push((area, function));
        self.change_hash_tables(script, memory, function, HashTable::clear);
        let notify_at = script.hot_site_calls();
        memory.set_u64(area + area::ENTRY_LIMIT, TOO_DEEP);
        memory.set_u32(area + area::BLOCK_RUNS + area::NOTIFY_AT, notify_at);
        for inst in script.program.function(function).insts.values() {
            if let Op::Ruby(RubyOp::Send(selector, number, _)) = inst.op {
                let (record, position) = (area + area::site_offset(number), inst.origin.position);
                memory.set_u32(record + area::NOTIFY_AT, notify_at);
                memory.set_u32(record + site::SELECTOR, selector.as_u32());
                memory.set_u32(
                    record + site::POSITION,
                    if script.program.is_core(position) { 0 } else { position.as_u32() },
                );
            }
        }
        Ok(())
    }

    /// The address of a new validity word, for optimised code.
    pub fn add_validity(&mut self) -> Result<u32, Stop> {
        self.reserve(0, abi::RETIRED_OFFSET + 8).map(|()| self.free.end)
    }

    /// Makes room below the last validity word for the counters that its code has for itself.
    pub fn add_counters(&mut self, count: usize) -> Result<(), Stop> {
        self.reserve(0, count as u32 * area::COUNTER_BYTES)
    }

    /// Whether `counter` belongs to optimised code, and not to the area of a function.
    pub fn is_own_counter(&self, counter: u32) -> bool {
        counter >= self.free.end
    }

    fn reserve(&mut self, from_start: u32, from_end: u32) -> Result<(), Stop> {
        self.free = self.free.start + from_start..self.free.end - from_end;
        if self.free.is_empty() {
            return Err(Stop::Limit("the program has too many call sites to profile".into()));
        }
        Ok(())
    }

    /// Applies `change` to each packed profile of `function`. Code that is compiled already stays as it is.
    pub fn change(
        &self,
        script: &mut Script,
        memory: &mut [u8],
        function: FuncId,
        change: fn(Slot, &mut [u8]),
    ) {
        for (.., slot) in script.source(function).profiles() {
            change(slot, &mut memory[self.start(function) as usize..]);
        }
    }

    /// Applies `change` to the hash table of each call site of `function`, if receivers are counted that way.
    /// Gives how many nodes it has gone through.
    pub fn change_hash_tables(
        &self,
        script: &mut Script,
        memory: &mut [u8],
        function: FuncId,
        change: fn(HashTable, &mut [u8]),
    ) -> u64 {
        let Some(shape) = HashTable::of(&script.params) else { return 0 };
        let source = script.program.function(function);
        for inst in source.insts.values() {
            if let Op::Ruby(RubyOp::Send(_, site, _)) = inst.op {
                let table = self.start(function) + area::site_offset(site) + area::site::HASHED_RECEIVERS;
                change(shape, &mut memory[table as usize..]);
            }
        }
        source.insts.len() as u64
    }

    /// Makes every profile forget what it has seen.
    pub fn reset(&self, script: &mut Script, memory: &mut [u8]) {
        self.owners.iter().for_each(|&(_, function)| self.change(script, memory, function, Slot::reset));
    }
}
