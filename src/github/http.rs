//! One call to a GitHub service: its time limit, its rate limits, and when it may be sent again.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use backon::{ConstantBuilder, ExponentialBuilder, Retryable};
use bytes::Bytes;
use http::{HeaderMap, Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::pace::Pace;
use super::{GitHubError, transport};

/// The pauses before a call that failed is sent again: 1, 2 and 4 seconds.
pub const PAUSES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_secs(1)).with_max_times(3);
const RATE_LIMIT_WAITS: usize = 3;
const LONGEST_RATE_LIMIT_WAIT: u64 = 120;
/// GitHub renews a limit within the hour.
const LONGEST_UNATTENDED_WAIT: u64 = 3700;
const MAX_REPLY_BYTES: usize = 64 << 20;
const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

pub struct Call {
    /// Completes "GitHub failed to …".
    task: String,
    method: Method,
    uri: String,
    body: Bytes,
    content_type: &'static str,
    range: Option<String>,
}

impl Call {
    pub fn new(task: impl Into<String>, method: Method, uri: impl Into<String>) -> Self {
        Self {
            task: task.into(),
            method,
            uri: uri.into(),
            body: Bytes::new(),
            content_type: "application/json",
            range: None,
        }
    }

    /// Asks for a part of a download.
    pub fn range(self, start: u64, length: u64) -> Self {
        Self { range: Some(format!("bytes={start}-{}", start + length - 1)), ..self }
    }

    pub fn json(self, body: &Value) -> Self {
        Self { body: body.to_string().into(), ..self }
    }

    pub fn bytes(self, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), content_type, ..self }
    }
}

pub struct Reply {
    task: String,
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, GitHubError> {
        serde_json::from_slice(&self.body)
            .map_err(|error| GitHubError::Unreadable { task: self.task.clone(), reason: error.to_string() })
    }

    pub fn next_page(&self) -> Option<String> {
        let link = self.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
        Some(link.split_once('<')?.1.split_once('>')?.0.into())
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// REST calls it `message`, and the artifact service `msg`.
    fn message(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let message = body["message"].as_str().or(body["msg"].as_str()).or(self.status.canonical_reason());
        message.unwrap_or_default().trim_end_matches('.').chars().take(300).collect()
    }

    /// The seconds to wait, if this is a rate limit's refusal.
    fn rate_limit(&self, now: i64) -> Option<u64> {
        if !matches!(self.status.as_u16(), 403 | 429) {
            return None;
        }
        let number = |name| self.header(name)?.trim().parse::<i64>().ok();
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let unstated = self.status == 429 || self.message().to_lowercase().contains("rate limit");
        let seconds = number("retry-after").or(reset.map(|at| at.saturating_sub(now))).or(unstated.then_some(60))?;
        Some(seconds.max(1).unsigned_abs())
    }

    fn into_result(self) -> Result<Self, GitHubError> {
        if self.status.is_success() {
            return Ok(self);
        }
        let (message, task) = (self.message(), self.task);
        Err(match self.status.as_u16() {
            301 | 302 | 307 | 308 => GitHubError::Moved { task },
            401 => GitHubError::BadToken { task },
            403 => GitHubError::Forbidden { task, message },
            404 => GitHubError::NotFound { task },
            410 => GitHubError::Gone { task },
            status @ 500.. => GitHubError::Unavailable { task, reason: format!("{message} (HTTP {status})") },
            status => GitHubError::Rejected { task, status, message },
        })
    }
}

/// octocrab's own retries are not compiled in: they would send a comment twice.
pub struct Connection {
    octocrab: Octocrab,
    timeout: Duration,
    pace: OnceLock<Mutex<Pace>>,
}

impl Connection {
    /// The token goes to the host of `base` alone.
    pub fn new(base: &str, token: Option<&SecretString>) -> Result<Self, GitHubError> {
        if token.is_some_and(|token| !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(GitHubError::Setup("the token holds a space or a character that no token has".into()));
        }
        let octocrab = transport::octocrab(base, token).map_err(|error| GitHubError::Setup(root_cause(&*error)))?;
        let seconds = match std::env::var("REPROFORGE_GITHUB_TIMEOUT") {
            Ok(text) => text.parse().ok().filter(|seconds| (1..=3600).contains(seconds)).ok_or_else(|| {
                GitHubError::Setup("REPROFORGE_GITHUB_TIMEOUT must be a number of seconds from 1 to 3600".into())
            })?,
            Err(_) => DEFAULT_TIMEOUT_SECONDS,
        };
        Ok(Self { octocrab, timeout: Duration::from_secs(seconds), pace: OnceLock::new() })
    }

    pub fn take_time(&self, sharers: u32) {
        self.pace.get_or_init(|| Pace::new(sharers).into());
    }

    /// For a call that does no harm when it is carried out twice.
    pub async fn send(&self, call: &Call) -> Result<Reply, GitHubError> {
        (|| self.send_once(call))
            .retry(PAUSES)
            .when(|error| matches!(error, GitHubError::Unavailable { .. }))
            .notify(|error, _| {
                if let GitHubError::Unavailable { task, reason } = error {
                    tracing::warn!("GitHub failed to {task}: {reason}. Trying again.");
                }
            })
            .await
    }

    /// Sends it again only after a rate limit's refusal, which has no effect.
    pub async fn send_once(&self, call: &Call) -> Result<Reply, GitHubError> {
        let longest_wait = if self.pace.get().is_some() { LONGEST_UNATTENDED_WAIT } else { LONGEST_RATE_LIMIT_WAIT };
        (|| self.send_in_turn(call))
            .retry(ConstantBuilder::new().with_max_times(RATE_LIMIT_WAITS))
            .adjust(|error, next| match error {
                GitHubError::RateLimited { seconds, .. } if *seconds <= longest_wait => {
                    next.and(Some(Duration::from_secs(*seconds)))
                }
                _ => None,
            })
            .notify(|_, wait| tracing::warn!("GitHub's rate limit was reached. Waiting {} s.", wait.as_secs()))
            .await
    }

    async fn send_in_turn(&self, call: &Call) -> Result<Reply, GitHubError> {
        if let Some(pace) = self.pace.get().filter(|_| call.method != Method::GET) {
            let turn = pace.lock().unwrap_or_else(PoisonError::into_inner).book(tokio::time::Instant::now());
            tokio::time::sleep_until(turn).await;
        }
        let reply = self.exchange(call).await?;
        match reply.rate_limit(jiff::Timestamp::now().as_second()) {
            Some(seconds) => Err(GitHubError::RateLimited { task: reply.task, seconds }),
            None => reply.into_result(),
        }
    }

    async fn exchange(&self, call: &Call) -> Result<Reply, GitHubError> {
        let failed = |reason| GitHubError::Unavailable { task: call.task.clone(), reason };
        let mut request = Request::builder().method(&call.method).uri(&call.uri);
        if call.method != Method::GET {
            request = request.header(header::CONTENT_TYPE, call.content_type);
            request = request.header(header::CONTENT_LENGTH, call.body.len());
        }
        if let Some(range) = &call.range {
            request = request.header(header::RANGE, range);
        }
        let request = request.body(call.body.clone()).map_err(|error| failed(error.to_string()))?;
        let exchange = async {
            let response = self.octocrab.execute(request).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await?.to_bytes();
            Ok(Reply { task: call.task.clone(), status, headers, body })
        };
        // An upload gets ten seconds more for each megabyte.
        let limit = self.timeout + Duration::from_secs(10 * (call.body.len() as u64 >> 20));
        match tokio::time::timeout(limit, exchange).await {
            Ok(reply) => reply.map_err(|error: Box<dyn std::error::Error + Send + Sync>| failed(root_cause(&*error))),
            Err(_) => Err(failed(format!("no answer in {} s", limit.as_secs()))),
        }
    }
}

/// octocrab's own messages end in a backtrace.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string().lines().next().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)], body: &str) -> Option<u64> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Reply { task: String::new(), status: status.try_into().unwrap(), headers, body: body.to_owned().into() }
            .rate_limit(1000)
    }

    #[test]
    fn a_rate_limit_is_told_from_a_refusal() {
        let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1030")];
        assert_eq!(wait(403, &[("retry-after", "7"), spent[0], spent[1]], ""), Some(7));
        assert_eq!(wait(403, &spent, ""), Some(30));
        assert_eq!(wait(403, &[spent[0], ("x-ratelimit-reset", "900")], ""), Some(1));
        assert_eq!(wait(403, &[], r#"{"message": "You have exceeded a secondary rate limit"}"#), Some(60));
        assert_eq!(wait(429, &[], ""), Some(60));
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "9"), spent[1]], r#"{"message": "No"}"#), None);
        assert_eq!(wait(200, &spent, ""), None);
    }
}
