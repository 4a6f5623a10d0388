//! The versioned report, and the forms in which people read it.

pub mod comment;
mod document;
pub mod drift;
pub mod fix;
pub mod grounding;
pub mod history;
pub mod interpretation;
pub mod issue;
mod links;
pub mod markdown;
pub mod minimized;
mod model;
pub mod next_step;
mod outline;
mod page;
mod passage;
pub mod preview;
pub mod regression;
pub mod replay;
#[cfg(test)]
pub mod samples;
pub mod sweep;
#[cfg(test)]
mod tests;
mod wording;

pub use document::document;
pub use model::*;
pub use page::{page, sweep_page};
pub use passage::ReportPassage;
pub use wording::one_line;
