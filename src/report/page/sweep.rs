//! `sweep.html`: a sweep's table, with one script of ours that sorts and filters it.

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::{finished, tone_of};
use crate::report::history::short;
use crate::report::links::{Pages, web};
use crate::report::one_line;
use crate::report::sweep::{Row, Sweep};

const SCRIPT: &str = include_str!("sweep.js");
const MAX_CELL: usize = 600;

#[derive(Template)]
#[template(path = "sweep.html", config = "src/report/page/askama.toml")]
struct SweepPage<'a> {
    sweep: &'a Sweep,
    script: &'static str,
    /// The page's policy lets this script run, and no other.
    script_hash: String,
}

pub fn sweep_page(sweep: &Sweep) -> String {
    finished(&SweepPage { sweep, script: SCRIPT, script_hash: STANDARD.encode(Sha256::digest(SCRIPT)) })
}

impl SweepPage<'_> {
    fn inline(&self, text: &str) -> String {
        one_line(text, MAX_CELL)
    }

    fn tone(&self, row: &Row) -> &'static str {
        tone_of(row.status)
    }

    fn issue_link(&self, row: &Row) -> Option<String> {
        web(row.url.as_ref()?)
    }

    /// The proven commit, its pull request and its first release, each with its address if it has one.
    fn change(&self, row: &Row) -> Vec<(String, Option<String>)> {
        let pages = Pages::at(row.url.as_ref().and_then(|url| Some(url.rsplit_once("/issues/")?.0)));
        let commit = row.fixed_by.as_ref().or(row.first_bad.as_ref()).map(|id| (short(id).into(), pages.commit(id)));
        let pull = row.pull_request.map(|number| (format!("#{number}"), pages.pull_request(number)));
        let release = row.first_release.as_ref().map(|tag| (tag.clone(), pages.release(tag)));
        [commit, pull, release].into_iter().flatten().collect()
    }

    fn duplicate_of(&self, row: &Row) -> Option<String> {
        let first = row.duplicate_of.as_ref()?;
        Some(if row.url.is_some() { format!("#{first}") } else { first.clone() })
    }

    fn evidence(&self, row: &Row) -> Option<String> {
        let part = |part: &str| match part {
            ".." => "../".into(),
            _ => format!("{}/", utf8_percent_encode(part, NON_ALPHANUMERIC)).replace("%2D", "-"),
        };
        let beside =
            row.bundle.as_ref().map(|path| format!("./{}report.html", path.split('/').map(part).collect::<String>()));
        beside.or_else(|| web(row.artifact_url.as_ref()?))
    }
}
