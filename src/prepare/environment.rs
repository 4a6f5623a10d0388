//! `environment.json`: what the attempts ran on.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::bench::Bench;
use super::lab::Lab;
use super::seeds::{Seeds, fixed_seeds, seed_variables};
use crate::config::{Network, Step, quote};
use crate::language::{LANGUAGES, LanguageId};
use crate::report::Problem;
use crate::request::Halt;
use crate::sandbox::{Image, Job, Limits};

const SYSTEM_PROBES: [&str; 4] = [
    r#". /etc/os-release && echo "$PRETTY_NAME""#,
    "sed -n '/^model name/{s/.*: //p;q;}' /proc/cpuinfo",
    r#"echo "$TZ""#,
    r#"echo "$LANG""#,
];
const PROBE_SECONDS: u64 = 120;

#[derive(Debug, Default, Serialize)]
pub struct Environment {
    pub image: Option<Image>,
    pub engine: Option<String>,
    pub kernel: Option<String>,
    pub architecture: Option<String>,
    pub os: Option<String>,
    pub cpu: Option<String>,
    #[serde(rename = "TZ")]
    pub time_zone: Option<String>,
    #[serde(rename = "LANG")]
    pub locale: Option<String>,
    pub tools: BTreeMap<String, String>,
    /// For each language, each package's version.
    pub packages: BTreeMap<LanguageId, BTreeMap<String, String>>,
    /// Those that were the same in every attempt.
    pub seeds: Seeds,
    /// The variables that each attempt drew anew. `attempts.jsonl` has their values.
    pub drawn_seeds: Vec<&'static str>,
    pub sandbox: Option<Confinement>,
}

#[derive(Debug, Serialize)]
pub struct Confinement {
    network: Network,
    setup_network: Network,
    limits: Limits,
    /// `overlay` or `copy`.
    workspace: &'static str,
}

impl Environment {
    /// What is known before set-up.
    pub fn bare(lab: &Lab) -> Self {
        let (engine, settings) = (lab.sandbox.engine(), lab.settings);
        let workspace = if lab.sandbox.has_overlay() { "overlay" } else { "copy" };
        let seeds = fixed_seeds(lab);
        Environment {
            drawn_seeds: seed_variables(lab).filter(|name| !seeds.contains_key(*name)).collect(),
            seeds,
            image: Some(lab.image.clone()),
            engine: Some(engine.version.clone()),
            kernel: Some(engine.kernel.clone()),
            architecture: Some(engine.architecture.clone()),
            sandbox: Some(Confinement {
                network: settings.network,
                setup_network: settings.setup_network,
                limits: settings.limits,
                workspace,
            }),
            ..Environment::default()
        }
    }

    pub async fn of(bench: &Bench<'_>) -> Result<Self, Halt> {
        let lab = bench.lab;
        // Where no project was detected, a command may start any runtime.
        let runtimes = LANGUAGES.iter().filter(|_| lab.languages.is_empty()).map(|one| one.tools().versions[0]);
        let versions = lab.languages.iter().flat_map(|language| language.tools().versions).chain(runtimes);
        let mut tools: BTreeMap<String, String> = versions.map(|(name, line)| (name.into(), line.into())).collect();
        tools.extend(lab.settings.config.runtime_versions.keys().map(|name| (name.clone(), version_line(name))));
        let packages = lab.languages.iter().map(|language| language.tools().packages);
        let lines = SYSTEM_PROBES.into_iter().chain(tools.values().map(String::as_str)).chain(packages);
        let limits = Limits { timeout_seconds: PROBE_SECONDS, ..Limits::default() };
        let job = Job {
            steps: lines.map(Step::new).collect(),
            keep_going: true,
            limits,
            network: Network::None,
            ..bench.job.clone()
        };

        let (results, _) = bench.run_once(&job).await?;
        let mut outputs = results.iter().map(|result| {
            let text = if result.stdout.trim().is_empty() { &result.stderr } else { &result.stdout };
            Some(text.trim().to_owned()).filter(|text| result.ending.is_success() && !text.is_empty())
        });
        let [os, cpu, time_zone, locale] = std::array::from_fn(|_| outputs.next().flatten());
        let tools =
            tools.into_keys().zip(&mut outputs).filter_map(|(name, text)| Some((name, version_in(&text?)?))).collect();
        let listed = |text: String| {
            text.lines()
                .filter_map(|line| line.split_once(' '))
                .map(|(name, version)| (name.into(), version.trim().into()))
                .collect()
        };
        let packages =
            lab.languages.iter().zip(outputs).map(|(language, text)| (language.id(), listed(text.unwrap_or_default())));
        let image = Some(bench.image().clone());
        Ok(Environment { image, os, cpu, time_zone, locale, tools, packages: packages.collect(), ..Self::bare(lab) })
    }

    pub fn check(&self, wanted: &BTreeMap<String, String>) -> Result<(), Problem> {
        for (tool, version) in wanted {
            let (found, version) = (self.tools.get(tool), version.trim().trim_start_matches('v'));
            if !found.is_some_and(|found| meets(found, version)) {
                let found = found.map_or("none", String::as_str);
                let message = format!("The configuration asks for {tool} {version}, and the sandbox has {found}.");
                return Err(Problem::new(message, "Use an image that has this version, or change `runtime_versions`."));
            }
        }
        Ok(())
    }
}

/// The line that prints the version of a tool, or of a language's runtime.
fn version_line(name: &str) -> String {
    let name = name.to_lowercase();
    let known = LANGUAGES.iter().find_map(|language| {
        let versions = language.tools().versions;
        versions
            .iter()
            .find(|(tool, _)| *tool == name)
            .or(versions.first().filter(|_| LanguageId::named(&name) == Some(language.id())))
            .map(|(_, line)| *line)
    });
    known.map_or_else(|| format!("{} --version", quote(&name)), Into::into)
}

fn version_in(text: &str) -> Option<String> {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9]+(\.[0-9]+)+[\w.+-]*").expect("a valid pattern"));
    VERSION.find(text).map(|found| found.as_str().into())
}

/// `3.12` is met by 3.12.4, but not by 3.1 or 3.120.
pub fn meets(found: &str, wanted: &str) -> bool {
    let [found, wanted] = [found, wanted].map(|version| format!("{}.", version.trim().trim_start_matches('v')));
    found.starts_with(&wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wanted_version_is_met_by_whole_parts() {
        let environment = Environment {
            tools: [("go".into(), version_in("go version go1.19.8 linux").unwrap())].into(),
            ..Environment::default()
        };
        let meets = |tool: &str, version: &str| environment.check(&[(tool.into(), version.into())].into()).is_ok();
        assert!(meets("go", "1") && meets("go", "v1.19") && meets("go", "1.19.8"));
        assert!(!meets("go", "1.1") && !meets("go", "1.19.80") && !meets("node", "1"));
    }
}
