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
        // The mean of 1/2 and 1/8.
        ("--x config --where n=1 --where workload=a,b --relative-to config=old", "0.25"),
        ("--x config --where n=1 --relative-to config=old", "failed; it has no mean"),
        ("--x n --where workload=a --crossovers", "lowest from 1: new"),
        ("--x n --where workload=a --crossovers", "lowest from 2: old"),
        ("--x n --where workload=b --where config=old", "best at 2"),
        ("--x n --where workload=c", "failed"),
        ("--x n --where workload=c --where config=old", "2 points tie, from 1"),
        ("--x n --kind heatmap --y code_bytes --where workload=c", "3 tie near 10"),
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
fn results_with_their_columns_moved_give_the_same_picture_and_reproduce() {
    let bench = Bench::new();
    let crossed = "\"inline.max_size\" = \"0,50\"\n\"inline.budget\" = \"0,50\"";
    bench.write("sizes.toml", crate::SIZES.replace("\"inline.max_size\" = \"0..55:5\"", crossed));
    bench.succeed("sweep sizes.toml --out .");
    let clean = words(&bench, "--y fuel");
    let row = |(line, added): (&str, &str)| {
        format!("{added};{}\r\n", line.rsplit(',').collect::<Vec<_>>().join(";"))
    };
    let rows: String = bench.read("results.csv").lines().zip(["Note", "", "best", "", ""]).map(row).collect();
    bench.write("results.csv", format!("Week 3\r\n;;\r\n{rows}"));
    assert!(words(&bench, "--y fuel") == clean && clean.contains(&"no inlining".into()));
    bench.expect("sweep sizes.toml --out . --reproduce", 0, "is reproduced");
}

#[test]
fn a_timeline_from_a_spreadsheet_gives_the_same_picture() {
    let bench = Bench::new();
    let clean = "event,readings,at,interval,compile_fuel,what,unit,version\n\
                 reading,1,5000,5000,,,fuel,1\nreading,2,1205000,1200000,,,fuel,1\nend,2,1205100,100,,,fuel,1\n";
    let saved = clean.replace(',', ";").replace("1200000", "1.200.000").replace("5000;;", "5.000;;");
    bench.write("warm.csv", clean);
    bench.write(
        "saved.1.csv",
        format!("\u{feff}Warm-up, first try\r\n\r\n{}", saved.replace("event", "Event")),
    );
    bench.succeed("plot warm.csv");
    bench.succeed("plot saved.1.csv");
    assert_eq!(bench.read("saved.1.svg"), bench.read("warm.svg"));
    bench.expect("plot warm.csv --y fuel", 2, "no option but a title");
}

#[test]
fn metrics_share_an_axis_only_if_they_share_a_unit() {
    let bench = Bench::new();
    bench.write("results.csv", "arg.n,status,fuel,total_fuel,code_bytes\n1,ok,9,20,100\n2,ok,8,30,200\n");
    let axes = |y: &str| {
        let words = words(&bench, &format!("--y {y}"));
        let after_x = words.windows(2).filter(|pair| pair[0] == "n").map(|pair| pair[1].clone());
        after_x.collect::<Vec<_>>()
    };
    assert_eq!(axes("fuel,total_fuel"), ["fuel"]);
    assert_eq!(axes("fuel,code_bytes"), ["run fuel", "code size (bytes)"]);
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
        ("-o plot.jpg", ".svg, .png or .pdf"),
        ("--y cycles", "simulated only on a CPU target. They have fuel, code_bytes"),
        ("--where workload=c --where config=new --where n=1", "every chosen point failed"),
        ("--where workload=c --where n=1 --relative-to config=new", "`relative_to` names has failed"),
        ("--width 8furlongs", "a length in cm, mm, in or pt"),
        ("--width 3", "from 2in to 20in"),
    ] {
        bench.expect(&format!("plot results.csv {options}"), 2, message);
    }
}

#[test]
fn a_value_stays_as_it_was_written() {
    let bench = Bench::new();
    bench.write("results.csv", "arg.v,status,fuel\n1.2,ok,9\n1.10,ok,8\n");
    let shown = words(&bench, "--y fuel");
    assert!(shown.contains(&"1.10".into()) && !shown.contains(&"1.1".into()), "{shown:?}");

    // The manifest knows the spelling even after a spreadsheet has dropped it.
    bench.succeed("sweep steps.wat --invoke run --vary inline.min_share=0.10,0.250 --out out -- 5");
    bench.write("out/results.csv", bench.read("out/results.csv").replace(",0.10,", ",0.1,"));
    assert!(bench.succeed("table out").contains("| 0.10 | 0.250 |"));
}

#[test]
fn a_pdf_has_the_given_width_and_its_font() {
    let bench = Bench::new();
    bench.write("results.csv", RESULTS);
    for (width, points) in [("8.5cm", 240.945), ("7in", 504.0)] {
        bench.succeed(&format!("plot results.csv --x n --width {width} -o plot.pdf"));
        let pdf = String::from_utf8_lossy(&std::fs::read(bench.path("plot.pdf")).unwrap()).into_owned();
        let across: f64 =
            pdf.split_once("/MediaBox [0 0 ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
        assert!((across - points).abs() < 0.01, "{across}");
        assert!(pdf.contains("/FontFile2") && pdf.contains("LiberationSans"));
    }
}

#[test]
fn a_table_has_the_figures_of_the_bars_and_no_markup_of_the_users() {
    let bench = Bench::new();
    bench.write("results.csv", RESULTS.replace("new", "50%_of|all").replace("\nb,", "\n[b],"));
    let table = "table results.csv --x config --where n=1 --where workload=a,[b]";
    let markdown = bench.succeed(table);
    assert!(
        markdown.starts_with("|  | old | 50%\\_of\\|all |\n|---|---:|---:|\n| a | 100 | 50 |\n"),
        "{markdown}"
    );
    let latex = bench.succeed(&format!("{table} --relative-to config=old --format latex"));
    for line in [
        " & old & 50\\%\\_of\\textbar{}all \\\\\n",
        "\n{}[b] & 1.000 & 0.125 \\\\\n",
        "\ngeometric mean & 1.000 & 0.250 [0.125, 0.500] \\\\\n",
    ] {
        assert!(latex.contains(line), "{latex}");
    }
    let both = bench.succeed("table results.csv --x n --y fuel,code_bytes --where workload=c");
    assert!(both.contains("| run fuel | 50%\\_of\\|all | c | failed | 1 |"), "{both}");
    assert!(both.contains("| code size (bytes) | old | c | 10 | 10 |"), "{both}");
    bench.expect("table results.csv -o results.csv", 2, "would be replaced");
}
