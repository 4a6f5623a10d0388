//! The comment, the labels and the artifact, while GitHub works and while it does not.

use std::time::{Duration, Instant};

use super::scene::{NUMBER, Scene, VAGUE, manifest, report_in};
use crate::fake_github::{BOT, Fault, MAINTAINER, REPORTER, SIGNATURE, TOKEN, USER_TOKEN, files_holding};

const UNCLEAR: &str = "insufficient-information";

#[test]
fn a_run_leaves_outputs_a_summary_and_an_artifact_but_no_comment() {
    let scene = Scene::vague();
    let ended = scene.labeled().input("post-comment", "").run().gave(UNCLEAR);

    let mut declared: Vec<_> = manifest()["outputs"].as_object().unwrap().keys().cloned().collect();
    declared.sort();
    assert_eq!(ended.outputs.keys().cloned().collect::<Vec<_>>(), declared);
    assert_eq!(ended.outputs["bundle-path"], ".reproforge");
    let artifact_url = format!("{}/octo-org/octo-repo/actions/runs/7/artifacts/1", scene.github.url());
    assert_eq!(ended.outputs["artifact-url"], artifact_url);
    assert!(ended.summary.contains(&artifact_url));
    assert_eq!(report_in(scene.github.state().artifacts.values().next().unwrap())["run_id"], ended.outputs["run-id"]);
    assert_eq!(scene.comments(), [""; 0]);

    let shown: String = ended.log.lines().filter(|line| !line.starts_with("::add-mask::")).collect();
    assert!(!shown.contains(TOKEN) && !shown.contains(SIGNATURE), "{shown}");
    assert!(files_holding(scene.folder.path(), TOKEN).is_empty());
}

#[test]
fn one_comment_is_updated_and_new_questions_get_their_own() {
    let scene = Scene::vague();
    scene.set_body(&format!("{VAGUE}\n\n- OS: Ubuntu 22.04\n- Python: 3.11.4\n- Version: 1.2.0"));
    let first = scene.labeled().run().gave(UNCLEAR);
    let second = scene.labeled().run().gave(UNCLEAR);
    assert_eq!(first.outputs["comment-url"], second.outputs["comment-url"]);
    assert!(matches!(&scene.comments()[..], [only] if only.contains(&second.outputs["run-id"])));

    scene.set_body(VAGUE);
    scene.labeled().run().gave(UNCLEAR);
    scene.labeled().run().gave(UNCLEAR);
    assert!(matches!(&scene.comments()[..], [_, questions] if questions.contains("version")), "{:?}", scene.comments());
}

#[test]
fn its_own_comment_is_found_on_any_page_and_a_copy_is_left_alone() {
    for (token, login) in [(TOKEN, BOT), (USER_TOKEN, MAINTAINER)] {
        let scene = Scene::vague();
        let forged = "<!-- reproforge:result -->\nMine now";
        for _ in 0..205 {
            scene.repo.comment(NUMBER, "example-stranger", forged);
        }
        for _ in 0..2 {
            scene.labeled().input("github-token", token).run().gave(UNCLEAR);
        }
        assert_eq!(scene.repo.comments_by(NUMBER, login).len(), 1);
        assert_eq!(scene.repo.comments_by(NUMBER, "example-stranger"), [forged; 205]);
    }
}

#[test]
fn a_server_fault_never_makes_two_comments() {
    let faults = [Fault::status(502), Fault::status(502).after_effect(), Fault::silence().after_effect()];
    for fault in faults {
        let scene = Scene::vague();
        scene.github.fail("POST", "/comments", fault);
        let ended = scene.labeled().variable("REPROFORGE_GITHUB_TIMEOUT", "3").run().gave(UNCLEAR);
        assert_eq!(scene.comments().len(), 1);
        assert!(ended.outputs["comment-url"].contains("#issuecomment-"));
    }
}

#[test]
fn a_rate_limit_is_waited_out_unless_it_is_long() {
    let scene = Scene::vague();
    scene.github.fail("POST", "/comments", Fault::status(403).header("retry-after", "2"));
    let started = Instant::now();
    scene.labeled().run().gave(UNCLEAR);
    assert!(started.elapsed() >= Duration::from_secs(2));
    assert_eq!(scene.comments().len(), 1);

    scene.github.fail("GET", "/permission", Fault::status(429).header("retry-after", "3000"));
    let ended = scene.labeled().run().gave("infrastructure-failure");
    assert!(ended.summary.contains("3000 seconds"), "{ended:#?}");
}

#[test]
fn a_failure_to_publish_keeps_the_verdict_and_the_bundle() {
    type Change = fn(&mut crate::fake_github::Issue);
    let changes: [(Change, &str); 2] = [
        (|issue| issue.locked = true, "locked"),
        (|issue| issue.transferred_to = Some(("octo-org/octo-repo".into(), 1)), "transferred"),
    ];
    for (change, reason) in changes {
        let scene = Scene::vague();
        scene.repo.issue(1, |issue| issue.title = "Transferred".into());
        let step = scene.labeled();
        scene.repo.issue(NUMBER, change);
        scene.github.fail("POST", "/CreateArtifact", Fault::status(403));

        let ended = step.run().gave(UNCLEAR).warned(reason).warned("artifact");
        assert_eq!((&*ended.outputs["comment-url"], &*ended.outputs["artifact-url"]), ("", ""));
        assert!(scene.path("workspace/.reproforge/report.json").is_file());
        assert!(ended.summary.contains(reason));
    }
}

#[test]
fn an_upload_outlasts_lost_answers() {
    let scene = Scene::vague();
    scene.github.fail("POST", "/CreateArtifact", Fault::status(503).after_effect());
    scene.github.fail("PUT", "", Fault::status(500).after_effect());
    scene.labeled().run().gave(UNCLEAR);
    assert_eq!(report_in(scene.github.state().artifacts.values().next().unwrap())["status"], UNCLEAR);
}

#[test]
fn a_status_label_replaces_the_last() {
    let scene = Scene::vague();
    let label = |name: &str| (name.to_owned(), BOT.to_owned());
    scene.repo.issue(NUMBER, |issue| issue.labels.extend([label("repro:flaky"), label("repro:later")]));
    scene.labeled().input("status-labels", "True").run().gave(UNCLEAR);
    let labels: Vec<_> = scene.repo.issue(NUMBER, |issue| issue.labels.iter().map(|(name, _)| name.clone()).collect());
    assert_eq!(labels, ["repro", "repro:later", "repro:insufficient-information"]);
}

#[test]
fn an_infrastructure_failure_goes_to_the_summary_alone() {
    let scene = Scene::new();
    let no_engine = format!("unix://{}", scene.path("no-engine.sock").display());
    let step = scene.labeled().input("status-labels", "true").variable("DOCKER_HOST", &no_engine);
    let ended = step.run().gave("infrastructure-failure");
    assert!(ended.summary.contains("Docker"), "{ended:#?}");
    assert_eq!((scene.comments().len(), scene.repo.issue(NUMBER, |issue| issue.labels.len())), (0, 1));
}

/// `benches/action-calls.sh` shows what this prints.
#[test]
fn a_run_makes_at_most_ten_rest_calls() {
    let scene = Scene::vague();
    scene.set_body(&format!("{VAGUE}\n\n- OS: Ubuntu 22.04\n- Python: 3.11.4\n- Version: 1.2.0"));
    for _ in 0..96 {
        scene.repo.comment(NUMBER, "example-stranger", "Same here");
    }
    let count = |name: &str, step: super::scene::Step| {
        let before = scene.github.rest_calls().len();
        step.input("github-token", USER_TOKEN).input("status-labels", "true").run().gave(UNCLEAR);
        let calls = scene.github.rest_calls().split_off(before);
        println!("{} REST calls: {name}", calls.len());
        assert!(calls.len() <= 10, "{calls:#?}");
    };
    count("the first run, by label", scene.labeled());
    count("a later run, by dispatch", scene.event("workflow_dispatch").input("issue-url", "42"));
    scene.set_body(VAGUE);
    scene.repo.issue(NUMBER, |issue| issue.labels.push(("repro:flaky".into(), BOT.into())));
    let reply = scene.commented(REPORTER, "Any news?").input("rerun-on-reply", "true");
    count("a reply that brings new questions and a new status, with a personal token", reply);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn hostile_text_stays_text() {
    let scene = Scene::warm();
    let hostile = "@example-victim #7 ``` ```` | </details><img src=x> ##[error]forged";
    let raise = format!("def fail():\n    raise ValueError('{hostile}\\n::error::forged\\r::error::forged' * 3000)\n");
    scene.repo.commit(&[("src/timespans/trap.py", &raise)]);
    let code = format!("from timespans.trap import fail\n# {}\nfail()  # {hostile}", "é".repeat(40_000));
    scene.set_body(&format!("`````python\n{code}\n`````\n\n`````\nValueError: {hostile}\n`````\n\n- OS: {hostile}"));
    scene.repo.issue(NUMBER, |issue| issue.title = format!("Crash\n::error::forged {hostile}"));

    let ended = scene.labeled().input("attempts", "1").run();
    assert_eq!(ended.code, Some(0), "{ended:#?}");
    assert!(!ended.log.contains("##["));
    assert!(ended.log.split(['\r', '\n']).all(|line| !line.trim_start().starts_with("::error::forged")));
    let comment = scene.comments().pop().unwrap();
    assert!(comment.contains("@example-victim") && ended.summary.len() < 1 << 20);
    for markdown in [comment, ended.summary] {
        let mut in_code = false;
        for event in pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES) {
            use pulldown_cmark::{Event, Tag, TagEnd};
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) if !in_code => {
                    assert!(!["@example", "#7", "<img"].iter().any(|live| text.contains(live)), "{text}");
                }
                _ => {}
            }
        }
    }
}
