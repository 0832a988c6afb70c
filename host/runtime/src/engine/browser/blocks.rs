//! Gives out blocks of zeros cheaply, as an operating system would.
//!
//! A Ruby program spreads a few megabytes over a memory of hundreds. An allocator would write zeros over them all,
//! the browser would find a real page for each, and Wasm's memory can never give one back. So blocks are cut from the
//! end of that memory and used again, and only those of their pages are cleared that hold something.

use std::alloc::{Layout, handle_alloc_error};
use std::arch::wasm32;
use std::cell::RefCell;

const WASM_PAGE: usize = 64 << 10;
const HOST_PAGE: usize = 4 << 10;
/// Sizes are rounded up to a power of two, and above this to a multiple of it, so that few sizes occur.
const GRAIN: usize = 32 << 20;
/// Blocks above half this size all get at least this much, so that one serves Ruby on every target in turn.
pub(super) const HUGE: usize = 1280 << 20;

/// Bytes that never move. When it is dropped, they are kept for the next block of their size.
pub(super) struct Block {
    pub bytes: &'static mut [u8],
    /// All bytes from here on are still zero.
    pub used: usize,
}

thread_local! {
    /// They are in order of address, so that the same requests get the same blocks again.
    static FREE: RefCell<Vec<Block>> = const { RefCell::new(Vec::new()) };
}

impl Block {
    /// At least `size` zeros. If the browser has no room, inlab ends as after any allocation that fails.
    pub fn new(size: usize) -> Block {
        let size = match size {
            ..GRAIN => size.next_power_of_two().max(WASM_PAGE),
            _ if size <= HUGE / 2 => size.next_multiple_of(GRAIN),
            _ => size.next_multiple_of(GRAIN).max(HUGE),
        };
        let kept = FREE.with_borrow_mut(|free| free.extract_if(.., |block| block.bytes.len() == size).next());
        let mut block = kept.unwrap_or_else(|| Block { bytes: cut(size), used: 0 });
        block.clear();
        block
    }

    fn clear(&mut self) {
        let used = std::mem::take(&mut self.used).next_multiple_of(HOST_PAGE);
        self.bytes[..used].as_chunks_mut().0.iter_mut().for_each(clear_page);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let kept = Block { bytes: std::mem::take(&mut self.bytes), used: self.used };
        FREE.with_borrow_mut(|free| {
            free.insert(free.partition_point(|block| block.bytes.as_ptr() < kept.bytes.as_ptr()), kept);
        });
    }
}

/// Clears the blocks that are not in use, which spares the next run the wait.
pub(super) fn clear_free() {
    FREE.with_borrow_mut(|free| free.iter_mut().for_each(Block::clear));
}

/// A browser optimises a function between its calls, so this is not part of the loop that calls it.
#[inline(never)]
fn clear_page(page: &mut [u8; HOST_PAGE]) {
    let any = page.as_chunks().0.iter().fold(0, |any, line: &[u8; 64]| {
        let word = |index: usize| u128::from_ne_bytes(line.as_chunks().0[index]);
        any | word(0) | word(1) | word(2) | word(3)
    });
    if any != 0 {
        page.fill(0);
    }
}

#[allow(unsafe_code)]
fn cut(size: usize) -> &'static mut [u8] {
    let layout = Layout::array::<u8>(size).expect("no block is larger than a huge one");
    let start = wasm32::memory_grow::<0>(size / WASM_PAGE).checked_mul(WASM_PAGE);
    let start = start.unwrap_or_else(|| handle_alloc_error(layout));
    // SAFETY: those pages are new, so nothing else refers to them, and they last for ever.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(start), size) }
}
