//! How reports speak of a language: its runtimes, its tools and its installers.

use super::LANGUAGES;

/// Alternatives of a regular expression.
type Patterns = &'static [&'static str];

/// Runtimes of languages that are not built in, which a Dockerfile may still ask for.
pub const OTHER_RUNTIMES: &[(&str, &str)] = &[("ruby", "ruby"), ("php", "php"), ("dotnet", r"dotnet|\.net")];

pub struct Mentions {
    /// Each runtime's name, and a pattern for how reporters spell it. The first that is found counts.
    pub runtimes: &'static [(&'static str, &'static str)],
    /// What may stick to the end of a runtime's name, and is no version.
    pub name_endings: Patterns,
    /// What may stick to the front of a runtime's version.
    pub version_prefixes: Patterns,
    /// Whether a runtime, in lower case, is one of its own and never had this major and minor version.
    pub rules_out: fn(&str, u32, Option<u32>) -> bool,
    /// A runtime with its version, to show a reporter what is asked for.
    pub examples: &'static [&'static str],
    /// The lines of output that give a runtime's version away.
    pub banners: Patterns,

    /// The words after which a version in prose is not the project's.
    pub versioned_in_prose: Patterns,
    /// The tools whose "... version" label is not the project's.
    pub versioned_in_labels: Patterns,
    /// The programs whose answer to a question for a version is not the project's.
    pub versioned_in_commands: Patterns,
    /// The names in a list of versions that are no packages.
    pub versioned_in_lists: Patterns,
    /// What a command holds that asks for a version, besides `--version`.
    pub version_queries: Patterns,
    /// What a list of packages may say after a version.
    pub list_remarks: Patterns,

    /// The commands that install the packages named after them.
    pub installers: Patterns,
    /// What may stand before one of those.
    pub installer_launchers: Patterns,
    /// Other lines that install, such as those that follow a manifest.
    pub other_installs: Patterns,
    /// An installer's options whose value lists optional parts of the package before them.
    pub extras_options: &'static [&'static str],
    /// Its other options that take a value.
    pub valued_options: Patterns,
    /// Its arguments that are files, or the installer's own parts.
    pub non_packages: Patterns,
    /// A manifest's line that asks for optional parts of a package. The one group holds their list.
    pub extras_lines: Patterns,
}

impl Mentions {
    pub(super) const NONE: Self = Self {
        runtimes: &[],
        name_endings: &[],
        version_prefixes: &[],
        rules_out: |_, _, _| false,
        examples: &[],
        banners: &[],
        versioned_in_prose: &[],
        versioned_in_labels: &[],
        versioned_in_commands: &[],
        versioned_in_lists: &[],
        version_queries: &[],
        list_remarks: &[],
        installers: &[],
        installer_launchers: &[],
        other_installs: &[],
        extras_options: &[],
        valued_options: &[],
        non_packages: &[],
        extras_lines: &[],
    };
}

/// Whether a runtime can have this version. One that no language knows can have any number.
pub fn is_plausible(runtime: &str, version: &str) -> bool {
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
    let (name, major, minor) = (runtime.to_lowercase(), numbers.next().flatten(), numbers.next().flatten());
    major.is_some_and(|major| {
        !LANGUAGES.iter().any(|language| (language.conventions().mentions.rules_out)(&name, major, minor))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runtime_has_only_the_versions_of_its_kind() {
        for (runtime, possible, impossible) in [
            ("CPython", "2.7", "2.5"),
            ("pypy", "3", "7.3"),
            ("Node.js", "22.1", "1.4"),
            ("rustc", "1.80", "1"),
            ("golang", "1.22.3", "2.0"),
            ("deno", "1.0", "latest"),
        ] {
            assert!(is_plausible(runtime, possible) && !is_plausible(runtime, impossible), "{runtime}");
        }
    }
}
