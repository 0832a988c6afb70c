//! What each operation may read, change or do besides giving its results.

use std::ops::BitOr;

use super::{Boxed, Conduct, Op, RubyOp};

/// A set of kinds of mutable state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Places(u8);

impl Places {
    /// No state.
    pub const NONE: Places = Places(0);
    /// Linear memory, its size and the data segments.
    pub const MEMORY: Places = Places(1);
    /// Globals.
    pub const GLOBALS: Places = Places(2);
    /// Tables and element segments.
    pub const TABLES: Places = Places(4);
    /// The mutable fields of Ruby objects, and of Wasm's structs and arrays.
    pub const FIELDS: Places = Places(8);
    /// The contents of `SLOTS` objects.
    pub const SLOTS: Places = Places(16);
    /// The contents of `BYTES` objects.
    pub const BYTES: Places = Places(32);
    /// The variables of the static area.
    pub const STATICS: Places = Places(64);
    /// All state.
    pub const ALL: Places = Places(127);

    /// Whether the sets share a kind.
    pub fn overlaps(self, other: Places) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Places {
    type Output = Places;

    fn bitor(self, other: Places) -> Places {
        Places(self.0 | other.0)
    }
}

/// All that limits how an operation may be moved, merged or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    /// The state that its results depend on.
    pub reads: Places,
    /// The state that it may change.
    pub writes: Places,
    /// It may not carry on with the next instruction: it traps, unwinds, deoptimises or ends the program.
    pub exits: bool,
    /// Two of them are never the same, as for allocations.
    pub unique: bool,
    /// It relies on a test that comes before it, so it must not move up on the strength of its operands alone.
    pub pinned: bool,
}

const PURE: Effects =
    Effects { reads: Places::NONE, writes: Places::NONE, exits: false, unique: false, pinned: false };
const PINNED: Effects = Effects { pinned: true, ..PURE };
const EXITS: Effects = Effects { exits: true, ..PINNED };
const UNIQUE: Effects = Effects { unique: true, ..PINNED };
const ANYTHING: Effects = Effects { reads: Places::ALL, writes: Places::ALL, unique: true, ..EXITS };

impl Op {
    /// The effects of this operation, whatever its operands.
    #[inline(always)]
    pub fn effects(self) -> Effects {
        let read = |reads, base| Effects { reads, ..base };
        let write = |writes, base| Effects { writes, ..base };
        let update = |places, base| Effects { reads: places, writes: places, ..base };
        match self {
            Op::Unary(op, _) if op.can_trap() => EXITS,
            Op::Binary(op) if op.can_trap() => EXITS,
            Op::Const(..) | Op::Unary(..) | Op::Binary(_) | Op::Select | Op::RefFunc(_) | Op::RefIsNull => {
                PURE
            }
            Op::Load(_) | Op::BitPermute(_) => read(Places::MEMORY, EXITS),
            Op::Store(_) | Op::MemoryFill => write(Places::MEMORY, EXITS),
            Op::MemorySize => read(Places::MEMORY, PURE),
            Op::MemoryGrow | Op::MemoryCopy | Op::MemoryInit(_) | Op::DataDrop(_) => {
                update(Places::MEMORY, EXITS)
            }
            Op::GlobalGet(_) | Op::CounterGet { .. } => read(Places::GLOBALS, PURE),
            Op::GlobalSet(_) | Op::Count { .. } | Op::CounterSet { .. } => write(Places::GLOBALS, PINNED),
            Op::TableGet(_) => read(Places::TABLES, EXITS),
            Op::TableSize(_) => read(Places::TABLES, PURE),
            Op::TableSet(_) | Op::TableGrow(_) | Op::TableFill(_) | Op::TableCopy(..) => {
                update(Places::TABLES, EXITS)
            }
            Op::TableInit(..) | Op::ElemDrop(_) => update(Places::TABLES, EXITS),
            Op::Call(..) | Op::CallIndirect(..) | Op::CallRef(..) | Op::Throw(_) | Op::Rethrow => ANYTHING,
            Op::Narrow(_) => PINNED,
            Op::Caught(_) => Effects { unique: true, ..EXITS },
            Op::Carried(_, conduct) => match conduct {
                Conduct::Pure => PURE,
                Conduct::Tested => PINNED,
                Conduct::Traps => EXITS,
                Conduct::Allocates => UNIQUE,
                Conduct::ReadsMemory => read(Places::MEMORY, EXITS),
                Conduct::WritesMemory => update(Places::MEMORY, EXITS),
                Conduct::ReadsObjects => read(Places::FIELDS, EXITS),
                Conduct::WritesObjects => update(Places::FIELDS, EXITS),
            },
            Op::Ruby(op) => match op {
                RubyOp::Object(..) | RubyOp::Box(_) | RubyOp::Unbox(Boxed::Bool) | RubyOp::IsClass(_) => PURE,
                RubyOp::FitsInt | RubyOp::ProductFits => PURE,
                RubyOp::Same | RubyOp::Identity | RubyOp::State { .. } | RubyOp::Snapshot { .. } => PURE,
                RubyOp::Unbox(_) | RubyOp::Cast(_) | RubyOp::Words | RubyOp::Host { pure: true, .. } => {
                    PINNED
                }
                RubyOp::CheckInt { .. } | RubyOp::CheckedMul | RubyOp::Guard(..) | RubyOp::GuardClass(..) => {
                    EXITS
                }
                RubyOp::Alloc(_) | RubyOp::AllocSlots | RubyOp::AllocBytes => UNIQUE,
                RubyOp::Virtual(_) | RubyOp::Depth => UNIQUE,
                RubyOp::GetField(field) if field.constant => PINNED,
                RubyOp::GetField(_) => read(Places::FIELDS, PINNED),
                RubyOp::SetField(_) => write(Places::FIELDS, PINNED),
                RubyOp::GetSlot => read(Places::SLOTS, PINNED),
                RubyOp::SetSlot => write(Places::SLOTS, PINNED),
                RubyOp::CopySlots | RubyOp::SkipSlots => update(Places::SLOTS, UNIQUE),
                RubyOp::GetByte => read(Places::BYTES, PINNED),
                RubyOp::SetByte => write(Places::BYTES, PINNED),
                RubyOp::CopyBytes => update(Places::BYTES, PINNED),
                RubyOp::SkipBytes => update(Places::BYTES, UNIQUE),
                RubyOp::GetStatic(_) => read(Places::STATICS, PURE),
                RubyOp::SetStatic(_) => write(Places::STATICS, PINNED),
                RubyOp::Send(..) | RubyOp::Invoke(..) | RubyOp::Host { pure: false, .. } => ANYTHING,
                RubyOp::CountInvoke(_) | RubyOp::CountBackEdge(_) => update(Places::MEMORY, UNIQUE),
                // They do nothing, but must stay where they are.
                RubyOp::Caught | RubyOp::Anchor => Effects { unique: true, ..EXITS },
            },
        }
    }

    /// Whether equal operands always give equal results, and nothing else happens.
    pub fn is_pure(self) -> bool {
        Effects { pinned: false, ..self.effects() } == PURE
    }

    /// Whether it may trap, unwind, deoptimise or end the program.
    pub fn can_trap(self) -> bool {
        self.effects().exits
    }

    /// Whether its results depend on mutable state.
    pub fn reads(self) -> bool {
        self.effects().reads != Places::NONE
    }

    /// Whether it may change state.
    pub fn writes(self) -> bool {
        self.effects().writes != Places::NONE
    }

    /// Whether it may be dropped when nothing uses its results.
    pub fn is_removable(self) -> bool {
        let effects = self.effects();
        effects.writes == Places::NONE && !effects.exits
    }

    /// Whether it counts as no node: it costs no code of its own.
    pub fn is_free(self) -> bool {
        use RubyOp::*;
        matches!(
            self,
            Op::Const(..)
                | Op::Ruby(Object(..) | State { .. } | Snapshot { .. } | Virtual(_) | Anchor | Cast(_))
        )
    }
}
