//! Kits: a reproducer that a stranger can run without ReproForge, and what is made of such runs.

mod compare;
mod expect;
mod markers;
mod page;
mod recipe;
mod script;
mod sighting;
mod table;

pub use compare::Comparison;
pub use expect::{Exit, Expect, ExpectError, Matching};
pub use markers::{Sample, markers};
pub use page::Page;
pub use recipe::{Preparation, Recipe, Recorded};
pub use script::Script;
pub use sighting::{Place, Presence, RunSighting};

/// Where a bundle has its kit.
pub const KIT_FOLDER: &str = "reproduction";
pub const EXPECT_FILE: &str = "repro_kit.expect";
pub const SCRIPT_FILE: &str = "repro_kit.sh";
pub const RECIPE_FILE: &str = "recipe.json";
/// What a kit lays over the clone.
pub const FILES_FOLDER: &str = "files/";
/// These two only an exported kit has.
pub const RESULT_FILE: &str = "result.json";
pub const README_FILE: &str = "README.md";
