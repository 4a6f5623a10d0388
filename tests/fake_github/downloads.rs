//! What a report can link to: attachments, gists and the archives of commits.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};

use super::{Request, State, TOKEN, refusal};

/// `None` for any other request.
pub(super) fn answer(state: &State, request: &Request) -> Option<Response> {
    if let Some(content) = state.downloads.get(&request.path) {
        return Some(match content.strip_prefix(b"-> ") {
            Some(target) => Redirect::temporary(str::from_utf8(target).unwrap()).into_response(),
            None => content.clone().into_response(),
        });
    }
    let by_api = request.path.strip_prefix("/api/v3/repos/").and_then(|path| path.split_once("/tarball/"));
    let (name, revision) = by_api.or_else(|| request.path[1..].strip_suffix(".tar.gz")?.split_once("/archive/"))?;
    if state.private.contains(name) && request.header("authorization") != format!("Bearer {TOKEN}") {
        return Some(refusal(404, "Not Found"));
    }
    let mut git = std::process::Command::new("git");
    git.arg("-C").arg(state.root.join(format!("{name}.git"))).args([
        "archive",
        "--format=tar.gz",
        "--prefix=top/",
        revision,
    ]);
    let made = git.output().unwrap();
    Some((if made.status.success() { StatusCode::OK } else { StatusCode::NOT_FOUND }, made.stdout).into_response())
}
