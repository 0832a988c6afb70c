//! Random functions in the shape of speculated Ruby code: boxes, objects, guards, states, calls and loops.

use fastrand::Rng;

/// The class that each variable usually has. A guard on another class would soon end the run.
const CLASSES: [&str; 8] =
    ["Integer", "Integer", "Integer", "Float", "class20", "class20", "Slots", "class21"];
const INTEGERS: [usize; 3] = [0, 1, 2];
const FLOAT: usize = 3;
/// Their fields are an Integer and anything.
const PAIRS: [usize; 2] = [4, 5];
const ROW: usize = 6;
/// Its constant field is a pair.
const CLOSURE: usize = 7;

/// The text of a function of an Integer and a pair.
pub fn function(seed: u64) -> String {
    let text = "func @main(x: tagged, y: tagged) -> tagged {\n".into();
    let variables = ["x", "3", "-1", "0.5", "y", "y", "nil", "nil"].map(String::from).into();
    let mut this = Generator { random: Rng::with_seed(seed), text, names: 0, variables, caller: None };
    this.variables[PAIRS[1]] = {
        // The static variable starts as the argument, which the optimiser cannot know.
        let pair = this.pick(&["alloc class20 1, nil", "get_static 8"]);
        this.value(pair.into())
    };
    this.variables[ROW] = this.value("alloc Slots 1, 2, x".into());
    this.variables[CLOSURE] = this.value(format!("alloc class21 {}", this.variables[PAIRS[1]]));
    this.statements(3);
    let integers = this.value(format!("alloc Slots {}", this.variables[..INTEGERS.len()].join(", ")));
    this.line(format!("send sel1 {integers}"));
    let result = this.any();
    this.text + &format!("  return {result}\n}}\n")
}

struct Generator {
    random: Rng,
    text: String,
    names: u32,
    /// The value that each variable has at this point.
    variables: Vec<String>,
    /// The state of the frame around the one that is being generated.
    caller: Option<String>,
}

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.text += &format!("  {line}\n");
    }

    fn value(&mut self, definition: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {definition}"));
        name
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn any(&mut self) -> String {
        self.variables[self.random.usize(..CLASSES.len())].clone()
    }

    fn state(&mut self) -> String {
        let live = self.variables.iter().filter(|_| self.random.bool());
        let operands: Vec<_> = self.caller.iter().chain(live).cloned().collect();
        self.value(format!("state @main {} {}", self.names, operands.join(", ")))
    }

    fn guarded(&mut self, choices: &[usize]) -> String {
        let (variable, state) = (self.pick(choices), self.state());
        self.value(format!("guard_class {} class {}, {state}", CLASSES[variable], self.variables[variable]))
    }

    fn integer(&mut self) -> String {
        if self.random.u8(..3) == 0 {
            let (name, bits) =
                (self.name(), self.pick(&[0, 1, 1, -1, 2, 3, 4, 7, 1 << 31, (1i64 << 62) - 1]));
            self.line(format!("{name}: i64 = const {bits}"));
            return name;
        }
        let boxed = self.guarded(&INTEGERS);
        self.value(format!("unbox_int {boxed}"))
    }

    fn assign(&mut self, choices: &[usize], definition: String) {
        let variable = self.pick(choices);
        self.variables[variable] = self.value(definition);
    }

    fn condition(&mut self) -> String {
        let definition = match self.random.u8(..6) {
            0 => format!("unbox_bool {}", self.any()),
            1 => format!("is_class {} {}", self.pick(&["Integer", "class20", "Nil", "True"]), self.any()),
            2 => format!("same {}, {}", self.variables[PAIRS[0]], self.variables[PAIRS[1]]),
            _ => {
                let op = self.pick(&["lt_s", "le_s", "gt_s", "ge_s", "eq", "ne", "lt_u", "ge_u"]);
                format!("{op} {}, {}", self.integer(), self.integer())
            }
        };
        self.value(definition)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..=2 + depth) {
            match self.random.u8(..if depth == 0 { 15 } else { 23 }) {
                0..=3 => self.arithmetic(),
                4..=10 => self.object(),
                11 | 12 => self.slot(),
                13 => self.call(),
                14 => {
                    let (condition, state) = (self.condition(), self.state());
                    if self.random.u8(..4) == 0 {
                        self.line(format!("guard_true unreached {condition}, {state}"));
                    }
                }
                15..=18 => self.choice(depth - 1),
                19..=21 => self.repeat(depth - 1),
                _ => {
                    let state = self.state();
                    let outer = self.caller.replace(state);
                    self.statements(depth - 1);
                    self.caller = outer;
                }
            }
        }
    }

    fn arithmetic(&mut self) {
        let (a, b) = (self.integer(), self.integer());
        let raw = match self.pick(&[
            "add",
            "add",
            "sub",
            "and",
            "xor",
            "or",
            "shr_s",
            "checked_mul",
            "rem_s",
            "div_s",
            "float",
        ]) {
            "float" => {
                let boxed = self.guarded(&[FLOAT]);
                let raw = self.value(format!("unbox_float {boxed}"));
                let sum = self.value(format!("add {raw}, 1.5"));
                return self.assign(&[FLOAT], format!("box_float {sum}"));
            }
            op @ ("rem_s" | "div_s") => format!("{op} {a}, {}", self.pick(&[2, 3, 8, -3])),
            op => format!("{op} {a}, {b}"),
        };
        let raw = self.value(raw);
        let checked = self.value(format!("check_int {raw}"));
        self.assign(&INTEGERS, format!("box_int {checked}"));
    }

    fn object(&mut self) {
        let [integer, other] =
            [self.pick(&INTEGERS), self.pick(&PAIRS)].map(|variable| self.variables[variable].clone());
        let (any, pair) = (self.any(), self.guarded(&PAIRS));
        match self.random.u8(..12) {
            0 | 1 => self.assign(&PAIRS, format!("alloc class20 {integer}, {any}")),
            2..=4 => self.assign(&INTEGERS, format!("get_field class20.0 {pair}")),
            5 => self.line(format!("set_field class20.0 {pair}, {integer}")),
            6 => {
                let maybe_same = self.guarded(&PAIRS);
                self.assign(&INTEGERS, format!("get_field class20.0 {maybe_same}"));
                self.line(format!("set_field class20.0 {pair}, {integer}"));
                self.assign(&INTEGERS, format!("get_field class20.0 {maybe_same}"));
            }
            7 => self.line(format!("set_field class20.1 {pair}, {any}")),
            8 => {
                let link = self.value(format!("get_field class20.1 {pair}"));
                let is_pair = self.value(format!("is_class class20 {link}"));
                self.fork(&is_pair, |this| this.assign(&PAIRS, format!("cast class20 {link}")), |_| {});
            }
            9 => self.assign(&[CLOSURE], format!("alloc class21 {pair}")),
            10 => {
                let closure = self.guarded(&[CLOSURE]);
                self.assign(&PAIRS, format!("get_field class21.0.class20.constant {closure}"));
            }
            _ if self.random.bool() => self.line(format!("set_static 8 {other}")),
            _ => self.assign(&PAIRS, "get_static 8".into()),
        }
    }

    fn slot(&mut self) {
        let (row, index) = (self.guarded(&[ROW]), self.integer());
        let item = self.pick(&INTEGERS);
        let item = self.variables[item].clone();
        let words = self.value(format!("words {row}"));
        let inside = self.value(format!("lt_u {index}, {words}"));
        let access = |this: &mut Self| match this.random.u8(..6) {
            0 | 1 => this.line(format!("set_slot {row}, {index}, {item}")),
            2 => this.line(format!("copy_slots {row}, 1, {row}, 0, 2")),
            3 => this.assign(&[ROW], format!("alloc_slots 3, {item}")),
            _ => this.assign(&INTEGERS, format!("get_slot {row}, {index}")),
        };
        self.fork(&inside, access, |_| {});
    }

    fn call(&mut self) {
        let (argument, state) = (self.any(), self.state());
        let result = self.value(format!("send sel1 {argument}, {state}"));
        if self.random.bool() {
            let (landing, join) = (self.name(), self.name());
            let mut returned = self.variables.clone();
            returned[PAIRS[0]] = result;
            self.line(format!("catch {join}({}), {landing}\n{landing}:\n  caught", returned.join(", ")));
            self.jump(&join, "");
            self.label(&join, "");
        }
    }

    fn jump(&mut self, to: &str, extra: &str) {
        self.line(format!("jump {to}({}{extra})", self.variables.join(", ")));
    }

    fn label(&mut self, name: &str, extra: &str) {
        self.variables = (0..CLASSES.len()).map(|_| self.name()).collect();
        self.text += &format!("{name}({}: tagged{extra}):\n", self.variables.join(": tagged, "));
    }

    fn fork(&mut self, condition: &str, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let [yes, no, join] = [(); 3].map(|()| self.name());
        let (first, second) = self.pick(&[(1, 1), (100, 0), (0, 100), (90, 10)]);
        self.line(format!("branch {condition}, {yes} weight {first}, {no} weight {second}\n{yes}:"));
        let before = self.variables.clone();
        then(self);
        self.jump(&join, "");
        self.text += &format!("{no}:\n");
        self.variables = before;
        otherwise(self);
        self.jump(&join, "");
        self.label(&join, "");
    }

    fn choice(&mut self, depth: u32) {
        let mut condition = self.condition();
        if self.random.u8(..3) == 0 {
            // `a && b`, whose value is tested after a join.
            let [right, join, both] = [(); 3].map(|()| self.name());
            let left = self.value(format!("box_bool {condition}"));
            self.line(format!("branch {condition}, {right}, {join}({left})\n{right}:"));
            let second = self.condition();
            let boxed = self.value(format!("box_bool {second}"));
            self.line(format!("jump {join}({boxed})\n{join}({both}: tagged):"));
            condition = self.value(format!("unbox_bool {both}"));
            if self.random.u8(..3) == 0 {
                let state = self.state();
                self.line(format!("guard_false unreached {condition}, {state}"));
            }
        }
        let has_else = self.random.bool();
        self.fork(
            &condition,
            |this| this.statements(depth),
            |this| {
                if has_else {
                    this.statements(depth)
                }
            },
        );
    }

    fn repeat(&mut self, depth: u32) {
        let [header, body, done, counter] = [(); 4].map(|()| self.name());
        let count = self.integer();
        let count = self.value(format!("and {count}, 3"));
        let state = self.state();
        self.line(format!("anchor {state}"));
        let (start, test, step) = self.pick(&[("0", "lt_s", 1), ("0", "ne", 1), ("3", "ge_s", -1)]);
        self.jump(&header, &format!(", {start}"));
        self.label(&header, &format!(", {counter}: i64"));
        let more = self.value(format!("{test} {counter}, {count}"));
        self.line(format!("branch {more}, {body} weight 50, {done}\n{body}:"));
        let leaving = self.variables.clone();
        if self.random.bool() {
            self.assign(&INTEGERS, format!("box_int {counter}"));
        }
        self.statements(depth);
        let next = self.value(format!("add {counter}, {step}"));
        if self.random.bool() {
            // A second way out, at the end.
            let (again, early, limit) =
                (self.name(), self.name(), self.pick(&["1", "2", &count]).to_string());
            let test = self.pick(&["lt_s", "le_s", "ne"]);
            let more = self.value(format!("{test} {counter}, {limit}"));
            self.line(format!(
                "branch {more}, {again} weight 50, {early}\n{early}:\n  return {}\n{again}:",
                self.variables[0]
            ));
        }
        self.jump(&header, &format!(", {next}"));
        self.text += &format!("{done}:\n");
        self.variables = leaving;
    }
}
