//! A comparison for the terminal and for a workflow's summary.

use super::compare::PLACES;
use super::{Comparison, Presence, RunSighting};
use crate::report::{markdown, one_line};

const MAX_CELL_CHARS: usize = 48;
const MAX_DIFFERENCES: usize = 40;

/// Rows of plain text, of which the first is the heading.
type Grid = Vec<Vec<String>>;

impl Comparison {
    pub fn in_text(&self) -> String {
        let mut parts = vec![in_columns(&self.results(None))];
        parts.extend(self.environments().map(|grid| in_columns(&grid)));
        let notes = self.notes.iter().map(|note| format!("\nNote:   {}", one_line(note, 400)));
        parts.push(format!("Seen:   {}\nAction: {}{}", self.seen, self.action, notes.collect::<String>()));
        parts.join("\n\n")
    }

    /// `head` is a run at another commit, which is shown and not compared.
    pub fn in_markdown(&self, head: Option<&RunSighting>) -> String {
        let mut parts = vec![in_pipes(&self.results(head)), format!("**{}.** {}.", self.seen, self.action)];
        let notes: Vec<String> = self.notes.iter().map(|note| format!("- {}", markdown::text(note))).collect();
        parts.extend((!notes.is_empty()).then(|| notes.join("\n")));
        parts.extend(self.environments().map(|grid| in_pipes(&grid)));
        parts.join("\n\n")
    }

    fn results(&self, head: Option<&RunSighting>) -> Grid {
        let mut columns =
            vec![["", "Result", "Failure", "Fingerprint", "Exit code", "Commit", "Run"].map(String::from)];
        for place in PLACES {
            columns.extend(self.runs.iter().filter(|run| run.place == place).map(|run| cells(place.title(), run)));
            if self.missing.contains(&place) {
                columns.push([place.title(), "missing", "", "", "", "", ""].map(String::from));
            }
        }
        columns.extend(head.map(|run| cells("Branch's head", run)));
        (0..columns[0].len()).map(|row| columns.iter().map(|column| column[row].clone()).collect()).collect()
    }

    fn environments(&self) -> Option<Grid> {
        let titles = ["Differences"].into_iter().chain(self.runs.iter().map(|run| run.place.title()));
        let mut grid = vec![titles.map(String::from).collect()];
        for difference in self.differences.iter().take(MAX_DIFFERENCES) {
            let values = difference.values.iter().map(|value| value.clone().unwrap_or_else(|| "not recorded".into()));
            grid.push([difference.name.clone()].into_iter().chain(values).collect());
        }
        let more = self.differences.len().saturating_sub(MAX_DIFFERENCES);
        grid.extend((more > 0).then(|| vec![format!("and {more} more")]));
        (grid.len() > 1).then_some(grid)
    }
}

fn cells(title: &str, run: &RunSighting) -> [String; 7] {
    let result = match run.result {
        Presence::Present => "fails",
        Presence::Different => "fails differently",
        Presence::Absent => "absent",
        Presence::Unknown => "could not tell",
    };
    [
        title.into(),
        result.into(),
        run.failure.as_ref().map(|sign| sign.headline.clone()).unwrap_or_default(),
        run.failure.as_ref().and_then(|sign| sign.fingerprint.clone()).unwrap_or_default(),
        run.exit_code.map(|code| code.to_string()).unwrap_or_default(),
        run.revision.as_ref().map_or("none".into(), |commit| commit.chars().take(12).collect()),
        run.name.clone(),
    ]
}

fn in_columns(grid: &Grid) -> String {
    let grid: Grid = grid.iter().map(|row| row.iter().map(|cell| one_line(cell, MAX_CELL_CHARS)).collect()).collect();
    let width = |column: usize| grid.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let line = |row: &Vec<String>| {
        let padded = row.iter().enumerate().map(|(at, cell)| format!("{cell:wide$}  ", wide = width(at).unwrap_or(0)));
        padded.collect::<String>().trim_end().to_owned()
    };
    grid.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A Markdown table of anyone's text.
pub(super) fn in_pipes(grid: &[Vec<String>]) -> String {
    let line = |row: &Vec<String>| {
        format!("|{}", row.iter().map(|cell| format!(" {} |", markdown::text(cell))).collect::<String>())
    };
    let mut lines: Vec<String> = grid.iter().map(line).collect();
    lines.insert(1, format!("|{}", "---|".repeat(grid[0].len())));
    lines.join("\n")
}
