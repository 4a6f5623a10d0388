//! Starts runs, and looks for what they leave behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{PYTHON, Project, output_of};

pub fn docker(arguments: &[&str]) -> String {
    output_of(Command::new("docker").args(arguments))
}

/// One attempt of a shell line, with its output piped.
pub fn attempt(project: &Project, line: &str) -> Command {
    let mut command = project.command();
    command.args(["local", ".", "--json", "--attempts", "1", "--image", PYTHON, "--command", line]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

/// Kills a run that a failing test would leave behind.
pub struct Started(pub Child);

impl Drop for Started {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never came true that {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// The names of what one of the engine's lists holds of these processes. The system gives an id out again, so what was
/// made before `since` is an earlier process's.
fn owned(list: &[&str], name: &str, pids: &[u32], since: i64) -> Vec<String> {
    let format = format!("{{{{.{name}}}}} {{{{.Label \"reproforge.created\"}}}} {{{{.Label \"reproforge.owner\"}}}}");
    let listed = docker(&[list, &["--filter", "label=reproforge.owner", "--format", &format]].concat());
    let name_if_ours = |line: &str| {
        let (name, labels) = line.split_once(' ')?;
        let is_recent = labels.split(' ').next()?.parse::<i64>().ok()? >= since;
        (is_recent && pids.iter().any(|pid| labels.contains(&format!(" {pid} ")))).then(|| name.to_owned())
    };
    listed.lines().filter_map(name_if_ours).collect()
}

pub fn running(pid: u32) -> Vec<String> {
    owned(&["ps"], "Names", &[pid], 0)
}

/// The containers and volumes of these processes that the project's cache does not name.
pub fn leftovers(project: &Project, pids: &[u32]) -> Vec<String> {
    let index: String = entries(&project.outside("home/cache/layers")).iter().flat_map(fs::read_to_string).collect();
    let lists = [(["ps", "-a"], "Names"), (["volume", "ls"], "Name")];
    let mut all = lists.map(|(list, name)| owned(&list, name, pids, project.created)).concat();
    all.retain(|name| !index.contains(name));
    all
}

/// Each bundle in the archive, and the project's if there is one, has all its files unchanged.
pub fn assert_bundles_whole(project: &Project, home: &Path) {
    let archived = entries(&home.join("runs")).into_iter().map(|run| run.join("bundle"));
    for bundle in archived.chain(Some(project.path().join(".reproforge")).filter(|bundle| bundle.exists())) {
        let checked = output_of(Command::new("sha256sum").args(["-c", "SHA256SUMS"]).current_dir(&bundle));
        assert!(checked.contains("report.json: OK"), "{}: {checked}", bundle.display());
    }
}
