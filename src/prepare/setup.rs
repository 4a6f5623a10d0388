//! Makes a checkout ready to run, in two cached levels: its dependencies, and then its own code.

use super::anchors::{Anchors, compile_all};
use super::bench::Bench;
use super::checkout::Checkout;
use super::diagnosis::failed_setup;
use super::gates::with_refusals;
use super::lab::Lab;
use super::needs::Needs;
use super::settings::Settings;
use super::shelf::Shelf;
use super::subject::Subject;
use super::vintage::Vintage;
use crate::config::{Commands, Network, Step, quote};
use crate::language::{Dating, Language, ROOT_UNTOUCHED, Setup, SetupRequest, of_all};
use crate::report::{Level, SetupFacts};
use crate::request::Halt;
use crate::sandbox::{Cache, Growth, Job, Layer, SandboxError, cached_layer};

/// A smaller tree is compiled sooner than a compiler starts.
const WORTH_PRECOMPILING_BYTES: u64 = 64 << 10;

/// One level of a set-up.
struct Storey<'a> {
    name: &'static str,
    key: String,
    base: &'a Layer,
    job: Job,
    /// What makes a whole tree ready for the job's steps.
    opening: Vec<Step>,
    /// If the job can start from one of them instead.
    anchors: Option<Anchors<'a>>,
}

impl Lab<'_> {
    /// With the dependencies of the same day as the tree under test has.
    pub async fn bench(&self, checkout: Checkout) -> Result<Bench<'_>, Halt> {
        self.bench_of(checkout, &self.vintages.tested()).await
    }

    pub async fn bench_of(&self, checkout: Checkout, vintage: &Vintage) -> Result<Bench<'_>, Halt> {
        let (settings, image) = (self.settings, vintage.image.as_ref().map_or(&self.image, |(image, _)| image));
        let (own_setup, own_build) = (steps_of(&settings.config.setup), steps_of(&settings.config.build));
        let setup = language_setup(settings, self.needs, &checkout, vintage, self.languages.len() > 1);
        let written = settings.config.environment.iter().map(|(name, value)| (name.0.clone(), value.clone()));
        let configured: Vec<(String, String)> = written.chain(settings.granted.environment.clone()).collect();
        let describe = setup.is_versioned_by_tags.then(|| checkout.describe.get()).flatten();
        let described = describe.map(|describe| ("REPROFORGE_DESCRIBE".to_owned(), describe.to_owned()));
        let job = Job {
            services: self.services.clone(),
            environment: configured.iter().cloned().chain(described).collect(),
            prelude: setup.prelude.clone(),
            uses_cache: setup.uses_cache,
            network: settings.network,
            gate: settings.gates.attempt.clone(),
            limits: settings.limits,
            writable_root: settings.config.sandbox.read_only_root == Some(false),
            ..Job::default()
        };
        let gate = settings.gates.for_setup(self.languages);
        let setup_job = |steps: Vec<Step>, writable_root: bool| Job {
            steps,
            writable_root,
            network: settings.setup_network,
            gate: gate.clone(),
            limits: settings.limits.for_setup(),
            ..job.clone()
        };
        // One repository's set-up must not serve another.
        let repository = self.subject.request.source.path.to_string_lossy();
        let shared =
            (&repository, &configured, &setup.prelude, settings.setup_network, &gate, self.sandbox.has_overlay());

        let (mut layer, mut dependencies) = (Layer::of_image(&image.id), Level::NotNeeded);
        if !setup.dependencies.is_empty() {
            let mut job = setup_job([setup.dependencies, vec![drop_checkout(&setup.kept)]].concat(), true);
            job.gate = settings.gates.for_dependencies(self.languages);
            if !self.sandbox.has_overlay() {
                job.environment.push(("REPROFORGE_CACHE_IS_COPIED".into(), "1".into()));
            }
            let key = Cache::key(&(&shared, &layer, &job.steps, checkout.tree.key_of(&setup.manifests)));
            (layer, dependencies) = Box::pin(self.dependencies(key, &layer, job, &checkout)).await?;
        }

        let writes_root = !own_setup.is_empty() || !own_build.is_empty();
        let precompile = setup.precompile.as_deref().filter(|_| checkout.tree.bytes() > WORTH_PRECOMPILING_BYTES);
        let opening: Vec<Step> = [touch_all()].into_iter().chain(precompile.map(compile_all)).collect();
        let mut build_job = setup_job([own_setup, setup.build, own_build].concat(), writes_root);
        if writes_root {
            build_job.secrets = settings.granted.secrets_for_setup();
        } else if setup.only_binds && build_job.network == Network::Allowlist {
            build_job.network = Network::None;
        }
        let key = Cache::key(&(&shared, &layer, &opening, &build_job.steps, &checkout.key, describe));
        let is_sharable = setup.reads_no_file && !writes_root;
        let build = is_sharable.then(|| Cache::key(&(&shared, &layer, &setup.precompile, &build_job.steps)));
        let amended = |build: &String| self.footings.for_tree(build, &checkout.tree, setup.precompile.as_deref());
        let ((layer, own_code), sharable_build) = match build.as_ref().map(amended).transpose()?.flatten() {
            Some(layer) => ((layer, Level::Cached), None),
            None => {
                let anchors = precompile.filter(|_| setup.starts_from_any_tree && !writes_root);
                let anchors = anchors.and_then(|precompile| Anchors::of(self, image, precompile));
                let level = Storey { name: "build", key, base: &layer, job: build_job, opening, anchors };
                (self.level(level, &checkout).await?, build)
            }
        };
        let facts = SetupFacts { dependencies, checkout: own_code, as_of: vintage.day.filter(|_| setup.takes_date) };
        Ok(Bench { lab: self, checkout, layer, job, facts, vintage: vintage.clone(), sharable_build })
    }

    /// From this machine's cache, else from the Action's, else by installing them.
    async fn dependencies(
        &self,
        key: String,
        base: &Layer,
        mut job: Job,
        checkout: &Checkout,
    ) -> Result<(Layer, Level), Halt> {
        let (engine, options) = (self.sandbox.engine(), &self.subject.request.options);
        let fills = options.fills_cache;
        let shelf = Shelf::of(self, &key, &job);
        let is_here = !fills && cached_layer(engine, &key).await?.is_some();
        if let Some(shelf) = shelf.as_ref().filter(|_| !is_here)
            && let Some(layer) = shelf.take(base, &job).await?
        {
            engine.cache.keep_layer(&key, &layer).map_err(SandboxError::from)?;
            return Ok((layer, Level::Cached));
        }
        let is_a_fix = options.fix.is_some() && checkout.key != self.subject.checkout.key;
        let own_key = if fills {
            // The layer that has the usual key may be from a report's run.
            Cache::key(&(&key, fastrand::u64(..)))
        } else if !is_here && (options.foreign_code || is_a_fix) {
            // An install can run files that are not in the key, so what a fork or a fix makes serves no trusted tree.
            Cache::key(&(&key, "foreign"))
        } else {
            key.clone()
        };
        let shelf = fills.then(|| shelf.ok_or_else(Shelf::missing)).transpose()?;
        if fills {
            Shelf::watch(&mut job);
        }
        let level =
            Storey { name: "dependencies", key: own_key, base, job: job.clone(), opening: Vec::new(), anchors: None };
        let (layer, level) = self.level(level, checkout).await?;
        if let Some(shelf) = shelf {
            shelf.put(&layer, &job).await?;
        }
        Ok((layer, level))
    }

    async fn level(&self, level: Storey<'_>, checkout: &Checkout) -> Result<(Layer, Level), Halt> {
        let Storey { name, ref key, base, mut job, opening, anchors } = level;
        let (engine, use_cache) = (self.sandbox.engine(), !self.settings.no_cache && job.secrets.is_empty());
        let _turn = engine.cache.take_turn(key).await.map_err(SandboxError::from)?;
        if use_cache && let Some(layer) = cached_layer(engine, key).await? {
            return Ok((layer, Level::Cached));
        }
        let on_this_tree = format!("{key} {}", checkout.key);
        if let Some(problem) = self.home.failed_setups.given_up(&on_this_tree) {
            return Err(Halt::setup(problem));
        }
        let approach = match &anchors {
            Some(anchors) => anchors.approach(checkout).await?,
            None => None,
        };
        self.progress.stage(&format!("Setting up: {name}"));
        let scratch = self.home.archive.scratch()?;
        let (base, upload, opening) = match approach.zip(anchors.map(|anchors| anchors.precompile)) {
            Some((near, precompile)) => {
                (base.with_workspace_of(&near.layer), near.upload(checkout, &scratch)?, near.delta.steps(precompile))
            }
            None => (base.clone(), checkout.pack(&self.home.archive)?, opening),
        };
        job.steps.splice(0..0, opening);
        let growth = Growth { upload: Some(&upload), on_step: &|step| self.progress.detail(step.title()) };
        let (layer, ran) = self.sandbox.grow(&base, &job, growth).await?;
        self.recorder.commands(&self.recorder.label(name), &ran.steps)?;
        let layer = layer.ok_or_else(|| {
            let problem = with_refusals(failed_setup(&ran, job.network), &ran.traffic);
            self.home.failed_setups.note(on_this_tree, &problem);
            Halt::setup(problem)
        })?;
        if use_cache {
            engine.cache.keep_layer(key, &layer).map_err(SandboxError::from)?;
        }
        Ok((layer, Level::Ran))
    }
}

/// The set-ups of the run's languages, as one. With `guards`, a step is skipped where the image lacks its language.
pub(super) fn language_setup(
    settings: &Settings,
    needs: &Needs,
    checkout: &Checkout,
    vintage: &Vintage,
    guards: bool,
) -> Setup {
    let online = settings.setup_network != Network::None;
    let dating = Dating { day: vintage.day, reported: needs.versions.clone(), forced: vintage.forced.clone() };
    let request = SetupRequest {
        online,
        dating: if online { dating } else { Dating::default() },
        configured: settings.config.setup.is_some(),
        configured_build: settings.config.build.is_some(),
        has_report: needs.ledger.is_some(),
        installs: needs.installs.clone(),
    };
    let mut all = Setup { only_binds: true, starts_from_any_tree: true, reads_no_file: true, ..Setup::default() };
    for &language in &needs.languages {
        let setup = language.setup(&checkout.tree, &request);
        all.prelude += &format!("{}\n", setup.prelude);
        all.is_versioned_by_tags |= setup.is_versioned_by_tags;
        all.uses_cache |= setup.uses_cache;
        all.precompile = all.precompile.or(setup.precompile);
        all.starts_from_any_tree &= setup.starts_from_any_tree;
        all.reads_no_file &= setup.reads_no_file;
        if !request.configured {
            let guarded = |step: Step| if guards { only_where_installed(language, step) } else { step };
            all.dependencies.extend(setup.dependencies.into_iter().map(guarded));
            all.build.extend(setup.build.into_iter().map(guarded));
            all.imports.extend(setup.imports.into_iter().map(guarded));
            all.takes_date |= setup.takes_date;
            all.only_binds &= setup.only_binds;
            all.manifests.extend(setup.manifests);
            all.kept.extend(setup.kept);
        }
    }
    all
}

/// The languages' and the configuration's steps, in the order in which they would run. A script of ours is named, not shown.
pub fn planned_setup(subject: &Subject, needs: &Needs) -> Vec<String> {
    let (vintage, config) = (Vintage { day: needs.as_of, ..Vintage::default() }, &subject.settings.config);
    let setup = language_setup(&subject.settings, needs, &subject.checkout, &vintage, false);
    let steps = [setup.dependencies, steps_of(&config.setup), setup.build, steps_of(&config.build)].concat();
    steps.iter().map(|step| if step.line.contains('\n') { step.title() } else { &step.line }.into()).collect()
}

fn steps_of(commands: &Option<Commands>) -> Vec<Step> {
    commands.iter().flat_map(|given| given.0.clone()).collect()
}

/// The image that was named for a mixed project need not have all of its languages.
fn only_where_installed(language: &dyn Language, step: Step) -> Step {
    let probe = language.tools().versions.first().map_or("true", |(_, line)| line);
    let line = format!("({probe}) >/dev/null 2>&1 || exit 0\n{}", step.line);
    Step { purpose: Some(step.title().into()), line, ..step }
}

/// Leaves only the `kept` folders, so that level one can serve any tree.
fn drop_checkout(kept: &[String]) -> Step {
    let spare: String = kept.iter().map(|name| format!("-type d -name {} -prune -o ", quote(name))).collect();
    let outside: String = kept.iter().map(|name| format!("! -path {} ", quote(&format!("*/{name}/*")))).collect();
    let files = format!("find . {spare}! -type d -exec rm -f {{}} +");
    Step::new(format!(
        "{files} && find . -mindepth 1 -depth -type d {outside}-empty -delete && printf . >>{ROOT_UNTOUCHED}"
    ))
    .purpose("keep only the dependencies")
}

/// Builds trust file times, so the checkout must be newer than all that level one built. The time is the engine's own,
/// and the same for every file.
fn touch_all() -> Step {
    let spare: String =
        of_all(|one| one.installed_in_checkout).map(|name| format!("-name {name} -prune -o ")).collect();
    Step::new(format!(": >/tmp/now; find . {spare}-type f -exec touch -r /tmp/now {{}} +"))
        .purpose("give the checkout fresh file times")
}
