//! The stretches that jobs have in common. Each calls its steps, and gives their values to the account.

use crate::followup::follow_up;
use crate::investigate::{Finding, Inquiry, Plan, baseline, investigate};
use crate::prepare::{
    Bench, Environment, Lab, Needs, Provenance, Site, Subject, obtain_image, seed_note, tested_bench,
};
use crate::record::Account;
use crate::request::{Halt, Partly};

/// `None` if the Dockerfile needs facts that the report lacks.
pub async fn open_lab<'a>(
    site: &'a Site<'a>,
    subject: &'a Subject,
    needs: &'a Needs,
    account: &mut Account,
) -> Result<Option<Lab<'a>>, Halt> {
    if let Some(bake) = &needs.bake {
        account.notes(bake.notes.clone());
        if !bake.questions.is_empty() {
            account.lacking_facts(subject, &bake.questions);
            return Ok(None);
        }
    }
    let (provenance, image) = obtain_image(site, subject, needs).await;
    account.image(provenance);
    Ok(Some(Lab::open(site, subject, needs, image?).await?))
}

pub async fn set_up<'a>(lab: &'a Lab<'a>, account: &mut Account) -> Result<Bench<'a>, Halt> {
    lab.recorder.draft.put_json("environment.json", &Environment::bare(lab))?;
    let (bench, note) = Box::pin(tested_bench(lab)).await?;
    account.setup(bench.facts);
    account.notes(note);
    if let Some(image) = &bench.vintage.image {
        account.image(Provenance::of_later(image, lab.recorder.draft)?);
    }
    Ok(bench)
}

/// Lists what the bench has while `work` goes on, or first where the listing could refuse the bench or crowd the work.
pub async fn with_environment<T>(
    bench: &Bench<'_>,
    work: impl Future<Output = Result<T, Halt>>,
) -> Result<(Environment, T), Halt> {
    let Lab { settings, recorder, .. } = bench.lab;
    let listing = async {
        let environment = Environment::of(bench).await?;
        recorder.draft.put_json("environment.json", &environment)?;
        environment.check(&settings.config.runtime_versions).map_err(Halt::setup)?;
        Ok::<_, Halt>(environment)
    };
    if settings.jobs == 1 || !settings.config.runtime_versions.is_empty() {
        return Ok((listing.await?, work.await?));
    }
    let (environment, done) = tokio::join!(listing, work);
    Ok((environment?, done?))
}

pub async fn inquire(bench: &Bench<'_>, plan: Plan, account: &mut Account) -> Result<Partly<Inquiry>, Halt> {
    let baseline = baseline(bench, &plan).await?;
    account.baseline(baseline.clone());
    Ok(investigate(bench, plan, baseline.as_ref()).await)
}

pub async fn find(bench: &Bench<'_>, plan: Plan, account: &mut Account) -> Result<Option<Finding>, Halt> {
    let (inquiry, ended) = inquire(bench, plan, account).await?;
    let finding = account.inquiry(bench, inquiry)?;
    ended.map(|()| finding)
}

pub async fn conclude(
    bench: &Bench<'_>,
    finding: &Finding,
    environment: &Environment,
    account: &mut Account,
) -> Result<(), Halt> {
    account.kit(bench, finding, environment)?;
    let answers = follow_up(bench, finding).await?;
    account.answers(finding, answers, bench.lab.recorder.draft)?;
    account.notes(seed_note(bench.lab).into_iter().chain(bench.lab.vintages.note()));
    Ok(())
}
