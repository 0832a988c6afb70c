//! The call tree, after Graal's priority inliner (Prokopec and others, CGO 2019).
//!
//! First it *explores*: it looks into the callee, and into the most promising callees below that, each with what is
//! known of its arguments. Then it *groups*, from the leaves up: a call joins its caller's group if that raises the
//! calls saved per node. So an iterator, which saves one call, is offered together with its block, which saves many.
//!
//! The policy plays no part in exploring or grouping. A replay therefore looks at the same callees under any policy.

use std::rc::Rc;

use super::Group;
use crate::inline::flow::Flow;
use crate::inline::trial::{Known, stand_in};
use crate::inline::{Call, CalleeFacts, Features, Inliner, Language, Question};
use crate::ir::Function;

/// A call that runs less often than this, for each run of the call at the top, is not explored.
const LEAST_FREQUENCY: f32 = 0.01;

/// One call in the tree. Its frequency is for one run of the call at the top.
struct Node {
    parent: usize,
    question: Question,
    /// The callee, and later the calls that have joined it.
    group: Group,
    /// The calls that inlining the group saves.
    saved: f32,
    /// The groups just below its own.
    front: Vec<Node>,
}

impl Node {
    fn new(parent: usize, question: Question, facts: CalleeFacts) -> Node {
        Node {
            parent,
            saved: question.features.frequency,
            question,
            group: Group::alone(facts),
            front: Vec::new(),
        }
    }

    /// Calls saved per node added.
    fn ratio(&self) -> f32 {
        let features = Features { callee: self.group.facts, ..self.question.features };
        self.saved / features.added_size().max(1) as f32
    }
}

/// Groups the callee of `question` with the calls below it that make it pay best. `alone` has the facts of the callee
/// by itself.
pub(super) fn best_group(
    inliner: &mut Inliner,
    language: &mut dyn Language,
    site: (&Function, &Call),
    question: &Question,
    alone: CalleeFacts,
) -> Group {
    let top = Question { features: Features { frequency: 1.0, ..question.features }, ..question.clone() };
    let mut tree = Tree { inliner, language, nodes: vec![Node::new(0, top, alone)], open: Vec::new() };
    tree.explore(site);
    group(tree.nodes)
}

struct Tree<'t, 'a> {
    inliner: &'t mut Inliner<'a>,
    language: &'t mut dyn Language,
    /// The explored calls, each after its parent.
    nodes: Vec<Node>,
    /// The calls that have been found, each in the copy of its caller that holds it.
    open: Vec<(Node, Rc<Function>, Call)>,
}

impl Tree<'_, '_> {
    fn explore(&mut self, site: (&Function, &Call)) {
        let size = |node: &Node| node.group.facts.trial.size.max(1);
        let Some(mut room) = self.inliner.params.inline_exploration.checked_sub(size(&self.nodes[0])) else {
            return;
        };
        self.look_into_last(site);
        loop {
            self.open.retain(|(node, ..)| size(node) <= room);
            let ratio = |&index: &usize| self.open[index].0.ratio();
            let Some(best) = (0..self.open.len()).max_by(|a, b| ratio(a).total_cmp(&ratio(b))) else {
                return;
            };
            let (node, holder, call) = self.open.swap_remove(best);
            room -= size(&node);
            self.nodes.push(node);
            self.look_into_last((&holder, &call));
        }
    }

    /// Finds the calls that the callee of the last node would make.
    fn look_into_last(&mut self, (function, call): (&Function, &Call)) {
        let (parent, params) = (self.nodes.len() - 1, self.inliner.params);
        let Node { question, group, saved: runs, .. } = &self.nodes[parent];
        if group.facts.calls == 0 {
            return;
        }
        let known = Known::arguments(function, call, params);
        let (mut copy, _) = stand_in(function, call, &known, &self.language.body(question));
        self.language.reveal_calls(&mut copy, params);
        let (flow, copy) = (Flow::new(&copy), Rc::new(copy));
        for call in Call::all_in(&copy, &copy.reverse_postorder()) {
            let mut features = flow.features(&copy, self.language, &call);
            features.frequency *= runs;
            let is_warm = features.frequency >= LEAST_FREQUENCY && features.profile.calls > 0;
            let Some(callee) = call.callee.filter(|_| is_warm) else { continue };
            let mut question = Question::new(call.path(&copy), callee, features, true);
            let Ok(facts) = self.inliner.trials.measure((&copy, &call), &question, self.language, params)
            else {
                continue;
            };
            question.learn(facts);
            if question.features.recursion == 0 && self.inliner.policy.allows_kind(&facts).is_ok() {
                self.open.push((Node::new(parent, question, facts), copy.clone(), call));
            }
        }
    }
}

/// Forms the group of each node from the groups below it, and gives the group at the top.
fn group(mut nodes: Vec<Node>) -> Group {
    loop {
        let mut node = nodes.pop().expect("the first node is the last to go");
        let mut front = std::mem::take(&mut node.front);
        loop {
            front.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
            let Some(best) = front.pop_if(|best| best.ratio() >= node.ratio()) else { break };
            let path = &best.question.path[node.question.path.len()..];
            node.group.absorb((path, best.question.callee), &best.group.facts, &best.group.members);
            node.saved += best.saved;
            front.extend(best.front);
        }
        let Some(parent) = nodes.get_mut(node.parent) else {
            node.group.facts.grouped_runs = node.saved - 1.0;
            return node.group;
        };
        parent.front.push(Node { front, ..node });
    }
}
