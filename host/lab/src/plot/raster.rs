//! Writes a scene as PNG.
//!
//! plotters' bitmaps have jagged thick lines and misplace glyphs, so ab_glyph's rasteriser works out how
//! much of each pixel a shape covers.

use ab_glyph::{Font, point};
use ab_glyph_rasterizer::Rasterizer;

use super::font::{self, FONT};
use super::scene::{Anchor, Area, Color, Position, Scene, Shape, Type, distance, regular_polygon};

/// Pixels per unit of the scene.
const DENSITY: f64 = 2.0;

pub(super) fn write(scene: &Scene) -> anyhow::Result<Vec<u8>> {
    let (width, height) = ((scene.width * DENSITY) as usize, (scene.height * DENSITY) as usize);
    let mut bitmap = Bitmap { width, height, pixels: vec![255; width * height * 3] };
    for shape in &scene.shapes {
        match shape {
            Shape::Line { through, width, color } => bitmap.line(through, *width, *color),
            Shape::Polygon { corners, color } => bitmap.polygon(corners, *color),
            Shape::Box { area, color } => bitmap.fill(area, *color),
            Shape::Text { text, at, anchor, style } => bitmap.text(text, *at, *anchor, *style),
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::NoFilter);
    encoder.write_header()?.write_image_data(&bitmap.pixels)?;
    Ok(file)
}

struct Bitmap {
    width: usize,
    height: usize,
    pixels: Vec<u8>,
}

impl Bitmap {
    fn blend(&mut self, x: i64, y: i64, color: Color, coverage: f32) {
        if coverage < 0.004 || x < 0 || y < 0 || x as usize >= self.width || y as usize >= self.height {
            return;
        }
        let start = (y as usize * self.width + x as usize) * 3;
        for (old, new) in self.pixels[start..start + 3].iter_mut().zip(color) {
            *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * coverage.min(1.0) + 0.5) as u8;
        }
    }

    /// Boxes end at whole pixels, so that neighbours meet without a seam.
    fn fill(&mut self, area: &Area, color: Color) {
        let pixel = |position: f64, limit: usize| ((position * DENSITY).round() as usize).min(limit);
        let (left, right) = (pixel(area.left, self.width), pixel(area.right, self.width));
        let row = color.repeat(right.saturating_sub(left));
        for y in pixel(area.top, self.height)..pixel(area.bottom, self.height) {
            self.pixels[(y * self.width + left) * 3..][..row.len()].copy_from_slice(&row);
        }
    }

    fn polygon(&mut self, corners: &[Position], color: Color) {
        let span = |coordinate: fn(&Position) -> f64| {
            let pixels = || corners.iter().map(|corner| coordinate(corner) * DENSITY);
            let first = pixels().fold(f64::INFINITY, f64::min).floor() - 1.0;
            (first, (pixels().fold(first, f64::max) - first) as usize + 2)
        };
        let ((left, width), (top, height)) = (span(|corner| corner.0), span(|corner| corner.1));
        let local = |&(x, y): &Position| point((x * DENSITY - left) as f32, (y * DENSITY - top) as f32);
        let mut rasterizer = Rasterizer::new(width, height);
        for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            rasterizer.draw_line(local(from), local(to));
        }
        rasterizer.for_each_pixel_2d(|x, y, coverage| {
            self.blend(left as i64 + i64::from(x), top as i64 + i64::from(y), color, coverage);
        });
    }

    fn line(&mut self, through: &[Position], width: f64, color: Color) {
        for (index, pair) in through.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]) {
            let (from, to) = (pair[0], pair[1]);
            let half = width / 2.0 / distance(from, to);
            let beside =
                |at: Position, side: f64| (at.0 + (to.1 - from.1) * side, at.1 - (to.0 - from.0) * side);
            self.polygon(
                &[beside(from, half), beside(to, half), beside(to, -half), beside(from, -half)],
                color,
            );
            if index > 0 {
                self.polygon(&regular_polygon(from, width / 2.0, 12, 0.0), color);
            }
        }
    }

    fn text(&mut self, text: &str, at: Position, anchor: Anchor, style: Type) {
        let size = style.size * DENSITY;
        let (x, y) = ((at.0 * DENSITY).round() as i64, (at.1 * DENSITY).round() as i64);
        let mut pen = match anchor {
            Anchor::Start => 0.0,
            Anchor::Middle | Anchor::Upright => -font::width(text, size) / 2.0,
            Anchor::End => -font::width(text, size),
        };
        for (glyph, advance) in font::advances(text, size) {
            let place = point(pen as f32, (size * font::BASELINE).round() as f32);
            pen += advance;
            let Some(outline) = FONT.outline_glyph(glyph.with_scale_and_position(font::scale(size), place))
            else {
                continue;
            };
            let corner = outline.px_bounds().min;
            outline.draw(|along, down, coverage| {
                let (along, down) = (corner.x as i64 + i64::from(along), corner.y as i64 + i64::from(down));
                let (dx, dy) = if anchor == Anchor::Upright { (down, -along) } else { (along, down) };
                self.blend(x + dx, y + dy, style.color, coverage);
            });
        }
    }
}
