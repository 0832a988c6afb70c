//! Drawing stored results again.

use crate::Bench;

const RESULTS: &str = "\
workload,target,config,n,status,fuel,cycles,code_bytes
a,wasm,old,1,ok,100,,10
a,wasm,old,2,ok,80,,20
a,wasm,new,1,ok,50,,30
a,wasm,new,2,ok,90,,40
b,wasm,old,1,ok,1000,,10
b,wasm,old,2,ok,900,,20
b,wasm,new,1,ok,125,,30
b,wasm,new,2,ok,999,,40
c,wasm,old,1,ok,10,,10
c,wasm,old,2,ok,10,,10
c,wasm,new,1,wrong,,,
c,wasm,new,2,ok,1,,10
";

/// The lines of text in the plot that `options` make.
fn words(bench: &Bench, options: &str) -> Vec<String> {
    bench.succeed(&format!("plot results.csv {options} -o plot.svg"));
    bench.read("plot.svg").lines().filter(|line| !line.starts_with('<')).map(String::from).collect()
}

#[test]
fn each_kind_says_what_the_numbers_say() {
    let bench = Bench::new();
    bench.write("results.csv", RESULTS);
    for (options, expected) in [
        // The mean of 1/2 and 1/8; the workload that failed is left out.
        ("--x config --where n=1 --relative-to config=old", "0.25"),
        ("--x n --where workload=b --where config=old", "best at 2"),
        ("--x n --where workload=c", "failed"),
        ("--x n --kind heatmap --where workload=a", "best 50 at 1, new"),
        ("--x code_bytes", "frontier"),
    ] {
        let words = words(&bench, options);
        assert!(words.iter().any(|word| word == expected), "{options}: {words:?}");
    }
}

#[test]
fn a_table_from_a_spreadsheet_gives_the_same_picture() {
    let bench = Bench::new();
    bench.write("clean.csv", RESULTS);
    bench.write(
        "saved.csv",
        format!("\u{feff}{}", RESULTS.replace(',', ";").replace("1000", "1.000").replace('\n', ";;\r\n")),
    );
    let picture = |name: &str| {
        bench.succeed(&format!("plot {name}.csv --where workload=b -o {name}.png"));
        std::fs::read(bench.path(&format!("{name}.png"))).unwrap()
    };
    assert!(picture("clean") == picture("saved"));
}

#[test]
fn a_plot_that_cannot_be_drawn_says_why() {
    let bench = Bench::new();
    bench.write("results.csv", RESULTS);
    for (options, message) in [
        ("--y cycles", "no point has a value of `cycles`"),
        ("--where config=odl", "did you mean `old`?"),
        ("--x config --kind curves", "curves need numbers"),
        ("--relative-to inline.policy=none", "no runs without inlining"),
        ("-o plot.pdf", ".svg or .png"),
    ] {
        bench.expect(&format!("plot results.csv {options}"), 2, message);
    }
}
