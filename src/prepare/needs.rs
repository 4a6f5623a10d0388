//! What a reproducer needs of its bench.

use super::bake::Bake;
use super::subject::Subject;
use crate::issue::Ledger;
use crate::language::{Installs, Language};
use crate::request::RunError;

pub struct Needs {
    /// More than one means that nothing chose among those of a mixed project.
    pub languages: Vec<&'static dyn Language>,
    pub installs: Installs,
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
        Self::new(subject, languages, installs, subject.ledger().cloned())
    }

    pub fn new(
        subject: &Subject,
        languages: Vec<&'static dyn Language>,
        installs: Installs,
        ledger: Option<Ledger>,
    ) -> Result<Self, RunError> {
        Ok(Self { languages, installs, bake: bake(subject, ledger.as_ref())?, ledger, lacked: None })
    }
}

fn bake(subject: &Subject, ledger: Option<&Ledger>) -> Result<Option<Bake>, RunError> {
    let (named, sandbox) = (&subject.request.options.image, &subject.settings.config.sandbox);
    let (None, None, Some(path)) = (named, &sandbox.image, &sandbox.dockerfile) else { return Ok(None) };
    let text = subject.checkout.tree.text(path)?.ok_or_else(|| RunError::NoDockerfile(path.clone()))?;
    Ok(Some(Bake::new(path, &text, ledger)))
}
