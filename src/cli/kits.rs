//! `replay`, `compare` and `export --kit`: the clean room.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::progress::TerminalProgress;
use super::running::conclude;
use super::{CliError, terminal};
use crate::bundle::{BundleError, Opened};
use crate::git::Repo;
use crate::job::replay::{self};
use crate::kit::{Comparison, RunSighting};
use crate::record::host;
use crate::request::{RunOptions, enclosing_repository, read_text};

const MAX_LOG_BYTES: usize = 64 << 20;

#[derive(Args)]
#[command(
    mut_arg("dry_run", |arg| arg.hide(true)),
    mut_arg("actual", |arg| arg.hide(true)),
    mut_arg("expected", |arg| arg.hide(true)),
    mut_arg("reported_at", |arg| arg.hide(true)),
)]
pub struct ReplayCommand {
    /// A bundle's folder, its zip, or a kit's folder
    #[arg(value_name = "BUNDLE_OR_KIT")]
    path: PathBuf,
    /// The repository to run it in [default: the one here if it has the commit, else a clone of the recorded remote]
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Args)]
pub struct Compare {
    /// Bundles, exported kits, and saved output of repro_kit.sh, in any order
    #[arg(value_name = "BUNDLE_OR_LOG", required = true)]
    paths: Vec<PathBuf>,
    /// Print the comparison as JSON
    #[arg(long)]
    json: bool,
}

impl ReplayCommand {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let Self { path, repo, options } = self;
        options.refuse_those_of_one_report("a replay")?;
        let finished = replay::of_path(&path, repo.as_deref(), options.clone(), &TerminalProgress::new()).await?;
        Ok(conclude(&finished, &options))
    }
}

impl Compare {
    pub fn run(mut self) -> Result<ExitCode, CliError> {
        // A run does not confirm itself.
        let mut known = BTreeSet::new();
        self.paths.retain(|path| known.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        let runs = self.paths.iter().map(|path| sighting(path)).collect::<Result<_, _>>()?;
        let comparison = Comparison::of(runs, &host().machine);
        if self.json {
            terminal::print_json(&comparison);
        } else {
            terminal::print(&comparison.in_text());
        }
        Ok(ExitCode::from(u8::from(!comparison.same_failure)))
    }
}

fn sighting(path: &Path) -> Result<RunSighting, CliError> {
    let name = path.display().to_string();
    let found = match Opened::is_container(path) {
        true => Opened::open(path)?.sighting(&name)?,
        false => RunSighting::of_log(&name, &read_text(path, "compare", MAX_LOG_BYTES)?),
    };
    found.ok_or_else(|| CliError::NoRun(path.into()))
}

/// Writes a stored bundle's kit, and prints the text for the pull request.
pub fn export(bundle: &Path, given: &Path) -> Result<(), CliError> {
    let absolute = std::path::absolute(given).map_err(|source| CliError::Write { path: given.into(), source })?;
    // Collecting drops a trailing slash, which would make the system follow a link.
    let folder: PathBuf = absolute.components().collect();
    let root = folder.ancestors().find(|above| above.join(".git").exists());
    let inside = root.and_then(|root| folder.strip_prefix(root).ok());
    if let Some(link) =
        folder.ancestors().take(inside.map_or(0, |path| path.iter().count())).find(|path| path.is_symlink())
    {
        return Err(BundleError::Link(link.into()).into());
    }
    let origin = root.and_then(enclosing_repository).and_then(|root| Repo::of_folder(&root).ok()??.origin());
    // No folder of this machine belongs in a pull request.
    let path = inside.or(given.is_relative().then_some(given)).or(folder.file_name().map(Path::new)).unwrap_or(given);
    let exported = Opened::open(bundle)?.export_kit(&folder, &path.to_string_lossy(), origin)?;
    exported.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    terminal::print(&exported.pull_request);
    Ok(())
}
