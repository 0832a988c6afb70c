//! Every parameter, declared once. `--set`, `--vary`, experiment files and the manual all come from here.

mod declare;
mod profiling;
mod value;

use std::ops::RangeInclusive;

use declare::parameters;
pub use declare::{Description, SetError};
pub use profiling::{ConditionProfile, FloatProfile, IntegerProfile, Sampler, StressDeopt};
pub(crate) use value::choice;
pub use value::{Bound, Growth, ParamValue, Share};

/// The sizes that a CPU's cache may have, in KiB.
pub const CPU_KIB: RangeInclusive<u32> = 1..=1 << 20;
/// How many operations a CPU may handle in a cycle.
pub const CPU_WIDTH: RangeInclusive<u32> = 1..=64;
/// How many operations its out-of-order window may hold.
pub const CPU_WINDOW: RangeInclusive<u32> = 16..=1600;
/// Counts are 32 bits wide, and a firing must be able to add to one many times.
const PROBABILITY_LOGS: RangeInclusive<u32> = 0..=20;

choice! {
    /// The order in which the inliner decides calls.
    Order {
        /// A function's own calls, and then those that they bring with them.
        TopDown = "top-down",
        /// The calls within a callee before any call of it.
        BottomUp = "bottom-up",
        /// The best call of the whole module first.
        Module = "module",
        /// Each call together with the calls below it that make it pay.
        Tree = "tree",
    }
}

choice! {
    /// What happens when a guess fails.
    GuardKind {
        /// Carry on in baseline code.
        Deopt = "deopt",
        /// Make the plain call and rejoin.
        Fallback = "fallback",
    }
}

choice! {
    /// What the optimiser may take for granted about a Wasm module.
    Assume {
        /// Only the rules of Wasm.
        Nothing = "nothing",
        /// That it keeps LLVM's shadow-stack convention, and has no undefined behaviour.
        Stack = "stack",
    }
}

choice! {
    /// What each Wasm operator costs.
    FuelModel {
        /// wasmtime's own costs.
        Wasmtime = "wasmtime",
        /// Weights that follow running time.
        Weighted = "weighted",
        /// Nothing is metered.
        Off = "off",
    }
}

impl FuelModel {
    /// The model for code that is always metered, since fuel is what stops it if it loops.
    pub fn metered(self) -> Self {
        if self == FuelModel::Off { FuelModel::Weighted } else { self }
    }
}

choice! {
    /// Where the compiler runs.
    CompilerKind {
        /// As a Wasm module, metered.
        Hosted = "hosted",
        /// Linked into inlab.
        Native = "native",
    }
}

choice! {
    /// What a program's clock shows.
    Clock {
        /// The host's time.
        Real = "real",
        /// A fixed step per reading.
        Virtual = "virtual",
    }
}

choice! {
    /// Whether `bitpermute` uses vector instructions.
    VectorPermute {
        /// Never.
        Off = "off",
        /// Yes, with indices in the order that OMR has today.
        Current = "current",
        /// Yes, and the profiler's tables keep their indices in the order that OMR proposed for Z.
        BigEndian = "big-endian",
    }
}

choice! {
    /// Whose instructions carry out `bitpermute` on a CPU.
    PermuteSequences {
        /// The best that inlab knows.
        Tuned = "tuned",
        /// OMR's, as they were merged.
        Omr = "omr",
        /// OMR's, with whole registers where its x86 code writes single bytes.
        OmrWide = "omr-wide",
        /// The shifts and masks that the `wasm` target uses.
        Portable = "portable",
    }
}

choice! {
    /// How a call site counts its receiver classes, or its indirect targets.
    TargetProfile {
        /// In a list, in the order they were seen.
        List = "list",
        /// In a small hash table, as OpenJ9's JProfiling does.
        JProfiling = "jprofiling",
    }
}

choice! {
    /// How many bits of a key index a hash table.
    HashBits {
        /// Four slots, for three keys.
        Two = "2",
        /// Eight slots, for four keys.
        Three = "3",
    }
}

parameters! {
    /// Who decides what is inlined: `default`; `none` to optimise without inlining; `jruby`, `hotspot`, `truffle`,
    /// `llvm`, `v8`, `binaryen`, `graal` or `go`; `random`; or the path of a `.wat` or `.wasm` policy module, or of a
    /// file with a rule. A named policy brings its own values for some other parameters.
    "inline.policy" inline_policy: String = "default".into();
    /// A policy as one expression, in the place of `default`, such as `calls > 20 && size < policy.limit`.
    "inline.rule" inline_rule: String = String::new();
    /// A file of decisions that overrule the policy and its limits, as `search` and `explain` write it.
    "inline.decisions" inline_decisions: String = String::new();
    /// Which calls are decided first: `top-down`, `bottom-up`, the best of the whole `module`, or groups from the call
    /// `tree`. Ruby's JIT has no module, and takes that for `top-down`.
    "inline.order" inline_order: Order = Order::TopDown;
    /// Simplify each callee with the constants and classes of its arguments before it is judged.
    "inline.trials" inline_trials: bool = false;
    /// Under `tree`: the most IR nodes that are explored below one call, its callee's included.
    "inline.exploration" inline_exploration: u32 = 600;
    /// Calls a site must have seen before it is inlined.
    "inline.threshold" inline_threshold: u32 = 20;
    /// The largest callee that is inlined, in IR nodes.
    "inline.max_size" inline_max_size: u32 = 300;
    /// The most that one function may grow by inlining, in IR nodes.
    "inline.budget" inline_budget: u32 = 2000;
    /// For Wasm and IR: how many percent larger the code may be than with no inlining. `auto`, the default of `opt`,
    /// allows 15% or 512 bytes more than the input has.
    "inline.module_growth" inline_module_growth: Growth = Growth::Unlimited;
    /// For Wasm and IR: the most that a recursive function's frame on the engine's stack may grow, in percent.
    "inline.frame_growth" inline_frame_growth: Bound = Bound(Some(100));
    /// How deeply inlined calls may nest.
    "inline.max_depth" inline_max_depth: u32 = 20;
    /// How many times a function may be inlined into itself.
    "inline.max_recursion" inline_max_recursion: u32 = 1;
    /// The most receiver classes or indirect targets that get a guard at one site. 0 guards none.
    "inline.max_targets" inline_max_targets: u32 = 4;
    /// The share of a site's calls that a target needs for a guard. `auto` is an eighth of those that no earlier guard takes.
    "inline.min_share" inline_min_share: Share = Share(None);
    /// Inline only the hot head of a callee whose rest is large and cold, and make the plain call for that rest.
    "inline.partial" inline_partial: bool = true;
    /// Inline blocks at `yield`.
    "inline.blocks" inline_blocks: bool = true;
    /// Inline the Ruby versions of core methods, such as `Integer#times`. With `false` they are opaque, as native
    /// methods are: none is inlined, and no block is inlined into one.
    "inline.replacements" inline_replacements: bool = true;
    /// What a failed guard does: `deopt` carries on in baseline code, `fallback` makes the plain call.
    "inline.guard" inline_guard: GuardKind = GuardKind::Deopt;

    /// Optimise at all. `false` is the unoptimised reference: nothing is recompiled.
    "opt.enabled" opt_enabled: bool = true;
    /// For Wasm: `nothing`, or `stack` to assume that the module keeps LLVM's shadow-stack convention and has no
    /// undefined behaviour.
    "opt.assume" opt_assume: Assume = Assume::Nothing;
    /// For Wasm and IR: the branches that training must have seen a function take for each instruction past its 100th,
    /// or else it is optimised only if something is inlined into it. 0 optimises all that ran.
    "opt.threshold" opt_threshold: u32 = 2;
    /// Replace a running loop by optimised code.
    "opt.osr" opt_osr: bool = true;
    /// Fold constants, branches, boxes and class tests.
    "opt.fold" opt_fold: bool = true;
    /// Merge equal computations, and use what dominating branches and guards have shown.
    "opt.gvn" opt_gvn: bool = true;
    /// Remove dead instructions and block parameters.
    "opt.dce" opt_dce: bool = true;
    /// Bypass empty blocks and join chains of blocks.
    "opt.cfg" opt_cfg: bool = true;
    /// Remove needless block parameters, and infer the classes of the others.
    "opt.parameters" opt_parameters: bool = true;
    /// Pass numbers between blocks without their boxes. Needs `opt.parameters`.
    "opt.unbox" opt_unbox: bool = true;
    /// Send an edge straight to where a test after a join would send it.
    "opt.thread" opt_thread: bool = true;
    /// Reuse the Ruby fields, slots and variables that were read or written before.
    "opt.loads" opt_loads: bool = true;
    /// Keep objects in values, and allocate them only on the paths where they escape.
    "opt.escape" opt_escape: bool = true;
    /// Move invariant computations, loads and guards out of loops.
    "opt.licm" opt_licm: bool = true;
    /// Drop the overflow checks, bounds checks and comparisons that ranges decide.
    "opt.ranges" opt_ranges: bool = true;
    /// Move the test of a hot loop from its start to its end.
    "opt.rotate" opt_rotate: bool = true;
    /// Let guards with no change between them share one frame state.
    "opt.states" opt_states: bool = true;
    /// Move boxes and other computations to the colder blocks that use them.
    "opt.sink" opt_sink: bool = true;
    /// Forward stores to loads in linear memory, and break short copies into loads and stores.
    "opt.memory" opt_memory: bool = true;
    /// Drop the stores to the shadow stack that nothing can see. Needs `opt.memory` to do much.
    "opt.slots" opt_slots: bool = true;
    /// Move constants from addresses into the offsets of accesses, where the sum cannot wrap around.
    "opt.offsets" opt_offsets: bool = true;
    /// Address the shadow-stack frames of inlined functions from one base, and move the stack pointer less often.
    "opt.frames" opt_frames: bool = true;
    /// For Wasm: test for the likeliest cases of a hot `br_table` before it.
    "opt.switches" opt_switches: bool = true;
    /// For Wasm: give a rare path its own copy of the hot code that it would join.
    "opt.tails" opt_tails: bool = true;
    /// For Wasm: move a test that a hot loop does not change before two copies of that loop. Needs `opt.gvn`.
    "opt.unswitch" opt_unswitch: bool = false;
    /// For Wasm: double the body of a small hot loop. It saves time but little fuel, so it is the default only of `opt`.
    "opt.unroll" opt_unroll: bool = false;
    /// For Wasm: do a hot `memory.copy` or `memory.fill` with loads and stores when it turns out to be short. It saves
    /// time but no fuel, so it is the default only of `opt`.
    "opt.bulk" opt_bulk: bool = false;
    /// For Wasm: write branches so that engines lay hot paths out in one piece. It saves time but costs fuel, so it is
    /// the default only of `opt`.
    "opt.layout" opt_layout: bool = false;

    /// The longest constant length at which `bitpermute` is unrolled.
    "bitpermute.unroll_limit" bitpermute_unroll_limit: u32 = 4;
    /// Vector instructions past that limit: `off`, `current`, or `big-endian`, where the profiler uses that index order.
    "bitpermute.vector" bitpermute_vector: VectorPermute = VectorPermute::Current;
    /// Whose `bitpermute` a CPU runs: `tuned`, `omr`, `omr-wide` (no byte-wide writes) or `portable`.
    "bitpermute.sequences" bitpermute_sequences: PermuteSequences = PermuteSequences::Tuned;

    /// The size of the first-level instruction cache in KiB, or 0 for the CPU's own.
    "cpu.icache_kib" cpu_icache_kib: u32 = 0, in CPU_KIB, or 0;
    /// The size of the first-level data cache in KiB, or 0 for the CPU's own.
    "cpu.dcache_kib" cpu_dcache_kib: u32 = 0, in CPU_KIB, or 0;
    /// The size of the second-level cache in KiB, or 0 for the CPU's own.
    "cpu.l2_kib" cpu_l2_kib: u32 = 0, in CPU_KIB, or 0;
    /// Operations dispatched per cycle, or 0 for the CPU's own number.
    "cpu.width" cpu_width: u32 = 0, in CPU_WIDTH, or 0;
    /// Operations in the out-of-order window, or 0 for the CPU's own number.
    "cpu.window" cpu_window: u32 = 0, in CPU_WINDOW, or 0;
    /// Cycles lost to a mispredicted branch, or 0 for the CPU's own number.
    "cpu.mispredict" cpu_mispredict: u32 = 0, in 0..=10_000;
    /// On a CPU, which placement of the code. 0 packs the functions, and any other seed leaves gaps between them.
    "layout.seed" layout_seed: u64 = 0;
    /// How many runs under other seeds a sweep adds for each workload and CPU, to estimate the noise. 0 adds none.
    "layout.samples" layout_samples: u32 = 4, in 2..=100, or 0;

    /// The IR nodes of Ruby code, baseline code included, up to which inlining need not pay for itself.
    "jit.allowance" jit_allowance: u32 = 2000;
    /// Past that, the most calls for each IR node that a region must make before it is inlined. 0 never waits.
    "jit.patience" jit_patience: u32 = 300;

    /// How conditions are profiled: `counting` each outcome, `plain` for whether it was seen, or `off`.
    "profile.conditions" profile_conditions: ConditionProfile = ConditionProfile::Counting;
    /// Profile how often each loop goes on and ends.
    "profile.loops" profile_loops: bool = true;
    /// Profile whether each `rescue`, `ensure`, `break` and `return` from a block was ever reached by unwinding.
    "profile.branches" profile_branches: bool = true;
    /// Profile the exact class of the first argument at each call site.
    "profile.classes" profile_classes: bool = true;
    /// For Wasm and IR: give an inlined copy the branch counts and indirect targets of its own calling site.
    "profile.callers" profile_callers: bool = true;
    /// How a site counts receiver classes and indirect targets: in a `list`, or in `jprofiling`'s hash table.
    "profile.targets" profile_targets: TargetProfile = TargetProfile::List;
    /// Start the count of a Ruby call site again whenever the class of its receiver changes, as JRuby does. A call
    /// that passes a block is then guarded only for its last receiver.
    "profile.restart_counts" profile_restart_counts: bool = false;
    /// The length of the `bitpermute` that indexes such a table, which holds one key more than that.
    "profile.hash_bits" profile_hash_bits: HashBits = HashBits::Two;
    /// The width of the value profile of Integer parameters; a wider value makes it generic.
    "profile.integers" profile_integers: IntegerProfile = IntegerProfile::Long;
    /// The width of the value profile of Float parameters.
    "profile.floats" profile_floats: FloatProfile = FloatProfile::Double;
    /// A function is optimised after 2 to the power of this many entries.
    "profile.invoke_notify_log" profile_invoke_notify_log: u32 = 8, in 0..=31;
    /// A running loop is optimised after 2 to the power of this many back edges in its function.
    // Not 0, since a loop that is refused optimised code must get past its back edge next time.
    "profile.backedge_notify_log" profile_backedge_notify_log: u32 = 10, in 1..=31;
    /// Keep the invoke and back-edge profile nodes in optimised code too, so that counts cover the whole run.
    "profile.optimized" profile_optimized: bool = false;
    /// There, an inlined function notifies after 2 to the power of this many entries; -1 counts but never notifies.
    "profile.inlinee_notify_log" profile_inlinee_notify_log: i32 = -1, in -1..=31;
    /// A profile node fires one time in 2 to the power of this, and then counts that many.
    "profile.probability_log" profile_probability_log: u32 = 0, in PROBABILITY_LOGS;
    /// Added to that for back-edge nodes; the sum has the same range. Graal's own settings are 8 and 4.
    "profile.backedge_extra_log" profile_backedge_extra_log: u32 = 0, in PROBABILITY_LOGS;
    /// How nodes choose when to fire: `graal`, which aliases with periodic behaviour, or `sound`.
    "profile.sampler" profile_sampler: Sampler = Sampler::Sound;
    /// Give profile nodes to simple methods too: those with no loop and within the next three limits.
    "profile.simple_methods" profile_simple_methods: bool = true;
    /// The most IR nodes of a simple method.
    "profile.simple_size" profile_simple_size: u32 = 256;
    /// The most calls of a simple method. Operators and constants are no calls.
    "profile.simple_calls" profile_simple_calls: u32 = 1;
    /// The most dynamic calls of a simple method.
    "profile.simple_indirect_calls" profile_simple_indirect_calls: u32 = 0;
    /// Reset the branch, condition, loop and value profiles when the warm-up ends, so that they forget start-up.
    "profile.reset_after_warmup" profile_reset_after_warmup: bool = false;
    /// Run once more with exact counting, to report `count_error_ppm` and `flipped_decisions`.
    "profile.audit" profile_audit: bool = false;

    /// Deoptimise although the guard holds: at `every` guard when it is first reached, or at `random` ones.
    "stress.deopt" stress_deopt: StressDeopt = StressDeopt::Off;
    /// Collect garbage at every allocation.
    "stress.gc" stress_gc: bool = false;
    /// The seed of `stress.deopt=random`.
    "stress.seed" stress_seed: u64 = 1;

    /// What an operator costs: `weighted` by its running time, `wasmtime` for that engine's own costs, or `off` for wall-clock timing.
    "fuel.model" fuel_model: FuelModel = FuelModel::Weighted;
    /// How many clock readings of the program come before the steady state.
    "measure.warmup" measure_warmup: u32 = 0;
    /// Where the compiler runs: `hosted` in wasmtime, where it is metered, or `native`.
    "compiler" compiler: CompilerKind = CompilerKind::Hosted;
    /// Reuse what earlier runs compiled, down to the machine code that wasmtime made. No metric depends on it, but wall time does.
    "wasmtime.cache" wasmtime_cache: bool = true;
    /// For how many steps per byte Ruby's Wasm is interpreted before it gets machine code; 0 never interprets. The emulator translates a trace after 2,000 times as many runs. No metric depends on it, but wall time does.
    "wasmtime.warmup" wasmtime_warmup: u32 = 100;
    /// Let wasmtime's own inliner work on a Wasm program. Fuel is counted before it, so only wall time shows its effect.
    "wasmtime.inline" wasmtime_inline: bool = false;
    /// The program's clock: `real` (the default of `run`) or `virtual`, a fixed step per reading.
    "clock" clock: Clock = Clock::Virtual;
    /// The fuel at which a runaway program stops; on a CPU target, the instructions.
    "limit.fuel" limit_fuel: u64 = 1_000_000_000_000;
    /// The bytes of memory at which a runaway program stops.
    "limit.memory" limit_memory: u64 = 2 << 30;
}

impl Params {
    /// Refuses values that are out of range, alone or together. `set` sees only one at a time, and a field can be
    /// written without it.
    pub fn check(&self) -> Result<(), String> {
        self.check_ranges()?;
        let (sum, most) =
            (self.profile_probability_log + self.profile_backedge_extra_log, *PROBABILITY_LOGS.end());
        if sum > most {
            return Err(format!(
                "`profile.probability_log` and `profile.backedge_extra_log` must add up to at most {most}, not {sum}"
            ));
        }
        Ok(())
    }
}
