//! `dry-run: true`: writes what would be run to the summary. It posts, uploads and outputs nothing.

use super::order::Reception;
use super::pull_request::FixCheck;
use super::results::MAX_SUMMARY_BYTES;
use super::{LogProgress, Stop};
use crate::job::converse::Order;
use crate::job::interruptible;
use crate::report::markdown;
use crate::request::RunOptions;

const TOO_LONG: &str = "What would be run is too long for a summary. See it with reproforge issue --dry-run.";

pub async fn run(reception: &Reception<'_>, options: &RunOptions) -> Result<u8, Stop> {
    let orders: Vec<(Option<String>, Order)> = match FixCheck::of(reception, options)? {
        Some(check) => interruptible(check.orders()).await??.into_iter().map(|(at, one)| (Some(at), one)).collect(),
        None => vec![(None, interruptible(reception.order()).await??.0)],
    };
    let room = MAX_SUMMARY_BYTES / orders.len().max(1);
    for (issue, order) in orders {
        let page = order.dry_run(reception.github, options.clone(), &LogProgress).await?.in_markdown();
        issue.iter().for_each(|issue| reception.runner.add_summary(&format!("**Issue {}**", markdown::text(issue))));
        reception.runner.add_summary(if page.len() <= room { &page } else { TOO_LONG });
    }
    Ok(0)
}
