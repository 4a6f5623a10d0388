//! Brings in what a report links to, or what the operator attaches from disk. All of it is a stranger's.

mod address;
mod collect;
mod disk;
mod fetch;
#[cfg(test)]
mod tests;
mod unpack;

use std::path::Path;

use serde_json::Value;

use crate::github::{RepoName, Server};
use crate::issue::{Linked, Mention};
use crate::language::{Playground, split_served};
use address::Link;
use collect::Collected;
use fetch::Fetcher;

/// Of one report.
pub const MAX_LINKS: usize = 5;
/// A branch's name may hold a slash, and an address does not say where it ends.
const MAX_REF_PARTS: usize = 4;

/// Each message follows "could not be opened: ".
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("it does not exist, or is private")]
    NotFound,
    #[error("it leads to {0}, which is not among the hosts that are fetched from")]
    ForeignHost(String),
    #[error("the download failed ({0})")]
    Transfer(String),
    #[error("it is past the limit of {0}")]
    TooMuch(&'static str),
    #[error("its entry `{0}` leads out of it")]
    LeadsOut(String),
    #[error("it cannot be read ({0})")]
    Unreadable(#[from] std::io::Error),
    #[error("it holds no files")]
    Empty,
}

/// Where an issue was filed.
pub struct Tracker<'a> {
    pub server: &'a Server,
    pub repository: Option<&'a RepoName>,
    /// Only then does a link to it get the token.
    pub is_private: bool,
}

pub fn attach(path: &Path) -> Result<Linked, LinkError> {
    let name = path.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    disk::read(path, &name)?.into_linked(&name)
}

/// One for each link to code, with its files or with why it has none.
pub async fn follow(mentions: &[Mention], tracker: &Tracker<'_>) -> Vec<Linked> {
    let links = mentions.iter().filter_map(|mention| Some((&mention.address, Link::of(mention, tracker)?)));
    let mut all: Vec<Linked> = Vec::new();
    for (at, (address, link)) in links.take(MAX_LINKS + 1).enumerate() {
        let opened = if at < MAX_LINKS { open(link, tracker).await } else { Err(LinkError::TooMuch("5 links")) };
        let linked = opened.and_then(|files| files.into_linked(address)).unwrap_or_else(|error| Linked {
            address: address.clone(),
            problem: Some(error.to_string()),
            ..Linked::default()
        });
        if linked.problem.is_some() || all.iter().all(|known| known.pin != linked.pin || known.files != linked.files) {
            all.push(linked);
        }
    }
    all
}

async fn open(link: Link, tracker: &Tracker<'_>) -> Result<Collected, LinkError> {
    let (fetcher, mut files) = (Fetcher::new(tracker.server), Collected::default());
    match link {
        Link::Unsupported(reason) | Link::Shared(Playground::Unreadable(reason)) => {
            return Err(LinkError::Unsupported(reason));
        }
        Link::File(url, name) => return unpack::any(&name, &fetcher.get(url, None).await?),
        Link::Shared(Playground::Inline(file)) => files.add(&file.path, file.text.as_bytes())?,
        Link::Shared(Playground::Served { url, name }) => {
            let text = crate::workspace::decode(&fetcher.also_from(&url).get(url, None).await?);
            split_served(&text, name).iter().try_for_each(|file| files.add(&file.path, file.text.as_bytes()))?;
        }
        Link::Shared(Playground::Gist(id)) => return gist(&fetcher, &address::public(tracker.server), &id).await,
        Link::Gist(server, id) => return gist(&fetcher, &server, &id).await,
        Link::Repository { server, name, rest } => return folder(&fetcher, &server, &name, &rest, tracker).await,
    }
    Ok(files)
}

async fn gist(fetcher: &Fetcher, server: &Server, id: &str) -> Result<Collected, LinkError> {
    if !pattern!("^[0-9a-f]+$").is_match(id) {
        return Err(LinkError::NotFound);
    }
    let reply = fetcher.get(server.endpoint(&format!("gists/{id}")), None).await?;
    let gist: Value = serde_json::from_slice(&reply).map_err(std::io::Error::from)?;
    if gist["truncated"] == true {
        return Err(LinkError::TooMuch("300 files in a gist"));
    }
    let mut files = Collected::default();
    for (name, file) in gist["files"].as_object().into_iter().flatten() {
        // A playground keeps the path of a file in its name.
        let path = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        match file["raw_url"].as_str().and_then(|url| url.parse().ok()).filter(|_| file["truncated"] == true) {
            Some(url) => files.add(&path, &*fetcher.get(url, None).await?)?,
            None => files.add(&path, file["content"].as_str().unwrap_or_default().as_bytes())?,
        }
    }
    Ok(files)
}

/// It comes as an archive, which brings no submodules, and whose redirects can be checked. `rest` is a revision and a path.
async fn folder(
    fetcher: &Fetcher,
    server: &Server,
    name: &RepoName,
    rest: &[String],
    tracker: &Tracker<'_>,
) -> Result<Collected, LinkError> {
    let token = server.token.as_ref().filter(|_| tracker.is_private && tracker.repository == Some(name));
    for parts in rest.len().min(1)..=rest.len().min(MAX_REF_PARTS) {
        let revision = if parts == 0 { "HEAD".into() } else { rest[..parts].join("/") };
        // Nothing in it may lead the token to another repository.
        if !pattern!(r"^[\w./@+-]+$").is_match(&revision) || revision.contains("..") {
            break;
        }
        let url = match token {
            Some(_) => server.endpoint(&format!("repos/{name}/tarball/{revision}")),
            None => server.page(&format!("{name}/archive/{revision}.tar.gz")),
        };
        match fetcher.get(url, token).await {
            Err(LinkError::NotFound) => {}
            fetched => return unpack::snapshot(&fetched?, &rest[parts..].join("/")),
        }
    }
    Err(LinkError::NotFound)
}
