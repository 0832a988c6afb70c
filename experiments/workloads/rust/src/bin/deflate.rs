//! Compresses text with miniz_oxide and expands it again.

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use workloads::{Input, hash};

fn main() {
    let mut input = Input::from_args();
    let text = input.words(1000 * input.scale);
    let packed = compress_to_vec_zlib(text.as_bytes(), 6);
    assert!(decompress_to_vec_zlib(&packed).is_ok_and(|copy| copy == text.as_bytes()));
    println!("{} bytes became {}, hash {:08x}", text.len(), packed.len(), hash(&packed));
}
