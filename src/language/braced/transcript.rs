//! A reporter compiles their program with one command and runs it with another. Here the two are one run of a script.

use crate::config::quote;
use crate::language::TypedCommand;

/// A command that compiles the reporter's own source.
pub struct Compilation {
    pub source: String,
    /// The word by which a later command runs what it made.
    pub program: String,
}

/// The simple commands of a line, each with the operator after it.
fn calls(line: &str) -> Vec<(String, String)> {
    let marks = pattern!(r#"'[^']*'|"(?:[^"\\]|\\.)*"| *(?:&&|\|\|?|;) *"#).find_iter(line);
    let (mut all, mut from) = (Vec::new(), 0);
    for mark in marks.filter(|mark| !mark.as_str().starts_with(['"', '\''])) {
        all.push((line[from..mark.start()].into(), mark.as_str().into()));
        from = mark.end();
    }
    all.push((line[from..].into(), String::new()));
    all
}

/// Replaces each simple command for whose words and text `rewritten` has another. An empty one is left out.
pub fn rewrite_calls(line: &mut String, mut rewritten: impl FnMut(&[String], &str) -> Option<String>) {
    if line.contains("<<") {
        return;
    }
    let (mut result, mut is_changed) = (String::new(), false);
    for (call, operator) in calls(&line.replace("\\\n", " ")) {
        let (variables, call) = call.split_at(pattern!(r"^(?:\w+=\S* +)*").find(&call).map_or(0, |found| found.end()));
        let other = shlex::split(call).filter(|words| !words.is_empty()).and_then(|words| rewritten(&words, call));
        is_changed |= other.is_some();
        if other.as_deref() != Some("") {
            result.extend([variables, other.as_deref().unwrap_or(call), &operator]);
        }
    }
    if is_changed {
        *line = result.trim_end_matches([' ', '&', ';']).into();
    }
}

/// Drops each compilation, and writes the run of its program as `runner SOURCE ARGUMENTS`. One that printed an
/// error becomes that run itself. `run_at` says which word of a command is the program that it runs.
pub fn fold_compilations(
    transcript: &mut [TypedCommand],
    runner: &str,
    compilation: impl Fn(&[String]) -> Option<Compilation>,
    run_at: impl Fn(&[String]) -> Option<usize>,
) {
    let mut compiled: Vec<Compilation> = Vec::new();
    for command in transcript {
        let (has_failed, mut last) = (command.output.contains("error"), None);
        rewrite_calls(command.input, |words, call| {
            if let Some(one) = compilation(words) {
                last = Some(format!("{runner} {}", quote(&one.source)));
                compiled.push(one);
                return Some(String::new());
            }
            let word = &words[run_at(words)?];
            let name = word.trim_start_matches("./").trim_end_matches(".exe");
            let source = &compiled.iter().rfind(|one| one.program == name)?.source;
            let rest = format!(" {call} ").rsplit_once(&format!(" {word} "))?.1.to_owned();
            Some(format!("{runner} {} {rest}", quote(source)).trim_end().into())
        });
        if let Some(run) = last.filter(|_| command.input.is_empty() && has_failed) {
            *command.input = run;
        }
    }
}
