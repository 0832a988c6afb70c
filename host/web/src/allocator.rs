//! Gives out large blocks of zeros cheaply, as an operating system would.
//!
//! A Ruby program spreads a few megabytes over a memory of hundreds. To write zeros over them all would make the
//! browser find a real page for each, and Wasm's memory can never give one back. So large blocks are cut from the
//! end of that memory and used again, and only those of their pages are cleared that hold something.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32;
use std::cell::RefCell;
use std::ptr;

const WASM_PAGE: usize = 64 << 10;
const HOST_PAGE: usize = 4 << 10;
/// Smaller blocks are left to the usual allocator.
const LARGE: usize = 32 << 20;
/// Blocks above half this size all get at least this much, so that one serves Ruby on every target in turn.
const HUGE: usize = 1280 << 20;

pub struct Allocator;

struct Block {
    start: *mut u8,
    capacity: usize,
    is_free: bool,
}

thread_local! {
    static BLOCKS: RefCell<Vec<Block>> = const { RefCell::new(Vec::new()) };
}

/// The smallest free block that holds `size` and is not far larger.
fn reuse(size: usize) -> Option<*mut u8> {
    BLOCKS.with_borrow_mut(|blocks| {
        let fits =
            |block: &&mut Block| block.is_free && (block.capacity / 2..=block.capacity).contains(&size);
        let block = blocks.iter_mut().filter(fits).min_by_key(|block| block.capacity)?;
        block.is_free = false;
        Some(block.start)
    })
}

/// A new block, which is all zeros; null if the browser refuses it.
fn cut(size: usize) -> *mut u8 {
    let capacity = if size >= HUGE / 2 { size.max(HUGE) } else { size }.next_multiple_of(LARGE);
    let start = match wasm32::memory_grow::<0>(capacity / WASM_PAGE) {
        usize::MAX => return ptr::null_mut(),
        pages => ptr::with_exposed_provenance_mut(pages * WASM_PAGE),
    };
    BLOCKS.with_borrow_mut(|blocks| blocks.push(Block { start, capacity, is_free: false }));
    start
}

fn with_block<T>(start: *mut u8, work: impl FnOnce(&mut Block) -> T) -> Option<T> {
    BLOCKS.with_borrow_mut(|blocks| blocks.iter_mut().find(|block| block.start == start).map(work))
}

/// A browser optimises a function between its calls, so this is not part of the loop that calls it.
#[inline(never)]
fn clear(page: &mut [u64; HOST_PAGE / 8]) {
    if page.iter().fold(0, |any, word| any | word) != 0 {
        page.fill(0);
    }
}

// SAFETY: a block has one owner at a time, is aligned to a page, and holds the size that was asked for.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.size() {
            ..LARGE => unsafe { System.alloc(layout) },
            size => reuse(size).unwrap_or_else(|| cut(size)),
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() < LARGE {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let Some(start) = reuse(layout.size()) else { return cut(layout.size()) };
        // SAFETY: a block consists of whole pages.
        let pages =
            unsafe { std::slice::from_raw_parts_mut(start.cast(), layout.size().div_ceil(HOST_PAGE)) };
        pages.iter_mut().for_each(clear);
        start
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        match layout.size() {
            ..LARGE => unsafe { System.dealloc(start, layout) },
            _ => _ = with_block(start, |block| block.is_free = true),
        }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.size().max(size) < LARGE {
            return unsafe { System.realloc(start, layout, size) };
        }
        if size >= LARGE && with_block(start, |block| size <= block.capacity) == Some(true) {
            return start;
        }
        // SAFETY: the caller vouches for the old bytes and for the new size.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(start, size.min(layout.size()));
                self.dealloc(start, layout);
            }
            moved
        }
    }
}
