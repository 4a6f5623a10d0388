//! Tests of what can be told without running Python. `tests/python.rs` runs it.

mod completion;
mod output;
mod project;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::language::{Cell, Drive, Language, MemoryFiles, Snippet};

fn jumble() -> impl Strategy<Value = String> {
    let pieces = vec![
        "Traceback (most recent call last):",
        "  File \"a.py\", line 1, in f",
        "KeyError: é",
        "E   ",
        "___ t ___",
        "| ",
        "FAILED a.py::t - ",
        "Fatal Python error: ",
        "def f(",
        "class ",
        "import ",
        "):",
        "é.",
        "%time ",
        "\u{a0}",
        "\n",
        "\t",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_can_be_read_and_completed(text in jumble(), echo: bool) {
        prop_assert!(super::Python.read_output(&text).failures.len() <= 2 * text.lines().count());
        let snippet = Snippet { cells: vec![Cell { code: text, echo }], ..Snippet::default() };
        let program = super::Python.program(&MemoryFiles::default(), &snippet, &Drive::default());
        prop_assert!(program.added_lines.iter().all(|line| program.files[0].text.contains(line)));
    }
}
