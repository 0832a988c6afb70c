//! Arithmetic on Integers beyond 63 bits.
//!
//! A large Integer has two fields: its number of words, which is negative if the Integer is, and a row with those words,
//! lowest first. An operand may also be a small Integer. The caller makes an object with room for the result, and gets it
//! back unless the result is small.

use inlab_frontend::ruby::Call;
use inlab_guest_ir::word::{self, FIELDS_OFFSET};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::ToPrimitive;

use super::{Done, done, fill, real};
use crate::machine::Work;

/// Reading a word, working on it and writing it takes as long as so many steps of a long multiplication.
const STEPS_PER_WORD: usize = 3;
/// Factors of up to so many words are multiplied as at school, and longer ones by Karatsuba's method or better.
const SCHOOL_WORDS: usize = 32;
/// A step of a division takes as long as so many of a multiplication.
const DIVISION_WEIGHT: usize = 3;
/// Working out the digits of a word takes so many steps.
const STEPS_TO_PRINT_A_WORD: usize = 40;

fn read(call: &Call, operand: usize) -> BigInt {
    let value = call.args[operand];
    if word::immediate_class(value).is_some() {
        return word::to_int(value).into();
    }
    let size = word::to_int(call.field(value, 0));
    let digits = &call.memory[first_digit(call, value)..][..8 * size.unsigned_abs() as usize];
    let digits = digits.as_chunks().0.iter().map(|&digit| u32::from_le_bytes(digit));
    BigInt::new(if size < 0 { Sign::Minus } else { Sign::Plus }, digits.collect())
}

fn first_digit(call: &Call, object: u64) -> usize {
    (call.field(object, 1) as u32 + FIELDS_OFFSET) as usize
}

fn words(value: &BigInt) -> usize {
    value.iter_u64_digits().len()
}

/// Gives `result`, in the object that is the third operand if it is large.
fn give(call: &mut Call, result: &BigInt, steps: usize) -> Done {
    if let Some(small @ word::INT_MIN..=word::INT_MAX) = result.to_i64() {
        return done(word::from_int(small), Work::Large, steps);
    }
    let (object, size) = (call.args[2], words(result) as i64);
    let first = first_digit(call, object);
    for (place, digit) in call.memory[first..].as_chunks_mut().0.iter_mut().zip(result.iter_u64_digits()) {
        *place = digit.to_le_bytes();
    }
    let size = word::from_int(if result.sign() == Sign::Minus { -size } else { size });
    call.memory[(object as u32 + FIELDS_OFFSET) as usize..][..8].copy_from_slice(&size.to_le_bytes());
    done(object, Work::Large, steps)
}

fn steps_to_multiply(a: usize, b: usize) -> usize {
    let (mut shorter, mut steps) = (a.min(b), a.max(b));
    // Karatsuba's method makes three products of half the length, where the school's makes four.
    while shorter > SCHOOL_WORDS {
        (shorter, steps) = (shorter / 2, steps * 3 / 2);
    }
    steps * shorter + STEPS_PER_WORD * (a + b)
}

pub(super) fn in_one_pass(call: &mut Call, operation: fn(BigInt, BigInt) -> BigInt) -> Done {
    let (a, b) = (read(call, 0), read(call, 1));
    let steps = STEPS_PER_WORD * words(&a).max(words(&b));
    give(call, &operation(a, b), steps)
}

/// Shifts left by a small count, or right by a negative one.
pub(super) fn shift(call: &mut Call) -> Done {
    let (value, count) = (read(call, 0), call.int(1));
    let steps = STEPS_PER_WORD * (words(&value) + count.max(0) as usize / 64);
    give(call, &if count < 0 { value >> count.unsigned_abs() } else { value << count }, steps)
}

pub(super) fn product(call: &mut Call) -> Done {
    let (a, b) = (read(call, 0), read(call, 1));
    let steps = steps_to_multiply(words(&a), words(&b));
    give(call, &(a * b), steps)
}

/// Divides, rounding down. `choose` is given the quotient and the rest.
pub(super) fn divide(call: &mut Call, choose: fn(BigInt, BigInt) -> BigInt) -> Done {
    let (a, b) = (read(call, 0), read(call, 1));
    let steps = DIVISION_WEIGHT * steps_to_multiply(words(&a).saturating_sub(words(&b)) + 1, words(&b));
    let (quotient, rest) = a.div_mod_floor(&b);
    give(call, &choose(quotient, rest), steps)
}

pub(super) fn order(call: &Call) -> Done {
    let (a, b) = (read(call, 0), read(call, 1));
    done(a.cmp(&b) as i64 as u64, Work::Large, words(&a) + words(&b))
}

pub(super) fn bit_length(call: &Call) -> Done {
    let value = read(call, 0);
    let steps = words(&value);
    done(if value.sign() == Sign::Minus { !value } else { value }.bits(), Work::Large, steps)
}

pub(super) fn float(call: &Call) -> Done {
    let value = read(call, 0);
    done(real(value.to_f64().expect("what is too large becomes an infinity")), Work::Large, words(&value))
}

/// Writes the digits in a radix to a row, and gives their number.
pub(super) fn text(call: &mut Call) -> Done {
    let (value, radix) = (read(call, 0), call.int(1) as u32);
    let size = words(&value);
    let dividing = if radix.is_power_of_two() { 0 } else { DIVISION_WEIGHT * steps_to_multiply(size, size) };
    done(
        fill(call, 2, value.to_str_radix(radix).as_bytes()),
        Work::Large,
        dividing + STEPS_TO_PRINT_A_WORD * size,
    )
}
