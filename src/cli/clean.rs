//! `clean`: gives back the space that ReproForge takes.

use std::process::ExitCode;

use clap::Args;
use indicatif::HumanBytes;

use super::{CliError, terminal};
use crate::prepare::Home;
use crate::sandbox::Cleared;

#[derive(Args)]
pub struct Clean {
    /// Also delete the archive: every stored run and workspace
    #[arg(long)]
    runs: bool,
}

impl Clean {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let home = Home::open()?;
        let Cleared { containers, networks, volumes, images, bytes, cache_in_use } =
            home.engine().await?.clean().await?;
        terminal::print(&format!(
            "Removed from the engine: containers {containers}, volumes {volumes}, images {images}, networks {networks}."
        ));
        if cache_in_use {
            terminal::print(
                "Another run is going on, so the cache and the archive were kept. Clean again when it has ended.",
            );
            return Ok(ExitCode::SUCCESS);
        }
        terminal::print(&format!("Freed {} of set-up cache.", HumanBytes(bytes)));
        if self.runs {
            let (runs, bytes) = home.archive.empty()?;
            terminal::print(&format!("Removed from the archive: runs {runs}, which freed {}.", HumanBytes(bytes)));
        }
        Ok(ExitCode::SUCCESS)
    }
}
