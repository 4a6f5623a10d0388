//! A project with a bug, a report without code, and a stand-in model on a network that leads nowhere else.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, Ran, output_of};

pub const AGENTS: &str = "reproforge-test/agents";
pub const KEY: &str = "sk-dummy-5f0c1d9e7b3a4c68";
pub const REPORT: &str = "# The short form crashes for a job that took no time\n\n\
    Our table of run times dies with `IndexError: list index out of range` when a job finishes in under a second.\n";
pub const SHOWS_THE_BUG: &str = "from timespans import format_span\nformat_span(0, short=True)\n";
pub const RUNS_CLEAN: &str = "from timespans import format_span\nprint(format_span(61))\n";

pub struct Scene {
    pub project: Project,
    /// Of both the stand-in's container and its network.
    name: String,
    model: Child,
    requests: Option<JoinHandle<Vec<Value>>>,
}

pub fn proposal(script: &str) -> Value {
    let summary = "A span of no seconds has no terms.";
    json!({ "summary": summary, "files": { "agent-repro/repro.py": script }, "script": "agent-repro/repro.py" })
}

fn docker(arguments: &[&str]) -> Command {
    let mut command = Command::new("docker");
    command.args(arguments);
    command
}

impl Scene {
    /// The model makes these proposals, one in each round.
    pub fn new(answers: &[Value]) -> Self {
        let name = format!("stand-in-{:08x}", fastrand::u32(..));
        output_of(&mut docker(&["network", "create", "--internal", &name]));
        let mut model = docker(&["run", "--rm", "--name", &name, "--network", &name, PYTHON, "python", "-c"]);
        model.args([include_str!("model.py"), KEY, &json!(answers).to_string()]);
        let mut model = model.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(model.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().as_deref(), Some("ready"));
        let requests = Some(std::thread::spawn(|| lines.map(|line| line.parse().unwrap()).collect()));
        Self { project: Project::copy_of("fixture_repos/python"), name, model, requests }
    }

    /// The binary, with the operator's variables.
    pub fn command(&self) -> Command {
        let mut command = self.project.command();
        command.env("REPROFORGE_SECRET_GRANTS", "OPENAI_API_KEY,ANTHROPIC_API_KEY");
        command.env("OPENAI_API_KEY", KEY).env("ANTHROPIC_API_KEY", KEY).env_remove("REPROFORGE_MODEL");
        command.env("REPROFORGE_MODEL_URL", format!("http://{}:8000/v1", self.name));
        command.env("REPROFORGE_PROXY_NETWORK", &self.name);
        command
    }

    pub fn local(&self, report: &str, arguments: &[&str]) -> Command {
        let path = self.project.outside("report.md");
        fs::write(&path, report).unwrap();
        let mut command = self.command();
        command
            .args(["local", ".", "--json", "--image", PYTHON, "--attempts", "2", "--issue"])
            .arg(path)
            .args(arguments);
        command
    }

    /// All that the model was asked. It ends the model.
    pub fn requests(&mut self) -> Vec<Value> {
        output_of(&mut docker(&["kill", &self.name]));
        self.requests.take().unwrap().join().unwrap()
    }

    /// Looks in the bundle, the archive and the cache.
    pub fn assert_key_is_nowhere(&self) {
        let mut search = Command::new("grep");
        let found = Ran::from(search.args(["-rlF", KEY]).arg(self.project.outside("")).output().unwrap());
        assert_eq!((found.code, found.stdout.as_str()), (1, ""));
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        let _ = docker(&["rm", "--force", &self.name]).output();
        let _ = self.model.wait();
        let _ = docker(&["network", "rm", &self.name]).output();
    }
}

/// The report of a run that must exit with 0.
#[track_caller]
pub fn report_of(command: &mut Command) -> Value {
    let ran = Ran::from(command.output().unwrap());
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
    ran.json()
}

/// The run went on alone, and says why.
#[track_caller]
pub fn assert_left_alone(report: &Value, cause: &str) {
    assert_eq!(report["status"], "insufficient-information", "{report:#}");
    assert!(report["unanswered"][0]["problem"].to_string().contains(cause), "{report:#}");
}
