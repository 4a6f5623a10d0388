//! What a replay adds to the report.

use crate::report::Report;
use crate::report::replay::Replayed;
use crate::request::Replay;
use crate::verdict::{Outcome, Status};

pub fn compare_with_recorded(report: &mut Report, replay: &Replay) {
    let recorded = replay.recipe.recorded.as_ref();
    let had_none = recorded.is_some_and(|recorded| recorded.fingerprints.is_empty());
    let (matched, total) = (report.count(Outcome::Matched), report.attempts.len());
    let (same_failure, summary) = match report.status {
        _ if matched > 0 && had_none => {
            (Some(false), "The claimed failure happens, which the recorded run did not show.")
        }
        _ if matched > 0 => (Some(true), "The same failure came back."),
        _ if total > 0 && report.count(Outcome::Absent) == total => match had_none {
            true => (Some(false), "The failure is absent. The recorded run did not show it either."),
            false => (Some(false), "The failure did not come back."),
        },
        Status::Inconclusive if report.failure.is_some() => (Some(false), "It fails differently."),
        _ => (None, "It could not tell whether the failure comes back."),
    };
    let pin = replay.recipe.expect.image.clone();
    let same_image = report.image.as_mut().zip(pin.as_ref()).map(|(image, pin)| {
        let is_same = replay.is_recorded(&image.id, image.digest.as_deref()) || (image.name == *pin);
        image.reason = if is_same { "the recorded image" } else { "in place of the recorded image" }.into();
        is_same
    });
    let run_id = recorded.map(|recorded| recorded.run_id.clone());
    let replayed = Replayed { run_id, same_failure, recorded_image: pin, same_image, summary: summary.into() };
    replayed.image_warning().iter().for_each(|warning| tracing::warn!("{}", crate::report::one_line(warning, 400)));
    report.confidential |= recorded.is_some_and(|recorded| recorded.confidential);
    report.replay = Some(replayed);
}
