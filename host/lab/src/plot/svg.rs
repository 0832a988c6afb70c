//! Writes a scene as SVG.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font;
use super::scene::{self, Anchor, Position, Scene, Shape};

/// plotters counts in whole numbers, so the scene is drawn this much larger and the viewer scales it back.
const GRID: f64 = 10.0;

/// plotters divides every font size by this.
const FONT_DIVISOR: f64 = 1.24;

pub(super) fn write(scene: &Scene) -> anyhow::Result<String> {
    let (width, height) = snap((scene.width, scene.height));
    let mut svg = String::new();
    let mut backend = SVGBackend::with_string(&mut svg, (width as u32, height as u32));
    backend.draw_rect((0, 0), (width, height), &WHITE, true)?;
    for shape in &scene.shapes {
        match shape {
            Shape::Line { through, width, color } => {
                let style = rgb(*color).stroke_width((width * GRID) as u32);
                backend.draw_path(through.iter().copied().map(snap), &style)?;
            }
            Shape::Polygon { corners, color } => {
                backend.fill_polygon(corners.iter().copied().map(snap), &rgb(*color))?
            }
            Shape::Box { area, color } => {
                backend.draw_rect(
                    snap((area.left, area.top)),
                    snap((area.right, area.bottom)),
                    &rgb(*color),
                    true,
                )?;
            }
            Shape::Text { text, at, anchor, style } => {
                let (side, turn) = match anchor {
                    Anchor::Start => (HPos::Left, FontTransform::None),
                    Anchor::Middle => (HPos::Center, FontTransform::None),
                    Anchor::End => (HPos::Right, FontTransform::None),
                    Anchor::Upright => (HPos::Center, FontTransform::Rotate270),
                };
                let font = (font::FAMILY, style.size * GRID * FONT_DIVISOR).into_font().transform(turn);
                backend.draw_text(
                    text,
                    &font.color(&rgb(style.color)).pos(Pos::new(side, VPos::Center)),
                    snap(*at),
                )?;
            }
        }
    }
    backend.present()?;
    drop(backend);
    let natural_size =
        format!(r#"width="{}" height="{}" stroke-linejoin="round""#, scene.width, scene.height);
    Ok(svg
        .replacen(&format!(r#"width="{width}" height="{height}""#), &natural_size, 1)
        .replace(r#" opacity="1""#, ""))
}

fn snap((x, y): Position) -> (i32, i32) {
    ((x * GRID).round() as i32, (y * GRID).round() as i32)
}

fn rgb([red, green, blue]: scene::Color) -> RGBColor {
    RGBColor(red, green, blue)
}
