//! Plots of results, as SVG, PNG and PDF, and the same figures as tables.
//!
//! A [`PlotSpec`] picks rows and gives each column a role (`select`). One file for each kind of plot draws them on a
//! `scene`, which is an SVG. The other formats are made from that (`convert`).

mod axis;
mod bars;
mod comparison;
#[cfg_attr(target_family = "wasm", path = "unconverted.rs")]
mod convert;
mod crossovers;
mod curves;
mod font;
mod frontier;
mod heatmap;
mod layout;
mod names;
mod scene;
mod select;
mod spec;
mod style;
mod tabulate;
mod warmup;
mod width;

use std::path::Path;

use anyhow::{Context, ensure};

pub(crate) use frontier::pareto;
pub(crate) use scene::{Drawing, Mark};
pub(crate) use spec::usual_plots;
pub use spec::{Kind, PlotSpec};
pub use tabulate::tabulate;

use crate::files::{self, file_word};
use crate::folder::NamedFile;
use crate::results::Results;
use crate::timeline::Timeline;

/// A plot that has been drawn.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The name of its files, without an extension.
    pub name: String,
    /// Its heading.
    pub title: String,
    pub(crate) drawing: Drawing,
    /// Whether it was given a width on paper.
    is_for_print: bool,
}

/// A plot with its PNG, ready to be written beside a report.
pub(crate) struct Picture {
    pub figure: Figure,
    png: Vec<u8>,
}

impl Picture {
    pub fn into_files(self) -> [NamedFile; 2] {
        let Figure { name, drawing, .. } = self.figure;
        [(format!("{name}.svg"), drawing.svg.into()), (format!("{name}.png"), self.png)]
    }
}

impl Figure {
    /// Draws the plot of `results` that `spec` describes.
    pub fn new(results: &Results, spec: &PlotSpec) -> anyhow::Result<Figure> {
        let selection = select::Selection::new(results, spec)?;
        let drawing = Drawing::new(selection.width, |scene| match selection.kind {
            Kind::Curves | Kind::Steps => curves::draw(scene, &selection),
            Kind::Bars => bars::draw(scene, &selection),
            Kind::Heatmap => heatmap::draw(scene, &selection),
            Kind::Frontier => {
                frontier::draw(scene, &selection);
                Ok(())
            }
        })?;
        let suffix = if selection.kind == Kind::Heatmap { "-heatmap" } else { "" };
        let usual_name = format!("{}-{}{suffix}", results.table.columns[selection.x], selection.metrics[0]);
        let name = file_word(if spec.name.is_empty() { &usual_name } else { &spec.name });
        Ok(Figure { name, title: selection.title(), drawing, is_for_print: selection.width.is_some() })
    }

    /// Draws a timeline. Of `spec`, only the title and the width apply.
    pub fn of_timeline(timeline: &Timeline, spec: &PlotSpec) -> anyhow::Result<Figure> {
        let (title, width) = (spec.title.as_deref().unwrap_or("Warm-up"), spec.width()?);
        let drawing = Drawing::new(width, |scene| warmup::draw(scene, timeline, title, width))?;
        Ok(Figure { name: "timeline".into(), title: title.into(), drawing, is_for_print: width.is_some() })
    }

    /// Draws the results or the timeline in a CSV file. A timeline's plot takes its name from the file.
    pub fn of_file(path: &Path, spec: &PlotSpec) -> anyhow::Result<Figure> {
        let text = files::read_text(path)?;
        let Some(timeline) = Timeline::find(&text).with_context(|| path.display().to_string())? else {
            let figure = Figure::new(&Results::parse(&text, path)?, spec)?;
            return Ok(Figure { name: "plot".into(), ..figure });
        };
        let plain = PlotSpec { title: spec.title.clone(), width: spec.width.clone(), ..PlotSpec::default() };
        ensure!(
            *spec == plain,
            "{} is a timeline, whose plot takes no option but a title and a width",
            path.display()
        );
        Ok(Figure { name: files::stem(path), ..Figure::of_timeline(&timeline, spec)? })
    }

    pub(crate) fn picture(self) -> anyhow::Result<Picture> {
        Ok(Picture { png: self.png()?, figure: self })
    }

    /// The plot as an SVG file.
    pub fn svg(&self) -> &str {
        &self.drawing.svg
    }

    /// The plot as a PNG file: at 300 dots to the inch if it has a width, and else at two to each pixel of the SVG.
    pub fn png(&self) -> anyhow::Result<Vec<u8>> {
        convert::png(self.svg(), if self.is_for_print { 300.0 } else { 2.0 * scene::PIXELS_PER_INCH })
    }

    /// The plot as a PDF file of one page, with its font embedded.
    pub fn pdf(&self) -> anyhow::Result<Vec<u8>> {
        convert::pdf(self.svg())
    }
}
