//! What a shell line does, going by the tools of all languages.

use std::sync::LazyLock;

use regex::Regex;

use super::customs::{any_of, of_all};

fn compiled(pattern: String) -> Regex {
    Regex::new(&pattern).expect("a valid pattern")
}

pub fn checks_types(line: &str) -> bool {
    static CHECKER: LazyLock<Regex> = LazyLock::new(|| compiled(format!(r"\b{}\b", any_of(|one| one.type_checkers))));
    CHECKER.is_match(line)
}

/// Whether it ends in a build or an install.
pub fn only_builds(line: &str) -> bool {
    static BUILD: LazyLock<Regex> = LazyLock::new(|| {
        let builds = any_of(|one| one.builds);
        compiled(format!(r"(?:^|&& )(?:\w+=\S+ )*(?:{builds}(?: [^&;|]*)?|make(?: all| build| -\S+)*)$"))
    });
    BUILD.is_match(line)
}

/// For a command that compiles and then runs, the same with nothing run.
pub fn compiling(line: &str) -> Option<String> {
    static BUILDS_AND_RUNS: LazyLock<Regex> = LazyLock::new(|| {
        let before = r"(?:(?:cd|export) [^&;|]+&& )*(?:\w+=\S+ )*";
        let commands: Vec<&str> = of_all(|one| one.compiled_runs).map(|(command, _)| command).collect();
        compiled(format!(r"(?:^|\| *)({before})({})\b([^|;&<>\n]*)", commands.join("|")))
    });
    let found = BUILDS_AND_RUNS.captures(line)?;
    let (_, command) = of_all(|one| one.compiled_runs).find(|(command, _)| *command == &found[2])?;
    Some(format!("{}{command}{}", &found[1], found[3].trim_end()))
}

/// Whether it starts with a plain call of a test runner.
pub fn calls_test_runner(line: &str) -> bool {
    static CALL: LazyLock<Regex> = LazyLock::new(|| compiled(format!("^{}(?: |$)", any_of(|one| one.test_calls))));
    CALL.is_match(line)
}
