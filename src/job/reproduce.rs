//! `reproduce`: does the reported failure happen?

use super::interrupt::interruptible;
use super::run::{Finished, Run, Start};
use super::steps::{conclude, find, open_lab, set_up};
use crate::investigate::Plan;
use crate::prepare::{Home, Needs, project_folder};
use crate::request::{Halt, Progress, Request, RunError};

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
    let mut run = Run::begin(home, &request, progress)?;
    let ended = interruptible(steps(&mut run, start, request)).await;
    run.wind_up(ended).await?;
    run.seal()
}

async fn steps(run: &mut Run<'_>, start: Start, request: Request) -> Result<(), Halt> {
    let contents = run.read(start, &request, None)?;
    let subject = run.subject(request, contents, None)?;
    let Run { site, account, .. } = run;

    let plan = Plan::of(&subject, &site.home.grants)?;
    let needs = Needs::of(&subject, plan.languages.clone())?;
    account.plan(&plan);
    if plan.is_empty() && plan.yields_to(&subject, &needs).is_none() {
        account.nothing_to_run(&subject);
        return Ok(());
    }

    let Some(lab) = open_lab(site, &subject, &needs, account).await? else { return Ok(()) };
    let (plan, note) = plan.in_image(&lab);
    account.notes(note);
    if plan.is_empty() {
        account.nothing_to_run(&subject);
        return Ok(());
    }

    let (bench, environment) = set_up(&lab, account).await?;
    if let Some(finding) = find(&bench, plan, account).await? {
        conclude(&bench, &finding, &environment, account).await?;
        account.drift(&subject, &environment);
    }
    account.questions(&subject);
    Ok(())
}
