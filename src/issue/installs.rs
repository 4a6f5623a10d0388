//! What a report asks to have installed. Only names and versions are taken: never an option, a path or an address.

use super::checkout::Checkout;
use super::document::Document;
use crate::language::Installs;

const MAX_NAMES: usize = 20;
const INSTALLER: &str =
    r"\b(?:pip[\d.x]* install|(?:poetry|uv|pdm|cargo|yarn|pnpm) add|(?:npm|pnpm) (?:install|i|add)|go get)\b";

pub fn is_install(command: &str) -> bool {
    pattern!(INSTALLER, r"|^(?:(?:poetry|yarn|cargo|go) install|npm ci|uv sync|yarn$)|setup\.py (?:install|develop)")
        .is_match(command)
}

pub fn read(document: &Document, checkout: &Checkout) -> Installs {
    let mut installs = Installs::default();
    let in_blocks = document.blocks.iter().flat_map(|block| block.text.lines());
    let in_prose = document.lines.iter().flat_map(|line| line.text.split('`').skip(1).step_by(2));
    for line in in_blocks.chain(in_prose) {
        // Only where it is typed as a command: error messages advise installing things too.
        let typed = pattern!(r"(?:^|[$%>!❯] ?|&& )(?:sudo |uv |\S*python[\d.]* -m |\S*/)?", INSTALLER, r"([^&|;#]*)");
        if [" install", " add", "npm i", "go get"].iter().any(|verb| line.contains(verb)) {
            typed.captures_iter(line).for_each(|found| add_arguments(&found[1], checkout, &mut installs));
        }
        if !line.split(['[', '=']).next().is_some_and(|name| checkout.is_named(name.trim_end())) {
            continue;
        }
        let dependency = pattern!(r"^([\w-]+) *= *\{.*features *= *\[([^\]]*)\]").captures(line);
        let requirement = || pattern!(r"^([\w.-]+)\[([\w, -]+)\](?:[=<>~]=.*)?$").captures(line);
        if let Some(found) = dependency.or_else(requirement) {
            add_extras(&found[2], &mut installs);
        }
    }
    installs
}

fn add_arguments(arguments: &str, checkout: &Checkout, installs: &mut Installs) {
    let requirement = pattern!(r"^(\.|@?[A-Za-z][\w./-]*)(?:\[([\w, -]+)\])?((?:[=<>~!]=|[<>@])[\w.*^~,<>=!+-]+)?$");
    let mut words = shlex::split(arguments).unwrap_or_default().into_iter();
    let mut follows_project = false;
    while let Some(word) = words.next() {
        if matches!(word.as_str(), "--features" | "-F") {
            words.next().filter(|_| follows_project).iter().for_each(|features| add_extras(features, installs));
        } else if pattern!(
            r"^(?:-[rcift]|--(?:\S*url|requirement|constraint|target|registry|prefix|git|path|no-binary))$"
        )
        .is_match(&word)
        {
            words.next();
        } else if let Some(found) = requirement.captures(&word) {
            let name = &found[1];
            let in_project =
                checkout.names().iter().any(|own| name.strip_prefix(own).is_some_and(|rest| rest.starts_with('/')));
            follows_project = name == "." || in_project || checkout.is_named(name);
            let is_file =
                pattern!(r"\.\.|\.(?:whl|zip|gz|tgz|txt)$|^[^@.]*/|^(?:pip|setuptools|wheel)$").is_match(name);
            if follows_project {
                add_extras(found.get(2).map_or("", |extras| extras.as_str()), installs);
            } else if !is_file {
                add(&mut installs.packages, &word);
            }
        }
    }
}

fn add_extras(list: &str, installs: &mut Installs) {
    pattern!(r"\w[\w-]*").find_iter(list).for_each(|extra| add(&mut installs.extras, extra.as_str()));
}

fn add(names: &mut Vec<String>, name: &str) {
    if names.len() < MAX_NAMES && !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
}
