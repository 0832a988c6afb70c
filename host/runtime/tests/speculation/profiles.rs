//! Each profile's state machine, driven by the code that updates it.

use inlab_guest_ir::ir::{Builder, Control, FuncId, Function, Origin, Position, Type};
use inlab_guest_ir::profile::{self, Area, Kind, Slot, State, write_word};
use inlab_runtime::machine::Process;

use crate::{NoImports, instantiate};

/// A profile between two others, whose bits it must leave alone.
struct Subject {
    process: Box<dyn Process<NoImports>>,
    slot: Slot,
    neighbours: [Slot; 2],
}

impl Subject {
    fn new(kind: Kind) -> Self {
        let mut area = Area::after(8);
        let (before, slot, after) = (area.add(Kind::Byte), area.add(kind), area.add(Kind::Byte));
        let mut function = Function::new(FuncId::at(0), &[Type::I64], &[]);
        let (entry, observed) = (function.entry, function.params()[0]);
        let mut builder = Builder::new(&mut function, entry, Origin::root(Position::NONE));
        let (flags, data) = (builder.i32(slot.flags), builder.i32(slot.data));
        profile::record(&mut builder, kind, flags, data, observed);
        builder.exit(Control::Return, &[]);
        Subject { process: instantiate(function), slot, neighbours: [before, after] }
    }

    fn change(&mut self, change: impl Fn(Slot, &mut [u8])) -> State {
        let mut state = State::Uninitialized;
        self.process.with(&mut |_, machine| {
            change(self.slot, machine.memory());
            state = self.slot.read(machine.memory());
            for neighbour in self.neighbours {
                assert_eq!(neighbour.read(machine.memory()), State::Uninitialized);
                assert_eq!(machine.memory()[neighbour.data as usize], 0);
            }
        });
        state
    }

    fn see(&mut self, values: &[u64]) -> State {
        for &value in values {
            self.process.call(FuncId::at(0), &[value]).unwrap();
        }
        self.change(|_, _| {})
    }
}

fn after(kind: Kind, values: &[u64]) -> State {
    Subject::new(kind).see(values)
}

#[test]
fn branches_and_conditions_remember_what_they_saw() {
    assert_eq!(after(Kind::Branch, &[1, 1]), State::Visited);
    assert_eq!(after(Kind::Condition, &[1, 1]), State::Seen([true, false]));
    assert_eq!(after(Kind::Condition, &[0]), State::Seen([false, true]));
    assert_eq!(after(Kind::Condition, &[0, 1]), State::Seen([true, true]));
    assert_eq!(after(Kind::CountingCondition, &[1, 0, 1, 1]), State::Counted([3, 1]));
    assert_eq!(after(Kind::LoopCondition, &[1, 1, 0]), State::Counted([2, 1]));
}

#[test]
fn a_counted_loop_reports_its_trips_at_once() {
    assert_eq!(after(Kind::CountedLoop, &[10, 0, 5]), State::Counted([15, 3]));
    let mut subject = Subject::new(Kind::CountedLoop);
    let nearly_full = i64::MAX as u64 - 3;
    assert_eq!(
        subject.see(&[nearly_full, 4]),
        State::Counted([nearly_full, 1]),
        "all of an overflow is dropped"
    );
    assert_eq!(subject.see(&[3]), State::Counted([i64::MAX as u64, 2]));
}

#[test]
fn each_count_saturates_by_itself() {
    let cases = [
        (Kind::CountingCondition, 4, [(1 << 30) - 1; 2]),
        (Kind::LoopCondition, 8, [(1 << 63) - 1, (1 << 31) - 1]),
    ];
    for (kind, first_bytes, [most_true, most_false]) in cases {
        let mut subject = Subject::new(kind);
        subject.change(|slot, area| {
            write_word(area, slot.data, first_bytes, most_true - 1);
            write_word(area, slot.data + first_bytes, 4, most_false - 2);
        });
        assert_eq!(subject.see(&[1, 1, 1, 0]), State::Counted([most_true, most_false - 1]));
        assert_eq!(subject.see(&[0, 0, 0]), State::Counted([most_true, most_false]));
    }
}

#[test]
fn an_integer_profile_keeps_one_value_that_fits_it() {
    for (kind, least) in [(Kind::Byte, i8::MIN.into()), (Kind::Int, i32::MIN.into()), (Kind::Long, i64::MIN)]
    {
        let value = least as u64;
        assert_eq!(after(kind, &[value, value]).to_string(), format!("always {least}"));
        assert_eq!(after(kind, &[0, 0]), State::Only(kind, 0));
        assert_eq!(after(kind, &[value, 0, value]), State::Generic);
    }
    assert_eq!(after(Kind::Byte, &[128]), State::Generic);
    assert_eq!(after(Kind::Int, &[7, 7 + (1 << 32)]), State::Generic);
}

#[test]
fn a_float_profile_compares_bits() {
    let [zero, negative_zero, nan] = [0.0, -0.0, f64::NAN].map(f64::to_bits);
    for kind in [Kind::Float, Kind::Double] {
        assert_eq!(after(kind, &[negative_zero, negative_zero]).to_string(), "always -0.0");
        assert_eq!(after(kind, &[zero, negative_zero]), State::Generic);
        assert_eq!(after(kind, &[nan, nan]).to_string(), "always NaN");
        assert_eq!(after(kind, &[nan, nan + 1]), State::Generic);
    }
    assert_eq!(after(Kind::Double, &[0.1f64.to_bits()]).to_string(), "always 0.1");
    assert_eq!(after(Kind::Float, &[0.1f64.to_bits()]), State::Generic, "single precision cannot hold it");
}

#[test]
fn no_class_makes_a_class_profile_generic_even_as_its_first_value() {
    assert_eq!(after(Kind::ExactClass, &[6, 6]), State::Only(Kind::ExactClass, 6));
    assert_eq!(after(Kind::ExactClass, &[6, 8]), State::Generic);
    assert_eq!(after(Kind::ExactClass, &[0]), State::Generic);
}

#[test]
fn a_disabled_profile_rules_nothing_out_until_it_is_reset() {
    for kind in Kind::ALL {
        let mut subject = Subject::new(kind);
        assert_eq!(subject.see(&[]), State::Uninitialized);
        let first = subject.see(&[2]);
        let disabled = match first {
            State::Visited => State::Visited,
            State::Seen(_) => State::Seen([true; 2]),
            State::Counted([yes, _]) => State::Counted([yes, 1]),
            _ => State::Generic,
        };
        assert_eq!(subject.change(Slot::disable), disabled, "{kind:?}");
        assert_eq!(subject.change(Slot::reset), State::Uninitialized, "{kind:?}");
        assert_eq!(subject.see(&[2]), first, "{kind:?}");
    }
}

/// The kind and the state of each profile of `function`, after a run of `source`.
fn seen_in(function: &str, source: &str, settings: &[&str]) -> Vec<String> {
    let trace = crate::run(source, &[&["compiler=native"], settings].concat()).trace;
    let own = trace.profiles.iter().filter(|record| trace.name(record.function) == function);
    own.map(|record| format!("{}: {}", record.kind, record.state)).collect()
}

#[test]
fn ruby_source_gets_each_kind_of_profile() {
    let condition = "def f(x) = x > 1 ? 1 : 2\n[1, 2, 3].each { |x| f(x) }";
    let constant = |value| format!("def f(x) = x * 2\nf({value}); f({value})");
    let rescuing = "def f(x)\n  1 / x\nrescue ZeroDivisionError\nend\nf(0)";
    let looping = "def f(n)\n  n -= 1 while n > 0\nend\nf(4); f(3)";
    let cases = [
        (Kind::Branch, rescuing, "profile.branches=true", State::Visited),
        (Kind::Condition, condition, "profile.conditions=plain", State::Seen([true, true])),
        (Kind::CountingCondition, condition, "profile.conditions=counting", State::Counted([2, 1])),
        (Kind::LoopCondition, looping, "profile.loops=true", State::Counted([7, 2])),
        (
            Kind::CountedLoop,
            "4.times {}; 0.times {}; -5.times {}; 3.times {}",
            "profile.loops=true",
            State::Counted([7, 4]),
        ),
        (Kind::Byte, &constant("7"), "profile.integers=byte", State::Only(Kind::Byte, 7)),
        (Kind::Int, &constant("700"), "profile.integers=int", State::Only(Kind::Int, 700)),
        (Kind::Long, &constant("1 << 40"), "profile.integers=long", State::Only(Kind::Long, 1 << 40)),
        (
            Kind::Float,
            &constant("0.5"),
            "profile.floats=float",
            State::Only(Kind::Float, 0.5f32.to_bits().into()),
        ),
        (
            Kind::Double,
            &constant("0.1"),
            "profile.floats=double",
            State::Only(Kind::Double, 0.1f64.to_bits()),
        ),
        (Kind::ExactClass, "def f(x) = x.to_s\nf(1); f(:a)", "profile.classes=true", State::Generic),
    ];
    assert!(Kind::ALL.iter().all(|kind| cases.iter().any(|case| case.0 == *kind)));
    for (kind, source, setting, state) in cases {
        let function = if kind == Kind::CountedLoop { "Integer#times" } else { "Object#f" };
        let seen = seen_in(function, source, &[setting]);
        assert!(seen.contains(&format!("{}: {state}", kind.name())), "{kind:?}: {seen:?}");
    }
}

#[test]
fn a_loop_whose_limit_may_move_is_not_counted() {
    let seen = seen_in("Array#each", "list = [1, 2]\nlist.each { |x| list << 0 if x == 1 }", &[]);
    assert!(
        seen.contains(&format!("{}: {}", Kind::LoopCondition.name(), State::Counted([3, 1]))),
        "{seen:?}"
    );
}

#[test]
fn a_counted_loop_does_not_deoptimise_after_a_reset() {
    let source = "sum = 0\n30_000.times { |i| Time.now if i < 5; sum += i }\np sum";
    let settings =
        ["compiler=native", "inline.policy=none", "profile.reset_after_warmup=true", "measure.warmup=5"];
    assert_eq!(crate::run(source, &settings).outcome.metrics.deopts, Some(0));
}
