//! Holds a bundle's files against its `SHA256SUMS`.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::{Checked, Rule};
use crate::bundle::{BundleError, Opened, SUMS_FILE};

pub const MISSING: &str = "It is missing. Get the bundle again, whole.";

pub fn verify(opened: &Opened, checked: &mut Checked) -> Result<(), BundleError> {
    let Some(sums) = opened.text(SUMS_FILE)? else {
        checked.add(Rule::MissingFile, SUMS_FILE, None, MISSING);
        return Ok(());
    };
    let (mut listed, mut verified) = (BTreeSet::from([SUMS_FILE]), 0);
    for (number, line) in (1..).zip(sums.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let found = pattern!(r"^([0-9a-fA-F]{64}) [ *](?:\./)?(.+)$").captures(line);
        let Some((hash, name)) = found.and_then(|found| Some((found.get(1)?.as_str(), found.get(2)?.as_str()))) else {
            checked.add(Rule::Damaged, SUMS_FILE, Some(number), "This line is no hash and name. Get the bundle again.");
            continue;
        };
        if !listed.insert(name) {
            checked.add(Rule::Damaged, SUMS_FILE, Some(number), "This line lists a file twice, or the list itself.");
            continue;
        }
        match opened.read(name)? {
            None => checked.add(Rule::MissingFile, name, None, MISSING),
            Some(content) if hex::encode(Sha256::digest(&content)).eq_ignore_ascii_case(hash) => verified += 1,
            Some(_) => {
                checked.add(Rule::ChangedFile, name, None, "It was changed: its hash is not the one in SHA256SUMS.")
            }
        }
    }
    for name in opened.names().filter(|name| !listed.contains(name)) {
        checked.add(Rule::AddedFile, name, None, "It was added: SHA256SUMS does not list it.");
    }
    checked.verified_files = Some(verified);
    Ok(())
}
