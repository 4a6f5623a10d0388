//! Clean attempts show that the failure is gone. These checks ask whether it was cured, or only kept out of sight.

use super::compare::not_mended;
use super::conduct::{Conduct, NewExit};
use super::result::try_result;
use super::roll_call::RollCall;
use super::side::Side;
use super::suite::Conclusion;
use crate::investigate::Reproducer;
use crate::prepare::Bench;
use crate::report::fix::{Fix, FixStatus, listed};
use crate::request::Halt;
use crate::verdict::Cure;

pub(super) struct Proof<'a> {
    pub base: &'a Bench<'a>,
    pub fixed: &'a Bench<'a>,
    pub reproducer: &'a Reproducer,
    pub cure: &'a Cure<'a>,
    pub conduct: &'a Conduct,
}

impl Proof<'_> {
    /// Lesser doubts become notes of `fix`.
    pub async fn objection(&self, after: &Side, fix: &mut Fix) -> Result<Option<Conclusion>, Halt> {
        let (seen, seconds) = (&after.attempts[0].seen, after.attempts[0].facts.duration_ms / 1000);
        // Where the bug is in what a runner prints, its tests may end in any way.
        let must_pass = seen.ending.is_success() && !self.cure.bug.kind.is_wrong_output();
        if must_pass && let Some(objection) = self.unseen_tests().await? {
            return Ok(Some(objection));
        }
        if let Some(NewExit { files, claims_success }) = self.conduct.new_exit(self.fixed, self.reproducer).await? {
            let words = format!("The reproducer ends early, at an exit that the fix adds in {files}.");
            // A command may rightly say that there is nothing to do, and end.
            let has_answered = self.reproducer.snippet().is_none()
                && seen.stdout.len() + seen.stderr.len() > self.cure.printed_before.len();
            if claims_success && !has_answered {
                return Ok(Some((FixStatus::FailsDifferently, words)));
            }
            fix.notes.push(words);
        }
        let objection = try_result(self.fixed, self.reproducer, self.cure, (seen, seconds), fix).await?;
        let program = self.reproducer.program(&self.base.checkout.tree, self.base.lab.settings.timeout());
        let snippet = program.files.first().filter(|_| self.reproducer.snippet().is_some());
        let source: Vec<&str> = snippet.into_iter().chain(&self.reproducer.inputs).map(|file| &*file.text).collect();
        let warnings = self.conduct.warnings(&source.join("\n"), fix, self.cure.bug);
        fix.notes.extend(warnings);
        Ok(objection)
    }

    /// Each test that showed the bug must be seen, by its full name, to run and pass.
    async fn unseen_tests(&self) -> Result<Option<Conclusion>, Halt> {
        if !self.reproducer.is_a_test_run(self.cure.bug) {
            return Ok(None);
        }
        let mut program = self.reproducer.program(&self.base.checkout.tree, self.base.lab.settings.timeout());
        for step in &mut program.run {
            step.timeout_seconds.get_or_insert(self.base.job.limits.timeout_seconds);
        }
        let call = RollCall { commands: &program.run, files: &program.files };
        let before = call.run_afresh(self.base, "roll-before").await?;
        let unseen = not_mended(&before, &call.run_afresh(self.fixed, "roll-after").await?);
        let reason =
            format!("These tests showed the bug, and were not seen to pass with the fix: {}.", listed(&unseen));
        Ok((!unseen.is_empty()).then_some((FixStatus::NotFixed, reason)))
    }
}
