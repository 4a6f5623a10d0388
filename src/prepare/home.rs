//! `REPROFORGE_HOME`: the archive and the caches, and the operator's grants, whose secrets stay out of them.

use std::env;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::failed_setups::FailedSetups;
use crate::bundle::{Archive, BundleError};
use crate::config::Grants;
use crate::request::RunError;
use crate::sandbox::{Cache, Engine, SandboxError, Space};

const CACHE: &str = "cache";

#[derive(Clone)]
pub struct Home {
    pub path: PathBuf,
    pub archive: Archive,
    pub grants: Grants,
    pub failed_setups: FailedSetups,
    space: Space,
}

impl Home {
    pub fn open() -> Result<Self, RunError> {
        let grants = Grants::read(|name| env::var(name).ok())?;
        let default = Space::default();
        let space = Space {
            cache_mb: megabytes("REPROFORGE_CACHE_MB")?.unwrap_or(default.cache_mb),
            keep_free_mb: megabytes("REPROFORGE_KEEP_FREE_MB")?.unwrap_or(default.keep_free_mb),
        };
        let named = env::var_os("REPROFORGE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named.or_else(|| Some(env::home_dir()?.join(".reproforge"))).ok_or(RunError::NoHome)?;
        if !path.exists() {
            // It holds copies of private code. The ignore file keeps it out of a project that it may lie in.
            let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&path);
            let made = made.and_then(|()| std::fs::write(path.join(".gitignore"), "*\n"));
            made.map_err(|source| BundleError::Write { path: path.clone(), source })?;
        }
        Ok(Self {
            archive: Archive::open(&path)?.redacting(grants.redactor.clone()),
            path,
            grants,
            failed_setups: FailedSetups::default(),
            space,
        })
    }

    /// Where remote repositories are cloned.
    pub fn repositories(&self) -> PathBuf {
        self.path.join("repositories")
    }

    pub fn hashes_file(&self, project: &Path) -> PathBuf {
        Cache::hashes_file(&self.path.join(CACHE), project)
    }

    /// Whether it has a cache that no later process will find.
    pub fn has_transient_cache(&self) -> bool {
        Cache::ends_with_this_process(&self.path.join(CACHE))
    }

    /// Connects to Docker with this home's cache.
    pub async fn engine(&self) -> Result<Engine, SandboxError> {
        Engine::connect(Cache::open(&self.path.join(CACHE), self.archive.workspaces(), self.space)?).await
    }
}

fn megabytes(name: &'static str) -> Result<Option<u64>, RunError> {
    let given = env::var_os(name).map(|value| value.to_string_lossy().trim().to_owned());
    let parse = |value: String| value.parse::<u32>().map(u64::from).map_err(|_| RunError::NotMegabytes { name, value });
    given.filter(|value| !value.is_empty()).map(parse).transpose()
}
