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

fn knob(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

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
        self.hot.saturating_mul(knob("PATIENCE", 40))
    }

    /// If any trace has become hot, translates it together with those that are on their way.
    pub fn translate_hot(&mut self, model: &Model, memory: &mut Memory, code: &mut Code) -> Result<(), Halt> {
        let is_waiting = |entry: &Entry, runs| entry.label.is_none() && entry.runs >= runs;
        if !code.entries.all.iter().any(|entry| is_waiting(entry, self.hot)) {
            return Ok(());
        }
        let started = std::time::Instant::now();
        let guards = interpret::guards(model, memory.bytes(), code);
        let warm = self.hot.div_ceil(knob("WARM", 8));
        let mut entries: Vec<Entry> =
            code.entries.all.iter().copied().filter(|entry| is_waiting(entry, warm)).collect();
        // Most branches then lead forward, and stay in their region.
        entries.sort_unstable_by_key(|entry| entry.address);
        let pieces: Vec<Piece> =
            entries.into_iter().filter_map(|entry| self.piece(entry, code, &guards, memory)).collect();

        let mut labels = Vec::new();
        for pieces in pieces
            .chunks(knob("PIECES", 400) as usize)
            .take((MOST_REGIONS - self.module.next_region()) as usize)
        {
            let region = self.module.next_region();
            labels.extend(pieces.iter().zip(0..).map(|(it, piece)| (it.address, Label { region, piece })));
            region::add(&mut self.module, model, memory.origin(), pieces);
        }
        if !labels.is_empty() {
            let engine = memory.engine().expect("only an engine has a translator");
            let wasm = self.module.finish();
            let written = started.elapsed();
            engine.add(&wasm).map_err(|error| Halt::Engine(error.to_string()))?;
            if knob("LOG", 0) > 0 {
                eprintln!(
                    "at {}M: {} pieces, {} actions, {} bytes, {written:?} {:?}",
                    memory.get([crate::layout::INSTRUCTIONS])[0] / 1000000,
                    pieces.len(),
                    pieces.iter().map(|p| p.actions.len()).sum::<usize>(),
                    wasm.len(),
                    started.elapsed()
                );
            }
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
                true if runs <= self.hot / knob("TAIL", 256) => {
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
