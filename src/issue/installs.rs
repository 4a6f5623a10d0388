//! What a report asks to have installed. Only names and versions are taken: never an option, a path or an address.

use super::codebase::Codebase;
use super::document::Document;
use crate::config::quote;
use crate::language::{Installs, any_has, any_of};

const MAX_NAMES: usize = 20;

pub fn is_install(command: &str) -> bool {
    pattern!(&installer(), "|", &any_of(|one| one.mentions.other_installs)).is_match(command)
}

fn installer() -> String {
    format!(r"\b{}\b", any_of(|one| one.mentions.installers))
}

/// `packages` are those of a linked project.
pub fn read(document: &Document, packages: &[String], codebase: &Codebase) -> Installs {
    let mut installs = Installs::default();
    let in_blocks = document.blocks.iter().flat_map(|block| block.text.lines());
    let in_prose = document.lines.iter().flat_map(|line| line.text.split('`').skip(1).step_by(2));
    // Output is often pasted with no fence.
    let unfenced = document.lines.iter().map(|line| line.raw.as_str());
    for line in in_blocks.clone().chain(unfenced) {
        for extra in codebase.own_languages().flat_map(|language| language.notation().extras_in(line)) {
            add(&mut installs.extras, &extra);
        }
    }
    for line in in_blocks.chain(in_prose) {
        // Only where it is typed as a command: error messages advise installing things too.
        let typed = pattern!(
            r"(?:^|[$%>!❯] ?|&& )(?:sudo |",
            &any_of(|one| one.mentions.installer_launchers),
            r"|\S*/)?",
            &installer(),
            r"([^&|;#]*)"
        );
        if pattern!(&any_of(|one| one.mentions.installers)).is_match(line) {
            typed.captures_iter(line).for_each(|found| add_arguments(&found[1], codebase, &mut installs));
        }
        if !line.split(['[', '=']).next().is_some_and(|name| codebase.is_named(name.trim_end())) {
            continue;
        }
        let found = pattern!(&any_of(|one| one.mentions.extras_lines)).captures(line);
        if let Some(list) = found.and_then(|found| found.iter().skip(1).flatten().next()) {
            add_extras(list.as_str(), &mut installs);
        }
    }
    packages.iter().for_each(|package| add_arguments(&quote(package), codebase, &mut installs));
    installs
}

fn add_arguments(arguments: &str, codebase: &Codebase, installs: &mut Installs) {
    let requirement = pattern!(r"^(\.|@?[A-Za-z][\w./-]*)(?:\[([\w, -]+)\])?((?:[=<>~!]=|[<>@])[\w.*^~,<>=!+-]+)?$");
    let mut words = shlex::split(arguments).unwrap_or_default().into_iter();
    let mut follows_project = false;
    while let Some(word) = words.next() {
        if any_has(|one| one.mentions.extras_options, &word) {
            words.next().filter(|_| follows_project).iter().for_each(|features| add_extras(features, installs));
        } else if pattern!("^", &any_of(|one| one.mentions.valued_options), "$").is_match(&word) {
            words.next();
        } else if let Some(found) = requirement.captures(&word) {
            let name = &found[1];
            let in_project =
                codebase.names().iter().any(|own| name.strip_prefix(own).is_some_and(|rest| rest.starts_with('/')));
            follows_project = name == "." || in_project || codebase.is_named(name);
            let is_file = pattern!(r"\.\.|^[^@.]*/|", &any_of(|one| one.mentions.non_packages)).is_match(name);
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
