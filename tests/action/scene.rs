//! A repository with a bug and an issue about it, and a runner to start the Action in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fake_github::{BOT, FakeGitHub, MAINTAINER, Repo, TOKEN, runtime_token, user};
use crate::support::{has_own_cache, share_cache};

pub const NUMBER: u64 = 42;
pub const IMAGE: &str = "reproforge-test/python";
/// A report with nothing to run, which gets its verdict with no sandbox.
pub const VAGUE: &str = "It crashes with an error whenever I format a span.";
const HOME: &str = "home/.reproforge";

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fixture(file: &str) -> String {
    fs::read_to_string(project_path("fixture_repos/python").join(file)).unwrap()
}

pub struct Scene {
    pub github: FakeGitHub,
    pub repo: Repo,
    pub commit: String,
    pub folder: TempDir,
}

impl Scene {
    /// The Python fixture, without its configuration, and its report.
    pub fn new() -> Self {
        let github = FakeGitHub::start();
        let repo = github.repo("octo-org/octo-repo");
        let source = project_path("fixture_repos/python");
        repo.git(&["--work-tree", source.to_str().unwrap(), "add", "src", "pyproject.toml", "repro.py"]);
        repo.git(&["checkout-index", "--all"]);
        let commit = repo.commit(&[]);

        let report = fixture("issue.md");
        let (title, body) = report.strip_prefix("# ").unwrap().split_once("\n\n").unwrap();
        repo.issue(NUMBER, |issue| {
            (issue.title, issue.body) = (title.into(), Some(body.into()));
            issue.labels.push(("repro".into(), MAINTAINER.into()));
        });
        let folder = TempDir::new().unwrap();
        for name in ["workspace", "file_commands", "workflow", "home"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self { github, repo, commit, folder }
    }

    /// For a test that does not care whether set-up ran or was cached.
    pub fn warm() -> Self {
        let scene = Self::new();
        share_cache(&scene.path(HOME));
        scene
    }

    pub fn vague() -> Self {
        let scene = Self::new();
        scene.set_body(VAGUE);
        scene
    }

    pub fn set_body(&self, body: &str) {
        self.repo.issue(NUMBER, |issue| issue.body = Some(body.into()));
    }

    pub fn fix(&self) -> String {
        self.repo.git(&["apply", "--index", project_path("fixture_repos/python/fix.patch").to_str().unwrap()]);
        self.repo.commit(&[])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn comments(&self) -> Vec<String> {
        self.repo.comments_by(NUMBER, BOT)
    }

    /// A sample event, with the issue as it stands now.
    pub fn event(&self, sample: &str) -> Step<'_> {
        let text = fs::read_to_string(project_path(&format!("tests/payloads/{sample}.json"))).unwrap();
        let mut payload: Value = serde_json::from_str(&text).unwrap();
        if payload.get("issue").is_some() {
            let issue = self.github.state().issue_json(&(self.repo.name.clone(), NUMBER));
            payload["issue"].as_object_mut().unwrap().extend(issue.as_object().unwrap().clone());
        }
        let variables = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", sample.split('.').next().unwrap()),
            ("GITHUB_REPOSITORY", &self.repo.name),
            ("GITHUB_SHA", &self.commit),
            ("GITHUB_RUN_ID", "7"),
            ("GITHUB_SERVER_URL", &self.github.url()),
            ("GITHUB_API_URL", &self.github.api_url()),
            ("ACTIONS_RESULTS_URL", &format!("{}/", self.github.url())),
            ("ACTIONS_RUNTIME_TOKEN", &runtime_token()),
        ];
        let mut step = Step { scene: self, payload, variables: variables.map(|(k, v)| (k.into(), v.into())).into() };
        // The runner passes every input that is declared, set or not.
        for name in manifest()["inputs"].as_object().unwrap().keys() {
            step = step.input(name, "");
        }
        step.input("github-token", TOKEN).input("post-comment", "true").input("image", IMAGE)
    }

    pub fn labeled(&self) -> Step<'_> {
        self.event("issues.labeled").set("/label/name", json!("repro"))
    }

    pub fn commented(&self, login: &str, body: &str) -> Step<'_> {
        let comment = self.repo.comment(NUMBER, login, body);
        self.event("issue_comment.created.issue").set("/comment", comment).set("/sender", user(login))
    }

    /// The binary, with nothing of this machine's environment but its Docker engine.
    pub fn binary(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reproforge"));
        command.env_clear().envs(std::env::vars().filter(|(name, _)| name.starts_with("DOCKER_")));
        command.env("HOME", self.path("home")).current_dir(self.path("workspace"));
        command
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if has_own_cache(&self.path(HOME)) {
            let _ = self.binary().arg("clean").output();
        }
    }
}

pub fn manifest() -> Value {
    serde_yaml::from_str(&fs::read_to_string(project_path("action.yml")).unwrap()).unwrap()
}

pub struct Step<'a> {
    pub scene: &'a Scene,
    pub payload: Value,
    pub variables: BTreeMap<String, String>,
}

impl Step<'_> {
    pub fn set(mut self, pointer: &str, value: Value) -> Self {
        *pointer.split('/').skip(1).fold(&mut self.payload, |parent, key| &mut parent[key]) = value;
        self
    }

    pub fn input(self, name: &str, value: &str) -> Self {
        self.variable(&format!("INPUT_{}", name.to_uppercase()), value)
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Writes the runner's files, and names them as they are seen from under `root`.
    pub fn lay_out(mut self, root: &Path) -> Self {
        let files = [
            ("GITHUB_EVENT_PATH", "workflow/event.json", self.payload.to_string()),
            ("GITHUB_OUTPUT", "file_commands/output", String::new()),
            ("GITHUB_STEP_SUMMARY", "file_commands/summary", String::new()),
        ];
        for (name, file, text) in files {
            fs::write(self.scene.path(file), text).unwrap();
            self = self.variable(name, root.join(file).to_str().unwrap());
        }
        self.variable("GITHUB_WORKSPACE", root.join("workspace").to_str().unwrap())
    }

    pub fn run(self) -> Ended {
        let scene = self.scene;
        Ended::read(scene, scene.binary().envs(self.lay_out(scene.folder.path()).variables).output().unwrap())
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub log: String,
    pub summary: String,
    pub outputs: BTreeMap<String, String>,
}

impl Ended {
    pub fn read(scene: &Scene, output: Output) -> Self {
        let read = |name| fs::read_to_string(scene.path("file_commands").join(name)).unwrap();
        let pair = |line: &str| line.split_once('=').map(|(name, value)| (name.into(), value.into())).unwrap();
        Self {
            code: output.status.code(),
            log: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            summary: read("summary"),
            outputs: read("output").lines().map(pair).collect(),
        }
    }

    #[track_caller]
    pub fn gave(self, status: &str) -> Self {
        let code = Some(i32::from(status.ends_with("-failure")));
        assert_eq!((self.outputs.get("status").map(String::as_str), self.code), (Some(status), code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn skipped(self, reason: &str) {
        assert!(self.code == Some(0) && self.outputs.is_empty() && self.log.contains(reason), "{self:#?}");
    }

    #[track_caller]
    pub fn refused(self, reason: &str) {
        let is_reason = |line: &str| line.starts_with("::error") && line.contains(reason);
        assert!(self.code == Some(2) && self.log.lines().any(is_reason), "{self:#?}");
    }

    #[track_caller]
    pub fn warned(self, text: &str) -> Self {
        assert!(self.log.lines().any(|line| line.starts_with("::warning") && line.contains(text)), "{self:#?}");
        self
    }
}

/// The `report.json` in a bundle's zip.
pub fn report_in(zip: &[u8]) -> Value {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    serde_json::from_reader(archive.by_name("report.json").unwrap()).unwrap()
}
