//! Improves block parameters: removes those that always get the same value, shows the class of the others, and
//! passes numbers and truth values without their boxes.

mod redundant;

use std::ops::Index;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::edit::{append, retain_params};
use crate::analysis::{Cfg, class_of};
use crate::ir::{Aliases, Block, Boxed, ClassId, Def, Function, Op, RubyOp, Type, Value};
use crate::params::Params;
use crate::word;

/// Improves the parameters of `function`, and says whether there was anything to improve.
/// `order` is its reverse postorder.
pub fn run(function: &mut Function, order: &[Block], params: &Params) -> bool {
    let joins: Vec<_> =
        order[1..].iter().copied().filter(|&block| !function.blocks[block].params.is_empty()).collect();
    if joins.is_empty() {
        return false;
    }
    let cfg = Cfg::in_order(function, order.into());
    let tagged = |&block: &Block| {
        function.blocks[block].params.iter().any(|&param| function.ty(param) == Type::Tagged)
    };
    let contents = joins.iter().any(tagged).then(|| infer(function, &cfg, &joins));
    let mut aliases = redundant::find(function, &cfg, &joins);
    let mut changed = !aliases.is_empty();
    let (redundant, any_redundant) = (aliases.clone(), changed);
    let kept = |param| redundant.resolve(param) == param;
    if let Some(contents) = contents {
        let has_class = |param: &Value| matches!(contents[*param].kind, Kind::Class(_));
        let first = joins.iter().find(|&&block| function.blocks[block].params.iter().any(has_class));
        let examined =
            first.map_or(Vec::new(), |&first| examined_params(function, &order[cfg.rank(first) as usize..]));
        for &block in &joins {
            let mut unboxed = Vec::new();
            for place in 0..function.blocks[block].params.len() {
                let param = function.blocks[block].params[place];
                let contents = contents[param];
                match (contents.unboxed().filter(|_| params.opt_unbox && kept(param)), contents.kind) {
                    (Some(boxed), _) => unboxed.push((place, boxed)),
                    // Folding makes the uses of the parameter use the cast.
                    (_, Kind::Class(class)) if examined[param.index()] => {
                        prepend(function, block, RubyOp::Cast(class), param);
                    }
                    _ => continue,
                }
                changed = true;
            }
            // After the casts, so that the boxes stand before them: a cast of a twin becomes a cast of a box.
            for (place, boxed) in unboxed {
                unbox(function, &cfg, (block, place), boxed, &mut aliases);
            }
        }
    }
    if any_redundant {
        retain_params(function, &cfg.order, kept);
    }
    aliases.apply(function, &cfg.order);
    changed
}

/// The lattice of what a parameter may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Nothing,
    Class(ClassId),
    Boolean,
    Anything,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Contents {
    kind: Kind,
    /// Some of the values are boxed only to be passed.
    boxes: bool,
    /// Some of the values exist only as tagged words.
    words: bool,
}

impl Contents {
    const NOTHING: Contents = Contents { kind: Kind::Nothing, boxes: false, words: false };

    fn of(function: &Function, value: Value) -> Self {
        let op = function.producer(value).map(|data| data.op);
        let unknown =
            if op == Some(RubyOp::Box(Boxed::Bool).into()) { Kind::Boolean } else { Kind::Anything };
        let boxes = matches!(op, Some(Op::Ruby(RubyOp::Box(_))));
        let words = !boxes && !matches!(op, Some(Op::Const(..)));
        Contents { kind: class_of(function, value).map_or(unknown, Kind::Class), boxes, words }
    }

    fn join(self, other: Self) -> Self {
        let boolean =
            |kind| matches!(kind, Kind::Boolean | Kind::Class(word::TRUE_CLASS | word::FALSE_CLASS));
        let kind = match (self.kind, other.kind) {
            (Kind::Nothing, kind) | (kind, Kind::Nothing) => kind,
            (a, b) if a == b => a,
            (a, b) if boolean(a) && boolean(b) => Kind::Boolean,
            _ => Kind::Anything,
        };
        Contents { kind, boxes: self.boxes | other.boxes, words: self.words | other.words }
    }

    /// The box that is worth taking off.
    fn unboxed(self) -> Option<Boxed> {
        match self.kind {
            Kind::Class(word::INTEGER) if self.boxes || !self.words => Some(Boxed::Int),
            Kind::Class(word::FLOAT) if self.boxes || !self.words => Some(Boxed::Float),
            Kind::Boolean if self.boxes => Some(Boxed::Bool),
            _ => None,
        }
    }
}

/// The contents of the parameters. They are few among the values, so a table of all would cost more.
#[derive(Default)]
struct Holdings(FxHashMap<Value, Contents>);

impl Index<Value> for Holdings {
    type Output = Contents;

    fn index(&self, param: Value) -> &Contents {
        self.0.get(&param).unwrap_or(&Contents::NOTHING)
    }
}

/// What each parameter holds. It starts from nothing and grows, so a cycle of parameters proves its own class.
fn infer(function: &Function, cfg: &Cfg, joins: &[Block]) -> Holdings {
    let mut contents = Holdings::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in joins {
            let params = function.blocks[block].params.iter().enumerate();
            for (place, &param) in params.filter(|&(_, &param)| function.ty(param) == Type::Tagged) {
                let of = |arg| match function.def(arg) {
                    Def::Param(home) if home != function.entry => contents[arg],
                    _ => Contents::of(function, arg),
                };
                let args = cfg.incoming(block).iter().map(|&edge| of(function.edge(edge).args[place]));
                let joined = args.fold(Contents::NOTHING, Contents::join);
                changed |= contents.0.insert(param, joined).unwrap_or(Contents::NOTHING) != joined;
            }
        }
    }
    contents
}

/// For each value, whether an instruction of `blocks` that might gain from its class uses it without a cast.
fn examined_params(function: &Function, blocks: &[Block]) -> Vec<bool> {
    let mut examined = vec![false; function.values.len()];
    for &block in blocks {
        let insts = function.blocks[block].insts.iter().map(|&inst| &function.insts[inst]);
        for data in insts.filter(|data| !data.op.is_free()) {
            data.args.iter().for_each(|arg| examined[arg.index()] = true);
        }
    }
    examined
}

fn prepend(function: &mut Function, block: Block, op: RubyOp, arg: Value) -> Value {
    let data = &function.blocks[block];
    let origin = data.insts.first().map_or(data.terminator.origin, |&first| function.insts[first].origin);
    let (inst, value) = function.make_value(op, &[arg], Type::Tagged, origin);
    function.blocks[block].insts.insert(0, inst);
    value
}

/// Unboxes on each edge and boxes again in the block. Folding then cancels most of both.
fn unbox(
    function: &mut Function,
    cfg: &Cfg,
    (block, place): (Block, usize),
    boxed: Boxed,
    aliases: &mut Aliases,
) {
    for &edge in cfg.incoming(block) {
        let (arg, origin) = (function.edge(edge).args[place], function.blocks[edge.from].terminator.origin);
        let (inst, raw) = function.make_value(RubyOp::Unbox(boxed), &[arg], boxed.raw_type(), origin);
        append(function, edge.from, inst);
        function.edge_mut(edge).args[place] = raw;
    }
    let raw = function.values.push((boxed.raw_type(), Def::Param(block)));
    let tagged = std::mem::replace(&mut function.blocks[block].params[place], raw);
    aliases.set(tagged, prepend(function, block, RubyOp::Box(boxed), raw));
}
