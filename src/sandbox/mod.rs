//! Runs commands in locked-down containers, through bollard. No folder of this machine is ever mounted.

mod berth;
mod cache;
mod capture;
mod changes;
mod container;
mod crowd;
mod disk;
mod engine;
mod escapes;
mod gate;
mod gateway;
mod image;
mod job;
mod layer;
mod policy;
mod proxy_image;
mod pull;
mod reference;
mod runs;
mod script;
mod services;
mod session;
mod space;
mod spares;
mod sweep;
mod tap;
#[cfg(test)]
mod tests;
mod upload;
mod visit;

pub use cache::Cache;
pub use changes::Changes;
pub use engine::{Engine, SandboxError};
pub use escapes::known_escapes;
pub use gate::{Gate, Traffic};
pub use image::{BuildFile, Image, ImageDefaults};
pub use job::{Job, Limits, Ran, StepResult};
pub use layer::{Layer, cached_layer, keep_image};
pub use pull::{NamedBy, PullFault};
pub use runs::{Growth, Sandbox};
pub use services::Companion;
pub use space::Space;
pub use sweep::Cleared;
pub use tap::{Listener, Tap};
pub use visit::{Visit, has_terminal};
