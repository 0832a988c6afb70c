//! The bytes that hold the machine's state, and after it the program's address space: one flat range, from the
//! *floor* of the stack to the end of linear memory.
//!
//! Few programs use much of their stack, so the floor starts near its top. It drops to the bottom before a program
//! can get there.

use std::io;

use inlab_emit::native::abi::{MEMORY, MEMORY_BYTES, STACK_BOTTOM, STACK_TOP};
use inlab_guest_ir::ir::PAGE_BYTES;

use crate::engine::Engine;
use crate::layout::{EXTENT, FLOOR, MARGIN};

/// The unit in which hosts hand out memory.
const HOST_PAGE: usize = 4096;
const PAGE: u64 = PAGE_BYTES as u64;
/// The most bytes that a Wasm memory has.
const MOST_SHARED: u64 = 1 << 32;

/// The floor drops as soon as code with a larger frame is decoded.
pub(crate) const LARGE_FRAME: u64 = 64 << 10;
/// It also drops if the stack pointer is this near at the end of a batch, which has at most 48 calls.
const STACK_MARGIN: u64 = 64 * LARGE_FRAME;
const FIRST_FLOOR: u64 = STACK_TOP - 2 * STACK_MARGIN;

/// The program's address space. The host's zero pages stand behind it, so bytes cost nothing until touched.
pub struct Memory {
    /// It has the bytes, for as long as it has room for them.
    engine: Option<Box<dyn Engine>>,
    /// Otherwise this has them, with zeroed room beyond `end`.
    own: Vec<u8>,
    /// Where the address space starts and ends.
    start: usize,
    end: usize,
    /// The address of the byte at `start`.
    floor: u64,
}

/// The address space, to be read.
#[derive(Clone, Copy)]
pub(crate) struct Space<'a> {
    bytes: &'a [u8],
    floor: u64,
}

impl<'a> Space<'a> {
    /// Everything from `address` on.
    pub fn tail(self, address: u64) -> &'a [u8] {
        self.bytes.get(offset(address, self.floor)..).unwrap_or_default()
    }
}

/// Where `address` lies in the address space's bytes. One below the floor wraps around to lie far outside.
fn offset(address: u64, floor: u64) -> usize {
    usize::try_from(address.wrapping_sub(floor)).unwrap_or(usize::MAX)
}

/// So many zeros, which the allocator need not touch.
fn zeros(count: u64) -> io::Result<Vec<u8>> {
    let count = usize::try_from(count).map_err(|_| io::ErrorKind::OutOfMemory)?;
    // `vec!` would abort the process if the host had no room.
    Vec::<u8>::new().try_reserve_exact(count)?;
    Ok(vec![0; count])
}

/// Whether a page is worth copying. To copy zeros would make the host find a real page for them.
fn is_used(page: &[u8]) -> bool {
    *page != [0; HOST_PAGE]
}

impl Memory {
    /// A memory whose address space lies `start` bytes in. The engine's memory must be empty.
    pub(crate) fn new(engine: Option<Box<dyn Engine>>, start: u64, linear_bytes: u64) -> io::Result<Memory> {
        let start = usize::try_from(start).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let mut memory = Memory { engine, own: Vec::new(), start, end: 0, floor: FIRST_FLOOR };
        memory.grow_to(linear_bytes)?;
        memory.set(FLOOR, FIRST_FLOOR);
        memory.set(MARGIN, STACK_MARGIN);
        Ok(memory)
    }

    /// Makes linear memory long enough for `linear_bytes`, in whole pages. It fails if the host has no room.
    pub fn grow_to(&mut self, linear_bytes: u64) -> io::Result<()> {
        let linear_start = self.start as u64 + MEMORY - self.floor;
        self.extend_to(linear_start + linear_bytes.next_multiple_of(PAGE), linear_bytes)?;
        self.set_word(MEMORY_BYTES, self.end as u64 - linear_start);
        Ok(())
    }

    /// Whether the whole stack exists.
    pub(crate) fn is_deep(&self) -> bool {
        self.floor == STACK_BOTTOM
    }

    /// Drops the floor to the bottom of the stack. That moves the whole address space.
    pub(crate) fn deepen(&mut self) -> io::Result<()> {
        let (pages, added) = ((self.start..self.end).step_by(HOST_PAGE), self.floor - STACK_BOTTOM);
        self.extend_to(self.end as u64 + added, 0)?;
        let bytes = self.bytes();
        for page in pages.rev().map(|first| first..first + HOST_PAGE) {
            if is_used(&bytes[page.clone()]) {
                bytes.copy_within(page.clone(), page.start + added as usize);
                bytes[page].fill(0);
            }
        }
        self.floor = STACK_BOTTOM;
        self.set(FLOOR, STACK_BOTTOM);
        self.set(MARGIN, 0);
        Ok(())
    }

    /// Adds zeros up to `end`. Moving the bytes is slow, so if it comes to that it leaves `spare` room.
    fn extend_to(&mut self, end: u64, spare: u64) -> io::Result<()> {
        let Some(added) = end.checked_sub(self.end as u64) else { return Ok(()) };
        let has_room = match &mut self.engine {
            Some(engine) => end <= MOST_SHARED && engine.grow((added / PAGE) as u32).is_ok(),
            None => end <= self.own.len() as u64,
        };
        if !has_room {
            let mut larger = zeros(end + spare).or_else(|_| zeros(end))?;
            let pages = self.bytes().chunks(HOST_PAGE).zip(larger.chunks_mut(HOST_PAGE));
            pages.filter(|(old, _)| is_used(old)).for_each(|(old, new)| new.copy_from_slice(old));
            (self.engine, self.own) = (None, larger);
        }
        self.end = end as usize;
        self.set(EXTENT, end - self.start as u64);
        Ok(())
    }

    /// Linear memory.
    pub fn linear(&mut self) -> &mut [u8] {
        self.tail(MEMORY)
    }

    /// Copies `bytes` to `address`. Panics unless they fit.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.tail(address)[..bytes.len()].copy_from_slice(bytes);
    }

    /// The little-endian word at `address`. Panics unless it exists.
    pub fn word(&mut self, address: u64) -> u64 {
        u64::from_le_bytes(*self.tail(address).first_chunk().expect("the word lies in the address space"))
    }

    /// Stores a little-endian word at `address`. Panics unless it fits.
    pub fn set_word(&mut self, address: u64, word: u64) {
        self.write(address, &word.to_le_bytes());
    }

    fn tail(&mut self, address: u64) -> &mut [u8] {
        let (start, floor) = (self.start, self.floor);
        &mut self.bytes()[start..][offset(address, floor)..]
    }

    pub(crate) fn space(&mut self) -> Space<'_> {
        Space { floor: self.floor, bytes: self.tail(self.floor) }
    }

    /// What must be added to an address to find its place among the bytes.
    pub(crate) fn origin(&self) -> u64 {
        (self.start as u64).wrapping_sub(self.floor)
    }

    /// The state and the address space.
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        let all = match &mut self.engine {
            Some(engine) => engine.memory(),
            None => &mut self.own,
        };
        &mut all[..self.end]
    }

    /// The words at some places of [`crate::layout`].
    pub(crate) fn get<const N: usize>(&mut self, places: [usize; N]) -> [u64; N] {
        let words = self.bytes().as_chunks().0;
        places.map(|place| u64::from_le_bytes(words[place / 8]))
    }

    pub(crate) fn set(&mut self, place: usize, word: u64) {
        self.bytes().as_chunks_mut().0[place / 8] = word.to_le_bytes();
    }

    /// The engine that has the bytes, if one has.
    pub(crate) fn engine(&mut self) -> Option<&mut (dyn Engine + 'static)> {
        self.engine.as_deref_mut()
    }
}
