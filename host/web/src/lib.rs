//! inlab as a Wasm module, which answers the page's requests in the playground's worker.
//!
//! `scripts/build-playground` builds it, and `worker/inlab.ts` is its other half. On any other target it is empty.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code)]

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    fn read_request(buffer: *mut u8);
    fn respond(answer: *const u8, length: usize);
}

/// Answers the request of `length` bytes that the script holds.
#[unsafe(no_mangle)]
extern "C" fn answer(length: usize) {
    let mut request = vec![0; length];
    // SAFETY: the script writes that many bytes.
    unsafe { read_request(request.as_mut_ptr()) };
    let answer = inlab_lab::explore::answer(&String::from_utf8_lossy(&request));
    // SAFETY: the script only reads those bytes.
    unsafe { respond(answer.as_ptr(), answer.len()) };
}
