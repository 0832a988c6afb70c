//! Branches, loops, jumps and exception handling.

use inlab_guest_ir::word;
use ruby_prism::{ArgumentsNode, BeginNode, CaseNode, ForNode, IfNode, Node, RescueNode, StatementsNode};

use super::{Parsed, Parser};
use crate::ruby::ast::{
    Arguments, CallStyle, CodeKind, Expr, Item, Jump, Kind, Loop, Place, Rescue, Step, Var,
};

/// An `ensure` clause is translated once for each way out, so clauses within clauses multiply.
const MAX_ENSURE_NESTING: u32 = 4;

impl Parser<'_> {
    pub(super) fn control(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let expr = cases!(node {
            as_statements_node(n) => self.statements(Some(n)),
            as_parentheses_node(n) => self.expr_or_nil(n.body()).map(|inner| match inner.kind {
                // Only a bare `self` may be the receiver of a private method.
                Kind::SelfValue => self.make(Kind::Sequence(vec![inner])),
                _ => inner,
            }),
            as_if_node(n) => self.if_chain(n),
            as_unless_node(n) => {
                let condition = self.expr(&n.predicate())?;
                let otherwise = self.statements(n.statements())?;
                let then = self.statements(n.else_clause().and_then(|clause| clause.statements()))?;
                Ok(self.choice(condition, then, otherwise))
            },
            as_and_node(n) => self.logical(Kind::And, &n.left(), &n.right()),
            as_or_node(n) => self.logical(Kind::Or, &n.left(), &n.right()),
            as_case_node(n) => self.case(&n),
            as_while_node(n) => self.while_loop(&n.predicate(), n.statements(), false, n.is_begin_modifier()),
            as_until_node(n) => self.while_loop(&n.predicate(), n.statements(), true, n.is_begin_modifier()),
            as_for_node(n) => self.for_loop(&n),
            as_break_node(n) => self.jump(Jump::Break, n.arguments()),
            as_next_node(n) => self.jump(Jump::Next, n.arguments()),
            as_return_node(n) => self.jump(Jump::Return, n.arguments()),
            as_retry_node(_) => self.jump(Jump::Retry, None),
            as_begin_node(n) => self.begin(&n),
            as_defined_node(n) => self.defined(&n.value()),
            as_rescue_modifier_node(n) => self.rescue(
                |parser| parser.expr(&n.expression()),
                |parser, exception| {
                    let matches = parser.plain(parser.top_constant("StandardError"), "===", [exception.clone()]);
                    Ok(vec![(matches, parser.expr(&n.rescue_expression())?)])
                },
                None,
            ),
            _ => return Ok(None),
        });
        expr.map(Some)
    }

    fn logical(&mut self, join: fn(Box<Expr>, Box<Expr>) -> Kind, left: &Node, right: &Node) -> Parsed {
        let kind = join(self.boxed(left)?, self.boxed(right)?);
        Ok(self.make(kind))
    }

    fn if_chain(&mut self, mut node: IfNode) -> Parsed {
        let mut arms = Vec::new();
        let last = loop {
            arms.push((self.expr(&node.predicate())?, self.statements(node.statements())?));
            match node.subsequent().as_ref().and_then(Node::as_if_node) {
                Some(next) => node = next,
                None => break node.subsequent().and_then(|last| last.as_else_node()?.statements()),
            }
        };
        let otherwise = self.statements(last)?;
        Ok(self.make(Kind::If(arms, Box::new(otherwise))))
    }

    fn case(&mut self, node: &CaseNode) -> Parsed {
        let mut steps = Vec::new();
        let subject = node.predicate().map(|subject| self.expr(&subject)).transpose()?;
        let subject = subject.map(|subject| self.keep(subject, &mut steps));
        let mut arms = Vec::new();
        for clause in node.conditions().iter().filter_map(|clause| clause.as_when_node()) {
            let matches = self.matches_any(clause.conditions().iter(), subject.as_ref(), false)?;
            arms.push((matches, self.statements(clause.statements())?));
        }
        let otherwise = self.statements(node.else_clause().and_then(|clause| clause.statements()))?;
        Ok(self.after(steps, self.make(Kind::If(arms, Box::new(otherwise)))))
    }

    /// Whether one of the patterns of a `when` or `rescue` matches `subject`, or is true if there is none.
    fn matches_any<'n>(
        &mut self,
        patterns: impl Iterator<Item = Node<'n>>,
        subject: Option<&Expr>,
        rescues: bool,
    ) -> Parsed {
        let mut tests = Vec::new();
        for pattern in patterns {
            let Item { mut value, splat } = self.item(&pattern)?;
            let at = value.at;
            if rescues && (splat || self.may_be_any_value(&value)) {
                value = self.library(if splat { "rescued_list" } else { "rescued" }, [value]);
            }
            let test = match (subject.cloned(), splat) {
                (Some(subject), false) if rescues => self.plain(value, "===", [subject]),
                // `when` may call a private `===`.
                (Some(subject), false) => self.noting_match(self.send(
                    value,
                    "===",
                    CallStyle::Implicit,
                    Arguments::positional([subject]),
                )),
                (Some(subject), true) => self.library("any_match?", [value, subject]),
                (None, false) => value,
                (None, true) => self.helper(self.helper(value, "__splat", []), "any?", []),
            };
            tests.push(Expr { at, ..test });
        }
        Ok(self.paired(Kind::Or, tests))
    }

    /// Whether an expression could give something other than a class or module.
    fn may_be_any_value(&self, expr: &Expr) -> bool {
        !matches!(&expr.kind, Kind::Constant { name, .. } if !self.tree.facts.assigned_constants.contains(name))
    }

    fn while_loop(
        &mut self,
        test: &Node,
        body: Option<StatementsNode>,
        until: bool,
        body_first: bool,
    ) -> Parsed {
        let earlier = self.scope().assignments.len();
        self.scope().loops += 1;
        let (condition, body) = (self.expr(test)?, self.statements(body)?);
        self.scope().loops -= 1;
        let assigned = self.close_loop(earlier);
        Ok(self.make(Kind::While(Box::new(Loop { condition, body, until, body_first, assigned }))))
    }

    /// `each`, with a block that has no variables of its own.
    fn for_loop(&mut self, node: &ForNode) -> Parsed {
        let collection = self.expr(&node.collection())?;
        self.open_scope(CodeKind::Block, "for".into(), None);
        let element = self.hidden_variable();
        let params = &mut self.scope().code.params;
        if node.index().as_multi_target_node().is_some() {
            params.rest = Some(element);
        } else {
            params.required.push(element);
        }
        let mut value = self.get(Place::Local(element));
        if self.scope().code.params.rest.is_some() {
            value = self.helper(value, "__for_block", []);
        }
        let step = self.assign_to(&node.index(), value)?;
        let body = self.statements(node.statements())?;
        let mut arguments = Arguments::default();
        self.close_block(self.after(vec![step], body), &mut arguments);
        Ok(self.send(collection, "each", CallStyle::Explicit, arguments))
    }

    fn jump(&mut self, jump: Jump, values: Option<ArgumentsNode>) -> Parsed {
        let value = Box::new(match values.map(|values| values.arguments()) {
            None => self.word(word::NIL),
            Some(values) => {
                match values.first().filter(|only| values.len() == 1 && only.as_splat_node().is_none()) {
                    Some(only) => self.expr(&only)?,
                    None => self.array(&values)?,
                }
            }
        });
        if jump == Jump::Return {
            let home = self.home();
            if home > 0 && self.scopes[home].code.kind == CodeKind::Body && !self.scope().is_block() {
                return self.unsupported("`return` in the body of a class");
            }
            self.note_step(Step::Return);
        }
        let (in_loop, in_block) = (self.scope().loops > 0, self.scope().code.kind == CodeKind::Block);
        let kind = match jump {
            Jump::Retry => match self.scope().rescues.last_mut() {
                Some(retries) => {
                    *retries = true;
                    Kind::Jump(jump, value)
                }
                None => return self.unsupported("`retry` outside a `rescue` clause"),
            },
            Jump::Break | Jump::Next if in_loop => Kind::Jump(jump, value),
            Jump::Break | Jump::Return if in_block => Kind::Escape(self.escape_tag(jump), value),
            _ => Kind::Jump(Jump::Return, value),
        };
        Ok(self.make(kind))
    }

    /// The variable through which the current block finds the frame that `jump` leaves.
    fn escape_tag(&mut self, jump: Jump) -> Var {
        let block = self.scopes.len() - 1;
        let home = match jump {
            Jump::Break => block - 1,
            _ => self.scopes.iter().rposition(|scope| scope.code.kind != CodeKind::Block).unwrap_or(0),
        };
        let known =
            if jump == Jump::Break { self.scopes[block].break_tag } else { self.scopes[home].return_tag };
        let var = known.unwrap_or_else(|| self.new_variable(home));
        match jump {
            Jump::Break => self.scopes[block].break_tag = Some(var),
            _ => self.scopes[home].return_tag = Some(var),
        }
        self.note_assignment(var);
        self.tree.variables[var].is_tag = true;
        var
    }

    fn begin(&mut self, node: &BeginNode) -> Parsed {
        let body = match node.rescue_clause() {
            None => self.statements(node.statements())?,
            Some(first) => self.rescue(
                |parser| parser.statements(node.statements()),
                |parser, exception| {
                    let clauses = std::iter::successors(Some(first), RescueNode::subsequent);
                    clauses.map(|clause| parser.rescue_clause(&clause, exception)).collect()
                },
                node.else_clause().map(|clause| clause.statements()),
            )?,
        };
        let Some(clause) = node.ensure_clause() else { return Ok(body) };
        if self.ensure_nesting == MAX_ENSURE_NESTING {
            let nested = format!("`ensure` within {MAX_ENSURE_NESTING} other `ensure` clauses");
            return Err(self.error(format!("{nested} is not supported")));
        }
        self.tree.facts.handles_exceptions |= !self.core;
        self.ensure_nesting += 1;
        let cleanup = self.statements(clause.statements())?;
        self.ensure_nesting -= 1;
        Ok(self.make(Kind::Ensure(Box::new(body), Box::new(cleanup))))
    }

    pub(super) fn rescue(
        &mut self,
        body: impl FnOnce(&mut Self) -> Parsed,
        clauses: impl FnOnce(&mut Self, &Expr) -> Parsed<Vec<(Expr, Expr)>>,
        otherwise: Option<Option<StatementsNode>>,
    ) -> Parsed {
        let earlier = self.scope().assignments.len();
        self.tree.facts.handles_exceptions |= !self.core;
        let body = body(self)?;
        let exception = self.temporary();
        let caught = self.get(exception.clone());
        self.scope().rescues.push(false);
        let arms = clauses(self, &caught)?;
        let retries = self.scope().rescues.pop() == Some(true);
        let retried = retries.then(|| self.close_loop(earlier));
        let handler = self.make(Kind::If(arms, Box::new(self.primitive("raise", [caught]))));
        let otherwise = otherwise.map(|statements| self.statements(statements)).transpose()?;
        Ok(self.make(Kind::Rescue(Box::new(Rescue { body, exception, handler, otherwise, retried }))))
    }

    fn rescue_clause(&mut self, clause: &RescueNode, exception: &Expr) -> Parsed<(Expr, Expr)> {
        let matches = if clause.exceptions().is_empty() {
            self.plain(self.top_constant("StandardError"), "===", [exception.clone()])
        } else {
            self.matches_any(clause.exceptions().iter(), Some(exception), true)?
        };
        let naming =
            clause.reference().map(|target| self.assign_to(&target, exception.clone())).transpose()?;
        let body = self.statements(clause.statements())?;
        Ok((matches, self.after(Vec::from_iter(naming), body)))
    }
}
