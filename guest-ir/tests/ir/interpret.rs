//! A plain interpreter for the high level of the IR, which records all that could be seen from outside.
//!
//! It panics where real code would make garbage, as on a field of the wrong class or a slot out of range.

use std::collections::HashMap;
use std::rc::Rc;

use inlab_guest_ir::analysis::is_truthy_class;
use inlab_guest_ir::ir::{Boxed, ClassId, Control, Function, InstData, Op, RubyOp, Type, Value};
use inlab_guest_ir::passes::evaluate;
use inlab_guest_ir::word;

const PAIR: ClassId = ClassId::at(20);

#[derive(Clone, Debug, PartialEq)]
enum Datum {
    Raw(u64),
    Word(u64),
    Object(usize),
    Virtual(Value),
    /// A state or a snapshot.
    Description(RubyOp, Rc<[Datum]>),
}

/// What a run showed.
#[derive(Debug, Default)]
pub struct Trace {
    /// Each call, and then how the run ended.
    pub events: Vec<String>,
    /// How the run would have ended at each anchor and class guard, and the number of events before that.
    pub anchors: Vec<(usize, String)>,
    /// How many objects it made.
    pub allocations: usize,
}

/// Runs `function` on an Integer and a pair.
pub fn run(function: &Function, x: i64) -> Trace {
    let heap = vec![(PAIR, vec![Datum::Word(word::from_int(2)), Datum::Word(word::NIL)])];
    let mut run =
        Run { function, values: HashMap::new(), heap, global: Datum::Object(0), trace: Trace::default() };
    let end = run.blocks(vec![Datum::Word(word::from_int(x)), Datum::Object(0)]).unwrap_or_else(|exit| exit);
    run.trace.events.push(end);
    run.trace
}

struct Run<'f> {
    function: &'f Function,
    values: HashMap<Value, Datum>,
    heap: Vec<(ClassId, Vec<Datum>)>,
    /// The one static variable.
    global: Datum,
    trace: Trace,
}

fn raw(datum: &Datum) -> u64 {
    let Datum::Raw(bits) = *datum else { panic!("{datum:?} is not raw") };
    bits
}

fn boxed(ty: Type, datum: Datum) -> Datum {
    match ty {
        Type::I32 => Datum::Word(word::from_bool(raw(&datum) != 0)),
        Type::I64 => Datum::Word(word::from_int(raw(&datum) as i64)),
        Type::F64 => Datum::Word(word::from_float(f64::from_bits(raw(&datum))).unwrap()),
        _ => datum,
    }
}

impl Run<'_> {
    fn get(&self, values: &[Value]) -> Vec<Datum> {
        values.iter().map(|value| self.values[value].clone()).collect()
    }

    /// How the run ends; an error is an end in the middle of a block.
    fn blocks(&mut self, mut args: Vec<Datum>) -> Result<String, String> {
        let mut block = &self.function.blocks[self.function.entry];
        loop {
            self.values.extend(block.params.iter().copied().zip(args));
            for data in block.insts.iter().map(|&inst| &self.function.insts[inst]) {
                let result = self.inst(data)?;
                self.values.extend(data.results.iter().map(|&value| (value, result.clone())));
            }
            let operands = self.get(&block.terminator.args);
            let edge = &block.terminator.edges[match block.terminator.control {
                Control::Jump => 0,
                Control::Branch => usize::from(raw(&operands[0]) == 0),
                Control::Catch => self.trace.events.len() % 2,
                Control::Deopt(_) => return Ok(self.leave(&operands)),
                _ => return Ok(format!("return {}", self.show(&operands))),
            }];
            (args, block) = (self.get(&edge.args), &self.function.blocks[edge.to]);
        }
    }

    fn inst(&mut self, data: &InstData) -> Result<Datum, String> {
        let (args, ty) = (self.get(&data.args), |place: usize| self.function.ty(data.args[place]));
        Ok(match data.op {
            Op::Const(Type::Tagged, bits) => Datum::Word(bits),
            Op::Const(_, bits) => Datum::Raw(bits),
            Op::Unary(op, to) => Datum::Raw(evaluate::unary(op, ty(0), to, raw(&args[0])).unwrap()),
            Op::Binary(op) => Datum::Raw(evaluate::binary(op, ty(0), raw(&args[0]), raw(&args[1])).unwrap()),
            Op::Ruby(op @ (RubyOp::State { .. } | RubyOp::Snapshot { .. })) => Datum::Description(
                op,
                args.into_iter().enumerate().map(|(place, arg)| boxed(ty(place), arg)).collect(),
            ),
            Op::Ruby(RubyOp::Virtual(_)) => Datum::Virtual(data.results[0]),
            Op::Ruby(op) => self.ruby(op, args)?,
            op => panic!("{op:?} is never generated"),
        })
    }

    fn class(&self, datum: &Datum) -> ClassId {
        match *datum {
            Datum::Word(bits) => word::immediate_class(bits).unwrap(),
            Datum::Object(index) => self.heap[index].0,
            _ => panic!("{datum:?} has no class"),
        }
    }

    fn words(&mut self, datum: &Datum, class: ClassId) -> &mut Vec<Datum> {
        assert_eq!(self.class(datum), class);
        let Datum::Object(index) = *datum else { panic!("{datum:?} has no words") };
        &mut self.heap[index].1
    }

    fn allocate(&mut self, class: ClassId, words: Vec<Datum>) -> Datum {
        self.trace.allocations += 1;
        self.heap.push((class, words));
        Datum::Object(self.heap.len() - 1)
    }

    fn overflow(&mut self, states: &[Datum]) -> String {
        if states.is_empty() { "overflow".into() } else { self.leave(states) }
    }

    fn ruby(&mut self, op: RubyOp, args: Vec<Datum>) -> Result<Datum, String> {
        let (int, nothing) = (|place: usize| raw(&args[place]) as i64, Datum::Word(word::NIL));
        let index = |place| usize::try_from(int(place)).unwrap();
        let fitting = |value: Option<i64>| {
            let value = value.filter(|value| (word::INT_MIN..=word::INT_MAX).contains(value));
            value.map(|value| Datum::Raw(value as u64))
        };
        if let RubyOp::Anchor | RubyOp::GuardClass(..) = op {
            let exit = self.leave(&args[usize::from(op != RubyOp::Anchor)..]);
            self.trace.anchors.push((self.trace.events.len(), exit));
        }
        Ok(match (op, args.first()) {
            (RubyOp::Box(kind), _) => boxed(kind.raw_type(), args[0].clone()),
            (RubyOp::Unbox(Boxed::Bool), Some(x)) => Datum::Raw(is_truthy_class(self.class(x)).into()),
            (RubyOp::Unbox(Boxed::Int), Some(&Datum::Word(bits))) if bits & 1 == 0 => {
                Datum::Raw(word::to_int(bits) as u64)
            }
            (RubyOp::Unbox(Boxed::Float), Some(&Datum::Word(bits))) => {
                Datum::Raw(word::to_float(bits).unwrap().to_bits())
            }
            (RubyOp::CheckInt { low, high }, _) => {
                assert!(
                    (low || int(0) >= word::INT_MIN) && (high || int(0) <= word::INT_MAX),
                    "a check was needed"
                );
                fitting(Some(int(0))).ok_or_else(|| self.overflow(&args[1..]))?
            }
            (RubyOp::CheckedMul, _) => {
                fitting(int(0).checked_mul(int(1))).ok_or_else(|| self.overflow(&args[2..]))?
            }
            (RubyOp::IsClass(class), Some(x)) => Datum::Raw((self.class(x) == class).into()),
            (RubyOp::Same, _) => Datum::Raw((args[0] == args[1]).into()),
            (RubyOp::Cast(class) | RubyOp::GuardClass(class, _), Some(x)) if self.class(x) == class => {
                x.clone()
            }
            (RubyOp::Guard(truth, _), _) if (int(0) != 0) == truth => nothing,
            (RubyOp::Guard(..) | RubyOp::GuardClass(..), _) => {
                return Err(self.leave(&args[1..]));
            }
            (RubyOp::Alloc(class), _) => self.allocate(class, args),
            (RubyOp::AllocSlots, _) => self.allocate(word::SLOTS, vec![args[1].clone(); index(0)]),
            (RubyOp::Words, Some(x)) => Datum::Raw(self.words(x, word::SLOTS).len() as u64),
            (RubyOp::GetField(field), Some(x)) => {
                self.words(x, field.owner)[usize::from(field.index)].clone()
            }
            (RubyOp::SetField(field), Some(x)) => {
                std::mem::replace(&mut self.words(x, field.owner)[usize::from(field.index)], args[1].clone())
            }
            (RubyOp::GetSlot, Some(x)) => self.words(x, word::SLOTS)[index(1)].clone(),
            (RubyOp::SetSlot, Some(x)) => {
                std::mem::replace(&mut self.words(x, word::SLOTS)[index(1)], args[2].clone())
            }
            (RubyOp::CopySlots, Some(to)) => {
                let copied = self.words(&args[2], word::SLOTS)[index(3)..][..index(4)].to_vec();
                self.words(to, word::SLOTS)[index(1)..][..index(4)].clone_from_slice(&copied);
                nothing
            }
            (RubyOp::GetStatic(_), _) => self.global.clone(),
            (RubyOp::SetStatic(_), Some(x)) => std::mem::replace(&mut self.global, x.clone()),
            (RubyOp::Send(..), _) => self.call(&args),
            (RubyOp::Anchor | RubyOp::Caught, _) => nothing,
            _ => panic!("{op:?} cannot take {args:?}"),
        })
    }

    /// The callee looks at all it can reach, changes the pair that it kept last time, and keeps its argument.
    fn call(&mut self, args: &[Datum]) -> Datum {
        self.trace.events.push(format!("call {}", self.show(args)));
        let kept = self.global.clone();
        if self.class(&kept) == PAIR {
            self.words(&kept, PAIR)[0] = Datum::Word(word::from_int(self.trace.events.len() as i64 % 5));
        }
        if self.class(&args[0]) == PAIR {
            self.global = args[0].clone();
        }
        kept
    }

    fn leave(&self, states: &[Datum]) -> String {
        format!("exit {}", self.show(states))
    }

    /// The graph of objects that `roots` and the outside reach. Virtual objects look like real ones.
    fn show(&self, roots: &[Datum]) -> String {
        let is_snapshot = |root: &&Datum| matches!(root, Datum::Description(RubyOp::Snapshot { .. }, _));
        let snapshot = |object: &Datum| {
            let describes =
                |root: &&Datum| matches!(root, Datum::Description(_, parts) if parts[0] == *object);
            roots.iter().filter(is_snapshot).find(describes).unwrap()
        };
        let mut work: Vec<Datum> = roots.iter().filter(|root| !is_snapshot(root)).cloned().collect();
        work.extend([self.global.clone(), Datum::Object(0)]);
        let (mut text, mut seen) = (String::new(), Vec::new());
        while let Some(datum) = work.pop() {
            let (class, parts) = match &datum {
                Datum::Object(index) => (self.heap[*index].0, &self.heap[*index].1[..]),
                Datum::Virtual(value) => match (snapshot(&datum), self.function.producer(*value).unwrap().op)
                {
                    (
                        Datum::Description(RubyOp::Snapshot { built: false }, parts),
                        Op::Ruby(RubyOp::Virtual(class)),
                    ) => (class, &parts[1..]),
                    (Datum::Description(_, parts), _) => {
                        work.push(parts[1].clone());
                        continue;
                    }
                    other => panic!("{other:?} is no snapshot"),
                },
                Datum::Description(op, parts) => {
                    text += &format!("{op:?} ");
                    work.extend(parts.iter().cloned());
                    continue;
                }
                _ => {
                    text += &format!("{datum:?} ");
                    continue;
                }
            };
            match seen.iter().position(|earlier| *earlier == datum) {
                Some(number) => text += &format!("#{number} "),
                None => {
                    text += &format!("{class}/{} ", parts.len());
                    work.extend(parts.iter().cloned());
                    seen.push(datum);
                }
            }
        }
        text
    }
}
