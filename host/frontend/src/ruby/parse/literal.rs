//! Numbers, strings, symbols, arrays, hashes and ranges.

use inlab_guest_ir::word;
use ruby_prism::{Integer, Node, NodeList, StringNode};

use super::files::Encoding;
use super::{Parsed, Parser};
use crate::ruby::ast::{Expr, Item, Kind, Name, Pair};

/// How much of the static area literals may take.
const MAX_STATIC_BYTES: usize = 32 << 20;
/// The room that an interpolated value is expected to need.
const BYTES_PER_VALUE: usize = 8;
/// How many parts of an interpolation are evaluated before they are appended. Each is a live value until then.
const PARTS_AT_ONCE: usize = 64;

impl Parser<'_> {
    pub(super) fn literal(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        let expr = cases!(node {
            as_nil_node(_) => self.word(word::NIL),
            as_true_node(_) => self.word(word::TRUE),
            as_false_node(_) => self.word(word::FALSE),
            as_integer_node(n) => self.integer(&n.value()),
            as_rational_node(n) => {
                self.helper(self.integer(&n.numerator()), "quo", [self.integer(&n.denominator())])
            },
            as_float_node(n) => self.make(Kind::Float(n.value())),
            as_symbol_node(n) => {
                self.check_text(n.unescaped())?;
                let name: Name = String::from_utf8_lossy(n.unescaped()).into();
                self.symbols.extend((!self.core).then(|| name.clone()));
                self.make(Kind::Symbol(name))
            },
            as_string_node(n) => self.string_literal(&n)?,
            as_source_file_node(n) => self.string(self.sources.files[self.file as usize].name.as_bytes(), n.is_frozen()),
            as_source_line_node(n) => self.count(n.location().start_line() as usize),
            as_interpolated_string_node(n) => self.interpolation(&n.parts(), n.is_frozen())?,
            as_interpolated_symbol_node(n) => {
                let text = self.interpolation(&n.parts(), false)?;
                self.helper(text, "to_sym", [])
            },
            as_embedded_statements_node(n) => self.statements(n.statements())?,
            as_embedded_variable_node(n) => self.expr(&n.variable())?,
            as_implicit_node(n) => self.expr(&n.value())?,
            as_array_node(n) => self.array(&n.elements())?,
            as_hash_node(n) => self.hash(&n.elements())?,
            as_keyword_hash_node(n) => self.hash(&n.elements())?,
            as_range_node(n) => {
                let (first, last) = (self.expr_or_nil(n.left())?, self.expr_or_nil(n.right())?);
                self.range(first, last, n.is_exclude_end())
            },
            _ => return Ok(None),
        });
        self.static_bytes += if matches!(expr.kind, Kind::Word(_) | Kind::Float(_)) { 8 } else { 80 };
        if self.static_bytes > MAX_STATIC_BYTES {
            return Err(self.error("the program has too many literals: the limit is about 400,000"));
        }
        Ok(Some(expr))
    }

    fn integer(&self, integer: &Integer) -> Expr {
        let (negative, digits) = integer.to_u32_digits();
        let magnitude =
            digits.iter().rev().fold(0i128, |high, &digit| high.min(1 << 64) << 32 | i128::from(digit));
        match i64::try_from(if negative { -magnitude } else { magnitude }) {
            Ok(value @ word::INT_MIN..=word::INT_MAX) => self.word(word::from_int(value)),
            _ => {
                let used = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
                self.make(Kind::Large(
                    negative,
                    digits[..used].iter().flat_map(|digit| digit.to_le_bytes()).collect(),
                ))
            }
        }
    }

    /// In CRuby a literal whose ends are Integers or `nil` gives the same object each time.
    fn range(&self, first: Expr, last: Expr, exclusive: bool) -> Expr {
        let is_fixed = |end: &Expr| match end.kind {
            Kind::Word(end) => end == word::NIL || word::immediate_class(end) == Some(word::INTEGER),
            _ => false,
        };
        let exclusive = self.word(word::from_bool(exclusive));
        if is_fixed(&first) && is_fixed(&last) && !self.core {
            let site = self.count(self.here.as_u32() as usize);
            return self.helper(first, "__fixed_range", [last, exclusive, site]);
        }
        self.helper(first, "__range", [last, exclusive])
    }

    /// Takes note of escapes that give bytes which are not UTF-8 text.
    pub(super) fn check_text(&mut self, bytes: &[u8]) -> Parsed<()> {
        self.tree.facts.makes_raw_bytes |= std::str::from_utf8(bytes).is_err();
        let is_plain = |byte: &u8| matches!(byte, 7..=13 | 27 | b' '..=b'~');
        if self.encoding != Encoding::Utf8 && !bytes.iter().all(is_plain) {
            return self.unsupported("this escape in a file whose `encoding` comment is not UTF-8");
        }
        Ok(())
    }

    pub(super) fn text(&self, bytes: &[u8]) -> Expr {
        self.make(Kind::Text(bytes.into()))
    }

    fn string_literal(&mut self, node: &StringNode) -> Parsed {
        self.tree.facts.texts.extend((!self.core).then(|| node.unescaped().into()));
        if self.encoding != Encoding::Binary {
            self.check_text(node.unescaped())?;
        } else if !node.is_forced_utf8_encoding() {
            let copy = self.helper(self.text(node.unescaped()), "__binary_copy", []);
            return Ok(if node.is_frozen() { self.helper(copy, "freeze", []) } else { copy });
        }
        Ok(self.string(node.unescaped(), node.is_frozen()))
    }

    fn string(&self, bytes: &[u8], frozen: bool) -> Expr {
        if frozen || self.core { self.text(bytes) } else { self.helper(self.text(bytes), "__literal", []) }
    }

    pub(super) fn interpolation(&mut self, nodes: &NodeList, frozen: bool) -> Parsed {
        let (mut parts, mut text) = (Vec::new(), Vec::new());
        self.gather_parts(nodes, &mut parts, &mut text)?;
        if parts.is_empty() {
            return Ok(self.string(&text, frozen));
        }
        parts.extend((!text.is_empty()).then(|| self.text(&text)));
        let room = parts.iter().map(|part| match &part.kind {
            Kind::Text(bytes) => bytes.len(),
            _ => BYTES_PER_VALUE,
        });
        let mut steps = Vec::new();
        let buffer = self.keep(self.library("buffer", [self.count(room.sum())]), &mut steps);
        for group in parts.chunks_mut(PARTS_AT_ONCE) {
            self.append_parts(group, &buffer, &mut steps);
        }
        let is_binary = self.encoding == Encoding::Binary;
        Ok(self.after(steps, if is_binary { self.helper(buffer, "__binary_if_ascii", []) } else { buffer }))
    }

    /// A later part may change a String that an earlier one gave, so none is appended until that part has run.
    fn append_parts(&mut self, parts: &mut [Expr], buffer: &Expr, steps: &mut Vec<Expr>) {
        let is_value = |part: &&mut Expr| !matches!(part.kind, Kind::Text(_));
        if let Some(last) = parts.iter().rposition(|part| !part.is_inert()) {
            for part in parts[..last].iter_mut().filter(is_value) {
                let text = Expr { at: part.at, ..self.helper(std::mem::take(part), "__text", []) };
                *part = Expr { at: text.at, ..self.keep(text, steps) };
            }
            parts[last] = Expr { at: parts[last].at, ..self.keep(std::mem::take(&mut parts[last]), steps) };
        }
        for part in parts.iter_mut().map(std::mem::take) {
            steps.push(Expr { at: part.at, ..self.helper(part, "__append_to", [buffer.clone()]) });
        }
    }

    /// Joins neighbouring pieces of plain text. What follows the last value is left in `text`.
    fn gather_parts(&mut self, nodes: &NodeList, parts: &mut Vec<Expr>, text: &mut Vec<u8>) -> Parsed<()> {
        if self.encoding == Encoding::Binary {
            *parts = nodes.iter().map(|node| self.expr(&node)).collect::<Parsed<_>>()?;
            return Ok(());
        }
        for node in nodes {
            cases!(node {
                as_string_node(n) => {
                    self.check_text(n.unescaped())?;
                    text.extend(n.unescaped());
                },
                as_interpolated_string_node(n) => self.gather_parts(&n.parts(), parts, text)?,
                _ => {
                    parts.extend((!text.is_empty()).then(|| self.text(&std::mem::take(text))));
                    parts.push(self.expr(&node)?);
                },
            });
        }
        Ok(())
    }

    pub(super) fn item(&mut self, node: &Node) -> Parsed<Item> {
        let Some(splat) = node.as_splat_node() else { return self.expr(node).map(Item::single) };
        let value = match splat.expression() {
            Some(value) => self.expr(&value)?,
            None => self.read_local("*")?,
        };
        Ok(Item { value, splat: true })
    }

    pub(super) fn array(&mut self, nodes: &NodeList) -> Parsed {
        let items = nodes.iter().map(|node| self.item(&node)).collect::<Parsed<_>>()?;
        Ok(self.make(Kind::Array(items)))
    }

    fn hash(&mut self, nodes: &NodeList) -> Parsed {
        let pairs = self.pairs(nodes)?;
        Ok(self.make(Kind::Hash(pairs)))
    }

    pub(super) fn pairs(&mut self, nodes: &NodeList) -> Parsed<Vec<Pair>> {
        let pair = |node: Node| {
            if let Some(pair) = node.as_assoc_node() {
                return Ok(Pair { key: Some(self.expr(&pair.key())?), value: self.expr(&pair.value())? });
            }
            let value = match node.as_assoc_splat_node().and_then(|splat| splat.value()) {
                Some(value) => self.expr(&value)?,
                None => self.read_local("**")?,
            };
            Ok(Pair { key: None, value })
        };
        nodes.iter().map(pair).collect()
    }
}
