//! The TypeScript playground, and a reporter's own Node project.

use percent_encoding::percent_decode_str;
use url::Url;

use super::package::Package;
use crate::config::quote;
use crate::language::linked::{Dependent, Playground, programs};
use crate::language::{Files, TextFile};

/// What it unpacks to can grow with the square of its length.
const MAX_PACKED_CHARS: usize = 16 << 10;
const TELLING_SCRIPTS: [&str; 3] = ["repro", "reproduce", "bug"];
const USUAL_SCRIPTS: [&str; 4] = ["start", "test", "build", "lint"];

pub fn playground(address: &Url) -> Option<Playground> {
    let is_it = address.host_str()?.trim_start_matches("www.") == "typescriptlang.org";
    let fragment = address.fragment().filter(|_| is_it && address.path().contains("/play"))?;
    let fragment = percent_decode_str(fragment).decode_utf8_lossy();
    let text = match (fragment.strip_prefix("src="), fragment.strip_prefix("code/")) {
        (Some(plain), _) => Some(plain.to_owned()),
        (_, Some(packed)) if packed.len() > MAX_PACKED_CHARS => {
            return Some(Playground::Unreadable("its code is longer than 16 KiB when packed"));
        }
        (_, packed) => {
            lz_str::decompress_from_encoded_uri_component(packed?).map(|text| String::from_utf16_lossy(&text))
        }
    };
    let suffix = address.query_pairs().find(|(key, value)| key == "filetype" && ["js", "tsx"].contains(&&**value));
    let path = format!("playground.{}", suffix.as_ref().map_or("ts", |(_, value)| value));
    let file = text.filter(|text| !text.is_empty()).map(|text| Playground::Inline(TextFile { path, text }));
    Some(file.unwrap_or(Playground::Unreadable("its code is cut short")))
}

/// The checkout's `node_modules` binds the project's names to the checkout, and holds the report's packages.
pub fn dependent(linked: &dyn Files, folder: &str) -> Dependent {
    let package = Package::read(linked, "");
    let spec = |name: &str| {
        let range = ["dependencies", "devDependencies"].iter().find_map(|kind| package.manifest[kind][name].as_str());
        let range = range.filter(|range| pattern!(r"^[\^~]?\d[\w.+-]*$").is_match(range));
        range.map_or(name.into(), |range| format!("{name}@{range}"))
    };
    // `npm init` writes a test script that only fails.
    let is_there = |name: &&str| package.script(name).is_some_and(|line| !line.contains("no test specified"));
    let scripts =
        |names: &[&str]| names.iter().copied().filter(is_there).map(|name| format!("npm run {name}")).collect();
    let files = programs(linked, &["js", "mjs", "cjs"]).into_iter().map(|path| format!("node {}", quote(path)));
    let choices: [Vec<String>; 3] = [scripts(&TELLING_SCRIPTS), scripts(&USUAL_SCRIPTS), files.collect()];
    let names = package.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
    let tools = ["yarn run", "pnpm run", "yarn", "pnpm"];
    Dependent {
        binding: vec![format!(r#"ln -s "$PWD/node_modules" {folder}/node_modules"#)],
        packages: package.dependencies().map(spec).collect(),
        entries: choices.into_iter().find(|lines| !lines.is_empty()).unwrap_or_default(),
        synonyms: names
            .flat_map(|name| tools.map(|tool| (format!("{tool} {name}"), format!("npm run {} --", quote(name)))))
            .collect(),
        ..Dependent::default()
    }
}
