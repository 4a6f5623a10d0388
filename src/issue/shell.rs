//! Shell transcripts: their commands, and what each is for.

use super::codebase::Codebase;
use super::installs;
use super::transcript::Exchange;
use crate::language::{LANGUAGES, Language, Tool, TypedCommand};

const PROMPT: &str = r"^(?:\([\w.-]+\) +)?(?:[\w.-]+@[\w.-]+[^$#%\n]*[$#%] |[\w.-]+:[\w~/.-]+(?: [\w.-]+)?\$ |\[[^\]]+\] ?[$#] |(?:PS )?[A-Z]:\\[^>]*> ?|~\S* > |(?:~\S* ?)?[$%❯➜λ] +|> ?)";

const MAX_PIPES: usize = 10;
const CHORES: [&str; 12] = ["cat", "echo", "printf", "cd", "mkdir", "touch", "export", "rm", "cp", "mv", "diff", "ln"];
const PREPARATIONS: [&str; 15] = [
    "sudo",
    "git",
    "source",
    ".",
    "which",
    "uname",
    "lsb_release",
    "docker",
    "apt",
    "apt-get",
    "brew",
    "pwd",
    "ls",
    "tree",
    "clear",
];

/// The commands of a block, or none if it holds something else.
pub fn parse(text: &str, tag: &str, codebase: &Codebase) -> Vec<Exchange> {
    let prompt = pattern!(PROMPT);
    let is_tagged = matches!(tag, "sh" | "bash" | "zsh" | "shell" | "console" | "shell-session" | "cmd" | "powershell");
    let is_command = |line: &str| is_known_command(line, codebase);
    let first = text.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
    let first_prompt =
        prompt.find(first).filter(|found| found.as_str().trim() != ">" || is_command(&first[found.end()..]));
    if first_prompt.is_none() && !(is_command(first) && (is_tagged || !first.contains(" = "))) {
        return Vec::new();
    }
    let uses_angle = first_prompt.is_some_and(|found| found.as_str().trim() == ">");
    let mut all: Vec<Exchange> = Vec::new();
    let mut lines = text.lines().enumerate();
    while let Some((at, line)) = lines.next() {
        let typed = match first_prompt {
            Some(_) => prompt
                .find(if line == "$" { "$ " } else { line })
                .filter(|p| uses_angle || p.as_str().trim() != ">")
                .map(|p| line.get(p.end()..).unwrap_or_default()),
            None => Some(line).filter(|line| is_command(line) || line.starts_with('#')),
        };
        let Some(typed) = typed else {
            all.last_mut().into_iter().for_each(|last| last.output.extend([line, "\n"]));
            continue;
        };
        let mut input = typed.trim().to_owned();
        let here = typed.contains("<<").then(|| pattern!(r#"<<-? *['"]?(\w+)"#).captures(typed)).flatten();
        let here_end = here.map(|found| found[1].to_owned());
        let mut is_open = here_end.is_some() || input.ends_with('\\') || shlex::split(&input).is_none();
        for (_, next) in std::iter::from_fn(|| lines.next()).take(if is_open { 200 } else { 0 }) {
            let next = next.strip_prefix("> ").unwrap_or(next);
            input.extend(["\n", next]);
            is_open = here_end
                .as_ref()
                .map_or_else(|| next.ends_with('\\') || shlex::split(&input).is_none(), |end| next.trim() != end);
            if !is_open {
                break;
            }
        }
        if !input.is_empty() && !input.starts_with('#') {
            all.push(Exchange { line: at, input, ..Exchange::default() });
        }
    }
    all.iter_mut().for_each(|exchange| exchange.output.truncate(exchange.output.trim_end().len()));
    adapted(all, codebase)
}

/// The commands as they run in a project that set-up has built.
pub fn adapted(mut all: Vec<Exchange>, codebase: &Codebase) -> Vec<Exchange> {
    let Some(files) = codebase.files() else { return all };
    let mut typed: Vec<_> =
        all.iter_mut().map(|one| TypedCommand { input: &mut one.input, output: &mut one.output }).collect();
    codebase.own_languages().for_each(|language| language.notation().adapt(files, &mut typed));
    all.retain(|one| !one.input.is_empty());
    all
}

fn is_known_command(line: &str, codebase: &Codebase) -> bool {
    let all: Vec<String> = line.split_whitespace().take(12).map(String::from).collect();
    let said = &all[all.iter().take_while(|word| pattern!("^[A-Z_]+=").is_match(word)).count()..];
    let Some(program) = said.first().map(String::as_str) else { return false };
    // "shop 1.2" is a version, and "cat = 1" is code.
    let is_used = said.get(1).is_none_or(|next| !pattern!(r"^(?:=|:(?:\D|$)|\(|v?\d+\.\d|version$)").is_match(next));
    let is_common =
        [&CHORES[..], &PREPARATIONS[..], &["curl", "http", "bash", "sh"]].concat().contains(&program) && said.len() > 1;
    let is_own =
        (codebase.is_named(program) || is_configured(program, codebase)) && !program.starts_with(char::is_uppercase);
    // A compiler's name also starts the lines of another language's build log.
    let is_tool = |(language, tool): (&dyn Language, Tool)| {
        tool != Tool::Builds || codebase.own_languages().any(|own| own.id() == language.id())
    };
    is_used
        && program != "."
        && (is_common || is_own || program == "make" || program.starts_with("./") || tool_of(said).is_some_and(is_tool))
}

/// Whether the configuration runs the project's code with this program.
fn is_configured(program: &str, codebase: &Codebase) -> bool {
    codebase.runner().is_some_and(|(_, runner)| runner.is_started_by(program))
}

pub fn words(command: &str) -> Vec<String> {
    shlex::split(command.lines().next().unwrap_or_default().trim_end_matches('\\')).unwrap_or_default()
}

fn tool_of(words: &[String]) -> Option<(&'static dyn Language, Tool)> {
    LANGUAGES.iter().find_map(|language| Some((*language, language.notation().command(words)?)))
}

/// The words of each command in a line, from its program on, with where that command starts.
fn parts(command: &str) -> impl Iterator<Item = (usize, Vec<String>)> {
    let first = command.lines().next().unwrap_or_default();
    let marks = pattern!(r#"'[^']*'|"[^"]*"|(?:\||&&|;) *"#)
        .find_iter(first)
        .filter(|mark| !mark.as_str().starts_with(['"', '\'']));
    [0].into_iter().chain(marks.take(MAX_PIPES).map(|mark| mark.end())).map(move |at| {
        let all = shlex::split(&command[at..]).unwrap_or_else(|| words(&command[at..]));
        (at, all.into_iter().skip_while(|word| word == "time" || pattern!(r"^\w+=").is_match(word)).collect())
    })
}

/// A line that prepares or describes the reporter's machine. The sandbox has its own set-up.
pub fn is_preparation(command: &str) -> bool {
    let prepares = |said: &[String]| match said {
        [_, flag] | [_, _, _, flag] if ["--version", "-V"].contains(&flag.as_str()) => true,
        [program, ..] if PREPARATIONS.contains(&program.as_str()) => true,
        _ => matches!(tool_of(said), Some((_, Tool::Prepares))),
    };
    installs::is_install(command) || parts(command).next().is_some_and(|(_, said)| prepares(&said))
}

/// Where in a line the command starts that runs a script, and that script; empty for a whole program.
pub fn script_of(command: &str) -> Option<(usize, String)> {
    parts(command)
        .find_map(|(at, said)| if let (_, Tool::Script(path)) = tool_of(&said)? { Some((at, path)) } else { None })
}

/// The code that a command holds as an argument.
pub fn inline_program(command: &str) -> Option<(&'static dyn Language, String)> {
    let (language, tool) = tool_of(&parts(command).next()?.1)?;
    if let Tool::Inline(code) = tool { Some((language, code)) } else { None }
}

/// Whether a command runs the project: one of its commands, modules, scripts or tests.
pub fn runs_project(command: &str, codebase: &Codebase) -> bool {
    let is_own = |program: &str| {
        let name = program.rsplit('/').next().unwrap_or(program);
        codebase.has(program)
            || codebase.is_named(name)
            || name.split('.').next().is_some_and(|top| codebase.is_named(top))
    };
    let runs = |said: &[String]| match (said.first().map(String::as_str), tool_of(said).map(|(_, tool)| tool)) {
        (None, _) => false,
        (Some(program), _) if CHORES.contains(&program) => false,
        (Some("make"), _) | (_, Some(Tool::RunsProject)) => true,
        (_, Some(Tool::Builds)) if codebase.own_languages().any(|one| one.notation().command(said).is_some()) => true,
        (Some("sh" | "bash"), _) => said.get(1).is_some_and(|script| is_own(script)),
        (_, Some(Tool::Launches(at))) => said.get(at).is_some_and(|program| is_own(program)),
        (Some(program), Some(Tool::Script(path))) => path.is_empty() || is_own(&path) || is_own(program),
        (Some(program), _) => {
            !codebase.is_known()
                || is_own(program)
                || is_configured(program, codebase)
                || (command.contains("<<") && codebase.is_named_in(command))
        }
    };
    parts(command).any(|(_, said)| runs(&said))
}

/// Whether a command might start the project's server, or one that the reporter wrote with it.
pub fn may_serve(command: &str, codebase: &Codebase) -> bool {
    let is_chore =
        parts(command).last().is_none_or(|(_, said)| said.first().is_none_or(|first| CHORES.contains(&first.as_str())));
    runs_project(command, codebase) || !is_chore && !command.starts_with("sleep ")
}

/// The sandbox is the environment that such a tool would enter.
pub fn without_launcher(command: &str) -> &str {
    pattern!(r"^(?:poetry|uv|pipenv|pdm|hatch) run ").find(command).map_or(command, |found| &command[found.end()..])
}

/// Each line runs in a shell of its own, so `cd` and `export` are carried to the lines after them.
pub fn standalone(commands: &[&Exchange]) -> Vec<Exchange> {
    let mut state = String::new();
    let mut lines: Vec<Exchange> = Vec::new();
    for &exchange in commands {
        let command = exchange.input.as_str();
        let (rest, folder) =
            pattern!(r"^(?:(.*) && )?cd ([^&;]+)$").captures(command).map_or((Some(command), None), |found| {
                (found.get(1).map(|rest| rest.as_str()), found.get(2).map(|folder| folder.as_str()))
            });
        match rest {
            Some(export) if export.starts_with("export ") => state.extend([export, " && "]),
            Some(rest) => {
                let input = format!("{state}{}", without_launcher(rest));
                lines.push(Exchange { input, ..exchange.clone() });
            }
            None => {}
        }
        // Any other folder is the reporter's clone.
        let is_made =
            |folder: &&str| lines.iter().any(|line| line.input.contains("mkdir") && line.input.contains(folder));
        state.extend(folder.filter(is_made).map(|folder| format!("cd {folder} && ")));
    }
    lines
}
