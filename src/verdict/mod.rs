//! Compares what happened with what was claimed. Every conclusion that ReproForge draws comes from [`judge`].

mod basis;
mod blind_spots;
mod claim;
mod cure;
mod failure;
mod fingerprint;
mod held;
mod judgement;
mod messages;
mod observation;
mod predicate;
mod same_failure;
mod same_output;
mod scrutiny;
mod statistics;
mod status;
#[cfg(test)]
mod tests;
mod wording;

pub use basis::Basis;
pub use blind_spots::{for_lack_of_secrets, within_sight};
pub use claim::{CellResult, Claim, ClaimedFailure, Expectation, InputFile, WrongOutput};
pub use cure::{Cure, is_expected, is_nothing};
pub use failure::{Failure, FailureKind, Frame, Origin};
pub use held::Held;
pub use judgement::{Judgement, Outcome};
pub use messages::{gist, is_diagnostic, messages_in};
pub use observation::{Ending, Observation, Obstacle, Tampering, Witness};
pub use predicate::{judge, judge_held};
pub use same_failure::{is_the_sandboxes, refused_port, takes_the_same_way};
pub use same_output::{holds_part, is_gap, is_mistyped, lines as steady_lines, same_value};
pub use scrutiny::Scrutiny;
pub use statistics::{rate_interval, rate_ruled_out};
pub use status::{Status, conclude, reconsider};
pub use wording::{are_one_sum, page_text, without_draws};
