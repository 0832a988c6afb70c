//! `inline.rule`: a policy as one expression over a site's features.
//!
//! A condition approves or refuses, and approved calls are ranked as the default policy ranks them. Any other
//! expression is the call's priority, and refuses unless it is above 0.

mod parse;

use serde::{Deserialize, Serialize};

pub use parse::RuleError;

use super::{FEATURES, Limits, Policy, default};
use crate::inline::{Approval, Features, Reason};

/// A parsed rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule(Expr);

/// Every value is a number. A condition gives 1 or 0, and any number but 0 counts as true.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Expr {
    Constant(f64),
    Truth(bool),
    /// An index into [`FEATURES`].
    Feature(u16),
    /// An index into the rule's `policy.*` numbers.
    Number(u16),
    /// An operator and as many operands as it takes.
    Apply(Operator, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Operator {
    Choose,
    Or,
    And,
    Not,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Min,
    Max,
    Sqrt,
    Log,
    Pow,
}

impl Policy for Rule {
    fn judge(&self, site: &Features, limits: &mut Limits) -> Result<Approval, Reason> {
        let value = self.value(site, limits);
        let priority = if self.0.is_condition() { default::priority(site) } else { value as f32 };
        if value > 0.0 {
            Ok(Approval { priority, reason: Reason::Rule(true) })
        } else {
            Err(Reason::Rule(false))
        }
    }
}

impl Rule {
    /// Its value at `site`.
    pub fn value(&self, site: &Features, limits: &mut Limits) -> f64 {
        self.0.evaluate(site, limits)
    }
}

impl Expr {
    fn is_condition(&self) -> bool {
        use Operator::*;
        match self {
            Expr::Apply(Choose, operands) => operands[1..].iter().all(Expr::is_condition),
            Expr::Apply(Or | And | Not | Equal | NotEqual | Less | AtMost | Greater | AtLeast, _) => true,
            other => matches!(other, Expr::Truth(_)),
        }
    }

    fn evaluate(&self, site: &Features, limits: &mut Limits) -> f64 {
        match *self {
            Expr::Constant(value) => value,
            Expr::Truth(value) => value.into(),
            Expr::Feature(index) => (FEATURES[usize::from(index)].of)(site),
            Expr::Number(index) => limits.own[usize::from(index)].read(),
            Expr::Apply(operator, ref operands) => apply(operator, operands, site, limits),
        }
    }
}

fn apply(operator: Operator, operands: &[Expr], site: &Features, limits: &mut Limits) -> f64 {
    use Operator::*;
    let mut operand = |index: usize| operands[index].evaluate(site, limits);
    match operator {
        Choose => {
            let chosen = if operand(0) != 0.0 { 1 } else { 2 };
            operand(chosen)
        }
        Or => (operand(0) != 0.0 || operand(1) != 0.0).into(),
        And => (operand(0) != 0.0 && operand(1) != 0.0).into(),
        Not => (operand(0) == 0.0).into(),
        Equal => (operand(0) == operand(1)).into(),
        NotEqual => (operand(0) != operand(1)).into(),
        Less => is_below(&operands[0], &operands[1], true, site, limits).into(),
        AtMost => is_below(&operands[0], &operands[1], false, site, limits).into(),
        Greater => is_below(&operands[1], &operands[0], true, site, limits).into(),
        AtLeast => is_below(&operands[1], &operands[0], false, site, limits).into(),
        Add => operand(0) + operand(1),
        Subtract => operand(0) - operand(1),
        Multiply => operand(0) * operand(1),
        Divide => operand(0) / operand(1),
        Negate => -operand(0),
        Min => operand(0).min(operand(1)),
        Max => operand(0).max(operand(1)),
        Sqrt => operand(0).sqrt(),
        // The standard library's depend on the machine, and differ between the hosted and the native compiler.
        Log => libm::log(operand(0)),
        Pow => libm::pow(operand(0), operand(1)),
    }
}

/// A number that stands alone on one side is compared and not read, so that its curve can be exact.
fn is_below(lower: &Expr, upper: &Expr, strictly: bool, site: &Features, limits: &mut Limits) -> bool {
    match (lower, upper) {
        (_, &Expr::Number(index)) => {
            let lower = lower.evaluate(site, limits);
            limits.own[usize::from(index)].is_at_least(if strictly { lower.next_up() } else { lower })
        }
        (&Expr::Number(index), _) => {
            let upper = upper.evaluate(site, limits);
            limits.own[usize::from(index)].is_at_most(if strictly { upper.next_down() } else { upper })
        }
        _ => {
            let (lower, upper) = (lower.evaluate(site, limits), upper.evaluate(site, limits));
            if strictly { lower < upper } else { lower <= upper }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::params::Params;

    /// The value of `text` at a site of size 10, with every `policy.*` number at `number`, and that number's span.
    fn value(text: &str, number: f64) -> (f64, Option<(f64, f64)>) {
        let (rule, names) = Rule::parse(text).unwrap();
        let mut limits = Limits::new(&Params::default(), &vec![number; names.len()]);
        let mut site = Features::default();
        site.callee.size = 10;
        (rule.0.evaluate(&site, &mut limits), limits.own.first().map(|own| (own.low, own.high)))
    }

    #[test]
    fn operators_bind_as_in_c() {
        for (text, expected) in [
            ("1 + 2 * 3 - 8 / 4 / 2", 6.0),
            ("-size - -1", -9.0),
            ("size > 5 || false && false", 1.0),
            ("!has_loop && size == 10", 1.0),
            ("size < 5 ? 1 : size < 15 ? 2 : 3", 2.0),
            ("max(min(size, 4), sqrt(9)) * 1e-1", 0.4),
            ("policy.a >= size", 0.0),
            ("pow(size, 3) + log(1)", 1000.0),
            ("log(size)", std::f64::consts::LN_10),
        ] {
            assert_eq!(value(text, 7.0).0, expected, "{text}");
        }
    }

    #[test]
    fn a_span_holds_exactly_the_numbers_that_agree() {
        let numbers = [9.0, 9.5, 10.0, 10.5, 11.0];
        for relation in ["<", "<=", ">", ">="] {
            for text in [format!("size {relation} policy.n"), format!("policy.n {relation} size")] {
                for number in numbers {
                    let (answer, Some((low, high))) = value(&text, number) else { panic!() };
                    assert_eq!(answer, value(&text.replace("policy.n", &number.to_string()), 0.0).0);
                    for other in numbers {
                        assert_eq!((low..=high).contains(&other), value(&text, other).0 == answer, "{text}");
                    }
                }
            }
        }
        assert_eq!(value("size < 2 * policy.n", 7.0).1, Some((7.0, 7.0)));
    }

    #[test]
    fn mistakes_have_a_place() {
        for (text, column) in [
            ("size <", 7),
            ("siez < 3", 1),
            ("size = 3", 6),
            ("1 < size < 3", 10),
            ("min(1)", 6),
            ("(1", 3),
            ("é", 1),
        ] {
            assert_eq!(Rule::parse(text).unwrap_err().column, column, "{text}");
        }
        for part in ["(", "-", "1+", "1?1:"] {
            assert!(Rule::parse(&(part.repeat(100_000) + "1")).is_err());
        }
    }
}
