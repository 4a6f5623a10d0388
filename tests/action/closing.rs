//! An issue from its label to its close, and the issues that must stay open.

use std::fs;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde_json::{Value, json};

use super::follow_ups::{PULL, pull_request};
use super::scene::{Ended, IMAGE, NUMBER, Scene, Step, fixture};
use super::sweep::column;
use crate::fake_github::{BOT, MAINTAINER, REPORTER, USER_TOKEN};

/// A hosted runner keeps nothing from one job to the next.
fn on_a_new_runner(step: Step) -> Ended {
    for part in ["bugs", "sweeps", "runs"] {
        let _ = fs::remove_dir_all(step.scene.path("home/.reproforge").join(part));
    }
    step.input("attempts", "1").run()
}

fn scheduled_sweep(scene: &Scene) -> Value {
    let step = scene.event("workflow_dispatch").variable("GITHUB_EVENT_NAME", "schedule");
    let ended = on_a_new_runner(step.input("mode", "sweep").input("close-fixed", "true"));
    assert!(ended.code == Some(0) && !ended.log.contains("::warning"), "{ended:#?}");
    serde_json::from_slice(&fs::read(scene.path("workspace/.reproforge-sweep/sweep.json")).unwrap()).unwrap()
}

/// Another issue with the same title.
fn open_beside(scene: &Scene, number: u64, change_body: impl FnOnce(String) -> String) {
    let mut copy = scene.repo.issue(NUMBER, |issue| issue.clone());
    (copy.body, copy.comments) = (copy.body.map(change_body), Vec::new());
    scene.repo.issue(number, |issue| *issue = copy);
}

/// The comment, with its memory made out to another issue.
fn readdressed(comment: &str, number: u64) -> String {
    let word = comment.split_once(" memory=").unwrap().1.split(' ').next().unwrap();
    let json = std::io::read_to_string(DeflateDecoder::new(STANDARD.decode(word).unwrap().as_slice())).unwrap();
    let json = json.replace(&format!("/issues/{NUMBER}"), &format!("/issues/{number}"));
    let mut packed = Vec::new();
    DeflateEncoder::new(json.as_bytes(), Default::default()).read_to_end(&mut packed).unwrap();
    comment.replace(word, &STANDARD.encode(packed))
}

fn is_closed(scene: &Scene, number: u64) -> bool {
    scene.repo.issue(number, |issue| issue.closed)
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_issue_goes_from_its_label_to_its_close_with_one_comment_and_its_return_is_told() {
    let scene = Scene::warm();
    let the_comment = || <[String; 1]>::try_from(scene.comments()).unwrap()[0].clone();
    on_a_new_runner(scene.labeled()).gave("reproduced");
    let reproduced = the_comment();
    assert!(reproduced.contains("### ReproForge: reproduced") && reproduced.contains(" memory="), "{reproduced}");

    // Neither a copy of that comment, nor the comment of another issue, is this one's memory.
    open_beside(&scene, 44, |body| body);
    scene.repo.comment(44, BOT, &reproduced);
    let forged = readdressed(&reproduced, 44);
    for login in [REPORTER, "other-app[bot]"] {
        scene.repo.comment(44, login, &forged);
    }

    let mut fix = String::new();
    let checked = on_a_new_runner(pull_request(&scene, &scene.commit, "Fixes #42", || {
        fix = scene.fix();
        fix.clone()
    }));
    assert_eq!(checked.gave("reproduced").outputs["fix-status"], "fixed");
    assert_eq!(the_comment(), reproduced);

    scene.repo.commit(&[("notes.txt", "Meanwhile.")]);
    scene.repo.git(&["merge", "-q", "--no-ff", "-m", &format!("Merge pull request #{PULL} from a/b"), &fix]);
    scene.repo.git(&["tag", "v9.0.0"]);
    let table = scheduled_sweep(&scene);
    assert_eq!(column(&table, "status"), json!(["already-fixed", "not-reproduced"]), "{table:#}");
    assert_eq!((column(&table, "closed"), column(&table, "fixed_by")), (json!([true, false]), json!([fix, null])));
    assert_eq!(scene.repo.issue(NUMBER, |issue| issue.state_reason.clone()).as_deref(), Some("completed"));
    assert!(is_closed(&scene, NUMBER) && !is_closed(&scene, 44));
    let closed = the_comment();
    assert!(closed.contains(&format!("**Fixed by** {fix} in #{PULL}, first released in `v9.0.0`.")), "{closed}");
    assert!(closed.contains("closes this issue") && closed.contains("Upgrade to v9.0.0"), "{closed}");

    scene.repo.issue(44, |issue| issue.labels.clear());
    let table = scheduled_sweep(&scene);
    assert_eq!((&table["reports"], &table["watched"], the_comment()), (&json!([]), &json!(1), closed));

    scene.repo.git(&["revert", "--no-edit", &fix]);
    let revert = scene.repo.git(&["rev-parse", "HEAD"]);
    for _ in 0..2 {
        let row = scheduled_sweep(&scene)["reports"][0].take();
        assert_eq!((&row["came_back"], &row["first_bad"]), (&json!(true), &json!(revert)), "{row:#}");
    }
    let [result, notice] = scene.comments().try_into().unwrap();
    assert!(result.contains("The bug came back") && result.contains("Reopen this issue"), "{result}");
    assert!(notice.contains("**This bug came back.**") && notice.contains(&revert), "{notice}");
    let closings =
        scene.github.rest_calls().into_iter().filter(|call| call.starts_with("PATCH") && call.ends_with("/42"));
    assert_eq!(closings.count(), 1);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_reopened_issue_and_one_that_is_younger_than_the_release_of_its_fix_stay_open() {
    let scene = Scene::warm();
    let version = regex::Regex::new(r"\d+\.\d+\.\d+").unwrap();
    let pyproject = fixture("pyproject.toml");
    scene.repo.git(&["tag", &format!("v{}", version.find(&pyproject).unwrap().as_str())]);
    let fix = scene.fix();
    scene.repo.git(&["tag", "v9.0.0"]);
    scene.github.state().merged.insert(fix, 7);
    open_beside(&scene, 44, |body| body);
    scene.repo.issue(44, |issue| issue.created_at = Some("2999-01-01T00:00:00Z".into()));
    scene.repo.issue(NUMBER, |issue| issue.reopened_by = Some(REPORTER.into()));

    let sweep = || {
        let mut command = scene.binary();
        command.args(["sweep", &scene.repo.name, "--close", "--json", "--attempts", "1", "--image", IMAGE]);
        let output =
            command.env("GITHUB_SERVER_URL", scene.github.url()).env("GITHUB_TOKEN", USER_TOKEN).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let table = sweep();
    assert_eq!(column(&table, "status"), json!(["already-fixed", "already-fixed"]), "{table:#}");
    let reasons = column(&table, "left_open").to_string();
    assert!(reasons.contains("reopened") && reasons.contains("released before the report"), "{reasons}");
    assert!(scene.github.rest_calls().iter().all(|call| call.starts_with("GET")));

    scene.repo.issue(NUMBER, |issue| issue.reopened_by = None);
    assert_eq!((column(&sweep(), "closed"), is_closed(&scene, 44)), (json!([true, false]), false));
    let [comment] = scene.repo.comments_by(NUMBER, MAINTAINER).try_into().unwrap();
    assert!(comment.contains(" in #7, first released in"), "{comment}");
}
