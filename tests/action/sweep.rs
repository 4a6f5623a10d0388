//! Sweeps of a repository's issues, from a terminal and as the Action.

use std::fs;
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::{Value, json};

use super::scene::{IMAGE, NUMBER, Scene, Step, VAGUE};
use crate::fake_github::{Fault, MAINTAINER, REPORTER, USER_TOKEN, files_holding};

const SECRET: &str = "The key leaks through the error page";

fn open(scene: &Scene, number: u64, labels: &[&str]) {
    scene.repo.issue(number, |issue| {
        (issue.title, issue.body) = ("Crash".into(), Some(VAGUE.into()));
        issue.labels = labels.iter().map(|name| (name.to_string(), MAINTAINER.into())).collect();
    });
}

fn open_security_issue(scene: &Scene, number: u64) {
    open(scene, number, &["repro", "type: Security"]);
    scene.repo.issue(number, |issue| issue.title = SECRET.into());
}

fn command(scene: &Scene, project: &str) -> Command {
    let mut command = scene.binary();
    command.args(["sweep", project, "--json", "--image", IMAGE]);
    command.env("GITHUB_SERVER_URL", scene.github.url()).env("GITHUB_TOKEN", USER_TOKEN);
    command
}

#[track_caller]
fn table(output: Output, code: i32) -> Value {
    assert_eq!(output.status.code(), Some(code), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn sweep(scene: &Scene, arguments: &[&str], code: i32) -> Value {
    table(command(scene, &scene.repo.name).args(arguments).output().unwrap(), code)
}

pub fn column(table: &Value, name: &str) -> Value {
    table["reports"].as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

fn writes(scene: &Scene) -> Vec<String> {
    scene.github.rest_calls().into_iter().filter(|call| !call.starts_with("GET")).collect()
}

fn step(scene: &Scene) -> Step<'_> {
    scene.event("workflow_dispatch").input("mode", "Sweep").input("post-comment", "false")
}

#[test]
fn every_open_issue_with_the_label_is_listed_on_any_page_and_nothing_is_written() {
    let scene = Scene::vague();
    (101..=204).for_each(|number| open(&scene, number, &["Kind: bug"]));
    scene.repo.issue(102, |issue| issue.closed = true);
    scene.repo.issue(152, |issue| issue.is_pull_request = true);
    let table = sweep(&scene, &["--label", "kind: bug", "--shard", "2/50"], 0);
    assert_eq!((column(&table, "id"), &table["revision"]), (json!(["202"]), &json!(scene.commit)));
    let list = "GET /repos/octo-org/octo-repo/issues";
    assert_eq!(scene.github.rest_calls(), ["GET /repos/octo-org/octo-repo", list, list]);

    let clone = scene.path("clone");
    scene.repo.git(&["clone", "-q", ".", clone.to_str().unwrap()]);
    scene.repo.git(&["-C", clone.to_str().unwrap(), "remote", "set-url", "origin", &scene.repo.url()]);
    for project in [clone.to_str().unwrap(), &scene.repo.url()] {
        let table = self::table(command(&scene, project).args(["--label", "repro"]).output().unwrap(), 0);
        assert_eq!((column(&table, "id"), &table["project"]), (json!(["42"]), &json!(scene.repo.name)));
    }
}

#[test]
fn a_reply_or_a_push_is_a_change_and_an_issue_that_cannot_be_read_stops_nothing() {
    let scene = Scene::vague();
    open(&scene, 43, &["repro"]);
    sweep(&scene, &[], 0);
    scene.repo.comment(NUMBER, MAINTAINER, "Thanks.");
    scene.repo.comment(43, REPORTER, "It happens on Linux.");
    assert_eq!(column(&sweep(&scene, &[], 0), "skipped"), json!([true, false]));

    scene.repo.commit(&[("notes.txt", "")]);
    scene.github.fail("GET", "/42/comments", Fault::status(403));
    let table = sweep(&scene, &[], 1);
    assert!(!scene.path("workspace/.reproforge-sweep/bundles/42").exists(), "the bundle of another revision");
    assert_eq!(column(&table, "status"), json!(["infrastructure-failure", "insufficient-information"]));
    assert_eq!(column(&sweep(&scene, &[], 0), "skipped"), json!([false, true]));
}

#[test]
fn each_result_is_posted_once_at_a_steady_pace_and_a_security_report_never() {
    let scene = Scene::vague();
    open(&scene, 43, &["repro"]);
    open(&scene, 44, &["repro"]);
    open(&scene, 45, &["repro"]);
    scene.repo.issue(45, |issue| issue.title = SECRET.into());
    scene.repo.issue(43, |issue| issue.locked = true);
    scene.github.fail("POST", "/44/comments", Fault::status(429).header("retry-after", "1"));
    sweep(&scene, &[], 0);
    assert_eq!(writes(&scene), [""; 0]);

    // The label comes after the first sweep has put its bundle out.
    open_security_issue(&scene, 45);
    let table = sweep(&scene, &["--comment"], 1);
    let count = |number| scene.repo.comments_by(number, MAINTAINER).len();
    assert_eq!([42, 43, 44, 45].map(count), [1, 0, 1, 0]);
    let posts: Vec<_> = scene.github.requests().into_iter().filter(|r| r.path.ends_with("comments")).collect();
    let times: Vec<_> = posts.iter().filter(|request| request.method == "POST").map(|request| request.at).collect();
    assert!(times.len() == 4 && times[3] - times[0] >= Duration::from_secs(2), "{times:?}");

    let withheld = &table["reports"][3];
    assert!(withheld["status"].is_null() && withheld["run_id"].is_string(), "{withheld:#}");
    assert_eq!(files_holding(&scene.path("workspace"), SECRET), [""; 0].map(std::path::PathBuf::from));

    scene.repo.issue(43, |issue| issue.locked = false);
    let before = writes(&scene).len();
    let table = sweep(&scene, &["--comment"], 0);
    assert_eq!(writes(&scene)[before..], ["POST /repos/octo-org/octo-repo/issues/43/comments"]);
    assert!(table["reports"][0]["comment_url"].is_string());

    scene.repo.make_private();
    assert_eq!(sweep(&scene, &["--comment"], 0)["reports"][3]["title"], SECRET);
    assert_eq!(count(45), 0);
}

#[test]
fn a_limit_that_outlasts_the_wait_ends_the_comments_and_keeps_the_table() {
    let scene = Scene::vague();
    open(&scene, 43, &["repro"]);
    scene.github.fail("POST", "/comments", Fault::status(403).header("retry-after", "86400"));
    assert_eq!(column(&sweep(&scene, &["--comment"], 1), "comment_url"), json!([null, null]));
    assert_eq!(writes(&scene).len(), 1);
}

#[test]
fn the_last_job_merges_what_the_shards_uploaded_and_no_security_report_runs_in_public() {
    let scene = Scene::vague();
    open(&scene, 43, &["repro"]);
    open_security_issue(&scene, 45);
    // Each job has a machine of its own.
    let job = |step: Step| {
        fs::remove_dir_all(scene.path("workspace")).and_then(|()| fs::create_dir(scene.path("workspace"))).unwrap();
        step.run()
    };
    let first = job(step(&scene).input("shard", "1/2").input("post-comment", "true").input("status-labels", "true"));
    assert_eq!((first.code, &*first.outputs["bundle-path"]), (Some(0), ".reproforge-sweep"), "{first:#?}");
    let labels = scene.repo.issue(43, |issue| issue.labels.clone());
    assert_eq!(
        (scene.repo.issue(43, |issue| issue.comments.len()), &*labels[1].0),
        (1, "repro:insufficient-information")
    );
    assert!(!first.log.contains(SECRET) && files_holding(scene.folder.path(), SECRET).is_empty());

    let early = job(step(&scene).input("merge", "true"));
    assert!(early.code == Some(1) && early.summary.contains("gave no result: 2"), "{early:#?}");

    job(step(&scene).input("shard", "2/2"));
    let merged = job(step(&scene).input("merge", "True"));
    assert_eq!(merged.code, Some(0), "{merged:#?}");
    let filters =
        vec![(r"127.0.0.1:\d+", "SERVER"), (r"\b[0-9a-f]{12}\b", "COMMIT"), (r"\| `.*` \| \[", "| QUESTIONS | [")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(merged.summary) });
}

#[test]
fn a_sweep_does_not_start_on_anyones_word_or_on_a_wrong_input() {
    let scene = Scene::vague();
    scene.commented(REPORTER, "/repro").input("mode", "sweep").run().skipped("Anyone can cause");
    step(&scene).input("shard", "3/2").run().refused("I from 1 to N");
    step(&scene).input("shard", "1/2").input("merge", "true").run().refused("not both");
    step(&scene).input("mode", "").input("shard", "1/2").run().refused("shard needs mode: sweep");
    step(&scene).input("merge", "true").run().refused("no shard's result");
    assert_eq!(scene.github.rest_calls(), [""; 0]);
}
