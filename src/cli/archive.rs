//! `inspect` and `export`: the stored runs.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::{CliError, kits, terminal};
use crate::bundle::{self, Archive};
use crate::prepare::Home;
use crate::report::{Report, one_line};

#[derive(Args)]
pub struct Inspect {
    /// A run's id, the start of it, or `latest` [default: list all runs]
    run_id: Option<String>,
    /// Print report.json, or a list of them
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Export {
    /// The run's id, the start of it, or `latest`
    run_id: String,
    /// The zip to write [default: reproforge-RUN_ID.zip, or none with --kit]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write its kit to this folder, such as repro/issue-12, and print the text for the pull request
    #[arg(long, value_name = "DIR")]
    kit: Option<PathBuf>,
    /// Replace a file that is no zip
    #[arg(long)]
    force: bool,
}

impl Inspect {
    pub fn run(self) -> Result<ExitCode, CliError> {
        let archive = Home::open()?.archive;
        match (self.run_id.map(|name| archive.find(&name)).transpose()?, self.json) {
            (Some(run), true) => terminal::print_json(&run.report()?),
            (Some(run), false) => terminal::print(&terminal::verdict(&run.report()?, &run.bundle())),
            (None, true) => terminal::print_json(&reports(&archive)?),
            (None, false) => terminal::print(&table(&reports(&archive)?)),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// One damaged run does not hide the others.
fn reports(archive: &Archive) -> Result<Vec<Report>, CliError> {
    Ok(archive
        .runs()?
        .iter()
        .filter_map(|run| run.report().inspect_err(|error| tracing::warn!("{error}")).ok())
        .collect())
}

fn table(reports: &[Report]) -> String {
    if reports.is_empty() {
        return "No runs yet. Start one with `reproforge local . --issue bug.md`.".into();
    }
    let row = |cells: [&str; 4]| {
        format!("{:22}  {:24}  {:20}  {}\n", cells[0], cells[1], cells[2], cells[3]).trim_end().to_owned()
    };
    let rows = reports.iter().map(|report| {
        let failure = report.failure.as_ref().map(|failure| one_line(&failure.headline(), 50)).unwrap_or_default();
        row([&report.run_id, report.status.name(), &one_line(&report.project.name, 20), &failure])
    });
    [row(["RUN", "STATUS", "PROJECT", "FAILURE"])].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

impl Export {
    pub fn run(self) -> Result<ExitCode, CliError> {
        let run = Home::open()?.archive.find(&self.run_id)?;
        if let Some(folder) = &self.kit {
            kits::export(&run.bundle(), folder)?;
            if self.output.is_none() {
                return Ok(ExitCode::SUCCESS);
            }
        }
        let name = PathBuf::from(format!("reproforge-{}.zip", run.id));
        let path = self.output.map_or(name.clone(), |given| if given.is_dir() { given.join(name) } else { given });
        if !self.force && holds_something_else(&path) {
            return Err(CliError::Exists(path));
        }
        let unwritable = |source| CliError::Write { path: path.clone(), source };
        let folder = std::path::absolute(&path).map_err(unwritable)?.with_file_name("");
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder).map_err(unwritable)?;
        bundle::zip(&run.bundle(), &mut file)?;
        file.persist(&path).map_err(|error| unwritable(error.error))?;
        if self.kit.is_none() {
            terminal::print(&path.display().to_string());
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = [0; 2];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start != *b"PK"
}
