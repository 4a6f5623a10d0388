//! The hosts that an allowlist names.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use url::Host;

const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;
pub const WEB_PORTS: [u16; 2] = [80, 443];

/// One spelling for each host: lower case, Punycode, no final dot, and an address as such in any of its notations.
pub fn plain_host(text: &str) -> Option<Host> {
    let is_label = |label: &str| {
        (1..=MAX_LABEL_BYTES).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    Host::parse(text.strip_suffix('.').unwrap_or(text)).ok().filter(|host| match host {
        Host::Domain(name) => name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label),
        Host::Ipv4(_) | Host::Ipv6(_) => true,
    })
}

/// A name, the names below one (`*.example.com`) or an address. Without a port, it stands for 80 and 443.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostPattern {
    host: String,
    below: bool,
    port: Option<u16>,
}

impl HostPattern {
    pub fn exactly(host: &Host, port: u16) -> Self {
        Self { host: host.to_string(), below: false, port: Some(port) }
    }

    pub fn matches(&self, host: &Host, port: u16) -> bool {
        let is_named = match host {
            Host::Domain(name) if self.below => name.strip_suffix(&self.host).is_some_and(|rest| rest.ends_with('.')),
            _ => !self.below && host.to_string() == self.host,
        };
        is_named && self.port.map_or(WEB_PORTS.contains(&port), |own| own == port)
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", if self.below { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // What comes before an `@` may be a password.
        let shown: String = text.rsplit_once('@').map_or(text.into(), |(_, host)| format!("…@{host}"));
        let shown: String = shown.chars().take(80).collect();
        let wrong = |advice: &str| format!("`{}` is no domain; {advice}", shown.escape_debug());
        if text.contains(['/', '@']) {
            return Err(wrong("give the name alone, such as `example.com`, with no scheme, user or path"));
        }
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => {
                let port = port.parse().ok().filter(|&port| port != 0);
                (name, Some(port.ok_or_else(|| wrong("a port is a number from 1 to 65535"))?))
            }
            None => (text, None),
        };
        let (below, name) = name.strip_prefix("*.").map_or((false, name), |rest| (true, rest));
        match plain_host(name) {
            Some(Host::Domain(host)) if below && host.contains('.') => Ok(Self { host, below, port }),
            Some(host) if !below => Ok(Self { host: host.to_string(), below, port }),
            _ if text.contains('*') || text.starts_with('.') => {
                Err(wrong("a wildcard is `*.` before a name with a dot in it, as in `*.example.com`"))
            }
            _ => Err(wrong("give one name to an entry, such as `example.com` or `*.example.com`")),
        }
    }
}

/// What a repository may name: a public name. Addresses and local names are the operator's to give.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Domain(pub HostPattern);

impl FromStr for Domain {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pattern: HostPattern = text.parse()?;
        match plain_host(&pattern.host) {
            Some(Host::Domain(name)) if name.contains('.') => Ok(Self(pattern)),
            _ => Err(format!(
                "`{pattern}` is an address or a local name, which only the operator can allow; \
                 move it to {}",
                super::ALLOWED_HOSTS
            )),
        }
    }
}

impl<'de> Deserialize<'de> for Domain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::values::from_scalar(deserializer)
    }
}

impl JsonSchema for Domain {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Domain".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": r"^(\*\.)?[^\s*/:@.]+(\.[^\s*/:@.]+)+\.?(:[0-9]{1,5})?$" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, host: &str, port: u16) -> bool {
        pattern.parse::<HostPattern>().unwrap().matches(&plain_host(host).unwrap(), port)
    }

    #[test]
    fn a_pattern_matches_whole_labels_and_its_own_ports() {
        assert!(matches("Example.COM.", "example.com", 443) && matches("example.com", "EXAMPLE.com.", 80));
        assert!(matches("*.example.com", "a.b.example.com", 443) && matches("example.com:8443", "example.com", 8443));
        assert!(matches("bücher.example", "xn--bcher-kva.example", 443));
        assert!(matches("[fd00::1]:81", "[fd00:0::1]", 81) && matches("[fd00::1]", "[fd00::1]", 80));
        for (pattern, host, port) in [
            ("example.com", "a.example.com", 443),
            ("example.com", "example.com.example.net", 443),
            ("example.com", "example.com", 22),
            ("example.com:8443", "example.com", 443),
            ("*.example.com", "example.com", 443),
            ("*.example.com", "badexample.com", 443),
        ] {
            assert!(!matches(pattern, host, port), "{pattern} {host}:{port}");
        }
    }

    #[test]
    fn each_malformed_domain_is_told_what_to_write() {
        let long = format!("{}.com", "a".repeat(64));
        let wrong = [
            "",
            "*",
            "*.com",
            "*example.com",
            "a.*.example.com",
            "*.*.example.com",
            ".example.com",
            "*.0.0.1",
            "example..com",
            "a.example, b.example",
            "a.example\nb.example",
            &long,
            "https://example.com/simple",
            "user:password@example.com",
            "example.com:0",
            "example.com:https",
            "192.0.2.1",
            "0xc0000201",
            "[2001:db8::1]:443",
            "localhost",
        ];
        insta::assert_snapshot!(wrong.map(|text| text.parse::<Domain>().unwrap_err()).join("\n"));
    }
}
