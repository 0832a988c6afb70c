//! The map of a Ruby program's linear memory. Pages that are never touched cost nothing.

use std::ops::Range;

const MIB: u32 = 1 << 20;

/// The front end's objects and variables: classes, symbols, literals, constants and globals. Every word in
/// use is a value or a header, and all of them are roots for the collector.
pub const STATICS: Range<u32> = MIB..9 * MIB;
/// The front end's objects that hold raw bits: the bytes of literals. The collector does not read them.
pub const STATIC_BYTES: Range<u32> = STATICS.end..STATICS.end + 23 * MIB;
