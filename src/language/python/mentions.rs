//! How reports speak of Python.

use crate::language::mentions::Mentions;

pub static MENTIONS: Mentions = Mentions {
    runtimes: &[("pypy", "pypy"), ("python", "c?python")],
    name_endings: &["3"],
    rules_out: |name, major, minor| {
        let was_released = major == 3 || (major == 2 && minor.is_none_or(|minor| minor >= 6));
        matches!(name, "python" | "cpython" | "pypy") && !was_released
    },
    examples: &["Python 3.12"],
    banners: &[r"^Python \d", r"^platform \w+ -- ", r"[/\\]lib[/\\]python\d\."],
    versioned_in_prose: &["python", "pypy"],
    versioned_in_labels: &["pip"],
    versioned_in_commands: &["python", "pip"],
    versioned_in_lists: &["c?python", "pypy"],
    version_queries: &["__version__"],
    installers: &[r"pip[\d.x]* install", "(?:poetry|uv|pdm) add"],
    installer_launchers: &["uv ", r"\S*python[\d.]* -m "],
    other_installs: &["^poetry install", "^uv sync", r"setup\.py (?:install|develop)"],
    valued_options: &["-[rcift]", r"--\S*url", "--(?:requirement|constraint|target|prefix|no-binary)"],
    non_packages: &[r"\.(?:whl|zip|gz|txt)$", "^(?:pip|setuptools|wheel)$"],
    extras_lines: &[r"^[\w.-]+\[([\w, -]+)\](?:[=<>~]=.*)?$"],
    ..Mentions::NONE
};
