//! The compiler, hosted in wasmtime or linked natively.

mod analysed;
mod hosted;

use anyhow::{Result, ensure};
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::{CompilerKind, Params};
use inlab_guest_ir::service::{Oracle, Response, Service, Task};

pub(crate) use analysed::{Analysed, Worker};
use hosted::Hosted;
pub use hosted::MODULE;

use crate::policy::{Adviser, Decisions, Sensitivity};
use crate::run::Run;

/// A fresh compiler for one run of a Ruby program.
pub struct Compiler {
    /// It serves `compiler=native`, and observers, which the hosted compiler must not pay for.
    native: (Service, Adviser),
    hosted: Option<(Hosted, Adviser)>,
}

pub(crate) fn is_hosted(params: &Params) -> bool {
    params.compiler == CompilerKind::Hosted && !MODULE.is_empty()
}

impl Compiler {
    /// Begins to load what [`Compiler::new`] will need, while the caller reads the program.
    pub(crate) fn preload(params: &Params) {
        if is_hosted(params) {
            hosted::preload(params.fuel_model);
        }
    }

    /// Starts the compiler that `run` asks for.
    pub fn new(run: &Run) -> Result<Self> {
        let (chosen, params) = (run.chosen()?, &run.params);
        let (plain, policy) = chosen.for_compiler(params);
        let hosted = is_hosted(params)
            .then(|| anyhow::Ok((Hosted::new(&plain, &policy, &[])?, chosen.adviser(params)?)));
        Ok(Compiler {
            hosted: hosted.transpose()?,
            native: (Service::new(plain, policy, None), chosen.adviser(params)?),
        })
    }

    /// Does what `request` asks. An observer sees the steps of a second, native compilation of the same code.
    pub fn handle(
        &mut self,
        request: Task,
        oracle: &mut dyn Oracle,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Response> {
        let (native, native_adviser) = &mut self.native;
        let Some((hosted, adviser)) = &mut self.hosted else {
            return native_adviser.attend_jit(oracle, |oracle| {
                Ok(native.handle(request, oracle, observer.unwrap_or(&mut ())))
            });
        };
        let response = adviser.attend_jit(oracle, |oracle| hosted.handle(&request, oracle))?;
        if let Some(observer) = observer {
            let observed =
                native_adviser.attend_jit(oracle, |oracle| Ok(native.handle(request, oracle, observer)))?;
            ensure!(observed == response, "the hosted and the native compiler gave different code");
        }
        Ok(response)
    }

    /// The fuel used so far, a policy module's included, if the compiler is metered.
    pub fn fuel(&self) -> Option<u64> {
        let (hosted, adviser) = self.hosted.as_ref()?;
        Some(hosted.fuel()? + adviser.fuel())
    }

    /// Which settings would have changed anything so far.
    pub fn sensitivity(&self) -> Sensitivity {
        self.adviser().sensitivity()
    }

    /// See [`Trace::decided`](crate::trace::Trace::decided).
    pub fn decided(&self) -> Decisions {
        self.adviser().decided()
    }

    fn adviser(&self) -> &Adviser {
        self.hosted.as_ref().map_or(&self.native.1, |(_, adviser)| adviser)
    }
}
