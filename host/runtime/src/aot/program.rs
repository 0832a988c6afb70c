//! A Wasm or IR program as it was read, and the Wasm modules that are made from it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use cranelift_entity::SecondaryMap;
use inlab_emit::wasm::{self, FunctionIndices, Indices, Rewrite};
use inlab_frontend::wasm::{Lifted, Original};
use inlab_guest_ir::aot::Outside;
use inlab_guest_ir::ir::{Body, Control, FuncId, Function, Module, Op, Type};
use inlab_guest_ir::params::Params;

use super::intrinsics;
use crate::machine::portable;

/// A program before compilation.
#[derive(Clone, Debug)]
pub struct Program {
    /// The name of its file, for reports.
    pub(super) name: String,
    /// Its IR.
    pub module: Module,
    /// The file's contents; for Wasm text, the binary that it stands for.
    pub(super) bytes: Vec<u8>,
    /// For Wasm: what each body that has IR was like.
    pub(super) originals: Option<SecondaryMap<FuncId, Original>>,
    pub(super) outside: Outside,
    /// Why only the `wasm` target can run it.
    pub(super) unsupported: Option<String>,
}

impl Program {
    /// Reads a `.wasm`, `.wat` or `.ir` file.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Self::read_template(path, &[])
    }

    /// The same, after replacing each of these placeholders in the file's text.
    pub fn read_template(path: &Path, values: &[(String, String)]) -> anyhow::Result<Self> {
        let mut source = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        for (placeholder, value) in values {
            let text = str::from_utf8(&source).ok().filter(|text| !text.contains('\0'));
            let text =
                text.with_context(|| format!("{} is not text, as a template must be", path.display()))?;
            source = text.replace(placeholder, value).into();
        }
        let program = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ir")) {
            Self::from_ir(source, path)?
        } else {
            Self::lift(&source, Some(path)).with_context(|| path.display().to_string())?
        };
        Ok(Program { name: path.file_name().unwrap_or_default().to_string_lossy().into(), ..program })
    }

    /// Reads Wasm, in binary or in text.
    pub fn from_wasm(source: &[u8]) -> anyhow::Result<Self> {
        Self::lift(source, None)
    }

    fn lift(source: &[u8], path: Option<&Path>) -> anyhow::Result<Self> {
        Ok(intrinsics::resolve_wasm(inlab_frontend::wasm::read(source, path)?)?.into())
    }

    fn from_ir(source: Vec<u8>, path: &Path) -> anyhow::Result<Self> {
        let text = String::from_utf8(source).with_context(|| format!("{} is not text", path.display()))?;
        let mut module =
            inlab_guest_ir::text::parse(&text).map_err(|error| anyhow!("{}:{error}", path.display()))?;
        intrinsics::resolve(&mut module);
        for declaration in module.functions.values_mut() {
            if let Body::Ir(function) = &mut declaration.body {
                function.compact();
                if !is_lowered(function) {
                    bail!(
                        "{}: `{}` uses Ruby's operations, which run only in a Ruby program",
                        path.display(),
                        declaration.name
                    );
                }
            }
        }
        let bytes = module.to_string().into_bytes();
        Ok(Program {
            name: String::new(),
            module,
            bytes,
            originals: None,
            outside: Outside::default(),
            unsupported: None,
        })
    }

    /// Whether it is a command, which can run with no `--invoke`.
    pub fn is_command(&self) -> bool {
        self.module.exports.iter().any(|(name, _)| name == super::execute::START)
    }

    /// The functions that stay as they are because the IR lacks something, each with the name of that feature.
    pub fn opaque(&self) -> impl Iterator<Item = (&str, &str)> {
        self.module.functions.values().filter_map(|declaration| match &declaration.body {
            Body::Opaque(feature) => Some((declaration.name.as_str(), feature.as_str())),
            _ => None,
        })
    }

    /// The program as a Wasm module, before any change.
    pub fn wasm(&self, params: &Params) -> anyhow::Result<Vec<u8>> {
        if self.originals.is_some() {
            return Ok(self.bytes.clone());
        }
        Ok(crate::machine::encode(&self.module, params)?)
    }

    /// The same with new `bodies`, and with whatever `changed` has added to the program's types, tables and globals.
    pub(super) fn rewritten(
        &self,
        changed: &Module,
        bodies: BTreeMap<FuncId, wasm::Body>,
        params: &Params,
    ) -> anyhow::Result<Vec<u8>> {
        let (old, indices) = (&self.module, FunctionIndices::new(&self.module));
        let rewrite = Rewrite {
            bodies: bodies.into_iter().map(|(id, body)| (indices.function(id), body)).collect(),
            signatures: changed.signatures.values().skip(old.signatures.len()).cloned().collect(),
            tables: changed.tables.values().skip(old.tables.len()).copied().collect(),
            globals: changed.globals.values().skip(old.globals.len()).cloned().collect(),
            ..Rewrite::default()
        };
        Ok(rewrite.apply(&self.wasm(params)?)?)
    }

    /// Encodes functions for [`Program::rewritten`].
    pub(super) fn encoder(&self, params: &Params) -> impl Fn(&Function) -> wasm::Body {
        let indices = FunctionIndices::new(&self.module);
        move |function| wasm::body(&portable(function, params), &indices)
    }
}

impl From<Lifted> for Program {
    fn from(Lifted { bytes, module, originals, outside, unsupported }: Lifted) -> Self {
        Program { name: String::new(), module, bytes, originals: Some(originals), outside, unsupported }
    }
}

fn is_lowered(function: &Function) -> bool {
    let mut types = function.values.values().map(|&(ty, _)| ty).chain(function.results.iter().copied());
    let mut controls = function.blocks.values().map(|block| block.terminator.control);
    !types.any(|ty| matches!(ty, Type::Tagged | Type::State))
        && !controls.any(|control| matches!(control, Control::Catch | Control::Unwind | Control::Deopt(_)))
        && !function.insts.values().any(|inst| matches!(inst.op, Op::Ruby(_)))
}
