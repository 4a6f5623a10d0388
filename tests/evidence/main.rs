//! What a bundle says of where and how a bug was tried: the baked image, drift, seeds, the page, and `check`.

#![allow(clippy::unwrap_used)]

mod bake;
mod check;
mod drift;
mod registry;
#[path = "../support/mod.rs"]
mod support;
