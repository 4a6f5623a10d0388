//! The dependency level in the Actions cache.

use std::fs;

use serde_json::Value;

use super::scene::{Scene, Step};
use crate::network::outside::Outside;

fn online<'a>(step: Step<'a>, outside: &Outside) -> Step<'a> {
    let step = step.input("setup-network", "allowlist").input("attempts", "1").input("post-comment", "false");
    outside.variables().iter().fold(step, |step, (name, value)| step.variable(name, value))
}

#[test]
fn an_event_that_carries_a_report_cannot_fill_the_cache() {
    let scene = Scene::new();
    scene.labeled().input("mode", "cache").run().refused("mode: cache runs on a push");
    scene.event("push").input("mode", "cache").input("revision", "other").run().refused("takes no issue-url");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_push_fills_the_cache_and_an_issue_reads_it_and_does_without_a_damaged_entry() {
    let (mut scene, outside) = (Scene::new(), Outside::public());
    scene.commit = scene.repo.commit(&[("requirements.txt", "tiny\n")]);
    let filled = online(scene.event("push"), &outside).input("mode", "cache").run();
    assert!(filled.code == Some(0) && filled.summary.contains("are in the cache"), "{filled:#?}");

    let level_in_a_new_job = || {
        assert!(scene.binary().arg("clean").output().unwrap().status.success());
        online(scene.labeled(), &outside).run().gave("reproduced");
        let read = |name: &str| fs::read_to_string(scene.path("workspace/.reproforge").join(name)).unwrap();
        assert!(read("environment.json").contains("\"tiny\""));
        serde_json::from_str::<Value>(&read("report.json")).unwrap()["setup"]["dependencies"].clone()
    };
    assert_eq!(level_in_a_new_job(), "cached");
    scene.github.state().cache.values_mut().for_each(|entry| entry.truncate(entry.len() / 2));
    assert_eq!(level_in_a_new_job(), "ran");
    let writes = scene.github.requests().into_iter().filter(|request| request.path.ends_with("/CreateCacheEntry"));
    assert_eq!(writes.count(), 1);
}
