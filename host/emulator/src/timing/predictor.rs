//! Predicts branches, indirect jumps and returns.
//!
//! This is a small TAGE (Seznec and Michaud, 2006). Each branch has a usual outcome, and four shared tables
//! hold the exceptions, each found by a longer history of taken branches. An outcome is a direction or a target,
//! so one mechanism serves both, though a CPU may have smaller tables for targets. A branch that has only ever gone one
//! way is not looked up at all.

use crate::cpu::{self, Prediction};
use crate::exit::Field;
use crate::layout::{GUESSES, NEWEST, PATHS, RETURN_TOP, RETURNS, RETURNS_HELD, SITES};
use crate::state::{Escape, Flow, Odds, State};
use crate::word::Word;

const TABLES: usize = 4;
/// The most entries that a table can have.
pub(crate) const MOST_ENTRIES: usize = 1 << 15;
/// An odd number with well-mixed bits.
const MIX: u64 = 0x9E37_79B9_7F4A_7C15;
/// The bytes of the ring of paths.
const RING: usize = 8 * 256;

// A guess is a word whose low half is an outcome. These are the positions of its other parts.
/// In a table, 16 bits that tell apart the histories that share an entry.
const TAG: u64 = 32;
/// For a site, whether it has gone more than one way since it became known.
const VARIES: u64 = 32;
/// For a site, whether it has ever been taken. Until then it is not known at all.
const KNOWN: u64 = 33;
/// From 0 to 3.
const CONFIDENCE: u64 = 48;

/// The *verdict* on an outcome that was foreseen. That on another is the first table that might have done better.
pub(crate) const FORESEEN: u64 = 8;
/// The verdict on a return that the stack got wrong. The tables learn nothing from it.
const MISPLACED: u64 = 7;

/// The [`Field::Key`] of the branch at `address`.
pub(crate) fn site_key(address: u64) -> u64 {
    address.wrapping_mul(MIX.swap_bytes())
}

/// A set of tables.
#[derive(Clone, Copy)]
pub(crate) struct Tables {
    /// The offset of its first entry among the guesses.
    first: u64,
    /// One less than the number of its entries.
    mask: u64,
    /// For each table, how many taken branches its history has, and minus `MIX` to that power.
    histories: [(u8, u64); TABLES],
}

pub(crate) struct Predictor {
    pub directions: Tables,
    pub targets: Tables,
    /// The depth of the stack of return addresses.
    returns: u64,
}

impl Predictor {
    pub fn new(shape: &Prediction) -> Predictor {
        let directions = Tables::new(0, shape.tables());
        let targets = shape.indirect.map_or(directions, |own| Tables::new(shape.entries, own));
        Predictor { directions, targets, returns: shape.returns.into() }
    }

    /// Adds a taken branch to the history.
    #[inline(always)]
    pub fn taken<S: State>(&self, s: &mut S, exit: S::Word, target: S::Word) {
        let newest = s.load(4, NEWEST, 0.into());
        let path = (s.load(8, PATHS, newest) + (target ^ s.exit(exit, Field::Site) << 32)) * MIX;
        let newest = (newest + 8) & (RING as u64 - 8);
        s.store(4, NEWEST, 0.into(), newest);
        s.store(8, PATHS, newest, path);
        s.store(8, PATHS + RING, newest, path);
    }

    /// Notes a call.
    #[inline(always)]
    pub fn called<S: State>(&self, s: &mut S, exit: S::Word) {
        let (above, next) = (s.get(RETURN_TOP) + 8, s.exit(exit, Field::Next));
        let top = above.below(8 * self.returns).select(above, 0.into());
        s.set(RETURN_TOP, top);
        s.store(8, RETURNS, top, next);
        let held = s.get(RETURNS_HELD);
        s.set(RETURNS_HELD, held + held.below(self.returns));
    }

    /// The verdict on a return to `address`.
    #[inline(always)]
    pub fn judge_return<S: State>(&self, s: &mut S, exit: S::Word, address: S::Word) -> Flow<S> {
        s.scope(
            #[inline(always)]
            |s| {
                let held = s.get(RETURNS_HELD);
                s.unless(held, |s| self.targets.judge(s, exit, address.unsigned(32)))?;
                let top = s.get(RETURN_TOP);
                s.set(RETURNS_HELD, held - 1);
                s.set(RETURN_TOP, top.select(top, (8 * self.returns).into()) - 8);
                Ok(s.load(8, RETURNS, top).equals(address).select(FORESEEN.into(), MISPLACED.into()))
            },
        )
    }

    /// Whether `outcome` is the only one that a site has shown, so that there is nothing to learn.
    #[inline(always)]
    pub fn is_sure_of<S: State>(s: &mut S, site: S::Word, outcome: S::Word) -> S::Word {
        (s.load(8, SITES, site << 3) << (63 - VARIES)).equals(outcome << (63 - VARIES))
    }
}

/// A guess that has been right once more.
#[inline(always)]
fn confirmed<W: Word>(guess: W) -> W {
    guess + ((guess >> CONFIDENCE).below(3) << CONFIDENCE)
}

/// A guess that has been wrong once more.
#[inline(always)]
fn refuted<W: Word>(guess: W, outcome: W) -> W {
    (guess >> CONFIDENCE).select(guess - (1 << CONFIDENCE), guess >> 32 << 32 | outcome)
}

impl Tables {
    fn new(first: u32, shape: cpu::Tables) -> Tables {
        // A guard often repeats one just before it. Only a short history sees that among branches that go at random.
        let lengths = [64, 16, 4, 1].map(|fraction| shape.history.div_ceil(fraction));
        let histories = lengths.map(|length| (length as u8, MIX.wrapping_pow(length).wrapping_neg()));
        Tables { first: 8 * TABLES as u64 * u64::from(first), mask: u64::from(shape.entries) - 1, histories }
    }

    /// Gives the verdict on `outcome`, and teaches it to the guesses that it consults.
    #[inline(always)]
    pub fn judge<S: State>(&self, s: &mut S, exit: S::Word, outcome: S::Word) -> Flow<S> {
        s.scope(
            #[inline(always)]
            |s| {
                let site = s.exit(exit, Field::Site);
                let is_sure = Predictor::is_sure_of(s, site, outcome);
                s.when(is_sure, Odds::Unknown, |_| Err(Escape::Answer(FORESEEN.into())))?;
                // The longest history that has proved itself decides. Newer entries only learn.
                let history = History::of(s, exit);
                self.consult(s, 3, history, outcome)?;
                self.consult(s, 2, history, outcome)?;
                self.consult(s, 1, history, outcome)?;
                self.consult(s, 0, history, outcome)?;
                let offset = s.exit(exit, Field::Site) << 3;
                let guess = s.load(8, SITES, offset);
                Err(decide(s, (SITES, offset), guess, outcome, 0)?)
            },
        )
    }

    /// Answers with a verdict if one table has a guess that has proved itself.
    #[inline(always)]
    fn consult<S: State>(
        &self,
        s: &mut S,
        table: usize,
        history: History<S::Word>,
        outcome: S::Word,
    ) -> Flow<S, ()> {
        let (tag, place, offset) = self.entry(s, table, history);
        let matches = (s.load(4, place + TAG as usize / 8, offset) ^ tag).unsigned(48).is_zero();
        s.when(
            matches,
            Odds::Unknown,
            #[inline(always)]
            |s| {
                let guess = s.load(8, place, offset);
                s.when(
                    guess >> CONFIDENCE,
                    Odds::Unknown,
                    #[inline(always)]
                    |s| Err(decide(s, (place, offset), guess, outcome, table as u64 + 1)?),
                )?;
                let is_right = guess.unsigned(32).equals(outcome);
                s.store(8, place, offset, (guess >> 32 << 32 | outcome) + (is_right << CONFIDENCE));
                Ok(())
            },
        )
    }

    /// A word whose low bits are the tag of a branch in a table, and the place and offset of its guess.
    #[inline(always)]
    fn entry<S: State>(
        &self,
        s: &mut S,
        table: usize,
        history: History<S::Word>,
    ) -> (S::Word, usize, S::Word) {
        let (length, weight) = self.histories[table];
        let hash =
            s.load(8, PATHS + RING - 8 * usize::from(length), history.newest) * weight + history.branch;
        // An entry has 32 bytes, and its number is the hash from bit 49 on.
        (hash >> 33, GUESSES + 8 * table, (hash >> 44 & self.mask << 5) + self.first)
    }

    /// Tries a longer history next time, from the table of the verdict on: takes the first entry that is free, and
    /// wears down those that are not.
    #[inline(always)]
    pub fn correct<S: State>(&self, s: &mut S, arguments: [S::Word; 3]) -> Flow<S> {
        s.call(("correct", self.first), arguments, |s, [exit, outcome, verdict]| {
            s.unless(verdict.differs(MISPLACED), |_| Ok(verdict))?;
            let site = s.exit(exit, Field::Site) << 3;
            let usual = s.load(8, SITES, site);
            let varies = usual >> KNOWN & 1;
            s.store(8, SITES, site, usual | varies << VARIES | 1 << KNOWN);
            // The host could not predict these choices, so they take no branches.
            let (history, mut is_looking) = (History::of(s, exit), varies);
            for table in 0..TABLES {
                let (tag, place, offset) = self.entry(s, table, history);
                let (tag, guess) = (tag.unsigned(48), s.load(8, place, offset));
                let is_other = (guess >> TAG).unsigned(48).differs(tag);
                let is_tried = is_looking & verdict.below(table as u64 + 1) & is_other;
                let is_free = (guess >> CONFIDENCE).is_zero();
                let tried = is_free.select(outcome | tag << TAG, guess - (1 << CONFIDENCE));
                s.store(8, place, offset, is_tried.select(tried, guess));
                is_looking = is_looking ^ is_tried & is_free;
            }
            Ok(verdict)
        })
    }
}

/// Lets a `guess` decide, which lies `offset` past `place`. If it is wrong, the verdict is `longer`.
#[inline(always)]
fn decide<S: State>(
    s: &mut S,
    (place, offset): (usize, S::Word),
    guess: S::Word,
    outcome: S::Word,
    longer: u64,
) -> Flow<S, Escape<S::Word>> {
    s.unless(
        guess.unsigned(32).equals(outcome),
        #[inline(always)]
        |s| {
            s.store(8, place, offset, refuted(guess, outcome));
            Ok(longer.into())
        },
    )?;
    s.store(8, place, offset, confirmed(guess));
    Ok(Escape::Answer(FORESEEN.into()))
}

/// The path that has led to a branch.
#[derive(Clone, Copy)]
struct History<W> {
    newest: W,
    /// The hash of the whole path, and of the branch itself.
    branch: W,
}

impl<W: Word> History<W> {
    #[inline(always)]
    fn of<S: State<Word = W>>(s: &mut S, exit: W) -> Self {
        let newest = s.load(4, NEWEST, 0.into()) & (RING as u64 - 8);
        History { newest, branch: s.load(8, PATHS, newest) + s.exit(exit, Field::Key) }
    }
}
