//! Where an instruction came from: its source position and the calls it was inlined through.

use serde::{Deserialize, Serialize};

use super::{Frame, FuncId, Position, Site};

/// The provenance of an instruction. Code that a pass adds takes the origin of the code it replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// The inlined copy that it belongs to.
    pub frame: Frame,
    /// Its place in that copy's source.
    pub position: Position,
}

impl Origin {
    /// A place in the function's own source.
    pub const fn root(position: Position) -> Self {
        Origin { frame: Frame::ROOT, position }
    }
}

/// One link of a chain of inlined calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameData {
    /// The function whose code this is.
    pub function: FuncId,
    /// The call that it replaced; `None` for the root.
    pub call: Option<(Origin, Site)>,
    /// How many calls lie between the root and this frame.
    pub depth: u32,
}
