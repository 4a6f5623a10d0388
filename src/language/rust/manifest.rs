//! The crates of a checkout, as their `Cargo.toml` files describe them, and the manifest of the crate for snippets.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use cargo_toml::{AbstractFilesystem, Dependency, DepsSet};
use ignore::overrides::OverrideBuilder;
use toml::Value;

use crate::language::{Files, REPRODUCER_DIR, WORKSPACE};

/// With metadata that has a default, so that there is an empty manifest.
type Manifest = cargo_toml::Manifest<Option<Value>>;

pub struct Crate {
    /// Empty for the root, else with a `/` at its end.
    pub folder: String,
    pub name: String,
    /// The name by which code imports it, when it has a library.
    pub library: Option<String>,
    pub binaries: Vec<String>,
    manifest: Manifest,
}

pub struct Crates {
    root: Manifest,
    settings: Vec<Value>,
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

/// `None` for a manifest that Cargo would refuse too.
fn read_manifest(files: &dyn Files, folder: &str) -> Option<Manifest> {
    Manifest::from_slice_with_metadata(files.read(&format!("{folder}Cargo.toml"))?.as_bytes()).ok()
}

/// A dependency as a line of a manifest.
fn line(name: &str, dependency: &Dependency) -> Option<String> {
    let table = Value::try_from(dependency.clone().try_detail_mut().ok()?).ok()?;
    Some(format!("{name} = {table}"))
}

/// A crate's folder, in which its library and its binaries are looked for.
struct Folder<'a> {
    files: &'a dyn Files,
    path: &'a str,
}

impl AbstractFilesystem for Folder<'_> {
    fn file_names_in(&self, inner: &str) -> io::Result<HashSet<Box<str>>> {
        let prefix = if inner.is_empty() { self.path.into() } else { format!("{}{inner}/", self.path) };
        let paths = self.files.paths();
        let from_prefix = &paths[paths.partition_point(|path| *path < prefix)..];
        let inside = from_prefix.iter().map_while(|path| path.strip_prefix(&prefix));
        Ok(inside.filter_map(|path| path.split('/').next()).map(Into::into).collect())
    }
}

impl Crate {
    fn read(files: &dyn Files, folder: &str, root: &Manifest) -> Option<Self> {
        let mut manifest = read_manifest(files, folder)?;
        manifest.complete_from_abstract_filesystem(Folder { files, path: folder }, Some((root, Path::new("")))).ok()?;
        let name = Some(manifest.package.as_ref()?.name.clone()).filter(|name| is_name(name))?;
        let library = manifest.lib.as_ref().and_then(|library| Some(library.name.as_ref()?.replace('-', "_")));
        let binaries = manifest.bin.iter().filter_map(|binary| binary.name.clone());
        let mut binaries: Vec<String> = binaries.filter(|name| is_name(name)).collect();
        binaries.dedup();
        Some(Self { folder: folder.into(), name, library, binaries, manifest })
    }

    /// Its library's top file, from the root of the checkout.
    pub fn root_file(&self) -> String {
        let inside = self.manifest.lib.as_ref().and_then(|library| library.path.as_deref()).unwrap_or("src/lib.rs");
        format!("{}{}", self.folder, inside.trim_start_matches("./"))
    }

    pub fn has_feature(&self, feature: &str) -> bool {
        let is_optional = self.manifest.dependencies.get(feature).is_some_and(Dependency::optional);
        is_name(feature) && (is_optional || self.manifest.features.contains_key(feature))
    }

    /// Of every kind, and for every target.
    fn dependencies(&self) -> impl Iterator<Item = &String> {
        let Manifest { dependencies, dev_dependencies, build_dependencies, target, .. } = &self.manifest;
        let of_targets =
            target.values().flat_map(|of| [&of.dependencies, &of.dev_dependencies, &of.build_dependencies]);
        [dependencies, dev_dependencies, build_dependencies].into_iter().chain(of_targets).flat_map(DepsSet::keys)
    }
}

impl Crates {
    pub fn read(files: &dyn Files) -> Self {
        let root = read_manifest(files, "").unwrap_or_default();
        let workspace = root.workspace.iter().flat_map(|of| [(&of.members, ""), (&of.exclude, "!")]);
        let mut patterns = OverrideBuilder::new("");
        for (folders, negation) in workspace {
            for folder in folders {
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
        let crates: Vec<Crate> = folders.filter_map(|folder| Crate::read(files, folder, &root)).collect();
        let own = crates.first().map(|first| Value::try_from(&first.manifest.package));
        let shared = root.workspace.as_ref().map(|workspace| Value::try_from(&workspace.package));
        Self { settings: own.into_iter().chain(shared).flatten().collect(), crates, root }
    }

    pub fn libraries(&self) -> impl Iterator<Item = (&str, &Crate)> {
        self.crates.iter().filter_map(|owner| Some((owner.library.as_deref()?, owner)))
    }

    pub fn owns(&self, name: &str) -> bool {
        self.crates.iter().any(|owner| owner.name.replace('_', "-") == name.replace('_', "-"))
    }

    /// A key of the first crate's `[package]`, or else of `[workspace.package]`.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().find_map(|table| table.get(key)?.as_str())
    }

    /// Whether any crate needs another from outside the checkout.
    pub fn has_dependencies(&self) -> bool {
        self.crates.iter().flat_map(Crate::dependencies).any(|name| !self.owns(name))
    }

    /// The other crates that the project and its tests use, which a snippet may use too, as lines of a manifest.
    pub fn companions(&self) -> BTreeMap<String, String> {
        let manifests = self.crates.iter().map(|owner| &owner.manifest);
        let mut lines = BTreeMap::new();
        for (name, dependency) in manifests.flat_map(|of| of.dev_dependencies.iter().chain(&of.dependencies)) {
            let is_local = self.owns(name) || dependency.detail().is_some_and(|detail| detail.path.is_some());
            if let Some(line) = line(name, dependency).filter(|_| is_name(name) && !is_local && !dependency.optional())
            {
                lines.entry(name.clone()).or_insert(line);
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
        let patches = self.root.patch.get("crates-io").into_iter().flatten();
        for (name, patch) in patches.filter(|(name, _)| is_name(name) && !self.owns(name)) {
            let mut patch = patch.clone();
            if let Some(folder) = patch.try_detail_mut().ok().and_then(|detail| detail.path.as_mut()) {
                *folder = format!("{WORKSPACE}/{folder}");
            }
            text.extend(line(name, &patch).map(|line| line + "\n"));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    #[test]
    fn a_member_inherits_from_its_workspace_and_has_the_targets_that_cargo_builds() {
        let root = "[workspace]\nmembers = ['shop']\npackage = { edition = '2024', rust-version = '1.88' }\n\
                    dependencies = { serde = { version = '1', features = ['rc'] } }\n\
                    [patch.crates-io]\nlog = { path = 'forks/log' }\n";
        let member = "[package]\nname = 'shop'\nedition.workspace = true\nautobins = false\n\
                      [[bin]]\nname = 'till'\npath = 'src/bin/till.rs'\n\
                      [dependencies]\nserde = { workspace = true, features = ['derive'] }\n\
                      hex = { version = '0.4', optional = false }\nrand = { version = '0.8', optional = true }\n";
        let checkout = Crates::read(&MemoryFiles::new(&[
            ("Cargo.toml", root),
            ("shop/Cargo.toml", member),
            ("shop/src/lib.rs", ""),
            ("shop/src/bin/till.rs", ""),
            ("shop/src/bin/shared.rs", ""),
        ]));
        let shop = &checkout.crates[0];
        assert_eq!((shop.library.as_deref(), &shop.binaries), (Some("shop"), &vec!["till".to_owned()]));
        assert_eq!(["edition", "rust-version"].map(|key| checkout.setting(key)), [Some("2024"), Some("1.88")]);
        assert_eq!(["rand", "hex"].map(|name| shop.has_feature(name)), [true, false]);
        let lines: Vec<String> = checkout.companions().into_values().collect();
        assert_eq!(
            lines,
            [r#"hex = { version = "^0.4" }"#, r#"serde = { features = ["rc", "derive"], version = "^1" }"#]
        );
        assert!(checkout.snippet_manifest(&[]).contains("\nlog = { path = \"/workspace/forks/log\" }\n"));
    }
}
