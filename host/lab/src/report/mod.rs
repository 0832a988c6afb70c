//! What people read: the summary of a sweep, and `report.html`.

mod answer;
mod best;
mod page;
mod ranking;
mod section;
mod summary;
mod sweep;
mod ties;
mod timings;

pub(crate) use page::Page;
pub use summary::Summary;
pub(crate) use sweep::sweep_page;
pub(crate) use timings::of_timings;
