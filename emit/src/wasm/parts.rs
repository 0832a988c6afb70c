//! Takes a module apart, so that an engine need only compile the parts that differ from another version of it.
//!
//! One part holds the tables, memories, globals and tags, and all others import those. Each *group* holds a few
//! functions. It calls any other through a global of its own, a *link*, so its bytes depend on no other group. The
//! *head* imports all the functions, and has the module's segments and exports.

use std::collections::{BTreeMap, BTreeSet};

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, FunctionSection, GlobalSection,
    GlobalType, HeapType, ImportSection, InstructionSink, Module, RawSection, RefType, SectionId,
    TypeSection,
};
use wasmparser::{
    BlockType, FuncType, FunctionBody, Operator, Parser, Payload, TypeRef, Validator, WasmFeatures,
};

use super::Body;

/// Small functions share about this many groups, since each module has an overhead.
const SHARED_GROUPS: usize = 64;
/// A function has a group to itself from so many bytes on, for each function that the module has.
const ALONE_BYTES_PER_FUNCTION: usize = 2;
/// Every group imports all the state, so there must be little.
const MOST_STATE: usize = 100;

/// A module in parts. They are instantiated in this order, and then each link is set.
pub struct Parts {
    /// It imports nothing, and exports the state.
    pub state: Vec<u8>,
    /// Each imports the state.
    pub groups: Vec<Group>,
    /// It imports the state, and then each function of the module, imported or not.
    pub head: Vec<u8>,
}

/// A module with some of the functions. It exports those, and then its links.
pub struct Group {
    /// The module. A call through a link is `global.get` and `call_ref`, and no other call is by reference.
    pub bytes: Vec<u8>,
    /// The indices of its functions in the whole module.
    pub functions: Vec<u32>,
    /// The same for the functions that its links are for.
    pub links: Vec<u32>,
}

/// What is read of the whole module.
#[derive(Default)]
struct Whole<'a> {
    sections: BTreeMap<u8, &'a [u8]>,
    types: Vec<FuncType>,
    /// The type of each function.
    functions: Vec<u32>,
    imports: Vec<(&'a str, &'a str)>,
    state: Vec<EntityType>,
    bodies: Vec<FunctionBody<'a>>,
}

impl Parts {
    /// The sections of `module` that all its versions share.
    pub fn family(module: &[u8]) -> Vec<&[u8]> {
        let declarations = [SectionId::Type, SectionId::Function, SectionId::Export].map(|id| id as u8);
        let sections = Parser::new(0).parse_all(module).map_while(Result::ok).filter_map(|p| p.as_section());
        sections.filter(|(id, _)| declarations.contains(id)).map(|(_, range)| &module[range]).collect()
    }

    /// Takes `module` apart, unless it has a start function or typed references, imports state, or has code that uses
    /// a segment or takes a reference to a function.
    pub fn of(module: &[u8]) -> Option<Parts> {
        let typed = WasmFeatures::FUNCTION_REFERENCES | WasmFeatures::GC;
        Validator::new_with_features(WasmFeatures::default() - typed).validate_all(module).ok()?;
        let whole = Whole::read(module).filter(|whole| whole.state.len() <= MOST_STATE)?;

        // A function's group follows from its index and its size, so a change to one moves no other.
        let (count, mut groups) = (whole.bodies.len(), BTreeMap::<_, Vec<u32>>::new());
        for (index, body) in (whole.imports.len()..).zip(&whole.bodies) {
            let is_alone = body.as_bytes().len() >= ALONE_BYTES_PER_FUNCTION * count;
            let number = if is_alone { index } else { index / count.div_ceil(SHARED_GROUPS) };
            groups.entry((is_alone, number)).or_default().push(index as u32);
        }
        let groups = groups.into_values().map(|functions| whole.group(functions)).collect::<Option<_>>()?;
        Some(Parts { state: whole.state(), groups, head: whole.head() })
    }
}

impl<'a> Whole<'a> {
    fn read(module: &'a [u8]) -> Option<Self> {
        let (mut whole, convert) = (Whole::default(), &mut RoundtripReencoder);
        for payload in Parser::new(0).parse_all(module) {
            let payload = payload.ok()?;
            whole.sections.extend(payload.as_section().map(|(id, range)| (id, &module[range])));
            match payload {
                Payload::TypeSection(types) => {
                    whole.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>().ok()?
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import.ok()?;
                        let TypeRef::Func(ty) = import.ty else { return None };
                        whole.functions.push(ty);
                        whole.imports.push((import.module, import.name));
                    }
                }
                Payload::FunctionSection(types) => whole.functions.extend(types.into_iter().flatten()),
                Payload::TableSection(tables) => {
                    for table in tables {
                        whole.state.push(convert.table_type(table.ok()?.ty).ok()?.into());
                    }
                }
                Payload::MemorySection(memories) => {
                    for memory in memories {
                        whole.state.push(convert.memory_type(memory.ok()?).ok()?.into());
                    }
                }
                Payload::TagSection(tags) => {
                    for tag in tags {
                        whole.state.push(convert.tag_type(tag.ok()?).ok()?.into());
                    }
                }
                Payload::GlobalSection(globals) => {
                    for global in globals {
                        let ty = Some(global.ok()?.ty).filter(|ty| !ty.content_type.is_reference_type())?;
                        whole.state.push(convert.global_type(ty).ok()?.into());
                    }
                }
                Payload::StartSection { .. } => return None,
                Payload::CodeSectionEntry(body) => whole.bodies.push(body),
                _ => {}
            }
        }
        Some(whole)
    }

    fn copy(&self, sections: &[SectionId], to: &mut Module) {
        for id in sections.iter().map(|&id| id as u8) {
            self.sections.get(&id).map(|data| to.section(&RawSection { id, data }));
        }
    }

    fn state_imports(&self) -> ImportSection {
        let mut imports = ImportSection::new();
        self.state.iter().for_each(|&ty| _ = imports.import("", "", ty));
        imports
    }

    fn state(&self) -> Vec<u8> {
        use SectionId::{Global, Memory, Table, Tag, Type};
        let (mut module, mut exports) = (Module::new(), ExportSection::new());
        self.copy(&[Type, Table, Memory, Tag, Global], &mut module);
        for same_kind in self.state.chunk_by(|a, b| kind(a) == kind(b)) {
            (0..).zip(same_kind).for_each(|(index, ty)| export(&mut exports, kind(ty), index));
        }
        module.section(&exports);
        module.finish()
    }

    fn head(&self) -> Vec<u8> {
        let (mut module, mut imports) = (Module::new(), self.state_imports());
        let names = self.imports.iter().copied().chain(std::iter::repeat(("", "")));
        for ((from, name), &ty) in names.zip(&self.functions) {
            imports.import(from, name, EntityType::Function(ty));
        }
        self.copy(&[SectionId::Type], &mut module);
        module.section(&imports);
        self.copy(&[SectionId::Export, SectionId::Element, SectionId::Data], &mut module);
        module.finish()
    }

    fn group(&self, functions: Vec<u32>) -> Option<Group> {
        let first_link = self.state.iter().filter(|ty| kind(ty) == ExportKind::Global).count() as u32;
        let (mut code, mut links, mut used) = (CodeSection::new(), Vec::new(), BTreeSet::new());
        let mut link_of = BTreeMap::new();
        for &function in &functions {
            let body = &self.bodies[function as usize - self.imports.len()];
            code.raw(&with_calls(body, &mut used, |sink, callee, is_tail| {
                if let Ok(own) = functions.binary_search(&callee) {
                    _ = if is_tail { sink.return_call(own as u32) } else { sink.call(own as u32) };
                    return;
                }
                let link = *link_of.entry(callee).or_insert_with(|| {
                    links.push(callee);
                    links.len() as u32 - 1
                });
                let (sink, ty) = (sink.global_get(first_link + link), self.functions[callee as usize]);
                _ = if is_tail { sink.return_call_ref(ty) } else { sink.call_ref(ty) };
            })?);
        }

        let (mut declared, mut globals, mut exports) =
            (FunctionSection::new(), GlobalSection::new(), ExportSection::new());
        for (index, &function) in (0..).zip(&functions) {
            declared.function(self.functions[function as usize]);
            export(&mut exports, ExportKind::Func, index);
        }
        for (index, &callee) in (first_link..).zip(&links) {
            let heap_type = HeapType::Concrete(self.functions[callee as usize]);
            let val_type = RefType { nullable: true, heap_type }.into();
            globals.global(
                GlobalType { val_type, mutable: true, shared: false },
                &ConstExpr::ref_null(heap_type),
            );
            export(&mut exports, ExportKind::Global, index);
        }
        used.extend(functions.iter().chain(&links).map(|&function| self.functions[function as usize]));
        let mut module = Module::new();
        module.section(&self.types(used)?).section(&self.state_imports());
        module.section(&declared).section(&globals).section(&exports).section(&code);
        Some(Group { bytes: module.finish(), functions, links })
    }

    /// The types that are `used` or that tags have, at their old indices. An engine makes code for each distinct
    /// type, so the gaps repeat one of them.
    fn types(&self, mut used: BTreeSet<u32>) -> Option<TypeSection> {
        used.extend(self.state.iter().filter_map(|ty| match ty {
            EntityType::Tag(tag) => Some(tag.func_type_idx),
            _ => None,
        }));
        let mut section = TypeSection::new();
        for index in used {
            let ty = RoundtripReencoder.func_type(self.types[index as usize].clone()).ok()?;
            (section.len()..=index).for_each(|_| section.ty().func_type(&ty));
        }
        Some(section)
    }
}

/// `body` with what `call` writes in the place of each direct call, given its callee and whether it is a tail call. The
/// types that it mentions are added to `types`.
fn with_calls(
    body: &FunctionBody,
    types: &mut BTreeSet<u32>,
    mut call: impl FnMut(&mut InstructionSink, u32, bool),
) -> Option<Vec<u8>> {
    use Operator::*;
    let (old, start, mut operators) =
        (body.as_bytes(), body.range().start, body.get_operators_reader().ok()?);
    let (mut new, mut copied) = (Vec::with_capacity(old.len()), 0);
    while !operators.eof() {
        let (operator, position) = operators.read_with_offset().ok()?;
        match operator {
            Call { function_index } | ReturnCall { function_index } => {
                new.extend(&old[copied..position - start]);
                copied = operators.original_position() - start;
                call(
                    &mut InstructionSink::new(&mut new),
                    function_index,
                    matches!(operator, ReturnCall { .. }),
                );
            }
            CallIndirect { type_index, .. } | ReturnCallIndirect { type_index, .. } => {
                _ = types.insert(type_index)
            }
            Block { blockty: ty }
            | Loop { blockty: ty }
            | If { blockty: ty }
            | TryTable { try_table: wasmparser::TryTable { ty, .. } } => {
                types.extend(if let BlockType::FuncType(index) = ty { Some(index) } else { None })
            }
            RefFunc { .. } | MemoryInit { .. } | DataDrop { .. } | TableInit { .. } | ElemDrop { .. } => {
                return None;
            }
            _ => {}
        }
    }
    new.extend(&old[copied..]);
    Some(Body { bytes: new, ..Body::default() }).filter(Body::fits_engines).map(|body| body.bytes)
}

fn kind(ty: &EntityType) -> ExportKind {
    match ty {
        EntityType::Table(_) => ExportKind::Table,
        EntityType::Memory(_) => ExportKind::Memory,
        EntityType::Global(_) => ExportKind::Global,
        EntityType::Tag(_) => ExportKind::Tag,
        _ => ExportKind::Func,
    }
}

/// Only the order of exports matters, but their names must differ.
fn export(exports: &mut ExportSection, kind: ExportKind, index: u32) {
    exports.export(&exports.len().to_string(), kind, index);
}
