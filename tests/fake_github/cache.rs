//! The Actions cache. Its uploads go to the artifacts' blob store.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::{Request, SIGNATURE, State, refusal, reply, runtime_token};

pub(super) fn answer(state: &mut State, request: &Request) -> Response {
    if let Some(name) = request.path.strip_prefix("/cached/") {
        assert_eq!(request.header("authorization"), "");
        let (first, last) = request.header("range").trim_start_matches("bytes=").split_once('-').unwrap();
        let entry = &state.cache[name];
        let part = &entry[first.parse().unwrap()..entry.len().min(last.parse::<usize>().unwrap() + 1)];
        return (StatusCode::PARTIAL_CONTENT, part.to_vec()).into_response();
    }
    if request.header("authorization") != format!("Bearer {}", runtime_token()) {
        return reply(401, json!({"msg": "unauthenticated"}));
    }
    let fields = request.json();
    let name = ["key", "version"].map(|field| fields[field].as_str().unwrap()).join("-");
    let url = |folder: &str| format!("{}/{folder}/{name}?sig={SIGNATURE}", state.url);
    match (request.path.rsplit('/').next().unwrap(), state.cache.contains_key(&name)) {
        ("GetCacheEntryDownloadURL", true) => reply(200, json!({"ok": true, "signed_download_url": url("cached")})),
        ("GetCacheEntryDownloadURL", false) => reply(200, json!({"ok": false, "signed_download_url": ""})),
        ("CreateCacheEntry", true) => reply(409, json!({"msg": "already exists"})),
        ("CreateCacheEntry", false) => {
            let created = json!({"ok": true, "signed_upload_url": url("blob")});
            state.blobs.insert(name, Default::default());
            reply(200, created)
        }
        ("FinalizeCacheEntryUpload", false) => {
            let entry = state.blobs[&name].committed.clone();
            assert_eq!(fields["size_bytes"], entry.len().to_string());
            state.cache.insert(name, entry);
            reply(200, json!({"ok": true, "entry_id": "1"}))
        }
        _ => refusal(404, "Not Found"),
    }
}
