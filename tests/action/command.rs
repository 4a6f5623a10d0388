//! `reproforge issue`.

use std::process::Command;

use serde_json::Value;

use super::scene::{IMAGE, NUMBER, Scene, VAGUE};
use crate::fake_github::{FakeGitHub, Fault, MAINTAINER, USER_TOKEN, files_holding};

fn issue(scene: &Scene, address: &str) -> Command {
    let mut command = scene.binary();
    command.args(["issue", address, "--json", "--image", IMAGE]);
    command.env("GITHUB_SERVER_URL", scene.github.url()).env("GITHUB_TOKEN", USER_TOKEN);
    command
}

#[track_caller]
fn report(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn fails(command: &mut Command, code: i32, reason: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(code) && message.contains(reason), "{}: {message}", output.status);
}

#[test]
fn a_private_issue_is_run_and_answered_without_a_trace_of_the_token() {
    let scene = Scene::vague();
    scene.repo.make_private();
    let url = format!("{}/octo-org/octo-repo/issues/42", scene.github.url());
    assert_eq!(report(&mut issue(&scene, &url))["revision"], scene.commit);
    assert!(scene.github.rest_calls().iter().all(|call| call.starts_with("GET")));

    let output = issue(&scene, &url).arg("--comment").env("REPROFORGE_LOG", "trace").output().unwrap();
    assert_eq!(scene.repo.comments_by(NUMBER, MAINTAINER).len(), 1);
    assert!(!String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains(USER_TOKEN));
    assert!(files_holding(scene.folder.path(), USER_TOKEN).is_empty());
    assert!(scene.github.requests().iter().all(|request| !request.query.contains(USER_TOKEN)));
}

#[test]
fn another_server_is_read_without_the_token() {
    let (scene, home) = (Scene::vague(), FakeGitHub::start());
    let url = format!("{}/octo-org/octo-repo/issues/42", scene.github.url());
    report(issue(&scene, &url).env("GITHUB_SERVER_URL", home.url()));
    assert!(scene.github.requests().iter().all(|request| request.header("authorization").is_empty()));
    fails(issue(&scene, &url).env("GITHUB_SERVER_URL", home.url()).arg("--comment"), 2, "GITHUB_SERVER_URL");
}

#[test]
fn a_transferred_issue_is_run_where_it_is_now() {
    let scene = Scene::vague();
    let moved = scene.github.repo("octo-org/moved");
    let commit = moved.commit(&[("pyproject.toml", "[project]\nname = \"moved\"\n")]);
    moved.issue(5, |issue| (issue.title, issue.body) = ("Crash".into(), Some(VAGUE.into())));
    scene.repo.issue(NUMBER, |issue| issue.transferred_to = Some((moved.name.clone(), 5)));

    assert_eq!(report(issue(&scene, "octo-org/octo-repo#42").arg("--comment"))["revision"], commit);
    assert_eq!(moved.comments_by(5, MAINTAINER).len(), 1);
}

#[test]
fn a_bodiless_issue_gets_a_verdict() {
    let scene = Scene::new();
    scene.repo.issue(NUMBER, |issue| issue.body = None);
    let status = report(&mut issue(&scene, "octo-org/octo-repo#42"))["status"].take();
    assert!(status == "invalid-report" || status == "insufficient-information", "{status}");
}

#[test]
fn each_fault_has_its_message_and_exit_code() {
    let scene = Scene::vague();
    let here = || issue(&scene, "octo-org/octo-repo#42");
    scene.repo.issue(1, |issue| issue.deleted = true);
    scene.repo.issue(2, |issue| issue.is_pull_request = true);
    scene.repo.issue(3, |issue| issue.labels.push(("security".into(), MAINTAINER.into())));

    fails(&mut issue(&scene, "octo-org/octo-repo"), 2, "names no issue");
    fails(&mut issue(&scene, "octo-org/absent#1"), 2, "found nothing");
    fails(&mut issue(&scene, "octo-org/octo-repo#1"), 2, "deleted");
    fails(&mut issue(&scene, "octo-org/octo-repo#2"), 2, "pull request");
    fails(issue(&scene, "octo-org/octo-repo#3").arg("--comment"), 2, "never commented on");
    fails(here().args(["--revision", "v9"]), 2, "has no revision");
    fails(here().env("GITHUB_TOKEN", "expired"), 2, "did not accept the token");
    fails(here().env_remove("GITHUB_TOKEN").arg("--comment"), 2, "needs a token");
    scene.github.fail("GET", "/info/refs", Fault::status(500));
    fails(&mut here(), 1, "could not be fetched");
    scene.github.fail("GET", "/issues/42", Fault::status(503).always());
    fails(&mut here(), 1, "HTTP 503");
}

#[test]
fn a_comment_that_fails_does_not_hide_the_verdict() {
    let scene = Scene::vague();
    scene.github.fail("POST", "/comments", Fault::status(403));
    let output = issue(&scene, "octo-org/octo-repo#42").arg("--comment").output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["status"], "insufficient-information");
    assert!(String::from_utf8_lossy(&output.stderr).contains("refused to comment"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_default_branch_is_followed_from_the_cache() {
    let scene = Scene::new();
    let run = || report(issue(&scene, "octo-org/octo-repo#42").args(["--attempts", "1"]));
    assert_eq!(run()["status"], "reproduced");
    let fixed = scene.fix();
    let report = run();
    assert_eq!((report["revision"].as_str(), &report["attempts"][0]["outcome"]), (Some(&*fixed), &"absent".into()));
}

#[test]
fn ledger_reads_an_issue_by_its_address() {
    let scene = Scene::vague();
    scene.repo.issue(7, |issue| (issue.title, issue.body) = ("Crash".into(), Some("OS: Debian 12".into())));
    let mut command = scene.binary();
    command.args(["ledger", "octo-org/octo-repo#7", "--json"]).env("GITHUB_SERVER_URL", scene.github.url());
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["os"], "Debian 12");
}
