//! One bare repository of the cache, and the transfers that fill it.

use std::path::Path;

use git2::{
    AutotagOption, Cred, ErrorClass, ErrorCode, FetchOptions, FetchPrune, Oid, ProxyOptions, RemoteCallbacks,
    RemoteRedirect, Repository,
};
use secrecy::ExposeSecret;

use super::{Depth, FetchError, Pulse, Remote};

/// Holds the commit that was last fetched alone, so that the next fetch sends only what changed.
const TIP: &str = "refs/reproforge/tip";
const EVERYTHING: [&str; 2] = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
/// libgit2's depths for "as deep as is needed to join what is here" and "to the roots".
const JOIN: i32 = 0;
const UNSHALLOW: i32 = i32::MAX;

pub struct Mirror<'a> {
    path: &'a Path,
    remote: &'a Remote,
    pulse: &'a Pulse,
    repository: Repository,
}

/// The server's references. An annotated tag is listed twice: `name^{}` is its commit.
struct Advertised(Vec<(String, Oid)>);

impl Advertised {
    /// The full name and the commit, in git's own order of preference.
    fn find(&self, revision: &str) -> Option<(String, Oid)> {
        let id = |name: &str| self.0.iter().find(|(listed, _)| listed == name).map(|(_, id)| *id);
        ["", "refs/", "refs/tags/", "refs/heads/"].iter().find_map(|prefix| {
            let name = format!("{prefix}{revision}");
            id(&format!("{name}^{{}}")).or_else(|| id(&name)).map(|commit| (name, commit))
        })
    }
}

impl<'a> Mirror<'a> {
    pub fn open(path: &'a Path, remote: &'a Remote, pulse: &'a Pulse) -> Result<Self, FetchError> {
        // `open_bare` would not read where a shallow history is cut.
        let repository = Repository::open(path)
            .or_else(|_| Repository::init_bare(path))
            .map_err(|error| FetchError::cache(path, error.message()))?;
        Ok(Self { path, remote, pulse, repository })
    }

    pub fn fetch(&self, revision: Option<&str>, depth: Depth) -> Result<Oid, FetchError> {
        let name = revision.unwrap_or("HEAD");
        let full_id = Oid::from_str(name).ok().filter(|_| name.len() == 40);
        if let Some(id) = full_id.filter(|id| depth == Depth::Shallow && self.has(*id)) {
            return Ok(id);
        }

        // An anonymous remote leaves nothing in the repository's configuration.
        let mut server = self.repository.remote_anonymous(self.remote.url.as_str()).map_err(|e| self.explain(&e))?;
        let advertised = self.list(&mut server).map_err(|error| self.explain(&error))?;
        let wanted = full_id.map(|id| (id.to_string(), id)).or_else(|| advertised.find(name));
        let unknown = || match revision {
            Some(revision) => FetchError::UnknownRevision { url: self.url(), revision: revision.into() },
            None => FetchError::Empty { url: self.url() },
        };
        if wanted.is_none() && !needs_history(name) {
            return Err(unknown());
        }

        let mut has_history = self.has_history();
        if depth == Depth::Full || wanted.is_none() {
            let depth = if self.repository.is_shallow() { UNSHALLOW } else { JOIN };
            let mut options = self.options(depth);
            options.prune(FetchPrune::On);
            server.fetch(&EVERYTHING, Some(&mut options), None).map_err(|error| self.explain(&error))?;
            if let Some((_, head)) = advertised.find("HEAD") {
                self.repository.set_head_detached(head).map_err(|e| FetchError::cache(self.path, e.message()))?;
            }
            has_history = true;
        }
        let Some((source, id)) = wanted else { return self.resolve(name).ok_or_else(unknown) };

        if !self.has(id) {
            let mut options = self.options(if has_history { JOIN } else { 1 });
            match server.fetch(&[format!("+{source}:{TIP}")], Some(&mut options), None) {
                Ok(()) => {}
                Err(error) if full_id.is_some() && server.stats().total_objects() == 0 && refuses_object(&error) => {
                    return Err(unknown());
                }
                Err(error) => return Err(self.explain(&error)),
            }
        }
        // A fetch that finds nothing still succeeds.
        self.resolve(&id.to_string()).ok_or_else(unknown)
    }

    /// Only a download takes a redirect policy, so this is a download of nothing. The connection stays open.
    fn list(&self, server: &mut git2::Remote) -> Result<Advertised, git2::Error> {
        server.download(&["refs/reproforge/nothing"], Some(&mut self.options(JOIN)))?;
        Ok(Advertised(server.list()?.iter().map(|head| (head.name().to_owned(), head.oid())).collect()))
    }

    fn options(&self, depth: i32) -> FetchOptions<'a> {
        let (remote, pulse) = (self.remote, self.pulse);
        let mut token = remote.token.as_ref();
        let mut callbacks = RemoteCallbacks::new();
        // libgit2 asks again for as long as it gets an answer.
        callbacks.credentials(move |_, _, _| match token.take() {
            Some(token) => Cred::userpass_plaintext("x-access-token", token.expose_secret()),
            None => Err(git2::Error::new(ErrorCode::Auth, ErrorClass::Http, "no credentials")),
        });
        pulse.budget.begin_transfer();
        callbacks.transfer_progress(move |got| {
            pulse.budget.admits(got.received_bytes(), got.total_objects()) && pulse.beat()
        });
        callbacks.sideband_progress(move |_| pulse.beat());

        let mut proxy = ProxyOptions::new();
        proxy.auto();
        let mut options = FetchOptions::new();
        options.remote_callbacks(callbacks).proxy_options(proxy).depth(depth);
        options.download_tags(AutotagOption::None).update_fetchhead(false);
        // Another host must not be able to ask for the token. A renamed repository's redirect is still followed.
        options.follow_redirects(RemoteRedirect::None);
        options
    }

    fn has(&self, commit: Oid) -> bool {
        self.repository.find_commit(commit).is_ok()
    }

    /// Branches are stored by a full fetch alone.
    fn has_history(&self) -> bool {
        !self.repository.is_shallow() && self.repository.branches(None).is_ok_and(|mut all| all.next().is_some())
    }

    /// Opens the repository anew, since an open one remembers where its history was cut.
    fn resolve(&self, revision: &str) -> Option<Oid> {
        let repository = Repository::open(self.path).ok()?;
        let commit = repository.revparse_single(revision).ok()?.peel_to_commit().ok()?;
        Some(commit.id())
    }

    fn url(&self) -> String {
        self.remote.url.to_string()
    }

    fn explain(&self, error: &git2::Error) -> FetchError {
        if let Some(limit) = self.pulse.budget.exceeded() {
            return FetchError::TooLarge { url: self.url(), limit };
        }
        let refused = ["401", "403", "404"].iter().any(|code| error.message().ends_with(&format!("code: {code}")));
        if refused || error.code() == ErrorCode::Auth {
            return FetchError::Denied { url: self.url() };
        }
        FetchError::Transfer { url: self.url(), reason: error.message().trim_end_matches(['.', '\n']).into() }
    }
}

/// An abbreviated id, or a step back such as `v1.2~3`, which no server resolves.
fn needs_history(revision: &str) -> bool {
    revision.contains(['~', '^']) || (revision.len() >= 4 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// libgit2 has no code for a server's "not our ref", and some servers only hang up.
fn refuses_object(error: &git2::Error) -> bool {
    let messages = ["unexpected packet type", "not our ref", "could not read from remote repository"];
    messages.iter().any(|text| error.message().contains(text))
}
