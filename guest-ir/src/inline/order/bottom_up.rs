//! Bottom-up, as LLVM usually works: a callee has had its own calls inlined, and has been simplified, before any call of
//! it is judged. Those inner decisions are made once, for all its callers.

use std::rc::Rc;

use super::Group;
use crate::inline::{CalleeFacts, Inliner, Language, Question};

/// How deeply the work on one callee may nest within the work on another. A deeper callee is judged with nothing
/// inlined, so the compiler's stack stays small.
const MOST_WAITING: u32 = 64;

/// The callee of `question` with what it inlines.
pub(super) fn finished(
    inliner: &mut Inliner,
    language: &mut dyn Language,
    question: &Question,
) -> Option<Rc<Group>> {
    let id = question.callee;
    if !inliner.finished.contains_key(&id) && inliner.waiting < MOST_WAITING {
        // If the callee is reached again through its own calls, that call sees it with nothing inlined.
        inliner.finished.insert(id, Rc::default());
        // The result serves all callers, so it must not use the profile of the one that happened to come first.
        let question = &Question { path: Vec::new(), ..question.clone() };
        let alone = language.callee(question).ok()?;
        let mut body = Rc::unwrap_or_clone(language.body(question));
        inliner.waiting += 1;
        language.descend(&body);
        let decisions = inliner.inline(&mut body, language, &mut ());
        language.ascend();
        inliner.waiting -= 1;

        let inlined = decisions.into_iter().filter(|decision| decision.inlined);
        let members: Vec<_> =
            inlined.filter_map(|decision| Some((decision.path, decision.callee?))).collect();
        let facts = CalleeFacts { grouped: members.len() as u32, ..alone }.of(&body);
        inliner.finished.insert(id, Rc::new(Group { facts, members }));
    }
    inliner.finished.get(&id).cloned()
}
