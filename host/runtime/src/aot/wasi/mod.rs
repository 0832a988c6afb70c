//! A deterministic WASI preview 1 for commands, on any machine.
//!
//! A program gets its arguments, an empty environment, the standard streams, the clock, a fixed sequence of random
//! bytes, and the files that the job names, read-only. It can reach nothing else.

mod files;
mod memory;

use cranelift_entity::PrimaryMap;
pub use files::{Files, Input};
use inlab_guest_ir::ir::{Body, FuncId, Module};
use inlab_guest_ir::params::Params;
use memory::{Errno, Memory, Reply};

use crate::clock::Clock;
use crate::machine::{Host, Machine, Stop};

const MODULE: &str = "wasi_snapshot_preview1";

/// The host of a Wasm or IR program.
pub struct Wasi {
    /// The module and field name of each import.
    imports: PrimaryMap<FuncId, (String, String)>,
    /// The arguments, each with a NUL at its end.
    args: Vec<Vec<u8>>,
    /// What it can read and write.
    pub files: Files,
    random: fastrand::Rng,
    /// The program's clock.
    pub clock: Clock,
}

impl Wasi {
    /// A host for `module`. The first of `args` is the program's name.
    pub fn new<'a>(
        module: &Module,
        args: impl Iterator<Item = &'a str>,
        files: Files,
        params: &Params,
    ) -> Self {
        let import = |body: &Body| match body {
            Body::Import { module, name } => (module.clone(), name.clone()),
            _ => Default::default(),
        };
        Wasi {
            imports: module.functions.values().map(|function| import(&function.body)).collect(),
            args: args.map(|arg| format!("{arg}\0").into_bytes()).collect(),
            files,
            random: fastrand::Rng::with_seed(0),
            clock: Clock::new(params),
        }
    }
}

impl Host for Wasi {
    fn call(&mut self, machine: &mut dyn Machine, import: FuncId, args: &[u64]) -> Result<u64, Stop> {
        let (module, name) = &self.imports[import];
        let wide = |index: usize| args.get(index).copied().unwrap_or(0);
        let [a, b, c, d, e, .., last] = std::array::from_fn::<_, 9, _>(|index| wide(index) as u32);
        let name = if module == MODULE { name.as_str() } else { "" };
        let now = (name == "clock_time_get").then(|| self.clock.read(machine));
        let memory = &mut Memory(machine.memory());
        let reply = match name {
            "args_sizes_get" => sizes(memory, &self.args, a, b),
            "args_get" => strings(memory, &self.args, a, b),
            "environ_sizes_get" => sizes(memory, &[], a, b),
            "environ_get" | "sched_yield" => Ok(()),
            "clock_res_get" => memory.set_u64(b, 1),
            "clock_time_get" => memory.set_u64(c, now.unwrap_or_default()),
            "poll_oneoff" => poll(memory, a, b, c, d),
            "random_get" => memory.slice(a, b).map(|bytes| bytes.fill_with(|| self.random.u8(..))),
            "proc_exit" => return Err(Stop::Exit(a as i32)),
            "fd_write" => self.files.write(memory, a, (b, c), d),
            "fd_read" => self.files.read(memory, a, (b, c), None, d),
            "fd_pread" => self.files.read(memory, a, (b, c), Some(wide(3)), e),
            "fd_seek" => self.files.seek(memory, a, wide(1) as i64, c, d),
            "fd_tell" => self.files.seek(memory, a, 0, files::FROM_HERE, b),
            "fd_close" => self.files.close(a),
            "fd_advise" | "fd_sync" | "fd_datasync" | "fd_fdstat_set_flags" => self.files.check(a),
            "fd_fdstat_get" => self.files.describe(memory, a, b),
            "fd_filestat_get" => self.files.stat(memory, a, b),
            "fd_prestat_get" => self.files.preopened(memory, a, b),
            "fd_prestat_dir_name" => self.files.preopened_name(memory, a, b, c),
            "path_open" => self.files.open(memory, a, (c, d), e, wide(5), last),
            "path_filestat_get" => self.files.stat_path(memory, a, (c, d), e),
            _ => {
                let (module, name) = &self.imports[import];
                return Err(Stop::Failed(
                    format!("called the import `{module}.{name}`, which is not provided"),
                    2,
                ));
            }
        };
        Ok(reply.map_or_else(|errno| errno as u64, |()| 0))
    }
}

fn sizes(memory: &mut Memory, strings: &[Vec<u8>], count: u32, bytes: u32) -> Reply {
    memory.set_u32(count, strings.len() as u32)?;
    memory.set_u32(bytes, strings.iter().map(|string| string.len() as u32).sum())
}

fn strings(memory: &mut Memory, strings: &[Vec<u8>], mut pointer: u32, mut text: u32) -> Reply {
    for string in strings {
        memory.set_u32(pointer, text)?;
        memory.set(text, string)?;
        (pointer, text) = (pointer.saturating_add(4), text.saturating_add(string.len() as u32));
    }
    Ok(())
}

/// Every event has happened already, so that sleeping takes no time.
fn poll(memory: &mut Memory, subscriptions: u32, events: u32, count: u32, happened: u32) -> Reply {
    const SUBSCRIPTION_BYTES: usize = 48;
    let length = count.checked_mul(SUBSCRIPTION_BYTES as u32).filter(|&length| length > 0);
    let subscriptions = memory.slice(subscriptions, length.ok_or(Errno::Invalid)?)?;
    let event = |subscription: &[u8]| {
        let mut event = [0; 32];
        event[..8].copy_from_slice(&subscription[..8]);
        event[10] = subscription[8];
        event
    };
    let replies: Vec<u8> = subscriptions.chunks(SUBSCRIPTION_BYTES).flat_map(event).collect();
    memory.set(events, &replies)?;
    memory.set_u32(happened, count)
}
