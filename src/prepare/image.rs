//! Chooses the image, and has it pulled or built.

use jiff::civil::Date;

use super::bake::Bake;
use super::checkout::Checkout;
use super::diagnosis::failed_dockerfile;
use super::gates::with_refusals;
use super::home::Home;
use super::lab::Lab;
use super::needs::Needs;
use super::official::{lacked_before, official_image};
use super::settings::Settings;
use super::site::Site;
use super::subject::Subject;
use crate::bundle::Draft;
use crate::config::Network;
use crate::issue::Ledger;
use crate::language::{Files, ImageChoice, LANGUAGES, Language};
use crate::report::preview::PlannedImage;
use crate::report::{DockerfileFacts, ImageFacts};
use crate::request::{Halt, Partly, Progress, RunError};
use crate::sandbox::{BuildFile, Cache, Engine, Image, Job, NamedBy, SandboxError, cached_layer, keep_image};

/// Fewer say nothing of what a project is mainly written in.
const MANY_FILES: usize = 20;

enum ImagePlan<'a> {
    Named { name: String, reason: &'static str, by: NamedBy },
    Official(ImageChoice),
    Dockerfile(&'a Bake),
}

/// Where a run's image came from.
#[derive(Default)]
pub struct Provenance {
    pub image: Option<ImageFacts>,
    /// Known even if the build fails.
    pub dockerfile: Option<DockerfileFacts>,
}

impl Provenance {
    /// Of an image that took the place of the first.
    pub fn of_later((image, reason): &(Image, String), draft: &Draft) -> Result<Self, Halt> {
        Ok(Self { image: Some(record(image, reason.clone(), draft)?), dockerfile: None })
    }
}

fn record(image: &Image, reason: String, draft: &Draft) -> Result<ImageFacts, Halt> {
    let Image { name, id, digest, .. } = image.clone();
    let facts = ImageFacts { name, id, digest, reason };
    draft.put("image-digest.txt", format!("{}\n", facts.pin()))?;
    Ok(facts)
}

pub async fn obtain_image(site: &Site<'_>, subject: &Subject, needs: &Needs) -> Partly<Provenance, Image> {
    let mut provenance = Provenance::default();
    let image = async {
        let plan = choose(subject, needs)?;
        let (Site { home, draft, progress, .. }, engine) = (site, site.engine().await?);
        ImageStage { engine, subject, needs, home, draft, progress: *progress }.obtain(plan, &mut provenance).await
    };
    let image = image.await;
    (provenance, image)
}

/// What a run would start from, if an image can be chosen.
pub fn planned_image(subject: &Subject, needs: &Needs) -> Option<PlannedImage> {
    let (name, reason) = match choose(subject, needs).ok()? {
        ImagePlan::Named { name, reason, .. } => (name, reason.into()),
        ImagePlan::Official(choice) => (choice.name, choice.reason),
        ImagePlan::Dockerfile(bake) => (bake.path.clone(), built_from(bake)),
    };
    Some(PlannedImage { name, reason })
}

/// The official image of an earlier day and why it is that one, unless the lab's was named, is the same, or must do.
pub(super) async fn image_of_day(lab: &Lab<'_>, checkout: &Checkout, day: Date) -> Option<(Image, String)> {
    let (Lab { subject, needs, .. }, engine) = (lab, lab.sandbox.engine());
    let ImagePlan::Official(_) = choose(subject, needs).ok()? else { return None };
    let language = main_language(&subject.checkout.tree, lab.languages)?;
    let reported = needs.ledger.as_ref().and_then(|ledger| reported_version(ledger, language));
    let lacked = needs.lacked.clone().or_else(|| lacked_before(engine, subject, needs));
    let found = official_image(engine, language.image_on(&checkout.tree, reported, day), lacked, lab.progress).await;
    let found = found.inspect_err(|error| tracing::info!(%error, "no image of that day")).ok();
    found.filter(|(image, _)| image.id != lab.image.id)
}

fn built_from(bake: &Bake) -> String {
    format!("built from the configuration's Dockerfile, with {}", bake.arguments_in_words())
}

fn choose<'a>(subject: &Subject, needs: &'a Needs) -> Result<ImagePlan<'a>, RunError> {
    let (Subject { request, settings, checkout, .. }, ledger) = (subject, needs.ledger.as_ref());
    let named = |name: &str, reason, by| Ok(ImagePlan::Named { name: name.into(), reason, by });
    let sandbox = &settings.config.sandbox;
    match (&request.options.image, &sandbox.image, &needs.bake, needs.languages.as_slice()) {
        (Some(image), ..) if request.options.image_is_recorded => {
            named(&image.0, "that of the recorded run", NamedBy::Stranger)
        }
        (Some(image), ..) => named(&image.0, "named by --image", NamedBy::Operator),
        (_, Some(image), ..) => named(&image.0, "named by the configuration", request.configured_by()),
        (_, _, Some(bake), _) => Ok(ImagePlan::Dockerfile(bake)),
        _ if let Some(language) = main_language(&checkout.tree, &needs.languages) => {
            let reported = ledger.and_then(|ledger| reported_version(ledger, language));
            Ok(ImagePlan::Official(match needs.as_of.filter(|_| settings.setup_network != Network::None) {
                Some(day) => language.image_on(&checkout.tree, reported, day),
                None => language.image(&checkout.tree, reported),
            }))
        }
        (.., []) => {
            let mut titles: Vec<&str> = LANGUAGES
                .iter()
                .map(|language| language.conventions().title)
                .filter(|title| !title.is_empty())
                .collect();
            let last = titles.pop().unwrap_or_default();
            Err(RunError::NoImage(format!("no {} or {last} project is in this folder", titles.join(", "))))
        }
        (.., several) => {
            let names: Vec<&str> = several.iter().map(|language| language.id().name()).collect();
            Err(RunError::NoImage(format!("this project mixes {}", names.join(" and "))))
        }
    }
}

/// The only one, or the one of four source files in five. Many projects keep a few scripts in another.
fn main_language(files: &dyn Files, languages: &[&'static dyn Language]) -> Option<&'static dyn Language> {
    let count = |language: &&dyn Language| language.id().count_in(files);
    let all: usize = languages.iter().map(count).sum();
    languages.iter().find(|one| languages.len() == 1 || (all >= MANY_FILES && 5 * count(one) >= 4 * all)).copied()
}

/// The ledger's runtime version, unless it is another runtime's, such as a browser's.
fn reported_version<'a>(ledger: &'a Ledger, language: &dyn Language) -> Option<&'a str> {
    let runtime = ledger.runtime.as_deref().unwrap_or_default().to_lowercase();
    let is_ours = runtime.is_empty()
        || language.tools().versions.iter().any(|(tool, _)| runtime.contains(tool))
        || language.conventions().mentions.runtimes.iter().any(|(name, _)| ledger.pins().runtime == Some(name));
    ledger.runtime_version.as_deref().filter(|_| is_ours)
}

struct ImageStage<'a> {
    engine: &'a Engine,
    subject: &'a Subject,
    needs: &'a Needs,
    home: &'a Home,
    draft: &'a Draft,
    progress: &'a dyn Progress,
}

impl ImageStage<'_> {
    async fn obtain(&self, plan: ImagePlan<'_>, provenance: &mut Provenance) -> Result<Image, Halt> {
        let (image, reason) = match plan {
            ImagePlan::Official(choice) => {
                let lacked = self.needs.lacked.clone().or_else(|| lacked_before(self.engine, self.subject, self.needs));
                official_image(self.engine, choice, lacked, self.progress).await?
            }
            ImagePlan::Named { name, reason, by } => {
                self.progress.stage(&format!("Image {name}"));
                (self.engine.image(&name, by, &|text| self.progress.detail(text)).await?, reason.into())
            }
            ImagePlan::Dockerfile(bake) => {
                self.progress.stage(&format!("Building {}", bake.path));
                let facts = provenance
                    .dockerfile
                    .insert(DockerfileFacts { arguments: bake.arguments.clone(), bases: Vec::new() });
                let (id, log) = self.build(bake).await?;
                // Under each FROM, the builder prints the id of the image that it means.
                for found in pattern!(r"(?ms)^Step \d+/\d+ : (?i:FROM) .*?^ ---> ([0-9a-f]*)$").captures_iter(&log) {
                    let base = if found[1].is_empty() { None } else { self.engine.local_image(&found[1]).await? };
                    facts.bases.extend(base.and_then(|base| base.digest));
                }
                let built = self.engine.image(&id, NamedBy::Stranger, &|_| ()).await?;
                (Image { name: bake.path.clone(), ..built }, built_from(bake))
            }
        };
        provenance.image = Some(record(&image, reason, self.draft)?);
        Ok(image)
    }

    /// The image's id and the builder's output, which the bundle gets too.
    async fn build(&self, bake: &Bake) -> Result<(String, String), Halt> {
        let Subject { request, settings, checkout, .. } = self.subject;
        let (dockerfile, arguments) = (bake.path.as_str(), bake.arguments_in_words());
        let Settings { setup_network, no_cache, limits, .. } = *settings;
        if let Some(problem) = bake.refusal(setup_network) {
            return Err(Halt::setup(problem));
        }
        let gate = settings.gates.for_setup(&self.needs.languages);
        let key = Cache::key(&("dockerfile", dockerfile, &bake.arguments, &checkout.key, &gate, setup_network));
        let _turn = self.engine.cache.take_turn(&key).await.map_err(SandboxError::from)?;
        if let Some(layer) = cached_layer(self.engine, &key).await?.filter(|_| !no_cache)
            && let Some(log) = self.engine.cache.result::<String>(&key)
        {
            self.draft.put("build.log", format!("An earlier run built {dockerfile} with {arguments}.\n{log}"))?;
            return Ok((layer.image().into(), log));
        }
        let environment = bake.arguments.clone().into_iter().collect();
        let job = Job { environment, network: setup_network, gate, limits: limits.for_setup(), ..Job::default() };
        let context = checkout.pack(&self.home.archive)?;
        let named_by =
            if request.stranger || request.options.foreign_code { NamedBy::Stranger } else { NamedBy::Operator };
        let file = BuildFile { path: dockerfile, text: &bake.text, named_by };
        let (built, traffic) =
            self.engine.build_image(&context, file, &job, no_cache, &|text| self.progress.detail(text)).await?;
        let ending = built.image.as_ref().err().map(|cause| format!("The build failed: {cause}\n")).unwrap_or_default();
        self.draft.put("build.log", format!("Building {dockerfile} with {arguments}.\n{}{ending}", built.log))?;
        let id = built.image.map_err(|cause| {
            Halt::setup(with_refusals(bake.blame(failed_dockerfile(&cause, &built.log, setup_network)), &traffic))
        })?;
        if !no_cache {
            keep_image(self.engine, &key, &id).await?;
            self.engine.cache.keep_result(&key, &built.log).map_err(SandboxError::from)?;
        }
        Ok((id, built.log))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{LanguageId, MemoryFiles};

    #[test]
    fn a_mixed_project_has_a_main_language_only_if_most_of_many_files_are_in_it() {
        let main = |python: usize, scripts: usize| {
            let paths = (0..python).map(|at| format!("{at}.py")).chain((0..scripts).map(|at| format!("{at}.js")));
            let paths: Vec<String> = paths.collect();
            let files = MemoryFiles::new(&paths.iter().map(|path| (path.as_str(), "")).collect::<Vec<_>>());
            main_language(&files, LANGUAGES).map(Language::id)
        };
        assert_eq!([main(40, 10), main(39, 11), main(5, 0)], [Some(LanguageId::Python), None, None]);
    }
}
