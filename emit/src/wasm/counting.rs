//! Adds counters to any Wasm module, so that a run tells how much fuel each operator used.
//!
//! A *stretch* is a row of operators that run together or not at all. It ends at each branch, label and call: a
//! call may never return. One counter for each stretch, times the operators' prices, is then exact.

use wasm_encoder::{ExportKind, InstructionSink};
use wasmparser::{
    FuncValidator, FunctionBody, Operator, Parser, ValType, ValidPayload, Validator, ValidatorResources,
    WasmFeatures,
};

use super::{Body, Error, Rewrite};
use inlab_guest_ir::ir::{Global, Type};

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
    /// Its counters, each an `i64` global.
    pub counters: Vec<Counter>,
}

impl Counting {
    /// Adds counters to `module`. `price` gives the fuel of an operator; bulk operators pay one more for each byte
    /// or element, as in wasmtime.
    pub fn new(module: &[u8], price: impl Fn(&Operator) -> u64) -> Result<Self, Error> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut rewrite, mut counters) = (Rewrite::default(), Vec::new());
        // The first new global holds an operand for a moment. The counters follow it.
        let mut scratch = 0;
        for payload in Parser::new(0).parse_all(module) {
            let ValidPayload::Func(function, body) = validator.payload(&payload?)? else { continue };
            scratch = validator.types(0).map_or(0, |types| types.global_count());
            let (index, mut types) = (function.index, function.into_validator(Default::default()));
            let mut writer =
                Writer { scratch, body: rewrite.bodies.len(), counters: &mut counters, bytes: Vec::new() };
            writer.copy(&body, &mut types, &price)?;
            rewrite.bodies.insert(index, Body { bytes: writer.bytes, ..Body::default() });
        }
        rewrite.globals = vec![Global { ty: Type::I64, mutable: true, initial: Some(0) }; 1 + counters.len()];
        rewrite.exports = (0..counters.len())
            .map(|counter| (Self::export(counter), ExportKind::Global, scratch + 1 + counter as u32))
            .collect();
        Ok(Counting { bytes: rewrite.apply(module)?, counters })
    }

    /// The name under which a counter is exported.
    pub fn export(counter: usize) -> String {
        format!("\0count{counter}")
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

    /// A new counter, and its global.
    fn counter(&mut self) -> (usize, u32) {
        self.counters.push(Counter { body: self.body, charges: Vec::new() });
        (self.counters.len() - 1, self.scratch + self.counters.len() as u32)
    }

    /// Counts how often control gets here.
    fn count_runs(&mut self) -> usize {
        let (counter, global) = self.counter();
        InstructionSink::new(&mut self.bytes).global_get(global).i64_const(1).i64_add().global_set(global);
        counter
    }

    /// Adds up the values on top of the stack, which are of type `length`.
    fn count_length(&mut self, length: ValType) -> usize {
        let ((counter, global), scratch) = (self.counter(), self.scratch);
        let mut sink = InstructionSink::new(&mut self.bytes);
        if length == ValType::I32 {
            sink.i64_extend_i32_u();
        }
        sink.global_set(scratch).global_get(global).global_get(scratch).i64_add().global_set(global);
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
