//! Searches a log with regex-lite.

use regex_lite::Regex;
use workloads::{Input, hash};

fn main() {
    let mut input = Input::from_args();
    let mut log = String::new();
    for _ in 0..8 * input.scale {
        let (month, day) = (1 + input.below(12), 1 + input.below(28));
        let (user, host, text) = (input.words(1), input.words(1), input.words(5));
        log += &format!("2020-{month:02}-{day:02} {user}@{host}.example {text} in {}ms\n", input.below(900));
    }
    for pattern in [r"\w+@\w+\.example", r"(?m)in \d{3}ms$", r"\b(?:th|sh|ch)[aeiou]\w*"] {
        println!("{pattern}: {}", Regex::new(pattern).expect("a valid pattern").find_iter(&log).count());
    }
    let date = Regex::new(r"(\d{4})-(\d\d)-(\d\d)").expect("a valid pattern");
    println!("hash {:08x}", hash(date.replace_all(&log, "$3/$2/$1").as_bytes()));
}
