//! The versioned report, and the forms in which people read it.

pub mod comment;
mod document;
pub mod drift;
mod finding;
pub mod fix;
pub mod history;
pub mod interpretation;
pub mod markdown;
pub mod minimized;
mod model;
mod outline;
mod page;
pub mod regression;
pub mod replay;
#[cfg(test)]
pub mod samples;
pub mod sweep;
#[cfg(test)]
mod tests;
mod wording;

pub use document::document;
pub use finding::Finding;
pub use model::*;
pub use page::page;
pub use wording::one_line;
