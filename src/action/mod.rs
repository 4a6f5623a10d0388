//! The GitHub Action.

mod event;
mod log;
mod slash;
mod trigger;
