use std::fs;

use crate::support::{Project, Ran};

fn faults(ran: &Ran) -> Vec<String> {
    let name = |fault: &serde_json::Value| format!("{} {}", fault["rule"], fault["file"]).replace('"', "");
    ran.json()["faults"].as_array().unwrap().iter().map(name).collect()
}

/// A project with the bundle of a run that needed no Docker.
fn with_bundle() -> Project {
    let project = Project::new(&[("issue.md", "# It is broken\n\nSomething goes wrong.\n")]);
    project.commit();
    project.run(&["local", ".", "--issue", "issue.md"]);
    project
}

#[test]
fn changed_missing_and_added_files_are_named() {
    let project = with_bundle();
    project.run(&["export", "latest", "-o", "bundle.zip"]);
    for whole in [".reproforge", "bundle.zip"] {
        let ran = project.run(&["check", whole, "--json"]);
        assert_eq!((ran.code, faults(&ran)), (0, vec![]));
        assert!(ran.json()["verified_files"].as_u64().unwrap() > 5);
    }

    project.write(".reproforge/report.json", "{");
    project.write(".reproforge/logs/\u{1b}[2Jextra", "");
    fs::remove_file(project.path().join(".reproforge/report.html")).unwrap();
    let ran = project.run(&["check", ".reproforge"]);
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.stdout.rsplit_once(", ").unwrap().0);

    fs::remove_file(project.path().join(".reproforge/SHA256SUMS")).unwrap();
    assert!(faults(&project.run(&["check", ".reproforge", "--json"])).contains(&"missing-file SHA256SUMS".into()));
}

#[test]
fn a_hand_written_kit_is_linted_and_warnings_alone_pass() {
    let project = Project::new(&[
        ("kit/repro_kit.expect", "remote: https://example.com/shop\r\ncommand: sh run.sh\r\nimage: python:3.12\r\n"),
        (
            "kit/repro_kit.sh",
            &format!("pip install requests\ncd /home/kim/shop\ncat /opt/a\nT=ghp_{}\n", "a1".repeat(18)),
        ),
    ]);
    let ran = project.run(&["check", "kit"]);
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.stdout);

    project.write("kit/repro_kit.expect", "sha: 5f5f5f5\ncommand: sh run.sh\nexpected_exit: 1\n");
    project.write("kit/repro_kit.sh", "pip install requests\n");
    let ran = project.run(&["check", "kit", "--json"]);
    assert_eq!((ran.code, ran.json()["warnings"][0]["rule"].as_str()), (0, Some("unpinned-install")));
}

#[test]
fn a_text_is_read_from_a_file_or_from_stdin() {
    let project = Project::new(&[("pr.md", "\u{feff}HEAD=5f5f5f5\r\n")]);
    assert_eq!(faults(&project.run(&["check", "pr.md", "--json"])), ["missing-exit-code pr.md"]);
    let mut piped = assert_cmd::Command::from_std(project.command());
    piped.args(["check", "-"]).write_stdin("HEAD=5f5f5f5\nrepro_exit=1\n").assert().success();
}

#[test]
fn what_cannot_be_checked_is_bad_input() {
    let project = with_bundle();
    project.write(".reproforge/report.json", r#"{"schema_version": 99, "reproforge_version": "7.0.0"}"#);
    for (path, cause) in [("nothing.md", "cannot read"), (".", "neither a bundle nor a kit"), (".reproforge", "7.0.0")]
    {
        let ran = project.run(&["check", path]);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{path}: {}", ran.stderr);
    }
}
