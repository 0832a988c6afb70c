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
    pub fn new(module: &[u8], price: impl Fn(&Operator) -> u64) -> Result<Self, Error> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut rewrite, mut counters) = (Rewrite::default(), Vec::new());
        let memory = CounterMemory::after(module)?;
        for payload in Parser::new(0).parse_all(module) {
            let ValidPayload::Func(function, body) = validator.payload(&payload?)? else { continue };
            let mut writer = Writer {
                memory,
                scratch: validator.types(0).map_or(0, |types| types.global_count()),
                body: rewrite.bodies.len(),
                counters: &mut counters,
                bytes: Vec::new(),
            };
            let (index, mut types) = (function.index, function.into_validator(Default::default()));
            writer.copy(&body, &mut types, &price)?;
            rewrite.bodies.insert(index, Body { bytes: writer.bytes, ..Body::default() });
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

/// Copies one body, with counters.
struct Writer<'c> {
    memory: CounterMemory,
    /// A new global, which holds an operand for a moment.
    scratch: u32,
    body: usize,
    counters: &'c mut Vec<Counter>,
    bytes: Vec<u8>,
}

impl Writer<'_> {
    fn copy(
        &mut self,
        body: &FunctionBody,
        types: &mut FuncValidator<ValidatorResources>,
        price: impl Fn(&Operator) -> u64,
    ) -> Result<(), Error> {
        let (original, start) = (body.as_bytes(), body.range().start);
        types.read_locals(&mut body.get_binary_reader())?;
        let mut operators = body.get_operators_reader()?;
        let first = operators.original_position() - start;
        self.bytes.extend(&original[..first]);

        // Entering a function costs one.
        let mut stretch = Some(self.count_runs());
        self.charge(stretch, first, 1);
        while !operators.eof() {
            let (operator, position) = operators.read_with_offset()?;
            let (offset, fuel) = (position - start, price(&operator));
            if fuel > 0 {
                stretch = stretch.or_else(|| Some(self.count_runs()));
                self.charge(stretch, offset, fuel);
            }
            if let Some(length) = types.get_operand_type(0).flatten().filter(|_| is_bulk(&operator)) {
                let counter = self.count_length(length);
                self.charge(Some(counter), offset, 1);
            }
            stretch = stretch.filter(|_| !ends_stretch(&operator));
            types.op(position, &operator)?;
            self.bytes.extend(&original[offset..operators.original_position() - start]);
        }
        Ok(())
    }

    fn charge(&mut self, counter: Option<usize>, offset: usize, fuel: u64) {
        self.counters[counter.expect("a stretch has begun")].charges.push((offset as u32, fuel));
    }

    fn new_counter(&mut self) -> usize {
        self.counters.push(Counter { body: self.body, charges: Vec::new() });
        self.counters.len() - 1
    }

    /// Counts how often control gets here.
    fn count_runs(&mut self) -> usize {
        let counter = self.new_counter();
        self.memory.add(&mut InstructionSink::new(&mut self.bytes), counter, |sink| sink.i64_const(1));
        counter
    }

    /// Adds up the values on top of the stack, which are of type `length`.
    fn count_length(&mut self, length: ValType) -> usize {
        let (counter, scratch) = (self.new_counter(), self.scratch);
        let mut sink = InstructionSink::new(&mut self.bytes);
        if length == ValType::I32 {
            sink.i64_extend_i32_u();
        }
        self.memory.add(sink.global_set(scratch), counter, |sink| sink.global_get(scratch));
        sink.global_get(scratch);
        if length == ValType::I32 {
            sink.i32_wrap_i64();
        }
        counter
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
fn is_bulk(operator: &Operator) -> bool {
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
