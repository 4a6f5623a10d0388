#[path = "../../../tests/fake_github/mod.rs"]
mod fake_github;

use fake_github::{FakeGitHub, Fault, Repo, TOKEN};
use git2::Repository;
use tempfile::TempDir;

use super::*;

struct Scene {
    github: FakeGitHub,
    repo: Repo,
    cache: TempDir,
    commits: Vec<String>,
}

fn scene() -> Scene {
    let github = FakeGitHub::start();
    let repo = github.repo("octo-org/octo-repo");
    let commits: Vec<_> = (0..4).map(|n| repo.commit(&[("n.txt", &n.to_string())])).collect();
    repo.git(&["tag", "-a", "-m", "first", "v1", &commits[1]]);
    repo.git(&["branch", "old", &commits[0]]);
    Scene { github, repo, cache: TempDir::new().unwrap(), commits }
}

impl Scene {
    fn remote(&self, token: Option<&str>) -> Remote {
        Remote { url: self.repo.url().parse().unwrap(), token: token.map(Into::into), private: false }
    }

    async fn fetch(&self, revision: Option<&str>, depth: Depth) -> Result<Fetched, FetchError> {
        fetch(self.cache.path(), &self.remote(Some(TOKEN)), revision, depth).await
    }
}

fn history_length(fetched: &Fetched) -> usize {
    let repository = Repository::open(&fetched.path).unwrap();
    let mut walk = repository.revwalk().unwrap();
    walk.push(fetched.commit.parse().unwrap()).unwrap();
    walk.map(Result::unwrap).count()
}

#[tokio::test]
async fn every_form_of_revision_resolves() {
    let scene = scene();
    let ids = &scene.commits;
    let forms = [(None, 3), (Some("v1"), 1), (Some("old"), 0), (Some(&*ids[2]), 2), (Some("refs/heads/main"), 3)];
    for (revision, index) in forms {
        let fetched = scene.fetch(revision, Depth::Shallow).await.unwrap();
        assert_eq!((&fetched.commit, history_length(&fetched)), (&ids[index], 1), "{revision:?}");
    }
    for (revision, index) in [(&ids[2][..8], 2), ("HEAD~3", 0), ("v1^", 0)] {
        assert_eq!(scene.fetch(Some(revision), Depth::Shallow).await.unwrap().commit, ids[index]);
    }
}

#[tokio::test]
async fn a_repository_past_the_cap_is_refused_and_nothing_of_it_is_kept() {
    let (scene, mut random) = (scene(), fastrand::Rng::with_seed(1));
    scene.repo.commit(&[("large.txt", &(0..3 << 20).map(|_| random.alphanumeric()).collect::<String>())]);
    let remote = scene.remote(Some(TOKEN));
    let within = |megabytes| fetch_within(Budget::new(megabytes), scene.cache.path(), &remote, None, Depth::Shallow);
    let error = within(1).await.unwrap_err().to_string();
    assert!(error.contains("is too large: one fetch may take 1 MiB"), "{error}");
    let packs = scene.cache.path().join(folder_name(&remote.url)).join("objects/pack");
    assert_eq!(fs::read_dir(packs).unwrap().count(), 0);
    within(3).await.unwrap();
}

#[tokio::test]
async fn an_unknown_revision_is_named() {
    let scene = scene();
    for revision in ["nope", "deadbeef", &"1".repeat(40), "a:b", "*", "--upload-pack=x", "v1~9", &"2".repeat(40)] {
        let error = scene.fetch(Some(revision), Depth::Shallow).await.unwrap_err();
        assert!(matches!(error, FetchError::UnknownRevision { .. }), "{revision}: {error}");
    }
}

#[tokio::test]
async fn the_cache_spares_the_transfer_and_follows_the_branch() {
    let scene = scene();
    let packs = || scene.github.requests().iter().filter(|r| r.path.ends_with("/git-upload-pack")).count();
    scene.fetch(None, Depth::Shallow).await.unwrap();
    let first = packs();
    scene.fetch(None, Depth::Shallow).await.unwrap();
    assert_eq!(packs(), first);

    for n in 0..25 {
        let newer = scene.repo.commit(&[("n.txt", &format!("newer {n}"))]);
        assert_eq!(scene.fetch(None, Depth::Shallow).await.unwrap().commit, newer);
    }
    assert_eq!(history_length(&scene.fetch(None, Depth::Full).await.unwrap()), 29);
}

#[tokio::test]
async fn a_shallow_cache_is_deepened_and_stays_deep() {
    let scene = scene();
    scene.repo.git(&["checkout", "-q", "--detach"]);
    let pull = scene.repo.commit(&[("pull.txt", "")]);
    scene.repo.git(&["update-ref", "refs/pull/1/head", &pull]);
    scene.repo.git(&["checkout", "-q", "main"]);
    scene.fetch(Some(&pull), Depth::Shallow).await.unwrap();
    scene.fetch(None, Depth::Shallow).await.unwrap();

    let full = scene.fetch(Some(&pull), Depth::Full).await.unwrap();
    assert_eq!(history_length(&full), 5);
    assert!(Repository::open(&full.path).unwrap().find_reference("refs/tags/v1").is_ok());

    scene.repo.commit(&[("n.txt", "newer")]);
    assert_eq!(history_length(&scene.fetch(None, Depth::Shallow).await.unwrap()), 5);
}

#[tokio::test]
async fn a_private_repository_needs_the_token_which_is_never_stored() {
    let scene = scene();
    scene.repo.make_private();
    for token in [None, Some("wrong")] {
        let error = fetch(scene.cache.path(), &scene.remote(token), None, Depth::Shallow).await.unwrap_err();
        assert!(matches!(error, FetchError::Denied { .. }), "{error}");
    }
    scene.fetch(None, Depth::Full).await.unwrap();
    assert_eq!(fake_github::files_holding(scene.cache.path(), TOKEN), Vec::<PathBuf>::new());
}

#[tokio::test]
async fn a_redirect_to_another_host_is_not_followed() {
    let (scene, other) = (scene(), FakeGitHub::start());
    other.repo("octo-org/octo-repo").make_private();
    let elsewhere = other.url().replace("127.0.0.1", "localhost");
    let location = format!("{elsewhere}/octo-org/octo-repo.git/info/refs?service=git-upload-pack");
    scene.github.fail("GET", "/info/refs", Fault::status(302).header("location", &location));

    assert!(scene.fetch(None, Depth::Shallow).await.is_err());
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn nested_submodules_are_fetched() {
    let scene = scene();
    let (middle, inner) = (scene.github.repo("octo-org/middle"), scene.github.repo("octo-org/inner"));
    let pinned = inner.commit(&[("inner.txt", "pinned")]);
    inner.commit(&[("inner.txt", "later")]);
    inner.make_private();
    let middle_commit = middle.add_submodule("deep", "git@127.0.0.1:octo-org/inner.git", &pinned);
    scene.repo.add_submodule("vendor/middle", "../middle.git", &middle_commit);

    let fetched = scene.fetch(None, Depth::Shallow).await.unwrap();
    let deep = Repository::open(fetched.path.join("modules/vendor/middle/modules/deep")).unwrap();
    assert!(deep.find_commit(pinned.parse().unwrap()).is_ok());
}

#[tokio::test]
async fn hostile_submodule_entries_are_refused() {
    let scene = scene();
    scene.repo.add_submodule("lib", "../lib.git", &scene.commits[0]);
    let entries = [
        "[submodule \"../../out\"]\npath = lib\nurl = ../octo-repo.git\n".to_owned(),
        format!("[submodule \"lib\"]\npath = lib\nurl = {}\n", scene.cache.path().display()),
        "[Include]\npath = other\n".to_owned(),
    ];
    for entry in entries {
        scene.repo.commit(&[(".gitmodules", &entry)]);
        let error = scene.fetch(None, Depth::Shallow).await.unwrap_err();
        assert!(matches!(error, FetchError::RefusedSubmodule { .. }), "{entry}: {error}");
    }
}

#[test]
fn the_token_goes_only_to_its_own_server_and_owner() {
    let url: Url = "https://github.com/octo-org/app.git".parse().unwrap();
    let located = |address, private| {
        let root = Remote { url: url.clone(), token: Some("token".into()), private };
        submodules::locate(address, &url, &root).map(|remote| (remote.url.to_string(), remote.token.is_some())).ok()
    };
    let at = |url: &str, token| Some((url.to_owned(), token));
    assert_eq!(located("../lib.git", false), at("https://github.com/octo-org/lib.git", true));
    assert_eq!(located("../../other/lib", false), at("https://github.com/other/lib", false));
    assert_eq!(located("git@github.com:other/lib", true), at("https://github.com/other/lib", true));
    assert_eq!(located("ssh://git@example.com/octo-org/lib", true), at("https://example.com/octo-org/lib", false));
    assert_eq!(located("https://github.com@example.com/lib", true), at("https://example.com/lib", false));
    for refused in ["/srv/lib", "file:///srv/lib", "lib", "http://example.com/lib", "ext::sh -c true"] {
        assert_eq!(located(refused, true), None, "{refused}");
    }
}
