//! Copies the body of one function, and asks the other parts what to add around each operator.
//!
//! The new code counts `fuel`, gives only the canonical NaN (`floats`), checks its `accesses`, and names the `suspects`
//! for a trap. Where a program is too deep for the browser's stack, its calls move on to further `stacks`.
//!
//! The old body becomes a block, so that every way out of it passes the code that saves the fuel. Two more blocks
//! lie around that one, and the code after each ends the run: for an access out of bounds, and for lack of fuel.

mod accesses;
mod floats;
mod fuel;
mod stacks;
mod suspects;

use anyhow::Result;
use wasm_encoder::reencode::Reencode;
use wasm_encoder::{BlockType, Encode, InstructionSink, MemArg, ValType};
use wasmparser::{FuncValidator, FunctionBody, Operator, ValidatorResources};

use self::fuel::Meter;
use super::Rewriter;
use crate::engine::browser::cells::{Cell, service};

/// What a new local holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Fuel,
    Depth,
    /// A value that has been taken off the stack for a moment, from this far below the top.
    Operand(usize),
}

/// The blocks around the old body, from the inside out.
#[derive(Clone, Copy)]
enum Exit {
    OutOfBounds,
    OutOfFuel,
}

struct Body<'r, 'a> {
    module: &'r mut Rewriter<'a>,
    /// It knows the stack as it is before the operator that is being copied.
    types: FuncValidator<ValidatorResources>,
    meter: Meter,
    /// About how much of the stack a call of this function takes.
    frame_bytes: i64,
    code: Vec<u8>,
    locals: Vec<(Role, ValType)>,
}

/// The immediates of an access to the `i64` at `address`, given 0 on the stack.
fn word_at(address: u64) -> MemArg {
    MemArg { offset: address, align: 3, memory_index: 0 }
}

/// The new body, with its locals.
pub(super) fn rewrite(
    module: &mut Rewriter,
    mut types: FuncValidator<ValidatorResources>,
    old: &FunctionBody,
) -> Result<Vec<u8>> {
    types.read_locals(&mut old.get_binary_reader())?;
    let meter = Meter::new(module.plan, old)?;
    let frame_bytes = stacks::frame_bytes(types.len_locals(), old.as_bytes().len());
    let mut body = Body { module, types, meter, frame_bytes, code: Vec::new(), locals: Vec::new() };
    body.copy(old)?;

    let (mut bytes, locals) = (Vec::new(), old.get_locals_reader()?);
    (locals.get_count() + body.locals.len() as u32).encode(&mut bytes);
    for group in locals {
        let (count, ty) = group?;
        count.encode(&mut bytes);
        body.module.val_type(ty)?.encode(&mut bytes);
    }
    for (_, ty) in body.locals {
        1u32.encode(&mut bytes);
        ty.encode(&mut bytes);
    }
    bytes.append(&mut body.code);
    Ok(bytes)
}

impl Body<'_, '_> {
    fn copy(&mut self, old: &FunctionBody) -> Result<()> {
        let outline = self.module.outline;
        let ty = outline.function_type(outline.functions[self.types.index() as usize]);
        self.move_if_deep(ty);
        let whole = self.module.block_giving(ty.results())?;
        self.sink().block(BlockType::Empty).block(BlockType::Empty).block(whole);
        self.start_fuel();

        let (mut operators, start) = (old.get_operators_reader()?, old.range().start);
        while !operators.eof() {
            let (operator, position) = operators.read_with_offset()?;
            self.fuel_before(&operator);
            self.depth_before(&operator);
            self.name_suspect(&operator);
            if !self.access(&operator)? {
                self.operator(
                    &operator,
                    &old.as_bytes()[position - start..operators.original_position() - start],
                )?;
            }
            self.types.op(position, &operator)?;
            self.canonicalize(&operator);
            self.fuel_after(&operator);
        }

        self.save_fuel();
        self.sink().return_().end().i64_const(0).i64_const(0).i64_const(0);
        self.ask(service::OUT_OF_BOUNDS);
        self.sink().unreachable().end();
        self.save_fuel();
        self.sink().unreachable().end();
        Ok(())
    }

    fn operator(&mut self, operator: &Operator, bytes: &[u8]) -> Result<()> {
        match operator {
            Operator::Call { .. } | Operator::ReturnCall { .. } | Operator::RefFunc { .. } => {
                self.reencode(operator)?
            }
            _ => self.code.extend(bytes),
        }
        Ok(())
    }

    /// Writes `operator` with the new indices and offsets.
    fn reencode(&mut self, operator: &Operator) -> Result<()> {
        self.module.instruction(operator.clone())?.encode(&mut self.code);
        Ok(())
    }

    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    /// The index of the new local with this role and type.
    fn local(&mut self, role: Role, ty: ValType) -> u32 {
        let known = self.locals.iter().position(|&local| local == (role, ty));
        let index = known.unwrap_or_else(|| {
            self.locals.push((role, ty));
            self.locals.len() - 1
        });
        self.types.len_locals() + index as u32
    }

    /// The label of `exit`, from here.
    fn label(&self, exit: Exit) -> u32 {
        self.types.control_stack_height() + exit as u32
    }

    /// Whether control never gets here. The types of operands are then unknown.
    fn is_dead(&self) -> bool {
        self.types.get_control_frame(0).is_none_or(|frame| frame.unreachable)
    }

    /// The type of the number or vector this far below the top of the stack.
    fn operand(&mut self, depth: usize) -> ValType {
        let ty = self.types.get_operand_type(depth).flatten().expect("live code has its operands");
        self.module.val_type(ty).expect("it names no other type")
    }

    /// Pushes a copy of the integer on top of the stack, as an `i64`.
    fn copy_top(&mut self) {
        let ty = self.operand(0);
        let local = self.local(Role::Operand(0), ty);
        self.sink().local_tee(local).local_get(local);
        self.widen(ty);
    }

    /// Makes an `i64` of the unsigned integer on top of the stack.
    fn widen(&mut self, from: ValType) {
        if from == ValType::I32 {
            self.sink().i64_extend_i32_u();
        }
    }

    /// Calls a [`service`], whose three operands are on the stack.
    fn ask(&mut self, service: u64) {
        let function = self.module.service();
        self.sink().i64_const(service as i64).call(function);
    }

    fn load(&mut self, cell: &Cell) {
        self.sink().i32_const(0).i64_load(word_at(cell.address()));
    }

    /// Sets `cell` to what `value` pushes.
    fn store(&mut self, cell: &Cell, value: impl FnOnce(&mut Self)) {
        self.sink().i32_const(0);
        value(self);
        self.sink().i64_store(word_at(cell.address()));
    }
}
