//! `clean`: gives back the space that ReproForge takes.

use std::process::ExitCode;

use clap::Args;

use super::{CliError, terminal};
use crate::run::Home;
use crate::sandbox::Swept;

#[derive(Args)]
pub struct Clean {
    /// Also delete the archive: every stored run and workspace
    #[arg(long)]
    runs: bool,
}

impl Clean {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let home = Home::open()?;
        let Swept { containers, volumes, images, cache_in_use } = home.engine().await?.clean().await?;
        terminal::print(&format!(
            "Removed from the engine: containers {containers}, volumes {volumes}, images {images}."
        ));
        if cache_in_use {
            terminal::print(
                "Another run is going on, so the cache and the archive were kept. Clean again when it has ended.",
            );
        } else if self.runs {
            terminal::print(&format!("Removed from the archive: runs {}.", home.archive.empty()?));
        }
        Ok(ExitCode::SUCCESS)
    }
}
