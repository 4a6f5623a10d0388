//! `mode: cache`: installs the dependencies of the workflow's commit, and stores them for the runs that may only read.

use super::log::Annotation;
use super::order::Reception;
use super::{LogProgress, Stop, log};
use crate::job::converse::Order;
use crate::report::{Level, markdown};
use crate::request::RunOptions;

/// Those that carry no stranger's text or code.
const EVENTS: [&str; 3] = ["push", "schedule", "workflow_dispatch"];

pub async fn run(reception: &Reception<'_>, options: &RunOptions) -> Result<u8, Stop> {
    let Reception { github, runner, inputs, .. } = *reception;
    let names_other_code = options.revision.is_some() || options.fix.is_some() || inputs.issue_url.is_some();
    if !EVENTS.contains(&runner.event_name.as_str()) || names_other_code {
        return Err(Stop::NotForCache);
    }
    let RunOptions { image, config, setup_network, as_of, output, .. } = options.clone();
    let (command, attempts) = (vec!["true".into()], Some(1));
    let options = RunOptions {
        image,
        config,
        setup_network,
        as_of,
        output,
        command,
        attempts,
        fills_cache: true,
        ..RunOptions::default()
    };
    let (revision, config_revision) = (runner.sha.clone(), runner.sha.clone());
    let order =
        Order { repository: reception.here(), revision, config_revision, issue: None, known: None, stranger: false };
    let report = order.run(github, options.clone(), &LogProgress).await?.report;

    let (level, text) = match (&report.problem, report.setup.map(|setup| setup.dependencies)) {
        (Some(problem), _) => (Annotation::Error, format!("{} {}", problem.message, problem.next_step)),
        (None, Some(Level::Ran | Level::Cached)) => (Annotation::Notice, "The dependencies are in the cache.".into()),
        (None, _) => (Annotation::Notice, "ReproForge installs no dependencies here, so nothing was cached.".into()),
    };
    log::annotate(level, &[], &text);
    runner.add_summary(&format!("**ReproForge:** {}", markdown::text(&text)));
    Ok(report.problem.is_some().into())
}
