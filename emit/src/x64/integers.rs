//! Integer operators.

use iced_x86::Code::{self, *};
use inlab_guest_ir::ir::{self, Access, Binary, Type, Unary, Value};
use regalloc2::{Operand, VReg};

use super::encode::Op;
use super::operands::Condition;
use super::{RAX, RCX, RDX, Selector};
use crate::native::backend::Sink;
use crate::native::code::{Arg, Mem, Reg, read, real, update, write};
use crate::native::matching::{Address, Test, mirrored};

/// The forms of an instruction with two operands, each for 32 and for 64 bits.
pub struct Forms {
    from_any: [Code; 2],
    to_memory: [Code; 2],
    from_byte: [Code; 2],
    from_word: [Code; 2],
}

macro_rules! forms {
    ($($name:ident: $a:ident $b:ident $c:ident $d:ident $e:ident $f:ident $g:ident $h:ident;)*) => {$(
        pub const $name: Forms =
            Forms { from_any: [$a, $b], to_memory: [$c, $d], from_byte: [$e, $f], from_word: [$g, $h] };
    )*};
}

forms! {
    ADD: Add_r32_rm32 Add_r64_rm64 Add_rm32_r32 Add_rm64_r64
         Add_rm32_imm8 Add_rm64_imm8 Add_rm32_imm32 Add_rm64_imm32;
    SUB: Sub_r32_rm32 Sub_r64_rm64 Sub_rm32_r32 Sub_rm64_r64
         Sub_rm32_imm8 Sub_rm64_imm8 Sub_rm32_imm32 Sub_rm64_imm32;
    AND: And_r32_rm32 And_r64_rm64 And_rm32_r32 And_rm64_r64
         And_rm32_imm8 And_rm64_imm8 And_rm32_imm32 And_rm64_imm32;
    OR: Or_r32_rm32 Or_r64_rm64 Or_rm32_r32 Or_rm64_r64
        Or_rm32_imm8 Or_rm64_imm8 Or_rm32_imm32 Or_rm64_imm32;
    XOR: Xor_r32_rm32 Xor_r64_rm64 Xor_rm32_r32 Xor_rm64_r64
         Xor_rm32_imm8 Xor_rm64_imm8 Xor_rm32_imm32 Xor_rm64_imm32;
    CMP: Cmp_r32_rm32 Cmp_r64_rm64 Cmp_rm32_r32 Cmp_rm64_r64
         Cmp_rm32_imm8 Cmp_rm64_imm8 Cmp_rm32_imm32 Cmp_rm64_imm32;
    TEST: Test_rm32_r32 Test_rm64_r64 Test_rm32_r32 Test_rm64_r64
          Test_rm32_imm32 Test_rm64_imm32 Test_rm32_imm32 Test_rm64_imm32;
}

impl Forms {
    /// Emits the form that suits the operands.
    pub fn emit(&self, sink: &mut impl Sink<Op>, ty: Type, a: Arg, b: Arg) {
        let codes = match (a, b) {
            (_, Arg::Imm(-128..=127)) => self.from_byte,
            (_, Arg::Imm(_)) => self.from_word,
            (Arg::Mem(_), _) => self.to_memory,
            _ => self.from_any,
        };
        sink.emit(Op::typed(codes, ty), &[a, b]);
    }

    fn of(op: Binary) -> Option<&'static Forms> {
        match op {
            Binary::Add => Some(&ADD),
            Binary::Sub => Some(&SUB),
            Binary::And => Some(&AND),
            Binary::Or => Some(&OR),
            Binary::Xor => Some(&XOR),
            _ => None,
        }
    }
}

impl Selector<'_> {
    pub(super) fn integer_unary(&mut self, op: Unary, to: VReg, ty: Type, x: Value) {
        let codes = match op {
            Unary::Clz => [Lzcnt_r32_rm32, Lzcnt_r64_rm64],
            Unary::Ctz => [Tzcnt_r32_rm32, Tzcnt_r64_rm64],
            Unary::Popcnt => [Popcnt_r32_rm32, Popcnt_r64_rm64],
            _ => {
                let (bytes, from) = match op {
                    Unary::Extend8S => (1, read(self.low(x))),
                    Unary::Extend16S => (2, read(self.low(x))),
                    Unary::ExtendS => (4, self.reg_or_memory(x)),
                    _ => (4, read(self.reg(x))),
                };
                return self.extend(to, ty, from, bytes, op != Unary::Wrap);
            }
        };
        let x = self.reg_or_memory(x);
        self.emit(Op::typed(codes, ty), &[write(to), x]);
    }

    pub(super) fn integer_binary(&mut self, op: Binary, to: VReg, (mut a, mut b): (Value, Value)) {
        let ty = self.function.ty(a);
        if mirrored(op) == Some(op) && self.loaded_from(a).is_some() && self.matcher.integer(b).is_none() {
            (a, b) = (b, a);
        }
        let mask = self.function.constant(b).filter(|mask| matches!(mask, 0xFF | 0xFFFF | 0xFFFF_FFFF));
        match (op, self.matcher.small::<i32>(b), mask) {
            (Binary::Add, ..) if self.loaded_from(b).is_none() => self.add(to, a, b),
            (Binary::Sub, Some(small), _) if small != i32::MIN => {
                let sum = Mem::at(Reg::Read(self.low(a)), -small);
                self.load_address(to, ty, sum);
            }
            (Binary::Sub, ..) if self.matcher.integer(a) == Some(0) => {
                let b = self.low(b);
                self.emit(Op::typed([Neg_rm32, Neg_rm64], ty), &[update(to, b)]);
            }
            (Binary::And, _, Some(mask)) => {
                let a = self.low(a);
                self.extend(to, ty, read(a), (mask.count_ones() / 8) as u8, false);
            }
            (Binary::Mul, factor, _) => self.multiply(to, a, b, factor),
            _ if op.can_trap() => self.divide(op, to, a, b),
            _ => match Forms::of(op) {
                Some(forms) => {
                    let (a, b) = (self.low(a), self.operand(b));
                    forms.emit(self, ty, update(to, a), b);
                }
                None => self.shift(op, to, a, b),
            },
        }
    }

    fn load_address(&mut self, to: VReg, ty: Type, sum: Mem) {
        self.emit(Op::typed([Lea_r32_m, Lea_r64_m], ty), &[write(to), Arg::Mem(sum)]);
    }

    /// Adds with `lea`, which leaves its operands alone and takes in a shift and a constant.
    fn add(&mut self, to: VReg, a: Value, b: Value) {
        let is_private = |value| self.matcher.private(value).is_some();
        let (terms, displacement) = match self.matcher.small::<i32>(b) {
            None => ((a, Some(b)), 0),
            Some(small) => match self.matcher.binary(a, Binary::Add) {
                Some((x, y)) if is_private(a) && self.matcher.integer(y).is_none() => ((x, Some(y)), small),
                _ => ((a, None), small),
            },
        };
        let scaled = |value| self.matcher.scaled(value).filter(|_| is_private(value));
        let (base, index) = match (terms, scaled(terms.0)) {
            ((_, other), Some(index)) => (other, Some(index)),
            ((base, other), None) => (Some(base), other.map(|other| scaled(other).unwrap_or((other, 0)))),
        };
        let sum = Mem {
            base: base.map(|base| Reg::Read(self.low(base))),
            index: index.map(|(index, _)| Reg::Read(self.low(index))),
            shift: index.map_or(0, |(_, shift)| shift),
            displacement,
        };
        self.load_address(to, self.function.ty(a), sum);
    }

    fn multiply(&mut self, to: VReg, a: Value, b: Value, factor: Option<i32>) {
        let ty = self.function.ty(a);
        match factor {
            Some(factor @ (2 | 3 | 5 | 9)) => {
                let a = Some(Reg::Read(self.low(a)));
                self.load_address(
                    to,
                    ty,
                    Mem { base: a, index: a, shift: (factor - 1).ilog2() as u8, displacement: 0 },
                );
            }
            Some(factor) if factor > 1 && factor.count_ones() == 1 => {
                let operands = [update(to, self.reg(a)), Arg::Imm(factor.ilog2().into())];
                self.emit(Op::typed([Shl_rm32_imm8, Shl_rm64_imm8], ty), &operands);
            }
            Some(factor) => {
                let codes = match factor {
                    -128..=127 => [Imul_r32_rm32_imm8, Imul_r64_rm64_imm8],
                    _ => [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32],
                };
                let operands = [write(to), self.reg_or_memory(a), Arg::Imm(factor.into())];
                self.emit(Op::typed(codes, ty), &operands);
            }
            None => {
                let operands = [update(to, self.low(a)), self.reg_or_memory(b)];
                self.emit(Op::typed([Imul_r32_rm32, Imul_r64_rm64], ty), &operands);
            }
        }
    }

    fn shift(&mut self, op: Binary, to: VReg, a: Value, count: Value) {
        let (ty, a) = (self.function.ty(a), self.reg(a));
        let (by_constant, by_register) = match op {
            Binary::Shl => ([Shl_rm32_imm8, Shl_rm64_imm8], [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64]),
            Binary::ShrU => ([Shr_rm32_imm8, Shr_rm64_imm8], [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64]),
            Binary::ShrS => ([Sar_rm32_imm8, Sar_rm64_imm8], [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64]),
            Binary::Rotl => ([Rol_rm32_imm8, Rol_rm64_imm8], [Rol_rm32_CL, Rol_rm64_CL]),
            _ => ([Ror_rm32_imm8, Ror_rm64_imm8], [Ror_rm32_CL, Ror_rm64_CL]),
        };
        if let Some(count) = self.matcher.integer(count) {
            let count = Arg::Imm(count & i64::from(ty.bits() - 1));
            return self.emit(Op::typed(by_constant, ty), &[update(to, a), count]);
        }
        let (shift, count) = (Op::typed(by_register, ty), self.low(count));
        if matches!(op, Binary::Rotl | Binary::Rotr) {
            self.constrain(Operand::reg_fixed_use(count, RCX));
            self.emit(shift.reading(1), &[update(to, a), real(RCX)]);
        } else {
            self.emit(shift, &[write(to), read(a), read(count)]);
        }
    }

    /// Ties the next step to `rax`, which starts as `a`, and `rdx`. One of them is left as `to`.
    fn use_register_pair(&mut self, a: VReg, to: VReg, wants_rdx: bool) {
        let spare = self.temp(Type::I64);
        let (rax, rdx) = if wants_rdx { (spare, to) } else { (to, spare) };
        self.constrain(Operand::reg_fixed_use(a, RAX));
        self.constrain(Operand::reg_fixed_def(rax, RAX));
        self.constrain(Operand::reg_fixed_def_at_start(rdx, RDX));
    }

    pub(super) fn multiply_high(&mut self, to: VReg, a: VReg, b: VReg) {
        self.use_register_pair(b, to, true);
        self.emit(Op::new(Mul_rm64, 8), &[read(a)]);
    }

    fn divide(&mut self, op: Binary, to: VReg, a: Value, b: Value) {
        let (ty, a, b) = (self.function.ty(a), self.low(a), self.low(b));
        self.use_register_pair(a, to, matches!(op, Binary::RemS | Binary::RemU));
        self.sequence(|s| {
            if matches!(op, Binary::DivS | Binary::RemS) {
                s.emit(Op::typed([Cdq, Cqo], ty), &[]);
                s.emit(Op::typed([Idiv_rm32, Idiv_rm64], ty), &[read(b)]);
            } else {
                XOR.emit(s, Type::I32, real(RDX), real(RDX));
                s.emit(Op::typed([Div_rm32, Div_rm64], ty), &[read(b)]);
            }
        });
    }

    /// Selects a store of what was loaded from the same place, and then changed, as one instruction.
    pub(super) fn update_in_place(&mut self, access: Access, address: Address, value: Value) -> bool {
        let Some(inst) = self.matcher.private(value) else { return false };
        let ir::Op::Binary(op) = inst.op else { return false };
        let (old, change) = self.matcher.operands(op, inst);
        let is_whole_integer = !access.ty.is_float() && u32::from(access.bytes) * 8 == access.ty.bits();
        let Some(forms) =
            Forms::of(op).filter(|_| is_whole_integer && self.loaded_from(old) == Some(address))
        else {
            return false;
        };
        self.matcher.swallow(old);
        let (place, change) = (self.memory(address), self.reg_or_immediate(change));
        forms.emit(self, access.ty, place, change);
        true
    }

    pub(super) fn compare_integers(&mut self, test: Test) -> Condition {
        let ty = self.function.ty(test.a);
        if let Some((value, mask)) = self.matcher.masked(test) {
            let (value, mask) = (self.reg_or_memory(value), self.reg_or_immediate(mask));
            TEST.emit(self, ty, value, mask);
        } else {
            let a = if test.alone { self.reg_or_memory(test.a) } else { read(self.low(test.a)) };
            let (forms, b) = match (a, test.b) {
                (Arg::Mem(_), None) => (&CMP, Arg::Imm(0)),
                (_, None) => (&TEST, a),
                (Arg::Reg(_), Some(b)) if test.alone => (&CMP, self.operand(b)),
                (_, Some(b)) => (&CMP, self.reg_or_immediate(b)),
            };
            forms.emit(self, ty, a, b);
        }
        match test.op {
            Binary::Eq => Condition::EQUAL,
            Binary::LtS => Condition::LESS,
            Binary::LtU => Condition::BELOW,
            Binary::GtS => Condition::GREATER,
            Binary::GtU => Condition::ABOVE,
            Binary::LeS => Condition::LESS_OR_EQUAL,
            Binary::LeU => Condition::BELOW_OR_EQUAL,
            Binary::GeS => Condition::GREATER_OR_EQUAL,
            Binary::GeU => Condition::ABOVE_OR_EQUAL,
            _ => Condition::NOT_EQUAL,
        }
    }
}
