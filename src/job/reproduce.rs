//! `reproduce`: does the reported failure happen?

use super::interrupt::interruptible;
use super::recall::{Recall, Recalled};
use super::respelling::Respelling;
use super::run::{Finished, Run, Start};
use super::steps::{conclude, inquire, open_lab, set_up, with_environment};
use crate::investigate::{Inquiry, Plan, refuse_unbound_package, refuse_unknown_language};
use crate::prepare::{Bench, Environment, Home, Lab, Needs, Upgrade, project_folder};
use crate::record::Account;
use crate::request::{Halt, Partly, Progress, Request, RunError};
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
    let mut lessons = Lessons::default();
    loop {
        let (mut run, mut learnt) = (Run::begin(home.clone(), &request, progress)?, None);
        let ended = interruptible(steps(&mut run, start.clone(), request.clone(), lessons)).await;
        run.wind_up(ended.map(|ended| ended.map(|asked| learnt = asked))).await?;
        let Some(more) = learnt else { return run.seal() };
        lessons = more;
    }
}

/// Why a run starts anew. Each can be learnt once.
#[derive(Clone, Default)]
struct Lessons {
    /// The tool for which it needs the full image.
    lacked: Option<String>,
    respelling: Option<Respelling>,
}

/// Lessons that come back ask for a new run.
async fn steps(run: &mut Run<'_>, start: Start, request: Request, lessons: Lessons) -> Result<Option<Lessons>, Halt> {
    let contents = run.read(start, &request, None)?;
    let mut subject = run.subject(request, contents, None)?;
    let respelling = lessons.respelling.clone().or_else(|| Respelling::of_unread(&subject));
    run.account.notes(respelling.and_then(|respelling| respelling.apply(&mut subject)));
    run.recall = Recall::of(&run.site.home, &subject);
    subject.request.options.known = run.recall.as_ref().and_then(|recall| recall.known.clone());
    let recalled = run.recall.as_ref().and_then(|recall| recall.reproducer(&subject));
    let Run { site, account, .. } = run;

    refuse_unbound_package(&subject)?;
    let given = recalled.as_ref().filter(|recalled| recalled.kept.is_given);
    let plan = match given {
        Some(given) => {
            let languages = given.kept.languages.iter().map(|id| id.get()).collect();
            Plan::given(&subject, given.reproducer.clone(), languages, &site.home.grants)?
        }
        None => Plan::of(&subject, &site.home.grants)?,
    };
    let mut needs = Needs::of(&subject, plan.languages.clone())?;
    needs.lacked = lessons.lacked.clone();
    needs.installs = given.map_or(needs.installs, |given| given.kept.installs.clone());
    account.plan(&plan);
    refuse_unknown_language(&subject, &plan)?;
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

    // An agent's rounds cost money, and are not run twice.
    let has_agent = plan.agent.is_some();
    let inquired = Box::pin(set_up_and_inquire(&lab, plan, recalled, account)).await;
    if let Err(Halt::Status(Status::SetupFailure, _)) = inquired
        && let Some(upgrade) = upgrade_of(&lab, account).await
    {
        lab.remember(&upgrade)?;
        return Ok(Some(Lessons { lacked: Some(upgrade.lacked), ..lessons }));
    }
    let (bench, environment, (inquiry, ended)) = inquired?;
    if let Some(respelling) = Respelling::of(&subject, &inquiry).filter(|_| lessons.respelling.is_none() && !has_agent)
    {
        return Ok(Some(Lessons { respelling: Some(respelling), ..lessons }));
    }
    let finding = account.inquiry(&bench, inquiry)?;
    ended?;
    if let Some(finding) = finding {
        // Without a report any failure counts as the bug, even that of a missing tool.
        let is_settled = finding.status.shows_bug() && finding.reproducer.claim != Claim::CommandFails;
        if !is_settled
            && !has_agent
            && let Some(upgrade) = upgrade_of(&lab, account).await
        {
            return Ok(Some(Lessons { lacked: Some(upgrade.lacked), ..lessons }));
        }
        conclude(&bench, &finding, &environment, account).await?;
        account.drift(&subject, &environment);
    }
    account.questions(&subject);
    Ok(None)
}

async fn set_up_and_inquire<'a>(
    lab: &'a Lab<'a>,
    plan: Plan,
    recalled: Option<Recalled>,
    account: &mut Account,
) -> Result<(Bench<'a>, Environment, Partly<Inquiry>), Halt> {
    let bench = set_up(lab, account).await?;
    let inquiry = Box::pin(async {
        let plan = Box::pin(plan.probe(&bench)).await?;
        let plan = match recalled {
            Some(recalled) => Box::pin(recalled.in_place_of(plan, &bench)).await?,
            None => plan,
        };
        inquire(&bench, plan, account).await
    });
    let (environment, inquiry) = with_environment(&bench, inquiry).await?;
    Ok((bench, environment, inquiry))
}

async fn upgrade_of(lab: &Lab<'_>, account: &mut Account) -> Option<Upgrade> {
    lab.upgrade().await?.map_err(|note| account.notes([note])).ok()
}
