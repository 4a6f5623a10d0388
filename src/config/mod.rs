//! `.reproforge.yml`, and the commands that it and the languages hand to the sandbox.

mod step;

pub use step::{Step, quote};
