//! A *region* is one Wasm function with many *pieces*, each the translation of a trace or of a part of one.
//!
//! Wasm can only branch to the end of a block or to the start of a loop. So each piece follows the end of a block,
//! and all lie in a loop that begins by choosing a piece:
//!
//! ```text
//! loop $choose
//!   block $find  block $resume  block $1  block $0
//!     br_table $0 $1
//!   end  piece 0  end  piece 1
//!   end  read the next address from the machine's bytes
//!   end  find its label, and go to $choose, to another region, or back to the emulator
//! end
//! ```

use rustc_hash::FxHashMap;
use wasm_encoder::Instruction::*;
use wasm_encoder::{BlockType, Function, MemArg};

use super::body::{self, Body};
use super::module::{Module, REGION_TYPE};
use super::piece::Piece;
use super::recorder::Recorder;
use super::symbol::{Graph, Term};
use crate::layout::{DISPATCH, LABEL_COUNT, LABELS, NEXT};
use crate::timing::Model;

// A region's two parameters, and a local.
const PIECE: u32 = 0;
pub(super) const NOW: u32 = 1;
const ADDRESS: u32 = 2;

/// Where the label of `address` lies among the [`LABELS`], if it is there.
pub(super) fn label_offset(address: u64) -> usize {
    (address as usize) << 3 & LABEL_OFFSETS
}
const LABEL_OFFSETS: usize = 16 * (LABEL_COUNT - 1);

/// The ways out of the piece that is being written.
pub(super) struct Paths {
    /// The number and the block of the piece at each address.
    pieces: FxHashMap<u64, (usize, body::Block)>,
    current: usize,
    /// The loop around that piece, if it has one.
    again: Option<body::Block>,
    choose: body::Block,
    find: body::Block,
    resume: body::Block,
}

impl Paths {
    /// Writes the jump to the code at [`NEXT`].
    pub fn resume(&self, body: &mut Body) {
        body.emit([Br(body.label(self.resume))]);
    }

    /// Writes the jump to the code at `to`.
    pub fn go(&self, body: &mut Body, to: Term, now: Term) {
        body.push(now);
        body.emit([LocalSet(NOW)]);
        let block = match (to.constant().and_then(|address| self.pieces.get(&address)), self.again) {
            (Some(&(piece, block)), _) if piece > self.current => block,
            (Some(&(piece, _)), Some(again)) if piece == self.current => again,
            (Some(&(piece, _)), _) => {
                body.emit([I32Const(piece as i32), LocalSet(PIECE)]);
                self.choose
            }
            (None, _) => {
                body.push(to);
                body.emit([LocalSet(ADDRESS)]);
                self.find
            }
        };
        body.emit([Br(body.label(block))]);
    }
}

/// Adds the region of `pieces` to the module.
pub(super) fn add(module: &mut Module, model: &Model, origin: u64, pieces: &[Piece]) {
    let (graph, number) = (Graph::default(), module.next_region());
    let mut s = Recorder::new(&graph, module, origin);
    let choose = s.body.begin(Loop(BlockType::Empty));
    let mut block = || s.body.begin(Block(BlockType::Empty));
    let (find, resume) = (block(), block());
    let starts = pieces.iter().enumerate().rev().map(|(index, piece)| (piece.address, (index, block())));
    let mut paths = Paths { pieces: starts.collect(), current: 0, again: None, choose, find, resume };
    s.body.emit([LocalGet(PIECE), BrTable((0..pieces.len() as u32).collect(), 0)]);
    for (index, piece) in pieces.iter().enumerate() {
        s.body.end();
        let again = piece.loops().then(|| s.body.begin(Loop(BlockType::Empty)));
        s.paths = Some(Paths { current: index, again, ..paths });
        s.aside(|s| piece.translate(s, model));
        paths = s.paths.take().expect("the recorder keeps them");
        again.inspect(|_| s.body.end());
    }

    let mut body = s.body;
    body.end();
    resume_from_bytes(&mut body);
    body.end();
    find_label(&mut body);
    body.emit([
        LocalGet(PIECE),
        I32Load(at(LABELS + 12)),
        I32Const(number as i32),
        I32Eq,
        If(BlockType::Empty),
    ]);
    body.emit([LocalGet(PIECE), I32Load(at(LABELS + 8)), LocalSet(PIECE), Br(body.label(choose) + 1), End]);
    go_to_region(&mut body);
    body.end();
    module.add_region(body.finish(2, 1));
}

/// The function that goes on at [`NEXT`], whose label must be among the [`LABELS`].
pub(super) fn enter() -> Function {
    let mut function = Function::new([(1, wasm_encoder::ValType::I32), (2, wasm_encoder::ValType::I64)]);
    let graph = Graph::default();
    let mut body = Body::new(&graph);
    resume_from_bytes(&mut body);
    find_label(&mut body);
    go_to_region(&mut body);
    body.copy_to(&mut function);
    function
}

fn at(place: usize) -> MemArg {
    MemArg { offset: place as u64, align: 0, memory_index: 0 }
}

fn resume_from_bytes(body: &mut Body) {
    body.emit([
        I32Const(0),
        I64Load(at(NEXT)),
        LocalSet(ADDRESS),
        I32Const(0),
        I64Load(at(DISPATCH)),
        LocalSet(NOW),
    ]);
}

/// Leaves the [`label_offset`] of `ADDRESS` in `PIECE`, or returns to the emulator if another label is there.
fn find_label(body: &mut Body) {
    body.emit([LocalGet(ADDRESS), I32WrapI64, I32Const(3), I32Shl, I32Const(LABEL_OFFSETS as i32), I32And]);
    body.emit([LocalTee(PIECE), I64Load(at(LABELS)), LocalGet(ADDRESS), I64Ne]);
    body.rarely();
    body.emit([If(BlockType::Empty), I32Const(0), LocalGet(ADDRESS), I64Store(at(NEXT))]);
    body.emit([I32Const(0), LocalGet(NOW), I64Store(at(DISPATCH)), Return, End]);
}

fn go_to_region(body: &mut Body) {
    body.emit([
        LocalGet(PIECE),
        I32Load(at(LABELS + 8)),
        LocalGet(NOW),
        LocalGet(PIECE),
        I32Load(at(LABELS + 12)),
    ]);
    body.emit([ReturnCallIndirect { type_index: REGION_TYPE, table_index: 0 }]);
}
