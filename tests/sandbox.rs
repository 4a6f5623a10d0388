//! The sandbox's walls, limits and clean-up, on the real engine.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::{PYTHON, Project, Ran, assert_status, output_of};

fn once(project: &Project, line: &str) -> Value {
    project.local(PYTHON, &["--attempts", "1", "--command", line])
}

fn docker(arguments: &[&str]) -> String {
    output_of(Command::new("docker").args(arguments))
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_attempt_is_locked_down() {
    let project = Project::new(&[("a.txt", ""), (".gitignore", "ignored\n"), ("ignored", "")]).warm();
    std::fs::write(project.outside("host-file"), "private").unwrap();
    std::os::unix::fs::symlink(project.outside("host-file"), project.path().join("link")).unwrap();
    project.commit();
    let checks = [
        "grep -q '^CapEff:[[:space:]]*0*$' /proc/self/status",
        "grep -q '^NoNewPrivs:[[:space:]]*1' /proc/self/status",
        "! touch /usr/x 2>/dev/null",
        "[ $(grep -c : /proc/net/dev) = $(grep -cE '(lo|tunl0|sit0):' /proc/net/dev) ]",
        "[ -z \"$FROM_THE_HOST\" ]",
        "[ -f a.txt ] && [ ! -e .git ] && [ ! -e ignored ] && [ -L link ] && [ ! -e link ]",
        "[ ! -e /var/run/docker.sock ]",
        "cp /bin/true /tmp/t && /tmp/t && cp /bin/true ~/t && ~/t",
        "python -c 'import socket; assert socket.gethostbyname(\"localhost\") == \"127.0.0.1\"'",
        "! read -r line",
    ];
    let mut command = project.command();
    command.env("FROM_THE_HOST", "1").args(["local", ".", "--json", "--attempts", "1", "--image", PYTHON]);
    let ran = Ran::from(command.args(checks.iter().flat_map(|check| ["--command", check])).output().unwrap());
    let commands = project.commands("attempt");
    assert_eq!(
        commands.iter().filter(|command| command["exit_code"] == 0).count(),
        checks.len(),
        "{:#}",
        commands[commands.len() - 1]
    );
    assert_status(&ran.json(), "not-reproduced");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn attempts_share_nothing_and_their_changes_are_a_patch_with_overlays_and_without() {
    let files = [("edited.txt", "a\n"), ("gone.txt", "b\n"), ("redone/old.txt", "c\n"), ("kept/same.txt", "d\n")];
    let line = "[ ! -e new.txt ] && [ ! -e /tmp/seen ] && [ ! -e ~/seen ] && touch /tmp/seen ~/seen kept/same.txt && \
                echo new >new.txt && echo more >>edited.txt && rm -r gone.txt redone && mkdir redone && echo e >redone/e.txt";
    for mode in ["overlay", "copy"] {
        let project = Project::new(&files);
        project.commit();
        let mut command = project.command();
        command.env("REPROFORGE_WORKSPACE", mode).args(["local", ".", "--json", "--jobs", "1", "--image", PYTHON]);
        let report = Ran::from(command.args(["--command", line]).output().unwrap()).json();
        assert_status(&report, "not-reproduced");
        assert!(project.read(".reproforge/environment.json").contains(&format!("\"workspace\": \"{mode}\"")));
        assert_eq!(project.read(".reproforge/artifacts/attempt-3/new.txt"), "new\n");
        project.git(&[
            "apply",
            "--index",
            &format!(".reproforge/{}", report["attempts"][2]["patch"].as_str().unwrap()),
        ]);
        let changed = project.git(&["status", "--porcelain", "--no-renames"]);
        assert_eq!(changed, "M  edited.txt\nD  gone.txt\nA  new.txt\nA  redone/e.txt\nD  redone/old.txt", "{mode}");
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn signals_and_limits_end_an_attempt_and_are_named() {
    let project =
        Project::new(&[(".reproforge.yml", "sandbox: {limits: {memory_mb: 64, pids: 32, timeout_seconds: 5}}")]).warm();
    for (line, kind, code) in [
        ("kill -ABRT $$", "crash", 134),
        ("echo begun >begun.txt; sleep 600", "timeout", 124),
        ("python -c 'x = b\"a\" * 10**9'", "resource-failure", 137),
        ("sleep 600 & exit 3", "non-zero-exit", 3),
        ("for i in $(seq 100); do sleep 600 & done", "non-zero-exit", 2),
    ] {
        let report = once(&project, line);
        assert_eq!(
            (&report["failure"]["kind"], &report["attempts"][0]["exit_code"]),
            (&kind.into(), &code.into()),
            "{report:#}"
        );
        assert_eq!(report["attempts"][0]["patch"].is_string(), kind == "timeout");
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_flood_of_output_is_cut_and_the_failure_at_its_end_is_seen() {
    let project =
        Project::new(&[("shop.py", "import sys\nsys.stderr.write('noise\\n' * 3_000_000)\n{}['a']\n")]).warm();
    assert_eq!(once(&project, "python shop.py")["failure"]["type"], "KeyError");
    assert!(project.read(".reproforge/logs/attempt-1/1.stderr.log").len() < 600_000);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_missing_image_is_an_infrastructure_failure_with_a_next_step() {
    // A registry of our own that refuses every connection, so that nothing is asked of a real one.
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let ran = Project::new(&[]).run(&["local", ".", "--command", "true", "--image", &format!("{closed}/missing:1")]);
    assert!(ran.code == 1 && ran.stdout.starts_with("infrastructure-failure: The image"), "{}", ran.stdout);
    assert!(ran.stdout.contains("name a local image with --image"));
}

/// A run with three sleeping attempts, and the filter that finds all that it made.
fn sleeping_run(project: &Project) -> (Child, String) {
    let mut command = project.command();
    command
        .args(["local", ".", "--image", PYTHON, "--command", "sleep 600"])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let child = command.spawn().expect("the binary starts");
    let mut owner = None;
    wait_until(|| {
        let owners = docker(&["ps", "--format", "{{.Label \"reproforge.owner\"}}"]);
        let ours: Vec<&str> = owners.lines().filter(|line| line.contains(&format!(" {} ", child.id()))).collect();
        owner = ours.get(2).map(|owner| format!("label=reproforge.owner={owner}"));
        owner.is_some()
    });
    (child, owner.unwrap_or_default())
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    let reached = (0..600).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(200));
            false
        }
    });
    assert!(reached, "it never happened");
}

fn leftovers(filter: &str) -> String {
    docker(&["ps", "-aq", "--filter", filter]) + &docker(&["volume", "ls", "-q", "--filter", filter])
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn ctrl_c_leaves_nothing_and_kill_9_leaves_nothing_running() {
    let project = Project::new(&[("a.txt", "")]);
    once(&project, "true");
    let bundle = project.read(".reproforge/report.json");

    let (mut child, filter) = sleeping_run(&project);
    assert!(project.run(&["clean"]).stdout.contains("Another run is going on"));
    assert_eq!(docker(&["ps", "-q", "--filter", &filter]).lines().count(), 3);
    output_of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(leftovers(&filter), "");
    assert_eq!(project.read(".reproforge/report.json"), bundle);

    let (mut child, filter) = sleeping_run(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| docker(&["ps", "-q", "--filter", &filter]).is_empty());
    // Another test's run may be sweeping the same containers just now.
    wait_until(|| project.run(&["clean"]).code == 0 && leftovers(&filter).is_empty());
    assert_eq!(once(&project, "true")["setup"]["checkout"], "ran");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn doctor_finds_the_limits_enforced() {
    let ran = Project::new(&[]).run(&["doctor", "--image", PYTHON]);
    assert!(ran.code == 0 && ran.stdout.contains("enforced: memory, processes, CPU, capabilities"), "{}", ran.stdout);
    assert!(ran.stdout.contains("the proxy starts"), "{}", ran.stdout);
}
