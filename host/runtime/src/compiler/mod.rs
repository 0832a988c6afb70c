//! The compiler, hosted in wasmtime or linked natively.

mod hosted;

use anyhow::{Context, Result, ensure};
use inlab_guest_ir::observer::Observer;
use inlab_guest_ir::params::{CompilerKind, Params};
use inlab_guest_ir::service::{Oracle, Request, Response, Service};

use hosted::Hosted;
pub use hosted::MODULE;

/// A fresh compiler for one run.
pub struct Compiler {
    /// It serves `compiler=native`, and observers, which the hosted compiler must not pay for.
    native: Service,
    hosted: Option<Hosted>,
}

impl Compiler {
    /// Starts the compiler that `params` asks for.
    pub fn new(params: &Params) -> Result<Self> {
        let native = Service::new(params.clone())
            .with_context(|| format!("inline.policy: there is no policy called {}", params.inline_policy))?;
        let is_hosted = params.compiler == CompilerKind::Hosted && !MODULE.is_empty();
        Ok(Compiler { native, hosted: is_hosted.then(|| Hosted::new(params)).transpose()? })
    }

    /// Does what `request` asks. An observer sees the steps of a second, native compilation of the same code.
    pub fn handle(
        &mut self,
        request: Request,
        oracle: &mut dyn Oracle,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Response> {
        let Some(hosted) = &mut self.hosted else {
            return Ok(self.native.handle(request, oracle, observer.unwrap_or(&mut ())));
        };
        let response = hosted.handle(&request, oracle)?;
        if let Some(observer) = observer {
            let observed = self.native.handle(request, oracle, observer);
            ensure!(observed == response, "the hosted and the native compiler gave different code");
        }
        Ok(response)
    }

    /// The fuel used so far, if the compiler is metered.
    pub fn fuel(&self) -> Option<u64> {
        self.hosted.as_ref().and_then(Hosted::fuel)
    }
}
