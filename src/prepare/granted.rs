//! Which of the operator's variables and secrets a run's containers get.

use crate::config::{Grants, Secrets, SecurityConfig};
use crate::issue::Reading;
use crate::language::Installs;
use crate::report::{GrantedFacts, ReproducerOrigin};
use crate::request::{Request, RunError};

#[derive(Default)]
pub struct Granted {
    /// For every command.
    pub environment: Vec<(String, String)>,
    /// For the maintainer's own commands.
    pub secrets: Secrets,
    /// What set-up leaves on disk is there for all that runs later, so it gets secrets only in a run with no report.
    reaches_setup: bool,
    pub names: GrantedFacts,
    /// Why secrets were withheld, if any were.
    pub note: Option<String>,
}

impl Granted {
    pub fn new(
        grants: &Grants,
        asked: &SecurityConfig,
        request: &Request,
        reading: Option<&Reading>,
    ) -> Result<Self, RunError> {
        let environment = grants.environment_for(&asked.allowed_environment)?;
        let mut names = GrantedFacts {
            environment: environment.iter().map(|(name, _)| name.clone()).collect(),
            ..GrantedFacts::default()
        };
        let wanted: Vec<String> = asked.allowed_secrets.iter().map(|name| name.0.clone()).collect();
        let mut note = None;
        let secrets = match reason_to_withhold(request, reading).filter(|_| !wanted.is_empty()) {
            Some(reason) => {
                note = Some(format!("No command got {}, since {reason}.", wanted.join(", ")));
                names.withheld = wanted;
                Secrets::default()
            }
            None => {
                names.secrets = wanted;
                grants.secrets_for(&asked.allowed_secrets)?
            }
        };
        Ok(Self { environment, secrets, reaches_setup: reading.is_none(), names, note })
    }

    pub fn secrets_for(&self, origin: ReproducerOrigin) -> Secrets {
        if origin.is_maintainers() { self.secrets.clone() } else { Secrets::default() }
    }

    pub fn secrets_for_setup(&self) -> Secrets {
        if self.reaches_setup { self.secrets.clone() } else { Secrets::default() }
    }
}

/// Why even the maintainer's own commands would run somebody else's code.
fn reason_to_withhold(request: &Request, reading: Option<&Reading>) -> Option<&'static str> {
    let installs = reading.is_some_and(|reading| reading.installs != Installs::default());
    let reasons = [
        (request.stranger, "the repository is not the operator's own"),
        (request.options.foreign_code, "the revision may be a fork's"),
        // The side without the fix goes without them too: a test that is skipped on one side would look cured.
        (request.options.fix.is_some(), "the fix may be anyone's code"),
        (installs, "the report chose packages to install"),
        (
            request.issue.iter().flat_map(|text| &text.linked).any(|one| !one.files.is_empty()),
            "the report links to code",
        ),
    ];
    reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}
