//! Random functions in which a few objects meet at joins, and may still be used under their old names.
//!
//! The functions of `generate` do so much to each object that few of their joins can be taken apart.

use fastrand::Rng;

/// The text of a function of an Integer, whose bits choose its paths, and one more value.
pub fn function(seed: u64) -> String {
    let text = "func @main(x: tagged, y: tagged) -> tagged {\nbits = unbox_int x\n".into();
    let (random, is_row) = (Rng::with_seed(seed), seed.is_multiple_of(2));
    let mut this = Generator { random, is_row, text, names: 0, objects: Vec::new(), read: Vec::new() };
    this.allocate();
    for _ in 0..this.random.u8(1..4) {
        if this.random.u8(..3) == 0 {
            this.repeat()
        } else {
            this.choice()
        }
        this.actions();
    }
    for _ in 0..2 {
        this.read_field();
    }
    let read = this.read.join(", ");
    this.text + &format!("kept = get_static 8\nall = alloc Slots kept, {read}\nreturn all\n}}\n")
}

struct Generator {
    random: Rng,
    /// Whether objects are rows of slots, rather than instances with fields.
    is_row: bool,
    text: String,
    names: u32,
    /// The objects that can be named here, and the fields that have been read on every path to here.
    objects: Vec<String>,
    read: Vec<String>,
}

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    /// Usually one of the newest.
    fn object(&mut self) -> String {
        let back = self.random.usize(..self.objects.len()).min(self.random.usize(..4));
        self.objects[self.objects.len() - 1 - back].clone()
    }

    fn allocate(&mut self) -> String {
        let (name, class) = (self.name(), if self.is_row { "Slots" } else { "class20" });
        let longer = if self.is_row && self.random.u8(..8) == 0 { ", nil" } else { "" };
        self.line(format!("{name} = alloc {class} {0}, -{0}{longer}", self.names));
        self.objects.push(name.clone());
        name
    }

    /// The operands that name a field of some object, after `get` or `set`.
    fn field(&mut self) -> String {
        let (object, index) = (self.object(), self.random.u8(..2));
        if self.is_row {
            format!("slot {object}, {index}")
        } else {
            format!("field class20.{index} {object}")
        }
    }

    fn read_field(&mut self) {
        let (name, field) = (self.name(), self.field());
        self.line(format!("{name} = get_{field}"));
        self.read.push(name);
    }

    fn actions(&mut self) {
        for _ in 0..self.random.u8(..3) {
            let (object, field, number) = (self.object(), self.field(), 100 + self.random.u8(..100));
            match self.random.u8(..8) {
                0 => self.line(format!("set_static 8 {object}")),
                1 => self.read_field(),
                2 => drop(self.allocate()),
                _ => self.line(format!("set_{field}, {number}")),
            }
        }
    }

    fn jump(&mut self, to: &str, count: u8, extra: &str) {
        let mut pick = || if self.random.u8(..3) == 0 { self.allocate() } else { self.object() };
        let passed: Vec<String> = (0..count).map(|_| pick()).collect();
        self.line(format!("jump {to}({}{extra})", passed.join(", ")));
    }

    fn label(&mut self, name: &str, count: u8, extra: &str) {
        let params: Vec<String> = (0..count).map(|_| self.name()).collect();
        self.line(format!("{name}({}: tagged{extra}):", params.join(": tagged, ")));
        self.objects.extend(params);
    }

    /// A block that acts and jumps on. Nothing after it can use what it defines.
    fn arm(&mut self, name: &str, to: &str, count: u8, extra: &str) {
        let before = (self.objects.clone(), self.read.clone());
        self.line(format!("{name}:"));
        self.actions();
        self.jump(to, count, extra);
        (self.objects, self.read) = before;
    }

    fn choice(&mut self) {
        let [bit, test, yes, no, join] = [(); 5].map(|()| self.name());
        let (mask, count) = (1 << self.random.u8(..3), self.random.u8(1..3));
        self.line(format!("{bit} = and bits, {mask}\n{test} = eqz {bit}\nbranch {test}, {yes}, {no}"));
        for arm in [yes, no] {
            self.arm(&arm, &join, count, "");
        }
        self.label(&join, count, "");
    }

    fn repeat(&mut self) {
        let [header, left, fewer, body, done] = [(); 5].map(|()| self.name());
        let count = self.random.u8(1..3);
        self.jump(&header, count, ", 3");
        self.label(&header, count, &format!(", {left}: i32"));
        self.line(format!("{fewer} = sub {left}, 1\nbranch {fewer}, {body}, {done}"));
        self.arm(&body, &header, count, &format!(", {fewer}"));
        self.line(format!("{done}:"));
    }
}
