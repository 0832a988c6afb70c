//! Matching a Regexp, whose first two fields are its source and its options.

use std::cell::{Cell, OnceCell};

use fancy_regex::{Input, Regex, RegexBuilder, RegexInput};
use inlab_frontend::ruby::{Call, Halt};
use inlab_guest_ir::word::{self, FIELDS_OFFSET};
use rustc_hash::FxHashMap;

use super::pattern::{self, Fault, Pattern};
use super::{Done, done, fill};
use crate::machine::Work;

/// Past so many compiled patterns all are dropped, to be compiled and paid for again when they are next used.
const MAX_KEPT: usize = 1000;
const MAX_SOURCE_BYTES: usize = 1 << 18;
/// One search may look at its text so many times.
const MAX_STEPS: usize = 500_000_000;
/// Compiling a byte of a rewritten pattern takes as long as so many steps of a search.
const STEPS_PER_BYTE: usize = 20;
/// The same for looking up a property of Unicode, or the other cases of a class.
const STEPS_PER_TABLE: usize = 5000;

/// The patterns that have been compiled, by their source, for each combination of options.
#[derive(Default)]
pub(in crate::ruby) struct Regexps([FxHashMap<Vec<u8>, Compiled>; 8]);

struct Compiled {
    regex: Regex,
    pattern: Pattern,
}

impl Regexps {
    /// The pattern of the first operand, and the steps that it took to get it.
    fn compiled(&mut self, call: &Call) -> Result<(&Compiled, usize), Fault> {
        let source = call.string(call.field(call.args[0], 0));
        let options = word::to_int(call.field(call.args[0], 1)) & 7;
        let (kept, mut steps) = (&mut self.0[options as usize], source.len() / 32);
        if !kept.contains_key(source) {
            if kept.len() == MAX_KEPT {
                kept.clear();
            }
            let compiled = compile(source, options)?;
            let Pattern { text, ignores_case, .. } = &compiled.pattern;
            let tables =
                text.matches(r"\p").count() + if *ignores_case { text.matches('[').count() } else { 0 };
            steps += STEPS_PER_BYTE * text.len() + STEPS_PER_TABLE * tables;
            kept.insert(source.into(), compiled);
        }
        Ok((&kept[source], steps))
    }

    /// Fills a row with a line for each group, which holds its name, and gives the size. If the source is not valid,
    /// it fills in the message and gives that size negated.
    pub(super) fn groups(&mut self, call: &mut Call) -> Result<Done, Halt> {
        Ok(match self.compiled(call) {
            Ok((Compiled { pattern, .. }, steps)) => {
                let lines: String = pattern.names.iter().flat_map(|name| [name, "\n"]).collect();
                done(fill(call, 1, lines.as_bytes()), Work::Match, steps)
            }
            Err(Fault::Invalid(message)) => {
                let steps = STEPS_PER_BYTE * call.string(call.field(call.args[0], 0)).len();
                done(fill(call, 1, message.as_bytes()).wrapping_neg(), Work::Match, steps)
            }
            Err(Fault::Unsupported(what)) => return Err(refusal(&what)),
        })
    }

    /// Searches a String of valid UTF-8 from a byte on. If there is a match, it fills a row of `nil` with the bytes at
    /// which each group starts and ends.
    pub(super) fn search(&mut self, call: &mut Call, only_there: bool) -> Result<Done, Halt> {
        let Ok((Compiled { regex, pattern }, mut steps)) = self.compiled(call) else {
            unreachable!("a Regexp's source is checked when it is made")
        };
        let start = call.int(2) as usize;
        let text =
            CountedText { bytes: call.string(call.args[1]), steps: Cell::new(0), blank: OnceCell::new() };
        let found = regex.captures_input(RegexInput::new(&text).from_pos(start).anchored(only_there));
        let found = found.ok().filter(|_| text.blank.get().is_none()).ok_or_else(|| {
            Halt::Limit(
                "a Regexp took 500 million steps, or had a million choices open, in one search".into(),
            )
        })?;
        let groups: Vec<_> = found.iter().flat_map(|groups| groups.iter()).collect();
        if pattern.ignores_case {
            // Each step passes at most one character.
            let seen = &text.bytes[start..text.bytes.len().min(start + 4 * text.steps.get())];
            if !seen.is_ascii() && String::from_utf8_lossy(seen).contains(pattern::folds_oddly) {
                return Err(refusal("a Regexp that ignores case, on text with a letter such as ß,"));
            }
        }
        steps += text.steps.get() + groups.len();
        let row = (call.args[3] as u32 + FIELDS_OFFSET) as usize;
        for (place, group) in call.memory[row..].as_chunks_mut::<16>().0.iter_mut().zip(&groups) {
            if let Some(ends) = group {
                place
                    .copy_from_slice(ends.map(|end| word::from_int(end as i64).to_le_bytes()).as_flattened());
            }
        }
        Ok(done((!groups.is_empty()).into(), Work::Match, steps))
    }
}

fn refusal(what: &str) -> Halt {
    Halt::Unsupported(format!("{what} is not supported"))
}

fn compile(source: &[u8], options: i64) -> Result<Compiled, Fault> {
    let source = str::from_utf8(source).ok().filter(|_| source.len() <= MAX_SOURCE_BYTES);
    let source =
        source.ok_or_else(|| Fault::Unsupported("a Regexp that is not UTF-8, or is over 256 KiB,".into()))?;
    let pattern = pattern::rewrite(source, options)?;
    let regex = RegexBuilder::new(&pattern.text)
        .oniguruma_mode(true)
        .multi_line(true)
        .optimize(false)
        .backtrack_limit(MAX_STEPS)
        .max_prog_size(4 * MAX_SOURCE_BYTES)
        .build();
    let regex = regex.map_err(|error| Fault::Unsupported(format!("this Regexp ({error})")))?;
    Ok(Compiled { regex, pattern })
}

/// Text that counts how often the matcher looks at it. The matcher cannot be stopped, so after the last step that is
/// allowed it is shown bytes that nothing matches.
struct CountedText<'a> {
    bytes: &'a [u8],
    steps: Cell<usize>,
    blank: OnceCell<Vec<u8>>,
}

impl Input for CountedText<'_> {
    type Match<'t>
        = [usize; 2]
    where
        Self: 't;

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() <= MAX_STEPS {
            self.bytes
        } else {
            self.blank.get_or_init(|| vec![0x80; self.len()])
        }
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn is_char_boundary(&self, index: usize) -> bool {
        Input::is_char_boundary(self.bytes, index)
    }

    fn is_ascii(&self) -> bool {
        false
    }

    fn prev_codepoint_ix(&self, index: usize) -> usize {
        self.as_bytes()[..index].iter().rposition(|byte| byte & 0xc0 != 0x80).unwrap_or(0)
    }

    fn make_match(&self, start: usize, end: usize) -> [usize; 2] {
        [start, end]
    }

    fn advance_position(&self, index: usize) -> usize {
        self.bytes.advance_position(index)
    }
}
