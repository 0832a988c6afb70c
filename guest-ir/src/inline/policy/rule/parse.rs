//! Reads a rule, by precedence climbing.

use super::{Expr, FEATURES, Operator, Rule};

/// These bound how deeply parsing and evaluation recurse. A longer policy is better written as a module.
const MAX_TOKENS: usize = 1000;
const MAX_NESTING: usize = 64;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[(&str, Operator)]; 5] = [
    &[("||", Operator::Or)],
    &[("&&", Operator::And)],
    &[
        ("==", Operator::Equal),
        ("!=", Operator::NotEqual),
        ("<", Operator::Less),
        ("<=", Operator::AtMost),
        (">", Operator::Greater),
        (">=", Operator::AtLeast),
    ],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide)],
];

/// The level at which operators do not chain: `1 < size < 9` would not mean what it seems to.
const COMPARISONS: usize = 2;

const FUNCTIONS: [(&str, Operator, usize); 5] = [
    ("min", Operator::Min, 2),
    ("max", Operator::Max, 2),
    ("sqrt", Operator::Sqrt, 1),
    ("log", Operator::Log, 1),
    ("pow", Operator::Pow, 2),
];

/// Why a rule could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleError {
    /// Where, from 1.
    pub column: usize,
    /// What should have stood there.
    pub expected: String,
    /// What does; empty at the end of the rule.
    pub found: String,
}

impl Rule {
    /// Reads a rule. Also gives the names of its `policy.*` numbers.
    pub fn parse(text: &str) -> Result<(Rule, Vec<String>), RuleError> {
        let mut parser = Parser { text, rest: text.trim_start(), taken: 0, nesting: 0, numbers: Vec::new() };
        let expression = parser.choice()?;
        if !parser.rest.is_empty() {
            return Err(parser.error("an operator such as `&&` or `==`"));
        }
        Ok((Rule(expression), parser.numbers))
    }
}

struct Parser<'a> {
    text: &'a str,
    /// What is left, from the next token on.
    rest: &'a str,
    taken: usize,
    nesting: usize,
    numbers: Vec<String>,
}

impl<'a> Parser<'a> {
    /// The next token; empty at the end.
    fn peek(&self) -> &'a str {
        let rest = self.rest;
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let is_exponent_sign =
            |at: usize, c: char| is_number && "+-".contains(c) && rest[..at].ends_with(['e', 'E']);
        let continues =
            |&(at, c): &(usize, char)| c.is_alphanumeric() || "_.".contains(c) || is_exponent_sign(at, c);
        match rest.char_indices().take_while(continues).last() {
            Some((at, last)) => &rest[..at + last.len_utf8()],
            None if ["||", "&&", "==", "!=", "<=", ">="].iter().any(|pair| rest.starts_with(pair)) => {
                &rest[..2]
            }
            None => &rest[..rest.chars().next().map_or(0, char::len_utf8)],
        }
    }

    fn error(&self, expected: &str) -> RuleError {
        let column = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        RuleError { column, expected: expected.into(), found: self.peek().into() }
    }

    /// Takes the next token if it is `token`.
    fn take(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            (self.rest, self.taken) = (self.rest[token.len()..].trim_start(), self.taken + 1);
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<(), RuleError> {
        if self.take(token) { Ok(()) } else { Err(self.error(&format!("`{token}`"))) }
    }

    fn choice(&mut self) -> Result<Expr, RuleError> {
        if self.nesting == MAX_NESTING {
            return Err(self.error(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        self.nesting += 1;
        let choice = self.nested_choice();
        self.nesting -= 1;
        choice
    }

    fn nested_choice(&mut self) -> Result<Expr, RuleError> {
        let condition = self.binary(0)?;
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.choice()?;
        self.expect(":")?;
        Ok(Expr::Apply(Operator::Choose, vec![condition, then, self.choice()?]))
    }

    fn binary(&mut self, level: usize) -> Result<Expr, RuleError> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(token, _)| self.take(token)) {
            left = Expr::Apply(operator, vec![left, self.binary(level + 1)?]);
            if level == COMPARISONS {
                break;
            }
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr, RuleError> {
        if self.taken > MAX_TOKENS {
            return Err(self.error(&format!("the end of the rule after at most {MAX_TOKENS} tokens")));
        }
        if let Some(&(_, operator)) =
            [("!", Operator::Not), ("-", Operator::Negate)].iter().find(|(t, _)| self.take(t))
        {
            return Ok(Expr::Apply(operator, vec![self.operand()?]));
        }
        if self.take("(") {
            let inner = self.choice()?;
            return self.expect(")").map(|()| inner);
        }
        if let Some(&(_, operator, count)) = FUNCTIONS.iter().find(|(name, ..)| self.take(name)) {
            let argument =
                |index| self.expect(if index == 0 { "(" } else { "," }).and_then(|()| self.choice());
            let arguments = (0..count).map(argument).collect::<Result<_, _>>()?;
            return self.expect(")").map(|()| Expr::Apply(operator, arguments));
        }
        let word = self.peek();
        let leaf = self.leaf(word).ok_or_else(|| self.error("a feature, a number or a `policy.NAME`"))?;
        self.take(word);
        Ok(leaf)
    }

    fn leaf(&mut self, word: &str) -> Option<Expr> {
        if word.strip_prefix("policy.").is_some_and(|name| !name.is_empty()) {
            if !self.numbers.iter().any(|name| name == word) {
                self.numbers.push(word.into());
            }
            return self.numbers.iter().position(|name| name == word).map(|index| Expr::Number(index as u16));
        }
        let feature =
            FEATURES.iter().position(|feature| feature.name == word).map(|index| Expr::Feature(index as u16));
        let constant = word.parse().ok().filter(|value: &f64| value.is_finite()).map(Expr::Constant);
        feature.or(constant).or(word.parse().ok().map(Expr::Truth))
    }
}
