//! The layout of a function's profile area: a header, a record per call site, and then its packed profiles.
//!
//! A *counter* is two `I32`s: a count, and the count at which the host wants to be told.

use serde::{Deserialize, Serialize};

use crate::ir::{ClassId, Site};
use crate::params::Params;
use crate::profile::{HashTable, Kind, Slot, State, read_word};
use crate::word;

/// A copy of a profile area.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// Where it lies.
    pub address: u32,
    /// What it holds.
    pub bytes: Vec<u8>,
    /// The size that its function had when it was last optimised, or 0.
    pub compiled_size: u32,
}

/// An `I64`: the context from which on baseline code asks the host before it runs. The host lowers it to have
/// the function compiled at its next entry.
pub const ENTRY_LIMIT: u32 = 0;
/// An `I32`: entries of the function.
pub const INVOCATIONS: u32 = 8;
/// An `I32`: back edges taken in it.
pub const BACK_EDGES: u32 = 12;
/// A counter of the runs of a block.
pub const BLOCK_RUNS: u32 = 16;
const HEADER_BYTES: u32 = 24;

/// From a counter to the count at which it tells the host.
pub const NOTIFY_AT: u32 = 4;
/// The size of a counter.
pub const COUNTER_BYTES: u32 = 8;

/// The address of one of the counters that optimised code has for itself. They lie below its `validity` word.
pub fn own_counter(validity: u32, number: usize) -> u32 {
    validity - COUNTER_BYTES * (number as u32 + 1)
}

/// The fields of a site's record, which starts with its counter.
pub mod site {
    use super::{Kind, Slot};

    /// An `I64`: the class key of the last receiver, plus the [`EPOCH`](crate::ruby::layout::EPOCH) of that call.
    pub const LAST_RECEIVER: u32 = 8;
    /// An `I32`: the table index of what that receiver ran.
    pub const LAST_TARGET: u32 = 16;
    /// An `I32`: the address of that receiver's count.
    pub const LAST_COUNT: u32 = 20;
    /// An `I32`: its position if it is in the user's code, or else 0.
    pub const POSITION: u32 = 24;
    /// The class of the first argument.
    pub const ARGUMENT: Slot = Slot { kind: Kind::ExactClass, flags: 32 * 8, data: 28 };
    /// An `I32`: the selector.
    pub const SELECTOR: u32 = 36;
    /// An `I32`: calls whose receiver found the table of classes full.
    pub const OTHER: u32 = 40;
    /// The table of receiver classes, in the order they were seen: each a class key and a count.
    pub const RECEIVERS: u32 = 48;
    /// Where a [`HashTable`](crate::profile::HashTable) lies in the place of that one, if one is asked for.
    pub const HASHED_RECEIVERS: u32 = RECEIVERS - 4;
    /// The size of a record.
    pub const BYTES: u32 = RECEIVERS + 8 * 8;
}

/// Where the record of `site` starts.
pub fn site_offset(site: Site) -> u32 {
    HEADER_BYTES + site.as_u32() * site::BYTES
}

/// The count, or other `I32`, at `offset`.
pub fn count(area: &[u8], offset: u32) -> u64 {
    read_word(area, offset, 4)
}

/// What a call site has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SiteRecord {
    /// How many calls.
    pub calls: u64,
    /// The classes of its receivers with their calls, commonest first.
    pub receivers: Vec<(ClassId, u64)>,
    /// The class of its last receiver.
    pub last: Option<ClassId>,
    /// The calls with yet other receivers.
    pub other: u64,
    /// The class of its first argument, if there has been only one.
    pub argument: Option<ClassId>,
}

impl SiteRecord {
    /// The calls whose receiver was counted.
    pub fn seen(&self) -> u64 {
        self.other + self.receivers.iter().map(|&(_, calls)| calls).sum::<u64>()
    }

    /// Reads the record at the start of `record`.
    pub fn read(record: &[u8], params: &Params) -> Self {
        let (calls, hashed) = (count(record, 0), HashTable::of(params));
        let counts = hashed.map(|shape| shape.read(&record[site::HASHED_RECEIVERS as usize..]));
        let (keys, other) = match counts {
            // What a sweep has cleared away is "other" too.
            Some(counts) => (counts.keys.clone(), counts.other.max(calls.saturating_sub(counts.matched()))),
            None => {
                let entries = (site::RECEIVERS..site::BYTES).step_by(8);
                let keys = entries.map(|entry| (count(record, entry) as u32, count(record, entry + 4)));
                (keys.filter(|&(_, calls)| calls > 0).collect(), count(record, site::OTHER))
            }
        };
        let mut receivers: Vec<_> =
            keys.into_iter().map(|(key, calls)| (word::class_of_key(key.into()), calls)).collect();
        receivers.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
        let argument = match site::ARGUMENT.read(record) {
            State::Only(_, key) => Some(word::class_of_key(key)),
            _ => None,
        };
        let last = (calls > 0).then(|| word::class_of_key(count(record, site::LAST_RECEIVER)));
        SiteRecord { calls, receivers, last, other, argument }
    }
}
