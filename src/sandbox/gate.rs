//! What a job may reach when it has a network, and how its tools learn the way.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use super::Job;
use super::container::HOSTNAME;
use crate::config::{MIRROR_CERTIFICATE, Network, quote};
use crate::proxy::{self, Decision, Relay, Rules};

const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
/// Yarn 2 and later, and Node's own `fetch`, pass over those.
const OTHER_PROXY_VARIABLES: [(&str, &str); 3] =
    [("YARN_HTTP_PROXY", proxy::RELAY_URL), ("YARN_HTTPS_PROXY", proxy::RELAY_URL), ("NODE_USE_ENV_PROXY", "1")];
const TRUST_FILE: &str = "/tmp/.reproforge-roots.pem";
const TRUST_VARIABLES: [&str; 7] = [
    "SSL_CERT_FILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
];

/// The default allows nothing. Its serialised form is all of it that can change a job's result, for cache keys.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Gate {
    /// Goes into each decision.
    pub phase: &'static str,
    pub rules: Rules,
    /// What sends the installers to the operator's mirrors.
    pub variables: Vec<(String, String)>,
    /// PEM certificates to trust besides the image's.
    pub certificates: Option<String>,
    #[serde(skip)]
    pub relay: Option<Relay>,
    #[serde(skip)]
    pub traffic: Traffic,
}

/// The decisions of all of a run's proxies, kept however their jobs end.
#[derive(Debug, Clone, Default)]
pub struct Traffic(Arc<Mutex<Heard>>);

#[derive(Debug, Default)]
pub struct Heard {
    pub decisions: Vec<Decision>,
    /// How many were past the limit.
    pub left_out: usize,
}

impl Traffic {
    pub fn lock(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gate {
    /// Reaches one model, and nothing else.
    pub fn of_relay(relay: Relay) -> Self {
        Self { phase: "agent", relay: Some(relay), ..Self::default() }
    }

    fn variables_for(&self, network: Network) -> Vec<(String, String)> {
        let mut variables = if network == Network::None { Vec::new() } else { self.variables.clone() };
        if network == Network::Allowlist {
            let near = format!("localhost,127.0.0.1,::1,{HOSTNAME},{}", proxy::NAME);
            variables.extend(PROXY_VARIABLES.map(|name| (name.into(), proxy::RELAY_URL.into())));
            variables.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), near.clone())));
        }
        variables
    }
}

impl Job {
    /// The job with all that its tools need to use its network.
    pub(super) fn routed(&self) -> Cow<'_, Self> {
        if self.network == Network::None {
            return Cow::Borrowed(self);
        }
        let (mut job, mut variables) = (self.clone(), self.gate.variables_for(self.network));
        if self.network == Network::Allowlist {
            variables.extend(OTHER_PROXY_VARIABLES.map(|(name, value)| (name.into(), value.into())));
        }
        if let Some(certificates) = &self.gate.certificates {
            let own = "cat /etc/ssl/certs/ca-certificates.crt || cat /etc/pki/tls/certs/ca-bundle.crt";
            let write = format!("{{ printf %s {}; {own}; }} >{TRUST_FILE} 2>/dev/null", quote(certificates));
            job.prelude.insert_str(0, &format!("[ -e {TRUST_FILE} ] || {write}\n"));
            variables.extend(TRUST_VARIABLES.map(|name| (name.into(), TRUST_FILE.into())));
        }
        job.environment.splice(0..0, variables);
        Cow::Owned(job)
    }

    /// The same for a Dockerfile. Docker passes the proxy's on by itself, and the others where an `ARG` names them.
    pub(super) fn build_arguments(&self) -> Vec<(String, String)> {
        let certificates = self.gate.certificates.clone().filter(|_| self.network != Network::None);
        let mut arguments = self.gate.variables_for(self.network);
        arguments.extend(certificates.map(|text| (MIRROR_CERTIFICATE.into(), text)));
        arguments
    }
}
