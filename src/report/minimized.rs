//! The smallest case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Minimized {}

impl Minimized {
    pub fn finding(&self) -> Finding {
        Finding::new("Minimized", "")
    }
}
