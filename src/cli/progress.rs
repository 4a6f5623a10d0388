//! Progress on stderr: one live line on a terminal, else a line for each stage.

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::report::one_line;
use crate::request::Progress;

pub struct TerminalProgress(ProgressBar);

impl TerminalProgress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix:.bold} {wide_msg:.dim}")
            .expect("a valid template");
        let bar = ProgressBar::new_spinner().with_style(style);
        bar.enable_steady_tick(Duration::from_millis(100));
        Self(bar)
    }
}

impl Progress for TerminalProgress {
    fn stage(&self, title: &str) {
        let title = one_line(title, 80);
        if self.0.is_hidden() {
            let _ = writeln!(std::io::stderr(), "{title}");
        }
        self.0.set_prefix(title);
        self.0.set_message("");
    }

    fn detail(&self, text: &str) {
        let text = one_line(text, 200);
        self.0.suspend(|| tracing::info!("{text}"));
        self.0.set_message(text);
    }
}

impl Drop for TerminalProgress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
