//! Puts the page together: markup, style, script and data in one file that needs no other.

use inlab_guest_ir::params::Params;
use inlab_runtime::Run;
use serde_json::{Value, json};

use super::requests::CONTROLS;
use super::{View, curves};

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../assets/explorer/", $name))
    };
}

const SCRIPTS: [&str; 6] = [
    asset!("dom.js"),
    asset!("source.js"),
    asset!("charts.js"),
    asset!("graph.js"),
    asset!("tables.js"),
    asset!("main.js"),
];
const EXAMPLES: [(&str, &str); 3] = [
    ("Summing with a block", asset!("examples/blocks.rb")),
    ("Shapes: one site, three classes", asset!("examples/shapes.rb")),
    ("A guess that fails late", asset!("examples/surprise.rb")),
];
/// How many compilations an exported page opens up.
const OPENED_UNITS: usize = 3;

/// The page that `inlab explore` writes: `run` as it runs, and at a range of thresholds.
pub fn exported_page(run: &Run) -> anyhow::Result<String> {
    let view = View::new(run, 0..OPENED_UNITS)?;
    Ok(page(json!({ "view": view, "curves": curves::of(run, &|| true)? }), &run.params))
}

/// The page that `inlab serve` shows, which asks the server for all its runs.
pub fn served_page() -> String {
    let described = Params::describe();
    let controls = CONTROLS.iter().filter_map(|&(name, choices)| {
        let parameter = described.iter().find(|parameter| parameter.name == name)?;
        Some(json!({ "name": name, "value": parameter.default, "help": parameter.help, "choices": choices }))
    });
    page(json!({ "examples": EXAMPLES, "controls": controls.collect::<Value>() }), &Params::usual(true))
}

fn page(mut data: Value, params: &Params) -> String {
    data["threshold"] = params.inline_threshold.into();
    data["thresholds"] = json!(curves::thresholds(params.inline_threshold));
    // With no `<` in it, the data cannot end its element, whatever the program's text holds.
    let data = data.to_string().replace('<', "\\u003c");
    let (head, tail) =
        asset!("page.html").split_once("<!-- style -->").expect("the page has a place for its style");
    let (body, end) = tail.split_once("<!-- scripts -->").expect("the page has a place for its scripts");
    let (style, script) = (asset!("style.css"), SCRIPTS.concat());
    format!(
        "{head}<style>\n{style}</style>{body}<script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script>\n\"use strict\";\n{script}</script>{end}"
    )
}
