//! Something to run, with the claim that it is judged against.

use std::time::Duration;

use crate::config::Step;
use crate::issue::{Candidate, Code};
use crate::language::{self, Drive, Execution, Files, Language, Program, Snippet, TextFile, observe_shell};
use crate::report::ReproducerOrigin;
use crate::verdict::{Claim, Observation, Witness};

/// How long a snippet that is said to hang gets. A shell command gets twice that, since its start is not timed apart.
const HANG_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub(super) enum Body {
    Snippet(Snippet),
    Shell(Vec<Step>),
}

#[derive(Debug, Clone)]
pub(super) struct Reproducer {
    pub origin: ReproducerOrigin,
    /// Where it stands, in words.
    pub place: String,
    pub body: Body,
    pub inputs: Vec<TextFile>,
    pub claim: Claim,
    /// Whether it was written for this claim. The project's tests, tried on a report, were not.
    pub is_aimed: bool,
}

impl Reproducer {
    pub fn shell(origin: ReproducerOrigin, place: &str, steps: Vec<Step>, claim: Claim) -> Self {
        Self { origin, place: place.into(), body: Body::Shell(steps), inputs: Vec::new(), claim, is_aimed: true }
    }

    pub fn of_report(candidate: Candidate) -> Self {
        let Candidate { code, inputs, claim, place, .. } = candidate;
        let body = match code {
            Code::Snippet(snippet) => Body::Snippet(snippet),
            Code::Shell(lines) => Body::Shell(lines.into_iter().map(Step::new).collect()),
        };
        Self { origin: ReproducerOrigin::Report, place, body, inputs, claim, is_aimed: true }
    }

    pub fn snippet(&self) -> Option<(&'static dyn Language, &Snippet)> {
        match &self.body {
            Body::Snippet(snippet) => Some((language::by_id(&snippet.language)?, snippet)),
            Body::Shell(_) => None,
        }
    }

    /// The files and commands of an attempt that may take `timeout`.
    pub fn program(&self, files: &dyn Files, timeout: Duration) -> Program {
        let hang_after = (self.claim == Claim::Hang).then(|| HANG_LIMIT.min(timeout / 2).max(Duration::from_secs(1)));
        let mut program = match (&self.body, self.snippet()) {
            (_, Some((language, snippet))) => language.program(files, snippet, &Drive { hang_after }),
            (Body::Shell(steps), _) => {
                let limited = |step: &Step| match hang_after {
                    Some(limit) if step.timeout_seconds.is_none() => step.clone().timeout(limit * 2),
                    _ => step.clone(),
                };
                Program { run: steps.iter().map(limited).collect(), ..Program::default() }
            }
            (Body::Snippet(_), None) => Program::default(),
        };
        program.files.extend(self.inputs.iter().cloned());
        program
    }

    pub fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
        match self.snippet() {
            Some((language, _)) => language.observe(files, program, execution),
            None => observe_shell(files, if self.is_aimed { Witness::Shell } else { Witness::ProjectTests }, execution),
        }
    }

    /// The same with what the errors of a trial say that its snippet lacks.
    pub fn repaired(&self, files: &dyn Files, execution: &Execution) -> Option<Self> {
        let (language, snippet) = self.snippet()?;
        let repaired = language.repair(files, snippet, execution).filter(|repaired| repaired != snippet)?;
        Some(Self { body: Body::Snippet(repaired), ..self.clone() })
    }
}
