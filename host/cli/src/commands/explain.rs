//! `inlab explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::ValueEnum;
use inlab_lab::explain::{self, Explainer, Layout, Request};

use super::emit::Stage;
use crate::options::ProgramOptions;
use crate::output;

/// Say what was inlined, why, and what it expanded to and cost
///
/// The program is run, and its output is dropped. Each row has the fuel or the simulated cycles that it really used.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inlab explain sum.rb
  inlab explain sum.rb --function sum_below --check-flips 3
  inlab explain sum.rb --view nodes --stage inlined
  inlab explain sum.rb --view method-stats --stage inlined,optimized,lowered
  inlab explain lz.wasm --view method-stats --target zen5 --format csv
  inlab explain lz.wasm --format folded | flamegraph.pl > lz.svg
  inlab explain sum.rb --format decisions -o sum.toml")]
pub struct Options {
    /// What to explain [default: decisions]
    #[arg(long, value_enum)]
    view: Option<View>,
    /// The stage whose IR nodes are counted; several, with commas between them, are shown side by side
    #[arg(long, value_enum, value_delimiter = ',', default_value = "optimized")]
    stage: Vec<Stage>,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Only this function, wherever it was compiled, inlined or called
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Run again with the flip of each of the N hottest calls, and say what came of it
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    check_flips: usize,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramOptions,
    #[command(flatten)]
    room: Room,
}

/// How much text to write.
#[derive(clap::Args)]
#[command(next_help_heading = "Text")]
pub struct Room {
    /// Show this many rows, hottest first, and fold the rest [default: 60]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Fold nothing
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// The length of a line [default: the terminal's, or 132]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(40..))]
    width: Option<u16>,
}

impl Room {
    pub fn layout(&self) -> Layout {
        let terminal = || console::Term::stdout().size_checked().map(|(_, columns)| columns.max(40));
        let usual = Layout::default();
        let width = self.width.or_else(terminal).map_or(usual.width, usize::from);
        Layout { width, top: self.top.or(usual.top).filter(|_| !self.all) }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum View {
    /// The call tree, with each verdict, its reason, and the setting that would flip it
    Decisions,
    /// The state of each profile
    Profiles,
    /// The expansion tree by inlined method
    Methods,
    /// The expansion tree by construct of the source
    Nodes,
    /// Methods, pooled over all compilations
    MethodStats,
    /// Constructs, pooled over all compilations and split by specialisation
    NodeStats,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Aligned for a terminal, with cold rows folded
    Text,
    /// Every row
    Csv,
    /// Every row, and the run's metrics
    Json,
    /// Stacks for flame-graph tools, of methods or nodes
    Folded,
    /// A file for inline.decisions with the run's decisions
    Decisions,
}

pub fn execute(options: Options) -> anyhow::Result<ExitCode> {
    options.program.check_outputs(&[options.output.as_deref()])?;
    let run = options.program.run()?;
    let view = match options.view.unwrap_or(if options.format == Format::Folded {
        View::Methods
    } else {
        View::Decisions
    }) {
        View::Decisions => explain::View::Decisions,
        View::Profiles => explain::View::Profiles,
        View::Methods => explain::View::Methods,
        View::Nodes => explain::View::Nodes,
        View::MethodStats => explain::View::MethodStats,
        View::NodeStats => explain::View::NodeStats,
    };
    let has_stacks = matches!(view, explain::View::Methods | explain::View::Nodes);
    ensure!(options.format != Format::Folded || has_stacks, "--format folded needs --view methods or nodes");
    let has_decisions = view == explain::View::Decisions;
    ensure!(
        options.format != Format::Decisions || has_decisions,
        "--format decisions needs --view decisions"
    );

    let Options { function, check_flips, .. } = options;
    let request =
        Request { view, stages: options.stage.into_iter().map(Into::into).collect(), function, check_flips };
    let explainer =
        if options.format == Format::Decisions { Explainer::record(&run) } else { request.run(&run) }?;
    let report = explainer.report(&request)?;
    let mut layout = options.room.layout();
    if view == explain::View::Profiles && options.room.top.is_none() && run.source.is_ruby() {
        // The core library's are hidden, and a user wants all of the rest.
        layout.top = layout.top.map(|_| usize::MAX);
    }
    if let Some(why) = report.run.message.as_ref().filter(|_| options.format != Format::Text) {
        output::warn(format!("the run ended early: {why}"));
    }
    let bytes = match options.format {
        Format::Text => report.text(layout).into_bytes(),
        Format::Csv => report.table()?.to_csv(),
        Format::Json => (serde_json::to_string_pretty(&report)? + "\n").into(),
        Format::Folded => report.folded()?.into(),
        Format::Decisions => explainer.forced_decisions(request.function.as_deref())?.to_string().into(),
    };
    output::write(options.output.as_deref(), bytes)?;
    Ok(ExitCode::SUCCESS)
}
