//! The seeds of attempts. Each draws its own, as the runtime would, so that a bug that depends on one is seen at its
//! true rate. It is recorded, so that the attempt can be run again.

use std::collections::BTreeMap;

use super::lab::Lab;
use crate::language::LANGUAGES;

/// A variable's name, and its value.
pub type Seeds = BTreeMap<String, String>;

/// The seeds that are the same in every attempt: from the image, the configuration, grants and `--seed`.
pub fn fixed_seeds(lab: &Lab) -> Seeds {
    let image = lab.image.defaults.variables.iter().cloned();
    let configured = lab.settings.config.environment.iter().map(|(name, value)| (name.0.clone(), value.clone()));
    let granted = lab.settings.granted.environment.iter().cloned();
    let mut seeds: Seeds = image.chain(configured).chain(granted).filter(|(name, _)| is_seed(name)).collect();
    seeds.retain(|_, value| !["", "random"].contains(&value.as_str()));
    if let Some(seed) = lab.settings.seed {
        seeds.extend(seed_variables(lab).map(|name| (name.into(), seed.to_string())));
    }
    seeds
}

/// The seeds of one more attempt.
pub fn draw_seeds(lab: &Lab) -> Seeds {
    let fixed = fixed_seeds(lab);
    // To Python, 0 is no seed but a switch.
    let seed = |name| fixed.get(name).cloned().unwrap_or_else(|| fastrand::u32(1..).to_string());
    seed_variables(lab).map(|name| (name.into(), seed(name))).collect()
}

/// Says so when the attempts did not vary as real runs do.
pub fn seed_note(lab: &Lab) -> Option<String> {
    let fixed = fixed_seeds(lab);
    let set: Vec<String> =
        seed_variables(lab).filter_map(|name| Some(format!("{name}={}", fixed.get(name)?))).collect();
    match set.is_empty() {
        false => Some(format!("Every attempt ran with {}, so the result holds for that seed alone.", set.join(" "))),
        true => lab.settings.seed.map(|_| "--seed had no effect, since this language takes no seed.".into()),
    }
}

/// Where no project was detected, a command may start any language.
pub fn seed_variables(lab: &Lab) -> impl Iterator<Item = &'static str> {
    let languages = if lab.languages.is_empty() { LANGUAGES } else { lab.languages };
    languages.iter().filter_map(|language| language.seed_variable())
}

fn is_seed(name: &str) -> bool {
    name == "SEED" || name.ends_with("_SEED") || LANGUAGES.iter().any(|one| one.seed_variable() == Some(name))
}
