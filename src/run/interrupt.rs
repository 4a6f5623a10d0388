//! Ctrl-C and its kin.

use std::pin::pin;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use super::RunError;
use crate::sandbox::Engine;

/// Longer than a commit that is in flight may take. An engine that has stalled gets no more.
const RELEASE_LIMIT: Duration = Duration::from_secs(300);

/// Drops `work` when a signal asks the process to end, so that the caller can clean up.
pub async fn interruptible<T>(work: impl Future<Output = T>) -> Result<T, RunError> {
    let listen = |kind| signal(kind).map_err(RunError::Signals);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    tokio::select! {
        biased;
        _ = interrupt.recv() => Err(RunError::Interrupted { signal: 2 }),
        _ = terminate.recv() => Err(RunError::Interrupted { signal: 15 }),
        done = work => Ok(done),
    }
}

/// Removes what a run has on the engine. That outlasts a first signal, and a second gives it up.
pub(super) async fn release(engine: &Engine, was_interrupted: bool) -> Result<(), RunError> {
    let mut releasing = pin!(tokio::time::timeout(RELEASE_LIMIT, engine.release()));
    let (released, interrupted) = match interruptible(&mut releasing).await {
        Err(first) if !was_interrupted => (interruptible(releasing).await, Err(first)),
        released => (released, Ok(())),
    };
    let cause = match released {
        Ok(Ok(Ok(_))) => return interrupted,
        Ok(Ok(Err(error))) => error.to_string(),
        _ => "The clean-up was not finished.".into(),
    };
    tracing::warn!("{cause} A later run, or `reproforge clean`, removes what is left.");
    interrupted
}
