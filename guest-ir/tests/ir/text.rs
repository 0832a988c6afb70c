//! The text form reads back what it prints, and refuses bad input with a place and a cause.

use inlab_guest_ir::ir::Module;
use inlab_guest_ir::params::Params;
use inlab_guest_ir::text::parse;

use crate::{filetests, generate, seeds};

/// Every kind of declaration, and the operations that no other test has.
const EVERYTHING: &str = r#"version 1
type unary (i32) -> i32
type base () distinct
type derived () distinct sub base
tag thrown unary
operator i32x4.splat (i32) -> v128 = "\fd\11"
table wide 1 of ref.null.sig1 by i64
memory 1 max 2
table functions 2
global pointer mut i32 = 1024
global supplied f64
global lanes v128 = "sixteen bytes..."
global callee funcref = @twice
data greeting at 16 "a\"b\\\n\00é; not a comment"
data passive ""
elem entries at functions 0 [@twice, null]
import @write(i32, i64) -> i32 = "env" "write"
opaque @vector named "simd<4>::add (fast)"() = "SIMD"
export "double it" @twice
start @vector
func @twice(x: i32) -> i32 {
  inlined frame1 @write site4 at 12
  inlined frame2 @twice site0 at frame1 13
  p = global_get pointer at frame2 14
  narrow = load i64.s16+8 p
  store i32.u8 p, x at 15
  nan: f32 = const 0x7fa00001
  tiny: f64 = const -5e-324
  low: f64 = const -inf
  memory_init passive 0, 0, 0
  reference = ref_func @twice
  table_set functions 1, reference
  permuted = bitpermute64_be narrow, p, 4
  y = call_indirect functions unary x, 0
  switch y, a weight 0, b(nan), a
a:
  tail_call @twice y
b(z: f32):
  unreachable
}
func @modern type derived () {
  lanes = wasm i32x4.splat pure 7
  maybe = table_get wide 0
  callee = narrow ref.sig1 maybe
  call_ref base callee
  catch returned, ours, others
returned:
  tail_call_ref base callee
ours:
  payload, unused = caught_tag thrown
  throw thrown payload
  unreachable
others:
  exception = caught_any
  rethrow exception
  unreachable
}
"#;

fn compacted(mut module: Module) -> Module {
    module.edit_bodies(|function| function.compact());
    module
}

fn samples() -> Vec<String> {
    filetests::files().into_iter().map(|(_, text)| text).chain([EVERYTHING.into()]).collect()
}

#[test]
fn what_is_printed_reads_back_the_same() {
    for source in samples().into_iter().chain(seeds(20).map(generate::function)) {
        let mut module = compacted(parse(&source).unwrap());
        for _before_and_after in 0..2 {
            let printed = module.to_string();
            let read = parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
            assert!(read == module, "this reads back differently:\n{printed}\n{read}");
            module.edit_bodies(|function| crate::optimize(function, &Params::default()));
        }
    }
}

#[test]
fn a_byte_order_mark_and_other_line_ends_change_nothing() {
    assert_eq!(parse(&EVERYTHING.replace('\n', "\r")), parse(EVERYTHING));
    assert_eq!(parse(&format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"))), parse(EVERYTHING));
}

#[test]
fn errors_give_the_place_and_the_cause() {
    let cases = [
        ("y = ad x, 1", "2:5: there is no operation called `ad`"),
        ("y = add x, z\nreturn", "2:12: there is no value called `z`"),
        ("y = add x, 4294967296\nreturn", "2:12: `4294967296` is not a constant of i32"),
        ("y = add x, t\nreturn", "2:5: the operand `t` is tagged, not i32"),
        ("y = add x\nreturn", "2:5: expected 2 operands, found 1"),
        ("x = const 1", "2:1: `x` is defined twice"),
        ("y = load i32 x\nreturn", "2:5: the module has no memory"),
        ("y = const 1", "3:1: the block before this needs a terminator, such as `jump` or `return`"),
        ("jump a\na(y: i32):\nreturn", "2:1: for `a`, expected 1 argument, found 0"),
        ("entry:\njump entry(x, t)", "3:1: no edge may lead to the entry"),
        (
            "branch x, a, b\na:\ny = eqz x\njump b\nb:\neqz y\nreturn",
            "7:1: `y` is not defined on every path to this use",
        ),
        (
            "r = send sel1 t\ncatch a, b\na:\nreturn\nb:\ncaught\nunwind r, r",
            "8:1: `r` does not exist if its call unwinds",
        ),
        ("send sel1 t\ncatch a, a\na:\nreturn", "3:1: the landing block `a` must start with `caught`"),
        ("guard_true class x\nreturn", "2:1: it needs a state"),
        ("v = virtual Slots\nwords v\nreturn", "3:1: only states and snapshots may use the virtual `v`"),
        (
            "v = virtual Slots\ns = state @f 0 v\ndeopt class s",
            "4:1: the state reaches the virtual `v`, which has no snapshot",
        ),
    ];
    for (body, expected) in cases {
        let error = parse(&format!("func @f(x: i32, t: tagged) {{\n{body}\n}}")).unwrap_err();
        assert_eq!(error.to_string(), expected);
    }
    assert_eq!(
        parse("version 2").unwrap_err().to_string(),
        "1:1: this is version 2, and inlab reads up to 1"
    );
}

#[test]
fn mangled_text_never_panics_and_what_is_accepted_can_be_optimised() {
    let samples: Vec<String> =
        samples().iter().map(|text| text.split("; optimised").next().unwrap().into()).collect();
    let mut accepted = 0;
    for seed in seeds(1500) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pieces: Vec<_> =
            samples[random.usize(..samples.len())].split_inclusive([' ', '\n', '(', ',']).collect();
        for _ in 0..random.u8(1..4) {
            let (place, other) = (random.usize(..pieces.len()), pieces[random.usize(..pieces.len())]);
            let odd =
                ["", "\n", "\"", "}", "é", "4294967295 ", "-", "state ", "@fn9 ", "table7 ", "\0", "at "];
            pieces[place] = if random.bool() { other } else { odd[random.usize(..odd.len())] };
        }
        let Ok(module) = parse(&pieces.concat()) else { continue };
        accepted += 1;
        module.bodies().for_each(|mut function| crate::optimize(&mut function, &Params::default()));
    }
    assert!(accepted > 50, "only {accepted} texts got past the parser");
}
