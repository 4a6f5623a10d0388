//! The crates of a checkout, as their `Cargo.toml` files describe them, and the manifest of the crate for snippets.

use std::collections::BTreeMap;

use ignore::overrides::OverrideBuilder;
use toml::{Table, Value};

use crate::language::{Files, REPRODUCER_DIR, WORKSPACE};

pub struct Crate {
    /// Empty for the root, else with a `/` at its end.
    pub folder: String,
    pub name: String,
    /// The name by which code imports it, when it has a library.
    pub library: Option<String>,
    pub binaries: Vec<String>,
    manifest: Value,
}

pub struct Checkout {
    root: Value,
    /// The root's package first, then the workspace's members.
    pub crates: Vec<Crate>,
}

/// Whether the text is the name of a crate, a binary or a feature.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

pub fn read_toml(files: &dyn Files, path: &str) -> Value {
    Value::Table(files.read(path).and_then(|text| text.parse().ok()).unwrap_or_default())
}

pub fn at<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| value.get(key))
}

fn entries<'a>(value: &'a Value, keys: &[&str]) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    at(value, keys).and_then(Value::as_table).into_iter().flatten()
}

fn list<'a>(value: &'a Value, keys: &[&str]) -> impl Iterator<Item = &'a Value> + use<'a> {
    at(value, keys).and_then(Value::as_array).into_iter().flatten()
}

impl Crate {
    fn read(files: &dyn Files, folder: &str) -> Option<Self> {
        let manifest = read_toml(files, &format!("{folder}Cargo.toml"));
        let name = at(&manifest, &["package", "name"])?.as_str().filter(|name| is_name(name))?.to_owned();
        let has_library = manifest.get("lib").is_some() || files.has(&format!("{folder}src/lib.rs"));
        let library = at(&manifest, &["lib", "name"]).and_then(Value::as_str).unwrap_or(&name).replace('-', "_");
        let declared: Vec<&Value> = list(&manifest, &["bin"]).collect();
        let main_is_declared =
            declared.iter().any(|bin| bin.get("path").and_then(Value::as_str) == Some("src/main.rs"));
        let main = (files.has(&format!("{folder}src/main.rs")) && !main_is_declared).then_some(name.as_str());
        let bin_folder = format!("{folder}src/bin/");
        let found = files.paths().iter().filter_map(|path| path.strip_prefix(&bin_folder));
        let found = found.filter_map(|path| path.strip_suffix("/main.rs").or(path.strip_suffix(".rs")));
        let named = declared.iter().filter_map(|bin| bin.get("name")?.as_str());
        let mut binaries: Vec<String> =
            named.chain(main).chain(found).filter(|name| is_name(name)).map(Into::into).collect();
        binaries.sort();
        binaries.dedup();
        Some(Self { folder: folder.into(), name, library: has_library.then_some(library), binaries, manifest })
    }

    /// Its library's top file, from the root of the checkout.
    pub fn root_file(&self) -> String {
        let inside = at(&self.manifest, &["lib", "path"]).and_then(Value::as_str).unwrap_or("src/lib.rs");
        format!("{}{}", self.folder, inside.trim_start_matches("./"))
    }

    pub fn has_feature(&self, feature: &str) -> bool {
        let is_optional = at(&self.manifest, &["dependencies", feature, "optional"]).is_some();
        is_name(feature) && (is_optional || at(&self.manifest, &["features", feature]).is_some())
    }
}

impl Checkout {
    pub fn read(files: &dyn Files) -> Self {
        let root = read_toml(files, "Cargo.toml");
        let mut patterns = OverrideBuilder::new("");
        for (key, negation) in [("members", ""), ("exclude", "!")] {
            for folder in list(&root, &["workspace", key]).filter_map(Value::as_str) {
                // A pattern that is no glob names no crate.
                patterns
                    .add(&format!("{negation}/{}/Cargo.toml", folder.trim_start_matches("./").trim_end_matches('/')))
                    .ok();
            }
        }
        let patterns = patterns.build().ok();
        let is_member = |path: &&String| patterns.as_ref().is_some_and(|all| all.matched(path, false).is_whitelist());
        let members = files.paths().iter().filter(|path| path.ends_with("/Cargo.toml")).filter(is_member);
        let folders = std::iter::once("").chain(members.map(|path| path.trim_end_matches("Cargo.toml")));
        Self { crates: folders.filter_map(|folder| Crate::read(files, folder)).collect(), root }
    }

    pub fn libraries(&self) -> impl Iterator<Item = (&str, &Crate)> {
        self.crates.iter().filter_map(|owner| Some((owner.library.as_deref()?, owner)))
    }

    pub fn owns(&self, name: &str) -> bool {
        self.crates.iter().any(|owner| owner.name.replace('_', "-") == name.replace('_', "-"))
    }

    /// A key of `[package]`, or of the `[workspace.package]` that it inherits from.
    pub fn setting(&self, key: &str) -> Option<&str> {
        let own = self.crates.first().and_then(|first| at(&first.manifest, &["package", key])?.as_str());
        own.or_else(|| at(&self.root, &["workspace", "package", key])?.as_str())
    }

    /// Whether any crate needs another from outside the checkout.
    pub fn has_dependencies(&self) -> bool {
        let kinds = ["dependencies", "dev-dependencies", "build-dependencies", "target"];
        let mut declared =
            self.crates.iter().flat_map(|owner| kinds.iter().flat_map(|kind| entries(&owner.manifest, &[kind])));
        declared.any(|(name, _)| !self.owns(name))
    }

    /// The other crates that the project and its tests use, which a snippet may use too, as lines of a manifest.
    pub fn companions(&self) -> BTreeMap<String, String> {
        let mut lines = BTreeMap::new();
        for (owner, kind) in self.crates.iter().flat_map(|owner| [(owner, "dev-dependencies"), (owner, "dependencies")])
        {
            for (name, declared) in
                entries(&owner.manifest, &[kind]).filter(|(name, _)| is_name(name) && !self.owns(name))
            {
                let inherited = declared.get("workspace").and(at(&self.root, &["workspace", "dependencies", name]));
                let source = inherited.unwrap_or(declared);
                if declared.get("optional").is_none() && source.get("path").is_none() {
                    let mut table = source
                        .as_table()
                        .cloned()
                        .unwrap_or_else(|| Table::from_iter([("version".into(), source.clone())]));
                    let features: Vec<Value> =
                        list(source, &["features"]).chain(list(declared, &["features"])).cloned().collect();
                    table.insert("features".into(), features.into());
                    lines.entry(name.clone()).or_insert(format!("{name} = {}", Value::Table(table)));
                }
            }
        }
        lines
    }

    /// The crate in which snippets are built. The project is a path dependency of it, so the project's own
    /// dev-dependencies need not be at hand. It ends in `[dependencies]`, for more lines to follow.
    pub fn snippet_manifest(&self, features: &[String]) -> String {
        let edition = if self.setting("edition") == Some("2024") { "2024" } else { "2021" };
        let mut text = format!(
            "[package]\nname = \"snippet\"\nversion = \"0.0.0\"\nedition = \"{edition}\"\n\n[workspace]\n\n\
             [lib]\nname = \"reproforge_dependencies\"\npath = \"empty.rs\"\n\n\
             [[bin]]\nname = \"reproforge_snippet\"\npath = \"{WORKSPACE}/{REPRODUCER_DIR}/marked.rs\"\n\n[patch.crates-io]\n"
        );
        let path = |folder: &str| Value::from(format!("{WORKSPACE}/{folder}"));
        for (name, patch) in
            entries(&self.root, &["patch", "crates-io"]).filter(|(name, _)| is_name(name) && !self.owns(name))
        {
            let mut patch = patch.clone();
            if let Some(folder) = patch.get_mut("path") {
                *folder = path(folder.as_str().unwrap_or_default());
            }
            text += &format!("{name} = {patch}\n");
        }
        // A crate that depends on a release of the project gets the checkout.
        for (_, owner) in self.libraries() {
            text += &format!("{} = {{ path = {} }}\n", owner.name, path(&owner.folder));
        }
        text += "\n[dependencies]\n";
        for (_, owner) in self.libraries() {
            let features =
                Value::from(features.iter().filter(|name| owner.has_feature(name)).cloned().collect::<Vec<_>>());
            text += &format!("{} = {{ path = {}, features = {features} }}\n", owner.name, path(&owner.folder));
        }
        text
    }
}
