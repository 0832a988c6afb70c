//! Reads the core library. A file with a `# Loaded for:` line is read only for a program that could need it.

use std::sync::OnceLock;

use inlab_guest_ir::word;
use ruby_prism::Node;

use super::Parser;
use crate::ruby::ast::{CodeId, Expr, Place, Tree};
use crate::ruby::core_files::{FILES, SET_FILE, loaded_for};
use crate::ruby::source::{Diagnostic, Sources};

/// What CRuby has loaded before a program starts. Programs written for older versions ask for these.
const BUILT_IN: [&str; 5] = ["set", "enumerator", "rational", "rubygems", "thread"];

/// What a parser holds once it has read the core files that every program gets.
#[derive(Clone)]
struct Basics {
    tree: Tree,
    sources: Sources,
    static_bytes: usize,
    temporaries: u32,
    /// The code of each of [`FILES`], if it was read.
    codes: Vec<Option<CodeId>>,
}

impl Parser<'_> {
    fn read_basics(&mut self) -> Result<Basics, Diagnostic> {
        let mut codes = Vec::new();
        for (name, text) in FILES {
            let is_basic = loaded_for(text).next().is_none();
            codes.push(is_basic.then(|| self.core_file(name, text)).transpose()?);
        }
        let (tree, sources) = (std::mem::take(self.tree), std::mem::take(self.sources));
        Ok(Basics { tree, sources, static_bytes: self.static_bytes, temporaries: self.temporaries, codes })
    }

    /// Reads the program whose first file is called `name`. Gives the core files to install, and that file.
    pub fn program(&mut self, name: &str) -> Result<(Vec<CodeId>, CodeId), Diagnostic> {
        // Reading them takes longer than many a run, so all the runs of a process share the result.
        static BASICS: OnceLock<Result<Basics, Diagnostic>> = OnceLock::new();
        let Basics { tree, sources, static_bytes, temporaries, mut codes } =
            BASICS.get_or_init(|| self.read_basics()).clone()?;
        (*self.tree, *self.sources, self.static_bytes, self.temporaries) =
            (tree, sources, static_bytes, temporaries);
        let script = self.main_file(name)?;
        self.allow_for_computed_names();
        let facts = &mut self.tree.facts;
        facts.makes_raw_bytes |= facts.mentions.contains("open") && facts.texts.contains(&b"rb"[..]);
        // Backwards, since a file may be loaded for the sake of a later one.
        for ((name, text), code) in FILES.iter().zip(&mut codes).rev() {
            if loaded_for(text).any(|word| self.tree.facts.mentions.contains(word)) {
                self.tree.facts.mentions.insert((*name).into());
                *code = Some(self.core_file(name, text)?);
            } else if *name == SET_FILE && self.tree.facts.replaces_set {
                *code = None;
            }
        }
        Ok((codes.into_iter().flatten().collect(), script))
    }

    /// Notes that the user's text has this name.
    pub(super) fn mention(&mut self, name: &str) {
        if !self.core && !self.tree.facts.mentions.contains(name) {
            self.tree.facts.mentions.insert(name.into());
        }
    }

    /// Notes the name of a constant or a Symbol.
    pub(super) fn mention_node(&mut self, node: &Node) {
        if self.core {
            return;
        }
        let name = cases!(node {
            as_constant_read_node(n) => Some(n.name().as_slice().to_vec()),
            as_constant_path_node(n) => n.name().map(|name| name.as_slice().to_vec()),
            as_symbol_node(n) => Some(n.unescaped().to_vec()),
            _ => None,
        });
        name.inspect(|name| self.mention(&String::from_utf8_lossy(name)));
    }

    /// `require` of a feature that the core library has. It is true the first time.
    pub(super) fn require(&mut self, feature: &str) -> Expr {
        let quoted = format!("\"{}\"", feature.strip_suffix(".rb").unwrap_or(feature));
        if BUILT_IN.contains(&feature) {
            return self.word(word::FALSE);
        }
        if !FILES.iter().any(|(_, text)| loaded_for(text).any(|word| word == quoted)) {
            return self.library("outside_subset", [self.text(format!("`require {quoted}`").as_bytes())]);
        }
        self.mention(&quoted);
        let required = Place::Global(format!("<required {quoted}>").into());
        self.choice(
            self.get(required.clone()),
            self.word(word::FALSE),
            self.set(required, self.word(word::TRUE)),
        )
    }
}
