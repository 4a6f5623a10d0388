//! From what the steps return to a report, a kit and a bundle. Only a job calls it, and no step reads it.

mod account;
mod drift;
mod host;
mod kit;
mod links;
mod questions;
mod replay;
mod revise;

pub use account::Account;
pub use host::host;
