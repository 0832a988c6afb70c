//! `inlab._native`, which the Python package is a layer over. Requests and results cross as JSON.
#![cfg(feature = "extension")]

mod job;
mod request;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(
    inlab,
    Error,
    pyo3::exceptions::PyException,
    "What the command reports as `error: ...`."
);

fn raise(error: anyhow::Error) -> PyErr {
    Error::new_err(format!("{error:#}"))
}

#[pymodule(name = "_native")]
mod native {
    use std::collections::BTreeSet;
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::process::ExitCode;
    use std::sync::{Arc, OnceLock};

    use inlab_guest_ir::inline::policy::FEATURES;
    use inlab_lab::{Pricing, Table, Task};
    use inlab_runtime::Run;
    use inlab_runtime::policy::Verdict;
    use pyo3::prelude::*;
    use serde_json::{Value, json};

    #[pymodule_export]
    use super::Error;
    #[pymodule_export]
    use super::job::Job;
    use super::raise;
    use super::request::Request;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Tells inlab which file this library is, and has it keep machine code as the command does.
    #[pyfunction]
    fn set_up(library: PathBuf) {
        inlab_lab::loaded_from(library);
        inlab_lab::keep_machine_code();
    }

    /// The name of each feature in a table of sites, and its meaning.
    #[pyfunction]
    fn features() -> Vec<(&'static str, &'static str)> {
        inlab_lab::feature_columns().zip(FEATURES.iter().map(|feature| feature.help)).collect()
    }

    /// The `inlab` command. It gives the exit status.
    #[pyfunction]
    fn command(py: Python, words: Vec<OsString>) -> Option<u8> {
        let status = py.detach(|| inlab_cli::main(words));
        // An `ExitCode` can only be compared.
        (0..=u8::MAX).find(|&code| status == ExitCode::from(code))
    }

    #[pyfunction]
    fn run(request: Request, asks: bool) -> PyResult<Job> {
        Job::start(move |caller| {
            let mut run = request.run()?;
            if asks {
                run.policy = caller.policy();
            }
            let captured = inlab_runtime::capture(&run)?;
            let mut warnings = run.ignored_parameters();
            warnings.extend(inlab_runtime::aot::unmatched_stubs(&run));
            warnings.extend(captured.outcome.message.clone());
            let mut stats = inlab_cli::stats(&Ok(captured.outcome.clone()));
            stats["exit_code"] = json!(captured.outcome.exit_code);
            stats["stdout"] = json!(captured.stdout_text());
            stats["stderr"] = json!(String::from_utf8_lossy(&captured.stderr));
            Ok((stats, warnings))
        })
    }

    #[pyfunction]
    fn sweep(request: Request, out: Option<PathBuf>) -> PyResult<Job> {
        Job::start(move |caller| {
            let (sweep, progress) = (request.sweep()?, |_, _| caller.unwind_if_gone());
            let mut warnings: Vec<_> = sweep.ignored_files().chain(sweep.ignored_parameters()?).collect();
            out.iter().try_for_each(|folder| inlab_lab::Output::Sweep.check(folder))?;
            let findings = sweep.run(&request.options(&progress))?;
            if let Some(folder) = out {
                warnings.extend(findings.write(&folder, request.jobs)?);
            }
            let failures = &findings.failures;
            let why = |row: &Vec<String>| row[failures.dimensions()..].join(": ");
            warnings
                .extend(failures.rows.iter().map(|row| format!("{}: {}", failures.describe(row), why(row))));
            Ok((cells(findings.results.table.cells()), warnings))
        })
    }

    #[pyfunction]
    fn sites(request: Request, cold: bool, most_runs: Option<usize>) -> PyResult<Job> {
        Job::start(move |caller| {
            let (sweep, progress) = (request.sweep()?, |_, _| caller.unwind_if_gone());
            let (warnings, pricing) =
                (sweep.ignored_parameters()?, Pricing { cold, most_runs, ..Pricing::default() });
            let priced = pricing.of_sweep(&sweep, None, &request.options(&progress))?;
            Ok((cells(priced.table), [warnings, priced.failures].concat()))
        })
    }

    fn cells(table: Table) -> Value {
        json!({ "columns": table.columns, "rows": table.rows })
    }

    /// The programs of an environment. Each is measured with no inlining when its first episode begins.
    #[pyclass(frozen)]
    struct Tasks {
        #[pyo3(get)]
        names: Vec<String>,
        #[pyo3(get)]
        warnings: BTreeSet<String>,
        runs: Vec<Arc<(Run, OnceLock<Task>)>>,
        metric: Option<String>,
    }

    #[pymethods]
    impl Tasks {
        #[new]
        fn new(request: Request, group: Option<&str>) -> PyResult<Self> {
            let sweep = request.sweep().map_err(raise)?;
            let programs = sweep.programs(group).map_err(raise)?;
            let warnings = programs.iter().flat_map(|(_, run)| Task::ignored_parameters(run)).collect();
            let (names, runs) =
                programs.into_iter().map(|(name, run)| (name, Arc::new((run, OnceLock::new())))).unzip();
            Ok(Tasks { names, warnings, runs, metric: sweep.experiment().objective.clone() })
        }

        fn episode(&self, index: usize, cold: bool, byte_price: f64, relative: bool) -> PyResult<Job> {
            let (program, metric) = (self.runs[index].clone(), self.metric.clone());
            Job::start(move |caller| {
                let (run, task) = &*program;
                if task.get().is_none() {
                    task.set(Task::new(run.clone(), metric.as_deref())?).ok();
                }
                let inlines = move |asked| Ok(matches!(caller.ask(asked)?, Verdict::Inline(true)));
                let score = task.wait().episode(cold, inlines)?;
                Ok((json!([score.reward(byte_price, relative), score]), Vec::new()))
            })
        }
    }
}
