//! Uploads and downloads workflow artifacts, by the protocol of `actions/upload-artifact` 4.

use std::fs::File;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use bytes::Bytes;
use http::Method;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::AsyncReadExt;
use url::Url;

use super::GitHubError;
use super::http::{Call, Connection};

const TASK: &str = "store the artifact";
const READING: &str = "hand out the artifacts";
const BLOCK_BYTES: u64 = 8 << 20;

// GitHub answers in snake case, and act in camel case.
#[derive(Deserialize)]
struct Created {
    #[serde(alias = "signedUploadUrl")]
    signed_upload_url: String,
}

#[derive(Deserialize)]
struct Finalized {
    #[serde(alias = "artifactId")]
    artifact_id: Value,
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    artifacts: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    #[serde(alias = "workflowRunBackendId")]
    workflow_run_backend_id: String,
    #[serde(alias = "workflowJobRunBackendId")]
    workflow_job_run_backend_id: String,
}

#[derive(Deserialize)]
struct Signed {
    #[serde(alias = "signedUrl")]
    signed_url: String,
}

pub struct ArtifactService {
    connection: Connection,
    run: String,
    job: String,
}

impl ArtifactService {
    /// From the runner's `ACTIONS_RESULTS_URL` and `ACTIONS_RUNTIME_TOKEN`.
    pub fn new(results_url: &str, token: &SecretString) -> Result<Self, GitHubError> {
        let url = Url::parse(results_url).map_err(|_| GitHubError::Setup("ACTIONS_RESULTS_URL is no URL".into()))?;
        let (run, job) = backend_ids(token.expose_secret())
            .ok_or_else(|| GitHubError::Setup("ACTIONS_RUNTIME_TOKEN names no workflow run".into()))?;
        Ok(Self { connection: Connection::new(&url.origin().ascii_serialization(), Some(token))?, run, job })
    }

    /// Stores `zip`, from where it stands, and returns the artifact's id. `mask` is given what no log may show.
    pub async fn upload(&self, name: &str, zip: File, mask: impl Fn(&str)) -> Result<u64, GitHubError> {
        let mut name = name.to_owned();
        let created = match self.create(&name).await {
            // The name was taken, perhaps by a call of ours whose answer was lost.
            Err(GitHubError::Rejected { status: 409, .. }) => {
                name = format!("{name}-{:04x}", fastrand::u16(..));
                self.create(&name).await?
            }
            created => created?,
        };
        let blob = signed(TASK, &created.signed_upload_url, mask)?;
        let (size, hash) = put_blocks(TASK, &blob, zip.into()).await?;
        let fields = json!({"name": name, "size": size.to_string(), "hash": format!("sha256:{hash}")});
        let id = self.call::<Finalized>(TASK, "FinalizeArtifact", fields).await?.artifact_id;
        let id = id.as_u64().or_else(|| id.as_str()?.parse().ok());
        id.ok_or_else(|| GitHubError::Unreadable { task: TASK.into(), reason: "it holds no artifact id".into() })
    }

    /// The name and the zip of each artifact of this workflow run whose name starts with `prefix`.
    pub async fn download_all(&self, prefix: &str, mask: impl Fn(&str)) -> Result<Vec<(String, Bytes)>, GitHubError> {
        let listing: Listing = self.call(READING, "ListArtifacts", json!({})).await?;
        let mut zips = Vec::new();
        for listed in listing.artifacts.into_iter().filter(|listed| listed.name.starts_with(prefix)) {
            let Listed { name, workflow_run_backend_id: run, workflow_job_run_backend_id: job } = listed;
            let fields = json!({"name": name, "workflow_run_backend_id": run, "workflow_job_run_backend_id": job});
            let url = self.call::<Signed>(READING, "GetSignedArtifactURL", fields).await?.signed_url;
            let blob = signed(READING, &url, &mask)?;
            let store = Connection::new(&blob.origin().ascii_serialization(), None)?;
            zips.push((name, store.send(&Call::new(READING, Method::GET, blob)).await?.body));
        }
        Ok(zips)
    }

    /// Version 4 comes first, since act answers the `mime_type` of version 7 with what looks like an outage.
    async fn create(&self, name: &str) -> Result<Created, GitHubError> {
        match self.call(TASK, "CreateArtifact", json!({"name": name, "version": 4})).await {
            Err(GitHubError::Rejected { status: 400 | 412 | 422, .. } | GitHubError::Gone { .. }) => {
                let fields = json!({"name": name, "version": 7, "mime_type": "application/zip"});
                self.call(TASK, "CreateArtifact", fields).await
            }
            created => created,
        }
    }

    /// The call is about this job, unless `fields` names another.
    async fn call<T: DeserializeOwned>(&self, task: &str, method: &str, mut fields: Value) -> Result<T, GitHubError> {
        if fields["workflow_run_backend_id"].is_null() {
            fields["workflow_run_backend_id"] = json!(self.run);
            fields["workflow_job_run_backend_id"] = json!(self.job);
        }
        let route = format!("/twirp/github.actions.results.api.v1.ArtifactService/{method}");
        self.connection.send(&Call::new(task, Method::POST, route).json(&fields)).await?.json()
    }
}

/// Sends the blocks one after the other, since act joins them as they arrive. Returns the size and the SHA-256.
pub(super) async fn put_blocks(
    task: &str,
    blob: &Url,
    mut zip: tokio::fs::File,
) -> Result<(usize, String), GitHubError> {
    // The URL carries its own signature, and the store refuses a token.
    let store = Connection::new(&blob.origin().ascii_serialization(), None)?;
    let put = |pairs: &[(&str, &str)]| {
        let mut url = blob.clone();
        url.query_pairs_mut().extend_pairs(pairs);
        Call::new(task, Method::PUT, url)
    };

    let (mut size, mut hash, mut list) = (0, Sha256::new(), String::new());
    for index in 0.. {
        let mut block = Vec::new();
        let read = (&mut zip).take(BLOCK_BYTES).read_to_end(&mut block).await;
        if read.map_err(|error| GitHubError::Setup(format!("the zip cannot be read: {error}")))? == 0 {
            break;
        }
        size += block.len();
        hash.update(&block);
        let id = STANDARD.encode(format!("block-{index:06}"));
        store.send(&put(&[("comp", "block"), ("blockid", &id)]).bytes("application/octet-stream", block)).await?;
        list += &format!("<Latest>{id}</Latest>");
    }
    let list = format!(r#"<?xml version="1.0" encoding="utf-8"?><BlockList>{list}</BlockList>"#);
    store.send(&put(&[("comp", "blocklist")]).bytes("application/xml", list)).await?;
    Ok((size, hex::encode(hash.finalize())))
}

/// The token is a JWT, one of whose scopes is `Actions.Results:<run>:<job>`.
fn backend_ids(token: &str) -> Option<(String, String)> {
    let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let claims: Value = serde_json::from_slice(&claims).ok()?;
    let ids = claims["scp"].as_str()?.split(' ').find_map(|scope| scope.strip_prefix("Actions.Results:"))?;
    ids.split_once(':').map(|(run, job)| (run.into(), job.into()))
}

/// Reads a blob's URL, and hands its signature to `mask`.
fn signed(task: &str, url: &str, mask: impl Fn(&str)) -> Result<Url, GitHubError> {
    let url =
        Url::parse(url).map_err(|error| GitHubError::Unreadable { task: task.into(), reason: error.to_string() })?;
    url.query().unwrap_or_default().split('&').filter_map(|pair| pair.strip_prefix("sig=")).for_each(mask);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use axum::Json;
    use http::StatusCode;

    use super::*;

    #[tokio::test]
    async fn a_service_that_has_retired_version_4_is_asked_as_version_7() {
        let answer = async |Json(fields): Json<Value>| match fields["version"] == 7 && fields["mime_type"].is_string() {
            true => (StatusCode::OK, Json(json!({"signed_upload_url": "somewhere"}))),
            false => (StatusCode::BAD_REQUEST, Json(json!({"msg": "unsupported version"}))),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        let token = format!("e30.{}.x", URL_SAFE_NO_PAD.encode(r#"{"scp": "Actions.Results:run:job"}"#));
        let service = ArtifactService::new(&url, &token.into()).unwrap();
        assert_eq!(service.create("bundle").await.unwrap().signed_upload_url, "somewhere");
    }
}
