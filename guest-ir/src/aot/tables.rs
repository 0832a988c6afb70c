//! What the entries of tables are known to hold.
//!
//! Wasm cannot compare functions, so a guard compares the index. That is enough for a table that nothing writes.
//! A table that the IR writes gets a global which says whether it still holds what its segments put there, and
//! guards test that too. Nothing is known about a table that the host can reach.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::References;
use crate::analysis::Survey;
use crate::ir::{Builder, FuncId, Function, Global, GlobalId, Module, Op, TableId, Type};

/// What a module's IR does not say about it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outside {
    /// The tables whose entries may be set by something other than segments at known places and the IR.
    pub open_tables: Vec<TableId>,
    /// The functions that initial values refer to.
    pub referenced: Vec<FuncId>,
    /// Those of them that are in vtables.
    pub references: References,
}

pub struct Tables {
    /// What is known about the other places that hold functions.
    pub references: References,
    open: Vec<TableId>,
    entries: BTreeMap<(TableId, u32), Option<FuncId>>,
    /// For each table that is written: the global that is 1 until then.
    intact: BTreeMap<TableId, GlobalId>,
    writers: Vec<FuncId>,
}

impl Tables {
    /// Reads the segments of `module`, and gives it a flag for each table that is written.
    pub fn prepare(module: &mut Module, survey: &Survey, outside: &Outside) -> Self {
        let open = &outside.open_tables;
        let mut tables = Tables {
            references: outside.references.clone(),
            open: open.clone(),
            entries: BTreeMap::new(),
            intact: BTreeMap::new(),
            writers: Vec::new(),
        };
        for segment in module.elements.values() {
            if let Some((table, start)) = segment.place {
                tables
                    .entries
                    .extend((start..=u32::MAX).zip(&segment.items).map(|(at, &item)| ((table, at), item)));
            }
        }
        for id in module.functions.keys() {
            let written = survey.ops(id).iter().filter_map(|op| op.written_table());
            for table in written.filter(|table| !open.contains(table)) {
                let flag = || module.globals.push(Global { ty: Type::I32, mutable: true, initial: Some(1) });
                tables.intact.entry(table).or_insert_with(flag);
                tables.writers.push(id);
            }
        }
        tables
    }

    /// Makes each write to a table in `function` clear that table's flag.
    pub fn watch(&self, mut function: Function) -> Function {
        if self.is_writer(function.id) {
            clear_flags(&mut function, |op| self.intact_flag(op.written_table()?));
        }
        function
    }

    pub fn is_open(&self, table: TableId) -> bool {
        self.open.contains(&table)
    }

    /// The function that an entry holds as long as its table is intact.
    pub fn entry(&self, table: TableId, index: u32) -> Option<FuncId> {
        *self.entries.get(&(table, index)).filter(|_| !self.is_open(table))?
    }

    /// The global that says whether `table` is intact, unless it always is.
    pub fn intact_flag(&self, table: TableId) -> Option<GlobalId> {
        self.intact.get(&table).copied()
    }

    /// Whether the function must clear a flag.
    pub fn is_writer(&self, id: FuncId) -> bool {
        self.writers.binary_search(&id).is_ok()
    }
}

fn clear_flags(function: &mut Function, mut flag_of: impl FnMut(Op) -> Option<GlobalId>) {
    for block in function.reverse_postorder() {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(flag) = flag_of(function.insts[inst].op) {
                let mut b = Builder::new(function, block, function.insts[inst].origin);
                let zero = b.i32(0);
                b.effect(Op::GlobalSet(flag), &[zero]);
            }
            function.blocks[block].insts.push(inst);
        }
    }
}
