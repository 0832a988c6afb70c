//! A program's memory as WASI sees it: a bad pointer is an error number, not a trap.

/// The error numbers that inlab gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    BadDescriptor = 8,
    Fault = 21,
    Invalid = 28,
    Io = 29,
    TooManyFiles = 33,
    NoEntry = 44,
    NotDirectory = 54,
    Pipe = 64,
    ReadOnly = 69,
    NotSeekable = 70,
}

/// What a call gives.
pub type Reply<T = ()> = Result<T, Errno>;

/// An address and a length.
pub type Span = (u32, u32);

/// Linear memory.
pub struct Memory<'m>(pub &'m mut [u8]);

impl Memory<'_> {
    pub fn slice(&mut self, address: u32, length: u32) -> Reply<&mut [u8]> {
        let rest = self.0.get_mut(address as usize..);
        rest.and_then(|rest| rest.get_mut(..length as usize)).ok_or(Errno::Fault)
    }

    pub fn set(&mut self, address: u32, bytes: &[u8]) -> Reply {
        self.slice(address, bytes.len() as u32).map(|slice| slice.copy_from_slice(bytes))
    }

    pub fn set_u32(&mut self, address: u32, value: u32) -> Reply {
        self.set(address, &value.to_le_bytes())
    }

    pub fn set_u64(&mut self, address: u32, value: u64) -> Reply {
        self.set(address, &value.to_le_bytes())
    }

    /// Writes a structure whose fields each take eight bytes, padding included.
    pub fn set_words<const N: usize>(&mut self, address: u32, words: [u64; N]) -> Reply {
        self.set(address, words.map(u64::to_le_bytes).as_flattened())
    }

    /// The buffers that an array of `iovec` names.
    pub fn buffers(&mut self, (address, count): Span) -> Reply<Vec<Span>> {
        let (words, _) = self.slice(address, count.checked_mul(8).ok_or(Errno::Fault)?)?.as_chunks();
        Ok(words.chunks(2).map(|pair| (u32::from_le_bytes(pair[0]), u32::from_le_bytes(pair[1]))).collect())
    }
}
