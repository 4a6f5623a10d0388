//! Finds what a probe showed among a report's quotes, weighs which of them is the complaint, and freezes the statements
//! that it needs. It is pure, so recorded probes can be weighed again with no Docker.

mod claims;
mod cures;
mod doubt;
mod errors;
mod evidence;
mod fit;
mod freeze;
mod history;
mod implied;
mod results;
mod sightings;
mod stated;
#[cfg(test)]
mod tests;

pub use doubt::{Doubt, what_ran};
use evidence::{Evidence, Sighting};
pub use freeze::Pinned;
pub use history::{Past, Probes, with_history, witnessed_basis};
pub use stated::stated_claim;

use crate::issue::Reading;
use crate::language::Probe;
use crate::verdict::{Basis, Status};

#[derive(Debug, Clone, PartialEq)]
pub enum Grounding {
    /// The probe showed the complaint.
    Seen(Complaint),
    /// The code that the report complains of gave the wanted result, or lost its error. Attempts decide.
    Gone(Pinned),
    /// The code fails in the project, and the report says only that it fails.
    Unnamed(Pinned),
    Unsettled(Doubt),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Complaint {
    pub pinned: Pinned,
    pub basis: Basis,
    /// False when only an earlier tree showed it.
    pub is_here: bool,
    /// The results that it claims. An error has none.
    sightings: Vec<Sighting>,
}

/// `probes` has one for each of the reading's hypotheses.
pub fn ground(reading: &Reading, probes: &[Probe]) -> Grounding {
    weigh(&Evidence::gather(reading, probes, false))
}

fn weigh(evidence: &Evidence) -> Grounding {
    let seen = errors::hang(evidence)
        .or_else(|| errors::seen(evidence))
        .or_else(|| results::seen(evidence))
        .or_else(|| errors::assertion(evidence));
    seen.map(Grounding::Seen)
        .or_else(|| {
            errors::gone(evidence)
                .or_else(|| cures::wanted_came(evidence))
                .or_else(|| cures::message_went(evidence))
                .or_else(|| implied::transcript_cured(evidence))
                .or_else(|| implied::crash_became_refusal(evidence))
                .map(Grounding::Gone)
        })
        .or_else(|| errors::unnamed(evidence).map(Grounding::Unnamed))
        .unwrap_or_else(|| Grounding::Unsettled(Doubt::of(evidence)))
}

impl Grounding {
    /// The status that attempts will give if they agree with the probes.
    pub fn outlook(&self) -> Status {
        match self {
            Self::Seen(complaint) if complaint.is_here => Status::Reproduced,
            Self::Seen(_) | Self::Gone(_) => Status::NotReproduced,
            Self::Unnamed(_) => Status::ProbablyReproduced,
            Self::Unsettled(doubt) => doubt.status,
        }
    }

    /// One sentence for a person.
    pub fn reason(&self) -> &str {
        match self {
            Self::Seen(complaint) => complaint.basis.describe(),
            Self::Gone(_) => "The code that the report complains of did not go wrong in a first run.",
            Self::Unnamed(_) => "The report names no error, and its code fails in the project.",
            Self::Unsettled(doubt) => &doubt.reason,
        }
    }

    /// Whether a probe of the reporter's version, or of their day, could change it. Such runs are paid for only then.
    pub fn wants_history(&self) -> bool {
        match self {
            Self::Seen(complaint) => complaint.basis == Basis::Transcript,
            Self::Unsettled(doubt) => doubt.history_may_tell,
            Self::Gone(_) | Self::Unnamed(_) => false,
        }
    }
}
