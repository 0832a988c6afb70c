//! Reads a Wasm or IR program, or says where and why it cannot.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use inlab_emit::carried;
use inlab_emit::wasm::missing_landing_types;
use inlab_frontend::wasm::{self, Lifted, MOST_NESTED_LOOPS, Text};
use inlab_guest_ir::analysis::{Cfg, Dominators, Loops};
use inlab_guest_ir::inline::Call;
use inlab_guest_ir::ir::{Control, Frame, Function, InstData, Module, Op, Site, Terminator, Type};
use inlab_guest_ir::params::Params;

use super::program::Form;
use super::{Program, intrinsics};
use crate::Run;
use crate::reuse::{self, Key};
use crate::source::{Language, Source};

/// Debugging information can be most of a module, and takes little memory. Its code has a limit of its own.
const MOST_BINARY_BYTES: u64 = 256 << 20;
const MOST_TEXT_BYTES: u64 = 64 << 20;
const MAGIC: &[u8] = b"\0asm";

impl Program {
    /// Reads a program in Wasm or IR.
    pub fn new(source: &Source) -> Result<Self> {
        let (main, values) = (source.main(), &source.template);
        ensure!(!source.is_ruby(), "{}: expected a .wasm, .wat or .ir file", main.name);
        let (file, bytes) = (&main.name, main.at_most(MOST_BINARY_BYTES)?);
        let is_binary = bytes.starts_with(MAGIC);
        ensure!(!bytes.is_empty(), "{file} is empty");
        ensure!(
            !bytes.starts_with(b"version https://git-lfs"),
            "{file} is only a Git LFS pointer; `git lfs pull` fetches the program"
        );
        ensure!(
            is_binary
                || source.language != Language::Wasm
                || matches!(bytes.trim_ascii_start(), [b'(' | b';', ..]),
            "{file} is not Wasm: it starts with `{}`, where a module has `\\0asm`",
            bytes[..bytes.len().min(MAGIC.len())].escape_ascii()
        );
        let mut program = if is_binary {
            ensure!(values.is_empty(), "{file} is not text, as a template must be");
            Self::lift(bytes.into(), None)
        } else {
            let mut text = main.text(MOST_TEXT_BYTES)?;
            for (placeholder, value) in values {
                text = text.replace(placeholder, value);
            }
            if source.language == Language::Ir { Self::from_ir(text) } else { Self::from_wat(text) }
        }
        .map_err(|error| {
            let has_line = error.is::<inlab_guest_ir::text::ParseError>()
                || matches!(error.downcast_ref(), Some(wasm::Error::Text { .. }));
            anyhow!("{file}:{}{error:#}", if has_line { "" } else { " " })
        })?;
        program.name = main.base_name().into();
        Ok(program)
    }

    /// The program of `run`, which is read once for all runs.
    pub(super) fn shared(Run { source, params, .. }: &Run) -> Result<Arc<Self>> {
        let key = params.wasmtime_cache.then(|| Key::new("program", format!("{source:?}")));
        reuse::or_make(key, || {
            let program = Program::new(source)?;
            let bytes = program.estimated_bytes();
            Ok((program, bytes))
        })
    }

    /// Reads Wasm, in binary or in text.
    pub fn from_wasm(source: &[u8]) -> Result<Self> {
        if source.starts_with(MAGIC) {
            Self::lift(source.into(), None)
        } else {
            Self::from_wat(str::from_utf8(source)?.into())
        }
    }

    fn from_wat(source: String) -> Result<Self> {
        let (bytes, text) = Text::assemble(source)?;
        wasm::validate(&bytes).map_err(|error| text.explain(error, &bytes))?;
        Self::lift(bytes, Some(text))
    }

    fn lift(bytes: Vec<u8>, text: Option<Text>) -> Result<Self> {
        let Lifted { bytes, mut module, originals, outside, unsupported } =
            intrinsics::resolve_wasm(wasm::read(bytes)?)?;
        escape_names(&mut module);
        let added_types = missing_landing_types(&module);
        module.signatures.extend(added_types.clone());
        Ok(Program::of(module, bytes, Form::Wasm { originals, text, added_types }, outside, unsupported))
    }

    fn from_ir(source: String) -> Result<Self> {
        let mut module = inlab_guest_ir::text::parse(&source)?;
        intrinsics::resolve(&mut module);
        module.edit_bodies(Function::compact);
        let bytes = module.to_string().into_bytes();
        module.edit_bodies(own_calls);
        escape_names(&mut module);
        module.signatures.extend(missing_landing_types(&module));
        check_runnable(&module)?;
        Ok(Program::of(module, bytes, Form::Ir { source }, Default::default(), None))
    }
}

/// A line break or a terminal's escape in a name would break the listing, the table or the log that shows it.
fn escape_names(module: &mut Module) {
    let names = module.functions.values_mut().map(|declaration| &mut declaration.name);
    for name in names.filter(|name| name.contains(char::is_control)) {
        let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
        *name = name.chars().map(shown).collect();
    }
}

/// Counts are kept by function and site. In IR that inlab has printed, an inlined call has the site that it had
/// in another function, and a guarded one shares its site. Each of those becomes a new site of `function`.
fn own_calls(function: &mut Function) {
    let calls = Call::all_in(function, &function.reverse_postorder());
    let mut taken = BTreeSet::new();
    let borrowed: Vec<_> = calls
        .into_iter()
        .filter(|call| call.origin.frame != Frame::ROOT || !taken.insert(call.site))
        .collect();
    let free = (0..).map(Site::at).filter(|site| !taken.contains(site));
    for (call, new) in borrowed.into_iter().zip(free) {
        let (site, origin) = match (call.inst, &mut function.blocks[call.block].terminator) {
            (Some(inst), _) => match &mut function.insts[inst] {
                InstData {
                    op: Op::Call(_, site) | Op::CallIndirect(.., site) | Op::CallRef(_, site),
                    origin,
                    ..
                } => (site, origin),
                _ => continue,
            },
            (None, Terminator { control, origin, .. }) => match control {
                Control::TailCall(_, site)
                | Control::TailCallIndirect(.., site)
                | Control::TailCallRef(_, site) => (site, origin),
                _ => continue,
            },
        };
        (*site, origin.frame) = (new, Frame::ROOT);
    }
}

/// IR can say more than a program may: it also serves Ruby, and describes modules that have other parts.
fn check_runnable(module: &Module) -> Result<()> {
    for function in module.bodies() {
        let (name, function) = (&module.functions[function.id].name, &function);
        ensure!(is_lowered(function), "`{name}` uses Ruby's operations, which run only in a Ruby program");
        let counts = |op: &Op| matches!(op, Op::Count { .. } | Op::CounterGet { .. } | Op::CounterSet { .. });
        if let Some(op) = function.insts.values().map(|inst| inst.op).find(counts) {
            anyhow::bail!("`{name}` uses `{}`, which only a training run may", op.name());
        }
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        ensure!(
            loops.all.values().all(|nested| nested.depth <= MOST_NESTED_LOOPS),
            "`{name}` has loops nested more than {MOST_NESTED_LOOPS} deep"
        );
    }
    let of_signatures = module.signatures.values().flat_map(|each| each.params.iter().chain(&each.results));
    let mut declared = of_signatures.copied().chain(module.globals.values().map(|global| global.ty));
    if let Some(ty) = declared.find(|&ty| is_for_ruby(ty)) {
        bail!("a declaration has the type `{ty}`, which exists only in a Ruby program");
    }
    if let Some(id) = module.defined.keys().next() {
        bail!("{id} is one of GC's types, which IR does not describe in full; run the Wasm module instead");
    }
    if let Some((id, _)) = module
        .globals
        .iter()
        .find(|(id, global)| global.initial.is_none() && !module.initials.contains_key(id))
    {
        bail!("{id} has no initial value, and only functions can be imported");
    }
    if let Some(operator) = module.operators.values().find(|operator| !carried::is_well_formed(operator)) {
        bail!("the code of `{}` is not one Wasm operator", operator.name);
    }
    // Wasm's limits on parameters, locals, tables and sizes hold on every target.
    let encoded = crate::machine::encode(module, &Params::default())?;
    let validated = wasm::validate(&encoded).map_err(|error| match error {
        wasm::Error::Invalid(cause) => anyhow!("{}", cause.message()),
        other => other.into(),
    });
    validated.context("it is beyond the limits of Wasm")
}

fn is_for_ruby(ty: Type) -> bool {
    matches!(ty, Type::Tagged | Type::State)
}

fn is_lowered(function: &Function) -> bool {
    let mut types = function.values.values().map(|&(ty, _)| ty).chain(function.results.iter().copied());
    let mut controls = function.blocks.values().map(|block| block.terminator.control);
    !types.any(is_for_ruby)
        && !controls.any(|control| matches!(control, Control::Unwind | Control::Deopt(_)))
        && !function.insts.values().any(|inst| matches!(inst.op, Op::Ruby(_)))
}
