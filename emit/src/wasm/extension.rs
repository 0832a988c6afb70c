//! A small module that adds functions to a running instance. It imports only what they refer to.

use inlab_guest_ir::ir::{Control, FuncId, Function, Module, Op, Origin, SigId, Signature, TableId};
use rustc_hash::FxHashMap;
use wasm_encoder::{
    EntityType, ExportKind, ExportSection, FunctionSection, GlobalType, ImportSection, TypeSection,
};

use super::module::{Bodies, global_type, memory_type, table_type};
use super::operators::{add_type, value_type};
use super::template::{Constant, Template};
use super::{Indices, body};

/// What an extension imports, in this order.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// These functions.
    pub functions: Vec<FuncId>,
    /// Table 0.
    pub table: bool,
    /// The memory.
    pub memory: bool,
    /// This many of the first globals.
    pub globals: u32,
    /// An immutable global for each of these.
    pub constants: Vec<Constant>,
}

/// Where an extension's constants are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constants {
    /// In the code.
    Inline,
    /// Among its imports, so that like functions give the same bytes. It then has no origins.
    Imported,
}

/// An encoded extension. It exports its functions in order.
#[derive(Clone, Debug)]
pub struct Extension {
    /// The module.
    pub bytes: Vec<u8>,
    /// What it imports.
    pub needs: Needs,
    /// The size of its function bodies, with the constants in them.
    pub code_bytes: u64,
    /// The [`Body::origins`](super::Body::origins) of each.
    pub origins: Vec<Vec<(u32, Origin)>>,
}

#[derive(Default)]
struct Numbering {
    functions: FxHashMap<FuncId, u32>,
    signatures: FxHashMap<SigId, u32>,
}

impl Indices for Numbering {
    fn function(&self, id: FuncId) -> u32 {
        self.functions[&id]
    }

    fn signature(&self, id: SigId) -> u32 {
        self.signatures[&id]
    }
}

impl Extension {
    /// Encodes `functions` for an instance of `module`, whose function bodies are not looked at. `signature_of`
    /// knows the other functions that may be called; the error is a callee that it does not know.
    pub fn new<'s>(
        module: &Module,
        functions: &[&Function],
        constants: Constants,
        signature_of: impl Fn(FuncId) -> Option<&'s Signature>,
    ) -> Result<Self, FuncId> {
        let (mut needs, indirect) = references(module, functions);
        let ids = needs.functions.iter().copied().chain(functions.iter().map(|function| function.id));
        let mut numbering = Numbering { functions: ids.zip(0..).collect(), ..Numbering::default() };
        let mut types = TypeSection::new();
        let mut known_types = FxHashMap::default();
        let mut type_index = |signature: &Signature| {
            *known_types.entry(signature.clone()).or_insert_with(|| {
                add_type(&mut types, signature);
                types.len() - 1
            })
        };
        numbering.signatures =
            indirect.into_iter().map(|id| (id, type_index(&module.signatures[id]))).collect();

        let mut imports = ImportSection::new();
        for &id in &needs.functions {
            imports.import("", "", EntityType::Function(type_index(signature_of(id).ok_or(id)?)));
        }
        if needs.table {
            imports.import("", "", table_type(module.tables[TableId::at(0)]));
        }
        if let Some(limits) = module.memory {
            imports.import("", "", memory_type(limits));
        }
        for global in module.globals.values().take(needs.globals as usize) {
            imports.import("", "", global_type(global));
        }

        let (mut declarations, mut exports) = (FunctionSection::new(), ExportSection::new());
        let (mut code, mut code_bytes, mut origins) = (Bodies::default(), 0, Vec::new());
        let mut template = Template::new(needs.globals);
        for function in functions {
            let (index, mut body) = (numbering.function(function.id), body(function, &numbering));
            declarations.function(type_index(&function.signature()));
            exports.export(&index.to_string(), ExportKind::Func, index);
            code_bytes += body.bytes.len() as u64;
            if constants == Constants::Imported {
                body = template.generalize(&body).expect("an emitted body can be read");
            }
            code.push(index, &body);
            origins.push(body.origins);
        }
        needs.constants = template.constants;
        for &(ty, _) in &needs.constants {
            imports.import("", "", GlobalType { val_type: value_type(ty), mutable: false, shared: false });
        }
        let mut out = wasm_encoder::Module::new();
        out.section(&types).section(&imports).section(&declarations).section(&exports);
        code.finish(&mut out);
        Ok(Extension { bytes: out.finish(), needs, code_bytes, origins })
    }
}

/// What `functions` need from outside, and the types of their indirect calls.
pub(super) fn references(module: &Module, functions: &[&Function]) -> (Needs, Vec<SigId>) {
    let mut needs = Needs { memory: module.memory.is_some(), ..Needs::default() };
    let mut indirect = Vec::new();
    for function in functions {
        for block in function.reverse_postorder().into_iter().map(|block| &function.blocks[block]) {
            for &inst in &block.insts {
                match function.insts[inst].op {
                    Op::Call(callee, _) => needs.functions.push(callee),
                    Op::CallIndirect(_, signature, _) => indirect.push(signature),
                    Op::GlobalGet(id) | Op::GlobalSet(id) => {
                        needs.globals = needs.globals.max(id.as_u32() + 1)
                    }
                    Op::TableGet(_) | Op::TableSet(_) | Op::TableSize(_) => needs.table = true,
                    _ => {}
                }
            }
            match block.terminator.control {
                Control::TailCall(callee, _) => needs.functions.push(callee),
                Control::TailCallIndirect(_, signature, _) => indirect.push(signature),
                _ => {}
            }
        }
    }
    let mut own: Vec<FuncId> = functions.iter().map(|function| function.id).collect();
    own.sort_unstable();
    needs.functions.sort_unstable();
    needs.functions.dedup();
    needs.functions.retain(|id| own.binary_search(id).is_err());
    needs.table |= !indirect.is_empty();
    (needs, indirect)
}
