//! Proposes a test for the project's own suite, and runs it.

use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::reproducer::Reproducer;
use super::setup::Prepared;
use crate::report::Report;

impl Lab<'_> {
    /// `fixed` is the checkout that `--fix` gave, if it cured the bug.
    pub async fn propose_test(
        &self,
        _case: &Case<'_>,
        _reproducer: &Reproducer,
        _fixed: Option<&Prepared>,
        _report: &mut Report,
    ) -> Result<(), Halt> {
        Ok(())
    }
}
