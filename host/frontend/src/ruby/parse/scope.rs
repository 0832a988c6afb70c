//! Resolves variables, and decides which of them blocks can capture by value.

use std::sync::Arc;

use inlab_guest_ir::word;
use ruby_prism::{ConstantList, Node};
use rustc_hash::FxHashMap;

use super::{Parsed, Parser, name_of};
use crate::ruby::ast::{Code, CodeId, CodeKind, Expr, Kind, Name, Place, Step, Var, Variable, Visibility};

/// The name of the hidden variable that holds a method's block.
pub(super) const BLOCK: &str = "<block>";

/// Code that is being read.
pub(super) struct Scope {
    pub id: CodeId,
    pub code: Code,
    names: FxHashMap<Name, Var>,
    /// Whether Prism sees a scope here too, as it does everywhere but in the body of `for`.
    is_lexical: bool,
    /// Every assignment to one of its own variables so far.
    pub assignments: Vec<Var>,
    /// How many `while` loops enclose this point.
    pub loops: u32,
    /// For each `rescue` clause that encloses this point, whether it has a `retry`.
    pub rescues: Vec<bool>,
    /// The variable that `return` in a nested block goes through.
    pub return_tag: Option<Var>,
    /// The enclosing code's variable that `break` goes through.
    pub break_tag: Option<Var>,
    /// What `def` makes here.
    pub visibility: Visibility,
    /// Whether that was set outside the block that this is, or is within.
    pub inherits_visibility: bool,
    /// The last name of the class whose instance methods `def` makes here.
    pub class_name: Option<Name>,
    /// Where the blocks start that are passed from here to a method that sets `$~` for them.
    pub matching_blocks: Vec<u32>,
}

impl Scope {
    pub fn is_block(&self) -> bool {
        matches!(self.code.kind, CodeKind::Block | CodeKind::Lambda)
    }
}

impl Parser<'_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a scope is open")
    }

    /// The index of the innermost scope that is not a block.
    pub(super) fn home(&self) -> usize {
        self.scopes.iter().rposition(|scope| !scope.is_block()).unwrap_or(0)
    }

    /// The name of the method in which this is written, or an empty one.
    pub(super) fn enclosing_method(&self) -> Name {
        let code = &self.scopes[self.home()].code;
        if code.kind == CodeKind::Method { code.name.clone() } else { Name::default() }
    }

    pub(super) fn open_scope(&mut self, kind: CodeKind, name: Name, locals: Option<ConstantList>) -> CodeId {
        let id = self.tree.codes.push(Arc::default());
        let outer = self.scopes.last();
        let inherits = matches!(kind, CodeKind::Block | CodeKind::Lambda);
        self.scopes.push(Scope {
            id,
            code: Code { kind, name, core: self.core, is_body: kind == CodeKind::Body, ..Code::default() },
            names: FxHashMap::default(),
            is_lexical: locals.is_some(),
            assignments: Vec::new(),
            loops: 0,
            rescues: Vec::new(),
            return_tag: None,
            break_tag: None,
            visibility: outer.filter(|_| inherits).map_or(Visibility::Public, |outer| outer.visibility),
            inherits_visibility: inherits
                && outer.is_some_and(|outer| outer.inherits_visibility || !outer.is_block()),
            class_name: outer.and_then(|outer| outer.class_name.clone()),
            matching_blocks: Vec::new(),
        });
        if !inherits {
            self.make_room_for_last_match();
        }
        for local in locals.iter().flatten() {
            self.named_variable(name_of(local));
        }
        id
    }

    pub(super) fn close_scope(&mut self, body: Expr) -> CodeId {
        let Scope { id, mut code, .. } = self.scopes.pop().expect("a scope is open");
        code.body = Expr { at: self.here, kind: Kind::Sequence(vec![body]) };
        self.tree.codes[id] = Arc::new(code);
        id
    }

    /// A variable with no name, in the scope at `index`.
    pub(super) fn new_variable(&mut self, index: usize) -> Var {
        let scope = &mut self.scopes[index];
        let var = self.tree.variables.push(Variable::new(scope.id, scope.code.locals.len()));
        scope.code.locals.push(var);
        var
    }

    pub(super) fn hidden_variable(&mut self) -> Var {
        self.new_variable(self.scopes.len() - 1)
    }

    /// The innermost scope's variable of this name, made if need be.
    pub(super) fn named_variable(&mut self, name: Name) -> Var {
        if let Some(&var) = self.scope().names.get(&name) {
            return var;
        }
        let var = self.hidden_variable();
        self.scope().names.insert(name, var);
        var
    }

    /// The nearest variable of this name that is at least `depth` of Prism's scopes out.
    pub(super) fn local(&self, name: &str, depth: u32) -> Parsed<Var> {
        let visible = self.scopes[self.home()..].iter().rev().filter(|scope| scope.is_lexical);
        match visible.skip(depth as usize).find_map(|scope| scope.names.get(name)) {
            Some(&var) => Ok(var),
            None => self.unsupported(&format!("using `{name}` here")),
        }
    }

    /// Notes a use of `var` here. Every block between here and its owner captures it.
    pub(super) fn capture(&mut self, var: Var) {
        let variable = &mut self.tree.variables[var];
        for scope in self.scopes.iter_mut().rev().take_while(|scope| scope.id != variable.owner) {
            variable.captured = true;
            if !scope.code.captures.contains(&var) {
                scope.code.captures.push(var);
            }
        }
    }

    pub(super) fn read_variable(&mut self, var: Var) -> Expr {
        self.capture(var);
        self.get(Place::Local(var))
    }

    /// Reads a parameter that has no name of the user's, such as `it` or a bare `*`.
    pub(super) fn read_local(&mut self, name: &str) -> Parsed {
        Ok(self.read_variable(self.local(name, 0)?))
    }

    /// Notes an assignment. Code is read in the order in which it runs, loops aside, so an assignment
    /// can follow a capture only if the capture has been seen.
    pub(super) fn note_assignment(&mut self, var: Var) {
        self.capture(var);
        let variable = &mut self.tree.variables[var];
        variable.assigned = true;
        variable.in_cell |= variable.captured;
        if !variable.in_cell {
            self.scope().assignments.push(var);
        }
    }

    /// The variables assigned in a loop, given the number of assignments that came before it.
    pub(super) fn close_loop(&mut self, earlier: usize) -> Vec<Var> {
        let mut assigned = self.scope().assignments[earlier..].to_vec();
        assigned.sort_unstable();
        assigned.dedup();
        for &var in &assigned {
            let variable = &mut self.tree.variables[var];
            variable.in_cell |= variable.captured;
        }
        assigned
    }

    pub(super) fn self_value(&mut self) -> Expr {
        let home = self.home();
        self.scopes[home..].iter_mut().for_each(|scope| scope.code.uses_self = true);
        self.make(Kind::SelfValue)
    }

    /// The method's block, or `nil`.
    pub(super) fn block_value(&mut self) -> Expr {
        self.read_local(BLOCK).unwrap_or_else(|_| self.word(word::NIL))
    }

    /// Notes that the construct being read can change what a name means.
    pub(super) fn changes_classes(&mut self) {
        let late = self.scopes.iter().any(|scope| !scope.code.is_body);
        self.tree.facts.defines_late |= late && !self.core;
    }

    pub(super) fn instance_variable(&mut self, name: Name) -> Place {
        let name = if self.core { name.trim_start_matches('@').into() } else { name };
        self.self_value();
        let home = self.home();
        // A block may become a method.
        for known in self.scopes[home..].iter_mut().map(|scope| &mut scope.code.instance_variables) {
            if !known.contains(&name) {
                known.push(name.clone());
            }
        }
        Place::Instance(name)
    }

    pub(super) fn constant(&self, owner: Option<Expr>, name: Name, optional: bool) -> Expr {
        self.make(Kind::Constant { owner: owner.map(Box::new), name, optional })
    }

    /// What comes before `::`.
    pub(super) fn constant_owner(&mut self, parent: Option<Node>) -> Parsed {
        match parent {
            Some(parent) => self.expr(&parent),
            None => Ok(self.primitive("top_module", [])),
        }
    }

    /// Reads a variable, a constant or `self`.
    pub(super) fn variable(&mut self, node: &Node) -> Parsed<Option<Expr>> {
        Ok(Some(cases!(node {
            as_local_variable_read_node(n) => self.read_variable(self.local(&name_of(n.name()), n.depth())?),
            as_it_local_variable_read_node(_) => self.read_local("<it>")?,
            as_self_node(_) => {
                self.note_step(Step::Escape);
                self.self_value()
            },
            as_instance_variable_read_node(n) => {
                let place = self.instance_variable(name_of(n.name()));
                self.get(place)
            },
            as_class_variable_read_node(n) => self.get(Place::Class { name: name_of(n.name()), optional: false }),
            as_constant_read_node(n) => self.constant(None, name_of(n.name()), false),
            as_constant_path_node(n) => {
                let owner = self.constant_owner(n.parent())?;
                self.constant(Some(owner), n.name().map(name_of).unwrap_or_default(), false)
            },
            _ => return Ok(None),
        })))
    }
}
