//! A test for `go test`, beside the package that it is about or in a folder of its own.

use super::Go;
use super::customs::GRAMMAR;
use crate::config::quote;
use crate::language::parts::{Grammar, children, edited, nodes};
use crate::language::regression::{
    COMMAND_FAILED, NOTICE, OutputCheck, TestDraft, TestRequest, WRONG_RESULT, WritesTests, folder_of, free_path,
    function, literal,
};
use crate::language::{Files, TextFile};

/// For a test whose names clash with those of the package's own tests, or that imports no package of the project.
const OWN_FOLDER: &str = "regression";

impl WritesTests for Go {
    fn test_drafts(&self, request: &TestRequest, _grammar: Grammar) -> Option<Vec<TestDraft>> {
        drafts(request)
    }

    fn running_script(&self, _files: &dyn Files, script: &str, must_succeed: bool) -> TextFile {
        TextFile { path: "commands.go".into(), text: of_script(script, must_succeed) }
    }
}

fn drafts(request: &TestRequest) -> Option<Vec<TestDraft>> {
    let (files, source) = (request.files, request.code.text.as_str());
    let tree = GRAMMAR.parse(source)?;
    let top = children(tree.root_node());
    let start = top.iter().rfind(|node| ["package_clause", "import_declaration"].contains(&node.kind()))?.end_byte();
    let specs = nodes(tree.root_node()).into_iter().filter(|(node, _)| node.kind() == "import_spec");
    let mut imports: Vec<&str> = specs.map(|(node, _)| &source[node.byte_range()]).collect();
    let home = home(files, package_in(source)?, &imports);

    let mut edits = vec![(0..start, String::new())];
    if let Some(main) = function(tree.root_node(), "main", source) {
        let signature =
            main.child_by_field_name("name")?.start_byte()..main.child_by_field_name("parameters")?.end_byte();
        edits.push((
            signature,
            if request.check.is_some() { "reportedCode()" } else { "TestReportedBug(*testing.T)" }.into(),
        ));
        edits.extend(request.check.map(|check| (source.len()..source.len(), checking(check))));
        imports.push("\"testing\"");
        imports.extend(request.check.iter().flat_map(|_| ["\"os\"", "\"strings\""]));
    } else if request.check.is_some() {
        return None;
    }
    let body = edited(source, edits);
    imports.sort_by_key(|spec| (spec.split('"').nth(1), *spec));
    imports.dedup();
    let imports: String = imports.iter().map(|spec| format!("\t{spec}\n")).collect();
    let tests = body.lines().filter_map(|line| line.strip_prefix("func Test")?.split('(').next());
    let names = tests.map(|name| format!("^Test{name}$")).collect::<Vec<_>>().join("|");

    let draft = |(folder, package): (String, String)| {
        let path = free_path(files, |suffix| format!("{folder}reported_bug{suffix}_test.go"));
        let text = format!("// {NOTICE}\n\npackage {package}\n\nimport (\n{imports})\n\n{}\n", body.trim());
        let command = format!("go test -v -count=1 -run {} {}", quote(&names), quote(&format!("./{folder}")));
        TestDraft { framework: "go test", file: TextFile { path, text }, command, folder }
    };
    Some(home.into_iter().chain([(format!("{OWN_FOLDER}/"), format!("{OWN_FOLDER}_test"))]).map(draft).collect())
}

fn of_script(script: &str, must_succeed: bool) -> String {
    let ending = match must_succeed {
        true => format!(
            "if output, err := command.CombinedOutput(); err != nil {{\n\t\tpanic(fmt.Sprintf(\"{COMMAND_FAILED}%s\", output))\n\t}}"
        ),
        false => "output, _ := command.Output()\n\tfmt.Println(string(output))".into(),
    };
    format!(
        "package main\n\nimport (\n\t\"fmt\"\n\t\"os/exec\"\n)\n\nfunc main() {{\n\t\
         command := exec.Command(\"sh\", \"-c\", {})\n\tcommand.Dir = \"..\"\n\t{ending}\n}}\n",
        literal(script)
    )
}

fn package_in(source: &str) -> Option<&str> {
    source.lines().find_map(|line| line.strip_prefix("package ")?.split_whitespace().next())
}

/// The folder and the package clause for a test that is part of one of the project's packages, or imports one.
fn home(files: &dyn Files, package: &str, imports: &[&str]) -> Option<(String, String)> {
    let sources = || files.paths().iter().filter(|path| path.ends_with(".go") && !path.ends_with("_test.go"));
    let package_of = |path: &String| Some(package_in(&files.read(path)?)?.to_owned()).filter(|name| name != "main");
    if package != "main" {
        let own = sources().filter(|path| package_of(path).as_deref() == Some(package));
        return Some((own.map(|path| folder_of(path)).min_by_key(|folder| folder.len())?.into(), package.into()));
    }
    let imported = |manifest: &String| {
        let text = files.read(manifest)?;
        let module = text.lines().find_map(|line| line.strip_prefix("module "))?.trim().trim_matches('"');
        imports.iter().find_map(|spec| {
            let inside = format!("{}/", spec.split('"').nth(1)?.strip_prefix(module)?);
            let folder = format!("{}{}", folder_of(manifest), inside.strip_prefix('/')?);
            let name = sources().filter(|path| folder_of(path) == folder).find_map(package_of)?;
            Some((folder, format!("{name}_test")))
        })
    };
    files.paths().iter().filter(|path| &path[folder_of(path).len()..] == "go.mod").find_map(imported)
}

fn checking(OutputCheck { text, is_whole, is_wanted }: &OutputCheck) -> String {
    let fails = match is_whole {
        true => format!("printed {} {}", if *is_wanted { "!=" } else { "==" }, literal(text)),
        false => format!("{}strings.Contains(printed, {})", if *is_wanted { "!" } else { "" }, literal(text)),
    };
    format!(
        r#"
func TestReportedBug(t *testing.T) {{
	captured, err := os.Create(t.TempDir() + "/stdout")
	if err != nil {{
		t.Fatal(err)
	}}
	defer captured.Close()
	defer func(stdout *os.File) {{ os.Stdout = stdout }}(os.Stdout)
	os.Stdout = captured
	reportedCode()
	content, err := os.ReadFile(captured.Name())
	if err != nil {{
		t.Fatal(err)
	}}
	if printed := strings.TrimSpace(string(content)); {fails} {{
		t.Fatalf("{WRONG_RESULT}%s", printed)
	}}
}}
"#
    )
}
