//! Gives each candidate its attempts, and reports on the one that counts.

use super::attempt::Attempt;
use super::diagnosis::obstructed;
use super::error::Halt;
use super::lab::Lab;
use super::reproducer::Reproducer;
use super::setup::Prepared;
use crate::report::{Report, ReproducerFacts};
use crate::verdict::{Judgement, Obstacle, Outcome, Status, conclude};

/// A mixed result is a rate, and fewer attempts say too little about one.
const FLAKY_ATTEMPTS: usize = 10;

pub(super) struct Verdict {
    pub reproducer: Reproducer,
    pub attempts: Vec<Attempt>,
    pub status: Status,
}

impl Verdict {
    /// The attempt that says most: one that matched, else one that was different.
    pub fn telling(&self) -> Option<&Judgement> {
        let first =
            |outcome| self.attempts.iter().map(|attempt| &attempt.judgement).find(|judged| judged.outcome == outcome);
        first(Outcome::Matched).or(first(Outcome::Different)).or(first(Outcome::Absent))
    }

    fn is_match(&self) -> bool {
        matches!(self.status, Status::Reproduced | Status::Flaky)
    }

    /// The likeliest candidate stands unless a later one shows a failure that it does not. Above all, a later one
    /// that runs clean proves nothing, since it may be the reporter's working example.
    fn beats(&self, earlier: &Self) -> bool {
        let earlier_says_nothing = !matches!(earlier.status, Status::NotReproduced | Status::ProbablyReproduced);
        self.is_match() || (self.status == Status::ProbablyReproduced && earlier_says_nothing)
    }
}

impl Lab<'_> {
    pub async fn decide(
        &self,
        prepared: &Prepared,
        candidates: Vec<Reproducer>,
        report: &mut Report,
    ) -> Result<Option<Verdict>, Halt> {
        let mut tried = Vec::new();
        let mut best: Option<Verdict> = None;
        for candidate in candidates {
            self.progress.stage(&format!("Running {}", candidate.place));
            let verdict = self.try_candidate(prepared, candidate).await?;
            tried.push(format!("{} ({})", verdict.reproducer.place, verdict.status.name()));
            if best.as_ref().is_none_or(|best| verdict.beats(best)) && best.insert(verdict).is_match() {
                break;
            }
        }
        if let Some(verdict) = &best {
            if tried.len() > 1 {
                report.notes.push(format!(
                    "Tried {}. The one that counts is {}.",
                    tried.join("; "),
                    verdict.reproducer.place
                ));
            }
            self.write_verdict(prepared, verdict, report)?;
        }
        Ok(best)
    }

    pub async fn try_candidate(&self, prepared: &Prepared, mut reproducer: Reproducer) -> Result<Verdict, Halt> {
        let mut attempts = Vec::new();
        // A test suite that was not written for the report gets its other attempts only if the first matches.
        if reproducer.snippet().is_some() || !reproducer.is_aimed {
            (reproducer, attempts) = self.complete(prepared, reproducer).await?;
        }
        let mut wanted = self.settings.attempts;
        if !reproducer.is_aimed && attempts.iter().all(|attempt| attempt.judgement.outcome != Outcome::Matched) {
            wanted = attempts.len();
        }
        loop {
            attempts.extend(self.attempts(prepared, &reproducer, wanted - attempts.len(), "attempt").await?);
            let judgements: Vec<Judgement> = attempts.iter().map(|attempt| attempt.judgement.clone()).collect();
            let status = conclude(&reproducer.claim, &judgements);
            if status != Status::Flaky || wanted >= FLAKY_ATTEMPTS {
                return Ok(Verdict { reproducer, attempts, status });
            }
            self.progress.stage("Measuring the rate of a mixed result");
            wanted = FLAKY_ATTEMPTS;
        }
    }

    pub fn write_verdict(&self, prepared: &Prepared, verdict: &Verdict, report: &mut Report) -> Result<(), Halt> {
        report.conclude(verdict.status, verdict.attempts.iter().map(|attempt| attempt.facts.clone()).collect());
        report.attempts.iter().try_for_each(|attempt| self.recorder.draft.append("attempts.jsonl", attempt))?;
        report.claim = Some(verdict.reproducer.claim.describe());
        report.reproducer = Some(self.write_reproducer(prepared, &verdict.reproducer)?);
        if verdict.attempts.iter().any(|attempt| attempt.partial_patch) {
            report
                .notes
                .push("Some changes to files were too large or could not be read, and are not in the patches.".into());
        }
        let Some(telling) = verdict.telling() else { return Ok(()) };
        report.failure = telling.failure.clone().map(Into::into);
        report.rule = Some(telling.rule.clone());
        match &telling.obstacle {
            Some(Obstacle::IncompleteSnippet(reason)) if verdict.status == Status::InsufficientInformation => {
                let question =
                    format!("The code does not run by itself ({reason}). Could you post a complete example?");
                report.questions.insert(0, question);
            }
            Some(obstacle) if verdict.status == Status::SetupFailure => {
                report.problem = obstructed(obstacle, self.settings.setup_network);
            }
            _ => {}
        }
        Ok(())
    }

    fn write_reproducer(&self, prepared: &Prepared, reproducer: &Reproducer) -> Result<ReproducerFacts, Halt> {
        let draft = self.recorder.draft;
        let program = reproducer.program(&prepared.checkout.tree, self.settings.timeout());
        let commands: Vec<String> = program.build.iter().chain(&program.run).map(|step| step.line.clone()).collect();
        let mut files = vec![draft.put("reproduction/commands.txt", commands.join("\n") + "\n")?];
        for file in &program.files {
            files.push(draft.put(&format!("reproduction/files/{}", file.path), &file.text)?);
        }
        let language = reproducer.snippet().map(|(language, _)| language.id().to_owned());
        let source =
            program.files.first().filter(|_| language.is_some()).map_or(commands.join("\n"), |file| file.text.clone());
        let (origin, place) = (reproducer.origin, reproducer.place.clone());
        Ok(ReproducerFacts { origin, place, language, source, added_lines: program.added_lines, commands, files })
    }
}
