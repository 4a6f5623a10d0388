//! A stateful GitHub on loopback, laid out like an Enterprise server: REST under `/api/v3`, git over HTTP through
//! `git http-backend`, and the artifact service with its blob store.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part of it")]
#![allow(clippy::unwrap_used, reason = "a failure here is a failure of the test")]

mod artifacts;
mod cache;
mod downloads;
mod git;
mod rest;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use artifacts::{SIGNATURE, runtime_token};
pub use git::Repo;

/// A workflow's token, which writes as [`BOT`].
pub const TOKEN: &str = "ghs_fake0token0of0a0workflow0000000000000000";
/// A person's token, which writes as [`MAINTAINER`].
pub const USER_TOKEN: &str = "ghp_fake0token0of0a0person000000000000000000";
pub const BOT: &str = "github-actions[bot]";
pub const MAINTAINER: &str = "example-maintainer";
pub const REPORTER: &str = "example-reporter";
/// When every comment is written, unless a test says otherwise: before any of the payloads' events.
const WRITTEN_AT: &str = "2026-01-15T10:01:00Z";

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub at: Instant,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    fn parameter(&self, name: &str) -> Option<String> {
        url::form_urlencoded::parse(self.query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// What the server does in place of answering a request.
#[derive(Debug, Clone, Default)]
pub struct Fault {
    status: u16,
    headers: HeaderMap,
    delay: Duration,
    takes_effect: bool,
    times: usize,
}

impl Fault {
    pub fn status(status: u16) -> Self {
        Self { status, times: 1, ..Self::default() }
    }

    pub fn silence() -> Self {
        Self { delay: Duration::from_secs(600), ..Self::status(504) }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    /// The request is carried out, and only its answer is lost.
    pub fn after_effect(self) -> Self {
        Self { takes_effect: true, ..self }
    }

    pub fn always(self) -> Self {
        Self { times: usize::MAX, ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Issue {
    pub title: String,
    pub body: Option<String>,
    /// Each with the login of whoever put it on.
    pub labels: Vec<(String, String)>,
    pub comments: Vec<Value>,
    pub closed: bool,
    pub state_reason: Option<String>,
    /// The login of whoever did that.
    pub reopened_by: Option<String>,
    /// Unless it is the payloads' own date.
    pub created_at: Option<String>,
    pub locked: bool,
    pub deleted: bool,
    pub is_pull_request: bool,
    pub transferred_to: Option<(String, u64)>,
}

#[derive(Default)]
pub struct State {
    url: String,
    root: PathBuf,
    private: BTreeSet<String>,
    pub issues: BTreeMap<(String, u64), Issue>,
    /// By login. Everybody else may read.
    pub roles: BTreeMap<String, &'static str>,
    /// By commit, the merged pull request that brought it.
    pub merged: BTreeMap<String, u64>,
    /// The paths that were reacted to.
    pub reactions: Vec<String>,
    /// The finalized zips, by name.
    pub artifacts: BTreeMap<String, Vec<u8>>,
    /// The entries of the Actions cache, by key and version.
    pub cache: BTreeMap<String, Vec<u8>>,
    /// By path. One that starts with `-> ` is a redirect.
    pub downloads: BTreeMap<String, Vec<u8>>,
    blobs: BTreeMap<String, artifacts::Blob>,
    faults: Vec<(&'static str, String, Fault)>,
    requests: Vec<Request>,
    comments_written: u64,
}

pub struct FakeGitHub {
    state: Arc<Mutex<State>>,
    _stop: tokio::sync::oneshot::Sender<()>,
    _root: TempDir,
}

impl FakeGitHub {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let root = TempDir::new().unwrap();
        let state = Arc::new(Mutex::new(State {
            url: format!("http://{}", listener.local_addr().unwrap()),
            root: root.path().into(),
            roles: [(MAINTAINER.into(), "write")].into(),
            ..State::default()
        }));

        let shared = state.clone();
        let handler = move |method, uri, headers, body| serve(shared.clone(), method, uri, headers, body);
        let app = axum::Router::new().fallback(handler).layer(axum::extract::DefaultBodyLimit::disable());
        let (stop, stopped) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let server = axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app);
                tokio::select! { _ = server.into_future() => {}, _ = stopped => {} }
            });
        });
        Self { state, _stop: stop, _root: root }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn url(&self) -> String {
        self.state().url.clone()
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.url())
    }

    /// Makes an empty public repository.
    pub fn repo(&self, name: &str) -> Repo {
        Repo::create(self.state.clone(), name)
    }

    /// Answers the next `method` request whose path ends in `path_end` with `fault`.
    pub fn fail(&self, method: &'static str, path_end: &str, fault: Fault) {
        self.state().faults.push((method, path_end.into(), fault));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    pub fn rest_calls(&self) -> Vec<String> {
        let call = |r: &Request| Some(format!("{} {}", r.method, r.path.strip_prefix("/api/v3")?));
        self.requests().iter().filter_map(call).collect()
    }
}

async fn serve(state: Arc<Mutex<State>>, method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let (path, query) = (uri.path().to_owned(), uri.query().unwrap_or_default().to_owned());
    let request = Request { method: method.to_string(), path, query, headers, body, at: Instant::now() };
    let fault = {
        let mut state = state.lock().unwrap();
        state.requests.push(request.clone());
        let due = |(method, end, fault): &&mut (&str, String, Fault)| {
            *method == request.method && request.path.ends_with(end.as_str()) && fault.times > 0
        };
        let Some((_, _, fault)) = state.faults.iter_mut().find(due) else { return route(&mut state, &request) };
        fault.times -= 1;
        let fault = fault.clone();
        if fault.takes_effect {
            route(&mut state, &request);
        }
        fault
    };
    tokio::time::sleep(fault.delay).await;
    (fault.headers, refusal(fault.status, "A fault of the test's making")).into_response()
}

fn route(state: &mut State, request: &Request) -> Response {
    if let Some(download) = downloads::answer(state, request) {
        return download;
    }
    match request.path.split('/').nth(1) {
        Some("api") => rest::answer(state, request),
        Some("twirp" | "cached") if request.path.contains("CacheService") || request.path.starts_with("/cached") => {
            cache::answer(state, request)
        }
        Some("twirp" | "blob") => artifacts::answer(state, request),
        _ => git::answer(state, request),
    }
}

fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

fn refusal(status: u16, message: &str) -> Response {
    reply(status, json!({"message": message}))
}

pub fn user(login: &str) -> Value {
    json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

/// The files under `folder` in which `text` stands.
pub fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text));
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    walk.map(|entry| entry.unwrap().into_path()).filter(holds).collect()
}
