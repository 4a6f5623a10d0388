//! Starts containers ahead of the jobs that are expected, since a start takes longer than many an attempt.
//!
//! A spare has been sent nothing, so it is as fresh as a new one, and it serves one job. One that is never taken ends
//! with its input, and goes with the run's sweep.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio_util::task::AbortOnDropHandle;

use super::berth::{Berth, Harbour, Purpose};
use super::{Job, Layer, Limits, SandboxError};
use crate::config::Network;

const MOST_SPARES: usize = 3;

#[derive(Default)]
pub(super) struct Spares(Mutex<Option<Expected>>);

struct Expected {
    shape: Shape,
    to_come: usize,
    starting: VecDeque<AbortOnDropHandle<Result<Berth, SandboxError>>>,
}

/// All that is settled when a container starts. The rest of a job is in its script.
#[derive(Clone, PartialEq)]
struct Shape {
    layer: Layer,
    limits: Limits,
    writable_root: bool,
    uses_cache: bool,
    collect: bool,
}

impl Shape {
    /// `None` for a job that has more than the one container.
    fn of(layer: &Layer, job: &Job) -> Option<Self> {
        let Job { limits, writable_root, uses_cache, collect, .. } = *job;
        let is_alone = job.network == Network::None && job.services.is_empty();
        is_alone.then(|| Self { layer: layer.amended(String::new()), limits, writable_root, uses_cache, collect })
    }

    async fn start(self, harbour: Harbour) -> Result<Berth, SandboxError> {
        let Self { layer, limits, writable_root, uses_cache, collect } = self;
        let job = Job { limits, writable_root, uses_cache, collect, network: Network::None, ..Job::default() };
        harbour.berth(&layer, &job, Purpose::Run).await
    }
}

impl Spares {
    /// Takes the place of what was expected before.
    pub fn expect(&self, layer: &Layer, job: &Job, to_come: usize) {
        let mut expected = self.lock();
        *expected = Shape::of(layer, job).map(|shape| {
            let starting = expected.take().filter(|before| before.shape == shape).map(|before| before.starting);
            Expected { shape, to_come, starting: starting.unwrap_or_default() }
        });
    }

    /// A spare or a new container. Further spares start only after it, so that they do not hold it up.
    pub async fn berth(&self, harbour: &Harbour, layer: &Layer, job: &Job) -> Result<Berth, SandboxError> {
        let shape = Shape::of(layer, job);
        let is_like_it = |expected: &&mut Expected| Some(&expected.shape) == shape.as_ref();
        let spare = self.lock().as_mut().filter(is_like_it).and_then(|expected| {
            expected.to_come = expected.to_come.saturating_sub(1);
            expected.starting.pop_front()
        });
        let berth = match spare {
            Some(spare) => spare.await.map_err(|error| SandboxError::Start(error.to_string()))??,
            None => harbour.berth(layer, job, Purpose::Run).await?,
        };
        if let Some(Expected { shape, to_come, starting }) = self.lock().as_mut().filter(is_like_it) {
            let start = |_| AbortOnDropHandle::new(tokio::spawn(shape.clone().start(harbour.clone())));
            starting.extend((starting.len()..MOST_SPARES.min(*to_come)).map(start));
        }
        Ok(berth)
    }

    fn lock(&self) -> MutexGuard<'_, Option<Expected>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
