//! Finds the tag or commit that a version stands for. A neighbour is never taken in its place.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(.*?[^\d._-].*?)[-_/@ ])??(?:v\.?|r)?(\d+(?:[._]\d+)*)((?:[-._+]?[a-z]|[-+]\d)[\w.+-]*)?$")
        .expect("a valid pattern")
});
/// A commit's id: alone, or as `git describe`, setuptools-scm and Go's pseudo-versions end in it.
static COMMIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[-+.]g|\d{14}-)([0-9a-f]{7,40})(?:\.d\d{8}|-dirty|\+incompatible)?$").expect("a valid pattern")
});
const GENERIC_PREFIXES: [&str; 5] = ["", "release", "releases", "rel", "version"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tag {
    pub name: String,
    pub commit: String,
}

struct Version {
    /// Such as a package's name, without its punctuation.
    prefix: String,
    numbers: Vec<u64>,
    /// What marks a pre-release or a build, in one spelling.
    suffix: Vec<String>,
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        static PIECE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[a-z]+|\d+").expect("a valid pattern"));
        let text = text.trim().to_lowercase();
        let found = VERSION.captures(&text)?;
        let part = |group| found.get(group).map_or("", |part| part.as_str());
        let spelling = |piece: regex::Match| match piece.as_str() {
            "alpha" => "a".into(),
            "beta" => "b".into(),
            other => other.to_owned(),
        };
        Some(Self {
            prefix: plain(part(1)),
            numbers: part(2).split(['.', '_']).map(|number| number.parse().ok()).collect::<Option<_>>()?,
            suffix: PIECE.find_iter(part(3)).map(spelling).collect(),
        })
    }

    fn equals(&self, other: &Self) -> bool {
        let number = |version: &Self, at: usize| version.numbers.get(at).copied().unwrap_or(0);
        let length = self.numbers.len().max(other.numbers.len());
        self.suffix == other.suffix && (0..length).all(|at| number(self, at) == number(other, at))
    }
}

fn plain(name: &str) -> String {
    name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect()
}

/// The tags of the project's own versions. A repository of several packages also has those of the others.
fn own<'a>(tags: &'a [Tag], name: &str) -> Vec<(&'a Tag, Version)> {
    let mut versions: Vec<_> = tags.iter().filter_map(|tag| Some((tag, Version::parse(&tag.name)?))).collect();
    let names = [plain(name), plain(name.rsplit('/').next().unwrap_or(name))];
    if versions.iter().any(|(_, version)| version.prefix != versions[0].1.prefix) {
        versions.retain(|(_, version)| names.contains(&version.prefix) || GENERIC_PREFIXES.contains(&&*version.prefix));
    }
    versions
}

/// The tags that mark versions of the project called `name`.
pub fn releases<'a>(tags: &'a [Tag], name: &str) -> Vec<&'a Tag> {
    own(tags, name).into_iter().map(|(tag, _)| tag).collect()
}

/// The same, highest version first. Pre-releases come after all others, since an installer passes them over.
pub fn newest_first<'a>(tags: &'a [Tag], name: &str) -> Vec<&'a Tag> {
    let mut versions = own(tags, name);
    versions.sort_by_cached_key(|(tag, Version { numbers, suffix, .. })| {
        let length = numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1);
        let pieces: Vec<_> = suffix.iter().map(|piece| (piece.parse::<u64>().ok(), piece.clone())).collect();
        std::cmp::Reverse((is_final(&tag.name), numbers[..length].to_vec(), pieces))
    });
    versions.into_iter().map(|(tag, _)| tag).collect()
}

/// The tag of exactly this version, unless tags of several commits have an equal claim.
pub fn tag_of<'a>(version: &str, tags: &'a [Tag], name: &str) -> Option<&'a Tag> {
    let versions = own(tags, name);
    let written = Version::parse(version)?;
    let wanted = with_lost_dot(&written, &versions).unwrap_or(written);
    // "1.2" is 1.2.0 only while there is no 1.2.1 that it could also mean.
    let is_series = versions.iter().any(|(_, other)| {
        other.numbers.starts_with(&wanted.numbers) && other.suffix == wanted.suffix && !other.equals(&wanted)
    });
    let fits = |other: &Version| other.equals(&wanted) && !(is_series && other.numbers.len() > wanted.numbers.len());
    let rank = |other: &Version| (!GENERIC_PREFIXES.contains(&&*other.prefix), other.numbers == wanted.numbers);
    let best = versions.iter().filter(|(_, other)| fits(other)).map(|(_, other)| rank(other)).max()?;
    let found: Vec<&Tag> =
        versions.iter().filter(|(_, other)| fits(other) && rank(other) == best).map(|(tag, _)| *tag).collect();
    (found.iter().map(|tag| &tag.commit).collect::<BTreeSet<_>>().len() == 1).then(|| found[0])
}

/// "0.90" for 0.9.0, where the project has come nowhere near a 0.90 and one release alone has those digits.
fn with_lost_dot(written: &Version, versions: &[(&Tag, Version)]) -> Option<Version> {
    let [major, run_together] = written.numbers[..] else { return None };
    let siblings = || versions.iter().map(|(_, other)| &other.numbers).filter(|numbers| numbers[0] == major);
    let highest = siblings().filter_map(|numbers| numbers.get(1)).max()?;
    let spells_it = |numbers: &&Vec<u64>| matches!(numbers[..], [_, minor, patch] if format!("{minor}{patch}") == run_together.to_string());
    let mut meant = siblings().filter(spells_it).collect::<BTreeSet<_>>().into_iter();
    let numbers = meant.next().filter(|_| meant.len() == 0 && run_together > highest.saturating_add(1))?.clone();
    Some(Version { prefix: written.prefix.clone(), numbers, suffix: written.suffix.clone() })
}

/// Whether `tag` is a lower version than `version`. What is no version is neither lower nor higher.
pub fn is_below(tag: &str, version: &str) -> bool {
    let rank = |text: &str| {
        let Version { mut numbers, suffix, .. } = Version::parse(text)?;
        numbers.truncate(numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1));
        let stages = ["dev", "a", "b", "rc", "", "post"];
        let stage = stages.iter().position(|stage| stage == &suffix.first().map_or("", String::as_str));
        Some((numbers, stage.unwrap_or(0), suffix.get(1).and_then(|number| number.parse::<u64>().ok())))
    };
    rank(tag).zip(rank(version)).is_some_and(|(tag, version)| tag < version)
}

/// Whether an installer would take this tag's version unasked.
pub fn is_final(tag: &str) -> bool {
    let suffix = Version::parse(tag).map(|version| version.suffix).unwrap_or_default();
    suffix.first().is_none_or(|word| ["post", "final"].contains(&word.as_str()))
}

/// The start of a commit's id, if the version holds one.
pub fn commit_in(version: &str) -> Option<String> {
    Some(COMMIT.captures(&version.trim().to_lowercase())?[1].to_owned())
}

/// Each of the first few items, then ever fewer, and the last.
pub fn thinned<T>(items: Vec<T>) -> Vec<T> {
    let (last, mut next) = (items.len().saturating_sub(1), 0);
    let mut is_kept = |at: usize| {
        let is_due = at == next;
        next += if is_due { (at / 2).max(1) } else { 0 };
        is_due || at == last
    };
    items.into_iter().enumerate().filter_map(|(at, item)| is_kept(at).then_some(item)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(version: &str, tags: &str) -> Option<String> {
        let tags: Vec<Tag> = tags.split(' ').map(|name| Tag { name: name.into(), commit: name.into() }).collect();
        tag_of(version, &tags, "@acme/my_lib").map(|tag| tag.name.clone())
    }

    #[test]
    fn a_version_finds_its_tag_in_any_spelling() {
        for (version, tags, wanted) in [
            ("1.2.3", "1.2.3 1.2.30 11.2.3", "1.2.3"),
            ("1.2.3", "v1.2.3-rc.1 v1.2.3", "v1.2.3"),
            ("V1.2.3 ", "1.2.3", "1.2.3"),
            ("1.2.3", "other-1.2.3 my-lib-1.2.3 v1.2.3", "my-lib-1.2.3"),
            ("1.2.3", "@acme/other@1.2.3 @acme/my_lib@1.2.3", "@acme/my_lib@1.2.3"),
            ("1.2.3", "old-name2-v1.2.3 old-name2-v1.2.4", "old-name2-v1.2.3"),
            ("1.2.3", "rel_1_2_3 v0.9", "rel_1_2_3"),
            ("3.0.0rc9", "v3.0.0-RC.9 v3.0.0", "v3.0.0-RC.9"),
            ("2.0.0-beta.1", "2.0.0a1 2.0.0b1", "2.0.0b1"),
            ("1.2.0", "v1.2 v1.2.1", "v1.2"),
            ("1.2", "v1.2 v1.2.1", "v1.2"),
            ("1.2", "v1.2.0 v1.3.0", "v1.2.0"),
            ("0.90", "v0.8.10 v0.9.0 v0.10.0", "v0.9.0"),
            ("0.810", "v0.8.10 v0.9.0", "v0.8.10"),
        ] {
            assert_eq!(found(version, tags).as_deref(), Some(wanted), "{version} in {tags}");
        }
    }

    #[test]
    fn releases_are_ordered_by_their_numbers() {
        let wanted = ["v1.10.post1", "v1.10.0", "v1.9.3", "v2.0rc10", "v2.0rc9", "v2.0b1"];
        let tags: Vec<Tag> = wanted.iter().rev().map(|&name| Tag { name: name.into(), commit: name.into() }).collect();
        assert_eq!(newest_first(&tags, "shop").iter().map(|tag| &tag.name).collect::<Vec<_>>(), wanted);
    }

    #[test]
    fn a_version_is_never_rounded() {
        for (version, tags) in [
            ("1.2.3", "v1.2.2 v1.2.4 v1.2.3rc1 v1.2.3.post1 v1.2.3-1 v1.2.3.1"),
            ("1.2.3.dev0", "1.2.3"),
            ("1.2", "1.2.0 1.2.1"),
            ("1.2.x", "1.2.0"),
            ("1.10", "1.1.0 1.9.0"),
            ("1.110", "1.1.10 1.11.0"),
            ("1.2.3", "other-1.2.3 v1.0.0"),
            ("1.2.3", "v1.2.3 1.2.3"),
            ("latest", "latest v1.0.0"),
        ] {
            assert_eq!(found(version, tags), None, "{version} in {tags}");
        }
    }

    #[test]
    fn a_tag_is_below_a_version_that_may_have_its_later_fixes() {
        let rising = ["v1.1.9", "1.2.0.dev0", "shop-1.2.0-rc.1", "1.2.0rc2", "1.2", "v1.2.1", "1.10"];
        assert!(rising.windows(2).all(|pair| is_below(pair[0], pair[1]) && !is_below(pair[1], pair[0])));
        assert!(!is_below("v1.2.0", "1.2") && !is_below("v1.2.0", "latest"));
    }

    #[test]
    fn a_commit_is_read_from_the_versions_that_tools_make() {
        for version in ["ABC1234", "v1.2.3-4-gabc1234", "1.3.dev4+gabc1234.d20240101", "v0.0.0-20240101120000-abc1234"]
        {
            assert_eq!(commit_in(version).as_deref(), Some("abc1234"), "{version}");
        }
        assert_eq!(["1.2.3", "main", "HEAD~1", ":/abc1234"].map(commit_in), [None, None, None, None]);
    }

    #[test]
    fn stepping_back_takes_longer_strides_and_ends_at_the_oldest() {
        assert_eq!(thinned((0..30).collect()), [0, 1, 2, 3, 4, 6, 9, 13, 19, 28, 29]);
    }
}
