//! `check`: the hashes and the lint of a bundle, a kit or a text.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use console::{Color, style};
use serde::Serialize;

use super::{CliError, terminal};
use crate::bundle::Opened;
use crate::check::{Checked, Remark, check, check_text};
use crate::config::ImageName;
use crate::harness;
use crate::job::agents::{self, Review};
use crate::report::one_line;
use crate::request::read_text;

const MAX_TEXT_BYTES: usize = 16 << 20;

#[derive(Args)]
pub struct Check {
    /// A bundle or a kit, as a folder or a zip, or a text such as a pull request's; - reads a text from stdin
    path: PathBuf,
    /// Print the faults and the warnings as JSON
    #[arg(long)]
    json: bool,
    /// Also ask this coding agent what a bundle or a kit lacks. Its answer changes no status
    #[arg(long, value_name = "ID", value_parser = harness::usable_id)]
    review: Option<String>,
    /// The image that holds the agent [default: this folder's `harness.image`, else its `sandbox.image`]
    #[arg(long, visible_alias = "image", value_name = "IMAGE", requires = "review")]
    harness_image: Option<ImageName>,
}

#[derive(Serialize)]
struct Reviewed<'a> {
    #[serde(flatten)]
    checked: &'a Checked,
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<Review>,
}

impl Check {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let checked = if Opened::is_container(&self.path) {
            check(&Opened::open(&self.path)?)?
        } else {
            let path = if self.path == Path::new("-") { Path::new("/dev/stdin") } else { &self.path };
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            check_text(&name, &read_text(path, "`check`", MAX_TEXT_BYTES)?)
        };
        let review = match &self.review {
            Some(id) => Some(agents::review(id, self.harness_image, &Opened::open(&self.path)?).await?),
            None => None,
        };
        if self.json {
            terminal::print_json(&Reviewed { checked: &checked, review });
        } else {
            terminal::print(&(in_words(&checked) + &review.as_ref().map(review_in_words).unwrap_or_default()));
        }
        Ok(ExitCode::from(u8::from(!checked.ok)))
    }
}

fn review_in_words(Review { harness, answer, problem }: &Review) -> String {
    if let Some(problem) = problem {
        return format!("\n\nNo review: {}", one_line(&format!("{} {}", problem.message, problem.next_step), 600));
    }
    let lines = answer.iter().flat_map(|answer| answer.lines()).map(|line| format!("\n| {}", one_line(line, 1000)));
    format!("\n\nThe review by {harness}, which is unchecked and changes no status:{}", lines.collect::<String>())
}

fn in_words(checked: &Checked) -> String {
    let row = |weight: &str, colour: Color, remark: &Remark| {
        let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
        let (file, message) = (one_line(&remark.file, 300), one_line(&remark.message, 400));
        format!("{:8} {file}{line}: {message}\n", style(weight).fg(colour))
    };
    let faults = checked.faults.iter().map(|fault| row("fault", Color::Red, fault));
    let warnings = checked.warnings.iter().map(|warning| row("warning", Color::Yellow, warning));
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut totals = vec![counted(checked.faults.len(), "fault"), counted(checked.warnings.len(), "warning")];
    totals.extend(checked.verified_files.map(|count| format!("{} as in SHA256SUMS", counted(count, "file"))));
    let verdict = if checked.ok { style("passed").green() } else { style("failed").red() };
    faults.chain(warnings).collect::<String>() + &format!("{}: {}", verdict.bold(), totals.join(", "))
}
