//! Chooses a runtime's version, and so its image. A report can choose a number here, never a name.

use super::ImageChoice;

/// Rust's nightly is two versions ahead of its release.
const NEAREST_STEPS: u32 = 2;

/// How one language's official images are named.
pub struct Images {
    /// The runtime, for people: `Python`.
    pub runtime: &'static str,
    /// The image's name with `{}` for the version: `python:{}-slim`.
    pub template: &'static str,
    /// How many parts of a version the tag has: 2 for `3.12`, 1 for `22`.
    pub parts: usize,
    pub default: &'static [u32],
}

/// A version that the repository asks for, and the file that says so.
pub struct Pin {
    pub version: Vec<u32>,
    pub file: &'static str,
}

/// The first version number in a text: `[3, 11, 4]` for `CPython v3.11.4rc1`.
pub fn numbers(text: &str) -> Option<Vec<u32>> {
    pattern!(r"[0-9]+(?:\.[0-9]+)*").find(text)?.as_str().split('.').map(|part| part.parse().ok()).collect()
}

impl Images {
    /// `supported` says whether the project, and our driver, can run on a version of `parts` numbers.
    pub fn choose(&self, reported: Option<&str>, pin: Option<Pin>, supported: impl Fn(&[u32]) -> bool) -> ImageChoice {
        let is_unreleased = reported
            .is_some_and(|text| pattern!(r"(?i)nightly|beta|alpha|dev|[0-9.-](?:rc|a|b)\.?[0-9]").is_match(text));
        let reported = reported.and_then(numbers).and_then(|version| Some(version.get(..self.parts)?.to_vec()));
        let at = |version: &[u32], reason| ImageChoice {
            name: self.name(version),
            reason,
            nearest: self.nearest(version, &supported),
        };
        let mut passed_over = String::new();
        if let Some(version) = reported {
            let kind = if is_unreleased { "a pre-release of " } else { "" };
            let runs = format!("the reporter runs {kind}{} {}", self.runtime, dotted(&version));
            if supported(&version) {
                return at(
                    &version,
                    if is_unreleased { format!("{runs}, and only releases have images") } else { runs },
                );
            }
            passed_over = format!("; {runs}, which is not supported here");
        }
        match pin.as_ref().and_then(|pin| Some((pin.version.get(..self.parts)?, pin.file))) {
            Some((version, file)) => at(version, format!("{file} asks for it{passed_over}")),
            None => at(self.default, format!("the default for {}{passed_over}", self.runtime)),
        }
    }

    /// The older of two comes first, since a version with no image is mostly one that is not out yet.
    fn nearest(&self, version: &[u32], supported: impl Fn(&[u32]) -> bool) -> Vec<String> {
        let Some((last, series)) = version.split_last() else { return Vec::new() };
        let around = (1..=NEAREST_STEPS).flat_map(|step| [last.checked_sub(step), last.checked_add(step)]).flatten();
        let mut versions: Vec<Vec<u32>> = around.map(|last| [series, &[last]].concat()).collect();
        if self.default != version && !versions.iter().any(|near| near == self.default) {
            versions.push(self.default.into());
        }
        versions.iter().filter(|near| supported(near)).map(|near| self.name(near)).collect()
    }

    fn name(&self, version: &[u32]) -> String {
        self.template.replace("{}", &dotted(version))
    }
}

fn dotted(version: &[u32]) -> String {
    version.iter().map(u32::to_string).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    const IMAGES: Images = Images { runtime: "Python", template: "python:{}-slim", parts: 2, default: &[3, 12] };

    fn chosen(reported: Option<&str>, pinned: Option<&str>) -> String {
        let pin = pinned.and_then(numbers).map(|version| Pin { version, file: ".python-version" });
        IMAGES.choose(reported, pin, |version| version >= [3, 9].as_slice()).name
    }

    #[test]
    fn the_reporter_comes_before_the_pin_and_the_pin_before_the_default() {
        assert_eq!(chosen(Some("CPython 3.11.4"), Some("3.10")), "python:3.11-slim");
        assert_eq!(chosen(Some("3.6"), Some("3.10.1")), "python:3.10-slim");
        assert_eq!(chosen(Some("3"), None), "python:3.12-slim");
    }

    #[test]
    fn a_version_that_may_have_no_image_names_the_nearest_that_are_supported() {
        let choice = IMAGES.choose(Some("3.16.0a1"), None, |version| version <= [3, 17].as_slice());
        assert_eq!(choice.reason, "the reporter runs a pre-release of Python 3.16, and only releases have images");
        assert_eq!(choice.nearest, ["3.15", "3.17", "3.14", "3.12"].map(|version| format!("python:{version}-slim")));
    }

    #[test]
    fn a_report_chooses_only_a_number() {
        assert_eq!(chosen(Some("other/image:3.11@sha256:0"), None), "python:3.11-slim");
        assert_eq!(chosen(Some("99999999999.1"), None), "python:3.12-slim");
    }
}
