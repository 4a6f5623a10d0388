use super::*;
use crate::language::{Cell, MemoryFiles, detect};
use crate::verdict::WrongOutput;

/// Every draft, under its command.
fn written(files: &[(&str, &str)], name: &str, code: &str, check: Option<&OutputCheck>) -> String {
    let files = MemoryFiles::new(files);
    let code = TextFile { path: name.into(), text: code.into() };
    let drafts = drafts(&TestRequest {
        files: &files,
        project: &detect(&files)[0],
        code: &code,
        repairs: &[],
        extras: &[],
        check,
    });
    drafts.iter().map(|draft| format!("$ {}\n{}\n", draft.command, draft.file.text)).collect()
}

fn equal_to(text: &str) -> OutputCheck {
    OutputCheck { text: text.into(), is_whole: true, is_wanted: true }
}

#[test]
fn each_framework_gets_a_test_where_its_others_are() {
    let python = [("shop/__init__.py", ""), ("shop/tests/test_reported_bug.py", "import pytest")];
    let guarded = "import shop\n\ndef show(text):\n    print(shop.wrap(text))\n\nif __name__ == '__main__':\n    show('''a\nb''')\n";
    let jest = [
        ("package.json", r#"{"name": "shop", "main": "lib/index.js", "devDependencies": {"jest": "29"}}"#),
        ("src/__tests__/a.spec.js", ""),
    ];
    let typed = "import { total, type Price } from 'shop';\ninterface A {}\nconst prices: Price[] = [1 as Price];\ntotal<Price>(prices).then(console.log);\n";
    let vitest = [
        ("package.json", r#"{"name": "shop", "exports": "./a.js", "devDependencies": {"vitest": "3"}}"#),
        ("test/a.test.ts", ""),
    ];
    let rust = [
        ("Cargo.toml", "[workspace]\nmembers = [\"*\"]"),
        ("a/Cargo.toml", "[package]\nname = \"a\""),
        ("core/Cargo.toml", "[package]\nname = \"shop-core\""),
    ];
    let go = [("go.mod", "module example.com/shop\n"), ("cart/cart.go", "package cart\n")];
    let uses_cart = "package main\n\nimport (\n\t\"example.com/shop/cart\"\n)\n\nfunc main() {\n\tcart.Show()\n}\n";
    let all = [
        written(&python, "a.py", guarded, Some(&equal_to("a \"b\"\n"))),
        written(&jest, "a.ts", typed, Some(&equal_to("1"))),
        written(&vitest, "a.ts", "import { total } from 'shop';\ntotal([] as number[]);\n", None),
        written(&rust, "a.rs", "fn main() {\n    println!(\"{}\", shop_core::total());\n}\n", Some(&equal_to("1"))),
        written(&go, "a.go", uses_cart, None),
    ];
    insta::assert_snapshot!(all.concat());
}

#[test]
fn a_check_tells_the_wrong_result_from_the_right_one() {
    let chosen = |actual: &str, expected: Option<&str>, wrong: &str, right: Option<&str>| {
        let claimed =
            WrongOutput { actual: Some(actual.into()), expected: expected.map(Into::into), ..WrongOutput::default() };
        let OutputCheck { text, is_whole, is_wanted } = checks(&claimed, wrong, right).remove(0);
        format!("{}{} {text}", if is_wanted { "" } else { "not " }, if is_whole { "is" } else { "holds" })
    };
    assert_eq!(chosen("15", Some("5"), "15\n", None), "is 5");
    assert_eq!(chosen("4", Some("5"), "sum: 4\n", None), "holds 5");
    assert_eq!(chosen("15", Some("5"), "sum: 15\n", None), "not holds 15");
    assert_eq!(chosen("1", Some("1.5"), "1\n", Some("1.5\n")), "is 1.5");
    assert_eq!(chosen("4", None, "4\n", None), "not is 4");
    // The reporter spells results in another way than the code does.
    assert_eq!(chosen("[1,2]", Some("[2,1]"), "[1, 2]\n", None), "not is [1, 2]");
    assert_eq!(chosen("[1,2]", Some("[2,1]"), "[1, 2]\n", Some("[2, 1]\n")), "is [2, 1]");
}

#[test]
fn only_the_cell_with_the_result_prints_its_value() {
    for (grammar, printed) in [
        (Grammar::of_path("a.py").unwrap(), "print(repr(f(2)))"),
        (Grammar::of_path("a.js").unwrap(), "console.log(\"%O\", f(2))"),
        (Grammar::of_path("a.rs").unwrap(), "println!(\"{:?}\", f(2));"),
    ] {
        let cells = ["f(1)", "f(2)", "f(3)"].map(|code| Cell { code: code.into(), echo: true }).to_vec();
        let cells = printing(&Snippet { cells, ..Snippet::default() }, grammar, Some(1)).cells;
        assert_eq!(cells, ["f(1)", printed].map(|code| Cell { code: code.into(), echo: false }));
    }
}
