//! Compares the reporter's facts with the sandbox, for a bug that did not reproduce.

use std::collections::BTreeMap;

use crate::issue::{Ledger, system_name};
use crate::language::LanguageId;
use crate::prepare::{Description, Environment, meets};
use crate::report::drift::{Difference, Drift};
use crate::report::fix::listed;
use crate::report::history::short;
use crate::report::{Report, one_line};
use crate::verdict::Status;

const MAX_PACKAGE_ROWS: usize = 15;

/// Both sides.
pub struct Sides<'a> {
    pub report: &'a Report,
    pub ledger: &'a Ledger,
    pub pasted: BTreeMap<String, String>,
    pub environment: &'a Environment,
    /// Of the files under test.
    pub describe: &'a Description,
}

/// What one subject comes to. A subject that either side is silent on has none.
enum Likeness {
    Alike(String),
    Differs(Difference),
}

fn likeness(subject: &str, is_alike: bool, reported: &str, sandbox: &str, advice: String) -> Likeness {
    let (subject, reported, sandbox) = (subject.into(), one_line(reported, 300), one_line(sandbox, 100));
    if is_alike {
        Likeness::Alike(subject)
    } else {
        Likeness::Differs(Difference { subject, reported, sandbox, advice })
    }
}

impl Sides<'_> {
    pub fn drift(&self) -> Option<Drift> {
        let report = self.report;
        let was_not_seen =
            [Status::NotReproduced, Status::Inconclusive, Status::InsufficientInformation].contains(&report.status);
        // A Dockerfile that takes the pin and passes over it must not do so in silence.
        let is_pinned = report.dockerfile.as_ref().is_some_and(|built| built.arguments.contains_key("RUNTIME_VERSION"));
        if !was_not_seen && !is_pinned {
            return None;
        }
        let mut drift = Drift::default();
        let all = [self.version(), self.runtime()].into_iter().flatten().chain(self.packages());
        for likeness in all.chain(self.system()).chain(self.processor()) {
            match likeness {
                Likeness::Alike(subject) => drift.alike.push(subject),
                Likeness::Differs(difference) => drift.differences.push(difference),
            }
        }
        let misses_pin = is_pinned && drift.differences.iter().any(|difference| difference.subject == "runtime");
        ((was_not_seen || misses_pin) && drift != Drift::default()).then_some(drift)
    }

    fn version(&self) -> Option<Likeness> {
        let (report, reported) = (self.report, self.ledger.version.as_deref()?);
        let found = report.reported_version.as_ref();
        let commit = found.and_then(|found| found.commit.as_ref());
        let installed = self.installed(&report.project.name).map(|(_, version)| version.as_str());
        let (is_alike, sandbox) = match (&report.revision, installed) {
            (Some(revision), _) => {
                let is_same_commit =
                    commit == Some(revision) || (reported.len() >= 7 && revision.starts_with(reported));
                let tag = self.describe.get().and_then(|text| Some(text.rsplit_once("-0-g")?.0));
                let is_tagged = tag.is_some_and(|tag| tag.trim_start_matches('v') == reported);
                let name =
                    tag.or(self.describe.get()).map_or_else(|| format!("commit {}", short(revision)), Into::into);
                let changes = if report.dirty { " with uncommitted changes" } else { "" };
                ((is_same_commit || is_tagged) && !report.dirty, format!("{name}{changes}"))
            }
            (None, Some(installed)) => (meets(installed, reported), installed.into()),
            (None, None) => (false, "files of no known version".into()),
        };
        let advice = match (commit, found.and_then(|found| found.tried.as_ref())) {
            (_, Some(_)) => "That version was tried too: see its result above.".into(),
            (Some(commit), None) => format!("Try --revision {}.", short(commit)),
            (None, None) => "Try --revision with the commit of that version.".into(),
        };
        Some(likeness("version", is_alike, reported, &sandbox, advice))
    }

    fn runtime(&self) -> Option<Likeness> {
        let (name, pins, tools) = (self.ledger.runtime.as_deref()?, self.ledger.pins(), &self.environment.tools);
        let reported =
            [Some(name), pins.runtime_version.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
        let (is_alike, sandbox) = match pins.runtime.and_then(|name| tools.get_key_value(name)) {
            Some((name, version)) => {
                (pins.runtime_version.is_none_or(|wanted| meets(version, &wanted)), format!("{name} {version}"))
            }
            None if tools.is_empty() => return None,
            None => {
                (false, tools.iter().map(|(name, version)| format!("{name} {version}")).collect::<Vec<_>>().join(", "))
            }
        };
        let advice = match self.report.dockerfile {
            Some(_) => "Have the Dockerfile install what ARG RUNTIME and ARG RUNTIME_VERSION name.".into(),
            None => format!("Try --image with an image that has {}.", one_line(&reported, 60)),
        };
        Some(likeness("runtime", is_alike, &reported, &sandbox, advice))
    }

    fn packages(&self) -> Vec<Likeness> {
        let (mut rows, mut lacking, mut same) = (Vec::new(), Vec::new(), 0);
        for (name, version) in self.pasted.iter().filter(|(name, _)| plain(name) != plain(&self.report.project.name)) {
            match self.installed(name) {
                Some((_, installed)) if meets(installed, version) => same += 1,
                Some((language, installed)) => {
                    let advice = format!("Try `{}` in `setup`.", language.get().pin_line(name, version));
                    rows.push(likeness(&format!("package {name}"), false, version, installed, advice));
                }
                None => lacking.push(format!("{name} {version}")),
            }
        }
        if rows.len() > MAX_PACKAGE_ROWS {
            let more = format!("{} more", rows.split_off(MAX_PACKAGE_ROWS).len());
            let advice = "Compare their list with environment.json.".into();
            rows.push(likeness("packages", false, &more, "them at other versions", advice));
        }
        if !lacking.is_empty() && !self.environment.packages.is_empty() {
            let advice = "If one of them bears on the bug, install it in `setup`.".into();
            rows.push(likeness("packages", false, &listed(&lacking), "no such package", advice));
        }
        rows.extend((same > 0).then(|| Likeness::Alike(format!("{same} of the listed packages"))));
        rows
    }

    /// The language and the version of a package in the sandbox.
    fn installed(&self, name: &str) -> Option<(LanguageId, &String)> {
        let name = plain(name);
        self.environment.packages.iter().find_map(|(language, packages)| {
            Some((*language, packages.iter().find(|(other, _)| plain(other) == name)?.1))
        })
    }

    fn system(&self) -> Option<Likeness> {
        let release = pattern!(r"\b\d+(?:\.\d+)*");
        let (reported, sandbox) = (self.ledger.os.as_deref()?, self.environment.os.as_deref().unwrap_or("Linux"));
        let releases =
            release.find(reported).zip(release.find(sandbox)).map(|(one, other)| (one.as_str(), other.as_str()));
        let is_same_release = releases.is_none_or(|(one, other)| meets(one, other) || meets(other, one));
        let name = system_name(reported);
        let is_alike = name == Some("linux") || (name.is_some() && name == system_name(sandbox) && is_same_release);
        let advice = match name {
            Some("macos" | "windows" | "freebsd" | "android") | None => {
                "The sandbox is always Linux. Ask the reporter to run the reproducer, and look at paths, line endings, \
                 encodings and letter case in file names."
            }
            Some(_) => "Try --image, or `sandbox.dockerfile`, with that distribution.",
        };
        Some(likeness("OS", is_alike, reported, sandbox, advice.into()))
    }

    fn processor(&self) -> Option<Likeness> {
        let line = self.ledger.captured_from.get("os").map(|capture| &capture.text).or(self.ledger.os.as_ref())?;
        let (reported, sandbox) = (architecture(line)?, architecture(self.environment.architecture.as_deref()?)?);
        let advice = format!("Try a Docker engine on {reported}, which DOCKER_HOST can name.");
        Some(likeness("CPU", reported == sandbox, reported, sandbox, advice))
    }
}

fn architecture(text: &str) -> Option<&'static str> {
    let names = pattern!(r"(?i)\b(?:(arm64|aarch64|apple silicon|m[1-4])|amd64|x86[-_]64|x64)\b");
    names.captures(text).map(|found| if found.get(1).is_some() { "arm64" } else { "amd64" })
}

fn plain(package: &str) -> String {
    package.to_lowercase().replace(['_', '.'], "-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::issue::{self, IssueText};
    use crate::report::samples;
    use crate::verdict::Outcome;

    fn drift(status: Status, body: &str) -> Option<String> {
        let text = IssueText { body: body.into(), ..IssueText::default() };
        let installed = [("PyYAML", "6.0.1"), ("typing_extensions", "4.9.0")];
        let environment = Environment {
            os: Some("Debian GNU/Linux 12 (bookworm)".into()),
            architecture: Some("amd64".into()),
            tools: [("python".into(), "3.11.2".into())].into(),
            packages: [(LanguageId::Python, installed.map(|(name, version)| (name.into(), version.into())).into())]
                .into(),
            ..Environment::default()
        };
        let comparison = Sides {
            report: &samples::report(status, &[Outcome::Absent]),
            ledger: &issue::ledger(&text, &["shop".into()]),
            pasted: issue::pasted_packages(&text),
            environment: &environment,
            describe: &Description::stated("v1.3.0-0-g5f5f5f5".into()),
        };
        let passage = comparison.drift()?.passage();
        Some([vec![passage.summary], passage.details].concat().join("\n- "))
    }

    #[test]
    fn each_difference_comes_with_something_to_try() {
        let far = "OS: macOS 14.2 (M2)\nPython: 3.9.1\nVersion: 1.2.0\n\n```\npyyaml==5.4\ntyping-extensions==4.9.0\nshop==1.2.0\nujson==5.1\n```";
        let near = "OS: Debian 12.4, x86_64\nPython: 3.11\nVersion: 1.3.0";
        let shown =
            [far, near, "OS: Debian 11\nRuntime: PyPy 3.10"].map(|body| drift(Status::NotReproduced, body).unwrap());
        insta::assert_snapshot!(shown.join("\n\n"));
        assert_eq!(drift(Status::Reproduced, far), None);
        assert_eq!(drift(Status::NotReproduced, "It fails."), None);
    }
}
