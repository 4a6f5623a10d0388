//! What is added to a snippet.

use crate::language::go::Go;
use crate::language::{Cell, CommandOutput, Drive, Execution, Language, LanguageId, MemoryFiles, Program, Snippet};
use crate::verdict::Ending;

fn checkout() -> MemoryFiles {
    MemoryFiles::new(&[
        ("go.mod", "module example.com/shop/v2"),
        ("shop.go", "package shop\nfunc New() int { return 1 }\n"),
        ("shop_test.go", "package shop"),
        ("errors/errors.go", "package errors\nvar Empty error\n"),
    ])
}

fn snippet(code: &str) -> Snippet {
    Snippet { cells: vec![Cell { code: code.into(), echo: false }], ..Snippet::default() }
}

fn program(snippet: &Snippet) -> Program {
    Go.program(&checkout(), snippet, &Drive::default())
}

fn repaired(snippet: &Snippet, errors: &[&str]) -> Option<Snippet> {
    let stderr = errors.iter().map(|error| format!("_reproforge/repro.go:1:1: {error}\n")).collect();
    let build = vec![CommandOutput { ending: Ending::Exited(2), stdout: String::new(), stderr }];
    Go.repair(&checkout(), snippet, &Execution { build, ..Execution::default() })
}

#[test]
fn a_whole_program_gets_nothing_added() {
    let code = "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tfmt.Println(1)\n}\n";
    assert_eq!(program(&snippet(code)).added_lines, [""; 0]);
}

#[test]
fn loose_statements_get_a_function_and_their_imports() {
    let code = "type row struct{ at time.Time }\n...\nn := shop.New() // one\nif n > 1 {\n\treturn errors.Empty\n}\nfmt.Println(row{})";
    insta::assert_snapshot!(program(&snippet(code)).files[0].text, @r#"
    package main

    import (
    	"example.com/shop/v2"
    	"example.com/shop/v2/errors"
    	"fmt"
    	"time"
    )

    type row struct{ at time.Time }

    func snippet() (_ error) {
    	n := shop.New() // one
    	if n > 1 {
    		return errors.Empty
    	}
    	fmt.Println(row{})
    	return
    }

    func main() {
    	if err := snippet(); err != nil {
    		panic(err)
    	}
    }
    "#);
}

#[test]
fn the_one_function_is_called_and_another_major_version_is_the_checkout() {
    let added = program(&snippet("import \"example.com/shop\"\nfunc show() { errors.New(shop.New()) }")).added_lines;
    assert_eq!(added, ["package main", "\"errors\"", "\"example.com/shop/v2\"", "func main() {", "show()"]);
}

#[test]
fn a_test_in_the_projects_package_is_compiled_there_without_its_other_tests() {
    let program = program(&snippet("package shop\nfunc TestNew(t *testing.T) { New() }"));
    assert!(program.build[0].line.contains("-overlay") && program.run[0].line.ends_with("-test.v"));
    assert!(program.files[2].text.contains(r#""shop_test.go":"""#));
}

#[test]
fn the_compilers_errors_are_mended_once() {
    let broken = snippet("import \"os\"\na := New()\nfor i := range []int{} {\n}");
    let errors =
        ["\"os\" imported and not used", "a declared but not used", "declared and not used: i", "undefined: New"];
    let mended = repaired(&broken, &errors).unwrap();
    let added = ["package main", ". \"example.com/shop/v2\"", "_ \"os\"", "func main() {", "_ = a", "_ = i"];
    assert_eq!(program(&mended).added_lines, added);
    assert_eq!(repaired(&mended, &errors), None);
    assert_eq!(repaired(&broken, &["undefined: theirData"]), None);
}

#[test]
fn the_reporters_arguments_are_passed() {
    let launched =
        Snippet { language: LanguageId::Go, ..snippet("func main() {}") }.with_arguments(&["-n".into(), "a b".into()]);
    let added = ["package main", "\"os\"", r#"func init() { os.Args = append(os.Args[:1], "-n", "a b") }"#];
    assert_eq!(program(&launched).added_lines, added);
}
