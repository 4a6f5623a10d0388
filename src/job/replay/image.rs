//! Finds the image that a bundle or a kit was recorded in.

use crate::config::ImageName;
use crate::job::interrupt::release;
use crate::prepare::Home;
use crate::request::{Progress, Replay, RunError, RunOptions};
use crate::sandbox::NamedBy;

/// The options, with the recorded image and seed where they name none.
pub async fn as_recorded(
    replay: &Replay,
    mut options: RunOptions,
    progress: &dyn Progress,
) -> Result<RunOptions, RunError> {
    // An engine that does not answer is for the run to report.
    if let (None, Some(pin)) = (&options.image, replay.recipe.expect.image.as_deref())
        && let Ok(engine) = Home::open()?.engine().await
    {
        let recorded = replay.recipe.recorded.as_ref().and_then(|recorded| recorded.image.as_ref());
        let dockerfile = replay.recipe.preparation.as_ref().and_then(|preparation| preparation.dockerfile.as_deref());
        let name = recorded.map_or(pin.split('@').next(), |image| Some(image.name.as_str()));
        let name = name.filter(|name| !name.starts_with("sha256:") && Some(*name) != dockerfile);
        let id = recorded.filter(|image| image.digest.as_deref() == Some(pin)).map_or(pin, |image| &image.id);

        let mut candidates = name.into_iter().chain([pin, id]).filter_map(|name| name.parse::<ImageName>().ok());
        while let (None, Some(candidate)) = (&options.image, candidates.next()) {
            let local = engine.local_image(&candidate.0).await.ok().flatten();
            options.image =
                local.filter(|image| replay.is_recorded(&image.id, image.digest.as_deref())).map(|_| candidate);
        }
        if let Some(digest) = pin.parse::<ImageName>().ok().filter(|_| options.image.is_none() && pin.contains('@')) {
            options.image =
                engine.image(pin, NamedBy::Stranger, &|text| progress.detail(text)).await.ok().map(|_| digest);
        }
        options.image = options.image.or_else(|| name?.parse().ok());
        options.image_is_recorded = true;
        release(&engine, false).await?;
    }
    Ok(RunOptions { seed: options.seed.or(replay.recipe.seed), ..options })
}
