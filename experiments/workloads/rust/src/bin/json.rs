//! Parses JSON with serde_json, walks the tree and prints it again.

use serde_json::Value;
use workloads::{Input, hash};

fn document(input: &mut Input, depth: usize) -> String {
    match input.below(if depth == 0 { 4 } else { 7 }) {
        0 => input.below(100_000).to_string(),
        1 => format!("-{}.{}", input.below(1000), input.below(100)),
        2 => format!("\"{}\\n\"", input.words(3)),
        3 => ["true", "false", "null"][input.below(3)].into(),
        4 => format!("[{}]", (0..4).map(|_| document(input, depth - 1)).collect::<Vec<_>>().join(", ")),
        _ => {
            let fields = (0..4).map(|_| format!("\"{}\": {}", input.words(1), document(input, depth - 1)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
    }
}

fn total(value: &Value) -> f64 {
    match value {
        Value::Array(items) => items.iter().map(total).sum(),
        Value::Object(fields) => fields.values().map(total).sum(),
        other => other.as_f64().unwrap_or(0.0),
    }
}

fn main() {
    let mut input = Input::from_args();
    let (mut sum, mut checksum) = (0.0, 0);
    for _ in 0..25 * input.scale {
        let value: Value = serde_json::from_str(&document(&mut input, 4)).expect("valid JSON");
        let pretty = serde_json::to_string_pretty(&value).expect("printable JSON");
        sum += total(&serde_json::from_str(&pretty).expect("valid JSON"));
        checksum ^= hash(pretty.as_bytes());
    }
    println!("sum {}, hash {checksum:08x}", sum as i64);
}
