//! What only other engines do, against a stand-in that gives their answers in turn.

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use http::StatusCode;
use serde_json::{Value, json};

use super::container::hardened;
use super::policy::Policy;
use super::*;

/// Each one's method and path, and its body.
type Requests = Arc<Mutex<Vec<(String, Vec<u8>)>>>;

struct StandIn {
    engine: Engine,
    requests: Requests,
    home: tempfile::TempDir,
}

async fn stand_in(answers: &[(u16, Value)], accepted: &str) -> StandIn {
    let requests: Requests = Arc::default();
    let (heard, answers) = (requests.clone(), answers.to_vec());
    let answer = async move |request: Request| {
        let line = format!("{} {}", request.method(), request.uri().path());
        let line = pattern!(r"/v1\.[0-9]+").replace(&line, "").into_owned();
        if line == "GET /version" {
            return (StatusCode::OK, json!({"ApiVersion": "1.53"}).to_string());
        }
        let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap();
        let mut heard = heard.lock().unwrap();
        let (status, text) = &answers[heard.len()];
        heard.push((line, body.into()));
        (StatusCode::from_u16(*status).unwrap(), text.to_string())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = format!("tcp://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());

    let home = tempfile::tempdir().unwrap();
    let cache = Cache::open(home.path(), home.path().into(), Space::default()).unwrap();
    let policy = Policy::read(|name| name.ends_with("LIMITS").then(|| accepted.into())).unwrap();
    StandIn { engine: Engine::connect_to(host, cache, policy).await.unwrap(), requests, home }
}

impl StandIn {
    fn lines(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(line, _)| line.clone()).collect()
    }

    fn packed_tree(&self) -> std::path::PathBuf {
        let (project, archive) = (tempfile::tempdir().unwrap(), self.home.path().join("tree.tar.gz"));
        std::fs::write(project.path().join("Dockerfile"), "FROM scratch").unwrap();
        crate::workspace::Tree::of_folder(project.path(), None).unwrap().pack(&archive, self.home.path()).unwrap();
        archive
    }

    async fn create(&self) -> Result<String, SandboxError> {
        self.engine.new_container(hardened("image", &Job::default(), Vec::new(), true)).await
    }

    async fn build(&self) -> Result<(), SandboxError> {
        let dockerfile = BuildFile { path: "Dockerfile", text: "FROM scratch", named_by: NamedBy::Stranger };
        self.engine.build_image(&self.packed_tree(), dockerfile, &Job::default(), false, &|_| {}).await.map(drop)
    }
}

fn created(warnings: &[&str]) -> (u16, Value) {
    (201, json!({"Id": "c1", "Warnings": warnings}))
}

fn refused(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"message": message}))
}

#[tokio::test]
async fn a_workspace_and_a_build_context_arrive_as_plain_tar_behind_our_entry() {
    let docker = stand_in(&[created(&[]), (200, json!({})), (200, json!({})), (200, json!({}))], "").await;
    let body = hardened("image", &Job::default(), Vec::new(), true);
    super::upload::new_container_holding(&docker.engine, body, &docker.packed_tree()).await.unwrap();
    docker.build().await.unwrap();
    assert_eq!(docker.lines(), ["POST /containers/create", "PUT /containers/c1/archive", "GET /info", "POST /build"]);
    for (_, body) in docker.requests.lock().unwrap().iter().skip(1).step_by(2) {
        assert_eq!((&body[..10], &body[512..522]), (&b"./\0\0\0\0\0\0\0\0"[..], &b"Dockerfile"[..]));
    }
}

#[tokio::test]
async fn a_container_without_its_limits_is_removed_unless_the_operator_accepts_each() {
    let dropped = created(&[
        "Your kernel does not support swap limit capabilities or the cgroup is not mounted. Memory limited without swap.",
        "Your kernel does not support PIDs limit capabilities or the cgroup is not mounted. PIDs limit discarded.",
    ]);
    let docker = stand_in(&[dropped.clone(), (200, json!({}))], "swap").await;
    let error = docker.create().await.unwrap_err().to_string();
    assert!(error.contains("REPROFORGE_ACCEPT_MISSING_LIMITS=swap,processes"), "{error}");
    assert_eq!(docker.lines(), ["POST /containers/create", "DELETE /containers/c1"]);

    let docker = stand_in(&[created(&["IPv4 forwarding is disabled."]), dropped], "swap,processes").await;
    docker.create().await.unwrap();
    assert_eq!(docker.engine.missing_limits(), [""; 0]);
    docker.create().await.unwrap();
    assert_eq!(docker.engine.missing_limits(), ["swap", "processes"]);

    let docker = stand_in(&[(200, json!({"MemoryLimit": false}))], "").await;
    assert!(matches!(docker.build().await, Err(SandboxError::MissingLimits(names)) if names == "memory"));
}

#[tokio::test]
async fn a_pull_outlasts_a_passing_fault_and_gives_up_on_a_lasting_rate_limit() {
    let (absent, found) = (refused(404, "No such image"), (200, json!({"Id": "sha256:1"})));
    let cut = (200, json!({"error": "unexpected EOF", "errorDetail": {"message": "unexpected EOF"}}));
    let limited = refused(429, "slow down");
    let docker = stand_in(&[absent.clone(), cut, limited.clone(), (200, json!({})), found], "").await;
    assert_eq!(docker.engine.image("shop", NamedBy::Stranger, &|_| {}).await.unwrap().id, "sha256:1");

    for (answers, expected) in [
        (vec![limited; 4], PullFault::RateLimited),
        (vec![refused(404, "manifest for shop:9 not found: manifest unknown")], PullFault::NoSuchTag),
    ] {
        let docker = stand_in(&[std::slice::from_ref(&absent), &answers].concat(), "").await;
        let error = docker.engine.image("shop:9", NamedBy::Stranger, &|_| {}).await.unwrap_err();
        assert!(matches!(error, SandboxError::Pull { fault, .. } if fault == expected), "{error}");
        assert_eq!(docker.lines().len(), 1 + answers.len());
    }
}

#[tokio::test]
async fn the_containerd_stores_digest_counts_only_for_an_image_that_came_from_a_registry() {
    let built = json!({"Id": "sha256:1", "RepoDigests": ["shop@sha256:1"]});
    let mut pulled = built.clone();
    pulled["Identity"] = json!({"Pull": [{"Repository": "docker.io/library/shop"}]});
    let classic = json!({"Id": "sha256:2", "RepoDigests": ["shop@sha256:1"]});
    for (about, digest) in [(&built, None), (&pulled, Some("shop@sha256:1")), (&classic, Some("shop@sha256:1"))] {
        let docker = stand_in(&[(200, about.clone())], "").await;
        assert_eq!(docker.engine.local_image("shop:1").await.unwrap().unwrap().digest.as_deref(), digest);
    }

    // An engine before 29.2 does not say where an image came from.
    let docker = stand_in(&[refused(404, ""), (200, json!({})), (200, built.clone()), (200, built)], "").await;
    for _ in 0..2 {
        let image = docker.engine.image("shop:1", NamedBy::Stranger, &|_| {}).await.unwrap();
        assert_eq!(image.digest.as_deref(), Some("shop@sha256:1"));
    }
}
