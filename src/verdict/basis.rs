//! Why one result, of all that a report shows, was taken for its complaint.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Maintainer,
    Mark,
    Error,
    Assertion,
    Hang,
    History,
    Transcript,
}

impl Basis {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Maintainer => "A maintainer said which result is wrong, or which is right.",
            Self::Mark => "The report's own words mark which result is wrong, or which is right.",
            Self::Error => "The error comes through the project's code, and the report does not ask for it.",
            Self::Assertion => "The report's code asserts the right result, so its failure is the complaint.",
            Self::Hang => "The report says that the code never ends, so running out of time is the complaint.",
            Self::History => "The project gave this result at the reporter's version, or on the day of the report.",
            Self::Transcript => "The report shows this result under its statement, and offers no other in its place.",
        }
    }
}
