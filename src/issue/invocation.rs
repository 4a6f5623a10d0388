//! What a command gives to the script that it runs: arguments, variables and standard input.

use super::shell;
use crate::config::quote;
use crate::language::Surroundings;

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub surroundings: Surroundings,
    /// It gives more than this, which cannot be given here.
    pub is_partial: bool,
}

/// `exports` are the `export` commands before it.
pub fn read(command: &str, script: &str, exports: &[&str]) -> Invocation {
    let start = shell::script_of(command).map_or(0, |(start, _)| start);
    let (feeder, own) = (command[..start].trim_end_matches([' ', '|']), &command[start..]);
    let feeder = if feeder.ends_with(['&', ';']) { "" } else { feeder };
    let words = shell::words(own);
    let after = || words.iter().skip_while(|word| *word != script).skip(1).cloned();
    let arguments = after().take_while(|word| !pattern!(r"^(?:\d?>|[<|&;])").is_match(word)).collect();
    let mut invocation = Invocation { arguments, ..Invocation::default() };

    let exported = exports.iter().flat_map(|export| shell::words(export).into_iter().skip(1));
    for assignment in exported.chain(words.iter().take_while(|word| word.contains('=')).cloned()) {
        let (name, value) = assignment.split_once('=').unwrap_or((&assignment, "$"));
        invocation.set(name, value);
    }
    if !feeder.is_empty() || words.iter().any(|word| word.starts_with('<')) {
        invocation.surroundings.stdin_from = if feeder.is_empty() { redirected(own) } else { piped(feeder) };
        invocation.is_partial |= invocation.surroundings.stdin_from.is_none();
    }
    invocation
}

impl Invocation {
    fn set(&mut self, name: &str, value: &str) {
        if matches!(name, "RUST_BACKTRACE" | "PYTHONPATH" | "PATH") {
            return;
        }
        // These steer a build or our driver, or tell of the reporter's machine.
        let is_ours = pattern!(
            r"^(?:REPROFORGE|LD_|CARGO|CGO_|NODE_(?:PATH|OPTIONS)$|RUSTFLAGS$|GO(?:OS|ARCH|FLAGS|PATH)$|HOME$)"
        );
        let is_local = value.contains(['$', '`']) || value.starts_with(['/', '~']);
        let is_given = pattern!(r"^[A-Za-z_]\w*$").is_match(name) && !is_ours.is_match(name) && !is_local;
        let needs_locale = (name == "LANG" || name.starts_with("LC_")) && !matches!(value, "C" | "POSIX" | "C.UTF-8");
        self.is_partial |= !is_given || needs_locale;
        self.surroundings.variables.extend(is_given.then(|| (name.into(), value.into())));
    }
}

/// `echo` differs between shells, so it becomes `printf`.
fn piped(feeder: &str) -> Option<String> {
    let is_literal = !pattern!(r"'[^']*'").replace_all(feeder, "").contains(['$', '`']);
    let is_simple = !pattern!(r#"'[^']*'|"[^"]*""#).replace_all(feeder, "").contains(['|', ';', '&', '<', '>', '*']);
    let words = shlex::split(feeder).filter(|_| is_literal && is_simple)?;
    let (program, rest) = words.split_first()?;
    match program.as_str() {
        "printf" | "cat" | "seq" => Some(feeder.into()),
        "echo" => {
            let (flags, text) =
                rest.split_at(rest.iter().take_while(|word| pattern!("^-[ne]+$").is_match(word)).count());
            let has = |flag: char| flags.iter().any(|word| word.contains(flag));
            let form = [if has('e') { "%b" } else { "%s" }, if has('n') { "" } else { r"\n" }].concat();
            Some(format!("printf '{form}' {}", quote(&text.join(" "))))
        }
        _ => None,
    }
}

/// The input of `< file`, `<<< text` or a here-document.
fn redirected(command: &str) -> Option<String> {
    let found = pattern!(r#"(?m)\A.*? (<{1,3}) *('[^']*'|"[^"]*"|[\w./-]+)(?: |$)"#).captures(command)?;
    match &found[1] {
        "<" => piped(&format!("cat {}", &found[2])),
        "<<<" => piped(&format!("echo {}", &found[2])),
        _ => {
            let (text, _end) = command.split_once('\n')?.1.rsplit_once('\n')?;
            let is_literal = found[2].starts_with(['\'', '"']) || !text.contains(['$', '`', '\\']);
            is_literal.then(|| format!(r"printf '%s\n' {}", quote(text)))
        }
    }
}
