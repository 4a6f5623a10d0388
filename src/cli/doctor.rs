//! `doctor`: tries each thing that a run needs, and says how to mend what fails.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use console::style;

use super::progress::TerminalProgress;
use super::{CliError, init, terminal};
use crate::config::{ImageName, Network, Step};
use crate::job::interruptible;
use crate::prepare::{Configured, Home, project_folder};
use crate::report::one_line;
use crate::request::{Progress, RunError};
use crate::sandbox::{Engine, Job, Layer, NamedBy, Sandbox, SandboxError, known_escapes};

#[derive(Args)]
pub struct Doctor {
    /// The project's folder, whose configuration and image are tried
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Try this image
    #[arg(long)]
    image: Option<ImageName>,
}

enum Finding {
    Good(String),
    NotTried(&'static str),
    /// Would be `Bad`, if the configuration asked for it.
    Unused(String),
    /// Stops no run.
    Warning(String),
    /// What is wrong, and how to mend it.
    Bad(String),
}

impl From<SandboxError> for Finding {
    fn from(error: SandboxError) -> Self {
        Self::Bad(CliError::from(error).to_string())
    }
}

type Findings = Vec<(&'static str, Finding)>;

impl Doctor {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let folder = project_folder(&self.path)?;
        let mut findings = Findings::new();
        let configured = Configured::of_folder(&folder);
        findings.push((
            "configuration",
            match &configured {
                Ok(Some(_)) => Finding::Good("it is valid".into()),
                Ok(None) => Finding::Good("there is none, so the defaults hold".into()),
                Err(error) => Finding::Bad(error.to_string()),
            },
        ));
        let sandbox = configured.ok().flatten().map(|configured| configured.config.sandbox).unwrap_or_default();
        let needs_allowlist = [sandbox.network, sandbox.setup_network].contains(&Some(Network::Allowlist));
        let image = self.image.or(sandbox.image).map(|name| name.0);
        let image = image.or_else(|| init::detect(&folder).ok()?.image);

        match Home::open().and_then(|home| Ok(home.archive.draft().map(|_| home)?)) {
            Ok(home) => {
                findings.push(("archive", Finding::Good(format!("{} can be written", home.path.display()))));
                check_engine(&home, image, needs_allowlist, &mut findings).await?;
            }
            Err(error) => {
                findings.push(("archive", Finding::Bad(format!("{error}, or set REPROFORGE_HOME"))));
                findings.push(("engine", Finding::NotTried("it needs the archive")));
            }
        }
        for (name, finding) in &findings {
            let (mark, text) = match finding {
                Finding::Good(text) => (style("ok").green(), text.as_str()),
                Finding::NotTried(reason) => (style("not tried").yellow(), *reason),
                Finding::Unused(text) => (style("not there").yellow(), text.as_str()),
                Finding::Warning(text) => (style("warning").yellow(), text.as_str()),
                Finding::Bad(text) => (style("failed").red(), text.as_str()),
            };
            terminal::print(&format!("{mark:9}  {name:13}  {}", one_line(text, 1000)));
        }
        Ok(ExitCode::from(u8::from(findings.iter().any(|(_, finding)| matches!(finding, Finding::Bad(_))))))
    }
}

async fn check_engine(
    home: &Home,
    image: Option<String>,
    needs_allowlist: bool,
    findings: &mut Findings,
) -> Result<(), RunError> {
    let engine = match home.engine().await {
        Ok(engine) => engine.accepting_missing_limits(),
        Err(error) => {
            findings.extend([("engine", error.into()), ("image, limits", Finding::NotTried("they need the engine"))]);
            return Ok(());
        }
    };
    findings.push(("engine", Finding::Good(format!("{} on {}", engine.version, engine.architecture))));
    let escapes = known_escapes(&engine).join(" ");
    if !escapes.is_empty() {
        let advice =
            "Unless your distribution has patched them, upgrade, or run strangers' code on a throwaway machine.";
        findings.push(("known escapes", Finding::Warning(format!("{escapes} {advice}"))));
    }
    let Some(image) = image else {
        findings.push(("image, limits", Finding::NotTried("no project is here; name an image with --image")));
        return Ok(());
    };
    let checked = interruptible(check_sandbox(&engine, &image, needs_allowlist, findings)).await;
    let released = engine.release().await;
    findings.extend(checked?.and(released).err().map(|error| ("image", error.into())));
    Ok(())
}

async fn check_sandbox(
    engine: &Engine,
    name: &str,
    needs_allowlist: bool,
    findings: &mut Findings,
) -> Result<(), SandboxError> {
    let progress = TerminalProgress::new();
    let image = engine.image(name, NamedBy::Operator, &|text| progress.detail(text)).await?;
    let sandbox = Sandbox::open(engine.clone(), &image.id).await?;
    let mut job = Job { keep_going: true, ..Job::default() };
    job.limits.cpus = 1.0;
    // Each reads the value under either version of control groups.
    let cgroup = |new: &str, old: &str, value: u64| {
        format!("cd /sys/fs/cgroup; read -r n _ <{new} || read -r n <{old}; [ \"$n\" = {value} ]")
    };
    let probes = [
        ("memory", cgroup("memory.max", "memory/memory.limit_in_bytes", job.limits.memory_mb << 20)),
        ("processes", cgroup("pids.max", "pids/pids.max", job.limits.pids)),
        ("CPU", cgroup("cpu.max", "cpu/cpu.cfs_quota_us", 100_000)),
        ("capabilities", "grep -q '^CapEff:[[:space:]]*0*$' /proc/self/status".into()),
        ("read-only root", "! touch /probe".into()),
    ];
    job.steps = probes.iter().map(|(name, line)| Step::new(line).purpose(*name)).collect();
    let ran = sandbox.run(&Layer::of_image(&image.id), &job).await?;
    findings.push(("image", Finding::Good(format!("{name} starts"))));

    let titles = |held: bool| {
        ran.steps
            .iter()
            .filter(|result| result.ending.is_success() == held)
            .map(|result| result.step.title())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mend = "Turn on the kernel's cgroup controllers (for a rootless engine, delegate them); `docker info` names what is missing. A report's code runs without them only if REPROFORGE_ACCEPT_MISSING_LIMITS names them.";
    findings.push((
        "limits",
        match (ran.failed_step(), engine.missing_limits().join(", ")) {
            (Some(_), _) => Finding::Bad(format!("Not enforced: {}. {mend}", titles(false))),
            (None, dropped) if !dropped.is_empty() => Finding::Warning(format!("Not enforced: {dropped}. {mend}")),
            (None, _) => Finding::Good(format!("enforced: {}", titles(true))),
        },
    ));
    let workspace = if sandbox.has_overlay() {
        "each attempt gets an overlay"
    } else {
        "each attempt gets a copy, which is slower than an overlay"
    };
    findings.push(("workspace", Finding::Good(workspace.into())));

    let job = Job { network: Network::Allowlist, steps: vec![Step::new(":")], ..Job::default() };
    findings.push((
        "allowlist",
        match sandbox.run(&Layer::of_image(&image.id), &job).await {
            Ok(_) => Finding::Good("the proxy starts, on a network that the host is not on".into()),
            Err(error) if needs_allowlist => error.into(),
            Err(error) => Finding::Unused(CliError::from(error).to_string()),
        },
    ));
    Ok(())
}
