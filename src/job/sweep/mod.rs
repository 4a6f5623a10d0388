//! A whole backlog against one checkout. Each report gets a run of its own, and they share the set-up's cache.

mod backlog;
mod error;
mod memory;
mod output;
mod posting;
mod shared;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use backlog::Backlog;
use backlog::{EntryOrigin, Listed};
pub use error::SweepError;
use memory::Memory;
pub use output::{DEFAULT_OUTPUT, Output, read_shard};
pub use posting::Posting;
use posting::Unposted;
use shared::Shared;

use super::converse::closing::Mandate;
use super::interrupt::interruptible;
use crate::github::{GitHub, Repository};
use crate::report::sweep::{Row, SWEEP_SCHEMA_VERSION, Shard, Sweep};
use crate::request::{Progress, RunError, RunOptions};
use crate::verdict::Status;

/// The table is written whole, so not after every report that was skipped.
const WRITE_EVERY: Duration = Duration::from_secs(1);

pub enum SweptProject<'a> {
    Folder(PathBuf),
    Hosted(&'a GitHub, Repository),
}

pub struct Campaign<'a> {
    pub project: SweptProject<'a>,
    pub backlog: Backlog<'a>,
    pub shard: Option<Shard>,
    pub options: RunOptions,
    pub stranger: bool,
    /// Also run the reports that have not changed.
    pub rerun: bool,
    /// Close what is proven fixed, and run the closed issues again.
    pub close: bool,
    /// Whether anyone can read the log, so that a security report must not even be run.
    pub in_public: bool,
}

pub struct Swept<'a> {
    pub table: Sweep,
    pub output: Output,
    /// The signal that stopped the sweep.
    pub interrupted: Option<u8>,
    memory: Option<Memory>,
    mandate: Option<Mandate>,
    answers: Vec<Unposted<'a>>,
}

impl<'a> Campaign<'a> {
    pub async fn run(&self, progress: &dyn Progress) -> Result<Swept<'a>, SweepError> {
        let started_at = format!("{:.3}", jiff::Timestamp::now());
        let output = Output::open(self.options.output.as_deref())?;
        progress.stage("Listing the reports");
        let Listed { source, mut entries, mut notes } = interruptible(self.backlog.list(&output.path)).await??;
        if self.close {
            match interruptible(self.backlog.closed(self.shard)).await? {
                Ok(mut closed) => {
                    closed.retain(|closed| entries.iter().all(|open| open.id != closed.id));
                    entries.extend(closed);
                }
                Err(error) => notes.push(format!("The closed issues were not run again. {error}")),
            }
        }
        let shared = interruptible(Shared::set_out(self, source, &entries, output, progress)).await??;
        entries.retain(|entry| self.shard.is_none_or(|shard| shard.holds(&entry.id)));
        let mandate = interruptible(shared.mandate()).await??;

        let mut table = Sweep {
            schema_version: SWEEP_SCHEMA_VERSION,
            project: shared.project_name(),
            label: if let Backlog::Issues { label, .. } = &self.backlog { Some(label.clone()) } else { None },
            revision: shared.project.checkout.revision.clone(),
            shard: self.shard,
            started_at,
            pending: entries.iter().filter(|entry| !entry.is_closed()).map(|entry| entry.id.clone()).collect(),
            notes,
            ..Sweep::default()
        };
        let public = entries.iter().filter(|entry| !entry.is_secret(None));
        shared.output.clear(self.shard, &public.map(|entry| entry.id.as_str()).collect());
        shared.output.write(&table)?;

        let (total, mut written, mut answers, mut interrupted) = (entries.len(), Instant::now(), Vec::new(), None);
        for (number, entry) in (1..).zip(entries) {
            let name = format!("[{number}/{total}] {}", entry.row(None).name());
            let done = shared.take(&entry, &name).await;
            let (row, result) = match done {
                Ok(done) => done,
                Err(RunError::Interrupted { signal }) => {
                    interrupted = Some(signal);
                    break;
                }
                Err(error) => return Err(error.into()),
            };
            progress.stage(&format!("{name}: {}{}", row.status_name(), if row.skipped { " (unchanged)" } else { "" }));
            table.pending.retain(|id| *id != entry.id);
            // A closed issue is news only when its bug shows.
            if entry.is_closed() && !row.status.is_some_and(Status::shows_bug) {
                shared.output.remove(&entry.id);
                table.watched += 1;
            } else {
                table.reports.push(Row { was_closed: entry.is_closed(), ..row });
            }
            if let (EntryOrigin::Issue(github, ticket), Some(result)) = (entry.origin, result) {
                answers.push(Unposted { github, ticket, result });
            }
            if written.elapsed() > WRITE_EVERY {
                table.arrange();
                shared.output.write(&table)?;
                written = Instant::now();
            }
        }
        if interrupted.is_none()
            && let Err(RunError::Interrupted { signal }) = interruptible(async {}).await
        {
            interrupted = Some(signal);
        }
        table.arrange();
        shared.output.write(&table)?;
        Ok(Swept { table, output: shared.output, interrupted, memory: Some(shared.memory), mandate, answers })
    }
}

impl Swept<'_> {
    /// Joins the shards' tables that lie in `folder`.
    pub fn merge_folder(folder: &Path, output: Option<&Path>) -> Result<Self, SweepError> {
        let output = Output::open_beside(output, folder)?;
        Self::merged(output.gather(folder)?, output)
    }

    pub fn merge(parts: Vec<Sweep>, output: Option<&Path>) -> Result<Self, SweepError> {
        Self::merged(parts, Output::open(output)?)
    }

    fn merged(parts: Vec<Sweep>, output: Output) -> Result<Self, SweepError> {
        let table = Sweep::merge(parts)?;
        output.write(&table)?;
        Ok(Self { table, output, interrupted: None, memory: None, mandate: None, answers: Vec::new() })
    }

    pub fn exit_code(&self, options: &RunOptions) -> u8 {
        if let Some(signal) = self.interrupted {
            return 128 + signal;
        }
        let fails = |row: &Row| {
            row.status.is_some_and(|status| options.fails_on(status, row.fix_status.as_deref()))
                || row.unanswered.iter().any(|unanswered| unanswered.exit_code != 0)
        };
        u8::from(!self.table.is_complete() || self.table.reports.iter().any(fails))
    }
}
