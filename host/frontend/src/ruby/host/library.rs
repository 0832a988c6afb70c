//! The host calls of the core library: output, the clock, ending the program, `Math`, Floats as text, and
//! comparing and searching long Strings.

use memchr::memmem;

use super::call::Rep::{Any, Bool, Float, Int};
use super::call::{Call, Halt, HostCall, Rep};
use super::float::{self, Rounding};

type Run = fn(&mut Call) -> Result<u64, Halt>;

/// A call that reads or changes more than its operands.
const fn effect(name: &'static str, params: &'static [Rep], result: Rep, run: Run) -> HostCall {
    HostCall { name, params, result, pure: false, run }
}

/// A call whose result depends on its operands alone.
const fn pure(name: &'static str, params: &'static [Rep], result: Rep, run: Run) -> HostCall {
    HostCall { name, params, result, pure: true, run }
}

/// A function of libm, which gives the same bits on every machine, under its own name.
macro_rules! math {
    ($name:ident(x)) => {
        pure(stringify!($name), &[Float], Float, |call| real(libm::$name(call.float(0))))
    };
    ($name:ident(x, y)) => {
        pure(stringify!($name), &[Float, Float], Float, |call| {
            real(libm::$name(call.float(0), call.float(1)))
        })
    };
}

/// Text is passed as a row of bytes and a size. It is given back by filling a row that the caller made large
/// enough; the result is then its size.
pub(super) const CALLS: &[HostCall] = &[
    effect("write", &[Int, Any, Int, Bool], Int, write),
    effect("now", &[], Int, |call| Ok(call.system.now())),
    effect("exit", &[Int], Int, |call| Err(Halt::Exit(call.int(0) as i32))),
    effect("uncaught", &[Any, Int], Int, |call| Err(Halt::Uncaught(string(call)))),
    effect("unsupported", &[Any, Int], Int, |call| {
        Err(Halt::Unsupported(format!("{} is not supported", string(call))))
    }),
    effect("limit", &[Any, Int], Int, |call| Err(Halt::Limit(string(call)))),
    effect("compare", &[Any, Int, Any, Int], Int, |call| Ok(call.text(0).cmp(call.text(2)) as i64 as u64)),
    effect("find", &[Any, Int, Any, Int], Int, |call| index(memmem::find(call.text(0), call.text(2)))),
    effect("find_last", &[Any, Int, Any, Int], Int, |call| index(memmem::rfind(call.text(0), call.text(2)))),
    effect("hash", &[Any, Int], Int, |call| Ok(hash(call.text(0)))),
    effect("is_ascii", &[Any, Int], Bool, |call| Ok(call.text(0).is_ascii().into())),
    effect("recase", &[Any, Int, Bool, Any], Int, recase),
    effect("float_text", &[Float, Any], Int, |call| {
        fill(call, 1, float::shortest(call.float(0), &mut ryu::Buffer::new()).as_bytes())
    }),
    effect("format_float", &[Float, Int, Int, Any], Int, |call| {
        let text = float::format(call.float(0), call.int(1) as u8, call.int(2) as usize);
        fill(call, 3, text.as_bytes())
    }),
    effect("parse_float", &[Any, Int], Float, |call| real(float::parse(call.text(0)).value)),
    effect("is_float", &[Any, Int], Bool, |call| Ok(float::parse(call.text(0)).is_whole_text.into())),
    pure("round_to", &[Float, Int], Float, |call| {
        real(float::round(call.float(0), call.int(1), Rounding::Nearest))
    }),
    pure("floor_to", &[Float, Int], Float, |call| {
        real(float::round(call.float(0), call.int(1), Rounding::Down))
    }),
    pure("ceil_to", &[Float, Int], Float, |call| {
        real(float::round(call.float(0), call.int(1), Rounding::Up))
    }),
    pure("pow", &[Float, Float], Float, |call| real(float::power(call.float(0), call.float(1)))),
    effect("multiply_modulo", &[Int, Int, Int], Int, |call| {
        Ok((i128::from(call.int(0)) * i128::from(call.int(1)) % i128::from(call.int(2))) as u64)
    }),
    math!(sin(x)),
    math!(cos(x)),
    math!(tan(x)),
    math!(asin(x)),
    math!(acos(x)),
    math!(atan(x)),
    math!(sinh(x)),
    math!(cosh(x)),
    math!(tanh(x)),
    math!(exp(x)),
    math!(log(x)),
    math!(log2(x)),
    math!(log10(x)),
    math!(cbrt(x)),
    math!(erf(x)),
    math!(atan2(x, y)),
    math!(hypot(x, y)),
    math!(fmod(x, y)),
];

/// Writes text to a descriptor. If the last operand is set, it also ends the line unless the text does.
fn write(call: &mut Call) -> Result<u64, Halt> {
    let descriptor = call.int(0) as u32;
    let text = &call.memory[call.row(1)][..call.int(2) as usize];
    call.system.write(descriptor, text);
    if call.args[3] as u32 != 0 && !text.ends_with(b"\n") {
        call.system.write(descriptor, b"\n");
    }
    Ok(0)
}

/// Changes text to upper or lower case. Bytes that are not UTF-8 stay as they are.
fn recase(call: &mut Call) -> Result<u64, Halt> {
    let upper = call.args[2] as u32 != 0;
    let mut changed = Vec::new();
    for chunk in call.text(0).utf8_chunks() {
        let valid = chunk.valid();
        // By character, because Ruby has no rule for a sigma at the end of a word.
        let text =
            if upper { valid.to_uppercase() } else { valid.chars().flat_map(char::to_lowercase).collect() };
        changed.extend(text.bytes().chain(chunk.invalid().iter().copied()));
    }
    fill(call, 3, &changed)
}

/// A hash code of 62 bits. It decides how long lookups take, so unlike a library's it must not depend on the machine.
fn hash(text: &[u8]) -> u64 {
    let mix = |code: u64, word: u64| (code.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (words, rest) = text.as_chunks();
    let words = words.iter().map(|&word| u64::from_le_bytes(word));
    words.chain(rest.iter().map(|&byte| byte.into())).fold(text.len() as u64, mix) >> 2
}

/// Where something was found, or -1.
fn index(found: Option<usize>) -> Result<u64, Halt> {
    Ok(found.map_or(u64::MAX, |index| index as u64))
}

/// A Float as a result. Machines disagree on the bits of a NaN, so there is only one.
fn real(value: f64) -> Result<u64, Halt> {
    Ok(if value.is_nan() { f64::NAN } else { value }.to_bits())
}

fn string(call: &Call) -> String {
    String::from_utf8_lossy(call.text(0)).into_owned()
}

fn fill(call: &mut Call, operand: usize, text: &[u8]) -> Result<u64, Halt> {
    let row = call.row(operand);
    call.memory[row][..text.len()].copy_from_slice(text);
    Ok(text.len() as u64)
}
