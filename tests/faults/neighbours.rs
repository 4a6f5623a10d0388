//! Runs that share an engine and a cache.

use std::process::{Child, Stdio};

use super::traces::{Started, assert_bundles_whole, attempt, docker, entries, leftovers, running, wait_until};
use crate::support::{PYTHON, Project, Ran, assert_status};

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn eight_runs_on_one_cold_cache_set_up_once() {
    let config = "setup: head -c 8 /dev/urandom | od -An -tx8 >/opt/made\nexpect: {exit: 3}";
    let project = Project::new(&[(".reproforge.yml", config)]);
    let children: Vec<Child> = (0..8).map(|_| attempt(&project, "cat /opt/made; exit 3").spawn().unwrap()).collect();
    let pids: Vec<u32> = children.iter().map(Child::id).collect();
    let ended: Vec<Ran> = children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect();
    for ran in &ended {
        assert_status(&ran.json(), "reproduced");
        assert_eq!(ran.code, 0, "{}", ran.stderr);
    }
    assert_eq!(ended.iter().filter(|ran| ran.json()["setup"]["checkout"] == "ran").count(), 1);

    let runs = entries(&project.outside("home/runs"));
    let made = runs.iter().map(|run| std::fs::read_to_string(run.join("bundle/logs/attempt-1/1.stdout.log")).unwrap());
    assert_eq!(made.collect::<Vec<_>>(), vec![project.read(".reproforge/logs/attempt-1/1.stdout.log"); 8]);
    assert_bundles_whole(&project, &project.outside("home"));
    assert_eq!(leftovers(&project, &pids), [""; 0]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn containers_that_were_started_for_attempts_which_never_came_are_removed() {
    let project = Project::new(&[("pyproject.toml", "[project]\nname = 'shop'\n"), ("shop.py", "def price(): ...\n")]);
    project.write("../issue.md", "# A price\n\n```python\nimport shop\nshop.price(never_given)\n```\n");
    let mut command = project.command();
    command.args(["local", ".", "--json", "--image", PYTHON, "--issue", "../issue.md"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pid = child.id();
    let report = Ran::from(child.wait_with_output().unwrap()).json();
    assert!(!project.commands("probe").is_empty() && project.commands("attempt").is_empty(), "{report:#}");
    assert_eq!(leftovers(&project, &[pid]), [""; 0]);
}

/// A container and a volume that are named as ours are, and belong to no run of this home.
struct Bystander(String);

impl Drop for Bystander {
    fn drop(&mut self) {
        for kind in ["container", "volume"] {
            let _ = std::process::Command::new("docker").args([kind, "rm", &self.0]).output();
        }
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_sweep_takes_what_a_dead_run_left_and_nothing_else() {
    let project = Project::new(&[("a.txt", "")]);
    let bystander = Bystander(format!("reproforge-bystander-{}", std::process::id()));
    docker(&["volume", "create", &bystander.0]);
    docker(&["create", "--name", &bystander.0, PYTHON, "true"]);
    let sleeping = || {
        // The small limit brings the container that watches the disk after a second.
        let run = Started(attempt(&project, "sleep 600").spawn().unwrap());
        wait_until("it is watched", || running(run.0.id()).len() == 2);
        run
    };
    project.write(".reproforge.yml", "sandbox: {limits: {disk_mb: 16}}");
    assert_status(&Ran::from(attempt(&project, "true").output().unwrap()).json(), "not-reproduced");
    let (live, dead) = (sleeping(), sleeping());
    let (live_pid, dead_pid) = (live.0.id(), dead.0.id());
    // Another home keeps this from an earlier process with the same id.
    let elsewhere = Bystander(format!("{}-elsewhere", bystander.0));
    let (owner, created) = (format!("owner=elsewhere {live_pid} x"), format!("created={}", project.created - 1));
    let [store, owner, created] = ["store=other", &owner, &created].map(|label| format!("--label=reproforge.{label}"));
    docker(&["volume", "create", &store, &owner, &created, &elsewhere.0]);
    let before = leftovers(&project, &[live_pid]);
    drop(dead);

    // With no room in the cache, it would take the layers from under the live run if it could.
    wait_until("the next run has swept up", || {
        attempt(&project, "true").env("REPROFORGE_CACHE_MB", "0").output().unwrap();
        leftovers(&project, &[dead_pid]).is_empty()
    });
    assert_eq!((leftovers(&project, &[live_pid]), running(live_pid).len()), (before, 2));
    assert_eq!(entries(&project.outside("home/scratch")).len(), 1);
    assert_eq!(Ran::from(attempt(&project, "true").output().unwrap()).json()["setup"]["checkout"], "cached");

    drop(live);
    wait_until("all is clean", || project.run(&["clean"]).code == 0 && leftovers(&project, &[live_pid]).is_empty());
    docker(&["container", "inspect", &bystander.0]);
    docker(&["volume", "inspect", &bystander.0, &elsewhere.0]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_time_out_among_others_is_confirmed_alone() {
    let project = Project::new(&[]);
    for (jobs, crowded) in [("2", 1), ("1", 0)] {
        let report =
            project.local(PYTHON, &["--attempts", "2", "--jobs", jobs, "--timeout", "1", "--command", "sleep 600"]);
        assert_eq!(report["failure"]["kind"], "timeout");
        assert_eq!((project.commands("crowded").len(), project.commands("attempt").len()), (crowded, 2));
    }
}
