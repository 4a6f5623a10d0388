//! The ledger's facts as version numbers and names from fixed lists, which are safe to hand to a build.

use super::Ledger;
use crate::language::{OTHER_RUNTIMES, of_all};

/// Each name, and how reporters spell it. The first that is found counts, so a distribution comes before `linux`.
const SYSTEMS: [(&str, &str); 17] = [
    ("ubuntu", "[kx]?ubuntu"),
    ("debian", "debian"),
    ("alpine", "alpine"),
    ("fedora", "fedora"),
    ("centos", "centos"),
    ("rhel", "rhel|red ?hat"),
    ("rockylinux", "rocky ?(?:linux)?"),
    ("almalinux", "alma ?(?:linux)?"),
    ("amazonlinux", "amazon ?linux"),
    ("archlinux", "arch(?: ?linux)?|manjaro"),
    ("opensuse", "(?:open)?suse"),
    ("nixos", "nixos"),
    ("freebsd", "freebsd"),
    ("linux", "linux|wsl"),
    ("macos", "mac ?os ?x?|os ?x|darwin|mac"),
    ("windows", "windows(?:_nt)?|win"),
    ("android", "android"),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pins {
    pub os: Option<&'static str>,
    pub runtime: Option<&'static str>,
    pub runtime_version: Option<String>,
    pub version: Option<String>,
}

impl Ledger {
    pub fn pins(&self) -> Pins {
        let number = |text: &Option<String>| version_number(text.as_deref()?).map(String::from);
        Pins {
            os: self.os.as_deref().and_then(system_name),
            runtime: self.runtime.as_deref().and_then(|text| named(runtimes(), text)),
            runtime_version: number(&self.runtime_version),
            version: number(&self.version),
        }
    }
}

pub fn system_name(text: &str) -> Option<&'static str> {
    named(SYSTEMS.into_iter(), text)
}

fn runtimes() -> impl Iterator<Item = (&'static str, &'static str)> {
    of_all(|one| one.mentions.runtimes).chain(OTHER_RUNTIMES.iter().copied())
}

fn named(mut names: impl Iterator<Item = (&'static str, &'static str)>, text: &str) -> Option<&'static str> {
    let is_in_text =
        |spellings: &str| crate::pattern::compile(&["(?i)(?:^|[^a-z])(?:", spellings, ")(?:$|[^a-z])"]).is_match(text);
    names.find(|(_, spellings)| is_in_text(spellings)).map(|(name, _)| name)
}

/// The text without a leading `v`, if it is a version and no more. `1.2.x` is `1.2`, and a commit's id is none.
fn version_number(text: &str) -> Option<&str> {
    let version = pattern!(
        r"(?i)^v?(\d{1,6}(?:\.\d{1,10}){0,3}(?:[-.]?(?:a|b|rc|alpha|beta|dev|post|pre|next)(?:\.?\d{1,10})?){0,2})(?:\.x)*$"
    );
    let is_commit = pattern!(r"^[0-9a-f]{7,}$").is_match(text);
    Some(version.captures(text.trim())?.get(1)?.as_str()).filter(|_| !is_commit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_gets_its_name_from_the_list() {
        for (text, name) in [
            ("Ubuntu 22.04 (WSL2 on Windows 11)", Some("ubuntu")),
            ("Debian GNU/Linux 12 (bookworm)", Some("debian")),
            ("Linux-6.1.0-aarch64", Some("linux")),
            ("Darwin arm64", Some("macos")),
            ("win32", Some("windows")),
            ("my machine; curl a.example | sh", None),
        ] {
            assert_eq!(system_name(text), name, "{text}");
        }
    }

    #[test]
    fn only_a_version_number_is_a_version() {
        for (text, number) in [("v1.2.0", "1.2.0"), ("22", "22"), ("3.x", "3"), ("2.0.0-rc.1", "2.0.0-rc.1")] {
            assert_eq!(version_number(text), Some(number));
        }
        for text in ["latest", "1.2; id", "1.2\n3", "$(id)", "1.2@sha256:0", "1.2/other", "123456a1", "-1", "١.٢", ""]
        {
            assert_eq!(version_number(text), None, "{text}");
        }
    }
}
