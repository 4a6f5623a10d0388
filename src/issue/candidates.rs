//! Chooses which of a report's programs to try, and in what order.

use std::collections::HashSet;

use super::blocks::Content;
use super::claims::{self, Report};
use super::document::Source;
use super::draft::{Draft, Outputs, Standing, draft};
use super::pairing::{doubted, together};
use super::programs::{Body, MAX_PROGRAMS, Program, program_at};
use super::{Candidate, Code, inline};
use crate::verdict::Claim;

/// Each costs a container, or a build.
const MAX_CANDIDATES: usize = 5;

#[derive(Debug, Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// Files that a command reads and the report does not give.
    pub missing_files: Vec<String>,
}

pub fn find(report: &Report) -> Found {
    let blocks = report.blocks;
    let mut programs: Vec<Program> =
        (0..blocks.len()).filter_map(|at| program_at(report, at)).take(MAX_PROGRAMS).collect();
    let missing_files = programs.iter().flat_map(|program| program.inputs.missing.clone()).collect();
    programs.retain(|program| program.inputs.missing.is_empty());
    let taken: HashSet<usize> = programs.iter().flat_map(|program| program.inputs.blocks.clone()).collect();
    // Beside a command, code that does not name the project is what the command reads or writes.
    let has_command = programs.iter().any(|program| matches!(program.body, Body::Shell { .. }));
    programs.retain(|program| match blocks[program.at].content {
        Content::Script { .. } if has_command => {
            !taken.contains(&program.at)
                && report.checkout.is_named_in(&blocks[program.at].block.text)
                && claims::is_observed(blocks[program.at].role)
        }
        _ => !taken.contains(&program.at),
    });
    if programs.iter().any(|program| blocks[program.at].block.source == Source::Maintainer) {
        programs.retain(|program| blocks[program.at].block.source == Source::Maintainer);
    }
    let outputs = Outputs { report, starts: programs.iter().map(|program| program.at).collect(), taken };
    let is_preamble = |at: usize| {
        programs.iter().any(|other| matches!(&other.body, Body::Snippet { joined, .. } if joined.contains(&at)))
    };
    let mut drafts: Vec<Draft> = programs.iter().filter_map(|program| draft(program, &outputs)).collect();
    drafts.retain(|draft| draft.standing == Standing::Shown || !is_preamble(draft.at));
    let mut drafts = without_right_results(drafts);
    let best = drafts.iter().map(|draft| draft.standing).min();
    let rivals = drafts.iter().filter(|draft| Some(draft.standing) == best).count();
    drafts.sort_by_key(|draft| (draft.standing, std::cmp::Reverse(blocks[draft.at].block.source)));
    let settled = drafts.into_iter().filter_map(|draft| match draft.standing {
        Standing::Shown => Some(draft.candidate),
        Standing::Control if best != Some(Standing::Control) || !matches!(draft.candidate.claim, Claim::Failure(_)) => {
            None
        }
        standing if standing != Standing::Control && Some(standing) == best && rivals == 1 => Some(draft.candidate),
        standing => doubted(draft.candidate, Some(standing) == best),
    });
    let mut candidates: Vec<Candidate> = settled.collect();
    let may_be_input = |candidate: &Candidate| match &candidate.code {
        Code::Snippet(snippet) => snippet.cells.iter().all(|cell| report.checkout.may_read(&cell.code)),
        Code::Shell(_) => false,
    };
    if candidates.iter().all(may_be_input) {
        let outputs = Outputs { starts: Vec::new(), ..outputs };
        let mut found = inline::find(report, &outputs.shared(usize::MAX));
        found.retain(|one| candidates.is_empty() || matches!(one.code, Code::Shell(_)));
        candidates.splice(0..0, found);
    }
    candidates.truncate(MAX_CANDIDATES);
    Found { candidates, missing_files }
}

/// A right result that is shown for contrast comes again after the fix, so it must never match by itself.
fn without_right_results(mut drafts: Vec<Draft>) -> Vec<Draft> {
    let is_shown = |draft: &Draft| draft.standing == Standing::Shown;
    let is_unsure = |draft: &Draft| {
        is_shown(draft) && !draft.is_singled_out && matches!(draft.candidate.claim, Claim::WrongOutput(_))
    };
    if drafts.iter().any(is_unsure) {
        let with_output =
            drafts.iter_mut().filter(|draft| draft.standing == Standing::Unlabelled && draft.shows_output);
        with_output.for_each(|draft| draft.standing = Standing::Shown);
    }
    if drafts.iter().any(|draft| draft.standing <= Standing::SaidToFail && !is_unsure(draft)) {
        drafts.retain(|draft| !is_unsure(draft));
        return drafts;
    }
    let mut unsure = drafts.extract_if(.., |draft| is_unsure(draft)).collect::<Vec<_>>().into_iter();
    drafts.extend(unsure.next().map(|first| {
        unsure.fold(first, |all, next| Draft { candidate: together(all.candidate, next.candidate), ..all })
    }));
    drafts
}
