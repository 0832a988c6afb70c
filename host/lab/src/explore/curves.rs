//! The curves that the threshold slider moves along.

use std::collections::BTreeSet;
use std::io;

use inlab_runtime::aot::Input;
use inlab_runtime::{Job, Status, machine};
use serde::Serialize;

use super::sites::{self, Site};
use crate::explain::Explainer;
use crate::workers;

const THRESHOLDS: [u32; 8] = [1, 5, 20, 100, 500, 2_500, 12_500, 62_500];
/// A longer run would take the emulator seconds at each point.
const MOST_FUEL_TO_EMULATE: u64 = 400_000_000;

/// The program at one threshold. A run that failed has no numbers.
#[derive(Default, Serialize)]
pub(super) struct Point {
    threshold: u32,
    fuel: Option<u64>,
    total_fuel: Option<u64>,
    code_bytes: Option<u64>,
    x86_cycles: Option<u64>,
    s390x_cycles: Option<u64>,
    sites: Vec<Site>,
}

/// The stops of the slider, with `own` among them.
pub(super) fn thresholds(own: u32) -> BTreeSet<u32> {
    THRESHOLDS.into_iter().chain([own]).collect()
}

/// Runs `job` at each stop.
pub(super) fn of(job: &Job) -> anyhow::Result<Vec<Point>> {
    let thresholds = Vec::from_iter(thresholds(job.params.inline_threshold));
    workers::map(&thresholds, None, |&threshold| point(job, threshold))?.into_iter().collect()
}

fn point(job: &Job, threshold: u32) -> anyhow::Result<Point> {
    let on = |target: &str| {
        let mut job = Job { target: target.into(), save_profile: None, ..job.clone() };
        job.params.inline_threshold = threshold;
        Explainer::run_unmeasured(&job, &Input::new(io::empty()))
    };
    let run = on(machine::WASM)?;
    let metrics = &run.outcome.metrics;
    if run.outcome.status != Status::Ok {
        return Ok(Point { threshold, ..Point::default() });
    }
    // A module with features that only wasmtime has is refused by the CPUs, and still has its other curves.
    let cycles = |target| {
        let emulated = (metrics.fuel <= Some(MOST_FUEL_TO_EMULATE)).then(|| on(target))?.ok()?;
        emulated
            .outcome
            .metrics
            .cycles
            .filter(|_| emulated.outcome.status == Status::Ok && emulated.stdout == run.stdout)
    };
    Ok(Point {
        threshold,
        fuel: metrics.fuel,
        total_fuel: metrics.total_fuel,
        code_bytes: metrics.code_bytes,
        x86_cycles: cycles("x86-64"),
        s390x_cycles: cycles("s390x"),
        sites: sites::of(&run)?,
    })
}
