//! Writes random Ruby programs that get hot and then surprise the optimiser.
//!
//! A program runs the same calls for many rounds. In chosen rounds a rare branch is taken, an exception is
//! raised, a number becomes a Float or `nil`, a new class turns up, or a method or constant is replaced. It
//! always ends: a method calls only those with a lower number, and loops are short. Stored numbers are reduced
//! modulo a prime, so nothing overflows. The programs also run in CRuby.

mod dynamic;

use fastrand::Rng;

/// How much of everything a program has.
#[derive(Clone, Copy)]
struct Size {
    rounds: u32,
    methods: usize,
    classes: usize,
    /// How deeply a method's statements nest, and the most that stand in a row.
    depth: u32,
    statements: u32,
}

/// Large programs inline deeply. Small ones run several times as fast, and their failures are easy to read.
const LARGE: Size = Size { rounds: 60, methods: 4, classes: 3, depth: 2, statements: 3 };
const SMALL: Size = Size { rounds: 24, methods: 1, classes: 2, depth: 1, statements: 2 };
pub const SEEDS_PER_LARGE_PROGRAM: u64 = 25;

/// A parameter, the values that it may be given, and how rarely it is.
const SETTINGS: &[(&str, &[&str], u32)] = &[
    ("profile.invoke_notify_log", &["1", "2", "3", "4"], 1),
    ("profile.backedge_notify_log", &["1", "3", "4", "6"], 1),
    ("inline.threshold", &["0", "1", "2", "5", "20"], 1),
    ("inline.guard", &["fallback"], 3),
    (
        "inline.policy",
        &["none", "jruby", "hotspot", "truffle", "llvm", "v8", "binaryen", "graal", "go", "random"],
        5,
    ),
    ("inline.order", &["bottom-up", "tree"], 2),
    ("inline.trials", &["true", "true", "false"], 1),
    ("inline.max_size", &["10", "60", "2000"], 4),
    ("inline.budget", &["50", "400", "6000"], 4),
    ("inline.max_depth", &["1", "3"], 8),
    ("inline.max_targets", &["1", "2"], 6),
    ("inline.partial", &["true", "false"], 2),
    ("inline.blocks", &["false"], 12),
    ("profile.restart_counts", &["true"], 6),
    ("inline.replacements", &["false"], 12),
    ("profile.conditions", &["off", "plain"], 8),
    ("profile.branches", &["false"], 10),
    ("profile.classes", &["false"], 10),
    ("profile.loops", &["false"], 10),
    ("profile.integers", &["off", "byte"], 8),
    ("profile.floats", &["off", "float"], 8),
    ("stress.deopt", &["every", "random", "random"], 4),
    ("stress.gc", &["true"], 5),
    ("jit.patience", &["0", "0", "1", "1"], 1),
    ("jit.allowance", &["0"], 2),
];
const PASSES: &[&str] = &[
    "states",
    "osr",
    "fold",
    "gvn",
    "dce",
    "cfg",
    "parameters",
    "unbox",
    "thread",
    "loads",
    "escape",
    "licm",
    "ranges",
    "rotate",
    "sink",
];

const PRELUDE: &str = r#"$round = 0
$total = 1
$kept = []
SCALE = 3
class Failure < StandardError; end
Pair = Struct.new(:left, :right)
def record(value)
  number = value.is_a?(Numeric) ? value : value.to_s.size
  number = number.to_f.finite? ? (number * 4).floor : 7
  $total = ($total * 31 + number) % 1_000_003
end
"#;

/// The parameters of a method. All definitions of one name have the same.
#[derive(Clone, Copy)]
enum Signature {
    Two,
    Optional,
    Keyword,
    Rest,
}

/// What the code being written may use.
#[derive(Clone, Default)]
struct Scope {
    locals: Vec<String>,
    /// It may call the methods below this number.
    level: usize,
    in_method: bool,
    has_super: bool,
    /// Whether the method is a block for `define_method`, which can use neither `yield` nor a bare `super`.
    is_block: bool,
    /// Whether `break` and `next` have somewhere to go.
    in_loop: bool,
    /// How many loops and blocks enclose it.
    nesting: u32,
}

struct Generator {
    rng: Rng,
    size: Size,
    signatures: Vec<Signature>,
    /// Whether the program has dynamic calls. One that has none is translated with stronger assumptions.
    is_dynamic: bool,
    names: u32,
    /// How many more calls the current method may hold.
    calls: u32,
}

/// The text of the program with this seed.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let kinds = [Signature::Two, Signature::Optional, Signature::Keyword, Signature::Rest];
    let size = if seed.is_multiple_of(SEEDS_PER_LARGE_PROGRAM) { LARGE } else { SMALL };
    let signatures = (0..size.methods).map(|_| kinds[rng.usize(..kinds.len())]).collect();
    Generator { rng, size, signatures, is_dynamic: seed % 4 != 2, names: 0, calls: 0 }.program()
}

/// The target and the settings to try the program of this seed with.
pub fn configuration(seed: u64) -> (&'static str, Vec<String>) {
    let mut rng = Rng::with_seed(!seed);
    let mut settings = vec![format!("stress.seed={seed}")];
    for (name, values, one_in) in SETTINGS {
        if rng.u32(..*one_in) == 0 {
            settings.push(format!("{name}={}", values[rng.usize(..values.len())]));
        }
    }
    let passes = PASSES.iter().filter(|_| rng.u32(..20) == 0);
    settings.extend(passes.map(|pass| format!("opt.{pass}=false")));
    (["wasm", "wasm", "x86-64", "s390x"][rng.usize(..4)], settings)
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn late_round(&mut self) -> u32 {
        self.rng.u32(self.size.rounds / 3..self.size.rounds)
    }

    fn program(mut self) -> String {
        let rounds = self.size.rounds;
        let methods: String = (0..self.size.methods).map(|level| self.method(level, false)).collect();
        let mut text = format!(
            "{PRELUDE}class C0\nattr_accessor :x, :y, :peer\n\
             def initialize(x, y = 2)\n@x = x\n@y = y\n@peer = self\nend\n{methods}end\n"
        );
        for class in 1..self.size.classes {
            text +=
                &format!("class C{class} < C{}\n{}end\n", self.rng.usize(..class), self.some_method(true));
        }
        text += &format!("module Late\nSCALE = 5\n{}end\n", self.some_method(true));
        text += &format!("objects = [C{}.new(1)]\nseed = 5\nlast = 0\n", self.rng.usize(..self.size.classes));
        let mut events: String = (0..self.rng.u32(1..5)).map(|_| self.event()).collect();
        if self.is_dynamic {
            text += &self.dynamic_prelude();
            events.extend((0..self.rng.u32(2..5)).map(|_| self.dynamic_event()));
        }
        let scope = Scope {
            locals: vec!["seed".into(), "last".into()],
            level: self.size.methods,
            ..Scope::default()
        };
        let call = self.call("objects[$round % objects.size]", self.size.methods - 1, &scope, 2);
        let open = match self.rng.bool() {
            true => format!("while $round < {rounds}"),
            false => format!("{rounds}.times do"),
        };
        format!(
            "{text}{open}\n{events}begin\nlast = {call} % 1009\nrecord(last)\n\
             record($kept.shift.call(2)) until $kept.empty?\n\
             rescue StandardError => error\nrecord(error.class)\n$kept.clear\nseed = last = 4\nend\n\
             $round += 1\np [$total, last, objects[0].x, objects[0].y] if $round % 5 == 0\nend\n"
        )
    }

    /// Something that happens once, between two rounds.
    fn event(&mut self) -> String {
        let class = self.rng.usize(..self.size.classes);
        let action = match self.rng.u32(..9) {
            0 | 1 => format!("objects << C{class}.new(seed, 3)"),
            2 => format!("objects[0].peer = C{class}.new(7)"),
            3 => format!("seed = {}", self.pick(&["2.5", "-0.0", "-77", "nil", "1e-60", "0"])),
            4 => format!("objects[0].{} = {}", self.pick(&["x", "y"]), self.pick(&["0.25", "-9", "1e-50"])),
            5 => format!("C{}.include(Late)", class.max(1)),
            6 => "class Integer\nalias old_minus -\ndef -(other) = old_minus(other).abs\nend".into(),
            _ => format!("class C{class}\n{}end", self.some_method(class > 0)),
        };
        // A second alias would make the method call itself.
        let guard = if action.contains("alias") { " && !0.respond_to?(:old_minus)" } else { "" };
        format!("if $round == {}{guard}\n{action}\nend\n", self.late_round())
    }

    fn some_method(&mut self, has_super: bool) -> String {
        let level = self.rng.usize(..self.size.methods);
        self.method(level, has_super)
    }

    fn method(&mut self, level: usize, has_super: bool) -> String {
        let (params, start) = match self.signatures[level] {
            Signature::Two => ("a, b", ""),
            Signature::Optional => ("a, b = (a + @x)", ""),
            Signature::Keyword => ("a, b: @y", ""),
            Signature::Rest => ("a, *rest", "b = rest.sum\n"),
        };
        let locals = vec!["a".into(), "b".into()];
        let is_block = self.goes_dynamic(4);
        let mut scope = Scope { locals, level, in_method: true, has_super, is_block, ..Scope::default() };
        let outer_calls = std::mem::replace(&mut self.calls, 2);
        let mut body = self.statements(&mut scope, self.size.depth);
        let mut result = self.number(&scope, 2);
        if level > 0 {
            let receiver = self.receiver(&scope);
            body += &format!("a = {} % 1009\n", self.call(&receiver, level - 1, &scope, 1));
            result += " + a";
        }
        self.calls = outer_calls;
        let head = match is_block {
            true => format!("define_method(:m{level}) do |{params}, &block|"),
            false => format!("def m{level}({params}, &block)"),
        };
        format!("{head}\n{start}{body}({result}) % 1009\nend\n")
    }

    fn statements(&mut self, scope: &mut Scope, depth: u32) -> String {
        (0..self.rng.u32(1..=self.size.statements)).map(|_| self.statement(scope, depth) + "\n").collect()
    }

    /// Statements whose new variables are not used afterwards.
    fn branch(&mut self, scope: &Scope, depth: u32) -> String {
        self.statements(&mut scope.clone(), depth)
    }

    fn variable(&mut self, scope: &Scope) -> String {
        if scope.in_method && self.one_in(4) {
            return self.pick(&["@x", "@y", "self.x", "peer.y"]).into();
        }
        scope.locals[self.rng.usize(..scope.locals.len())].clone()
    }

    fn statement(&mut self, scope: &mut Scope, depth: u32) -> String {
        let (target, value) = (self.variable(scope), self.number(scope, depth.max(1)));
        let inner = depth.saturating_sub(1);
        match self.rng.u32(..if depth == 0 { 9 } else { 17 }) {
            0 | 1 => format!("{target} = ({target} + {value}) % 1009"),
            2 => {
                let name = self.fresh_name();
                scope.locals.push(name.clone());
                format!("{name} = {value} % 1009")
            }
            3 => format!("{target}, {} = {value} % 1009, {target}", self.variable(scope)),
            4 => format!("record({value})"),
            5 => format!(
                "raise {} if $round % 20 == {}",
                self.pick(&["Failure", "\"failed\""]),
                self.rng.u32(15..25)
            ),
            6 | 7 if scope.in_loop => {
                format!("{}({value} % 1009) if {}", self.pick(&["break", "next"]), self.condition(scope, 0))
            }
            6..=8 if scope.in_method => format!("return {value} % 1009 if {}", self.rare_condition(scope)),
            9 | 10 => {
                let condition = self.condition(scope, 1);
                format!("if {condition}\n{}else\n{}end", self.branch(scope, inner), self.branch(scope, inner))
            }
            11 if scope.nesting < 2 => {
                let (counter, turns) = (self.fresh_name(), self.rng.u32(1..6));
                let body =
                    self.branch(&Scope { in_loop: true, nesting: scope.nesting + 1, ..scope.clone() }, inner);
                format!(
                    "{counter} = 0\nwhile ({counter} += 1) <= {turns}\n{target} = ({target} + {counter}) % 1009\n{body}end"
                )
            }
            12 => {
                let (body, handler) = (self.branch(scope, inner), self.branch(scope, 0));
                let clause =
                    self.pick(&["rescue", "rescue Failure", "rescue ZeroDivisionError, TypeError", "ensure"]);
                format!("begin\n{body}{clause}\n{handler}end")
            }
            13 => {
                // The block does not call on, or it could keep itself again for ever.
                let leaf = Scope { level: 0, has_super: false, ..scope.clone() };
                let (block, condition) = (self.block(&leaf, 1, 0), self.rare_condition(scope));
                format!(
                    "$kept << proc {block} if {condition} && $kept.size < 3 && !$kept_{0} && ($kept_{0} = true)",
                    self.names
                )
            }
            14 => {
                let (name, class) = (self.fresh_name(), self.rng.usize(..self.size.classes));
                let (body, condition) = (self.branch(scope, inner), self.rare_condition(scope));
                format!(
                    "{name} = C{class}.new({value} % 1009)\n{name}.y += 2\n{name} = C{class}.new(3) if $round.odd?\n\
                     {body}{name}.y += 1\n$escaped = {name} if {condition}\n\
                     {name}.x += 1\n{target} = ({name}.x + {name}.y + ($escaped&.x || 0)) % 1009"
                )
            }
            15 if scope.in_method && scope.level > 0 && scope.nesting == 0 => {
                let (round, level) = (self.late_round(), self.rng.usize(..scope.level));
                let method = self.method(level, false);
                let owner = if method.starts_with("def ") { "" } else { "C0." };
                format!("if $round == {round}\n{owner}{method}end")
            }
            _ => format!("{target} = {} % 1009", self.iteration(scope, depth)),
        }
    }

    /// A block that gives a number.
    fn block(&mut self, scope: &Scope, params: usize, depth: u32) -> String {
        let names: Vec<String> = (0..params).map(|_| self.fresh_name()).collect();
        let mut inner = Scope { in_loop: true, nesting: scope.nesting + 1, ..scope.clone() };
        inner.locals.extend(names.iter().cloned());
        let body = if depth > 0 || self.one_in(3) {
            self.statements(&mut inner, depth.saturating_sub(1))
        } else {
            String::new()
        };
        format!("{{ |{}|\n{body}{} % 1009 }}", names.join(", "), self.number(&inner, depth.min(1)))
    }

    fn iteration(&mut self, scope: &Scope, depth: u32) -> String {
        if scope.nesting >= 2 {
            return self.number(scope, 0);
        }
        let list = format!("[{}, {}, 3]", self.number(scope, 0), self.number(scope, 0));
        let (head, params, tail) = match self.rng.u32(..8) {
            0 | 1 => (format!("{}.times", self.rng.u32(..7)), 1, ""),
            2 => (format!("1.upto({})", self.rng.u32(..5)), 1, ""),
            3 => (format!("{list}.inject(1)"), 2, ""),
            4 => (format!("Array({list}.map"), 1, ").last"),
            5 => (format!("Array({list}.each_with_index"), 2, ").first"),
            6 => (format!("[{list}, [4, 5]].sum"), 2, ""),
            _ => ("(2..4).sum".into(), 1, ""),
        };
        format!("{head} {}{tail}", self.block(scope, params, depth))
    }

    fn receiver(&mut self, scope: &Scope) -> String {
        match self.rng.u32(..4) {
            0 => format!("C{}.new({})", self.rng.usize(..self.size.classes), self.number(scope, 0)),
            1 if scope.in_method => "peer".into(),
            _ if scope.in_method => "self".into(),
            _ => "objects[0]".into(),
        }
    }

    fn call(&mut self, receiver: &str, level: usize, scope: &Scope, depth: u32) -> String {
        let (a, b) = (self.number(scope, 0), self.number(scope, 0));
        let arguments = match (self.signatures[level], self.rng.u32(..5)) {
            (Signature::Keyword, 0) => format!("{a}, **{{ b: {b} }}"),
            (Signature::Keyword, 1 | 2) => format!("{a}, b: {b}"),
            (Signature::Keyword | Signature::Optional | Signature::Rest, 3..) => a,
            (_, 0) => format!("*[{a}, {b}]"),
            _ => format!("{a}, {b}"),
        };
        let head = match self.goes_dynamic(2) {
            true => self.dynamic_call(receiver, level),
            false => format!("{receiver}.m{level}("),
        };
        match self.rng.u32(..4) {
            0 => format!("{head}{arguments})"),
            1 if scope.in_method => format!("{head}{arguments}, &block)"),
            _ => format!(
                "{head}{arguments}) {}",
                self.block(&Scope { level: 0, has_super: false, ..scope.clone() }, 1, depth)
            ),
        }
    }

    fn number(&mut self, scope: &Scope, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u32(..24) {
                0..=4 => self.rng.i32(-3..40).to_string(),
                5 | 6 => "$round".into(),
                7 => "SCALE".into(),
                8 if self.one_in(3) => "1.5".into(),
                _ => self.variable(scope),
            };
        }
        let (a, b) = (self.number(scope, depth - 1), self.number(scope, depth - 1));
        if self.goes_dynamic(5) {
            return self.dynamic_number(scope, &a, &b);
        }
        let may_call = self.calls > 0 && scope.nesting < 2;
        let text = match self.rng.u32(..22) {
            0..=3 => format!("{a} {} {b}", self.pick(&["+", "-"])),
            4 | 5 => format!("{a} * {b} % 10007"),
            6 => format!(
                "{a} {} {} % 10007",
                self.pick(&["/", "%"]),
                self.pick(&["7", "-4", "8", "($round - 41)", &format!("({b} + 11)")])
            ),
            7 => format!("{a}.to_i {}", self.pick(&["& 255", ">> 2", "^ 21", "<< 3", "| 1"])),
            8 => format!("{} ? {a} : {b}", self.condition(scope, depth - 1)),
            9 => format!("[{a}, {b}, 6][{}] || 0", self.pick(&["0", "-2", "$round % 3", "$round / 14"])),
            10 => format!("Pair.new({a}, {b}).{}", self.pick(&["left", "right"])),
            11 => format!("case {a} when 0, 1 then {b} when Float then 2 when 5..300 then 3 else 4 end"),
            12 => format!("->(n) {{ n + {a} }}.call({b})"),
            13 => match self.rng.u32(..3) {
                0 => format!("\"#{{{a}}}\".size"),
                1 => format!("{{ {a} => 1, 2 => 5 }}.fetch({b}, 9)"),
                _ => format!("({a}).abs"),
            },
            14..=16 if scope.is_block => format!("block ? block.call({a}) : {b}"),
            14..=16 if scope.in_method => format!(
                "block_given? ? {} : {b}",
                if self.rng.bool() { format!("yield({a})") } else { format!("block.call({a})") }
            ),
            17 | 18 if may_call && scope.has_super => {
                self.calls -= 1;
                if self.rng.bool() && !scope.is_block {
                    "super".into()
                } else {
                    format!(
                        "super({a}, *[{b}].first({}))",
                        u8::from(matches!(self.signatures[scope.level], Signature::Two))
                    )
                }
            }
            17..=20 if may_call && scope.level > 0 => {
                self.calls -= 1;
                let (receiver, level) = (self.receiver(scope), self.rng.usize(..scope.level));
                self.call(&receiver, level, scope, depth - 1)
            }
            _ => a,
        };
        format!("({text})")
    }

    fn rare_condition(&mut self, scope: &Scope) -> String {
        match self.rng.u32(..4) {
            0 => format!("{} % 17 == 3", self.variable(scope)),
            1 => format!("$round > {} && $round.odd?", self.late_round()),
            _ => format!("$round == {}", self.late_round()),
        }
    }

    fn condition(&mut self, scope: &Scope, depth: u32) -> String {
        let (a, b) = (self.number(scope, depth), self.number(scope, 0));
        let text = match self.rng.u32(..8) {
            0..=2 => format!("{a} {} {b}", self.pick(&["<", ">=", "==", "!="])),
            3 => format!("{a}.is_a?(Integer) {} {b} > 9", self.pick(&["&&", "||"])),
            4 => format!("!({a} < 500)"),
            _ => self.rare_condition(scope),
        };
        format!("({text})")
    }
}
