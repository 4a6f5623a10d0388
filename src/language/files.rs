//! A read-only view of a checkout, so that this layer needs no I/O of its own.

pub trait Files: Sync {
    /// Every file's path from the root, with `/` between its parts, sorted.
    fn paths(&self) -> &[String];

    /// A file's text, without a byte-order mark. `None` for a missing file, a link or a very large file.
    fn read(&self, path: &str) -> Option<String>;

    fn has(&self, path: &str) -> bool {
        self.paths().binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }
}

#[derive(Debug, Default)]
pub struct MemoryFiles {
    paths: Vec<String>,
    texts: std::collections::BTreeMap<String, String>,
}

impl MemoryFiles {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let texts: std::collections::BTreeMap<String, String> =
            files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        Self { paths: texts.keys().cloned().collect(), texts }
    }
}

impl Files for MemoryFiles {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        self.texts.get(path).cloned()
    }
}
