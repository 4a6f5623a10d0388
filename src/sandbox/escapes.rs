//! Published ways out of a container, by the versions of the engine's parts that have them.

use super::Engine;

type Version = (u64, u64, u64);

struct Escape {
    /// As the engine names it among its components.
    part: &'static str,
    /// From the first version that has it, up to the first that does not.
    within: &'static [(Version, Version)],
    names: &'static str,
    fixed_in: &'static str,
}

const ESCAPES: [Escape; 4] = [
    Escape {
        part: "Engine",
        within: &[((24, 0, 0), (29, 5, 1))],
        names: "CVE-2026-41567, which ReproForge's uploads avoid",
        fixed_in: "29.5.1",
    },
    Escape {
        part: "Engine",
        within: &[((0, 0, 0), (29, 7, 0))],
        names: "CVE-2026-17106, in `docker cp`",
        fixed_in: "29.7.0",
    },
    Escape { part: "runc", within: &[((1, 0, 0), (1, 1, 12))], names: "CVE-2024-21626", fixed_in: "1.1.12" },
    Escape {
        part: "runc",
        within: &[((0, 0, 0), (1, 2, 8)), ((1, 3, 0), (1, 3, 3))],
        names: "CVE-2025-31133, CVE-2025-52565 and CVE-2025-52881",
        fixed_in: "1.2.8 and 1.3.3",
    },
];

/// A sentence for each. A distribution may have mended one without changing the version's number.
pub fn known_escapes(engine: &Engine) -> Vec<String> {
    engine.parts.iter().flat_map(|(part, version)| escapes_of(part, version)).collect()
}

fn escapes_of(part: &str, version: &str) -> Vec<String> {
    let Some(number) = number_of(version) else { return Vec::new() };
    let has = |escape: &&Escape| escape.within.iter().any(|(first, fixed)| (*first..*fixed).contains(&number));
    let found = ESCAPES.iter().filter(|escape| escape.part == part).filter(has);
    found.map(|Escape { names, fixed_in, .. }| format!("{part} {version} has {names} (fixed in {fixed_in}).")).collect()
}

pub(super) fn number_of(version: &str) -> Option<Version> {
    let found = pattern!(r"^v?(\d+)\.(\d+)\.(\d+)").captures(version)?;
    Some((found[1].parse().ok()?, found[2].parse().ok()?, found[3].parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_has_an_escape_from_its_first_release_until_its_fix() {
        let has = |part, version, name| escapes_of(part, version).concat().contains(name);
        for (version, is_affected) in
            [("20.10.24+dfsg1", false), ("24.0.0", true), ("28.0.4", true), ("29.5.0", true), ("29.5.1", false)]
        {
            assert_eq!(has("Engine", version, "CVE-2026-41567"), is_affected, "{version}");
        }
        assert!(has("runc", "1.1.5+ds1", "CVE-2024-21626") && has("runc", "1.3.2", "CVE-2025-31133"));
        for (part, version) in [("Engine", "29.7.0"), ("runc", "1.2.8"), ("runc", "1.3.3"), ("Podman Engine", "5.0.0")]
        {
            assert_eq!(escapes_of(part, version), [""; 0]);
        }
    }
}
