//! Chooses the image, and has it pulled or built.

use super::checkout::Checkout;
use super::diagnosis::failed_dockerfile;
use super::error::Halt;
use super::gates::with_refusals;
use super::lab::Settings;
use super::{Home, Progress, RunError, RunOptions};
use crate::bundle::Draft;
use crate::issue::Ledger;
use crate::language::Language;
use crate::report::ImageFacts;
use crate::sandbox::{Cache, Engine, Image, Job, SandboxError};

pub(super) enum ImagePlan {
    Named { name: String, reason: String },
    Dockerfile(String),
}

pub(super) fn choose(
    options: &RunOptions,
    settings: &Settings,
    languages: &[&dyn Language],
    checkout: &Checkout,
    ledger: Option<&Ledger>,
) -> Result<ImagePlan, RunError> {
    let named = |name: &str, reason: &str| Ok(ImagePlan::Named { name: name.into(), reason: reason.into() });
    let sandbox = &settings.config.sandbox;
    match (&options.image, &sandbox.image, &sandbox.dockerfile, languages) {
        (Some(image), ..) => named(&image.0, "named by --image"),
        (_, Some(image), ..) => named(&image.0, "named by the configuration"),
        (_, _, Some(path), _) => match checkout.tree.text(path)? {
            Some(_) => Ok(ImagePlan::Dockerfile(path.clone())),
            None => Err(RunError::NoDockerfile(path.clone())),
        },
        (.., [language]) => {
            let choice = language.image(&checkout.tree, ledger.and_then(|ledger| reported_version(ledger, *language)));
            named(&choice.name, &choice.reason)
        }
        (.., []) => Err(RunError::NoImage("no Python, JavaScript, Rust or Go project is in this folder".into())),
        (.., several) => {
            let names: Vec<&str> = several.iter().map(|language| language.id()).collect();
            Err(RunError::NoImage(format!("this project mixes {}", names.join(" and "))))
        }
    }
}

/// The ledger's runtime version, unless it is another runtime's, such as a browser's.
fn reported_version<'a>(ledger: &'a Ledger, language: &dyn Language) -> Option<&'a str> {
    let runtime = ledger.runtime.as_deref().unwrap_or_default().to_lowercase();
    let is_ours = runtime.is_empty()
        || language.tools().versions.iter().any(|(tool, _)| runtime.contains(tool))
        || runtime.contains(language.id());
    ledger.runtime_version.as_deref().filter(|_| is_ours)
}

pub(super) struct ImageStage<'a> {
    pub engine: &'a Engine,
    pub languages: &'a [&'static dyn Language],
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub draft: &'a Draft,
    pub progress: &'a dyn Progress,
}

impl ImageStage<'_> {
    pub async fn obtain(&self, plan: ImagePlan, checkout: &Checkout) -> Result<(Image, ImageFacts), Halt> {
        let (image, reason) = match plan {
            ImagePlan::Named { name, reason } => {
                self.progress.stage(&format!("Image {name}"));
                (self.engine.image(&name, &|text| self.progress.detail(text)).await?, reason)
            }
            ImagePlan::Dockerfile(path) => {
                self.progress.stage(&format!("Building {path}"));
                let id = self.build(&path, checkout).await?;
                (Image { name: path, id, digest: None }, "built from the configuration's Dockerfile".into())
            }
        };
        self.draft.put("image-digest.txt", format!("{}\n", image.digest.as_ref().unwrap_or(&image.id)))?;
        let Image { name, id, digest } = image.clone();
        Ok((image, ImageFacts { name, id, digest, reason }))
    }

    async fn build(&self, dockerfile: &str, checkout: &Checkout) -> Result<String, Halt> {
        let Settings { setup_network, no_cache, limits, .. } = *self.settings;
        let gate = self.settings.gates.for_setup(self.languages);
        let key = Cache::key(&("dockerfile", dockerfile, &checkout.key, &gate, setup_network));
        let _turn = self.engine.cache.take_turn(&key).await.map_err(SandboxError::from)?;
        if let Some(layer) = self.engine.cached(&key).await?.filter(|_| !no_cache) {
            return Ok(layer.image().into());
        }
        let job = Job { network: setup_network, gate, limits: limits.for_setup(), ..Job::default() };
        let context = checkout.pack(&self.home.archive)?;
        let (built, traffic) =
            self.engine.build_image(&context, dockerfile, &job, no_cache, &|text| self.progress.detail(text)).await?;
        self.draft.put("build.log", &built.log)?;
        let id = built.image.map_err(|cause| {
            Halt::setup(with_refusals(failed_dockerfile(&cause, &built.log, setup_network), &traffic))
        })?;
        if !no_cache {
            self.engine.keep_image(&key, &id).await?;
        }
        Ok(id)
    }
}
