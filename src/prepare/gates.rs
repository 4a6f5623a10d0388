//! What each phase of a run may reach, and what the report says of requests that got nowhere.

use std::collections::BTreeSet;
use std::io::Read;

use crate::bundle::{BundleError, Draft};
use crate::config::{
    ALLOWED_HOSTS, Config, FILE_NAME, MIRROR_CERTIFICATE, Mirrors, Network, certificates_in, operator_hosts,
};
use crate::language::{LANGUAGES, Language};
use crate::proxy::{Decision, Refusal, Relay, Rules, Ruling};
use crate::report::Problem;
use crate::request::RunError;
use crate::sandbox::{Gate, Traffic};

const LOG_FILE: &str = "network.jsonl";
const MAX_CERTIFICATE_BYTES: u64 = 1 << 20;
/// How many hosts a sentence names. The log has the rest.
const MAX_NAMED: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Gates {
    /// Without the registries, which depend on the run's languages.
    setup: Gate,
    pub attempt: Gate,
}

impl Gates {
    /// `variable` looks into the operator's environment.
    pub fn new(
        config: &Config,
        (setup_network, network): (Network, Network),
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, RunError> {
        let trusted = operator_hosts(&variable(ALLOWED_HOSTS).unwrap_or_default()).map_err(RunError::Operator)?;
        let public = config.security.allowed_network_domains.iter().map(|domain| domain.0.clone()).collect();
        let certificates = variable(MIRROR_CERTIFICATE).filter(|text| !text.trim().is_empty());
        let certificates = certificates.as_deref().map(certificates_of).transpose().map_err(RunError::Operator)?;
        let open = Gate { rules: Rules { public, trusted }, certificates, ..Gate::default() };

        let Mirrors { hosts, variables } = Mirrors::read(&variable).map_err(RunError::Operator)?;
        let mut setup = Gate { phase: "setup", variables, ..open.clone() };
        setup.rules.trusted.extend(hosts);
        let mut attempt = Gate { phase: "attempt", ..open };
        for (gate, network) in [(&mut setup, setup_network), (&mut attempt, network)] {
            if network != Network::Allowlist {
                gate.rules = Rules::default();
            }
        }
        Ok(Self { setup, attempt })
    }

    pub fn traffic(&self) -> Traffic {
        self.attempt.traffic.clone()
    }

    /// Where no language was detected, a configured set-up may use any of their installers.
    pub fn for_setup(&self, languages: &[&'static dyn Language]) -> Gate {
        let languages = if languages.is_empty() { LANGUAGES } else { languages };
        let registries = languages.iter().flat_map(|language| language.tools().registries);
        let mut gate = self.setup.clone();
        gate.rules.public.extend(registries.filter_map(|name| name.parse().ok()));
        gate
    }

    /// Another language's installer would run its packages' code while the download hosts are open.
    pub fn for_dependencies(&self, languages: &[&'static dyn Language]) -> Gate {
        let mut gate = self.for_setup(languages);
        if let [language] = languages {
            gate.rules.public.extend(language.download_hosts().iter().filter_map(|name| name.parse().ok()));
        }
        gate
    }

    /// The model, and what attempts may reach under `allowlist`.
    pub fn for_agent(&self, relay: Relay) -> Gate {
        let Gate { rules, certificates, traffic, .. } = self.attempt.clone();
        Gate { rules, certificates, traffic, ..Gate::of_relay(relay) }
    }
}

/// The variable holds a file's path or, as suits a workflow, the PEM text itself.
fn certificates_of(value: &str) -> Result<String, String> {
    let mut bytes = Vec::new();
    if value.contains("-----BEGIN") {
        bytes.extend(value.as_bytes());
    } else {
        std::fs::File::open(value.trim())
            .and_then(|file| file.take(MAX_CERTIFICATE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| format!("cannot read the file in {MIRROR_CERTIFICATE}: {error}; check its path"))?;
    }
    if bytes.len() as u64 > MAX_CERTIFICATE_BYTES {
        return Err(format!("{MIRROR_CERTIFICATE} is larger than 1 MiB; keep the mirror's authority alone in it"));
    }
    certificates_in(&encoding_rs::UTF_8.decode(&bytes).0).ok_or_else(|| {
        format!("{MIRROR_CERTIFICATE} holds no PEM certificate; convert a DER file with `openssl x509 -inform der`")
    })
}

/// What went wrong with some requests, and what would mend it.
struct Hindrance {
    what: String,
    mend: String,
}

fn hindrances(decisions: &[Decision]) -> Vec<Hindrance> {
    let named = |wanted: &dyn Fn(&Ruling) -> bool| {
        let targets = decisions.iter().filter(|decision| wanted(&decision.ruling)).map(Decision::target);
        let targets: Vec<String> = targets.collect::<BTreeSet<_>>().into_iter().take(MAX_NAMED).collect();
        Some(targets).filter(|targets| !targets.is_empty())
    };
    let refused =
        |reasons: &[Refusal]| named(&|ruling| matches!(ruling, Ruling::Refused { reason } if reasons.contains(reason)));
    let by_operator =
        |targets: &[String]| format!("If you trust it, run again with `{ALLOWED_HOSTS}={}`.", targets.join(","));
    let mut found = Vec::new();
    let unlisted = refused(&[Refusal::NotListed]).unwrap_or_default();
    let (domains, mut local): (Vec<_>, Vec<_>) = unlisted.into_iter().partition(|target| target.contains('.'));
    if !domains.is_empty() {
        let list = domains.join(", ");
        found.push(Hindrance {
            what: format!("The proxy refused {list}: not on the allowlist."),
            mend: format!("If you trust it, add `allowed_network_domains: [{list}]` under `security` in {FILE_NAME}."),
        });
    }
    local.extend(refused(&[Refusal::IpLiteral, Refusal::PrivateAddress]).into_iter().flatten());
    if !local.is_empty() {
        let what = format!(
            "The proxy refused {}: only the operator can allow an address or a private host.",
            local.join(", ")
        );
        found.push(Hindrance { what, mend: by_operator(&local) });
    }
    if let Some(targets) = refused(&[Refusal::NotTls, Refusal::OtherServerName]) {
        found.push(Hindrance {
            what: format!("The proxy closed a tunnel to {}: it carried no TLS for that name.", targets.join(", ")),
            mend: "Use HTTPS or plain HTTP, since nothing else passes an allowlist.".into(),
        });
    }
    if let Some(targets) = named(&|ruling| matches!(ruling, Ruling::Unreachable { .. })) {
        found.push(Hindrance {
            what: format!("The proxy could not reach {}.", targets.join(", ")),
            mend: format!("Check that containers on this engine can, or name a mirror; {LOG_FILE} has the cause."),
        });
    }
    found
}

/// Adds to the problem of a failed job what its proxy turned down, which installers report only as a 403.
pub fn with_refusals(mut problem: Problem, decisions: &[Decision]) -> Problem {
    let found = hindrances(decisions);
    if !found.is_empty() {
        let (what, mend): (Vec<_>, Vec<_>) = found.into_iter().map(|one| (one.what, one.mend)).unzip();
        problem.message = format!("{} {}", problem.message, what.join(" "));
        problem.next_step = mend.join(" ");
    }
    problem
}

/// Writes the log, and returns a note for each hindrance that the run's problem does not already name.
pub fn record_traffic(traffic: &Traffic, draft: &Draft, problem: Option<&Problem>) -> Result<Vec<String>, BundleError> {
    let (heard, mut notes) = (traffic.lock(), Vec::new());
    if heard.decisions.is_empty() {
        return Ok(notes);
    }
    let line = |decision| serde_json::to_string(decision).expect("a decision is plain data") + "\n";
    draft.put(LOG_FILE, heard.decisions.iter().map(line).collect::<String>())?;
    // Agents call home as a matter of course, and their failures are reported with them.
    let others: Vec<Decision> = heard.decisions.iter().filter(|decision| decision.phase != "agent").cloned().collect();
    for Hindrance { what, mend } in hindrances(&others) {
        if !problem.is_some_and(|problem| problem.message.contains(&what)) {
            notes.push(format!("{what} {mend}"));
        }
    }
    if heard.left_out > 0 {
        notes.push(format!("{LOG_FILE} leaves out {} decisions that were past its limit.", heard.left_out));
    }
    Ok(notes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::HostPattern;

    fn listed(patterns: &[HostPattern]) -> String {
        patterns.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn registries_and_mirrors_are_for_set_up_alone() {
        let config = Config::parse("security: {allowed_network_domains: [data.example]}", "").unwrap();
        let variable = |name: &str| match name {
            ALLOWED_HOSTS => Some("10.0.0.1".into()),
            "REPROFORGE_PYPI_MIRROR" => Some("https://mirror.example/simple".into()),
            _ => None,
        };
        let gates = Gates::new(&config, (Network::Allowlist, Network::Allowlist), variable).unwrap();
        let setup = gates.for_setup(&[crate::language::LanguageId::Python.get()]);
        assert_eq!(listed(&setup.rules.public), "data.example pypi.org files.pythonhosted.org");
        assert_eq!(listed(&setup.rules.trusted), "10.0.0.1 mirror.example:443");
        assert_eq!(listed(&gates.attempt.rules.public), "data.example");
        assert_eq!(listed(&gates.attempt.rules.trusted), "10.0.0.1");

        let every: usize = LANGUAGES.iter().map(|language| language.tools().registries.len()).sum();
        assert_eq!(gates.for_setup(&[]).rules.public.len(), 1 + every);

        let offline = Gates::new(&config, (Network::Allowlist, Network::None), variable).unwrap();
        let relay = Relay::new(crate::config::Provider::OpenAi, None, "a-key".into(), 1).unwrap();
        assert_eq!(offline.for_agent(relay).rules, Rules::default());
    }

    #[test]
    fn gos_download_host_is_open_only_while_go_alone_fetches_its_modules() {
        let gates = Gates::new(&Config::default(), (Network::Allowlist, Network::Allowlist), |_| None).unwrap();
        let go: Vec<_> = LANGUAGES.iter().copied().filter(|language| !language.download_hosts().is_empty()).collect();
        let is_open = |gate: Gate| listed(&gate.rules.public).contains("storage.googleapis.com");
        assert!(is_open(gates.for_dependencies(&go)));
        assert!(![gates.for_setup(&go), gates.for_dependencies(LANGUAGES), gates.attempt].into_iter().any(is_open));
    }

    #[test]
    fn each_request_that_got_nowhere_is_named_with_its_remedy() {
        let decisions = [
            ("pypi.org", 443, Ruling::Allowed),
            ("b.example", 443, Refusal::NotListed.into()),
            ("b.example", 80, Refusal::NotListed.into()),
            ("a.example", 8443, Refusal::NotListed.into()),
            ("intranet", 80, Refusal::NotListed.into()),
            ("192.0.2.1", 443, Refusal::IpLiteral.into()),
            ("corp.example", 443, Refusal::PrivateAddress.into()),
            ("git.example", 22, Refusal::NotTls.into()),
            ("down.example", 443, Ruling::Unreachable { cause: "timed out".into() }),
        ]
        .map(|(host, port, ruling)| Decision {
            at: jiff::Timestamp::MIN,
            phase: "setup".into(),
            host: host.into(),
            port,
            ruling,
        });
        let lines: Vec<String> =
            hindrances(&decisions).iter().map(|one| format!("{} {}", one.what, one.mend)).collect();
        insta::assert_snapshot!(lines.join("\n"));
    }

    #[test]
    fn a_certificate_that_cannot_be_used_is_refused() {
        let error = |value: &str| certificates_of(value).unwrap_err();
        assert!(error("/no/such/file.pem").starts_with("cannot read the file"));
        assert!(error("-----BEGIN PRIVATE KEY-----").contains("no PEM certificate"));
        assert!(error(&"-----BEGIN".repeat(200_000)).contains("larger than 1 MiB"));
    }
}
