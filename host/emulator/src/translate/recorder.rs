//! The state of the machine as the translator sees it: whatever is asked of it becomes Wasm.
//!
//! Registers and the time of retirement are written back only where a routine is called or the trace can be left.
//! So values that are overwritten before then, and times that others are known to follow, cost nothing.

use std::collections::BTreeMap;

use wasm_encoder::{BlockType, Instruction};

use super::body::{Block, Body};
use super::module::Module;
use super::region::Paths;
use super::symbol::{Graph, Symbol};
use crate::exit::Field;
use crate::layout::{DISPATCH, EXITS, NEXT, READY, RETIREMENT, VALUES};
use crate::op::{Reg, SECOND, TEMP, TEMP2, ZERO};
use crate::state::{Escape, Flow, Name, Odds, State};
use crate::word::Word;

/// Where the word of a register is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Whereabouts {
    Local,
    Both,
    /// To keep it in a local during a call would cost more than to read it again.
    Bytes,
}

/// What has been left out of the machine's bytes so far, or need not be read from them again.
#[derive(Clone, Default)]
struct Known<'g> {
    /// The words of registers, by their places.
    registers: BTreeMap<usize, (Symbol<'g>, Whereabouts)>,
    /// Times that retirement has yet to take in.
    unretired: Vec<Symbol<'g>>,
    /// The end of the innermost scope, and its result.
    scope: Option<(Block, Symbol<'g>)>,
}

/// Writes one function.
pub(super) struct Recorder<'g, 'm> {
    pub body: Body<'g>,
    /// Where branches can go, unless it is a routine.
    pub paths: Option<Paths>,
    module: &'m mut Module,
    /// Where address 0 would lie in the machine's bytes.
    origin: u64,
    known: Known<'g>,
}

impl<'g, 'm> Recorder<'g, 'm> {
    pub fn new(graph: &'g Graph, module: &'m mut Module, origin: u64) -> Self {
        Recorder { body: Body::new(graph), paths: None, module, origin, known: Known::default() }
    }

    /// A word for the value on the stack, which has at most these `bits`.
    pub fn take(&mut self, bits: u64) -> Symbol<'g> {
        let symbol = self.body.graph.held(bits);
        self.body.hold(symbol.term);
        symbol
    }

    /// Writes code that only some paths reach, and forgets what it has found out.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) {
        let (mark, known) = (self.body.mark(), self.known.clone());
        write(self);
        self.body.forget(mark);
        self.known = known;
    }

    /// Brings the machine's bytes up to date. Temporary registers do not outlive their instruction.
    pub fn write_back(&mut self) {
        for (&place, (word, whereabouts)) in &mut self.known.registers {
            if *whereabouts == Whereabouts::Local && ![TEMP, TEMP2, SECOND].contains(&((place / 8) as Reg)) {
                self.body.store(8, place as u64, Symbol::from(0).term, word.term);
                *whereabouts = Whereabouts::Both;
            }
        }
        self.retire();
    }

    fn retire(&mut self) {
        if let Some(latest) = std::mem::take(&mut self.known.unretired).into_iter().reduce(Word::later) {
            let retirement = latest.later(self.get(RETIREMENT));
            self.set(RETIREMENT, retirement);
        }
    }

    fn register(&mut self, place: usize, reg: Reg) -> Symbol<'g> {
        let own_place = place + 8 * usize::from(reg);
        let before = match self.known.registers.get(&own_place) {
            _ if reg == ZERO => return 0.into(),
            Some(&(word, Whereabouts::Bytes)) if word.term.node.is_some() => Some(word),
            Some(&(word, _)) => return word,
            None => None,
        };
        self.body.load(8, own_place as u64, Symbol::from(0).term);
        let word = self.take(before.map_or(u64::MAX, |word| self.body.graph.bits(word.term)));
        let word = before.filter(|_| place == READY).map_or(word, |before| word.not_before(before));
        self.known.registers.insert(own_place, (word, Whereabouts::Both));
        word
    }

    /// Writes the code that cuts a description short. A routine leaves a trace by way of [`NEXT`], and traps to stop.
    pub fn escape(&mut self, escape: Escape<Symbol<'g>>) {
        self.write_back();
        match (escape, &self.paths) {
            (Escape::Answer(answer), _) => {
                self.body.push(answer.term);
                let Some((end, result)) = self.known.scope else {
                    return self.body.emit([Instruction::Return]);
                };
                self.body.hold(result.term);
                self.body.emit([Instruction::Br(self.body.label(end))]);
            }
            (Escape::Leave { to, now }, Some(paths)) => paths.go(&mut self.body, to.term, now.term),
            (Escape::Leave { to, now }, None) => {
                self.set(NEXT, to);
                self.set(DISPATCH, now);
                self.escape(Escape::Answer(now));
            }
            (Escape::Stop, Some(_)) => self.body.emit([Instruction::Return]),
            (Escape::Stop, None) => self.body.emit([Instruction::Unreachable]),
        }
    }

    /// Adds the routine `name` to the module, and gives its index.
    fn define<const N: usize>(
        &mut self,
        name: Name,
        body: impl FnOnce(&mut Self, [Symbol<'g>; N]) -> Flow<Self>,
    ) -> u32 {
        let fresh = Body::new(self.body.graph);
        let caller =
            (std::mem::replace(&mut self.body, fresh), self.paths.take(), std::mem::take(&mut self.known));
        let parameters = std::array::from_fn(|index| {
            self.body.emit([Instruction::LocalGet(index as u32)]);
            self.take(u64::MAX)
        });
        let end = body(self, parameters).map_or_else(|escape| escape, Escape::Answer);
        self.escape(end);
        let routine = std::mem::replace(&mut self.body, caller.0);
        (self.paths, self.known) = (caller.1, caller.2);
        self.module.add_routine(name, N as u32, routine)
    }
}

impl<'g> State for Recorder<'g, '_> {
    type Word = Symbol<'g>;

    fn value(&mut self, reg: Reg) -> Symbol<'g> {
        self.register(VALUES, reg)
    }

    fn set_value(&mut self, reg: Reg, value: Symbol<'g>) {
        self.known.registers.insert(VALUES + 8 * usize::from(reg), (value, Whereabouts::Local));
    }

    fn ready(&mut self, reg: Reg) -> Symbol<'g> {
        self.register(READY, reg)
    }

    fn set_ready(&mut self, reg: Reg, time: Symbol<'g>) {
        self.known.registers.insert(READY + 8 * usize::from(reg), (time, Whereabouts::Local));
    }

    fn retirement(&mut self) -> Symbol<'g> {
        self.retire();
        self.get(RETIREMENT)
    }

    fn finish_at(&mut self, time: Symbol<'g>) {
        let (graph, unretired) = (self.body.graph, &mut self.known.unretired);
        if !unretired.iter().any(|other| graph.covers(other.term, time.term)) {
            unretired.retain(|other| !graph.covers(time.term, other.term));
            unretired.push(time);
        }
    }

    fn load(&mut self, bytes: u8, place: usize, offset: Symbol<'g>) -> Symbol<'g> {
        self.body.load(bytes, place as u64, offset.term);
        self.take(u64::MAX >> (64 - 8 * bytes))
    }

    fn store(&mut self, bytes: u8, place: usize, offset: Symbol<'g>, value: Symbol<'g>) {
        self.body.store(bytes, place as u64, offset.term, value.term);
    }

    fn read(&mut self, bytes: u8, address: Symbol<'g>) -> Symbol<'g> {
        self.load(bytes, 0, address + self.origin)
    }

    fn write(&mut self, bytes: u8, address: Symbol<'g>, value: Symbol<'g>) {
        self.store(bytes, 0, address + self.origin, value);
    }

    /// The number of an exit is its offset among the [`EXITS`].
    fn exit(&mut self, exit: Symbol<'g>, field: Field) -> Symbol<'g> {
        self.load(8, EXITS + 8 * field.position(), exit)
    }

    fn when(
        &mut self,
        condition: Symbol<'g>,
        odds: Odds,
        body: impl FnOnce(&mut Self) -> Flow<Self, ()>,
    ) -> Flow<Self, ()> {
        if let Some(known) = condition.term.constant() {
            return if known != 0 { body(self) } else { Ok(()) };
        }
        self.body.push_condition(condition.term, true);
        if odds == Odds::Rare {
            self.body.rarely();
        }
        self.body.begin(Instruction::If(BlockType::Empty));
        self.aside(|s| body(s).unwrap_or_else(|escape| s.escape(escape)));
        self.body.end();
        Ok(())
    }

    fn scope(&mut self, body: impl FnOnce(&mut Self) -> Flow<Self>) -> Flow<Self> {
        let (end, result) =
            (self.body.begin(Instruction::Block(BlockType::Empty)), self.body.graph.held(u64::MAX));
        self.aside(|s| {
            s.known.scope = Some((end, result));
            let end = body(s).map_or_else(|escape| escape, Escape::Answer);
            s.escape(end);
        });
        self.body.end();
        Ok(result)
    }

    fn call<const N: usize>(
        &mut self,
        name: Name,
        arguments: [Symbol<'g>; N],
        body: impl FnOnce(&mut Self, [Symbol<'g>; N]) -> Flow<Self>,
    ) -> Flow<Self> {
        self.write_back();
        let written = self.known.registers.values_mut().filter(|register| register.1 == Whereabouts::Both);
        written.for_each(|register| register.1 = Whereabouts::Bytes);
        let routine = self.module.routine(name).unwrap_or_else(|| self.define(name, body));
        arguments.into_iter().for_each(|argument| self.body.push(argument.term));
        self.body.emit([Instruction::Call(routine)]);
        Ok(self.take(u64::MAX))
    }
}
