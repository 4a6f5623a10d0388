//! `allowlist` on the real engine, with real installers and a registry that each test starts.

#![allow(clippy::unwrap_used)]

mod guards;
mod installers;
mod outside;
#[path = "../support/mod.rs"]
mod support;
