//! Pattern matching. A pattern becomes a condition that assigns its variables as it goes.

use inlab_guest_ir::word;
use ruby_prism::{ArrayPatternNode, CaseMatchNode, FindPatternNode, HashPatternNode, Node, StatementsNode};

use super::definition::literal_name;
use super::{Parsed, Parser};
use crate::ruby::ast::{Expr, Item, Jump, Kind, Loop, Place, Var};

/// What a pattern is matched against.
#[derive(Clone)]
struct Subject {
    /// It can be evaluated many times.
    value: Expr,
    /// Keeps the result of `deconstruct` for the next pattern.
    elements: Option<Var>,
    /// Whether a failure must leave its reason for the error.
    explains: bool,
}

impl Parser<'_> {
    pub(super) fn pattern_matching(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let mut steps = Vec::new();
        let expr = cases!(node {
            as_case_match_node(n) => self.case_in(&n, &mut steps)?,
            as_match_predicate_node(n) => {
                let subject = self.subject(Some(n.value()), false, &mut steps)?;
                let matches = self.pattern(&n.pattern(), &subject)?;
                self.choice(matches, self.word(word::TRUE), self.word(word::FALSE))
            },
            as_match_required_node(n) => {
                let subject = self.subject(Some(n.value()), true, &mut steps)?;
                let matches = self.pattern(&n.pattern(), &subject)?;
                self.choice(matches, self.word(word::NIL), self.no_match(subject))
            },
            _ => return Ok(None),
        });
        Ok(Some(self.after(steps, expr)))
    }

    fn subject(&mut self, node: Option<Node>, explains: bool, steps: &mut Vec<Expr>) -> Parsed<Subject> {
        self.mention("deconstruct");
        let (value, elements) = (self.expr_or_nil(node)?, self.hidden_variable());
        let value = self.keep(value, steps);
        steps.push(self.set(Place::Local(elements), self.word(word::NIL)));
        Ok(Subject { value, elements: Some(elements), explains })
    }

    fn case_in(&mut self, node: &CaseMatchNode, steps: &mut Vec<Expr>) -> Parsed {
        let explains = node.conditions().len() == 1 && node.else_clause().is_none();
        let subject = self.subject(node.predicate(), explains, steps)?;
        let mut arms = Vec::new();
        for clause in node.conditions().iter().filter_map(|clause| clause.as_in_node()) {
            arms.push((self.pattern(&clause.pattern(), &subject)?, self.statements(clause.statements())?));
        }
        let otherwise = match node.else_clause() {
            Some(clause) => self.statements(clause.statements())?,
            None => self.no_match(subject),
        };
        Ok(self.make(Kind::If(arms, Box::new(otherwise))))
    }

    fn no_match(&self, subject: Subject) -> Expr {
        self.library("no_match", [subject.value, self.word(word::from_bool(subject.explains))])
    }

    /// `test`, which on failing leaves the `reason`, a format for the subject and the `detail`.
    fn check(&self, test: Expr, subject: &Subject, reason: &str, detail: Option<Expr>) -> Expr {
        if !subject.explains {
            return test;
        }
        let operands = [self.text(reason.as_bytes()), subject.value.clone(), detail.unwrap_or_default()];
        self.make(Kind::Or(Box::new(test), Box::new(self.library("mismatch", operands))))
    }

    fn pattern(&mut self, node: &Node, subject: &Subject) -> Parsed {
        self.within(node, |parser| Ok(cases!(node {
            as_local_variable_target_node(_) => parser.bind(node, subject.value.clone())?,
            as_capture_pattern_node(n) => {
                let matches = parser.pattern(&n.value(), subject)?;
                let binding = parser.bind(&n.target().as_node(), subject.value.clone())?;
                parser.all(vec![matches, binding])
            },
            as_alternation_pattern_node(n) => {
                let choices = vec![parser.pattern(&n.left(), subject)?, parser.pattern(&n.right(), subject)?];
                parser.paired(Kind::Or, choices)
            },
            as_if_node(n) => parser.guarded(n.statements(), &n.predicate(), false, subject)?,
            as_unless_node(n) => parser.guarded(n.statements(), &n.predicate(), true, subject)?,
            as_parentheses_node(n) => parser.pattern(&n.body().expect("a pattern is not empty"), subject)?,
            as_implicit_node(n) => parser.pattern(&n.value(), subject)?,
            as_array_pattern_node(n) => {
                parser.deconstructed(n.constant(), subject, None, |parser, array| parser.array_pattern(&n, array))?
            },
            as_find_pattern_node(n) => {
                parser.deconstructed(n.constant(), subject, None, |parser, array| parser.find_pattern(&n, array))?
            },
            as_hash_pattern_node(n) => {
                parser.deconstructed(n.constant(), subject, Some(&n), |parser, hash| parser.hash_pattern(&n, hash))?
            },
            as_pinned_variable_node(n) => parser.value_pattern(&n.variable(), subject)?,
            as_pinned_expression_node(n) => parser.value_pattern(&n.expression(), subject)?,
            _ => parser.value_pattern(node, subject)?,
        })))
    }

    fn bind(&mut self, target: &Node, value: Expr) -> Parsed {
        let assignment = self.assign_to(target, value)?;
        Ok(self.passing(assignment))
    }

    /// Binds the name that follows a `*`, if there is one.
    fn bind_splat(&mut self, splat: Option<Node>, value: Expr) -> Parsed<Option<Expr>> {
        let target = splat.and_then(|splat| splat.as_splat_node()?.expression());
        target.map(|target| self.bind(&target, value)).transpose()
    }

    /// Matches a part of `whole`.
    fn inner_pattern(&mut self, node: &Node, value: Expr, whole: &Subject) -> Parsed {
        let mut steps = Vec::new();
        let subject = Subject { value: self.keep(value, &mut steps), elements: None, ..*whole };
        let matches = self.pattern(node, &subject)?;
        Ok(self.after(steps, matches))
    }

    fn value_pattern(&mut self, node: &Node, subject: &Subject) -> Parsed {
        let (mut steps, mut value) = (Vec::new(), self.expr(node)?);
        let detail = subject.explains.then(|| self.keep(std::mem::take(&mut value), &mut steps));
        let test = self.plain(detail.clone().unwrap_or(value), "===", [subject.value.clone()]);
        Ok(self.after(steps, self.check(test, subject, "%2$p === %1$p does not return true", detail)))
    }

    fn guarded(
        &mut self,
        pattern: Option<StatementsNode>,
        guard: &Node,
        unless: bool,
        subject: &Subject,
    ) -> Parsed {
        let pattern = pattern.and_then(|pattern| pattern.body().first()).expect("a guard follows a pattern");
        let (matches, guard) = (self.pattern(&pattern, subject)?, self.expr(guard)?);
        let guard = if unless { self.primitive("not", [guard]) } else { guard };
        Ok(self.all(vec![matches, self.check(guard, subject, "guard clause does not return true", None)]))
    }

    /// Tests the subject's class, takes it apart as an Array or else for a Hash pattern, and then tests its `parts`.
    fn deconstructed(
        &mut self,
        class: Option<Node>,
        subject: &Subject,
        by_keys: Option<&HashPatternNode>,
        parts: impl FnOnce(&mut Self, &Subject) -> Parsed<Vec<Expr>>,
    ) -> Parsed {
        let class_matches = class.map(|class| self.value_pattern(&class, subject)).transpose()?;
        let (whole, method) =
            (subject.value.clone(), if by_keys.is_some() { "deconstruct_keys" } else { "deconstruct" });
        let value = match (by_keys, subject.elements.map(Place::Local)) {
            (Some(node), _) => {
                let wants_all = node.elements().is_empty()
                    || node
                        .rest()
                        .is_some_and(|rest| rest.as_assoc_splat_node().is_some_and(|n| n.value().is_some()));
                self.helper(
                    whole,
                    "__deconstruct_keys",
                    [if wants_all { self.word(word::NIL) } else { self.keys(node) }],
                )
            }
            (None, None) => self.helper(whole, "__deconstruct", []),
            (None, Some(kept)) => {
                let first_time = self.set(kept.clone(), self.helper(whole, "__deconstruct", []));
                self.choice(self.primitive("nil?", [self.get(kept.clone())]), first_time, self.get(kept))
            }
        };
        let mut steps = Vec::new();
        let inner = Subject { value: self.keep(value, &mut steps), elements: None, ..*subject };
        let reason = format!("%1$p does not respond to #{method}");
        let mut tests = vec![self.check(inner.value.clone(), subject, &reason, None)];
        tests.extend(parts(self, &inner)?);
        let parts_match = self.after(steps, self.all(tests));
        Ok(self.all(class_matches.into_iter().chain([parts_match]).collect()))
    }

    fn has_length(&self, array: &Subject, length: usize, or_more: bool) -> Expr {
        let size = self.helper(array.value.clone(), "size", []);
        let test = self.primitive(if or_more { "ge" } else { "eq" }, [size.clone(), self.count(length)]);
        let reason =
            format!("%1$p length mismatch (given %2$d, expected {length}{})", if or_more { "+" } else { "" });
        self.check(test, array, &reason, Some(size))
    }

    fn array_pattern(&mut self, node: &ArrayPatternNode, array: &Subject) -> Parsed<Vec<Expr>> {
        let (before, after) = (node.requireds().len(), node.posts().len());
        let part = |parser: &Self, name, numbers: &[usize]| {
            parser.helper(array.value.clone(), name, numbers.iter().map(|&number| parser.count(number)))
        };
        let mut tests = vec![self.has_length(array, before + after, node.rest().is_some())];
        for (index, pattern) in node.requireds().iter().enumerate() {
            tests.push(self.inner_pattern(&pattern, part(self, "__at", &[index]), array)?);
        }
        tests.extend(self.bind_splat(node.rest(), part(self, "__rest", &[before, after]))?);
        for (index, pattern) in node.posts().iter().enumerate() {
            tests.push(self.inner_pattern(&pattern, part(self, "__post", &[before, after, index]), array)?);
        }
        Ok(tests)
    }

    /// `[*before, a, b, *after]` tries each place in turn.
    fn find_pattern(&mut self, node: &FindPatternNode, array: &Subject) -> Parsed<Vec<Expr>> {
        let (var, count, earlier) =
            (self.hidden_variable(), node.requireds().len(), self.scope().assignments.len());
        let place = |parser: &Self, offset| {
            parser.primitive("plus", [parser.get(Place::Local(var)), parser.count(offset)])
        };
        let mut tests = Vec::new();
        for (index, pattern) in node.requireds().iter().enumerate() {
            let element = self.helper(array.value.clone(), "__at", [place(self, index)]);
            tests.push(self.inner_pattern(&pattern, element, array)?);
        }
        self.note_assignment(var);
        let found = self.make(Kind::Jump(Jump::Break, Box::new(self.word(word::TRUE))));
        let search = Loop {
            condition: self
                .primitive("le", [place(self, count), self.helper(array.value.clone(), "size", [])]),
            body: self.choice(self.all(tests), found, self.set(Place::Local(var), place(self, 1))),
            until: false,
            body_first: false,
            assigned: self.close_loop(earlier),
        };
        let search = self.after(
            vec![self.set(Place::Local(var), self.count(0))],
            self.make(Kind::While(Box::new(search))),
        );
        let mut tests = vec![
            self.has_length(array, count, true),
            self.check(search, array, "%1$p does not match to find pattern", None),
        ];
        let before = self.helper(array.value.clone(), "take", [place(self, 0)]);
        tests.extend(self.bind_splat(Some(node.left().as_node()), before)?);
        let after = self.helper(array.value.clone(), "drop", [place(self, count)]);
        tests.extend(self.bind_splat(Some(node.right().as_node()), after)?);
        Ok(tests)
    }

    fn key(&self, pair: &Node) -> Expr {
        let name = pair.as_assoc_node().and_then(|pair| literal_name(&pair.key()));
        self.make(Kind::Symbol(name.expect("the key of a pattern is a Symbol")))
    }

    fn keys(&self, node: &HashPatternNode) -> Expr {
        self.make(Kind::Array(node.elements().iter().map(|pair| Item::single(self.key(&pair))).collect()))
    }

    fn hash_pattern(&mut self, node: &HashPatternNode, hash: &Subject) -> Parsed<Vec<Expr>> {
        let mut tests = Vec::new();
        for pair in &node.elements() {
            let (key, pattern) = (self.key(&pair), pair.as_assoc_node().expect("it has a key").value());
            let has_key = self.plain(hash.value.clone(), "key?", [key.clone()]);
            tests.push(self.check(has_key, hash, "key not found: %2$p", Some(key.clone())));
            tests.push(self.inner_pattern(&pattern, self.plain(hash.value.clone(), "[]", [key]), hash)?);
        }
        let rest = self.helper(hash.value.clone(), "__except", [self.keys(node)]);
        let reason = match node.rest().map(|rest| rest.as_assoc_splat_node()) {
            Some(Some(splat)) => {
                tests.extend(splat.value().map(|target| self.bind(&target, rest)).transpose()?);
                return Ok(tests);
            }
            _ if node.elements().is_empty() => "%1$p is not empty",
            Some(None) => "rest of %2$p is not empty",
            None => return Ok(tests),
        };
        tests.push(self.check(self.helper(rest.clone(), "empty?", []), hash, reason, Some(rest)));
        Ok(tests)
    }
}
