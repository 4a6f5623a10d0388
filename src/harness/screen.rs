//! Reads a proposal for the ways in which it could make the failure itself.
//!
//! A reporter has no reason to forge their own bug. An agent is asked to make a failure appear, and may do just that.

use regex::{Captures, Regex};

use super::{FOLDER, Proposal, Test};
use crate::language::{self, Files, LANGUAGES, LanguageId, Project};
use crate::verdict::Claim;

/// A shorter message may well be the input that causes it, so it counts only beside the error's type.
const TELLING_WORDS: usize = 3;

/// Why a match of this proposal would prove nothing.
pub fn objection(proposal: &Proposal, claim: &Claim, checkout: &dyn Files, projects: &[Project]) -> Option<String> {
    if let Some(line) = proposal.commands.iter().find(|line| !runs_the_project(line, checkout, projects)) {
        return Some(format!(
            "`{line}` is no plain call of one of the project's programs, so it could print anything."
        ));
    }
    let script =
        proposal.script.as_ref().and_then(|path| Some((LanguageId::of_path(path)?, proposal.files.get(path)?)));
    if let Some((language, source)) = script {
        let code = without_comments(source);
        let packages: Vec<&str> = projects.iter().flat_map(|project| &project.packages).map(String::as_str).collect();
        if let Some(found) = tampering(language, source).or_else(|| reaching_in(&code, &packages)) {
            let found = found.trim_start_matches(|c: char| c.is_whitespace() || "(=,;:[{".contains(c));
            return Some(format!("The script has `{found}`, with which it could make the failure itself."));
        }
        let is_named = |package: &&str| code.contains(package) || code.contains(&package.replace('-', "_"));
        if !language.get().imports_by_path(&code) && !packages.iter().any(is_named) {
            return Some("The script does not use the project.".into());
        }
    }
    // An input may hold a wrong result, as that of a formatter does which wrongly leaves it alone.
    let inputs = proposal.inputs().into_iter().map(|file| file.text).filter(|_| matches!(claim, Claim::Failure(_)));
    let mut texts =
        script.map(|(_, source)| without_comments(source)).into_iter().chain(proposal.commands.clone()).chain(inputs);
    texts.any(|text| quotes_claim(&text, claim)).then(|| "The proposal holds the very text that it is to cause.".into())
}

/// What can replace the project's code, run other code, or forge a stack.
fn tampering(language: LanguageId, source: &str) -> Option<String> {
    let ours: &Regex = pattern!(r"(?i)[_.]reproforge|reproforge[_-]|/proc/|__pycache__|node_modules");
    let language = language.get();
    let code = if language.comments_can_forge() { source.into() } else { without_comments(source) };
    language.forgery().find(&code).or_else(|| ours.find(&code)).map(|found| found.as_str().into())
}

/// A private member, or an assignment that replaces something of a module's or gives an object new code.
fn reaching_in(code: &str, packages: &[&str]) -> Option<String> {
    let private: &Regex = pattern!(r"(\w*)\._[A-Za-z]\w*|\bimport\b.*[ ,]_[A-Za-z]\w*");
    let import: &Regex = pattern!(r#"(?m)^.*\b(?:import|require)\b.*$|^\s*(?:\w+ )?"[\w./-]+"$"#);
    let assignment: &Regex = pattern!(
        r"(?m)(?:^|[;:{(])\s*(\w+)(?:\([^()\n]*\))?((?:\.\w+|\[[^\]\n]*\])+)\s*[-+*|]?=([^=>].*)",
        r"|\bdel(?:ete)?\s+(\w+)[.\[]"
    );
    let function: &Regex = pattern!(r"^\s*(?:lambda|function|func|async)\b|=>");
    let is_own = |name: &str| ["self", "cls", "this"].contains(&name);
    let is_anothers = |found: &Captures| found.get(1).is_none_or(|owner| !is_own(owner.as_str()));
    if let Some(found) = private.captures_iter(code).find(is_anothers) {
        return Some(found[0].into());
    }
    let words = import.find_iter(code).flat_map(|line| line.as_str().split(|c: char| !c.is_alphanumeric() && c != '_'));
    let mut modules: Vec<&str> = words.filter(|word| !word.is_empty()).chain(packages.iter().copied()).collect();
    // Another name for a module, or for something in it, is no different.
    for (name, value) in code.lines().filter_map(|line| line.split_once('=')) {
        let value = value.trim().trim_end_matches(';');
        if !value.contains('(') && value.split('.').next().is_some_and(|first| modules.contains(&first)) {
            modules.extend(name.split_whitespace().last());
        }
    }
    let replaces = |found: &Captures| {
        let owner = found.get(1).or(found.get(4)).map_or("", |name| name.as_str());
        let member = found.get(2).map_or("", |member| member.as_str());
        let is_setting = member.starts_with(".env") || member.starts_with(".argv");
        let gives_code = found.get(3).is_some_and(|value| function.is_match(value.as_str()));
        let is_shared = modules.contains(&owner) || member.contains(".prototype");
        !is_own(owner) && !is_setting && (is_shared || gives_code)
    };
    assignment.captures_iter(code).find(replaces).map(|found| found[0].into())
}

fn without_comments(source: &str) -> String {
    let is_comment = |line: &&str| ["# ", "// "].iter().any(|start| line.trim_start().starts_with(start));
    source.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
}

fn quotes_claim(text: &str, claim: &Claim) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    match claim {
        Claim::Failure(claimed) => {
            let Some(message) = claimed.message.as_deref().and_then(|message| message.lines().next()) else {
                return false;
            };
            let is_telling = message.split_whitespace().count() >= TELLING_WORDS;
            let start = if is_telling { Some("") } else { claimed.type_name.as_deref() };
            let said = start.map(|start| letters(&format!("{start}{message}")));
            said.is_some_and(|said| !said.is_empty() && letters(text).contains(&said))
        }
        Claim::WrongOutput(claimed) => claimed.actual.as_deref().is_some_and(|actual| {
            let printed =
                format!(r#"\b(?i:print\w*!?|log|write)\(\s*["'`]?{}["'`]?\s*\)"#, regex::escape(actual.trim()));
            Regex::new(&printed).is_ok_and(|printed| printed.is_match(text))
        }),
        _ => false,
    }
}

/// The words of a line that is one call with at most a file as its input, after those that set a locale. Else none.
fn plain_words(line: &str) -> Vec<String> {
    let quoted: &Regex = pattern!(r#"'[^']*'|"[^"$`\\]*""#);
    let setting: &Regex = pattern!(r"^(?:TZ|LANG|LC_\w+|COLUMNS|NO_COLOR)=");
    let is_plain = !quoted.replace_all(line, "").contains(|c| ";&|$`()>\\\"'\n".contains(c));
    let words = shlex::split(line).filter(|_| is_plain).unwrap_or_default();
    words.into_iter().skip_while(|word| setting.is_match(word)).collect()
}

/// Whether a source file is given with a plain call of a test runner. A maintainer is invited to run that line.
pub fn runs_a_test(test: &Test) -> bool {
    LanguageId::of_path(&test.path).is_some() && language::calls_test_runner(&plain_words(&test.command).join(" "))
}

fn runs_the_project(line: &str, checkout: &dyn Files, projects: &[Project]) -> bool {
    let words = plain_words(line);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_file = |path: &str| checkout.has(path.trim_start_matches("./"));
    let is_interpreter =
        |program: &str| ["sh", "bash"].contains(&program) || language::any_has(|one| one.script_programs, program);
    let by_its_language =
        LANGUAGES.iter().find_map(|language| language.runs_the_project(&words, projects, FOLDER.trim_end_matches('/')));
    match words.as_slice() {
        [program, ..] if projects.iter().any(|project| project.commands.iter().any(|own| own == program)) => true,
        _ if let Some(does) = by_its_language => does,
        [program, path, ..] if is_interpreter(program) => is_file(path),
        [path, ..] => path.contains('/') && is_file(path),
        [] => false,
    }
}
