//! Installs a Node project's dependencies, builds it and binds its names to the checkout.

use semver::{Version, VersionReq};

use super::installer::{self, Installer};
use super::package::{Manager, Package, Packages, is_name};
use crate::config::{Step, quote};
use crate::language::{Dating, Files, Setup, SetupRequest, WORKSPACE};

const PRELUDE: &str = include_str!("prelude.sh");
const BIND: &str = include_str!("bind.sh");
const FUNCTIONS: &str = include_str!("setup.sh");
const LIST_BUILDS: &str = include_str!("builds.cjs");
/// Scripts that make a missing entry point, where there is no `build`.
const OTHER_BUILDS: [&str; 5] = ["compile", "prepare", "prepack", "prepublishOnly", "prepublish"];

pub fn plan(files: &dyn Files, checkout: &Packages, request: &SetupRequest) -> Setup {
    let mut prelude = PRELUDE.to_owned();
    if !request.online {
        prelude += "export npm_config_fetch_retries=0 COREPACK_ENABLE_NETWORK=0\n";
    }
    if request.configured {
        // The configured steps may wipe `node_modules` at any time.
        return Setup { prelude: prelude + BIND + &bindings(checkout, |_| true), ..Setup::default() };
    }
    let takes_date = request.online && is_unlocked_npm(checkout);
    let entry = checkout.root.name().filter(|name| takes_date && is_name(name) && checkout.root.entry().is_some());
    let import = |name| Step::new(format!("node --input-type=module -e 'await import(\"{name}\"); process.exit()'"));
    Setup {
        prelude,
        takes_date,
        imports: entry.map(import).into_iter().collect(),
        dependencies: dependencies(files, checkout, request),
        manifests: installer::inputs(files, checkout),
        kept: vec!["node_modules".into()],
        build: vec![build(files, checkout, request)],
        only_binds: build_command(files, checkout).is_none(),
        ..Setup::default()
    }
}

fn step(lines: &str, purpose: &str) -> Step {
    Step::new(format!("{BIND}{FUNCTIONS}{lines}")).purpose(purpose)
}

fn dependencies(files: &dyn Files, checkout: &Packages, request: &SetupRequest) -> Vec<Step> {
    let mut steps = Vec::new();
    let declares_any = checkout.has_anything_to_install();
    if request.online && is_unlocked_npm(checkout) {
        steps.push(step(&install_unlocked(checkout, &request.dating), "install the dependencies"));
    } else if declares_any && request.online {
        steps.push(step(&install(files, checkout), "install the dependencies"));
    } else if declares_any && checkout.locked && checkout.manager == Manager::Npm {
        let lines = format!("{}install_from_cache", of_packages(checkout));
        steps.push(step(&lines, "install from the image's npm cache"));
    }
    let wanted = requested(checkout, request);
    if request.online && !wanted.is_empty() {
        let names = wanted.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" ");
        let specs = wanted.iter().map(|(_, spec)| quote(spec)).collect::<Vec<_>>().join(" ");
        steps.push(step(&format!("install_apart '{names}' {specs}"), "install the report's packages"));
    }
    steps
}

fn install(files: &dyn Files, checkout: &Packages) -> String {
    let Some(Installer { package, accepted, major }) = Installer::of(files, checkout) else {
        return format!("{}install_with_npm", of_packages(checkout));
    };
    let function = match (checkout.manager, major) {
        (Manager::Pnpm, _) => "install_with_pnpm",
        (_, 1) => "install_with_classic_yarn",
        _ => "install_with_modern_yarn",
    };
    let tool = checkout.manager.name();
    format!("{}provide {tool} {package} {}\n{function}", of_packages(checkout), accepted.join(" "))
}

/// Yarn 1 cannot go by a day, and pnpm and later Yarns nearly always have a lock file.
fn is_unlocked_npm(checkout: &Packages) -> bool {
    checkout.has_anything_to_install() && !checkout.locked && checkout.manager == Manager::Npm
}

fn install_unlocked(checkout: &Packages, Dating { day, reported, forced }: &Dating) -> String {
    let spec = |(name, version): (&String, &String)| {
        (is_name(name) && Version::parse(version).is_ok()).then(|| quote(&format!("{name}@{version}")))
    };
    let is_allowed = |(name, version): &(&String, &String)| {
        let range =
            ["dependencies", "devDependencies"].iter().find_map(|kind| checkout.root.manifest[kind][name].as_str());
        // To npm a bare version is exact, and needs no help.
        let range = range.filter(|range| range.starts_with(['^', '~', '>', '*'])).map(VersionReq::parse);
        matches!((range, Version::parse(version)), (Some(Ok(range)), Ok(version)) if range.matches(&version))
    };
    let reported: Vec<String> = reported.iter().filter(is_allowed).filter_map(spec).collect();
    let mut lines = vec![of_packages(checkout)];
    lines.extend(day.map(|day| format!("export npm_config_before={day}T23:59:59Z")));
    lines.push(format!("install_with_npm {}", reported.join(" ")));
    lines.extend(
        forced.iter().find_map(|(name, version)| spec((name, version))).map(|spec| format!("force_with_npm {spec}")),
    );
    lines.join("\n")
}

/// Defines the shell functions that need to know the checkout's packages.
fn of_packages(checkout: &Packages) -> String {
    let folders: Vec<String> = checkout.packages().map(|package| quote(&format!("./{}", package.folder))).collect();
    let with_packages = format!("with_packages() {{ \"$@\" {}; }}", folders.join(" "));
    format!("{with_packages}\nlist_builds() {{ with_packages node -e {}; }}\n", quote(LIST_BUILDS))
}

/// The report's packages, each as its name and as written. Paths, URLs, aliases and the project itself are left out.
pub fn requested<'a>(checkout: &Packages, request: &'a SetupRequest) -> Vec<(&'a str, &'a str)> {
    let spec_form = pattern!(r"^(@?[^@]+)(?:@[\^~]?[A-Za-z0-9][A-Za-z0-9.+-]*)?$");
    let is_archive = |spec: &str| [".tgz", ".tar", ".tar.gz"].iter().any(|ending| spec.ends_with(ending));
    let specs = request.installs.packages.iter().filter(|spec| !is_archive(spec));
    specs
        .filter_map(|spec| Some((spec_form.captures(spec)?.get(1)?.as_str(), spec.as_str())))
        .filter(|(name, _)| is_name(name) && !checkout.owns(name))
        .collect()
}

fn build(files: &dyn Files, checkout: &Packages, request: &SetupRequest) -> Step {
    let mut lines = String::new();
    if !request.online {
        let mut names = checkout.dependencies();
        names.extend(requested(checkout, request).into_iter().map(|(name, _)| name));
        lines += &format!("take_from_image {}\n", names.into_iter().collect::<Vec<_>>().join(" "));
    }
    let command = build_command(files, checkout).filter(|_| !request.configured_build);
    if let Some(command) = &command {
        // A tool may be built with its own last release, so that stays until the build is over.
        let needs_release = |name: &str| checkout.root.dependencies().any(|needed| needed == name);
        lines +=
            &bindings(checkout, |package| !package.folder.is_empty() || !package.name().is_some_and(needs_release));
        let stale = checkout.packages().find_map(|package| committed_build(files, package)).unwrap_or_default();
        lines += &format!("build_project {} {command}\n", quote(&stale));
    }
    lines += &bindings(checkout, |_| true);
    step(&lines, if command.is_some() { "build the project" } else { "bind the package to the checkout" })
}

pub fn build_command(files: &dyn Files, checkout: &Packages) -> Option<String> {
    let root = &checkout.root;
    if root.script("build").is_some() {
        return Some("npm run build".into());
    }
    if checkout.members.iter().any(|member| member.script("build").is_some()) {
        let by_pnpm = files.has("pnpm-workspace.yaml");
        return Some(if by_pnpm { "pnpm -r run build" } else { "npm run build --workspaces --if-present" }.into());
    }
    root.entry().filter(|entry| !is_present(files, entry))?;
    let script = OTHER_BUILDS.into_iter().find(|name| root.script(name).is_some());
    script.map(|name| format!("npm run {name}")).or_else(|| files.has("tsconfig.json").then(|| "tsc".into()))
}

fn is_present(files: &dyn Files, entry: &str) -> bool {
    ["", ".js", "/index.js"].iter().any(|ending| files.has(&format!("{entry}{ending}")))
}

/// An entry point that is both built and committed, and so may be older than its source.
fn committed_build(files: &dyn Files, package: &Package) -> Option<String> {
    let entry = package.entry().filter(|entry| is_present(files, entry))?;
    let sources = format!("{}src/", package.folder);
    let built = match entry.strip_prefix(&package.folder)?.split_once('/')?.0 {
        "dist" | "build" | "out" => true,
        "lib" | "cjs" | "esm" => files.paths().iter().any(|path| path.starts_with(&sources)),
        _ => false,
    };
    built.then_some(entry)
}

fn bindings(checkout: &Packages, chosen: impl Fn(&Package) -> bool) -> String {
    let mut lines = String::new();
    for (name, package) in checkout.importable().filter(|(_, package)| chosen(package)) {
        lines += &format!("reproforge_bind {name} {}\n", quote(&format!("{WORKSPACE}/{}", package.folder)));
    }
    for (name, path) in checkout.packages().filter(|package| chosen(package)).flat_map(Package::commands) {
        lines += &format!("reproforge_command {name} {}\n", quote(&format!("{WORKSPACE}/{path}")));
    }
    lines
}
