//! Keeps credentials and the engine's socket out of the sandbox, by refusing a workspace that overlaps them.

use std::env;
use std::path::{Path, PathBuf};

const IN_HOME: [&str; 3] = ["~/.ssh", "~/.aws", "~/.config/gh"];
const SOCKETS: [&str; 2] = ["/var/run/docker.sock", "/run/docker.sock"];

#[derive(Debug, thiserror::Error)]
#[error("The workspace was refused: it {relation} the forbidden path {forbidden}.")]
pub struct Forbidden {
    relation: &'static str,
    forbidden: String,
}

/// Checks the built-in paths and the `configured` ones against `folder`, a canonical path. Reads nothing in it.
pub fn check_allowed(folder: &Path, configured: &[String]) -> Result<(), Forbidden> {
    let host = env::var("DOCKER_HOST").unwrap_or_default();
    let built_in = IN_HOME.into_iter().chain(SOCKETS).chain(host.strip_prefix("unix://"));
    for forbidden in built_in.chain(configured.iter().map(String::as_str)) {
        let path = match (Path::new(forbidden).strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => folder.join(forbidden),
        };
        if !forbidden.starts_with(['~', '/']) && path.symlink_metadata().is_err() {
            continue;
        }
        let real = through_links(&path);
        let relation = match (folder.starts_with(&real), real.starts_with(folder) || path.starts_with(folder)) {
            (true, _) => "lies in",
            (_, true) if !forbidden.starts_with("..") || real.starts_with(folder) => "contains",
            _ => continue,
        };
        return Err(Forbidden { relation, forbidden: forbidden.into() });
    }
    Ok(())
}

/// Resolves as much of the path as exists.
fn through_links(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|top| Some(top.canonicalize().ok()?.join(path.strip_prefix(top).ok()?)));
    resolved.unwrap_or_else(|| path.into())
}
