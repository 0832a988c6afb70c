//! File descriptors: the standard streams, one directory, and the read-only files in it.

use std::io::{self, Read, Write};
use std::sync::{Arc, LazyLock};

use sha2::{Digest, Sha256};

use super::memory::{Errno, Memory, Reply, Span};

/// `fd_seek` from the current position.
pub const FROM_HERE: u32 = 1;
const MOST_OPEN_FILES: usize = 1024;

type ReadAll = Box<dyn FnOnce() -> Option<Vec<u8>> + Send>;

/// The bytes of a file or a stream, which the training run and the measured run can both read.
#[derive(Clone)]
pub struct Input(Arc<LazyLock<Option<Vec<u8>>, ReadAll>>);

impl Input {
    /// An input that is read to its end when a program first asks for it.
    pub fn new(mut reader: impl Read + Send + 'static) -> Self {
        Input(Arc::new(LazyLock::new(Box::new(move || {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes).ok().map(|_| bytes)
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

    fn bytes(&self) -> Reply<&[u8]> {
        self.0.as_deref().ok_or(Errno::Io)
    }
}

struct Reader {
    input: Input,
    position: usize,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.0.as_deref().ok_or(io::ErrorKind::Other)?;
        (&bytes[self.position..]).read(buffer).inspect(|count| self.position += count)
    }
}

enum Descriptor {
    Output(Box<dyn Write + Send>),
    Directory,
    /// `file` is its number among the named files, from 1; standard input has none.
    Input {
        input: Input,
        position: u64,
        file: Option<u64>,
    },
}

/// WASI's numbers for kinds of file.
enum Kind {
    Stream = 0,
    Directory = 3,
    File = 4,
}

/// What a program can read and write.
pub struct Files {
    descriptors: Vec<Option<Descriptor>>,
    named: Vec<(String, Input)>,
}

/// The parts of a path that matter, so that `./a`, `/a` and `a` are one file.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

impl Files {
    /// The standard streams, and files by the names that the program opens them with.
    pub fn new(stdin: Input, outputs: [Box<dyn Write + Send>; 2], named: Vec<(String, Input)>) -> Self {
        let [stdout, stderr] = outputs.map(Descriptor::Output);
        let stdin = Descriptor::Input { input: stdin, position: 0, file: None };
        Files { descriptors: [stdin, stdout, stderr, Descriptor::Directory].map(Some).into(), named }
    }

    /// Writes to standard output, unless the program has closed that.
    pub fn print(&mut self, text: &str) -> io::Result<()> {
        let Ok(Descriptor::Output(stdout)) = self.get(1) else { return Ok(()) };
        stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
    }

    fn get(&mut self, fd: u32) -> Reply<&mut Descriptor> {
        self.descriptors.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::BadDescriptor)
    }

    pub(super) fn check(&mut self, fd: u32) -> Reply {
        self.get(fd).map(drop)
    }

    pub(super) fn close(&mut self, fd: u32) -> Reply {
        self.check(fd).map(|()| self.descriptors[fd as usize] = None)
    }

    pub(super) fn write(&mut self, memory: &mut Memory, fd: u32, buffers: Span, written: u32) -> Reply {
        let Descriptor::Output(stream) = self.get(fd)? else { return Err(Errno::BadDescriptor) };
        let errno = |error: io::Error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Errno::Pipe } else { Errno::Io }
        };
        let mut total = 0u32;
        for (address, length) in memory.buffers(buffers)? {
            stream.write_all(memory.slice(address, length)?).map_err(errno)?;
            total = total.saturating_add(length);
        }
        stream.flush().map_err(errno)?;
        memory.set_u32(written, total)
    }

    /// Reads from `offset`, or else from the descriptor's position, which then moves.
    pub(super) fn read(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        offset: Option<u64>,
        read: u32,
    ) -> Reply {
        let Descriptor::Input { input, position, .. } = self.get(fd)? else {
            return Err(Errno::BadDescriptor);
        };
        let start = usize::try_from(offset.unwrap_or(*position)).unwrap_or(usize::MAX);
        let mut rest = input.bytes()?.get(start..).unwrap_or_default();
        let mut total = 0;
        for (address, length) in memory.buffers(buffers)? {
            total += rest.read(memory.slice(address, length)?).map_err(|_| Errno::Io)?;
        }
        if offset.is_none() {
            *position += total as u64;
        }
        memory.set_u32(read, total as u32)
    }

    pub(super) fn seek(&mut self, memory: &mut Memory, fd: u32, by: i64, whence: u32, result: u32) -> Reply {
        let Descriptor::Input { input, position, file: Some(_) } = self.get(fd)? else {
            return Err(Errno::NotSeekable);
        };
        let bases = [0, *position, input.bytes()?.len() as u64];
        *position =
            bases.get(whence as usize).and_then(|base| base.checked_add_signed(by)).ok_or(Errno::Invalid)?;
        memory.set_u64(result, *position)
    }

    pub(super) fn describe(&mut self, memory: &mut Memory, fd: u32, result: u32) -> Reply {
        const ALL_RIGHTS: u64 = (1 << 30) - 1;
        let kind = match self.get(fd)? {
            Descriptor::Directory => Kind::Directory,
            Descriptor::Input { file: Some(_), .. } => Kind::File,
            _ => Kind::Stream,
        };
        memory.set_words(result, [kind as u64, ALL_RIGHTS, ALL_RIGHTS])
    }

    pub(super) fn stat(&mut self, memory: &mut Memory, fd: u32, result: u32) -> Reply {
        write_stat(memory, self.get(fd)?, result)
    }

    pub(super) fn stat_path(
        &mut self,
        memory: &mut Memory,
        directory: u32,
        path: Span,
        result: u32,
    ) -> Reply {
        let file = self.find(memory, directory, path)?;
        write_stat(memory, &file, result)
    }

    pub(super) fn preopened(&mut self, memory: &mut Memory, fd: u32, result: u32) -> Reply {
        let Descriptor::Directory = self.get(fd)? else { return Err(Errno::BadDescriptor) };
        memory.set(result, [0u32, 1].map(u32::to_le_bytes).as_flattened())
    }

    pub(super) fn preopened_name(&mut self, memory: &mut Memory, fd: u32, name: u32, length: u32) -> Reply {
        let Descriptor::Directory = self.get(fd)? else { return Err(Errno::BadDescriptor) };
        if length == 0 { Err(Errno::Invalid) } else { memory.set(name, b".") }
    }

    pub(super) fn open(
        &mut self,
        memory: &mut Memory,
        directory: u32,
        path: Span,
        flags: u32,
        rights: u64,
        result: u32,
    ) -> Reply {
        const CREATE_OR_TRUNCATE: u32 = 0b1001;
        const MUST_BE_DIRECTORY: u32 = 0b10;
        const WRITE: u64 = 1 << 6;
        if flags & CREATE_OR_TRUNCATE != 0 || rights & WRITE != 0 {
            return Err(Errno::ReadOnly);
        }
        let file = self.find(memory, directory, path)?;
        if flags & MUST_BE_DIRECTORY != 0 {
            return Err(Errno::NotDirectory);
        }
        let fd = self.descriptors.iter().position(Option::is_none).unwrap_or(self.descriptors.len());
        if fd >= MOST_OPEN_FILES {
            return Err(Errno::TooManyFiles);
        }
        memory.set_u32(result, fd as u32)?;
        self.descriptors.resize_with(self.descriptors.len().max(fd + 1), || None);
        self.descriptors[fd] = Some(file);
        Ok(())
    }

    fn find(&mut self, memory: &mut Memory, directory: u32, (address, length): Span) -> Reply<Descriptor> {
        let Descriptor::Directory = self.get(directory)? else { return Err(Errno::NotDirectory) };
        let path = String::from_utf8_lossy(memory.slice(address, length)?);
        let found = self.named.iter().zip(1..).find(|((name, _), _)| parts(name).eq(parts(&path)));
        let ((_, input), number) = found.ok_or(Errno::NoEntry)?;
        Ok(Descriptor::Input { input: input.clone(), position: 0, file: Some(number) })
    }
}

/// A `filestat`: device, inode, kind, links, size and three times.
fn write_stat(memory: &mut Memory, descriptor: &Descriptor, result: u32) -> Reply {
    let (inode, kind, size) = match descriptor {
        Descriptor::Input { input, file: Some(number), .. } => (*number, Kind::File, input.bytes()?.len()),
        Descriptor::Directory => (0, Kind::Directory, 0),
        _ => (0, Kind::Stream, 0),
    };
    memory.set_words(result, [0, inode, kind as u64, 1, size as u64, 0, 0, 0])
}
