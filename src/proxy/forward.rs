//! Plain HTTP, as apt and many mirrors speak it. Each request is checked on its own, whatever connection brought it.

use http::header::{CONNECTION, HOST, HeaderMap, HeaderValue};
use http::{Request, Uri};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use super::Ruling;
use super::server::{BUFFER_BYTES, Body, Proxy, Response, Target};

/// They concern one connection. hyper frames each body anew.
const HOP_HEADERS: [&str; 6] = ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

impl Proxy {
    pub async fn forward(&self, mut request: Request<Incoming>, target: &Target, upstream: TcpStream) -> Response {
        *request.uri_mut() = request.uri().path_and_query().cloned().map_or_else(Uri::default, Uri::from);
        drop_hop_headers(request.headers_mut());
        match exchange(request.map(BodyExt::boxed_unsync), target, 80, upstream).await {
            Ok(mut response) => {
                self.record(Some(target), Ruling::Allowed);
                drop_hop_headers(response.headers_mut());
                response.map(BodyExt::boxed_unsync)
            }
            Err(ruling) => self.decline(Some(target), ruling),
        }
    }
}

fn drop_hop_headers(headers: &mut HeaderMap) {
    for name in HOP_HEADERS {
        headers.remove(name);
    }
}

/// Sends one request. Its `Host` is the target's, so that it cannot ask a shared server for another site.
pub(super) async fn exchange(
    mut request: Request<Body>,
    target: &Target,
    usual_port: u16,
    upstream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<http::Response<Incoming>, Ruling> {
    let Target { host, port } = target;
    let host = if *port == usual_port { host.to_string() } else { format!("{host}:{port}") };
    request.headers_mut().insert(HOST, host.parse().map_err(Ruling::unreachable)?);
    request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    let handshake = http1::Builder::new().max_buf_size(BUFFER_BYTES).handshake(TokioIo::new(upstream));
    let (mut sender, connection) = handshake.await.map_err(Ruling::unreachable)?;
    tokio::spawn(connection);
    sender.send_request(request).await.map_err(Ruling::unreachable)
}
