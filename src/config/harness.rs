//! The `harness` section.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::{Bounded, ImageName, MAX_TIMEOUT_SECONDS};

/// The coding agent that looks for a reproducer when a report has no code. A stranger's repository has no say in it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a mapping of keys such as `preferred` and `image`")]
pub struct HarnessConfig {
    /// An id that `reproforge harnesses` lists.
    pub preferred: Option<String>,
    /// The image that holds the agent. The default is the project's.
    pub image: Option<ImageName>,
    /// More arguments for the agent. They cannot choose the model.
    #[serde(deserialize_with = "arguments")]
    pub extra_args: Vec<String>,
    /// How many proposals it may make. The default is 3.
    pub rounds: Option<Bounded<1, 10>>,
    /// The time of each round. The default is that of an attempt.
    pub timeout_seconds: Option<Bounded<1, MAX_TIMEOUT_SECONDS>>,
    /// Requests to the model, in all rounds together. The default is 60.
    pub max_turns: Option<Bounded<1, 1000>>,
    /// In US dollars and in all rounds together, as the agent counts them. The default is 5.
    #[serde(deserialize_with = "dollars")]
    pub max_cost_usd: Option<f64>,
}

fn arguments<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words = Option::<Vec<String>>::deserialize(deserializer)?.unwrap_or_default();
    match words.iter().find(|word| pattern!(r"^(?:-m|--(?:\w+-)?model|--provider|model)(?:$|[= ])").is_match(word)) {
        Some(word) => Err(de::Error::custom(format!("`{word}` chooses the model; set REPROFORGE_MODEL in its place"))),
        None => Ok(words),
    }
}

fn dollars<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let amount = |text: String| {
        let number = text.trim().trim_start_matches('$').parse().ok().filter(|usd| *usd > 0.0 && *usd <= 1000.0);
        number.ok_or_else(|| de::Error::custom(format!("`{text}` does not fit; use dollars above 0 and up to 1000")))
    };
    Option::<String>::deserialize(deserializer)?.map(amount).transpose()
}
