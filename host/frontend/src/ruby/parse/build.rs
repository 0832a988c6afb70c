//! Shorthands for making expressions at the current position.

use inlab_guest_ir::word;

use super::Parser;
use crate::ruby::ast::{Arguments, Call, CallStyle, Declaration, Expr, Item, Kind, Place};

impl Arguments {
    pub(super) fn positional(values: impl IntoIterator<Item = Expr>) -> Self {
        Arguments { items: values.into_iter().map(Item::single).collect(), ..Arguments::default() }
    }
}

impl Item {
    pub(super) fn single(value: Expr) -> Self {
        Item { value, splat: false }
    }
}

impl Parser<'_> {
    pub(super) fn make(&self, kind: Kind) -> Expr {
        Expr { at: self.here, kind }
    }

    pub(super) fn word(&self, word: u64) -> Expr {
        self.make(Kind::Word(word))
    }

    pub(super) fn count(&self, count: usize) -> Expr {
        self.word(word::from_int(count as i64))
    }

    pub(super) fn get(&self, place: Place) -> Expr {
        self.make(Kind::Get(place))
    }

    pub(super) fn set(&self, place: Place, value: Expr) -> Expr {
        self.make(Kind::Set(place, Box::new(value)))
    }

    pub(super) fn choice(&self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        self.make(Kind::If(vec![(condition, then)], Box::new(otherwise)))
    }

    /// `steps`, and then `result`.
    pub(super) fn after(&self, mut steps: Vec<Expr>, result: Expr) -> Expr {
        if steps.is_empty() {
            return result;
        }
        steps.push(result);
        self.make(Kind::Sequence(steps))
    }

    /// A test that runs `step` and holds.
    pub(super) fn passing(&self, step: Expr) -> Expr {
        self.after(vec![step], self.word(word::TRUE))
    }

    /// Whether all of the tests hold.
    pub(super) fn all(&self, tests: Vec<Expr>) -> Expr {
        if tests.is_empty() { self.word(word::TRUE) } else { self.paired(Kind::And, tests) }
    }

    /// Joins tests by `&&` or `||`. Pairing neighbours keeps the tree shallow however long the list is.
    pub(super) fn paired(&self, join: fn(Box<Expr>, Box<Expr>) -> Kind, mut tests: Vec<Expr>) -> Expr {
        while tests.len() > 1 {
            let mut rest = std::mem::take(&mut tests).into_iter();
            while let Some(left) = rest.next() {
                tests.push(match rest.next() {
                    Some(right) => self.make(join(Box::new(left), Box::new(right))),
                    None => left,
                });
            }
        }
        tests.pop().unwrap_or_default()
    }

    /// Adds a step that evaluates `value`, and gives an expression for the result that can be used many times.
    pub(super) fn keep(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        if matches!(value.kind, Kind::Word(_) | Kind::SelfValue | Kind::Get(Place::Temporary(_))) {
            return value;
        }
        let place = self.temporary();
        steps.push(self.set(place.clone(), value));
        self.get(place)
    }

    pub(super) fn temporary(&mut self) -> Place {
        self.temporaries += 1;
        Place::Temporary(self.temporaries)
    }

    pub(super) fn send(&self, receiver: Expr, name: &str, style: CallStyle, arguments: Arguments) -> Expr {
        self.make(Kind::Call(Box::new(Call { receiver, name: name.into(), style, arguments })))
    }

    /// A call that the user could have written.
    pub(super) fn plain(&self, receiver: Expr, name: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
        self.send(receiver, name, CallStyle::Explicit, Arguments::positional(values))
    }

    /// A call of one of the core library's own methods.
    pub(super) fn helper(&self, receiver: Expr, name: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
        self.send(receiver, name, CallStyle::Library, Arguments::positional(values))
    }

    /// A call of a method of the module `Core`.
    pub(super) fn library(&self, name: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
        self.helper(self.primitive("library", []), name, values)
    }

    pub(super) fn primitive(&self, name: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
        self.make(Kind::Primitive(name.into(), values.into_iter().collect()))
    }

    pub(super) fn host(&self, name: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
        self.make(Kind::Host(name.into(), values.into_iter().collect()))
    }

    pub(super) fn top_constant(&self, name: &str) -> Expr {
        let owner = Some(Box::new(self.primitive("top_module", [])));
        self.make(Kind::Constant { owner, name: name.into(), optional: false })
    }

    pub(super) fn declare(&mut self, declaration: Declaration) -> Expr {
        self.changes_classes();
        self.self_value();
        let id = self.tree.declarations.push(declaration.into());
        self.make(Kind::Declare(id))
    }
}
