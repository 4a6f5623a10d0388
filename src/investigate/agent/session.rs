//! Runs an agent once, in a container whose only way out is the proxy that holds the key.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Agent, MODEL_VARIABLE};
use crate::config::{Network, Step};
use crate::harness::{self, Adapter, Event, MAX_PROPOSAL_BYTES, Summary, Task, Transcript};
use crate::language::{RECORD_VARIABLE, REPRODUCER_DIR, TextFile};
use crate::prepare::Gates;
use crate::proxy::{MODEL_URL, PLACEHOLDER_KEY, RELAY_URL, Refusal, Ruling};
use crate::report::{Problem, one_line};
use crate::sandbox::{Job, Layer, Limits, Listener, Ran, Sandbox, SandboxError, StepResult, Tap};
use crate::verdict::Ending;

/// For reading the answer, after the agent's own time.
const SPARE_SECONDS: u64 = 60;
const MIN_MEMORY_MB: u64 = 4096;
const MIN_PIDS: u64 = 1024;
const MAX_CAUSE_CHARS: usize = 300;

pub struct Ask<'a> {
    pub prompt: &'a str,
    pub gates: &'a Gates,
    /// The files to show to an agent that cannot look around.
    pub shown: &'a [String],
    pub answer_file: Option<&'a str>,
    /// What earlier rounds have used of the limits.
    pub turns_spent: u64,
    pub usd_spent: f64,
}

pub struct Session {
    /// Its record is the answer file.
    pub ran: Ran,
    pub summary: Summary,
    pub events: Vec<Event>,
    pub events_left_out: u64,
    pub turns: u64,
    /// Why the agent did not finish.
    pub problem: Option<Problem>,
}

struct Meter {
    transcript: Transcript,
    turns_left: u64,
    usd_left: f64,
}

impl Meter {
    fn is_over_cost(&self) -> bool {
        self.transcript.summary.usage.usd.is_some_and(|usd| usd >= self.usd_left)
    }
}

impl Listener for Meter {
    fn hear(&mut self, bytes: &[u8]) {
        self.transcript.push(bytes);
    }

    fn has_had_enough(&self) -> bool {
        // Aider tells its cost before it writes its files, and an agent that is done costs no more.
        self.transcript.is_flooded() || (self.is_over_cost() && self.transcript.summary.end.is_none())
    }
}

fn turns(ran: &Ran) -> u64 {
    ran.traffic.iter().filter(|decision| matches!(decision.ruling, Ruling::Relayed { .. })).count() as u64
}

pub fn of_sandbox(error: SandboxError) -> Problem {
    let next_step = match error {
        SandboxError::Pull { .. } => "Check the name that --harness-image or `harness.image` gives.",
        _ => error.next_step(),
    };
    Problem::new(format!("The agent could not be started. {error}"), next_step)
}

pub fn missing(name: &str, adapter: &Adapter) -> Problem {
    Problem::new(
        format!("{name} is not installed in the image: it has no `{}` that starts.", adapter.binary),
        format!("Name an image that has it with --harness-image. It is installed by: {}", adapter.install),
    )
}

impl Agent {
    /// `base` gives the environment and the prelude. It holds no secret.
    pub async fn ask(&self, sandbox: &Sandbox, layer: &Layer, base: &Job, ask: Ask<'_>) -> Result<Session, Problem> {
        let task = Task {
            provider: self.provider,
            url: RELAY_URL,
            key: PLACEHOLDER_KEY,
            model: &self.model,
            max_turns: self.max_turns.saturating_sub(ask.turns_spent),
            max_cost_usd: self.max_cost_usd - ask.usd_spent,
            seconds: self.seconds,
            extra_args: &self.extra_args,
            shown: ask.shown,
            answer_file: ask.answer_file,
        };
        let (turns_left, usd_left) = (task.max_turns, task.max_cost_usd);
        let meter = Arc::new(Mutex::new(Meter { transcript: Transcript::new(self.adapter), turns_left, usd_left }));
        let job = Job {
            network: Network::Allowlist,
            gate: ask.gates.for_agent(self.relay(task.max_turns)?),
            tap: Some(Tap(meter.clone())),
            ..self.job(base, &task, ask.prompt)
        };
        let ran = sandbox.run(layer, &job).await.map_err(of_sandbox)?;

        let mut meter = meter.lock().unwrap_or_else(PoisonError::into_inner);
        meter.transcript.end_line();
        let problem = ran.steps.first().and_then(|step| self.problem(step, &ran, &meter));
        let Transcript { summary, events, events_left_out, .. } = &mut meter.transcript;
        let (summary, events) = (std::mem::take(summary), std::mem::take(events));
        Ok(Session { turns: turns(&ran), ran, summary, events, events_left_out: *events_left_out, problem })
    }

    fn job(&self, base: &Job, task: &Task, prompt: &str) -> Job {
        let prompt = TextFile { path: format!("{REPRODUCER_DIR}/prompt.md"), text: prompt.into() };
        let start = format!(
            "{} && rm -rf {} || exit\n{}",
            harness::removal_of_start_up_files(),
            harness::PROPOSAL_FILE,
            self.adapter.script(task, &prompt.path)
        );
        let start = Step::new(start).purpose(format!("run {}", self.harness.name));
        // One byte more shows that it is too long.
        let read =
            |path| format!("[ ! -f {path} ] || head -c {} {path} >\"${RECORD_VARIABLE}\"", MAX_PROPOSAL_BYTES + 1);
        let read = task.answer_file.map(|path| Step::new(read(path)).purpose("read the proposal"));
        Job {
            files: vec![prompt],
            collect: read.is_some(),
            steps: [start.timeout(Duration::from_secs(self.seconds))].into_iter().chain(read).collect(),
            keep_going: true,
            prelude: format!("{}\n{}", self.adapter.locate(), base.prelude),
            writable_root: false,
            limits: Limits {
                timeout_seconds: self.seconds + SPARE_SECONDS,
                memory_mb: base.limits.memory_mb.max(MIN_MEMORY_MB),
                pids: base.limits.pids.max(MIN_PIDS),
                ..base.limits
            },
            ..base.clone()
        }
    }

    /// What we saw ourselves comes before what the agent says.
    fn problem(&self, step: &StepResult, ran: &Ran, meter: &Meter) -> Option<Problem> {
        let (name, summary) = (self.harness.name, &meter.transcript.summary);
        let problem = |what: String, next_step: String| Some(Problem::new(format!("{name} {what}."), next_step));
        let look = || "Its output is under logs/ in the bundle.".to_owned();
        if meter.transcript.is_flooded() {
            return problem("flooded its output and was stopped".into(), look());
        }
        let failure = match step.ending {
            Ending::Exited(code) => summary.failure(code, &step.stderr)?,
            Ending::OutOfMemory => {
                return problem("ran out of memory".into(), "Raise `sandbox.limits.memory_mb`.".into());
            }
            Ending::OutOfDisk => return problem("filled its disk".into(), "Raise `sandbox.limits.disk_mb`.".into()),
            Ending::TimedOut => String::new(),
        };
        let rulings = || ran.traffic.iter().rev().map(|decision| &decision.ruling);
        let last_try = rulings().find(|ruling| matches!(ruling, Ruling::Relayed { .. } | Ruling::Unreachable { .. }));
        let was_refused = |reason| rulings().any(|ruling| *ruling == Ruling::Refused { reason });
        let key = self.provider.key_variable();
        // An agent with a cap of its own stops before the proxy has to refuse.
        let is_at_cap = turns(ran) >= meter.turns_left;
        match (last_try, step.ending) {
            (Some(Ruling::Relayed { status: status @ (401 | 403), .. }), _) => {
                problem(format!("was refused by the model's API with a {status}"), format!("Check {key}."))
            }
            (Some(Ruling::Unreachable { cause }), _) => {
                problem(format!("could not reach the model's API ({cause})"), format!("Check {MODEL_URL}."))
            }
            _ if is_at_cap => Some(self.out_of_turns()),
            _ if was_refused(Refusal::OtherModel) => problem(
                format!("asked for another model than {}", self.model),
                format!("Give the model's full name in {MODEL_VARIABLE}, not an alias."),
            ),
            _ if was_refused(Refusal::UnencryptedKey) => {
                problem("would have had its key sent unencrypted".into(), format!("Use https in {MODEL_URL}."))
            }
            _ if meter.is_over_cost() => Some(self.out_of_money()),
            (_, Ending::TimedOut) => problem(
                format!("timed out after {} seconds and was stopped", self.seconds),
                "Raise --timeout, or `harness.timeout_seconds`.".into(),
            ),
            (None, Ending::Exited(126 | 127)) => Some(missing(name, self.adapter)),
            _ => problem(
                format!("failed ({})", one_line(&failure, MAX_CAUSE_CHARS)),
                format!("Check its version, and {MODEL_VARIABLE}. {}", look()),
            ),
        }
    }

    pub(super) fn out_of_turns(&self) -> Problem {
        let message = format!("{} reached its limit of {} turns.", self.harness.name, self.max_turns);
        Problem::new(message, "Raise `harness.max_turns`.")
    }

    pub(super) fn out_of_money(&self) -> Problem {
        let message = format!("{} reached its cost limit of ${}.", self.harness.name, self.max_cost_usd);
        Problem::new(message, "Raise `harness.max_cost_usd`.")
    }
}
