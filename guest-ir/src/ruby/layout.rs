//! The map of a Ruby program's linear memory. Pages that are never touched cost nothing.

use std::ops::Range;

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// Four class keys, one per tag, that stand in for the headers that Integers and Floats lack.
pub const TAG_CLASSES: u32 = 64;
/// An `I64` whose high half counts the redefinitions. A site forgets its last receiver when this changes.
pub const EPOCH: u32 = 120;
/// An `I32`: the reference that the next object gets.
pub const HEAP_TOP: u32 = 128;
/// An `I32`: how far [`HEAP_TOP`] may go before the collector must find more room.
pub const HEAP_LIMIT: u32 = 132;
/// An `I32`: the position of the last call that the user's code made, for error messages.
pub const CURRENT_POSITION: u32 = 136;
/// An `I64`: how often a guard has fallen back to the plain call.
pub const FALLBACKS: u32 = 144;
/// An `I64`: the state of the generator that sampling starts from.
pub const RANDOM_SEED: u32 = 152;

/// The method cache that all dynamic calls share. An entry is a class key, a selector and a table index.
pub const METHOD_CACHE: Range<u32> = 256 * KIB..512 * KIB;
/// The size of one of its entries.
pub const METHOD_CACHE_ENTRY: u32 = 16;
/// Where optimised code leaves its values when it exits, after the value and the tag of a call just made.
pub const EXIT_VALUES: Range<u32> = 512 * KIB..768 * KIB;
/// Where a resume point finds the values of its frame.
pub const ENTRY_VALUES: Range<u32> = 768 * KIB..MIB;

/// The front end's objects and variables: classes, symbols, literals, constants and globals. Every word in
/// use is a value or a header, and all of them are roots for the collector.
pub const STATICS: Range<u32> = MIB..65 * MIB;
/// The front end's objects that hold raw bits: the bytes of literals. The collector does not read them.
pub const STATIC_BYTES: Range<u32> = STATICS.end..STATICS.end + 63 * MIB;
/// The profile areas of functions and the validity words of optimised code. Flags are addressed in bits, so this
/// must end within 512 MiB.
pub const PROFILES: Range<u32> = STATIC_BYTES.end..STATIC_BYTES.end + 352 * MIB;
/// The references that running functions hold across calls.
pub const SHADOW_STACK: Range<u32> = PROFILES.end..PROFILES.end + 160 * MIB;
/// Where the heap starts. It ends where memory does.
pub const HEAP: u32 = SHADOW_STACK.end;

/// The byte offset in [`METHOD_CACHE`] is this times the class key, plus the selector in entries.
pub const METHOD_CACHE_MULTIPLIER: u32 = 0x9e37 * METHOD_CACHE_ENTRY / 2;
/// The mask that brings that offset into the cache.
pub const METHOD_CACHE_MASK: u32 = METHOD_CACHE.end - METHOD_CACHE.start - METHOD_CACHE_ENTRY;

/// The address of the entry of [`METHOD_CACHE`] for a class key and a selector.
pub fn method_cache_entry(key: u32, selector: u32) -> u32 {
    let hash =
        key.wrapping_mul(METHOD_CACHE_MULTIPLIER).wrapping_add(selector.wrapping_mul(METHOD_CACHE_ENTRY));
    METHOD_CACHE.start + (hash & METHOD_CACHE_MASK)
}
