//! What a replayed attempt is held to, beyond its claim. It only ever turns an outcome into `Different`.

use serde::{Deserialize, Serialize};

use super::{Judgement, Observation, Outcome};

/// The exit code with which a kit's command says that it could not tell.
const COULD_NOT_TELL: i32 = 125;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Held {
    /// A match must have one of these, if there are any.
    pub fingerprints: Vec<String>,
    /// An `Expectation` has one marker of each kind, and a kit any number.
    pub stdout_contains: Vec<String>,
    pub stderr_contains: Vec<String>,
    pub forbidden_stderr: Vec<String>,
    /// Whether the command is a hand-written kit's, for which 125 is no failure.
    pub may_skip: bool,
}

impl Held {
    pub(super) fn narrow(&self, judgement: Judgement, seen: &Observation) -> Judgement {
        let lacks = |markers: &[String], output: &str| markers.iter().any(|marker| !output.contains(marker));
        let is_match = judgement.outcome == Outcome::Matched;
        let rule = if self.forbidden_stderr.iter().any(|text| seen.stderr.contains(text)) {
            "The error output holds the text that marks another failure."
        } else if is_match && (lacks(&self.stdout_contains, &seen.stdout) || lacks(&self.stderr_contains, &seen.stderr))
        {
            "The output holds some of the kit's markers, but not all."
        } else if self.may_skip && seen.ending.exit_code() == COULD_NOT_TELL {
            "The command exits with 125, which says that it could not tell."
        } else {
            let own = judgement.failure.as_ref().map(|failure| failure.fingerprint());
            return match self
                .fingerprints
                .iter()
                .find(|known| Some(*known) == own.as_ref())
                .or(self.fingerprints.first())
            {
                Some(fingerprint) => judgement.held_to(fingerprint),
                None => judgement,
            };
        };
        judgement.overruled(rule)
    }
}
