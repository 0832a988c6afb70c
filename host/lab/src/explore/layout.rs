//! Places the blocks of a control-flow graph, and routes its edges.

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use serde::Serialize;

/// The size of a character of the page's code font, in its pixels.
const CHARACTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 15.0;
/// How far a back edge keeps from the blocks, and from the back edges beside it.
const CLEARANCE: i32 = 14;

#[derive(Default, Serialize)]
pub(super) struct Layout {
    /// For each block its left, top, width and height.
    boxes: Vec<[i32; 4]>,
    /// Each edge that goes on to a later block, as an SVG path.
    edges: Vec<String>,
    /// The same for each edge that goes back to the head of a loop.
    back_edges: Vec<String>,
}

impl Layout {
    /// `blocks` are in reverse postorder, each with its columns and lines. `edges` go between their indices.
    pub fn new(blocks: impl Iterator<Item = (usize, usize)>, edges: Vec<(usize, usize)>) -> Self {
        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        // The library would check the whole graph again for each node that it adds, which takes minutes.
        graph.dag.set_validate(false);
        let add = |(columns, lines): (usize, usize)| {
            let size = Point::new((columns + 2) as f64 * CHARACTER_WIDTH, (lines as f64 + 0.7) * LINE_HEIGHT);
            let shape = ShapeKind::new_box("");
            graph.add_node(Element::create(shape, StyleAttr::simple(), Orientation::LeftToRight, size))
        };
        let nodes: Vec<_> = blocks.map(add).collect();
        // The library draws a back edge through whatever is in its way, so it is given none.
        let (forward, mut back): (Vec<_>, Vec<_>) = edges.into_iter().partition(|(from, to)| from < to);
        for (from, to) in forward {
            graph.add_edge(Arrow::simple(""), nodes[from], nodes[to]);
        }
        let mut layout = Layout::default();
        graph.do_it(false, false, false, &mut layout);
        // Inner loops get the inner lanes.
        back.sort_by_key(|&(from, to)| layout.boxes[from][1] - layout.boxes[to][1]);
        layout.back_edges =
            back.into_iter().zip(1..).map(|(edge, lane)| layout.route_back(edge, lane)).collect();
        layout
    }

    /// Down into the gap below the row of `from`, out to a lane on the left, up, and in from above the row of `to`.
    fn route_back(&self, (from, to): (usize, usize), lane: i32) -> String {
        let ([x, y, _, height], [to_x, to_y, _, to_height]) = (self.boxes[from], self.boxes[to]);
        let between = |top, bottom| self.boxes.iter().filter(move |[_, y, _, h]| *y < bottom && y + h > top);
        let gap = CLEARANCE - lane % 3 * 3;
        let below = between(y, y + height).map(|[_, y, _, h]| y + h).fold(y, i32::max) + gap;
        let above =
            between(to_y, to_y + to_height).map(|[_, y, ..]| *y).fold(to_y, i32::min) - gap - CLEARANCE;
        let side = between(above, below).map(|[x, ..]| *x).fold(x, i32::min) - lane * CLEARANCE;
        format!("M{} {}V{below}H{side}V{above}H{}V{to_y}", x + CLEARANCE, y + height, to_x + CLEARANCE)
    }
}

/// Keeps the geometry; the page draws the text itself.
impl RenderBackend for Layout {
    fn draw_rect(&mut self, at: Point, size: Point, _: &StyleAttr, _: Option<String>, _: Option<ClipHandle>) {
        self.boxes.push([at.x, at.y, size.x, size.y].map(|length| length.round() as i32));
    }

    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        _: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let pair = |(a, b): (Point, Point)| format!("{:.0} {:.0} {:.0} {:.0}", a.x, a.y, b.x, b.y);
        let (start, control) = path[0];
        let first =
            format!("M{:.0} {:.0}C{:.0} {:.0} {}", start.x, start.y, control.x, control.y, pair(path[1]));
        self.edges.push(path[2..].iter().fold(first, |text, &next| format!("{text}S{}", pair(next))));
    }

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_text(&mut self, _: Point, _: &str, _: &StyleAttr) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
