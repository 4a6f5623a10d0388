//! Downloads from a fixed list of hosts. Each redirect is held to it too.

use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response, header};
use http_body_util::{BodyExt, Empty, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use secrecy::{ExposeSecret, SecretString};
use url::{Origin, Url};

use super::LinkError;
use super::collect::{ARCHIVE_LIMIT, MAX_ARCHIVE_BYTES};
use crate::github::{Server, USER_AGENT, connector, root_cause};

/// GitHub, and where it keeps attachments, archives and raw files.
const HOSTS: [&str; 7] = [
    "github.com",
    "api.github.com",
    "codeload.github.com",
    "raw.githubusercontent.com",
    "gist.githubusercontent.com",
    "objects.githubusercontent.com",
    "github-production-repository-file-5c1aeb.s3.amazonaws.com",
];
const MAX_REDIRECTS: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Fetcher {
    origins: Vec<Origin>,
}

impl Fetcher {
    /// The operator's own server is added to the list, with the hosts at which an Enterprise server keeps its files.
    pub fn new(server: &Server) -> Self {
        let own = [server.page(""), server.endpoint("")];
        let below =
            ["codeload", "raw", "media"].map(|name| format!("{name}.{}", own[0].host_str().unwrap_or_default()));
        let hosts = HOSTS.into_iter().chain(below.iter().map(String::as_str));
        let listed = hosts.filter_map(|host| Url::parse(&format!("https://{host}")).ok());
        Self { origins: listed.chain(own.clone()).map(|url| url.origin()).collect() }
    }

    /// For an address that a language made for its playground.
    pub fn also_from(mut self, url: &Url) -> Self {
        self.origins.push(url.origin());
        self
    }

    /// The token goes with the first request alone.
    pub async fn get(&self, mut url: Url, mut token: Option<&SecretString>) -> Result<Bytes, LinkError> {
        let download = async {
            for _ in 0..=MAX_REDIRECTS {
                if !self.origins.contains(&url.origin()) {
                    return Err(LinkError::ForeignHost(url.origin().ascii_serialization()));
                }
                let reply = send(&url, token.take()).await.map_err(|error| LinkError::Transfer(root_cause(&*error)))?;
                let target =
                    reply.headers().get(header::LOCATION).and_then(|value| url.join(value.to_str().ok()?).ok());
                match (reply.status().as_u16(), target) {
                    (200, _) => return body(reply).await,
                    (301..=308, Some(target)) => url = target,
                    (401 | 404 | 410, _) => return Err(LinkError::NotFound),
                    (status, _) => return Err(LinkError::Transfer(format!("HTTP {status}"))),
                }
            }
            Err(LinkError::TooMuch("5 redirects"))
        };
        tokio::time::timeout(TIME_LIMIT, download).await.unwrap_or(Err(LinkError::TooMuch("60 seconds")))
    }
}

async fn send(url: &Url, token: Option<&SecretString>) -> Result<Response<Incoming>, tower::BoxError> {
    let mut request = Request::get(url.as_str()).header(header::USER_AGENT, USER_AGENT);
    if let Some(token) = token {
        request = request.header(header::AUTHORIZATION, format!("Bearer {}", token.expose_secret()));
    }
    let client = Client::builder(TokioExecutor::new()).build(connector()?);
    Ok(client.request(request.body(Empty::<Bytes>::new())?).await?)
}

async fn body(reply: Response<Incoming>) -> Result<Bytes, LinkError> {
    match Limited::new(reply.into_body(), MAX_ARCHIVE_BYTES as usize).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(LinkError::TooMuch(ARCHIVE_LIMIT)),
        Err(error) => Err(LinkError::Transfer(root_cause(&*error))),
    }
}
