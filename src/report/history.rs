//! What the history said: the reporter's version, and bisection.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReportedVersion {}

impl ReportedVersion {
    pub fn finding(&self) -> Finding {
        Finding::new("ReportedVersion", "")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bisect {}

impl Bisect {
    pub fn finding(&self) -> Finding {
        Finding::new("Bisect", "")
    }
}
