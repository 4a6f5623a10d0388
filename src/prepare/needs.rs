//! What a reproducer needs of its bench.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::bake::Bake;
use super::subject::Subject;
use crate::ground::stated_claim;
use crate::issue::{Ledger, pasted_packages};
use crate::language::{Installs, Language};
use crate::request::RunError;
use crate::verdict::Claim;

pub struct Needs {
    /// More than one means that nothing chose among those of a mixed project.
    pub languages: Vec<&'static dyn Language>,
    pub installs: Installs,
    /// The versions that the report lists, by package.
    pub versions: BTreeMap<String, String>,
    /// The day whose dependencies were asked for.
    pub as_of: Option<Date>,
    /// What is known of the bug before anything runs. Set-up must not make it go away.
    pub claim: Option<Claim>,
    /// The reporter's facts, which have a say in the image.
    pub ledger: Option<Ledger>,
    /// The configuration's Dockerfile, unless an image is named.
    pub bake: Option<Bake>,
    /// The build tool for whose lack the slim image has just failed.
    pub lacked: Option<String>,
}

impl Needs {
    /// With what the subject's report says, if it has one.
    pub fn of(subject: &Subject, languages: Vec<&'static dyn Language>) -> Result<Self, RunError> {
        let installs = subject.reading.as_ref().map(|reading| reading.installs.clone()).unwrap_or_default();
        let expected = || subject.settings.config.expect.clone().map(Claim::Expect);
        Ok(Self {
            versions: subject.request.issue.as_ref().map(pasted_packages).unwrap_or_default(),
            claim: subject.reading.as_ref().map(stated_claim).or_else(expected),
            ..Self::new(subject, languages, installs, subject.ledger().cloned())?
        })
    }

    pub fn new(
        subject: &Subject,
        languages: Vec<&'static dyn Language>,
        installs: Installs,
        ledger: Option<Ledger>,
    ) -> Result<Self, RunError> {
        let (bake, as_of) = (bake(subject, ledger.as_ref())?, subject.request.options.as_of);
        Ok(Self { languages, installs, versions: BTreeMap::new(), as_of, claim: None, bake, ledger, lacked: None })
    }
}

fn bake(subject: &Subject, ledger: Option<&Ledger>) -> Result<Option<Bake>, RunError> {
    let (named, sandbox) = (&subject.request.options.image, &subject.settings.config.sandbox);
    let (None, None, Some(path)) = (named, &sandbox.image, &sandbox.dockerfile) else { return Ok(None) };
    let text = subject.checkout.tree.text(path)?.ok_or_else(|| RunError::NoDockerfile(path.clone()))?;
    Ok(Some(Bake::new(path, &text, ledger)))
}
