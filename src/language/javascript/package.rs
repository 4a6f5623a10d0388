//! The packages of a checkout, as their `package.json` files describe them.

use std::collections::BTreeSet;

use ignore::overrides::OverrideBuilder;
use serde_json::Value;

use crate::language::Files;

const LOCK_FILES: [(&str, Manager); 4] = [
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
    ("package-lock.json", Manager::Npm),
    ("npm-shrinkwrap.json", Manager::Npm),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Npm,
    Yarn,
    Pnpm,
}

pub struct Package {
    /// Empty for the root, else with a `/` at its end.
    pub folder: String,
    pub manifest: Value,
}

pub struct Packages {
    pub root: Package,
    /// The packages of its workspaces.
    pub members: Vec<Package>,
    pub manager: Manager,
    /// Whether the manager's lock file is there.
    pub locked: bool,
}

/// Whether the text is a package's name, and so neither a path, a URL nor an option.
pub fn is_name(text: &str) -> bool {
    let name_form = pattern!(r"^(?:@[A-Za-z0-9][A-Za-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*$");
    name_form.is_match(text)
}

/// The package that an import leads into: `@a/b` for `@a/b/c`.
pub fn package_of(specifier: &str) -> &str {
    let slashes = usize::from(specifier.starts_with('@'));
    specifier.match_indices('/').nth(slashes).map_or(specifier, |(at, _)| &specifier[..at])
}

impl Manager {
    pub fn name(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Yarn => "yarn",
            Self::Pnpm => "pnpm",
        }
    }
}

impl Package {
    pub fn read(files: &dyn Files, folder: &str) -> Self {
        let manifest = files.read(&format!("{folder}package.json")).and_then(|text| serde_json::from_str(&text).ok());
        Self { folder: folder.into(), manifest: manifest.unwrap_or_default() }
    }

    pub fn name(&self) -> Option<&str> {
        self.manifest["name"].as_str().filter(|name| is_name(name))
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    /// Each command's name, and its file from the root of the checkout.
    pub fn commands(&self) -> Vec<(&str, String)> {
        let declared: Vec<(&str, &str)> = match &self.manifest["bin"] {
            Value::String(path) => self.name().map(|name| (name, path.as_str())).into_iter().collect(),
            Value::Object(all) => all.iter().filter_map(|(name, path)| Some((name.as_str(), path.as_str()?))).collect(),
            _ => Vec::new(),
        };
        declared
            .into_iter()
            .filter(|(name, path)| is_name(name) && !path.split('/').any(|part| part == ".."))
            .map(|(name, path)| (name.rsplit('/').next().unwrap_or(name), self.path(path)))
            .collect()
    }

    /// The file that an import of the package is said to load, from the root of the checkout.
    pub fn entry(&self) -> Option<String> {
        let mut target = &self.manifest["exports"];
        while let Some(inner) = [".", "node", "require", "default", "import"].iter().find_map(|key| target.get(key)) {
            target = inner;
        }
        target.as_str().or(self.manifest["main"].as_str()).map(|path| self.path(path))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        ["dependencies", "devDependencies", "peerDependencies"]
            .into_iter()
            .filter_map(|kind| self.manifest[kind].as_object())
            .flat_map(|names| names.keys().map(String::as_str))
            .filter(|name| is_name(name))
    }

    fn path(&self, inside: &str) -> String {
        format!("{}{}", self.folder, inside.trim_start_matches("./").trim_matches('/'))
    }
}

impl Packages {
    pub fn read(files: &dyn Files) -> Self {
        let root = Package::read(files, "");
        let declared = [&root.manifest["packageManager"], &root.manifest["devEngines"]["packageManager"]["name"]];
        let declared = declared.into_iter().find_map(Value::as_str).unwrap_or_default();
        let named = LOCK_FILES.iter().find(|(_, manager)| declared.starts_with(manager.name()));
        let by_lock = LOCK_FILES.iter().find(|(file, _)| files.has(file));
        let unlocked = if files.has("pnpm-workspace.yaml") { Manager::Pnpm } else { Manager::Npm };
        let manager = named.or(by_lock).map_or(unlocked, |&(_, manager)| manager);
        let locked = LOCK_FILES.iter().any(|&(file, owner)| owner == manager && files.has(file));
        Self { members: members(files, &root), root, manager, locked }
    }

    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        std::iter::once(&self.root).chain(&self.members)
    }

    /// The packages that an import can name. A member wins over a root of the same name.
    pub fn importable(&self) -> impl Iterator<Item = (&str, &Package)> {
        let shadowed = self.members.iter().any(|member| member.name() == self.root.name());
        self.packages().skip(usize::from(shadowed)).filter_map(|package| Some((package.name()?, package)))
    }

    pub fn owns(&self, name: &str) -> bool {
        self.packages().any(|package| package.name() == Some(name))
    }

    pub fn has_anything_to_install(&self) -> bool {
        let has_optional = |package: &Package| package.manifest["optionalDependencies"].is_object();
        self.packages().any(|package| package.dependencies().next().is_some() || has_optional(package))
    }

    /// What it needs from elsewhere.
    pub fn dependencies(&self) -> BTreeSet<&str> {
        let declared: BTreeSet<&str> = self.packages().flat_map(Package::dependencies).collect();
        declared.into_iter().filter(|name| !self.owns(name)).collect()
    }
}

fn members(files: &dyn Files, root: &Package) -> Vec<Package> {
    let pnpm: Value =
        files.read("pnpm-workspace.yaml").and_then(|text| serde_yaml::from_str(&text).ok()).unwrap_or_default();
    let workspaces = &root.manifest["workspaces"];
    let lists = [workspaces, &workspaces["packages"], &pnpm["packages"]];
    let mut patterns = OverrideBuilder::new("");
    for pattern in lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str) {
        let (negation, folder) = pattern.strip_prefix('!').map_or(("", pattern), |folder| ("!", folder));
        let folder = folder.trim_start_matches("./").trim_end_matches('/');
        // A pattern that is no glob names no package.
        patterns.add(&format!("{negation}/{folder}/package.json")).ok();
    }
    let Ok(patterns) = patterns.build() else { return Vec::new() };
    let manifests = files.paths().iter().filter(|path| path.ends_with("/package.json"));
    manifests
        .filter(|path| !path.contains("node_modules/") && patterns.matched(path, false).is_whitelist())
        .map(|path| Package::read(files, path.trim_end_matches("package.json")))
        .collect()
}
