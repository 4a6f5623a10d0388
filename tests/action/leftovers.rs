//! What a step leaves on a runner that outlives it.

use std::process::Command;

use super::container::{docker_run, succeed};
use super::scene::{Ended, Scene};

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_layers_of_a_cache_that_ends_with_the_step_are_removed() {
    let scene = Scene::new();
    let step = scene.labeled().input("command", "cat /proc/self/mountinfo").input("attempts", "1");
    let ended = Ended::read(&scene, docker_run(step).output().unwrap());
    let log = scene.path("workspace").join(&ended.outputs["bundle-path"]).join("logs/attempt-1/1.stdout.log");
    let mounts = std::fs::read_to_string(log).unwrap();
    let used: Vec<&str> = mounts.split('/').filter(|part| part.starts_with("reproforge-")).collect();
    let left = succeed(Command::new("docker").args(["volume", "ls", "--quiet"]));
    assert!(!used.is_empty() && used.iter().all(|volume| !left.contains(volume)), "{used:?}\n{left}");
}
