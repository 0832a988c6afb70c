//! Plots of results, as SVG and PNG.
//!
//! A [`PlotSpec`] picks rows and gives each column a role (`select`). One file per kind of plot lays them out
//! as a scene, which `svg` and `raster` write.

mod axis;
mod bars;
mod curves;
mod font;
mod frontier;
mod heatmap;
mod layout;
mod names;
mod raster;
mod scene;
mod select;
mod spec;
mod style;
mod svg;
mod warmup;

use std::path::Path;

use anyhow::{Context, ensure};

pub(crate) use frontier::pareto;
pub(crate) use spec::usual_plots;
pub use spec::{Kind, PlotSpec};

use crate::files::{self, file_word};
use crate::folder::NamedFile;
use crate::results::Results;
use crate::timeline::Timeline;

/// A plot that has been laid out.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The name of its files, without an extension.
    pub name: String,
    /// Its heading.
    pub title: String,
    scene: scene::Scene,
}

/// A plot that has been drawn in both formats.
pub(crate) struct Picture {
    pub name: String,
    pub title: String,
    pub svg: String,
    png: Vec<u8>,
}

impl Picture {
    pub fn into_files(self) -> [NamedFile; 2] {
        [(format!("{}.svg", self.name), self.svg.into()), (format!("{}.png", self.name), self.png)]
    }
}

impl Figure {
    /// Lays out the plot of `results` that `spec` describes.
    pub fn new(results: &Results, spec: &PlotSpec) -> anyhow::Result<Figure> {
        let selection = select::Selection::new(results, spec)?;
        let scene = match selection.kind {
            Kind::Curves | Kind::Steps => curves::draw(&selection)?,
            Kind::Bars => bars::draw(&selection)?,
            Kind::Heatmap => heatmap::draw(&selection)?,
            Kind::Frontier => frontier::draw(&selection),
        };
        let suffix = if selection.kind == Kind::Heatmap { "-heatmap" } else { "" };
        let usual_name = format!("{}-{}{suffix}", results.table.columns[selection.x], selection.metrics[0]);
        let name = file_word(if spec.name.is_empty() { &usual_name } else { &spec.name });
        Ok(Figure { name, title: selection.title(), scene })
    }

    /// Lays out a timeline.
    pub fn of_timeline(timeline: &Timeline, title: Option<&str>) -> anyhow::Result<Figure> {
        let title = title.unwrap_or("Warm-up");
        Ok(Figure { name: "timeline".into(), title: title.into(), scene: warmup::draw(timeline, title)? })
    }

    /// Lays out the results or the timeline in a CSV file. A timeline's plot takes its name from the file.
    pub fn of_file(path: &Path, spec: &PlotSpec) -> anyhow::Result<Figure> {
        let text = files::read_text(path)?;
        let Some(timeline) = Timeline::find(&text).with_context(|| path.display().to_string())? else {
            let figure = Figure::new(&Results::parse(&text, path)?, spec)?;
            return Ok(Figure { name: "plot".into(), ..figure });
        };
        let PlotSpec { title, .. } = spec;
        let plain = PlotSpec { title: title.clone(), ..PlotSpec::default() };
        ensure!(*spec == plain, "{} is a timeline, whose plot takes no option but a title", path.display());
        Ok(Figure { name: files::stem(path), ..Figure::of_timeline(&timeline, title.as_deref())? })
    }

    pub(crate) fn picture(self) -> anyhow::Result<Picture> {
        Ok(Picture { svg: self.svg()?, png: self.png()?, name: self.name, title: self.title })
    }

    /// The plot as an SVG file.
    pub fn svg(&self) -> anyhow::Result<String> {
        svg::write(&self.scene)
    }

    /// The plot as a PNG file, with two pixels to each of the SVG's.
    pub fn png(&self) -> anyhow::Result<Vec<u8>> {
        raster::write(&self.scene)
    }
}
