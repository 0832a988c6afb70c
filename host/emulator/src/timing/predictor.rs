//! Predicts branches, indirect jumps and returns.
//!
//! This is a small TAGE (Seznec and Michaud, 2006). Each branch has a usual outcome, and three shared tables
//! hold the exceptions, each found by a longer history of taken branches. An outcome is a direction or a target,
//! so one mechanism serves both. A branch is looked up only in the tables that its mistakes have reached.

use rustc_hash::FxHashMap;

use crate::cpu::Prediction;

const TABLES: usize = 3;
/// An odd number with well-mixed bits.
const MIX: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy, Default)]
struct Guess {
    outcome: u32,
    /// Tells apart the histories that share a table's entry.
    tag: u16,
    confidence: u8,
}

impl Guess {
    #[inline(always)]
    fn learn(&mut self, outcome: u32) {
        if self.outcome == outcome {
            self.confidence = (self.confidence + 1).min(3);
        } else if self.confidence > 0 {
            self.confidence -= 1;
        } else {
            self.outcome = outcome;
        }
    }
}

/// What is known of one branch instruction.
#[derive(Clone, Copy, Default)]
struct Site {
    usual: Guess,
    /// How many tables may hold exceptions for it.
    depth: u8,
    /// Whether it has ever been taken. Until then it is not known at all.
    known: bool,
    address: u32,
}

struct Table {
    guesses: Vec<Guess>,
    /// How many taken branches its history has, and `MIX` to that power.
    length: u8,
    weight: u64,
}

pub(crate) struct Predictor {
    sites: Vec<Site>,
    site_at: FxHashMap<u64, usize>,
    tables: [Table; TABLES],
    /// A polynomial hash of the whole path, as it stood after each of the last 256 taken branches. That of the
    /// last few alone is a difference of two of these.
    paths: [u64; 256],
    newest: u8,
    returns: Vec<u64>,
    top: usize,
    pub misses: u64,
}

impl Predictor {
    pub fn new(shape: &Prediction) -> Predictor {
        let table = |length: u32| Table {
            guesses: vec![Guess::default(); shape.entries as usize],
            length: length as u8,
            weight: MIX.wrapping_pow(length),
        };
        Predictor {
            sites: Vec::new(),
            site_at: FxHashMap::default(),
            tables: [16, 4, 1].map(|fraction| table(shape.history.div_ceil(fraction))),
            paths: [0; 256],
            newest: 0,
            returns: vec![0; shape.returns as usize],
            top: 0,
            misses: 0,
        }
    }

    /// The number by which the branch at `address` is known.
    pub fn site(&mut self, address: u64) -> usize {
        *self.site_at.entry(address).or_insert_with(|| {
            self.sites.push(Site { address: address as u32, ..Site::default() });
            self.sites.len() - 1
        })
    }

    /// Adds a taken branch to the history.
    #[inline(always)]
    pub fn taken(&mut self, site: usize, target: u64) {
        let path =
            self.paths[usize::from(self.newest)].wrapping_mul(MIX).wrapping_add(target ^ (site as u64) << 28);
        self.newest = self.newest.wrapping_add(1);
        self.paths[usize::from(self.newest)] = path;
    }

    /// Notes a call that will return to `address`.
    #[inline(always)]
    pub fn called(&mut self, address: u64) {
        self.top = if self.top + 1 < self.returns.len() { self.top + 1 } else { 0 };
        if let Some(entry) = self.returns.get_mut(self.top) {
            *entry = address;
        }
    }

    /// Whether a return to `address` was foreseen.
    #[inline(always)]
    pub fn foresees_return(&mut self, site: usize, address: u64) -> bool {
        let Some(&expected) = self.returns.get(self.top) else { return self.foresees(site, address as u32) };
        self.top = if self.top > 0 { self.top } else { self.returns.len() } - 1;
        expected == address
    }

    /// Whether a branch's outcome was foreseen: 0 if it was not taken, else 1 or its target. Learns from it.
    #[inline(always)]
    pub fn foresees(&mut self, site: usize, outcome: u32) -> bool {
        let site = &mut self.sites[site];
        if site.depth == 0 && site.usual.outcome == outcome {
            return true;
        }
        let path = self.paths[usize::from(self.newest)];
        let address = u64::from(site.address) << 32;
        let find = |table: &Table| {
            let older = self.paths[usize::from(self.newest.wrapping_sub(table.length))];
            let hash = (path.wrapping_sub(older.wrapping_mul(table.weight)) ^ address).wrapping_mul(MIX);
            ((hash >> 44) as usize & (table.guesses.len() - 1), (hash >> 28) as u16)
        };

        // The longest history that has proved itself decides. Newer entries only learn.
        let mut longer = 0;
        let mut guessed = None;
        for level in (0..TABLES).rev().filter(|&level| level < site.depth.into()) {
            let (index, tag) = find(&self.tables[level]);
            let guess = &mut self.tables[level].guesses[index];
            if guess.tag == tag {
                let before = *guess;
                guess.learn(outcome);
                if before.confidence > 0 {
                    (guessed, longer) = (Some(before.outcome), level + 1);
                    break;
                }
            }
        }
        let guessed = guessed.unwrap_or_else(|| {
            let usual = site.usual.outcome;
            site.usual.learn(outcome);
            usual
        });
        if guessed == outcome {
            return true;
        }

        if std::mem::replace(&mut site.known, true) {
            // Try a longer history next time: take the first entry that is free, and wear down those that are not.
            for (level, table) in self.tables.iter_mut().enumerate().skip(longer) {
                let (index, tag) = find(table);
                let guess = &mut table.guesses[index];
                if guess.tag == tag {
                    continue;
                }
                if guess.confidence == 0 {
                    *guess = Guess { outcome, tag, confidence: 0 };
                    site.depth = site.depth.max(level as u8 + 1);
                    break;
                }
                guess.confidence -= 1;
            }
        }
        false
    }
}
