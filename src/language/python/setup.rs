//! Makes a Python project ready. Its dependencies are installed, and the project itself never is: the checkout goes
//! first on the import path, so no copy of its code can go stale or be shadowed by a release.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::manifest::{Manifest, toml};
use super::{detect, requirement};
use crate::config::{Step, quote};
use crate::language::{CACHE, Files, REPRODUCER_DIR, ROOT_UNTOUCHED, Setup, SetupRequest, WORKSPACE};

const SETUP_PY: &str = include_str!("scripts/setup_py.py");
const INSTALL: &str = concat!(
    include_str!("scripts/dated_index.py"),
    include_str!("scripts/installers.py"),
    include_str!("scripts/install.py")
);
const BIND: &str = include_str!("scripts/bind.py");
const BYTECODE: &str = include_str!("scripts/bytecode.py");

/// Folders inside a package that a report hardly imports. pytest compiles test modules by itself.
const NEVER_IMPORTED: [&str; 5] = ["tests", "test", "benchmarks", "examples", "docs"];
const MOST_IMPORTS: usize = 3;
const TEST_GROUPS: [&str; 3] = ["test", "tests", "testing"];
/// What tests need of a `dev` group, which mostly holds linters and documentation tools.
const TEST_TOOLS: [&str; 7] = ["pytest", "hypothesis", "mock", "freezegun", "responses", "parameterized", "faker"];

pub fn plan(files: &dyn Files, request: &SetupRequest) -> Setup {
    let manifest = Manifest::read(files);
    let modules = manifest.modules(files);
    let packages = manifest.packages_among(&modules);
    let mut setup =
        Setup { prelude: prelude(&manifest), precompile: precompile(&modules, &packages), ..Setup::default() };
    setup.is_versioned_by_tags = manifest.version_from_git;
    if request.configured {
        return setup;
    }
    let needed = needed(&manifest, request);
    let mut for_tests = for_tests(&manifest, files);
    let computed = manifest.computed.iter().any(|argument| argument.contains("require"));
    if detect::test_runner(files) == Some("pytest") && (request.online || !needed.is_empty()) {
        for_tests.insert("pytest".into());
    }
    // A pin that is only for the tests must not clash with the reporter's.
    for_tests.retain(|one| needed.iter().all(|other| requirement::name(other) != requirement::name(one)));
    if computed || !needed.is_empty() || !for_tests.is_empty() {
        // The step's line holds every requirement, so only a `setup.py` that computes them adds files to the cache key.
        let job = json!({
            "online": request.online,
            "own": manifest.distribution(),
            "requirements": needed,
            "for_tests": for_tests,
            "locked": if request.online { locked(files) } else { Vec::new() },
            "reported": request.dating.reported.iter().filter_map(pin).collect::<Vec<_>>(),
            "forced": request.dating.forced.iter().find_map(|(name, version)| pin((name, version))),
            "day": request.dating.day,
            "environment": environment(),
            "untouched": ROOT_UNTOUCHED,
            "groups": computed.then(|| groups(&request.installs.extras).collect::<Vec<_>>()),
        });
        setup.dependencies.push(script(INSTALL, &job).purpose("install the Python dependencies"));
        if request.online {
            // The user base is for the image's own commands, which name the image's Python.
            let enter = format!("[ ! -d {0} ] || export PATH=\"{0}/bin:$PATH\" PYTHONUSERBASE={0}", environment());
            (setup.uses_cache, setup.prelude) = (true, format!("{enter}\n{}", setup.prelude));
        }
        (setup.takes_date, setup.imports) = (request.online, imports(&manifest, &packages));
        let decides = |path: &&String| computed && (*path == "setup.py" || is_requirements_file(path));
        setup.manifests = files.paths().iter().filter(decides).cloned().collect();
    }
    setup.only_binds = !manifest.native && manifest.computed.is_empty();
    setup.starts_from_any_tree = !manifest.native;
    let written_version = written_version(&manifest, &modules, &packages, files);
    let states_version = manifest.version.is_some() || written_version.is_some();
    let has_version = manifest.name.is_some() || !manifest.computed.is_empty() || !manifest.version_files.is_empty();
    setup.is_versioned_by_tags |= has_version && !states_version;
    setup.reads_no_file = setup.only_binds
        && states_version
        && (manifest.version_files.is_empty() && manifest.scripts.is_empty() && manifest.renamed.is_empty());
    setup.build.push(bind(&manifest, written_version, request));
    setup
}

/// Holds the checkout's metadata and commands. Patches leave it out, and tools that walk the tree skip hidden folders.
fn bindings() -> String {
    format!("{WORKSPACE}/{REPRODUCER_DIR}/.python")
}

/// The virtual environment that uv installs into, where the image allows.
fn environment() -> String {
    format!("{CACHE}/python")
}

fn prelude(manifest: &Manifest) -> String {
    let roots = manifest.roots.iter().map(|root| format!("{WORKSPACE}/{root}").trim_end_matches('/').to_owned());
    let path: Vec<String> = [format!("{}/site", bindings())].into_iter().chain(roots).collect();
    let mut lines = vec![
        format!("export PYTHONPATH={}\"${{PYTHONPATH:+:$PYTHONPATH}}\"", quote(&path.join(":"))),
        format!("export PATH=\"{}/bin:$PATH\"", bindings()),
        "export PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 PYTHONIOENCODING=\"${PYTHONIOENCODING:-utf-8}\"".into(),
        "export PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore".into(),
        "export PYTEST_ADDOPTS=\"-o cache_dir=/tmp/pytest-cache ${PYTEST_ADDOPTS:-}\"".into(),
        "export COVERAGE_FILE=/tmp/coverage MYPY_CACHE_DIR=/tmp/mypy HYPOTHESIS_STORAGE_DIRECTORY=/tmp/hypothesis"
            .into(),
    ];
    if manifest.version_from_git {
        lines.push(
            include_str!("scripts/pretend_version.sh")
                .lines()
                .filter(|line| !line.starts_with('#'))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    lines.join("\n")
}

fn pin((name, version): (&String, &String)) -> Option<String> {
    // An installer refuses the whole list for one version that it cannot read.
    let is_version = pattern!(r"^[0-9]+(?:\.[0-9]+)*(?:(?:a|b|rc)[0-9]+)?(?:\.post[0-9]+)?$").is_match(version);
    Some(format!("{name}=={version}")).filter(|pin| is_version && requirement::is_plain(pin))
}

/// The package itself often imports little, and its commands all the rest.
fn imports(manifest: &Manifest, packages: &[String]) -> Vec<Step> {
    let commands = manifest.entry_points.get("console_scripts").into_iter().flat_map(|points| points.values());
    let of_commands = commands.filter_map(|target| target.split(':').next()).map(|module| module.trim().to_owned());
    let mut modules: Vec<String> = packages.iter().take(1).cloned().chain(of_commands).collect();
    modules.retain(|module| pattern!(r"^[\w.]+$").is_match(module) && !module.ends_with("__main__"));
    modules.dedup();
    modules.iter().take(MOST_IMPORTS).map(|module| Step::new(format!("python3 -c 'import {module}'"))).collect()
}

fn groups(extras: &[String]) -> impl Iterator<Item = String> {
    extras.iter().map(|extra| requirement::name(extra)).chain(TEST_GROUPS.map(String::from))
}

pub fn needed(manifest: &Manifest, request: &SetupRequest) -> BTreeSet<String> {
    let asked = request.installs.packages.iter().filter(|package| requirement::is_plain(package));
    let extras = request.installs.extras.iter().filter_map(|extra| manifest.groups.get(&requirement::name(extra)));
    let mut wanted: Vec<String> = manifest.requirements.iter().chain(asked).chain(extras.flatten()).cloned().collect();
    if manifest.native {
        wanted.extend(manifest.build_requirements.iter().cloned().chain(["setuptools".into(), "wheel".into()]));
    }
    without_itself(manifest, wanted)
}

pub fn for_tests(manifest: &Manifest, files: &dyn Files) -> BTreeSet<String> {
    let declared = |groups: &[&str]| -> Vec<String> {
        let is_for_them = |path: &&String| {
            is_requirements_file(path) && path.split(['/', '-', '_', '.']).any(|word| groups.contains(&word))
        };
        let listed = files.paths().iter().filter(is_for_them).flat_map(|path| requirement::in_file(files, path));
        groups.iter().filter_map(|group| manifest.groups.get(*group)).flatten().cloned().chain(listed).collect()
    };
    let mut wanted = declared(&TEST_GROUPS);
    if wanted.is_empty() {
        wanted = declared(&["dev"]);
        wanted.retain(|one| TEST_TOOLS.iter().any(|tool| requirement::name(one).starts_with(tool)));
    }
    without_itself(manifest, wanted)
}

fn is_requirements_file(path: &str) -> bool {
    path.ends_with(".txt") && path.contains("requirements") && path.matches('/').count() <= 1
}

/// A requirement on the project itself stands for the extras that it names.
fn without_itself(manifest: &Manifest, mut pending: Vec<String>) -> BTreeSet<String> {
    let (mut others, mut opened) = (BTreeSet::new(), BTreeSet::new());
    while let Some(wanted) = pending.pop() {
        if requirement::name(&wanted) != manifest.distribution() {
            others.insert(wanted);
            continue;
        }
        for extra in requirement::extras(&wanted).into_iter().filter(|extra| opened.insert(extra.clone())) {
            pending.extend(manifest.groups.get(&extra).into_iter().flatten().cloned());
        }
    }
    others
}

/// The lock file's pins, but for packages that it holds at several versions or takes from the checkout.
fn locked(files: &dyn Files) -> Vec<String> {
    let lock = ["uv.lock", "poetry.lock", "pdm.lock"].iter().find(|path| files.has(path)).map(|path| toml(files, path));
    let mut versions: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for package in lock.iter().filter_map(|lock| lock["package"].as_array()).flatten() {
        let is_released = package["source"].is_null() || !package["source"]["registry"].is_null();
        if let (Some(name), Some(version), true) = (package["name"].as_str(), package["version"].as_str(), is_released)
        {
            versions.entry(name).or_default().insert(version);
        }
    }
    let single = versions.iter().filter(|(_, versions)| versions.len() == 1);
    single.filter_map(|(name, versions)| Some(format!("{name}=={}", versions.first()?))).collect()
}

/// The one that a module states, where the manifest has none.
fn written_version(
    manifest: &Manifest,
    modules: &BTreeMap<String, &str>,
    packages: &[String],
    files: &dyn Files,
) -> Option<String> {
    if manifest.version.is_some() || manifest.version_from_git {
        return None;
    }
    let holders = packages.iter().take(3).flat_map(|package| {
        ["", ".__about__", "._version", ".version", ".__version__", ".release"]
            .map(|module| format!("{package}{module}"))
    });
    let stated = pattern!(r#"(?mi)^_*version_*\s*(?::\s*\w+\s*)?=.*?["'](\d[\w.+!-]*)["']"#);
    holders
        .filter_map(|module| files.read(modules.get(&module)?))
        .find_map(|text| Some(stated.captures(&text)?[1].into()))
}

fn bind(manifest: &Manifest, written_version: Option<String>, request: &SetupRequest) -> Step {
    let job = json!({
        "online": request.online,
        "folder": bindings(),
        "name": manifest.name,
        "version": manifest.version,
        "written_version": written_version,
        "version_files": manifest.version_files,
        "roots": manifest.roots,
        "renamed": manifest.renamed,
        "entry_points": manifest.entry_points,
        "scripts": manifest.scripts,
        "run_setup_py": manifest.computed.iter().any(|argument| !argument.contains("require")),
        "compile": manifest.native && !request.configured_build,
    });
    script(BIND, &job).purpose("bind the Python package to the checkout")
}

fn precompile(modules: &BTreeMap<String, &str>, own: &[String]) -> Option<String> {
    let top_of = |(module, path): (&String, &&str)| {
        own.iter().find(|top| module.split('.').next() == Some(top.as_str()))?;
        let below = module.matches('.').count() + usize::from(path.ends_with("/__init__.py"));
        Some(path.rsplitn(below + 1, '/').last()?.to_owned())
    };
    let packages: BTreeSet<String> = modules.iter().filter_map(top_of).collect();
    let job = json!({"packages": packages, "never_imported": NEVER_IMPORTED}).to_string();
    // The image of a mixed project may have no Python.
    let line = "command -v python3 >/dev/null || exit 0; python3 -I -S -B -c";
    (!packages.is_empty()).then(|| format!("{line} {} {}", quote(BYTECODE), quote(&job)))
}

/// Isolated mode keeps the checkout's modules from standing in for those that the script imports.
fn script(source: &str, job: &Value) -> Step {
    Step::new(format!("python3 -I -B -c {} {}", quote(&format!("{SETUP_PY}\n\n{source}")), quote(&job.to_string())))
}
