//! `--dry-run`: what a run would do. It asks no engine, and keeps no run.

use std::path::Path;

use crate::ground::Probes;
use crate::investigate::{Plan, Reproducer};
use crate::issue::{Hypothesis, Quote, Reading, Setting};
use crate::prepare::{Contents, Home, Needs, Subject, admit, planned_image, planned_setup, project_folder};
use crate::report::Problem;
use crate::report::preview::{ListedQuote, PlannedHypothesis, Preview};
use crate::request::{Halt, Request, RunError};

const NO_IMAGE: &str = "No image can be chosen, since the folder does not hold a project in exactly one known \
                        language. Name one with --image, or with `sandbox.image` in .reproforge.yml.";

pub fn dry_run(request: Request) -> Result<Preview, RunError> {
    let home = Home::open()?;
    let preview = steps(request, &home).map_err(|halt| match halt {
        Halt::Error(error) => error,
        Halt::Status(_, problem) | Halt::BadInput(problem) => RunError::NoPreview(problem),
    })?;
    Ok(home.grants.redactor.json(&preview).and_then(serde_json::from_value).expect("a preview is plain data"))
}

fn steps(mut request: Request, home: &Home) -> Result<Preview, Halt> {
    request.source.path = project_folder(&request.source.path)?;
    request.options.no_cache = true;
    let contents = Contents::read(&request, home, admit(&request, None)?, None)?;
    let subject = Subject::new(request, contents, &home.grants)?;
    let plan = Plan::of(&subject, &home.grants)?;
    let needs = Needs::of(&subject, plan.languages.clone())?;

    let (mut hypotheses, quotes) = subject.reading.as_ref().map(of_reading).unwrap_or_default();
    if !subject.request.options.command.is_empty() {
        hypotheses.clear();
    }
    hypotheses.extend(plan.reproducer.iter().map(|reproducer| planned(reproducer, &subject)));

    let image = planned_image(&subject, &needs);
    let mut notes = notes(&subject, &plan, &needs, hypotheses.is_empty());
    if let Some((path, reading)) = subject.request.options.probes.as_ref().zip(subject.reading.as_ref()) {
        notes.push(outlook(path, reading)?);
    }
    notes.extend(image.is_none().then(|| NO_IMAGE.into()));
    Ok(Preview { hypotheses, quotes, image, setup: planned_setup(&subject, &needs), notes })
}

/// Scores a change to reading or grounding in a moment, as long as the report's code is still read as it was probed.
fn outlook(path: &Path, reading: &Reading) -> Result<String, Halt> {
    let refusal = |cause: &str| {
        Halt::BadInput(Problem::new(
            format!("{} {cause}.", path.display()),
            "Give the probes.json of a new run of this report.",
        ))
    };
    let text = std::fs::read_to_string(path).map_err(|error| refusal(&format!("cannot be read: {error}")))?;
    let probes: Probes = serde_json::from_str(&text).map_err(|error| refusal(&format!("holds no probes: {error}")))?;
    if !probes.here.iter().map(|probe| probe.steps.len()).eq(reading.hypotheses.iter().map(|one| one.statements.len()))
    {
        return Err(refusal("is of other statements than the report now gives"));
    }
    let grounding = probes.weigh(reading);
    Ok(format!("The probes point to {}. {}", grounding.outlook().name(), grounding.reason()))
}

fn of_reading(reading: &Reading) -> (Vec<PlannedHypothesis>, Vec<ListedQuote>) {
    let hypothesis = |one: &Hypothesis| {
        let given = one.statements.iter().filter(|statement| statement.setting != Setting::Peek);
        PlannedHypothesis { files: one.files.clone(), steps: given.map(|statement| statement.code().into()).collect() }
    };
    let is_code =
        |quote: &Quote| reading.hypotheses.iter().flat_map(|one| &one.statements).any(|one| one.block == quote.spot);
    let quotes = reading.quotes.iter().filter(|quote| quote.is_result || !is_code(quote)).map(|quote| ListedQuote {
        text: quote.text.clone(),
        line: quote.spot.line,
        role: quote.cue.name().into(),
        is_result: quote.is_result,
    });
    (reading.hypotheses.iter().map(hypothesis).collect(), quotes.collect())
}

/// Without the driver's files, which are the same for every report.
fn planned(reproducer: &Reproducer, subject: &Subject) -> PlannedHypothesis {
    let program = reproducer.program(&subject.checkout.tree, subject.settings.timeout());
    let snippet = program.files.first().filter(|_| reproducer.snippet().is_some());
    PlannedHypothesis {
        files: snippet.into_iter().chain(&reproducer.inputs).cloned().collect(),
        steps: program.build.iter().chain(&program.run).map(|step| step.line.clone()).collect(),
    }
}

fn notes(subject: &Subject, plan: &Plan, needs: &Needs, has_nothing: bool) -> Vec<String> {
    let mut notes = plan.notes.clone();
    notes.extend(plan.agents_problem.iter().map(|problem| format!("{} {}", problem.message, problem.next_step)));
    notes.extend(plan.agent.iter().map(|_| "A coding agent would look for a reproducer first.".into()));
    let entrypoint = plan.yields_to(subject, needs);
    notes.extend(entrypoint.map(|_| "If the built image has an ENTRYPOINT, that would be the reproducer.".into()));
    notes.extend(needs.bake.iter().flat_map(|bake| bake.notes.iter().chain(&bake.questions)).cloned());
    if has_nothing {
        notes.push("Nothing was found to run.".into());
        notes.extend(subject.reading.iter().flat_map(|read| read.invalid.iter().chain(&read.questions)).cloned());
    }
    notes
}
