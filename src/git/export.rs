//! Lists a commit's files, its submodules' too, without checking anything out.

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use git2::{IndexEntry, OdbLookupFlags, Oid, Repository};

use super::repository::path_of;
use super::{GitError, Repo, index};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileMode {
    Plain = 0o100_644,
    Executable = 0o100_755,
    /// Its content is the path that it points to.
    Link = 0o120_000,
}

/// A file's content, read when it is needed.
#[derive(Clone)]
pub struct Blob {
    repo: Repo,
    id: Oid,
}

impl Blob {
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    pub fn size(&self) -> Result<u64, GitError> {
        Ok(self.repo.lock().odb()?.read_header(self.id)?.0 as u64)
    }

    pub fn read(&self) -> Result<Vec<u8>, GitError> {
        Ok(self.repo.lock().find_blob(self.id)?.content().into())
    }
}

pub struct Listing {
    pub files: Vec<(PathBuf, FileMode, Blob)>,
    /// Submodules whose commit is not on this machine. They stay empty, as in git's own checkout.
    pub unfetched: Vec<PathBuf>,
}

const FOLDER: i32 = 0o040_000;
const SUBMODULE: i32 = 0o160_000;

impl Repo {
    /// The project's files at a commit, by their paths from its folder. It stops after `most`.
    pub fn files_at(&self, commit: &str, most: usize, submodules: bool) -> Result<Listing, GitError> {
        let repository = self.lock();
        let root = self.root_of(&repository, commit)?;
        let no_folder = || GitError::NoSuchFolder { commit: commit.into(), folder: self.prefix.display().to_string() };
        let top = match self.prefix.as_os_str().is_empty() {
            true => root.id(),
            false => root.get_path(&self.prefix).map_err(|_| no_folder())?.id(),
        };
        let (mut files, mut unfetched) = (Vec::new(), Vec::new());
        let mut folders = vec![(PathBuf::new(), top)];
        while let Some((folder, id)) = folders.pop().filter(|_| files.len() <= most) {
            for entry in &repository.find_tree(id)? {
                let name = path_of(entry.name_bytes());
                if !matches!(name.components().collect::<Vec<_>>()[..], [Component::Normal(_)]) {
                    continue;
                }
                let path = folder.join(name);
                let blob = || Blob { repo: self.clone(), id: entry.id() };
                match entry.filemode() {
                    FOLDER => folders.push((path, entry.id())),
                    SUBMODULE if !submodules => {}
                    SUBMODULE => {
                        let at = self.prefix.join(&path);
                        self.fetch_lacking(&repository, root.get_name(".gitmodules").map(|one| one.id()).into_iter())?;
                        let Some(inner) = submodule(&repository, &root, &at, entry.id())? else {
                            unfetched.push(path);
                            continue;
                        };
                        let inside = inner.files_at(&entry.id().to_string(), most, true)?;
                        unfetched.extend(inside.unfetched.iter().map(|inner| path.join(inner)));
                        files.extend(inside.files.into_iter().map(|(file, mode, blob)| (path.join(file), mode, blob)));
                    }
                    mode => files.push((path, file_mode(mode), blob())),
                }
            }
        }
        let own = files.iter().filter(|(.., blob)| blob.repo.is_same(self));
        self.fetch_lacking(&repository, own.map(|(.., blob)| blob.id))?;
        Ok(Listing { files, unfetched })
    }

    /// One file of the project at a commit. A partial clone may be unable to read it.
    pub fn blob_at(&self, commit: &str, path: &str) -> Option<Blob> {
        let repository = self.lock();
        let entry = self.root_of(&repository, commit).ok()?.get_path(&self.prefix.join(path)).ok()?;
        Some(Blob { repo: self.clone(), id: entry.id() })
    }

    /// The project's files that a sparse checkout may leave out of the work tree, as far as the repository has them.
    pub fn sparse_files(&self) -> Result<Listing, GitError> {
        let repository = self.lock();
        let (index, objects) = (index::read(&repository)?, repository.odb()?);
        let is_here = |id| objects.exists_ext(id, OdbLookupFlags::NO_REFRESH);
        let file = |entry: IndexEntry| {
            let path = path_of(&entry.path).strip_prefix(&self.prefix).ok()?.into();
            Some((path, file_mode(entry.mode.cast_signed()), Blob { repo: self.clone(), id: entry.id }))
        };
        let files = index.iter().filter(|entry| index::is_sparse(entry) && is_here(entry.id)).filter_map(file);
        Ok(Listing { files: files.collect(), unfetched: Vec::new() })
    }

    /// Gives a partial clone both sides of each file that differs between two commits.
    pub(super) fn fetch_differences(&self, old: &str, new: &str) -> Result<(), GitError> {
        let repository = self.lock();
        let (old, new) = (self.root_of(&repository, old)?, self.root_of(&repository, new)?);
        let diff = repository.diff_tree_to_tree(Some(&old), Some(&new), None)?;
        let sides = diff.deltas().flat_map(|delta| [delta.old_file(), delta.new_file()]);
        self.fetch_lacking(
            &repository,
            sides.filter(|side| side.mode() != git2::FileMode::Commit).map(|side| side.id()),
        )
    }

    pub(super) fn root_of<'a>(&self, repository: &'a Repository, commit: &str) -> Result<git2::Tree<'a>, GitError> {
        let commit = repository.find_commit(commit.parse()?)?;
        if let Ok(root) = commit.tree() {
            return Ok(root);
        }
        self.fetch_lacking(repository, [commit.tree_id()].into_iter())?;
        Ok(commit.tree()?)
    }
}

fn file_mode(mode: i32) -> FileMode {
    [FileMode::Link, FileMode::Executable].into_iter().find(|known| *known as i32 == mode).unwrap_or(FileMode::Plain)
}

/// The repository that holds a submodule's commit, if it is here.
fn submodule(parent: &Repository, root: &git2::Tree, path: &Path, commit: Oid) -> Result<Option<Repo>, GitError> {
    let Some((name, url)) = listed(parent, root, path)? else { return Ok(None) };
    let shown = path.display().to_string();
    let odd_name = !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_)));
    if odd_name || url.starts_with(['/', '~']) || url.to_lowercase().starts_with("file:") {
        return Err(GitError::LocalSubmodule(shown));
    }
    let places = [Some(parent.commondir().join("modules").join(name)), parent.workdir().map(|top| top.join(path))];
    let inner = places
        .into_iter()
        .flatten()
        .filter(|place| place.canonicalize().is_ok_and(|real| real == *place))
        .filter_map(|place| Repository::open(place).ok())
        .find(|inner| inner.find_commit(commit).is_ok());
    Ok(inner.map(|inner| Repo::new(inner, PathBuf::new())))
}

/// The name and URL that the commit's `.gitmodules` gives for a path.
fn listed(repository: &Repository, root: &git2::Tree, path: &Path) -> Result<Option<(String, String)>, GitError> {
    let Some(entry) = root.get_name(".gitmodules") else { return Ok(None) };
    let as_git_error = |error: std::io::Error| git2::Error::from_str(&error.to_string());
    // libgit2 reads configuration from files only. Includes would read this machine's files, so they are defused.
    let text = String::from_utf8_lossy(repository.find_blob(entry.id())?.content()).into_owned();
    let text = regex::Regex::new(r"(?i)\[\s*include").expect("a valid pattern").replace_all(&text, "[unused");
    let mut file = tempfile::NamedTempFile::new().map_err(as_git_error)?;
    file.write_all(text.as_bytes()).map_err(as_git_error)?;
    let modules = git2::Config::open(file.path())?;
    let mut name = None;
    modules.entries(Some(r"^submodule\..*\.path$"))?.for_each(|entry| {
        if entry.has_value() && path_of(entry.value_bytes()) == path {
            let key = String::from_utf8_lossy(entry.name_bytes());
            name = key.strip_prefix("submodule.").and_then(|key| key.strip_suffix(".path")).map(String::from);
        }
    })?;
    Ok(name.map(|name| {
        let url = modules.get_string(&format!("submodule.{name}.url")).unwrap_or_default();
        (name, url)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_partial_clone_gets_what_it_lacks_and_runs_nothing_that_its_configuration_names() {
        let origin = Scratch::new();
        let old = origin.commit(&[("app/a", "old")]);
        origin.commit(&[("app/a", "new")]);
        origin.git(&["config", "uploadpack.allowFilter", "true"]);
        for (name, filter) in [("blobless", "--filter=blob:none"), ("treeless", "--filter=tree:0")] {
            origin.git(&["clone", "-q", filter, &format!("file://{}", origin.path().display()), name]);
            origin.git(&["-C", name, "config", "remote.origin.uploadpack", "false"]);
            let repo = Repo::of_folder(&origin.path().join(name)).unwrap().unwrap();
            assert_eq!(repo.files_at(&old, 10, true).unwrap().files[0].2.read().unwrap(), b"old", "{name}");
        }
    }

    #[test]
    fn submodules_are_exported_unless_their_url_is_a_local_path() {
        let (inner, outer) = (Scratch::new(), Scratch::new());
        inner.commit(&[("inner.txt", "deep")]);
        outer.git(&["-c", "protocol.file.allow=always", "submodule", "add", inner.path().to_str().unwrap(), "lib"]);
        let local = outer.commit(&[]);
        assert!(matches!(outer.repo().files_at(&local, 10, true), Err(GitError::LocalSubmodule(_))));

        outer.git(&["config", "-f", ".gitmodules", "submodule.lib.url", "https://example.com/lib.git"]);
        let commit = outer.commit(&[]);
        let files = outer.repo().files_at(&commit, 10, true).unwrap().files;
        let (_, _, blob) = files.iter().find(|(path, ..)| path == Path::new("lib/inner.txt")).unwrap();
        assert_eq!(blob.read().unwrap(), b"deep");

        std::fs::remove_dir_all(outer.path().join(".git/modules")).unwrap();
        assert_eq!(outer.repo().files_at(&commit, 10, true).unwrap().unfetched, [Path::new("lib")]);
    }
}
