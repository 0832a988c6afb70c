//! The compiler as a service: a request goes in, the compiler asks for what it needs, and code comes out.
//!
//! Only these messages cross the boundary, so the natively linked compiler and the Wasm module are the same.

#[cfg(target_arch = "wasm32")]
mod allocator;
#[cfg(target_arch = "wasm32")]
mod guest;

use serde::{Deserialize, Serialize};

use crate::inline::policy::{self, Policy};
use crate::observer::Observer;
use crate::params::Params;
use crate::{aot, ruby};

/// Work for the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Compile one Ruby function.
    Ruby(ruby::Request),
    /// Compile a whole Wasm or IR module.
    Module(Box<aot::Request>),
}

/// The result of the request of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum Response {
    /// One Ruby function.
    Ruby(ruby::Compiled),
    /// A whole module.
    Module(aot::Compiled),
}

/// A question from the compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    /// About a Ruby program.
    Ruby(ruby::Query),
}

/// The answer to the query of the same name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// About a Ruby program.
    Ruby(ruby::Answer),
}

/// Knows the program that is being compiled.
pub trait Oracle {
    /// Answers a question.
    fn ask(&mut self, query: Query) -> Answer;
}

/// The compiler of one run. It keeps what it has learnt from one request to the next.
pub struct Service {
    params: Params,
    policy: Box<dyn Policy>,
    ruby: ruby::Compiler,
}

impl Service {
    /// A compiler with these settings; `None` if they name no policy.
    pub fn new(params: Params) -> Option<Self> {
        Some(Service { policy: policy::named(&params)?, params, ruby: ruby::Compiler::default() })
    }

    /// Does what `request` asks.
    pub fn handle(
        &mut self,
        request: Request,
        oracle: &mut dyn Oracle,
        observer: &mut dyn Observer,
    ) -> Response {
        match request {
            Request::Ruby(request) => Response::Ruby(self.ruby.compile(
                &request,
                &self.params,
                self.policy.as_mut(),
                oracle,
                observer,
            )),
            Request::Module(request) => {
                Response::Module(aot::compile(*request, &self.params, self.policy.as_mut(), observer))
            }
        }
    }
}
