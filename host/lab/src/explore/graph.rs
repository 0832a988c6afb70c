//! The control-flow graph of one compilation after each step, laid out, with what the step changed.

use std::collections::{BTreeMap, BTreeSet};

use inlab_guest_ir::ir::{Block, FuncId, Function, Inst, Op, RubyOp};
use inlab_guest_ir::observer::{Stage, Step};
use inlab_guest_ir::text;
use inlab_runtime::trace::{Compilation, Trace};
use serde::Serialize;

use super::file::{Chains, MainFile};
use super::layout::Layout;

const LONGEST_LINE: usize = 56;
/// Nobody could read a larger graph, and laying it out is slow.
const MOST_BLOCKS: usize = 120;
/// The most lines of all steps together, which bounds the size of a page.
const MOST_LINES: usize = 12_000;

/// A line of code, and the number of the chain that it came from.
pub(super) type Line = (String, usize);

/// The steps of one compilation.
#[derive(Serialize)]
pub(super) struct Steps {
    /// Each different line once.
    lines: Vec<Line>,
    steps: Vec<Drawing>,
    /// How many steps were left out for their size.
    omitted: usize,
}

#[derive(Serialize)]
struct Drawing {
    title: String,
    /// The size of the function in IR nodes.
    size: u32,
    /// For each block its lines, as indices that are complemented if the step changed the line.
    blocks: Vec<Vec<i32>>,
    layout: Layout,
}

impl Steps {
    pub fn new(compilation: &Compilation, file: &MainFile, chains: &mut Chains) -> Self {
        let mut steps = Steps { lines: Vec::new(), steps: Vec::new(), omitted: 0 };
        let (mut indices, mut shown) = (BTreeMap::new(), 0);
        let mut previous: Vec<Vec<Line>> = Vec::new();
        // What follows is the lowered code, which has a pane of its own.
        let end = compilation.steps.iter().position(|(step, _)| *step == Step::Stage(Stage::Optimized));
        let mut frames_before = 0;
        for (step, function) in &compilation.steps[..end.map_or(compilation.steps.len(), |end| end + 1)] {
            let title = title(
                *step,
                function,
                std::mem::replace(&mut frames_before, function.frames.len()),
                file.trace,
            );
            let order = function.reverse_postorder();
            let blocks: Vec<_> = order.iter().map(|&block| lines_of(function, block, file, chains)).collect();
            let lines = blocks.iter().map(Vec::len).sum::<usize>();
            if blocks == previous && !matches!(step, Step::Stage(_)) {
                continue;
            }
            if order.len() > MOST_BLOCKS || shown + lines > MOST_LINES && !matches!(step, Step::Stage(_)) {
                steps.omitted += 1;
                continue;
            }
            shown += lines;
            let old: BTreeSet<_> = previous.iter().flatten().collect();
            let mut index_of = |line: &Line| {
                let index = *indices.entry(line.clone()).or_insert_with(|| {
                    steps.lines.push(line.clone());
                    steps.lines.len() as i32 - 1
                });
                if previous.is_empty() || old.contains(line) { index } else { !index }
            };
            let numbered = blocks.iter().map(|lines| lines.iter().map(&mut index_of).collect()).collect();
            let layout = lay_out(function, &order, &blocks);
            steps.steps.push(Drawing { title, size: function.size(), blocks: numbered, layout });
            previous = blocks;
        }
        steps
    }
}

fn title(step: Step, function: &Function, frames_before: usize, trace: &Trace) -> String {
    match step {
        Step::Start => "Before inlining".into(),
        Step::Guard => "Guard the receivers, call directly and expand operators".into(),
        Step::Split => "Split the block at a call".into(),
        Step::Clone => {
            let callee = function.frames.values().nth(frames_before).map(|frame| trace.name(frame.function));
            format!("Clone {} into the gap", callee.unwrap_or("the callee".into()))
        }
        Step::Pass(name) => format!("Pass: {name}"),
        Step::Stage(Stage::Inlined) => "After inlining and its clean-up".into(),
        Step::Stage(_) => "After optimising".into(),
    }
}

/// A block's name and parameters.
pub(super) fn label(function: &Function, block: Block) -> String {
    let params: Vec<String> = function.blocks[block].params.iter().map(ToString::to_string).collect();
    if params.is_empty() { block.to_string() } else { format!("{block}({})", params.join(", ")) }
}

/// One instruction of `block`, or else its terminator, with names where IR text has numbers.
pub(super) fn readable(function: &Function, block: Block, inst: Option<Inst>, trace: &Trace) -> String {
    let named = |word: &str| {
        let number = |prefix: &str| word.strip_prefix(prefix)?.parse::<u32>().ok();
        let method = || Some(format!(":{}", trace.selector_names.get(number("sel")? as usize)?));
        let class = || trace.class_names.get(number("class")? as usize).cloned();
        method().or_else(class).or_else(|| trace.names.get(&FuncId::at(number("@fn")?)).cloned())
    };
    let is_site = |word: &&str| word.strip_prefix("site").is_some_and(|rest| rest.parse::<u32>().is_ok());
    let line = text::line(function, block, inst, &trace.operators);
    let words = line.split(' ').filter(|word| !is_site(word));
    words.map(|word| named(word).unwrap_or_else(|| word.into())).collect::<Vec<_>>().join(" ")
}

/// The label and the instructions of a block. Frame states are left out: they take no code and much room.
fn lines_of(function: &Function, block: Block, file: &MainFile, chains: &mut Chains) -> Vec<Line> {
    let data = &function.blocks[block];
    let is_shown =
        |op| !matches!(op, Op::Ruby(RubyOp::State { .. } | RubyOp::Snapshot { .. } | RubyOp::Anchor));
    let insts = data.insts.iter().filter(|&&inst| is_shown(function.insts[inst].op));
    let code =
        insts.map(|&inst| (Some(inst), function.insts[inst].origin)).chain([(None, data.terminator.origin)]);
    let lines = code
        .map(|(inst, origin)| (readable(function, block, inst, file.trace), file.chain(function, origin)));
    let shorten = |text: String| match text.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    };
    let all = [(label(function, block), Vec::new())].into_iter().chain(lines);
    all.map(|(text, chain)| (shorten(text), chains.number(chain))).collect()
}

fn lay_out(function: &Function, order: &[Block], blocks: &[Vec<Line>]) -> Layout {
    let ranks: BTreeMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let successors =
        |block: Block| function.blocks[block].terminator.edges.iter().map(|edge| ranks[&edge.to]);
    let edges = order.iter().flat_map(|block| successors(*block).map(|to| (ranks[block], to))).collect();
    let columns = |lines: &[Line]| lines.iter().map(|(text, _)| text.chars().count()).max().unwrap_or(0);
    Layout::new(blocks.iter().map(|lines| (columns(lines), lines.len())), edges)
}
