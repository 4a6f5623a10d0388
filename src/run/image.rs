//! Chooses the image, and has it pulled or built.

use super::bake::Recipe;
use super::checkout::Checkout;
use super::diagnosis::failed_dockerfile;
use super::error::Halt;
use super::gates::with_refusals;
use super::lab::Settings;
use super::{Home, Progress, RunError, RunOptions};
use crate::bundle::Draft;
use crate::issue::Ledger;
use crate::language::Language;
use crate::report::{DockerfileFacts, ImageFacts, Report};
use crate::sandbox::{Cache, Engine, Image, Job, SandboxError};

pub(super) enum ImagePlan<'a> {
    Named { name: String, reason: String },
    Dockerfile(&'a Recipe),
}

/// The configuration's Dockerfile, unless an image is named.
pub(super) fn recipe(
    options: &RunOptions,
    settings: &Settings,
    checkout: &Checkout,
    ledger: Option<&Ledger>,
) -> Result<Option<Recipe>, RunError> {
    let sandbox = &settings.config.sandbox;
    let (None, None, Some(path)) = (&options.image, &sandbox.image, &sandbox.dockerfile) else { return Ok(None) };
    let text = checkout.tree.text(path)?.ok_or_else(|| RunError::NoDockerfile(path.clone()))?;
    Ok(Some(Recipe::new(path, &text, ledger)))
}

pub(super) fn choose<'a>(
    options: &RunOptions,
    settings: &Settings,
    recipe: Option<&'a Recipe>,
    languages: &[&dyn Language],
    checkout: &Checkout,
    ledger: Option<&Ledger>,
) -> Result<ImagePlan<'a>, RunError> {
    let named = |name: &str, reason: &str| Ok(ImagePlan::Named { name: name.into(), reason: reason.into() });
    let sandbox = &settings.config.sandbox;
    match (&options.image, &sandbox.image, recipe, languages) {
        (Some(image), ..) => named(&image.0, "named by --image"),
        (_, Some(image), ..) => named(&image.0, "named by the configuration"),
        (_, _, Some(recipe), _) => Ok(ImagePlan::Dockerfile(recipe)),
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
    pub async fn obtain(&self, plan: ImagePlan<'_>, checkout: &Checkout, report: &mut Report) -> Result<Image, Halt> {
        let (image, reason) = match plan {
            ImagePlan::Named { name, reason } => {
                self.progress.stage(&format!("Image {name}"));
                (self.engine.image(&name, &|text| self.progress.detail(text)).await?, reason)
            }
            ImagePlan::Dockerfile(recipe) => {
                self.progress.stage(&format!("Building {}", recipe.path));
                let facts = report
                    .dockerfile
                    .insert(DockerfileFacts { arguments: recipe.arguments.clone(), bases: Vec::new() });
                let (id, log) = self.build(recipe, checkout).await?;
                // Under each FROM, the builder prints the id of the image that it means.
                for found in pattern!(r"(?ms)^Step \d+/\d+ : (?i:FROM) .*?^ ---> ([0-9a-f]*)$").captures_iter(&log) {
                    let base = if found[1].is_empty() { None } else { self.engine.local_image(&found[1]).await? };
                    facts.bases.extend(base.and_then(|base| base.digest));
                }
                let built = self.engine.image(&id, &|_| ()).await?;
                let reason = format!("built from the configuration's Dockerfile, with {}", recipe.arguments_in_words());
                (Image { name: recipe.path.clone(), ..built }, reason)
            }
        };
        let Image { name, id, digest, .. } = image.clone();
        let facts = report.image.insert(ImageFacts { name, id, digest, reason });
        self.draft.put("image-digest.txt", format!("{}\n", facts.pin()))?;
        Ok(image)
    }

    /// The image's id and the builder's output, which the bundle gets too.
    async fn build(&self, recipe: &Recipe, checkout: &Checkout) -> Result<(String, String), Halt> {
        let (dockerfile, arguments) = (recipe.path.as_str(), recipe.arguments_in_words());
        let Settings { setup_network, no_cache, limits, .. } = *self.settings;
        if let Some(problem) = recipe.refusal(setup_network) {
            return Err(Halt::setup(problem));
        }
        let gate = self.settings.gates.for_setup(self.languages);
        let key = Cache::key(&("dockerfile", dockerfile, &recipe.arguments, &checkout.key, &gate, setup_network));
        let _turn = self.engine.cache.take_turn(&key).await.map_err(SandboxError::from)?;
        if let Some(layer) = self.engine.cached(&key).await?.filter(|_| !no_cache)
            && let Some(log) = self.engine.cache.result::<String>(&key)
        {
            self.draft.put("build.log", format!("An earlier run built {dockerfile} with {arguments}.\n{log}"))?;
            return Ok((layer.image().into(), log));
        }
        let environment = recipe.arguments.clone().into_iter().collect();
        let job = Job { environment, network: setup_network, gate, limits: limits.for_setup(), ..Job::default() };
        let context = checkout.pack(&self.home.archive)?;
        let (built, traffic) =
            self.engine.build_image(&context, dockerfile, &job, no_cache, &|text| self.progress.detail(text)).await?;
        let ending = built.image.as_ref().err().map(|cause| format!("The build failed: {cause}\n")).unwrap_or_default();
        self.draft.put("build.log", format!("Building {dockerfile} with {arguments}.\n{}{ending}", built.log))?;
        let id = built.image.map_err(|cause| {
            Halt::setup(with_refusals(recipe.blame(failed_dockerfile(&cause, &built.log, setup_network)), &traffic))
        })?;
        if !no_cache {
            self.engine.keep_image(&key, &id).await?;
            self.engine.cache.keep_result(&key, &built.log).map_err(SandboxError::from)?;
        }
        Ok((id, built.log))
    }
}
