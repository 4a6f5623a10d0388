//! Takes each step's value as it comes, so that a run which ends early still reports all that it learnt.

use std::path::PathBuf;
use std::time::Instant;

use super::drift::Sides;
use super::host::host;
use super::kit::write_kit;
use super::links::record_links;
use super::questions::{ask, decline};
use super::replay::compare_with_recorded;
use super::revise::revise;
use crate::bundle::{BundleError, Draft};
use crate::followup::{Answers, Reconsidered};
use crate::ground::{Doubt, stated_claim};
use crate::investigate::{Finding, Inquiry, Plan, Reproducer};
use crate::issue;
use crate::prepare::{Bench, Environment, Provenance, Subject, obstructed, record_traffic};
use crate::report::fix::listed;
use crate::report::issue::{IssueFacts, ReportedResults};
use crate::report::{Baseline, Problem, Report, ReproducerFacts, SetupFacts, Unanswered};
use crate::request::{Halt, Replay, RunError};
use crate::sandbox::Traffic;
use crate::verdict::{Obstacle, Status};

const UNUSED_EXPECT: &str = "The configuration's `expect` was not used, since the report says what to look for. \
                             Leave the report out to use it, or correct the report with --actual and --expected.";

pub struct Account {
    report: Report,
    started: Instant,
    traffic: Traffic,
}

impl Account {
    pub fn open(project_name: String, is_confidential: bool) -> Self {
        let now = jiff::Timestamp::now();
        // Ids sort by time.
        let id =
            format!("{}-{:03}{:03x}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_millisecond(), fastrand::u16(..0x1000));
        let mut report = Report::new(id, format!("{now:.0}"));
        (report.host, report.confidential, report.project.name) = (Some(host()), is_confidential, project_name);
        Self { report, started: Instant::now(), traffic: Traffic::default() }
    }

    pub fn resumed_from(&mut self, run_id: String) {
        self.report.resumed_from = Some(run_id);
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.report.notes.extend(notes);
    }

    /// All that is known before anything runs.
    pub fn subject(&mut self, subject: &Subject, draft: &Draft) -> Result<(), BundleError> {
        let (report, Subject { request, checkout, settings, .. }) = (&mut self.report, subject);
        self.traffic = settings.gates.traffic();
        report.granted = settings.granted.names.clone();
        report.notes.extend(settings.granted.note.clone());
        report.project.describe(&subject.projects);
        report.project.remote.clone_from(&request.source.remote);
        report.project.folder = subject.repo.as_ref().and_then(|repo| repo.folder());
        (report.revision, report.dirty) = (checkout.revision.clone(), checkout.dirty);
        let left_empty =
            |path: &PathBuf| format!("The submodule {} is not fetched, so it was left empty.", path.display());
        report.notes.extend(checkout.tree.unfetched.iter().map(left_empty));
        report.notes.extend(Some(&checkout.tree.lacking_large_files).filter(|paths| !paths.is_empty()).map(|paths| {
            format!("Left out, since Git LFS has only their pointers here: {}. Run `git lfs pull`.", listed(paths))
        }));
        draft.put_json("environment.json", &Environment::default())?;
        if let Some((text, reading)) = request.issue.as_ref().zip(subject.reading.as_ref()) {
            draft.put("issue.md", text.joined())?;
            report.notes.extend(record_links(&text.linked, draft)?);
            draft.put_json("env-ledger.json", &reading.ledger)?;
            (report.issue, report.ledger) = (Some(IssueFacts::of(text)), Some(reading.ledger.clone()));
            report.notes.extend(settings.config.expect.as_ref().map(|_| UNUSED_EXPECT.into()));
            report.claim = Some(stated_claim(reading).describe());
        }
        Ok(())
    }

    pub fn plan(&mut self, plan: &Plan) {
        self.notes(plan.notes.clone());
        self.agents_problem(plan.agents_problem.clone());
    }

    /// There is nothing to run.
    pub fn nothing_to_run(&mut self, subject: &Subject) {
        decline(&mut self.report, subject.reading.as_ref());
    }

    /// The Dockerfile needs facts that the report lacks.
    pub fn lacking_facts(&mut self, subject: &Subject, questions: &[String]) {
        self.report.status = Status::InsufficientInformation;
        self.report.questions.extend_from_slice(questions);
        self.questions(subject);
    }

    pub fn questions(&mut self, subject: &Subject) {
        ask(&mut self.report, subject.reading.as_ref());
    }

    pub fn image(&mut self, Provenance { image, dockerfile }: Provenance) {
        (self.report.image, self.report.dockerfile) = (image, dockerfile);
    }

    pub fn setup(&mut self, facts: SetupFacts) {
        self.report.setup = Some(facts);
    }

    pub fn was_set_up(&self) -> bool {
        self.report.setup.is_some()
    }

    pub fn baseline(&mut self, baseline: Option<Baseline>) {
        self.report.baseline = baseline;
    }

    /// Hands the finding back.
    pub fn inquiry(&mut self, bench: &Bench, inquiry: Inquiry) -> Result<Option<Finding>, Halt> {
        (self.report.interpretation, self.report.regression_test) = (inquiry.interpretation, inquiry.agents_test);
        self.agents_problem(inquiry.agents_problem);
        self.report.grounding = inquiry.grounding;
        match (&inquiry.finding, inquiry.doubt) {
            (Some(finding), _) => self.finding(bench, finding)?,
            (None, Some(doubt)) => self.doubt(bench, doubt),
            (None, None) => self.report.status = Status::InsufficientInformation,
        }
        Ok(inquiry.finding)
    }

    pub fn kit(&self, bench: &Bench, finding: &Finding, environment: &Environment) -> Result<(), Halt> {
        write_kit(bench, finding, environment, &self.report)
    }

    pub fn answers(&mut self, finding: &Finding, answers: Answers, draft: &Draft) -> Result<(), BundleError> {
        let (report, Answers { history, fix, minimized, regression_test, unanswered }) = (&mut self.report, answers);
        (report.reported_version, report.bisect) = (history.reported_version, history.bisect);
        (report.history, report.came_back_after) = (history.line, history.came_back_after);
        report.notes.extend(history.notes);
        if let Some(Reconsidered { status, late_attempts }) = history.reconsidered {
            late_attempts.iter().try_for_each(|attempt| draft.append("attempts.jsonl", &attempt.facts))?;
            revise(report, status, &finding.attempts.iter().chain(&late_attempts).collect::<Vec<_>>());
        }
        (report.fix, report.minimized) = (fix, minimized);
        report.regression_test = regression_test.or(report.regression_test.take());
        report.unanswered.extend(unanswered);
        Ok(())
    }

    /// How the sandbox differs from the reporter's machine.
    pub fn drift(&mut self, subject: &Subject, environment: &Environment) {
        if let Some((ledger, text)) = subject.ledger().zip(subject.request.issue.as_ref()) {
            let (pasted, describe) = (issue::pasted_packages(text), &subject.checkout.describe);
            self.report.drift = Sides { report: &self.report, ledger, pasted, environment, describe }.drift();
        }
    }

    /// How the steps ended. An error means that the run leaves no bundle.
    pub fn ending(&mut self, ended: Result<(), Halt>, draft: &Draft) -> Result<(), RunError> {
        let report = &mut self.report;
        match ended {
            Ok(()) => {}
            Err(Halt::Error(error)) => return Err(error),
            Err(Halt::BadInput(problem)) => report.problem = Some(problem),
            Err(Halt::Status(status, problem)) => (report.status, report.problem) = (status, Some(problem)),
        }
        report.notes.extend(record_traffic(&self.traffic, draft, report.problem.as_ref())?);
        Ok(())
    }

    pub fn replayed(&mut self, replay: &Replay) {
        compare_with_recorded(&mut self.report, replay);
    }

    /// The report, without its secrets.
    pub fn close(mut self, draft: &Draft) -> Result<Report, BundleError> {
        self.report.duration_ms = self.started.elapsed().as_millis() as u64;
        draft.redacted(&self.report)
    }

    fn agents_problem(&mut self, problem: Option<Problem>) {
        let unanswered = problem.map(|problem| Unanswered { follow_up: "agent".into(), problem, exit_code: 0 });
        self.report.unanswered.extend(unanswered);
    }

    fn doubt(&mut self, bench: &Bench, Doubt { status, question, obstacle, failure, .. }: Doubt) {
        let report = &mut self.report;
        (report.status, report.failure) = (status, failure.map(Into::into));
        report.questions.extend(question);
        let obstacle = obstacle.filter(|_| status == Status::SetupFailure);
        report.problem = obstacle.and_then(|obstacle| obstructed(&obstacle, bench.lab.settings.setup_network));
    }

    fn finding(&mut self, bench: &Bench, finding: &Finding) -> Result<(), Halt> {
        let report = &mut self.report;
        report.conclude(finding.status, finding.attempts.iter().map(|attempt| attempt.facts.clone()).collect());
        report.attempts.iter().try_for_each(|attempt| bench.lab.recorder.draft.append("attempts.jsonl", attempt))?;
        report.claim = Some(finding.reproducer.claim.describe());
        report.reported = ReportedResults::of(&finding.reproducer.claim);
        report.reproducer = Some(write_reproducer(bench, &finding.reproducer)?);
        if finding.attempts.iter().any(|attempt| attempt.partial_patch) {
            let note = "Some changes to files were too large or could not be read, and are not in the patches.";
            report.notes.push(note.into());
        }
        let Some(telling) = finding.telling() else { return Ok(()) };
        report.failure = telling.failure.clone().map(Into::into);
        report.rule = Some(telling.rule.clone());
        match &telling.obstacle {
            Some(Obstacle::IncompleteSnippet(reason)) if finding.status == Status::InsufficientInformation => {
                let question =
                    format!("The code does not run by itself ({reason}). Could you post a complete example?");
                report.questions.insert(0, question);
            }
            Some(obstacle) if finding.status == Status::SetupFailure => {
                report.problem = obstructed(obstacle, bench.lab.settings.setup_network);
            }
            _ => {}
        }
        Ok(())
    }
}

fn write_reproducer(bench: &Bench<'_>, reproducer: &Reproducer) -> Result<ReproducerFacts, Halt> {
    let draft = bench.lab.recorder.draft;
    let program = reproducer.program(&bench.checkout.tree, bench.lab.settings.timeout());
    let commands: Vec<String> = program.build.iter().chain(&program.run).map(|step| step.line.clone()).collect();
    let mut files = vec![draft.put("reproduction/commands.txt", commands.join("\n") + "\n")?];
    for file in &program.files {
        files.push(draft.put(&format!("reproduction/files/{}", file.path), &file.text)?);
    }
    let language = reproducer.snippet().map(|(language, _)| language.id().to_string());
    let source =
        program.files.first().filter(|_| language.is_some()).map_or(commands.join("\n"), |file| file.text.clone());
    let (origin, place) = (reproducer.origin, reproducer.place.clone());
    Ok(ReproducerFacts { origin, place, language, source, added_lines: program.added_lines, commands, files })
}
