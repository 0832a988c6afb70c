//! Expansion trees: what each inlined method, or each construct of the source, became and what it cost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use inlab_guest_ir::ir::{FuncId, Position, Site};
use inlab_guest_ir::observer::Stage;
use inlab_runtime::trace::{CallSite, Place};
use serde::Serialize;

use super::Explainer;
use super::estimate::Counts;
use super::frames::{Charges, Frames};
use super::outline::{Outlined, depth_first};
use super::unit::{Code, Source, Tier};

/// The most characters of source text that a row quotes.
const QUOTE_LENGTH: usize = 48;

/// A unit, an inlined method or a construct.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExpansionRow {
    /// The number of its unit.
    pub unit: usize,
    /// That unit's tier.
    pub tier: Tier,
    /// How many ancestors it has; 0 for the unit itself.
    pub depth: usize,
    /// The unit's title, the method's name, or the kind of construct.
    pub name: String,
    /// The function whose code it is.
    pub function: String,
    /// The start of the construct's text, or of the call that was inlined.
    pub text: Option<String>,
    /// For a call: the intrinsics that it expanded to, and whether it is `inlined`, `direct` or `generic`.
    pub specializations: Vec<String>,
    /// How often its hottest node is expected to run for each entry of the unit.
    pub frequency: f32,
    /// Its nodes and those of its descendants.
    pub deep: Counts,
    /// Its own nodes.
    #[serde(rename = "self")]
    pub own: Counts,
    /// The fuel or simulated cycles that it used, with its descendants.
    pub cost: Option<u64>,
    /// The same without them.
    pub self_cost: Option<u64>,
    /// Its first node, as `emit` names it: a value, or else a block.
    pub first_node: Option<String>,
    /// Where the construct is, or the call that was inlined.
    pub source: Option<Source>,
}

impl Outlined for ExpansionRow {
    fn depth(&self) -> usize {
        self.depth
    }

    fn heat(&self) -> u64 {
        self.cost.unwrap_or(self.deep.count)
    }

    fn function(&self) -> &str {
        &self.function
    }
}

/// A row before its descendants are added up. It comes after its parent.
struct Node {
    parent: Option<usize>,
    name: String,
    function: Option<FuncId>,
    position: Position,
    specializations: BTreeSet<String>,
    own: Charges,
    /// Wasm has no text to quote, but a call has a callee.
    callee: Option<String>,
}

impl Node {
    fn new(parent: Option<usize>, name: String, function: Option<FuncId>, position: Position) -> Self {
        let (specializations, own, callee) = Default::default();
        Node { parent, name, function, position, specializations, own, callee }
    }

    fn root(code: &Code) -> Self {
        Node::new(None, code.unit.title.clone(), code.function, Position::NONE)
    }
}

impl Explainer {
    /// For each unit, the tree of the methods that were inlined into it, as they stand at `stage`.
    pub fn methods(&self, stage: Stage) -> Vec<ExpansionRow> {
        self.trees(stage, Self::method_nodes)
    }

    /// For each unit, the tree of the constructs of its source. A call holds those of the method inlined there.
    pub fn nodes(&self, stage: Stage) -> Vec<ExpansionRow> {
        self.trees(stage, Self::construct_nodes)
    }

    fn trees(&self, stage: Stage, group: fn(&Self, &Code, &Frames) -> Vec<Node>) -> Vec<ExpansionRow> {
        let tree = |code: &Code| self.rows(code, &group(self, code, &Frames::new(code, Some(stage))));
        self.code().iter().flat_map(tree).collect()
    }

    fn method_nodes(&self, code: &Code, frames: &Frames) -> Vec<Node> {
        let mut nodes = Vec::new();
        for frame in &frames.all {
            let mut node = match frame.call.zip(frame.function) {
                Some(((caller, _, at), callee)) => {
                    Node::new(Some(caller), self.trace.name(callee), Some(callee), at)
                }
                None => Node::root(code),
            };
            frame.at.values().for_each(|charges| node.own.add(charges));
            nodes.push(node);
        }
        nodes
    }

    fn construct_nodes(&self, code: &Code, frames: &Frames) -> Vec<Node> {
        let mut nodes = vec![Node::root(code)];
        // For each frame: the node of its call, and the nodes of its own constructs.
        let mut placed: Vec<(usize, BTreeMap<Position, usize>)> = Vec::new();
        for frame in &frames.all {
            let call = frame
                .call
                .map_or(0, |(caller, _, at)| *placed[caller].1.get(&at).unwrap_or(&placed[caller].0));
            let mut constructs = BTreeMap::new();
            // An intrinsic is how its call is done, and has no constructs of its own.
            if !frame.is_intrinsic {
                let calls = frame.children.iter().filter_map(|&child| Some(frames.all[child].call?.2));
                let kept = frame.decisions.iter().filter_map(|decision| Some(decision.path.last()?.position));
                let positions = frame.at.keys().copied().chain(calls).chain(kept).collect();
                constructs = self.nest(&mut nodes, call, frame.function, positions);
            }
            let node_at = |position| *constructs.get(&position).unwrap_or(&call);
            frame.at.iter().for_each(|(&position, charges)| nodes[node_at(position)].own.add(charges));
            for decision in &frame.decisions {
                let how = match (decision.inlined, decision.callee) {
                    (true, _) => "inlined",
                    (false, Some(_)) => "direct",
                    (false, None) => "generic",
                };
                let position = decision.path.last().map_or(Position::NONE, |link| link.position);
                nodes[node_at(position)].specializations.insert(how.into());
            }
            if frame.is_intrinsic && frame.call.is_some_and(|(caller, ..)| !frames.all[caller].is_intrinsic) {
                nodes[call].specializations.extend(frame.function.map(|function| self.trace.name(function)));
            }
            placed.push((call, constructs));
        }
        nodes
    }

    /// Adds a node under `parent` for each of the `positions` of one frame, nested as their source is.
    fn nest(
        &self,
        nodes: &mut Vec<Node>,
        parent: usize,
        function: Option<FuncId>,
        positions: BTreeSet<Position>,
    ) -> BTreeMap<Position, usize> {
        let mut calls: BTreeMap<Position, Vec<&str>> = BTreeMap::new();
        for (_, site) in function.iter().flat_map(|&function| self.sites_of(function)) {
            calls.entry(site.position).or_default().push(&site.name);
        }
        let mut places: Vec<(Position, &Place)> = positions
            .into_iter()
            .filter_map(|position| Some((position, self.trace.places.get(&position)?)))
            .collect();
        places.sort_by_key(|&(position, place)| {
            (&place.file, place.range.start, Reverse(place.range.end), position)
        });
        let (mut constructs, mut open) = (BTreeMap::new(), Vec::<(&Place, usize)>::new());
        for (position, place) in places {
            let encloses = |outer: &Place| {
                outer.file == place.file
                    && place.range.start < outer.range.end
                    && place.range.end <= outer.range.end
            };
            while open.pop_if(|(outer, _)| !encloses(outer)).is_some() {}
            let name = match calls.get_mut(&position) {
                Some(names)
                    if self.is_ruby() && ["call", "assignment"].contains(&place.construct.as_str()) =>
                {
                    names.dedup();
                    format!("call {}", names.join(" "))
                }
                None if self.is_ruby() && place.construct == "call" => "primitive".into(),
                _ => place.construct.clone(),
            };
            constructs.insert(position, nodes.len());
            let is_wasm_call = !self.is_ruby() && ["call", "return_call"].contains(&name.as_str());
            let callee = calls.get(&position).filter(|_| is_wasm_call).map(|names| names[0].into());
            let parent = open.last().map_or(parent, |outer| outer.1);
            nodes.push(Node { callee, ..Node::new(Some(parent), name, function, position) });
            open.push((place, nodes.len() - 1));
        }
        constructs
    }

    /// The calls in the source of `function`.
    pub(super) fn sites_of(&self, function: FuncId) -> impl Iterator<Item = (Site, &CallSite)> {
        let from_first = self.trace.sites.range((function, Site::at(0))..);
        from_first.take_while(move |(key, _)| key.0 == function).map(|(&(_, site), call)| (site, call))
    }

    fn rows(&self, code: &Code, nodes: &[Node]) -> Vec<ExpansionRow> {
        let mut deep: Vec<(Counts, u64)> =
            nodes.iter().map(|node| (node.own.counts, node.own.cost)).collect();
        for (index, node) in nodes.iter().enumerate().rev() {
            if let (Some(parent), (counts, cost)) = (node.parent, deep[index]) {
                deep[parent].0 += counts;
                deep[parent].1 += cost;
            }
        }
        let mut frequencies = Vec::new();
        for node in nodes {
            frequencies
                .push(node.parent.map_or(1.0, |parent| node.own.frequency.unwrap_or(frequencies[parent])));
        }
        let parents: Vec<_> = nodes.iter().map(|node| node.parent).collect();
        let order = depth_first(&parents, |index| (Reverse(deep[index].1), nodes[index].position));
        let row = |(index, depth): (usize, usize)| {
            let node = &nodes[index];
            ExpansionRow {
                unit: code.unit.unit,
                tier: code.unit.tier,
                depth,
                name: node.name.clone(),
                function: node
                    .function
                    .map_or_else(|| node.name.clone(), |function| self.trace.name(function)),
                text: self
                    .quote(node.position)
                    .or_else(|| Some(format!("{} {}", node.name, node.callee.as_ref()?))),
                specializations: node.specializations.iter().cloned().collect(),
                frequency: frequencies[index],
                deep: deep[index].0,
                own: node.own.counts,
                cost: self.measured(deep[index].1),
                self_cost: self.measured(node.own.cost),
                first_node: node.own.first.clone().map(|(_, name)| name),
                source: self.source(node.position),
            }
        };
        order.into_iter().map(row).collect()
    }

    /// The start of the source text at `position`.
    fn quote(&self, position: Position) -> Option<String> {
        let place = self.trace.places.get(&position)?;
        let text =
            self.trace.sources.get(&place.file)?.get(place.range.start as usize..place.range.end as usize)?;
        let start: String = text.chars().take(QUOTE_LENGTH).take_while(|&c| c != '\n' && c != '\r').collect();
        Some(if start.len() < text.len() { start + "…" } else { start })
    }
}
