//! A program's memory as WASI sees it: a bad pointer is an error number, not a trap.

use crate::machine::Stop;

/// A call takes no more buffers than this, and reports a short count as it may.
const MOST_BUFFERS: u32 = 1024;

/// The error numbers that inlab gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    BadDescriptor = 8,
    Exists = 20,
    Fault = 21,
    Invalid = 28,
    IsDirectory = 31,
    TooManyFiles = 33,
    NameTooLong = 37,
    NoEntry = 44,
    NotDirectory = 54,
    NotSocket = 57,
    NotSupported = 58,
    ReadOnly = 69,
    NotSeekable = 70,
}

/// Why a call does not succeed.
pub enum Failure {
    /// The program is told.
    Errno(Errno),
    /// The run ends.
    Stop(Stop),
}

/// What a call gives.
pub type Reply<T = ()> = Result<T, Failure>;

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Failure::Errno(errno)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Failure::Stop(stop)
    }
}

impl<T> From<Errno> for Reply<T> {
    fn from(errno: Errno) -> Self {
        Err(errno.into())
    }
}

/// An address and a length.
pub type Span = (u32, u32);

/// Linear memory.
pub struct Memory<'m>(pub &'m mut [u8]);

impl Memory<'_> {
    pub fn slice(&mut self, address: u32, length: u32) -> Reply<&mut [u8]> {
        let rest = self.0.get_mut(address as usize..);
        Ok(rest.and_then(|rest| rest.get_mut(..length as usize)).ok_or(Errno::Fault)?)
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

    /// The buffers that an array of `iovec` names. All are checked first, so that a call which fails does nothing.
    pub fn buffers(&mut self, (address, count): Span) -> Reply<Vec<Span>> {
        let (words, _) = self.slice(address, 8 * count.min(MOST_BUFFERS))?.as_chunks();
        let span = |pair: &[[u8; 4]]| (u32::from_le_bytes(pair[0]), u32::from_le_bytes(pair[1]));
        let buffers: Vec<Span> = words.chunks(2).map(span).filter(|&(_, length)| length > 0).collect();
        buffers.iter().try_for_each(|&(address, length)| self.slice(address, length).map(drop))?;
        Ok(buffers)
    }
}
