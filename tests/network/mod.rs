//! `allowlist` on the real engine, with real installers and a registry that each test starts.

mod guards;
mod installers;
mod managers;
mod outside;
