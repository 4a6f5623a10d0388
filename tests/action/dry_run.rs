//! `dry-run`, and what an issue and a maintainer add to a report.

use std::fs;

use serde_json::{Value, json};

use super::scene::Scene;
use crate::fake_github::MAINTAINER;

fn assert_only_read(scene: &Scene) {
    let calls = scene.github.rest_calls();
    assert!(calls.iter().all(|call| call.starts_with("GET")), "{calls:?}");
    assert!(scene.github.state().artifacts.is_empty() && !scene.path("workspace/.reproforge").exists());
}

#[test]
fn a_dry_run_writes_the_summary_and_nothing_else() {
    let scene = Scene::new();
    let ended = scene.labeled().input("dry-run", "true").input("status-labels", "true").run();
    assert!(ended.code == Some(0) && ended.outputs.is_empty() && ended.summary.contains("format_span"), "{ended:#?}");

    let pull = scene.event("pull_request.opened.fork").set("/pull_request/body", json!("Fixes #42, fixes #43"));
    let ended = pull.set("/pull_request/base/sha", json!(scene.commit)).input("dry-run", "true").run();
    assert!(ended.summary.contains("format_span") && ended.log.contains("no such issue"), "{ended:#?}");

    let mut issue = scene.binary();
    issue.args(["issue", "octo-org/octo-repo#42", "--dry-run", "--json"]).env("GITHUB_SERVER_URL", scene.github.url());
    let preview: Value = serde_json::from_slice(&issue.output().unwrap().stdout).unwrap();
    assert!(preview["hypotheses"][0].to_string().contains("format_span"), "{preview:#}");
    assert_only_read(&scene);

    for mode in ["sweep", "control-group"] {
        scene.event("push").input("mode", mode).input("dry-run", "true").run().refused("does not take --dry-run");
    }
}

#[test]
fn the_issues_date_and_a_maintainers_words_reach_the_report() {
    let scene = Scene::vague();
    let note = "/repro\r\nactual: *a*  b\r\nEXPECTED: <c>";
    let ended = scene.commented(MAINTAINER, note).input("expected", "-1").run();
    let request = fs::read(scene.path(&format!("home/.reproforge/runs/{}/request.json", ended.outputs["run-id"])));
    let issue = &serde_json::from_slice::<Value>(&request.unwrap()).unwrap()["issue"];
    let added = json!([issue["reported_at"], issue["maintainer_note"], issue["expected"]]);
    assert_eq!(added, json!(["2026-01-15T10:00:00Z", note, "-1"]));
    scene.labeled().input("reported-at", "March").run().refused("give a day such as");
}
