//! The dynamic calls and reflection of a generated program, and the late changes to their names and targets.
//!
//! The method `m2` can also be reached as `a2`, an alias; as `g2`, through `method_missing`; and as `d2`, which
//! Forwardable passes to the peer. `$name2` holds one of these names, and `$target2` a Method.

use super::{Generator, Scope};

const PRELUDE: &str = r#"require "forwardable"
Point = Data.define(:x, :y)
class C0
extend Forwardable
def method_missing(name, ...) = name.start_with?("g") ? send(name.to_s.tr("g", "m"), ...) : super
def respond_to_missing?(name, _private) = name.start_with?("g")
def deconstruct = [@x, @y]
end
$variable = :@x
$constant = :SCALE
$operator = :+
$body = proc { |n| n + @x }
"#;

impl Generator {
    /// Whether to write a dynamic construct here.
    pub(super) fn goes_dynamic(&mut self, one_in: u32) -> bool {
        self.is_dynamic && self.one_in(one_in)
    }

    pub(super) fn dynamic_prelude(&mut self) -> String {
        let mut text = PRELUDE.to_string();
        for n in 0..self.size.methods {
            let first = self.pick(&["m", "m", "m", "g"]);
            text += &format!(
                "C0.alias_method(:a{n}, :m{n})\nC0.def_delegator(:@peer, :m{n}, :d{n})\n\
                 $name{n} = :{first}{n}\n$target{n} = objects[0].method(:m{n})\n"
            );
        }
        // Unlike `Late`, which may be included too, this is only ever put in front of a class.
        text + &format!("module Front\n{}end\n", self.some_method(true))
    }

    /// A change of name, target or method that happens once, between two rounds.
    pub(super) fn dynamic_event(&mut self) -> String {
        let (class, n) = (self.rng.usize(..self.size.classes), self.rng.usize(..self.size.methods));
        let (other, top) = (self.pick(&["a", "g", "d", "m"]), self.size.methods - 1);
        let action = match self.rng.u32(..16) {
            0 | 1 => format!("$name{top} = :{other}{top}"),
            2 => format!("$name{n} = '{}{n}'", self.pick(&["m", "a", "absent"])),
            3 | 4 => format!("$target{n} = C{class}.new(4).method(:{other}{n})"),
            5 => format!("$target{n} = objects[0].method(:m{n}).to_proc"),
            6 => format!("C0.alias_method(:g{n}, :a{n})"),
            // It is refused for a subclass of a class that has it already.
            7 => "C0.prepend(Front)".into(),
            8 => "objects[0].extend(Late)".into(),
            9 => format!("class << objects[0]\n{}end", self.some_method(true)),
            10 => format!("objects << Class.new(C{class}) do\n{}end.new(6)", self.some_method(true)),
            11 => format!("C1.remove_method(:m{n}) if C1.method_defined?(:m{n}, false)"),
            12 => format!("$variable = :{}", self.pick(&["@y", "@unset"])),
            13 => {
                format!("C{class}.const_set(:OTHER, 8) unless defined?(C{class}::OTHER)\n$constant = :OTHER")
            }
            14 => format!("$operator = :{}", self.pick(&["-", "*", "fdiv", "quo"])),
            _ => format!(
                "$body = {}",
                self.pick(&["proc { |n| @y = n % 9 }", "->(n) { n - y }", "proc { 2**70 }"])
            ),
        };
        format!("if $round == {}\n{action}\nend\n", self.late_round())
    }

    /// A call of the method of this level, up to its first argument.
    pub(super) fn dynamic_call(&mut self, receiver: &str, level: usize) -> String {
        match self.rng.u32(..10) {
            0..=2 => format!("{receiver}.send($name{level}, "),
            3 => format!("{receiver}.public_send($name{level}, "),
            4 => format!("{receiver}.send(:m{level}, "),
            5 => format!("{receiver}.method($name{level}).call("),
            6 | 7 => format!("$target{level}.call("),
            8 => format!("{receiver}.g{level}("),
            _ => format!("{receiver}.d{level}("),
        }
    }

    /// A number that is made from two others.
    pub(super) fn dynamic_number(&mut self, scope: &Scope, a: &str, b: &str) -> String {
        let (object, v) = (if scope.in_method { "self" } else { "objects[0]" }, self.fresh_name());
        let text = match self.rng.u32(..12) {
            0 | 1 => format!("({a}).send($operator, {b}) % 10007"),
            2 => format!("{object}.instance_variable_get($variable) || {a}"),
            3 => format!("{object}.instance_variable_set($variable, {a} % 1009)"),
            4 => format!("{object}.instance_exec({a}, &$body) % 10007"),
            5 => format!("{object}.class.const_get($constant) + {a}"),
            6 => format!(
                "case [{a}, {b}]\nin [0 | 1, {v}] then {v}\nin [Integer => {v}, ..20] then {v} + 1\nelse 2\nend"
            ),
            7 => format!(
                "case Point.new({a}, {b})\nin {{x: Float}} then 3\nin {{y: {v}}} if {v} > 4 then {v}\nin Point then 5\nend"
            ),
            8 => format!("({object} in [{v}, 2]) ? {v} : {b}"),
            9 => format!(
                "catch(:out) {{ [1, 2].each {{ throw :out, {a} if {} }}\n{b} }}",
                self.rare_condition(scope)
            ),
            10 => format!(
                "defined?({}) ? {a} : {b}",
                self.pick(&["@unset", "OTHER", "$escaped", "super", "g0"])
            ),
            _ => format!("({a}.to_i << ($round > {} ? 60 : 2)) % 10007", self.late_round()),
        };
        format!("({text})")
    }
}
