//! The s390x decoder on random bytes.

use std::collections::BTreeSet;

use inlab_emit::s390x::{Instruction, Opcode};

#[test]
fn what_is_decoded_encodes_to_the_same_bytes_and_can_be_listed() {
    let rounds = std::env::var("INLAB_SEEDS").map_or(100, |count| count.parse().unwrap());
    let (mut random, mut seen) = (fastrand::Rng::with_seed(1), BTreeSet::new());
    for &opcode in Opcode::ALL {
        let template = opcode.description().template << (64 - 8 * opcode.length());
        for _ in 0..rounds {
            // Bytes that are wholly random are seldom an instruction.
            let noise = (0..random.u8(..6)).fold(random.u64(..), |noise, _| noise & random.u64(..));
            let bytes = (template ^ noise).to_be_bytes();
            let Some(instruction) = Instruction::decode(&bytes) else { continue };
            let (length, mut encoded) = (instruction.opcode.length(), Vec::new());
            instruction.encode(&mut encoded);
            assert_eq!(encoded, bytes[..length]);
            assert_eq!(Instruction::decode(&bytes[..random.usize(..length)]), None, "{bytes:02x?} cut short");
            let name = instruction.opcode.description().name;
            assert_eq!(instruction.text(|distance| format!(".{distance:+}")).split(' ').next(), Some(name));
            seen.insert(instruction.opcode.description().template);
        }
    }
    let missed: Vec<_> =
        Opcode::ALL.iter().filter(|each| !seen.contains(&each.description().template)).collect();
    assert!(missed.is_empty(), "{missed:?} never came out");
}
