//! Counts where the indirect calls of a training run go. The program's memory must stay as it is, so the host
//! keeps the counts.

use inlab_guest_ir::aot::Probes;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::profile::HashTable;
use rustc_hash::FxHashMap;

/// A site's hash table is swept after each run of this many calls.
const CALLS_BETWEEN_SWEEPS: u64 = 1 << 14;

/// The counts of all sites. A site is a sheet of counters and a number within its function.
pub enum Targets {
    /// A count for each site and entry.
    Listed(FxHashMap<[u64; 3], u64>),
    /// For each site, its calls and a table of this shape.
    Hashed(HashTable, FxHashMap<[u64; 2], (u64, [u8; HashTable::BYTES])>),
}

impl Targets {
    pub fn new(params: &Params) -> Self {
        match HashTable::of(params) {
            Some(shape) => Targets::Hashed(shape, FxHashMap::default()),
            None => Targets::Listed(FxHashMap::default()),
        }
    }

    pub fn note(&mut self, [sheet, site, entry]: [u64; 3]) {
        match self {
            Targets::Listed(counts) => *counts.entry([sheet, site, entry]).or_default() += 1,
            Targets::Hashed(shape, tables) => {
                let (calls, table) = tables.entry([sheet, site]).or_insert((0, [0; _]));
                if *calls == 0 {
                    shape.clear(table);
                } else if calls.is_multiple_of(CALLS_BETWEEN_SWEEPS) {
                    shape.sweep(table);
                }
                *calls += 1;
                shape.observe(table, entry as u32);
            }
        }
    }

    /// Adds the counts to the profile. Calls that were counted as "other" have no entry there.
    pub fn report(&self, profile: &mut Probes) {
        match self {
            Targets::Listed(counts) => {
                counts.iter().for_each(|(&call, &count)| profile.note_indirect_call(call, count))
            }
            Targets::Hashed(shape, tables) => {
                for (&[sheet, site], (_, table)) in tables {
                    for (entry, count) in shape.read(table).keys {
                        profile.note_indirect_call([sheet, site, entry.into()], count);
                    }
                }
            }
        }
    }
}
