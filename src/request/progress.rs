//! How a run tells its watcher what it is doing. The texts may hold a stranger's words.

pub trait Progress: Sync {
    /// A new stage has begun.
    fn stage(&self, title: &str);

    /// How the current stage is going. It replaces the last detail, and may come many times a second.
    fn detail(&self, text: &str);
}
