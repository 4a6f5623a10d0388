//! Ctrl-C and its kin.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Notify;

use crate::prepare::Home;
use crate::request::RunError;
use crate::sandbox::Engine;

/// Longer than a commit that is in flight may take. An engine that has stalled gets no more.
const RELEASE_LIMIT: Duration = Duration::from_secs(300);

/// One set for the process, so that a signal that comes between two pieces of work stops the second.
static LISTENERS: Mutex<Option<Vec<(SignalKind, Signal)>>> = Mutex::new(None);

tokio::task_local! {
    static CANCELLED: Arc<Notify>;
}

/// Does to one job what Ctrl-C does to the process.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Notify>);

impl Cancel {
    pub async fn over<T>(&self, job: impl Future<Output = T>) -> T {
        CANCELLED.scope(self.0.clone(), job).await
    }

    pub fn now(&self) {
        self.0.notify_one();
    }
}

async fn cancelled() -> RunError {
    match CANCELLED.try_with(Arc::clone) {
        Ok(cancelled) => cancelled.notified().await,
        Err(_) => std::future::pending().await,
    }
    RunError::Interrupted { signal: SignalKind::interrupt().as_raw_value() as u8 }
}

/// Drops `work` when a signal asks the process to end, so that the caller can clean up.
pub fn interruptible<T>(work: impl Future<Output = T>) -> impl Future<Output = Result<T, RunError>> {
    // Otherwise each caller's frame would hold copies of a whole run's state.
    let work = Box::pin(work);
    async {
        tokio::select! {
            biased;
            error = poll_fn(next_signal) => Err(error),
            error = cancelled() => Err(error),
            done = work => Ok(done),
        }
    }
}

fn next_signal(context: &mut Context) -> Poll<RunError> {
    let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
    if listeners.is_none() {
        let hangup = (!ignores_hangup()).then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup);
        match kinds.map(|kind| Ok((kind, signal(kind)?))).collect() {
            Ok(all) => *listeners = Some(all),
            Err(error) => return Poll::Ready(RunError::Signals(error)),
        }
    }
    let mut listeners = listeners.iter_mut().flatten();
    let heard = listeners.find_map(|(kind, listener)| listener.poll_recv(context).is_ready().then_some(*kind));
    heard.map_or(Poll::Pending, |kind| Poll::Ready(RunError::Interrupted { signal: kind.as_raw_value() as u8 }))
}

/// As under `nohup`, whose run must outlive its terminal.
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 == 1)
}

/// Removes what a run has on the engine. That outlasts a first signal, and a second gives it up.
pub async fn release(engine: &Engine, was_interrupted: bool) -> Result<(), RunError> {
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

/// Empties the cache if it ends with this process, since no later run would remove its layers from the engine.
pub async fn clear_transient_cache() {
    let Some(home) = Home::open().ok().filter(Home::has_transient_cache) else { return };
    let cleared = tokio::time::timeout(RELEASE_LIMIT, async { home.engine().await?.clean().await }).await;
    if !matches!(cleared, Ok(Ok(_))) {
        tracing::warn!("the set-up's layers stay on the engine for three days");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_signal_between_two_pieces_of_work_stops_the_second() {
        interruptible(async {}).await.unwrap();
        let mut witness = signal(SignalKind::terminate()).unwrap();
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TERM).unwrap();
        witness.recv().await;
        assert!(matches!(interruptible(async {}).await, Err(RunError::Interrupted { signal: 15 })));
        interruptible(async {}).await.unwrap();
    }
}
