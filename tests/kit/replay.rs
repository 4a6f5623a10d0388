//! `replay` of our own bundles and kits, of hand-written ones, and of hostile ones.

use std::fs;

use serde_json::{Value, json};

use super::{FIXED_SHOP, ISSUE, KIT, OTHERWISE_BROKEN_SHOP, commit_shop, export, shop};
use crate::support::{PYTHON, Project, assert_status};

fn replay(project: &Project, arguments: &[&str]) -> Value {
    project.run(&[&["replay", "--json", "--attempts", "1", "--output", "../replayed"], arguments].concat()).json()
}

fn edit_json(project: &Project, path: &str, change: impl FnOnce(&mut Value)) {
    let mut value = serde_json::from_str(&project.read(path)).unwrap();
    change(&mut value);
    project.write(path, &value.to_string());
}

#[track_caller]
fn assert_replayed(report: &Value, status: &str, same_failure: bool) {
    assert_status(report, status);
    assert_eq!(report["replay"]["same_failure"], same_failure);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bundle_a_zip_and_a_kit_replay_at_their_pin_in_their_image() {
    let project = shop();
    let first = project.reproduce(PYTHON, ISSUE, &["--attempts", "1"]);
    export(&project);
    assert_eq!(project.run(&["export", "latest", "-o", "../bundle.zip"]).code, 0);
    let other = commit_shop(&project, OTHERWISE_BROKEN_SHOP);
    commit_shop(&project, FIXED_SHOP);

    for source in ["../bundle.zip", KIT] {
        let report = replay(&project, &[source]);
        assert_replayed(&report, "reproduced", true);
        assert_eq!((&report["revision"], &report["failure"]), (&first["revision"], &first["failure"]));
        assert_eq!((&report["image"]["id"], &report["replay"]["same_image"]), (&first["image"]["id"], &json!(true)));
    }
    assert_replayed(&replay(&project, &[KIT, "--revision", "HEAD"]), "not-reproduced", false);
    assert_replayed(&replay(&project, &[KIT, "--revision", &other]), "inconclusive", false);

    // As an earlier release wrote it, in an image that is gone.
    for file in ["recipe.json", "repro_kit.expect", "repro_kit.sh"] {
        fs::remove_file(project.path().join(".reproforge/reproduction").join(file)).unwrap();
    }
    edit_json(&project, ".reproforge/report.json", |report| {
        (report["image"]["id"], report["image"]["digest"]) = (json!(format!("sha256:{}", "0".repeat(64))), Value::Null);
    });
    let ran = project.run(&["replay", ".reproforge", "--attempts", "1"]);
    assert!(
        ran.stdout.starts_with("reproduced") && ran.stdout.contains("The same failure came back."),
        "{}",
        ran.stdout
    );
    assert!(
        ran.stderr.contains("NOT THE RECORDED IMAGE") && ran.stdout.contains(".reproforge-replay"),
        "{}",
        ran.stderr
    );
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn hand_written_kits_follow_either_convention() {
    let project = shop();
    let commit = project.commit();
    project.write(&format!("{KIT}/try.py"), "import shop, sys\nprint('total: 1')\nif sys.argv[1:]: shop.price('a')\n");
    let status = |lines: &str| {
        let pins = format!("\u{feff}sha: {}\nimage: {PYTHON}\n{lines}\n", &commit[..10]);
        project.write(&format!("{KIT}/repro_kit.expect"), &pins.replace('\n', "\r\n"));
        replay(&project, &[KIT])["status"].as_str().unwrap().to_owned()
    };
    let fails = format!("command: python {KIT}/try.py fail\nexpected_exit: 1\nexpected_stderr_contains: KeyError: 'a'");
    assert_eq!(status(&fails), "reproduced");
    assert_eq!(status(&format!("{fails}\nforbidden_stderr: in price")), "inconclusive");
    assert_eq!(status("command: python try.py\nexpected_exit: 0\nexpected_stdout_contains: total: 1"), "reproduced");
    assert_eq!(status("command: python try.py"), "not-reproduced");
    assert_eq!(status("command: exit 125"), "inconclusive");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bundle_gets_no_network_and_no_grant_by_its_own_word() {
    let project = shop();
    let config = "sandbox: {network: bridge}\nsecurity: {allowed_secrets: [API_KEY]}\n";
    project.write(".reproforge.yml", config);
    let granted = |arguments: &[&str]| {
        let mut command = project.command();
        command.env("REPROFORGE_SECRET_GRANTS", "API_KEY").env("API_KEY", "a-value-for-tests");
        crate::support::Ran::from(command.args(arguments).args(["--json", "--attempts", "1"]).output().unwrap()).json()
    };
    // The tree is dirty, so only this machine's archive has its files.
    let line = "! grep -q eth0 /proc/net/dev && test -z \"$API_KEY\" && test -f .reproforge.yml";
    assert_status(&granted(&["local", ".", "--image", PYTHON, "--command", line]), "reproduced");
    let report = granted(&["replay", ".reproforge", "--output", "../confined"]);
    assert_replayed(&report, "not-reproduced", false);
    assert!(report["notes"].to_string().contains("--allow-network"));
    let allowed = granted(&["replay", ".reproforge", "--output", "../allowed", "--allow-network"]);
    assert_replayed(&allowed, "reproduced", true);
    assert_eq!(allowed["granted"]["secrets"], json!([]));
    assert!(project.run(&["compare", ".reproforge", "../confined"]).stdout.contains("Do not publish the kit"));
}

#[test]
fn what_cannot_be_replayed_is_refused_before_anything_is_written() {
    let (project, elsewhere) = (Project::new(&[]), shop());
    let commit = elsewhere.commit();
    let refusal = |file: &str, text: &str| {
        project.write(&format!("kit/{file}"), text);
        let refused = project.run(&["replay", "kit"]);
        assert!(refused.code == 2 && !project.path().join(".reproforge").exists(), "{}", refused.stderr);
        refused.stderr
    };
    let expect = |lines: &str| refusal("repro_kit.expect", &format!("sha: {commit}\n{lines}"));
    let folder = elsewhere.path().display().to_string();
    let refusals = [
        expect(&format!("command: false\nremote: {folder}")),
        expect(&format!("command: false\nremote: file://localhost{folder}")),
        expect("command: false"),
        expect("command: false\nfolder: ../other"),
        expect("command: true\nexpected_exit: 0"),
        expect("expected_exit: one"),
        expect("expected_exit: 1"),
        refusal("report.json", r#"{"schema_version": 2, "reproforge_version": "3.1.0"}"#),
    ];
    insta::assert_snapshot!(refusals.concat());
}
