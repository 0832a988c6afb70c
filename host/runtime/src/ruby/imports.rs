//! Serves the calls that generated code makes to the host.

use inlab_frontend::ruby::{Call, Halt, Program};
use inlab_guest_ir::ir::{FuncId, Position, Selector};
use inlab_guest_ir::profile::HashTable;
use inlab_guest_ir::ruby::abi::{self, Failure, Import};
use inlab_guest_ir::ruby::layout;
use inlab_guest_ir::word;

use super::code::CodeTable;
use super::deopt::Deoptimizer;
use super::heap::{Heap, Roots};
use super::library::{self, Done, Outside};
use super::memory::Words;
use super::tiers::Tiering;
use crate::clock::Clock;
use crate::machine::{Host, Machine, Stop, Work};
use crate::trace::Detail;
use crate::{Run, Streams};

/// The exit status of a program that leaves the subset, as of all inlab's own errors.
const UNSUPPORTED: i32 = 2;
/// The exit status after an exception that nothing rescued.
const UNCAUGHT: i32 = 1;

/// The host of a Ruby program. Each of its parts uses only those above it.
pub(super) struct Runtime {
    pub outside: Outside,
    pub heap: Heap,
    pub table: CodeTable,
    tiering: Tiering,
    pub deoptimizer: Deoptimizer,
}

impl Host for Runtime {
    fn call(&mut self, machine: &mut dyn Machine, import: FuncId, args: &[u64]) -> Result<u64, Stop> {
        let Runtime { heap, table, tiering, deoptimizer, .. } = self;
        let function = |index: usize| FuncId::at(args[index] as u32);
        match Import::ALL[import.as_u32() as usize].0 {
            Import::FrontEnd => return self.host_call(machine, args),
            Import::Lookup => {
                let callee =
                    table.look_up(machine, word::class_of_key(args[0]), Selector::at(args[1] as u32))?;
                return Ok(callee.as_u32().into());
            }
            Import::EntryLimit => {
                machine.charge(Work::Tiering, 0)?;
                return Ok(tiering.enter(table, machine, function(0), args[1])?.map_or(u64::MAX, u64::from));
            }
            Import::NextFrame => {
                return deoptimizer
                    .next_frame(table, tiering, machine)
                    .map(|(depth, entry)| abi::context(depth, entry));
            }
            Import::Refill => {
                let areas =
                    [table.script.program.statics_in_use(), layout::SHADOW_STACK.start..args[0] as u32];
                let refilled =
                    heap.refill(machine, args[1] as u32, Roots { areas, words: &mut deoptimizer.roots() });
                let object = refilled.map_err(|stop| match stop {
                    Stop::Limit(message) => self.halt(machine, Halt::Limit(message)),
                    other => other,
                })?;
                return self.heap.charge(machine).map(|()| object);
            }
            Import::Stress => return Ok(deoptimizer.is_stressed(function(0), args[1] as u32).into()),
            Import::Fail => {
                return Err(self.failure(
                    machine,
                    Failure::ALL[args[0] as usize],
                    Position::at(args[1] as u32),
                ));
            }
            Import::CounterFull => {
                machine.charge(Work::Tiering, 0)?;
                tiering.counter_full(table, machine, args[0] as u32)?;
            }
            Import::Notify => {
                let swept = table.profiles.change_hash_tables(
                    &mut table.script,
                    machine.memory(),
                    function(0),
                    HashTable::sweep,
                );
                machine.charge(Work::Tiering, swept)?;
                return Ok(tiering.notify(table, machine.memory(), function(0), args[1] != 0).into());
            }
            Import::InsertKey => {
                machine.charge(Work::Tiering, 0)?;
                let shape = HashTable::of(&table.script.params).expect("only a hash table asks for this");
                shape.insert(&mut machine.memory()[args[0] as usize..], args[1] as u32);
            }
            Import::Exit => deoptimizer.take_exit(
                (table, tiering, heap),
                machine,
                args[0],
                function(1),
                args[2] as usize,
            )?,
        }
        Ok(0)
    }
}

impl Runtime {
    pub fn new(run: &Run, streams: Streams, detail: Detail) -> anyhow::Result<Self> {
        Ok(Runtime {
            outside: Outside::new(run, streams, Clock::new(&run.params).recording(detail))?,
            heap: Heap::new(&run.params),
            table: CodeTable::new(run, detail)?,
            tiering: Tiering::default(),
            deoptimizer: Deoptimizer::new(&run.params),
        })
    }

    /// Serves a `Host` instruction. Those about classes and symbols are the front end's.
    fn host_call(&mut self, machine: &mut dyn Machine, args: &[u64]) -> Result<u64, Stop> {
        let CodeTable { script, profiles, .. } = &mut self.table;
        let number = args[0] as u16;
        let call = &mut Call { args: [args[1], args[2], args[3], args[4]], memory: machine.memory() };
        let Some(which) = Program::library_call(number) else {
            let steps = script.program.steps();
            let reply = script.program.class_call(number, call).map_err(|halt| self.halt(machine, halt))?;
            machine.charge(Work::Classes, self.table.script.program.steps() - steps)?;
            if reply.redefined {
                self.table.forget_methods(machine.memory());
                self.tiering.check_assumptions(&mut self.table, machine)?;
            }
            return Ok(reply.value);
        };
        let value = library::run(which, call, &mut self.outside);
        if let Ok(Done { work, units, .. }) = value {
            machine.charge(work, units)?;
        }
        if std::mem::take(&mut self.outside.has_flushed) {
            machine.charge(Work::Flush, 0)?;
        }
        if self.outside.clock.note(machine) && script.params.profile_reset_after_warmup {
            profiles.reset(script, machine.memory());
        }
        if let Some(error) = self.outside.error.take() {
            return Err(error.into());
        }
        value.map(|done| done.bits).map_err(|halt| self.halt(machine, halt))
    }

    fn halt(&self, machine: &mut dyn Machine, halt: Halt) -> Stop {
        let position = current_position(machine);
        match halt {
            Halt::Exit(status) => Stop::Exit(status),
            Halt::Uncaught(message) => Stop::Failed(self.table.script.describe(position, &message), UNCAUGHT),
            Halt::Unsupported(message) => {
                Stop::Failed(self.table.script.describe(position, &message), UNSUPPORTED)
            }
            Halt::Limit(message) => Stop::Limit(self.table.script.describe(position, &message)),
        }
    }

    fn failure(&self, machine: &mut dyn Machine, failure: Failure, position: Position) -> Stop {
        let position = if position == Position::NONE { current_position(machine) } else { position };
        match failure {
            Failure::ObjectTooLarge => Stop::Limit(
                self.table
                    .script
                    .describe(position, &format!("an object may have at most {} bytes", 8 * abi::MAX_WORDS)),
            ),
            Failure::ShadowStackFull => {
                Stop::Limit(self.table.script.describe(position, "the stack is full"))
            }
        }
    }
}

fn current_position(machine: &mut dyn Machine) -> Position {
    Position::at(machine.memory().u32_at(layout::CURRENT_POSITION))
}
