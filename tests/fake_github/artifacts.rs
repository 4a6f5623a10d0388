//! The artifact service and its blob store, as strict as the real ones are known to be.

use std::collections::BTreeMap;

use axum::response::{IntoResponse, Response};
use base64::Engine;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Request, State, refusal, reply};

const RUN: &str = "ce7f54c7-61c7-4aae-887f-30da475f5f1a";
const JOB: &str = "ca395085-040a-526b-2ce8-bdc85f692774";
pub const SIGNATURE: &str = "signature0of0the0upload";

#[derive(Default)]
pub(super) struct Blob {
    blocks: BTreeMap<String, Vec<u8>>,
    pub committed: Vec<u8>,
}

pub fn runtime_token() -> String {
    let claims = json!({"scp": format!("Actions.GenericRead:0 Actions.Results:{RUN}:{JOB}")});
    format!("e30.{}.signature", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(claims.to_string()))
}

pub(super) fn answer(state: &mut State, request: &Request) -> Response {
    if let Some(name) = request.path.strip_prefix("/blob/") {
        return store(state.blobs.get_mut(name).unwrap(), request);
    }
    let fields = request.json();
    let is_ours = fields["workflow_run_backend_id"] == RUN && fields["workflow_job_run_backend_id"] == JOB;
    if !is_ours || request.header("authorization") != format!("Bearer {}", runtime_token()) {
        return reply(401, json!({"msg": "unauthenticated"}));
    }
    let name = fields["name"].as_str().unwrap_or_default();
    match request.path.strip_prefix("/twirp/github.actions.results.api.v1.ArtifactService/") {
        Some("CreateArtifact") if name.contains(|c| "\":<>|*?/\\".contains(c)) => reply(400, json!({"msg": "name"})),
        Some("CreateArtifact") if state.blobs.contains_key(name) => reply(409, json!({"msg": "already exists"})),
        Some("CreateArtifact") => {
            state.blobs.insert(name.into(), Blob::default());
            reply(200, json!({"ok": true, "signed_upload_url": format!("{}/blob/{name}?sig={SIGNATURE}", state.url)}))
        }
        Some("FinalizeArtifact") => {
            let zip = state.blobs[name].committed.clone();
            let (size, hash) = (zip.len().to_string(), format!("sha256:{}", hex::encode(Sha256::digest(&zip))));
            if fields["size"] != size || fields["hash"] != hash {
                return reply(400, json!({"msg": "the size or the hash is wrong"}));
            }
            state.artifacts.insert(name.into(), zip);
            reply(200, json!({"ok": true, "artifact_id": state.artifacts.len().to_string()}))
        }
        Some("ListArtifacts") => {
            let listed =
                |name| json!({"name": name, "workflow_run_backend_id": RUN, "workflow_job_run_backend_id": JOB});
            reply(200, json!({"artifacts": state.artifacts.keys().map(listed).collect::<Vec<_>>()}))
        }
        Some("GetSignedArtifactURL") => {
            reply(200, json!({"signed_url": format!("{}/blob/{name}?sig={SIGNATURE}", state.url)}))
        }
        _ => refusal(404, "Not Found"),
    }
}

fn store(blob: &mut Blob, request: &Request) -> Response {
    let signed = request.parameter("sig").as_deref() == Some(SIGNATURE);
    let is_read = request.method == "GET";
    if !signed
        || !request.header("authorization").is_empty()
        || (!is_read && request.header("content-length").is_empty())
    {
        return refusal(403, "AuthenticationFailed");
    }
    match request.parameter("comp").as_deref() {
        None if is_read => return blob.committed.clone().into_response(),
        Some("block") => drop(blob.blocks.insert(request.parameter("blockid").unwrap(), request.body.to_vec())),
        Some("blocklist") => {
            let ids = str::from_utf8(&request.body).unwrap().split("<Latest>").skip(1);
            blob.committed = ids.flat_map(|id| blob.blocks[id.split_once('<').unwrap().0].clone()).collect();
        }
        _ => return refusal(400, "InvalidQueryParameterValue"),
    }
    reply(201, json!({}))
}
