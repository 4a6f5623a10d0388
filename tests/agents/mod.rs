//! Coding agents as investigators: the real ones against a stand-in model, and scripted ones that misbehave.

mod commands;
mod real;
mod scene;
mod scripted;
