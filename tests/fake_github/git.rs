//! Real repositories, served by `git http-backend`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::response::{IntoResponse, Response};
use base64::Engine;
use serde_json::Value;

use super::{Issue, Request, State, TOKEN, USER_TOKEN, refusal};

pub struct Repo {
    state: Arc<Mutex<State>>,
    pub name: String,
    pub path: PathBuf,
}

pub(super) fn parents(repository: &Path, commit: &str) -> Vec<String> {
    let output = git(repository).args(["rev-parse", &format!("{commit}^@")]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(Into::into).collect()
}

impl Repo {
    pub(super) fn create(state: Arc<Mutex<State>>, name: &str) -> Self {
        let path = state.lock().unwrap().root.join(format!("{name}.git"));
        std::fs::create_dir_all(&path).unwrap();
        let repo = Self { state, name: name.into(), path };
        repo.git(&["init", "-q", "-b", "main"]);
        repo.git(&["config", "uploadpack.allowReachableSHA1InWant", "true"]);
        repo
    }

    pub fn url(&self) -> String {
        format!("{}/{}.git", self.state.lock().unwrap().url, self.name)
    }

    pub fn make_private(&self) {
        self.state.lock().unwrap().private.insert(self.name.clone());
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let output = git(&self.path).args(identity).args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Commits these files on top of the others, and returns the commit's id.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        for (name, text) in files {
            let path = self.path.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
            self.git(&["add", name]);
        }
        self.git(&["commit", "-q", "--allow-empty", "-m", "Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn add_submodule(&self, path: &str, url: &str, commit: &str) -> String {
        self.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},{path}")]);
        self.commit(&[(".gitmodules", &format!("[submodule \"{path}\"]\n\tpath = {path}\n\turl = {url}\n"))])
    }

    /// Opens the issue if it is new, and lets `change` at it.
    pub fn issue<T>(&self, number: u64, change: impl FnOnce(&mut Issue) -> T) -> T {
        change(self.state.lock().unwrap().issues.entry((self.name.clone(), number)).or_default())
    }

    pub fn comment(&self, number: u64, login: &str, body: &str) -> Value {
        self.state.lock().unwrap().add_comment(&(self.name.clone(), number), login, body)
    }

    pub fn comments_by(&self, number: u64, login: &str) -> Vec<String> {
        let comments = self.issue(number, |issue| issue.comments.clone());
        comments.iter().filter(|c| c["user"]["login"] == login).map(|c| c["body"].as_str().unwrap().into()).collect()
    }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

pub(super) fn answer(state: &State, request: &Request) -> Response {
    let Some((name, _)) = request.path[1..].split_once(".git/") else { return refusal(404, "Not Found") };
    let basic = |token| base64::engine::general_purpose::STANDARD.encode(format!("x-access-token:{token}"));
    let known = [TOKEN, USER_TOKEN].iter().any(|t| request.header("authorization") == format!("Basic {}", basic(t)));
    if state.private.contains(name) && !known {
        return ([("www-authenticate", "Basic realm=\"GitHub\"")], refusal(401, "Unauthorized")).into_response();
    }
    if request.path.ends_with("git-receive-pack") || request.query.contains("git-receive-pack") {
        return refusal(403, "Nothing may be pushed");
    }

    let mut backend = git(&state.root)
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", &state.root)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", &request.path)
        .env("QUERY_STRING", &request.query)
        .env("CONTENT_TYPE", request.header("content-type"))
        .env("CONTENT_LENGTH", request.body.len().to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    backend.stdin.take().unwrap().write_all(&request.body).unwrap();
    let output = backend.wait_with_output().unwrap().stdout;

    let end = output.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
    let mut response = Response::builder();
    for (name, value) in str::from_utf8(&output[..end]).unwrap().lines().filter_map(|line| line.split_once(": ")) {
        response = if name == "Status" { response.status(&value[..3]) } else { response.header(name, value) };
    }
    response.body(output[end + 4..].to_vec().into()).unwrap()
}
