//! Reads `pyproject.toml`: the standard tables, and those of Poetry, Flit, Hatch, PDM, uv, setuptools and maturin.
//!
//! The crate pyproject-toml has none of the tools' tables, and loses the whole file to one field that it refuses.

use serde_json::Value;

use super::manifest::{Manifest, VersionFile, entries, poetry_table, strings, toml};
use super::requirement::{self, joined};
use crate::language::Files;

pub fn read(manifest: &mut Manifest, files: &dyn Files, folder: &str) {
    let document = toml(files, &joined(folder, "pyproject.toml"));
    let (project, tool) = (&document["project"], &document["tool"]);
    let (poetry, flit) = (&tool["poetry"], &tool["flit"]["metadata"]);
    let first = |values: &[&Value]| values.iter().find_map(|value| value.as_str()).map(String::from);
    manifest.name = first(&[&project["name"], &poetry["name"], &flit["dist-name"], &flit["module"]]);
    manifest.version = first(&[&project["version"], &poetry["version"]]);
    manifest.python =
        first(&[&project["requires-python"], &poetry["dependencies"]["python"], &flit["requires-python"]]);

    let listed_in = |entry: &Value| -> Vec<String> {
        strings(&entry["file"]).iter().flat_map(|path| requirement::in_file(files, &joined(folder, path))).collect()
    };
    let dynamic = &tool["setuptools"]["dynamic"];
    manifest.requirements = [strings(&project["dependencies"]), strings(&flit["requires"])].concat();
    manifest.requirements.extend(listed_in(&dynamic["dependencies"]));
    if manifest.requirements.is_empty() {
        manifest.requirements = poetry_table(&poetry["dependencies"]);
    }
    for (name, entry) in entries(&dynamic["optional-dependencies"]) {
        manifest.add_group(name, listed_in(entry));
    }
    read_groups(manifest, &document);
    read_entry_points(manifest, &document);
    read_layout(manifest, files, tool);
    read_build(manifest, &document);
}

fn read_groups(manifest: &mut Manifest, document: &Value) {
    let (tool, poetry) = (&document["tool"], &document["tool"]["poetry"]);
    let tables = [
        &document["project"]["optional-dependencies"],
        &document["dependency-groups"],
        &tool["pdm"]["dev-dependencies"],
        &tool["flit"]["metadata"]["requires-extra"],
    ];
    for (name, list) in tables.into_iter().flat_map(entries) {
        manifest.add_group(name, requirement::in_text(&strings(list).join("\n")));
        for included in list.as_array().into_iter().flatten().filter_map(|item| item["include-group"].as_str()) {
            manifest.add_group(name, strings(&document["dependency-groups"][included]));
        }
    }
    for (name, environment) in entries(&tool["hatch"]["envs"]) {
        let name = if name == "default" { "dev" } else { name.trim_start_matches("hatch-") };
        manifest.add_group(name, strings(&environment["dependencies"]));
    }
    manifest.add_group(
        "dev",
        [strings(&tool["uv"]["dev-dependencies"]), poetry_table(&poetry["dev-dependencies"])].concat(),
    );
    for (name, group) in entries(&poetry["group"]) {
        manifest.add_group(name, poetry_table(&group["dependencies"]));
    }
    for (extra, names) in entries(&poetry["extras"]) {
        for name in strings(names) {
            manifest.add_group(extra, requirement::from_poetry(&name, &poetry["dependencies"][&name]));
        }
    }
}

fn read_entry_points(manifest: &mut Manifest, document: &Value) {
    let (project, poetry) = (&document["project"], &document["tool"]["poetry"]);
    let scripts =
        [&project["scripts"], &project["gui-scripts"], &poetry["scripts"], &document["tool"]["flit"]["scripts"]];
    let plugins = entries(&project["entry-points"]).chain(entries(&poetry["plugins"]));
    let groups = scripts.map(|table| ("console_scripts", table)).into_iter();
    for (group, table) in groups.chain(plugins.map(|(group, table)| (group.as_str(), table))) {
        for (name, target) in entries(table) {
            if let Some(target) = target.as_str().or(target["callable"].as_str()) {
                manifest.add_entry_point(group, name, target);
            }
        }
    }
}

fn read_layout(manifest: &mut Manifest, files: &dyn Files, tool: &Value) {
    super::setuptools::read_package_dir(manifest, &tool["setuptools"]["package-dir"]);
    let named = [
        &tool["setuptools"]["packages"]["find"]["where"],
        &tool["pdm"]["build"]["package-dir"],
        &tool["maturin"]["python-source"],
        &tool["uv"]["build-backend"]["module-root"],
    ];
    let poetry = tool["poetry"]["packages"].as_array().into_iter().flatten().map(|package| &package["from"]);
    manifest.roots.extend(named.into_iter().chain(poetry).flat_map(strings));
    let hatch = strings(&tool["hatch"]["build"]["targets"]["wheel"]["packages"]);
    manifest.roots.extend(hatch.iter().map(|package| joined(package, "..")));

    let sources = entries(&tool["poetry"]["dependencies"]).chain(entries(&tool["uv"]["sources"]));
    manifest.members.extend(sources.filter_map(|(_, source)| source["path"].as_str()).map(|path| joined("", path)));
    for pattern in strings(&tool["uv"]["workspace"]["members"]) {
        let folders = files.paths().iter().filter_map(|path| path.strip_suffix("/pyproject.toml"));
        let matches = |folder: &&str| match pattern.strip_suffix('*') {
            Some(start) => folder.strip_prefix(start).is_some_and(|rest| !rest.contains('/')),
            None => *folder == pattern,
        };
        manifest.members.extend(folders.filter(matches).map(String::from));
    }
}

fn read_build(manifest: &mut Manifest, document: &Value) {
    let tool = &document["tool"];
    manifest.build_requirements = strings(&document["build-system"]["requires"]);
    let builders: Vec<String> = manifest.build_requirements.iter().map(|wanted| requirement::name(wanted)).collect();
    let uses = |names: &[&str]| builders.iter().any(|builder| names.contains(&builder.as_str()));
    manifest.native = uses(&["cython", "maturin", "meson-python", "scikit-build-core", "pybind11", "setuptools-rust"])
        || !tool["setuptools"]["ext-modules"].is_null();
    manifest.version_from_git = uses(&["setuptools-scm", "hatch-vcs", "flit-scm", "poetry-dynamic-versioning"])
        || tool["pdm"]["version"]["source"] == "scm";
    for table in [&tool["setuptools_scm"], &tool["hatch"]["build"]["hooks"]["vcs"], &tool["pdm"]["version"]] {
        manifest.version_files.extend(version_file(table));
    }
}

/// The file that a table of options for setuptools-scm, hatch-vcs or PDM asks for.
pub fn version_file(options: &Value) -> Option<VersionFile> {
    let first = |keys: &[&str]| keys.iter().find_map(|key| options[key].as_str()).map(String::from);
    let template = first(&["write_to_template", "version_file_template", "template", "write_template"]);
    Some(VersionFile { path: joined("", &first(&["write_to", "version_file", "version-file"])?), template })
}
