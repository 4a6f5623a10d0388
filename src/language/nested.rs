//! Packages that lie in a checkout, and that a set-up at its root does not make ready.

use super::customs::{any_has, of_all};
use super::{Files, Project, detect};

/// What lies in these is not the repository's own product.
const ASIDE: &str = "test tests testing testdata fixtures __fixtures__ e2e example examples doc docs bench benches \
                     benchmarks template templates third_party third-party vendor vendored _vendor external extern";
const DEEPEST: usize = 4;
const MOST_FOLDERS: usize = 300;

/// A folder of a checkout, seen as a checkout of its own.
struct Subfolder<'a> {
    whole: &'a dyn Files,
    prefix: String,
    paths: Vec<String>,
}

impl Files for Subfolder<'_> {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        self.whole.read(&format!("{}{path}", self.prefix))
    }
}

/// The folders below the root that hold a file of one of these names.
pub(super) fn folders_with<'a>(files: &'a dyn Files, names: &[&str]) -> Vec<&'a str> {
    let is_aside = |part: &str| {
        part.starts_with('.')
            || ASIDE.split_whitespace().any(|one| one == part)
            || any_has(|one| one.dependency_folders, part)
    };
    let found = files.paths().iter().filter_map(|path| path.rsplit_once('/')).filter(|(_, name)| names.contains(name));
    let own =
        found.map(|(folder, _)| folder).filter(|at| at.split('/').count() <= DEEPEST && !at.split('/').any(is_aside));
    let mut folders: Vec<&str> = own.take(MOST_FOLDERS).collect();
    folders.sort_unstable();
    folders.dedup();
    folders
}

/// The package and the folder that code is about, if it `loads` none of the root's `projects` but one further down.
/// Run at the root, such code would get a release of that package from the image, or none.
pub fn package_elsewhere(files: &dyn Files, projects: &[Project], loads: &[&str]) -> Option<(String, String)> {
    let loaded = |projects: &[Project]| {
        let is_loaded = |name: &&String| {
            let below = |one: &&str| {
                one.strip_prefix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', ':']))
            };
            loads.iter().any(below)
        };
        let names = projects.iter().flat_map(|project| project.packages.iter().chain(&project.commands));
        names.filter(is_loaded).max_by_key(|name| name.len()).cloned()
    };
    // A Go module can lie inside the path of another.
    let at_root = loaded(projects);
    if loads.is_empty() || at_root.as_ref().is_some_and(|name| !name.contains('/')) {
        return None;
    }
    let manifests: Vec<&str> = of_all(|one| one.manifests).collect();
    let markers: Vec<&str> = of_all(|one| one.package_markers).collect();
    let is_package = |folder: &str| markers.iter().any(|marker| files.has(&format!("{folder}/{marker}")));
    let above_packages = folders_with(files, &markers).into_iter().filter_map(|folder| folder.rsplit_once('/'));
    let above_packages = above_packages.filter(|(above, name)| loads.contains(name) && !is_package(above));
    folders_with(files, &manifests).into_iter().chain(above_packages.map(|(above, _)| above)).find_map(|folder| {
        let prefix = format!("{folder}/");
        let from_prefix = &files.paths()[files.paths().partition_point(|path| *path < prefix)..];
        let paths = from_prefix.iter().map_while(|path| path.strip_prefix(&prefix)).map(Into::into).collect();
        let name = loaded(&detect(&Subfolder { whole: files, prefix, paths }))?;
        at_root.as_ref().is_none_or(|root| name.starts_with(&format!("{root}/"))).then(|| (name, folder.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    fn folder(files: &[(&str, &str)], loads: &[&str]) -> Option<String> {
        let files = MemoryFiles::new(files);
        package_elsewhere(&files, &detect(&files), loads).map(|(_, folder)| folder)
    }

    #[test]
    fn a_package_that_the_root_does_not_bind_is_found_in_every_language() {
        let node = [("package.json", r#"{"name": "all"}"#), ("libs/ms/package.json", r#"{"name": "@a/ms"}"#)];
        assert_eq!(folder(&node, &["fs", "@a/ms/parse"]).as_deref(), Some("libs/ms"));
        assert_eq!(folder(&node, &["all", "@a/ms"]), None);

        let rust = [("core/Cargo.toml", "[package]\nname = 'shop-core'\nversion = '1.0.0'"), ("core/src/lib.rs", "")];
        assert_eq!(folder(&rust, &["shop_core"]).as_deref(), Some("core"));

        let go = [("go.mod", "module x.org/m"), ("a.go", "package m"), ("otel/go.mod", "module x.org/m/otel")];
        assert_eq!(folder(&go, &["x.org/m/otel/trace"]).as_deref(), Some("otel"));
        assert_eq!(folder(&go, &["x.org/m/other"]), None);

        let python = [("pyproject.toml", "[project]\nname = 'all'"), ("code/py/shop/__init__.py", "")];
        assert_eq!(folder(&python, &["shop"]).as_deref(), Some("code/py"));
    }

    #[test]
    fn what_the_root_binds_or_only_keeps_for_its_tests_is_not_elsewhere() {
        let workspace =
            [("package.json", r#"{"workspaces": ["libs/*"]}"#), ("libs/ms/package.json", r#"{"name": "ms"}"#)];
        assert_eq!(folder(&workspace, &["ms"]), None);
        assert_eq!(folder(&[("tests/ms/package.json", r#"{"name": "ms"}"#)], &["ms"]), None);

        let nameless = MemoryFiles::new(&[
            ("pyproject.toml", "[tool.ruff]"),
            ("packages/ini/pyproject.toml", "[project]\nname = 'ini'"),
            ("packages/ini/src/ini/__init__.py", ""),
        ]);
        assert_eq!(detect(&nameless)[0].packages, ["ini"]);
    }
}
