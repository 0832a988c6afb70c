//! Words of linear memory, as the host sees them.

use std::ops::Range;

use inlab_guest_ir::ir::ClassId;
use inlab_guest_ir::ruby::word;

/// Little-endian access by address.
pub(super) trait Words {
    fn u32_at(&self, address: u32) -> u32;
    fn u64_at(&self, address: u32) -> u64;
    fn set_u32(&mut self, address: u32, value: u32);
    fn set_u64(&mut self, address: u32, value: u64);
    fn words(&self, addresses: Range<u32>) -> impl Iterator<Item = u64>;

    /// The class of a Ruby value.
    fn class_of(&self, value: u64) -> ClassId {
        let in_header = || word::class_of_key(self.u64_at(value as u32 + word::HEADER_OFFSET));
        word::immediate_class(value).unwrap_or_else(in_header)
    }
}

impl Words for [u8] {
    fn u32_at(&self, address: u32) -> u32 {
        u32::from_le_bytes(*self[address as usize..].first_chunk().expect("within memory"))
    }

    fn u64_at(&self, address: u32) -> u64 {
        u64::from_le_bytes(*self[address as usize..].first_chunk().expect("within memory"))
    }

    fn set_u32(&mut self, address: u32, value: u32) {
        self[address as usize..][..4].copy_from_slice(&value.to_le_bytes());
    }

    fn set_u64(&mut self, address: u32, value: u64) {
        self[address as usize..][..8].copy_from_slice(&value.to_le_bytes());
    }

    fn words(&self, addresses: Range<u32>) -> impl Iterator<Item = u64> {
        self[addresses.start as usize..addresses.end as usize]
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes))
    }
}
