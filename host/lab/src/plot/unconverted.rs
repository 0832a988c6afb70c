//! Stands for `convert` in the playground, which writes no plots and so is built without their largest libraries.

pub(super) fn png(svg: &str, _: f32) -> anyhow::Result<Vec<u8>> {
    pdf(svg)
}

pub(super) fn pdf(_: &str) -> anyhow::Result<Vec<u8>> {
    anyhow::bail!("in a browser, a plot can only be an SVG")
}
