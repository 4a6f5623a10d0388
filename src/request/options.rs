//! The options that every command that runs something takes.

use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use serde::{Deserialize, Serialize};

use crate::config::{ImageName, MAX_ATTEMPTS, MAX_TIMEOUT_SECONDS, Network};
use crate::report::Report;
use crate::report::fix::FIX_STATUSES;
use crate::verdict::Status;

/// Those that are not skipped are stored with a run, and hold again when it is resumed.
#[derive(Debug, Clone, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Run options", about = None, long_about = None)]
pub struct RunOptions {
    /// Test this commit, branch or tag, without uncommitted changes
    #[arg(long, value_name = "REV")]
    #[serde(skip)]
    pub revision: Option<String>,
    /// The image to run in [default: the configuration's, else the language's official image]
    #[arg(long)]
    pub image: Option<ImageName>,
    /// Read this configuration in place of the project's .reproforge.yml
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub config: Option<PathBuf>,
    /// The reproducer. Repeat it for a sequence, which stops at the first line that fails
    #[arg(long, value_name = "SHELL_LINE", value_parser = NonEmptyStringValueParser::new())]
    pub command: Vec<String>,
    /// When the report was written: a day, or a time in RFC 3339 [default: an issue's own date]
    #[arg(long, value_name = "DATE", value_parser = super::hints::moment)]
    #[serde(skip)]
    pub reported_at: Option<jiff::Timestamp>,
    /// The wrong result, where the report leaves a doubt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = super::hints::result)]
    #[serde(skip)]
    pub actual: Option<String>,
    /// The right result, where the report leaves a doubt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = super::hints::result)]
    #[serde(skip)]
    pub expected: Option<String>,
    /// A file, folder or archive that the report links to, from disk. Repeatable
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    pub attach: Vec<PathBuf>,
    /// Fetch the code that the report links to [default: true for an issue on GitHub, false for a file]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    #[serde(skip)]
    pub follow_links: Option<bool>,
    /// Show what would be run, and run nothing. It needs no Docker
    #[arg(long)]
    #[serde(skip)]
    pub dry_run: bool,
    /// With --dry-run: weigh the probes.json of an earlier run against the report, and say what verdict they point to
    #[arg(long, value_name = "FILE", requires = "dry_run", hide = true)]
    #[serde(skip)]
    pub probes: Option<PathBuf>,
    /// How often to run the reproducer [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_ATTEMPTS))]
    pub attempts: Option<u64>,
    /// How many attempts run side by side [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=64))]
    pub jobs: Option<u64>,
    /// The time limit of each attempt [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=MAX_TIMEOUT_SECONDS))]
    pub timeout: Option<u64>,
    /// Give every attempt this seed, as recorded for an earlier one [default: a new one for each]
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,
    /// The network of set-up: none, allowlist for the package registries alone, or bridge [default: none]
    #[arg(long, value_name = "MODE")]
    pub setup_network: Option<Network>,
    /// Install the dependencies as they were on this day [default: today's, else those of the commit's day]
    #[arg(long, value_name = "DATE", value_parser = super::hints::day)]
    pub as_of: Option<jiff::civil::Date>,
    /// Let the configuration of a stranger's repository turn the network on
    #[arg(long)]
    pub allow_network: bool,
    /// The coding agent that looks for a reproducer when the report has no code; `harnesses` lists them
    #[arg(long, value_name = "ID", value_parser = crate::harness::usable_id)]
    pub harness: Option<String>,
    /// The image that holds the agent [default: the configuration's, else the project's image]
    #[arg(long, value_name = "IMAGE")]
    pub harness_image: Option<ImageName>,
    /// Shrink the reproducer while it fails the same way
    #[arg(long)]
    pub minimize: bool,
    /// Find the commit that caused the bug or, if it is already fixed, the one that fixed it
    #[arg(long)]
    pub bisect: bool,
    /// A revision without the bug, to bisect from [default: the report's last good version, else an earlier release]
    #[arg(long, value_name = "REV")]
    pub good: Option<String>,
    /// Check whether this revision or patch file cures the bug
    #[arg(long, value_name = "REV_OR_PATCH")]
    #[serde(skip)]
    pub fix: Option<String>,
    /// Write the bundle here [default: .reproforge in the project]
    #[arg(long, value_name = "DIR")]
    #[serde(skip)]
    pub output: Option<PathBuf>,
    /// Set up from nothing, and leave the cache as it is
    #[arg(long)]
    #[serde(skip)]
    pub no_cache: bool,
    /// Exit 1 on these statuses or fix statuses [default: setup-failure,infrastructure-failure]
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', ignore_case = true, value_parser = StatusNames)]
    #[serde(skip)]
    pub fail_on: Vec<String>,
    /// Print report.json, and nothing else, on stdout
    #[arg(long)]
    #[serde(skip)]
    pub json: bool,
    /// The revision may be a fork's, so that no command gets a secret.
    #[arg(skip)]
    pub foreign_code: bool,
    /// A bundle or a kit named `image`, so that it is pulled without the operator's credentials.
    #[arg(skip)]
    pub image_is_recorded: bool,
    /// Store the dependencies in the Actions cache.
    #[arg(skip)]
    #[serde(skip)]
    pub fills_cache: bool,
    /// Bisect for the fix of a bug that is already fixed, and for nothing else.
    #[arg(skip)]
    #[serde(skip)]
    pub find_fix: bool,
    /// What earlier runs have learnt of the report's bug.
    #[arg(skip)]
    #[serde(skip)]
    pub known: Option<super::KnownBug>,
    /// `fix` is only a name, and the fix is the project's folder as it is now.
    #[arg(skip)]
    #[serde(skip)]
    pub fix_is_work_tree: bool,
}

impl RunOptions {
    /// These options, with those of a stored run where none was given. Its follow-ups are not asked again.
    pub fn over(self, stored: Self) -> Self {
        Self {
            image_is_recorded: self.image.is_none() && stored.image_is_recorded,
            image: self.image.or(stored.image),
            command: if self.command.is_empty() { stored.command } else { self.command },
            attempts: self.attempts.or(stored.attempts),
            jobs: self.jobs.or(stored.jobs),
            timeout: self.timeout.or(stored.timeout),
            seed: self.seed.or(stored.seed),
            setup_network: self.setup_network.or(stored.setup_network),
            as_of: self.as_of.or(stored.as_of),
            allow_network: self.allow_network || stored.allow_network,
            harness: self.harness.or(stored.harness),
            harness_image: self.harness_image.or(stored.harness_image),
            good: self.good.or(stored.good.filter(|_| self.bisect || self.minimize)),
            foreign_code: stored.foreign_code,
            ..self
        }
    }

    /// The process's exit code for this report.
    pub fn exit_code(&self, report: &Report) -> u8 {
        let fails = self.fails_on(report.status, report.fix.as_ref().map(|fix| fix.status_name()));
        report.unanswered.iter().map(|unanswered| unanswered.exit_code).fold(fails.into(), u8::max)
    }

    pub fn fails_on(&self, status: Status, fix: Option<&str>) -> bool {
        match self.fail_on.as_slice() {
            [] => matches!(status, Status::SetupFailure | Status::InfrastructureFailure),
            names => names.iter().any(|name| name == status.name() || Some(name.as_str()) == fix),
        }
    }
}

/// Takes a list as people type it, with spaces after its commas and in any letter case.
#[derive(Clone)]
struct StatusNames;

impl TypedValueParser for StatusNames {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        let name = value.to_string_lossy().trim().to_lowercase();
        PossibleValuesParser::new(Status::ALL.map(Status::name).into_iter().chain(FIX_STATUSES)).parse_ref(
            command,
            arg,
            name.as_ref(),
        )
    }
}
