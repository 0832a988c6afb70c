//! A static Linux executable of a module, with the same code at the same addresses as in the emulator.

mod file;
mod files;
mod pages;

pub use files::{Files, Node};
use inlab_guest_ir::ir::{Body, Builder, Control, FuncId, Module, Op, Site, Type, Unary, Value};

use crate::native::abi::{Demand, FIRST_STACK_POINTER, Fault, MEMORY, REQUEST, STACK_BOTTOM};
use crate::native::data::Data;
use crate::native::routines::{self, Routines, place};
use crate::native::{Error, Image, Isa, Options};

const WASI: &str = "wasi_snapshot_preview1";
/// Room for the structures of system calls, at the end of the exchange.
const SCRATCH: u64 = REQUEST - 64;
const SIGNAL_STACK_BYTES: u64 = 1 << 17;
/// The exit statuses that `inlab run` gives too: that of a trap, and that of a limit or a missing import.
const TRAPPED: u8 = 134;
const REFUSED: u8 = 2;

/// What an executable holds of a run.
pub struct Setting<'a> {
    /// The calls that it makes, each a function with its arguments.
    pub calls: &'a [(FuncId, Vec<u64>)],
    /// The imports that do nothing and return zeros.
    pub stubs: Vec<FuncId>,
    /// What the program can read.
    pub files: Files<'a>,
}

/// The executable of a lowered module. It makes its calls, prints their results in decimal, and exits.
pub fn write(module: &Module, options: Options, setting: &Setting) -> Result<Vec<u8>, Error> {
    let mut data = Data::new(module)?;
    let routines = runtime(options.isa, &mut data, &setting.files)?;
    let mut image = Image::lay_out(module, options, data, routines)?;
    provide_imports(&mut image, module, &setting.stubs);
    image.add_module(module)?;

    let signature = |function| image.signature(function).clone();
    let starts = image.starts().into_iter().map(|start| (start, Vec::new()));
    let calls: Vec<_> =
        starts.chain(setting.calls.to_vec()).map(|(id, args)| (id, signature(id), args)).collect();
    if calls
        .iter()
        .flat_map(|(_, signature, _)| &signature.results)
        .any(|ty| !matches!(ty, Type::I32 | Type::I64))
    {
        return Err(Error::Unsupported("printing results other than integers from an ELF file".into()));
    }
    let [set_up, print, exit] = ["set_up", "print", "exit"].map(|name| image.routines.named(name));
    let entry = image.add_entry(|b| {
        call(b, set_up, &[], &[]);
        for (function, signature, args) in calls {
            let args: Vec<_> =
                signature.params.iter().zip(args).map(|(&ty, bits)| b.constant(ty, bits)).collect();
            for mut result in call(b, function, &args, &signature.results) {
                if b.function.ty(result) == Type::I32 {
                    result = b.unary(Unary::ExtendS, result, Type::I64);
                }
                call(b, print, &[result], &[]);
            }
        }
        let success = b.i64(0);
        call(b, exit, &[success], &[]);
    })?;
    let segments = pages::segments(image.take_writes(), MEMORY + image.memory_bytes());
    Ok(file::write(&image, &segments, entry))
}

fn call(b: &mut Builder, callee: FuncId, args: &[Value], results: &[Type]) -> Vec<Value> {
    let inst = b.inst(Op::Call(callee, Site::at(0)), args, results);
    b.function.insts[inst].results.to_vec()
}

fn runtime(isa: Isa, data: &mut Data, files: &Files) -> Result<Routines, Error> {
    let is_z = matches!(isa, Isa::S390x(_));
    let number = |on_x86, on_z| if is_z { on_z } else { on_x86 };
    let request = |fault| Demand::Trap(fault).word() as i64;
    let needs = needs(isa);
    let constants = [
        ("NEEDS", data.constant(needs.as_bytes()) as i64),
        ("NEEDS_BYTES", needs.len() as i64),
        ("BIG_ENDIAN", is_z.into()),
        ("MEMORY", MEMORY as i64),
        ("SCRATCH", SCRATCH as i64),
        ("SCRATCH_PLACE", place(SCRATCH)),
        ("GAPS", place(pages::GAPS)),
        ("FIRST_STACK_POINTER", place(FIRST_STACK_POINTER)),
        ("STACK_BOTTOM", STACK_BOTTOM as i64),
        ("SIGNAL_STACK", data.allot(SIGNAL_STACK_BYTES) as i64),
        ("SIGNAL_STACK_BYTES", SIGNAL_STACK_BYTES as i64),
        ("MESSAGES", place(data.constant(Fault::ALL.map(message).as_flattened()))),
        ("STACK_FAULT", request(Fault::Stack)),
        ("MEMORY_FAULT", request(Fault::Memory)),
        ("SYS_READ", number(0, 3)),
        ("SYS_WRITE", number(1, 4)),
        ("SYS_MMAP", number(9, 90)),
        ("SYS_SIGACTION", number(13, 174)),
        ("SYS_SIGALTSTACK", number(131, 186)),
        ("SYS_CLOCK", number(228, 260)),
        ("SYS_EXIT", number(231, 248)),
        ("SYS_RANDOM", number(318, 349)),
    ];
    let constants = [&constants[..], &files.lay_out(data)?].concat();
    Ok(Routines::new(concat!(include_str!("linux.ir"), include_str!("files.ir")), &constants))
}

/// What an executable says on a CPU that lacks one of its instructions.
fn needs(isa: Isa) -> String {
    let needed = match isa {
        Isa::X64 { bit_shuffle: false } => "AVX2, FMA, BMI2 and LZCNT, as on a Haswell or later".to_owned(),
        Isa::X64 { bit_shuffle: true } => {
            "AVX2, FMA, BMI2, LZCNT and AVX-512 BITALG. With --target skylake it needs no AVX-512".to_owned()
        }
        Isa::S390x(level) => {
            format!("a {level:?} or later. Emit it with an older --target").replacen('Z', "z", 1)
        }
    };
    format!("this CPU lacks an instruction: the program needs {needed}\n")
}

/// The record from which `@trap` reports `fault`.
fn message(fault: Fault) -> [u8; 128] {
    let text = format!("trap: {}\n", fault.message());
    let mut record = [0; 128];
    record[0] = text.len() as u8;
    record[1] = if matches!(fault, Fault::Stack | Fault::Import) { REFUSED } else { TRAPPED };
    record[2..][..text.len()].copy_from_slice(text.as_bytes());
    record
}

/// Makes each import go on to its routine, or else trap, unless it is one of the `stubs`.
fn provide_imports(image: &mut Image, module: &Module, stubs: &[FuncId]) {
    for (id, declaration) in module.functions.iter() {
        let Body::Import { module: from, name } = &declaration.body else { continue };
        let signature = &module.signatures[declaration.signature];
        let routine = image.routines.find(&format!("wasi_{name}"));
        let routine = routine.filter(|routine| from == WASI && routine.signature() == *signature);
        let stub = routines::build(id, signature, |b| {
            if stubs.contains(&id) {
                let zeros: Vec<_> = signature.results.iter().map(|&ty| b.constant(ty, 0)).collect();
                return b.exit(Control::Return, &zeros);
            }
            let (callee, args) = match routine {
                Some(routine) => (routine.id, b.function.params().to_vec()),
                None => (routines::trap(Fault::Import), Vec::new()),
            };
            b.exit(Control::TailCall(callee, Site::at(0)), &args);
        });
        image.imports.insert(id, stub);
    }
}
