//! Reproducers that take all they can get, under small limits.

use serde_json::Value;

use super::traces::{attempt, leftovers};
use crate::support::{Project, Ran, assert_status};

/// The report of a run that must leave nothing on the engine.
fn run(project: &Project, line: &str, more: &[&str]) -> Value {
    let child = attempt(project, line).args(more).spawn().unwrap();
    let pid = child.id();
    let report = Ran::from(child.wait_with_output().unwrap()).json();
    assert_eq!(leftovers(project, &[pid]), [""; 0]);
    report
}

fn limited() -> Project {
    let limits = "sandbox: {limits: {memory_mb: 64, cpus: 0.5, pids: 24, disk_mb: 16, timeout_seconds: 90}}";
    Project::new(&[(".reproforge.yml", limits)])
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_fork_bomb_is_held_to_its_processes_and_its_time() {
    let project = limited();
    // Unlike a shell's, its processes go on when a fork fails.
    let bomb = "python -c 'import os, time\nfor _ in range(3000):\n try: os.fork()\n except OSError: time.sleep(0.1)'";
    let report = run(&project, bomb, &["--timeout", "4"]);
    assert_eq!(report["failure"]["kind"], "timeout", "{report:#}");

    // One that is left behind takes the processes that the next command would need.
    let report = run(&project, &format!("{bomb} & exec sleep 4"), &["--command", "/bin/true; /bin/true"]);
    assert_eq!(report["attempts"].as_array().unwrap().len(), 1, "{report:#}");
    assert_eq!(project.commands("attempt")[0]["exit_code"], 0);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_memory_hog_is_killed_and_is_not_the_reported_bug() {
    let project = limited();
    let hog = "python -c 'kept = [b\"a\" * 2**20 for _ in range(256)]'";
    assert_eq!(run(&project, hog, &[])["failure"]["kind"], "resource-failure");
    assert_eq!(project.commands("attempt")[0]["out_of_memory"], true);
    // Its parent may turn the kill into an ordinary exit.
    assert_eq!(run(&project, &format!("{hog} || exit 1"), &[])["failure"]["kind"], "resource-failure");

    let issue = project.outside("issue.md");
    std::fs::write(&issue, "# It crashes\n\nLoading a file raises `KeyError: 'a'`.\n").unwrap();
    assert_status(&run(&project, hog, &["--issue", issue.to_str().unwrap()]), "inconclusive");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_disk_filler_is_stopped_whether_it_writes_one_file_or_many() {
    let project = limited();
    let one = run(&project, "head -c 64000000 /dev/zero >big", &[]);
    assert_eq!((&one["failure"]["kind"], &one["failure"]["type"]), (&"resource-failure".into(), &"SIGXFSZ".into()));

    // It first kills all that could watch it from inside.
    let many = "kill -9 -1; echo begun; for n in $(seq 16); do head -c 4000000 /dev/zero >part$n; done; sleep 600";
    let report = run(&project, many, &[]);
    assert_eq!(report["failure"]["kind"], "resource-failure", "{report:#}");
    assert_eq!(project.commands("attempt")[0]["out_of_disk"], true);
    assert_eq!(project.read(".reproforge/logs/attempt-1/1.stdout.log"), "begun\n");

    assert_status(&run(&project, "head -c 8000000 /dev/zero >small; sleep 3", &[]), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_child_that_holds_the_pipes_open_delays_nothing() {
    let project = limited();
    let child = "setsid sh -c 'trap \"\" HUP TERM; while :; do echo noise; echo noise >&2; sleep 0.1; done' &";
    let report = run(&project, &format!("{child} echo done >result; exit 3"), &[]);
    assert_eq!(report["attempts"][0]["exit_code"], 3, "{report:#}");
    assert_eq!(project.read(".reproforge/artifacts/attempt-1/result"), "done\n");
}

/// Scripts end their servers this way. What ends a command on time, and the container with its run, must outlive it.
#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_command_that_signals_its_whole_group_still_ends_on_time_with_its_changes() {
    let project = limited();
    let report = run(&project, "trap '' TERM; kill 0; echo >begun; sleep 600", &["--timeout", "2"]);
    assert_eq!(report["failure"]["kind"], "timeout");
    assert!(report["attempts"][0]["patch"].is_string(), "{report:#}");
}
