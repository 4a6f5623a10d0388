//! `reproduce`: does the reported failure happen?

use super::interrupt::interruptible;
use super::run::{Finished, Run, Start};
use super::steps::{conclude, find, open_lab, set_up};
use crate::investigate::{Plan, refuse_unbound_package};
use crate::prepare::{Home, Lab, Needs, Upgrade, project_folder};
use crate::record::Account;
use crate::request::{Halt, Progress, Request, RunError};
use crate::verdict::{Claim, Status};

pub async fn reproduce(mut request: Request, progress: &dyn Progress) -> Result<Finished, RunError> {
    request.source.path = project_folder(&request.source.path)?;
    from(Start::Source, request, Home::open()?, progress).await
}

pub(super) async fn from(
    start: Start,
    request: Request,
    home: Home,
    progress: &dyn Progress,
) -> Result<Finished, RunError> {
    let mut upgrade = None;
    loop {
        let (mut run, on_full_image) = (Run::begin(home.clone(), &request, progress)?, upgrade.take());
        let ended = interruptible(steps(&mut run, start.clone(), request.clone(), on_full_image)).await;
        run.wind_up(ended.map(|ended| ended.map(|asked| upgrade = asked))).await?;
        if upgrade.is_none() {
            return run.seal();
        }
    }
}

/// An `Upgrade` that comes back asks for a new run, on the full image. That one can ask for no other.
async fn steps(
    run: &mut Run<'_>,
    start: Start,
    request: Request,
    upgrade: Option<Upgrade>,
) -> Result<Option<Upgrade>, Halt> {
    let contents = run.read(start, &request, None)?;
    let subject = run.subject(request, contents, None)?;
    let Run { site, account, .. } = run;

    refuse_unbound_package(&subject)?;
    let plan = Plan::of(&subject, &site.home.grants)?;
    let needs = Needs { lacked: upgrade.map(|upgrade| upgrade.lacked), ..Needs::of(&subject, plan.languages.clone())? };
    account.plan(&plan);
    if plan.is_empty() && plan.yields_to(&subject, &needs).is_none() {
        account.nothing_to_run(&subject);
        return Ok(None);
    }

    let Some(lab) = open_lab(site, &subject, &needs, account).await? else { return Ok(None) };
    let (plan, note) = plan.in_image(&lab);
    account.notes(note);
    if plan.is_empty() {
        account.nothing_to_run(&subject);
        return Ok(None);
    }

    let prepared = set_up(&lab, account).await;
    if let Err(Halt::Status(Status::SetupFailure, _)) = prepared
        && let Some(upgrade) = upgrade_of(&lab, account).await
    {
        lab.remember(&upgrade)?;
        return Ok(Some(upgrade));
    }
    // An agent's rounds cost money, and are not run twice.
    let ((bench, environment), has_agent) = (prepared?, plan.agent.is_some());
    if let Some(finding) = find(&bench, plan, account).await? {
        // Without a report any failure counts as the bug, even that of a missing tool.
        let is_settled = finding.status.shows_bug() && finding.reproducer.claim != Claim::CommandFails;
        if !is_settled
            && !has_agent
            && let Some(upgrade) = upgrade_of(&lab, account).await
        {
            return Ok(Some(upgrade));
        }
        conclude(&bench, &finding, &environment, account).await?;
        account.drift(&subject, &environment);
    }
    account.questions(&subject);
    Ok(None)
}

async fn upgrade_of(lab: &Lab<'_>, account: &mut Account) -> Option<Upgrade> {
    lab.upgrade().await?.map_err(|note| account.notes([note])).ok()
}
