//! The classes that exist before the core library, and the installing of that library.

use inlab_guest_ir::ir::{ClassId, Position};
use inlab_guest_ir::word;

use super::{ClassKind, Constant, Method, MethodBody, Model, Scope, ScopeId, error, known};
use crate::ruby::Halt;
use crate::ruby::ast::{CodeId, Declaration, Expr, Kind, Tree, Visibility};

impl Model {
    pub fn new(tree: Tree) -> Self {
        let mut model = Model { tree, booting: true, ..Model::default() };
        while model.add_class(ClassKind::Internal, None) != known::MAIN {}
        let classes = &mut model.classes;
        for (class, _, superclass) in known::CLASSES {
            (classes[class].kind, classes[class].superclass) = (ClassKind::Class, superclass);
            // Closures will be instances of subclasses of Proc.
            classes[superclass.unwrap_or(known::PROC)].has_subclasses = true;
        }
        for (class, name) in known::HIDDEN {
            classes[class].name = Some(name.into());
        }
        (classes[known::KERNEL].kind, classes[known::LIBRARY].kind) = (ClassKind::Module, ClassKind::Module);
        classes[known::OBJECT].includes.push(known::KERNEL);
        let main = &mut classes[known::MAIN];
        (main.kind, main.superclass, main.core) = (ClassKind::Singleton(None), Some(known::OBJECT), false);

        model.main_object = model.statics.object(known::MAIN, &[]);
        model.scopes.intern(Scope {
            module: known::OBJECT,
            definee: Some(known::OBJECT),
            is_rebound: false,
            parent: None,
        });
        for (class, name, _) in known::CLASSES.into_iter().chain([(known::KERNEL, "Kernel", None)]) {
            let value = model.class_constant(class);
            model.set_constant(known::OBJECT, name.into(), value).expect("the names differ");
        }
        model
    }

    /// Carries out the declarations of the core files.
    pub fn install_core(&mut self, files: &[CodeId]) -> Result<(), (Position, String)> {
        for &file in files {
            let body = &self.tree.codes[file].body;
            let at = body.at;
            for id in body.declarations().map_err(|other| (other.at, "expected a declaration".into()))? {
                self.declare(id, ScopeId::TOP, known::MAIN).map_err(|halt| (at, format!("{halt:?}")))?;
            }
        }
        // They will get subclasses that no `class` statement names.
        for name in ["Struct", "Data", "Method"] {
            if let Some(class) =
                self.own_constant(known::OBJECT, name).and_then(|value| self.module_in(value))
            {
                self.classes[class].has_subclasses = true;
            }
        }
        if self.tree.facts.thaws {
            self.classes[known::STRING].fields.push(("is_literal".into(), "any".into()));
        }
        if self.tree.facts.asks_identity {
            let range = self.own_constant(known::OBJECT, "Range").and_then(|range| self.module_in(range));
            self.classes[range.expect("the library has Range")].fields.push(("site".into(), "any".into()));
        }
        for (scope, name, expr) in std::mem::take(&mut self.postponed) {
            let value = self.core_value(scope, &expr).ok_or((expr.at, "expected a literal".into()))?;
            self.set_constant(self.scopes[scope].module, name, value)
                .map_err(|halt| (expr.at, format!("{halt:?}")))?;
        }
        let (body, visibility) = (MethodBody::CallBlock, Visibility::Public);
        for name in ["call", "[]", "yield", "==="] {
            self.install(
                known::PROC,
                name.into(),
                Method { body, owner: known::PROC, visibility, core: true, shortcut: false },
            );
        }
        self.complete_core_classes();
        for (global, constant) in [("$stdin", "STDIN"), ("$stdout", "STDOUT"), ("$stderr", "STDERR")] {
            if let Some(Constant::Object(_, stream)) = self.own_constant(known::OBJECT, constant) {
                self.static_variable(known::LIBRARY, &global.into(), stream);
            }
        }
        Ok(())
    }

    /// Sets `$0` and `ARGV`, which completes the core library.
    pub fn set_command_line(&mut self, script: &str, args: &[String]) {
        let script = self.text(script.as_bytes());
        self.static_variable(known::LIBRARY, &"$0".into(), script);
        let args: Vec<u64> = args.iter().map(|arg| self.static_string(arg.as_bytes(), word::FALSE)).collect();
        let list = Constant::Object(known::ARRAY, self.static_array(&args, word::NIL));
        self.set_constant(known::OBJECT, "ARGV".into(), list).expect("the core library leaves it unset");
        (self.booting, self.redefined) = (false, false);
    }

    /// Carries out one of the declarations that only core files can make.
    pub(super) fn declare_in_core(&mut self, class: ClassId, declaration: &Declaration) -> Result<(), Halt> {
        match declaration {
            Declaration::Fields(fields) => {
                if let Some((_, kind)) = fields.iter().find(|(_, kind)| self.field_kind(kind).is_none()) {
                    return Err(error("ArgumentError", format!("no field can hold :{kind}")));
                }
                self.classes[class].fields.extend(fields.iter().cloned());
            }
            Declaration::Intrinsic(names) => {
                for name in names {
                    if let MethodBody::Code(code, _) = self.existing_method(class, name)?.body {
                        self.tree.intrinsics.insert(code);
                    }
                }
            }
            Declaration::Unsupported(names) => {
                for name in names {
                    self.install(class, name.clone(), Method::unsupported(class, Visibility::Public));
                }
            }
            _ => unreachable!("`declare` handles the rest"),
        }
        Ok(())
    }

    /// The value of a constant in a core file: a literal, or `Prim.new` or `Prim.fdiv` of literals.
    fn core_value(&mut self, scope: ScopeId, expr: &Expr) -> Option<Constant> {
        match &expr.kind {
            Kind::Primitive(name, operands) => match (&**name, operands.as_slice()) {
                ("new", [class, fields @ ..]) => {
                    let class = self.core_value(scope, class).and_then(|value| self.module_in(value))?;
                    let fields =
                        fields.iter().map(|field| self.literal_word(field)).collect::<Option<Vec<_>>>()?;
                    Some(Constant::Object(class, self.static_object(class, &fields)))
                }
                ("fdiv", [Expr { kind: Kind::Float(a), .. }, Expr { kind: Kind::Float(b), .. }]) => {
                    // The bits of a computed NaN depend on the machine.
                    Some(Constant::Float(if (a / b).is_nan() { f64::NAN } else { a / b }.to_bits()))
                }
                _ => None,
            },
            Kind::Constant { owner: None, name, .. } => self.core_constant(scope, name),
            Kind::Constant { owner: Some(owner), name, .. } => {
                let owner = self.core_value(scope, owner)?;
                self.own_constant(self.module_in(owner)?, name)
            }
            _ => self.literal(expr),
        }
    }
}
