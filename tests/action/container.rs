//! The image, started as the runner starts it, so that the sandboxes are its siblings.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::scene::{Ended, Scene, Step, project_path, report_in};
use crate::fake_github::Fault;

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout.trim().into()
}

/// The Dockerfile's `prebuilt` stage around the binary under test. Each test is a process, and the first one builds it.
pub fn action_image() -> &'static str {
    const NAME: &str = "reproforge-test/action";
    let binary = env!("CARGO_BIN_EXE_reproforge");
    let inputs = [binary, "Dockerfile", ".github/image/prebuilt.sh", ".github/image/rootfs.sh"].map(project_path);
    let stamp = inputs.map(|path| path.metadata().map(|file| (file.mtime(), file.mtime_nsec())).unwrap());
    let label = format!("dev.reproforge.test-recipe={:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(stamp));
    let built =
        || succeed(Command::new("docker").args(["images", "--quiet", "--filter", &format!("label={label}"), NAME]));

    let turn = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("action-image.lock")).unwrap();
    turn.lock().unwrap();
    if built().is_empty() {
        succeed(
            Command::new(project_path(".github/image/prebuilt.sh")).args([binary, "--tag", NAME, "--label", &label]),
        );
    }
    NAME
}

/// The runner's arguments. The network is the host's, since the fake GitHub listens on loopback.
pub fn docker_run(step: Step) -> Command {
    let step = step.lay_out(Path::new("/github")).variable("HOME", "/github/home");
    let mut docker = Command::new("docker");
    docker.args(["run", "--name", &format!("reproforge_{:06x}", fastrand::u32(..1 << 24)), "--label", "runner"]);
    docker.args(["--workdir", "/github/workspace", "--rm"]);
    for (name, value) in &step.variables {
        match name.as_str() {
            "HOME" => docker.args(["-e", &format!("HOME={value}")]),
            _ => docker.args(["-e", name]).env(name, value),
        };
    }
    docker.args(["-e", "CI=true", "--network", "host", "-v", "/var/run/docker.sock:/var/run/docker.sock"]);
    for name in ["home", "workflow", "file_commands", "workspace"] {
        docker.args(["-v", &format!("{}:/github/{name}", step.scene.path(name).display())]);
    }
    docker.arg(action_image());
    docker
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_label_brings_the_evidence() {
    let scene = Scene::new();
    let workspace = scene.path("workspace");
    if workspace.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&workspace, Some(1001), Some(1001)).unwrap();
    }
    let step = scene.labeled().input("output", "evidence/bundle");
    let ended = Ended::read(&scene, docker_run(step).output().unwrap()).gave("reproduced");

    assert_eq!((&*ended.outputs["reproduction-rate"], &*ended.outputs["bundle-path"]), ("1", "evidence/bundle"));
    let report = report_in(scene.github.state().artifacts.values().next().unwrap());
    assert_eq!(report["failure"]["fingerprint"], ended.outputs["fingerprint"]);
    assert!(ended.log.contains("::warning file=src/timespans/text.py,line=21,"), "{}", ended.log);

    let owner = workspace.metadata().unwrap().uid();
    for entry in ignore::WalkBuilder::new(&workspace).standard_filters(false).build() {
        assert_eq!(entry.as_ref().unwrap().metadata().unwrap().uid(), owner, "{entry:?}");
    }
    assert_eq!(scene.path("home").read_dir().unwrap().count(), 0);

    let comment = scene.comments().remove(0).replace(&scene.github.url(), "https://github.com");
    let comment = comment.replace(&ended.outputs["run-id"], "RUN-ID");
    let filters = vec![(r"memory=\S+", "memory=WORD"), (r"\b[0-9a-f]{40}\b", "COMMIT"), (r"\b[0-9a-f]{12}\b", "SHORT")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(comment) });
}

/// Cancels as the runner does, once `ready`, and waits for the step to end.
fn cancel(step: Step, ready: impl Fn() -> bool) {
    let scene = step.scene;
    let mut docker = docker_run(step).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !ready() {
        assert!(docker.try_wait().unwrap().is_none(), "{:#?}", docker.wait_with_output());
        std::thread::sleep(Duration::from_millis(100));
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&docker), rustix::process::Signal::INT).unwrap();
    let cancelled = Instant::now();
    let ended = Ended::read(scene, docker.wait_with_output().unwrap());
    assert!(cancelled.elapsed() < Duration::from_secs(10) && ended.code == Some(130), "{ended:#?}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_cancelled_step_ends_and_leaves_no_sandbox() {
    let scene = Scene::new();
    scene.github.fail("GET", "/info/refs", Fault::silence());
    cancel(scene.labeled(), || scene.github.requests().iter().any(|request| request.path.ends_with("/info/refs")));

    let command = format!("sleep 600.{}", fastrand::u32(..));
    let is_running = || Command::new("pgrep").args(["-xf", &command]).output().unwrap().status.success();
    cancel(scene.labeled().input("command", &command), is_running);
    assert!(!is_running());
    assert_eq!(scene.comments(), [""; 0]);
}
