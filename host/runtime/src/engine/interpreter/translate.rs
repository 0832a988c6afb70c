//! From Wasm to steps. It knows the Wasm that `emit` writes for scalar code, and gives up on anything else.

use inlab_guest_ir::ir::{Access, Op, Signature, Type, opcode};
use rustc_hash::FxHashMap;
use wasmparser::{
    BinaryReader, BlockType, ExternalKind, FunctionBody, Operator, Parser, Payload, TypeRef, ValType,
};

use super::{Action, Call, Callee, Function, Program, Slot, Step, operators};

/// Machine code takes over a loop with the locals as parameters, and a function may have so many of those.
const MOST_PARAMETERS: usize = 1000;
/// That code also has a copy of each loop around that one, and must stay within an engine's limit on size.
const MOST_BYTES: usize = 4 << 20;
/// wasmtime looks at the fuel after a `memory.copy`, unless it has a constant length of at most this.
const LONGEST_UNCHECKED_COPY: u64 = 128;

/// What the functions of a module refer to.
#[derive(Default)]
struct Outline {
    signatures: Vec<Signature>,
    /// The signature of each function, imports first.
    functions: Vec<usize>,
    globals: usize,
}

/// `wasm` as steps, if it is valid and can be interpreted. It may import functions, a table, a memory and constants.
pub fn translate(wasm: &[u8], price: &impl Fn(&Operator) -> u64) -> Option<Program> {
    let (mut outline, mut imported, mut functions) = (Outline::default(), 0, Vec::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.ok()? {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    let ty = ty.ok()?;
                    let [params, results] = [ty.params(), ty.results()]
                        .map(|types| types.iter().map(scalar).collect::<Option<_>>());
                    outline.signatures.push(Signature { params: params?, results: results? });
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    match import.ok()?.ty {
                        TypeRef::Func(signature) => outline.functions.push(signature as usize),
                        TypeRef::Global(global) if !global.mutable => outline.globals += 1,
                        TypeRef::Table(_) | TypeRef::Memory(_) => {}
                        _ => return None,
                    }
                }
                imported = outline.functions.len();
            }
            Payload::FunctionSection(signatures) => {
                for signature in signatures {
                    outline.functions.push(signature.ok()? as usize);
                }
            }
            Payload::ExportSection(exports) => {
                let exports =
                    exports.into_iter().map(|export| export.ok().map(|e| (e.kind, e.index as usize)));
                let own = (imported..outline.functions.len()).map(|index| Some((ExternalKind::Func, index)));
                exports.eq(own).then_some(())?;
            }
            Payload::CodeSectionEntry(body) => {
                let signature = *outline.functions.get(imported + functions.len())?;
                functions.push(function(&body, signature, &outline, price)?);
            }
            Payload::Version { .. }
            | Payload::CodeSectionStart { .. }
            | Payload::CustomSection(_)
            | Payload::End(_) => {}
            _ => return None,
        }
    }
    Some(Program { signatures: outline.signatures, functions })
}

fn scalar(ty: &ValType) -> Option<Type> {
    match ty {
        ValType::I32 => Some(Type::I32),
        ValType::I64 => Some(Type::I64),
        ValType::F32 => Some(Type::F32),
        ValType::F64 => Some(Type::F64),
        _ => None,
    }
}

fn function(
    body: &FunctionBody,
    signature: usize,
    outline: &Outline,
    price: &impl Fn(&Operator) -> u64,
) -> Option<Function> {
    let Signature { params, results } = outline.signatures.get(signature)?;
    let mut locals = params.len();
    for declared in body.get_locals_reader().ok()? {
        let (count, ty) = declared.ok()?;
        locals += scalar(&ty).map(|_| count as usize)?;
    }
    let mut translator = Translator {
        outline,
        results: results.len(),
        bytes: body.as_bytes().len(),
        function: Function { signature, slots: vec![0; locals + outline.globals], locals, steps: Vec::new() },
        literals: FxHashMap::default(),
        temporaries: Vec::new(),
        stack: Vec::new(),
        scopes: Vec::new(),
        fuel: 0,
        has_left: false,
        last_label: 0,
    };
    let mut operators = body.get_operators_reader().ok()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset().ok()?;
        translator.fuel += price(&operator) as u32;
        translator.operator(&operator, &body.as_bytes()[offset - body.range().start..], offset)?;
    }
    Some(translator.function)
}

/// An open `block`, `loop` or `if`.
struct Scope {
    /// The height of the stack at its start.
    height: usize,
    has_result: bool,
    /// The first step of a loop.
    header: Option<u32>,
    /// The jumps to its end.
    exits: Vec<usize>,
    /// The jump that passes over the first arm of an `if`.
    otherwise: Option<usize>,
}

struct Translator<'a> {
    outline: &'a Outline,
    results: usize,
    /// The size of the body.
    bytes: usize,
    function: Function,
    literals: FxHashMap<u64, Slot>,
    /// The slot for each height of the stack.
    temporaries: Vec<Slot>,
    /// Where each value on the stack is. Pushing a local or a constant takes no step.
    stack: Vec<Slot>,
    scopes: Vec<Scope>,
    /// What the next step has to use.
    fuel: u32,
    /// Whether the last operator never goes on to the next.
    has_left: bool,
    /// The last step that a jump leads to.
    last_label: usize,
}

impl Translator<'_> {
    /// `code` starts with the operator, which is at `offset` in the module.
    fn operator(&mut self, operator: &Operator, code: &[u8], offset: usize) -> Option<()> {
        use Operator::*;
        match *operator {
            I32Const { value } => self.push_literal(value.cast_unsigned().into()),
            I64Const { value } => self.push_literal(value.cast_unsigned()),
            F32Const { value } => self.push_literal(value.bits().into()),
            F64Const { value } => self.push_literal(value.bits()),
            LocalGet { local_index } => self.stack.push(local_index),
            GlobalGet { global_index } => self.stack.push(self.function.locals as Slot + global_index),
            LocalSet { local_index } => self.set(local_index)?,
            LocalTee { local_index } => self.set(local_index).map(|()| self.stack.push(local_index))?,
            Drop => self.stack.pop().map(drop)?,
            Select => {
                let [if_true, if_false, condition] = self.pop()?;
                let to = self.push();
                self.add(Action::Select { to, values: [if_true, if_false], condition });
            }
            MemoryCopy { dst_mem: 0, src_mem: 0 } => {
                let [to, from, length] = self.pop()?;
                let bytes = self.function.slots[length as usize];
                let checks_fuel =
                    self.literals.get(&bytes) != Some(&length) || bytes > LONGEST_UNCHECKED_COPY;
                self.add(Action::MemoryCopy { to, from, length, checks_fuel });
            }
            Block { blockty } => drop(self.open(blockty)?),
            Loop { blockty } => {
                self.can_be_taken_over().then_some(())?;
                self.open(blockty)?;
                self.scopes.last_mut()?.header = Some(self.label());
                self.add(Action::Loop { offset: offset as u32 });
            }
            If { blockty } => {
                let [condition] = self.pop()?;
                self.open(blockty)?;
                self.scopes.last_mut()?.otherwise = Some(self.function.steps.len());
                self.add(Action::JumpIf { condition, is: false, target: 0 });
            }
            Else => {
                if !self.has_left {
                    self.branch(0, None)?;
                }
                let scope = self.scopes.last_mut()?;
                self.stack.truncate(scope.height);
                let otherwise = scope.otherwise.take();
                self.land(otherwise);
            }
            End => self.end()?,
            Br { relative_depth } => self.branch(relative_depth, None)?,
            BrIf { relative_depth } => {
                let [condition] = self.pop()?;
                self.branch(relative_depth, Some(condition))?;
            }
            Return => self.leave()?,
            Unreachable => self.add(Action::Unreachable),
            Call { function_index } | ReturnCall { function_index } => {
                let index = function_index as usize;
                self.call(
                    Callee::Direct(index),
                    self.outline.functions[index],
                    matches!(operator, Call { .. }),
                )?;
            }
            CallIndirect { type_index, table_index: 0 }
            | ReturnCallIndirect { type_index, table_index: 0 } => {
                let ([entry], signature) = (self.pop()?, type_index as usize);
                let returns = matches!(operator, CallIndirect { .. });
                self.call(Callee::Indirect { entry, signature }, signature, returns)?;
            }
            _ => self.scalar_operator(code)?,
        }
        self.has_left = matches!(
            operator,
            Br { .. } | Return | Unreachable | ReturnCall { .. } | ReturnCallIndirect { .. }
        );
        Some(())
    }

    /// Whether machine code could take over at a loop that starts here.
    fn can_be_taken_over(&self) -> bool {
        let copies = 1 + self.scopes.iter().filter(|scope| scope.header.is_some()).count();
        self.stack.is_empty() && self.function.locals <= MOST_PARAMETERS && copies * self.bytes <= MOST_BYTES
    }

    fn scalar_operator(&mut self, code: &[u8]) -> Option<()> {
        let (op, ty) = opcode::decode(code)?;
        let operands = match op {
            Op::Unary(..) | Op::Load(_) => [self.stack.pop()?; 2],
            _ => self.pop()?,
        };
        let action = match op {
            Op::Load(access) => {
                Action::Load { access: placed(access, code)?, to: self.push(), address: operands[0] }
            }
            Op::Store(access) => {
                Action::Store { access: placed(access, code)?, address: operands[0], value: operands[1] }
            }
            _ => {
                let (compute, opcode) = (operators::compute(op, ty), *code.first_chunk()?);
                Action::Operator { compute, opcode, to: self.push(), operands }
            }
        };
        self.add(action);
        Some(())
    }

    fn add(&mut self, action: Action) {
        self.function.steps.push(Step { fuel: std::mem::take(&mut self.fuel), action });
    }

    fn pop<const N: usize>(&mut self) -> Option<[Slot; N]> {
        let top = *self.stack.last_chunk()?;
        self.stack.truncate(self.stack.len() - N);
        Some(top)
    }

    fn pop_many(&mut self, count: usize) -> Option<Vec<Slot>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn temporary(&mut self, height: usize) -> Slot {
        while self.temporaries.len() <= height {
            self.temporaries.push(self.function.slots.len() as Slot);
            self.function.slots.push(0);
        }
        self.temporaries[height]
    }

    /// Pushes a result, and gives the slot to compute it into.
    fn push(&mut self) -> Slot {
        let slot = self.temporary(self.stack.len());
        self.stack.push(slot);
        slot
    }

    fn push_literal(&mut self, bits: u64) {
        let slots = &mut self.function.slots;
        self.stack.push(*self.literals.entry(bits).or_insert_with(|| {
            slots.push(bits);
            slots.len() as Slot - 1
        }));
    }

    fn copy(&mut self, to: Slot, from: Slot) {
        if to != from {
            self.add(Action::Copy { to, from });
        }
    }

    /// Makes the stack hold the values of the locals that `may_change`, and not just name them.
    fn detach(&mut self, may_change: impl Fn(Slot) -> bool) {
        for height in 0..self.stack.len() {
            if may_change(self.stack[height]) {
                let temporary = self.temporary(height);
                self.copy(temporary, self.stack[height]);
                self.stack[height] = temporary;
            }
        }
    }

    fn set(&mut self, local: Slot) -> Option<()> {
        let [from] = self.pop()?;
        self.detach(|slot| slot == local);
        let is_temporary = self.temporaries.get(self.stack.len()) == Some(&from);
        // The step that has just computed the value can put it there itself.
        match self.function.steps[self.last_label..].last_mut().map(|step| &mut step.action) {
            Some(Action::Operator { to, .. } | Action::Select { to, .. } | Action::Load { to, .. })
                if is_temporary && *to == from =>
            {
                *to = local
            }
            _ => self.copy(local, from),
        }
        Some(())
    }

    fn open(&mut self, ty: BlockType) -> Option<&Scope> {
        let has_result = match ty {
            BlockType::Empty => false,
            BlockType::Type(_) => true,
            BlockType::FuncType(_) => return None,
        };
        let locals = self.function.locals as Slot;
        self.detach(|slot| slot < locals);
        let height = self.stack.len();
        self.scopes.push(Scope { height, has_result, header: None, exits: Vec::new(), otherwise: None });
        self.scopes.last()
    }

    /// The index of the next step, for a jump to lead to. The fuel so far is for those that come from before it.
    fn label(&mut self) -> u32 {
        if self.fuel > 0 {
            self.add(Action::Nothing);
        }
        self.last_label = self.function.steps.len();
        self.last_label as u32
    }

    /// Makes `jumps` lead here.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        for jump in jumps {
            let here = self.label();
            if let Action::Jump { target } | Action::JumpIf { target, .. } =
                &mut self.function.steps[jump].action
            {
                *target = here;
            }
        }
    }

    /// Puts the value on top of the stack where the end of a scope at this height expects its result.
    fn hand_over(&mut self, height: usize) -> Option<()> {
        let ([from], to) = (self.pop()?, self.temporary(height));
        self.copy(to, from);
        Some(())
    }

    fn branch(&mut self, depth: u32, condition: Option<Slot>) -> Option<()> {
        let index = self.scopes.len().checked_sub(depth as usize + 1)?;
        let Scope { height, has_result, header, .. } = self.scopes[index];
        if has_result && header.is_none() {
            condition.is_none().then_some(())?;
            self.hand_over(height)?;
        }
        self.scopes[index].exits.extend(header.is_none().then_some(self.function.steps.len()));
        let target = header.unwrap_or(0);
        self.add(condition.map_or(Action::Jump { target }, |condition| Action::JumpIf {
            condition,
            is: true,
            target,
        }));
        Some(())
    }

    fn end(&mut self) -> Option<()> {
        let Some(scope) = self.scopes.pop() else {
            return if self.has_left { Some(()) } else { self.leave() };
        };
        if scope.has_result && !self.has_left {
            self.hand_over(scope.height)?;
        }
        self.stack.truncate(scope.height);
        self.land(scope.exits.into_iter().chain(scope.otherwise));
        if scope.has_result {
            self.push();
        }
        Some(())
    }

    fn leave(&mut self) -> Option<()> {
        let results = self.pop_many(self.results)?;
        self.add(Action::Return(results.into()));
        Some(())
    }

    fn call(&mut self, callee: Callee, signature: usize, returns: bool) -> Option<()> {
        let Signature { params, results } = self.outline.signatures.get(signature)?;
        let args = self.pop_many(params.len())?;
        let results = returns.then(|| results.iter().map(|_| self.push()).collect());
        self.add(Action::Call(Box::new(Call { callee, args, results })));
        Some(())
    }
}

/// `access` with the offset that follows its opcode in `code`, unless that names another memory than the first.
fn placed(access: Access, code: &[u8]) -> Option<Access> {
    const NAMES_A_MEMORY: u32 = 1 << 6;
    let mut reader = BinaryReader::new(&code[1..], 0);
    reader.read_var_u32().ok().filter(|alignment| alignment & NAMES_A_MEMORY == 0)?;
    Some(Access { offset: reader.read_var_u32().ok()?, ..access })
}
