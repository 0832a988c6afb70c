//! The guest's address space: one flat range, from the bottom of the stack to the end of linear memory.

use std::io;

use inlab_emit::native::abi::{MEMORY, MEMORY_BYTES, STACK_BOTTOM};
use memmap2::MmapMut;

/// The unit in which hosts hand out memory.
const HOST_PAGE: usize = 4096;

/// The guest's address space. The host's zero pages stand behind it, so bytes cost nothing until touched.
pub struct Memory {
    /// Starts at `STACK_BOTTOM`, and has zeroed room beyond `used`.
    bytes: MmapMut,
    used: usize,
}

/// Where `address` lies in `bytes`. One below the stack wraps around to lie far outside.
#[inline(always)]
fn offset(address: u64) -> usize {
    usize::try_from(address.wrapping_sub(STACK_BOTTOM)).unwrap_or(usize::MAX)
}

/// Zeros for `used` bytes and as many again. An allocator might clear them by hand, and so touch them all.
fn reserve(used: usize) -> io::Result<MmapMut> {
    MmapMut::map_anon(used * 2)
}

impl Memory {
    pub(crate) fn new(linear_bytes: u64) -> io::Result<Memory> {
        let mut memory = Memory { bytes: reserve(offset(MEMORY + linear_bytes))?, used: 0 };
        memory.grow_to(linear_bytes)?;
        Ok(memory)
    }

    /// Makes linear memory `linear_bytes` long, if that is longer. It fails if the host has no room.
    pub fn grow_to(&mut self, linear_bytes: u64) -> io::Result<()> {
        let used = offset(MEMORY + linear_bytes).max(self.used);
        if used > self.bytes.len() {
            let mut larger = reserve(used)?;
            let pages = self.bytes[..self.used].chunks(HOST_PAGE).zip(larger.chunks_mut(HOST_PAGE));
            for (old, new) in pages.filter(|(old, _)| **old != [0; HOST_PAGE]) {
                new[..old.len()].copy_from_slice(old);
            }
            self.bytes = larger;
        }
        self.used = used;
        self.set_word(MEMORY_BYTES, (used - offset(MEMORY)) as u64);
        Ok(())
    }

    /// Linear memory.
    pub fn linear(&mut self) -> &mut [u8] {
        &mut self.bytes[offset(MEMORY)..self.used]
    }

    /// Copies `bytes` to `address`. Panics unless they fit.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes[offset(address)..self.used][..bytes.len()].copy_from_slice(bytes);
    }

    /// The little-endian word at `address`. Panics unless it exists.
    pub fn word(&self, address: u64) -> u64 {
        u64::from_le_bytes(*self.tail(address).first_chunk().expect("the word lies in the address space"))
    }

    /// Stores a little-endian word at `address`. Panics unless it fits.
    pub fn set_word(&mut self, address: u64, word: u64) {
        self.write(address, &word.to_le_bytes());
    }

    /// Everything from `address` on.
    pub(crate) fn tail(&self, address: u64) -> &[u8] {
        self.bytes.get(offset(address)..self.used).unwrap_or_default()
    }

    /// The `N` bytes at `address`, if they all exist.
    #[inline(always)]
    pub(crate) fn at<const N: usize>(&mut self, address: u64) -> Option<&mut [u8; N]> {
        self.bytes.get_mut(offset(address)..self.used)?.first_chunk_mut()
    }

    /// Those of the 64 bytes at `address` that the bits of `wanted` pick, as little-endian words. The others are
    /// 0 and need not exist. The error is an address that does not.
    pub(crate) fn masked(&self, first: u64, wanted: u64) -> Result<[u64; 8], u64> {
        let mut words = [0; 8];
        for byte in (0..64).filter(|byte| wanted >> byte & 1 != 0) {
            let address = first.wrapping_add(byte);
            words[byte as usize / 8] |=
                u64::from(*self.tail(address).first().ok_or(address)?) << (byte % 8 * 8);
        }
        Ok(words)
    }
}
