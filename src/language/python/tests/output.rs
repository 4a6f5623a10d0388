//! Reading tracebacks and test runners.

use crate::language::Language;
use crate::language::python::Python;
use crate::verdict::Obstacle;

/// Each failure as `test type: message @ file:function...`.
fn read(text: &str) -> Vec<String> {
    let line = |failure: crate::verdict::Failure| {
        let frames =
            failure.frames.iter().map(|frame| format!(" {}:{}", frame.file, frame.function.as_deref().unwrap_or("")));
        let (test, name) = (failure.test.clone().unwrap_or_default(), failure.type_name.clone().unwrap_or_default());
        format!("{test} {name}: {} @{}", failure.message, frames.collect::<String>()).trim().to_owned()
    };
    Python.read_output(text).failures.into_iter().map(line).collect()
}

#[test]
fn of_chained_errors_the_last_comes_first() {
    let text = "Traceback (most recent call last):\r\n  File \"C:\\a\\b.py\", line 2, in get\r\n    d[k]\r\n    ~^^^\r\nKeyError: 'k'\r\n\r\n\
        During handling of the above exception, another exception occurred:\n\n\
        Traceback (most recent call last):\n  File \"m.py\", line 9, in <module>\n    Cart\n  File \"b.py\", line 4, in get\n    raise Gone\nGone\n";
    assert_eq!(read(text), ["Gone:  @ b.py:get m.py:<module>", "KeyError: 'k' @ C:\\a\\b.py:get"]);
}

#[test]
fn a_group_comes_before_its_members() {
    let text = r#"
  + Exception Group Traceback (most recent call last):
  |   File "m.py", line 1, in <module>
  | ExceptionGroup: both (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "a.py", line 3, in one
    | ValueError: bad
    +---------------- 2 ----------------
    | TypeError: worse
    +------------------------------------"#;
    let expected =
        ["ExceptionGroup: both (2 sub-exceptions) @ m.py:<module>", "ValueError: bad @ a.py:one", "TypeError: worse @"];
    assert_eq!(read(text), expected);
}

#[test]
fn cut_and_unusual_tracebacks_are_read() {
    for (text, expected) in [
        (
            "  File \"a.py\", line 1\n    x = (\n        ^\nSyntaxError: never closed",
            "SyntaxError: never closed @ a.py:",
        ),
        ("line 35, in make\n    a.b\nAttributeError: no b", "AttributeError: no b @ :make"),
        ("Traceback (most recent call last):\n  ...\nshop.Bad: no", "shop.Bad: no @"),
        (
            "Traceback (most recent call last):\nFile \"a.py\", line 1, in f\nx: int = g()\nKeyError: 1",
            "KeyError: 1 @ a.py:f",
        ),
        (
            "KeyError    Traceback (most recent call last)\nCell In[2], line 1\n----> 1 c.get()\n\n\
             File ~/env/shop/cart.py:7, in Cart.get(self)\n----> 7 d[1]\n\nKeyError: 1",
            "KeyError: 1 @ ~/env/shop/cart.py:get In[2]:",
        ),
        (
            "Fatal Python error: Segmentation fault\n\nThread 0x1 (most recent call first):\n  File \"t.py\", line 1 in idle\n\n\
             Current thread 0x2 (most recent call first):\n  File \"a.py\", line 5 in peek\n  File \"m.py\", line 1 in <module>",
            "SIGSEGV: Segmentation fault @ a.py:peek m.py:<module>",
        ),
    ] {
        assert_eq!(read(text), [expected]);
    }
}

#[test]
fn pytest_is_read_in_long_short_and_summary_form() {
    let text = "\
=== FAILURES ===
____ TestCart.test_total ____

    def test_total(self):
>       total([])

tests/test_a.py:4:
_ _ _ _ _ _ _ _ _ _ _

    def total(items):
>       return items[0]
E       IndexError: list index out of range

shop.py:2: IndexError
____ test_sum[a-1] ____
tests/test_a.py:9: in test_sum
    assert 1 == 2
E   assert 1 == 2
=== short test summary info ===
FAILED tests/test_a.py::TestCart::test_total - IndexError: list ind...
FAILED tests/test_a.py::test_sum[a-1] - assert 1 == 2
FAILED tests/test_b.py::test_key - KeyError: 'a'
3 failed, 4 passed, 2 skipped in 0.03s";
    let expected = [
        "tests/test_a.py::TestCart::test_total IndexError: list index out of range @ shop.py:total tests/test_a.py:test_total",
        "tests/test_a.py::test_sum[a-1] AssertionError: assert 1 == 2 @ tests/test_a.py:test_sum",
        "tests/test_b.py::test_key KeyError: 'a' @",
    ];
    assert_eq!(read(text), expected);
    assert_eq!(Python.read_output(text).tests_run, Some(7));
}

#[test]
fn unittest_names_the_test_and_skips_do_not_count() {
    let text = "ERROR: test_a (m.T.test_a)\n-----\nTraceback (most recent call last):\n  File \"m.py\", line 3, in test_a\nKeyError: 1\n\n\
                -----\nRan 3 tests in 0.001s\n\nFAILED (errors=1, skipped=1)";
    assert_eq!(read(text), ["m.T.test_a KeyError: 1 @ m.py:test_a"]);
    assert_eq!(Python.read_output(text).tests_run, Some(2));
    assert_eq!(Python.read_output("=== no tests ran in 0.01s ===").tests_run, Some(0));
}

#[test]
fn a_missing_module_is_an_obstacle() {
    let collecting = "___ ERROR collecting tests/test_a.py ___\ntests/test_a.py:1: in <module>\n    import yaml\n\
                      E   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.1s";
    for text in [collecting, "/usr/bin/python3: No module named yaml"] {
        assert_eq!(Python.read_output(text).obstacle, Some(Obstacle::MissingDependency("yaml".into())));
    }
}

#[test]
fn other_languages_are_left_alone() {
    let text = "TypeError: x is not a function\n    at f (/a/b.js:1:2)\nthread 'main' panicked at src/a.rs:1:1:\n\
                panic: boom\n--- FAIL: TestA (0.00s)\ntest result: ok. 3 passed; 0 failed; finished in 0.00s\nTests: 1 failed, 1 total";
    assert_eq!(Python.read_output(text), crate::language::Printed::default());
}
