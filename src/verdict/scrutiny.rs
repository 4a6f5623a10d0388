//! What is asked of an agent's reproducer beyond its claim. It only ever turns an outcome into `Different`.

use super::{Claim, Failure, Judgement, Origin, Outcome, Status, conclude};

/// What is known of a proposal before it runs.
pub struct Scrutiny<'a> {
    /// Why it could make the failure itself.
    pub objection: Option<String>,
    /// The failure that the agent expects, in its own words.
    pub expects: &'a str,
    pub has_script: bool,
    /// Where the agent's own files lie in the checkout.
    pub folder: &'a str,
}

impl Scrutiny<'_> {
    /// The judgements that stand, in their order, and their status.
    pub fn conclude(&self, claim: &Claim, attempts: Vec<Judgement>) -> (Vec<Judgement>, Status) {
        let attempts: Vec<Judgement> = attempts.into_iter().map(|attempt| self.examine(claim, attempt)).collect();
        match (conclude(claim, &attempts), claim) {
            // The agent chose the input, and for that input the reported result may be the right one.
            (Status::Reproduced, Claim::WrongOutput(_)) => (attempts, Status::ProbablyReproduced),
            (Status::Flaky, Claim::WrongOutput(_) | Claim::Unstated) => {
                let rule = "It fails only at times, and the report names no error to hold it to.";
                (attempts.into_iter().map(|attempt| attempt.overruled(rule)).collect(), Status::Inconclusive)
            }
            (status, _) => (attempts, status),
        }
    }

    fn examine(&self, claim: &Claim, attempt: Judgement) -> Judgement {
        let doubt = || self.doubt(attempt.failure.as_ref()?, claim).map(Into::into);
        match self.objection.clone().or_else(doubt).filter(|_| attempt.outcome == Outcome::Matched) {
            Some(rule) => attempt.overruled(rule),
            None => attempt,
        }
    }

    /// The predicate takes a reporter's word in some cases where the stack does not show whose failure it is.
    fn doubt(&self, failure: &Failure, claim: &Claim) -> Option<&'static str> {
        let innermost = failure.frames.iter().find(|frame| frame.origin != Origin::Elsewhere);
        let is_projects =
            innermost.is_some_and(|frame| frame.origin == Origin::Project && !frame.file.starts_with(self.folder));
        let is_expected = || {
            let name = failure.type_name.as_deref().and_then(|name| name.rsplit(['.', ':']).next());
            let (expected, message) = (self.expects.trim(), failure.message.lines().next().unwrap_or_default());
            let mut signs = name.into_iter().chain([message]).filter(|sign| !sign.is_empty());
            signs.any(|sign| expected.contains(sign) || sign.contains(expected))
        };
        match claim {
            Claim::WrongOutput(_) => None,
            // Only the project's own program ran, so what it printed is the project's.
            Claim::Failure(_) if !self.has_script && innermost.is_none() => None,
            _ if !is_projects => Some("Its stack does not show that the failure arises in the project's code."),
            Claim::Unstated if !is_expected() => Some("It fails in the project's code, but not as the agent expected."),
            _ => None,
        }
    }
}
