//! Rewrites a module so that a browser runs it exactly as wasmtime would.
//!
//! Its memories become parts of inlab's own, and the `body` of each function gains what a browser lacks.
//! Imports and exports are named by their places, so that the script can take them as lists.

mod body;

use std::convert::Infallible;

use anyhow::{Context, Result, bail};
use inlab_guest_ir::ir::PAGE_BYTES;
use inlab_guest_ir::params::FuelModel;
use rustc_hash::FxHashMap;
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, DataSection, ElementSection, EntityType, ExportKind, ExportSection,
    GlobalSection, ImportSection, RawSection, Section, StartSection, TableSection, TypeSection, ValType,
};
use wasmparser::{
    DataKind, ExternalKind, Operator, Parser, Payload, TypeRef, ValidPayload, Validator, WasmFeatures,
};

use super::cells::service;
use super::memories::Place;
use super::outline::Outline;
use super::traps;
use crate::stop::Stop;

/// What wasmtime runs, but for relaxed SIMD, whose results a browser leaves to the CPU.
pub(super) const FEATURES: WasmFeatures =
    WasmFeatures::WASM3.union(WasmFeatures::THREADS).difference(WasmFeatures::RELAXED_SIMD);

/// All that the rewritten module depends on, beside the original.
#[derive(PartialEq, Eq)]
pub(super) struct Plan {
    /// Where each of its memories lies.
    pub places: Vec<Place>,
    pub fuel: FuelModel,
    /// Whether it may trap, and so needs its accesses checked. inlab's own code stays within its memory.
    pub is_checked: bool,
    /// Whether its calls move on to further stacks.
    pub is_deep: bool,
}

/// The module that the browser is given.
pub(super) fn module(wasm: &[u8], outline: &Outline, plan: &Plan) -> Result<Vec<u8>, Stop> {
    let imports_global = |import: &&(_, _, TypeRef)| matches!(import.2, TypeRef::Global(_));
    let globals = outline.imports.iter().filter(imports_global).map(|_| None).collect();
    let (types, block_types, sections) = Default::default();
    let rewriter = Rewriter { outline, plan, types, block_types, globals, sections };
    rewriter.finish(wasm).map_err(|error| {
        error
            .downcast()
            .unwrap_or_else(|error| error.context("a browser cannot run this module exactly").into())
    })
}

struct Rewriter<'a> {
    outline: &'a Outline,
    plan: &'a Plan,
    types: TypeSection,
    /// The types that have been added for blocks, by their results.
    block_types: FxHashMap<Vec<ValType>, u32>,
    /// The first value of each global, if it is a known integer.
    globals: Vec<Option<u64>>,
    /// All that follows the imports.
    sections: Vec<u8>,
}

impl Reencode for Rewriter<'_> {
    type Error = Infallible;

    /// The module's own functions come after the new imports.
    fn function_index(&mut self, index: u32) -> Result<u32, reencode::Error> {
        let added = if index < self.service() { 0 } else { 1 + self.movable().len() as u32 };
        Ok(index + added)
    }

    fn mem_arg(&mut self, access: wasmparser::MemArg) -> Result<wasm_encoder::MemArg, reencode::Error> {
        let offset = self.plan.places[access.memory as usize].address + access.offset;
        Ok(wasm_encoder::MemArg { offset, align: access.align.into(), memory_index: 0 })
    }
}

impl Rewriter<'_> {
    /// The index of the function behind [`service`].
    fn service(&self) -> u32 {
        self.outline.imported_functions
    }

    /// The functions that have an import each, after that one, which calls them on a new stack.
    fn movable(&self) -> std::ops::Range<u32> {
        self.service()..if self.plan.is_deep { self.outline.functions.len() as u32 } else { self.service() }
    }

    fn finish(mut self, wasm: &[u8]) -> Result<Vec<u8>> {
        let (mut validator, mut code) = (Validator::new_with_features(FEATURES), CodeSection::new());
        let bodies = self.outline.functions.len() as u32 - self.outline.imported_functions;
        for payload in Parser::new(0).parse_all(wasm) {
            let payload = payload?;
            let ValidPayload::Func(function, body) = validator.payload(&payload)? else {
                self.section(payload, wasm)?;
                continue;
            };
            code.raw(&body::rewrite(&mut self, function.into_validator(Default::default()), &body)?);
            if code.len() == bodies {
                code.append_to(&mut self.sections);
            }
        }
        let (imports, mut head) = (self.imports()?, wasm_encoder::Module::new());
        head.section(&self.types).section(&imports);
        Ok([head.finish(), self.sections].concat())
    }

    fn section(&mut self, payload: Payload, wasm: &[u8]) -> Result<()> {
        let mut bytes = Vec::new();
        match payload {
            Payload::TypeSection(types) => {
                let mut section = TypeSection::new();
                self.parse_type_section(&mut section, types)?;
                self.types = section;
            }
            Payload::FunctionSection(_) | Payload::TagSection(_) | Payload::DataCountSection { .. } => {
                let (id, range) = payload.as_section().expect("it is one");
                RawSection { id, data: &wasm[range] }.append_to(&mut bytes);
            }
            Payload::TableSection(tables) => {
                let mut section = TableSection::new();
                self.parse_table_section(&mut section, tables)?;
                section.append_to(&mut bytes);
            }
            Payload::GlobalSection(globals) => {
                let mut section = GlobalSection::new();
                for global in globals {
                    let global = global?;
                    self.globals.push(self.evaluate(&global.init_expr));
                    self.parse_global(&mut section, global)?;
                }
                section.append_to(&mut bytes);
            }
            Payload::ExportSection(_) => self.exports()?.append_to(&mut bytes),
            Payload::StartSection { func, .. } => {
                StartSection { function_index: self.function_index(func)? }.append_to(&mut bytes);
            }
            Payload::ElementSection(elements) => {
                let mut section = ElementSection::new();
                self.parse_element_section(&mut section, elements)?;
                section.append_to(&mut bytes);
            }
            Payload::DataSection(segments) => self.data(segments)?.append_to(&mut bytes),
            _ => {}
        }
        self.sections.append(&mut bytes);
        Ok(())
    }

    fn imports(&mut self) -> Result<ImportSection> {
        let mut section = ImportSection::new();
        for &(.., ty) in self.outline.imports.iter().filter(|import| !matches!(import.2, TypeRef::Memory(_)))
        {
            section.import("given", &section.len().to_string(), self.entity_type(ty)?);
        }
        self.types.ty().function([ValType::I64; service::PARAMS], [ValType::I64]);
        section.import("given", &section.len().to_string(), EntityType::Function(self.next_type()));
        for function in self.movable() {
            let ty = EntityType::Function(self.outline.functions[function as usize]);
            section.import("moved", &format!("function {function}"), ty);
        }
        let memory = wasm_encoder::MemoryType {
            minimum: 0,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        section.import("inlab", "memory", memory);
        Ok(section)
    }

    fn exports(&mut self) -> Result<ExportSection> {
        let mut section = ExportSection::new();
        for (place, &(_, kind, index)) in self.outline.exports.iter().enumerate() {
            if kind != ExternalKind::Memory {
                section.export(
                    &place.to_string(),
                    self.export_kind(kind)?,
                    self.external_index(kind, index)?,
                );
            }
        }
        for function in self.movable() {
            section.export(&format!("function {function}"), ExportKind::Func, self.function_index(function)?);
        }
        Ok(section)
    }

    fn data(&mut self, segments: wasmparser::DataSectionReader) -> Result<DataSection> {
        let mut section = DataSection::new();
        for segment in segments {
            let segment = segment?;
            let bytes = segment.data.iter().copied();
            let DataKind::Active { memory_index, offset_expr } = segment.kind else {
                section.passive(bytes);
                continue;
            };
            let ty = self.outline.memories[memory_index as usize];
            let offset = self.evaluate(&offset_expr).context("the offset of a data segment is imported")?;
            let offset = if ty.memory64 { offset } else { (offset as u32).into() };
            if offset.saturating_add(bytes.len() as u64) > ty.initial * u64::from(PAGE_BYTES) {
                bail!(traps::out_of_bounds());
            }
            let address = self.plan.places[memory_index as usize].address + offset;
            section.active(0, &ConstExpr::i32_const(address as i32), bytes);
        }
        Ok(section)
    }

    /// The value of a constant expression of integers. Only the low half of an `i32` is right.
    fn evaluate(&self, expression: &wasmparser::ConstExpr) -> Option<u64> {
        use Operator::*;
        let mut stack = Vec::new();
        for operator in expression.get_operators_reader() {
            let mut combine = |how: fn(u64, u64) -> u64| stack.pop().and_then(|b| Some(how(stack.pop()?, b)));
            let value = match operator.ok()? {
                I32Const { value } => value as u64,
                I64Const { value } => value as u64,
                GlobalGet { global_index } => self.globals[global_index as usize]?,
                I32Add | I64Add => combine(u64::wrapping_add)?,
                I32Sub | I64Sub => combine(u64::wrapping_sub)?,
                I32Mul | I64Mul => combine(u64::wrapping_mul)?,
                End => break,
                _ => return None,
            };
            stack.push(value);
        }
        stack.pop()
    }

    fn next_type(&self) -> u32 {
        (self.outline.types.len() + self.block_types.len()) as u32
    }

    /// The type of a block that gives `results`.
    fn block_giving(&mut self, results: &[wasmparser::ValType]) -> Result<BlockType> {
        let (results, next) = (self.val_types(results.to_vec())?, self.next_type());
        Ok(match results[..] {
            [] => BlockType::Empty,
            [only] => BlockType::Result(only),
            _ => BlockType::FunctionType(*self.block_types.entry(results).or_insert_with_key(|results| {
                self.types.ty().function([], results.iter().copied());
                next
            })),
        })
    }
}
