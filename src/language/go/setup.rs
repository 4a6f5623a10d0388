//! Makes a Go project ready. The build cache is keyed by content, so what it holds can never be stale.

use super::detect;
use crate::config::{Step, quote};
use crate::language::{CACHE, Files, Setup, SetupRequest};

const DEPENDENCIES: &str = include_str!("scripts/dependencies.sh");
const BUILD: &str = include_str!("scripts/build.sh");

pub fn plan(files: &dyn Files, request: &SetupRequest) -> Setup {
    let mut setup = Setup { prelude: prelude(), uses_cache: true, ..Setup::default() };
    if request.configured {
        return setup;
    }
    let modules = detect::modules(files);
    let is_own = |package: &str| modules.iter().any(|module| package.starts_with(detect::unversioned(&module.path)));
    let asked =
        request.installs.packages.iter().filter(|package| request.online && is_plain(package) && !is_own(package));
    let variables = [
        ("online", if request.online { "yes" } else { "" }.to_owned()),
        ("module", modules.first().map_or("local/project", |module| &module.path).to_owned()),
        ("asked", asked.cloned().collect::<Vec<_>>().join(" ")),
        ("compile", if request.configured_build { "" } else { "yes" }.to_owned()),
    ];
    let variables: String = variables.iter().map(|(name, value)| format!("{name}={}\n", quote(value))).collect();
    let patterns = if modules.is_empty() { "./...".into() } else { detect::patterns(&modules) };
    let script = |source: &str| Step::new(format!("sh -c {} go {patterns}", quote(&format!("{variables}{source}"))));

    let is_manifest = |path: &&String| {
        let name = path.rsplit('/').next().unwrap_or_default();
        ["go.mod", "go.sum", "go.work", "go.work.sum"].contains(&name) || *path == "vendor/modules.txt"
    };
    setup.manifests = files.paths().iter().filter(is_manifest).cloned().collect();
    setup.dependencies.push(script(DEPENDENCIES).purpose("download and compile the Go dependencies"));
    setup.build.push(script(BUILD).purpose("compile the Go packages"));
    setup
}

/// The image's own module cache is read-only later on, so it serves as a proxy for ours.
fn prelude() -> String {
    [
        r#"export GOPROXY="file://${GOMODCACHE:-${GOPATH:-/go}/pkg/mod}/cache/download,${GOPROXY:-https://proxy.golang.org,direct}""#,
        &format!("export GOCACHE={CACHE}/go/build GOMODCACHE={CACHE}/go/mod GOBIN={CACHE}/go/bin"),
        r#"export PATH="$GOBIN:$PATH" GOTOOLCHAIN="${GOTOOLCHAIN:-local}""#,
    ]
    .join("\n")
}

/// Whether a stranger's text is an import path, with a version at most.
pub fn is_plain(package: &str) -> bool {
    let plain = pattern!(r"^[a-z][a-z0-9-]*(\.[a-z][a-z0-9-]*)+(/\w[\w.~-]*)+(@\w[\w.+-]*)?$");
    plain.is_match(package)
}
