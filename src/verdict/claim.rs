//! What is said to go wrong.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FailureKind, Frame};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "claim")]
pub enum Claim {
    /// The report shows or names an error.
    Failure(ClaimedFailure),
    /// The report says that the code ends normally with a wrong result.
    WrongOutput(WrongOutput),
    /// The report says that the code never ends.
    Hang,
    /// The report names nothing to compare with.
    Unstated,
    /// There is no report, and the configuration has `expect`.
    Expect(Expectation),
    /// There is neither: the claim is that the command fails.
    CommandFails,
}

/// As much of a failure as the report gives.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClaimedFailure {
    pub kind: Option<FailureKind>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub message: Option<String>,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
pub struct WrongOutput {
    /// What the reporter got.
    pub actual: Option<String>,
    /// What the reporter wanted.
    pub expected: Option<String>,
}

/// What is true while the bug is present.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The exit code. Left out, any code but 0 will do.
    pub exit: Option<u8>,
    /// Text that standard output holds.
    pub stdout_contains: Option<String>,
    /// Text that standard error holds.
    pub stderr_contains: Option<String>,
    /// Text in standard error that marks another failure.
    pub forbidden_stderr: Option<String>,
}

impl Claim {
    /// The claim for a person, in a line or, for wrong output, a few.
    pub fn describe(&self) -> String {
        format!("{self:?}")
    }
}
