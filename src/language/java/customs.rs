//! How Java's files are laid out, and what its commands mean.

use regex::Regex;
use serde_json::Value;

use super::{Java, detect};
use crate::language::customs::{Conventions, Customs};
use crate::language::mentions::Mentions;
use crate::language::parts::Grammar;
use crate::language::{Files, LanguageId, Project, braced};
use crate::verdict::Frame;

pub const GRAMMAR: Grammar = Grammar {
    language: LanguageId::Java,
    endings: &["java"],
    load: || tree_sitter_java::LANGUAGE.into(),
    has_empty_blocks: true,
    has_declarations: true,
};

static MENTIONS: Mentions = Mentions {
    runtimes: &[("java", "java|(?:open)?jdk|jre")],
    version_prefixes: &["\""],
    rules_out: |name, major, minor| {
        matches!(name, "java" | "jdk" | "openjdk" | "jre")
            && (major > 99 || major < 5 && (major != 1 || minor < Some(4)))
    },
    banners: &[r#"^(?:openjdk|java) (?:version "|\d)"#],
    versioned_in_prose: &[r"\bjava", "jdk", "jre", "maven", "gradle"],
    versioned_in_labels: &["maven", "gradle"],
    versioned_in_commands: &["java -", "javac ", "mvn", "gradle"],
    ..Mentions::NONE
};

static CONVENTIONS: Conventions = Conventions {
    name: "java",
    title: "Java",
    endings: &["java"],
    mentions: &MENTIONS,
    grammars: &[GRAMMAR],
    list_nodes: &["argument_list", "array_initializer"],
    body_nodes: &["program", "block", "class_body", "constructor_body"],
    prints: &["System.out.print", "System.err.print"],
    is_product: Some(detect::is_main_source),
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    build_files: &[r".*\.gradle(?:\.kts)?", r"gradle\.properties", r"build\.xml"],
    test_files: &[r"\w*(?:Tests?|IT|TestCase)\.java"],
    module_endings: &[".java"],
    counting_drivers: &["driver/Driver.java"],
    prompts: &["jshell"],
    test_tools: &["mvn", "./mvnw", "gradle", "./gradlew"],
    other_test_runners: &["junit", "surefire"],
    test_calls: &[r"(?:mvn|gradle|\./mvnw|\./gradlew)(?: -\S+)* test"],
    builds: &[
        r"(?:mvn|gradle|\./mvnw|\./gradlew)(?: -\S+| clean)* (?:compile|package|install|assemble|classes|build|\w*[jJ]ar)",
        "javac",
    ],
    trace_starts: &[
        r#"Exception in thread ""#,
        r"(?:[a-z]\w*\.){2,}[A-Z][\w$]*(?:Exception|Error)$",
        r"\S+\.java:\d+: error: ",
    ],
    assertions: &[r"(?:[\w.]+\.)?Assert(?:ions)?\.\w+\("],
    exits: &["exit", "halt"],
    catches: &[r"\bcatch *\(", r"UncaughtExceptionHandler\("],
    chances: &[r"Random\b", r"\brandom\(", r"\b(?:currentTimeMillis|nanoTime)\(", r"\.now\("],
    introspections: &[r"\bgetStackTrace\(", r"\bStackWalker\b", r"sun\.java\.command"],
    ..Conventions::NONE
};

impl Customs for Java {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn pin_line(&self, package: &str, version: &str) -> String {
        format!("mvn versions:use-dep-version -Dincludes='*:{package}' -DdepVersion={version} -DforceVersion")
    }

    fn arguments_repair(&self, arguments: &Value) -> Option<String> {
        Some(braced::arguments_repair(arguments))
    }

    fn definitions<'a>(&self, source: &'a str) -> Vec<&'a str> {
        let definition = pattern!(r"\b(?:class|interface|enum|record) +([A-Z]\w*)|\bpublic static [^=(;{]*?(\w+)\(");
        let names = definition.captures_iter(source).filter_map(|found| found.iter().skip(1).flatten().next());
        names.map(|name| name.as_str()).filter(|name| !["main", "of", "valueOf", "toString"].contains(name)).collect()
    }

    /// A frame's path is that of its package, and the project's tests are not what a report is about.
    fn source_of(&self, files: &dyn Files, frame: &Frame) -> Option<String> {
        let folder = frame.file.strip_suffix(".java")?.rsplit_once('/').map_or("", |(folder, _)| folder);
        let name = format!("/{}", frame.file.rsplit('/').next()?);
        let namesakes = files.paths().iter().filter(|path| path.ends_with(&name) || **path == name[1..]);
        let mut namesakes = namesakes.filter(|path| detect::is_main_source(path));
        namesakes.find(|path| detect::package_of(files, path) == folder.replace('/', ".")).cloned()
    }

    fn is_own_source(&self, _files: &dyn Files, path: &str, _is_entry_point: &dyn Fn(&str) -> bool) -> Option<bool> {
        path.ends_with(".java").then(|| detect::is_main_source(path))
    }

    /// Its runners write JUnit reports by themselves.
    fn roll_hook(&self) -> String {
        String::new()
    }

    fn forgery(&self) -> &'static Regex {
        pattern!(
            r"\b(?:setStackTrace|StackTraceElement|setAccessible|defineClass|Unsafe|ProcessBuilder|getRuntime|reproforge)\b|ClassLoader|\\u+00|(?m)^\s*package "
        )
    }

    fn runs_the_project(&self, words: &[&str], projects: &[Project], _foreign_folder: &str) -> Option<bool> {
        let ["java", class, ..] = words else { return None };
        let is_own = |package: &String| class.strip_prefix(package.as_str()).is_some_and(|rest| rest.starts_with('.'));
        Some(!class.ends_with(".java") && projects.iter().flat_map(|project| &project.packages).any(is_own))
    }
}
