use serde_json::{Value, json};

use super::*;

const RULES: TriggerRules = TriggerRules { label: "Reproduce", rerun_on_reply: false, issue: None };
const RERUN: TriggerRules = TriggerRules { rerun_on_reply: true, ..RULES };

/// Decides on a sample payload, after putting each value at its JSON pointer.
fn decided(file: &str, changes: &[(&str, Value)], rules: &TriggerRules) -> String {
    let path = format!("{}/tests/payloads/{file}.json", env!("CARGO_MANIFEST_DIR"));
    let mut payload: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    for (pointer, value) in changes {
        *pointer.split('/').skip(1).fold(&mut payload, |parent, key| &mut parent[key]) = value.clone();
    }
    match decide(file.split('.').next().unwrap(), &serde_json::from_value(payload).unwrap(), rules) {
        Trigger::Issue(event) => format!("{:?} {:?} {:?}", event.authority, event.reactable(), event.revision),
        Trigger::Skip(reason) => format!("skip: {reason}"),
        other => format!("{other:?}"),
    }
}

#[test]
fn labels() {
    let decisions = [
        decided("issues.labeled", &[], &RULES),
        decided("issues.labeled", &[("/issue/body", Value::Null), ("/issue/user", Value::Null)], &RULES),
        decided("issues.labeled", &[("/label/name", json!("bug"))], &RULES),
        decided("issues.labeled", &[("/sender/type", json!("Bot"))], &RULES),
        decided("issues.labeled", &[("/action", json!("opened"))], &TriggerRules { issue: Some("42"), ..RULES }),
    ];
    insta::assert_snapshot!(decisions.join("\n"), @r#"
    Sender("example-maintainer") Issue(42) None
    Sender("example-maintainer") Issue(42) None
    skip: The label that was added is not "Reproduce".
    skip: A bot caused the event.
    skip: The event "opened" starts no run. The label "Reproduce" or /repro does.
    "#);
}

#[test]
fn comments() {
    let says = |text: &str| ("/comment/body", json!(text));
    let decisions = [
        decided("issue_comment.created.issue", &[says("/repro v1.4.2\r\n")], &RULES),
        decided("issue_comment.created.issue", &[says("> /repro")], &RULES),
        decided("issue_comment.created.issue", &[says("/repro"), ("/action", json!("edited"))], &RULES),
        decided("issue_comment.created.pull_request", &[says("/repro")], &RULES),
    ];
    insta::assert_snapshot!(decisions.join("\n"), @r#"
    Sender("example-maintainer") Comment(9400000001) Some("v1.4.2")
    skip: The comment has no line that is /repro or /repro REVISION, and rerun-on-reply is off.
    skip: The event "edited" starts no run. The label "Reproduce" or /repro does.
    skip: The comment is on a pull request, which is tested on the pull_request event.
    "#);
}

#[test]
fn replies_and_edits() {
    let reporter = || ("/sender/login", json!("example-reporter"));
    let edit = [reporter(), ("/action", json!("edited")), ("/changes/body/from", json!("before"))];
    let decisions = [
        decided("issue_comment.created.issue", &[reporter()], &RERUN),
        decided("issue_comment.created.issue", &[], &RERUN),
        decided("issue_comment.created.issue", &[reporter(), ("/issue/labels", json!([]))], &RERUN),
        decided("issues.labeled", &edit, &RERUN),
        decided("issues.labeled", &edit, &RULES),
        decided("issues.labeled", &edit[..2], &RERUN),
    ];
    insta::assert_snapshot!(decisions.join("\n"), @r#"
    Labeller Comment(9400000001) None
    skip: The comment has no line that is /repro or /repro REVISION, and its sender is not the reporter.
    skip: The comment has no line that is /repro or /repro REVISION, and the issue does not have the label "Reproduce".
    Labeller Issue(42) None
    skip: The event is an edit, and rerun-on-reply is off.
    skip: The event "edited" starts no run. The label "Reproduce" or /repro does.
    "#);
}

#[test]
fn other_events() {
    let decisions = [
        decided("workflow_dispatch", &[], &TriggerRules { issue: Some("42"), ..RULES }),
        decided("workflow_dispatch", &[("/inputs", Value::Null)], &RULES),
        decided("push", &[], &RULES),
        decided("push", &[("/deleted", json!(true)), ("/head_commit", Value::Null)], &RULES),
        decided("pull_request.opened.fork", &[("/pull_request/head/repo", Value::Null)], &RULES),
    ];
    insta::assert_snapshot!(decisions.join("\n"), @r#"
    Named("42")
    Commit
    Commit
    skip: The push deleted its branch.
    PullRequest
    "#);
    assert!(matches!(decide("pull_request_target", &Payload::default(), &RULES), Trigger::Skip(_)));
}
