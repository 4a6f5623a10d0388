//! The versioned report, and the forms in which people read it.

pub mod comment;
mod document;
pub mod markdown;
mod model;
#[cfg(test)]
pub mod samples;
#[cfg(test)]
mod tests;
mod wording;

pub use document::document;
pub use model::*;
pub use wording::one_line;
