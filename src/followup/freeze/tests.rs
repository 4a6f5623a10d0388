use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::config::Step;
use crate::git::testing::Scratch;
use crate::investigate::{Body, Reproducer};
use crate::language::{Cell, LanguageId, MemoryFiles, Snippet};
use crate::prepare::Checkout;
use crate::report::ReproducerOrigin;
use crate::verdict::Claim;

fn shell(line: &str) -> Reproducer {
    Reproducer::shell(ReproducerOrigin::CommandLine, "", vec![Step::new(line)], Claim::CommandFails)
}

#[track_caller]
fn assert_frozen(files: &[(&str, &str)], cases: &[(&str, &str)]) {
    let files = MemoryFiles::new(files);
    for (line, expected) in cases {
        let frozen = Named::by(&shell(line), &Roles::new(&files)).frozen;
        assert_eq!(Vec::from_iter(frozen).join(" "), *expected, "{line}");
    }
}

const PYTHON: [(&str, &str); 14] = [
    ("pyproject.toml", "[project]\nname = 'shop'\n"),
    ("shop/__init__.py", ""),
    ("shop/__main__.py", ""),
    ("shop/rates.json", "{}"),
    ("shop/test/client.py", ""),
    ("check.py", "import shop\nshop.load('data/my order.csv')"),
    ("data/my order.csv", ""),
    ("data/other.csv", ""),
    ("run.sh", "# not data/other.csv\npython check.py"),
    ("conftest.py", ""),
    ("tests/helpers.py", ""),
    ("tests/test_a.py", "from helpers import cart\nimport shop"),
    ("tests/deep/conftest.py", ""),
    ("tests/deep/test_b.py", ""),
];

#[test]
fn python_commands_freeze_their_scripts_data_and_tests() {
    let one_test = "conftest.py tests/helpers.py tests/test_a.py";
    let all_tests = "conftest.py tests/deep/conftest.py tests/deep/test_b.py tests/helpers.py tests/test_a.py";
    let cases = [
        ("python -m shop shop/rates.json", ""),
        ("python shop/__main__.py shop/test/client.py pyproject.toml .", ""),
        ("python ./check.py", "check.py data/my order.csv"),
        ("python -m check", "check.py data/my order.csv"),
        ("sh -c 'python /workspace/check.py'", "check.py data/my order.csv"),
        ("bash run.sh", "check.py data/my order.csv run.sh"),
        ("shop <data/other.csv|head", "data/other.csv"),
        ("cd data && shop --input='my order.csv'", "data/my order.csv"),
        ("shop data/o*.csv", "data/other.csv"),
        ("shop data/", "data/my order.csv data/other.csv"),
        ("python -c \"open('data/other.csv')\"", "data/other.csv"),
        ("pytest -q 'tests/test_a.py::test_y[a-b]'", one_test),
        ("python -m unittest tests.test_a.Case.test_y", one_test),
        ("pytest tests/deep", "conftest.py tests/deep/conftest.py tests/deep/test_b.py"),
        ("pytest -k total", all_tests),
        ("cat ../check.py /check.py", ""),
    ];
    assert_frozen(&PYTHON, &cases);
}

#[test]
fn a_script_is_the_projects_own_when_it_is_shipped_imported_or_all_there_is() {
    assert_frozen(&[("tool.py", ""), ("repro.py", "")], &[("python tool.py", ""), ("python repro.py", "repro.py")]);
    let files = [("a.py", ""), ("b.py", "import a"), ("c.py", ""), ("setup.py", "setup(py_modules=['c'])")];
    assert_frozen(&files, &[("python a.py", ""), ("python b.py", "b.py"), ("python c.py", "")]);
}

#[test]
fn other_languages_keep_their_source_open() {
    let manifest = r#"{"name": "x", "bin": "./go.js", "scripts": {"show": "node show.js", "test": "node --test"}}"#;
    let node = [("package.json", manifest), ("src/cli.js", ""), ("go.js", ""), ("show.js", ""), ("src/a.test.js", "")];
    let cases =
        [("node src/cli.js", ""), ("node go.js", ""), ("npm run show", "show.js"), ("npm test", "src/a.test.js")];
    assert_frozen(&node, &cases);

    let main = "package main\n";
    let go = [("go.mod", "module a/b"), ("b.go", main), ("b_test.go", ""), ("cmd/b/b.go", main), ("try/x.go", main)];
    let cases =
        [("go run .", ""), ("go run ./cmd/b", ""), ("go run ./try", "try/x.go"), ("go test ./...", "b_test.go")];
    assert_frozen(&go, &cases);

    let rust = ["src/main.rs", "src/bin/repro.rs", "examples/a.rs", "tests/b.rs", "tests/c.rs"].map(|path| (path, ""));
    let cases = [
        ("cargo run -- src/main.rs test", ""),
        ("cargo run --bin repro", "src/bin/repro.rs"),
        ("cargo run --example=a", "examples/a.rs"),
        ("cargo test --test b", "tests/b.rs"),
    ];
    assert_frozen(&rust, &cases);
}

#[test]
fn a_snippet_freezes_the_files_in_its_strings_and_the_kit() {
    let files = MemoryFiles::new(&[PYTHON.as_slice(), &[("repro/repro_kit.expect", "")]].concat());
    let code = "import shop\ndata = shop.load('data/other.csv', 'shop/rates.json')".into();
    let snippet =
        Snippet { language: LanguageId::Python, cells: vec![Cell { code, echo: false }], ..Snippet::default() };
    let named = Named::by(&Reproducer { body: Body::Snippet(snippet), ..shell("") }, &Roles::new(&files));
    assert_eq!(Vec::from_iter(named.frozen), ["data/other.csv", "repro/repro_kit.expect"]);
}

#[test]
fn text_becomes_an_input_and_the_rest_is_laid_over_the_tree() {
    let scratch = Scratch::new();
    let earlier = scratch.commit(&[("src/a.py", "")]);
    scratch.write("repro.sh", "\u{feff}cat image.bin link\r\n");
    scratch.write("image.bin", "\0");
    symlink("image.bin", scratch.path().join("link")).unwrap();
    fs::set_permissions(scratch.path().join("repro.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let base = Checkout::of_commit(&scratch.repo(), &scratch.commit(&[])).unwrap();

    let frozen = Frozen::new(&base.tree, &shell("./repro.sh")).unwrap();
    assert_eq!(frozen.paths, ["image.bin", "link", "repro.sh"]);
    let script = TextFile { path: "repro.sh".into(), text: "\u{feff}cat image.bin link\r\n".into() };
    assert_eq!(frozen.reproducer.inputs, [script]);
    let Body::Shell(steps) = &frozen.reproducer.body else { panic!("a shell line became a snippet") };
    assert_eq!(steps[0].line, "chmod +x ./repro.sh; ./repro.sh");
    let earlier = Checkout::of_commit(&scratch.repo(), &earlier).unwrap();
    assert_eq!(earlier.with_files_of(&base, &frozen.paths).unwrap().key, base.key);
}
