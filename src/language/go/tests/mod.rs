//! Tests of what can be told without running Go. `tests/go.rs` runs it.

mod completion;
mod output;
mod project;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::language::{Cell, Drive, Language, MemoryFiles, Snippet};

fn jumble() -> impl Strategy<Value = String> {
    let pieces = vec![
        "panic: ",
        "fatal error: ",
        "goroutine 1 [running]:",
        "\t/a.go:1 +0x1",
        "--- FAIL: T",
        "=== RUN T",
        "a.go:1:1: ",
        "package ",
        "import ",
        "func ",
        "é.X(",
        ")",
        "{",
        "}",
        "x := ",
        "return ",
        "`",
        "//",
        ";",
        "\n",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_can_be_read_and_completed(text in jumble(), echo: bool) {
        prop_assert!(super::Go.read_output(&text).failures.len() <= 2 * text.lines().count());
        let snippet = Snippet { cells: vec![Cell { code: text, echo }], ..Snippet::default() };
        let program = super::Go.program(&MemoryFiles::default(), &snippet, &Drive::default());
        prop_assert!(program.added_lines.iter().all(|line| program.files[0].text.contains(line)));
    }
}
