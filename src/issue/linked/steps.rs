//! How a linked project is run: as the report says, else as its README does, else by its scripts.

use super::LinkedProject;
use crate::config::quote;
use crate::issue::blocks::{self, Classified, Content};
use crate::issue::codebase::Codebase;
use crate::issue::document::{Document, Post};
use crate::issue::reading::{Setting, Spot, Statement};
use crate::issue::{Cue, IssueText, Page, shell};

const MAX_STEPS: usize = 20;
const GUESSED: &str = "nothing says how the linked project is run, so that was guessed";
const SERVES: &str = "a step that starts a server was left out, since no request follows it";

/// Each way to run it, with why a clean run would not show that the bug is absent.
pub fn find(page: &Page, project: &LinkedProject) -> Vec<(Vec<Statement>, Option<String>)> {
    let (codebase, place) = (page.codebase, format!("the project at {}", project.linked.address));
    let elsewhere = |(column, one): (usize, Statement)| {
        let spot = Spot { column: column + 3000, ..Spot::at(Post::Body, 0) };
        Statement { spot, block: Spot { column: 3000, ..spot }, ..one }
    };
    let in_readme = || {
        let document =
            Document::parse(&IssueText { body: project.linked.readme()?.text.clone(), ..IssueText::default() });
        let typed = typed(&document, &blocks::classify(&document, codebase), codebase, &place);
        in_order(typed.into_iter().enumerate().map(elsewhere).collect(), project, page)
    };
    let told = in_order(typed(page.document, page.blocks, codebase, &place), project, page).or_else(in_readme);
    if let Some(steps) = told {
        return vec![steps];
    }
    let (lines, is_sure) = entries(page, project);
    let run = |(at, line): (usize, &String)| {
        let statement = Statement::line(line, Spot::at(Post::Body, 0), &place, Setting::Typed, Cue::None);
        (vec![elsewhere((at, statement))], (!is_sure).then(|| GUESSED.into()))
    };
    lines.iter().enumerate().map(run).collect()
}

/// The commands in blocks and in sentences, in their order.
fn typed(document: &Document, blocks: &[Classified], codebase: &Codebase, place: &str) -> Vec<Statement> {
    let mut all = Vec::new();
    for one in blocks {
        let (Content::Shell(commands), block) = (&one.content, one.block.spot()) else { continue };
        all.extend(commands.iter().map(|command| Statement {
            spot: Spot { line: block.line + command.line, ..block },
            ..Statement::line(&command.input, block, place, Setting::Typed, one.cue)
        }));
    }
    for line in document.lines.iter().filter(|line| !line.is_heading) {
        let spans = line.text.split('`').skip(1).step_by(2).filter(|span| span.contains(' ') || span.starts_with("./"));
        for command in spans.take(MAX_STEPS).flat_map(|span| shell::parse(span, "", codebase)) {
            // A sentence may only speak of a command that stands elsewhere too.
            if all.iter().all(|known| !known.code().contains(&command.input)) && all.len() < MAX_STEPS * 2 {
                all.push(Statement::line(
                    &command.input,
                    Spot::at(line.source, line.number),
                    place,
                    Setting::Typed,
                    Cue::None,
                ));
            }
        }
    }
    all.sort_by_key(|one| one.spot);
    all
}

/// Without what fetches and installs. `cd` and `export` are carried on, since each line has a shell of its own.
fn in_order(
    typed: Vec<Statement>,
    project: &LinkedProject,
    &Page { document, codebase, .. }: &Page,
) -> Option<(Vec<Statement>, Option<String>)> {
    let (mut folder, mut exports, mut lacks) = (String::new(), String::new(), None);
    let mut steps: Vec<Statement> = Vec::new();
    for mut statement in document.at_most(MAX_STEPS * 2, typed) {
        let mut kept = Vec::new();
        let mut uses_project = false;
        for part in chained(statement.code()) {
            let part = spelled_for_here(part, project);
            let is_done =
                pattern!(r"^(?:unzip|tar|wget|gh|curl -\w*O\w*) |^(?:cat|type|bat) +[\w./-]+$").is_match(&part);
            if let Some(target) = part.strip_prefix("cd ") {
                folder = entered(&folder, target.trim_matches([' ', '"', '\'']), project);
            } else if part.starts_with("export ") {
                exports += &format!("{part} && ");
            } else if pattern!(r"\b(?:dev|serve|watch|preview|runserver)(?: --)?$").is_match(&part) {
                lacks = Some(SERVES.into());
            } else if !is_done && !shell::is_preparation(&part) {
                let runs_own_code = project.dependent.is_some() && project.names_project(codebase);
                let program = shell::words(&part).into_iter().next().unwrap_or_default();
                uses_project |= codebase.is_named(&program)
                    || (runs_own_code || codebase.is_named_in(&part))
                        && project.dependent.is_some()
                        && shell::may_serve(&part, codebase);
                kept.push(if folder.is_empty() {
                    part
                } else {
                    format!("(cd {} && {part}\n)", quote(&format!("./{folder}")))
                });
            }
        }
        if !kept.is_empty() {
            statement.piece.code = format!("{exports}{}", kept.join(" && "));
            steps.push(Statement { uses_project, ..statement });
        }
    }
    let steps = document.at_most(MAX_STEPS, steps);
    steps.iter().any(|step| step.uses_project).then_some((steps, lacks))
}

/// The commands of a line that `&&` joins.
fn chained(line: &str) -> Vec<&str> {
    let marks =
        pattern!(r#"'[^']*'|"[^"]*"|\([^()]*\)|<<[\s\S]*|&&"#).find_iter(line).filter(|mark| mark.as_str() == "&&");
    let mut start = 0;
    let ends = marks.map(|mark| mark.start()).chain([line.len()]);
    ends.map(|end| line[std::mem::replace(&mut start, end + 2)..end].trim()).collect()
}

fn spelled_for_here(command: &str, project: &LinkedProject) -> String {
    let mut synonyms = project.dependent.iter().flat_map(|one| &one.synonyms);
    let same = |(theirs, ours): &(String, String)| {
        command
            .strip_prefix(theirs)
            .filter(|rest| rest.is_empty() || rest.starts_with(' '))
            .map(|rest| format!("{ours}{rest}"))
    };
    synonyms.find_map(same).unwrap_or_else(|| shell::without_launcher(command).into())
}

/// The project's folder that a `cd` leads to. The start of its path may be the reporter's clone.
fn entered(from: &str, target: &str, project: &LinkedProject) -> String {
    let mut parts: Vec<&str> = from.split('/').filter(|part| !part.is_empty()).collect();
    for part in target.split('/').filter(|part| !["", "."].contains(part)) {
        match part {
            ".." => parts.truncate(parts.len().saturating_sub(1)),
            _ => parts.push(part),
        }
    }
    let is_there = |folder: &String| project.files.iter().any(|file| file.path.starts_with(&format!("{folder}/")));
    (0..parts.len()).map(|at| parts[at..].join("/")).find(is_there).unwrap_or_default()
}

/// Its scripts and programs, and the project's command on its files. The flag says that nothing was left to guess.
fn entries(page: &Page, project: &LinkedProject) -> (Vec<String>, bool) {
    let codebase = page.codebase;
    let paths = || project.files.iter().map(|file| file.name());
    let mut lines: Vec<String> = Vec::new();
    if let Some(dependent) = project.dependent.as_ref().filter(|_| project.names_project(codebase)) {
        if let Some(script) =
            paths().find(|path| pattern!(r"(?i)^(?:repro|run|bug|test|demo)[\w-]*\.sh$").is_match(path))
        {
            return (vec![format!("bash {script}")], true);
        }
        lines.clone_from(&dependent.entries);
    }
    let own = lines.len();
    let command = codebase.test_command().or_else(|| codebase.commands().next());
    if let Some((usage, command)) = page.usage.zip(command) {
        let is_input = |path: &&str| {
            !usage.settings.iter().any(|name| name == path)
                && !pattern!(r"^\.|\.(?:toml|ini|cfg|json)$|^req").is_match(path)
        };
        let on_file = |path: &str| {
            usage.on_file(command, path).unwrap_or_else(|| format!("{command} {}", quote(&format!("./{path}"))))
        };
        match usage.builder() {
            _ if codebase.test_command().is_some() => lines = vec![command.into()],
            Some(words) => lines.push(words.join(" ")),
            None => lines.extend(paths().filter(is_input).map(on_file)),
        }
    }
    let is_sure = lines.len() == 1 && (own == 1 || codebase.test_command().is_some());
    (lines, is_sure)
}
