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

/// The names of what one of the engine's lists holds of these processes.
fn owned(list: &[&str], name: &str, pids: &[u32]) -> Vec<String> {
    let format = format!("{{{{.{name}}}}} {{{{.Label \"reproforge.owner\"}}}}");
    let listed = docker(&[list, &["--filter", "label=reproforge.owner", "--format", &format]].concat());
    let ours = listed.lines().filter(|line| pids.iter().any(|pid| line.contains(&format!(" {pid} "))));
    ours.filter_map(|line| line.split(' ').next()).map(Into::into).collect()
}

pub fn running(pid: u32) -> Vec<String> {
    owned(&["ps"], "Names", &[pid])
}

/// The containers and volumes of these processes that the project's cache does not name.
pub fn leftovers(project: &Project, pids: &[u32]) -> Vec<String> {
    let index: String = entries(&project.outside("home/cache/layers")).iter().flat_map(fs::read_to_string).collect();
    let mut all = [owned(&["ps", "-a"], "Names", pids), owned(&["volume", "ls"], "Name", pids)].concat();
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
