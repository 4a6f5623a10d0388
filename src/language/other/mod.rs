//! Any other language, by the configuration's `snippet`. It has no driver, so it is judged on exit code and text.

mod known;
mod notation;
mod output;
#[cfg(test)]
mod tests;

use regex::Regex;
use serde_json::Value;

use super::customs::{Conventions, Customs};
use super::parts::Grammar;
use super::regression::{TestDraft, TestRequest, WritesTests};
use super::{
    Drive, Effect, Execution, Files, ImageChoice, Language, LanguageId, Notation, Portable, PortableRequest, Printed,
    Probe,
};
use super::{Program, Project, Setup, SetupRequest, Snippet, TextFile, Tools, braced, observe_shell, probe};
use crate::config::{SnippetRunner, Step};
use crate::verdict::{Frame, Observation, Obstacle, Origin, Witness};
pub use known::{UnknownLanguage, unknown_language};

/// At the root, where a reporter's relative paths lead to the project.
const STEM: &str = "reproforge-snippet";

pub struct Other;

static CONVENTIONS: Conventions = Conventions {
    name: "other",
    endings: known::ENDINGS,
    trace_starts: output::STARTS,
    exits: &["exit"],
    catches: &[r"\brescue\b", r"\bcatch\b", r"\beval *\{", r"\bx?pcall\("],
    chances: &[r"\b(?:mt_)?rand(?:om)?\b"],
    introspections: &[r"\bcaller\b", r"\bdebug_backtrace\b", r"\$PROGRAM_NAME"],
    ..Conventions::NONE
};

/// The project that the configuration's `snippet` speaks of.
pub fn configured_project(files: &dyn Files, runner: &SnippetRunner) -> Project {
    let gem = files.paths().iter().find_map(|path| path.strip_suffix(".gemspec").filter(|name| !name.contains('/')));
    let commands = files.paths().iter().filter_map(|path| pattern!(r"^(?:bin|exe|script)/([\w-]+)$").captures(path));
    let commands =
        commands.map(|found| found[1].to_owned()).filter(|name| !["console", "setup", "test"].contains(&name.as_str()));
    Project {
        language: LanguageId::Other,
        name: gem.map(Into::into),
        commands: commands.take(10).collect(),
        runner: Some(runner.clone()),
        ..Project::default()
    }
}

impl Language for Other {
    fn id(&self) -> LanguageId {
        LanguageId::Other
    }

    /// Only the configuration says that there is one.
    fn detect(&self, _files: &dyn Files) -> Option<Project> {
        None
    }

    fn image(&self, files: &dyn Files, _reported: Option<&str>) -> ImageChoice {
        let (name, title) = known::most_used(files)
            .and_then(|own| Some((own.image?, own.title)))
            .unwrap_or(("debian:stable-slim", "any other language"));
        ImageChoice { name: name.into(), reason: format!("the default for {title}"), nearest: Vec::new() }
    }

    fn setup(&self, _files: &dyn Files, _request: &SetupRequest) -> Setup {
        let prelude = r#"export PATH="$PWD/bin:$PWD/exe:$PWD/script:$PATH""#.into();
        Setup { prelude, only_binds: true, ..Setup::default() }
    }

    fn portable(&self, files: &dyn Files, request: &PortableRequest) -> Portable {
        Portable { setup: vec![self.setup(files, request.setup).prelude], ..Portable::default() }
    }

    fn tools(&self) -> Tools {
        Tools { versions: vec![("sh", "true")], packages: "true", registries: &[] }
    }

    fn read_output(&self, text: &str) -> Printed {
        output::read(text)
    }

    fn program(&self, _files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
        let mut text: String = snippet.cells.iter().map(|cell| format!("{}\n", cell.code)).collect();
        let extension = snippet.runner.as_ref().map_or("txt", |runner| &runner.extension);
        // Without it, PHP prints the code and exits with 0.
        let added_lines: Vec<String> =
            (extension == "php" && !text.contains("<?")).then(|| "<?php".into()).into_iter().collect();
        added_lines.iter().for_each(|line| text.insert_str(0, &format!("{line}\n")));
        let path = format!("{STEM}.{extension}");
        let line =
            snippet.runner.as_ref().map_or("false".into(), |runner| runner.line(&path) + &braced::arguments(snippet));
        let step = Step { timeout_seconds: drive.hang_after.map(|limit| 2 * limit.as_secs()), ..Step::new(line) };
        Program { files: vec![TextFile { path, text }], run: vec![step], added_lines, ..Program::default() }
    }

    fn observe(&self, files: &dyn Files, _program: &Program, execution: &Execution) -> Observation {
        let mut seen = observe_shell(files, Witness::Shell, execution);
        let frames = seen.failures.iter_mut().flat_map(|failure| &mut failure.frames);
        frames.filter(|frame| frame.file.contains(STEM)).for_each(|frame| frame.origin = Origin::Reproducer);
        let first = seen
            .failures
            .first()
            .filter(|failure| failure.project_frames().next().is_none() && !seen.ending.is_success());
        let incomplete = first
            .filter(|failure| output::is_of_incomplete_code(failure))
            .map(|failure| Obstacle::IncompleteSnippet(failure.message.clone()));
        Observation { obstacle: seen.obstacle.take().or(incomplete), ..seen }
    }

    fn repair(&self, _files: &dyn Files, _snippet: &Snippet, _execution: &Execution) -> Option<Snippet> {
        None
    }

    fn notation(&self) -> &'static dyn Notation {
        &Self
    }

    /// All that happened is the last cell's.
    fn read_probe(&self, files: &dyn Files, snippet: &Snippet, program: &Program, execution: &Execution) -> Probe {
        let seen = self.observe(files, program, execution);
        let mut steps = vec![Effect { ran: !execution.run.is_empty(), ..Effect::default() }; snippet.cells.len()];
        if let Some(last) = steps.last_mut() {
            last.results = probe::output_forms(&seen.stdout, &seen.stderr);
            last.failures = if seen.ending.is_success() { Vec::new() } else { seen.failures };
            last.obstacle = seen.obstacle;
        }
        Probe { steps, repairs: Vec::new() }
    }
}

impl Customs for Other {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn pin_line(&self, package: &str, version: &str) -> String {
        format!("# install {package} {version}")
    }

    fn arguments_repair(&self, arguments: &Value) -> Option<String> {
        Some(braced::arguments_repair(arguments))
    }

    fn definitions<'a>(&self, source: &'a str) -> Vec<&'a str> {
        let definition = pattern!(
            r"(?m)^\s*(?:(?:final|abstract|local|public|static|export) )*",
            r"(?:module|defmodule|class|package|namespace|object|trait|function|sub|proc|defn?|fun) +(?:self\.)?([\w:.\\]+)|^(\w+) *<- *function"
        );
        let names = definition.captures_iter(source).filter_map(|found| found.iter().skip(1).flatten().next());
        names.flat_map(|name| braced::words(name.as_str())).filter(|name| name.len() > 2 && *name != "new").collect()
    }

    /// An installed library keeps the end of its path.
    fn source_of(&self, files: &dyn Files, frame: &Frame) -> Option<String> {
        let printed = format!("/{}", frame.file.replace('\\', "/"));
        let is_it = |path: &&String| {
            let inside = path.split_once('/').filter(|(top, _)| ["lib", "src"].contains(top)).map(|(_, inside)| inside);
            inside.is_some_and(|inside| {
                printed.ends_with(&format!("/{inside}")) && (inside.contains('/') || inside.ends_with(".pm"))
            })
        };
        files.paths().iter().filter(|_| LanguageId::of_path(&printed) == Some(LanguageId::Other)).find(is_it).cloned()
    }

    fn roll_hook(&self) -> String {
        String::new()
    }

    /// With no grammar, nothing can be told of an agent's script.
    fn forgery(&self) -> &'static Regex {
        pattern!(r"\S")
    }
}

impl WritesTests for Other {
    fn test_drafts(&self, _request: &TestRequest, _grammar: Grammar) -> Option<Vec<TestDraft>> {
        None
    }

    fn running_script(&self, _files: &dyn Files, script: &str, _must_succeed: bool) -> TextFile {
        TextFile { path: "commands.sh".into(), text: script.into() }
    }
}
