//! Answers the compiler's questions, and notes what it was told about methods and constants.

use inlab_frontend::ruby::Program;
use inlab_guest_ir::ir::{ClassId, FuncId, Selector};
use inlab_guest_ir::ruby::{Answer, Profile, Query};
use inlab_guest_ir::service::{self, Oracle};
use rustc_hash::FxHashMap;

use super::profiles::Profiles;

/// That a receiver of this class runs this function for this selector.
pub(super) type Assumption = (ClassId, Selector, FuncId);

pub(super) struct Informant<'a> {
    pub program: &'a mut Program,
    pub profiles: &'a Profiles,
    pub compiled_sizes: &'a FxHashMap<FuncId, u32>,
    pub blocks: &'a FxHashMap<ClassId, FuncId>,
    pub memory: &'a [u8],
    pub assumptions: Vec<Assumption>,
}

impl Oracle for Informant<'_> {
    fn ask(&mut self, query: service::Query) -> service::Answer {
        let service::Query::Ruby(query) = query else { unreachable!("a Ruby request leads to Ruby queries") };
        service::Answer::Ruby(match query {
            Query::Source(id) => Answer::Source(self.program.function(id), self.program.traits(id)),
            Query::Profile(id) => Answer::Profile(self.profiles.area(id).map(|area| Profile {
                address: area.start,
                compiled_size: self.compiled_sizes.get(&id).copied().unwrap_or(0),
                bytes: self.memory[area.start as usize..area.end as usize].to_vec(),
            })),
            Query::Resolve(class, selector) => {
                let function = self.program.resolve(class, selector);
                self.assumptions.push((class, selector, function));
                Answer::Function(Some(function))
            }
            Query::IsOperator(selector) => Answer::Truth(self.program.is_operator(selector)),
            Query::BlockOf(class) => Answer::Function(self.blocks.get(&class).copied()),
        })
    }

    fn name(&self, function: FuncId) -> String {
        self.program.unique_name(function)
    }
}
