//! Each report must be reproduced while its bug is there, and cleared once it is fixed.

use crate::support::{GO, NODE, PYTHON, Project, assert_status};

/// `fix` replaces one text with another in the first file.
#[track_caller]
fn assert_caught_and_cleared(image: &str, files: &[(&str, &str)], fix: (&str, &str), issue: &str) {
    let project = Project::new(files).warm();
    assert_status(&project.reproduce(image, issue, &["--attempts", "1"]), "reproduced");
    project.write(files[0].0, &files[0].1.replace(fix.0, fix.1));
    assert_status(&project.reproduce(image, issue, &["--attempts", "1"]), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_script_gets_the_variables_and_the_input_of_the_reporters_command() {
    let issue = |code: &str, command: &str| {
        format!(
            "```\n{code}\n```\n```\n$ echo \"it's\" | SHOP_MARK='a b' {command}\na b:\n```\nExpected:\n```\na b:it's\n```"
        )
    };
    let shop = "import os\n\ndef label(text):\n    return os.environ['SHOP_MARK'] + ':' + text[:0]\n";
    let script = issue("import shop\nprint(shop.label(input()))", "python bug.py");
    assert_caught_and_cleared(PYTHON, &[("shop.py", shop)], ("[:0]", ""), &script);

    let shop = "exports.label = text => `${process.env.SHOP_MARK}:${text.slice(9)}`\n";
    let code = "const shop = require('shop')\nconsole.log(shop.label(require('fs').readFileSync(0, 'utf8').trim()))";
    let files = [("index.js", shop), ("package.json", r#"{"name": "shop"}"#)];
    assert_caught_and_cleared(NODE, &files, (".slice(9)", ""), &issue(code, "node bug.js"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn rows_run_in_the_projects_table_test_without_its_own() {
    let test = "import pytest\nfrom shop import valid\n\n@pytest.mark.parametrize('code,ok', [('red', False)])\n\
                def test_valid(code, ok):\n    assert valid(code) == ok\n";
    let files = [("shop.py", "def valid(code):\n    return len(code) > 1\n"), ("test_shop.py", test)];
    assert_caught_and_cleared(PYTHON, &files, ("> 1", "> 0"), "This test case fails:\n```\n('a', True),\n```");

    let test = "package shop\n\nimport \"testing\"\n\nfunc TestValid(t *testing.T) {\n\tcases := []struct {\n\
                \t\tcode string\n\t\tok bool\n\t}{\n\t\t{\"red\", false},\n\t}\n\tfor _, c := range cases {\n\
                \t\tif valid(c.code) != c.ok {\n\t\t\tt.Errorf(\"wrong for %q\", c.code)\n\t\t}\n\t}\n}\n";
    let files = [
        ("shop.go", "package shop\n\nfunc valid(code string) bool { return len(code) > 1 }\n"),
        ("shop_test.go", test),
        ("go.mod", "module example.com/shop\n\ngo 1.19\n"),
    ];
    assert_caught_and_cleared(GO, &files, ("> 1", "> 0"), "Add this to `TestValid`:\n```go\n{\"a\", true},\n```");
}
