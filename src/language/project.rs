//! A detected project, and how it is made ready to run.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::LanguageId;
use crate::config::{Serve, SnippetRunner, Step};

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Project {
    pub language: LanguageId,
    /// As its manifest has it.
    pub name: Option<String>,
    /// The package manager first, then such tools as `typescript` and `pytest`.
    pub tools: Vec<String>,
    /// The names by which code imports it.
    pub packages: Vec<String>,
    /// The commands that it installs.
    pub commands: Vec<String>,
    /// The shell line that runs its tests.
    pub tests: Option<String>,
    /// How its server is started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serve: Option<Serve>,
    /// How its code is run, if its language is not built in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<SnippetRunner>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImageChoice {
    pub name: String,
    /// Why this version, such as "the reporter runs Python 3.11".
    pub reason: String,
    /// The images of the nearest versions that the project supports, for when this one has none.
    pub nearest: Vec<String>,
}

impl ImageChoice {
    /// The form of an official slim image that has compilers, `make`, `pkg-config`, common headers and git.
    pub fn full_form(name: &str) -> Option<&str> {
        name.strip_suffix("-slim")
    }
}

/// What a report asks to have installed. It is a stranger's text.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Installs {
    /// The project's own extras or features.
    pub extras: Vec<String>,
    /// Other packages, as the language's installer names them, with their pins.
    pub packages: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct SetupRequest {
    /// Whether set-up has a network. Without one, it uses what the image offers and goes on without the rest.
    pub online: bool,
    /// The configuration's `setup` replaces the language's steps; only the prelude and `uses_cache` then apply.
    pub configured: bool,
    /// The configuration's `build` replaces the project's own build, but not the steps that bind the checkout.
    pub configured_build: bool,
    /// The run has a report. Without one, its command may be the build itself, and a build that fails the bug.
    pub has_report: bool,
    pub installs: Installs,
    pub dating: Dating,
}

impl SetupRequest {
    /// Whether a project that does not compile fails its set-up. Where that may be the bug, it is left to the attempts.
    pub fn must_build(&self) -> bool {
        self.has_report && !self.installs.extras.iter().any(|extra| extra == BUILD_MAY_FAIL)
    }
}

/// Among [`Installs::extras`] when the report shows a compiler's error.
pub(super) const BUILD_MAY_FAIL: &str = "build-may-fail";

/// Which releases to install where no lock file says. It is empty without a network.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Dating {
    /// None that came out after this day, in UTC.
    pub day: Option<Date>,
    /// The versions that the report lists, by name. They are a stranger's text, and add no package.
    pub reported: BTreeMap<String, String>,
    /// One package's name and version, whatever else is said.
    pub forced: Option<(String, String)>,
}

/// The two levels of set-up. Every container runs as root with no capabilities, and `HOME` and `/tmp` are lost with it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Setup {
    /// Shell code that runs before all commands, at set-up and in attempts, to export variables. It must be quick.
    pub prelude: String,
    /// Whether commands need `REPROFORGE_DESCRIBE`, which holds what `git describe --tags --long` says of the checkout.
    pub is_versioned_by_tags: bool,
    /// Whether commands need [`super::CACHE`].
    pub uses_cache: bool,
    /// Level one runs with the whole checkout in place, but its result serves every tree with the same `manifests`.
    /// It keeps the root file system, the cache and the `kept` folders, which must hold no code of the checkout.
    /// `REPROFORGE_CACHE_IS_COPIED` is set where each container will have to copy all that the cache holds.
    pub dependencies: Vec<Step>,
    /// The paths of the files that decide what `dependencies` installs.
    pub manifests: Vec<String>,
    /// Names of folders in the workspace, at any depth, that level one keeps, such as `node_modules`.
    pub kept: Vec<String>,
    /// Level two runs for each tree, on files with fresh times. It keeps the workspace and the cache, and its root file
    /// system is read-only. A step that fails, at either level, is a set-up failure.
    pub build: Vec<Step>,
    /// `build` runs nothing of the project's and downloads nothing, so an edit to the code needs no proxy.
    pub only_binds: bool,
    /// A command that takes the paths of folders, and of files that are new, changed or gone, and brings what is
    /// compiled of each file alone up to date. It runs none of the checkout's code, and needs no prelude.
    pub precompile: Option<String>,
    /// `build` needs nothing that level one left in the workspace, and goes by no file's time. So it can start from the
    /// files of another tree, with those that differ replaced.
    pub starts_from_any_tree: bool,
    /// What `build` makes follows from its steps' text alone, so it serves any tree that has the same steps.
    pub reads_no_file: bool,
    /// Whether `dependencies` goes by [`Dating::day`].
    pub takes_date: bool,
    /// Each loads a part of the project, and fails where that does not get on with the dependencies.
    pub imports: Vec<Step>,
}

/// A language's tools. The shell lines describe a prepared sandbox, and any of them may fail.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Tools {
    /// A tool's name, such as `python`, and the line that prints its version. The runtime comes first.
    pub versions: Vec<(&'static str, &'static str)>,
    /// Prints each installed package as `name version` on a line.
    pub packages: &'static str,
    /// The hosts that its installers download from. Under `allowlist`, set-up can reach them.
    pub registries: &'static [&'static str],
}
