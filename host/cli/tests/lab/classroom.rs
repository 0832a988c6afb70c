//! Runs every command of the pages in `docs/labs`, and checks what they tell students to look for.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Bench;

/// A page whose commands have been run, in a copy of its folder.
struct Page {
    bench: Bench,
    /// Each command, and what it wrote.
    transcript: Vec<(String, String)>,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/labs")
}

impl Page {
    /// Runs each line of each `sh` block, which must succeed without a warning.
    fn follow(name: &str) -> Page {
        let bench = Bench::new();
        for within in ["", "submissions"] {
            for entry in fs::read_dir(folder().join(within)).unwrap().map(Result::unwrap) {
                if entry.path().is_file() {
                    let copy = Path::new(within).join(entry.file_name());
                    bench.write(copy.to_str().unwrap(), fs::read(entry.path()).unwrap());
                }
            }
        }
        let text = bench.read(name);
        let blocks = text.split("```sh").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let run = |line: &str| {
            let words = shlex::split(line.strip_prefix("inlab ").expect(line)).unwrap();
            let words: Vec<_> = words.iter().map(|word| word.replace(' ', "~")).collect();
            let said = bench.succeed(&words.join(" "));
            assert!(!said.contains("warning"), "{line}: {said}");
            (line.to_owned(), said)
        };
        let transcript = blocks.flat_map(|block| block.trim().lines()).map(run).collect();
        Page { bench, transcript }
    }

    /// What the first command that ends with `ending` wrote.
    fn said(&self, ending: &str) -> &str {
        &self.transcript.iter().find(|(line, _)| line.ends_with(ending)).expect(ending).1
    }

    /// A figure in the summary of `inlab run`.
    fn figure(&self, ending: &str, name: &str) -> f64 {
        let summary = self.said(ending).rsplit_once("inlab: ").unwrap().1;
        let figure = summary.split(';').find_map(|part| part.trim().strip_prefix(name));
        figure.expect(name).trim().replace(',', "").parse().unwrap()
    }

    /// A column of a table under `results/`, in the rows that have all of `cells`.
    fn numbers(&self, table: &str, column: &str, cells: &[&str]) -> Vec<f64> {
        let text = self.bench.read(&format!("results/{table}.csv"));
        let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let column = rows.next().unwrap().iter().position(|&name| name == column).expect(column);
        let rows = rows.filter(|row| cells.iter().all(|cell| row.contains(cell)));
        let numbers: Vec<f64> = rows.map(|row| row[column].parse().unwrap()).collect();
        assert!(!numbers.is_empty(), "no row has {cells:?}");
        numbers
    }
}

/// A build with `INLAB_NATIVE_ONLY` has no compile fuel, which most of the labs are about.
fn lacks_compile_fuel() -> bool {
    std::env::var_os("INLAB_NATIVE_ONLY").is_some()
}

fn least(numbers: &[f64]) -> f64 {
    numbers.iter().copied().fold(f64::INFINITY, f64::min)
}

fn rises(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b)
}

#[test]
fn each_page_has_a_test() {
    let names =
        fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name.ends_with(".md")) {
        assert!(include_str!("classroom.rs").contains(&format!("follow(\"{name}\")")), "{name}");
    }
}

#[test]
fn the_starter_runs_with_its_policy() {
    let page = Page::follow("README.md");
    assert!(page.bench.read("study/experiment.toml").contains("\"policy.wat\""));
    let fuel = page.numbers("starter/results", "fuel", &["mine"]);
    assert!(least(&fuel) < fuel[0]);
    page.bench.expect("new study", 2, "exists already");
}

#[test]
fn inlining_pays_through_what_it_enables() {
    let page = Page::follow("1-why-inlining-pays.md");
    let fuel = |ending| page.figure(ending, "fuel");
    assert!(rises(&[4.0 * fuel("run walk.rb"), fuel("policy=none"), fuel("enabled=false")]));
    assert!(fuel("loads=false").min(fuel("blocks=false")) > 2.0 * fuel("run walk.rb"));
    assert_eq!(page.figure("loads=false", "inlined"), page.figure("run walk.rb", "inlined"));
    for words in
        ["inlined Integer#times", "inlined block in Object#walk", "inlined Point#plus", "inline.max_size="]
    {
        assert!(page.said("explain walk.rb").contains(words), "{words}");
    }
    let counts = |op| ["stage inlined", "stage optimized"].map(|stage| page.said(stage).matches(op).count());
    for op in [" alloc ", " set_field "] {
        assert!(counts(op)[0] > 0 && counts(op)[1] == 0, "{op}");
    }
    for op in [" get_field ", " guard_class ", "box_int "] {
        assert!(counts(op)[1] < counts(op)[0], "{op}");
    }
}

#[test]
fn total_fuel_has_a_valley() {
    if lacks_compile_fuel() {
        return;
    }
    let page = Page::follow("2-threshold-curve.md");
    for name in ["compile fuel", "inlined"] {
        assert!(page.figure("threshold=1", name) > 1.5 * page.figure("threshold=1000", name), "{name}");
    }
    let ends = |column| {
        let curve = page.numbers("threshold/results", column, &[]);
        (curve[0], least(&curve), curve[curve.len() - 1])
    };
    let (eager, _, lazy) = ends("fuel");
    assert!(2.0 * eager < lazy);
    let (eager, lowest, lazy) = ends("compile_fuel");
    assert!(eager > 2.0 * lazy && lowest > 0.0);
    let (eager, lowest, lazy) = ends("total_fuel");
    assert!(1.2 * lowest < eager.min(lazy));
    assert!(lazy > page.numbers("threshold/no-inlining", "total_fuel", &[])[0]);
    let short = page.numbers("short/results", "total_fuel", &[]);
    assert_eq!(short.last(), Some(&least(&short)));
}

#[test]
fn deoptimising_fails_once_and_falling_back_for_ever() {
    if lacks_compile_fuel() {
        return;
    }
    let page = Page::follow("3-guards.md");
    let profiles = page.said("count_legs -- 0");
    assert!(profiles.contains("Sheep") && !profiles.contains("Goose"));
    for op in [" guard_class ", " state ", " virtual ", " snapshot "] {
        assert!(page.said("optimized -- 0").contains(op), "{op}");
    }
    let log = page.said("herd.rb --log deopt -- 10").split_once("\ndeopt ").unwrap().1;
    for words in ["had not seen", "objects rebuilt", "in Array#each", "compile Object#count_legs"] {
        assert!(log.contains(words), "{words}");
    }
    for words in ["inlined Sheep#legs", "inlined Goose#legs"] {
        assert!(page.said("count_legs -- 10").contains(words), "{words}");
    }
    assert_eq!(page.figure("fallback --log deopt -- 10", "deopts"), 0.0);

    let both = |column| ["deopt", "fallback"].map(|guard| page.numbers("guards/results", column, &[guard]));
    let [deopt, fallback] = both("guard_failures");
    assert!(deopt[1..].iter().all(|failures| (1.0..10.0).contains(failures)));
    assert_eq!(fallback, [0.0, 10.0, 50.0, 100.0].map(|geese| geese * 500.0));
    let [deopt, fallback] = both("fuel");
    assert!(rises(&fallback) && deopt[0] < fallback[0] && deopt[0] < deopt[1] && deopt[3] < 1.1 * deopt[1]);
    let [deopt, fallback] = both("compile_fuel");
    assert!(deopt[1] > 1.1 * deopt[0] && fallback[3] < 1.1 * fallback[0]);
}

#[test]
fn no_limit_on_size_finds_the_best_decisions() {
    if lacks_compile_fuel() {
        return;
    }
    let page = Page::follow("4-write-a-policy.md");
    assert!(page.said("--policy mine.wat -- 200000").contains("Proved optimal"));
    let worth = page.numbers("contest-search/sites", "worth", &[]);
    assert!(worth.len() == 5 && least(&worth) < 0.0);
    let blend = |site| page.numbers("contest-search/sites", "worth", &[site])[0];
    assert!(worth.iter().all(|&other| other <= blend("checksum [1] > blend")));
    assert!(blend("checksum [3] > blend") < 0.0);
    let total = |policy| page.numbers("contest-search/policies", "total_fuel", &[policy])[0];
    let rule = ["fuel", "compile fuel"].map(|name| page.figure("1000\" -- 200000", name)).iter().sum::<f64>();
    let tuned = least(&page.numbers("contest/results", "total_fuel", &[]));
    assert!(rises(&[1.001 * total("best found"), rule, tuned, total("mine.wat") / 1.2]));
}

#[test]
fn the_best_lowering_depends_on_the_length_and_the_machine() {
    let page = Page::follow("5-bitpermute.md");
    assert!(page.said("129 0 3").starts_with("3\n"));
    let cycles = |ending| page.figure(ending, "simulated cycles");
    assert!((0.35..0.65).contains(&(cycles("z14 -- 1000 0") / cycles("none -- 1000 0"))));
    let (general, inlined) = page.said("asm -- 1000 0").split_once("[inlined gather]").unwrap();
    assert!(general.contains("brctg") && inlined.matches(" lgb ").count() == 3);

    let curve = |column, cpu, lowering| page.numbers("permute/results", column, &[cpu, lowering]);
    let [z14, zen5] = ["z14", "zen5"].map(|cpu| {
        let [unrolled, looped, vector] = ["unrolled", "loop", "vector"].map(|how| curve("cycles", cpu, how));
        assert!(rises(&unrolled) && rises(&looped) && rises(&curve("code_bytes", cpu, "unrolled")), "{cpu}");
        assert!(vector[0] > unrolled[0].max(looped[0]) && vector[4] < unrolled[4].min(looped[4]), "{cpu}");
        let crossing = vector.iter().zip(&unrolled).position(|(vector, unrolled)| vector < unrolled);
        (looped[4] / unrolled[4], crossing)
    });
    assert!(z14.0 > 1.3 && zen5.0 < 1.1 && z14.1 < zen5.1, "{z14:?} {zen5:?}");
}

#[test]
fn one_sweep_grades_a_folder() {
    if lacks_compile_fuel() {
        return;
    }
    let page = Page::follow("grading.md");
    let total = |policy| page.numbers("grading/results", "total_fuel", &[policy]);
    let payback = total("submissions/payback.wat");
    for other in ["submissions/everything.wat", "submissions/small.wat"] {
        assert!(payback.iter().zip(total(other)).all(|(&ours, theirs)| ours < theirs), "{other}");
    }
    assert!(payback[1] < 1.001 * page.numbers("best/policies", "total_fuel", &["best found"])[0]);
    assert!(page.bench.path("results/grading/grades.png").exists());

    page.bench.write("submissions/late, and broken.wat", "(module");
    page.bench.expect("sweep grading.toml", 1, "late, and broken.wat");
    assert_eq!(total("submissions/payback.wat"), payback);
    page.bench.expect("sweep grading.toml --vary inline.policy=submissions/*.wasm", 2, "no file matches");
}

#[test]
fn the_tour_of_the_architecture_shows_what_the_compiler_prints() {
    let page = fs::read_to_string(folder().join("../architecture.md")).unwrap();
    let tour = page.split_once("## A tour").unwrap().1.split_once("\n## ").unwrap().0;
    let mut blocks = tour.split("```").skip(1).step_by(2);
    let bench = Bench::new();
    bench.write("tour.rb", blocks.next().unwrap().strip_prefix("ruby\n").unwrap());
    // The page has names for the numbers of functions, selectors and classes.
    let is_name = |word: &&str| {
        word.starts_with(['@', ':'])
            || *word == "Square"
            || ["sel", "class"]
                .iter()
                .any(|kind| word.strip_prefix(kind).is_some_and(|rest| rest.parse::<u32>().is_ok()))
    };
    let without_names =
        |text: &str| text.split_whitespace().filter(|word| !is_name(word)).collect::<Vec<_>>().join(" ");
    let log = without_names(&bench.succeed("run tour.rb --log inlining,cfg,deopt"));
    let shown =
        blocks.inspect(|block| assert!(log.contains(&without_names(block)), "{block} is not in {log}"));
    assert_eq!(shown.count(), 6);
}

#[test]
fn a_policy_that_is_learned_from_one_length_overfits() {
    if lacks_compile_fuel() {
        return;
    }
    let page = Page::follow("6-learn-a-policy.md");
    let cost = |experiment: &str, policy| -> f64 {
        page.numbers(&format!("{experiment}-learn/results"), "total_fuel", &[policy]).iter().product()
    };
    assert!(page.said("narrow-policy.toml").contains("100.0%"));
    assert!(page.bench.read("narrow-policy.toml").contains("calls > 500000"));
    assert!(cost("narrow", "learned") > cost("narrow", "none"));
    for policy in ["none", "llvm", "hotspot", "truffle"] {
        assert!(cost("learning", "learned") < cost("learning", policy), "{policy}");
    }
}
