//! Who serves each import of a program.

use inlab_guest_ir::ir::{Body, Declaration, Module, Type};

use crate::machine::Stop;

const WASI: &str = "wasi_snapshot_preview1";

#[derive(Clone, Copy, Default)]
pub enum Provider {
    #[default]
    Nobody,
    Wasi,
    /// It does nothing, and its results are zeros.
    Stub,
    /// It was to be a stub, but one of its results has no zero.
    ImpossibleStub,
    /// Sightglass's `bench.start` or `bench.end`.
    Mark {
        starts: bool,
    },
}

#[derive(Default)]
pub struct Import {
    module: String,
    pub name: String,
    /// Its type: `iI:i` takes an `i32` and an `i64`, and gives an `i32`.
    pub letters: String,
    pub provider: Provider,
}

impl Import {
    /// Each of `stubs` is `MODULE` or `MODULE.NAME`.
    pub fn of(declaration: &Declaration, program: &Module, stubs: &[String]) -> Self {
        let Body::Import { module, name } = &declaration.body else { return Import::default() };
        let letter = |ty: &Type| match ty {
            Type::I32 => 'i',
            Type::I64 => 'I',
            _ => '?',
        };
        let signature = &program.signatures[declaration.signature];
        let letters =
            signature.params.iter().map(letter).chain([':']).chain(signature.results.iter().map(letter));
        let is_stub = stub_names(declaration).any(|name| stubs.contains(&name));
        let provider = match (module.as_str(), name.as_str()) {
            _ if is_stub && signature.results.iter().all(|ty| ty.is_defaultable()) => Provider::Stub,
            _ if is_stub => Provider::ImpossibleStub,
            (WASI, _) => Provider::Wasi,
            ("bench", "start" | "end") => Provider::Mark { starts: name == "start" },
            _ => Provider::Nobody,
        };
        Import { module: module.clone(), name: name.clone(), letters: letters.collect(), provider }
    }

    pub fn missing(&self) -> Stop {
        let Import { module, name, .. } = self;
        let detail = match self.provider {
            Provider::ImpossibleStub => "; no stub can give a reference that is never null",
            Provider::Wasi => " with that name and type",
            _ => "; --stub makes it do nothing",
        };
        Stop::Failed(format!("called the import `{module}.{name}`, which is not provided{detail}"), 2)
    }
}

/// The names under which `declaration` can be made a stub.
pub fn stub_names(declaration: &Declaration) -> impl Iterator<Item = String> {
    let Body::Import { module, name } = &declaration.body else { return Vec::new().into_iter() };
    vec![module.clone(), format!("{module}.{name}")].into_iter()
}

/// Whether `declaration` is an import that does nothing which a program can see.
pub fn is_idle(declaration: &Declaration, program: &Module, stubs: &[String]) -> bool {
    matches!(Import::of(declaration, program, stubs).provider, Provider::Stub | Provider::Mark { .. })
}
