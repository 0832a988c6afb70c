//! A loaded Ruby program, as the runtime sees it.

use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use inlab_guest_ir::ir::{ClassId, FuncId, Function, Position, Selector};
use inlab_guest_ir::ruby::Traits;

use super::ast::{CodeKind, Step, Tree};
use super::host::{self, call::Call};
use super::model::{Model, Query, Recipe};
use super::parse::Parser;
use super::source::Sources;
use super::{Diagnostic, Files, Halt, HostReply, LibraryCall, Location, translate};

/// A Ruby program with the core library, and the state of its classes as it runs.
pub struct Program {
    sources: Sources,
    pub(super) model: Model,
    main: FuncId,
    stack_overflow: FuncId,
    translated: SecondaryMap<FuncId, Option<Rc<Function>>>,
}

impl Program {
    /// Reads the first of `files`, which is called `name`, and all that it requires. `args` becomes `ARGV`.
    pub fn load(name: &str, files: &mut dyn Files, args: &[String]) -> Result<Program, Diagnostic> {
        let (mut tree, mut sources) = (Tree::default(), Sources::default());
        let (core, script) = Parser::new(&mut tree, &mut sources, files).program(name)?;
        let mut model = Model::new(tree);
        model.install_core(&core).map_err(|(position, message)| sources.diagnostic(position, message))?;
        model.set_command_line(name, args);
        let main = model.functions.intern(Recipe::Main(script));
        let stack_overflow = model.failure("SystemStackError", "stack level too deep".into(), 1);
        Ok(Program { sources, model, main, stack_overflow, translated: SecondaryMap::new() })
    }

    /// The text of the file that a [`Location`] names.
    pub fn source_text(&self, file: &str) -> Option<&str> {
        self.sources.files.iter().find(|candidate| candidate.name == file).map(|file| &*file.text)
    }

    /// The function that runs the program. It ignores its one parameter.
    pub fn main(&self) -> FuncId {
        self.main
    }

    /// A function that raises `SystemStackError`. It ignores its one parameter.
    pub fn stack_overflow(&self) -> FuncId {
        self.stack_overflow
    }

    /// The IR of a function. It never changes, whatever the program goes on to define.
    pub fn function(&mut self, id: FuncId) -> Rc<Function> {
        let translate = || Rc::new(translate::function(&mut self.model, &self.sources, id));
        Rc::clone(self.translated[id].get_or_insert_with(translate))
    }

    /// What the compiler should know about a function besides its code.
    pub fn traits(&self, id: FuncId) -> Traits {
        let tree = &self.model.tree;
        let recipe = &self.model.functions[id];
        let code = self.model.code_of(recipe);
        let is_body = code.is_some_and(|code| tree.codes[code].is_body);
        let method = code.map(|code| &tree.codes[code]).filter(|code| code.kind == CodeKind::Method);
        Traits {
            intrinsic: matches!(recipe, Recipe::Constant(_) | Recipe::Redirect { .. } | Recipe::Shift(..))
                || code.is_some_and(|code| tree.intrinsics.contains(&code)),
            core: code.is_none_or(|code| tree.codes[code].core),
            home: self.model.home_of(id),
            constructor: method.is_some_and(|method| &*method.name == "initialize"),
            times: method.is_some_and(|method| method.core && &*method.name == "times"),
            recursive: method.is_some_and(|method| {
                method.steps.iter().any(|(step, _)| matches!(step, Step::Call(name) if *name == method.name))
            }),
            may_redefine: is_body || matches!(recipe, Recipe::Main(_)) || tree.facts.defines_late,
        }
    }

    /// The function that a send runs for a receiver of this class. If the send is an error, the function
    /// raises it. The answer changes only after a host call that reports `redefined`.
    pub fn resolve(&mut self, class: ClassId, selector: Selector) -> FuncId {
        self.model.resolve(class, selector)
    }

    /// How much searching and changing of classes there has been. Visiting one class is a step.
    pub fn steps(&self) -> u64 {
        self.model.steps.get()
    }

    /// Such as `Integer#times` or `block in Foo#bar`.
    pub fn function_name(&self, id: FuncId) -> String {
        self.model.function_name(id)
    }

    /// A name that tells the customised copies of a method or block apart, and is the same in every run:
    /// such as `Shape#area(1, &) for Circle at shapes.rb:4:7`. Constants, which are never decided on, may share one.
    pub fn unique_name(&self, id: FuncId) -> String {
        self.model.unique_name(id, &self.sources)
    }

    /// The name of a class, or a description of the block or object that has a class of its own.
    pub fn class_name(&self, class: ClassId) -> String {
        self.model.class_name(class)
    }

    /// The name of the method or constant that a selector looks for.
    pub fn selector_name(&self, selector: Selector) -> String {
        match &self.model.selectors[selector] {
            Query::Method { name, .. } | Query::Constant { name, .. } => name.to_string(),
            Query::Super { .. } => "super".into(),
            Query::HasSuper { .. } => "defined?(super)".into(),
            Query::HasConstant { name, .. } => format!("defined?({name})"),
            Query::ConstGet(name) => format!("const_get(:{name})"),
            Query::Responds { name, .. } => format!("respond_to?(:{name})"),
            Query::Overrides(name) => format!("overrides?(:{name})"),
            Query::Rebind { .. } => "instance_exec".into(),
            Query::OnBehalf(selector, _) => self.selector_name(*selector),
            Query::Function(function) => self.function_name(*function),
            Query::IsA(class) => format!("is_a?({})", self.class_name(*class)),
            Query::Run { code, .. } | Query::Accessor { code, .. } => {
                self.model.tree.codes[*code].name.to_string()
            }
        }
    }

    /// The name of each class so far, by its number.
    pub fn class_names(&self) -> Vec<String> {
        self.model.classes.keys().map(|class| self.class_name(class)).collect()
    }

    /// The name of each selector so far, by its number.
    pub fn selector_names(&self) -> Vec<String> {
        self.model.selectors.ids().map(|selector| self.selector_name(selector)).collect()
    }

    /// Whether a selector stands for what is no call in most languages: an operator, a constant or a test of a class.
    pub fn is_operator(&self, selector: Selector) -> bool {
        match &self.model.selectors[selector] {
            Query::Method { name, .. } => !name.contains(|c: char| c.is_alphanumeric() || c == '_'),
            Query::Constant { .. } | Query::IsA(_) | Query::Accessor { .. } => true,
            Query::HasConstant { .. } | Query::ConstGet(_) | Query::HasSuper { .. } | Query::Overrides(_) => {
                true
            }
            Query::Super { .. } | Query::Responds { .. } | Query::Run { .. } => false,
            Query::Rebind { .. } | Query::OnBehalf(..) | Query::Function(_) => false,
        }
    }

    /// Where a position is, unless it is [`Position::NONE`].
    pub fn locate(&self, position: Position) -> Option<Location<'_>> {
        self.sources.locate(position)
    }

    /// Whether a position lies outside the user's files.
    pub fn is_core(&self, position: Position) -> bool {
        self.sources.is_core(position)
    }

    /// A message that shows the file and line of a position.
    pub fn diagnostic(&self, position: Position, message: impl Into<String>) -> Diagnostic {
        self.sources.diagnostic(position, message.into())
    }

    /// Writes the static objects made since the last time. Call it before running newly translated code.
    pub fn flush_statics(&mut self, memory: &mut [u8]) {
        self.model.statics.flush(memory);
    }

    /// The addresses of the collector's roots.
    pub fn statics_in_use(&self) -> Range<u32> {
        self.model.statics.in_use()
    }

    /// What the `Host` instruction of this number asks of the runtime, unless it is about classes or symbols.
    #[inline]
    pub fn library_call(number: u16) -> Option<LibraryCall> {
        host::library_call(number)
    }

    /// Carries out a `Host` instruction that is about classes or symbols.
    pub fn class_call(&mut self, number: u16, call: &mut Call) -> Result<HostReply, Halt> {
        host::run_on_classes(&mut self.model, number, call)
    }
}
