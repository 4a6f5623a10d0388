//! Finds the files to test and the configuration that goes with them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::description::Description;
use super::home::Home;
use crate::bundle::Archive;
use crate::config::{self, Config, MAX_CONFIG_BYTES};
use crate::git::{GitError, Repo};
use crate::language::{Files, LANGUAGES, SetupRequest};
use crate::report::Problem;
use crate::request::{ConfigSource, Halt, Request, RunError, read_text};
use crate::workspace::{Tree, check_allowed, config_of_folder};

#[derive(Clone)]
pub struct Checkout {
    pub tree: Tree,
    /// [`Tree::key`], worked out once.
    pub key: String,
    pub revision: Option<String>,
    pub dirty: bool,
    pub describe: Description,
}

/// A configuration, and the text that it was read from.
#[derive(Clone, Default)]
pub struct Configured {
    pub config: Config,
    pub text: String,
}

/// All that is read of a project before a run's steps begin.
#[derive(Clone)]
pub struct Contents {
    pub checkout: Checkout,
    pub configured: Configured,
    pub repo: Option<Repo>,
    /// The URL of the repository's `origin`.
    pub origin: Option<String>,
}

impl Checkout {
    pub fn of_commit(repo: &Repo, revision: &str) -> Result<Self, Halt> {
        let commit = repo.resolve(revision)?;
        let tree = Tree::of_commit(repo, &commit)?;
        Ok(Self {
            key: tree.key(),
            describe: Description::of(Some(repo), Some(&commit)),
            tree,
            revision: Some(commit),
            dirty: false,
        })
    }

    /// Another commit to compare this checkout with. It may not lack a submodule that this one has.
    pub fn sibling(&self, repo: &Repo, revision: &str) -> Result<Self, Halt> {
        let other = Self::of_commit(repo, revision)?;
        let is_here =
            |submodule: &&PathBuf| self.tree.paths().iter().any(|path| Path::new(path).starts_with(submodule));
        match other.tree.unfetched.iter().find(is_here) {
            Some(submodule) => Err(GitError::MissingSubmodule(submodule.display().to_string()).into()),
            None => Ok(other),
        }
    }

    pub fn with_tree(&self, tree: Tree) -> Self {
        let (key, revision, describe) = (tree.key(), self.revision.clone(), self.describe.clone());
        Self { dirty: self.dirty || key != self.key, tree, key, revision, describe }
    }

    /// With these files as they are in `base`. Its build then sees them, and their frames count in a fingerprint as they
    /// did in `base`.
    pub fn with_files_of(&self, base: &Self, paths: &[String]) -> Result<Self, Halt> {
        Ok(self.with_tree(self.tree.with_files_of(&base.tree, paths)?))
    }

    fn of_work_tree(folder: &Path, repo: Option<&Repo>, hashes: Option<&Path>) -> Result<Self, Halt> {
        // Git looks at every file too, so it gets a thread and a handle of its own.
        let is_dirty =
            || Ok::<_, GitError>(Repo::of_folder(folder)?.map(|repo| repo.is_dirty()).transpose()? == Some(true));
        std::thread::scope(|scope| {
            let dirty = scope.spawn(is_dirty);
            let tree = Tree::of_known_folder(folder, repo, hashes)?;
            let revision = repo.and_then(|repo| repo.resolve("HEAD").ok());
            let describe = Description::of(repo, revision.as_ref());
            let key = tree.key();
            Ok(Self { key, tree, revision, dirty: dirty.join().expect("git does not panic")?, describe })
        })
    }

    /// What a resumed run needs of it, since the repository may be gone by then. A set-up that needs it has asked.
    pub fn description_to_keep(&self, was_set_up: bool) -> Option<String> {
        let mut setups = LANGUAGES.iter().map(|language| language.setup(&self.tree, &SetupRequest::default()));
        let will_be_needed = !was_set_up && setups.any(|setup| setup.is_versioned_by_tags);
        if will_be_needed { self.describe.get() } else { self.describe.known() }.map(Into::into)
    }

    /// Stores the files in the archive, or marks them as used if they are there.
    pub fn pack(&self, archive: &Archive) -> Result<PathBuf, Halt> {
        // A second caller waits for the archive that is under way.
        static PACKING: Mutex<()> = Mutex::new(());
        let _turn = PACKING.lock().unwrap_or_else(PoisonError::into_inner);
        let path = archive.workspace(&self.key);
        if File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).is_err() {
            self.tree.pack(&path, archive.scratch()?.path())?;
        }
        Ok(path)
    }
}

impl Configured {
    pub fn parse(text: String, name: &str) -> Result<Self, RunError> {
        Ok(Self { config: Config::parse(&text, name)?, text })
    }

    pub fn of_file(path: &Path) -> Result<Self, RunError> {
        Self::parse(read_text(path, "--config", MAX_CONFIG_BYTES)?, &path.display().to_string())
    }

    fn of_tree(tree: &Tree) -> Result<Self, RunError> {
        for name in config::FILE_NAMES {
            if let Some(text) = tree.text(name)? {
                return Self::parse(text, name);
            }
        }
        Ok(Self::default())
    }

    /// The file on disk, which holds even where git ignores it.
    pub fn of_folder(folder: &Path) -> Result<Option<Self>, RunError> {
        let found = config_of_folder(folder, &config::FILE_NAMES)?;
        found.map(|(name, path)| Self::parse(read_text(&path, "the project", MAX_CONFIG_BYTES)?, name)).transpose()
    }
}

/// Where the folder at `path` really is.
pub fn project_folder(path: &Path) -> Result<PathBuf, RunError> {
    path.canonicalize().ok().filter(|real| real.is_dir()).ok_or_else(|| RunError::NotAFolder(path.into()))
}

/// Checks that the request's folder may be read and written. Returns the configuration, if it is known by then.
pub fn admit(request: &Request, given: Option<Configured>) -> Result<Option<Configured>, Halt> {
    let folder = &request.source.path;
    guard(folder, &[]).map_err(Halt::infrastructure)?;
    let early = given.map_or_else(|| early_configuration(request, folder), |given| Ok(Some(given)))?;
    let forbidden = early.as_ref().map_or([].as_slice(), |early| &early.config.security.forbidden_filesystem_paths);
    guard(folder, forbidden).map_err(Halt::infrastructure)?;
    Ok(early)
}

impl Contents {
    /// Of a project that was admitted. `within` is its folder in the repository, where the request's path does not say.
    pub fn read(request: &Request, home: &Home, early: Option<Configured>, within: Option<&str>) -> Result<Self, Halt> {
        let repo = Repo::of_folder(&request.source.path)?.map(|repo| repo.at(within));
        let checkout = check_out(request, home, &request.source.path, repo.as_ref())?;
        let configured = early.map_or_else(|| committed_configuration(request, repo.as_ref(), &checkout), Ok)?;
        Ok(Self { checkout, configured, origin: repo.as_ref().and_then(Repo::origin), repo })
    }
}

/// `Err` means that the folder must not be read or written.
fn guard(folder: &Path, forbidden: &[String]) -> Result<(), Problem> {
    let next_step = "Run ReproForge on a folder that holds the project alone.";
    check_allowed(folder, forbidden).map_err(|refusal| Problem::new(refusal, next_step))
}

/// The configuration that can be known without reading the project: the named file, else the one in its folder.
fn early_configuration(request: &Request, folder: &Path) -> Result<Option<Configured>, RunError> {
    match (&request.options.config, &request.config) {
        (Some(path), _) => Configured::of_file(path).map(Some),
        (None, ConfigSource::Tree) => Configured::of_folder(folder),
        (None, ConfigSource::Revision(_)) => Ok(None),
    }
}

fn check_out(request: &Request, home: &Home, folder: &Path, repo: Option<&Repo>) -> Result<Checkout, Halt> {
    match (repo, &request.options.revision) {
        (Some(repo), Some(revision)) => Checkout::of_commit(repo, revision),
        (Some(repo), None) if repo.is_bare() => Checkout::of_commit(repo, "HEAD"),
        (None, Some(revision)) => {
            Err(RunError::NoRepository { path: folder.into(), revision: revision.clone() }.into())
        }
        (repo, None) => {
            let hashes = (!request.options.no_cache).then(|| home.hashes_file(folder));
            Checkout::of_work_tree(folder, repo, hashes.as_deref())
        }
    }
}

/// The configuration in a commit, for when [`early_configuration`] found none.
fn committed_configuration(request: &Request, repo: Option<&Repo>, checkout: &Checkout) -> Result<Configured, Halt> {
    Ok(match (&request.config, repo) {
        (ConfigSource::Revision(revision), Some(repo)) => {
            Configured::of_tree(&Tree::of_commit_without_submodules(repo, &repo.resolve(revision)?)?)?
        }
        _ => Configured::of_tree(&checkout.tree)?,
    })
}
