//! Finds out what a report complains of: probes its code, here and if need be at the reporter's time, and grounds the results.

use super::probing::probe_all;
use super::reproducer::Reproducer;
use crate::ground::{Doubt, Grounding, Past, Probes, ground, what_ran, with_history, witnessed_basis};
use crate::issue::Reading;
use crate::language::Probe;
use crate::prepare::{Bench, Versions};
use crate::report::grounding::{GroundingFacts, ProbedStatement};
use crate::report::history::short;
use crate::request::{Halt, RunError};
use crate::verdict::{Basis, Claim};

pub struct Settled {
    /// What gets the attempts, or why nothing does.
    pub reproducer: Result<Reproducer, Doubt>,
    pub facts: GroundingFacts,
    /// The probe of this very tree showed the complaint.
    pub was_seen: bool,
}

/// What the report's code showed on the tree under test.
pub struct Probed {
    probes: Vec<Probe>,
    grounding: Grounding,
}

impl Probed {
    pub(super) async fn of(bench: &Bench<'_>, reading: &Reading) -> Result<Self, Halt> {
        bench.lab.progress.stage("Probing the report's code");
        let probes = probe_all(bench, reading).await?;
        Ok(Self { grounding: ground(reading, &probes), probes })
    }

    pub fn shows(&self, claim: &Claim) -> bool {
        matches!(&self.grounding, Grounding::Seen(complaint) if complaint.pinned.claim == *claim)
    }
}

pub async fn settle(bench: &Bench<'_>, reading: &Reading, probed: Probed) -> Result<Settled, Halt> {
    let (mut probes, first) = (Probes { here: probed.probes, earlier: Vec::new() }, probed.grounding);
    if first.wants_history() {
        // Whatever else goes wrong in the past, what was seen here stands.
        let is_in_doubt = matches!(first, Grounding::Unsettled(_));
        if let Err(halt @ Halt::Error(RunError::Bundle(_))) =
            Box::pin(probe_the_past(bench, reading, is_in_doubt, &mut probes)).await
        {
            return Err(halt);
        }
    }
    bench.lab.recorder.draft.put_json("probes.json", &probes)?;
    let grounding = if probes.earlier.is_empty() { first } else { probes.weigh(reading) };
    let probed =
        what_ran(reading, &probes.here).into_iter().map(|(code, result)| ProbedStatement { code, result }).collect();
    let mut facts = GroundingFacts { reason: grounding.reason().into(), probed, ..GroundingFacts::default() };
    let was_seen = matches!(&grounding, Grounding::Seen(complaint) if complaint.is_here);
    let pinned = match grounding {
        Grounding::Seen(complaint) => {
            facts.basis = Some(complaint.basis);
            complaint.pinned
        }
        Grounding::Gone(pinned) | Grounding::Unnamed(pinned) => pinned,
        Grounding::Unsettled(doubt) => return Ok(Settled { reproducer: Err(doubt), facts, was_seen }),
    };
    facts.repairs.clone_from(&pinned.repairs);
    Ok(Settled { reproducer: Ok(Reproducer::of_report(pinned)), facts, was_seen })
}

async fn probe_the_past(
    bench: &Bench<'_>,
    reading: &Reading,
    is_in_doubt: bool,
    probes: &mut Probes,
) -> Result<(), Halt> {
    let subject = bench.lab.subject;
    let date = subject.request.issue.as_ref().and_then(|text| text.reported_at.as_ref()?.parse().ok());
    let is_bad = |version: &&String| is_in_doubt && reading.ledger.last_known_good.as_ref() != Some(version);
    let version = reading.ledger.version.as_ref().filter(is_bad);
    let Some(tested) = subject.checkout.revision.as_ref().filter(|_| date.is_some() || version.is_some()) else {
        return Ok(());
    };
    let Some(versions) = Versions::of(subject).await? else { return Ok(()) };
    let day = date.map(|date| versions.on_day(tested, date)).transpose()?.unwrap_or_default();
    let past = |name: String, is_by_date, only_checks| Past { name, is_by_date, only_checks, probes: Vec::new() };
    let version = version
        .and_then(|version| Some((versions.resolve(version)?.0, past(format!("version {version}"), false, false))));
    let branch = day
        .branch
        .map(|commit| (commit.clone(), past(format!("{}, of the day of the report", short(&commit)), true, false)));
    let release = day
        .release
        .filter(|_| is_in_doubt && version.is_none())
        .map(|commit| (commit, past("the newest release of that day".into(), true, true)));

    for (commit, mut past) in branch.into_iter().chain(version).chain(release) {
        // A second tree can only take back what history alone has settled, and never what the report itself marks.
        let so_far = with_history(reading, &probes.here, &probes.earlier);
        let rests_on_history = |then: &Past| matches!(witnessed_basis(reading, &then.probes), Some(Basis::History));
        if (so_far.is_some() || past.only_checks) && !probes.earlier.iter().any(rests_on_history) {
            break;
        }
        past.probes = if commit == *tested && !subject.checkout.dirty {
            probes.here.clone()
        } else {
            bench.lab.progress.stage(&format!("Probing {}", past.name));
            let Ok(then) = bench.lab.bench_at(versions.repo, &commit, &[]).await? else { continue };
            probe_all(&then, reading).await?
        };
        probes.earlier.push(past);
    }
    Ok(())
}
