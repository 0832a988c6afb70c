//! Words of linear memory, as the host sees them.

use std::ops::Range;

/// Little-endian access by address.
pub(super) trait Words {
    fn u32_at(&self, address: u32) -> u32;
    fn u64_at(&self, address: u32) -> u64;
    fn set_u32(&mut self, address: u32, value: u32);
    fn set_u64(&mut self, address: u32, value: u64);
    fn words(&self, addresses: Range<u32>) -> impl Iterator<Item = u64>;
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
