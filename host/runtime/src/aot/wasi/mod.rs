//! A deterministic WASI preview 1 for commands, on any machine.
//!
//! A program gets its arguments, an empty environment, the standard streams, the clock, a fixed sequence of random
//! bytes, and a file system in memory that starts with the run's files. It can reach nothing else.

mod descriptors;
mod effort;
mod imports;
mod memory;
mod paths;
mod time;
mod transfer;
mod tree;

use cranelift_entity::PrimaryMap;
use descriptors::{Files, Opening};
use imports::{Import, Provider};
pub use imports::{is_idle, stub_names};
use inlab_guest_ir::ir::{FuncId, Module};
use memory::{Errno, Failure, Memory, Reply};
use time::Time;
pub use tree::{ROOT, Tree};

use crate::clock::Clock;
use crate::machine::{Host, Machine, Stop, Work};
use crate::run::{Run, Streams};

/// The host of a Wasm or IR program.
pub struct Wasi {
    imports: PrimaryMap<FuncId, Import>,
    /// The arguments, each with a NUL at its end.
    args: Vec<Vec<u8>>,
    /// What it can read and write.
    pub files: Files,
    random: fastrand::Rng,
    /// The program's clock.
    pub clock: Clock,
    time: Time,
}

impl Wasi {
    /// The host of `module` in `run`, whose files are in `tree`.
    pub fn new(module: &Module, run: &Run, tree: Tree, streams: Streams) -> Self {
        // The program's name has no folder, so that results do not depend on where it lies.
        let args = [run.source.main().base_name()].into_iter().chain(run.args.iter().map(String::as_str));
        Wasi {
            imports: module
                .functions
                .values()
                .map(|function| Import::of(function, module, &run.stubs))
                .collect(),
            args: args.map(|arg| format!("{arg}\0").into_bytes()).collect(),
            files: Files::new(run.stdin.clone(), streams, tree),
            random: fastrand::Rng::with_seed(0),
            clock: Clock::new(&run.params),
            time: Time::default(),
        }
    }

    fn serve(&mut self, memory: &mut Memory, import: FuncId, args: &[u64]) -> Reply {
        let Wasi { imports, files, time, .. } = self;
        let import = &imports[import];
        let wide = |index: usize| args.get(index).copied().unwrap_or(0);
        let [a, b, c, d, e, f, _, eighth, ninth] = std::array::from_fn(|index| wide(index) as u32);
        match (import.name.as_str(), import.letters.as_str()) {
            ("args_sizes_get", "ii:i") => sizes(memory, &self.args, a, b),
            ("args_get", "ii:i") => strings(memory, &self.args, a, b),
            ("environ_sizes_get", "ii:i") => sizes(memory, &[], a, b),
            ("environ_get", "ii:i") | ("sched_yield", ":i") => Ok(()),
            ("random_get", "ii:i") => {
                memory.slice(a, b)?.fill_with(|| self.random.u8(..));
                memory.effort.random_bytes += u64::from(b);
                Ok(())
            }
            ("proc_exit", "i:") => Err(Stop::Exit(a as i32).into()),
            ("proc_raise", "i:i") => Errno::NotSupported.into(),

            ("clock_res_get", "ii:i") => time::check_clock(a).and_then(|()| memory.set_u64(b, 1)),
            ("clock_time_get", "iIi:i") => {
                time::check_clock(a)?;
                memory.set_u64(c, time.shown(a, self.clock.tick()))
            }
            ("poll_oneoff", "iiii:i") => time.poll(memory, files, (a, c), b, d),

            ("fd_write", "iiii:i") => files.write(memory, a, (b, c), None, d),
            ("fd_pwrite", "iiiIi:i") => files.write(memory, a, (b, c), Some(wide(3)), e),
            ("fd_read", "iiii:i") => files.read(memory, a, (b, c), None, d),
            ("fd_pread", "iiiIi:i") => files.read(memory, a, (b, c), Some(wide(3)), e),
            ("fd_readdir", "iiiIi:i") => files.list(memory, a, (b, c), wide(3), e),
            ("fd_seek", "iIii:i") => files.seek(memory, a, wide(1) as i64, c, d),
            ("fd_tell", "ii:i") => files.seek(memory, a, 0, transfer::FROM_HERE, b),
            ("fd_close", "i:i") => files.close(a),
            ("fd_renumber", "ii:i") => files.renumber(a, b),
            ("fd_filestat_set_size", "iI:i") => files.resize(a, |_| wide(1)),
            ("fd_allocate", "iII:i") => files.resize(a, |size| size.max(wide(1).saturating_add(wide(2)))),
            // There is no disk, and files have no times.
            ("fd_advise" | "fd_filestat_set_times", "iIIi:i") | ("fd_sync" | "fd_datasync", "i:i") => {
                files.check(a)
            }
            ("fd_fdstat_set_flags", "ii:i") => files.set_flags(a, b),
            ("fd_fdstat_get", "ii:i") => files.describe(memory, a, b),
            ("fd_filestat_get", "ii:i") => files.stat(memory, a, b),
            ("fd_prestat_get", "ii:i") => files.preopened(memory, a, b),
            ("fd_prestat_dir_name", "iii:i") => files.preopened_name(memory, a, (b, c)),

            ("path_open", "iiiiiIIii:i") => {
                let place = files.place(memory, a, (c, d))?;
                files.open(
                    memory,
                    place,
                    Opening { flags: e, rights: wide(5), descriptor_flags: eighth },
                    ninth,
                )
            }
            ("path_filestat_get", "iiiii:i") => {
                let node = files.place(memory, a, (c, d))?.existing(&files.tree)?;
                files.stat_node(memory, node, e)
            }
            ("path_filestat_set_times", "iiiiIIi:i") => {
                files.place(memory, a, (c, d))?.existing(&files.tree).map(drop)
            }
            ("path_create_directory", "iii:i") => {
                files.place(memory, a, (b, c))?.create_folder(&mut files.tree)
            }
            ("path_remove_directory", "iii:i") => {
                files.place(memory, a, (b, c))?.remove(&mut files.tree, true)
            }
            ("path_unlink_file", "iii:i") => files.place(memory, a, (b, c))?.remove(&mut files.tree, false),
            ("path_rename", "iiiiii:i") => {
                let (old, new) = (files.place(memory, a, (b, c))?, files.place(memory, d, (e, f))?);
                old.rename(&mut files.tree, &new)
            }

            // Nothing is a link.
            ("path_readlink", "iiiiii:i") => {
                files.place(memory, a, (b, c))?.existing(&files.tree).and(Errno::Invalid.into())
            }
            ("path_link", "iiiiiii:i") | ("fd_fdstat_set_rights", "iII:i") => {
                files.refuse(a, Errno::NotSupported)
            }
            ("path_symlink", "iiiii:i") => files.refuse(c, Errno::NotSupported),
            ("sock_accept", "iii:i")
            | ("sock_recv", "iiiiii:i")
            | ("sock_send", "iiiii:i")
            | ("sock_shutdown", "ii:i") => files.refuse(a, Errno::NotSocket),
            _ => Err(import.missing().into()),
        }
    }
}

impl Host for Wasi {
    fn call(&mut self, machine: &mut dyn Machine, import: FuncId, args: &[u64]) -> Result<u64, Stop> {
        machine.charge(Work::WasiCall, 0)?;
        let (mut memory, held) = (Memory::new(machine.memory()), self.files.tree.held);
        let provider = self.imports[import].provider;
        let reply = match provider {
            Provider::Wasi => self.serve(&mut memory, import, args),
            Provider::Nobody | Provider::ImpossibleStub => Err(self.imports[import].missing().into()),
            Provider::Stub | Provider::Mark { .. } => Ok(()),
        };
        memory.effort.charge(machine)?;
        std::mem::take(&mut self.files.tree.effort).charge(machine)?;
        if self.files.tree.held != held {
            machine.hold(self.files.tree.held)?;
        }
        self.clock.note(machine);
        if let Provider::Mark { starts } = provider {
            self.clock.mark(starts, machine.meter());
        }
        match reply {
            Ok(()) => Ok(0),
            Err(Failure::Errno(errno)) => Ok(errno as u64),
            Err(Failure::Stop(stop)) => Err(stop),
        }
    }
}

fn sizes(memory: &mut Memory, strings: &[Vec<u8>], count: u32, bytes: u32) -> Reply {
    memory.effort.entries += strings.len() as u64;
    memory.set_u32(count, strings.len() as u32)?;
    memory.set_u32(bytes, strings.iter().map(|string| string.len() as u32).sum())
}

fn strings(memory: &mut Memory, strings: &[Vec<u8>], mut pointer: u32, mut text: u32) -> Reply {
    for string in strings {
        memory.effort.entries += 1;
        memory.set_u32(pointer, text)?;
        memory.set(text, string)?;
        (pointer, text) = (pointer.saturating_add(4), text.saturating_add(string.len() as u32));
    }
    Ok(())
}
