//! Lets a block parameter that always gets a new object take that object's fields instead.
//!
//! The join then allocates, which scalar replacement can undo like any other allocation. This is right if nothing
//! else can still see the old object: it has not escaped, and the edge is its last use.

use cranelift_entity::EntityRef;

use super::events::{Action, BlockSet, Event, Layout, Object, ObjectId, Objects, layout_of};
use crate::analysis::{Cfg, Groups, uncast};
use crate::ir::{Aliases, Args, Block, Builder, Def, Function, Op, RubyOp, Type, Value};
use crate::passes::edit::{retain_params, split_edges};

/// A parameter, by its block and its place there.
type Param = (Block, usize);

/// Splits what parameters it can, and says whether there were any.
pub fn run(function: &mut Function) -> bool {
    if layouts(function, &Cfg::new(function)).iter().all(Option::is_none) {
        return false;
    }
    split_edges(function);
    let cfg = Cfg::new(function);
    let (objects, mut params) = find_objects(function, &cfg);
    let events = objects.events(function, &cfg);
    let mut live = BlockSet::new(&cfg);
    let mut handed_over = |(id, object): (ObjectId, &Object)| {
        live.fill_with_live(&cfg, id, object.home, &events[id]);
        is_handed_over(function, &events[id], |block| live.contains(id, block))
    };
    let mut usable: Vec<_> = objects.all.iter().map(&mut handed_over).collect();
    let object = |value| objects.get(value).expect("its layout is known");
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, params.len()) != params.len() {
        params.retain(|&(block, place)| {
            let splits = sources(function, &cfg, (block, place)).all(|source| usable[object(source).index()]);
            usable[object(function.blocks[block].params[place]).index()] &= splits;
            splits
        });
    }
    split(function, &cfg, &objects, &events, &params);
    !params.is_empty()
}

fn sources(function: &Function, cfg: &Cfg, (block, place): Param) -> impl Iterator<Item = Value> {
    cfg.incoming(block).iter().map(move |&edge| uncast(function, function.edge(edge).args[place]))
}

/// For each parameter, by value, the layout of the allocations that are all it can get.
fn layouts(function: &Function, cfg: &Cfg) -> Vec<Option<Layout>> {
    let mut layouts = vec![None; function.values.len()];
    let mut mixed = vec![false; function.values.len()];
    function.params().iter().for_each(|param| mixed[param.index()] = true);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (place, &param) in function.blocks[block].params.iter().enumerate() {
                let old = (layouts[param.index()], mixed[param.index()]);
                let (mut layout, mut is_mixed) = old;
                for source in
                    sources(function, cfg, (block, place)).take(if is_mixed { 0 } else { usize::MAX })
                {
                    let (theirs, other) = match function.def(source) {
                        Def::Param(_) => (layouts[source.index()], mixed[source.index()]),
                        Def::Inst(_) => (layout_of(function, source), layout_of(function, source).is_none()),
                    };
                    is_mixed |= other || layout.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs);
                    layout = layout.or(theirs);
                }
                let new = (layout.filter(|_| !is_mixed), is_mixed);
                (layouts[param.index()], mixed[param.index()]) = new;
                changed |= new != old;
            }
        }
    }
    layouts
}

/// All allocations and the parameters that have a layout, and the latter on their own.
fn find_objects(function: &Function, cfg: &Cfg) -> (Objects, Vec<Param>) {
    let layouts = layouts(function, cfg);
    let (mut objects, mut params) = (Objects::new(function), Vec::new());
    for &home in &cfg.order {
        for (place, &value) in function.blocks[home].params.iter().enumerate() {
            if let Some(layout) = layouts[value.index()] {
                objects.add(Object { value, home, layout });
                params.push((home, place));
            }
        }
        for data in function.blocks[home].insts.iter().map(|&inst| &function.insts[inst]) {
            let Some(&value) = data.results.first() else { continue };
            match layout_of(function, value) {
                Some(layout) => objects.add(Object { value, home, layout }),
                None if uncast(function, value) != value => objects.see_through(data),
                None => {}
            }
        }
    }
    (objects, params)
}

/// Whether each edge that passes the object is its last use, and comes before any escape.
fn is_handed_over(function: &Function, events: &[Event], is_live_in: impl Fn(Block) -> bool) -> bool {
    events.chunk_by(|a, b| a.block == b.block).all(|events| {
        let count = |action| events.iter().filter(|event| event.action == action).count();
        let lives_on =
            function.blocks[events[0].block].terminator.edges.iter().any(|edge| is_live_in(edge.to));
        match (count(Action::Pass), count(Action::Escape)) {
            (0, 0) => true,
            (1, 0) | (0, _) => !lives_on,
            _ => false,
        }
    })
}

fn split(
    function: &mut Function,
    cfg: &Cfg,
    objects: &Objects,
    events: &Groups<ObjectId, Event>,
    params: &[Param],
) {
    let mut aliases = Aliases::default();
    for &(block, place) in params {
        let param = function.blocks[block].params[place];
        let (class, size) = objects.all[objects.get(param).expect("it is an object")].layout;
        let fields: Args = (0..size).map(|_| function.add_param(block, Type::Tagged)).collect();
        let first =
            function.producer(sources(function, cfg, (block, place)).next().expect("a join is entered"));
        let origin = first.map_or(function.blocks[block].terminator.origin, |data| data.origin);
        let (alloc, object) = function.make_value(RubyOp::Alloc(class), &fields, Type::Tagged, origin);
        function.blocks[block].insts.insert(0, alloc);
        aliases.set(param, object);
    }
    for &(block, place) in params {
        for &edge in cfg.incoming(block) {
            let source = uncast(function, function.edge(edge).args[place]);
            let events = &events[objects.get(source).expect("it is an object")];
            let alloc = function.producer(aliases.resolve(source)).expect("it is allocated by now").clone();
            for (index, &initial) in alloc.args.iter().enumerate() {
                let write = events
                    .iter()
                    .find(|event| event.action == Action::Write(index))
                    .and_then(|event| event.inst);
                let store = write.map(|inst| function.insts[inst].op);
                let mut builder = Builder::new(function, edge.from, alloc.origin);
                let value = match store {
                    None => initial,
                    Some(Op::Ruby(RubyOp::SetField(field))) => {
                        builder.value(RubyOp::GetField(field), &[source], Type::Tagged)
                    }
                    Some(_) => {
                        let index = builder.i64(index as i64);
                        builder.value(RubyOp::GetSlot, &[source, index], Type::Tagged)
                    }
                };
                function.edge_mut(edge).args.push(value);
            }
        }
    }
    retain_params(function, &cfg.order, |param| aliases.resolve(param) == param);
    aliases.apply(function, &cfg.order);
}
