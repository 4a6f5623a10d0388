//! What the configuration's Dockerfile gets from the ledger.

mod dockerfile;
mod download;

use std::collections::BTreeMap;

use dockerfile::Dockerfile;

use crate::config::Network;
use crate::issue::Ledger;
use crate::report::{Problem, one_line};

/// A Dockerfile, with the reporter's facts that it asks for. Nothing else ever becomes a build argument.
pub struct Bake {
    pub path: String,
    pub text: String,
    pub arguments: BTreeMap<String, String>,
    /// For the facts that it cannot do without, and that the report lacks.
    pub questions: Vec<String>,
    pub notes: Vec<String>,
    pub file: Dockerfile,
    download: Option<Problem>,
}

impl Bake {
    /// With no report there is nobody to ask, and the Dockerfile is built as it stands.
    pub fn new(path: &str, text: &str, ledger: Option<&Ledger>) -> Self {
        let (path, file) = (path.into(), Dockerfile::parse(text));
        let download = download::download_past_the_network(text);
        let mut bake = Self {
            download,
            path,
            text: text.into(),
            arguments: BTreeMap::new(),
            questions: Vec::new(),
            notes: Vec::new(),
            file,
        };
        let Some(ledger) = ledger else { return bake };
        let pins = ledger.pins();
        // A version that is given but is no number, such as `latest`, is not made up for by the other.
        let or_other = |given: &Option<String>, own: &Option<String>, other: &Option<String>| {
            if given.is_some() { own.clone() } else { other.clone() }
        };
        let runtime_version = or_other(&ledger.runtime_version, &pins.runtime_version, &pins.version);
        let version = or_other(&ledger.version, &pins.version, &pins.runtime_version);
        bake.offer("OS", &ledger.os, pins.os.map(Into::into));
        bake.offer("RUNTIME", &ledger.runtime, pins.runtime.map(Into::into));
        bake.offer("RUNTIME_VERSION", &ledger.runtime_version, runtime_version);
        bake.offer("VERSION", &ledger.version, version);
        bake.questions.dedup();
        bake
    }

    /// `given` is what the report says, and `value` what the build may be told.
    fn offer(&mut self, name: &str, given: &Option<String>, value: Option<String>) {
        let Some(&has_default) = self.file.arguments.get(name) else { return };
        if let Some(value) = value {
            self.notes
                .extend(given.is_none().then(|| format!("The report gives one version, so {name} is {value} too.")));
            self.arguments.insert(name.into(), value);
            return;
        }
        let kind = if name.ends_with("VERSION") { "version number" } else { "known name" };
        let lack = given.as_ref().map_or("the report does not give it".into(), |given| {
            format!("the report's \"{}\" is no {kind}", one_line(given, 60))
        });
        if has_default {
            self.notes.push(format!("{name} has the default of {}, since {lack}.", self.path));
        } else {
            self.notes.push(format!("{} needs {name}, and {lack}.", self.path));
            self.questions.push(Ledger::question(&name.replace("RUNTIME_VERSION", "RUNTIME").to_lowercase()).into());
        }
    }

    /// Why it cannot be built under this network, if it cannot.
    pub fn refusal(&self, network: Network) -> Option<Problem> {
        self.download.clone().filter(|_| network != Network::Bridge)
    }

    /// Names the reporter's pins in the problem of a build that failed, since one of them may be what cannot be met.
    pub fn blame(&self, mut problem: Problem) -> Problem {
        if !self.arguments.is_empty() {
            problem.message = format!(
                "{}. The report's pins were {}.",
                problem.message.trim_end_matches('.'),
                self.arguments_in_words()
            );
            problem.next_step += " If a pin cannot be met, ask the reporter to check it: no other version is tried.";
        }
        problem
    }

    /// Such as `OS=debian VERSION=1.2`.
    pub fn arguments_in_words(&self) -> String {
        let pairs: Vec<String> = self.arguments.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if pairs.is_empty() { "no build argument".into() } else { pairs.join(" ") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::issue::{self, IssueText};

    const ASKS_FOR_ALL: &str = "FROM a\nARG OS\nARG RUNTIME\nARG RUNTIME_VERSION\nARG VERSION\nARG HOME";

    fn baked(dockerfile: &str, body: &str) -> Bake {
        let ledger = issue::ledger(&IssueText { body: body.into(), ..IssueText::default() }, &[]);
        Bake::new("Dockerfile", dockerfile, Some(&ledger))
    }

    #[test]
    fn the_build_gets_numbers_and_listed_names_alone() {
        let bake =
            baked(ASKS_FOR_ALL, "OS: Ubuntu 22.04; $(id)\nRuntime: Node.js v20.11.1 && id\nVersion: v1.2.0 `id`");
        assert_eq!(bake.arguments_in_words(), "OS=ubuntu RUNTIME=node RUNTIME_VERSION=20.11.1 VERSION=1.2.0");
        assert_eq!((bake.questions, bake.notes), (vec![], vec![]));
        assert_eq!(baked("FROM a\nARG VERSION", "OS: Ubuntu\nVersion: 1.2").arguments_in_words(), "VERSION=1.2");
    }

    #[test]
    fn a_single_version_serves_both() {
        for body in ["OS: Linux\nRuntime: python\nVersion: 3.11", "OS: Linux\nRuntime: Python 3.11"] {
            let arguments = baked(ASKS_FOR_ALL, body).arguments_in_words();
            assert_eq!(arguments, "OS=linux RUNTIME=python RUNTIME_VERSION=3.11 VERSION=3.11");
        }
    }

    #[test]
    fn a_lacking_fact_is_asked_for_unless_it_has_a_default() {
        let body = "OS: my own\nRuntime: Python 3.11\nVersion: latest";
        let bake = baked(ASKS_FOR_ALL, body);
        assert_eq!(bake.questions, [Ledger::question("os"), Ledger::question("version")]);
        assert_eq!(bake.notes[1], "Dockerfile needs VERSION, and the report's \"latest\" is no version number.");
        assert_eq!(baked(ASKS_FOR_ALL, "It fails.").questions.len(), 3);

        let bake = baked("ARG OS=debian\nFROM $OS\nARG OS", body);
        assert!(bake.questions.is_empty() && bake.arguments.is_empty() && bake.notes[0].contains("default"));
        assert!(Bake::new("Dockerfile", ASKS_FOR_ALL, None).questions.is_empty());
    }
}
