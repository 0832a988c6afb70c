//! Adds counters to a Wasm module: `operator-counters IN.wasm OUT.wasm`. scripts/cycle-model/builds uses this.
//!
//! It prints a line for each counter, with the name and the class of each operator that it counts. `Unit` stands for
//! what costs 1 under every model: entering a function, or a byte of a bulk operator.

use std::cell::RefCell;
use std::error::Error;
use std::fs;

use inlab_emit::wasm::fuel::Class;
use inlab_emit::wasm::{Counting, Grain};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [input, output] = args.as_slice() else { return Err("usage: operator-counters IN OUT".into()) };
    // An operator's price is its place in this list, from 1.
    let names = RefCell::new(vec![String::from("Unit:Unit")]);
    let counting = Counting::new(&fs::read(input)?, Grain::Operator, |operator| {
        let text = format!("{operator:?}");
        let mut names = names.borrow_mut();
        names.push(format!("{}:{:?}", text.split(' ').next().unwrap_or_default(), Class::of(operator)));
        names.len() as u64
    })?;
    fs::write(output, counting.bytes)?;
    let names = names.into_inner();
    for counter in counting.counters {
        let counted: Vec<_> = counter.charges.iter().map(|&(_, place)| &*names[place as usize - 1]).collect();
        println!("{}", counted.join(" "));
    }
    Ok(())
}
