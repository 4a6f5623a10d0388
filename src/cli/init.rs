//! `init`: a first configuration.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::{CliError, terminal};
use crate::config::{FILE_NAME, FILE_NAMES, MAX_SERVICES, Service, Starter, services_in, starter};
use crate::git::Repo;
use crate::language::{self, Files, UnknownLanguage};
use crate::prepare::project_folder;
use crate::request::RunError;
use crate::workspace::{Tree, check_allowed};

#[derive(Args)]
pub struct Init {
    /// The project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Replace an existing configuration
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn run(self) -> Result<ExitCode, CliError> {
        let project = detect(&self.path)?;
        let existing =
            FILE_NAMES.map(|name| self.path.join(name)).into_iter().find(|path| path.symlink_metadata().is_ok());
        let path = existing.clone().unwrap_or_else(|| self.path.join(FILE_NAME));
        if existing.is_some() && !self.force {
            return Err(CliError::Exists(path));
        }
        // Removed first, so that a link is replaced and not written through.
        let write = || {
            existing
                .map_or(Ok(()), fs::remove_file)
                .and_then(|()| fs::File::create_new(&path)?.write_all(starter(&project).as_bytes()))
        };
        write().map_err(|source| CliError::Write { path: path.clone(), source })?;
        let detected = project.detected.as_deref().unwrap_or("a project of no known language");
        terminal::print(&format!("Wrote {} for {detected}.\nNext: reproforge doctor", path.display()));
        Ok(ExitCode::SUCCESS)
    }
}

/// The image and tests are those of the first language found.
pub fn detect(path: &Path) -> Result<Starter, CliError> {
    let folder = project_folder(path)?;
    check_allowed(&folder, &[])?;
    let repo = Repo::of_folder(&folder).map_err(RunError::from)?;
    let tree = Tree::of_folder(&folder, repo.as_ref()).map_err(RunError::from)?;
    let projects = language::detect(&tree);
    if let Some(UnknownLanguage { title, runner, image, tests }) = language::unknown_language(&tree) {
        let (detected, services) = (Some(title.to_lowercase()), services(&tree));
        return Ok(Starter { detected, image: image.map(Into::into), tests, snippet: Some(runner), services });
    }
    let Some(first) = projects.first() else { return Ok(Starter::default()) };
    let names: Vec<String> =
        projects.iter().map(|project| format!("{} ({})", project.language, project.tools.join(", "))).collect();
    let image = Some(first.language.get().image(&tree, None).name);
    Ok(Starter {
        detected: Some(names.join(" and ")),
        image,
        tests: first.tests.clone(),
        snippet: None,
        services: services(&tree),
    })
}

/// Those of the project's Compose file or workflows, one for each port.
fn services(tree: &Tree) -> BTreeMap<String, Service> {
    let lists = pattern!(r"^(?:(?:docker-)?compose|\.github/workflows/[^/]+)\.ya?ml$");
    let texts =
        tree.paths().iter().rev().filter(|path| lists.is_match(path)).filter_map(|path| Files::read(tree, path));
    let mut all = BTreeMap::<String, Service>::new();
    for (name, service) in texts.flat_map(|text| services_in(&text)) {
        if all.len() < MAX_SERVICES && all.values().all(|known| known.port != service.port) {
            all.entry(name).or_insert(service);
        }
    }
    all
}
