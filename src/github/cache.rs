//! Reads and writes the Actions cache, by the second version of the protocol of `actions/cache`.

use std::fs::File;
use std::io::Write;

use http::{Method, StatusCode};
use secrecy::SecretString;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::GitHubError;
use super::artifacts::put_blocks;
use super::http::{Call, Connection};

const READING: &str = "hand out the cached dependencies";
const WRITING: &str = "cache the dependencies";
const PART_BYTES: u64 = 32 << 20;
/// What a repository may hold by default.
const MAX_BYTES: u64 = 10 << 30;

pub struct CacheService(Connection);

impl CacheService {
    /// `None` outside an action, to which alone the runner gives these variables.
    pub fn of_runner(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let url = Url::parse(&variable("ACTIONS_RESULTS_URL")?).ok()?;
        let token = SecretString::from(variable("ACTIONS_RUNTIME_TOKEN").filter(|token| !token.is_empty())?);
        Connection::new(&url.origin().ascii_serialization(), Some(&token)).ok().map(Self)
    }

    /// Writes the entry to `file`. False if there is none.
    pub async fn download(&self, key: &str, file: &mut File) -> Result<bool, GitHubError> {
        let found = self.call(READING, "GetCacheEntryDownloadURL", key, json!({})).await?;
        let Some(blob) = url_in(&found, ["signed_download_url", "signedDownloadUrl"]) else { return Ok(false) };
        let store = Connection::new(&blob.origin().ascii_serialization(), None)?;
        for start in (0..MAX_BYTES).step_by(PART_BYTES as usize) {
            let part = match store.send(&Call::new(READING, Method::GET, blob.clone()).range(start, PART_BYTES)).await {
                // The last part was a whole one.
                Err(GitHubError::Rejected { status: 416, .. }) => break,
                part => part?,
            };
            file.write_all(&part.body)
                .map_err(|error| GitHubError::Setup(format!("the entry cannot be stored: {error}")))?;
            if part.status != StatusCode::PARTIAL_CONTENT || (part.body.len() as u64) < PART_BYTES {
                break;
            }
        }
        Ok(true)
    }

    /// Stores `file`, from where it stands. An entry cannot be replaced.
    pub async fn upload(&self, key: &str, file: File) -> Result<(), GitHubError> {
        let refused = |reply: &Value| {
            let message = reply["message"].as_str().unwrap_or("it gave no reason").chars().take(300).collect();
            GitHubError::Forbidden { task: WRITING.into(), message }
        };
        let created = self.call(WRITING, "CreateCacheEntry", key, json!({})).await?;
        let blob = url_in(&created, ["signed_upload_url", "signedUploadUrl"]).ok_or_else(|| refused(&created))?;
        let (size, _) = put_blocks(WRITING, &blob, file.into()).await?;
        let ended =
            self.call(WRITING, "FinalizeCacheEntryUpload", key, json!({"size_bytes": size.to_string()})).await?;
        if ended["ok"] == true { Ok(()) } else { Err(refused(&ended)) }
    }

    /// Sent once, since a cache that is down must cost little time.
    async fn call(&self, task: &str, method: &str, key: &str, mut fields: Value) -> Result<Value, GitHubError> {
        fields["key"] = json!(format!("reproforge-dependencies-{key}"));
        fields["version"] = json!(hex::encode(Sha256::digest("a level of set-up as a .tar.gz")));
        let route = format!("/twirp/github.actions.results.api.v1.CacheService/{method}");
        self.0.send_once(&Call::new(task, Method::POST, route).json(&fields)).await?.json()
    }
}

/// GitHub answers in snake case, and act in camel case.
fn url_in(reply: &Value, names: [&str; 2]) -> Option<Url> {
    names.iter().find_map(|name| Url::parse(reply[name].as_str()?).ok()).filter(|_| reply["ok"] == true)
}
