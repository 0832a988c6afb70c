//! Which pages of the address space the file holds. The program maps the rest when it starts, because kernels
//! differ in what they make of zero-filled segments.

use std::ops::Range;

use crate::native::abi::{CODE, DATA, STACK_BOTTOM, STACK_TOP};

pub const PAGE: u64 = 4096;
/// The page of the stack that the file holds. The list of ranges to map lies at its bottom.
pub const GAPS: u64 = STACK_TOP - PAGE;
/// The most segments of data. Neighbours are joined until they are this few.
const MOST_SEGMENTS: usize = 64;

/// Whole pages, and their contents.
pub struct Segment {
    pub address: u64,
    pub bytes: Vec<u8>,
}

/// The segments for `writes` in an address space that ends at `end`: the stack, the code, and then data.
pub fn segments(mut writes: Vec<(u64, Vec<u8>)>, end: u64) -> Vec<Segment> {
    writes.retain(|(_, bytes)| !bytes.is_empty());
    let pages = |(address, bytes): &(u64, Vec<u8>)| {
        address / PAGE * PAGE..(address + bytes.len() as u64).next_multiple_of(PAGE)
    };
    let (code, mut data): (Vec<_>, Vec<_>) = writes.iter().map(pages).partition(|range| range.start < DATA);
    data.sort_by_key(|range| range.start);
    let mut slack = PAGE;
    while data.len() > MOST_SEGMENTS || slack == PAGE {
        data = joined(data, slack);
        slack *= 2;
    }

    let gap_starts = [DATA].into_iter().chain(data.iter().map(|range| range.end));
    let gap_ends = data.iter().map(|range| range.start).chain([end]);
    let gaps = [(STACK_BOTTOM, GAPS)].into_iter().chain(gap_starts.zip(gap_ends));
    let words = gaps.filter(|(start, end)| start < end).flat_map(|(start, end)| [start, end - start]);
    writes.push((GAPS, words.flat_map(u64::to_le_bytes).collect()));

    let code = CODE..code.iter().map(|range| range.end).max().unwrap_or(CODE);
    let blank = |range: Range<u64>| Segment {
        address: range.start,
        bytes: vec![0; (range.end - range.start) as usize],
    };
    let mut segments: Vec<Segment> = [GAPS..STACK_TOP, code].into_iter().chain(data).map(blank).collect();
    for (address, bytes) in writes {
        let holder = segments.partition_point(|segment| segment.address <= address) - 1;
        let segment = &mut segments[holder];
        segment.bytes[(address - segment.address) as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
    segments
}

/// Joins the sorted `ranges` that lie within `slack` of each other.
fn joined(ranges: Vec<Range<u64>>, slack: u64) -> Vec<Range<u64>> {
    let mut joined: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end + slack => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    joined
}
