//! What the operator says about the way out of the sandbox: mirrors, their certificate, and private hosts.

use serde::Serialize;
use url::{Host, Url};

use super::{HostPattern, plain_host};

pub const ALLOWED_HOSTS: &str = "REPROFORGE_ALLOWED_HOSTS";
pub const MIRROR_CERTIFICATE: &str = "REPROFORGE_MIRROR_CERTIFICATE";

/// The operator's variable for each mirror, and the variables that tell the installers of it.
const MIRRORS: [(&str, &[&str]); 4] = [
    ("REPROFORGE_PYPI_MIRROR", &["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"]),
    (
        "REPROFORGE_NPM_MIRROR",
        &[
            "npm_config_registry",
            "pnpm_config_registry",
            "YARN_REGISTRY",
            "YARN_NPM_REGISTRY_SERVER",
            "COREPACK_NPM_REGISTRY",
        ],
    ),
    // Cargo takes a replacement for crates.io from a file alone, which Rust's prelude writes.
    ("REPROFORGE_CARGO_MIRROR", &["REPROFORGE_CARGO_MIRROR"]),
    ("REPROFORGE_GO_MIRROR", &["GOPROXY"]),
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Mirrors {
    pub hosts: Vec<HostPattern>,
    /// What sends the installers to them.
    pub variables: Vec<(String, String)>,
}

/// A URL that the operator gave in the variable `name`, with its host and port. No message quotes it.
pub fn server_url(name: &str, text: &str) -> Result<(Url, Host, u16), String> {
    let malformed = || format!("{name} is no URL of a server; write it as `https://host/path`, with no query");
    let url = Url::parse(text.trim()).map_err(|_| malformed())?;
    let is_plain = ["http", "https"].contains(&url.scheme()) && url.query().is_none() && url.fragment().is_none();
    let host = url.host_str().and_then(plain_host).filter(|_| is_plain).ok_or_else(malformed)?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("{name} holds a user or a password, which is not supported; take it out"));
    }
    let is_loopback = match &host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback() || address.is_unspecified(),
    };
    if is_loopback {
        return Err(format!(
            "{name} names {host}, which in a container is the container itself; \
             have the server listen where containers reach it, and name `host.docker.internal` or its address"
        ));
    }
    let port = url.port_or_known_default().ok_or_else(malformed)?;
    Ok((url, host, port))
}

impl Mirrors {
    /// `variable` looks into the operator's environment.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let (mut mirrors, mut unencrypted) = (Self::default(), Vec::new());
        for (name, settings) in MIRRORS {
            let Some(text) = variable(name).filter(|text| !text.trim().is_empty()) else { continue };
            let (url, host, port) = server_url(name, text.trim().trim_start_matches("sparse+"))?;
            let url = url.as_str().trim_end_matches('/');
            mirrors.variables.extend(settings.iter().map(|setting| (setting.to_string(), url.to_owned())));
            mirrors.hosts.push(HostPattern::exactly(&host, port));
            unencrypted.extend(url.starts_with("http:").then(|| host.to_string()));
        }
        if !unencrypted.is_empty() {
            mirrors.variables.push(("PIP_TRUSTED_HOST".into(), unencrypted.join(" ")));
            mirrors.variables.push(("YARN_UNSAFE_HTTP_WHITELIST".into(), unencrypted.join(",")));
        }
        Ok(mirrors)
    }
}

/// The hosts of [`ALLOWED_HOSTS`].
pub fn operator_hosts(list: &str) -> Result<Vec<HostPattern>, String> {
    let words = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    words.map(|word| word.parse().map_err(|error| format!("in {ALLOWED_HOSTS}, {error}"))).collect()
}

/// The certificates in a PEM text and nothing else, since such a file often holds the private key as well.
pub fn certificates_in(text: &str) -> Option<String> {
    let blocks = pattern!(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----").find_iter(text);
    let lines = blocks.flat_map(|block| block.as_str().lines());
    Some(lines.map(|line| format!("{}\n", line.trim())).collect()).filter(|blocks: &String| !blocks.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Mirrors, String> {
        Mirrors::read(|asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn a_mirror_opens_its_own_port_alone() {
        let mirrors = with("REPROFORGE_CARGO_MIRROR", " sparse+https://Crates.Example:8443/index/\r\n").unwrap();
        assert_eq!(mirrors.hosts, ["crates.example:8443".parse().unwrap()]);
        assert_eq!(mirrors.variables, [("REPROFORGE_CARGO_MIRROR".into(), "https://crates.example:8443/index".into())]);
        assert_eq!(with("REPROFORGE_GO_MIRROR", " ").unwrap(), Mirrors::default());
    }

    #[test]
    fn a_mirror_that_cannot_work_is_refused_without_being_quoted() {
        let wrong =
            ["mirror.example", "ftp://a.example", "https://a.example/?t=1", "https://u:pw@a.example", "http://127.1"];
        let errors = wrong.map(|url| with("REPROFORGE_PYPI_MIRROR", url).unwrap_err());
        insta::assert_snapshot!(errors.join("\n"));
    }

    #[test]
    fn only_certificates_are_taken_from_a_pem_file() {
        let block = |kind: &str, body: &str| format!("-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n");
        let (key, certificate) = (block("PRIVATE KEY", "c2VjcmV0"), block("CERTIFICATE", "QUJD"));
        let saved = format!("\u{feff}{key}subject=mirror\n{certificate}").replace('\n', "\r\n");
        assert_eq!(certificates_in(&saved), Some(certificate));
        assert_eq!(certificates_in(&key), None);
    }
}
