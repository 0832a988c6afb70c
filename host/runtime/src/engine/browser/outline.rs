//! What a module declares, read without its code.

use inlab_guest_ir::ir::{Signature, Type};
use wasmparser::{
    CompositeInnerType, ExternalKind, FuncType, MemoryType, Parser, Payload, TableType, TypeRef, ValType,
};

/// Functions, tables and memories are listed by their indices, so the imported ones come first.
#[derive(Default)]
pub(super) struct Outline {
    /// `None` stands for a struct or an array.
    pub types: Vec<Option<FuncType>>,
    /// The module, name and type of each.
    pub imports: Vec<(String, String, TypeRef)>,
    /// The index of each one's type.
    pub functions: Vec<u32>,
    pub imported_functions: u32,
    pub tables: Vec<TableType>,
    pub imported_tables: usize,
    pub memories: Vec<MemoryType>,
    pub exports: Vec<(String, ExternalKind, u32)>,
}

impl Outline {
    pub fn of(wasm: &[u8]) -> wasmparser::Result<Outline> {
        let mut outline = Outline::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(groups) => {
                    for group in groups {
                        outline.types.extend(group?.into_types().map(|ty| match ty.composite_type.inner {
                            CompositeInnerType::Func(function) => Some(function),
                            _ => None,
                        }));
                    }
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        outline.import(import?);
                    }
                }
                Payload::FunctionSection(functions) => {
                    outline.functions.extend(functions.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
                Payload::TableSection(tables) => {
                    for table in tables {
                        outline.tables.push(table?.ty);
                    }
                }
                Payload::MemorySection(memories) => {
                    outline.memories.extend(memories.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        outline.exports.push((export.name.into(), export.kind, export.index));
                    }
                }
                Payload::CodeSectionStart { .. } => break,
                _ => {}
            }
        }
        Ok(outline)
    }

    fn import(&mut self, import: wasmparser::Import) {
        match import.ty {
            TypeRef::Func(ty) => self.functions.push(ty),
            TypeRef::Table(ty) => self.tables.push(ty),
            TypeRef::Memory(ty) => self.memories.push(ty),
            _ => {}
        }
        (self.imported_functions, self.imported_tables) = (self.functions.len() as u32, self.tables.len());
        self.imports.push((import.module.into(), import.name.into(), import.ty));
    }

    /// The function type with this index.
    pub fn function_type(&self, ty: u32) -> &FuncType {
        self.types[ty as usize].as_ref().expect("the module is valid")
    }

    /// The same as the seam shows it.
    pub fn signature(&self, ty: u32) -> Signature {
        let convert = |types: &[ValType]| {
            let one = |ty: &ValType| match ty {
                ValType::I32 => Type::I32,
                ValType::I64 => Type::I64,
                ValType::F32 => Type::F32,
                ValType::F64 => Type::F64,
                _ => Type::FuncRef,
            };
            types.iter().map(one).collect()
        };
        let ty = self.function_type(ty);
        Signature { params: convert(ty.params()), results: convert(ty.results()) }
    }
}
