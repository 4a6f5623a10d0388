//! Keeps what a report links to in its bundle, since a link can change or go.

use serde_json::json;

use crate::bundle::{BundleError, Draft};
use crate::issue::Linked;
use crate::language::TextFile;
use crate::report::one_line;

/// Gives a note for each link that was opened.
pub fn record_links(all: &[Linked], draft: &Draft) -> Result<Vec<String>, BundleError> {
    let mut listed = Vec::new();
    for Linked { address, pin, files, problem } in all {
        let put = |file: &TextFile| draft.put(&format!("links/{pin}/{}", file.name()), file.bytes());
        let files = files.iter().map(put).collect::<Result<Vec<_>, _>>()?;
        listed.push(json!({"address": address, "pin": pin, "files": files, "problem": problem}));
    }
    if !all.is_empty() {
        draft.put_json("links.json", &listed)?;
    }
    let note = |one: &Linked| {
        let address = one_line(&one.address, 200);
        format!("The bundle keeps the files of {address} in links/{}.", one.pin)
    };
    Ok(all.iter().filter(|one| one.problem.is_none()).map(note).collect())
}
