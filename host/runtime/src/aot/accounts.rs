//! What each function of a compiled module cost, in a form that two compilations can be compared in.

use std::collections::BTreeMap;

use inlab_emit::wasm::{self, FunctionIndices};
use inlab_guest_ir::ir::{Body, FuncId};

use super::Compiled;
use crate::machine::{CodeCosts, Costs};
use crate::trace::Account;

impl Compiled<'_> {
    /// The account of each function that has code, given the `costs` of a run.
    pub(super) fn accounts(&self, costs: &Costs) -> anyhow::Result<BTreeMap<FuncId, Account>> {
        let indices = FunctionIndices::new(&self.module);
        let order = indices.order();
        let defined =
            order.iter().filter(|&&id| !matches!(self.module.functions[id].body, Body::Import { .. }));
        let account = |(&id, body): (&FuncId, wasm::Summary)| {
            let references = body.references.iter().map(|&index| order[index as usize]).collect();
            let (fuel, is_removed) = (costs.get(&id).map_or(0, CodeCosts::total), self.removed.contains(&id));
            (id, Account { fuel, bytes: body.bytes, hash: body.hash, references, is_removed })
        };
        Ok(defined.zip(wasm::summaries(&self.wasm)?).map(account).collect())
    }
}
