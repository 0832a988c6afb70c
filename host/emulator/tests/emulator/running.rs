//! Limits, faults, added code, memory, and cycles by address.

use inlab_emit::native::abi::{CODE, MEMORY, MEMORY_BYTES, STACK_BOTTOM, STACK_TOP};
use inlab_emit::s390x::Address;
use inlab_emit::s390x::Opcode::*;
use inlab_emulator::{Cpu, Halt};

use crate::program::{BASE, code, random_branch, z14};

#[test]
fn instructions_are_counted_exactly_and_limited() {
    assert_eq!(
        code().op(Lgr, &[1, 2]).repeated(100).looped(7).counts(&z14("")).instructions,
        2 + 7 * 102 + 1
    );

    let mut endless = code().op(Brc, &[15, 0]).loaded(&z14(""));
    endless.limit_instructions(10_000);
    assert_eq!(endless.run(), Err(Halt::Limit));
    assert!((10_001..10_100).contains(&endless.counts().instructions));
}

#[test]
fn an_access_faults_unless_all_its_bytes_exist() {
    let end = MEMORY + (1 << 20);
    for opcode in [Lg, Stg] {
        let access = |address: u64| {
            // A large frame makes the whole stack exist.
            let frame = code().op(Agfi, &[15, -(1 << 20)]);
            let program =
                frame.op(Llilf, &[BASE.into(), address as i64]).access(opcode, 1, 0, 0).op(Svc, &[0]);
            program.loaded(&z14("")).run()
        };
        assert_eq!([access(STACK_BOTTOM), access(end - 8)], [Ok(()), Ok(())]);
        for address in [0, STACK_BOTTOM - 1, end - 7, end] {
            assert_eq!(access(address), Err(Halt::Fault(address)));
        }
    }
}

#[test]
fn the_stack_reaches_its_bottom_and_keeps_its_bytes() {
    const FRAME: u64 = 32 << 10;
    let frames = (STACK_TOP - STACK_BOTTOM) / FRAME;
    let top = Address { base: 15, ..Address::default() };
    let push = code().op(Agfi, &[15, -(FRAME as i64)]).at(Strvg, &[15], top);
    // System calls may leave no batch to fill up.
    for (body, stops) in [(push.clone(), 0), (push.op(Svc, &[0]), frames)] {
        let program = code().op(Llilf, &[15, STACK_TOP as i64]).then(&body.looped(frames as u32 + 1));
        let mut emulator = program.loaded(&z14(""));
        (0..stops).for_each(|_| emulator.run().unwrap());
        assert_eq!(emulator.run(), Err(Halt::Fault(STACK_BOTTOM - FRAME)));
        assert!((STACK_BOTTOM..STACK_TOP).step_by(FRAME as usize).all(|at| emulator.memory().word(at) == at));
    }
}

#[test]
fn an_instruction_that_the_cpu_lacks_is_an_error_once_it_is_reached() {
    let z9 = Cpu::load("z9").unwrap();
    let program = |mask| code().op(Cgr, &[1, 1]).op(Brc, &[mask, 8]).op(Agrk, &[1, 2, 3]).op(Svc, &[0]);
    assert_eq!(program(8).loaded(&z9).run(), Ok(()));
    let error = program(7).loaded(&z9).run().unwrap_err().to_string();
    assert_eq!(error, format!("cannot emulate `agrk %r1,%r2,%r3`, which Z9 lacks, at {:#x}", CODE + 8));
}

#[test]
fn code_can_be_added_and_memory_grown_between_runs() {
    let first = code()
        .op(Llilf, &[BASE.into(), MEMORY as i64])
        .op(Lghi, &[1, 42])
        .access(Strvg, 1, 0, 0)
        .op(Svc, &[0]);
    let mut emulator = first.loaded(&z14(""));
    emulator.run().unwrap();

    let far = 1 << 29;
    let second = code().access(Lrvg, 2, 0, 0).op(Llilf, &[3, far]).access(Strvg, 2, 3, 0).op(Svc, &[0]);
    emulator.memory().write(CODE + first.0.len() as u64, &second.0);
    emulator.memory().grow_to(1 << 30).unwrap();
    emulator.run().unwrap();
    assert_eq!(emulator.memory().word(MEMORY + far as u64), 42);
    assert_eq!(emulator.memory().word(MEMORY_BYTES), 1 << 30);
}

#[test]
fn cycles_by_address_add_up_blame_the_slow_instruction_and_change_no_count() {
    let before_division = random_branch().op(Lghi, &[6, 7]).access(Stg, 5, 0, 0);
    let program = before_division.clone().op(Dsgr, &[4, 6]).looped(500);
    for cpu in ["z14", "z10"].map(|name| Cpu::load(name).unwrap()) {
        let mut emulator = program.loaded(&cpu);
        emulator.collect_cycles_by_address();
        emulator.run().unwrap();
        assert_eq!(emulator.counts(), program.counts(&cpu));

        let cycles = emulator.cycles_by_address().unwrap();
        assert_eq!(cycles.values().sum::<u64>(), emulator.counts().cycles);
        let slowest = cycles.iter().max_by_key(|entry| entry.1).unwrap().0;
        assert_eq!(*slowest, CODE + 12 + before_division.0.len() as u64);
    }
}
