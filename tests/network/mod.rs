//! `allowlist` on the real engine, with real installers and a registry that each test starts.

mod dated;
mod guards;
mod installers;
mod managers;
pub mod outside;
