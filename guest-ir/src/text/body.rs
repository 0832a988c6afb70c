//! Reads the body of a function. Operands are looked up after all lines are read, so blocks may come in any order.

use rustc_hash::FxHashMap;

use super::immediates::{self, Immediate};
use super::reader::{ParseError, Parsed, Reader, Token, numbered};
use crate::ir::shape::Shape;
use crate::ir::{
    Args, Binary, Block, Control, Edge, Frame, FrameData, FuncId, Function, Inst, Module, Op, Origin,
    Permutation, Position, Site, Terminator, Type, Unary, Value,
};
use crate::verify::{VerifyError, verify};

/// A parameter's name and type.
pub(super) fn param<'t>(reader: &mut Reader<'t>) -> Parsed<(Token<'t>, Type)> {
    let name = reader.word("the name of a parameter")?;
    reader.expect(":")?;
    Ok((name, Type::read(reader)?))
}

/// Reads and verifies the function whose parameter list comes next.
pub(super) fn read(reader: &mut Reader, module: &Module, id: FuncId) -> Parsed<Function> {
    let function = Function::new(id, &[], &module.signatures[module.functions[id].signature].results);
    let (open, params) = (Some(function.entry), reader.list(param)?);
    let (values, blocks) = (FxHashMap::default(), FxHashMap::default());
    let mut body = Body { module, function, values, blocks, lines: Vec::new(), open, origin: None };
    body.add_params(body.function.entry, params)?;
    reader.skip_line();
    reader.next_site = 0;
    while reader.peek().text != "}" {
        body.line(reader)?;
        reader.end_line()?;
    }
    body.require_closed(reader.peek())?;
    let lines = std::mem::take(&mut body.lines);
    lines.iter().try_for_each(|line| body.resolve(line))?;
    verify(&body.function, Some(module)).map_err(|error| body.explain(&lines, error))?;
    Ok(body.function)
}

struct Target<'t> {
    label: Token<'t>,
    args: Vec<Token<'t>>,
    weight: u32,
}

/// An instruction, or else a terminator, whose operands are still names.
struct Line<'t> {
    start: Token<'t>,
    block: Block,
    inst: Option<Inst>,
    shape: Shape,
    operands: Vec<Token<'t>>,
    targets: Vec<Target<'t>>,
}

struct Body<'t, 'm> {
    module: &'m Module,
    function: Function,
    values: FxHashMap<&'t str, Value>,
    blocks: FxHashMap<&'t str, Block>,
    lines: Vec<Line<'t>>,
    /// The block that has no terminator yet.
    open: Option<Block>,
    /// The origin that was last written out.
    origin: Option<Origin>,
}

fn operand<'t>(reader: &mut Reader<'t>) -> Parsed<Token<'t>> {
    reader.word("a value")
}

fn operands<'t>(reader: &mut Reader<'t>) -> Parsed<Vec<Token<'t>>> {
    if reader.at_line_end() || reader.peek().text == "at" {
        Ok(Vec::new())
    } else {
        reader.separated(operand)
    }
}

fn target<'t>(reader: &mut Reader<'t>) -> Parsed<Target<'t>> {
    let (label, args) = (reader.word("the name of a block")?, reader.list(operand)?);
    Ok(Target { label, args, weight: if reader.eat("weight") { u32::read(reader)? } else { 1 } })
}

impl<'t> Body<'t, '_> {
    fn name(&mut self, name: Token<'t>, value: Value) -> Parsed<()> {
        if immediates::constant_type(name.text).is_some()
            || name.text == "at"
            || numbered(name.text, "site").is_some()
        {
            return Err(name.error(format!("`{}` cannot be the name of a value", name.text)));
        }
        match self.values.insert(name.text, value) {
            Some(_) => Err(name.error(format!("`{}` is defined twice", name.text))),
            None => Ok(()),
        }
    }

    fn add_params(&mut self, block: Block, params: Vec<(Token<'t>, Type)>) -> Parsed<()> {
        params.into_iter().try_for_each(|(name, ty)| {
            let value = self.function.add_param(block, ty);
            self.name(name, value)
        })
    }

    fn require_closed(&self, next: Token) -> Parsed<()> {
        match self.open {
            Some(_) => {
                Err(next.error("the block before this needs a terminator, such as `jump` or `return`"))
            }
            None => Ok(()),
        }
    }

    fn line(&mut self, reader: &mut Reader<'t>) -> Parsed<()> {
        let [second, third] = [1, 2].map(|ahead| reader.peek_at(ahead).text);
        if second == "(" || second == ":" && third == "\n" {
            return self.label(reader);
        }
        let (start, mut results) = (reader.peek(), Vec::new());
        if matches!(second, "=" | ":" | ",") {
            results = reader.separated(|reader| {
                let name = reader.word("the name of a result")?;
                Ok((name, reader.eat(":").then(|| Type::read(reader)).transpose()?))
            })?;
            reader.expect("=")?;
        } else if reader.eat("inlined") {
            return self.frame(reader);
        }
        let block = self
            .open
            .ok_or_else(|| start.error("a terminator has ended the block, so a label must come next"))?;
        let name = reader.word("an operation")?;
        let line = match Control::read(name.text, reader)? {
            Some(_) if !results.is_empty() => return Err(start.error("a terminator has no results")),
            Some(control) => self.terminator(reader, name, block, control)?,
            None => self.instruction(reader, name, block, &results)?,
        };
        self.lines.push(line);
        Ok(())
    }

    fn label(&mut self, reader: &mut Reader<'t>) -> Parsed<()> {
        let (label, params) = (reader.word("the name of a block")?, reader.list(param)?);
        reader.expect(":")?;
        let block = if self.lines.is_empty() && self.blocks.is_empty() {
            if !params.is_empty() {
                return Err(label.error("the first block's parameters are the function's"));
            }
            self.function.entry
        } else {
            self.require_closed(label)?;
            self.function.add_block(&[])
        };
        if self.blocks.insert(label.text, block).is_some() {
            return Err(label.error(format!("there is already a block called `{}`", label.text)));
        }
        self.open = Some(block);
        self.add_params(block, params)
    }

    fn frame(&mut self, reader: &mut Reader<'t>) -> Parsed<()> {
        reader.expect(&self.function.frames.next_key().to_string())?;
        let (name, function, site) = (reader.peek(), FuncId::read(reader)?, Site::read(reader)?);
        if !self.module.functions.is_valid(function) {
            return Err(name.error(format!("there is no function called `{}`", name.text)));
        }
        reader.expect("at")?;
        let call = self.written_origin(reader)?;
        let depth = self.function.frames[call.frame].depth + 1;
        self.function.frames.push(FrameData { function, call: Some((call, site)), depth });
        Ok(())
    }

    fn written_origin(&self, reader: &mut Reader) -> Parsed<Origin> {
        let token = reader.peek();
        let frame = reader.try_word(|text| numbered(text, "frame")).map_or(Frame::ROOT, Frame::at);
        if !self.function.frames.is_valid(frame) {
            return Err(token.error(format!("no `inlined` line before this declares {frame}")));
        }
        Ok(Origin { frame, position: Position::at(reader.word_as("a position", |text| numbered(text, ""))?) })
    }

    fn origin(&mut self, reader: &mut Reader, start: Token) -> Parsed<Origin> {
        if reader.eat("at") {
            self.origin = Some(self.written_origin(reader)?);
        }
        Ok(self.origin.unwrap_or(Origin::root(Position::at(start.line))))
    }

    fn terminator(
        &mut self,
        reader: &mut Reader<'t>,
        start: Token<'t>,
        block: Block,
        control: Control,
    ) -> Parsed<Line<'t>> {
        let (operands, targets) = match control {
            Control::Jump | Control::Catch => (Vec::new(), reader.separated(target)?),
            Control::Branch | Control::Switch => {
                (vec![operand(reader)?], reader.expect(",").and_then(|()| reader.separated(target))?)
            }
            _ => (operands(reader)?, Vec::new()),
        };
        self.function.blocks[block].terminator = Terminator::exit(control, &[], self.origin(reader, start)?);
        self.open = None;
        let shape =
            control.shape(&self.function.results, Some(self.module)).map_err(|cause| start.error(cause))?;
        Ok(Line { start, block, inst: None, shape, operands, targets })
    }

    fn instruction(
        &mut self,
        reader: &mut Reader<'t>,
        start: Token<'t>,
        block: Block,
        results: &[(Token<'t>, Option<Type>)],
    ) -> Parsed<Line<'t>> {
        let given = results.first().and_then(|&(_, ty)| ty);
        let listed = Op::read(start.text, reader)?;
        let mut operands = operands(reader)?;
        let first = self.first_type(&operands[..operands.len().min(2)]);
        let op = match listed {
            Some(op) => op,
            None => self.operator(start, given, first, &mut operands)?,
        };
        // Where the operands do not say which variant is meant, the result does.
        let by_result = given.filter(|_| !matches!(op, Op::Binary(op) if op.is_comparison()));
        let first = first.or(by_result).or_else(|| immediates::constant_type(operands.first()?.text));
        let shape = op.shape(first, Some(self.module)).map_err(|cause| start.error(cause))?;
        let types = match &shape.results {
            Some(types) if results.is_empty() => types.to_vec(),
            Some(types) if types.len() != results.len() => {
                return Err(start.error(format!(
                    "expected {} results, found {}",
                    types.len(),
                    results.len()
                )));
            }
            Some(types) => results.iter().zip(types).map(|(&(_, given), &ty)| given.unwrap_or(ty)).collect(),
            None => results.iter().map(|&(_, given)| given.unwrap_or(Type::Tagged)).collect(),
        };
        let origin = self.origin(reader, start)?;
        let inst = self.function.make_inst(op, &[], &types, origin);
        for (index, &(name, _)) in results.iter().enumerate() {
            self.name(name, self.function.insts[inst].results[index])?;
        }
        Ok(Line { start, block, inst: Some(inst), shape, operands, targets: Vec::new() })
    }

    fn first_type(&self, operands: &[Token]) -> Option<Type> {
        operands
            .iter()
            .find_map(|operand| self.values.get(operand.text))
            .map(|&value| self.function.ty(value))
    }

    /// A constant, or a unary or binary operator.
    fn operator(
        &self,
        name: Token,
        given: Option<Type>,
        first: Option<Type>,
        operands: &mut Vec<Token>,
    ) -> Parsed<Op> {
        if let Some(&op) = Binary::ALL.iter().find(|op| op.name() == name.text) {
            return Ok(Op::Binary(op));
        }
        if let Some(variant) = immediates::named(&Permutation::ALL, name.text) {
            return Ok(Op::BitPermute(variant));
        }
        if let Some(&op) = Unary::ALL.iter().find(|op| op.name() == name.text) {
            let fits = |&ty: &Type| first.is_none_or(|first| op.operand_types(ty).contains(&first));
            let mut types = [Type::I32, Type::I64, Type::F64, Type::F32].into_iter();
            let usual = types.clone().find(|&ty| !op.operand_types(ty).is_empty());
            let inferred = types.find(|ty| !op.operand_types(*ty).is_empty() && fits(ty)).or(usual);
            return Ok(Op::Unary(op, given.or(inferred).expect("every operator gives something")));
        }
        match (name.text, std::mem::take(operands).as_slice()) {
            ("const", &[literal]) => constant(literal, given.or(immediates::constant_type(literal.text))),
            ("const", _) => Err(name.error("`const` takes one constant")),
            (unknown, _) => Err(name.error(format!("there is no operation called `{unknown}`"))),
        }
    }

    /// Looks up the operands of `line` and adds it to its block, after the constants that stand for its literals.
    fn resolve(&mut self, line: &Line<'t>) -> Parsed<()> {
        let types = line.shape.params.iter().copied().chain(std::iter::repeat(Type::Tagged));
        let args = self.resolve_all(line, &line.operands, types)?;
        if let Some(inst) = line.inst {
            self.function.insts[inst].args = args;
            self.function.blocks[line.block].insts.push(inst);
            return Ok(());
        }
        self.function.blocks[line.block].terminator.args = args;
        for Target { label, args, weight } in &line.targets {
            let missing = || label.error(format!("there is no block called `{}`", label.text));
            let to = *self.blocks.get(label.text).ok_or_else(missing)?;
            let params = self.function.blocks[to].params.iter().take(args.len());
            let types: Vec<_> = params.map(|&param| self.function.ty(param)).collect();
            let args = self.resolve_all(line, args, types.into_iter().chain(std::iter::repeat(Type::I32)))?;
            self.function.blocks[line.block].terminator.edges.push(Edge { to, args, weight: *weight });
        }
        Ok(())
    }

    fn resolve_all(
        &mut self,
        line: &Line,
        operands: &[Token],
        types: impl Iterator<Item = Type>,
    ) -> Parsed<Args> {
        let resolve = |(&operand, ty): (&Token, Type)| {
            if immediates::constant_type(operand.text).is_none() {
                let missing = || operand.error(format!("there is no value called `{}`", operand.text));
                return self.values.get(operand.text).copied().ok_or_else(missing);
            }
            let terminator = &self.function.blocks[line.block].terminator;
            let origin = line.inst.map_or(terminator.origin, |inst| self.function.insts[inst].origin);
            let before_call = line.inst.is_none() && terminator.control == Control::Catch;
            let (inst, value) = self.function.make_value(constant(operand, Some(ty))?, &[], ty, origin);
            let insts = &mut self.function.blocks[line.block].insts;
            insts.insert(insts.len().saturating_sub(before_call.into()), inst);
            Ok(value)
        };
        operands.iter().zip(types).map(resolve).collect()
    }

    /// Gives a verifier's complaint the place and the names that the text has.
    fn explain(&self, lines: &[Line], error: VerifyError) -> ParseError {
        let mut own = lines.iter().filter(|line| line.block == error.block);
        let line =
            own.clone().find(|line| line.inst == error.inst).or(own.next()).expect("a block has a line");
        let written = |word: &str| {
            let id = word.trim_end_matches(',');
            let (value, block) = (numbered(id, "v").map(Value::at), numbered(id, "bb").map(Block::at));
            let values = self.values.iter().filter(|&(_, &named)| Some(named) == value).map(|(name, _)| name);
            let blocks = self.blocks.iter().filter(|&(_, &named)| Some(named) == block).map(|(name, _)| name);
            // At most one name matches, so the order of the maps does not show.
            values.chain(blocks).next().map_or(word.into(), |name| format!("`{name}`{}", &word[id.len()..]))
        };
        line.start.error(error.message.split(' ').map(written).collect::<Vec<String>>().join(" "))
    }
}

fn constant(literal: Token, ty: Option<Type>) -> Parsed<Op> {
    let ty = ty.unwrap_or(Type::I32);
    let bits = immediates::constant(ty, literal.text);
    bits.map(|bits| Op::Const(ty, bits))
        .ok_or_else(|| literal.error(format!("`{}` is not a constant of {ty}", literal.text)))
}
