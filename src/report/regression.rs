//! The proposed regression test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RegressionTest {}

impl RegressionTest {
    pub fn finding(&self) -> Finding {
        Finding::new("RegressionTest", "")
    }
}
