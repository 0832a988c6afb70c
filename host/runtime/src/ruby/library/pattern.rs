//! Rewrites a Regexp's source in the syntax of `fancy-regex`. What the crate would read differently is refused.

use std::fmt::Write as _;

/// The bits of `Regexp#options`.
const IGNORE_CASE: i64 = 1;
const EXTENDED: i64 = 2;
const MULTILINE: i64 = 4;

/// Matches nothing and costs nothing, but keeps what it is part of in the crate's backtracking matcher. Only that one
/// asks for the text at each step, which is how its work is counted.
const COUNTED: &str = r"(?:a\K){0}";
/// Holds everywhere, and asks for the text.
const ONE_STEP: &str = r"(?:\b|\B)";
const MAX_NESTING: usize = 30;
const MAX_COUNT: u32 = 100_000;

/// Why a source gives no pattern.
pub(super) enum Fault {
    /// CRuby raises RegexpError with this message.
    Invalid(&'static str),
    Unsupported(String),
}

type Read<T> = Result<T, Fault>;

fn unsupported<T>(what: &str) -> Read<T> {
    Err(Fault::Unsupported(format!("{what} in a Regexp")))
}

/// A pattern for the crate.
#[derive(Default)]
pub(super) struct Pattern {
    pub text: String,
    /// The name of each group that captures. It is empty if there is none.
    pub names: Vec<String>,
    /// Whether any part of it ignores case.
    pub ignores_case: bool,
}

pub(super) fn rewrite(source: &str, options: i64) -> Read<Pattern> {
    let read = |only_named| {
        let mut reader = Reader { rest: source, only_named, ..Reader::default() };
        reader.with_options(options)?;
        reader.write(COUNTED);
        match reader.rest {
            "" => Ok(reader.pattern),
            _ => Err(Fault::Invalid("unmatched close parenthesis")),
        }
    };
    // Once one group has a name, those without do not capture.
    let pattern = read(false)?;
    if pattern.names.iter().all(String::is_empty) { Ok(pattern) } else { read(true) }
}

/// Whether Ruby and the crate may disagree on what this character matches when case is ignored.
pub(super) fn folds_oddly(character: char) -> bool {
    character.to_uppercase().len() > 1
        || character.to_lowercase().len() > 1
        || "ſ\u{212a}ẞ".contains(character)
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    pattern: Pattern,
    options: i64,
    only_named: bool,
    /// The groups around this point, with the number of each that captures.
    open: Vec<Option<usize>>,
}

/// How much text a part of a pattern matches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    /// It is an anchor or a look-around.
    None,
    MaybeNone,
    Some,
}

/// What an escape or a member of a class stands for.
enum Member {
    Character(char),
    Class(String),
}

impl<'a> Reader<'a> {
    fn write(&mut self, text: &str) {
        self.pattern.text.push_str(text);
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self, if_none: &'static str) -> Read<char> {
        let character = self.rest.chars().next().ok_or(Fault::Invalid(if_none))?;
        self.rest = &self.rest[character.len_utf8()..];
        Ok(character)
    }

    fn until(&mut self, end: char, if_none: &'static str) -> Read<&'a str> {
        let (before, rest) = self.rest.split_once(end).ok_or(Fault::Invalid(if_none))?;
        self.rest = rest;
        Ok(before)
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let (digits, rest) =
            self.rest.split_at(self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count());
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }

    fn skip_comments(&mut self) -> Read<()> {
        loop {
            if self.options & EXTENDED != 0 {
                self.rest = self.rest.trim_ascii_start();
            }
            if self.options & EXTENDED != 0 && self.take("#") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if self.take("(?#") {
                while self.until(')', "end pattern in group")?.ends_with('\\') {}
            } else {
                return Ok(());
            }
        }
    }

    fn with_options(&mut self, options: i64) -> Read<Width> {
        let outer = std::mem::replace(&mut self.options, options);
        self.pattern.ignores_case |= options & IGNORE_CASE != 0;
        let width = self.alternatives(if options & IGNORE_CASE != 0 { "(?i:" } else { "(?-i:" }, None);
        self.options = outer;
        width
    }

    /// Reads up to the `)` that ends a group, and writes that group.
    fn alternatives(&mut self, opening: &str, number: Option<usize>) -> Read<Width> {
        if self.open.len() == MAX_NESTING {
            return unsupported(&format!("nesting more than {MAX_NESTING} groups"));
        }
        self.open.push(number);
        self.write(opening);
        let mut least = self.sequence()?;
        while self.take("|") {
            self.write("|");
            least = least.min(self.sequence()?);
        }
        self.write(")");
        self.open.pop();
        Ok(least)
    }

    fn sequence(&mut self) -> Read<Width> {
        let mut most = Width::MaybeNone;
        self.skip_comments()?;
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            most = most.max(self.repeated()?);
        }
        Ok(most)
    }

    /// One part, with all the quantifiers that follow it.
    fn repeated(&mut self) -> Read<Width> {
        if self.counts()?.is_some() {
            return Err(Fault::Invalid("target of repeat operator is not specified"));
        }
        let (start, groups) = (self.pattern.text.len(), self.pattern.names.len());
        let mut width = self.part()?;
        self.skip_comments()?;
        while let Some((least, most, manner)) = self.counts()? {
            let may_go_round = width != Width::Some && most != Some(1);
            if width == Width::None {
                return unsupported("repeating an anchor or a look-around");
            } else if may_go_round && self.pattern.names.len() > groups {
                return unsupported("repeating a group that captures and can be empty");
            }
            let part = self.pattern.text.split_off(start);
            let step = if may_go_round { ONE_STEP } else { COUNTED };
            let most = most.map_or(String::new(), |most| most.to_string());
            let repeat = format!("(?:{part}{step}){{{least},{most}}}");
            self.write(&if manner == "+" { format!("(?>{repeat})") } else { repeat + manner });
            width = if least == 0 { Width::MaybeNone } else { width };
            self.skip_comments()?;
        }
        Ok(width)
    }

    /// A quantifier's least and most counts, and `?` if it is lazy or `+` if it is possessive.
    fn counts(&mut self) -> Read<Option<(u32, Option<u32>, &'static str)>> {
        for (sign, least, most) in [("?", 0, Some(1)), ("*", 0, None), ("+", 1, None)] {
            if self.take(sign) {
                return Ok(Some((
                    least,
                    most,
                    ["?", "+"].into_iter().find(|it| self.take(it)).unwrap_or(""),
                )));
            }
        }
        let before = self.rest;
        if !self.take("{") {
            return Ok(None);
        }
        let (least, is_range) = (self.digits(10, 9), self.take(","));
        let most = if is_range { self.digits(10, 9) } else { least };
        if least.or(most).is_none() || !self.take("}") {
            self.rest = before;
            Ok(None)
        } else if least.max(most) > Some(MAX_COUNT) {
            Err(Fault::Invalid("too big number for repeat range"))
        } else if most.is_some() && least > most {
            unsupported("a range of counts that runs backwards")
        } else {
            Ok(Some((least.unwrap_or(0), most, if is_range && self.take("?") { "?" } else { "" })))
        }
    }

    fn part(&mut self) -> Read<Width> {
        let any = if self.options & MULTILINE != 0 { r"(?-i:[\x{0}-\x{10ffff}])" } else { r"(?-i:[^\n])" };
        let anchors = ["$", r"\A", r"\z", r"\b", r"\B", r"\G", r"\K"].map(|same| (same, same, Width::None));
        let others = [
            // No line starts after the last line end. Within a look-around the crate would forget that.
            ("^", r"(?:^(?!\z)|\A)", Width::None),
            (r"\Z", r"(?=\n?\z)", Width::None),
            (r"\R", r"\R", Width::Some),
            (".", any, Width::Some),
        ];
        if let Some((_, text, width)) = anchors.into_iter().chain(others).find(|(sign, ..)| self.take(sign)) {
            self.write(text);
            return Ok(width);
        }
        if self.take("(") {
            return self.group();
        }
        if let Some(reference) = self.reference()? {
            self.write(&reference);
            return Ok(Width::MaybeNone);
        }
        let text = match self.member()? {
            Member::Character(character) => self.literal(character)?,
            Member::Class(class) => class,
        };
        self.write(&text);
        Ok(Width::Some)
    }

    fn literal(&self, character: char) -> Read<String> {
        if self.options & IGNORE_CASE != 0 && folds_oddly(character) {
            return unsupported(&format!("ignoring the case of {character}"));
        }
        Ok(if character.is_alphanumeric() {
            character.into()
        } else {
            format!(r"\x{{{:x}}}", u32::from(character))
        })
    }

    /// What follows a `(`.
    fn group(&mut self) -> Read<Width> {
        let width = if let Some(look) = ["?=", "?!", "?<=", "?<!"].into_iter().find(|look| self.take(look)) {
            let groups = self.pattern.names.len();
            self.alternatives(&format!("({look}"), None)?;
            if look == "?<!" && self.pattern.names.len() > groups {
                return Err(Fault::Invalid("invalid pattern in look-behind"));
            }
            Width::None
        } else if self.take("?>") {
            self.alternatives("(?>", None)?
        } else if let Some(name) = self.name_after("?")? {
            if !name.starts_with(|c: char| !c.is_numeric() && c != '-') || name.contains([')', '\n']) {
                return Err(Fault::Invalid("invalid group name"));
            }
            self.capture(name)?
        } else if self.take("?") {
            let options = self.changed_options()?;
            // With no colon, they hold for the rest of the enclosing group, its alternatives included.
            if self.take(")") {
                return self.with_options(options);
            }
            self.take(":");
            self.with_options(options)?
        } else if self.only_named {
            self.alternatives("(?:", None)?
        } else {
            self.capture("")?
        };
        self.next("end pattern with unmatched parenthesis").map(|_| width)
    }

    fn capture(&mut self, name: &str) -> Read<Width> {
        self.pattern.names.push(name.into());
        self.alternatives("(", Some(self.pattern.names.len()))
    }

    fn name_after(&mut self, prefix: &str) -> Read<Option<&'a str>> {
        let quotes =
            [('<', '>'), ('\'', '\'')].into_iter().find(|(open, _)| self.take(&format!("{prefix}{open}")));
        quotes.map(|(_, close)| self.until(close, "invalid group name")).transpose()
    }

    fn changed_options(&mut self) -> Read<i64> {
        let (mut options, mut adds) = (self.options, true);
        while !self.rest.starts_with([':', ')']) {
            let bit = match self.next("end pattern in group")? {
                'i' => IGNORE_CASE,
                'x' => EXTENDED,
                'm' => MULTILINE,
                '-' => {
                    adds = false;
                    0
                }
                other @ ('a' | 'd' | 'u' | '~' | '(') => return unsupported(&format!("`(?{other}`")),
                _ => return Err(Fault::Invalid("undefined group option")),
            };
            options = if adds { options | bit } else { options & !bit };
        }
        Ok(options)
    }

    /// A back reference or a call of a group, if one comes next.
    fn reference(&mut self) -> Read<Option<String>> {
        let before = self.rest;
        let is_call = before.starts_with(r"\g");
        let groups = self.pattern.names.len();
        let name = self.name_after(if is_call { r"\g" } else { r"\k" })?;
        let number = match name.map(|name| (name, name.parse::<isize>())) {
            Some((name, Err(_))) => {
                let mut named = (1..).zip(&self.pattern.names).filter(|(_, other)| *other == name);
                named.next().filter(|_| named.next().is_none()).map_or(0, |(number, _)| number)
            }
            _ if self.only_named && name.is_some() => 0,
            Some((name, Ok(_))) if name.starts_with('+') => 0,
            Some((_, Ok(back @ ..0))) => (groups + 1).saturating_add_signed(back),
            Some((_, Ok(number))) => number as usize,
            None => {
                match (!before.starts_with(r"\0") && self.take(r"\")).then(|| self.digits(10, 4)).flatten() {
                    Some(_) if self.only_named => {
                        return Err(Fault::Invalid("numbered backref/call is not allowed. (use name)"));
                    }
                    Some(number) if number as usize <= groups.max(9) => number as usize,
                    _ => {
                        self.rest = before;
                        return Ok(None);
                    }
                }
            }
        };
        if !(1..=groups).contains(&number) || self.open.contains(&Some(number)) {
            return unsupported("a reference to anything but one group that has ended");
        }
        Ok(Some(format!(r"\{}<{number}>", if is_call { 'g' } else { 'k' })))
    }

    fn member(&mut self) -> Read<Member> {
        match self.next("premature end of char-class")? {
            '[' => self.class().map(Member::Class),
            '\\' => self.escape(),
            character => Ok(Member::Character(character)),
        }
    }

    /// What follows a `[`.
    fn class(&mut self) -> Read<String> {
        if self.open.len() == MAX_NESTING {
            return unsupported(&format!("nesting more than {MAX_NESTING} groups and classes"));
        }
        self.open.push(None);
        let opening = if self.take("^") { "[^" } else { "[" };
        if self.rest.starts_with(']') && !self.rest[1..].contains(']') {
            return Err(Fault::Invalid("empty char-class"));
        }
        let mut text = String::from(opening);
        while text == opening || !self.take("]") {
            if self.take("&&") {
                text.push_str("&&");
            } else if let Some(class) = self.posix_bracket()? {
                text.push_str(&class);
            } else {
                match self.member()? {
                    Member::Class(class) => text.push_str(&class),
                    Member::Character(first) => text.push_str(&self.range_from(first)?),
                }
            }
        }
        self.open.pop();
        Ok(text + "]")
    }

    fn range_from(&mut self, first: char) -> Read<String> {
        let mut text = self.literal(first)?;
        if !self.rest.starts_with("-]") && !self.rest.starts_with("-&&") && self.take("-") {
            match self.member()? {
                Member::Character(last) if last < first => {
                    return Err(Fault::Invalid("empty range in char class"));
                }
                Member::Character(last) => _ = write!(text, "-{}", self.literal(last)?),
                Member::Class(_) => return unsupported("a range that ends in a class"),
            }
        }
        Ok(text)
    }

    fn posix_bracket(&mut self) -> Read<Option<String>> {
        if !self.take("[:") {
            return Ok(None);
        }
        let sign = if self.take("^") { "^" } else { "" };
        let name = self.until(':', "premature end of char-class")?;
        let symbols = if name == "punct" { r"\$\+<=>\^`\|\~" } else { "" };
        match posix_class(name).filter(|_| self.take("]")) {
            Some(members) => Ok(Some(format!("[{sign}{members}{symbols}]"))),
            None => unsupported("this use of `[:`"),
        }
    }

    /// What follows a `\`.
    fn escape(&mut self) -> Read<Member> {
        let code = match self.digits(8, 3) {
            Some(code) => code,
            None => match self.next("too short escape sequence")? {
                'x' => self.digits(16, 2).ok_or(Fault::Invalid("invalid hex escape"))?,
                'u' => return self.code_point().map(Member::Character),
                'c' if !self.rest.starts_with(['\\', '?']) => {
                    u32::from(self.next("too short escape sequence")?) & 0x9f
                }
                sign @ ('p' | 'P') if self.take("{") => return self.property(sign == 'P').map(Member::Class),
                letter @ ('c' | 'C' | 'M' | 'X') => return unsupported(&format!(r"`\{letter}`")),
                letter => return Ok(simple_escape(letter)),
            },
        };
        match u8::try_from(code) {
            Ok(byte @ ..0x80) => Ok(Member::Character(byte.into())),
            _ => unsupported("an escape for a byte that is not ASCII"),
        }
    }

    fn code_point(&mut self) -> Read<char> {
        let (is_braced, before) = (self.take("{"), self.rest.len());
        let code = self.digits(16, if is_braced { 6 } else { 4 });
        if is_braced && !self.take("}") {
            return unsupported(r"`\u{` with anything but one code point");
        }
        let code = code.filter(|_| is_braced || before - self.rest.len() == 4);
        code.and_then(char::from_u32).ok_or(Fault::Invalid("invalid Unicode escape"))
    }

    fn property(&mut self, is_negated: bool) -> Read<String> {
        let sign = if is_negated != self.take("^") { "^" } else { "" };
        let name =
            self.until('}', "invalid character property name")?.to_lowercase().replace([' ', '_', '-'], "");
        match posix_class(&name) {
            Some(members) => Ok(format!("[{sign}{members}]")),
            None if name.chars().all(|c| c.is_ascii_alphanumeric()) => Ok(format!(r"[{sign}\p{{{name}}}]")),
            None => unsupported(&format!("the property {name}")),
        }
    }
}

/// In Ruby these classes hold only ASCII.
fn simple_escape(letter: char) -> Member {
    let members = match letter.to_ascii_lowercase() {
        'd' => "0-9",
        'w' => "0-9A-Za-z_",
        's' => r"\x{9}-\x{d}\x{20}",
        'h' => "0-9A-Fa-f",
        _ => {
            let control = "abtnvfre".find(letter).map(|index| b"\x07\x08\t\n\x0b\x0c\r\x1b"[index]);
            return Member::Character(control.map_or(letter, char::from));
        }
    };
    Member::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }))
}

fn posix_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => r"\p{Alphabetic}\p{Nd}",
        "alpha" => r"\p{Alphabetic}",
        "ascii" => r"\x{0}-\x{7f}",
        "blank" => r"\p{Zs}\x{9}",
        "cntrl" => r"\p{Cc}",
        "digit" => r"\p{Nd}",
        "graph" => r"[^\p{White_Space}\p{Cc}\p{Cn}]",
        "lower" => r"\p{Lowercase}",
        "print" => r"[^\p{Cc}\p{Cn}]",
        "punct" => r"\p{P}",
        "space" => r"\p{White_Space}",
        "upper" => r"\p{Uppercase}",
        "word" => r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}",
        "xdigit" => "0-9A-Fa-f",
        _ => return None,
    })
}
