//! One compilation as IR, Wasm, x86-64 and s390x, each line tied to the calls that it came through.

use std::collections::BTreeMap;

use anyhow::Context;
use inlab_emit::listing::{Annotations, Listing};
use inlab_emit::native::{Image, Options};
use inlab_emit::wasm::{self, FunctionIndices};
use inlab_guest_ir::bitpermute;
use inlab_guest_ir::ir::{Body, FuncId, Function, Module, Origin, Position};
use inlab_guest_ir::observer::Stage;
use inlab_runtime::trace::{Compilation, Trace};
use inlab_runtime::{Target, aot, machine, ruby};
use serde::Serialize;

use super::file::{Chains, MainFile};
use super::graph::{self, Line};
use crate::explain::Explainer;

const MOST_LINES: usize = 2_500;

/// One form of the code.
#[derive(Serialize)]
pub(super) struct Pane {
    title: &'static str,
    lines: Vec<Line>,
}

type Lines = Vec<(String, Option<Origin>)>;

pub(super) fn panes(
    explainer: &Explainer,
    compilation: &Compilation,
    file: &MainFile,
    chains: &mut Chains,
) -> anyhow::Result<Vec<Pane>> {
    let lowered = compilation.at_or_after(Stage::Lowered).context("a compilation ends with its code")?;
    let mut pane = |title, function: &Function, lines: anyhow::Result<Lines>| {
        let mut lines = lines.unwrap_or_else(|why| vec![(format!("not shown: {why}"), None)]);
        if lines.len() > MOST_LINES {
            let notice = format!("… and {} more lines, which `inlab emit` prints", lines.len() - MOST_LINES);
            lines.splice(MOST_LINES.., [(notice, None)]);
        }
        let lines = lines.into_iter().map(|(text, origin)| {
            (text, chains.number(origin.map_or(Vec::new(), |origin| file.chain(function, origin))))
        });
        Pane { title, lines: lines.collect() }
    };
    let optimized = compilation.at_or_after(Stage::Optimized).unwrap_or(lowered);
    let (module, id) = alone_in_a_module(explainer, compilation, lowered)?;
    Ok(vec![
        pane("IR", optimized, Ok(ir(optimized, &explainer.trace))),
        pane("Wasm", lowered, wat(&module, id, explainer)),
        pane("x86-64", lowered, assembly(&module, id, "x86-64", explainer)),
        pane("s390x", lowered, assembly(&module, id, "s390x", explainer)),
    ])
}

/// A module that holds the code and declares all that it uses, and the code's id there.
fn alone_in_a_module(
    explainer: &Explainer,
    compilation: &Compilation,
    lowered: &Function,
) -> anyhow::Result<(Module, FuncId)> {
    if explainer.run.source.is_ruby() {
        let module = ruby::module_of(&explainer.trace, &[compilation], Stage::Lowered, false);
        let id = module
            .functions
            .iter()
            .find(|(_, function)| matches!(function.body, Body::Ir(_)))
            .map(|(id, _)| id);
        return Ok((module, id.context("the module holds the code")?));
    }
    let mut module = aot::Program::new(&explainer.run.source)?.module;
    module.functions.keys().for_each(|id| module.empty(id));
    module.define(lowered);
    Ok((module, lowered.id))
}

fn ir(function: &Function, trace: &Trace) -> Lines {
    let mut lines = Lines::new();
    for block in function.reverse_postorder() {
        let data = &function.blocks[block];
        lines.push((format!("{}:", graph::label(function, block)), None));
        let insts = data.insts.iter().map(|&inst| (Some(inst), function.insts[inst].origin));
        for (inst, origin) in insts.chain([(None, data.terminator.origin)]) {
            lines.push((format!("  {}", graph::readable(function, block, inst, trace)), Some(origin)));
        }
    }
    lines
}

fn wat(module: &Module, id: FuncId, explainer: &Explainer) -> anyhow::Result<Lines> {
    let mut function = module.body(id).context("it is not in IR")?;
    bitpermute::lower(&mut function, explainer.run.params.bitpermute_unroll_limit);
    let (body, bytes) = (
        wasm::body(&function, &FunctionIndices::new(module)),
        machine::encode(module, &explainer.run.params)?,
    );
    let start = bytes
        .windows(body.bytes.len())
        .rposition(|window| window == body.bytes)
        .context("its body was not found")? as u32;
    let origin = |offset: u32| {
        body.origins[..body.origins.partition_point(|&(from, _)| from <= offset)]
            .last()
            .map(|&(_, origin)| origin)
    };
    let lines = wasm::lines(&bytes)?;
    Ok(lines
        .range(start..start + body.bytes.len() as u32)
        .map(|(&at, text)| (text.clone(), origin(at - start)))
        .collect())
}

fn assembly(module: &Module, id: FuncId, target: &str, explainer: &Explainer) -> anyhow::Result<Lines> {
    let params = &explainer.run.params;
    let image = Image::new(module, Options::new(target.parse::<Target>()?.cpu(params)?.isa(), params))?;
    let placed =
        image.functions().iter().find(|placed| placed.id == id).context("its code was not placed")?;
    Ok(Listing { image: &image, annotations: &Names(module), cycles: &BTreeMap::new() }.instructions(placed))
}

struct Names<'m>(&'m Module);

impl Annotations for Names<'_> {
    fn name(&self, function: FuncId) -> String {
        self.0
            .functions
            .get(function)
            .map_or_else(|| function.to_string(), |declaration| declaration.name.clone())
    }

    fn source(&self, _: FuncId, _: Position) -> Option<String> {
        None
    }
}
