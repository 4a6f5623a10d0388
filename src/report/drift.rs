//! How the sandbox differs from the reporter's machine, for a bug that did not reproduce.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReportPassage;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    /// The likeliest cause first.
    pub differences: Vec<Difference>,
    /// The subjects on which the two agree.
    pub alike: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// `version`, `runtime`, `OS`, `CPU`, `packages`, or `package NAME`.
    pub subject: String,
    pub reported: String,
    pub sandbox: String,
    /// What to try.
    pub advice: String,
}

impl Drift {
    pub fn passage(&self) -> ReportPassage {
        let alike = (!self.alike.is_empty()).then(|| format!("The same on both sides: {}.", self.alike.join(", ")));
        let brief = |one: &Difference| format!("{} ({} there, {} here)", one.subject, one.reported, one.sandbox);
        let summary = match self.differences.as_slice() {
            [] => {
                "The sandbox differs in nothing that the report gives. Ask the reporter for their installed packages, \
                   settings and input data."
                    .into()
            }
            all => {
                let more = if all.len() > 3 { format!(", and {} more", all.len() - 3) } else { String::new() };
                let first: Vec<String> = all.iter().take(3).map(brief).collect();
                format!("The sandbox differs from the reporter's machine: {}{more}.", first.join(", "))
            }
        };
        let full = |one: &Difference| {
            let Difference { subject, reported, sandbox, advice } = one;
            format!("The {subject}: the reporter has {reported}, and the sandbox has {sandbox}. {advice}")
        };
        ReportPassage {
            details: self.differences.iter().map(full).chain(alike).collect(),
            ..ReportPassage::new("Drift", summary)
        }
    }
}
