//! The explorer: one page that shows inlining happening. All that it shows is worked out here, and its script, in
//! `host/web/page`, only asks and draws.
//!
//! [`answer`] needs no thread, file or clock. `inlab serve` and the playground's worker call it for each request, and
//! [`exported_page`] stores the same answers in the page.

mod code;
mod file;
mod graph;
mod layout;
mod problem;
mod request;
mod sites;
mod stored;
mod views;
mod warmup;

use inlab_guest_ir::inline::policy::{BuiltIn, FEATURES};
use inlab_guest_ir::params::Params;
use serde_json::{Value, json};

use crate::check::Measurement;
use problem::Problem;
pub use request::MAX_REQUEST_BYTES;
use request::{Ask, Request};
pub use stored::{exported_page, served_page};
use views::Inside;

/// The stops of the slider.
const THRESHOLDS: [u32; 8] = [1, 5, 20, 100, 500, 2_500, 12_500, 62_500];
/// The targets of the curves of cycles.
const CURVE_CPUS: [&str; 2] = ["x86-64", "s390x"];
/// A longer run would take the emulator seconds at each point of those curves.
const MOST_FUEL_TO_EMULATE: u64 = 400_000_000;

/// The answer to one request of the page. Both are JSON, and the answer is one line. If anything goes wrong, it has
/// a `problem`.
pub fn answer(request: &str) -> String {
    let answered = Request::parse(request).and_then(|request| {
        let attempt = crate::workers::contain(|| respond(&request));
        attempt.map_err(|error| Problem::of_error(&error, &request.program.name, &request.program.text))
    });
    answered.unwrap_or_else(Problem::into_answer).to_string()
}

fn respond(request: &Request) -> anyhow::Result<Value> {
    // A record is text, since a script's numbers could not hold all that is in it.
    let recorded = |(mut answer, measured): (Value, Measurement)| {
        answer["record"] = serde_json::to_string(&measured)?.into();
        Ok(answer)
    };
    let point = |measured| recorded((views::point(&measured), measured));
    match &request.ask {
        Ask::Describe => Ok(description()),
        Ask::Run => recorded(views::run(&request.run()?)?),
        Ask::Point => point(views::measure(&request.run()?)),
        Ask::Reference => point(views::reference(&request.run()?)),
        Ask::Check(measured, reference) => {
            let fault = views::fault(&serde_json::from_str(measured)?, &serde_json::from_str(reference)?);
            Ok(json!({ "problem": fault }))
        }
        Ask::Tree => Ok(Inside::of(&request.run()?)?.tree()),
        Ask::Unit(rank) => Inside::of(&request.run()?)?.unit(*rank, usize::MAX),
    }
}

/// What the page's controls offer.
fn description() -> Value {
    let parameters = Params::describe().into_iter().filter(|parameter| request::may_set(parameter.name));
    let parameters =
        parameters.map(|it| json!({ "name": it.name, "expected": it.expected, "help": it.help }));
    let features = FEATURES.iter().map(|feature| json!({ "name": feature.name, "help": feature.help }));
    json!({
        "parameters": Value::from_iter(parameters),
        "features": Value::from_iter(features),
        "policies": BuiltIn::NAMES,
        "targets": Value::from_iter(inlab_runtime::Target::names()),
        "thresholds": THRESHOLDS,
        "curve_cpus": CURVE_CPUS,
        "most_fuel_to_emulate": MOST_FUEL_TO_EMULATE,
    })
}

/// A count with commas between its thousands.
fn grouped(count: u64) -> String {
    if count < 1_000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1_000), count % 1_000) }
}
