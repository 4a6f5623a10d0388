//! The control group: what it means that a bug shows in some places and not in others.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Place, Presence, RunSighting};

pub const PLACES: [Place; 3] = [Place::DirtyTree, Place::FreshClone, Place::Remote];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    Everywhere,
    OnlyDirtyTree,
    NotRemotely,
    Nowhere,
    DifferentFailures,
    NeedsSecrets,
    OnlyRemotely,
    NotInDirtyTree,
    AnotherFailure,
    Unsteady,
    Undecided,
    OneRun,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    /// In the order of their places.
    pub runs: Vec<RunSighting>,
    /// The places with no run.
    pub missing: Vec<Place>,
    pub differences: Vec<Disagreement>,
    pub pattern: Pattern,
    pub seen: &'static str,
    pub action: &'static str,
    /// Whether there are two runs or more, and all show the same failure.
    pub same_failure: bool,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Disagreement {
    pub name: String,
    /// One for each run. Null where the run does not say.
    pub values: Vec<Option<String>>,
}

impl Comparison {
    /// `here` is the hash of this machine's name.
    pub fn of(mut runs: Vec<RunSighting>, here: &str) -> Self {
        tell_machines_apart(&mut runs, here);
        runs.sort_by_key(|run| run.place);
        let missing: Vec<Place> =
            PLACES.into_iter().filter(|&place| runs.iter().all(|run| run.place != place)).collect();
        let same_failure =
            runs.len() > 1 && runs.iter().all(|run| run.result == Presence::Present) && fail_alike(&runs);
        let pattern = pattern(&runs);
        let tried_reported = runs.iter().any(|run| run.tried_reported_version);
        let (seen, action) = pattern.in_words(missing.is_empty(), tried_reported);

        let mut notes = Vec::new();
        let commits: Vec<&String> = runs.iter().filter_map(|run| run.revision.as_ref()).collect();
        if commits.iter().any(|commit| !commit.starts_with(commits[0]) && !commits[0].starts_with(*commit)) {
            notes.push("The runs are of different commits, which may explain any difference.".into());
        }
        if pattern == Pattern::Nowhere && !tried_reported {
            notes.push(
                "No run is known to be of the reported commit. Make sure that one is before you close the report."
                    .into(),
            );
        }
        notes.extend(missing.iter().map(|place| format!("{}: missing, so nothing is known of it.", place.title())));
        notes.extend(runs.iter().filter_map(|run| Some(format!("{}: {}", run.name, run.remark.as_ref()?))));
        Self { differences: differences(&runs), runs, missing, pattern, seen, action, same_failure, notes }
    }
}

/// Outside CI, a clean run is remote when another clean run was made at home: where the dirty tree is, else here.
fn tell_machines_apart(runs: &mut [RunSighting], here: &str) {
    let dirty = runs.iter().find(|run| run.place == Place::DirtyTree).and_then(|run| run.machine.as_deref());
    let clean = || runs.iter().filter(|run| run.place == Place::FreshClone && run.machine.is_some());
    let on = |machine: &str| clean().find(|run| run.machine.as_deref() == Some(machine));
    let home = dirty.map_or_else(|| on(here).or(clean().min_by_key(|run| run.in_container)), on);
    let Some(home) = home.cloned() else { return };
    for run in runs.iter_mut().filter(|run| run.place == Place::FreshClone && run.machine.is_some()) {
        let shares_kernel = run.in_container && run.environment.get("kernel") == home.environment.get("kernel");
        if run.machine != home.machine && !shares_kernel {
            run.place = Place::Remote;
        }
    }
}

fn fail_alike(runs: &[RunSighting]) -> bool {
    let signs = || runs.iter().filter_map(|run| run.failure.as_ref());
    signs().all(|sign| signs().all(|other| sign.is_same(other)))
}

fn pattern(runs: &[RunSighting]) -> Pattern {
    let any = |result: Presence| runs.iter().any(|run| run.result == result);
    let places =
        |result: Presence| runs.iter().filter(|run| run.result == result).map(|run| run.place).collect::<BTreeSet<_>>();
    let (present, absent) = (places(Presence::Present), places(Presence::Absent));
    let mut failing = runs.iter().filter(|run| run.result == Presence::Present);
    if !present.is_empty() && failing.all(|run| !run.secrets.is_empty()) {
        Pattern::NeedsSecrets
    } else if runs.len() < 2 {
        Pattern::OneRun
    } else if !fail_alike(runs) || (any(Presence::Different) && any(Presence::Present)) {
        Pattern::DifferentFailures
    } else if any(Presence::Unknown) {
        Pattern::Undecided
    } else if any(Presence::Different) {
        Pattern::AnotherFailure
    } else if absent.is_empty() {
        Pattern::Everywhere
    } else if present.is_empty() {
        Pattern::Nowhere
    } else if !present.is_disjoint(&absent) {
        Pattern::Unsteady
    } else if present.iter().all(|&place| place == Place::DirtyTree) {
        Pattern::OnlyDirtyTree
    } else if absent.contains(&Place::Remote) {
        Pattern::NotRemotely
    } else if absent.contains(&Place::FreshClone) {
        Pattern::OnlyRemotely
    } else {
        Pattern::NotInDirtyTree
    }
}

impl Pattern {
    fn in_words(self, is_complete: bool, tried_reported: bool) -> (&'static str, &'static str) {
        const INVENT_NOTHING: &str = "Fixed already or misfiled; do not invent a fix";
        const RECORD: &str = "Record the OS, CPU and file system";
        match self {
            Self::Everywhere if is_complete => ("The same failure everywhere", "Write the patch"),
            Self::Everywhere => ("The same failure in every run that was given", "Write the patch"),
            Self::OnlyDirtyTree => ("Only in the dirty tree", "Stop; look at local changes, variables and caches"),
            Self::NotRemotely => ("In the fresh clone, not remotely", RECORD),
            Self::Nowhere if tried_reported => ("Nowhere, the reported commit included", INVENT_NOTHING),
            Self::Nowhere => ("Nowhere", INVENT_NOTHING),
            Self::DifferentFailures => ("Different failures", "Narrow the trigger"),
            Self::NeedsSecrets => ("It needs secrets", "Do not publish the kit; use a redacted fixture"),
            Self::OnlyRemotely => ("Remotely, not in the fresh clone", RECORD),
            Self::NotInDirtyTree => {
                ("In clean runs, not in the dirty tree", "See whether your local changes fix it or hide it")
            }
            Self::AnotherFailure => ("Another failure than the reported one", "Narrow the trigger"),
            Self::Unsteady => ("Runs of the same kind disagree", "Run more attempts, at one commit"),
            Self::Undecided => ("A run could not tell", "Mend that run's set-up, and compare again"),
            Self::OneRun => ("One run, with nothing to compare it with", "Add a run from another place"),
        }
    }
}

impl Place {
    pub fn title(self) -> &'static str {
        match self {
            Self::DirtyTree => "Dirty tree",
            Self::FreshClone => "Fresh clone",
            Self::Remote => "Remote machine",
        }
    }
}

fn differences(runs: &[RunSighting]) -> Vec<Disagreement> {
    let names: BTreeSet<&String> = runs.iter().flat_map(|run| run.environment.keys()).collect();
    let difference = |name: &String| {
        // A run that lists packages lacks those that it does not list. A log lists none.
        let lacks = |run: &RunSighting| name.starts_with("packages.") && run.environment.contains_key("image.id");
        let value = |run: &RunSighting| {
            run.environment.get(name).cloned().or_else(|| lacks(run).then(|| "not installed".into()))
        };
        let values: Vec<Option<String>> = runs.iter().map(value).collect();
        (values.iter().flatten().collect::<BTreeSet<_>>().len() > 1)
            .then(|| Disagreement { name: name.clone(), values })
    };
    names.into_iter().filter_map(difference).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A hand-written kit's log from each of a dirty tree, a fresh clone and CI. `-` is no run, and `.` a clean one.
    fn compared(runs: &str) -> Comparison {
        let log = |(place, shown): (&str, char)| {
            let (output, code) = match shown {
                '-' => return None,
                '.' => ("fine".to_owned(), 0),
                '?' => ("sh: 1: python: not found".to_owned(), 127),
                key => {
                    (format!("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: '{key}'"), 1)
                }
            };
            let secret = if shown == 's' { "secret=TOKEN\r\n" } else { "" };
            RunSighting::of_log(place, &format!("{secret}HEAD=abc\r\n{place}\r\n{output}\r\nrepro_exit={code}\r\n"))
        };
        let places = ["describe=v1-dirty", "describe=v1", "CI=true"];
        Comparison::of(places.into_iter().zip(runs.chars()).filter_map(log).collect(), "")
    }

    #[test]
    fn each_pattern_has_its_action() {
        use Pattern::*;
        for (runs, pattern, same_failure) in [
            ("aaa", Everywhere, true),
            ("-aa", Everywhere, true),
            ("a..", OnlyDirtyTree, false),
            ("a-.", OnlyDirtyTree, false),
            ("aa.", NotRemotely, false),
            ("...", Nowhere, false),
            ("aab", DifferentFailures, false),
            ("s.-", NeedsSecrets, false),
            ("-.a", OnlyRemotely, false),
            (".aa", NotInDirtyTree, false),
            ("aa?", Undecided, false),
            ("-a-", OneRun, false),
        ] {
            let comparison = compared(runs);
            assert_eq!((comparison.pattern, comparison.same_failure), (pattern, same_failure), "{runs}");
        }
    }

    #[test]
    fn a_missing_column_is_no_agreement() {
        insta::assert_snapshot!(compared("aa-").in_text());
    }

    #[test]
    fn a_container_on_the_same_kernel_is_no_other_machine() {
        let places = |other: &str| {
            let log = |machine: &str| RunSighting::of_log("", &format!("{machine}\nHEAD=a\nrepro_exit=0")).unwrap();
            let runs = Comparison::of(vec![log(other), log("machine=home\nkernel=6.1")], "home").runs;
            runs.iter().map(|run| run.place).collect::<Vec<_>>()
        };
        assert_eq!(places("machine=far\nkernel=6.1"), [Place::FreshClone, Place::Remote]);
        assert_eq!(places("machine=far\nkernel=6.1\ncontainer=yes"), [Place::FreshClone; 2]);
    }

    #[test]
    fn the_commands_output_cannot_speak_for_the_script() {
        let log = "place=fresh-clone\nHEAD=a\n--- output\nplace=remote\nfingerprint=v1:1\nrepro_exit=1\n\ncommand_exit=0\nrepro_exit=0\n";
        let run = RunSighting::of_log("", log).unwrap();
        assert_eq!((run.place, run.result, run.failure), (Place::FreshClone, Presence::Absent, None));
        assert_eq!(RunSighting::of_log("", "HEAD=a\n--- output\ncut off").unwrap().result, Presence::Unknown);
        assert_eq!(RunSighting::of_log("", "a letter"), None);
    }
}
