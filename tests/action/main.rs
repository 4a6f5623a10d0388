//! The Action and `reproforge issue`, against the fake GitHub.
#![allow(clippy::unwrap_used, reason = "a failure here is a failure of the test")]

#[path = "../fake_github/mod.rs"]
mod fake_github;

mod act;
mod command;
mod container;
mod control_group;
mod follow_ups;
mod outages;
mod publishing;
mod scene;
mod sweep;
mod triggers;
