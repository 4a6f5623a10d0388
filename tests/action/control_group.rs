//! `mode: control-group`, on a kit that was exported from a clone and pushed with its fix.

use std::fs;
use std::process::Command;

use super::act::{Index, run_workflow};
use super::container::succeed;
use super::scene::{IMAGE, Scene, Step, project_path};

const KIT: &str = "repro/issue-42";

/// Does what a contributor does, and returns the commit that has the kit.
fn push_kit(scene: &Scene) -> String {
    let clone = scene.path("clone");
    succeed(Command::new("git").args(["clone", "--quiet", &scene.repo.url()]).arg(&clone));
    let report = project_path("fixture_repos/python/issue.md");
    succeed(scene.binary().args(["local", "../clone", "--image", IMAGE, "--attempts", "1", "--issue"]).arg(report));
    succeed(scene.binary().args(["export", "latest", "--kit"]).arg(clone.join(KIT)));
    succeed(scene.binary().arg("clean"));
    scene.repo.git(&["--work-tree", clone.to_str().unwrap(), "add", KIT]);
    scene.repo.git(&["checkout-index", "--all", "--force"]);
    scene.repo.commit(&[])
}

fn pushed<'a>(scene: &'a Scene, head: &str) -> Step<'a> {
    let step = scene.event("push").set("/after", head.into()).variable("GITHUB_SHA", head);
    step.input("mode", "control-group").input("attempts", "1").input("image", "")
}

#[test]
fn a_branch_without_kits_is_skipped_and_a_bad_kit_is_named() {
    let scene = Scene::new();
    pushed(&scene, &scene.commit).run().skipped("holds a kit");
    let head = scene.repo.commit(&[("repro/odd/repro_kit.expect", "command: false\n")]);
    pushed(&scene, &head).run().refused("repro/odd cannot be replayed: it has no `sha`");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_kit_is_replayed_at_its_pin_and_at_the_head() {
    let scene = Scene::new();
    push_kit(&scene);
    let head = scene.fix();
    let ended = pushed(&scene, &head).run().gave("reproduced");
    assert_eq!(ended.outputs["fix-status"], "fixed");
    let table = ended
        .summary
        .split("[Download")
        .next()
        .unwrap()
        .replace(&head[..12], "HEAD")
        .replace(&scene.commit[..12], "PIN");
    insta::assert_snapshot!(table);
    let report = fs::read_to_string(scene.path("workspace/.reproforge/issue-42/pin/report.json")).unwrap();
    assert!(!report.contains("\"cached\""));
    assert!(scene.github.requests().iter().all(|request| !request.path.starts_with("/api")));

    // The contributor saw something else, and the checkout has their result.
    succeed(Command::new("cp").arg("-R").arg(scene.path("clone/repro")).arg(scene.path("workspace")));
    let result = scene.path("workspace").join(KIT).join("result.json");
    fs::write(&result, fs::read_to_string(&result).unwrap().replace("v1:", "v1:other")).unwrap();
    let ended = pushed(&scene, &head).run();
    assert!(ended.code == Some(1) && ended.summary.contains("Narrow the trigger"), "{ended:#?}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_example_workflow_works_under_act() {
    let scene = Scene::new();
    let head = push_kit(&scene);
    // It succeeds only if the run at the pin agrees with the stored result.
    let zips = run_workflow("control-group", pushed(&scene, &head), &Index::start());
    let mut bundles = zip::ZipArchive::new(std::io::Cursor::new(zips.values().next().unwrap())).unwrap();
    for (side, commit) in [("pin", &scene.commit), ("head", &head)] {
        let report = bundles.by_name(&format!("issue-42/{side}/report.json")).unwrap();
        let report: serde_json::Value = serde_json::from_reader(report).unwrap();
        assert!(report["revision"] == **commit && report["replay"]["same_failure"] == true, "{report:#}");
    }
}
