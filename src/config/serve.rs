//! The project's own server.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to start the project's server, for a report that only names a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping of the keys `command` and `port`")]
pub struct Serve {
    /// A shell line that keeps running.
    pub command: String,
    /// Where it listens, on localhost.
    pub port: NonZeroU16,
}

impl Serve {
    /// For a server that is told its port by the line, which holds `{port}` there.
    pub fn detected(line: &str, port: u16) -> Option<Self> {
        Some(Self { command: line.replace("{port}", &port.to_string()), port: NonZeroU16::new(port)? })
    }
}
