//! Passes an agent's requests to its model, with a key that the agent never has.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap, HeaderValue};
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, RootCertStore};
use secrecy::ExposeSecret;
use tokio_rustls::TlsConnector;

use super::forward::exchange;
use super::rules::Reach;
use super::scrub::Scrubber;
use super::server::{Body, Proxy, Response, Target, dial, own_answer, whole};
use super::{Refusal, Relay, Ruling};

/// All others are dropped: credentials, cookies, and those that choose an account or a route.
const REQUEST_HEADERS: [&str; 9] = [
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "content-encoding",
    "content-length",
    "content-type",
    "openai-beta",
    "user-agent",
    "x-goog-api-client",
];
const RESPONSE_HEADERS: [&str; 6] =
    ["content-type", "request-id", "retry-after", "retry-after-ms", "x-request-id", "x-should-retry"];
const MAX_REQUEST_BYTES: usize = 32 << 20;

pub(super) struct Relaying {
    relay: Relay,
    target: Target,
    tls: Option<TlsConnector>,
    requests: AtomicU64,
}

impl Proxy {
    pub async fn relay(&self, request: Request<Incoming>) -> Response {
        let Some(relaying) = &self.relay else { return self.decline(None, Refusal::Malformed.into()) };
        let (target, path) = (Some(&relaying.target), request.uri().path().to_owned());
        match relaying.ask(request).await {
            Ok(response) => {
                self.record(target, Ruling::Relayed { path, status: response.status().as_u16() });
                relaying.cleaned(response)
            }
            Err(ruling) => self.decline(target, ruling),
        }
    }
}

impl Relaying {
    pub fn new(relay: Relay, roots: &[String]) -> io::Result<Self> {
        let url = url::Url::parse(&relay.url).map_err(io::Error::other)?;
        let (host, port) = url.host().zip(url.port_or_known_default()).ok_or(io::ErrorKind::InvalidInput)?;
        let target = Target { host: host.to_owned(), port };
        let mut trusted = RootCertStore::empty();
        trusted.add_parsable_certificates(roots.iter().filter_map(|root| STANDARD.decode(root).ok()).map(Into::into));
        let builder = ClientConfig::builder_with_provider(ciphers()).with_safe_default_protocol_versions();
        let config = Arc::new(builder.map_err(io::Error::other)?.with_root_certificates(trusted).with_no_client_auth());
        Ok(Self { target, tls: relay.is_encrypted().then(|| config.into()), relay, requests: AtomicU64::new(0) })
    }

    async fn ask(&self, request: Request<Incoming>) -> Result<http::Response<Incoming>, Ruling> {
        let route = self.relay.route(request.method().as_str(), request.uri()).ok_or(Refusal::NotModelApi)?;
        let mut request = self.for_chosen_model(request).await?;
        if self.requests.fetch_add(1, Ordering::Relaxed) >= u64::from(self.relay.max_requests) {
            return Err(Refusal::TooManyRequests.into());
        }
        let mut headers = only(&REQUEST_HEADERS, request.headers());
        let (name, credential) = self.relay.credential();
        headers.insert(name, credential.parse().map_err(Ruling::unreachable)?);
        // The key could not be seen in a compressed answer.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        *request.headers_mut() = headers;
        *request.uri_mut() = route.parse().map_err(Ruling::unreachable)?;

        let target = &self.target;
        let Some(tls) = &self.tls else {
            return exchange(request, target, 80, dial(target, Reach::Private).await?).await;
        };
        let name =
            ServerName::try_from(target.host.to_string().replace(['[', ']'], "")).map_err(Ruling::unreachable)?;
        let upstream = tls.connect(name, dial(target, Reach::Anywhere).await?).await.map_err(Ruling::unreachable)?;
        exchange(request, target, 443, upstream).await
    }

    /// The model's name is in the body, so where only one is allowed the body is read whole.
    async fn for_chosen_model(&self, request: Request<Incoming>) -> Result<Request<Body>, Refusal> {
        if self.relay.model.is_none() || request.method() == Method::GET {
            return Ok(request.map(BodyExt::boxed_unsync));
        }
        let (mut head, body) = request.into_parts();
        let body = Limited::new(body, MAX_REQUEST_BYTES).collect().await.map_err(|_| Refusal::Malformed)?.to_bytes();
        if !self.relay.permits_model(head.uri.path(), &body) {
            return Err(Refusal::OtherModel);
        }
        let body = self.relay.mended_body(head.uri.path(), &body).map_or(body, Bytes::from);
        head.headers.insert(CONTENT_LENGTH, body.len().into());
        Ok(Request::from_parts(head, whole(body)))
    }

    fn cleaned(&self, response: http::Response<Incoming>) -> Response {
        let (status, key) = (response.status(), self.relay.key.expose_secret());
        // Providers quote a part of a key that they reject.
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) {
            return own_answer(status, &format!("was told {status} by the provider, which does not accept the key"));
        }
        if status.is_redirection() {
            return own_answer(StatusCode::BAD_GATEWAY, "follows no redirect");
        }
        if response.headers().get_all(CONTENT_ENCODING).iter().any(|encoding| encoding != "identity") {
            return own_answer(StatusCode::BAD_GATEWAY, "passes on no compressed answer");
        }
        let mut headers = only(&RESPONSE_HEADERS, response.headers());
        for value in headers.values_mut().filter(|value| String::from_utf8_lossy(value.as_bytes()).contains(key)) {
            *value = HeaderValue::from_static("");
        }
        let start = Some((response.into_body().into_data_stream(), Scrubber::new(key)));
        let frames = stream::unfold(start, |state| async {
            let (mut chunks, mut scrubber) = state?;
            let frame = |bytes: Vec<u8>| Ok(Frame::data(Bytes::from(bytes)));
            Some(match chunks.next().await {
                Some(Ok(chunk)) => (frame(scrubber.push(&chunk)), Some((chunks, scrubber))),
                Some(Err(error)) => (Err(error), None),
                None => (frame(scrubber.finish()), None),
            })
        });
        let mut cleaned = Response::new(BodyExt::boxed_unsync(StreamBody::new(frames)));
        (*cleaned.status_mut(), *cleaned.headers_mut()) = (status, headers);
        cleaned
    }
}

#[expect(deprecated, reason = "it lacks post-quantum key exchange, but the other provider would bring in aws-lc")]
pub(super) fn ciphers() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn only(names: &[&str], headers: &HeaderMap) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
