//! Takes the sandbox's connections, and hands each request to the tunnel, the forwarder or the relay.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use url::Host;

use super::relay::Relaying;
use super::rules::Reach;
use super::{Decision, NAME, Orders, Refusal, Rules, Ruling};
use crate::config::plain_host;

/// Further connections wait. With the size of a buffer, this bounds the proxy's memory.
const MAX_CONNECTIONS: usize = 256;
pub(super) const BUFFER_BYTES: usize = 128 << 10;
/// For each address of a name.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) type Body = UnsyncBoxBody<Bytes, hyper::Error>;
pub(super) type Response = http::Response<Body>;
/// Held for as long as anything of a connection lives.
pub(super) type Seat = Arc<OwnedSemaphorePermit>;
pub(super) type Log = Box<dyn Fn(Decision) + Send + Sync>;

pub(super) struct Proxy {
    clients: Vec<IpAddr>,
    phase: String,
    rules: Rules,
    pub relay: Option<Relaying>,
    log: Log,
}

#[derive(Debug, Clone)]
pub(super) struct Target {
    pub host: Host,
    pub port: u16,
}

impl Proxy {
    pub fn new(orders: Orders, log: Log) -> io::Result<Arc<Self>> {
        let Orders { clients, phase, rules, relay, roots, .. } = orders;
        let relay = relay.map(|relay| Relaying::new(relay, &roots)).transpose()?;
        Ok(Arc::new(Self { clients, phase, rules, relay, log }))
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        let seats = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(seat) = seats.clone().acquire_owned().await {
            let Ok((stream, peer)) = listener.accept().await else { continue };
            if !self.clients.contains(&peer.ip()) || stream.set_nodelay(true).is_err() {
                continue;
            }
            let (proxy, seat) = (self.clone(), Arc::new(seat));
            let service = service_fn(move |request| {
                let (proxy, seat) = (proxy.clone(), seat.clone());
                async move { Ok::<_, Infallible>(proxy.answer(request, seat).await) }
            });
            tokio::spawn(http().serve_connection(TokioIo::new(stream), service).with_upgrades());
        }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>, seat: Seat) -> Response {
        let (uri, is_connect) = (request.uri(), request.method() == Method::CONNECT);
        // Not every client honours NO_PROXY, so the relay is also reached through the proxy.
        if uri.host().is_none_or(|host| host == NAME) {
            return if is_connect { self.tunnel_to_relay(request, seat) } else { self.relay(request).await };
        }
        let port = match is_connect {
            true => uri.port_u16(),
            false => (uri.scheme_str() == Some("http")).then(|| uri.port_u16().unwrap_or(80)),
        };
        let Some((host, port)) = uri.host().and_then(plain_host).zip(port) else {
            return self.decline(None, Refusal::Malformed.into());
        };
        let target = Target { host, port };
        let upstream = match self.rules.reach(&target.host, port) {
            Ok(reach) => dial(&target, reach).await,
            Err(refusal) => Err(refusal.into()),
        };
        match upstream {
            Ok(upstream) if is_connect => self.tunnel(request, target, upstream, seat),
            Ok(upstream) => self.forward(request, &target, upstream).await,
            Err(ruling) => self.decline(Some(&target), ruling),
        }
    }

    pub fn record(&self, target: Option<&Target>, ruling: Ruling) {
        let (host, port) = target.map(|target| (target.host.to_string(), target.port)).unwrap_or_default();
        (self.log)(Decision { at: jiff::Timestamp::now(), phase: self.phase.clone(), host, port, ruling });
    }

    /// Records why a request goes no further, and tells the client.
    pub fn decline(&self, target: Option<&Target>, ruling: Ruling) -> Response {
        let name = target.map_or_else(|| "this request".into(), |target| format!("{}:{}", target.host, target.port));
        let response = match &ruling {
            Ruling::Refused { reason } => own_answer(StatusCode::FORBIDDEN, &format!("refused {name}: {reason}")),
            Ruling::Unreachable { cause } => {
                own_answer(StatusCode::BAD_GATEWAY, &format!("could not reach {name}: {cause}"))
            }
            Ruling::Allowed | Ruling::Relayed { .. } => own_answer(StatusCode::BAD_GATEWAY, "got no answer"),
        };
        self.record(target, ruling);
        response
    }
}

pub(super) fn http() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder.max_buf_size(BUFFER_BYTES);
    builder
}

/// In the shape in which the models' APIs give an error, so that an agent shows it.
pub(super) fn own_answer(status: StatusCode, what: &str) -> Response {
    let error = serde_json::json!({"type": "reproforge_proxy", "message": format!("ReproForge's proxy {what}.")});
    let mut response = Response::new(whole(format!("{}\n", serde_json::json!({"type": "error", "error": error}))));
    *response.status_mut() = status;
    response.headers_mut().insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static("application/json"));
    response
}

pub(super) fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// Looks the name up once and connects to an address that was checked, so a second answer cannot lead elsewhere.
pub(super) async fn dial(target: &Target, reach: Reach) -> Result<TcpStream, Ruling> {
    let mut addresses: Vec<SocketAddr> =
        lookup_host(format!("{}:{}", target.host, target.port)).await.map_err(Ruling::unreachable)?.collect();
    addresses.iter().try_for_each(|address| reach.admits(address.ip()))?;
    // Docker's networks seldom have IPv6.
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let mut first_error = None;
    for address in addresses {
        let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await;
        match connected.unwrap_or_else(|elapsed| Err(elapsed.into())).and_then(|it| it.set_nodelay(true).map(|()| it)) {
            Ok(stream) => return Ok(stream),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(Ruling::unreachable(first_error.unwrap_or_else(|| io::ErrorKind::AddrNotAvailable.into())))
}
