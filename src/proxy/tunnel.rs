//! CONNECT: no byte is passed on until the TLS handshake has named the host that was allowed. Nothing is decrypted.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::Request;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::server::Acceptor;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, copy_bidirectional_with_sizes};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Host;

use super::rules::check_server_name;
use super::server::{BUFFER_BYTES, Proxy, Response, Seat, Target, http};
use super::{Refusal, Ruling};

const HELLO_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HELLO_BYTES: usize = 64 << 10;
/// Most of what passes is a download.
const UPLOAD_BUFFER_BYTES: usize = 16 << 10;

impl Proxy {
    pub fn tunnel(
        self: Arc<Self>,
        request: Request<Incoming>,
        target: Target,
        mut upstream: TcpStream,
        seat: Seat,
    ) -> Response {
        tokio::spawn(async move {
            let _seat = seat;
            let mut client = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
            let hello = timeout(HELLO_TIMEOUT, read_hello(&mut client, &target.host)).await;
            let hello = hello.unwrap_or(Err(Refusal::NotTls));
            self.record(Some(&target), hello.as_ref().map_or_else(|&refusal| refusal.into(), |_| Ruling::Allowed));
            upstream.write_all(&hello.ok()?).await.ok()?;
            copy_bidirectional_with_sizes(&mut client, &mut upstream, UPLOAD_BUFFER_BYTES, BUFFER_BYTES).await.ok()
        });
        Response::default()
    }

    /// For clients that tunnel even plain HTTP, as Node's `fetch` does.
    pub fn tunnel_to_relay(self: Arc<Self>, request: Request<Incoming>, seat: Seat) -> Response {
        let service = service_fn(move |request| {
            let proxy = self.clone();
            async move { Ok::<_, Infallible>(proxy.relay(request).await) }
        });
        tokio::spawn(async move {
            let _seat = seat;
            let client = hyper::upgrade::on(request).await.ok()?;
            let connection = http().serve_connection(client, service);
            connection.await.ok()
        });
        Response::default()
    }
}

/// All that the client sent up to the end of its ClientHello, which may come in any number of pieces.
async fn read_hello(client: &mut (impl AsyncRead + Unpin), host: &Host) -> Result<Vec<u8>, Refusal> {
    let (mut acceptor, mut seen, mut buffer) = (Acceptor::default(), Vec::new(), [0; 2048]);
    while seen.len() < MAX_HELLO_BYTES {
        let Ok(count @ 1..) = client.read(&mut buffer).await else { break };
        let mut fresh = &buffer[..count];
        seen.extend(fresh);
        while !fresh.is_empty() {
            let Ok(1..) = acceptor.read_tls(&mut fresh) else { return Err(Refusal::NotTls) };
        }
        if let Some(accepted) = acceptor.accept().map_err(|_| Refusal::NotTls)? {
            return check_server_name(host, accepted.client_hello().server_name()).map(|()| seen);
        }
    }
    Err(Refusal::NotTls)
}
