//! The Wasm that computes a word.

use wasm_encoder::Instruction::*;
use wasm_encoder::{Instruction, MemArg};

use super::body::Body;
use super::symbol::{Form, Term};
use crate::float::Rounding;
use crate::word::{Binary, Unary};

const LOW_HALF: u64 = u32::MAX as u64;

impl Body<'_> {
    /// Pushes a term as an `i64`.
    pub fn push(&mut self, term: Term) {
        let Some(node) = term.node else { return self.emit([I64Const(term.offset as i64)]) };
        let bare = Term { offset: 0, ..term };
        let form = self.graph.form(bare).expect("it is a node");
        if !self.recall(node, matches!(form, Form::Held)) {
            match form {
                Form::Held => unreachable!("it has been recalled"),
                Form::Unary(function, a) => self.unary(function, a),
                Form::Binary(function, a, b) => self.binary(function, a, b),
                Form::Select(condition, yes, no) => {
                    self.push(yes);
                    self.push(no);
                    self.push_condition(condition, true);
                    self.emit([Select]);
                }
            }
            self.remember(node);
        }
        if term.offset != 0 {
            self.emit([I64Const(term.offset as i64), I64Add]);
        }
    }

    /// Pushes the low half of a term as an `i32`.
    fn push_low(&mut self, term: Term) {
        let term = self.graph.narrowed(term, LOW_HALF);
        if let Some(constant) = term.constant() {
            return self.emit([I32Const(constant as i32)]);
        }
        self.push(term);
        self.emit([I32WrapI64]);
    }

    fn push_double(&mut self, term: Term) {
        self.push(term);
        self.emit([F64ReinterpretI64]);
    }

    /// Pushes an `i32` that says whether a condition is as `wanted`.
    pub fn push_condition(&mut self, term: Term, wanted: bool) {
        match self.graph.form(term) {
            Some(Form::Binary(function, a, b)) if is_comparison(function) => {
                self.compare(function, a, b, wanted)
            }
            _ => {
                self.push(term);
                self.emit([I64Const(0), if wanted { I64Ne } else { I64Eq }]);
            }
        }
    }

    fn compare(&mut self, function: Binary, a: Term, b: Term, wanted: bool) {
        if function == Binary::Equal && b.constant() == Some(0) && self.upper_half(a).is_none() {
            return self.push_condition(a, !wanted);
        }
        let [wide, narrow] = match (function, wanted) {
            (Binary::Equal, true) => [I64Eq, I32Eq],
            (Binary::Equal, false) => [I64Ne, I32Ne],
            (Binary::Below, true) => [I64LtU, I32LtU],
            (Binary::Below, false) => [I64GeU, I32GeU],
            (Binary::LessSigned, true) => [I64LtS, I32LtS],
            (Binary::LessSigned, false) => [I64GeS, I32GeS],
            _ => {
                [a, b].into_iter().for_each(|term| self.push_double(term));
                self.emit([if function == Binary::FloatEqual { F64Eq } else { F64Lt }]);
                return if !wanted {
                    self.emit([I32Eqz])
                };
            }
        };
        if let (Some(a), Some(b)) = (self.upper_half(a), self.upper_half(b)) {
            [a, b].into_iter().for_each(|term| self.push_low(term));
            self.emit([narrow]);
        } else {
            [a, b].into_iter().for_each(|term| self.push(term));
            self.emit([wide]);
        }
    }

    /// What has been shifted into the upper half of a term whose lower half is 0.
    fn upper_half(&self, term: Term) -> Option<Term> {
        match self.graph.form(term) {
            Some(Form::Binary(Binary::ShiftLeft, half, count)) if count.constant() == Some(32) => Some(half),
            _ => term
                .constant()
                .filter(|bits| bits & LOW_HALF == 0)
                .map(|bits| Term { node: None, offset: bits >> 32 }),
        }
    }

    fn binary(&mut self, function: Binary, a: Term, b: Term) {
        let (instruction, is_float) = match function {
            Binary::And if b.constant() == Some(LOW_HALF) => {
                self.push_low(a);
                return self.emit([I64ExtendI32U]);
            }
            Binary::RotateLeft32 => {
                [a, b].into_iter().for_each(|term| self.push_low(term));
                return self.emit([I32Rotl, I64ExtendI32U]);
            }
            Binary::Later => {
                [a, b, a, b].into_iter().for_each(|term| self.push(term));
                return self.emit([I64GtS, Select]);
            }
            Binary::Equal | Binary::Below | Binary::LessSigned | Binary::FloatEqual | Binary::FloatLess => {
                self.compare(function, a, b, true);
                return self.emit([I64ExtendI32U]);
            }
            Binary::Add => (I64Add, false),
            Binary::Subtract => (I64Sub, false),
            Binary::Multiply => (I64Mul, false),
            Binary::Divide => (I64DivU, false),
            Binary::DivideSigned => (I64DivS, false),
            Binary::And => (I64And, false),
            Binary::Or => (I64Or, false),
            Binary::Xor => (I64Xor, false),
            Binary::ShiftLeft => (I64Shl, false),
            Binary::ShiftRight => (I64ShrU, false),
            Binary::ShiftRightSigned => (I64ShrS, false),
            Binary::RotateLeft64 => (I64Rotl, false),
            Binary::FloatAdd => (F64Add, true),
            Binary::FloatSubtract => (F64Sub, true),
            Binary::FloatMultiply => (F64Mul, true),
            Binary::FloatDivide => (F64Div, true),
        };
        if is_float {
            [a, b].into_iter().for_each(|term| self.push_double(term));
            self.emit([instruction, I64ReinterpretF64]);
        } else {
            [a, b].into_iter().for_each(|term| self.push(term));
            self.emit([instruction]);
        }
    }

    fn unary(&mut self, function: Unary, a: Term) {
        if let Unary::Reverse(bytes) = function {
            return self.reverse(a, bytes);
        }
        self.push(a);
        let of_double = |instruction| [F64ReinterpretI64, instruction, I64ReinterpretF64];
        match function {
            Unary::Reverse(_) => {}
            Unary::CountOnes => self.emit([I64Popcnt]),
            Unary::LeadingZeros => self.emit([I64Clz]),
            Unary::TrailingZeros => self.emit([I64Ctz]),
            Unary::ExtendSign(32) => self.emit([I64Extend32S]),
            Unary::ExtendSign(spare) => {
                self.emit([I64Const(spare.into()), I64Shl, I64Const(spare.into()), I64ShrS])
            }
            Unary::Root => self.emit(of_double(F64Sqrt)),
            Unary::Round(Rounding::Nearest) => self.emit(of_double(F64Nearest)),
            Unary::Round(Rounding::Down) => self.emit(of_double(F64Floor)),
            Unary::Round(Rounding::Up) => self.emit(of_double(F64Ceil)),
            Unary::Round(Rounding::TowardZero) => self.emit(of_double(F64Trunc)),
            Unary::SingleToDouble => {
                self.emit([I32WrapI64, F32ReinterpretI32, F64PromoteF32, I64ReinterpretF64])
            }
            Unary::DoubleToSingle => {
                self.emit([F64ReinterpretI64, F32DemoteF64, I32ReinterpretF32, I64ExtendI32U])
            }
            Unary::IntegerToSingle => self.emit([F32ConvertI64S, I32ReinterpretF32, I64ExtendI32U]),
            Unary::IntegerToDouble => self.emit([F64ConvertI64S, I64ReinterpretF64]),
            Unary::DoubleToInteger => self.emit([F64ReinterpretI64, I64TruncSatF64S]),
        }
    }

    /// Wasm has no instruction for it, but engines know this tree of shifts and masks, which is LLVM's.
    fn reverse(&mut self, a: Term, bytes: u8) {
        let is_wide = bytes == 8;
        let count: u32 = if is_wide { 8 } else { 4 };
        let [and, or, left, right] =
            if is_wide { [I64And, I64Or, I64Shl, I64ShrU] } else { [I32And, I32Or, I32Shl, I32ShrU] };
        let constant = |value: u32| if is_wide { I64Const(value.into()) } else { I32Const(value as i32) };
        for from in 0..count {
            let (to, lower) = (count - 1 - from, from.min(count - 1 - from));
            let mask = |body: &mut Self| {
                if lower > 0 {
                    body.emit([constant(0xFF << (8 * lower)), and.clone()]);
                }
            };
            if is_wide {
                self.push(a)
            } else {
                self.push_low(a)
            }
            if from < to {
                mask(self);
                self.emit([constant(8 * (to - from)), left.clone()]);
            } else {
                self.emit([constant(8 * (from - to)), right.clone()]);
                mask(self);
            }
            (0..from.trailing_ones()).for_each(|_| self.emit([or.clone()]));
        }
        match bytes {
            8 => {}
            4 => self.emit([I64ExtendI32U]),
            _ => self.emit([I32Const(16), I32ShrU, I64ExtendI32U]),
        }
    }

    /// Pushes the address `start + offset`, but for the constant part that it gives.
    fn push_address(&mut self, start: u64, offset: Term) -> MemArg {
        let known = offset.constant().filter(|&known| known <= LOW_HALF - start);
        match known {
            Some(_) => self.emit([I32Const(0)]),
            None => {
                self.push(offset);
                self.emit([I32WrapI64]);
            }
        }
        MemArg { offset: start + known.unwrap_or(0), align: 0, memory_index: 0 }
    }

    /// Pushes the number of so many `bytes` at `start + offset`.
    pub fn load(&mut self, bytes: u8, start: u64, offset: Term) {
        let address = self.push_address(start, offset);
        self.emit([by_width(bytes, [I32Load8U, I32Load16U, I32Load, I64Load])(address)]);
        // An engine sees through this if the number serves as an address.
        if bytes < 8 {
            self.emit([I64ExtendI32U]);
        }
    }

    pub fn store(&mut self, bytes: u8, start: u64, offset: Term, value: Term) {
        let address = self.push_address(start, offset);
        self.push(self.graph.narrowed(value, u64::MAX >> (64 - 8 * bytes)));
        self.emit([by_width(bytes, [I64Store8, I64Store16, I64Store32, I64Store])(address)]);
    }
}

type Access = fn(MemArg) -> Instruction<'static>;

fn by_width(bytes: u8, accesses: [Access; 4]) -> Access {
    accesses[bytes.ilog2() as usize]
}

fn is_comparison(function: Binary) -> bool {
    matches!(
        function,
        Binary::Equal | Binary::Below | Binary::LessSigned | Binary::FloatEqual | Binary::FloatLess
    )
}
