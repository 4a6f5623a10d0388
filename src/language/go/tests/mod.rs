//! Tests of what can be told without running Go. `tests/go.rs` runs it.

mod completion;
mod output;
mod project;
