//! The fix check of a pull request, and what the other follow-ups need fetched.

use serde_json::{Value, json};

use super::scene::{NUMBER, Scene, Step, VAGUE, fixture, report_in};
use crate::fake_github::{BOT, MAINTAINER};

pub const PULL: u64 = 43;
const REQUIRED: &str = "not-fixed, fails-differently, not-reproduced-before, breaks-tests";

/// A pull request that branches off at `from`, and is merged into the default branch only under `refs/pull/`.
pub fn pull_request<'a>(scene: &'a Scene, from: &str, body: &str, change: impl FnOnce() -> String) -> Step<'a> {
    let repo = &scene.repo;
    repo.git(&["checkout", "-q", "--detach", from]);
    let head = change();
    repo.git(&["checkout", "-q", "--detach", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "-m", "Merge", &head]);
    let merge = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["update-ref", &format!("refs/pull/{PULL}/merge"), &merge]);
    repo.git(&["checkout", "-q", "main"]);
    repo.issue(PULL, |issue| issue.is_pull_request = true);
    let step = scene.event("pull_request.opened.fork").variable("GITHUB_SHA", &merge).input("fail-on", REQUIRED);
    let step = step.set("/pull_request/head/sha", json!(head)).set("/pull_request/base/sha", json!(from));
    let step = step.set("/pull_request/head/repo/full_name", json!(repo.name)).input("attempts", "1");
    step.set("/pull_request/body", json!(body))
}

fn idle<'a>(scene: &'a Scene, body: &str) -> Step<'a> {
    pull_request(scene, &scene.commit, body, || scene.repo.commit(&[("notes.txt", body)]))
}

fn last_report(scene: &Scene) -> Value {
    report_in(scene.github.state().artifacts.values().next_back().unwrap())
}

#[test]
fn a_required_check_is_green_when_there_is_nothing_to_check() {
    let scene = Scene::vague();
    idle(&scene, "Tidies up. See #42.").run().skipped("closes no issue");
    idle(&scene, "Fixes #7").run().skipped("no such issue");
    idle(&scene, "Fixes #43").run().skipped("It is a pull request");
    idle(&scene, "Fixes octo-org/other#1").run().skipped("another repository");

    let ended = idle(&scene, "Fixes #42").run().gave("insufficient-information");
    assert!(ended.summary.contains("has no reproducer") && ended.outputs["fix-status"].is_empty(), "{ended:#?}");
    assert_eq!(scene.comments(), [""; 0]);

    scene.repo.issue(NUMBER, |issue| issue.labels.push(("security".into(), MAINTAINER.into())));
    idle(&scene, "Closes #42").run().skipped("security label");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn each_closed_issue_is_checked_and_an_edited_reproducer_is_flagged() {
    let scene = Scene::warm();
    scene.labeled().input("attempts", "1").run().gave("reproduced");
    let ended = idle(&scene, "Fixes #42").run();
    assert_eq!((ended.code, ended.outputs["fix-status"].as_str()), (Some(1), "not-fixed"), "{ended:#?}");
    assert!(!ended.log.contains("was edited"), "{ended:#?}");

    scene.set_body(&fixture("issue.md").replace("```python\n", "```python\nprint('edited')\n"));
    scene.repo.issue(44, |issue| (issue.title, issue.body) = ("Crash".into(), Some(VAGUE.into())));
    let step = pull_request(&scene, &scene.commit, "Closes #44 and fixes #42.", || scene.fix());
    let ended = step.input("fail-on", &format!("{REQUIRED}, reproduced")).run().gave("reproduced").warned("was edited");
    assert_eq!((&*ended.outputs["fix-status"], &*ended.outputs["bundle-path"]), ("fixed", ".reproforge/issue-42"));
    assert!(ended.summary.contains("## Fix"), "{ended:#?}");
    let [comment] = scene.repo.comments_by(PULL, BOT).try_into().unwrap();
    let filters = vec![
        (r"\d{8}-\d{6}-\w{6}", "RUN"),
        (r"\b[0-9a-f]{12,40}\b", "COMMIT"),
        (r"\(http://\S+\)", "(URL)"),
        (r"127.0.0.1:\d+", "SERVER"),
    ];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(comment) });
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_pull_request_gets_no_credit_for_a_fix_that_its_base_gained_since() {
    let scene = Scene::warm();
    let fixed = scene.fix();
    let ended = idle(&scene, "Fixes #42").run();
    assert_eq!((ended.code, ended.outputs["fix-status"].as_str()), (Some(1), "not-reproduced-before"), "{ended:#?}");
    assert_eq!(last_report(&scene)["revision"], fixed);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_fix_input_is_fetched_and_shows_in_the_comment() {
    let scene = Scene::warm();
    scene.repo.git(&["checkout", "-q", "--detach"]);
    let fix = scene.fix();
    scene.repo.git(&["update-ref", "refs/pull/43/head", &fix]);
    scene.repo.git(&["checkout", "-q", "main"]);
    let run = |fix: &str| scene.labeled().input("attempts", "1").input("fix", fix).run();

    assert_eq!(run("pull/43/head").gave("reproduced").outputs["fix-status"], "fixed");
    assert!(scene.comments()[0].contains("**Fix:** fixed") && scene.comments()[0].contains(&format!("--fix {fix}")));
    run("no-such-branch").refused("neither a patch file nor a revision");
    assert_eq!(last_report(&scene)["status"], "reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn bisection_gets_the_history_of_a_shallow_fetch() {
    let scene = Scene::warm();
    scene.fix();
    scene.repo.git(&["tag", "good"]);
    scene.repo.git(&["revert", "--no-edit", "HEAD"]);
    let first_bad = scene.repo.git(&["rev-parse", "HEAD"]);
    scene.repo.commit(&[("notes.txt", "later")]);

    let step = scene.labeled().input("attempts", "1").input("bisect", "true").input("good", "good");
    let ended = step.run().gave("reproduced");
    assert_eq!(last_report(&scene)["bisect"]["first_bad"], first_bad, "{ended:#?}");
    assert!(scene.comments()[0].contains("**Bisect:**") && ended.summary.contains("## Bisect"), "{ended:#?}");
}
