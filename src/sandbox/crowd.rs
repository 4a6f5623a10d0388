//! Knows whether a container had the CPU to itself, and can see to it that one does. It spans all runs of the process.

use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::RwLock;

pub(super) static CROWD: Crowd = Crowd::new();

pub(super) struct Crowd {
    floor: RwLock<()>,
    came: AtomicUsize,
    left: AtomicUsize,
}

/// Counts work that was cancelled as well.
struct Leaving<'a>(&'a AtomicUsize);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }
}

impl Crowd {
    const fn new() -> Self {
        Self { floor: RwLock::const_new(()), came: AtomicUsize::new(0), left: AtomicUsize::new(0) }
    }

    /// Also says whether other work went on at any time during it.
    pub async fn join<T>(&self, work: impl Future<Output = T>) -> (T, bool) {
        let _shared = self.floor.read().await;
        let (left_before, _leaving) = (self.left.load(Ordering::SeqCst), Leaving(&self.left));
        self.came.fetch_add(1, Ordering::SeqCst);
        let done = work.await;
        (done, self.came.load(Ordering::SeqCst) > left_before + 1)
    }

    /// Waits for all other work to end, and lets none begin.
    pub async fn alone<T>(&self, work: impl Future<Output = T>) -> T {
        let _sole = self.floor.write().await;
        work.await
    }
}

#[cfg(test)]
mod tests {
    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn work_is_crowded_when_other_work_overlaps_it() {
        let crowd = Crowd::new();
        assert!(!crowd.join(yield_now()).await.1);
        let (long, short) = tokio::join!(crowd.join(yield_now()), crowd.join(async {}));
        assert!(long.1 && short.1);

        let present = async {
            yield_now().await;
            crowd.came.load(Ordering::SeqCst) - crowd.left.load(Ordering::SeqCst)
        };
        let (before, present, after) =
            tokio::join!(crowd.join(yield_now()), crowd.alone(present), crowd.join(yield_now()));
        assert_eq!((before.1, present, after.1), (false, 0, false));
    }
}
