//! A timeline: the cost between readings of the clock, with compilations and deoptimisations above it.

use anyhow::ensure;

use super::axis::Axis;
use super::layout::Page;
use super::scene::{Scene, one_per_pixel};
use super::style::{FAINT, GRID, Symbol};
use super::width::Width;
use crate::timeline::{Event, EventKind, FUEL, Timeline};

const RUNNING: Symbol = Symbol::Marker(0);
const WITH_COMPILER: Symbol = Symbol::Marker(1);
const COMPILED: Symbol = Symbol::Marker(2);
const DEOPTIMIZED: Symbol = Symbol::Cross;

/// The height of each of the two rows of marks.
const MARK_ROW: f64 = 12.0;

pub(super) fn draw(
    scene: &mut Scene,
    timeline: &Timeline,
    title: &str,
    width: Option<Width>,
) -> anyhow::Result<()> {
    let events = &timeline.events;
    ensure!(
        events.iter().any(|event| event.event == EventKind::Reading),
        "the program never read the clock, so it has no intervals to draw; have it do so in each iteration"
    );
    // Whatever happens in an interval is drawn at the reading that ends it.
    let x_of = |event: &Event| event.readings as f64 + f64::from(event.event != EventKind::Reading);
    let unit = &events[0].unit;
    let (mut running, mut with_compiler) = (Vec::new(), Vec::new());
    for event in events {
        let Some(cost) = event.interval.filter(|&cost| cost > 0) else { continue };
        running.push((x_of(event), cost as f64));
        let compiling = event.compile_fuel.filter(|&fuel| fuel > 0 && unit == FUEL);
        with_compiler.extend(compiling.map(|fuel| (x_of(event), cost as f64, cost as f64 + fuel as f64)));
    }
    let marks = |kind| events.iter().filter(|event| event.event == kind).map(x_of).collect::<Vec<f64>>();
    let rows = [
        (COMPILED, "optimised", marks(EventKind::Compile)),
        (DEOPTIMIZED, "deoptimised", marks(EventKind::Deopt)),
    ];

    let mut page = Page::of_width(scene, title, 1, width);
    let mut legend = vec![(RUNNING, "the program".into())];
    legend.extend((!with_compiler.is_empty()).then(|| (WITH_COMPILER, "with the compiler".into())));
    let present = || rows.iter().filter(|(.., marks)| !marks.is_empty());
    legend.extend(present().map(|(symbol, name, marks)| (*symbol, format!("{name} ({})", marks.len()))));
    page.legend(&legend);
    let xs: Vec<f64> = events.iter().map(x_of).collect();
    let ys: Vec<f64> =
        running.iter().map(|point| point.1).chain(with_compiler.iter().map(|point| point.2)).collect();
    let frame = page.panel(0, "", "", Axis::for_variable(&xs, Some(false)), Axis::for_metric(&ys, None));
    for (row, (symbol, _, marks)) in present().enumerate() {
        let height = frame.area.top - 4.0 - MARK_ROW * row as f64;
        for (x, _) in one_per_pixel(marks.iter().map(|&x| (frame.across(x), height))) {
            scene.line([(x, frame.area.top), (x, frame.area.bottom)], 1.0, GRID);
            symbol.draw(scene, (x, height));
        }
    }
    frame.draw_axes(scene, "reading of the clock", &format!("{unit} since the reading before"));
    for &(x, low, high) in &with_compiler {
        scene.line([frame.at((x, low)), frame.at((x, high))], 1.0, FAINT);
        WITH_COMPILER.draw(scene, frame.at((x, high)));
    }
    for place in one_per_pixel(running.into_iter().map(|point| frame.at(point))) {
        RUNNING.draw(scene, place);
    }
    Ok(())
}
