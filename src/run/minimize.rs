//! The smallest reproducer that fails the same way.

use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::reproducer::Reproducer;
use super::setup::Prepared;
use crate::report::Report;

impl Lab<'_> {
    /// `good` is a checkout without the bug, where one is known.
    pub async fn minimize(
        &self,
        _case: &Case<'_>,
        _good: Option<&Prepared>,
        _report: &mut Report,
    ) -> Result<Option<Reproducer>, Halt> {
        Ok(None)
    }
}
