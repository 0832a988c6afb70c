//! The bytes of standard input or of a file, which the training run and the measured run can both read.

use std::io::{self, Read};
use std::sync::{Arc, LazyLock};

use anyhow::anyhow;
use sha2::{Digest, Sha256};

use crate::machine::Stop;

/// An input is held in memory, so one that never ends must be cut off.
const MOST_BYTES: u64 = 1 << 30;

type ReadAll = Box<dyn FnOnce() -> io::Result<Vec<u8>> + Send>;

/// A file or a stream. Its clones share what has been read.
#[derive(Clone)]
pub struct Input(Arc<LazyLock<io::Result<Vec<u8>>, ReadAll>>);

impl Input {
    /// An input that is read to its end when a program first asks for it.
    pub fn new(reader: impl Read + Send + 'static) -> Self {
        Input(Arc::new(LazyLock::new(Box::new(move || {
            let mut bytes = Vec::new();
            if reader.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
                return Err(io::Error::other(format!("it is larger than {} MiB", MOST_BYTES >> 20)));
            }
            Ok(bytes)
        }))))
    }

    /// A stream of the same bytes, for another run. It too reads nothing until it is asked.
    pub fn reader(&self) -> Box<dyn Read + Send> {
        Box::new(Reader { input: self.clone(), position: 0 })
    }

    /// Whether anything has asked for its bytes.
    pub fn was_read(&self) -> bool {
        LazyLock::get(&self.0).is_some()
    }

    /// A hash of its bytes.
    pub fn digest(&self) -> [u8; 32] {
        self.bytes().map_or([0; 32], |bytes| Sha256::digest(bytes).into())
    }

    /// Its bytes. A failure is the host's, so it ends the run: told of it, a program might go on to a wrong result.
    pub(super) fn bytes(&self) -> Result<&[u8], Stop> {
        self.0.as_deref().map_err(|error| anyhow!("cannot read the program's input: {error}").into())
    }
}

struct Reader {
    input: Input,
    position: usize,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.0.as_deref().map_err(|error| io::Error::other(error.to_string()))?;
        (&bytes[self.position..]).read(buffer).inspect(|count| self.position += count)
    }
}
