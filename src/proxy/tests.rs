//! The proxy on loopback, before servers that each test starts there.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::relay::ciphers;
use super::server::Proxy;
use super::*;
use crate::config::Provider;
use crate::config::operator_hosts;

const KEY: &str = "sk-the-real-key-0123456789";

struct Bench {
    proxy: std::net::SocketAddr,
    server: TcpListener,
    port: u16,
    rulings: Arc<Mutex<Vec<Ruling>>>,
}

impl Bench {
    /// `arrange` gets the port of the server.
    async fn new(arrange: impl FnOnce(&mut Orders, u16)) -> Self {
        let bind = || async { TcpListener::bind("127.0.0.1:0").await.unwrap() };
        let (listener, server) = (bind().await, bind().await);
        let (proxy, port) = (listener.local_addr().unwrap(), server.local_addr().unwrap().port());
        let (clients, phase) = (vec![proxy.ip()], "setup".into());
        let mut orders = Orders { listen: proxy, clients, phase, rules: Rules::default(), relay: None, roots: vec![] };
        arrange(&mut orders, port);
        let rulings = Arc::new(Mutex::new(Vec::new()));
        let log = rulings.clone();
        let log = Box::new(move |decision: Decision| log.lock().unwrap().push(decision.ruling));
        tokio::spawn(Proxy::new(orders, log).unwrap().serve(listener));
        Self { proxy, server, port, rulings }
    }

    async fn allowing_the_server() -> Self {
        Self::new(|orders, port| orders.rules.trusted = operator_hosts(&format!("localhost:{port}")).unwrap()).await
    }

    async fn relaying(provider: Provider, max_requests: u32) -> Self {
        Self::new(|orders, port| {
            let mut relay = Relay::new(provider, None, KEY.into(), max_requests).unwrap();
            relay.url = format!("http://127.0.0.1:{port}");
            orders.relay = Some(relay);
        })
        .await
    }

    async fn send(&self, request: &str) -> TcpStream {
        let mut client = TcpStream::connect(self.proxy).await.unwrap();
        client.write_all(request.replace('\n', "\r\n").as_bytes()).await.unwrap();
        client
    }

    /// The head that the server got, and all that the client got, when the server gives this answer.
    async fn exchange(&self, request: &str, answer: &str) -> (String, String) {
        let mut client = self.send(&format!("{request}\nConnection: close\n\n")).await;
        let (mut upstream, _) = self.server.accept().await.unwrap();
        let seen = read_until(&mut upstream, "\r\n\r\n").await;
        upstream.write_all(answer.replace('\n', "\r\n").as_bytes()).await.unwrap();
        drop(upstream);
        (seen, rest(&mut client).await)
    }

    async fn refusal(&self, request: &str) -> Refusal {
        let answer = rest(&mut self.send(&format!("{request}\nConnection: close\n\n")).await).await;
        assert!(answer.starts_with("HTTP/1.1 403"), "{answer}");
        let Some(Ruling::Refused { reason }) = self.rulings().pop() else { panic!("{:?}", self.rulings()) };
        reason
    }

    /// What the server gets of these bytes, sent through a tunnel in small pieces.
    async fn through_tunnel(&self, bytes: &[u8]) -> Vec<u8> {
        let mut client = self.send(&format!("CONNECT localhost:{} HTTP/1.1\n\n", self.port)).await;
        assert!(read_until(&mut client, "\r\n\r\n").await.starts_with("HTTP/1.1 200"));
        client.set_nodelay(true).unwrap();
        for piece in bytes.chunks(7) {
            // The proxy may have hung up by now.
            let _ = client.write_all(piece).await;
            tokio::task::yield_now().await;
        }
        let _ = client.shutdown().await;
        let mut got = Vec::new();
        self.server.accept().await.unwrap().0.read_to_end(&mut got).await.unwrap();
        got
    }

    fn rulings(&self) -> Vec<Ruling> {
        self.rulings.lock().unwrap().clone()
    }
}

async fn read_until(stream: &mut (impl AsyncRead + Unpin), end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        text.push(stream.read_u8().await.unwrap().into());
    }
    text
}

async fn rest(stream: &mut TcpStream) -> String {
    let mut bytes = Vec::new();
    // A reset is an end too.
    let _ = stream.read_to_end(&mut bytes).await;
    String::from_utf8(bytes).unwrap()
}

fn client_hello(name: &str) -> Vec<u8> {
    let builder = rustls::ClientConfig::builder_with_provider(ciphers()).with_safe_default_protocol_versions().unwrap();
    let mut config = builder.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth();
    config.max_fragment_size = Some(64);
    let mut connection = rustls::ClientConnection::new(Arc::new(config), name.to_owned().try_into().unwrap()).unwrap();
    let mut hello = Vec::new();
    while connection.wants_write() {
        connection.write_tls(&mut hello).unwrap();
    }
    hello
}

#[tokio::test]
async fn a_tunnel_passes_nothing_unless_its_handshake_names_the_allowed_host() {
    let bench = Bench::allowing_the_server().await;
    let hello = client_hello("localhost");
    assert_eq!(bench.through_tunnel(&hello).await, hello);
    // An address in place of a name makes a handshake with no server name.
    for bytes in [client_hello("other.test"), client_hello("127.0.0.1"), b"GET / HTTP/1.1\r\n\r\n".into()] {
        assert_eq!(bench.through_tunnel(&bytes).await, b"");
    }
    let other = Ruling::from(Refusal::OtherServerName);
    assert_eq!(bench.rulings(), [Ruling::Allowed, other.clone(), other, Refusal::NotTls.into()]);
}

#[tokio::test]
async fn plain_http_goes_to_the_allowed_site_whatever_its_host_header_says() {
    let bench = Bench::allowing_the_server().await;
    let port = bench.port;
    let request = format!("GET http://localhost:{port}/a?b HTTP/1.1\nHost: other.test\nProxy-Authorization: x");
    let (seen, answer) = bench.exchange(&request, "HTTP/1.1 200 OK\nContent-Length: 2\n\nhi").await;
    assert_eq!(seen, format!("GET /a?b HTTP/1.1\r\nhost: localhost:{port}\r\nconnection: close\r\n\r\n"));
    assert!(answer.ends_with("\r\n\r\nhi"), "{answer}");
    assert_eq!(bench.refusal(&format!("GET http://127.0.0.1:{port}/ HTTP/1.1")).await, Refusal::IpLiteral);
    assert_eq!(bench.refusal(&format!("GET ftp://localhost:{port}/ HTTP/1.1")).await, Refusal::Malformed);
    assert_eq!(bench.refusal("POST /v1/messages HTTP/1.1").await, Refusal::Malformed);
}

#[tokio::test]
async fn a_listed_name_that_leads_to_a_private_address_is_refused() {
    let listed =
        |orders: &mut Orders, port| orders.rules.public = operator_hosts(&format!("localhost:{port}")).unwrap();
    let bench = Bench::new(listed).await;
    assert_eq!(bench.refusal(&format!("GET http://localhost:{}/ HTTP/1.1", bench.port)).await, Refusal::PrivateAddress);
}

#[tokio::test]
async fn a_client_from_another_network_is_not_served() {
    let bench = Bench::new(|orders, _| orders.clients.clear()).await;
    assert_eq!(rest(&mut bench.send("GET / HTTP/1.1\n\n").await).await, "");
}

#[tokio::test]
async fn the_relay_swaps_the_agents_credentials_for_the_key() {
    for (provider, path, header) in [
        (Provider::OpenAi, "/v1/responses", "authorization: Bearer"),
        (Provider::Anthropic, "/v1/messages", "x-api-key:"),
        (Provider::Gemini, "/v1beta/models/m:generateContent", "x-goog-api-key:"),
    ] {
        let bench = Bench::relaying(provider, 1).await;
        let own = "Authorization: mine\nX-Api-Key: mine\nX-Goog-Api-Key: mine\nCookie: mine\nHost: mine";
        let request = format!("POST {RELAY_URL}{path}?key=mine HTTP/1.1\n{own}");
        let (seen, _) = bench.exchange(&request, "HTTP/1.1 200 OK\n\n").await;
        assert!(seen.starts_with(&format!("POST {path} ")) && seen.contains(&format!("{header} {KEY}\r\n")), "{seen}");
        assert!(!seen.contains("mine"), "{seen}");
        assert_eq!(bench.refusal("GET /v1/files HTTP/1.1").await, Refusal::NotModelApi);
        assert_eq!(bench.refusal(&request).await, Refusal::TooManyRequests);
    }
}

#[tokio::test]
async fn no_answer_brings_the_key_or_a_redirect_back() {
    let bench = Bench::relaying(Provider::Anthropic, 9).await;
    let part = &KEY[..12];
    for (answer, upstream_status, status) in [
        (format!("HTTP/1.1 400 {KEY}\nRequest-Id: {KEY}\nX-Echo: {KEY}\n\nbad {KEY}!"), 400, 400),
        (format!("HTTP/1.1 401 No\n\nincorrect key {part}***"), 401, 401),
        (format!("HTTP/1.1 307 Go\nLocation: /{KEY}\n\n"), 307, 502),
        (format!("HTTP/1.1 200 OK\nContent-Encoding: gzip\n\n{part}"), 200, 502),
    ] {
        let (_, got) = bench.exchange("POST /v1/messages HTTP/1.1", &answer).await;
        assert!(got.starts_with(&format!("HTTP/1.1 {status}")) && !got.contains(part), "{got}");
        let relayed = Ruling::Relayed { path: "/v1/messages".into(), status: upstream_status };
        assert_eq!(bench.rulings().pop(), Some(relayed));
    }
}

#[tokio::test]
async fn the_key_goes_over_tls_only_to_a_server_that_proves_its_name() {
    let line = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=model -keyout - -out - \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost";
    let pem = std::process::Command::new("openssl").args(line.split_whitespace()).output().unwrap().stdout;
    let certificate = CertificateDer::from_pem_slice(&pem).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(ciphers()).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate.clone()], PrivateKeyDer::from_pem_slice(&pem).unwrap());
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    for (host, is_trusted, gets_key) in
        [("localhost", true, true), ("localhost", false, false), ("127.0.0.1", true, false)]
    {
        let bench = Bench::new(|orders, port| {
            let mut relay = Relay::new(Provider::Anthropic, None, KEY.into(), 1).unwrap().only_model("m1");
            relay.url = format!("https://{host}:{port}");
            orders.relay = Some(relay);
            orders.roots.extend(is_trusted.then(|| STANDARD.encode(&certificate)));
        })
        .await;
        let ask = |model| {
            format!("POST /v1/messages HTTP/1.1\nConnection: close\nContent-Length: 14\n\n{{\"model\":\"{model}\"}}")
        };
        assert!(rest(&mut bench.send(&ask("m2")).await).await.contains("not for the model that the operator chose"));
        let mut client = bench.send(&ask("m1")).await;
        let upstream = acceptor.accept(bench.server.accept().await.unwrap().0).await;
        assert_eq!(upstream.is_ok(), gets_key);
        if let Ok(mut upstream) = upstream {
            assert!(read_until(&mut upstream, r#"{"model":"m1"}"#).await.contains(KEY));
            upstream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").await.unwrap();
        }
        assert!(rest(&mut client).await.starts_with(if gets_key { "HTTP/1.1 200" } else { "HTTP/1.1 502" }));
    }
}

#[tokio::test]
async fn the_relay_streams_both_ways_also_inside_a_tunnel() {
    let bench = Bench::relaying(Provider::OpenAi, 1).await;
    let mut client = bench.send(&format!("CONNECT {NAME}:{PORT} HTTP/1.1\n\n")).await;
    read_until(&mut client, "\r\n\r\n").await;
    client.write_all(b"POST /v1/responses HTTP/1.1\r\nContent-Length: 6\r\n\r\none").await.unwrap();
    let (mut upstream, _) = bench.server.accept().await.unwrap();
    read_until(&mut upstream, "one").await;
    client.write_all(b"two").await.unwrap();
    read_until(&mut upstream, "two").await;
    upstream.write_all(format!("HTTP/1.1 200 OK\r\n\r\ndata: first {}", &KEY[..9]).as_bytes()).await.unwrap();
    read_until(&mut client, "data: first ").await;
    upstream.write_all(format!("{} last", &KEY[9..]).as_bytes()).await.unwrap();
    assert!(read_until(&mut client, "last").await.ends_with(&format!("{} last", "*".repeat(KEY.len()))));
}
