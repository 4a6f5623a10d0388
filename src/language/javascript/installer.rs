//! Which release of Yarn or pnpm a project needs, and which of its files an install reads.

use std::collections::BTreeSet;

use serde_json::Value;

use super::detect::allows;
use super::package::{Manager, Package, Packages};
use crate::language::Files;

const SETTINGS: [&str; 10] = [
    ".npmrc",
    ".pnpmfile.cjs",
    ".pnpmfile.mjs",
    ".yarnrc",
    ".yarnrc.yml",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "yarn.lock",
];
const SETTING_FOLDERS: [&str; 4] = ["patches/", ".yarn/patches/", ".yarn/plugins/", ".yarn/releases/"];
const NEWEST_PNPM: u32 = 12;
const NEWEST_YARN: u32 = 4;

#[derive(Debug, PartialEq, Eq)]
pub struct Installer {
    /// For `npm install --global`, such as `pnpm@10`.
    pub package: String,
    /// The starts of the versions that will do, where an image has one.
    pub accepted: Vec<String>,
    /// The major version that installs the project.
    pub major: u32,
}

impl Installer {
    /// None for npm, which every image has.
    pub fn of(files: &dyn Files, checkout: &Packages) -> Option<Self> {
        match checkout.manager {
            Manager::Npm => None,
            Manager::Yarn => Some(yarn(files, checkout)),
            Manager::Pnpm => Some(pnpm(files, checkout)),
        }
    }

    pub fn oldest_node(&self) -> u32 {
        match (self.package.starts_with("pnpm@"), self.major) {
            (true, 11) => 22,
            (true, 9..) | (false, 4..) => 18,
            _ => 0,
        }
    }

    fn exactly(package: &str, (version, major): (&str, u32)) -> Self {
        Self { package: format!("{package}@{version}"), accepted: vec![version.into()], major }
    }

    /// The first of `majors` is the one to install.
    fn among(package: &str, majors: &[u32]) -> Self {
        let (major, accepted) = (majors[0], majors.iter().map(u32::to_string).collect());
        Self { package: format!("{package}@{major}"), accepted, major }
    }
}

/// The exact version that the manifest names, and its major.
fn pinned(checkout: &Packages) -> Option<(&str, u32)> {
    let (manifest, name) = (&checkout.root.manifest, checkout.manager.name());
    let declared = manifest["packageManager"].as_str().and_then(|text| text.strip_prefix(name)?.strip_prefix('@'));
    let exact = pattern!(r"^([0-9]{1,3})\.[0-9]+\.[0-9]+(?:-[A-Za-z0-9.]+)?");
    let found = exact.captures(declared.or(manifest["volta"][name].as_str())?)?;
    Some((found.get(0)?.as_str(), found[1].parse().ok()?))
}

fn yarn(files: &dyn Files, checkout: &Packages) -> Installer {
    let lock = files.read("yarn.lock").unwrap_or_default();
    let format = pattern!(r"(?m)^__metadata:\s+version: ([0-9]+)").captures(&lock);
    let pin = pinned(checkout);
    let major = match (pin, format.and_then(|found| found[1].parse::<u32>().ok())) {
        (Some((_, major)), _) => major,
        (_, Some(..=4)) => 2,
        (_, Some(5 | 6)) => 3,
        (_, Some(_)) => NEWEST_YARN,
        _ if files.has(".yarnrc.yml") && !lock.contains("# yarn lockfile v1") => NEWEST_YARN,
        _ => 1,
    };
    // Any Yarn hands over to the release that the repository holds.
    if files.read(".yarnrc.yml").is_some_and(|settings| pattern!(r"(?m)^yarnPath:").is_match(&settings)) {
        return Installer { major: major.max(2), ..Installer::among("yarn", &[1, 2, 3, NEWEST_YARN]) };
    }
    match (pin, major) {
        (_, ..=1) => Installer::among("yarn", &[1]),
        // Not every release of Yarn 2 is on npm.
        (Some(pin), 3..) => Installer::exactly("@yarnpkg/cli-dist", pin),
        _ => Installer::among("@yarnpkg/cli-dist", &[major]),
    }
}

fn pnpm(files: &dyn Files, checkout: &Packages) -> Installer {
    if let Some(pin) = pinned(checkout) {
        return Installer::exactly("pnpm", pin);
    }
    let lock = files.read("pnpm-lock.yaml").unwrap_or_default();
    let format = pattern!(r#"(?m)^lockfileVersion: ['"]?([0-9]+)"#).captures(&lock);
    let by_files: Vec<u32> = match format.and_then(|found| found[1].parse::<u32>().ok()) {
        Some(..=5) => vec![7],
        Some(6) => vec![8],
        _ => (oldest_pnpm(files, &lock)..=NEWEST_PNPM).collect(),
    };
    let manifest = &checkout.root.manifest;
    let ranges = [&manifest["devEngines"]["packageManager"]["version"], &manifest["engines"]["pnpm"]];
    let is_allowed = |major: &u32| ranges.iter().filter_map(|range| range.as_str()).all(|range| allows(range, *major));
    let allowed: Vec<u32> = by_files.iter().copied().filter(is_allowed).collect();
    // pnpm refuses to run outside the range, whatever wrote the lock file.
    let by_range = || (7..=NEWEST_PNPM).find(is_allowed).map(|major| vec![major]);
    Installer::among("pnpm", &Some(allowed).filter(|majors| !majors.is_empty()).or_else(by_range).unwrap_or(by_files))
}

/// pnpm 9 and all later ones write the same lock format, so only the settings tell them apart.
fn oldest_pnpm(files: &dyn Files, lock: &str) -> u32 {
    let Some(text) = files.read("pnpm-workspace.yaml") else { return if lock.starts_with("---") { 11 } else { 9 } };
    let settings: Value = serde_yaml::from_str(&text).unwrap_or_default();
    let keys: Vec<&str> = settings.as_object().into_iter().flat_map(|keys| keys.keys()).map(String::as_str).collect();
    if lock.starts_with("---") || keys.iter().any(|key| ["pmOnFail", "packageConfigs"].contains(key)) {
        11
    } else if keys.contains(&"packages") && keys.iter().all(|key| ["packages", "catalog", "catalogs"].contains(key)) {
        9
    } else {
        10
    }
}

/// The files that decide what is installed. A `file:` dependency is copied, so an edit to it must install it anew.
pub fn inputs(files: &dyn Files, checkout: &Packages) -> Vec<String> {
    let mut manifests: BTreeSet<String> = checkout.packages().map(|package| package.folder.clone()).collect();
    let settings = ["pnpm-workspace.yaml", ".npmrc"].map(|file| files.read(file).unwrap_or_default());
    let injects_all = settings.iter().any(|text| pattern!(r"(?i)inject-?workspace-?packages").is_match(text));
    let injects = injects_all || checkout.packages().any(|package| package.manifest["dependenciesMeta"].is_object());
    let mut copied: BTreeSet<String> =
        checkout.members.iter().filter(|_| injects).map(|member| member.folder.clone()).collect();

    let overrides: Value = serde_yaml::from_str(&settings[0]).unwrap_or_default();
    let mut unread: Vec<Package> = manifests.iter().map(|folder| Package::read(files, folder)).collect();
    unread.push(Package { folder: String::new(), manifest: overrides });
    while let Some(package) = unread.pop() {
        for (folder, is_copied) in local_dependencies(&package) {
            copied.extend(is_copied.then(|| folder.clone()));
            if manifests.insert(folder.clone()) {
                unread.push(Package::read(files, &folder));
            }
        }
    }
    let decides = |path: &&String| {
        SETTINGS.contains(&path.as_str())
            || SETTING_FOLDERS.iter().any(|folder| path.starts_with(folder))
            || path.strip_suffix("package.json").is_some_and(|folder| manifests.contains(folder))
            || copied.iter().any(|folder| path.starts_with(folder) || folder.strip_suffix('/') == Some(path))
    };
    files.paths().iter().filter(decides).cloned().collect()
}

/// Each one's folder or archive, as a package's `folder` is written, and whether it is copied and not linked.
fn local_dependencies(package: &Package) -> Vec<(String, bool)> {
    let manifest = &package.manifest;
    let kinds = ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];
    let lists = kinds.iter().map(|kind| &manifest[kind]).chain([&manifest["pnpm"]["overrides"]]);
    let specs = lists.filter_map(Value::as_object).flat_map(|list| list.values()).filter_map(Value::as_str);
    let local = |spec: &str| {
        let (path, is_copied) = match spec.split_once(':') {
            Some(("file", path)) => (path, true),
            Some(("link" | "portal", path)) => (path, false),
            None if spec.starts_with('.') => (spec, true),
            _ => return None,
        };
        let mut parts = Vec::new();
        for part in package.folder.split('/').chain(path.split('/')).filter(|part| !["", "."].contains(part)) {
            if part == ".." {
                parts.pop()?;
            } else {
                parts.push(format!("{part}/"));
            }
        }
        Some((parts.concat(), is_copied))
    };
    specs.filter_map(local).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    const LOCK_9: (&str, &str) = ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n");

    fn chosen(manifest: &str, others: &[(&str, &str)]) -> String {
        let files = MemoryFiles::new(&[&[("package.json", manifest)], others].concat());
        let installer = Installer::of(&files, &Packages::read(&files)).unwrap();
        format!("{} or {}", installer.package, installer.accepted.join(" "))
    }

    #[test]
    fn pnpm_is_the_pinned_release_or_the_oldest_that_reads_the_project() {
        let workspace = |text| [LOCK_9, ("pnpm-workspace.yaml", text)];
        assert_eq!(chosen(r#"{"packageManager": "pnpm@9.1.4+sha512.ab"}"#, &[]), "pnpm@9.1.4 or 9.1.4");
        assert_eq!(chosen("{}", &[("pnpm-lock.yaml", "lockfileVersion: '6.0'\r\n")]), "pnpm@8 or 8");
        assert_eq!(chosen("{}", &workspace("packages: [a]")), "pnpm@9 or 9 10 11 12");
        assert_eq!(chosen("{}", &workspace("onlyBuiltDependencies: [a]")), "pnpm@10 or 10 11 12");
        assert_eq!(chosen("{}", &workspace("{packages: [a], overrides: {b: '1'}}")), "pnpm@10 or 10 11 12");
        assert_eq!(chosen("{}", &workspace("pmOnFail: ignore")), "pnpm@11 or 11 12");
        assert_eq!(chosen(r#"{"engines": {"pnpm": "^10.4"}}"#, &[LOCK_9]), "pnpm@10 or 10");
        assert_eq!(chosen(r#"{"packageManager": "pnpm@1; false"}"#, &[LOCK_9]), "pnpm@9 or 9 10 11 12");
    }

    #[test]
    fn yarn_is_the_pinned_release_or_the_one_that_wrote_the_lock_file() {
        let modern = ("yarn.lock", "__metadata:\r\n  version: 6\r\n");
        assert_eq!(chosen("{}", &[("yarn.lock", "# yarn lockfile v1\n")]), "yarn@1 or 1");
        assert_eq!(chosen("{}", &[modern]), "@yarnpkg/cli-dist@3 or 3");
        assert_eq!(chosen(r#"{"packageManager": "yarn@4.5.0"}"#, &[]), "@yarnpkg/cli-dist@4.5.0 or 4.5.0");
        assert_eq!(chosen("{}", &[modern, (".yarnrc.yml", "yarnPath: .yarn/releases/a.cjs")]), "yarn@1 or 1 2 3 4");
    }

    #[test]
    fn a_copied_dependency_decides_the_install_with_all_its_files() {
        let root = r#"{"dependencies": {"a": "file:./libs/a/", "b": "link:libs/b", "c": "file:../outside"}}"#;
        let files = MemoryFiles::new(&[
            ("package.json", root),
            ("index.js", ""),
            ("libs/a/package.json", r#"{"dependencies": {"d": "../d.tgz"}}"#),
            ("libs/a/index.js", ""),
            ("libs/ab/index.js", ""),
            ("libs/b/package.json", "{}"),
            ("libs/b/index.js", ""),
            ("libs/d.tgz", ""),
        ]);
        let mut found = inputs(&files, &Packages::read(&files));
        found.sort();
        assert_eq!(found.join(" "), "libs/a/index.js libs/a/package.json libs/b/package.json libs/d.tgz package.json");
    }
}
