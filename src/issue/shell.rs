//! Shell transcripts: their commands, and what each is for.

use super::checkout::Checkout;
use super::installs;
use super::transcript::Exchange;

const PROMPT: &str = r"^(?:\([\w.-]+\) +)?(?:[\w.-]+@[\w.-]+[^$#%\n]*[$#%] |[\w.-]+:[\w~/.-]+(?: [\w.-]+)?\$ |\[[^\]]+\] ?[$#] |(?:PS )?[A-Z]:\\[^>]*> ?|~\S* > |(?:~\S* ?)?[$%❯➜λ] +|> ?)";

const VARIABLES: &str = r#"(?:\w+=(?:'[^']*'|"[^"]*"|\S*) +)*"#;
const MAX_PIPES: usize = 10;

/// The commands of a block, or none if it holds something else.
pub fn parse(text: &str, tag: &str, checkout: &Checkout) -> Vec<Exchange> {
    let prompt = pattern!(PROMPT);
    let is_tagged = matches!(tag, "sh" | "bash" | "zsh" | "shell" | "console" | "shell-session" | "cmd" | "powershell");
    let is_command = |line: &str| is_known_command(line, checkout);
    let first = text.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
    let first_prompt =
        prompt.find(first).filter(|found| found.as_str().trim() != ">" || is_command(&first[found.end()..]));
    if first_prompt.is_none() && !(is_command(first) && (is_tagged || !super::code::looks_like_code(text))) {
        return Vec::new();
    }
    let uses_angle = first_prompt.is_some_and(|found| found.as_str().trim() == ">");
    let mut all: Vec<Exchange> = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let typed = match first_prompt {
            Some(_) => prompt.find(line).filter(|p| uses_angle || p.as_str().trim() != ">").map(|p| &line[p.end()..]),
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
        for next in std::iter::from_fn(|| lines.next()).take(if is_open { 200 } else { 0 }) {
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
            all.push(Exchange { input, output: String::new() });
        }
    }
    all.iter_mut().for_each(|exchange| exchange.output.truncate(exchange.output.trim_end().len()));
    all
}

fn is_known_command(line: &str, checkout: &Checkout) -> bool {
    let common = pattern!(
        r"^(?:[A-Z_]+=\S+ +)*(?:(?:python[\d.]*|py|pip[\d.x]*|uvx?|poetry|conda|node|np[mx]|yarn|pnpm|cargo|git|cat|echo|printf|cd|mkdir",
        r"|touch|export|source|curl|sudo|bash|sh|ls|rm|cp) +[^=:(\s]|go (?:run|test|build|get|install|mod|version|env)\b|(?:pytest|make|tox)(?: [^=]|$)|\./\w)"
    );
    let mut words = line.split_whitespace();
    let is_own = words.next().is_some_and(|word| checkout.is_named(word) && !word.starts_with(char::is_uppercase));
    common.is_match(line)
        || (is_own && words.next().is_none_or(|next| !pattern!(r"^(?:=|:=|v?\d+\.\d|version)").is_match(next)))
}

pub fn words(command: &str) -> Vec<String> {
    shlex::split(command.lines().next().unwrap_or_default().trim_end_matches('\\')).unwrap_or_default()
}

/// A line that prepares or describes the reporter's machine. The sandbox has its own set-up.
pub fn is_preparation(command: &str) -> bool {
    installs::is_install(command)
        || pattern!(
            r"^(?:sudo|git (?:clone|checkout|pull|log|rev-parse)|source|\.|which|uname|lsb_release|conda|virtualenv|pyenv|nvm|rustup|docker",
            r"|apt(?:-get)?|brew|pwd|ls|tree|clear|pip[\d.]*|go (?:version|env|mod)|cargo (?:new|init)|npm (?:init|ls|list))(?: |$)",
            r"| -m (?:venv|pip)\b|^\S+(?: -m \S+)? +(?:--version|-V|-v)$"
        )
        .is_match(command)
}

/// The file that a command such as `python bug.py` runs; empty for `cargo run` and its like.
pub fn script_of(command: &str) -> Option<&str> {
    script_in_pipeline(command).map(|(_, script)| script)
}

/// The same, and where in a pipeline the command that runs it starts.
pub fn script_in_pipeline(command: &str) -> Option<(usize, &str)> {
    let pipes = command.lines().next()?.match_indices('|').take(MAX_PIPES);
    let starts = pipes.map(|(at, _)| command.len() - command[at + 1..].trim_start().len());
    [0].into_iter().chain(starts).find_map(|at| Some((at, script_at_start(&command[at..])?)))
}

fn script_at_start(command: &str) -> Option<&str> {
    let script = pattern!(
        "^",
        VARIABLES,
        r"(?:\S*python[\d.]*|py|node|(?:npx )?(?:ts-node|tsx)|go run|pytest)(?: +-[\w-]+)* +(\S+\.(?:py|[cm]?[jt]sx?|go))\b"
    );
    let whole_program = pattern!("^", VARIABLES, r"(?:cargo (?:\+\S+ )?(?:run|r)(?: +--?\w+)*|go run \./?)$");
    script
        .captures(command)
        .and_then(|found| found.get(1))
        .map(|file| file.as_str())
        .or(whole_program.is_match(command).then_some(""))
}

/// The language and code of `python -c CODE` or `node -e CODE`.
pub fn inline_program(command: &str) -> Option<(&'static str, String)> {
    let has_flag = [" -c", " -e", " -p"].iter().any(|flag| command.contains(flag));
    match has_flag.then(|| shlex::split(command))??.as_slice() {
        [python, flag, code] if python.starts_with("python") && flag == "-c" => Some(("python", code.clone())),
        [node, flag, code] if node == "node" && flag == "-e" => Some(("javascript", code.clone())),
        [node, flag, code] if node == "node" && flag == "-p" => Some(("javascript", code.clone())),
        _ => None,
    }
}

/// Whether a command runs the project: one of its commands, modules, scripts or tests.
pub fn runs_project(command: &str, checkout: &Checkout) -> bool {
    let launcher = pattern!(
        r"(?:^|[|;&] *)(?:\w+=\S+ +)*(?:time |npx |\S+ run |\S*python[\d.]* +(?:-m +)?|node +|(?:ba)?sh +)?([^\s|;&]+)"
    );
    let is_own = |program: &str| {
        let name = program.rsplit('/').next().unwrap_or(program);
        checkout.has(program)
            || checkout.is_named(name)
            || name.split('.').next().is_some_and(|top| checkout.is_named(top))
    };
    let is_chore = pattern!(r"^(?:cat|echo|printf|cd|mkdir|touch|export|rm|cp|diff)\b[^|]*$").is_match(command);
    let is_runner = pattern!(
        r"^(?:cargo (?:run|test)|go (?:run|test)|(?:python[\d.]* -m )?(?:pytest|unittest)|(?:npm|yarn|pnpm) (?:run|test)|make)\b"
    );
    !is_chore
        && (!checkout.is_known()
            || is_runner.is_match(command)
            || launcher.captures_iter(command).any(|found| is_own(&found[1]))
            || (command.contains("<<") && checkout.is_named_in(command)))
}

/// Each line runs in a shell of its own, so `cd` and `export` are carried to the lines after them.
pub fn standalone_lines(commands: &[&Exchange]) -> Vec<String> {
    let mut state = String::new();
    let mut lines: Vec<String> = Vec::new();
    for command in commands.iter().map(|exchange| exchange.input.as_str()) {
        match command.strip_prefix("cd ").filter(|folder| !folder.contains(['&', ';'])) {
            Some(folder) if !lines.iter().any(|line| line.contains("mkdir") && line.contains(folder)) => {}
            Some(_) => state.extend([command, " && "]),
            None if command.starts_with("export ") => state.extend([command, " && "]),
            None => {
                lines.push(format!("{state}{}", pattern!(r"^(?:poetry|uv|pipenv|pdm|hatch) run ").replace(command, "")))
            }
        }
    }
    lines
}
