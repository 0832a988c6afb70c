//! A few facts about each body of a module, by which two modules can be compared.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wasmparser::{Operator, Parser, Payload};

use super::Error;

/// One function's body.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Its size.
    pub bytes: u64,
    /// A hash of it, which is good only within one process.
    pub hash: u64,
    /// The indices of the functions that it calls or takes references to, in rising order.
    pub references: Vec<u32>,
}

/// The summary of each body of `module`, in order.
pub fn summaries(module: &[u8]) -> Result<Vec<Summary>, Error> {
    let mut summaries = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::CodeSectionEntry(body) = payload? else { continue };
        let mut references = Vec::new();
        for operator in body.get_operators_reader()? {
            if let Operator::Call { function_index }
            | Operator::ReturnCall { function_index }
            | Operator::RefFunc { function_index } = operator?
            {
                references.push(function_index);
            }
        }
        references.sort_unstable();
        references.dedup();
        let bytes = body.as_bytes();
        summaries.push(Summary {
            bytes: bytes.len() as u64,
            hash: FxBuildHasher.hash_one(bytes),
            references,
        });
    }
    Ok(summaries)
}
