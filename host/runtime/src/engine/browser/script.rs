//! The boundary to the worker's script, which holds the browser's objects and calls its `WebAssembly`.
//!
//! Values cross as 64 bits each, beside a letter for each type. An error is the script's message.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::NonNull;

use inlab_guest_ir::ir::{Signature, Type};
use smallvec::SmallVec;

/// The most parameters or results of a function.
const MOST_VALUES: usize = 1000;
const MOST_MESSAGE_BYTES: usize = 1000;

/// The script's functions. One that fails gives 0, and keeps its message.
mod raw {
    #[link(wasm_import_module = "engine")]
    unsafe extern "C" {
        pub fn compile(wasm: *const u8, length: usize) -> u32;
        pub fn host_function(id: u32, types: *const u8, length: usize, values: *mut u64) -> u32;
        pub safe fn constant(ty: u32, bits: u64) -> u32;
        pub fn instantiate(module: u32, imports: *const u32, count: usize) -> u32;
        pub safe fn export(instance: u32, index: usize) -> u32;
        pub fn call(function: u32, types: *const u8, length: usize, values: *mut u64) -> u32;
        pub fn call_deeply(function: u32, types: *const u8, length: usize, values: *mut u64) -> u32;
        pub safe fn set_entry(table: u32, index: u32, function: u32) -> u32;
        pub safe fn release(handle: u32);
        pub fn message(buffer: *mut u8, capacity: usize) -> usize;
        pub safe fn is_deep() -> u32;
    }
}

/// An object that the script holds until this is dropped.
pub(super) struct Handle(u32);

impl Drop for Handle {
    fn drop(&mut self) {
        raw::release(self.0);
    }
}

/// Serves a host function, given its number and arguments. `None` ends all the code that is running under it.
pub(super) type Server<'a> = dyn FnMut(u32, &[u64]) -> Option<u64> + 'a;

thread_local! {
    /// Set only while [`serving`] borrows it.
    static SERVER: Cell<Option<NonNull<Server<'static>>>> = const { Cell::new(None) };
    /// The arguments of a host function, and then its result.
    static VALUES: Cell<[u64; MOST_VALUES]> = const { Cell::new([0; MOST_VALUES]) };
}

fn checked(answer: u32) -> Result<u32, String> {
    if answer != 0 {
        return Ok(answer);
    }
    let mut buffer = [0; MOST_MESSAGE_BYTES];
    // SAFETY: the script writes at most that many bytes.
    let length = unsafe { raw::message(buffer.as_mut_ptr(), buffer.len()) };
    Err(String::from_utf8_lossy(&buffer[..length]).into())
}

fn letter(ty: &Type) -> u8 {
    match ty {
        Type::I32 => b'i',
        Type::I64 => b'I',
        Type::F32 => b'f',
        Type::F64 => b'F',
        _ => b'r',
    }
}

/// Such as `iI:F`.
fn letters(Signature { params, results }: &Signature) -> Vec<u8> {
    params.iter().map(letter).chain([b':']).chain(results.iter().map(letter)).collect()
}

/// Whether the request under way has been too deep for one stack, and is being tried on several.
pub(super) fn is_deep() -> bool {
    raw::is_deep() != 0
}

pub(super) fn compile(wasm: &[u8]) -> Result<Handle, String> {
    // SAFETY: the script only reads those bytes.
    checked(unsafe { raw::compile(wasm.as_ptr(), wasm.len()) }).map(Handle)
}

/// A function that passes its calls to the [`Server`], under the number `id`.
pub(super) fn host_function(id: u32, signature: &Signature) -> Handle {
    let (types, values) = (letters(signature), VALUES.with(Cell::as_ptr));
    // SAFETY: `values` lasts for ever, and has room for the arguments of any function.
    Handle(unsafe { raw::host_function(id, types.as_ptr(), types.len(), values.cast()) })
}

pub(super) fn constant(ty: Type, bits: u64) -> Handle {
    Handle(raw::constant(letter(&ty).into(), bits))
}

/// An instance of a rewritten module. Call it within [`serving`].
pub(super) fn instantiate(module: &Handle, imports: &[impl AsRef<Handle>]) -> Result<Handle, String> {
    let imports: Vec<u32> = imports.iter().map(|handle| handle.as_ref().0).collect();
    // SAFETY: rewritten code writes only to its own memories and to the cells.
    checked(unsafe { raw::instantiate(module.0, imports.as_ptr(), imports.len()) }).map(Handle)
}

/// What the original module had at this place among its exports.
pub(super) fn export(instance: &Handle, index: usize) -> Handle {
    Handle(raw::export(instance.0, index))
}

/// Calls a function, on a stack that can wait for others if it `is_deep`. Call it within [`serving`].
pub(super) fn call(
    function: &Handle,
    ty: &Signature,
    args: &[u64],
    is_deep: bool,
) -> Result<Vec<u64>, String> {
    let (types, mut values) = (letters(ty), args.to_vec());
    values.resize(ty.params.len().max(ty.results.len()), 0);
    let call = if is_deep { raw::call_deeply } else { raw::call };
    // SAFETY: as for `instantiate`, and `values` has room for the arguments and for the results.
    checked(unsafe { call(function.0, types.as_ptr(), types.len(), values.as_mut_ptr()) })?;
    values.truncate(ty.results.len());
    Ok(values)
}

pub(super) fn set_entry(table: &Handle, index: u32, function: &Handle) -> Result<(), String> {
    checked(raw::set_entry(table.0, index, function.0)).map(drop)
}

/// Does `work`, during which `server` serves the host functions.
pub(super) fn serving<T>(server: &mut Server, work: impl FnOnce() -> T) -> T {
    // SAFETY: only the lifetime changes, and the pointer is taken back before the borrow ends.
    let server = unsafe { std::mem::transmute::<NonNull<Server>, NonNull<Server<'static>>>(server.into()) };
    let outer = SERVER.replace(Some(server));
    let result = work();
    SERVER.set(outer);
    result
}

/// The script calls this for a host function with `count` arguments. It says whether the code may go on.
#[unsafe(no_mangle)]
extern "C" fn serve(id: u32, count: usize) -> bool {
    let args: SmallVec<[u64; 12]> =
        VALUES.with(|values| values.as_array_of_cells()[..count].iter().map(Cell::get).collect());
    let mut server = SERVER.get().expect("code runs only while it is served");
    // SAFETY: the innermost `serving` holds that borrow, and does not use it.
    let result = unsafe { server.as_mut() }(id, &args);
    result.inspect(|&bits| VALUES.with(|values| values.as_array_of_cells()[0].set(bits))).is_some()
}

/// The script calls this to end running code. That could catch what a script throws, but it cannot catch a trap.
#[unsafe(no_mangle)]
extern "C" fn trap() {
    std::arch::wasm32::unreachable()
}

/// The script calls this when it has sent an answer.
#[unsafe(no_mangle)]
extern "C" fn tidy() {
    super::blocks::clear_free();
}
