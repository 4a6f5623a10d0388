//! Reading panics, `go test` and the compiler.

use crate::language::go::Go;
use crate::language::{Language, Printed};
use crate::verdict::{Failure, Obstacle};

/// Each failure as `test kind: message @ file:function...`.
fn read(text: &str) -> Vec<String> {
    let line = |failure: Failure| {
        let frames =
            failure.frames.iter().map(|frame| format!(" {}:{}", frame.file, frame.function.as_deref().unwrap_or("")));
        let test = failure.test.clone().unwrap_or_default();
        format!("{test} {}: {} @{}", failure.kind.name(), failure.message, frames.collect::<String>()).trim().to_owned()
    };
    Go.read_output(text).failures.into_iter().map(line).collect()
}

#[test]
fn a_panic_in_a_test_is_traced_from_where_it_began() {
    let text = "--- FAIL: TestPage (0.00s)\npanic: runtime error: index out of range [3] with length 3 [recovered]\n\
        \tpanic: runtime error: index out of range [3] with length 3\n\ngoroutine 6 [running]:\n\
        testing.tRunner.func1.2({0x5, 0xc})\n\t/go/src/testing/testing.go:1396 +0x24e\npanic({0x5, 0xc})\n\t/go/src/runtime/panic.go:884 +0x212\n\
        example.com/pager.(*Pager[...]).Page(...)\r\n\tC:/my code/pager.go:12\r\nexample.com/pager.TestPage(0x0?)\n\t/w/pager_test.go:8 +0x1d\n\
        created by testing.(*T).Run\n\t/go/src/testing/testing.go:1493 +0x35f\n";
    let expected = "TestPage panic: runtime error: index out of range [3] with length 3 @ C:/my code/pager.go:(*Pager).Page /w/pager_test.go:TestPage";
    assert_eq!(read(text), [expected]);
}

#[test]
fn a_fatal_error_is_traced_in_the_goroutine_and_not_the_runtime() {
    let text = "fatal error: stack overflow\n\nruntime stack:\nruntime.throw({0x4, 0x5})\n\t/go/src/runtime/panic.go:1047 +0x5d fp=0x7\n\n\
                goroutine 1 [running]:\nmain.walk()\n\t/w/a.go:3 +0x1 fp=0xc sp=0xc pc=0x4\n";
    assert_eq!(read(text), ["runtime-error: stack overflow @ /w/a.go:walk"]);
}

#[test]
fn failed_tests_are_read_with_and_without_the_verbose_flag() {
    let quiet = "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/two (0.00s)\n        a_test.go:9: got 1\n            want 2\nFAIL\nok  \tx/b\t0.01s";
    let verbose = "=== RUN   TestA\n=== RUN   TestA/two\n    a_test.go:9: got 1\n        want 2\n--- FAIL: TestA (0.00s)\n\
                   \x20   --- FAIL: TestA/two (0.00s)\n=== RUN   TestB\n--- PASS: TestB (0.00s)\n--- SKIP: TestC (0.00s)";
    for text in [quiet, verbose] {
        assert_eq!(read(text), ["TestA/two failing-test: got 1\nwant 2 @ a_test.go:"]);
        assert_eq!(Go.read_output(text).tests_run, Some(2));
    }
    assert_eq!(Go.read_output("ok  \tx\t0.002s [no tests to run]\n?   \ty\t[no test files]").tests_run, Some(0));
}

#[test]
fn compiler_errors_and_missing_modules_are_told_apart() {
    let broken = "# x\n./a.go:3:2: undefined: b";
    assert_eq!(read(broken), ["compiler-error: undefined: b @ ./a.go:"]);
    assert_eq!(Go.read_output(broken).obstacle, None);
    let lacking = Go.read_output("a.go:3:2: no required module provides package x.org/y; to add it:");
    assert_eq!(lacking.obstacle, Some(Obstacle::MissingDependency("x.org/y".into())));
}

#[test]
fn other_languages_are_left_alone() {
    let text =
        "fatal error: Python.h: No such file\nthread 'main' panicked at src/a.rs:1:1:\nok 1 - adds\nFAIL src/a.test.js";
    assert_eq!(Go.read_output(text), Printed::default());
}
