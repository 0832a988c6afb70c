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

pub(crate) use frontier::pareto;
pub(crate) use spec::usual_plots;
pub use spec::{Kind, PlotSpec};

use crate::files::file_word;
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

    /// The same plot under a name that no other of its experiment has.
    pub(crate) fn numbered(self, number: usize) -> Figure {
        Figure { name: format!("{}-{number}", self.name), ..self }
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
