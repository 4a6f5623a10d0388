//! Whether the bug is already fixed, and which commit caused or fixed it.

use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::setup::Prepared;
use crate::report::Report;

impl Lab<'_> {
    /// Returns a revision at which the bug was shown to be absent, if one was found.
    pub async fn ask_history(&self, _case: &Case<'_>, _report: &mut Report) -> Result<Option<Prepared>, Halt> {
        Ok(None)
    }
}
