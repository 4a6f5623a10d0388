//! A sweep as people read it.

use super::{Row, Shard, Sweep};
use crate::report::history::short;
use crate::report::markdown::{cell_code, code, text};
use crate::verdict::Status;

const HEADINGS: [&str; 8] = [
    "Came back",
    "Still reproduces",
    "Already fixed",
    "Needs information",
    "Not reproduced",
    "Unclear",
    "Could not run",
    "Withheld",
];

fn heading(row: &Row) -> &'static str {
    let [back, present, fixed, unasked, absent, unclear, failed, withheld] = HEADINGS;
    match row.status {
        _ if row.came_back || row.was_closed => back,
        Some(Status::Reproduced | Status::Flaky | Status::ProbablyReproduced) => present,
        Some(Status::AlreadyFixed) => fixed,
        Some(Status::InsufficientInformation) => unasked,
        Some(Status::NotReproduced) => absent,
        Some(Status::Inconclusive | Status::InvalidReport) => unclear,
        Some(Status::SetupFailure | Status::InfrastructureFailure) => failed,
        None => withheld,
    }
}

impl Sweep {
    /// The rows under their headings, without the headings that have none.
    pub fn sections(&self) -> Vec<(&'static str, Vec<&Row>)> {
        let rows = |name| self.reports.iter().filter(|row| heading(row) == name).collect::<Vec<_>>();
        HEADINGS.into_iter().map(|name| (name, rows(name))).filter(|(_, rows)| !rows.is_empty()).collect()
    }

    pub fn duplicate_rows(&self) -> Vec<Vec<&Row>> {
        let row = |id: &String| self.reports.iter().find(|row| row.id == *id);
        self.duplicates.iter().map(|group| group.iter().filter_map(row).collect()).collect()
    }

    /// What was swept, and what the table lacks. Plain sentences.
    pub fn overview(&self) -> Vec<String> {
        let total = self.reports.iter().filter(|row| !row.was_closed).count() + self.pending.len();
        let plural = if total == 1 { "" } else { "s" };
        let what = match &self.label {
            Some(label) => format!("{total} open issue{plural} with the label {label}"),
            None => format!("{total} report{plural}"),
        };
        let at = self.revision.as_ref().map(|commit| format!(" at {}", short(commit))).unwrap_or_default();
        let part = self.shard.map(|Shard { index, count }| format!(" (shard {index} of {count})")).unwrap_or_default();
        let mut lines = vec![format!("{}{at}: {what}{part}.", self.project)];
        let skipped = self.reports.iter().filter(|row| row.skipped).count();
        if skipped > 0 {
            lines.push(format!("Skipped as unchanged, with the earlier result shown: {skipped}."));
        }
        let closed = self.reports.iter().filter(|row| row.closed).count();
        lines.extend((closed > 0).then(|| format!("Closed as fixed: {closed}.")));
        if self.watched > 0 {
            lines.push(format!("Closed issues that were run again, and whose bug did not show: {}.", self.watched));
        }
        if !self.pending.is_empty() {
            lines.push(format!("Not run yet: {}. The same sweep, started again, goes on.", self.pending.len()));
        }
        if !self.missing_shards.is_empty() {
            let shards: Vec<String> = self.missing_shards.iter().map(u32::to_string).collect();
            lines.push(format!("Incomplete, since these shards gave no result: {}.", shards.join(", ")));
        }
        lines.extend(self.notes.iter().cloned());
        lines
    }

    /// `sweep.md`. A page that does not lie beside the bundles has no use for links to them.
    pub fn markdown(&self, beside_bundles: bool) -> String {
        let mut blocks = vec!["# ReproForge sweep".to_owned()];
        blocks.extend(self.overview().iter().map(|line| text(line)));
        for (heading, rows) in self.sections() {
            let line = |row: &&Row| {
                let detail = if row.detail.is_empty() { String::new() } else { cell_code(&row.detail) };
                let detail = row.standing().map_or(detail.clone(), |words| format!("{detail} {}", text(&words)));
                let (title, evidence) = (text(&row.title), evidence(row, beside_bundles));
                format!("\n| {} | {title} | {} | {detail} | {evidence} |", name(row), row.status_name())
            };
            let head = "| Report | Title | Status | Detail | Evidence |\n|---|---|---|---|---|";
            blocks.push(format!(
                "## {heading} ({})\n\n{head}{}",
                rows.len(),
                rows.iter().map(line).collect::<String>()
            ));
        }
        if !self.duplicates.is_empty() {
            let line = |group: &Vec<&Row>| {
                let signs: [fn(&Row) -> Option<&str>; 3] = [
                    |row| row.fingerprint.as_deref(),
                    |row| row.site.as_deref(),
                    |row| row.fixed_by.as_deref().or(row.first_bad.as_deref()).map(short),
                ];
                let shared = signs.into_iter().find_map(|sign| {
                    sign(group.first()?).filter(|&first| group.iter().skip(1).any(|row| sign(row) == Some(first)))
                });
                let names: Vec<String> = group.iter().map(|row| name(row)).collect();
                format!("- {} share {}", names.join(", "), code(shared.unwrap_or_default()))
            };
            let lines: Vec<String> = self.duplicate_rows().iter().map(line).collect();
            blocks.push(format!("## Likely duplicates ({})\n\n{}", lines.len(), lines.join("\n")));
        }
        blocks.join("\n\n") + "\n"
    }
}

fn name(row: &Row) -> String {
    match &row.url {
        Some(url) if row.id.parse::<u64>().is_ok() => link(&row.name(), url),
        _ => cell_code(&row.id),
    }
}

fn evidence(row: &Row, beside_bundles: bool) -> String {
    match (&row.bundle, &row.artifact_url) {
        (Some(bundle), _) if beside_bundles => link("report", &format!("{bundle}/report.md")),
        (_, Some(url)) => link("artifact", url),
        _ => String::new(),
    }
}

/// `label` is ours. No character of `target` can end the link or the cell.
fn link(label: &str, target: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~:/%".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    format!("[{label}]({})", target.bytes().map(escape).collect::<String>())
}
