//! Coding agents as investigators. They propose, and only a clean run of the proposal counts.

mod investigation;
mod proposal;
mod regression;
mod session;

use secrecy::SecretString;

pub use investigation::{Investigation, Summons, summon};
pub use regression::try_test;
pub use session::{Ask, missing, of_sandbox};

use crate::config::{Grants, HarnessConfig, ImageName, Provider, SECRET_GRANTS};
use crate::harness::{Adapter, Harness};
use crate::proxy::{MODEL_URL, Relay};
use crate::report::Problem;

const MODEL_VARIABLE: &str = "REPROFORGE_MODEL";
const DEFAULT_TURNS: u64 = 60;
const DEFAULT_COST_USD: f64 = 5.0;

/// A harness, with the operator's key, address and model.
pub struct Agent {
    harness: &'static Harness,
    adapter: &'static Adapter,
    pub image: Option<ImageName>,
    extra_args: Vec<String>,
    provider: Provider,
    key: SecretString,
    url: Option<String>,
    model: String,
    /// For each round. The other limits are for all of them together.
    seconds: u64,
    max_turns: u64,
    max_cost_usd: f64,
}

impl Agent {
    pub fn new(
        harness: &'static Harness,
        config: &HarnessConfig,
        grants: &Grants,
        seconds: u64,
    ) -> Result<Self, Problem> {
        let adapter = harness.usable().map_err(|error| Problem::of_error(&error))?;
        let granted = |provider: &Provider| Some((*provider, grants.secret(provider.key_variable())?.clone()));
        let Some((provider, key)) = adapter.providers.iter().find_map(granted) else {
            let keys: Vec<&str> = adapter.providers.iter().map(|provider| provider.key_variable()).collect();
            let message = format!("{} was not started, since it has no key for its model.", harness.name);
            return Err(Problem::new(message, format!("Set {}, and name it in {SECRET_GRANTS}.", keys.join(" or "))));
        };
        let agent = Self {
            harness,
            adapter,
            image: config.image.clone(),
            extra_args: config.extra_args.clone(),
            provider,
            key,
            url: variable(MODEL_URL),
            model: variable(MODEL_VARIABLE).unwrap_or_else(|| provider.default_model().into()),
            seconds: config.timeout_seconds.map_or(seconds, |seconds| seconds.0),
            max_turns: config.max_turns.map_or(DEFAULT_TURNS, |turns| turns.0),
            max_cost_usd: config.max_cost_usd.unwrap_or(DEFAULT_COST_USD),
        };
        agent.relay(0).map(|_| agent)
    }

    fn relay(&self, turns: u64) -> Result<Relay, Problem> {
        let relay = Relay::new(self.provider, self.url.as_deref(), self.key.clone(), turns as u32).map_err(|cause| {
            let (cause, next_step) = cause.rsplit_once("; ").unwrap_or((&cause, "correct it"));
            Problem::new(
                format!("{} was not started: {cause}.", self.harness.name),
                format!("To start it, {next_step}."),
            )
        });
        Ok(relay?.only_model(&self.model))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
