//! What ReproForge and its proxy tell each other, as one JSON value to a line.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Relay, Rules};

/// Raised with each change here, since the proxy's image may hold another release.
pub const PROTOCOL: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Orders {
    pub listen: SocketAddr,
    /// The addresses of the sandbox's network. Nobody else is served.
    pub clients: Vec<IpAddr>,
    /// Goes into each decision.
    pub phase: String,
    pub rules: Rules,
    pub relay: Option<Relay>,
    /// The certificates that the relay trusts, as DER in base64.
    pub roots: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    Ready {
        protocol: u32,
    },
    Decided(Decision),
    /// The answer to being told to end, which proves that the proxy lived until then.
    Done,
}

/// A line of `network.jsonl`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub at: Timestamp,
    /// `setup`, `attempt` or `agent`.
    pub phase: String,
    /// Empty where the request named no valid host.
    pub host: String,
    pub port: u16,
    #[serde(flatten)]
    pub ruling: Ruling,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "kebab-case")]
pub enum Ruling {
    Allowed,
    Refused {
        reason: Refusal,
    },
    /// Allowed, but the proxy could not get there.
    Unreachable {
        cause: String,
    },
    /// A request to the model, and the status of the provider's answer.
    Relayed {
        path: String,
        status: u16,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    NotListed,
    IpLiteral,
    PrivateAddress,
    Malformed,
    NotTls,
    OtherServerName,
    NotModelApi,
    OtherModel,
    TooManyRequests,
    UnencryptedKey,
}

impl From<Refusal> for Ruling {
    fn from(reason: Refusal) -> Self {
        Self::Refused { reason }
    }
}

impl Ruling {
    pub(super) fn unreachable(cause: impl fmt::Display) -> Self {
        Self::Unreachable { cause: cause.to_string() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotListed => "it is not on the allowlist",
            Self::IpLiteral => "it is an address, not a name",
            Self::PrivateAddress => "its name leads to a private address",
            Self::Malformed => "the request is malformed or too large",
            Self::NotTls => "the tunnel did not begin with a TLS handshake",
            Self::OtherServerName => "the TLS handshake did not name that server",
            Self::NotModelApi => "the path is not one of the model's API",
            Self::OtherModel => "the request is not for the model that the operator chose",
            Self::TooManyRequests => "the agent has used up its requests to the model",
            Self::UnencryptedKey => "the key would cross the internet unencrypted",
        })
    }
}

impl Decision {
    /// The host, with its port unless that is one of the web's, as an allowlist would name it.
    pub fn target(&self) -> String {
        match crate::config::WEB_PORTS.contains(&self.port) {
            true => self.host.clone(),
            false => format!("{}:{}", self.host, self.port),
        }
    }
}
