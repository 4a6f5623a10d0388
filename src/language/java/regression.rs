//! A JUnit test in the package that it is about, or a class with a `main` where the project has no JUnit that runs.

use tree_sitter::Node;

use super::Java;
use super::customs::GRAMMAR;
use super::detect::{self, Builder};
use crate::config::quote;
use crate::language::node::{field, text};
use crate::language::parts::{Grammar, children, edited};
use crate::language::regression::{
    COMMAND_FAILED, NOTICE, OutputCheck, TestDraft, TestRequest, WRONG_RESULT, WritesTests, free_path, literal,
};
use crate::language::{Files, TextFile};

const CLASSES: &str = "/tmp/test-classes";

impl WritesTests for Java {
    fn test_drafts(&self, request: &TestRequest, _grammar: Grammar) -> Option<Vec<TestDraft>> {
        drafts(request)
    }

    fn running_script(&self, _files: &dyn Files, script: &str, must_succeed: bool) -> TextFile {
        let ending = match must_succeed {
            true => format!(r#"if (process.waitFor() != 0) throw new AssertionError("{COMMAND_FAILED}" + output);"#),
            false => "System.out.println(output);".into(),
        };
        let errors =
            if must_succeed { "redirectErrorStream(true)" } else { "redirectError(ProcessBuilder.Redirect.INHERIT)" };
        let text = format!(
            r#"import java.util.Scanner;

public class Commands {{
    public static void main(String[] args) throws Throwable {{
        ProcessBuilder command = new ProcessBuilder("sh", "-c", {});
        command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process process = command.{errors}.start();
        Scanner printed = new Scanner(process.getInputStream(), "UTF-8").useDelimiter("\\A");
        String output = printed.hasNext() ? printed.next() : "";
        {ending}
    }}
}}
"#,
            literal(script)
        );
        TextFile { path: "Commands.java".into(), text }
    }
}

fn drafts(request: &TestRequest) -> Option<Vec<TestDraft>> {
    let (files, source) = (request.files, request.code.text.as_str());
    let (module, package) = home(files, source);
    let root = if files.paths().iter().any(|path| path.starts_with(&format!("{module}src/main/"))) {
        "src/test/java"
    } else {
        "test"
    };
    let folder = format!("{module}{root}/{}/", package.replace('.', "/")).replace("//", "/");
    let path = free_path(files, |suffix| format!("{folder}ReportedBug{suffix}Test.java"));
    let name = path[folder.len()..].trim_end_matches(".java");
    let class = format!("{package}.{name}").trim_start_matches('.').to_owned();
    let draft = |framework, junit: Option<u32>, command: String, folder: &str| {
        let text = test_class(request, &package, name, junit)?;
        Some(TestDraft { framework, file: TextFile { path: path.clone(), text }, command, folder: folder.into() })
    };

    let junit = if source.contains("org.junit.jupiter") { Some(5) } else { detect::junit(files) };
    let by_builder = match (Builder::of(files), module.trim_end_matches('/')) {
        (Builder::Javac, _) => None,
        (Builder::Gradle, module) => Some(format!(
            "gradle --offline -i {} --tests {class}",
            quote(&format!("{}:test", module.replace('/', ":")))
        )),
        (Builder::Maven, "") => Some(format!("mvn -B -o test -DtrimStackTrace=false -Dtest={name}")),
        (Builder::Maven, module) => Some(format!(
            "mvn -B -o test -DtrimStackTrace=false -Dtest={name} -pl {} -am -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false",
            quote(module)
        )),
    };
    let alone = |runner: &str| {
        format!(
            r#"mkdir -p {CLASSES} && javac -d {CLASSES} {} && java -ea -cp "{CLASSES}:$CLASSPATH" {runner}{class}"#,
            quote(&path)
        )
    };
    let framework = if junit == Some(5) { "JUnit 5" } else { "JUnit 4" };
    let all = [
        by_builder.filter(|_| junit.is_some()).and_then(|command| draft(framework, junit, command, &module)),
        junit
            .filter(|&version| version == 4)
            .and_then(|_| draft(framework, junit, alone("org.junit.runner.JUnitCore "), "")),
        draft("a main method", None, alone(""), ""),
    ];
    Some(all.into_iter().flatten().collect())
}

/// The module, with a `/` at its end unless it is the root, and the package of the first class of the project's that is used.
fn home(files: &dyn Files, source: &str) -> (String, String) {
    let declared = detect::package_in(source);
    let imports = pattern!(r"(?m)^import (?:static )?([a-z0-9_.]+)\.[A-Z*]").captures_iter(source);
    let packages = [declared.to_owned()].into_iter().chain(imports.map(|found| found[1].to_owned()));
    let found = packages.filter(|package| !package.is_empty()).find_map(|package| {
        let folder = format!("{}/", package.replace('.', "/"));
        let path = detect::main_sources(files).find(|path| path.contains(&folder))?;
        Some((path.split_once("src/main/").map_or("", |(module, _)| module).to_owned(), package))
    });
    found.unwrap_or_default()
}

/// The completed snippet under another name, with its `main` made a test.
fn test_class(request: &TestRequest, package: &str, name: &str, junit: Option<u32>) -> Option<String> {
    let source = request.code.text.as_str();
    let tree = GRAMMAR.parse(source)?;
    let top = children(tree.root_node());
    let own = request.code.path.rsplit('/').next()?.trim_end_matches(".java");
    let class = top.iter().find(|node| field(**node, "name", source) == own)?;
    let body = class.child_by_field_name("body")?;
    let is_head = |node: &&Node| matches!(node.kind(), "package_declaration" | "import_declaration");
    let mut imports: Vec<&str> =
        top.iter().filter(|node| node.kind() == "import_declaration").map(|node| text(*node, source)).collect();
    let mut edits = vec![(0..top.iter().rfind(is_head).map_or(0, Node::end_byte), String::new())];
    if !source[class.start_byte()..body.start_byte()].contains("public ") {
        edits.push((class.start_byte()..class.start_byte(), "public ".into()));
    }

    let start =
        if junit.is_some() { "@Test\n    public void reportedBug()" } else { "public static void main(String[] args)" };
    let passed = if junit.is_some() { "" } else { "        System.out.println(\"Tests run: 1, Failures: 0\");\n" };
    match children(body).into_iter().find(|member| field(*member, "name", source) == "main") {
        Some(main) => {
            let block = main.child_by_field_name("body")?;
            let is_direct = junit.is_some() && request.check.is_none();
            let signature = if is_direct { start } else { "private static void reportedCode()" };
            edits.push((main.start_byte()..block.start_byte(), format!("{signature} throws Throwable ")));
            let call = request.check.map_or("        reportedCode();\n".into(), checking);
            let test = format!("\n    {start} throws Throwable {{\n{call}{passed}    }}\n");
            edits.extend((!is_direct).then(|| (body.end_byte() - 1..body.end_byte() - 1, test)));
            imports.extend(junit.map(|version| {
                if version == 5 { "import org.junit.jupiter.api.Test;" } else { "import org.junit.Test;" }
            }));
        }
        None if junit.is_none() || request.check.is_some() => return None,
        None => {}
    }
    imports.retain(|line| line.strip_prefix(&format!("import {package}.")).is_none_or(|rest| rest.contains('.')));
    imports.sort_unstable();
    imports.dedup();
    let code = edited(source, edits);
    let code = pattern!(r#""(?:[^"\\\n]|\\.)*"|[@.]?\w+"#).replace_all(&code, |found: &regex::Captures| {
        if &found[0] == own { name.to_owned() } else { found[0].to_owned() }
    });
    let package = if package.is_empty() { String::new() } else { format!("package {package};") };
    let parts = [format!("// {NOTICE}"), package, imports.join("\n"), code.trim().to_owned()];
    Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n")
}

fn checking(OutputCheck { text, is_whole, is_wanted }: &OutputCheck) -> String {
    let fails = format!(
        "{}printed.{}({})",
        if *is_wanted { "!" } else { "" },
        if *is_whole { "equals" } else { "contains" },
        literal(text)
    );
    format!(
        r#"        java.io.PrintStream real = System.out;
        java.io.ByteArrayOutputStream captured = new java.io.ByteArrayOutputStream();
        System.setOut(new java.io.PrintStream(captured, true, "UTF-8"));
        try {{
            reportedCode();
        }} finally {{
            System.setOut(real);
        }}
        String printed = captured.toString("UTF-8").trim();
        if ({fails}) throw new AssertionError("{WRONG_RESULT}" + printed);
"#
    )
}
