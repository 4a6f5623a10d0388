//! The language's official image: the nearest version that has one, and its full form where the slim one falls short.

use super::lab::Lab;
use super::needs::Needs;
use super::subject::Subject;
use crate::language::ImageChoice;
use crate::request::Progress;
use crate::sandbox::{Cache, Engine, Image, NamedBy, PullFault, SandboxError};

/// The image, and why it is this one.
pub(super) async fn official_image(
    engine: &Engine,
    ImageChoice { name, mut reason, nearest }: ImageChoice,
    lacked: Option<String>,
    progress: &dyn Progress,
) -> Result<(Image, String), SandboxError> {
    let lacked = lacked.filter(|_| ImageChoice::full_form(&name).is_some());
    let form = |name: &str| ImageChoice::full_form(name).filter(|_| lacked.is_some()).unwrap_or(name).to_owned();
    let obtain = async |name: &str| {
        progress.stage(&format!("Image {name}"));
        engine.image(name, NamedBy::Operator, &|text| progress.detail(text)).await
    };
    let has_no_tag =
        |found: &Result<Image, _>| matches!(found, Err(SandboxError::Pull { fault: PullFault::NoSuchTag, .. }));

    let mut found = obtain(&form(&name)).await;
    if has_no_tag(&found) {
        for near in &nearest {
            let other = obtain(&form(near)).await;
            if !has_no_tag(&other) {
                reason += &format!("; there is no {}, and this is the nearest", form(&name));
                found = other;
                break;
            }
        }
    }
    reason.extend(lacked.iter().map(|tool| format!("; the slim image lacks {tool}")));
    Ok((found?, reason))
}

/// What an earlier set-up of this repository failed for want of. It spares each later run that failure.
pub(super) fn lacked_before(engine: &Engine, subject: &Subject, needs: &Needs) -> Option<String> {
    engine.cache.result(&memory_key(subject, needs)).filter(|_| !subject.settings.no_cache)
}

fn memory_key(subject: &Subject, needs: &Needs) -> String {
    let languages: Vec<&str> = needs.languages.iter().map(|language| language.id().name()).collect();
    Cache::key(&("lacked", subject.request.source.path.to_string_lossy(), languages))
}

/// The full form of the lab's image, which is now on the engine, has what a command failed for want of.
pub struct Upgrade {
    pub lacked: String,
}

impl Lab<'_> {
    /// `None` unless the image is a slim one that we chose, and a command lacked a build tool. The error is a note.
    pub async fn upgrade(&self) -> Option<Result<Upgrade, String>> {
        let (Self { subject, needs, sandbox, .. }, full) = (self, self.full_image()?);
        let lacked = self.recorder.lacked_tool().map(Into::into);
        let lacked: String = lacked.or_else(|| lacked_before(sandbox.engine(), subject, needs))?;
        self.progress.stage(&format!("Image {full}, since {} lacks {lacked}", self.image.name));
        Some(match sandbox.engine().image(full, NamedBy::Operator, &|text| self.progress.detail(text)).await {
            Ok(_) => Ok(Upgrade { lacked }),
            Err(error) => Err(format!("A command lacked {lacked}, which the full image has. {error}")),
        })
    }

    /// Whether a command has lacked a tool that the full image would bring.
    pub(super) fn may_upgrade(&self) -> bool {
        self.full_image().is_some() && self.recorder.lacked_tool().is_some()
    }

    fn full_image(&self) -> Option<&str> {
        let Self { subject, needs, settings, .. } = self;
        let is_named = subject.request.options.image.is_some() || settings.config.sandbox.image.is_some();
        ImageChoice::full_form(&self.image.name).filter(|_| !is_named && needs.bake.is_none() && needs.lacked.is_none())
    }

    /// Later runs on this repository start on the full image.
    pub fn remember(&self, upgrade: &Upgrade) -> Result<(), SandboxError> {
        if !self.settings.no_cache {
            self.sandbox.engine().cache.keep_result(&memory_key(self.subject, self.needs), &upgrade.lacked)?;
        }
        Ok(())
    }
}
