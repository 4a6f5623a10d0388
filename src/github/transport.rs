//! octocrab on a connection that obeys the proxy variables, which its own client does not.

use std::net::IpAddr;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, Uri, header};
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioIo};
use octocrab::service::middleware::auth_header::AuthHeaderLayer;
use octocrab::service::middleware::base_uri::BaseUriLayer;
use octocrab::service::middleware::extra_headers::ExtraHeadersLayer;
use octocrab::{AuthState, OctoBody, Octocrab, OctocrabBuilder};
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;
use tower::{BoxError, ServiceExt};
use tower_http::follow_redirect::FollowRedirectLayer;
use url::Url;

pub const USER_AGENT: &str = concat!("reproforge/", env!("CARGO_PKG_VERSION"));
const API_VERSION: &str = "2022-11-28";

/// The token goes to the host of `base` alone.
pub fn octocrab(base: &str, token: Option<&SecretString>) -> Result<Octocrab, BoxError> {
    let base: Uri = base.parse()?;
    // A variable that is wrong is said at once, and not after three tries.
    proxy_for(&base, variable)?;
    let headers = vec![
        (header::USER_AGENT, HeaderValue::from_static(USER_AGENT)),
        ("x-github-api-version".parse()?, HeaderValue::from_static(API_VERSION)),
    ];
    let bearer = token.map(|token| secret(&format!("Bearer {}", token.expose_secret()))).transpose()?;
    let builder = OctocrabBuilder::new_empty()
        .with_service(Client::builder(TokioExecutor::new()).build::<_, OctoBody>(connector()?))
        .with_layer(&FollowRedirectLayer::new())
        .with_layer(&ExtraHeadersLayer::new(Arc::new(headers)))
        .with_layer(&BaseUriLayer::new(base.clone()))
        .with_layer(&AuthHeaderLayer::new(bearer, base.clone(), base));
    Ok(builder.with_auth(AuthState::None).build()?)
}

pub fn connector() -> Result<impl Connect + Clone + Send + Sync + use<>, BoxError> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and it is the provider that octocrab is built with"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let builder = HttpsConnectorBuilder::new().with_provider_and_native_roots(provider)?;
    Ok(builder.https_or_http().enable_http1().wrap_connector(tower::service_fn(|target| Box::pin(connect(target)))))
}

async fn connect(target: Uri) -> Result<TokioIo<TcpStream>, BoxError> {
    let mut direct = HttpConnector::new();
    direct.enforce_http(false);
    let Some(proxy) = proxy_for(&target, variable)? else { return Ok(direct.oneshot(target).await?) };
    let mut tunnel = Tunnel::new(proxy.origin().ascii_serialization().parse()?, direct);
    if !proxy.username().is_empty() {
        let login = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
        let login: Vec<u8> = percent_decode_str(&login).collect();
        tunnel = tunnel.with_auth(secret(&format!("Basic {}", STANDARD.encode(login)))?);
    }
    let failed = |error| format!("the proxy {} gave no connection ({error})", proxy.host_str().unwrap_or_default());
    Ok(tunnel.oneshot(target).await.map_err(failed)?)
}

fn secret(text: &str) -> Result<HeaderValue, BoxError> {
    let mut value = HeaderValue::from_str(text)?;
    value.set_sensitive(true);
    Ok(value)
}

/// In lower case, as git and curl prefer it, else in upper case.
fn variable(name: &str) -> Option<String> {
    let set = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    set(name).or_else(|| set(&name.to_uppercase()))
}

/// hyper-util's matcher knows neither `*.name` nor `name:port` in `no_proxy`, and takes a mistyped proxy for none.
fn proxy_for(target: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Url>, String> {
    let host = target.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let with_port = format!("{host}:{}", target.port_u16().unwrap_or(443));
    let names_it = |entry: &str| {
        let name = entry.trim_start_matches(['*', '.']);
        let is_or_is_below = |text: &String| text == name || text.ends_with(&format!(".{name}"));
        entry == "*" || (!name.is_empty() && [&host, &with_port].into_iter().any(is_or_is_below))
    };
    let is_here = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let is_exempt = variable("no_proxy").is_some_and(|list| list.to_lowercase().split([',', ' ']).any(names_it));

    let name = format!("{}_proxy", target.scheme_str().unwrap_or("https"));
    let Some(text) = variable(&name).filter(|_| !is_here && !is_exempt) else { return Ok(None) };
    let text = if text.contains("://") { text } else { format!("http://{}", text.trim()) };
    // The value can hold a password, so it is not quoted.
    let proxy = Url::parse(&text).ok().filter(|proxy| proxy.scheme() == "http");
    proxy.map(Some).ok_or_else(|| format!("{name} must have the form http://HOST:PORT"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variables_choose_the_proxy() {
        let chosen = |target: &str, proxy: &str, exempt: &str| {
            let given = [("https_proxy", proxy), ("no_proxy", exempt)];
            let variable = |name: &str| given.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
            proxy_for(&target.parse().unwrap(), variable).map(|proxy| proxy.map(String::from))
        };
        let (api, used) = ("https://api.hub.test/x", Ok(Some("http://proxy.test:3128/".into())));
        for exempt in ["", "ub.test", "other.test,", "hub.test:8443"] {
            assert_eq!(chosen(api, "proxy.test:3128", exempt), used, "{exempt}");
        }
        for exempt in ["*", "a.test, HUB.test", ".hub.test", "*.hub.test", "api.hub.test:443"] {
            assert_eq!(chosen(api, "proxy.test:3128", exempt), Ok(None), "{exempt}");
        }
        for direct in ["http://api.hub.test", "https://localhost", "https://127.0.0.1:8", "https://[::1]"] {
            assert_eq!(chosen(direct, "proxy.test:3128", ""), Ok(None), "{direct}");
        }
        assert!(!chosen(api, "socks5://me:hunter2@proxy.test", "").unwrap_err().contains("hunter2"));
    }
}
