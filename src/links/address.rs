//! Which addresses lead to code, and where that is kept.

use percent_encoding::percent_decode_str;
use url::Url;

use super::Tracker;
use crate::github::{RepoName, Server};
use crate::issue::Mention;
use crate::language::{LANGUAGES, Playground};

const NO_EXPORT: &str = "that site offers no download, except for a project that it imports from GitHub";
const ELSEWHERE: &str = "nothing is fetched from that site";

pub enum Link {
    /// An attachment or a raw file, with its name.
    File(Url, String),
    Gist(Server, String),
    /// `rest` is a revision and then a path, or nothing for all of the default branch.
    Repository {
        server: Server,
        name: RepoName,
        rest: Vec<String>,
    },
    Shared(Playground),
    Unsupported(&'static str),
}

/// github.com, with a token only if it is the tracker.
pub fn public(tracker: &Server) -> Server {
    tracker.clone().or_anonymous("https://github.com".parse().ok())
}

impl Link {
    /// Most links to GitHub are to the project's source or to other projects, so a repository must be offered as a way
    /// to see the bug.
    pub fn of(Mention { address, is_offered }: &Mention, tracker: &Tracker) -> Option<Self> {
        let url: Url =
            address.parse().ok().filter(|url: &Url| url.username().is_empty() && url.password().is_none())?;
        if let Some(shared) = LANGUAGES.iter().find_map(|language| language.playground(&url)) {
            return Some(Self::Shared(shared));
        }
        let decoded = url.path_segments()?.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        let owned: Vec<String> = decoded.filter(|part| !part.is_empty()).collect();
        let parts: Vec<&str> = owned.iter().map(String::as_str).collect();
        if parts.iter().any(|part| part.split(['/', '\\']).any(|step| step == "..")) {
            return None;
        }
        let (host, public) = (url.host_str()?.trim_start_matches("www."), public(tracker.server));
        let imported =
            |parts: &[&str]| match parts.iter().position(|part| ["github", "github.com", "gist"].contains(part)) {
                Some(at) if parts[at] == "gist" => Some(Self::Gist(public.clone(), (*parts.get(at + 2)?).into())),
                Some(at) => Self::on_github(&public, &parts[at + 1..], &url, true, tracker),
                None => Some(Self::Unsupported(NO_EXPORT)).filter(|_| parts.len() > 1),
            };
        match (host, &parts[..]) {
            _ if tracker.server.serves(&url) => Self::on_github(tracker.server, &parts, &url, *is_offered, tracker),
            ("github.com", _) => Self::on_github(&public, &parts, &url, *is_offered, tracker),
            ("gist.github.com", [id] | [_, id, ..]) => Some(Self::Gist(public, id.trim_end_matches(".git").into())),
            ("gist.githubusercontent.com", [.., name]) => Some(Self::File(url.clone(), (*name).into())),
            ("raw.githubusercontent.com", [.., name]) => is_offered.then(|| Self::File(url.clone(), (*name).into())),
            ("stackblitz.com" | "codesandbox.io" | "colab.research.google.com" | "nbviewer.org", _) => imported(&parts),
            ("pastebin.com" | "jsfiddle.net" | "codepen.io" | "replit.com" | "runkit.com", [_, ..]) => {
                Some(Self::Unsupported(ELSEWHERE))
            }
            ("gitlab.com" | "bitbucket.org" | "codeberg.org" | "drive.google.com" | "dropbox.com", [_, ..]) => {
                is_offered.then_some(Self::Unsupported(ELSEWHERE))
            }
            _ => None,
        }
    }

    fn on_github(server: &Server, parts: &[&str], url: &Url, is_offered: bool, tracker: &Tracker) -> Option<Self> {
        let file = |name: &str| Some(Self::File(server.page(&parts.join("/")), name.into()));
        let (owner, repository, rest) = match parts {
            ["user-attachments", "files", _, name] | [_, _, "files", _, name] => return file(name),
            ["gist", _, id] => return Some(Self::Gist(server.clone(), (*id).into())),
            ["user-attachments" | "orgs" | "sponsors" | "marketplace", ..] => return None,
            [owner, repository, rest @ ..] if is_offered => (owner, repository, rest),
            _ => return None,
        };
        let name: RepoName = format!("{owner}/{}", repository.trim_end_matches(".git")).parse().ok()?;
        let is_own = tracker.repository == Some(&name);
        // Marked lines are a quotation, and the project's own repository is what is tested.
        let is_quotation = url.fragment().is_some_and(|lines| pattern!(r"^L\d").is_match(lines));
        let rest = match rest {
            _ if is_quotation => return None,
            [] if !is_own => rest,
            ["tree", rest @ ..] if !is_own || rest.len() > 1 => rest,
            ["blob" | "raw", rest @ ..] if is_own && tracker.is_private => rest,
            ["blob" | "raw", path @ .., file] => {
                let raw = server.page(&format!("{name}/raw/{}/{file}", path.join("/")));
                let is_page = pattern!(r"(?i)\.(?:md|rst)$").is_match(file) && is_own;
                return (!is_page).then(|| Self::File(raw, (*file).into()));
            }
            _ => return None,
        };
        Some(Self::Repository { server: server.clone(), name, rest: rest.iter().map(|&part| part.into()).collect() })
    }
}
