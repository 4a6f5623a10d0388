//! Who and what starts a run, and which text and commit it gets.

use serde_json::json;

use super::scene::{NUMBER, Scene, fixture, report_in};
use crate::fake_github::{BOT, Fault, MAINTAINER, REPORTER, user};

const UNCLEAR: &str = "insufficient-information";

#[test]
fn only_those_who_may_triage_start_a_run() {
    let scene = Scene::vague();
    scene.labeled().set("/sender", user("example-stranger")).run().skipped("may not triage");
    scene.commented(REPORTER, "/repro").run().skipped("may not triage");
    scene.commented("example[bot]", "/repro").run().skipped("bot");
    scene.commented(MAINTAINER, "> /repro").run().skipped("no line that is /repro");
    scene.github.fail("GET", "/permission", Fault::status(403));
    scene.labeled().run().skipped("may not triage");
    assert!(scene.github.requests().iter().all(|request| request.path.ends_with("/permission")));

    scene.github.state().roles.insert("example-triager".into(), "triage");
    scene.labeled().set("/sender", user("example-triager")).run().gave(UNCLEAR);
    let step = scene.commented(MAINTAINER, "/repro");
    let comment = format!("issues/comments/{}", step.payload["comment"]["id"]);
    step.run().gave(UNCLEAR);
    assert_eq!(scene.github.state().reactions, ["issues/42".to_owned(), comment]);
}

#[test]
fn a_reply_runs_only_under_a_maintainers_label() {
    let scene = Scene::vague();
    let reply = || scene.commented(REPORTER, "It still crashes.").input("rerun-on-reply", "true").run();
    reply().gave(UNCLEAR);
    // As an issue form does.
    scene.repo.issue(NUMBER, |issue| issue.labels = vec![("repro".into(), REPORTER.into())]);
    reply().skipped("may not triage");
}

#[test]
fn a_security_issue_is_not_run_in_public() {
    let scene = Scene::vague();
    scene.repo.issue(NUMBER, |issue| issue.labels.push(("type: Security".into(), MAINTAINER.into())));
    scene.labeled().run().skipped("public");
    scene.event("workflow_dispatch").input("issue-url", "42").run().skipped("public");
    assert!(scene.github.requests().iter().all(|request| request.method == "GET" && request.path.starts_with("/api")));

    scene.repo.make_private();
    scene.labeled().set("/repository/private", json!(true)).run().gave(UNCLEAR);
    assert_eq!(scene.comments(), Vec::<String>::new());
}

#[test]
fn a_private_repositorys_issue_is_not_run_in_public() {
    let scene = Scene::vague();
    let secret = scene.github.repo("octo-org/secret");
    secret.make_private();
    secret.issue(1, |issue| issue.title = "Private".into());
    scene.event("workflow_dispatch").input("issue-url", "octo-org/secret#1").run().skipped("public");
}

#[test]
fn an_issue_that_was_deleted_since_is_not_run() {
    let scene = Scene::vague();
    let step = scene.labeled();
    scene.repo.issue(NUMBER, |issue| issue.deleted = true);
    step.run().skipped("deleted");
}

#[test]
fn the_text_is_that_of_the_trigger() {
    let scene = Scene::vague();
    scene.repo.comment(NUMBER, REPORTER, "Version: 1.1.0");
    scene.repo.comment(NUMBER, "example-stranger", "OS: Windows 11");
    let step = scene.labeled();
    scene.set_body(&fixture("issue.md"));
    scene.repo.comment(NUMBER, REPORTER, &fixture("issue.md"));
    scene.repo.issue(NUMBER, |issue| issue.comments[2]["updated_at"] = json!("2026-01-15T10:05:01Z"));

    step.run().gave(UNCLEAR);
    let ledger = std::fs::read_to_string(scene.path("workspace/.reproforge/env-ledger.json")).unwrap();
    assert!(ledger.contains("1.1.0") && !ledger.contains("Windows"), "{ledger}");
}

#[test]
fn bad_inputs_are_refused_by_name() {
    let scene = Scene::vague();
    let dispatch = || scene.event("workflow_dispatch");
    scene.labeled().input("mode", "dance").run().refused("mode");
    scene.labeled().input("post-comment", "maybe").run().refused("post-comment");
    scene.labeled().input("attempts", "many").run().refused("attempts");
    scene.labeled().input("atempts", "3").run().refused("atempts");
    scene.labeled().input("github-token", "two words").run().refused("token");
    dispatch().input("issue-url", "soon").run().refused("names no issue");
    dispatch().input("issue-url", "http://localhost:1/o/r/issues/1").run().refused("another server");
    dispatch().input("issue-url", "43").run().refused("found nothing");
    scene.commented(MAINTAINER, "/repro v9").run().refused("has no revision");
    assert_eq!(scene.comments(), [""; 0]);
}

#[test]
fn every_run_option_is_an_input() {
    let help = Scene::vague().binary().args(["issue", "--help"]).output().unwrap().stdout;
    let flags = regex::Regex::new(r"(?m)^ {2,6}(?:-\w, )?--([a-z-]+)").unwrap();
    let (manifest, help) = (super::scene::manifest(), String::from_utf8(help).unwrap());
    let mut others: Vec<_> = flags.captures_iter(&help).map(|flag| flag[1].to_owned()).collect();
    others.retain(|flag| manifest["inputs"].get(flag).is_none());
    others.sort();
    assert_eq!(others, ["comment", "help", "json", "verbose"]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_maintainer_gives_a_revision_and_a_snippet() {
    let scene = Scene::warm();
    scene.repo.git(&["tag", "v1.2.0"]);
    scene.fix();
    scene.set_body("It dies with `IndexError: list index out of range`.");
    let note = "/repro v1.2.0\r\n\r\n```python\r\nimport timespans\r\ntimespans.format_span(0, short=True)\r\n```";

    scene.commented(MAINTAINER, note).run().gave("reproduced");
    assert_eq!(report_in(scene.github.state().artifacts.values().next().unwrap())["revision"], scene.commit);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_push_runs_the_command_on_its_commit_with_submodules() {
    let scene = Scene::warm();
    let library = scene.github.repo("octo-org/library");
    let pushed = scene.repo.add_submodule("library", "../library.git", &library.commit(&[("check.sh", "exit 3")]));
    scene.repo.commit(&[("library.txt", "later")]);
    let step = scene.event("push").variable("GITHUB_SHA", &pushed).input("attempts", "1");

    step.input("command", "test ! -e library.txt\n\nsh \\\n  library/check.sh\n").run().gave("reproduced");
    let report = report_in(scene.github.state().artifacts.values().next().unwrap());
    assert_eq!((&report["revision"], &report["attempts"][0]["exit_code"]), (&json!(pushed), &json!(3)));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_pull_request_is_run_by_its_bases_configuration() {
    let scene = Scene::warm();
    let base = scene.repo.commit(&[(".reproforge.yml", &fixture(".reproforge.yml"))]);
    let head = scene.repo.commit(&[(".reproforge.yml", "reproduction: ['true']\n")]);
    scene.repo.git(&["update-ref", "refs/pull/43/head", &head]);
    scene.repo.git(&["reset", "--hard", &base]);
    scene.repo.issue(43, |issue| issue.is_pull_request = true);
    let pull_request = || {
        let step = scene.event("pull_request.opened.fork").input("attempts", "1");
        step.set("/pull_request/head/sha", json!(head)).set("/pull_request/base/sha", json!(base))
    };

    let ended = pull_request().run().gave("reproduced");
    assert!(ended.log.contains("No comment was posted"), "{ended:#?}");
    assert_eq!(scene.github.rest_calls(), [""; 0]);

    pull_request().set("/pull_request/head/repo/full_name", json!(scene.repo.name)).run().gave("reproduced");
    assert_eq!(scene.repo.comments_by(43, BOT).len(), 1);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_secret_goes_to_the_repositorys_own_pull_request_and_never_to_a_forks() {
    let scene = Scene::new();
    let config = "security: {allowed_secrets: [API_KEY]}\nreproduction: ['test -z \"$API_KEY\"']\n";
    let base = scene.repo.commit(&[(".reproforge.yml", config)]);
    let pull_request = || {
        let step = scene.event("pull_request.opened.fork").input("attempts", "1").input("post-comment", "false");
        let step = step.variable("REPROFORGE_SECRET_GRANTS", "API_KEY").variable("API_KEY", "a-granted-secret");
        step.set("/pull_request/head/sha", json!(base)).set("/pull_request/base/sha", json!(base))
    };
    let own = || pull_request().set("/pull_request/head/repo/full_name", json!(scene.repo.name));

    own().run().gave("reproduced");
    pull_request().run().gave("not-reproduced");
    own().input("revision", &base).run().gave("not-reproduced");
}
