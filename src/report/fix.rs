//! The result of a fix check.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {}

impl Fix {
    pub fn finding(&self) -> Finding {
        Finding::new("Fix", "")
    }
}

/// The values of `fix.status`, as `--fail-on` takes them.
pub const FIX_STATUSES: [&str; 5] =
    ["fixed", "not-fixed", "fails-differently", "not-reproduced-before", "breaks-tests"];

impl Fix {
    pub fn status_name(&self) -> &'static str {
        "not-fixed"
    }
}
