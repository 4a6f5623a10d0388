//! Holds the manual to the code. `UPDATE_SCHEMAS=1 cargo test manual` writes its generated tables anew.

use std::path::{Path, PathBuf};

use clap::Args;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;

use crate::config::Config;
use crate::request::RunOptions;

const MARK: &str = "<!-- generated -->\n";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = ignore::Walk::new(root().join("docs")).map(|entry| entry.unwrap().into_path());
    let paths = docs.chain(["README.md", "CONTRIBUTING.md", "SECURITY.md"].map(|name| root().join(name)));
    let pages = paths.filter(|path| path.extension() == Some("md".as_ref()));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn table(heads: [&str; 2], rows: impl IntoIterator<Item = (String, String)>) -> String {
    let row = |(name, meaning): (String, String)| {
        let meaning = meaning.split_whitespace().collect::<Vec<_>>().join(" ").replace('*', r"\*");
        format!("| `{name}` | {} |\n", meaning.trim_end_matches('.')).replace(r"`\*", "`*")
    };
    format!("| {} | {} |\n|---|---|\n{}", heads[0], heads[1], rows.into_iter().map(row).collect::<String>())
}

/// Each table stands between two marks.
fn assert_generated(page: &str, tables: &[String]) {
    let path = root().join("docs").join(page);
    let text = std::fs::read_to_string(&path).unwrap();
    let mut parts: Vec<&str> = text.split(MARK).collect();
    assert_eq!(parts.len(), tables.len() * 2 + 1, "{page} has other marks than tables");
    let spaced: Vec<String> = tables.iter().map(|table| format!("\n{table}\n")).collect();
    parts.iter_mut().skip(1).step_by(2).zip(&spaced).for_each(|(part, table)| *part = table);
    match std::env::var_os("UPDATE_SCHEMAS") {
        Some(_) => std::fs::write(&path, parts.join(MARK)).unwrap(),
        None => assert!(text == parts.join(MARK), "{page} is stale: run UPDATE_SCHEMAS=1 cargo test manual"),
    }
}

fn spelling(argument: &clap::Arg) -> String {
    let names = argument.get_value_names().map(|names| names[0].to_string());
    let value = names.unwrap_or_else(|| argument.get_id().as_str().to_uppercase());
    match argument.get_long() {
        Some(long) if argument.is_require_equals_set() => format!("--{long}[={value}]"),
        Some(long) if argument.get_action().takes_values() => format!("--{long} {value}"),
        Some(long) => format!("--{long}"),
        None if argument.is_required_set() => value,
        None => format!("[{value}]"),
    }
}

fn flags(command: &clap::Command) -> impl Iterator<Item = &clap::Arg> {
    command.get_arguments().filter(|argument| !argument.is_hide_set() && !argument.is_positional())
}

fn help(argument: &clap::Arg) -> String {
    argument.get_help().map(ToString::to_string).unwrap_or_default()
}

#[test]
fn the_commands_and_flags_are_those_of_the_binary() {
    let (all, shared) = (crate::cli::command(), RunOptions::augment_args(clap::Command::new("")));
    let usage = |command: &clap::Command| {
        let words = [command.get_name().to_owned()].into_iter().chain(command.get_positionals().map(spelling));
        (words.collect::<Vec<_>>().join(" "), command.get_about().unwrap().to_string())
    };
    let is_own = |flag: &&clap::Arg| flags(&shared).all(|other| other.get_help() != flag.get_help());
    let own = all.get_subcommands().flat_map(|command| {
        flags(command).filter(is_own).map(|flag| (format!("{} {}", command.get_name(), spelling(flag)), help(flag)))
    });
    let tables = [
        table(["Command", "Does"], all.get_subcommands().map(usage)),
        table(["Option", "Meaning"], flags(&shared).map(|flag| (spelling(flag), help(flag)))),
        table(["Option", "Meaning"], own),
    ];
    assert_generated("commands.md", &tables);
}

#[test]
fn the_inputs_and_outputs_are_those_of_the_action() {
    let action: Value = serde_yaml::from_str(include_str!("../action.yml")).unwrap();
    let shared = RunOptions::augment_args(clap::Command::new(""));
    let rows = |key: &str| {
        let all = action[key].as_object().unwrap().iter();
        let own = all.filter(|(name, _)| flags(&shared).all(|flag| flag.get_long() != Some(name)));
        own.map(|(name, about)| (name.clone(), about["description"].as_str().unwrap().into())).collect::<Vec<_>>()
    };
    let tables = [table(["Input", "Meaning"], rows("inputs")), table(["Output", "Meaning"], rows("outputs"))];
    assert_generated("action.md", &tables);
}

/// Each key below `node`, by its whole path.
fn keys(schema: &Value, node: &Value, path: &str) -> Vec<(String, String)> {
    let choices = ["allOf", "anyOf"].iter().flat_map(|key| node[key].as_array().into_iter().flatten());
    let named = [node].into_iter().chain(choices).find_map(|one| schema.pointer(&one["$ref"].as_str()?[1..]));
    let inner = named.unwrap_or(node);
    let about = node["description"].as_str().or(inner["description"].as_str());
    let mut rows: Vec<_> =
        about.filter(|_| !path.is_empty()).map(|about| (path[1..].into(), about.into())).into_iter().collect();
    for (key, below) in inner["properties"].as_object().into_iter().flatten() {
        let found = keys(schema, below, &format!("{path}.{key}"));
        assert!(!found.is_empty(), "{path}.{key} has no description");
        rows.extend(found);
    }
    if inner["additionalProperties"]["$ref"].is_string() {
        rows.extend(keys(schema, &inner["additionalProperties"], &format!("{path}.NAME")).into_iter().skip(1));
    }
    rows
}

#[test]
fn the_configuration_keys_are_those_of_the_parser() {
    let schema = schemars::schema_for!(Config).to_value();
    assert_generated("configuration.md", &[table(["Key", "Meaning"], keys(&schema, &schema, ""))]);
}

#[test]
fn every_command_line_is_one_that_the_binary_takes() {
    for (path, text) in pages() {
        for found in pattern!(r"(?m)^(?:\$ | {4})?(?:\w+=\S+ )*(reproforge .*)").captures_iter(&text) {
            let words = shlex::split(&pattern!(r"\$\{\w+:-(.*?)\}").replace_all(&found[1], "$1"))
                .unwrap()
                .into_iter()
                .take_while(|word| word != ">");
            let parsed = crate::cli::command().try_get_matches_from(words);
            assert!(parsed.is_ok(), "{}: {}: {}", path.display(), &found[1], parsed.unwrap_err());
        }
    }
}

/// As GitHub makes them.
fn anchors(text: &str) -> Vec<String> {
    let (mut all, mut is_heading) = (Vec::<String>::new(), false);
    for event in Parser::new(text) {
        match (event, all.last_mut()) {
            (Event::Start(Tag::Heading { .. }), _) => {
                all.push(String::new());
                is_heading = true;
            }
            (Event::End(TagEnd::Heading(_)), _) => is_heading = false,
            (Event::Text(words) | Event::Code(words), Some(open)) if is_heading => {
                *open += &pattern!(r"[^\w -]").replace_all(&words.to_lowercase(), "").replace(' ', "-");
            }
            _ => {}
        }
    }
    all
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_is_linked() {
    let (mut broken, mut reached) = (Vec::new(), Vec::new());
    for (path, text) in pages() {
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || anchors(&std::fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            if !file.contains("://") && !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {dest_url}", path.display()));
            }
            reached.extend(target.canonicalize().ok().filter(|_| !file.is_empty()));
        }
    }
    let alone = pages().into_iter().filter(|(path, _)| !reached.contains(path) && !path.ends_with("README.md"));
    broken.extend(alone.map(|(path, _)| format!("nothing links to {}", path.display())));
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}
