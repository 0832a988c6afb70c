//! Turns Markdown into HTML with pulldown-cmark.

use pulldown_cmark::{Options, Parser, html};
use workloads::{Input, hash};

fn paragraph(input: &mut Input) -> String {
    let (a, b, c) = (input.words(6), input.words(2), input.words(9));
    match input.below(8) {
        0 => format!("## {b}"),
        1 => format!("- {a}\n- *{b}*\n  1. {c}"),
        2 => format!("> {a} **{b}**\n> {c}"),
        3 => format!("```\n{a} < {b}\n```"),
        4 => format!("| {b} | size |\n|---|--:|\n| {a} | {} |", input.below(1000)),
        5 => format!("{a} [{b}](notes/{}.html) {c}.", input.below(100)),
        _ => format!("{a} `{b}` &amp; _{b}_,\n{c}."),
    }
}

fn main() {
    let mut input = Input::from_args();
    let (mut length, mut checksum) = (0, 0);
    for _ in 0..2 * input.scale {
        let text = (0..50).map(|_| paragraph(&mut input)).collect::<Vec<_>>().join("\n\n");
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(&text, Options::ENABLE_TABLES));
        (length, checksum) = (length + page.len(), checksum ^ hash(page.as_bytes()));
    }
    println!("{length} bytes of HTML, hash {checksum:08x}");
}
