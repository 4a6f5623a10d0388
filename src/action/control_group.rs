//! `mode: control-group`: replays a branch's kits on a machine that never saw the contributor's.

use std::collections::BTreeSet;
use std::path::Path;

use super::log::{self, Annotation};
use super::order::Reception;
use super::results::upload;
use super::{LogProgress, Stop};
use crate::bundle::Opened;
use crate::git::Repo;
use crate::git::remote::Remote;
use crate::job::interruptible;
use crate::job::replay::{self, Located, remote_of};
use crate::kit::{Comparison, EXPECT_FILE, Presence, RunSighting};
use crate::language::Files;
use crate::prepare::project_folder;
use crate::report::fix::FixStatus;
use crate::report::{Report, markdown};
use crate::request::{Replay, ReplayError, RunError, RunOptions};
use crate::workspace::Tree;

const KITS: &str = "repro";
/// Each costs two set-ups from nothing.
const MAX_KITS: usize = 20;

/// What one kit showed.
struct Checked {
    at_pin: Report,
    at_head: FixStatus,
    is_confirmed: bool,
}

struct ControlGroup<'a> {
    reception: &'a Reception<'a>,
    options: &'a RunOptions,
    head: Located,
    /// The head's files, for a workflow that has not checked them out.
    committed: Option<Tree>,
}

pub async fn run(reception: &Reception<'_>, options: &RunOptions) -> Result<u8, Stop> {
    let Reception { runner, payload, github, .. } = reception;
    let pushed = payload.pull_request.as_ref().map(|pull| &pull.head.sha).or(runner.sha.as_ref());
    let head = options.revision.as_ref().or(pushed).map_or("HEAD", String::as_str);
    let head = interruptible(locate(reception, head)).await??;
    let group = ControlGroup { reception, options, committed: committed(&runner.workspace, &head)?, head };
    let names = group.kit_names();
    if names.is_empty() {
        return Err(Stop::Skipped(format!("No folder in {KITS}/ holds a kit. Make one with reproforge export --kit.")));
    }

    runner.add_summary("# ReproForge: control group");
    let (mut code, mut all) = (0, Vec::new());
    for (number, name) in names.iter().enumerate() {
        runner.add_summary(&format!("## {}", markdown::text(&format!("{KITS}/{name}"))));
        let checked = match number < MAX_KITS {
            true => group.check(name).await,
            false => Err(ReplayError::Unusable {
                path: name.into(),
                problem: format!("a step takes {MAX_KITS} kits; remove old ones"),
            }),
        };
        match checked {
            Ok(checked) => {
                let is_listed = options.fail_on.iter().any(|status| status == checked.at_head.name());
                code = code.max(options.exit_code(&checked.at_pin)).max(u8::from(is_listed || !checked.is_confirmed));
                all.push(checked);
            }
            Err(ReplayError::Run(error @ RunError::Interrupted { .. })) => return Err(error.into()),
            // One bad kit does not hide the others.
            Err(error) => {
                runner.tell(Annotation::Error, &error.to_string());
                code = code.max(error.exit_code());
            }
        }
    }

    let (Some(worst), Some(output)) = (all.iter().min_by_key(|one| one.is_confirmed), &options.output) else {
        return Ok(code);
    };
    let least_fixed = all.iter().map(|one| one.at_head).find(|status| *status != FixStatus::Fixed);
    let artifact =
        interruptible(upload(github, runner, &format!("reproforge-{}", worst.at_pin.run_id), output)).await?;
    let artifact = artifact.unwrap_or_else(|error| {
        runner.tell(Annotation::Warning, &format!("The bundles were not uploaded as an artifact: {error}"));
        None
    });
    artifact.iter().for_each(|url| runner.add_summary(&format!("[Download the bundles]({url})")));
    if let Err(error) = runner.hand_over(output) {
        runner.tell(Annotation::Warning, &format!("The bundles still belong to root: {error}"));
    }
    runner.set_outputs(&[
        ("status", worst.at_pin.status.name()),
        ("fix-status", least_fixed.unwrap_or(FixStatus::Fixed).name()),
        ("fingerprint", worst.at_pin.failure.as_ref().map_or("", |failure| &failure.fingerprint)),
        ("reproduction-rate", &worst.at_pin.reproduction_rate.to_string()),
        ("run-id", &worst.at_pin.run_id),
        ("bundle-path", &output.strip_prefix(&runner.workspace).unwrap_or(Path::new("")).to_string_lossy()),
        ("artifact-url", &artifact.unwrap_or_default()),
    ]);
    Ok(code)
}

/// In the workspace's checkout if there is one that has it, else fetched from the workflow's repository.
async fn locate(reception: &Reception<'_>, revision: &str) -> Result<Located, ReplayError> {
    if let Some(located) = Located::within(&reception.runner.workspace, revision) {
        return Ok(located);
    }
    let (server, here) = (&reception.github.server, reception.here());
    let url = server.page(&format!("{}.git", here.full_name));
    Located::fetched(Remote { url, token: server.token.clone(), private: here.private }, revision).await
}

fn committed(workspace: &Path, head: &Located) -> Result<Option<Tree>, RunError> {
    let is_checked_out = workspace.join(KITS).symlink_metadata().is_ok_and(|found| found.is_dir());
    let repo = Repo::of_folder(&project_folder(&head.source.path)?)?.filter(|_| !is_checked_out);
    let found = repo.zip(head.revision.as_ref());
    Ok(found.map(|(repo, commit)| Tree::of_commit_without_submodules(&repo, commit)).transpose()?)
}

impl ControlGroup<'_> {
    fn kit_names(&self) -> BTreeSet<String> {
        if let Some(tree) = &self.committed {
            let inside =
                tree.paths().iter().filter_map(|path| path.strip_prefix(KITS)?.strip_prefix('/')?.split_once('/'));
            return inside.filter(|(_, file)| *file == EXPECT_FILE).map(|(name, _)| name.into()).collect();
        }
        let entries = self.reception.runner.workspace.join(KITS).read_dir().into_iter().flatten().flatten();
        let kits = entries.filter(|entry| !entry.path().is_symlink() && entry.path().join(EXPECT_FILE).exists());
        kits.map(|entry| entry.file_name().to_string_lossy().into()).collect()
    }

    async fn check(&self, name: &str) -> Result<Checked, ReplayError> {
        let path = format!("{KITS}/{name}");
        let kit = match &self.committed {
            Some(tree) => Opened::in_tree(tree, &path)?,
            None => Opened::open(&self.reception.runner.workspace.join(&path))?,
        };
        let (replay, stored) = (Replay::read(&kit, &path)?, kit.sighting("the stored result")?);
        let no_pin =
            || ReplayError::Unusable { path: path.clone().into(), problem: "it has no `sha`; pin a commit".into() };
        let pin = replay.pin().ok_or_else(no_pin)?;
        // A fork may be older than the pin.
        let pin =
            match (interruptible(locate(self.reception, pin)).await?, remote_of(&replay, self.options.allow_network)) {
                (Err(_), Ok(remote)) => interruptible(Located::fetched(remote, pin)).await??,
                (located, _) => located?,
            };
        let (at_pin, pinned) = self.replay(&replay, pin, name, "pin").await?;
        let (at_head, head) = self.replay(&replay, self.head.clone(), name, "head").await?;

        let fix = match (pinned.result, head.result) {
            (Presence::Present, Presence::Absent) => FixStatus::Fixed,
            (Presence::Present, Presence::Present) => FixStatus::NotFixed,
            (Presence::Present, _) => FixStatus::FailsDifferently,
            _ => FixStatus::NotReproducedBefore,
        };
        let stands_alone = stored.is_none() && pinned.result == Presence::Present;
        let comparison = Comparison::of(stored.into_iter().chain([pinned]).collect(), "");
        let is_confirmed = comparison.same_failure || stands_alone;

        let runner = self.reception.runner;
        runner.add_summary(&comparison.in_markdown(Some(&head)));
        runner.add_summary(&format!(
            "At the branch's head: **{}**. {}",
            fix.name(),
            markdown::text(&at_head.summary())
        ));
        at_pin.notes.iter().for_each(|note| runner.add_summary(&markdown::text(note)));
        at_pin
            .replay
            .iter()
            .filter_map(|replayed| replayed.image_warning())
            .for_each(|text| runner.tell(Annotation::Warning, &text));
        let message =
            format!("{path}: {}. {}. At the branch's head: {}.", comparison.seen, comparison.action, fix.name());
        log::annotate(
            if is_confirmed { Annotation::Notice } else { Annotation::Error },
            &[("title", "ReproForge: control group")],
            &message,
        );
        Ok(Checked { at_pin, at_head: fix, is_confirmed })
    }

    /// With no cache and no follow-up. A replay gets no secret, whatever is configured.
    async fn replay(
        &self,
        replay: &Replay,
        at: Located,
        kit: &str,
        side: &str,
    ) -> Result<(Report, RunSighting), ReplayError> {
        log::say(&format!("Replaying {KITS}/{kit} at the {side}"));
        let output = self.options.output.as_ref().map(|folder| folder.join(kit).join(side));
        let options =
            RunOptions { output, no_cache: true, fix: None, bisect: false, minimize: false, ..self.options.clone() };
        let finished = replay::at(at, replay, options, &LogProgress).await?;
        let environment = Opened::open(&finished.bundle)?.json("environment.json")?.unwrap_or_default();
        let sighting = RunSighting::of_report(&format!("this job, at the {side}"), &finished.report, &environment);
        Ok((finished.report, sighting))
    }
}
