//! Lowers calls: the check on entry, dispatch, and the test for an unwinding on return.

use super::roots::Safepoint;
use super::values::{class_key, low_half};
use super::{Counted, Entry, Lowerer, NO_SITE, call_host, count_one};
use crate::ir::{
    Args, Binary, Block, Control, DeoptReason, Edge, FuncId, Inst, Op, Position, RubyOp, Terminator, Type,
    Unary, Value,
};
use crate::ruby::abi::{self, Import, Routine, TABLE};
use crate::ruby::{area, layout};

impl Lowerer<'_> {
    pub(super) fn check_entry(&mut self) {
        let params: Args = self.builder.function.params().into();
        match (self.plan.entry, self.plan.baseline_area) {
            (Entry::Baseline, Some(area)) => {
                let address = self.builder.i32(area);
                let limit = self.builder.load(Type::I64, address, area::ENTRY_LIMIT);
                let is_past = self.builder.binary(Binary::GeU, self.context, limit);
                let ask = self.builder.function.add_block(&[]);
                self.builder.side_exit(is_past, true, Edge::new(ask, &[]));
                let body = self.builder.block;
                self.builder.enter(ask);
                let function = self.builder.i64(self.builder.function.id.as_u32().into());
                let instead = call_host(&mut self.builder, Import::EntryLimit, &[function, self.context]);
                let carries_on = self.builder.binary_const(Binary::LtS, instead, 0);
                self.builder.side_exit(carries_on, true, Edge::new(body, &[]));
                let index = low_half(&mut self.builder, instead);
                self.tail_call_entry(index, &params);
                self.builder.enter(body);
            }
            (Entry::Optimized { baseline }, _) => {
                let limit = abi::context(abi::first_unsafe_depth(self.builder.function), 0);
                let mut context = self.context;
                if self.plan.is_recursive {
                    // Its calls to itself bypass the table, so it must notice by itself that it has been retired.
                    let address = self.builder.i32(self.plan.validity);
                    let retired = self.builder.load(Type::I64, address, abi::RETIRED_OFFSET);
                    context = self.builder.binary(Binary::Or, context, retired);
                }
                let is_past = self.builder.binary_const(Binary::GeU, context, limit as i64);
                let exact = self.aside(&[], |lowerer, _| {
                    lowerer.builder.exit(Control::TailCall(baseline, NO_SITE), &params)
                });
                self.builder.side_exit(is_past, true, Edge::new(exact, &[]));
            }
            _ => {}
        }
    }

    /// Ends the block by going on in an entry of the table. `args` starts with the context.
    pub(super) fn tail_call_entry(&mut self, index: Value, args: &[Value]) {
        let control = Control::TailCallIndirect(TABLE, abi::signature_id(args.len() - 1), NO_SITE);
        self.builder.exit(control, &[args, &[index]].concat());
    }

    /// The context for a callee, and the constant in it that [`super::roots`] raises by the slots in use.
    fn callee_context(&mut self) -> (Value, Inst) {
        let step = abi::context(self.inlined_depth() + 1, 0);
        let constant = self.builder.inst(Op::Const(Type::I64, step), &[], &[Type::I64]);
        let step = self.builder.function.result(constant);
        (self.builder.binary(Binary::Add, self.context, step), constant)
    }

    /// Calls a routine or an import that takes a context and may collect.
    pub(super) fn call_allocator(&mut self, callee: FuncId, args: &[Value], result: Type) -> Value {
        let (context, step) = self.callee_context();
        let call = self.builder.inst(Op::Call(callee, NO_SITE), &[&[context], args].concat(), &[result]);
        self.safepoints.push(Safepoint { step, call });
        self.builder.function.result(call)
    }

    /// The core library does not know where it was called from, so its callers leave a note.
    fn note_position(&mut self) {
        let position = self.user_position();
        if position != Position::NONE {
            let (address, position) =
                (self.builder.i32(layout::CURRENT_POSITION), self.builder.i32(position.as_u32()));
            self.builder.store(address, 0, position);
        }
    }

    /// The table index of what `receiver` runs for `selector`, from the method cache or else the host.
    pub(super) fn look_up(&mut self, key: Value, selector: Value) -> Value {
        let builder = &mut self.builder;
        let spread = builder.binary_const(Binary::Mul, key, layout::METHOD_CACHE_MULTIPLIER.into());
        let scaled = builder.binary_const(Binary::Mul, selector, layout::METHOD_CACHE_ENTRY.into());
        let hash = builder.binary(Binary::Add, spread, scaled);
        let entry = builder.binary_const(Binary::And, hash, layout::METHOD_CACHE_MASK.into());
        let [key, selector] = [key, selector].map(|half| builder.unary(Unary::ExtendU, half, Type::I64));
        let high = builder.binary_const(Binary::Shl, selector, 32);
        let wanted = builder.binary(Binary::Or, key, high);
        let cached = builder.load(Type::I64, entry, layout::METHOD_CACHE.start);
        let index = builder.load(Type::I32, entry, layout::METHOD_CACHE.start + 8);
        let misses = builder.binary(Binary::Ne, cached, wanted);
        self.unless_rarely(misses, index, Type::I32, |Lowerer { builder, .. }| {
            let index = call_host(builder, Import::Lookup, &[key, selector]);
            low_half(builder, index)
        })
    }

    /// How to call what a `Send` or an `Invoke` means: directly or through the table, and with what last operand.
    fn target(&mut self, op: Op, operands: &[Value]) -> (Option<FuncId>, Option<Value>) {
        let frame = self.builder.origin.frame;
        match op {
            Op::Ruby(RubyOp::Send(selector, site, _)) => {
                let own_record = self.plan.baseline_area.map(|area| area + area::site_offset(site));
                if let Some(record) =
                    own_record.or(self.plan.counted.get(&Counted { frame, site, callee: None }).copied())
                {
                    let dispatch =
                        if self.plan.params.opt_enabled { Routine::Dispatch } else { Routine::DispatchPlain };
                    return (Some(dispatch(operands.len() as u8).id()), Some(self.builder.i32(record)));
                }
                self.note_position();
                let (key, selector) =
                    (class_key(&mut self.builder, operands[0]), self.builder.i32(selector.as_u32()));
                (None, Some(self.look_up(key, selector)))
            }
            Op::Ruby(RubyOp::Invoke(callee, site)) => {
                if let Some(&counter) = self.plan.counted.get(&Counted { frame, site, callee: Some(callee) })
                {
                    count_one(&mut self.builder, counter);
                }
                if self.plan.core.contains(&callee) {
                    self.note_position();
                }
                if callee == self.builder.function.id && self.plan.is_recursive {
                    return (Some(self.plan.code), None);
                }
                (None, Some(self.builder.i32(callee.as_u32())))
            }
            _ => unreachable!("{op:?} is no call"),
        }
    }

    /// Lowers a `Send` or an `Invoke`, given the terminator if that comes next. Gives whether it ended the block.
    pub(super) fn lower_call(&mut self, inst: Inst, following: Option<&Terminator>) -> bool {
        let data = self.builder.function.insts[inst].clone();
        let (operands, states) = self.builder.function.split_states(&data.args);
        let operands = self.resolved(operands);
        let (direct, last) = self.target(data.op, &operands);
        let (context, step) = self.callee_context();
        let args: Args = [context].into_iter().chain(operands.iter().copied()).chain(last).collect();
        let signature = abi::signature_id(operands.len());

        // Depth is counted in the context, so no frame has to stay behind just to pass a result on.
        if following.is_some_and(|next| next.control == Control::Return && next.args[0] == data.results[0]) {
            let indirect = Control::TailCallIndirect(TABLE, signature, NO_SITE);
            self.builder.exit(direct.map_or(indirect, |callee| Control::TailCall(callee, NO_SITE)), &args);
            return true;
        }
        let op =
            direct.map_or(Op::CallIndirect(TABLE, signature, NO_SITE), |callee| Op::Call(callee, NO_SITE));
        let call = self.builder.inst(op, &args, &[Type::Tagged, Type::I64]);
        self.safepoints.push(Safepoint { step, call });
        let &[value, tag] = &self.builder.function.insts[call].results[..] else {
            unreachable!("made with two")
        };
        self.aliases.set(data.results[0], value);

        if !states.is_empty() {
            self.check_validity(states, value, tag);
        }
        let handler = match following.filter(|next| next.control == Control::Catch) {
            Some(catch) => Edge::new(self.open_landing(catch.edges[1].to, value, tag), &[]),
            None => Edge::new(self.propagation(), &[value, tag]),
        };
        let returned = self.builder.unary(Unary::Eqz, tag, Type::I32);
        self.builder.side_exit(returned, false, handler);
        false
    }

    fn check_validity(&mut self, states: &[Value], value: Value, tag: Value) {
        let address = self.builder.i32(self.plan.validity);
        let invalid = self.builder.load(Type::I32, address, 0);
        let leave = self.aside(&[], |lowerer, _| {
            let address = lowerer.builder.i32(layout::EXIT_VALUES.start);
            lowerer.builder.store(address, 0, value);
            lowerer.builder.store(address, 8, tag);
            let exit = lowerer.exit(DeoptReason::Invalidated, states);
            lowerer.builder.terminate(Control::Jump, &[], [exit]);
        });
        self.builder.side_exit(invalid, true, Edge::new(leave, &[]));
    }

    /// Gives a landing block, which only this call leads to, the results of the call.
    fn open_landing(&mut self, landing: Block, value: Value, tag: Value) -> Block {
        let caught = self.builder.function.blocks[landing].insts.remove(0);
        let results = &self.builder.function.insts[caught].results;
        self.aliases.set(results[0], tag);
        self.aliases.set(results[1], value);
        landing
    }

    fn propagation(&mut self) -> Block {
        let block = self.propagate.unwrap_or_else(|| {
            self.aside(&[Type::I64; 2], |lowerer, results| lowerer.builder.exit(Control::Return, results))
        });
        *self.propagate.insert(block)
    }

    pub(super) fn call_front_end(&mut self, call: u16, pure: bool, args: &[Value], inst: Inst) -> Value {
        if !pure {
            self.note_position();
        }
        let builder = &mut self.builder;
        let mut words = vec![builder.i64(call.into())];
        words.extend((0..4).map(|index| match args.get(index).map(|&arg| (arg, builder.function.ty(arg))) {
            None => builder.i64(0),
            Some((arg, Type::F64)) => builder.unary(Unary::Reinterpret, arg, Type::I64),
            Some((arg, Type::I32)) => builder.unary(Unary::ExtendU, arg, Type::I64),
            Some((arg, _)) => arg,
        }));
        let word = call_host(builder, Import::FrontEnd, &words);
        match builder.function.insts[inst].results.first().map(|&result| builder.function.ty(result)) {
            Some(Type::F64) => builder.unary(Unary::Reinterpret, word, Type::F64),
            Some(Type::I32) => low_half(builder, word),
            ty => {
                builder.function.values[word].0 = ty.unwrap_or(Type::I64);
                word
            }
        }
    }
}
