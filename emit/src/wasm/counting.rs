//! Adds counters to any Wasm module, so that a run tells how much fuel each operator used.
//!
//! A *stretch* is a row of operators that run together or not at all. It ends at each branch, label and call: a
//! call may never return. One counter for each stretch, times the operators' prices, is then exact.

use inlab_guest_ir::ir::{Global, Type};
use wasm_encoder::InstructionSink;
use wasmparser::{
    FuncValidator, FunctionBody, Operator, Parser, ValType, ValidPayload, Validator, ValidatorResources,
    WasmFeatures,
};

use super::{Body, CounterMemory, Error, Rewrite};

/// What one step of a counter stands for.
#[derive(Clone, Debug)]
pub struct Counter {
    /// Which of the module's bodies it is in, from 0.
    pub body: usize,
    /// The operators that are paid for: each one's offset in the original body, and its fuel.
    pub charges: Vec<(u32, u64)>,
}

/// How finely fuel is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// Each stretch has a counter of its runs.
    Operator,
    /// Each body has one counter, of its fuel. A body's new code then depends on no other body, so an engine can
    /// keep it from one module to the next.
    Function,
}

/// A module with counters.
#[derive(Clone, Debug)]
pub struct Counting {
    /// The module. It behaves as the original does.
    pub bytes: Vec<u8>,
    /// Its counters, which lie in a [`CounterMemory`].
    pub counters: Vec<Counter>,
}

impl Counting {
    /// Adds counters to `module`. `price` gives the fuel of an operator; bulk operators pay one more for each byte
    /// or element, as in wasmtime.
    pub fn new(module: &[u8], grain: Grain, price: impl Fn(&Operator) -> u64) -> Result<Self, Error> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut rewrite, mut counters) = (Rewrite::default(), Vec::new());
        let memory = CounterMemory::after(module)?;
        for payload in Parser::new(0).parse_all(module) {
            let ValidPayload::Func(function, body) = validator.payload(&payload?)? else { continue };
            let scratch = validator.types(0).map_or(0, |types| types.global_count());
            let (index, mut types) = (function.index, function.into_validator(Default::default()));
            let steps = steps(&body, &mut types, &price)?;
            let writer =
                Writer { memory, scratch, grain, body: rewrite.bodies.len(), counters: &mut counters };
            rewrite
                .bodies
                .insert(index, Body { bytes: writer.copy(body.as_bytes(), steps), ..Body::default() });
        }
        rewrite.globals.push(Global { ty: Type::I64, mutable: true, initial: Some(0) });
        memory.add_to(&mut rewrite, counters.len());
        Ok(Counting { bytes: rewrite.apply(module)?, counters })
    }
}

/// Where each body starts in `module`.
pub fn body_offsets(module: &[u8]) -> Vec<u32> {
    let start = |payload| match payload {
        wasmparser::Payload::CodeSectionEntry(body) => Some(body.range().start as u32),
        _ => None,
    };
    Parser::new(0).parse_all(module).map_while(Result::ok).filter_map(start).collect()
}

/// A place in a body at which something is counted.
struct Step {
    offset: usize,
    /// The type of the length on top of the stack, if that is counted. Otherwise it is the runs of a stretch.
    length: Option<ValType>,
    /// What each one costs, as in [`Counter::charges`].
    charges: Vec<(u32, u64)>,
}

/// The steps of `body`, in order.
fn steps(
    body: &FunctionBody,
    types: &mut FuncValidator<ValidatorResources>,
    price: impl Fn(&Operator) -> u64,
) -> Result<Vec<Step>, Error> {
    let start = body.range().start;
    types.read_locals(&mut body.get_binary_reader())?;
    let mut operators = body.get_operators_reader()?;
    let step = |offset, length, fuel| Step { offset, length, charges: vec![(offset as u32, fuel)] };

    // Entering a function costs one.
    let (mut steps, mut stretch) = (vec![step(operators.original_position() - start, None, 1)], Some(0));
    while !operators.eof() {
        let (operator, position) = operators.read_with_offset()?;
        let (offset, fuel) = (position - start, price(&operator));
        match stretch {
            _ if fuel == 0 => {}
            Some(begun) => steps[begun].charges.push((offset as u32, fuel)),
            None => {
                stretch = Some(steps.len());
                steps.push(step(offset, None, fuel));
            }
        }
        if let Some(length) = types.get_operand_type(0).flatten().filter(|_| is_bulk(&operator)) {
            steps.push(step(offset, Some(length), 1));
        }
        stretch = stretch.filter(|_| !ends_stretch(&operator));
        types.op(position, &operator)?;
    }
    Ok(steps)
}

/// Copies one body, with counters.
struct Writer<'c> {
    memory: CounterMemory,
    /// A new global, which holds an operand for a moment.
    scratch: u32,
    grain: Grain,
    body: usize,
    counters: &'c mut Vec<Counter>,
}

impl Writer<'_> {
    fn copy(self, original: &[u8], steps: Vec<Step>) -> Vec<u8> {
        let Writer { memory, scratch, grain, body, counters } = self;
        if grain == Grain::Function {
            counters.push(Counter { body, charges: vec![(0, 1)] });
        }
        let (mut bytes, mut copied) = (Vec::new(), 0);
        for Step { offset, length, charges } in steps {
            bytes.extend(&original[std::mem::replace(&mut copied, offset)..offset]);
            let amount = match grain {
                Grain::Function => charges.iter().map(|&(_, fuel)| fuel.cast_signed()).sum(),
                Grain::Operator => {
                    counters.push(Counter { body, charges });
                    1
                }
            };
            let (mut sink, counter) = (InstructionSink::new(&mut bytes), counters.len() - 1);
            let Some(length) = length else {
                memory.add(&mut sink, counter, |sink| sink.i64_const(amount));
                continue;
            };
            if length == ValType::I32 {
                sink.i64_extend_i32_u();
            }
            memory.add(sink.global_set(scratch), counter, |sink| sink.global_get(scratch));
            sink.global_get(scratch);
            if length == ValType::I32 {
                sink.i32_wrap_i64();
            }
        }
        bytes.extend(&original[copied..]);
        bytes
    }
}

/// Whether the operator after this one may run more or less often than this one does.
fn ends_stretch(operator: &Operator) -> bool {
    use Operator::*;
    let is_label = matches!(operator, Loop { .. } | Else | End | Catch { .. } | CatchAll | Delegate { .. });
    let is_call = matches!(operator, Call { .. } | CallIndirect { .. } | CallRef { .. });
    let may_branch = matches!(
        operator,
        If { .. }
            | BrIf { .. }
            | BrOnNull { .. }
            | BrOnNonNull { .. }
            | BrOnCast { .. }
            | BrOnCastFail { .. }
    );
    let leaves = matches!(
        operator,
        Br { .. }
            | BrTable { .. }
            | Return
            | ReturnCall { .. }
            | ReturnCallIndirect { .. }
            | ReturnCallRef { .. }
            | Unreachable
            | Throw { .. }
            | ThrowRef
            | Rethrow { .. }
    );
    is_label || is_call || may_branch || leaves
}

/// Whether the operator's last operand is a length that is paid for.
pub fn is_bulk(operator: &Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        MemoryCopy { .. }
            | MemoryFill { .. }
            | MemoryInit { .. }
            | TableCopy { .. }
            | TableFill { .. }
            | TableInit { .. }
            | TableGrow { .. }
            | ArrayNew { .. }
            | ArrayNewDefault { .. }
            | ArrayNewData { .. }
            | ArrayNewElem { .. }
            | ArrayCopy { .. }
            | ArrayFill { .. }
            | ArrayInitData { .. }
            | ArrayInitElem { .. }
    )
}
