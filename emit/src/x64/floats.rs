//! Floating-point operators, in AVX's three-operand forms.

use iced_x86::Code::*;
use inlab_guest_ir::ir::{Binary, Type, Unary, Value};
use regalloc2::VReg;

use super::Selector;
use super::encode::Op;
use super::integers::AND;
use super::operands::Condition;
use crate::native::backend::Sink;
use crate::native::code::{Arg, read, update, write};
use crate::native::matching::Test;

impl Selector<'_> {
    fn sign_bit(&mut self, ty: Type) -> VReg {
        self.constant(ty, 1 << (ty.bits() - 1))
    }

    fn bitwise(&mut self, code: iced_x86::Code, to: VReg, a: VReg, b: VReg) {
        self.emit(Op::new(code, 8), &[write(to), read(a), read(b)]);
    }

    pub(super) fn float_unary(&mut self, op: Unary, to: VReg, ty: Type, x: Value) {
        let (from, x) = (self.function.ty(x), self.reg(x));
        // The second operand supplies the upper lanes. Naming `x` keeps the result from waiting for anything else.
        let merging = [write(to), read(x), read(x)];
        match op {
            Unary::Abs | Unary::Neg => {
                let sign = self.sign_bit(ty);
                let code =
                    if op == Unary::Abs { VEX_Vandnps_xmm_xmm_xmmm128 } else { VEX_Vxorps_xmm_xmm_xmmm128 };
                self.bitwise(code, to, sign, x);
            }
            Unary::Sqrt => {
                self.emit(Op::typed([VEX_Vsqrtss_xmm_xmm_xmmm32, VEX_Vsqrtsd_xmm_xmm_xmmm64], ty), &merging)
            }
            Unary::Demote => self.emit(Op::new(VEX_Vcvtsd2ss_xmm_xmm_xmmm64, 8), &merging),
            Unary::Promote => self.emit(Op::new(VEX_Vcvtss2sd_xmm_xmm_xmmm32, 8), &merging),
            Unary::ConvertS => {
                let convert = Op::typed([VEX_Vcvtsi2ss_xmm_xmm_rm64, VEX_Vcvtsi2sd_xmm_xmm_rm64], ty);
                let zero = self.constant(ty, 0);
                self.emit(convert.reading(8), &[write(to), read(zero), read(x)]);
            }
            Unary::TruncS => {
                let code = Op::typed([VEX_Vcvttss2si_r64_xmmm32, VEX_Vcvttsd2si_r64_xmmm64], from).code;
                self.emit(Op::new(code, 8), &[write(to), read(x)]);
            }
            Unary::Reinterpret => {
                let to_float = [VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64];
                let codes = if ty.is_float() { to_float } else { [VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm] };
                self.emit(Op::typed(codes, ty), &[write(to), read(x)]);
            }
            _ => {
                let modes = [Unary::Nearest, Unary::Floor, Unary::Ceil, Unary::Trunc];
                let mode =
                    modes.iter().position(|&mode| mode == op).expect("the others have been legalised away");
                let round =
                    Op::typed([VEX_Vroundss_xmm_xmm_xmmm32_imm8, VEX_Vroundsd_xmm_xmm_xmmm64_imm8], ty);
                self.emit(round, &[write(to), read(x), read(x), Arg::Imm(mode as i64)]);
            }
        }
    }

    pub(super) fn float_binary(&mut self, op: Binary, to: VReg, mut a: Value, mut b: Value) {
        let ty = self.function.ty(a);
        let codes = match op {
            Binary::Add => [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64],
            Binary::Sub => [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64],
            Binary::Mul => [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64],
            Binary::Div => [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64],
            _ => {
                let (a, b, bit) = (self.reg(a), self.reg(b), self.sign_bit(ty));
                let (magnitude, sign) = (self.temp(ty), self.temp(ty));
                self.bitwise(VEX_Vandnps_xmm_xmm_xmmm128, magnitude, bit, a);
                self.bitwise(VEX_Vandps_xmm_xmm_xmmm128, sign, bit, b);
                return self.bitwise(VEX_Vorps_xmm_xmm_xmmm128, to, magnitude, sign);
            }
        };
        let is_in_memory = self.loaded_from(a).is_some() || self.function.constant(a).is_some();
        if is_in_memory && matches!(op, Binary::Add | Binary::Mul) {
            (a, b) = (b, a);
        }
        let operands = [write(to), read(self.reg(a)), self.reg_or_memory(b)];
        self.emit(Op::typed(codes, ty), &operands);
    }

    /// An unordered comparison sets every flag, so only "above" is false for a NaN by itself.
    pub(super) fn compare_floats(&mut self, test: Test) -> Condition {
        let (a, b) = (test.a, test.b.expect("a float is never compared with an integer's zero"));
        let (a, b) = if matches!(test.op, Binary::Lt | Binary::Le) { (b, a) } else { (a, b) };
        let operands = [read(self.reg(a)), self.reg_or_memory(b)];
        self.emit(
            Op::typed([VEX_Vucomiss_xmm_xmmm32, VEX_Vucomisd_xmm_xmmm64], self.function.ty(a)),
            &operands,
        );
        let equal = match test.op {
            Binary::Lt | Binary::Gt => return Condition::ABOVE,
            Binary::Le | Binary::Ge => return Condition::ABOVE_OR_EQUAL,
            _ if a == b => Condition::ORDERED,
            _ => {
                let [ordered, same, both] = [(); 3].map(|()| self.temp(Type::I32));
                self.flag(ordered, Condition::ORDERED);
                self.flag(same, Condition::EQUAL);
                AND.emit(self, Type::I32, update(both, ordered), read(same));
                Condition::NOT_EQUAL
            }
        };
        if test.op == Binary::Eq { equal } else { equal.opposite() }
    }
}
