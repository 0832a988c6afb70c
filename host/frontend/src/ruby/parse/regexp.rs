//! Regexp literals, and `$~` with the variables that come from it.
//!
//! `$~` belongs to one run of a method, and its blocks share it. So it is a hidden local variable, which only code that
//! reads it has. The core library leaves each match in a global, and after a call that matched, it is copied from there.

use inlab_guest_ir::word;
use ruby_prism::{CallNode, MatchWriteNode, Node};

use super::{Parsed, Parser, name_of};
use crate::ruby::ast::{Expr, Kind, Place, Var};

const VARIABLE: &str = "$~";
const LIBRARY_GLOBAL: &str = "$__match";
/// The methods of String, Symbol and Regexp that set `$~` whatever they are given.
const MATCHING: [&str; 6] = ["match", "scan", "sub", "sub!", "gsub", "gsub!"];
/// Those that set it if they are a Regexp's, or are given one.
const MATCHING_A_REGEXP: [&str; 14] = [
    "=~",
    "!~",
    "===",
    "[]",
    "[]=",
    "slice",
    "slice!",
    "index",
    "rindex",
    "byteindex",
    "byterindex",
    "partition",
    "rpartition",
    "start_with?",
];
/// Prism's flags for `i`, `x` and `m`, shifted down by this much, are the bits of `Regexp#options`.
const OPTIONS_SHIFT: u16 = 2;
const ONCE: u16 = 8;
/// The flags `e`, `n` and `s`.
const OTHER_ENCODINGS: u16 = 16 | 32 | 64;
const UTF_8: u16 = 128;
const FIXED_ENCODING: u16 = 16;

impl Parser<'_> {
    pub(super) fn regexp(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        Ok(Some(cases!(node {
            as_regular_expression_node(n) => {
                self.check_text(n.unescaped())?;
                self.regexp_literal(self.text(n.unescaped()), n.flags() >> OPTIONS_SHIFT | ONCE)?
            },
            as_interpolated_regular_expression_node(n) => {
                let source = self.interpolation(&n.parts(), true)?;
                self.regexp_literal(source, n.flags() >> OPTIONS_SHIFT)?
            },
            as_match_write_node(n) => self.match_into_variables(&n)?,
            as_numbered_reference_read_node(n) => match n.number() {
                0 => self.word(word::NIL),
                number => self.of_last_match("[]", Some(self.count(number as usize)))?,
            },
            as_back_reference_read_node(n) => match n.name().as_slice() {
                b"$&" => self.of_last_match("to_s", None)?,
                b"$`" => self.of_last_match("pre_match", None)?,
                b"$'" => self.of_last_match("post_match", None)?,
                _ => self.of_last_match("__last_group", None)?,
            },
            as_call_node(n) => return self.last_match_call(&n),
            _ => return Ok(None),
        })))
    }

    fn regexp_literal(&mut self, source: Expr, flags: u16) -> Parsed {
        if flags & OTHER_ENCODINGS != 0 {
            return self.unsupported("a Regexp in another encoding than UTF-8");
        }
        self.mention("Regexp");
        let options = flags & 7 | if flags & UTF_8 != 0 { FIXED_ENCODING } else { 0 };
        let made = self.library("regexp_literal", [source, self.count(options.into())]);
        if flags & ONCE == 0 {
            return Ok(made);
        }
        let kept = Place::Global(format!("<regexp {}>", self.here.as_u32()).into());
        Ok(self.make(Kind::Or(Box::new(self.get(kept.clone())), Box::new(self.set(kept, made)))))
    }

    /// `/(?<name>.)/ =~ text`, which assigns to `name`.
    fn match_into_variables(&mut self, node: &MatchWriteNode) -> Parsed {
        self.mention(VARIABLE);
        let mut steps = Vec::new();
        let position = self.expr(&node.call().as_node())?;
        let position = self.keep(position, &mut steps);
        for target in &node.targets() {
            let name = target.as_local_variable_target_node().map(|target| name_of(target.name()));
            let name = self.make(Kind::Symbol(name.unwrap_or_default()));
            let group = self.helper(self.get(Place::Global(LIBRARY_GLOBAL.into())), "[]", [name]);
            steps.push(self.assign_to(&target, self.unless_nil(position.clone(), group))?);
        }
        Ok(self.after(steps, position))
    }

    fn last_match_call(&mut self, node: &CallNode) -> Parsed<Option<Expr>> {
        let is_regexp = |receiver: Node| matches!(receiver.location().as_slice(), b"Regexp" | b"::Regexp");
        if node.name().as_slice() != b"last_match" || !node.receiver().is_some_and(is_regexp) {
            return Ok(None);
        }
        Ok(Some(match node.arguments().and_then(|list| list.arguments().first()) {
            Some(group) => {
                let group = self.expr(&group)?;
                self.of_last_match("[]", Some(group))?
            }
            None => self.read_variable(self.last_match()?),
        }))
    }

    fn of_last_match(&mut self, method: &str, argument: Option<Expr>) -> Parsed {
        let found = self.read_variable(self.last_match()?);
        Ok(self.unless_nil(found.clone(), self.helper(found, method, argument)))
    }

    pub(super) fn last_match(&self) -> Parsed<Var> {
        self.local(VARIABLE, 0).or_else(|_| self.unsupported("`$~` in this place"))
    }

    /// Gives a new method, class body or file the variable, if its text may read it.
    pub(super) fn make_room_for_last_match(&mut self) {
        let (text, range) =
            (&self.sources.files[self.file as usize].text, &self.sources.spans[self.here].range);
        let own = text.get(range.start as usize..range.end as usize).filter(|_| self.scopes.len() > 1);
        let text = own.unwrap_or(text);
        let names_a_part = |rest: &str| rest.starts_with(|c| "~&`'+123456789".contains(c));
        if !self.core && (text.contains("last_match") || text.split('$').skip(1).any(names_a_part)) {
            self.named_variable(VARIABLE.into());
            self.mention(VARIABLE);
        }
    }

    fn copy_last_match(&mut self, var: Var) -> Expr {
        self.note_assignment(var);
        self.set(Place::Local(var), self.get(Place::Global(LIBRARY_GLOBAL.into())))
    }

    /// A call, followed by whatever it does to `$~`.
    pub(super) fn noting_match(&mut self, mut expr: Expr) -> Expr {
        let (Ok(var), Kind::Call(call)) = (self.local(VARIABLE, 0), &mut expr.kind) else { return expr };
        let always = MATCHING.contains(&&*call.name);
        let items = &mut call.arguments.items;
        if items.is_empty() || !always && !MATCHING_A_REGEXP.contains(&&*call.name) {
            return expr;
        }
        let mut steps = Vec::new();
        call.receiver = self.keep(std::mem::take(&mut call.receiver), &mut steps);
        let mut matched = self.word(word::FALSE);
        for item in items {
            item.value = self.keep(std::mem::take(&mut item.value), &mut steps);
            let operands = [call.receiver.clone(), item.value.clone(), self.word(word::from_bool(always))];
            matched =
                self.make(Kind::Or(Box::new(matched), Box::new(self.library("has_matched?", operands))));
        }
        let (result, copy) = (self.keep(expr, &mut steps), self.copy_last_match(var));
        steps.push(self.choice(matched, copy, self.word(word::NIL)));
        self.after(steps, result)
    }

    /// Notes a call that sets `$~` each time before it yields.
    pub(super) fn note_matching_block(&mut self, node: &CallNode) -> Parsed<()> {
        let Some(block) = node.block().filter(|_| self.local(VARIABLE, 0).is_ok() && yields_matches(node))
        else {
            return Ok(());
        };
        let passed = block.as_block_argument_node().and_then(|passed| passed.expression());
        if passed.is_some_and(|passed| passed.as_symbol_node().is_none()) {
            return self.unsupported("passing a Proc to a method that matches, in code that reads `$~`,");
        }
        self.scope().matching_blocks.push(block.location().start());
        Ok(())
    }

    /// What the block that has just been opened must do first.
    pub(super) fn match_for_block(&mut self, block: &Node) -> Vec<Expr> {
        let is_matching =
            self.scopes[self.scopes.len() - 2].matching_blocks.contains(&block.location().start());
        Vec::from_iter(
            self.local(VARIABLE, 0).ok().filter(|_| is_matching).map(|var| self.copy_last_match(var)),
        )
    }
}

/// Whether this is such a call, or is made on the Enumerator that one gave.
fn yields_matches(call: &CallNode) -> bool {
    let arguments = call.arguments().map(|list| list.arguments());
    let (count, first) = arguments.map_or((0, None), |list| (list.len(), list.first()));
    let names_one = |name: &[u8]| MATCHING.iter().chain(&["grep"]).any(|known| known.as_bytes() == name);
    let is_enumerator = |inner: &CallNode| match inner.name().as_slice() {
        b"gsub" | b"gsub!" => inner.arguments().is_some_and(|list| list.arguments().len() == 1),
        name => matches!(name, b"to_enum" | b"enum_for" | b"each" | b"with_index" | b"each_with_index"),
    };
    let on_enumerator = || {
        let inner = call.receiver().and_then(|receiver| receiver.as_call_node());
        inner.is_some_and(|inner| inner.block().is_none() && is_enumerator(&inner) && yields_matches(&inner))
    };
    match call.name().as_slice() {
        b"to_enum" | b"enum_for" => {
            first.and_then(|name| name.as_symbol_node()).is_some_and(|name| names_one(name.unescaped()))
        }
        name => count > 0 && names_one(name) || on_enumerator(),
    }
}
