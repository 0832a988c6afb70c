//! Makes PNG and PDF from a plot's SVG, with the embedded font and no other.

use anyhow::{Context, anyhow};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};

use super::font;
use super::scene::PIXELS_PER_INCH;

fn parse(svg: &str) -> anyhow::Result<Tree> {
    let mut options = Options::default();
    options.fontdb_mut().load_font_data(font::FILE.into());
    Ok(Tree::from_str(svg, &options)?)
}

pub(super) fn png(svg: &str, dots_per_inch: f32) -> anyhow::Result<Vec<u8>> {
    let (tree, scale) = (parse(svg)?, dots_per_inch / PIXELS_PER_INCH);
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * scale) as u32);
    let mut pixmap = Pixmap::new(width, height).context("the plot is too large for a PNG")?;
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());

    // A plot has large areas of one colour, which compress best without a filter.
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::NoFilter);
    encoder.write_header()?.write_image_data(pixmap.data())?;
    Ok(file)
}

pub(super) fn pdf(svg: &str) -> anyhow::Result<Vec<u8>> {
    let page = svg2pdf::PageOptions { dpi: PIXELS_PER_INCH };
    svg2pdf::to_pdf(&parse(svg)?, Default::default(), page).map_err(|error| anyhow!("{error}"))
}
