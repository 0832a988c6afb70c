//! Lowers the ways out of a function into baseline code, or out of a baseline loop into optimised code.
//!
//! An exit only stores its live values; a description tells the runtime how to make frames and objects of them.
//! Each frame state has one block that stores its own values and goes on to its caller's, so exits share code.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Lowerer, NO_SITE, call_host};
use crate::ir::{Block, ClassId, Control, DeoptReason, Edge, FuncId, Op, Origin, RubyOp, Type, Unary, Value};
use crate::ruby::abi::{Import, Routine};
use crate::ruby::layout::EXIT_VALUES;

/// The words at the start of [`EXIT_VALUES`] that hold the value and the tag of a call.
const RESULT_WORDS: u32 = 2;

/// Where the runtime finds a value of a frame or of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SavedValue {
    /// In this word of [`EXIT_VALUES`], with this type.
    Stored(Type, u32),
    /// It has this type and these bits.
    Constant(Type, u64),
    /// It is the exit's object of this name.
    Virtual(Value),
}

/// A frame to resume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedFrame {
    /// The index of its caller's, if that was inlined too.
    pub caller: Option<u32>,
    /// Its function.
    pub function: FuncId,
    /// Where it goes on.
    pub point: u32,
    /// Its values.
    pub values: Vec<SavedValue>,
}

/// An object that was optimised away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SavedObject {
    /// It has to be made, with this class and these fields.
    Unbuilt(ClassId, Vec<SavedValue>),
    /// It has been made after all.
    Built(SavedValue),
}

/// One way out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// Why it is taken.
    pub reason: DeoptReason,
    /// Where the guard came from.
    pub origin: Origin,
    /// The index of its innermost frame.
    pub frame: u32,
    /// The virtual objects that its frames reach.
    pub objects: Vec<(Value, SavedObject)>,
}

/// The exits of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exits {
    /// The exits, by number.
    pub exits: Vec<Exit>,
    /// The frames that they share.
    pub frames: Vec<SavedFrame>,
    /// The most words of [`EXIT_VALUES`] that any of them uses.
    pub words: u32,
}

/// A frame state that has been lowered.
#[derive(Clone, Copy)]
struct Saver {
    /// It takes the number of the exit.
    block: Block,
    frame: u32,
    /// The first word after those of this frame and its callers.
    next_word: u32,
}

/// A frame state that has been lowered together with its virtual objects.
type ObjectSaver = (Saver, Vec<(Value, SavedObject)>);

#[derive(Default)]
pub(super) struct ExitBuilder {
    table: Exits,
    savers: FxHashMap<Value, Saver>,
    object_savers: FxHashMap<Vec<Value>, ObjectSaver>,
    /// The block that hands over to the runtime.
    last: Option<Block>,
}

impl ExitBuilder {
    pub fn finish(self) -> Exits {
        self.table
    }
}

impl Lowerer<'_> {
    /// The edge that a guard takes when it fails. Under stress, the host may have it taken first.
    pub(super) fn guard_exit(&mut self, reason: DeoptReason, states: &[Value]) -> Edge {
        if self.plan.stresses_guards() {
            let ids = [self.plan.code.as_u32(), self.exits.table.exits.len() as u32];
            let ids = ids.map(|id| self.builder.i64(id.into()));
            let wanted = call_host(&mut self.builder, Import::Stress, &ids);
            let unwanted = self.builder.unary(Unary::Eqz, wanted, Type::I32);
            let exit = self.exit(DeoptReason::Stress, states);
            self.builder.side_exit(unwanted, false, exit);
        }
        self.exit(reason, states)
    }

    /// The edge to a new exit. `states` is a frame state and then the snapshots of its virtual objects.
    pub(super) fn exit(&mut self, reason: DeoptReason, states: &[Value]) -> Edge {
        let (Saver { block, frame, next_word }, objects) = self.object_saver(states);
        let stub = self.aside(&[], |lowerer, _| {
            let number = lowerer.builder.i64(lowerer.exits.table.exits.len() as i64);
            lowerer.builder.jump(block, &[number]);
        });
        let table = &mut self.exits.table;
        table.words = table.words.max(next_word);
        table.exits.push(Exit { reason, origin: self.builder.origin, frame, objects });
        Edge::new(stub, &[])
    }

    /// As [`Self::saver`], but it first stores the virtual objects. Guards that share their states share it.
    fn object_saver(&mut self, states: &[Value]) -> ObjectSaver {
        let (mut saver, mut objects) = (self.saver(states[0]), Vec::new());
        if states.len() == 1 {
            return (saver, objects);
        }
        if let Some(known) = self.exits.object_savers.get(states) {
            return known.clone();
        }
        saver.block = self.aside(&[Type::I64], |lowerer, number| {
            objects.extend(
                states[1..].iter().map(|&snapshot| lowerer.save_object(snapshot, &mut saver.next_word)),
            );
            lowerer.builder.jump(saver.block, number);
        });
        self.exits.object_savers.insert(states.into(), (saver, objects.clone()));
        (saver, objects)
    }

    fn saver(&mut self, state: Value) -> Saver {
        if let Some(&saver) = self.exits.savers.get(&state) {
            return saver;
        }
        let data = self.builder.function.producer(state).expect("a state is made by an instruction").clone();
        let Op::Ruby(RubyOp::State { function, point }) = data.op else {
            unreachable!("{state} is no frame state")
        };
        let has_caller =
            data.args.first().is_some_and(|&first| self.builder.function.ty(first) == Type::State);
        let caller = has_caller.then(|| self.saver(data.args[0]));
        let then = caller.map_or_else(|| self.hand_over(), |caller| caller.block);
        let mut next_word = caller.map_or(RESULT_WORDS, |caller| caller.next_word);
        let mut values = Vec::new();
        let block = self.aside(&[Type::I64], |lowerer, number| {
            values.extend(
                data.args[has_caller.into()..].iter().map(|&value| lowerer.save(value, &mut next_word)),
            );
            lowerer.builder.jump(then, number);
        });
        let saver = Saver { block, frame: self.exits.table.frames.len() as u32, next_word };
        self.exits.table.frames.push(SavedFrame {
            caller: caller.map(|caller| caller.frame),
            function,
            point,
            values,
        });
        self.exits.savers.insert(state, saver);
        saver
    }

    /// A tail call, so that the stack does not grow however often a loop leaves and re-enters optimised code.
    fn hand_over(&mut self) -> Block {
        let block = self.exits.last.unwrap_or_else(|| {
            self.aside(&[Type::I64], |lowerer, number| {
                let unit = lowerer.builder.i64(lowerer.plan.code.as_u32().into());
                let args = [lowerer.context, unit, number[0]];
                lowerer.builder.exit(Control::TailCall(Routine::Deoptimize.id(), NO_SITE), &args);
            })
        });
        *self.exits.last.insert(block)
    }

    fn save_object(&mut self, snapshot: Value, next_word: &mut u32) -> (Value, SavedObject) {
        let function = &*self.builder.function;
        let data = function.producer(snapshot).expect("a snapshot is made by an instruction").clone();
        let name = data.args[0];
        let virtual_op = function.producer(name).map(|inst| inst.op);
        let mut fields = data.args[1..].iter().map(|&field| self.save(field, next_word));
        match (data.op, virtual_op) {
            (Op::Ruby(RubyOp::Snapshot { built: true }), _) => {
                (name, SavedObject::Built(fields.next().expect("it has the object")))
            }
            (_, Some(Op::Ruby(RubyOp::Virtual(class)))) => {
                (name, SavedObject::Unbuilt(class, fields.collect()))
            }
            _ => unreachable!("{snapshot} is no snapshot of a virtual object"),
        }
    }

    fn save(&mut self, value: Value, next_word: &mut u32) -> SavedValue {
        let ty = self.builder.function.ty(value);
        match self.builder.function.producer(value).map(|inst| inst.op) {
            Some(Op::Const(_, bits) | Op::Ruby(RubyOp::Object(_, bits))) => SavedValue::Constant(ty, bits),
            Some(Op::Ruby(RubyOp::Virtual(_))) => SavedValue::Virtual(value),
            _ => {
                let address = self.builder.i32(0);
                self.builder.store(address, EXIT_VALUES.start + 8 * *next_word, self.aliases.resolve(value));
                *next_word += 1;
                SavedValue::Stored(ty, *next_word - 1)
            }
        }
    }
}
