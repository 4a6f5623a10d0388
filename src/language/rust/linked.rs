//! The Rust playground, and a reporter's own crate.

use toml::{Table, Value};
use url::Url;

use super::manifest::Crates;
use crate::config::quote;
use crate::language::linked::{Dependent, Playground};
use crate::language::{Files, TextFile};

/// Stands for the checkout's path, which is another in a kit's clone.
const CHECKOUT: &str = "@CHECKOUT@";

pub fn playground(address: &Url) -> Option<Playground> {
    let mut pairs = address.query_pairs().filter(|_| address.host_str() == Some("play.rust-lang.org"));
    pairs.find_map(|(key, value)| match &*key {
        "gist" => Some(Playground::Gist(value.into())),
        "code" => Some(Playground::Inline(TextFile { path: "playground.rs".into(), text: value.into() })),
        _ => None,
    })
}

pub fn dependent(linked: &dyn Files, checkout: &dyn Files, folder: &str) -> Dependent {
    let (crates, mut dependent) = (Crates::read(checkout), Dependent::default());
    for path in linked.paths().iter().filter(|path| path.rsplit('/').next() == Some("Cargo.toml")) {
        let Some(mut manifest) = linked.read(path).and_then(|text| text.parse::<Table>().ok()) else { continue };
        manifest.retain(|key, _| !["patch", "replace"].contains(&key));
        rebind(&mut manifest, &crates, &mut dependent.packages);
        if path == "Cargo.toml" {
            // Another crate that depends on a release of the project gets the checkout too.
            let own = crates.libraries().map(|(_, owner)| (owner.name.clone(), local(&owner.folder).into()));
            manifest
                .insert("patch".into(), Table::from_iter([("crates-io".into(), Table::from_iter(own).into())]).into());
        }
        dependent.manifests.push(TextFile { path: path.clone(), text: manifest.to_string() });
        let file = quote(&format!("{folder}/{path}"));
        dependent.binding.push(format!(r#"sed "s|{CHECKOUT}|$PWD|g" {file} >{file}.new && mv {file}.new {file}"#));
    }
    dependent.binding.push(format!("{{ [ ! -e Cargo.lock ] || cp Cargo.lock {folder}; }}"));
    let has_tests = || linked.paths().iter().filter_map(|path| linked.read(path)).any(|text| text.contains("#[test]"));
    if linked.has("Cargo.toml") {
        dependent.entries.extend(linked.has("src/main.rs").then(|| "cargo run --quiet".into()));
        dependent.entries.extend(has_tests().then(|| "cargo test".into()));
    }
    dependent
}

fn local(folder: &str) -> Table {
    Table::from_iter([("path".into(), format!("{CHECKOUT}/{folder}").into())])
}

/// Points each dependency on one of the checkout's crates there, and lists the others.
fn rebind(table: &mut Table, crates: &Crates, others: &mut Vec<String>) {
    for (key, inner) in table.iter_mut().filter_map(|(key, value)| Some((key, value.as_table_mut()?))) {
        if !key.ends_with("dependencies") {
            rebind(inner, crates, others);
            continue;
        }
        for (key, wanted) in inner.iter_mut().filter(|(_, wanted)| wanted.get("workspace").is_none()) {
            let name = wanted.get("package").and_then(Value::as_str).unwrap_or(key).to_owned();
            match crates.libraries().find(|(_, owner)| owner.name.replace('_', "-") == name.replace('_', "-")) {
                Some((_, owner)) => {
                    let mut kept = wanted.as_table().cloned().unwrap_or_default();
                    kept.retain(|key, _| ["features", "default-features", "package", "optional"].contains(&key));
                    let features = kept.get("features").and_then(Value::as_array).into_iter().flatten();
                    others
                        .push(format!("{name}[{}]", features.filter_map(Value::as_str).collect::<Vec<_>>().join(",")));
                    kept.extend(local(&owner.folder));
                    *wanted = kept.into();
                }
                None => {
                    let version = wanted.as_str().or_else(|| wanted.get("version")?.as_str());
                    others.extend(version.map(|version| format!("{name}@{version}")));
                }
            }
        }
    }
}
