//! `REPROFORGE_HOME`: the archive and the caches, and the operator's grants, whose secrets stay out of them.

use std::env;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use super::RunError;
use crate::bundle::{Archive, BundleError};
use crate::config::Grants;
use crate::sandbox::{Cache, Engine, SandboxError};

pub struct Home {
    pub path: PathBuf,
    pub archive: Archive,
    pub grants: Grants,
}

impl Home {
    pub fn open() -> Result<Self, RunError> {
        let grants = Grants::read(|name| env::var(name).ok())?;
        let named = env::var_os("REPROFORGE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named.or_else(|| Some(env::home_dir()?.join(".reproforge"))).ok_or(RunError::NoHome)?;
        if !path.exists() {
            // It holds copies of private code. The ignore file keeps it out of a project that it may lie in.
            let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&path);
            let made = made.and_then(|()| std::fs::write(path.join(".gitignore"), "*\n"));
            made.map_err(|source| BundleError::Write { path: path.clone(), source })?;
        }
        Ok(Self { archive: Archive::open(&path)?.redacting(grants.redactor.clone()), path, grants })
    }

    /// Connects to Docker with this home's cache.
    pub async fn engine(&self) -> Result<Engine, SandboxError> {
        Engine::connect(Cache::open(&self.path.join("cache"))?).await
    }
}
