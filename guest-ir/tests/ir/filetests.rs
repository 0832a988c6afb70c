//! Runs the optimiser on each file in `tests/filetests`, and compares its output with the file's last comment.
//!
//! `INLAB_BLESS=1` rewrites those comments. The runtime's tests also run each file that exports `main`.

use std::fs;
use std::path::{Path, PathBuf};

use inlab_guest_ir::ir::Body;
use inlab_guest_ir::params::Params;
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

/// The functions of `input` after the optimiser, as comments.
fn optimised(path: &Path, input: &str, params: &Params) -> String {
    let module = parse(input).unwrap_or_else(|error| panic!("{}:{error}", path.display()));
    let mut text = String::new();
    for declaration in module.functions.values() {
        if let Body::Ir(function) = &declaration.body {
            let mut function = function.clone();
            passes::optimize(&mut function, params, &mut ());
            verify(&function, Some(&module)).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            text += &format!("{:#}", Printer::new(&module).function(&function));
        }
    }
    text.lines().map(|line| format!("; {line}\n")).collect()
}

#[test]
fn each_file_optimises_as_it_says() {
    for (path, text) in files() {
        let (input, expected) = text.split_once(MARKER).unwrap_or((&text, ""));
        let found = optimised(&path, input, &Params::default());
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
    let usual = all(&Params::default());
    for pass in
        "fold gvn dce cfg parameters unbox thread loads escape licm ranges rotate states sink".split(' ')
    {
        let mut params = Params::default();
        params.set(&format!("opt.{pass}"), "false").unwrap();
        assert!(all(&params) != usual, "no file test needs {pass}");
    }
}
