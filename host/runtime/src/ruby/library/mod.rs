//! Carries out the host calls of the core library: input and output, the clock, ending the program, `Math`, Floats
//! as text, large Integers, Regexps, long Strings, and long moves within an Array.

mod float;
mod input;
mod large;
mod pattern;
mod regexp;
mod text;

use std::io::Write as _;

use float::Rounding;
use inlab_frontend::ruby::{Call, Halt, LibraryCall};
use inlab_guest_ir::word::FIELDS_OFFSET;

use input::Inputs;
use regexp::Regexps;

use crate::clock::Clock;
use crate::machine::Work;
use crate::{Run, Streams};

/// The world outside the program.
pub(super) struct Outside {
    pub streams: Streams,
    pub clock: Clock,
    inputs: Inputs,
    regexps: Regexps,
    /// The first read or write that failed.
    pub error: Option<anyhow::Error>,
    /// Whether the last call had to hand its output to the system at once.
    pub has_flushed: bool,
}

/// The result of a call, as raw bits, and what it took.
#[derive(Clone, Copy)]
pub(super) struct Done {
    pub bits: u64,
    pub work: Work,
    pub units: u64,
}

fn done(bits: u64, work: Work, units: usize) -> Done {
    Done { bits, work, units: units as u64 }
}

impl Outside {
    pub fn new(run: &Run, streams: Streams, clock: Clock) -> anyhow::Result<Self> {
        let (inputs, regexps) = (Inputs::new(run)?, Regexps::default());
        Ok(Outside { streams, clock, inputs, regexps, error: None, has_flushed: false })
    }

    /// Writes to standard output (1) or standard error (2).
    fn write(&mut self, fd: u32, bytes: &[u8]) {
        let Streams { stdout, stderr, .. } = &mut self.streams;
        let written = if fd == 1 {
            stdout.write_all(bytes)
        } else {
            stdout.flush().and_then(|()| stderr.write_all(bytes))
        };
        self.has_flushed = fd != 1;
        self.error = self.error.take().or(written.err().map(Into::into));
    }
}

#[inline]
pub(super) fn run(which: LibraryCall, call: &mut Call, outside: &mut Outside) -> Result<Done, Halt> {
    use LibraryCall::*;
    let math = |value| done(real(value), Work::Math, 0);
    Ok(match which {
        Write => write(call, outside),
        Read => outside.inputs.read(call).unwrap_or_else(|error| {
            outside.error = Some(error);
            done(0, Work::Input, 0)
        }),
        Now => done(outside.clock.tick(), Work::Simple, 0),
        Exit => return Err(Halt::Exit(call.int(0) as i32)),
        Uncaught => return Err(Halt::Uncaught(string(call))),
        Unsupported => return Err(Halt::Unsupported(format!("{} is not supported", string(call)))),
        Limit => return Err(Halt::Limit(string(call))),
        Compare => text::compare(call.text(0), call.text(2)),
        Find => text::find(call.text(0), call.text(2)),
        FindLast => text::find_last(call.text(0), call.text(2)),
        Hash => text::hash(call.text(0)),
        IsAscii => text::is_ascii(call.text(0)),
        IsUtf8 => done(str::from_utf8(call.text(0)).is_ok().into(), Work::Hash, call.text(0).len()),
        Groups => outside.regexps.groups(call)?,
        Search | MatchAt => outside.regexps.search(call, which == MatchAt)?,
        Recase => recase(call),
        MoveSlots => move_slots(call),
        FloatText => {
            let buffer = &mut ryu::Buffer::new();
            let text = float::shortest(call.float(0), buffer);
            done(fill(call, 1, text.as_bytes()), Work::Shortest, text.contains('e').into())
        }
        FormatFloat => {
            let precision = call.int(2) as usize;
            let text = float::format(call.float(0), call.int(1) as u8, precision);
            done(
                fill(call, 3, text.as_bytes()),
                Work::Digits,
                text.len().max(precision).min(float::EXACT_DIGITS),
            )
        }
        ParseFloat | IsFloat => {
            let parsed = float::parse(call.text(0));
            let bits = if which == IsFloat { parsed.is_whole_text.into() } else { real(parsed.value) };
            done(bits, Work::Parse, parsed.bytes_read)
        }
        PackFloat => {
            let (single, double) = ((call.float(0) as f32).to_le_bytes(), real(call.float(0)).to_le_bytes());
            done(fill(call, 2, if call.int(1) == 4 { &single } else { &double }), Work::Simple, 0)
        }
        UnpackFloat => {
            let single =
                || f32::from_le_bytes(*call.text(0).first_chunk().expect("it has 4 bytes or 8")).into();
            done(real(call.text(0).try_into().map_or_else(|_| single(), f64::from_le_bytes)), Work::Simple, 0)
        }
        RoundTo => round(call, Rounding::Nearest),
        FloorTo => round(call, Rounding::Down),
        CeilTo => round(call, Rounding::Up),
        Pow => {
            let (base, exponent) = (call.float(0), call.float(1));
            done(real(float::power(base, exponent)), Work::Power, float::multiplications(exponent))
        }
        MultiplyModulo => {
            let product = i128::from(call.int(0)) * i128::from(call.int(1));
            done((product % i128::from(call.int(2))) as u64, Work::Simple, 0)
        }
        LargeSum => large::in_one_pass(call, |a, b| a + b),
        LargeDifference => large::in_one_pass(call, |a, b| a - b),
        LargeAnd => large::in_one_pass(call, |a, b| a & b),
        LargeOr => large::in_one_pass(call, |a, b| a | b),
        LargeXor => large::in_one_pass(call, |a, b| a ^ b),
        LargeShift => large::shift(call),
        LargeProduct => large::product(call),
        LargeQuotient => large::divide(call, |quotient, _| quotient),
        LargeModulo => large::divide(call, |_, rest| rest),
        LargeOrder => large::order(call),
        LargeBits => large::bit_length(call),
        LargeFloat => large::float(call),
        LargeText => large::text(call),
        Ldexp => math(libm::scalbn(call.float(0), call.int(1).clamp(-5000, 5000) as i32)),
        Sin => math(libm::sin(call.float(0))),
        Cos => math(libm::cos(call.float(0))),
        Tan => math(libm::tan(call.float(0))),
        Asin => math(libm::asin(call.float(0))),
        Acos => math(libm::acos(call.float(0))),
        Atan => math(libm::atan(call.float(0))),
        Sinh => math(libm::sinh(call.float(0))),
        Cosh => math(libm::cosh(call.float(0))),
        Tanh => math(libm::tanh(call.float(0))),
        Exp => math(libm::exp(call.float(0))),
        Log => math(libm::log(call.float(0))),
        Log2 => math(libm::log2(call.float(0))),
        Log10 => math(libm::log10(call.float(0))),
        Cbrt => math(libm::cbrt(call.float(0))),
        Erf => math(libm::erf(call.float(0))),
        Erfc => math(libm::erfc(call.float(0))),
        Asinh => math(libm::asinh(call.float(0))),
        Acosh => math(libm::acosh(call.float(0))),
        Atanh => math(libm::atanh(call.float(0))),
        Expm1 => math(libm::expm1(call.float(0))),
        Log1p => math(libm::log1p(call.float(0))),
        Tgamma => math(libm::tgamma(call.float(0))),
        Lgamma => math(libm::lgamma(call.float(0))),
        Atan2 => math(libm::atan2(call.float(0), call.float(1))),
        Hypot => math(libm::hypot(call.float(0), call.float(1))),
        Fmod => {
            let [dividend, divisor] = [0, 1].map(|operand| call.float(operand));
            let quotient_bits =
                float::stored_exponent(dividend).saturating_sub(float::stored_exponent(divisor));
            done(real(libm::fmod(dividend, divisor)), Work::Modulo, quotient_bits)
        }
    })
}

/// Moves slots within a row or a view of one. In a view, an index may be negative.
fn move_slots(call: &mut Call) -> Done {
    let first = i64::from(call.args[0] as u32 + FIELDS_OFFSET);
    let [to, from] = [1, 2].map(|operand| (first + 8 * call.int(operand)) as usize);
    let count = call.int(3) as usize;
    call.memory.copy_within(from..from + 8 * count, to);
    done(0, Work::Move, count)
}

fn round(call: &Call, rounding: Rounding) -> Done {
    let (value, places) = (call.float(0), call.int(1));
    let rounded = float::round(value, places, rounding);
    if places > float::MOST_SCALED_PLACES {
        // A large Float has too few places to be written out, and a small one has many digits.
        let more = if value != 0.0 && value.abs() < 1.0 { float::distance_from_1(value) } else { 0 };
        return done(real(rounded), Work::Digits, float::EXPANDED_DIGITS + more);
    }
    done(real(rounded), Work::Round, 0)
}

/// Writes text to a descriptor. If the last operand is set, it also ends the line unless the text does.
fn write(call: &Call, outside: &mut Outside) -> Done {
    let descriptor = call.int(0) as u32;
    let text = &call.memory[call.row(1)][..call.int(2) as usize];
    outside.write(descriptor, text);
    if call.args[3] as u32 != 0 && !text.ends_with(b"\n") {
        outside.write(descriptor, b"\n");
    }
    done(0, Work::Output, text.len())
}

/// Changes text to upper or lower case. Bytes that are not UTF-8 stay as they are.
fn recase(call: &mut Call) -> Done {
    let upper = call.args[2] as u32 != 0;
    let mut changed = Vec::new();
    for chunk in call.text(0).utf8_chunks() {
        let valid = chunk.valid();
        // By character, because Ruby has no rule for a sigma at the end of a word.
        let text =
            if upper { valid.to_uppercase() } else { valid.chars().flat_map(char::to_lowercase).collect() };
        changed.extend(text.bytes().chain(chunk.invalid().iter().copied()));
    }
    done(fill(call, 3, &changed), Work::Recase, call.text(0).len())
}

/// A Float as a result. Machines disagree on the bits of a NaN, so there is only one.
fn real(value: f64) -> u64 {
    if value.is_nan() { f64::NAN } else { value }.to_bits()
}

fn string(call: &Call) -> String {
    String::from_utf8_lossy(call.text(0)).into_owned()
}

fn fill(call: &mut Call, operand: usize, text: &[u8]) -> u64 {
    let row = call.row(operand);
    call.memory[row][..text.len()].copy_from_slice(text);
    text.len() as u64
}
