//! Counts fuel as wasmtime's machine code does.
//!
//! A function keeps the fuel in a local, takes off the price of a row of operators at its end, and saves it only when
//! it calls or leaves. A trap therefore forgets what was used since then. That is copied too, so that the figures
//! are also the same for a program that traps.

use inlab_emit::wasm::is_bulk;
use inlab_guest_ir::params::FuelModel;
use wasm_encoder::ValType;
use wasmparser::{FunctionBody, Operator};

use super::{Body, Exit, Role};
use crate::engine::browser::cells::{FUEL, LIVE_FUEL};
use crate::engine::browser::price;
use crate::engine::browser::rewrite::Plan;

/// wasmtime does not look at the fuel before a bulk operator whose length is a constant up to this.
const SMALL_LENGTH: u64 = 128;
/// No longer length is charged, so that the fuel cannot wrap around.
const LONGEST: i64 = 1 << 62;

pub(super) struct Meter {
    model: FuelModel,
    /// Whether the fuel is in [`LIVE_FUEL`], where whoever throws leaves it for the handler, and not in a local.
    catches: bool,
    /// The price of the operators since fuel was last taken off.
    owed: u64,
    /// The value that the last operator pushed, if that was a constant.
    constant: Option<u64>,
}

impl Meter {
    pub fn new(plan: &Plan, body: &FunctionBody) -> wasmparser::Result<Meter> {
        let is_handler = |operator| matches!(operator, Ok(Operator::TryTable { .. }));
        let catches = plan.is_checked && body.get_operators_reader()?.into_iter().any(is_handler);
        Ok(Meter { model: plan.fuel, catches, owed: 0, constant: None })
    }
}

impl Body<'_, '_> {
    pub fn is_metered(&self) -> bool {
        self.meter.model != FuelModel::Off
    }

    /// Entering a function costs one.
    pub fn start_fuel(&mut self) {
        if self.is_metered() {
            self.set_fuel(|body| body.load(&FUEL));
            self.meter.owed = 1;
            self.check_fuel();
        }
    }

    pub fn fuel_before(&mut self, operator: &Operator) {
        use Operator::*;
        if !self.is_metered() {
            return;
        }
        self.meter.owed += price(self.meter.model, operator);
        match operator {
            Call { .. } | CallIndirect { .. } | CallRef { .. } | Unreachable | Return => self.save_fuel(),
            ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => self.save_fuel(),
            Throw { .. } | ThrowRef => {
                self.save_fuel();
                self.store(&LIVE_FUEL, Self::get_fuel);
            }
            Loop { .. } | If { .. } | Else | End | Br { .. } | BrIf { .. } | BrTable { .. } => self.pay(),
            BrOnNull { .. } | BrOnNonNull { .. } | BrOnCast { .. } | BrOnCastFail { .. } => self.pay(),
            MemoryGrow { .. } if self.meter.constant.is_none() => self.check_fuel(),
            _ if is_bulk(operator) && !self.is_dead() => self.pay_for_length(),
            _ => {}
        }
    }

    pub fn fuel_after(&mut self, operator: &Operator) {
        use Operator::*;
        self.meter.constant = None;
        match *operator {
            _ if !self.is_metered() => {}
            Call { .. } | CallIndirect { .. } | CallRef { .. } => self.set_fuel(|body| body.load(&FUEL)),
            Loop { .. } => self.check_fuel(),
            I32Const { value } => self.meter.constant = Some((value as u32).into()),
            I64Const { value } => self.meter.constant = Some(value as u64),
            _ => {}
        }
    }

    /// Lets the engine and other functions see the fuel.
    pub fn save_fuel(&mut self) {
        if self.is_metered() {
            self.pay();
            self.store(&FUEL, Self::get_fuel);
        }
    }

    fn pay(&mut self) {
        let owed = std::mem::take(&mut self.meter.owed);
        if owed > 0 {
            self.take_fuel(|body| _ = body.sink().i64_const(owed as i64));
        }
    }

    /// Each byte or element costs one.
    fn pay_for_length(&mut self) {
        if let Some(length) = self.meter.constant.filter(|&length| length <= SMALL_LENGTH) {
            self.meter.owed += length;
            return;
        }
        let length = self.local(Role::Operand(1), ValType::I64);
        self.copy_top();
        self.sink().local_set(length);
        self.take_fuel(|body| {
            body.sink()
                .local_get(length)
                .i64_const(LONGEST)
                .local_get(length)
                .i64_const(LONGEST)
                .i64_lt_u()
                .select();
        });
        self.check_fuel();
    }

    fn check_fuel(&mut self) {
        self.pay();
        self.get_fuel();
        let exit = self.label(Exit::OutOfFuel);
        self.sink().i64_const(0).i64_le_s().br_if(exit);
    }

    fn take_fuel(&mut self, amount: impl FnOnce(&mut Self)) {
        self.set_fuel(|body| {
            body.get_fuel();
            amount(body);
            body.sink().i64_sub();
        });
    }

    fn get_fuel(&mut self) {
        if self.meter.catches {
            return self.load(&LIVE_FUEL);
        }
        let local = self.local(Role::Fuel, ValType::I64);
        self.sink().local_get(local);
    }

    fn set_fuel(&mut self, value: impl FnOnce(&mut Self)) {
        if self.meter.catches {
            return self.store(&LIVE_FUEL, value);
        }
        value(self);
        let local = self.local(Role::Fuel, ValType::I64);
        self.sink().local_set(local);
    }
}
