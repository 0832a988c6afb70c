//! What happens to each object: where it is read, written, described to an exit, or let go.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::analysis::{Cfg, Groups};
use crate::ir::{Block, ClassId, Function, Inst, InstData, Op, RubyOp, Type, Value};

/// A larger object is left alone.
const MOST_FIELDS: usize = 32;

/// An object that is being followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "object");

/// The class of an object and its number of fields.
pub type Layout = (ClassId, usize);

/// The layout of `value`, if a small `Alloc` defines it.
pub fn layout_of(function: &Function, value: Value) -> Option<Layout> {
    match function.producer(value)? {
        InstData { op: Op::Ruby(RubyOp::Alloc(class)), args, .. } if args.len() <= MOST_FIELDS => {
            Some((*class, args.len()))
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct Object {
    pub value: Value,
    pub home: Block,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Read(usize),
    Write(usize),
    /// A state of an exit reaches it.
    Describe,
    /// An edge passes it.
    Pass,
    /// Anything else needs the real object.
    Escape,
}

/// One use of an object, by an instruction or else by the terminator of `block`.
#[derive(Clone, Copy)]
pub struct Event {
    pub block: Block,
    pub inst: Option<Inst>,
    pub action: Action,
}

/// A set of objects, found by the values that stand for them.
pub struct Objects {
    pub all: PrimaryMap<ObjectId, Object>,
    by_value: Vec<Option<ObjectId>>,
}

impl Objects {
    pub fn new(function: &Function) -> Self {
        Objects { all: PrimaryMap::new(), by_value: vec![None; function.values.len()] }
    }

    pub fn add(&mut self, object: Object) {
        self.by_value[object.value.index()] = Some(self.all.push(object));
    }

    /// Lets the result of the cast `data` stand for the same object as its operand. The cast is then no event.
    pub fn see_through(&mut self, data: &InstData) {
        self.by_value[data.results[0].index()] = self.get(data.args[0]);
    }

    pub fn get(&self, value: Value) -> Option<ObjectId> {
        *self.by_value.get(value.index())?
    }

    /// The events of each object, in reverse postorder. An instruction's other events come before it describes.
    pub fn events(&self, function: &Function, cfg: &Cfg) -> Groups<ObjectId, Event> {
        let mut events = Vec::new();
        let mut reached: Vec<SmallVec<[ObjectId; 2]>> = vec![SmallVec::new(); function.values.len()];
        let reach = |reached: &[SmallVec<[ObjectId; 2]>], args: &[Value], direct: bool| {
            let mut found: SmallVec<[ObjectId; 2]> = SmallVec::new();
            for &arg in args {
                found.extend(reached[arg.index()].iter().copied().chain(self.get(arg).filter(|_| direct)));
            }
            found.sort_unstable_by_key(|id| id.index());
            found.dedup();
            found
        };
        for &block in &cfg.order {
            let mut note = |id, inst, action| events.push((id, Event { block, inst, action }));
            for &inst in &function.blocks[block].insts {
                let data = &function.insts[inst];
                if let Op::Ruby(RubyOp::State { .. } | RubyOp::Snapshot { built: false }) = data.op {
                    reached[data.results[0].index()] = reach(&reached, &data.args, true);
                    continue;
                }
                for (place, &arg) in data.args.iter().enumerate() {
                    if let Some(id) = self
                        .get(arg)
                        .filter(|&id| data.results.first().and_then(|&cast| self.get(cast)) != Some(id))
                    {
                        let only_receives =
                            place == 0 && !data.args[1..].iter().any(|&other| self.get(other) == Some(id));
                        let access =
                            only_receives.then(|| access(function, data, self.all[id].layout.1)).flatten();
                        note(id, Some(inst), access.unwrap_or(Action::Escape));
                    }
                }
                if data.args.last().is_some_and(|&last| function.ty(last) == Type::State) {
                    reach(&reached, &data.args, false)
                        .into_iter()
                        .for_each(|id| note(id, Some(inst), Action::Describe));
                }
            }
            let terminator = &function.blocks[block].terminator;
            for (place, arg) in terminator.uses().enumerate() {
                let action = if place < terminator.args.len() { Action::Escape } else { Action::Pass };
                self.get(arg).into_iter().for_each(|id| note(id, None, action));
            }
            reach(&reached, &terminator.args, false)
                .into_iter()
                .for_each(|id| note(id, None, Action::Describe));
        }
        Groups::new(self.all.len(), &events)
    }
}

/// What `data` does to its first operand, if it reads or writes one of that object's `fields` by number.
fn access(function: &Function, data: &InstData, fields: usize) -> Option<Action> {
    let index = match data.op {
        Op::Ruby(RubyOp::GetField(field) | RubyOp::SetField(field)) => field.index.into(),
        Op::Ruby(RubyOp::GetSlot | RubyOp::SetSlot) => function.constant(data.args[1])?,
        _ => return None,
    };
    let action = if data.results.is_empty() { Action::Write } else { Action::Read };
    (index < fields as u64).then(|| action(index as usize))
}

/// A set of blocks for one object at a time, which costs nothing to empty.
pub struct BlockSet(Vec<Option<ObjectId>>);

impl BlockSet {
    pub fn new(cfg: &Cfg) -> Self {
        BlockSet(vec![None; cfg.capacity()])
    }

    /// Adds `block` to the set of `id`, and says whether it is new there.
    pub fn insert(&mut self, id: ObjectId, block: Block) -> bool {
        self.0[block.index()].replace(id) != Some(id)
    }

    pub fn contains(&self, id: ObjectId, block: Block) -> bool {
        self.0[block.index()] == Some(id)
    }

    /// Makes the set of `id` the blocks at whose start some of its `events` still lie ahead.
    pub fn fill_with_live(&mut self, cfg: &Cfg, id: ObjectId, home: Block, events: &[Event]) {
        let mut work: Vec<_> = events.iter().map(|event| event.block).collect();
        while let Some(block) = work.pop() {
            if block != home && self.insert(id, block) {
                work.extend(cfg.predecessors(block));
            }
        }
    }
}
