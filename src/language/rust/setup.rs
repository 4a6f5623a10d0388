//! Fetches and compiles a Cargo project's dependencies once, and the project for each tree.

use super::detect::toolchain;
use super::manifest::{Crates, at, is_name, read_toml};
use crate::config::{Step, quote};
use crate::language::{Dating, Files, Setup, SetupRequest};

const PRELUDE: &str = include_str!("prelude.sh");
const FUNCTIONS: &str = include_str!("setup.sh");
const SETTINGS: [&str; 5] =
    [".cargo/config", ".cargo/config.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml"];

pub fn plan(files: &dyn Files, checkout: &Crates, request: &SetupRequest) -> Setup {
    // A numbered toolchain is the image's business. Only rustup can give a nightly one.
    let channel = toolchain(files)
        .map(|(channel, _)| channel)
        .filter(|name| name.starts_with("nightly") || name.starts_with("beta"));
    let mut prelude =
        format!("{PRELUDE}reproforge_cargo {} {}\n", request.online, channel.as_deref().unwrap_or_default());
    if denies_warnings(files, checkout) {
        prelude += "export RUSTFLAGS=\"${RUSTFLAGS:---cap-lints=warn}\"\n";
    }
    let mut setup = Setup { prelude, uses_cache: true, ..Setup::default() };
    if request.configured {
        return setup;
    }

    let features = &request.installs.extras;
    let mut companions = checkout.companions();
    let requested: Vec<_> = request.installs.packages.iter().filter_map(|spec| dependency(checkout, spec)).collect();
    let required: String = requested.iter().filter(|_| request.online).map(|(_, line)| format!("{line}\n")).collect();
    for (name, line) in &requested {
        if request.online {
            companions.remove(*name)
        } else {
            companions.insert((*name).into(), line.clone())
        };
    }
    let manifest = quote(&(checkout.snippet_manifest(features) + &required));
    let companions: Vec<String> = companions.values().map(|line| quote(line)).collect();
    let start = format!("{FUNCTIONS}online={}\n", request.online);
    let resolve = format!("resolve_snippet_crate {manifest} {}\n", companions.join(" "));

    let mut build = start.clone();
    if checkout.has_dependencies() || !requested.is_empty() || (request.online && channel.is_some()) {
        let install =
            channel.filter(|_| request.online).map(|name| format!("install_toolchain {name}\n")).unwrap_or_default();
        let manifests =
            files.paths().iter().filter(|path| path.ends_with("Cargo.toml") && !path.starts_with("vendor/"));
        let name_in = |path: &String| at(&read_toml(files, path), &["package", "name"])?.as_str().map(String::from);
        let own: Vec<String> = manifests.clone().filter_map(name_in).filter(|name| is_name(name)).collect();
        setup.takes_date = request.online && !files.has("Cargo.lock");
        let dating = if setup.takes_date { dating(&request.dating) } else { String::new() };
        let lines = format!("{start}{install}{dating}resolve_project\n{resolve}compile_dependencies {}", own.join(" "));
        setup.dependencies.push(Step::new(lines).purpose("compile the dependencies"));
        setup.manifests =
            manifests.chain(files.paths().iter().filter(|path| SETTINGS.contains(&path.as_str()))).cloned().collect();
    } else {
        build += &resolve;
    }
    build += "resolve_project\n";
    if checkout.libraries().next().is_some() {
        build += "compile_libraries\n";
    }
    let binaries: Vec<&str> = checkout.crates.iter().flat_map(|owner| &owner.binaries).map(String::as_str).collect();
    if !binaries.is_empty() && !request.configured_build {
        let enabled = checkout.crates.iter().flat_map(|owner| {
            features.iter().filter(|name| owner.has_feature(name)).map(|name| format!("{}/{name}", owner.name))
        });
        build += &format!("compile_commands '{}' {}\n", enabled.collect::<Vec<_>>().join(","), binaries.join(" "));
    }
    setup.build.push(Step::new(build).purpose("build the project"));
    setup
}

fn dating(Dating { day, reported, forced }: &Dating) -> String {
    let words = |(name, version): (&String, &String)| {
        (is_name(name) && semver::Version::parse(version).is_ok())
            .then(|| format!("{} {}", quote(name), quote(version)))
    };
    let forced = forced.iter().filter_map(|(name, version)| words((name, version)));
    let lines = day.map(|day| format!("lock_as_of {day}\n")).into_iter();
    let lines = lines.chain(reported.iter().filter_map(words).map(|words| format!("lock_at {words} || :\n")));
    lines.chain(forced.map(|words| format!("lock_at {words}\n"))).collect()
}

/// Such a crate stops building when a newer compiler finds more to warn of.
fn denies_warnings(files: &dyn Files, checkout: &Crates) -> bool {
    let has_own_flags = SETTINGS[..2].iter().filter_map(|file| files.read(file)).any(|text| text.contains("rustflags"));
    let mut roots = checkout.crates.iter().filter_map(|owner| files.read(&format!("{}src/lib.rs", owner.folder)));
    !has_own_flags
        && roots.any(|text| text.lines().any(|line| line.starts_with("#![deny(") && line.contains("warnings")))
}

/// A report's `name` or `name@version` as a manifest's line. Anything else, and the project itself, is left out.
pub fn dependency<'a>(checkout: &Crates, spec: &'a str) -> Option<(&'a str, String)> {
    let spec_form = pattern!(r"^([A-Za-z][A-Za-z0-9_-]*)(?:@([=^~]?[0-9][A-Za-z0-9.+-]*))?$");
    let found = spec_form.captures(spec)?;
    let (name, version) = (found.get(1)?.as_str(), found.get(2).map_or("*", |version| version.as_str()));
    (!checkout.owns(name)).then(|| (name, format!("{name} = \"{version}\"")))
}
