//! Runs the real binary on a project in a temporary folder, with an archive of its own. Its cache is its own too,
//! unless it is made `warm`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const PYTHON: &str = "reproforge-test/python";
pub const NODE: &str = "reproforge-test/node";
pub const RUST: &str = "reproforge-test/rust";
pub const GO: &str = "reproforge-test/go";
/// A JDK with Maven, and GCC with CMake.
pub const COMPILERS: &str = "reproforge-test/compilers";

pub struct Project {
    root: tempfile::TempDir,
    /// In seconds since 1970, as the labels on the engine count.
    pub created: i64,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A path in this repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs a program that must succeed, and returns its output.
pub fn output_of(command: &mut Command) -> String {
    let ran = Ran::from(command.output().unwrap());
    assert_eq!(ran.code, 0, "{command:?}: {}{}", ran.stdout, ran.stderr);
    ran.stdout.trim().into()
}

/// Gives `home` the cache that tests share. `tests/run.sh` empties it before and after them.
pub fn share_cache(home: &Path) {
    let shared = in_repository("target/test-home/cache");
    fs::create_dir_all(&shared).and_then(|()| fs::create_dir_all(home)).unwrap();
    std::os::unix::fs::symlink(shared, home.join("cache")).unwrap();
}

/// Whether `home` has something on the engine that nothing else will clean.
pub fn has_own_cache(home: &Path) -> bool {
    home.join("cache").symlink_metadata().is_ok_and(|cache| cache.is_dir())
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { root: tempfile::tempdir().unwrap(), created: jiff::Timestamp::now().as_second() };
        fs::create_dir(project.path()).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::new(&[]);
        output_of(Command::new("cp").arg("-R").arg(in_repository(folder).join(".")).arg(project.path()));
        project
    }

    /// For a test that does not care whether set-up ran or was cached, and neither reads nor cleans the cache.
    pub fn warm(self) -> Self {
        share_cache(&self.outside("home"));
        self
    }

    /// A path beside the project.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    pub fn path(&self) -> PathBuf {
        self.outside("project")
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        output_of(Command::new("git").args(identity).args(arguments).current_dir(self.path()))
    }

    /// Commits all files, in a new repository if need be, and returns the commit's id.
    pub fn commit(&self) -> String {
        if !self.path().join(".git").exists() {
            self.git(&["init", "-q", "-b", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "A change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// The binary, in the project's folder.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reproforge"));
        command.current_dir(self.path()).env("REPROFORGE_HOME", self.outside("home"));
        command.env_remove("GITHUB_ACTIONS").env_remove("REPROFORGE_LOG").env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command().args(arguments).output().unwrap().into()
    }

    /// The report of `local . --image IMAGE`.
    pub fn local(&self, image: &str, arguments: &[&str]) -> Value {
        self.run(&[&["local", ".", "--json", "--image", image], arguments].concat()).json()
    }

    /// The report of a run on this text of a bug report.
    pub fn reproduce(&self, image: &str, issue: &str, arguments: &[&str]) -> Value {
        let path = self.outside("issue.md");
        fs::write(&path, issue).unwrap();
        self.local(image, &[&["--issue", path.to_str().unwrap()], arguments].concat())
    }

    /// The lines of the last bundle's `commands.jsonl` that belong to a phase.
    pub fn commands(&self, phase: &str) -> Vec<Value> {
        let lines = self.read(".reproforge/commands.jsonl");
        let commands = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        commands.filter(|command| command["phase"] == phase).collect()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if has_own_cache(&self.outside("home")) {
            let _ = self.command().arg("clean").output();
        }
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("exit {}: {}{}", self.code, self.stdout, self.stderr))
    }
}

/// Fails with the whole report, which says why.
#[track_caller]
pub fn assert_status(report: &Value, status: &str) {
    assert_eq!(report["status"], status, "{report:#}");
}
