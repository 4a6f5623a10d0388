//! Asks the `git` program for the two things that libgit2 cannot do: read some kinds of index, and fill a partial clone.
//!
//! A repository's own configuration can name programs to run, so git is kept from acting on it.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use git2::{Config, Oid};

/// Its output, or what went wrong in a line.
fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("the git program could not be started ({error})"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.lines().find(|line| line.starts_with("fatal: ")).unwrap_or("git failed").into();
    if output.status.success() { Ok(output.stdout) } else { Err(complaint) }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A hook of git's sets these for the repository that it runs in.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
        command.env_remove(name);
    }
    command.current_dir(folder).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
    command.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
    command
}

/// The entries of the index, each as `TAG MODE ID STAGE<tab>PATH` and a NUL.
pub(super) fn list_index(work_tree: &Path) -> Result<Vec<u8>, String> {
    run(git(work_tree).env("GIT_ALLOW_PROTOCOL", "").args(["ls-files", "--stage", "-t", "-z"]))
}

/// The address from which a partial clone gets what it lacks.
pub(super) fn promisor(config: &Config) -> Option<String> {
    let mut name = None;
    let mut entries = config.entries(Some(r"^remote\..*\.promisor$")).ok()?;
    while let Some(Ok(entry)) = entries.next() {
        let key = String::from_utf8_lossy(entry.name_bytes()).into_owned();
        name = name.or(config.get_bool(&key).unwrap_or(false).then_some(key));
    }
    config.get_string(&name?.replace(".promisor", ".url")).ok()
}

/// Fetches objects into the bare repository `store`. Of the clone's `config`, only its HTTP headers are passed on.
pub(super) fn fetch(store: &Path, from: &Path, config: &Config, ids: &[Oid]) -> Result<(), String> {
    let url = promisor(config).ok_or("it has no remote to fetch them from")?;
    let mut settings = vec![("remote.origin.url".to_owned(), url), ("remote.origin.promisor".into(), "true".into())];
    if let Ok(entries) = config.entries(Some(r"^http\.(.*\.)?extraheader$")) {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let _ = entries.for_each(|entry| {
            settings.extend(entry.has_value().then(|| (text(entry.name_bytes()), text(entry.value_bytes()))));
        });
    }
    let wanted = tempfile::tempfile().and_then(|mut file| {
        file.write_all(ids.iter().map(|id| format!("{id}\n")).collect::<String>().as_bytes())?;
        file.rewind().map(|()| file)
    });
    let mut command = git(from);
    command.env("GIT_DIR", store).env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
    // In the environment, a token does not show in the list of processes.
    command.env("GIT_CONFIG_COUNT", settings.len().to_string());
    for (number, (key, value)) in settings.iter().enumerate() {
        command.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
    command.args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "origin", "--no-tags", "--no-write-fetch-head"]);
    command.args(["--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin"]);
    run(command.stdin(wanted.map_err(|error| error.to_string())?)).map(drop)
}
