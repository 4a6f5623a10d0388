//! Keeps a bug's frozen reproducer, claim and commit in the home, and brings them back for a later run of its report.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::bundle::Opened;
use crate::investigate::{Body, Plan, Reproducer, Trial};
use crate::issue::IssueText;
use crate::kit::{RECIPE_FILE, Recipe};
use crate::prepare::{Bench, Home, Subject};
use crate::report::history::short;
use crate::report::{Report, ReproducerOrigin};
use crate::request::{Halt, KnownBug, KnownReproducer, RunOptions, gist_of};
use crate::verdict::{Outcome, Status};

/// Set to `off`, it makes each run the first of its report.
const SWITCH: &str = "REPROFORGE_MEMORY";

/// One report's entry.
pub struct Recall {
    /// `None` when memory is off.
    file: Option<PathBuf>,
    issue: Option<String>,
    gist: String,
    /// This run is told what to run or what to look for.
    is_steered: bool,
    pub known: Option<KnownBug>,
}

/// A reproducer that showed the bug at another commit.
pub struct Recalled {
    pub reproducer: Reproducer,
    pub kept: KnownReproducer,
}

impl Recall {
    /// `None` for a run with no report. What its issue remembers is in the options.
    pub fn of(home: &Home, subject: &Subject) -> Option<Self> {
        let (text, options) = (subject.request.issue.as_ref()?, &subject.request.options);
        let (issue, gist) = (text.url.clone(), gist_of(text));
        let name = issue.as_ref().map_or_else(|| format!("{}\0{gist}", subject.name), |url| url.to_lowercase());
        let is_on = !std::env::var(SWITCH).is_ok_and(|value| value.trim().eq_ignore_ascii_case("off"));
        let file = is_on.then(|| home.archive.bugs().join(format!("{}.json", hex::encode(Sha256::digest(name)))));
        let at_home = file.as_ref().and_then(|file| KnownBug::of_json(&fs::read(file).ok()?));
        let known = at_home.into_iter().chain(options.known.clone().filter(|_| is_on)).reduce(KnownBug::joined);
        Some(Self { file, issue, gist, is_steered: is_steered(text, options), known })
    }

    /// Unless the report has changed, or the run is at the very commit of the memory and so is meant to look again.
    pub fn reproducer(&self, subject: &Subject) -> Option<Recalled> {
        let known = self.known.as_ref().filter(|known| known.gist == self.gist && !self.is_steered)?;
        let (seen, tested) = (known.commits.first()?, subject.checkout.revision.as_ref()?);
        // A sweep has nobody to give it a reproducer anew.
        let is_unattended = subject.request.options.find_fix;
        let kept = known.reproducer.clone().filter(|kept| seen != tested || (kept.is_given && is_unattended))?;
        // Never a maintainer's, which would get secrets.
        let origin = if kept.is_agents { ReproducerOrigin::Agent } else { ReproducerOrigin::Report };
        let place = format!("the reproducer that showed the bug at {}", short(seen));
        let mut reproducer = Reproducer::shell(origin, &place, kept.commands.clone(), kept.claim.clone());
        reproducer.inputs.clone_from(&kept.inputs);
        if let Some(snippet) = kept.snippet.clone() {
            reproducer.body = Body::Snippet(snippet);
        }
        Some(Recalled { reproducer, kept })
    }

    /// Adds what a run has learnt, from its bundle, which holds no secret. Gives all that is known now.
    pub fn update(self, report: &Report, bundle: &Path) -> Option<KnownBug> {
        let is_seen = matches!(report.status, Status::Reproduced | Status::Flaky);
        let fixed_by = report.bisect.as_ref().and_then(|bisect| bisect.fixed_by.clone());
        // A stray file makes a work tree dirty. Whether its commit has the bug is seen when that is run.
        let commit = report.revision.as_ref().filter(|_| is_seen || fixed_by.is_some());
        let Some((commit, reproducer)) = commit.and_then(|commit| Some((commit, self.frozen_in(bundle)?))) else {
            return self.known;
        };
        let mut known = self.known.unwrap_or_default();
        let was_given = known.reproducer.take().is_some_and(|old| old.is_given && old.claim == reproducer.claim);
        known.reproducer = Some(KnownReproducer { is_given: reproducer.is_given || was_given, ..reproducer });
        (known.issue, known.gist, known.fixed_by) = (self.issue, self.gist, fixed_by.or(known.fixed_by));
        known.was_flaky |= report.status == Status::Flaky;
        if is_seen {
            known.seen_at(commit);
        }
        if let Some(Err(error)) = self.file.map(|file| write(&file, &known)) {
            tracing::warn!("the bug is not remembered in the home: {error}");
        }
        Some(known)
    }

    fn frozen_in(&self, bundle: &Path) -> Option<KnownReproducer> {
        let opened = Opened::open(bundle).ok()?;
        let recipe: Recipe = opened.json(&opened.in_kit(RECIPE_FILE)).ok()??;
        let Recipe { origin, claim, snippet, commands, inputs, languages, installs, is_aimed, .. } = recipe;
        let is_agents = origin == ReproducerOrigin::Agent;
        let is_given = self.is_steered || is_agents;
        let kept = KnownReproducer { claim, snippet, commands, inputs, languages, installs, is_given, is_agents };
        (is_aimed && origin != ReproducerOrigin::Entrypoint).then_some(kept)
    }
}

impl Recalled {
    /// Takes the place of the report's code if it finds the bug gone: only the run that saw the bug knew for certain
    /// what the report complains of. While the bug is there, or has changed, the report is read as ever.
    pub async fn in_place_of(self, plan: Plan, bench: &Bench<'_>) -> Result<Plan, Halt> {
        if self.kept.is_given || plan.probed.as_ref().is_some_and(|probed| probed.shows(&self.reproducer.claim)) {
            return Ok(plan);
        }
        bench.lab.progress.stage("Trying the reproducer of an earlier run");
        let program = self.reproducer.program(&bench.checkout.tree, bench.lab.settings.timeout());
        Ok(match Trial::run(bench, &self.reproducer, &program).await?.record(bench, "remembered")?.judgement.outcome {
            Outcome::Absent => {
                Plan { reproducer: Some(self.reproducer), probes: false, probed: None, agent: None, ..plan }
            }
            _ => plan,
        })
    }
}

fn is_steered(text: &IssueText, options: &RunOptions) -> bool {
    let says_more = |note: &String| pattern!(r"(?im)`|~~~|^(?:    |\s*(?:actual|expected):)").is_match(note);
    !options.command.is_empty()
        || !options.attach.is_empty()
        || text.actual.is_some()
        || text.expected.is_some()
        || text.maintainer_note.as_ref().is_some_and(says_more)
}

/// Whole or not at all, since another run may be reading it.
fn write(file: &Path, known: &KnownBug) -> std::io::Result<()> {
    let new = tempfile::NamedTempFile::new_in(file.with_file_name(""))?;
    serde_json::to_writer(&new, known)?;
    Ok(new.persist(file).map(drop)?)
}
