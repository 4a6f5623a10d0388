//! A signal, or the loss of the engine, at each stage of a run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::sync::{Arc, OnceLock};

use rustix::process::Signal;

use super::forwarder::{Forwarder, Then};
use super::traces::{assert_bundles_whole, attempt, entries, leftovers, running, signal, wait_until};
use crate::support::{Project, Ran, assert_status};

/// The sums keep what a command prints apart from the command itself, which passes the forwarder too.
const CONFIG: &str = "
setup: echo half >/opt/state; echo set-up-$((1 + 1)); sleep 1; echo whole >/opt/state
expect: {exit: 0, stdout_contains: whole}
";
const QUICK: &str = "echo attempt-$((1 + 2)); echo >written-$((2 + 2)); cat /opt/state";
/// Longer than any wait for a container to stop.
const ENDLESS: &str = "echo attempt-$((1 + 2)); sleep 150";

struct Stage {
    name: &'static str,
    /// What passes between the run and the engine up to that moment.
    texts: &'static [&'static str],
    command: &'static str,
    /// Whether the attempt has said all that it has to say.
    is_decided: bool,
}

/// In their order, so that each run finds in the cache whatever the one before it has left there.
const STAGES: [Stage; 10] = {
    const fn stage(name: &'static str, texts: &'static [&'static str], command: &'static str) -> Stage {
        Stage { name, texts, command, is_decided: false }
    }
    [
        stage("looking up the image", &["/images/"], ENDLESS),
        stage("creating a container", &["/containers/create"], ENDLESS),
        stage("starting a container", &["/start"], ENDLESS),
        stage("sending the workspace", &["/archive"], ENDLESS),
        stage("setting up", &["set-up-2"], ENDLESS),
        stage("keeping the set-up", &["/commit"], ENDLESS),
        stage("an attempt", &["attempt-3"], ENDLESS),
        stage("reading its changes", &["written-4"], QUICK),
        Stage { is_decided: true, ..stage("removing its container", &["attempt-3", "DELETE "], QUICK) },
        Stage { is_decided: true, ..stage("cleaning up", &["attempt-3", "/containers/json"], QUICK) },
    ]
};

fn project() -> Project {
    Project::new(&[(".reproforge.yml", CONFIG)])
}

/// Runs up to a stage, where `fault` gets the run's process id. Returns that, and how the run ended.
fn strike(project: &Project, stage: &Stage, fault: impl FnOnce(u32) -> Then + Send + 'static) -> (u32, Ran) {
    let pid = Arc::new(OnceLock::new());
    let known = pid.clone();
    let forwarder = Forwarder::new(stage.texts, move || fault(*known.wait()));
    let child = attempt(project, stage.command).env("DOCKER_HOST", forwarder.host()).spawn().unwrap();
    let pid = *pid.get_or_init(|| child.id());
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(forwarder.has_struck(), "{} was never reached: {}{}", stage.name, ran.stdout, ran.stderr);
    wait_until(&format!("nothing runs on after {}", stage.name), || running(pid).is_empty());
    assert_bundles_whole(project, &project.outside("home"));
    (pid, ran)
}

/// Signals a run that has not yet met the engine.
fn strike_while_reading(project: &Project, sent: Signal) -> Option<i32> {
    let mut child = attempt(project, ENDLESS).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap() == "Reading the project"));
    signal(child.id(), sent);
    child.wait().unwrap().code()
}

/// The next run gets the right verdict from the cache, and sweeps up after these processes.
fn assert_recovers(project: &Project, pids: &[u32]) {
    // A run of another test may be removing the same containers just now.
    wait_until("a later run has swept up", || {
        assert_status(&Ran::from(attempt(project, QUICK).output().unwrap()).json(), "reproduced");
        leftovers(project, pids).is_empty()
    });
    assert_eq!(entries(&project.outside("home/scratch")).len(), 0);
    assert_eq!(entries(&project.path()).len(), 2, "the configuration and the bundle");
}

fn ends_cleanly_at_every_stage(sent: Signal) {
    let project = project();
    assert_eq!(strike_while_reading(&project, sent), Some(128 + sent.as_raw()));
    for stage in &STAGES {
        let (pid, ran) = strike(&project, stage, move |pid| {
            signal(pid, sent);
            Then::PassOn
        });
        assert_eq!(ran.code, 128 + sent.as_raw(), "{}: {}", stage.name, ran.stderr);
        assert_eq!(leftovers(&project, &[pid]), [""; 0], "{}", stage.name);
        assert_eq!(entries(&project.outside("home/scratch")).len() + entries(&project.outside("home/runs")).len(), 0);
    }
    assert_recovers(&project, &[]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn sigint() {
    ends_cleanly_at_every_stage(Signal::INT);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn sigterm() {
    ends_cleanly_at_every_stage(Signal::TERM);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn sighup() {
    let project = project();
    let (pid, ran) = strike(&project, STAGES.iter().find(|stage| stage.name == "an attempt").unwrap(), |pid| {
        signal(pid, Signal::HUP);
        Then::PassOn
    });
    assert_eq!((ran.code, leftovers(&project, &[pid])), (129, Vec::new()), "{}", ran.stderr);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn kill_9() {
    let project = project();
    assert_eq!(strike_while_reading(&project, Signal::KILL), None);
    let kill = |pid| {
        signal(pid, Signal::KILL);
        Then::PassOn
    };
    let pids: Vec<u32> = STAGES.iter().map(|stage| strike(&project, stage, kill).0).collect();

    // A run waits for this lock once its bundle is in the archive, before it puts a copy into the project.
    let turn = File::open(project.path()).unwrap();
    turn.lock().unwrap();
    let mut child = attempt(&project, QUICK).spawn().unwrap();
    wait_until("the run is archived", || !entries(&project.outside("home/runs")).is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    turn.unlock().unwrap();
    assert_bundles_whole(&project, &project.outside("home"));
    // As a kill leaves it a moment later.
    fs::create_dir_all(project.path().join(".reproforge-staging-abc123/new")).unwrap();
    assert_recovers(&project, &pids);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_cut_connection_is_never_a_verdict() {
    let project = project();
    let mut pids = Vec::new();
    for stage in &STAGES {
        for cut in [Then::CutThisConnection, Then::CutAll] {
            let (pid, ran) = strike(&project, stage, move |_| cut);
            let (status, code) = if stage.is_decided { ("reproduced", 0) } else { ("infrastructure-failure", 1) };
            let report = ran.json();
            assert_eq!((&report["status"], ran.code), (&status.into(), code), "{}: {report:#}", stage.name);
            assert_eq!(report["attempts"].as_array().unwrap().len(), usize::from(stage.is_decided));
            pids.push(pid);
        }
    }
    assert_recovers(&project, &pids);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_second_signal_gives_up_on_an_engine_that_has_stalled() {
    let project = Project::new(&[]);
    let (stalled, has_stalled) = std::sync::mpsc::channel();
    let (go_on, may_go_on) = std::sync::mpsc::channel();
    let forwarder = Forwarder::new(&["attempt-3"], move || {
        stalled.send(()).unwrap();
        may_go_on.recv().unwrap_or(Then::CutAll)
    });
    let mut child = attempt(&project, ENDLESS).env("DOCKER_HOST", forwarder.host()).spawn().unwrap();
    has_stalled.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
    wait_until("the run has ended", || {
        signal(child.id(), Signal::INT);
        child.try_wait().unwrap().is_some()
    });
    go_on.send(Then::PassOn).unwrap();
    wait_until("its container has stopped", || running(child.id()).is_empty());
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(ran.code == 130 && ran.stderr.contains("`reproforge clean`, removes what is left"), "{}", ran.stderr);
}
