//! What a host call is given and what it may answer.

use inlab_guest_ir::word;

/// Why a host call ends the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The program asked to exit with this status.
    Exit(i32),
    /// An exception was not rescued; the text gives its message and class.
    Uncaught(String),
    /// The program used something outside the subset.
    Unsupported(String),
    /// The program went past one of inlab's limits.
    Limit(String),
}

/// The answer of a host call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostReply {
    /// The result, as raw bits.
    pub value: u64,
    /// Whether a selector may now resolve to another function.
    pub redefined: bool,
}

/// How an operand or the result of a primitive or host call is represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rep {
    /// Any value, as its tagged word.
    Any,
    /// An Integer, as an `i64`. A result must fit in 63 bits.
    Int,
    /// A Float, as the bits of an `f64`.
    Float,
    /// Truth, as 0 or 1.
    Bool,
}

/// A row of a table of host calls. `Run` is its implementation, or names it.
pub struct HostCall<Run> {
    /// What core files call it, after `Host.`.
    pub name: &'static str,
    /// Its operands; at most four.
    pub params: &'static [Rep],
    /// Its result.
    pub result: Rep,
    /// Whether the result depends on the operands alone, and nothing is changed.
    pub pure: bool,
    /// What carries it out.
    pub run: Run,
}

/// A host call in progress.
pub struct Call<'a> {
    /// The operands, as raw bits.
    pub args: [u64; 4],
    /// The program's memory.
    pub memory: &'a mut [u8],
}

impl Call<'_> {
    /// Operand `index`, which is a [`Rep::Int`].
    pub fn int(&self, index: usize) -> i64 {
        self.args[index] as i64
    }

    /// Operand `index`, which is a [`Rep::Float`].
    pub fn float(&self, index: usize) -> f64 {
        f64::from_bits(self.args[index])
    }

    /// Where in memory the row or view of bytes at operand `index` lies, up to its capacity.
    pub fn row(&self, index: usize) -> std::ops::Range<usize> {
        self.extent(self.args[index])
    }

    fn extent(&self, view: u64) -> std::ops::Range<usize> {
        let (row, skipped) = (view as u32, view / word::BYTE_SKIP as u64);
        let start = (row + word::FIELDS_OFFSET) as usize;
        start + skipped as usize..start + 8 * (self.word_at(start - 8) >> 32) as usize
    }

    /// The text given by a row of bytes at operand `index` and a size at the next.
    pub fn text(&self, index: usize) -> &[u8] {
        &self.memory[self.row(index)][..self.int(index + 1) as usize]
    }

    /// The bytes of a String.
    pub fn string(&self, object: u64) -> &[u8] {
        &self.memory[self.extent(self.field(object, 1))][..word::to_int(self.field(object, 0)) as usize]
    }

    /// Word `index` of an object.
    pub fn field(&self, object: u64, index: usize) -> u64 {
        self.word_at(object as u32 as usize + word::FIELDS_OFFSET as usize + 8 * index)
    }

    /// The word at an address.
    pub fn word_at(&self, address: usize) -> u64 {
        u64::from_le_bytes(*self.memory[address..].first_chunk().expect("objects lie within memory"))
    }
}
