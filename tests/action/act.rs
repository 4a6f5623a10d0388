//! The example workflows, run by act on a library that has a dependency and no configuration file.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::Command;

use axum::routing::get;
use serde_json::{Value, json};

use super::container::{action_image, succeed};
use super::follow_ups::{PULL, pull_request};
use super::scene::{IMAGE, NUMBER, Scene, Step, VAGUE, fixture, project_path, report_in};
use super::sweep::column;
use crate::fake_github::{BOT, MAINTAINER, TOKEN};

const WHEEL: &str = "plurals-1.0-py3-none-any.whl";

fn wheel() -> Vec<u8> {
    let files = [
        ("plurals.py", ""),
        ("plurals-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: plurals\nVersion: 1.0\n"),
        ("plurals-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("plurals-1.0.dist-info/RECORD", ""),
    ];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A package index that only a container on the bridge reaches, as the proxy is. The operator names it as a mirror.
pub struct Index {
    url: String,
    _server: tokio::runtime::Runtime,
}

impl Index {
    pub fn start() -> Self {
        // The bridge's own record may lack its gateway, but a container's route has it.
        let read_route = "import socket; gateway = open('/proc/net/route').readlines()[1].split()[2]; \
                          print(socket.inet_ntoa(bytes.fromhex(gateway)[::-1]))";
        let gateway = succeed(Command::new("docker").args(["run", "--rm", IMAGE, "python", "-c", read_route]));
        let server = tokio::runtime::Runtime::new().unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind((&*gateway, 0))).unwrap();
        let address = listener.local_addr().unwrap();
        let app = axum::Router::new()
            .route("/plurals/", get(async || axum::response::Html(format!("<a href=\"/{WHEEL}\">{WHEEL}</a>"))))
            .route(&format!("/{WHEEL}"), get(async || wheel()));
        server.spawn(axum::serve(listener, app).into_future());
        Self { url: format!("http://{address}"), _server: server }
    }
}

/// Runs `examples/workflows/<name>.yml`, to which only the sandbox's image and the mirror are added. Returns the zips that act stored.
pub fn run_workflow(name: &str, step: Step, index: &Index) -> BTreeMap<String, Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: &str, text: String| {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let read = |file: &str| fs::read_to_string(project_path(file)).unwrap();
    let workflow = read(&format!("examples/workflows/{name}.yml"));
    let action = workflow.lines().find_map(|line| line.split_once("uses: ")).unwrap().1;
    // act names its containers after the workflow, and two test runs may share an engine.
    let workflow = workflow.replacen("name: ", &format!("name: Test {} ", std::process::id()), 1);
    write("project/workflow.yml", workflow.replace("  with:\n", &format!("  with:\n          image: {IMAGE}\n")));
    write("event.json", step.payload.to_string());
    // As the release does.
    let released = read("action.yml").replace("image: Dockerfile", &format!("image: docker://{}", action_image()));
    write("action/action.yml", released);

    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut act = Command::new(succeed(Command::new(project_path("tests/prepare.d/tool")).arg("act")));
    act.current_dir(folder.path().join("project")).env("HOME", folder.path()).env("ACT_DISABLE_VERSION_CHECK", "1");
    act.args([&step.variables["GITHUB_EVENT_NAME"], "-W", "workflow.yml", "-e", "../event.json"]);
    act.args(["-P", &format!("ubuntu-latest={IMAGE}"), "--pull=false", "--action-offline-mode", "--no-cache-server"]);
    act.args(["--local-repository", &format!("{action}={}", folder.path().join("action").display())]);
    act.args(["--network", "host", "--rm", "-s", &format!("GITHUB_TOKEN={TOKEN}")]);
    act.args(["--artifact-server-addr", "127.0.0.1", "--artifact-server-port", &port.to_string()]);
    act.arg("--artifact-server-path").arg(folder.path().join("artifacts"));
    for name in ["GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY"] {
        act.args(["--env", &format!("{name}={}", step.variables[name])]);
    }
    act.args(["--env", &format!("REPROFORGE_PYPI_MIRROR={}", index.url)]);
    // act's name for GITHUB_SHA, which it would otherwise look for in a checkout.
    act.args(["--env", &format!("SHA_REF={}", step.variables["GITHUB_SHA"])]);
    let log = succeed(&mut act);

    let stored = folder.path().join("artifacts/1").read_dir().expect(&log).map(Result::unwrap);
    let zip = |folder: PathBuf| fs::read(folder.read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    stored.map(|artifact| (artifact.file_name().into_string().unwrap(), zip(artifact.path()))).collect()
}

/// The report of a workflow that answers the issue.
fn act(name: &str, step: Step, index: &Index) -> Value {
    let scene = step.scene;
    let zips = run_workflow(name, step, index);
    assert_eq!(scene.comments().len(), 1);
    let mut bundle = zip::ZipArchive::new(Cursor::new(zips.values().next().unwrap())).unwrap();
    let decisions = std::io::read_to_string(bundle.by_name("network.jsonl").unwrap()).unwrap();
    assert_eq!(
        decisions.matches(r#""decision":"allowed""#).count(),
        3,
        "set-up asks for uv, then for the page and the wheel: {decisions}"
    );
    report_in(zips.values().next().unwrap())
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_example_workflows_work_at_the_first_try() {
    let (scene, index) = (Scene::new(), Index::start());
    let broken = scene.repo.commit(&[
        ("pyproject.toml", &format!("{}dependencies = [\"plurals\"]\n", fixture("pyproject.toml"))),
        ("src/timespans/__init__.py", &format!("{}import plurals\n", fixture("src/timespans/__init__.py"))),
    ]);
    assert_eq!(act("label", scene.labeled(), &index)["status"], "reproduced");

    let fixed = scene.fix();
    let report = act("comment", scene.commented(MAINTAINER, "/repro"), &index);
    assert_eq!((&report["revision"], &report["attempts"][0]["outcome"]), (&json!(fixed), &json!("absent")));

    let dispatch = scene.event("workflow_dispatch").set("/inputs", json!({"issue": "42", "revision": broken}));
    assert_eq!(act("dispatch", dispatch, &index)["status"], "reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_fix_check_workflow_answers_on_the_pull_request() {
    let (scene, index) = (Scene::new(), Index::start());
    let step = pull_request(&scene, &scene.commit, "Fixes #42", || scene.fix());
    let report = report_in(run_workflow("fix-check", step, &index).values().next().unwrap());
    assert_eq!((&report["revision"], &report["fix"]["status"]), (&json!(scene.commit), &json!("fixed")));
    assert_eq!(scene.repo.comments_by(PULL, BOT).len(), 1);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_sweep_workflow_merges_its_matrix() {
    let (scene, index) = (Scene::new(), Index::start());
    let report = scene.repo.issue(NUMBER, |issue| issue.body.clone());
    for (number, body) in [(NUMBER, report.clone()), (43, report), (44, Some(VAGUE.into()))] {
        scene.repo.issue(number, |issue| {
            (issue.title, issue.body, issue.labels) = ("Crash".into(), body, vec![("bug".into(), MAINTAINER.into())]);
        });
    }
    let zips = run_workflow("sweep", scene.event("workflow_dispatch"), &index);
    let mut merged = zip::ZipArchive::new(Cursor::new(&zips["reproforge-sweep"])).unwrap();
    let table: Value = serde_json::from_reader(merged.by_name("sweep.json").unwrap()).unwrap();
    assert_eq!(column(&table, "status"), json!(["reproduced", "reproduced", "insufficient-information"]), "{table:#}");
    assert_eq!((&table["duplicates"], &table["revision"]), (&json!([["42", "43"]]), &json!(scene.commit)));
    let shard = zip::ZipArchive::new(Cursor::new(&zips["reproforge-sweep-1-of-2"])).unwrap();
    assert!(shard.index_for_name("bundles/43/report.json").is_some());
}
