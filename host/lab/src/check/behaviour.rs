//! All that a program can be seen to do, kept in a few hundred bytes however much it does.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use inlab_guest_ir::params::{Assume, Clock, FuelModel, Params};
use inlab_runtime::files::Entry;
use inlab_runtime::{Streams, check_printed};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How much of the start of each stream is kept.
const HEAD_BYTES: usize = 4096;
/// How much of the end of standard error is kept.
const TAIL_BYTES: usize = 300;
const PAGE_OF_ZEROS: [u8; 4096] = [0; _];

/// What a program did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Behaviour {
    exit_code: i32,
    output_hash: String,
    error_hash: String,
    error_tail: String,
    /// The names and contents of all its files at the end.
    files_hash: String,
    /// `None` for Ruby, and where the settings let the memory differ.
    memory_hash: Option<String>,
}

impl Behaviour {
    /// The first way in which it differs from what the unoptimised program did.
    pub fn difference(&self, expected: &Behaviour) -> Option<String> {
        let memories = self.memory_hash.as_ref().zip(expected.memory_hash.as_ref());
        let part = if self.exit_code != expected.exit_code {
            let (own, expected) = (self.exit_code, expected.exit_code);
            return Some(format!("the exit status is {own}, and the unoptimised program's is {expected}"));
        } else if self.output_hash != expected.output_hash {
            "the output"
        } else if self.error_hash != expected.error_hash {
            "standard error"
        } else if self.files_hash != expected.files_hash {
            "a file that it wrote"
        } else if memories.is_some_and(|(own, expected)| own != expected) {
            "the final memory"
        } else {
            return None;
        };
        Some(format!("{part} differs from the unoptimised program's"))
    }

    /// `message`, followed by the program's last words if it had any.
    pub fn quoted_after(&self, message: &str) -> String {
        match self.error_tail.trim() {
            "" => message.into(),
            tail => format!("{message}; standard error ends with {tail:?}"),
        }
    }
}

/// The start of what went to one stream.
#[derive(Clone, Serialize)]
pub(crate) struct Printed {
    pub text: String,
    /// How many of the stream's `bytes` that is.
    shown: usize,
    bytes: usize,
}

/// Watches one run.
#[derive(Default)]
pub(crate) struct Witness {
    stdout: Fingerprint,
    stderr: Fingerprint,
    files: Arc<Mutex<Sha256>>,
    memory_hash: Arc<Mutex<Option<String>>>,
}

impl Witness {
    /// The streams for a run with `params`.
    pub fn streams(&self, params: &Params) -> Streams {
        let (stdout, stderr) = (Box::new(self.stdout.clone()), Box::new(self.stderr.clone()));
        let (mut streams, hash) = (Streams { stdout, stderr, ..Streams::unused() }, self.memory_hash.clone());
        let files = self.files.clone();
        streams.files = Box::new(move |entry| add_entry(&mut locked(&files), entry));
        // Otherwise memory may rightly hold other dead frames, another time of day, or other bits in a NaN.
        if params.opt_assume == Assume::Nothing
            && params.clock == Clock::Virtual
            && params.fuel_model != FuelModel::Off
        {
            streams.memory = Box::new(move |memory| *locked(&hash) = Some(hash_of(memory)));
        }
        streams
    }

    /// Fails if the program printed more than it may.
    pub fn check_length(&self) -> io::Result<()> {
        [&self.stdout, &self.stderr].iter().try_for_each(|stream| check_printed(locked(&stream.0).length))
    }

    /// The start of standard output, and that of standard error.
    pub fn printed(&self) -> [Printed; 2] {
        [&self.stdout, &self.stderr].map(|stream| {
            let Seen { head, length, .. } = &*locked(&stream.0);
            Printed { text: String::from_utf8_lossy(head).into(), shown: head.len(), bytes: *length }
        })
    }

    pub fn behaviour(&self, exit_code: i32) -> Behaviour {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|stream| locked(&stream.0));
        let [output_hash, error_hash] =
            [&stdout, &stderr].map(|stream| format!("{:x}", stream.hasher.clone().finalize()));
        let error_tail = String::from_utf8_lossy(&stderr.tail).into();
        Behaviour {
            exit_code,
            output_hash,
            error_hash,
            error_tail,
            files_hash: format!("{:x}", locked(&self.files).clone().finalize()),
            memory_hash: locked(&self.memory_hash).take(),
        }
    }
}

fn add_entry(hasher: &mut Sha256, Entry { depth, name, bytes, given }: Entry) {
    // A given file is hashed once for all runs.
    let contents = given.map(|file| file.hash().into()).or_else(|| bytes.map(crate::files::hash));
    hasher.update(format!("{:?}", (depth, name, contents)));
}

/// Most of a memory is zeros as a rule, and comparing is much faster than hashing.
fn hash_of(memory: &[u8]) -> String {
    let mut hasher = Sha256::new_with_prefix((memory.len() as u64).to_le_bytes());
    for (page, number) in
        memory.chunks(PAGE_OF_ZEROS.len()).zip(0u64..).filter(|(page, _)| *page != PAGE_OF_ZEROS)
    {
        hasher.update(number.to_le_bytes());
        hasher.update(page);
    }
    format!("{:x}", hasher.finalize())
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A stream of which only the hash, the length and the two ends are kept, so that output takes no memory.
#[derive(Clone, Default)]
struct Fingerprint(Arc<Mutex<Seen>>);

#[derive(Default)]
struct Seen {
    hasher: Sha256,
    length: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Write for Fingerprint {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Seen { hasher, length, head, tail } = &mut *locked(&self.0);
        *length = length.saturating_add(bytes.len());
        check_printed(*length)?;
        head.extend(bytes.iter().take(HEAD_BYTES - head.len()));
        tail.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
        hasher.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_memory_counts_and_so_do_its_place_and_the_size() {
        let with = |pages: usize, at: Option<usize>| {
            let mut memory = vec![0; pages << 16];
            at.inspect(|&at| memory[at] = 1);
            hash_of(&memory)
        };
        let hashes = [(1, None), (2, None), (1, Some(0)), (1, Some(4096)), (1, Some(4095)), (1, Some(65535))];
        assert_eq!(crate::groups::distinct(hashes.map(|(pages, at)| with(pages, at))).len(), hashes.len());
    }
}
