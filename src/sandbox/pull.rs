//! Pulls an image: by way of the operator's mirror, with their credentials where they named it, and with patience.

use std::collections::HashMap;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bollard::BollardRequest;
use bollard::auth::DockerCredentials;
use bollard::errors::Error;
use bollard::query_parameters::CreateImageOptionsBuilder;
use docker_credential::DockerCredential;
use futures_util::TryStreamExt;

use super::engine::cause;
use super::reference::Reference;
use super::{Engine, SandboxError};

pub(super) type OnProgress<'a> = &'a (dyn Fn(&str) + Sync);

const RETRIES: usize = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 2000 });
/// The engine does not pass on a registry's `Retry-After`, so a rate limit gets pauses this many times as long.
const RATE_LIMIT_FACTOR: u32 = 10;

/// Who chose an image's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NamedBy {
    /// The operator, their own repository, or ReproForge.
    Operator,
    /// With the operator's credentials, a stranger could have a private image run and printed.
    Stranger,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PullFault {
    /// The registry has no such tag, or none for this architecture.
    NoSuchTag,
    Denied,
    RateLimited,
    /// It may go away by itself.
    Passing,
    Other,
}

impl PullFault {
    /// The engine reports most of these as text alone, in the middle of an answer that began well.
    fn of(cause: &str) -> Self {
        let signs = [
            (Self::RateLimited, pattern!(r"(?i)toomanyrequests|too many requests|rate limit")),
            (Self::Denied, pattern!(r"(?i)denied|unauthorized|forbidden|no basic auth|authentication required")),
            (Self::NoSuchTag, pattern!(r"(?i)manifest unknown|not found|no matching manifest|no match for platform")),
            (
                Self::Passing,
                pattern!(
                    r"(?i)time(?:d )?out|deadline|connection reset|\bEOF\b|temporary|misbehaving|\b50[0234] [a-z]"
                ),
            ),
        ];
        signs.into_iter().find(|(_, sign)| sign.is_match(cause)).map_or(Self::Other, |(fault, _)| fault)
    }

    pub(super) fn next_step(self) -> &'static str {
        match self {
            Self::RateLimited => "Wait, raise the limit with `docker login`, or set REPROFORGE_IMAGE_MIRROR.",
            Self::Denied => {
                "Check the name and `docker login`. Your login is used for a stranger's image only if you pass it as --image."
            }
            Self::NoSuchTag | Self::Passing | Self::Other => {
                "Check the name, set REPROFORGE_IMAGE_MIRROR if Docker Hub is out of reach, or name a local image with --image."
            }
        }
    }
}

pub(super) async fn pull(
    engine: &Engine,
    name: &str,
    by: NamedBy,
    on_progress: OnProgress<'_>,
) -> Result<(), SandboxError> {
    let source = mirrored(engine, name).unwrap_or_else(|| name.into());
    let credentials = if by == NamedBy::Operator { credentials(&source).await } else { None };
    on_progress(&format!("pulling {source}"));
    let pulled = (|| pull_once(engine, &source, credentials.clone(), on_progress))
        .retry(ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(RETRIES))
        .when(|cause| matches!(PullFault::of(cause), PullFault::Passing | PullFault::RateLimited))
        .adjust(|cause, pause| match PullFault::of(cause) {
            PullFault::RateLimited => pause.map(|pause| pause * RATE_LIMIT_FACTOR),
            _ => pause,
        })
        .notify(|cause, pause| on_progress(&format!("pulling {source} again in {} s: {cause}", pause.as_secs())));
    pulled.await.map_err(|cause| SandboxError::Pull { name: name.into(), fault: PullFault::of(&cause), cause })
}

async fn pull_once(
    engine: &Engine,
    name: &str,
    credentials: Option<DockerCredentials>,
    on_progress: OnProgress<'_>,
) -> Result<(), String> {
    // With no tag, the engine would pull every tag.
    let tag = if Reference::of(name).version.is_empty() { "latest" } else { "" };
    let options = CreateImageOptionsBuilder::new().from_image(name).tag(tag).build();
    let mut events = std::pin::pin!(engine.docker.create_image(Some(options), None, credentials));
    let mut downloaded = HashMap::new();
    let in_words = |error: Error| match error {
        Error::DockerResponseServerError { status_code: 429, message } => format!("too many requests: {message}"),
        other => cause(other),
    };
    while let Some(event) = events.try_next().await.map_err(in_words)? {
        if let (Some("Downloading"), Some(detail)) = (event.status.as_deref(), event.progress_detail) {
            downloaded.insert(event.id, (detail.current.unwrap_or(0), detail.total.unwrap_or(0)));
            let (done, all) = downloaded.values().fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
            on_progress(&format!("pulling {name}: {} of {} MB", done / 1_000_000, all / 1_000_000));
        }
    }
    Ok(())
}

pub(super) fn mirrored(engine: &Engine, name: &str) -> Option<String> {
    Reference::of(name).at_mirror(engine.policy.mirror.as_deref()?)
}

/// What `docker login` keeps for the image's registry, in its file or with a helper.
async fn credentials(image: &str) -> Option<DockerCredentials> {
    let server = Reference::of(image).login_server().to_owned();
    let known = DockerCredentials { serveraddress: Some(server.clone()), ..Default::default() };
    // The error is not logged, since it can quote a helper's output.
    Some(match tokio::task::spawn_blocking(move || docker_credential::get_credential(&server)).await.ok()?.ok()? {
        DockerCredential::IdentityToken(token) => DockerCredentials { identitytoken: Some(token), ..known },
        DockerCredential::UsernamePassword(user, password) => {
            DockerCredentials { username: Some(user), password: Some(password), ..known }
        }
    })
}

/// Those of the registries that a Dockerfile's bases name outright. A report can fill in a variable.
pub(super) async fn credentials_for_bases(dockerfile: &str) -> HashMap<String, DockerCredentials> {
    let mut all = HashMap::new();
    for base in pattern!(r"(?im)^\s*FROM\s+(?:--\S+\s+)*(\S+)").captures_iter(dockerfile) {
        let base = Reference::of(base.get(1).map_or("", |name| name.as_str()));
        if !base.written.contains('$') {
            all.extend(credentials(base.written).await.map(|found| (base.login_server().to_owned(), found)));
        }
    }
    all
}

/// bollard writes credentials in plain base64. The engine reads the URL-safe kind, and passes over any other.
pub(super) fn with_readable_credentials(mut request: BollardRequest) -> BollardRequest {
    for name in ["x-registry-auth", "x-registry-config"] {
        if let Some(value) = request.headers_mut().get_mut(name)
            && let Ok(safe) = value.to_str().unwrap_or_default().replace('+', "-").replace('/', "_").parse()
        {
            *value = safe;
            value.set_sensitive(true);
        }
    }
    request
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_of_either_image_store_is_told_apart() {
        for (cause, fault) in [
            ("toomanyrequests: You have reached your unauthenticated pull rate limit.", PullFault::RateLimited),
            ("unexpected status from HEAD request: 429 Too Many Requests", PullFault::RateLimited),
            ("manifest for rust:1.99-slim not found: manifest unknown", PullFault::NoSuchTag),
            ("failed to resolve reference \"docker.io/library/rust:1.99\": not found", PullFault::NoSuchTag),
            ("pull access denied for shop, repository does not exist or may require 'docker login'", PullFault::Denied),
            ("received unexpected HTTP status: 503 Service Unavailable", PullFault::Passing),
            ("net/http: TLS handshake timeout", PullFault::Passing),
            ("dial tcp: lookup registry.test: no such host", PullFault::Other),
        ] {
            assert_eq!(PullFault::of(cause), fault, "{cause}");
        }
    }
}
