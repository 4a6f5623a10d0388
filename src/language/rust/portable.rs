//! A Cargo project in a kit. A snippet's crate lies in the clone, and depends on it by a relative path.

use super::manifest::Crates;
use super::program::FEATURE;
use super::setup;
use crate::language::{CACHE, Portable, PortableRequest, REPRODUCER_DIR, TextFile, WORKSPACE, quoted};

const ENVIRONMENT: [&str; 2] = [
    r#"export CARGO_TARGET_DIR="$PWD/target" PATH="$PWD/target/debug:$PWD/target/release:$PATH" RUST_BACKTRACE=1"#,
    "export CARGO_NET_RETRY=1 CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback",
];

pub fn plan(checkout: &Crates, request: &PortableRequest) -> Portable {
    let mut kit = Portable {
        setup: ENVIRONMENT.map(String::from).into(),
        moved: Some((format!("{CACHE}/target"), "target".into())),
        end_mark: "^end ",
        hang_mark: "^hung ",
        ..Portable::default()
    };
    let installs = &request.setup.installs;
    if !request.setup.configured {
        kit.setup.push("cargo fetch || echo 'Going on without the crates that could not be fetched.'".into());
        let has_commands = checkout.crates.iter().any(|owner| !owner.binaries.is_empty());
        if has_commands && !request.setup.configured_build {
            let enabled = checkout.crates.iter().flat_map(|owner| {
                installs
                    .extras
                    .iter()
                    .filter(|name| owner.has_feature(name))
                    .map(|name| format!("{}/{name}", owner.name))
            });
            let features = quoted(&enabled.collect::<Vec<_>>().join(","));
            kit.setup.push(format!("cargo build --workspace --bins --features {features} || return"));
        }
    }
    let Some(snippet) = request.snippet else { return kit };

    let mut crates = checkout.companions();
    let reported = installs.packages.iter().filter_map(|spec| setup::dependency(checkout, spec));
    crates.extend(reported.map(|(name, line)| (name.to_owned(), line)));
    let code = || snippet.cells.iter().map(|cell| &cell.code).chain(&snippet.repairs);
    let is_used = |name: &str| code().any(|code| code.replace('-', "_").contains(&name.replace('-', "_")));
    let mut text = checkout.snippet_manifest(&installs.extras).replace(&format!("\"{WORKSPACE}/"), "\"../");
    text.extend(crates.iter().filter(|(name, _)| is_used(name)).map(|(_, line)| format!("{line}\n")));
    // Under its own name, tools would take it for a crate of the repository that the kit is put in.
    kit.files.push(TextFile { path: format!("{REPRODUCER_DIR}/kit.toml"), text });
    kit.setup.extend([
        format!("cp {REPRODUCER_DIR}/kit.toml {REPRODUCER_DIR}/Cargo.toml && : >{REPRODUCER_DIR}/empty.rs || return"),
        format!("[ ! -f Cargo.lock ] || cp Cargo.lock {REPRODUCER_DIR}/"),
    ]);
    let features: Vec<&str> = snippet.repairs.iter().filter_map(|repair| repair.strip_prefix(FEATURE)).collect();
    let features = crate::config::quote(&features.join(","));
    kit.build = Some(format!(
        "cargo build --manifest-path {REPRODUCER_DIR}/Cargo.toml --bin reproforge_snippet --features {features}"
    ));
    kit
}
