//! Has the compiler work on a whole program.

use anyhow::{anyhow, bail, ensure};
use inlab_emit::wasm;
use inlab_guest_ir::aot::{MOST_MODULE_GROWTH, ModuleTask, Overgrown, Profile};
use inlab_guest_ir::inline::{MOST_DEPTH, MOST_GROWTH};
use inlab_guest_ir::ir::Module;
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::Growth;
use inlab_guest_ir::service::{Response, Task};

use super::assemble::Assembly;
use super::record::Recorders;
use super::{Compiled, Program, growth};
use crate::compiler::Compiler;
use crate::run::Run;
use crate::trace::{Detail, Trace};

impl Program {
    /// Compiles the program as `run` says. Without a profile, the compiler guesses how often each call runs.
    ///
    /// Under `inline.module_growth` it may take several attempts. The fuel is that of them all.
    pub fn compile(
        &self,
        profile: Option<&Profile>,
        run: &Run,
        detail: Detail,
    ) -> anyhow::Result<Compiled<'_>> {
        let (mut compiler, params) = (Compiler::new(run)?, &run.params);
        let original = self.wasm(params)?;
        let size = wasm::code_bytes(&original);
        if !params.opt_enabled {
            let trace = Recorders::new(detail).finish(&self.module, &[]);
            return Ok(Compiled {
                trace,
                fuel: compiler.fuel().map(|_| 0),
                ..Compiled::new(self, self.module.clone(), original.into_owned())
            });
        }
        let (input, encode) = (self.weighted(profile), self.encoder(params));
        let attempt = |compiler: &mut Compiler, least_worth: f32, observer: Option<&mut dyn Observer>| {
            let (module, outside) = (input.outline(), self.outside.clone());
            let task = ModuleTask { module, outside, profile: profile.cloned(), least_worth };
            let mut assembly = Assembly::new(self, profile, &input, &encode, params);
            let response = compiler.handle(Task::Module(Box::new(task)), &mut assembly, observer)?;
            let Response::Module(response) = response else { bail!("the compiler gave no module") };
            if let Some(cause) = response.overgrown {
                return Err(self.overgrown(cause));
            }
            let mut decided = compiler.decided();
            let is_limited = least_worth > 0.0 || params.inline_module_growth != Growth::Unlimited;
            decided.least_worth = is_limited.then_some(least_worth.to_bits());
            let trace = Trace { decided, ..Trace::default() };
            Ok(Compiled { trace, ..assembly.finish(response.globals, params)? })
        };
        let (least_worth, compiled) =
            growth::fit(size, run, profile, |least| attempt(&mut compiler, least, None))?;
        let mut recorders = Recorders::new(detail);
        if detail >= Detail::Stages {
            let observed = attempt(&mut Compiler::native(run)?, least_worth, Some(&mut recorders))?;
            let is_same = observed.wasm == compiled.wasm && observed.functions == compiled.functions;
            ensure!(is_same, "the hosted and the native compiler gave different code");
        }
        let trace = Trace {
            decided: compiled.trace.decided,
            ..recorders.finish(&compiled.module, &compiled.functions)
        };
        Ok(Compiled { trace, fuel: compiler.fuel(), sensitivity: compiler.sensitivity(), ..compiled })
    }

    fn overgrown(&self, cause: Overgrown) -> anyhow::Error {
        let cause = match cause {
            Overgrown::Function(id) => format!(
                "`{}` would grow by more than {MOST_GROWTH} nodes, or nest calls more than {MOST_DEPTH} deep",
                self.module.functions[id].name
            ),
            Overgrown::Module => format!("the module would grow by more than {MOST_MODULE_GROWTH} nodes"),
        };
        anyhow!("{}: {cause}; lower inline.budget or inline.max_depth", self.name)
    }

    /// The program's IR with no data, and with the profile's counts on its edges.
    fn weighted(&self, profile: Option<&Profile>) -> Module {
        let mut module = Module { data: Default::default(), ..self.module.clone() };
        let Some(profile) = profile else { return module };
        for (&id, counts) in &profile.functions {
            let Some(mut function) = self.module.body(id) else { continue };
            counts.weigh(&mut function);
            module.define(&function);
        }
        module
    }
}
