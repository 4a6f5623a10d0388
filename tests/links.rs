//! Reports whose code is behind a link, or attached from disk.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::fake_github::{FakeGitHub, Repo, TOKEN};
use crate::support::{GO, NODE, PYTHON, Project, RUST, Ran, assert_status};

const SHOP: [(&str, &str); 2] =
    [("pyproject.toml", "[project]\nname = 'shop'\n"), ("shop.py", "def first(items):\n    return items[0]\n")];
const SCRIPT: &str = "import shop\nshop.first([])\n";
const ERROR: &str = "```\nIndexError: list index out of range\n```\n";

struct Tracker {
    github: FakeGitHub,
    repo: Repo,
    folder: Project,
}

impl Tracker {
    fn new() -> Self {
        let github = FakeGitHub::start();
        let repo = github.repo("octo/shop");
        repo.commit(&SHOP);
        Self { github, repo, folder: Project::new(&[]).warm() }
    }

    /// The run of an issue whose reproduction is at this path of the server.
    fn run(&self, path: &str, arguments: &[&str]) -> Value {
        let body = format!("### Reproduction\n\n{}{path}\n\nIt fails with:\n{ERROR}", self.github.url());
        self.repo.issue(1, |issue| (issue.title, issue.body) = ("first crashes".into(), Some(body)));
        let mut command = self.folder.command();
        command.args(["issue", "octo/shop#1", "--json", "--image", PYTHON]).args(arguments);
        Ran::from(command.env("GITHUB_SERVER_URL", self.github.url()).env("GITHUB_TOKEN", TOKEN).output().unwrap())
            .json()
    }

    fn preview(&self, path: &str) -> String {
        self.run(path, &["--dry-run"]).to_string()
    }

    fn serve(&self, path: &str, content: &str) {
        self.github.state().downloads.insert(path.into(), content.into());
    }

    fn paths_with_token(&self) -> Vec<String> {
        let with_token = self.github.requests().into_iter().filter(|one| !one.header("authorization").is_empty());
        with_token.map(|one| one.path).filter(|path| !path.contains("/octo/shop")).collect()
    }
}

#[test]
fn an_attachment_a_gist_and_a_folder_on_a_branch_are_fetched_with_no_token() {
    let tracker = Tracker::new();
    tracker.serve("/user-attachments/files/1/bug.py.txt", "-> /stored/1");
    tracker.serve("/stored/1", SCRIPT);
    let cut = json!({"content": "imp", "truncated": true, "raw_url": format!("{}/stored/1", tracker.github.url())});
    tracker.serve("/api/v3/gists/0abc", &json!({"files": {"bug.py": cut}}).to_string());
    let other = tracker.github.repo("ann/bugs");
    other.commit(&[("other/main.py", "")]);
    other.git(&["checkout", "-qb", "bug/one"]);
    other.commit(&[("first/bug.py", SCRIPT)]);

    for path in ["/user-attachments/files/1/bug.py.txt", "/gist/ann/0abc", "/ann/bugs/tree/bug/one/first"] {
        let preview = tracker.preview(path);
        assert!(preview.contains(r#""steps":["import shop","shop.first([])"]"#), "{path}: {preview}");
    }
    assert_eq!(tracker.paths_with_token(), [""; 0]);
    let unfollowed = tracker.run("/gist/ann/0abc", &["--dry-run", "--follow-links=false"]);
    assert_eq!(unfollowed["hypotheses"], json!([]));
}

#[test]
fn only_the_issues_own_private_repository_is_opened_with_the_token() {
    let tracker = Tracker::new();
    let secret = tracker.github.repo("octo/secret");
    secret.commit(&[("bug.py", SCRIPT)]);
    tracker.repo.commit(&[("cases/bug.py", SCRIPT)]);
    [&secret, &tracker.repo].into_iter().for_each(Repo::make_private);

    assert!(tracker.preview("/octo/shop/tree/main/cases").contains("shop.first([])"));
    let refused = tracker.preview("/octo/secret");
    assert!(refused.contains("/octo/secret` could not be opened: it does not exist, or is private"), "{refused}");
    tracker.preview("/octo/shop/tree/%252e%252e%2F%252e%252e%2Fsecret%2Ftarball%2Fmain/a");
    assert_eq!(tracker.paths_with_token(), [""; 0]);
}

#[test]
fn a_redirect_to_another_host_is_not_followed() {
    let (tracker, elsewhere) = (Tracker::new(), FakeGitHub::start());
    tracker.serve("/user-attachments/files/1/a.zip", &format!("-> {}/a.zip", elsewhere.url()));
    let report = tracker.run("/user-attachments/files/1/a.zip", &[]);
    assert_status(&report, "insufficient-information");
    assert!(report["questions"][0].as_str().unwrap().contains("a.zip` could not be opened: it leads to"), "{report:#}");
    assert!(elsewhere.requests().is_empty());
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_linked_repository_runs_on_the_checkout_is_minimised_and_needs_no_link_afterwards() {
    let tracker = Tracker::new();
    let linked = tracker.github.repo("ann/bug");
    let commit = linked.commit(&[
        ("README.md", "```sh\npip install -r requirements.txt\necho starting\npython app/main.py\n```"),
        ("requirements.txt", "shop==0.1\n"),
        ("app/main.py", "import shop\nshop.first(open('empty.bin', 'rb').read()[3:].split())\n"),
        ("app/shop.py", "def first(items):\n    return [][0]\n"),
        ("empty.bin", "\0\u{1}\u{2}"),
        ("notes/unused.txt", "nothing\n"),
    ]);
    let found = tracker.run("/ann/bug", &["--attempts", "1", "--minimize"]);
    assert_status(&found, "reproduced");
    assert_eq!(tracker.folder.read(&format!(".reproforge/links/{commit}/empty.bin")), "\0\u{1}\u{2}");
    let smallest = found["minimized"].to_string();
    assert!(
        smallest.contains("main.py") && !smallest.contains("unused") && !smallest.contains("starting"),
        "{smallest}"
    );

    let fixed = tracker.repo.commit(&[("shop.py", "def first(items):\n    return items[0] if items else None\n")]);
    assert_status(&tracker.run("/ann/bug", &["--attempts", "1", "--output", "later"]), "already-fixed");

    linked.make_private();
    let mut replay = tracker.folder.command();
    replay.env("GITHUB_SERVER_URL", tracker.github.url()).args([
        "replay",
        ".reproforge",
        "--json",
        "--attempts",
        "1",
        "--output",
        "again",
    ]);
    assert_status(&Ran::from(replay.output().unwrap()).json(), "reproduced");
    let script = |sha: &str| {
        let mut command = Command::new("sh");
        command.arg(tracker.folder.path().join(".reproforge/reproduction/repro_kit.sh")).env("SHA", sha);
        Ran::from(command.output().unwrap())
    };
    for (ran, result) in [(script(""), "result=present"), (script(&fixed), "result=absent")] {
        assert!(ran.stdout.contains(result), "{}{}", ran.stdout, ran.stderr);
    }
}

/// The library's first file has the bug, which goes when `2` becomes `1`. The attached project prints what it gives.
fn an_attached_project_uses_the_checkout(image: &str, library: &[(&str, &str)], attached: &[(&str, &str)]) {
    let project = Project::new(library).warm();
    for (path, text) in attached {
        let path = project.outside("attached").join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    let report =
        "# next skips a number\n\nThe attached project prints `after 40: 42`, and it should print `after 40: 41`.";
    let run = || project.reproduce(image, report, &["--attempts", "1", "--attach", "../attached"]);
    assert_status(&run(), "reproduced");
    project.write(library[0].0, &library[0].1.replace("+ 2", "+ 1"));
    assert_status(&run(), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_attached_node_project() {
    an_attached_project_uses_the_checkout(
        NODE,
        &[("index.js", "exports.next = n => n + 2;\n"), ("package.json", r#"{"name": "count"}"#)],
        &[
            ("package.json", r#"{"scripts": {"start": "node src/a.js"}, "dependencies": {"count": "^0.1.0"}}"#),
            ("src/a.js", "console.log('after 40:', require('count').next(40));\n"),
            ("node_modules/count/index.js", "exports.next = n => n + 2;\n"),
        ],
    );
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_attached_crate() {
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nversion = '2.0.0'\nedition = '2021'\n");
    an_attached_project_uses_the_checkout(
        RUST,
        &[("src/lib.rs", "pub fn next(n: u8) -> u8 { n + 2 }\n"), ("Cargo.toml", &manifest("count"))],
        &[
            ("Cargo.toml", &(manifest("bug") + "[dependencies]\ncount = { git = 'https://example.com/count' }\n")),
            ("src/main.rs", "fn main() { println!(\"after 40: {}\", count::next(40)); }\n"),
        ],
    );
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_attached_go_module() {
    an_attached_project_uses_the_checkout(
        GO,
        &[
            ("count.go", "package count\n\nfunc Next(n int) int { return n + 2 }\n"),
            ("go.mod", "module example.com/count/v3\n\ngo 1.19\n"),
        ],
        &[
            ("go.mod", "module bug\n\ngo 1.24\n\nrequire example.com/count/v3 v3.1.0\n"),
            (
                "main.go",
                "package main\n\nimport (\n\t\"fmt\"\n\t\"example.com/count/v3\"\n)\n\nfunc main() { fmt.Println(\"after 40:\", count.Next(40)) }\n",
            ),
        ],
    );
}
