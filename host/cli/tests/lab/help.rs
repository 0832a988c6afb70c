//! What every command has in common: help, completions, and manners towards pipes.

use std::fs;
use std::path::Path;

use crate::{Bench, SIZES, STEPS};

fn commands(bench: &Bench) -> Vec<String> {
    let help = bench.succeed("--help");
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    listed.map(|line| line.split_whitespace().next().unwrap().into()).filter(|name| name != "help").collect()
}

/// Gives the bench small files with the names, functions and columns that the examples use.
fn furnish(bench: &Bench) {
    let module = r#"(module (memory (export "memory") 1)
        (func $compress (param i32) (result i32) (i32.mul (local.get 0) (local.get 0)))
        (func (export "fib") (param i32) (result i32) (call $compress (local.get 0)))
        (func (export "_start") (export "bench") (i32.store (i32.const 0) (call $compress (i32.const 7)))))"#;
    bench.write("fib.wat", module);
    for name in ["lz.wasm", "library.wasm"] {
        bench.succeed(&format!("emit fib.wat --format wasm --set opt.enabled=false -o {name}"));
    }
    bench.write("sum.rb", "def sum_below(n) = n * (n - 1) / 2\nsum_below(9)\n");
    bench.write("mine.wat", r#"(module (func (export "priority") (result f64) (f64.const 1)))"#);
    let short = SIZES.replace("0..55:5", "0,50");
    bench.write("big.toml", &short);
    bench.write("programs.toml", crate::learning::PROGRAMS);
    for name in ["thresholds", "policies"] {
        bench.write(&format!("experiments/{name}.toml"), short.replace("steps.wat", "../steps.wat"));
    }
}

#[test]
fn every_example_in_the_help_runs() {
    let bench = Bench::new();
    furnish(&bench);
    // `plot` and `table` come first, and read the stored results that a sweep will then replace.
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results");
    for file in ["thresholds/results.csv", "thresholds/no-inlining.csv", "policies/results.csv"] {
        bench.write(&format!("results/{file}"), fs::read(stored.join(file)).unwrap());
    }
    let mut commands = commands(&bench);
    commands.sort_by_key(|command| command != "plot" && command != "table");
    for help in commands.iter().map(|command| format!("{command} --help")).chain(["--help".into()]) {
        let text = bench.succeed(&help);
        let examples =
            text.split_once("Examples:\n").expect(&help).1.lines().flat_map(|line| line.split("&&"));
        for example in examples {
            // What a shell would do with the output is left out.
            let line =
                example.split_once("inlab ").expect(example).1.split(['|', '>', ')']).next().unwrap().trim();
            match line.split(' ').next().unwrap() {
                // It does not end, and has a test of its own.
                "serve" => {}
                // The whole starter has one too, and takes long.
                "sweep" if line.contains("study/") => assert!(bench.path(&line["sweep ".len()..]).exists()),
                command => {
                    if command == "new" {
                        fs::remove_dir_all(bench.path("study")).ok();
                    }
                    let said = bench.succeed(line);
                    assert!(!said.contains("warning:") && !said.contains('\u{1b}'), "{line}: {said}");
                }
            }
        }
    }
}

#[test]
fn completions_know_every_command_and_the_values_of_options() {
    let bench = Bench::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = bench.succeed(&format!("completions {shell}"));
        assert!(commands(&bench).iter().all(|command| script.contains(command)), "{shell}");
        assert!(script.contains("check-flips"), "{shell}");
        assert!(script.contains("method-stats") || ["elvish", "powershell"].contains(&shell), "{shell}");
    }
}

#[test]
fn a_closed_pipe_costs_neither_a_message_nor_a_file_nor_the_status() {
    let bench = Bench::new();
    bench.write("loud.rb", "loop { puts 1 }");
    let closed = || std::io::pipe().unwrap().1;
    let sweep = "sweep steps.wat --invoke divide --set policy.ignored=1 --vary arg.n=0,5 --out out -- {n}";
    let ended = bench.command(sweep).stdout(closed()).stderr(closed()).status().unwrap();
    assert_eq!(ended.code(), Some(1));
    let with_program = [
        "run --quiet",
        "explain",
        "diff --b inline.budget=0 --all",
        "emit",
        "search --evaluations 2",
        "time",
    ];
    let others =
        ["--help", "params", "completions bash", "new study", "plot out", "run loud.rb", "sweep sizes.toml"];
    for line in with_program
        .map(|command| format!("{command} {STEPS} -- 5"))
        .into_iter()
        .chain(others.map(String::from))
    {
        let output = bench.command(&line).stdout(closed()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
    assert!(bench.path("out/plot.png").exists() && bench.path("results/sizes/report.html").exists());
}
