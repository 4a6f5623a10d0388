//! Whether a revision or a patch cures the bug.

use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::setup::Prepared;
use crate::report::Report;

impl Lab<'_> {
    /// Returns the fixed checkout, if the bug was absent there.
    pub async fn check_fix(&self, _case: &Case<'_>, _report: &mut Report) -> Result<Option<Prepared>, Halt> {
        Ok(None)
    }
}
