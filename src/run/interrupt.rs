//! Ctrl-C and its kin.

use tokio::signal::unix::{SignalKind, signal};

use super::RunError;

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
