//! Puts a run's kit into a repository, and reads what a bundle or an exported kit has seen.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::destination::replace_folder;
use super::{BundleError, Opened, files_in, unwritable};
use crate::kit::{EXPECT_FILE, FILES_FOLDER, README_FILE, RECIPE_FILE, RESULT_FILE, SCRIPT_FILE};
use crate::kit::{Expect, Page, RunSighting};

const OWN_FILES: [&str; 5] = [EXPECT_FILE, SCRIPT_FILE, RECIPE_FILE, RESULT_FILE, README_FILE];

#[derive(Debug, thiserror::Error)]
pub enum KitError {
    #[error("the report has a security label, and a kit would publish its bug; share `export`'s zip in private")]
    Confidential,
    #[error(
        "the run was of a dirty tree, whose changes no clone has; commit them or pass --revision HEAD, and run again"
    )]
    Dirty,
    #[error("the run has no commit to pin; run it in a git repository")]
    NoCommit,
    #[error("the run has no kit, since no reproducer ran or an earlier release made it; run it again")]
    NoKit,
    #[error("{} {problem}, and a kit replaces only an exported kit; move it, or choose another folder", .path.display())]
    Occupied { path: PathBuf, problem: String },
    #[error(transparent)]
    Bundle(#[from] BundleError),
}

pub struct Exported {
    pub pull_request: String,
    pub warnings: Vec<String>,
}

impl Opened {
    /// `None` for a kit with no result beside it.
    pub fn sighting(&self, name: &str) -> Result<Option<RunSighting>, BundleError> {
        match self.report()? {
            Some(report) => {
                Ok(Some(RunSighting::of_report(name, &report, &self.json("environment.json")?.unwrap_or_default())))
            }
            None => Ok(self.json(RESULT_FILE)?.map(|stored| RunSighting { name: name.into(), ..stored })),
        }
    }

    /// Writes this bundle's kit to `folder`, whole or not at all. `path` is that folder from the root of its
    /// repository, whose `origin` stands in where the run had no remote.
    pub fn export_kit(&self, folder: &Path, path: &str, origin: Option<String>) -> Result<Exported, KitError> {
        let report = self.report()?.ok_or(KitError::NoKit)?;
        let refusals = [
            (report.confidential, KitError::Confidential),
            (report.dirty, KitError::Dirty),
            (report.revision.is_none(), KitError::NoCommit),
        ];
        refusals.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, refusal)| Err(refusal))?;
        let expect = self.text(&self.in_kit(EXPECT_FILE))?.and_then(|text| Expect::parse(&text).ok());
        let (mut expect, result) = expect.zip(self.sighting(&report.run_id)?).ok_or(KitError::NoKit)?;
        expect.remote = expect.remote.or(origin).map(over_https);

        let page = Page { path, report: &report, expect: &expect, result: &result };
        let mut files = vec![
            (EXPECT_FILE, expect.to_string().into_bytes()),
            (RESULT_FILE, format!("{:#}\n", serde_json::json!(result)).into_bytes()),
            (README_FILE, page.readme().into_bytes()),
        ];
        let is_copied = |path: &str| [SCRIPT_FILE, RECIPE_FILE].contains(&path) || path.starts_with(FILES_FOLDER);
        let inside = self.in_kit("");
        for (name, path) in self.names().filter_map(|name| Some((name, name.strip_prefix(&inside)?))) {
            files.extend(self.read(name)?.filter(|_| is_copied(path)).map(|content| (path, content)));
        }
        check_free(folder)?;
        replace_folder(folder, |new| write_kit(new, &files)).map_err(unwritable(folder))?;

        let secrets = report.secrets_used().join(", ");
        let warnings = [
            expect
                .remote
                .is_none()
                .then(|| format!("The repository has no HTTPS origin. Add `remote:` to {EXPECT_FILE}.")),
            (!secrets.is_empty())
                .then(|| format!("The run needed {secrets}. Do not publish the kit; use a redacted fixture.")),
        ];
        Ok(Exported { pull_request: page.pull_request(), warnings: warnings.into_iter().flatten().collect() })
    }
}

/// Only a server on this machine, which has no certificate, stays as it is.
fn over_https(remote: String) -> String {
    let is_local = |rest: &&str| rest.starts_with("127.") || rest.starts_with("localhost");
    remote
        .strip_prefix("http://")
        .filter(|rest| !is_local(rest))
        .map(|rest| format!("https://{rest}"))
        .unwrap_or(remote)
}

fn check_free(folder: &Path) -> Result<(), KitError> {
    let occupied = |problem: String| Err(KitError::Occupied { path: folder.into(), problem });
    match folder.symlink_metadata() {
        Err(_) => return Ok(()),
        Ok(found) if !found.is_dir() => return occupied("is a file or a link".into()),
        Ok(_) => {}
    }
    let files = files_in(folder)?;
    let was_exported = folder.join(RECIPE_FILE).exists() && folder.join(RESULT_FILE).exists();
    let is_own = |file: &str| was_exported && (OWN_FILES.contains(&file) || file.starts_with(FILES_FOLDER));
    files.iter().find(|file| !is_own(file)).map_or(Ok(()), |file| occupied(format!("holds `{file}`")))
}

fn write_kit(new: &Path, files: &[(&str, Vec<u8>)]) -> std::io::Result<()> {
    for (path, content) in files {
        fs::create_dir_all(new.join(path).with_file_name(""))?;
        fs::write(new.join(path), content)?;
    }
    fs::set_permissions(new.join(SCRIPT_FILE), PermissionsExt::from_mode(0o755))
}
