//! Roo Code, which is known only so that it can be refused with a reason.

use super::Harness;

pub const HARNESS: Harness = Harness {
    id: "roo-code",
    name: "Roo Code",
    short_name: Some("roo"),
    adapter: Err(
        "Roo Code was shut down and its repository is archived, so it gets no fixes; use `cline` in its place",
    ),
};
