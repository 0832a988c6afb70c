//! Modules with which machine code takes over from an interpreter of an [`Extension`].

use std::ops::Range;

use inlab_guest_ir::ir::{Builder, Control, FuncId, Function, Module, Op, Origin, Position, Type};
use rustc_hash::FxHashMap;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    BlockType, BranchHint, EntityType, ExportKind, ExportSection, FunctionSection, HeapType, ImportSection,
    InstructionSink, TypeSection,
};
use wasmparser::{FunctionBody, KnownCustom, Operator, Parser, Payload};

use super::module::Bodies;
use super::{Body, Constants, Error, Extension};

/// A module whose one function computes `op`, which is unary or binary, from two operands of the type `ty`.
pub fn of_one_operator(op: Op, ty: Type) -> Vec<u8> {
    let (operands, result) = match op {
        Op::Unary(_, result) => (1, result),
        Op::Binary(op) if op.is_comparison() => (2, Type::I32),
        _ => (2, ty),
    };
    let mut function = Function::new(FuncId::at(0), &[ty; 2], &[result]);
    let (entry, params) = (function.entry, function.params().to_vec());
    let mut builder = Builder::new(&mut function, entry, Origin::root(Position::NONE));
    let value = builder.value(op, &params[..operands], result);
    builder.exit(Control::Return, &[value]);
    Extension::new(&Module::default(), &[&function], Constants::Inline, |_| None)
        .expect("it calls nothing")
        .bytes
}

/// A module whose one function is the rest of a function of `extension`, from the `loop` at `offset` on. It takes
/// all the locals as parameters, and the stack must be empty there. It imports what `extension` does, and then the
/// functions of `extension`.
///
/// It runs the same operators as the original, and besides only `ref.null` and `br_on_null`, which an engine must
/// leave free if it is to use the same fuel.
pub fn entered_at_loop(extension: &[u8], function: usize, offset: usize) -> Result<Vec<u8>, Error> {
    let reencoded = |error: wasm_encoder::reencode::Error| Error::Malformed(error.to_string());
    let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
    let (mut signatures, mut declared, mut bodies, mut hints) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut imported = 0;
    for payload in Parser::new(0).parse_all(extension) {
        match payload? {
            Payload::TypeSection(section) => {
                signatures = section.clone().into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
                RoundtripReencoder.parse_type_section(&mut types, section).map_err(reencoded)?;
            }
            Payload::ImportSection(section) => {
                let all = section.clone().into_imports().flatten();
                imported = all.filter(|import| matches!(import.ty, wasmparser::TypeRef::Func(_))).count();
                RoundtripReencoder.parse_import_section(&mut imports, section).map_err(reencoded)?;
            }
            Payload::FunctionSection(section) => declared = section.into_iter().collect::<Result<_, _>>()?,
            Payload::CustomSection(section) => {
                if let KnownCustom::BranchHints(section) = section.as_known() {
                    for of in
                        section.into_iter().flatten().filter(|of| of.func as usize == imported + function)
                    {
                        hints = of.hints.into_iter().collect::<Result<_, _>>()?;
                    }
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body),
            _ => {}
        }
    }
    let (body, signature) = (&bodies[function], &signatures[declared[function] as usize]);
    let mut params = signature.params().to_vec();
    for locals in body.get_locals_reader()? {
        params.extend(locals.map(|(count, ty)| std::iter::repeat_n(ty, count as usize))?);
    }
    let [params, results] =
        [params, signature.results().into()].map(|types| RoundtripReencoder.val_types(types));
    types.ty().function(params.map_err(reencoded)?, results.map_err(reencoded)?);
    declared.iter().for_each(|&ty| _ = imports.import("", "", EntityType::Function(ty)));

    let index = (imported + declared.len()) as u32;
    let (mut functions, mut exports, mut code) =
        (FunctionSection::new(), ExportSection::new(), Bodies::default());
    functions.function(signatures.len() as u32);
    exports.export("", ExportKind::Func, index);
    code.push(index, &rest(body, &hints, offset - body.range().start)?);
    let mut out = wasm_encoder::Module::new();
    out.section(&types).section(&imports).section(&functions).section(&exports);
    code.finish(&mut out);
    Ok(out.finish())
}

/// The scopes around the loop become plain blocks that hold only what is left of them. A branch back to a loop
/// among them leads on to a whole copy of that loop.
fn rest(body: &FunctionBody, hints: &[wasmparser::BranchHint], offset: usize) -> Result<Body, Error> {
    let mut copier = Copier::new(body, hints)?;
    let start = copier.operators.partition_point(|&(_, at)| at < offset);
    let mut around = Vec::new();
    for (index, (operator, _)) in copier.operators[..start].iter().enumerate() {
        match *operator {
            Operator::Block { blockty } | Operator::If { blockty } => around.push((None, blockty)),
            Operator::Loop { blockty } => around.push((Some(index), blockty)),
            Operator::End => drop(around.pop()),
            _ => {}
        }
    }
    for &(header, ty) in &around {
        copier.open(RoundtripReencoder.block_type(ty).map_err(|error| Error::Malformed(error.to_string()))?);
        if header.is_some() {
            copier.open(BlockType::Empty);
        }
        copier.labels.push(copier.depth);
    }
    let mut next = start;
    for &(header, _) in around.iter().rev() {
        let (stop, end) = copier.end_of_scope(next);
        copier.copy(next..stop);
        copier.labels.pop();
        if let Some(header) = header {
            copier.sink().ref_null(HeapType::FUNC).br_on_null(1).unreachable();
            copier.close();
            copier.copy(header..end + 1);
        }
        copier.close();
        next = end + 1;
    }
    copier.copy(next..copier.operators.len() - 1);
    copier.sink().end();
    Ok(copier.out)
}

/// Copies operators into other scopes than they had.
struct Copier<'a> {
    bytes: &'a [u8],
    /// Each with its offset in `bytes`.
    operators: Vec<(Operator<'a>, usize)>,
    hints: FxHashMap<usize, bool>,
    out: Body,
    /// How many scopes are open in the copy.
    depth: u32,
    /// For each scope that is open in the original, the depth of the one that stands for it.
    labels: Vec<u32>,
}

impl<'a> Copier<'a> {
    fn new(body: &FunctionBody<'a>, hints: &[wasmparser::BranchHint]) -> Result<Self, Error> {
        let operators = body.get_operators_reader()?.into_iter_with_offsets();
        let operators = operators.map(|item| item.map(|(operator, at)| (operator, at - body.range().start)));
        Ok(Copier {
            bytes: body.as_bytes(),
            operators: operators.collect::<Result<_, _>>()?,
            hints: hints.iter().map(|hint| (hint.func_offset as usize, hint.taken)).collect(),
            // It declares no locals.
            out: Body { bytes: vec![0], ..Body::default() },
            depth: 0,
            labels: Vec::new(),
        })
    }

    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.out.bytes)
    }

    fn open(&mut self, ty: BlockType) {
        self.sink().block(ty);
        self.depth += 1;
    }

    fn close(&mut self) {
        self.sink().end();
        self.depth -= 1;
    }

    /// The indices of the `else` or `end` that stops the code at `from`, and of the `end` of its scope.
    fn end_of_scope(&self, from: usize) -> (usize, usize) {
        let (mut depth, mut otherwise) = (0, None);
        for (index, (operator, _)) in self.operators.iter().enumerate().skip(from) {
            match operator {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
                Operator::Else if depth == 0 => otherwise = Some(index),
                Operator::End if depth == 0 => return (otherwise.unwrap_or(index), index),
                Operator::End => depth -= 1,
                _ => {}
            }
        }
        unreachable!("every scope ends")
    }

    fn copy(&mut self, operators: Range<usize>) {
        for index in operators {
            let (start, end) = (self.operators[index].1, self.operators[index + 1].1);
            let branch_func_offset = self.out.bytes.len() as u32;
            let hint = |&taken: &bool| BranchHint { branch_func_offset, branch_hint_value: taken.into() };
            self.out.hints.extend(self.hints.get(&start).map(hint));
            let moved = |depth: u32| self.depth - self.labels[self.labels.len() - 1 - depth as usize];
            let mut sink = InstructionSink::new(&mut self.out.bytes);
            match self.operators[index].0 {
                Operator::Br { relative_depth } => _ = sink.br(moved(relative_depth)),
                Operator::BrIf { relative_depth } => _ = sink.br_if(moved(relative_depth)),
                _ => self.out.bytes.extend(&self.bytes[start..end]),
            }
            match self.operators[index].0 {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => {
                    self.depth += 1;
                    self.labels.push(self.depth);
                }
                Operator::End => {
                    self.depth -= 1;
                    self.labels.pop();
                }
                _ => {}
            }
        }
    }
}
