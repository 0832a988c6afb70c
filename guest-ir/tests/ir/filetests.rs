//! Runs the optimiser on each file in `tests/filetests`, and compares its output with the file's last comment.
//!
//! A file named `splice-*` shows the splice alone on its first function. One named `linear-*` shows the optimiser of
//! Wasm on its first function, with each value of `opt.assume`. One named `hot-*` shows that optimiser with all of
//! the function taken to be hot.
//!
//! `INLAB_BLESS=1` rewrites those comments. The runtime's tests also run each file that exports `main`.

use std::fs;
use std::path::{Path, PathBuf};

use inlab_guest_ir::analysis::CallGraph;
use inlab_guest_ir::inline::{self, Call};
use inlab_guest_ir::ir::{Function, Module};
use inlab_guest_ir::params::{Assume, Params};
use inlab_guest_ir::passes::hot::Price;
use inlab_guest_ir::passes::linear::Surroundings;
use inlab_guest_ir::text::{Printer, parse};
use inlab_guest_ir::{passes, verify::verify};

const MARKER: &str = "; optimised:\n";

/// Every file test, with its text.
pub fn files() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The settings with no pass left out.
fn every_pass() -> Params {
    Params { opt_unswitch: true, opt_unroll: true, opt_bulk: true, ..Params::default() }
}

/// What the file's part of the compiler makes of `input`, as comments.
fn optimised(path: &Path, input: &str, params: &Params) -> String {
    let module = parse(input).unwrap_or_else(|error| panic!("{}:{error}", path.display()));
    let printer = Printer::new(&module);
    let changed = |mut function: Function, change: &dyn Fn(&mut Function)| {
        change(&mut function);
        verify(&function, Some(&module)).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        function
    };
    let mut bodies = module.bodies();
    let text: String = match path.file_name().unwrap().to_str().unwrap().split('-').next() {
        Some("splice") => {
            printer.function(&changed(bodies.next().unwrap(), &|first| splice(first, &module))).to_string()
        }
        Some("linear") => {
            let body = |id| module.body(id);
            let (first, graph) = (bodies.next().unwrap(), CallGraph::new(&module, &body, &[]));
            let under = |(name, assume)| {
                let surroundings = Surroundings::new(&module, &body, &graph, assume, |_| true);
                let optimize = |first: &mut Function| {
                    passes::simplify(first, params);
                    passes::optimize_wasm(first, &surroundings, None, params, &mut ());
                };
                format!("; opt.assume={name}\n{:#}", printer.function(&changed(first.clone(), &optimize)))
            };
            [("nothing", Assume::Nothing), ("stack", Assume::Stack)].map(under).concat()
        }
        Some("hot") => {
            let price = Some(Price(0.0));
            let optimize = |first: &mut Function| {
                passes::simplify(first, params);
                passes::optimize_wasm(first, &Surroundings::default(), price, params, &mut ())
            };
            format!("{:#}", printer.function(&changed(bodies.next().unwrap(), &optimize)))
        }
        _ => {
            let optimize = |function: &mut Function| crate::optimize(function, params);
            bodies.map(|old| format!("{:#}", printer.function(&changed(old, &optimize)))).collect()
        }
    };
    text.lines().map(|line| format!("; {line}\n")).collect()
}

/// Inlines each direct call of `function` once, and cleans nothing up.
fn splice(function: &mut Function, module: &Module) {
    for call in Call::all_in(function, &function.reverse_postorder()).iter().rev() {
        if let Some(callee) = call.callee.and_then(|id| module.body(id)) {
            let gap = inline::split(function, call.block, call.index(function));
            inline::clone_into(function, &gap, call.site, &callee);
        }
    }
    function.compact();
}

#[test]
fn each_file_optimises_as_it_says() {
    for (path, text) in files() {
        let (input, expected) = text.split_once(MARKER).unwrap_or((&text, ""));
        let found = optimised(&path, input, &every_pass());
        if std::env::var_os("INLAB_BLESS").is_some() {
            fs::write(&path, format!("{}\n\n{MARKER}{found}", input.trim_end())).unwrap();
        } else {
            assert!(
                found == expected,
                "{} now gives this; INLAB_BLESS=1 accepts it:\n{found}",
                path.display()
            );
        }
    }
}

#[test]
fn each_pass_can_be_switched_off_and_is_missed() {
    let files = files();
    let all =
        |params: &Params| files.iter().map(|(path, text)| optimised(path, text, params)).collect::<String>();
    let usual = all(&every_pass());
    for pass in
        "fold gvn dce cfg parameters unbox thread loads escape licm ranges rotate states sink memory slots frames offsets \
         switches tails unswitch unroll bulk".split(' ')
    {
        let mut params = every_pass();
        params.set(&format!("opt.{pass}"), "false").unwrap();
        assert!(all(&params) != usual, "no file test needs {pass}");
    }
}
