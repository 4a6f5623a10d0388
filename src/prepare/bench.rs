//! A tree that is set up. It does one thing: run steps in a fresh sandbox.

use super::checkout::Checkout;
use super::lab::Lab;
use super::recorder::differences;
use super::seeds::{Seeds, draw_seeds};
use super::vintage::Vintage;
use crate::config::Secrets;
use crate::git::FileChange;
use crate::language::{CommandOutput, Execution, Program};
use crate::report::SetupFacts;
use crate::request::Halt;
use crate::sandbox::{Cache, Image, Job, Layer, Limits, Ran, SandboxError, StepResult, Visit};
use crate::verdict::Ending;

pub struct Bench<'a> {
    pub lab: &'a Lab<'a>,
    pub checkout: Checkout,
    pub layer: Layer,
    /// An attempt's job, without its files and steps.
    pub job: Job,
    pub facts: SetupFacts,
    pub vintage: Vintage,
    /// The key of its build, if that could serve other trees.
    pub(super) sharable_build: Option<String>,
}

/// What a program did. Nothing of it is in the bundle until [`Bench::file`] puts it there.
pub struct Executed {
    pub execution: Execution,
    pub ran: Ran,
    /// To the tree, without the program's own files.
    pub changes: Vec<FileChange>,
    pub seeds: Seeds,
}

/// Where the evidence of one program lies in the bundle.
pub struct Filed {
    pub logs: String,
    pub patch: Option<String>,
}

impl Bench<'_> {
    /// The one that it was set up on.
    pub fn image(&self) -> &Image {
        self.vintage.image.as_ref().map_or(&self.lab.image, |(image, _)| image)
    }

    /// Lets later benches stand on this one's layer, until the lab's footings are withdrawn. Their attempts cannot tell
    /// a file that they wrote from one that differs from this tree.
    pub fn offer_as_footing(&self) {
        if let Some(build) = &self.sharable_build {
            self.lab.footings.offer(build, &self.layer, &self.checkout.tree);
        }
    }

    /// Says that so many programs are about to run, here or on a bench that has the same footing.
    pub fn expect(&self, programs: usize) {
        self.lab.sandbox.expect(&self.layer, &Job { collect: true, ..self.job.clone() }, programs);
    }

    /// Writes the program's files, and runs its steps until one fails. Only the maintainer's own get `secrets`.
    pub async fn run(&self, program: &Program, secrets: Secrets) -> Result<Executed, Halt> {
        let (job, seeds) = self.job_of(program, secrets);
        self.executed(program, self.lab.sandbox.run(&self.layer, &job).await?, seeds)
    }

    /// The same while no other container of this process runs.
    pub async fn run_alone(&self, program: &Program, secrets: Secrets) -> Result<Executed, Halt> {
        let (job, seeds) = self.job_of(program, secrets);
        self.executed(program, self.lab.sandbox.run_alone(&self.layer, &job).await?, seeds)
    }

    /// Writes the program's files, and lets this process's terminal in. Nothing of it is kept, and it gets no secret.
    pub async fn admit(&self, program: &Program, visit: Visit, timeout_seconds: u64) -> Result<Ending, Halt> {
        let (job, _) = self.job_of(program, Secrets::default());
        let (steps, limits) = (vec![Visit::doorstop()], Limits { timeout_seconds, ..job.limits });
        let job = Job { steps, limits, visit: Some(visit), collect: false, ..job };
        let ran = self.lab.sandbox.run(&self.layer, &job).await?;
        Ok(ran.steps.last().map_or(Ending::Exited(1), |last| last.ending))
    }

    /// A job's results, from the cache if it has run on this bench before, and whether it had.
    pub async fn run_once(&self, job: &Job) -> Result<(Vec<StepResult>, bool), Halt> {
        let Lab { sandbox, settings, .. } = self.lab;
        let cache = &sandbox.engine().cache;
        let walls = (job.limits, job.network, &job.gate, job.writable_root);
        let key = Cache::key(&(&self.layer, &job.steps, walls, &settings.config.services));
        if let Some(steps) = cache.result(&key).filter(|_| job.secrets.is_empty()) {
            return Ok((steps, true));
        }
        let steps = sandbox.run(&self.layer, job).await?.steps;
        if !settings.no_cache && job.secrets.is_empty() {
            cache.keep_result(&key, &steps).map_err(SandboxError::from)?;
        }
        Ok((steps, false))
    }

    /// Puts a program's logs and changes into the bundle, under the next label of `phase`.
    pub fn file(&self, phase: &str, Executed { ran, changes, .. }: &Executed) -> Result<Filed, Halt> {
        let recorder = &self.lab.recorder;
        let label = recorder.label(phase);
        recorder.commands(&label, &ran.steps)?;
        if !ran.record.is_empty() {
            recorder.draft.put(&format!("{}/driver.log", label.logs()), &ran.record)?;
        }
        Ok(Filed { logs: label.logs(), patch: recorder.changes(&label, changes)? })
    }

    fn job_of(&self, program: &Program, secrets: Secrets) -> (Job, Seeds) {
        let (steps, seeds) = ([program.build.as_slice(), &program.run].concat(), draw_seeds(self.lab));
        let mut job = Job { files: program.files.clone(), steps, secrets, collect: true, ..self.job.clone() };
        job.environment.extend(seeds.clone());
        (job, seeds)
    }

    fn executed(&self, program: &Program, ran: Ran, seeds: Seeds) -> Result<Executed, Halt> {
        let changes = differences(&self.checkout.tree, &program.files, &ran.changes)?;
        let (build, run) = ran.steps.split_at(program.build.len().min(ran.steps.len()));
        let text_of =
            |change: &FileChange| Some((change.path.clone(), String::from_utf8(change.after.clone()?.content).ok()?));
        let execution = Execution {
            build: build.iter().map(plain_output).collect(),
            run: run.iter().map(plain_output).collect(),
            record: ran.record.clone(),
            written: changes.iter().filter_map(text_of).collect(),
        };
        Ok(Executed { execution, ran, changes, seeds })
    }
}

pub fn plain_output(result: &StepResult) -> CommandOutput {
    let plain = |text: &str| console::strip_ansi_codes(text).into_owned();
    CommandOutput { ending: result.ending, stdout: plain(&result.stdout), stderr: plain(&result.stderr) }
}
