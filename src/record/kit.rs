//! Writes the kit into the bundle: the script, what it expects, and the recipe for `replay`.

use crate::config::{Network, Step, quote};
use crate::investigate::{Body, Finding, Reproducer};
use crate::kit::{
    self, EXPECT_FILE, Expect, FILES_FOLDER, KIT_FOLDER, Preparation, RECIPE_FILE, Recipe, Recorded, SCRIPT_FILE,
    Sample, Script,
};
use crate::language::{Portable, PortableRequest, Program, REPRODUCER_DIR, SetupRequest, TextFile, of_all};
use crate::prepare::{Bench, Environment};
use crate::report::{Report, SCHEMA_VERSION};
use crate::request::Halt;
use crate::verdict::{Claim, FailureKind, Obstacle, Outcome};

/// How often a script may try a flaky bug before it calls it absent.
const MAX_ROUNDS: f64 = 100.0;

pub fn write_kit(bench: &Bench, finding: &Finding, environment: &Environment, report: &Report) -> Result<(), Halt> {
    let Finding { reproducer, attempts, .. } = finding;
    let lab = bench.lab;
    let preparation = Preparation {
        network: lab.settings.network,
        setup_network: lab.settings.setup_network,
        timeout_seconds: Some(lab.settings.limits.timeout_seconds),
        ..Preparation::of(&lab.settings.config)
    };
    let mut languages = portable(bench, reproducer, environment);
    let mut program = reproducer.program(&bench.checkout.tree, lab.settings.timeout());
    let shown = reproducer.snippet().and(program.files.first().cloned());
    if let Some((_, language)) = languages.first().filter(|_| shown.is_some()) {
        relocate(&mut program, language);
    }

    let failure = report.failure.as_ref().filter(|_| report.count(Outcome::Matched) > 0);
    let matched = attempts.iter().filter(|attempt| {
        attempt.facts.outcome == Outcome::Matched
            && attempt.facts.fingerprint.as_ref() == failure.map(|failure| &failure.fingerprint)
    });
    let samples: Vec<&Sample> = matched.clone().map(|attempt| &attempt.sample).collect();
    let Some(sample) = samples.first().copied().or(attempts.first().map(|attempt| &attempt.sample)) else {
        return Ok(());
    };
    // A build that fails says nothing of the bug, unless it is the bug.
    if sample.failed_to_build && failure.is_some() {
        program.run.splice(0..0, std::mem::take(&mut program.build));
    }
    program.run.extend(sample.file.iter().map(|(path, _)| Step::new(format!("cat {}", quote(&format!("./{path}"))))));
    let (command, sequence) = one_command(&program.run);

    let image = report.image.as_ref();
    let mut expect = Expect {
        remote: report.project.remote.clone(),
        sha: report.revision.clone(),
        folder: lab.subject.repo.as_ref().and_then(|repo| repo.folder()),
        command: vec![command],
        last_known_good_tag: report.ledger.as_ref().and_then(|ledger| ledger.last_known_good.clone()),
        image: image.map(|image| image.pin().into()),
        ..kit::markers(&reproducer.claim, failure.map(|observed| &observed.failure), &samples)
    };
    expect.forbidden_stderr.extend(reproducer.held.forbidden_stderr.iter().cloned());

    let configured = [&preparation.setup, &preparation.build].into_iter().flatten().flatten();
    let locale = [("TZ", &environment.time_zone), ("LANG", &environment.locale)];
    let locale = locale.into_iter().filter_map(|(name, value)| Some((name.into(), value.clone()?)));
    let projects = lab.languages.iter().filter_map(|language| language.detect(&bench.checkout.tree));
    let files: Vec<TextFile> =
        languages.iter_mut().flat_map(|(_, language)| std::mem::take(&mut language.files)).chain(sequence).collect();
    let script = Script {
        image: image.map_or("IMAGE", |image| image.digest.as_ref().unwrap_or(&image.name)).into(),
        failure: failure.map(|failure| (failure.fingerprint.clone(), failure.headline())),
        doubt: doubt(finding, &expect),
        any_failure: matches!(reproducer.claim, Claim::CommandFails | Claim::Expect(_)),
        runs_tests: sample.ran_tests && !program.files.iter().any(counts_tests_itself),
        shows_record: shown.is_some()
            && matches!(&reproducer.claim, Claim::Failure(claimed) if claimed.is_type_error()),
        is_driven: shown.is_some() && program.files.iter().any(|file| file.path.contains("driver")),
        seconds: lab.settings.limits.timeout_seconds,
        rounds: report.rate_interval.map_or(1.0, |[low, _]| (0.05f64.ln() / (1.0 - low).ln()).ceil().min(MAX_ROUNDS))
            as usize,
        seeds: matched.clone().take(1).flat_map(|attempt| attempt.facts.seeds.clone()).collect(),
        granted: report.secrets_used().to_vec(),
        commands: projects.flat_map(|project| project.commands).collect(),
        tools: lab.languages.iter().flat_map(|language| language.tools().versions).collect(),
        environment: locale.chain(preparation.environment.clone()).collect(),
        languages,
        services: lab.services.iter().map(|one| one.for_script(lab.settings.limits.memory_mb)).collect(),
        steps: configured.chain(&program.build).map(|step| step.line.clone()).collect(),
    };
    let recipe = Recipe {
        schema_version: SCHEMA_VERSION,
        reproforge_version: report.reproforge_version.clone(),
        recorded: Some(Recorded::of(report)),
        origin: reproducer.origin,
        claim: reproducer.claim.clone(),
        snippet: reproducer.snippet().map(|(_, snippet)| snippet.clone()),
        shown,
        commands: if let Body::Shell(steps) = &reproducer.body { steps.clone() } else { Vec::new() },
        inputs: reproducer.inputs.clone(),
        is_aimed: reproducer.is_aimed,
        languages: lab.languages.iter().map(|language| language.id()).collect(),
        installs: lab.needs.installs.clone(),
        versions: if preparation.setup_network == Network::None {
            Default::default()
        } else {
            lab.needs.versions.clone()
        },
        as_of: bench.facts.as_of,
        seed: lab.settings.seed,
        ledger: lab.needs.ledger.clone(),
        preparation: Some(preparation),
        expect,
    };

    let draft = lab.recorder.draft;
    for file in files {
        draft.put(&format!("{KIT_FOLDER}/{FILES_FOLDER}{}", file.path), file.text)?;
    }
    let dirty = if report.dirty { "# The run had uncommitted changes, which this commit lacks.\n" } else { "" };
    draft.put(&format!("{KIT_FOLDER}/{EXPECT_FILE}"), format!("{dirty}{}", recipe.expect))?;
    draft.put_script(&format!("{KIT_FOLDER}/{SCRIPT_FILE}"), &script.text())?;
    Ok(draft.put_json(&format!("{KIT_FOLDER}/{RECIPE_FILE}"), &recipe.without_reporters_paths())?)
}

/// Each language's set-up, with the line that succeeds where it is installed.
fn portable(bench: &Bench, reproducer: &Reproducer, environment: &Environment) -> Vec<(&'static str, Portable)> {
    let (lab, config) = (bench.lab, &bench.lab.settings.config);
    let setup = SetupRequest {
        online: true,
        configured: config.setup.is_some(),
        configured_build: config.build.is_some(),
        installs: lab.needs.installs.clone(),
        ..SetupRequest::default()
    };
    let snippet = reproducer.snippet().map(|(_, snippet)| snippet);
    let mut all = Vec::new();
    for language in lab.languages {
        let installed = environment.packages.get(&language.id()).cloned().unwrap_or_default();
        let request = PortableRequest { setup: &setup, snippet, installed: &installed };
        let probe = language.tools().versions.first().map_or("true", |(_, line)| *line);
        all.push((probe, language.portable(&bench.checkout.tree, &request)));
    }
    all
}

fn counts_tests_itself(file: &TextFile) -> bool {
    of_all(|one| one.counting_drivers).any(|ending| file.path.ends_with(ending))
}

/// Takes the sandbox's paths out of a snippet's steps.
fn relocate(program: &mut Program, language: &Portable) {
    if let Some(build) = &language.build {
        program.build = vec![Step::new(build)];
    }
    if let Some((from, to)) = &language.moved {
        program.build.iter_mut().chain(&mut program.run).for_each(|step| step.line = step.line.replace(from, to));
    }
}

/// The steps as one line, and the file that the line runs where they do not fit on it.
fn one_command(steps: &[Step]) -> (String, Option<TextFile>) {
    let is_line = |step: &Step| step.timeout_seconds.is_none() && !step.line.contains(['\n', '\r']);
    match steps {
        [only] if is_line(only) => (only.line.clone(), None),
        _ if steps.iter().all(|step| is_line(step) && !step.line.contains('#')) => {
            (steps.iter().map(|step| format!("( {} )", step.line)).collect::<Vec<_>>().join(" && "), None)
        }
        _ => {
            let line = |step: &Step| {
                let limit = step.timeout_seconds.map(|seconds| format!("timeout {seconds} ")).unwrap_or_default();
                format!("{limit}sh -c {} || exit\n", quote(&step.line))
            };
            let file =
                TextFile { path: format!("{REPRODUCER_DIR}/commands.sh"), text: steps.iter().map(line).collect() };
            (format!("sh {}", file.path), Some(file))
        }
    }
}

/// Why a clean run of the script would not show that the bug is absent. The predicate has the same doubts.
fn doubt(finding: &Finding, expect: &Expect) -> Option<&'static str> {
    let telling = finding.telling()?;
    let is_match = telling.outcome == Outcome::Matched;
    let hit_a_limit = telling.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::ResourceFailure);
    Some(match &finding.reproducer.claim {
        _ if !finding.reproducer.is_aimed => {
            "Tests that were not written for the report cannot show that its bug is absent."
        }
        _ if matches!(telling.obstacle, Some(Obstacle::IncompleteSnippet(_))) => "The report's code is incomplete.",
        _ if is_match && hit_a_limit => "The bug showed under the limits of a sandbox, which this run lacks.",
        Claim::Failure(claimed) if claimed.may_be_control && !is_match => {
            "The report does not say that this code fails."
        }
        Claim::WrongOutput(_) if expect.fixed_output.is_empty() => "The report does not show the right result.",
        Claim::Unstated if !is_match => "The report names no failure to look for.",
        _ => return None,
    })
}
