//! Tests of what can be told without running Python. `tests/python.rs` runs it.

mod completion;
mod output;
mod project;
