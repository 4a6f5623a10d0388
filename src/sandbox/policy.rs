//! What the operator says about the engine: where images come from, and which limits it may lack.

use super::engine::failed_to;
use super::{Engine, SandboxError};

const MIRROR: &str = "REPROFORGE_IMAGE_MIRROR";
const ACCEPTED: &str = "REPROFORGE_ACCEPT_MISSING_LIMITS";

/// Each limit's name, and the words of the warning with which the engine drops it.
pub(super) const LIMITS: [(&str, &str); 4] =
    [("memory", "support memory limit"), ("swap", "swap limit"), ("processes", "pids limit"), ("cpu", "cpu cfs")];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Policy {
    /// A registry, with a path or without, that has Docker Hub's images.
    pub mirror: Option<String>,
    pub accepted: Vec<&'static str>,
}

impl Policy {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, SandboxError> {
        let text = |name| variable(name).unwrap_or_default().trim().to_lowercase();
        let mirror = text(MIRROR);
        let mirror = mirror.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
        let registry = pattern!(r"^(?:localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+|[a-z0-9.-]+:[0-9]+)(?:/[a-z0-9._-]+)*$");
        if !mirror.is_empty() && !registry.is_match(mirror) {
            return Err(SandboxError::Setting(format!("{MIRROR} is no registry, such as `mirror.example:5000/hub`")));
        }
        let (names, list) = (LIMITS.map(|(name, _)| name), text(ACCEPTED));
        let known = |word: &str| {
            let unknown = || SandboxError::Setting(format!("{ACCEPTED} has {word:?}, and takes {}", names.join(", ")));
            names.into_iter().find(|name| *name == word).ok_or_else(unknown)
        };
        let words = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let mirror = Some(mirror.to_owned()).filter(|mirror| !mirror.is_empty());
        Ok(Self { mirror, accepted: words.map(known).collect::<Result<_, _>>()? })
    }
}

/// Without a controller of the kernel's, the engine still creates a container, and only warns.
pub(super) fn check_warnings(engine: &Engine, warnings: &[String]) -> Result<(), SandboxError> {
    let warnings: Vec<String> = warnings.iter().map(|warning| warning.to_lowercase()).collect();
    let is_dropped = |sign| warnings.iter().any(|warning| warning.contains("not support") && warning.contains(sign));
    check_dropped(engine, LIMITS.map(|(_, sign)| is_dropped(sign)))
}

/// A build's containers are the engine's own, and run before their warnings could be read.
pub(super) async fn check_limits_for_build(engine: &Engine) -> Result<(), SandboxError> {
    let about = engine.docker.info().await.map_err(failed_to("tell its limits"))?;
    let kept = [about.memory_limit, about.swap_limit, about.pids_limit, about.cpu_cfs_quota];
    check_dropped(engine, kept.map(|is_kept| is_kept == Some(false)))
}

fn check_dropped(engine: &Engine, dropped: [bool; 4]) -> Result<(), SandboxError> {
    let dropped: Vec<usize> = (0..LIMITS.len()).filter(|&at| dropped[at]).collect();
    let names: Vec<&str> = dropped.iter().map(|&at| LIMITS[at].0).collect();
    if !names.iter().all(|name| engine.policy.accepted.contains(name)) {
        return Err(SandboxError::MissingLimits(names.join(",")));
    }
    for at in dropped {
        engine.lacked[at].get_or_init(|| ());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Policy, String> {
        Policy::read(|asked| (asked == name).then(|| value.into())).map_err(|error| error.to_string())
    }

    #[test]
    fn settings_are_taken_as_people_write_them_or_refused_by_name() {
        assert_eq!(with(MIRROR, " https://Mirror.Example/hub/\r\n").unwrap().mirror.unwrap(), "mirror.example/hub");
        assert_eq!(with(ACCEPTED, "Swap, CPU").unwrap().accepted, ["swap", "cpu"]);
        assert_eq!(with(MIRROR, " ").unwrap(), Policy::default());
        for (name, value) in [(MIRROR, "mirror"), (MIRROR, "user:secret@mirror.example"), (ACCEPTED, "true")] {
            let error = with(name, value).unwrap_err();
            assert!(error.contains(name) && !error.contains("secret"), "{error}");
        }
    }
}
