//! Kits: a reproducer that a stranger can run without ReproForge, and what is made of such runs.

mod expect;

pub use expect::{Exit, Expect, ExpectError, Matching};

/// Where a bundle has its kit.
pub const KIT_FOLDER: &str = "reproduction";
pub const EXPECT_FILE: &str = "repro_kit.expect";
pub const SCRIPT_FILE: &str = "repro_kit.sh";
