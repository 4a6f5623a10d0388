//! Coding agents as investigators: the real ones against a stand-in model, and scripted ones that misbehave.

#![allow(clippy::unwrap_used)]

mod commands;
mod real;
mod scene;
mod scripted;
#[path = "../support/mod.rs"]
mod support;
