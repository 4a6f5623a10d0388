//! `shell`, with a command, with a script on its input, and on a terminal.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use crate::support::{PYTHON, Project, Ran, assert_status, in_repository, output_of};

#[test]
fn a_run_that_is_not_there_is_named() {
    let ran = Project::new(&[]).run(&["shell", "latest"]);
    assert!(ran.code == 2 && ran.stderr.contains("no run `latest`"), "{}", ran.stderr);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_sandbox_has_the_reproducer_the_walls_of_an_attempt_and_a_real_terminal() {
    let project = Project::copy_of("fixture_repos/python").warm();
    let report = project.local(PYTHON, &["--issue", "issue.md", "--attempts", "1", "--timeout", "5"]);
    assert_status(&report, "reproduced");
    let shell = |command: &[&str]| project.run(&[&["shell", "latest", "--"], command].concat());

    let Ran { code, stdout, stderr } = shell(&["repro"]);
    assert!(code == 1 && stderr.contains(report["failure"]["type"].as_str().unwrap()), "{code} {stdout}{stderr}");
    let ran = shell(&["sh", "-c", "echo \"$1\"; echo e >&2; rm -r src; exit 7", "sh", "a  $b"]);
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (7, "a  $b\n", "e\n"));

    let walls = "grep -E 'CapEff|NoNewPrivs' /proc/self/status; ls /sys/class/net; touch /x 2>&1; ls -d src";
    let seen: Vec<String> = shell(&[walls]).stdout.split_whitespace().map(Into::into).collect();
    let wanted = "CapEff: 0000000000000000 NoNewPrivs: 1 lo touch: cannot touch '/x': Read-only file system src";
    assert_eq!(seen.join(" "), wanted);
    assert_eq!(shell(&["sleep", "60"]).code, 124);

    let mut piped = assert_cmd::Command::from_std(project.command());
    piped
        .args(["shell", "latest"])
        .write_stdin("pwd\nexit 3\n")
        .output()
        .unwrap()
        .assert()
        .code(3)
        .stdout("/workspace\n");

    let mut on_terminal = Command::new("python3");
    on_terminal.arg(in_repository("tests/support/terminal.py")).arg(env!("CARGO_BIN_EXE_reproforge"));
    output_of(on_terminal.args(["shell", "latest"]).env("REPROFORGE_HOME", project.outside("home")));
    assert_eq!(project.run(&["inspect", "--json"]).json().as_array().unwrap().len(), 1);
}
