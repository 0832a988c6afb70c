//! Turns some of a module's imported functions into its own.

use std::collections::BTreeMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{CodeSection, FunctionSection, ImportSection};
use wasmparser::{Parser, TypeRef};

use super::rewrite::is_about_code;
use super::{Body, Error};

type Reencoded<T> = Result<T, reencode::Error<Infallible>>;

/// A module in which each import of `bodies`, by its index, is defined with that body, which may call nothing.
/// They become its first functions. Only the indices of imports change, and this gives the new one of each.
pub fn define_imports(
    original: &[u8],
    bodies: &BTreeMap<u32, Body>,
    imports: u32,
) -> Result<(Vec<u8>, Vec<u32>), Error> {
    let mut order: Vec<u32> = (0..imports).collect();
    order.sort_by_key(|index| bodies.contains_key(index));
    let mut indices = order.clone();
    (0..).zip(order).for_each(|(new, old)| indices[old as usize] = new);

    let mut definer = Definer { bodies, indices, types: Vec::new() };
    let mut out = wasm_encoder::Module::new();
    (definer.parse_core_module(&mut out, Parser::new(0), original))
        .map_err(|error| Error::Malformed(error.to_string()))?;
    Ok((out.finish(), definer.indices))
}

struct Definer<'b> {
    bodies: &'b BTreeMap<u32, Body>,
    indices: Vec<u32>,
    /// The type of each import that has been dropped.
    types: Vec<u32>,
}

impl Reencode for Definer<'_> {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Reencoded<u32> {
        Ok(self.indices.get(function as usize).copied().unwrap_or(function))
    }

    fn parse_custom_section(
        &mut self,
        out: &mut wasm_encoder::Module,
        section: wasmparser::CustomSectionReader,
    ) -> Reencoded<()> {
        if is_about_code(section.name()) { Ok(()) } else { utils::parse_custom_section(self, out, section) }
    }

    fn parse_import_section(
        &mut self,
        out: &mut ImportSection,
        section: wasmparser::ImportSectionReader,
    ) -> Reencoded<()> {
        let mut functions = 0..;
        for import in section.into_imports() {
            let import = import?;
            match import.ty {
                TypeRef::Func(ty) | TypeRef::FuncExact(ty)
                    if functions.next().is_some_and(|index| self.bodies.contains_key(&index)) =>
                {
                    self.types.push(ty);
                }
                _ => self.parse_import(out, import)?,
            }
        }
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        out: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader,
    ) -> Reencoded<()> {
        self.types.iter().for_each(|&ty| _ = out.function(ty));
        utils::parse_function_section(self, out, section)
    }

    fn parse_code_section(
        &mut self,
        out: &mut CodeSection,
        section: wasmparser::CodeSectionReader,
    ) -> Reencoded<()> {
        self.bodies.values().for_each(|body| _ = out.raw(&body.bytes));
        utils::parse_code_section(self, out, section)
    }
}
