//! The compiler's side of the Wasm boundary. Messages are encoded and decoded with the meter off, so that
//! compile fuel measures compiling and not, say, how many bytes a parameter's value takes.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use super::{Answer, Oracle, Query, Service, allocator};
use crate::aot::Analysis;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Starts or stops counting fuel.
    safe fn meter(on: bool);
    /// Hands over a query; the answer becomes the waiting message.
    safe fn ask(bytes: *const u8, length: usize);
    /// Hands over the response.
    safe fn respond(bytes: *const u8, length: usize);
    /// The length of the waiting message.
    safe fn message_length() -> usize;
    /// Copies the waiting message to `buffer`, which must have room.
    fn read_message(buffer: *mut u8);
}

/// Room for most messages, so that their length leaves no trace in the allocator either.
const BUFFER_BYTES: usize = 1 << 20;

struct Channel(Vec<u8>);

impl Channel {
    fn new() -> Self {
        Channel(Vec::with_capacity(BUFFER_BYTES))
    }

    fn respond(&mut self, response: &impl Serialize) {
        let bytes = self.encode(response);
        respond(bytes.as_ptr(), bytes.len());
    }

    fn receive<T: DeserializeOwned>(&mut self) -> T {
        self.0.resize(message_length(), 0);
        // SAFETY: the buffer has just been given the message's length.
        unsafe { read_message(self.0.as_mut_ptr()) };
        postcard::from_bytes(&self.0).expect("the host is built from the same source")
    }

    fn encode(&mut self, message: &impl Serialize) -> &[u8] {
        self.0.clear();
        self.0 = postcard::to_extend(message, std::mem::take(&mut self.0)).expect("a vector has no end");
        &self.0
    }
}

impl Oracle for Channel {
    fn ask(&mut self, query: Query) -> Answer {
        unmetered(move || {
            let bytes = self.encode(&query);
            ask(bytes.as_ptr(), bytes.len());
            drop(query);
            self.receive()
        })
    }
}

/// Does `work`, which encodes or decodes, in the middle of a task.
pub fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    meter(false);
    let result = work();
    meter(true);
    result
}

fn metered<T>(work: impl FnOnce() -> T) -> T {
    meter(true);
    let result = work();
    meter(false);
    result
}

thread_local! {
    static ANALYSIS: RefCell<Option<Arc<Analysis>>> = const { RefCell::new(None) };
    static STATE: RefCell<Option<(Service, Channel)>> = const { RefCell::new(None) };
}

/// Takes the waiting message as a module, and responds with its agenda. It comes before `configure`, so that
/// a copy of the memory can serve runs with any settings.
#[unsafe(no_mangle)]
extern "C" fn analyse() {
    let mut channel = Channel::new();
    let task = channel.receive();
    let analysis = metered(|| super::analyse(task, &mut channel));
    channel.respond(&analysis.agenda());
    ANALYSIS.set(Some(Arc::new(analysis)));
}

/// Takes the waiting message as the parameters and the policy, which the host has checked.
#[unsafe(no_mangle)]
extern "C" fn configure() {
    let mut channel = Channel::new();
    let (params, policy) = channel.receive();
    STATE.set(Some((Service::new(params, policy, ANALYSIS.take()), channel)));
}

/// Takes the waiting message as a task, and responds.
#[unsafe(no_mangle)]
extern "C" fn serve() {
    STATE.with_borrow_mut(|state| {
        let (service, channel) = state.as_mut().expect("configured first");
        let task = channel.receive();
        let is_fleeting = service.keeps_nothing_of(&task);
        let mut answer = |task, channel: &mut Channel| {
            let response = metered(|| service.handle(task, channel, &mut ()));
            channel.respond(&response);
        };
        if is_fleeting {
            // SAFETY: the service keeps nothing of this task, and the response and its channel are dropped within.
            unsafe { allocator::on_empty_heap(|| answer(task, &mut Channel::new())) }
        } else {
            answer(task, channel);
        }
    });
}
