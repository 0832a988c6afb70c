//! How a block ends.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Args, Block, DeoptReason, FuncId, Origin, SigId, Site, TableId, Value, list_of};

/// Why a program traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Trap {
    /// Wasm's `unreachable`, which programs use to abort.
    Unreachable,
}

/// The kinds of terminator, with their operands in square brackets and then their edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Control {
    /// One edge.
    Jump,
    /// `[condition]`; the edges for true and for false.
    Branch,
    /// `[index]`; an edge per index, then the default.
    Switch,
    /// `[results...]`.
    Return,
    /// `[arguments...]`.
    TailCall(FuncId, Site),
    /// `[arguments..., index]`.
    TailCallIndirect(TableId, SigId, Site),
    /// Stops the program.
    Trap(Trap),
    /// The first edge is for when the block's last instruction returns, and its results exist only there. The
    /// others are tried in turn if it throws. Each passes no arguments and leads to a landing block: one that has no
    /// other predecessor and starts with `Caught`. What none of them catches leaves the function.
    Catch,
    /// `[tag, value]` unwinds to the caller. The tag is any `Tagged` but the Integer 0.
    Unwind,
    /// `[state...]` carries on in baseline code.
    Deopt(DeoptReason),
    /// `[arguments..., reference]`.
    TailCallRef(SigId, Site),
}

/// A way out of a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// Where it leads.
    pub to: Block,
    /// The values of that block's parameters.
    pub args: Args,
    /// How often it is taken, relative to the block's other edges. Zero means practically never.
    pub weight: u32,
}

impl Edge {
    /// An edge about which no profile has spoken.
    pub fn new(to: Block, args: &[Value]) -> Self {
        Edge { to, args: list_of(args), weight: 1 }
    }

    /// The same edge with another weight.
    pub fn weighted(self, weight: u32) -> Self {
        Edge { weight, ..self }
    }
}

/// The end of a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terminator {
    /// What it does.
    pub control: Control,
    /// Its own operands.
    pub args: Args,
    /// Its successors.
    pub edges: SmallVec<[Edge; 2]>,
    /// Where it came from.
    pub origin: Origin,
}

impl Terminator {
    /// A terminator that leaves the function.
    pub fn exit(control: Control, args: &[Value], origin: Origin) -> Self {
        Terminator { control, args: list_of(args), edges: SmallVec::new(), origin }
    }

    /// An unconditional jump.
    pub fn jump(edge: Edge, origin: Origin) -> Self {
        Terminator { control: Control::Jump, args: Args::new(), edges: smallvec::smallvec![edge], origin }
    }

    /// Every value used, edge arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    /// Every value used, for rewriting.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}
