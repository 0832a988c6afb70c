//! Splits text into tokens and hands them out with their places.

use std::fmt;

use rustc_hash::FxHashMap;

/// Why a text is not a valid module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// The line, from 1.
    pub line: u32,
    /// The column, in characters from 1.
    pub column: u32,
    /// The cause.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ParseError {}

pub(super) type Parsed<T> = Result<T, ParseError>;

const PUNCTUATION: &str = ",()[]{}=:";
/// The text of the token that ends each line which has any other.
const NEWLINE: &str = "\n";

/// Whether `c` can be part of a name or a number.
pub(super) fn is_word_char(c: char) -> bool {
    !(c.is_whitespace() || c.is_control() || c == '"' || c == ';' || PUNCTUATION.contains(c))
}

/// A word, a punctuation mark, a quoted string or the end of a line; empty at the end of the text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub text: &'t str,
    pub line: u32,
    column: u32,
}

impl Token<'_> {
    pub fn error(self, message: impl Into<String>) -> ParseError {
        ParseError { line: self.line, column: self.column, message: message.into() }
    }
}

/// A decimal or hexadecimal integer.
pub(super) fn integer(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse().ok(),
    }
}

/// The number in an id such as `site3`.
pub(super) fn numbered(text: &str, prefix: &str) -> Option<u32> {
    text.strip_prefix(prefix)?.parse().ok().filter(|&number| number != u32::MAX)
}

fn split_line<'t>(line: u32, mut rest: &'t str, tokens: &mut Vec<Token<'t>>) -> Parsed<()> {
    let (before, mut column) = (tokens.len(), 1);
    while let Some(first) = rest.chars().next().filter(|&first| first != ';') {
        let mut escaped = false;
        let closes = |c| {
            let plain = !std::mem::replace(&mut escaped, false);
            escaped = plain && c == '\\';
            plain && c == '"'
        };
        let here = Token { text: "", line, column };
        let length = match first {
            '"' => rest[1..].find(closes).ok_or_else(|| here.error("this string has no closing quote"))? + 2,
            _ if is_word_char(first) => rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (text, after) = rest.split_at(length);
        if !first.is_whitespace() {
            tokens.push(Token { text, ..here });
        }
        (rest, column) = (after, column + text.chars().count() as u32);
    }
    if tokens.len() > before {
        tokens.push(Token { text: NEWLINE, line, column });
    }
    Ok(())
}

/// A cursor over the tokens of a text.
pub(super) struct Reader<'t> {
    tokens: Vec<Token<'t>>,
    /// The index of the next token.
    pub position: usize,
    /// The number of each declared thing, by its kind and name.
    pub names: FxHashMap<(&'static str, &'t str), u32>,
    /// The number for a call site that is given none.
    pub next_site: u32,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str) -> Parsed<Self> {
        let mut tokens = Vec::new();
        for (line, text) in
            (1..).zip(text.strip_prefix('\u{feff}').unwrap_or(text).lines().flat_map(|line| line.split('\r')))
        {
            split_line(line, text, &mut tokens)?;
        }
        let last = tokens.last().copied().unwrap_or(Token { text: "", line: 1, column: 1 });
        tokens.push(Token { text: "", ..last });
        Ok(Reader { tokens, position: 0, names: FxHashMap::default(), next_site: 0 })
    }

    /// The token that lies `ahead` of the next one.
    pub fn peek_at(&self, ahead: usize) -> Token<'t> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'t> {
        self.peek_at(0)
    }

    pub fn at_end(&self) -> bool {
        self.peek().text.is_empty()
    }

    pub fn at_line_end(&self) -> bool {
        self.peek().text == NEWLINE
    }

    /// The error for a next token that is not `what`.
    pub fn expected(&self, what: &str) -> ParseError {
        let token = self.peek();
        token.error(match token.text {
            "" => format!("expected {what}, found the end of the file"),
            NEWLINE => format!("expected {what}, found the end of the line"),
            text => format!("expected {what}, found `{}`", text.escape_debug().take(60).collect::<String>()),
        })
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if self.eat(NEWLINE) { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub fn skip_line(&mut self) {
        while !self.at_end() && !self.eat(NEWLINE) {
            self.position += 1;
        }
    }

    /// Takes the next token if it is a word that `convert` accepts.
    pub fn try_word<T>(&mut self, convert: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let text = self.peek().text;
        let converted = text.starts_with(is_word_char).then(|| convert(text))??;
        self.position += 1;
        Some(converted)
    }

    pub fn word_as<T>(&mut self, what: &str, convert: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        self.try_word(convert).ok_or_else(|| self.expected(what))
    }

    pub fn word(&mut self, what: &str) -> Parsed<Token<'t>> {
        let token = self.peek();
        self.word_as(what, |_| Some(token))
    }

    /// The number of a thing of this `kind`, given by its name or as `prefix` and the number.
    pub fn id(&mut self, kind: &'static str, prefix: &str) -> Parsed<u32> {
        let token = self.word(&format!("the name of a {kind}"))?;
        let number = self.names.get(&(kind, token.text)).copied().or_else(|| numbered(token.text, prefix));
        number.ok_or_else(|| token.error(format!("there is no {kind} called `{}`", token.text)))
    }

    /// Items with commas between them, at least one.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses. An empty one may be left out.
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !self.eat("(") || self.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.separated(item)?;
        self.expect(")").map(|()| items)
    }

    /// A quoted string, with the escapes `\n`, `\t`, `\"`, `\\` and a backslash before two hexadecimal digits.
    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let token = self.peek();
        let quoted = token.text.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        self.position += 1;
        let mut rest = quoted[..quoted.len() - 1].bytes();
        let mut bytes = Vec::new();
        let digit = |byte: Option<u8>| char::from(byte?).to_digit(16);
        while let Some(byte) = rest.next() {
            bytes.push(match (byte == b'\\').then(|| rest.next()) {
                None => byte,
                Some(Some(b'n')) => b'\n',
                Some(Some(b't')) => b'\t',
                Some(Some(literal @ (b'"' | b'\\'))) => literal,
                Some(high) => match digit(high).zip(digit(rest.next())) {
                    Some((high, low)) => (high * 16 + low) as u8,
                    None => return Err(token.error("this string has an unknown escape")),
                },
            });
        }
        Ok(bytes)
    }

    pub fn string(&mut self) -> Parsed<String> {
        let token = self.peek();
        String::from_utf8(self.bytes()?).map_err(|_| token.error("a name must be UTF-8"))
    }
}
