//! The Wasm module's allocator: one free list per power of two.
//!
//! An allocation costs nearly the same fuel whatever came before it, so compile fuel reflects the compiler's
//! work and not the state of a general-purpose heap. Work that is done [`on_empty_heap`] costs exactly the same.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::null_mut;

use crate::ir::PAGE_BYTES;

const PAGE: usize = PAGE_BYTES as usize;
const SMALLEST: usize = 16;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Grows the memory to so many pages unless it has them, which takes the same fuel either way.
    safe fn reach(pages: usize);
}

struct FreeLists {
    /// The first free cell of each size. A free cell holds the address of the next.
    heads: [Cell<*mut u8>; usize::BITS as usize],
    /// The rest of the page that small cells are being cut from.
    fresh: Cell<(usize, usize)>,
    /// The first page that is not in use, or 0 before the first allocation.
    top: Cell<usize>,
}

// SAFETY: the module has one thread.
unsafe impl Sync for FreeLists {}

#[global_allocator]
static ALLOCATOR: FreeLists =
    FreeLists { heads: [const { Cell::new(null_mut()) }; _], fresh: Cell::new((0, 0)), top: Cell::new(0) };

/// Does `work` as if nothing had ever been freed, and then leaves the heap as it was. So its fuel depends on no
/// earlier work, and that of no later work on it.
///
/// # Safety
///
/// Nothing that `work` allocates may be used afterwards.
pub unsafe fn on_empty_heap(work: impl FnOnce()) {
    let FreeLists { heads, fresh, top } = &ALLOCATOR;
    let before = (heads.each_ref().map(|head| head.replace(null_mut())), fresh.take(), top.get());
    work();
    heads.iter().zip(before.0).for_each(|(head, cell)| head.set(cell));
    fresh.set(before.1);
    top.set(before.2);
}

/// The logarithm of the size of the cells that hold `bytes`.
fn size_class(bytes: usize) -> usize {
    ((bytes.max(SMALLEST) - 1).ilog2() + 1) as usize
}

impl FreeLists {
    #[cold]
    fn fresh_cell(&self, bytes: usize) -> *mut u8 {
        let (mut start, mut end) = self.fresh.get();
        if end - start < bytes {
            let pages = bytes.div_ceil(PAGE).max(4);
            let first = if self.top.get() == 0 { std::arch::wasm32::memory_size(0) } else { self.top.get() };
            let Some(last) = (first + pages).checked_mul(PAGE) else { return null_mut() };
            reach(first + pages);
            self.top.set(first + pages);
            (start, end) = (first * PAGE, last);
        }
        self.fresh.set((start + bytes, end));
        start as *mut u8
    }
}

// SAFETY: cells are disjoint, at least as large as asked, and aligned to `SMALLEST`, which no type here exceeds.
unsafe impl GlobalAlloc for FreeLists {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = size_class(layout.size());
        let cell = self.heads[class].get();
        if cell.is_null() {
            return self.fresh_cell(1 << class);
        }
        self.heads[class].set(unsafe { *cell.cast() });
        cell
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        if size_class(bytes) == size_class(layout.size()) {
            return old;
        }
        let new = unsafe { self.alloc(Layout::from_size_align_unchecked(bytes, layout.align())) };
        if !new.is_null() {
            unsafe { new.copy_from_nonoverlapping(old, bytes.min(layout.size())) };
            unsafe { self.dealloc(old, layout) };
        }
        new
    }

    unsafe fn dealloc(&self, cell: *mut u8, layout: Layout) {
        unsafe { *cell.cast() = self.heads[size_class(layout.size())].replace(cell) };
    }
}
