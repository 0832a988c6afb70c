//! Turns hot traces, with their timing, into Wasm.
//!
//! The descriptions in `meaning` and `timing` are run on a [`recorder::Recorder`], whose words are
//! [`symbol::Symbol`]s. This file decides what is worth the engine's time to compile.

mod body;
mod expression;
mod module;
mod piece;
mod recorder;
mod region;
mod symbol;

use module::{MOST_REGIONS, Module};
use piece::{Expected, Fork, Piece};

use crate::code::{Code, Entry, Label};
use crate::emulator::Halt;
use crate::exit::EXIT_WORDS;
use crate::interpret;
use crate::layout::{EXIT_COUNT, EXITS, LABELS, STOP};
use crate::memory::Memory;
use crate::op::Kind;
use crate::timing::Model;

/// The traces that are interpreted between looks for hot ones, as a multiple of the runs that make one hot.
const PATIENCE: u64 = 10;
/// Each module has an overhead. So a trace that has had one in so many of those runs goes with the hot ones.
const WARM: u64 = 8;
/// A piece ends at a branch that only one in so many of those runs has got past.
const RARE: u64 = 256;
/// An engine takes longer for each piece of a larger function.
const PIECES_IN_REGION: usize = 60;

pub(crate) struct Translator {
    /// How often a trace is interpreted before it is worth a new module.
    hot: u64,
    module: Module,
    /// How many of the [`EXITS`] are in use.
    stored_exits: usize,
}

/// The module that an engine starts with.
pub(crate) fn first_module() -> Vec<u8> {
    module::first(&region::enter())
}

/// Runs translated code from `address`, which has this label, for as long as it can.
pub(crate) fn enter(memory: &mut Memory, address: u64, label: Label) -> Result<(), Halt> {
    publish(memory, address, label);
    match memory.engine().expect("only an engine has translated code").enter() {
        // A routine stops by a trap.
        Err(error) if memory.get([STOP]) == [0] => Err(Halt::Engine(error.to_string())),
        _ => Ok(()),
    }
}

/// Leaves all code to the interpreter, until it is translated again.
pub(crate) fn forget(memory: &mut Memory, code: &mut Code) {
    for entry in &mut code.entries.all {
        if entry.label.take().is_some() {
            memory.set(LABELS + region::label_offset(entry.address), 0);
        }
    }
}

/// Lets translated code find a label. It may take the place of another, which comes back when it is next needed.
fn publish(memory: &mut Memory, address: u64, label: Label) {
    let words = memory.bytes()[LABELS + region::label_offset(address)..].as_chunks_mut().0;
    [words[0], words[1]] =
        [address, u64::from(label.piece) | u64::from(label.region) << 32].map(u64::to_le_bytes);
}

impl Translator {
    pub fn new(hot: u64) -> Translator {
        Translator { hot: hot.max(1), module: Module::default(), stored_exits: 0 }
    }

    /// How many traces to interpret between looks for hot ones.
    pub fn patience(&self) -> u64 {
        self.hot.saturating_mul(PATIENCE)
    }

    /// If any trace has become hot, translates it together with those that are on their way.
    pub fn translate_hot(&mut self, model: &Model, memory: &mut Memory, code: &mut Code) -> Result<(), Halt> {
        let is_waiting = |entry: &Entry, runs| entry.label.is_none() && entry.runs >= runs;
        if !code.entries.all.iter().any(|entry| is_waiting(entry, self.hot)) {
            return Ok(());
        }
        let guards = interpret::guards(model, memory.bytes(), code);
        let warm = self.hot.div_ceil(WARM);
        let mut entries: Vec<Entry> =
            code.entries.all.iter().copied().filter(|entry| is_waiting(entry, warm)).collect();
        // Most branches then lead forward, and stay in their region.
        entries.sort_unstable_by_key(|entry| entry.address);
        let pieces: Vec<Piece> =
            entries.into_iter().filter_map(|entry| self.piece(entry, code, &guards, memory)).collect();

        let mut labels = Vec::new();
        for pieces in
            pieces.chunks(PIECES_IN_REGION).take((MOST_REGIONS - self.module.next_region()) as usize)
        {
            let region = self.module.next_region();
            labels.extend(pieces.iter().zip(0..).map(|(it, piece)| (it.address, Label { region, piece })));
            region::add(&mut self.module, model, memory.origin(), pieces);
        }
        if !labels.is_empty() {
            let engine = memory.engine().expect("only an engine has a translator");
            engine.add(&self.module.finish()).map_err(|error| Halt::Engine(error.to_string()))?;
        }
        for (address, label) in labels {
            code.entries.find(address).expect("it is an entry").label = Some(label);
            publish(memory, address, label);
        }
        Ok(())
    }

    /// The steps from `entry` on, up to a branch that few runs have got past. There is none if only the interpreter
    /// can do one of them.
    fn piece(
        &mut self,
        entry: Entry,
        code: &mut Code,
        guards: &[bool],
        memory: &mut Memory,
    ) -> Option<Piece> {
        let (mut actions, mut runs, mut stored) = (Vec::new(), entry.runs, self.stored_exits);
        for step in entry.step.. {
            let action = code.steps[step].action;
            if matches!(action.kind, Kind::Custom | Kind::LoadVector { .. }) || stored == EXIT_COUNT {
                code.entries.find(entry.address)?.runs = 0;
                return None;
            } else if !action.kind.can_leave() {
                actions.push((action, None));
                continue;
            }
            let (exit, offset) = (code.exits[action.exit()], 8 * EXIT_WORDS * stored);
            exit.words
                .into_iter()
                .enumerate()
                .for_each(|(at, word)| memory.set(EXITS + offset + 8 * at, word));
            (stored, runs) = (stored + 1, runs.saturating_sub(exit.departures));
            let expected = match action.kind.is_conditional() {
                true if guards[action.exit()] => Expected::Stays { rest: code.entries.add_within(step + 1) },
                true if runs <= self.hot / RARE => {
                    Expected::Leaves { rest: code.entries.add_within(step + 1) }
                }
                _ => Expected::Either,
            };
            actions.push((action, Some(Fork { exit, offset: offset as u64, expected })));
            if !action.kind.is_conditional() || matches!(expected, Expected::Leaves { .. }) {
                break;
            }
        }
        self.stored_exits = stored;
        Some(Piece { address: entry.address, actions })
    }
}
