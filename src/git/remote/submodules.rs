//! A commit's submodules. `.gitmodules` is the repository's own text, so its names and addresses are not trusted.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Component, Path};

use git2::{Config, FileMode, Oid, Repository};
use url::Url;

use super::{Depth, FetchError, Mirror, Pulse, Remote};

const MAX_SUBMODULES: usize = 500;

struct Submodule {
    name: String,
    address: String,
    commit: Oid,
}

/// Fetches each submodule of `commit` into `modules/<name>` of its parent, and theirs in turn.
pub fn fetch_all(path: &Path, commit: Oid, depth: Depth, root: &Remote, pulse: &Pulse) -> Result<(), FetchError> {
    let mut parents = vec![(path.to_owned(), commit, root.url.clone())];
    let mut count = 0;
    while let Some((parent, commit, parent_url)) = parents.pop() {
        for Submodule { name, address, commit } in list(&parent, commit)? {
            let refused = |reason| FetchError::RefusedSubmodule { name: name.clone(), reason };
            count += 1;
            if count > MAX_SUBMODULES {
                return Err(refused("there are more than 500 submodules"));
            }
            if name.is_empty() || !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(refused("its name leads out of the repository"));
            }
            let remote = locate(&address, &parent_url, root).map_err(refused)?;
            let path = parent.join("modules").join(&name);
            Mirror::open(&path, &remote, pulse)
                .and_then(|mirror| mirror.fetch(Some(&commit.to_string()), depth))
                .map_err(|cause| FetchError::Submodule { name, cause: Box::new(cause) })?;
            parents.push((path, commit, remote.url));
        }
    }
    Ok(())
}

fn list(path: &Path, commit: Oid) -> Result<Vec<Submodule>, FetchError> {
    let broken = |error: git2::Error| FetchError::cache(path, error.message());
    let repository = Repository::open(path).map_err(broken)?;
    let tree = repository.find_commit(commit).and_then(|commit| commit.tree()).map_err(broken)?;
    let Some(blob) = tree.get_name(".gitmodules").and_then(|entry| repository.find_blob(entry.id()).ok()) else {
        return Ok(Vec::new());
    };

    let refused = |reason| FetchError::RefusedSubmodule { name: ".gitmodules".into(), reason };
    // libgit2 would read the host's file that such a section names.
    if String::from_utf8_lossy(blob.content()).to_lowercase().contains("[include") {
        return Err(refused("it includes another file"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path).map_err(|error| FetchError::cache(path, error))?;
    file.write_all(blob.content()).map_err(|error| FetchError::cache(path, error))?;
    let settings = settings(file.path()).map_err(|_| refused("git cannot parse it"))?;

    let submodule = |(key, place): (&String, &String)| {
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        let setting = |key: &str| settings.get(&format!("submodule.{name}.{key}"));
        let entry = tree.get_path(Path::new(place)).ok()?;
        let wanted = entry.filemode() == i32::from(FileMode::Commit) && setting("update").is_none_or(|v| v != "none");
        wanted.then_some(Submodule { name: name.into(), address: setting("url")?.clone(), commit: entry.id() })
    };
    Ok(settings.iter().filter_map(submodule).collect())
}

fn settings(file: &Path) -> Result<BTreeMap<String, String>, git2::Error> {
    let mut settings = BTreeMap::new();
    Config::open(file)?.entries(None)?.for_each(|entry| {
        if entry.has_value() {
            let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
            settings.insert(text(entry.name_bytes()), text(entry.value_bytes()));
        }
    })?;
    Ok(settings)
}

/// Where a submodule is fetched from, and whether with the token.
pub fn locate(address: &str, parent: &Url, root: &Remote) -> Result<Remote, &'static str> {
    let url = web_address(address, parent, &root.url).ok_or("its address is a local path, or no URL")?;
    let same_server = url.origin() == root.url.origin();
    if !same_server && url.scheme() != "https" {
        return Err("its address is a local path, or does not use HTTPS");
    }
    let owner = |url: &Url| url.path().split('/').nth(1).map(str::to_lowercase);
    let trusted = same_server && (root.private || owner(&url) == owner(&root.url));
    Ok(Remote { url, token: root.token.clone().filter(|_| trusted), private: root.private })
}

/// Resolves a relative address, and turns an SSH or `git://` one into its HTTPS twin.
fn web_address(address: &str, parent: &Url, root: &Url) -> Option<Url> {
    if address.starts_with("./") || address.starts_with("../") {
        return Url::parse(&format!("{}/", parent.as_str().trim_end_matches('/'))).ok()?.join(address).ok();
    }
    let mut url = match address.split_once(':') {
        Some((host, path)) if !path.starts_with("//") && host.contains(['@', '.']) && !host.contains('/') => {
            Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).ok()?
        }
        _ => Url::parse(address).ok()?,
    };
    if matches!(url.scheme(), "ssh" | "git") {
        let server = if url.host_str() == root.host_str() {
            root.origin().ascii_serialization()
        } else {
            format!("https://{}", url.host_str()?)
        };
        url = Url::parse(&format!("{server}{}", url.path())).ok()?;
    }
    url.set_username("").and_then(|()| url.set_password(None)).ok()?;
    Some(url)
}
