//! The routines that generated code shares.

use super::values::{class_key, low_half};
use super::{Lowerer, NO_SITE, Plan, call_host};
use crate::ir::{
    Args, Binary, Boxed, ClassId, Control, Edge, FuncId, Function, Op, RubyOp, Type, Unary, Value,
};
use crate::params::Params;
use crate::profile::{self, Kind};
use crate::ruby::abi::{self, Failure, Import, Routine, TABLE};
use crate::ruby::area::{NOTIFY_AT, site};
use crate::ruby::layout::{CURRENT_POSITION, EPOCH, EXIT_VALUES};
use crate::ruby::source::value_profiles;
use crate::word::{self, FIELDS_OFFSET, INT_MAX, INT_MIN};

/// The lowered code of a routine. `stack_overflow` is the function that raises `SystemStackError`.
pub fn routine(routine: Routine, stack_overflow: FuncId, params: &Params) -> Function {
    use Type::{I32, I64, Tagged};
    let call = |operands: u8| abi::signature(operands.into());
    let (parameters, results) = match routine {
        Routine::Allocate => (vec![I64, I32], vec![I32]),
        Routine::AllocateSlots => (vec![I64, I64, Tagged], vec![I64]),
        Routine::AllocateBytes | Routine::AllocateFloat => (vec![I64; 2], vec![I64]),
        Routine::ProductFits => (vec![I64; 2], vec![I32]),
        Routine::Deoptimize => (vec![I64; 3], call(0).results),
        Routine::Count => (vec![I32; 2], vec![]),
        Routine::RecordParameter => ([&[I64][..], &[I32; 6]].concat(), vec![]),
        Routine::Record(_) => (vec![I32, I32, I64], vec![]),
        Routine::Dispatch(n) | Routine::DispatchPlain(n) => {
            ([call(n).params, vec![I32]].concat(), call(n).results)
        }
        Routine::StackOverflow(n) => (call(n).params, call(n).results),
    };
    let mut function = Function::new(routine.id(), &parameters, &results);
    let args: Args = function.params().into();
    let plan = Plan::new(routine.id(), params);
    let mut lowerer = Lowerer::new(&mut function, &plan, args[0]);
    let result = match routine {
        Routine::Allocate => Some(lowerer.bump(args[1])),
        Routine::AllocateSlots => Some(lowerer.allocate_slots(args[1], args[2])),
        Routine::AllocateBytes => Some(lowerer.allocate_bytes(args[1])),
        Routine::AllocateFloat => lowerer.lower_object(RubyOp::Alloc(word::FLOAT), &args[1..]),
        Routine::ProductFits => Some(lowerer.product_fits(args[0], args[1])),
        _ => None,
    };
    match routine {
        Routine::Deoptimize => lowerer.deoptimize(&args),
        Routine::Dispatch(_) => lowerer.dispatch(&args, true),
        Routine::DispatchPlain(_) => lowerer.dispatch(&args, false),
        Routine::StackOverflow(_) => lowerer.raise_stack_overflow(stack_overflow),
        _ => {
            match routine {
                Routine::Count => lowerer.count(args[0], args[1]),
                Routine::RecordParameter => lowerer.record_parameter(args[0], args[1..].as_chunks().0),
                Routine::Record(kind) => {
                    profile::record(&mut lowerer.builder, kind, args[0], args[1], args[2])
                }
                _ => {}
            }
            lowerer.builder.exit(Control::Return, result.as_slice());
        }
    }
    lowerer.finish();
    function
}

impl Lowerer<'_> {
    /// A row of `words` words, as an `I32` reference, and its size in bytes without the header.
    fn allocate_row(&mut self, class: ClassId, words: Value) -> (Value, Value) {
        let is_too_large = self.builder.binary_const(Binary::GtU, words, abi::MAX_WORDS.into());
        self.fail_if(is_too_large, Failure::ObjectTooLarge);
        let builder = &mut self.builder;
        let count = low_half(builder, words);
        let contents = builder.binary_const(Binary::Shl, count, 3);
        let bytes = builder.binary_const(Binary::Add, contents, 8);
        let high = builder.binary_const(Binary::Shl, words, 32);
        let header = builder.binary_const(Binary::Or, high, word::header(class, 0) as i64);
        (self.allocate(bytes, header), contents)
    }

    fn fill_row(&mut self, class: ClassId, words: Value, fill: Value) -> Value {
        let (object, contents) = self.allocate_row(class, words);
        let builder = &mut self.builder;
        let (body, done) = (builder.function.add_block(&[Type::I32]), builder.function.add_block(&[]));
        let end = builder.binary(Binary::Add, object, contents);
        builder.branch(contents, Edge::new(body, &[object]), Edge::new(done, &[]));
        let slot = builder.enter(body)[0];
        builder.store(slot, FIELDS_OFFSET, fill);
        let next = builder.binary_const(Binary::Add, slot, 8);
        let has_more = builder.binary(Binary::Ne, next, end);
        builder.branch(has_more, Edge::new(body, &[next]), Edge::new(done, &[]));
        builder.enter(done);
        self.reference(object)
    }

    fn allocate_slots(&mut self, count: Value, fill: Value) -> Value {
        self.fill_row(word::SLOTS, count, fill)
    }

    fn allocate_bytes(&mut self, count: Value) -> Value {
        let padded = self.builder.binary_const(Binary::Add, count, 7);
        let (words, zero) = (self.builder.binary_const(Binary::ShrU, padded, 3), self.builder.i64(0));
        self.fill_row(word::BYTES, words, zero)
    }

    /// A product of doubles is near enough to tell whether the real one wraps at 64 bits. If not, that is exact.
    fn product_fits(&mut self, a: Value, b: Value) -> Value {
        let builder = &mut self.builder;
        let [x, y] = [a, b].map(|factor| builder.unary(Unary::ConvertS, factor, Type::F64));
        let estimate = builder.binary(Binary::Mul, x, y);
        let magnitude = builder.unary(Unary::Abs, estimate, Type::F64);
        let limit = builder.constant(Type::F64, (1.5 * INT_MAX as f64).to_bits());
        let may_wrap = builder.binary(Binary::Gt, magnitude, limit);
        let product = builder.binary(Binary::Mul, a, b);
        let overflows = self.is_outside(product, (INT_MIN, INT_MAX));
        let fails = self.builder.binary(Binary::Or, may_wrap, overflows);
        self.builder.unary(Unary::Eqz, fails, Type::I32)
    }

    /// Calls the resume point of each frame with the result of the one before. The outermost is a tail call.
    fn deoptimize(&mut self, args: &[Value]) {
        let builder = &mut self.builder;
        let results = builder.i32(EXIT_VALUES.start);
        let first = [0, 8].map(|offset| builder.load(Type::I64, results, offset));
        call_host(builder, Import::Exit, args);
        let (next_frame, outermost) =
            (builder.function.add_block(&[Type::I64; 2]), builder.function.add_block(&[]));
        builder.jump(next_frame, &first);

        let result = builder.enter(next_frame);
        let frame = call_host(builder, Import::NextFrame, &[]);
        let index = low_half(builder, frame);
        let depth = builder.binary_const(Binary::And, frame, abi::context(u32::MAX, 0) as i64);
        let context = builder.binary(Binary::Add, self.context, depth);
        let is_outermost = builder.unary(Unary::Eqz, depth, Type::I32);
        builder.side_exit(is_outermost, true, Edge::new(outermost, &[]));
        let resume = Op::CallIndirect(TABLE, abi::signature_id(2), NO_SITE);
        let call = builder.inst(resume, &[context, result[0], result[1], index], &[Type::I64; 2]);
        let next_result = builder.function.insts[call].results.clone();
        builder.jump(next_frame, &next_result);

        builder.enter(outermost);
        self.tail_call_entry(index, &[context, result[0], result[1]]);
    }

    /// Making the exception takes a few calls, so it starts again from depth 0.
    fn raise_stack_overflow(&mut self, raiser: FuncId) {
        let context = self.builder.binary_const(Binary::And, self.context, abi::context(0, u32::MAX) as i64);
        let (index, nil) = (self.builder.i32(raiser.as_u32()), self.builder.i64(word::NIL as i64));
        self.tail_call_entry(index, &[context, nil]);
    }

    /// Adds one to the `I32` at `offset` from `address`.
    fn increment(&mut self, address: Value, offset: u32) {
        let count = self.builder.load(Type::I32, address, offset);
        let count = self.builder.binary_const(Binary::Add, count, 1);
        self.builder.store(address, offset, count);
    }

    fn count(&mut self, counter: Value, amount: Value) {
        let builder = &mut self.builder;
        let count = builder.load(Type::I32, counter, 0);
        let count = builder.binary(Binary::Add, count, amount);
        builder.store(counter, 0, count);
        let awaited = builder.load(Type::I32, counter, NOTIFY_AT);
        let beyond = builder.binary(Binary::Sub, count, awaited);
        let is_full = builder.binary(Binary::LtU, beyond, amount);
        builder.rarely(is_full, |builder| {
            let address = builder.unary(Unary::ExtendU, counter, Type::I64);
            call_host(builder, Import::CounterFull, &[address]);
        });
    }

    /// `profiles` are the flags and the data of the profiles of the class, of an Integer and of a Float.
    fn record_parameter(&mut self, value: Value, profiles: &[[Value; 2]]) {
        let key = class_key(&mut self.builder, value);
        let class = self.builder.unary(Unary::ExtendU, key, Type::I64);
        profile::record(&mut self.builder, Kind::ExactClass, profiles[0][0], profiles[0][1], class);
        let numbers = [(word::INTEGER, Boxed::Int), (word::FLOAT, Boxed::Float)];
        for ((kind, (class, boxed)), &[flags, data]) in
            value_profiles(self.plan.params).into_iter().zip(numbers).zip(&profiles[1..])
        {
            let Some(kind) = kind else { continue };
            let has_class = self.builder.binary_const(Binary::Eq, key, word::class_key(class).into());
            let number = self.aside(&[], |lowerer, _| {
                let number = lowerer.lower_value(RubyOp::Unbox(boxed), &[value], &[value]);
                let (mut bits, builder) = (number.expect("unboxing gives a value"), &mut lowerer.builder);
                if boxed == Boxed::Float {
                    bits = builder.unary(Unary::Reinterpret, bits, Type::I64);
                }
                profile::record(builder, kind, flags, data, bits);
                builder.exit(Control::Return, &[]);
            });
            self.builder.side_exit(has_class, true, Edge::new(number, &[]));
        }
    }

    fn dispatch(&mut self, args: &[Value], is_profiled: bool) {
        let (&record, call) = args.split_last().expect("the record comes last");
        let builder = &mut self.builder;
        let (position, zero) = (builder.load(Type::I32, record, site::POSITION), builder.i32(0));
        let previous = builder.load(Type::I32, zero, CURRENT_POSITION);
        let current = builder.select(position, position, previous);
        builder.store(zero, CURRENT_POSITION, current);
        let key = class_key(builder, call[1]);
        let hashed = profile::HashTable::of(self.plan.params);
        self.remember_receiver(record, key, is_profiled && hashed.is_none());
        let index = self.builder.load(Type::I32, record, site::LAST_TARGET);
        if is_profiled {
            match hashed {
                Some(shape) => self.hash_receiver(shape, record, key),
                None => {
                    let count = self.builder.load(Type::I32, record, site::LAST_COUNT);
                    self.increment(count, 0);
                }
            }
            if let Some(&argument) = call.get(2).filter(|_| self.plan.params.profile_classes) {
                self.record_argument(record, argument);
            }
            let one = self.builder.i32(1);
            self.count(record, one);
        }
        self.tail_call_entry(index, call);
    }

    fn hash_receiver(&mut self, shape: profile::HashTable, record: Value, key: Value) {
        let table = self.builder.binary_const(Binary::Add, record, site::HASHED_RECEIVERS.into());
        shape.record(&mut self.builder, table, key, |builder| {
            let args = [table, key].map(|arg| builder.unary(Unary::ExtendU, arg, Type::I64));
            call_host(builder, Import::InsertKey, &args);
        });
    }

    /// Makes `key` the site's last receiver. Nearly always it is that already, and nothing has to be looked up.
    fn remember_receiver(&mut self, record: Value, key: Value, is_listed: bool) {
        let builder = &mut self.builder;
        let (zero, wide) = (builder.i32(0), builder.unary(Unary::ExtendU, key, Type::I64));
        let epoch = builder.load(Type::I64, zero, EPOCH);
        let receiver = builder.binary(Binary::Or, wide, epoch);
        let last = builder.load(Type::I64, record, site::LAST_RECEIVER);
        let differs = builder.binary(Binary::Ne, last, receiver);
        let [change, done] = [(); 2].map(|()| builder.function.add_block(&[]));
        builder.branch(differs, Edge::new(change, &[]).weighted(0), Edge::new(done, &[]));

        builder.enter(change);
        if self.plan.params.profile_restart_counts {
            // A new epoch alone is no new receiver.
            let last = low_half(builder, last);
            let is_new = builder.binary(Binary::Ne, last, key);
            builder.rarely(is_new, |builder| builder.store(record, 0, zero));
        }
        builder.store(record, site::LAST_RECEIVER, receiver);
        let selector = builder.load(Type::I32, record, site::SELECTOR);
        let index = self.look_up(key, selector);
        self.builder.store(record, site::LAST_TARGET, index);
        if is_listed {
            let count = self.count_of_receiver(record, key);
            self.builder.store(record, site::LAST_COUNT, count);
        }
        self.builder.jump(done, &[]);
        self.builder.enter(done);
    }

    /// The address of the count in the first entry of the site's table that has the class or is empty, or else of
    /// the count of "other".
    fn count_of_receiver(&mut self, record: Value, key: Value) -> Value {
        let builder = &mut self.builder;
        let [search, done] = [(); 2].map(|()| builder.function.add_block(&[Type::I32]));
        let [found, differs, taken, full] = [(); 4].map(|()| builder.function.add_block(&[]));
        builder.jump(search, &[record]);
        let entry = builder.enter(search)[0];
        let seen = builder.load(Type::I32, entry, site::RECEIVERS);
        let is_same = builder.binary(Binary::Eq, seen, key);
        builder.branch(is_same, Edge::new(found, &[]), Edge::new(differs, &[]));
        builder.enter(differs);
        builder.branch(seen, Edge::new(taken, &[]), Edge::new(found, &[]));
        builder.enter(taken);
        let next = builder.binary_const(Binary::Add, entry, 8);
        let end = builder.binary_const(Binary::Add, record, (site::BYTES - site::RECEIVERS).into());
        let has_more = builder.binary(Binary::Ne, next, end);
        builder.branch(has_more, Edge::new(search, &[next]), Edge::new(full, &[]));
        builder.enter(full);
        let other = builder.binary_const(Binary::Add, record, site::OTHER.into());
        builder.jump(done, &[other]);
        builder.enter(found);
        builder.store(entry, site::RECEIVERS, key);
        let own = builder.binary_const(Binary::Add, entry, (site::RECEIVERS + 4).into());
        builder.jump(done, &[own]);
        builder.enter(done)[0]
    }

    /// A profile that holds the argument's class already has nothing to learn, whatever its state.
    fn record_argument(&mut self, record: Value, argument: Value) {
        let builder = &mut self.builder;
        let key = class_key(builder, argument);
        let held = builder.load(Type::I32, record, site::ARGUMENT.data);
        let differs = builder.binary(Binary::Ne, held, key);
        builder.rarely(differs, |builder| {
            let key = builder.unary(Unary::ExtendU, key, Type::I64);
            let bits = builder.binary_const(Binary::Shl, record, 3);
            let flags = builder.binary_const(Binary::Add, bits, site::ARGUMENT.flags.into());
            let data = builder.binary_const(Binary::Add, record, site::ARGUMENT.data.into());
            profile::record(builder, site::ARGUMENT.kind, flags, data, key);
        });
    }
}
