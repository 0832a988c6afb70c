//! Words whose values only the translated code will know, and what can be worked out about them beforehand.

use std::cell::RefCell;

use crate::word::{Binary, Unary, Word, operators};

const MOST_FLOORS: usize = 12;

/// A node's value plus a constant, or a constant alone. Times are mostly a few ticks apart, so this form shows which
/// of two is later, and adding a latency costs nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Term {
    pub node: Option<u32>,
    pub offset: u64,
}

impl Term {
    pub fn constant(self) -> Option<u64> {
        self.node.is_none().then_some(self.offset)
    }

    fn plus(self, more: u64) -> Term {
        Term { offset: self.offset.wrapping_add(more), ..self }
    }
}

/// How a node's value is found.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// Code that has been written already leaves it in a local.
    Held,
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Select(Term, Term, Term),
}

struct Node {
    form: Form,
    /// The bits that it may have.
    bits: u64,
    /// Times that it is known not to precede.
    floors: Vec<Term>,
}

/// The nodes of one module.
#[derive(Default)]
pub(super) struct Graph(RefCell<Vec<Node>>);

impl Graph {
    /// A new [`Form::Held`] word that may have these `bits`.
    pub fn held(&self, bits: u64) -> Symbol<'_> {
        self.add(Form::Held, bits, Vec::new())
    }

    fn add(&self, form: Form, bits: u64, floors: Vec<Term>) -> Symbol<'_> {
        let mut nodes = self.0.borrow_mut();
        nodes.push(Node { form, bits, floors });
        self.symbol(Term { node: Some(nodes.len() as u32 - 1), offset: 0 })
    }

    fn symbol(&self, term: Term) -> Symbol<'_> {
        Symbol { graph: Some(self), term }
    }

    /// The form of a term that is just a node.
    pub fn form(&self, term: Term) -> Option<Form> {
        Some(self.0.borrow()[term.node.filter(|_| term.offset == 0)? as usize].form)
    }

    pub fn bits(&self, term: Term) -> u64 {
        match term {
            Term { node: None, offset } => offset,
            Term { node: Some(node), offset: 0 } => self.0.borrow()[node as usize].bits,
            _ => u64::MAX,
        }
    }

    /// The time itself, and those that it is known not to precede.
    fn floors(&self, time: Term) -> Vec<Term> {
        let nodes = self.0.borrow();
        let known = time.node.map_or(&[][..], |node| &nodes[node as usize].floors);
        known.iter().map(|floor| floor.plus(time.offset)).chain([time]).collect()
    }

    /// Whether `time` is known not to precede `other`.
    pub fn covers(&self, time: Term, other: Term) -> bool {
        let covers = |floor: Term| floor.node == other.node && floor.offset as i64 >= other.offset as i64;
        let by_node =
            |node: u32| self.0.borrow()[node as usize].floors.iter().any(|f| covers(f.plus(time.offset)));
        other.constant() == Some(0) || covers(time) || time.node.is_some_and(by_node)
    }

    fn later(&self, a: Term, b: Term) -> Symbol<'_> {
        if self.covers(a, b) {
            return self.symbol(a);
        } else if self.covers(b, a) {
            return self.symbol(b);
        }
        // Taking out one of the offsets saves an addition.
        let shared = b.offset;
        let [a, b] = [a, b].map(|term| term.plus(shared.wrapping_neg()));
        let floors = few([self.floors(a), self.floors(b)].concat());
        self.add(Form::Binary(Binary::Later, a, b), u64::MAX, floors) + shared
    }

    /// A term that has the same `wanted` bits, and may be simpler.
    pub fn narrowed(&self, term: Term, wanted: u64) -> Term {
        match self.form(term) {
            Some(Form::Binary(Binary::Or, a, b)) if self.bits(b) & wanted == 0 => self.narrowed(a, wanted),
            Some(Form::Binary(Binary::Or, a, b)) if self.bits(a) & wanted == 0 => self.narrowed(b, wanted),
            Some(Form::Binary(Binary::And, a, Term { node: None, offset })) if wanted & !offset == 0 => {
                self.narrowed(a, wanted)
            }
            _ => term,
        }
    }

    fn binary(&self, function: Binary, a: Term, b: Term) -> Symbol<'_> {
        use Binary::*;
        let (x, y) = (self.bits(a), self.bits(b));
        let node = |a, b, bits| self.add(Form::Binary(function, a, b), bits, Vec::new());
        match (function, b.constant()) {
            (Add | Multiply | And | Or | Xor | Equal, None) if a.node.is_none() => {
                self.binary(function, b, a)
            }
            (Later, _) => self.later(a, b),
            (Add, Some(constant)) => self.symbol(a.plus(constant)),
            (Subtract, Some(constant)) => self.symbol(a.plus(constant.wrapping_neg())),
            (Add, None) => {
                node(Term { offset: 0, ..a }, Term { offset: 0, ..b }, u64::MAX) + a.offset + b.offset
            }
            (Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, Some(0)) | (Multiply, Some(1)) => {
                self.symbol(a)
            }
            (Multiply, Some(factor)) if factor.is_power_of_two() => {
                self.symbol(a) << u64::from(factor.ilog2())
            }
            (And, _) if x & y == 0 => 0.into(),
            (And, Some(mask)) if x & !mask == 0 => self.symbol(a),
            (And, Some(mask)) if self.narrowed(a, mask) != a => self.binary(And, self.narrowed(a, mask), b),
            (And, _) => node(a, b, x & y),
            (Or | Xor, _) => node(a, b, x | y),
            (ShiftLeft | ShiftRight, Some(count)) => node(a, b, function.apply(x, count)),
            (Equal, Some(0)) => match self.form(a) {
                Some(Form::Binary(Equal, truth, zero)) if zero == b && self.bits(truth) == 1 => {
                    self.symbol(truth)
                }
                _ => node(a, b, 1),
            },
            (Equal | Below | LessSigned | FloatEqual | FloatLess, _) => node(a, b, 1),
            (RotateLeft32, _) => node(a, b, u32::MAX.into()),
            _ => node(a, b, u64::MAX),
        }
    }
}

/// The floors that are most likely to be of use: that of the oldest node, which is dispatch, and the newest.
fn few(mut floors: Vec<Term>) -> Vec<Term> {
    floors.sort_unstable_by_key(|floor| (floor.node, -(floor.offset as i64)));
    floors.dedup_by_key(|floor| floor.node);
    if floors.len() > MOST_FLOORS {
        floors.drain(1..=floors.len() - MOST_FLOORS);
    }
    floors
}

/// The translator's word. Code for it is written only once something needs its value.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'g> {
    /// A constant may lack it.
    graph: Option<&'g Graph>,
    pub term: Term,
}

operators!(Symbol<'_>);

impl From<u64> for Symbol<'_> {
    fn from(offset: u64) -> Self {
        Symbol { graph: None, term: Term { node: None, offset } }
    }
}

impl<'g> Symbol<'g> {
    /// Its graph, unless it is a constant.
    fn unknown(self) -> Option<&'g Graph> {
        self.term.node.and(self.graph)
    }
}

impl Word for Symbol<'_> {
    fn unary(self, function: Unary) -> Self {
        let Some(graph) = self.unknown() else { return function.apply(self.term.offset).into() };
        let bits = match function {
            Unary::ExtendSign(0) => return self,
            Unary::Reverse(bytes) => u64::MAX >> (64 - 8 * bytes),
            Unary::DoubleToSingle | Unary::IntegerToSingle => u32::MAX.into(),
            _ => u64::MAX,
        };
        graph.add(Form::Unary(function, self.term), bits, Vec::new())
    }

    fn binary(self, function: Binary, other: Self) -> Self {
        match self.unknown().or(other.unknown()) {
            Some(graph) => graph.binary(function, self.term, other.term),
            None => function.apply(self.term.offset, other.term.offset).into(),
        }
    }

    fn not_before(self, earlier: Self) -> Self {
        if let (Some(graph), Some(node)) = (self.graph, self.term.node) {
            let floors = graph.floors(earlier.term.plus(self.term.offset.wrapping_neg()));
            graph.0.borrow_mut()[node as usize].floors = few(floors);
        }
        self
    }

    fn select(self, yes: Self, no: Self) -> Self {
        let Some(graph) = self.unknown() else { return if self.term.offset != 0 { yes } else { no } };
        let bits = graph.bits(yes.term) | graph.bits(no.term);
        graph.add(Form::Select(self.term, yes.term, no.term), bits, Vec::new())
    }
}
