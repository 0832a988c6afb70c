//! The emitter on arbitrary graphs, irreducible ones included, against a direct walk of the same graph.

use fastrand::Rng;
use inlab_guest_ir::ir::{
    Binary, Block, Body, Builder, Control, Declaration, Edge, FuncId, Function, Module, Origin, Position,
    Type,
};
use inlab_runtime::machine::{self, Haste};

use crate::{Idle, params};

/// A block takes three numbers and a countdown, mixes the first two, and leaves by the edge that the mix selects.
/// Each edge is a block and the choice of numbers to pass: the three, the mix, or a constant.
type Graph = Vec<Vec<(usize, [usize; 3], u32)>>;

const CONSTANT: u32 = 12_345;

/// How many of its blocks a graph may start in. One that needs no switch for its edges gets none for that.
fn entries(graph: &Graph) -> usize {
    if graph.iter().all(|edges| edges.len() <= 2) { 1 } else { graph.len() }
}

fn walk(graph: &Graph, start: u32) -> u32 {
    let (mut block, mut numbers) = (start as usize % entries(graph), [start, CONSTANT, start]);
    for _ in 0..200 {
        let mix = numbers[0].wrapping_mul(block as u32 * 2 + 3).wrapping_add(numbers[1]).rotate_left(5);
        let (next, choices, _) = graph[block][mix as usize % graph[block].len()];
        (block, numbers) =
            (next, choices.map(|choice| [numbers[0], numbers[1], numbers[2], mix, CONSTANT][choice]));
    }
    numbers[2] ^ block as u32
}

fn build(graph: &Graph, id: FuncId) -> Function {
    let mut function = Function::new(id, &[Type::I32], &[Type::I32]);
    let blocks: Vec<Block> = graph.iter().map(|_| function.add_block(&[Type::I32; 4])).collect();
    let (entry, done) = (function.entry, function.add_block(&[Type::I32]));
    let mut b = Builder::new(&mut function, entry, Origin::root(Position::NONE));
    let (start, constant, steps) = (b.enter(entry)[0], b.i32(CONSTANT), b.i32(200));
    let first = b.binary_const(Binary::RemU, start, entries(graph) as i64);
    let ways_in = blocks[..entries(graph)].iter().map(|&to| Edge::new(to, &[start, constant, start, steps]));
    match entries(graph) {
        1 => b.terminate(Control::Jump, &[], ways_in),
        _ => b.terminate(Control::Switch, &[first], ways_in),
    }
    for (index, edges) in graph.iter().enumerate() {
        let numbers = b.enter(blocks[index]);
        let (result, go_on) =
            (b.binary_const(Binary::Xor, numbers[2], index as i64), b.function.add_block(&[]));
        let scaled = b.binary_const(Binary::Mul, numbers[0], index as i64 * 2 + 3);
        b.branch(numbers[3], Edge::new(go_on, &[]), Edge::new(done, &[result]));
        b.block = go_on;
        let (left, sum) =
            (b.binary_const(Binary::Sub, numbers[3], 1), b.binary(Binary::Add, scaled, numbers[1]));
        let mix = b.binary_const(Binary::Rotl, sum, 5);
        let way = b.binary_const(Binary::RemU, mix, edges.len() as i64);
        let edge = |&(to, choices, weight): &(usize, [usize; 3], u32)| {
            let [x, y, z] = choices.map(|choice| [numbers[0], numbers[1], numbers[2], mix, constant][choice]);
            Edge::new(blocks[to], &[x, y, z, left]).weighted(weight)
        };
        match &edges[..] {
            [only] => b.terminate(Control::Jump, &[], [edge(only)]),
            [even, odd] => b.branch(way, edge(odd), edge(even)),
            _ => b.terminate(Control::Switch, &[way], edges.iter().map(edge)),
        }
    }
    let result = b.enter(done);
    b.exit(Control::Return, &result);
    function
}

fn random_graph(seed: u64, most_edges: usize) -> Graph {
    let mut random = Rng::with_seed(seed);
    let size = random.usize(1..10);
    let edge = |random: &mut Rng| {
        (random.usize(..size), [(); 3].map(|()| random.usize(..5)), random.u32(..4).pow(5))
    };
    (0..size).map(|_| (0..random.usize(1..=most_edges)).map(|_| edge(&mut random)).collect()).collect()
}

/// Installs the function of each graph, checks it, and gives the bytes and the fuel that it took.
fn costs(graphs: &[Graph], haste: Haste, settings: &[&str]) -> Vec<(u64, u64)> {
    let mut module = Module::default();
    let function = build(&vec![vec![(0, [3, 0, 1], 1)]], FuncId::at(0));
    let signature = module.signatures.push(function.signature());
    module.functions.push(Declaration { name: "first".into(), signature, body: Body::from(&function) });
    let mut process = machine::start(&Default::default(), &module, &params(settings), Idle).unwrap();
    let measure = |(graph, id): (&Graph, FuncId)| {
        let (mut bytes, mut fuel) = (0, 0);
        process.with(&mut |_, machine| {
            bytes = machine.install(&[build(graph, id)], haste).unwrap();
            fuel = machine.meter().fuel.unwrap();
        });
        for start in (0..10).map(|start| start * 977) {
            assert_eq!(
                process.call(id, &[start.into()]).unwrap(),
                [u64::from(walk(graph, start))],
                "{graph:?}"
            );
        }
        process.with(&mut |_, machine| fuel = machine.meter().fuel.unwrap() - fuel);
        (bytes, fuel)
    };
    graphs.iter().zip((1..).map(FuncId::at)).map(measure).collect()
}

#[test]
fn installed_functions_follow_their_graphs_at_one_cost_whatever_the_haste() {
    let graphs: Vec<Graph> = (1..150).map(|seed| random_graph(seed, 4)).collect();
    assert_eq!(costs(&graphs, Haste::ToStart, &[]), costs(&graphs, Haste::ToRun, &[]));
}

/// With two edges at most, many graphs need no `br_table`, which the interpreter lacks. Machine code then takes over
/// in whichever loop a call has reached.
#[test]
fn a_call_costs_the_same_wherever_it_leaves_the_interpreter() {
    let graphs: Vec<Graph> = (1..150).map(|seed| random_graph(seed, 2)).collect();
    for model in ["fuel.model=weighted", "fuel.model=wasmtime"] {
        let costs = |warmup| costs(&graphs, Haste::ToRun, &[model, warmup, "wasmtime.cache=false"]);
        let compiled = costs("wasmtime.warmup=0");
        for warmup in ["wasmtime.warmup=1", "wasmtime.warmup=20", "wasmtime.warmup=1000000"] {
            assert_eq!(costs(warmup), compiled, "{model} {warmup}");
        }
    }
}
