//! Damages sound inputs at random. Each must then be refused, or give something sensible; none may cause a panic.

use fastrand::Rng;
use inlab_guest_ir::inline::policy::{Choice, Decider, FEATURES, Reply, Rule, Setup};
use inlab_guest_ir::inline::{CalleeFacts, Features, Question};
use inlab_guest_ir::ir::FuncId;
use inlab_guest_ir::params::Params;
use inlab_lab::experiment::{Settings, parse_values};
use inlab_lab::plot::{Figure, Kind, PlotSpec, tabulate};
use inlab_lab::{Experiment, Results, Sweep, Table, merge_sites};
use inlab_runtime::policy::{Decisions, Policy};
use inlab_runtime::{File, Run, capture, set_parameter};

use crate::{Bench, STEPS};

/// Pieces that mean something to one reader or another, with `~` between them.
const PIECES: &str = "~~0~1~-1~0.5~1,5~1.000~1e9~1e99~1e-99~1e308~-1e308~99999999999999999999~4294967296~nan~inf~true~\
                      ..~:x~,~;~\t~\n~\"~'~[~]~{~}~=~#~.~ ~é~\u{0}~\u{feff}~\\~*~{n}~ok~limit~wasm~z14~none";

/// Calls `check` on `rounds` damaged copies of `text`, of which it must accept some and refuse some.
fn fuzz(text: &str, rounds: u64, check: impl Fn(&str, &mut Rng) -> bool) {
    let rounds = if std::env::var_os("INLAB_EXHAUSTIVE").is_some() { 50 * rounds } else { rounds };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let chars: Vec<char> = text.chars().collect();
    let tokens: Vec<String> =
        chars.chunk_by(|&a, &b| is_word(a) && is_word(b)).map(String::from_iter).collect();
    let pieces: Vec<&str> = PIECES.split('~').collect();
    let mut accepted = 0;
    for seed in 0..rounds {
        let (mut random, mut damaged) = (Rng::with_seed(seed), tokens.clone());
        for _ in 0..random.u32(1..4) {
            let (at, other) = (random.usize(..tokens.len()), random.usize(..tokens.len()));
            match random.u32(..4) {
                0 => damaged[at] = tokens[other].clone(),
                1 => damaged[at] += pieces[other % pieces.len()],
                _ => damaged[at] = random.choice(&pieces).unwrap().to_string(),
            }
        }
        let damaged = damaged.concat();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&damaged, &mut random)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} gave:\n{damaged}")));
    }
    assert!((rounds / 50..rounds - rounds / 50).contains(&accepted), "{accepted} of {rounds} were accepted");
}

#[test]
fn values_expand_to_a_list_that_expands_to_itself() {
    fuzz("0,1..64:x2,0.5..2:0.25,-3..9:4", 500, |text, _| {
        let values = parse_values(text);
        values.inspect(|values| assert_eq!(&parse_values(&values.join(",")).unwrap(), values)).is_ok()
    });
}

#[test]
fn a_rule_refuses_or_gives_a_priority_that_can_be_ranked() {
    let rule =
        "has_loop && !is_core ? min(size, policy.a) / depth : -1e3 * sqrt(calls - 20) + (share >= 0.5)";
    fuzz(rule, 2000, |text, random| {
        let text = text.replace("size", random.choice(FEATURES).unwrap().name);
        let Ok((rule, names)) = Rule::parse(&text) else {
            let error = set_parameter(&mut Params::default(), "inline.rule", &text).unwrap_err().to_string();
            assert!(error.contains("column") && error.ends_with('^'), "{error}");
            return false;
        };
        let setup = Setup::new(Choice::Rule(rule), &vec![3.0; names.len()], &Params::default());
        let mut callee = CalleeFacts { has_loop: random.bool(), size: random.u32(..3), ..Default::default() };
        let mut features = Features::default();
        features.profile.calls = random.u64(..40);
        let mut question = Question::new(Vec::new(), FuncId::at(0), features, false);
        if let Ok(approval) = Decider::new(&setup, &|_| Reply::Noted).judge(&mut question, &mut callee) {
            assert!(approval.priority >= 0.0, "{}", approval.priority);
        }
        true
    });
}

#[test]
fn decisions_read_back() {
    let text = "version = 1\notherwise = 'keep'\ninline = [['a', 3, 'b'], ['a', 3, 'b', 0, \"c#d\"]]\nkeep = [['é', 1, 'b']]";
    fuzz(text, 1000, |text, _| {
        let decisions = Decisions::parse(text);
        decisions.inspect(|each| assert_eq!(&Decisions::parse(&each.to_string()).unwrap(), each)).is_ok()
    });
}

#[test]
fn an_experiment_that_is_accepted_has_runs_and_survives_its_manifest() {
    let text = r#"version = 1
        name = "sizes"
        targets = ["wasm", "z14"]
        baseline = "a"
        set = { "arg.n" = 1, inline.rule = "size < policy.n", policy.n = 0.5 }
        vary = { inline.budget = "0,1..8:x2" }
        vary_each = { inline.max_depth = [1, "2..3"], "arg.n" = "1,2" }
        workload = [{ file = "a.wat", args = ["{n}", 2], train_args = "1" }]
        config = [{ name = "a" }, { name = "b", targets = "z14", set = { opt.gvn = false } }]
        plot = [{ x = "inline.budget", y = ["fuel", "cost"], where = { config = "a,b" }, per = 101e99 }]"#;
    let bench = Bench::new();
    bench.write("a.wat", "(module)");
    let sweep = |each| Sweep::new(Experiment { folder: bench.path(""), ..each }, String::new());
    fuzz(text, 1000, |text, _| {
        let Ok(sweep) = Experiment::parse(text).and_then(sweep) else {
            return false;
        };
        let stored: Experiment =
            serde_json::from_str(&serde_json::to_string(sweep.experiment()).unwrap()).unwrap();
        assert_eq!(&Experiment { folder: bench.path(""), ..stored }, sweep.experiment());
        sweep.ignored_parameters().is_ok()
    });
}

/// Draws a figure, whose shapes must all lie on its page. A PNG takes long, so only some get one.
fn draw(figure: &Figure, random: &mut Rng) {
    let svg = figure.svg();
    let quoted =
        |name: &str| svg.split(name).skip(1).map(|rest| rest.split('"').next().unwrap()).collect::<Vec<_>>();
    let numbers = |text: &str| text.split([' ', ',']).flat_map(str::parse).collect::<Vec<i64>>();
    let longest_side = numbers(quoted("viewBox=\"")[0]).into_iter().max().unwrap();
    for place in [quoted("points=\""), quoted(" x=\""), quoted(" y=\"")].concat() {
        assert!(numbers(place).iter().all(|at| (-1000..=longest_side + 1000).contains(at)), "{place}");
    }
    if random.u32(..200) == 0 {
        figure.png().and(figure.pdf()).unwrap();
    }
}

#[test]
fn results_read_back_and_can_be_drawn_in_any_way() {
    let text = "workload,config,arg.n,status,fuel,code_bytes,ratio\na,x,1,ok,100,10,0.5\na,x,2,ok,80,20,1\n\
                a,y,1,ok,0,30,2\na,y,2,limit,,,\nb,x,1,ok,1000,10,3\nb,y,2,ok,900,20,4\n";
    fuzz(text, 2000, |text, random| {
        let Ok(table) = Table::parse(text) else { return false };
        assert_eq!(
            Table::parse(&String::from_utf8(table.cells().to_csv()).unwrap()).unwrap().rows.len(),
            table.rows.len()
        );
        let kinds = [Kind::Curves, Kind::Steps, Kind::Bars, Kind::Heatmap, Kind::Frontier];
        let mut columns = |most| {
            (0..random.u32(..=most)).flat_map(|_| random.choice(&table.columns).cloned()).collect::<Vec<_>>()
        };
        let (x, series) = (columns(1).pop(), columns(1));
        let metrics = [&["fuel"][..], &["ratio"], &["cost", "code_bytes"], &[]];
        let spec = PlotSpec {
            x,
            series: series.into_iter().collect(),
            y: random.choice(metrics).unwrap().iter().copied().collect(),
            kind: random.choice(kinds).filter(|_| random.bool()),
            relative_to: Settings::parse(&["config=x"][..usize::from(random.u32(..3) == 0)]).unwrap(),
            per: random.choice([None, None, Some(1e-300), Some(1e300), Some(3.0)]).flatten(),
            log_x: random.bool().then(|| random.bool()),
            log_y: random.bool().then(|| random.bool()),
            crossovers: random.bool(),
            width: random.choice([None, None, Some("2in"), Some("17cm")]).flatten().map(String::from),
            ..PlotSpec::default()
        };
        let results = Results { table, ..Results::default() };
        tabulate(&results, &spec).map(|(caption, table)| table.to_latex(&caption)).ok();
        Figure::new(&results, &spec).inspect(|figure| draw(figure, random)).is_ok()
    });
}

#[test]
fn a_timeline_can_be_drawn() {
    let text = "event,readings,at,interval,compile_fuel,what,unit,version\nreading,1,50,50,7,,fuel,1\n\
                compile,1,60,,900,f,fuel,1\ndeopt,1,70,,,f: why,fuel,1\nreading,2,80,30,900,,fuel,1\nend,2,99,19,0,,fuel,1\n";
    let bench = Bench::new();
    fuzz(text, 500, |text, random| {
        std::fs::write(bench.path("warm.csv"), text).unwrap();
        Figure::of_file(&bench.path("warm.csv"), &PlotSpec::default())
            .inspect(|figure| draw(figure, random))
            .is_ok()
    });
}

const ONE_CALL: &str = "(module (func $f (result i32) i32.const 1) (func (export \"run\") (result i32) call $f)) ;; It makes one call, and gives what that gives.";

#[test]
fn a_file_with_a_rule_runs_or_is_named() {
    fuzz(
        "version = 1\nkeep_cold = true # a note\nrule = '''\nsize <= 4 ? calls > 0 : false'''\n",
        200,
        |text, _| {
            let run = Run::of("a.wat", ONE_CALL).unwrap().with(["compiler=native"]).unwrap();
            let outcome = Policy::named("p.toml", |name| Ok(File::new(name, text)))
                .and_then(|policy| capture(&Run { policy, invoke: Some("run".into()), ..run }));
            outcome.inspect_err(|error| assert!(format!("{error:#}").contains("p.toml"), "{error:#}")).is_ok()
        },
    );
}

#[test]
fn a_request_of_the_page_gets_figures_or_a_problem() {
    let request = serde_json::json!({
        "ask": "run", "target": "wasm", "forced": [], "settings": { "compiler": "native", "inline.threshold": "1" },
        "program": { "name": "a.wat", "text": ONE_CALL, "invoke": "run", "args": [] },
    });
    fuzz(&request.to_string(), 500, |text, _| {
        let answer: serde_json::Value = serde_json::from_str(&inlab_lab::explore::answer(text)).unwrap();
        assert!(!answer.to_string().contains("bug") && !answer.to_string().contains("panic"), "{answer}");
        assert!(answer["metrics"].is_object() || answer["problem"]["text"].is_string(), "{answer}");
        answer["metrics"].is_object()
    });
}

#[test]
fn shards_of_sites_merge_whole_or_not_at_all() {
    let bench = Bench::new();
    let shards = [1, 2].map(|index| {
        bench.succeed(&format!("sites {STEPS} --set compiler=native --shard {index}/2 -o {index}.csv -- 30"));
        bench.path(&format!("{index}.csv"))
    });
    let rows = merge_sites(&shards).unwrap().rows.len();
    fuzz(&bench.read("2.csv"), 500, |text, _| {
        bench.write("2.csv", text);
        merge_sites(&shards).inspect(|table| assert_eq!(table.rows.len(), rows)).is_ok()
    });
}

#[test]
fn a_regexp_matches_or_raises_or_is_refused() {
    fuzz(r"\A(?<a>[^b-d\s]+?|x{2,3})(?=\d)(?i:é|\k<a>)*[[:alpha:]&&[^z]]?$", 40, |text, _| {
        let program = format!(
            "p Regexp.new({:?}.pack('U*')).match('ae1é')",
            text.chars().map(u32::from).collect::<Vec<_>>()
        );
        let run = Run::of("a.rb", program).unwrap().with(["compiler=native", "opt.enabled=false"]).unwrap();
        let message = capture(&run).unwrap().outcome.message;
        assert!(
            message.iter().all(|said| said.contains("RegexpError") || said.contains("not supported")),
            "{message:?}"
        );
        message.is_none()
    });
}
