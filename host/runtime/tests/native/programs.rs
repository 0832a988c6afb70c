//! Wasm programs that reach every corner of instruction selection. Each exports `main`, which gives integers, so
//! that scripts/check-native can run them as ELF files too.

use std::fmt::Write;

use inlab_guest_ir::ir::Permutation;

/// Numbers at the edges of the immediates, masks and divisors that the back ends treat apart.
#[rustfmt::skip]
const INTEGERS: [i64; 34] = [
    0, 1, -1, 2, 3, 5, 7, -7, 10, 31, 32, 63, 127, -128, 255, 256, 0x7FF0, 0x7FFF, -0x8000, 0xFFFF, 0x1_0000, 1_000_003,
    0x7FFF_FFFF, -0x8000_0000, 0x8000_0000, 0xFFFF_FFFF, 0x1_0000_0000, 0xFFFF_0000_0000, -0x5_0001,
    0x1234_5678_9ABC_DEF1, -0x0FED_CBA9_8765_4321, i64::MAX, i64::MIN, i64::MIN + 1,
];

#[rustfmt::skip]
const FLOATS: [f64; INTEGERS.len()] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, -0.999, 1e-40, 5e-324, 1e38, 1e300, -1e300, 16777217.0,
    2147483520.0, 2147483647.5, 2147483648.0, -2147483648.0, -2147483648.5, -2147483649.0, 4294967295.5, 4294967296.0,
    9.223372036854775e18, 9.223372036854776e18, -9.223372036854776e18, 1.3e19, 1.8446744073709552e19,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN,
];

const TYPES: [&str; 4] = ["i32", "i64", "f32", "f64"];
const INTEGER_TESTS: &str = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_TESTS: &str = "eq ne lt gt le ge";

/// Code that adds a value of type `ty` to the hash.
fn note(ty: &str, value: &str) -> String {
    let word = match ty {
        "i32" => format!("(i64.extend_i32_u {value})"),
        "f32" => format!("(i64.extend_i32_u (i32.reinterpret_f32 {value}))"),
        "f64" => format!("(i64.reinterpret_f64 {value})"),
        _ => value.into(),
    };
    format!("(call $note {word})")
}

/// Code that uses a comparison as a value, to select, and to branch.
fn note_test(ty: &str, test: &str) -> String {
    let branch = format!("(if (i32.eqz {test}) (then (call $note (i64.const 1))))");
    note("i32", test) + &note(ty, &format!("(select (local.get $a) (local.get $b) {test})")) + &branch
}

/// Pieces of code over `$a` and `$b`, which lie at `$p` and `$q` too. Each is to be run on pairs of operands.
fn cases(ty: &str) -> Vec<String> {
    let (a, b, is_float) = ("(local.get $a)", "(local.get $b)", ty.starts_with('f'));
    let (loaded_a, loaded_b) = (format!("({ty}.load (local.get $p))"), format!("({ty}.load (local.get $q))"));
    let constants: Vec<String> = match ty {
        "i32" => INTEGERS.iter().map(|&number| format!("(i32.const {})", number as i32)).collect(),
        "i64" => INTEGERS.iter().map(|number| format!("(i64.const {number})")).collect(),
        _ => {
            ["0", "-0", "1.5", "-inf", "nan"].iter().map(|number| format!("({ty}.const {number})")).collect()
        }
    };
    let mut pairs = vec![(a, b), (a, a), (&loaded_a, b), (a, &loaded_b)];
    pairs.extend(constants.iter().map(|constant| (a, constant.as_str())));
    pairs.extend(constants.iter().step_by(6).map(|constant| (constant.as_str(), b)));
    let on_pairs =
        |code: &dyn Fn(&str, &str) -> String| pairs.iter().map(|(x, y)| code(x, y)).collect::<String>();

    let mut cases = Vec::new();
    let binary = if is_float {
        "add sub mul div min max copysign"
    } else {
        "add sub mul and or xor shl shr_s shr_u rotl rotr"
    };
    cases.extend(binary.split(' ').map(|op| on_pairs(&|x, y| note(ty, &format!("({ty}.{op} {x} {y})")))));
    let tests = if is_float { FLOAT_TESTS } else { INTEGER_TESTS };
    cases.extend(tests.split(' ').map(|op| on_pairs(&|x, y| note_test(ty, &format!("({ty}.{op} {x} {y})")))));
    let unary = if is_float {
        "abs neg sqrt ceil floor trunc nearest"
    } else {
        "clz ctz popcnt extend8_s extend16_s"
    };
    cases.extend(unary.split(' ').map(|op| note(ty, &format!("({ty}.{op} {a})"))));
    for to in TYPES {
        let conversions = match (to, ty) {
            ("i32", "i64") => "wrap_i64".into(),
            ("i64", "i32") => "extend_i32_s extend_i32_u".into(),
            ("i64", "i64") => "extend32_s load8_s load16_u load16_s load32_u load32_s".into(),
            ("f32", "f64") => "demote_f64".into(),
            ("f64", "f32") => "promote_f32".into(),
            ("i32" | "i64", _) if is_float => format!("trunc_sat_{ty}_s trunc_sat_{ty}_u"),
            ("f32" | "f64", _) if !is_float => format!("convert_{ty}_s convert_{ty}_u"),
            _ => continue,
        };
        let operand = |op: &str| if op.starts_with("load") { "(local.get $p)" } else { a };
        cases.push(
            conversions.split(' ').map(|op| note(to, &format!("({to}.{op} {})", operand(op)))).collect(),
        );
    }
    if is_float {
        return cases;
    }
    for op in ["div_s", "div_u", "rem_s", "rem_u"] {
        let divide = |x: &str, y: &str| {
            let safe = format!("({ty}.gt_u ({ty}.add {y} ({ty}.const 1)) ({ty}.const 1))");
            format!("(if {safe} (then {}))", note(ty, &format!("({ty}.{op} {x} {y})")))
        };
        cases.push(on_pairs(&divide));
    }
    cases.push(on_pairs(&|x, y| note_test(ty, &format!("({ty}.eqz ({ty}.and {x} {y}))"))));
    for (outer, inner, count) in [("and", "shl", 9), ("and", "shr_u", 27), ("add", "shl", 3)] {
        cases.push(on_pairs(&|x, y| {
            note(ty, &format!("({ty}.{outer} ({ty}.{inner} {x} ({ty}.const {count})) {y})"))
        }));
    }
    let cell = format!("({ty}.load offset=1000000 (i32.const 8))");
    let in_place =
        |_: &str, y: &str| format!("({ty}.store offset=1000000 (i32.const 8) ({ty}.sub {cell} {y}))");
    cases.push(on_pairs(&|x, y| in_place(x, y) + &note(ty, &cell)));
    cases
}

fn escaped(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|byte| format!("\\{byte:02x}")).collect()
}

/// Every operator on edge values, in registers, in memory and as constants. `main` takes how many partners each
/// value has, up to 34, and gives a hash for each case.
pub fn operators() -> String {
    let count = INTEGERS.len();
    let tables = [
        INTEGERS.map(|number| number as u64),
        INTEGERS.map(|number| number as u64),
        FLOATS.map(|number| (number as f32).to_bits().into()),
        FLOATS.map(f64::to_bits),
    ];
    let data = escaped(tables.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
    let (mut functions, mut calls, mut results) = (String::new(), String::new(), 0);
    for (number, ty) in TYPES.into_iter().enumerate() {
        for code in cases(ty) {
            let _ = write!(
                functions,
                "(func (param $p i32) (param $q i32) (local $a {ty}) (local $b {ty})
                   (local.set $a ({ty}.load (local.get $p))) (local.set $b ({ty}.load (local.get $q))) {code})\n"
            );
            let table = 8 * count * number;
            let _ = writeln!(
                calls,
                "(call $hash (i32.const {results}) (i32.const {table}) (local.get $partners))"
            );
            results += 1;
        }
    }
    let (entries, types) =
        ((0..results).map(|index| format!("{index} ")).collect::<String>(), "i64 ".repeat(results));
    format!(
        r#"(module (memory 16) (data (i32.const 0) "{data}") (global $hash (mut i64) (i64.const 0))
        {functions} (table funcref (elem {entries}))
        (func $note (param i64) (global.set $hash (i64.add (local.get 0)
          (i64.rotl (i64.mul (global.get $hash) (i64.const 0x9E3779B97F4A7C15)) (i64.const 29)))))
        (func $hash (param $case i32) (param $table i32) (param $partners i32) (result i64) (local $n i32)
          (global.set $hash (i64.const 1))
          (local.set $n (i32.mul (local.get $partners) (i32.const {count})))
          (loop $pairs
            (local.set $n (i32.sub (local.get $n) (i32.const 1)))
            (call_indirect (param i32 i32)
              (call $operand (local.get $table) (local.get $n))
              (call $operand (local.get $table) (i32.add (i32.mul (local.get $n) (i32.const 7))
                                                         (i32.div_u (local.get $n) (i32.const {count}))))
              (local.get $case))
            (br_if $pairs (local.get $n)))
          (global.get $hash))
        (func $operand (param i32 i32) (result i32)
          (i32.add (local.get 0) (i32.shl (i32.rem_u (local.get 1) (i32.const {count})) (i32.const 3))))
        (func (export "main") (param $partners i32) (result {types}) {calls}))"#
    )
}

/// Every variant of `bitpermute` at every length, constant and variable, against a plain loop. The indices are any
/// bytes, and end where memory does. `main` takes a number of rounds, and gives the checks made and those that failed.
pub fn permutations() -> String {
    let (mut imports, mut functions, mut calls) = (String::new(), String::new(), String::new());
    for (name, variant) in Permutation::ALL {
        let (ty, bits, big_endian) = (variant.ty(), variant.bits, u8::from(variant.big_endian));
        let _ = writeln!(
            imports,
            r#"(import "inlab" "{name}" (func ${name} (param {ty} i32 i32) (result {ty})))"#
        );
        let check = |length: &str| {
            let value = if bits == 64 { "(global.get $value)" } else { "(i32.wrap_i64 (global.get $value))" };
            let result = format!("(call ${name} {value} (global.get $indices) {length})");
            let result = if bits == 64 { result } else { format!("(i64.extend_i32_u {result})") };
            format!(
                "(call $prepare {length} (i32.const {bits})) (call $check {result} (i32.const {bits}) (i32.const {big_endian}))\n"
            )
        };
        let lengths = || (0..=i32::from(bits) + 1).chain([-1]).map(|length| format!("(i32.const {length})"));
        let constant: String = lengths().map(|length| check(&length)).collect();
        let variable: String = lengths().map(|length| format!("(call ${name}_variable {length})")).collect();
        let _ = writeln!(functions, "(func ${name}_variable (param i32) {})", check("(local.get 0)"));
        let _ = writeln!(functions, "(func ${name}_all {constant} {variable})");
        let _ = write!(calls, "(call ${name}_all)");
    }
    include_str!("permutations.wat")
        .replace("(;imports;)", &imports)
        .replace("(;functions;)", &functions)
        .replace("(;calls;)", &calls)
}
