//! The Wasm modules of translated code. They share one memory, one table of regions, and their routines.

use wasm_encoder::{
    BranchHint, BranchHints, CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, Function, FunctionSection, ImportSection, MemorySection, MemoryType, RefType,
    TableSection, TableType, TypeSection, ValType,
};

use super::body::Body;
use crate::state::Name;

/// How many regions the table has room for.
pub(super) const MOST_REGIONS: u32 = 1 << 12;
/// The type of a routine is the number of its parameters. These two come after them.
pub(super) const REGION_TYPE: u32 = 5;
const ENTER_TYPE: u32 = 6;

const MEMORY: MemoryType =
    MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
const TABLE: TableType = TableType {
    element_type: RefType::FUNCREF,
    table64: false,
    minimum: MOST_REGIONS as u64,
    maximum: Some(MOST_REGIONS as u64),
    shared: false,
};

/// The module that is being written, and what it can import from those before it.
#[derive(Default)]
pub(super) struct Module {
    /// The name, the type and the index of each routine. Those of earlier modules come first.
    routines: Vec<(Name, u32, u32)>,
    imported: usize,
    /// Each function's type, code and hints.
    functions: Vec<(u32, Function, Vec<BranchHint>)>,
    /// The indices of its regions.
    regions: Vec<u32>,
    first_region: u32,
}

impl Module {
    pub fn routine(&self, name: Name) -> Option<u32> {
        self.routines.iter().find(|routine| routine.0 == name).map(|routine| routine.2)
    }

    pub fn add_routine(&mut self, name: Name, parameters: u32, body: Body) -> u32 {
        let index = self.add(parameters, body.finish(parameters, 0));
        self.routines.push((name, parameters, index));
        index
    }

    /// The place in the table of the next region.
    pub fn next_region(&self) -> u32 {
        self.first_region + self.regions.len() as u32
    }

    pub fn add_region(&mut self, function: (Function, Vec<BranchHint>)) {
        let index = self.add(REGION_TYPE, function);
        self.regions.push(index);
    }

    fn add(&mut self, ty: u32, (function, hints): (Function, Vec<BranchHint>)) -> u32 {
        self.functions.push((ty, function, hints));
        (self.imported + self.functions.len() - 1) as u32
    }

    /// Gives its bytes, and begins the next module.
    pub fn finish(&mut self) -> Vec<u8> {
        let (mut imports, mut exports) = (ImportSection::new(), ExportSection::new());
        imports.import("", "memory", MEMORY).import("", "table", TABLE);
        for (position, (name, ty, index)) in self.routines.iter_mut().enumerate() {
            let name = &format!("{} {}", name.0, name.1);
            if position < self.imported {
                imports.import("", name, EntityType::Function(*ty));
            } else {
                exports.export(name, ExportKind::Func, std::mem::replace(index, position as u32));
            }
        }
        let mut elements = ElementSection::new();
        let first = ConstExpr::i32_const(self.first_region as i32);
        elements.active(None, &first, Elements::Functions(self.regions.as_slice().into()));
        let (mut functions, mut hints, mut code) =
            (FunctionSection::new(), BranchHints::new(), CodeSection::new());
        for (position, (ty, function, own_hints)) in self.functions.drain(..).enumerate() {
            functions.function(ty);
            hints.function_hints((self.imported + position) as u32, own_hints);
            code.function(&function);
        }
        (self.imported, self.first_region) = (self.routines.len(), self.next_region());
        self.regions.clear();

        let mut module = wasm_encoder::Module::new();
        module.section(&types()).section(&imports).section(&functions).section(&exports);
        module.section(&elements).section(&hints).section(&code);
        module.finish()
    }
}

/// The module that has the memory, the table, and `enter`.
pub(super) fn first(enter: &Function) -> Vec<u8> {
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0).export("table", ExportKind::Table, 0);
    exports.export("enter", ExportKind::Func, 0);
    let mut module = wasm_encoder::Module::new();
    module.section(&types()).section(FunctionSection::new().function(ENTER_TYPE));
    module.section(TableSection::new().table(TABLE)).section(MemorySection::new().memory(MEMORY));
    module.section(&exports).section(CodeSection::new().function(enter));
    module.finish()
}

fn types() -> TypeSection {
    let mut types = TypeSection::new();
    for parameters in 0..REGION_TYPE {
        types.ty().function(vec![ValType::I64; parameters as usize], [ValType::I64]);
    }
    types.ty().function([ValType::I32, ValType::I64], []);
    types.ty().function([], []);
    types
}
