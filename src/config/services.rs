//! Servers that the project needs beside it, such as a database.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

use super::ImageName;

pub const MAX_SERVICES: usize = 4;
/// The name of each one's official image, and its port.
pub const WELL_KNOWN: [(&str, u16); 8] = [
    ("postgres", 5432),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("redis", 6379),
    ("valkey", 6379),
    ("mongo", 27017),
    ("memcached", 11211),
    ("rabbitmq", 5672),
];

/// It is started anew for each attempt, which reaches it at localhost.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping of keys such as `image` and `port`")]
pub struct Service {
    /// Its image, which needs `sh`.
    pub image: ImageName,
    /// Where it listens.
    pub port: NonZeroU16,
    /// Shell words that take the place of the image's command, behind its entry point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Its variables.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// A shell line that succeeds once it is ready. Without one, it is ready when it listens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
    /// The default is the image's own user, or else 999, which the official databases use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
}

/// The well-known services in a Compose file or a workflow.
pub fn services_in(text: &str) -> BTreeMap<String, Service> {
    let file: Value = serde_yaml::from_str(text).unwrap_or_default();
    let jobs = file["jobs"].as_mapping().into_iter().flat_map(|jobs| jobs.values());
    let listed = [&file].into_iter().chain(jobs).filter_map(|holder| holder["services"].as_mapping()).flatten();
    listed.filter_map(|(name, given)| Some((name.as_str()?.to_owned(), well_known(given)?))).collect()
}

fn well_known(given: &Value) -> Option<Service> {
    let image: ImageName = given["image"].as_str().filter(|image| !image.contains('$'))?.parse().ok()?;
    let name = image.0.rsplit('/').next()?.split([':', '@']).next()?;
    let port = NonZeroU16::new(WELL_KNOWN.iter().find(|(known, _)| *known == name)?.1)?;
    let variables = if given["env"].is_null() { &given["environment"] } else { &given["env"] };
    let text = |value: &Value| {
        value.as_str().map(String::from).or_else(|| Some(serde_yaml::to_string(value).ok()?.trim().into()))
    };
    let mapped = variables.as_mapping().into_iter().flatten().filter_map(|(name, value)| text(name).zip(text(value)));
    let listed = variables.as_sequence().into_iter().flatten().filter_map(|pair| pair.as_str()?.split_once('='));
    let all = mapped.chain(listed.map(|(name, value)| (name.into(), value.into())));
    // Such a value is filled in from secrets or from the machine.
    let env = all.filter(|(_, value)| !value.contains('$')).collect();
    Some(Service { image, port, env, command: None, ready: None, user: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn well_known_services_are_read_from_a_compose_file_and_from_a_workflow() {
        let compose = "services:\n  web: {build: .}\n  db: {image: 'postgres:16', environment: [A=1, 'B=${B}']}\n";
        let workflow =
            "jobs:\n  test:\n    services:\n      db: {image: 'postgres:16', env: {A: 1, B: '${{ secrets.B }}'}}\n";
        for text in [compose, workflow] {
            let found = serde_json::to_string(&services_in(text)).unwrap();
            assert_eq!(found, r#"{"db":{"image":"postgres:16","port":5432,"env":{"A":"1"}}}"#);
        }
    }
}
