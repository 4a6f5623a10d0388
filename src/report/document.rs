//! `report.md`.

use super::Report;
use super::markdown::{cell_code, code, fence, text};
use super::outline::{Element, Line, Span, outline};

const MAX_BLOCK: usize = 20_000;

pub fn document(report: &Report) -> String {
    let mut parts = vec![format!("# ReproForge: {}", report.status.name())];
    for section in outline(report) {
        let blocks: Vec<String> = section.blocks.iter().filter_map(block).collect();
        parts.extend((!section.title.is_empty() && !blocks.is_empty()).then(|| format!("## {}", section.title)));
        parts.extend(blocks);
    }
    parts.join("\n\n") + "\n"
}

fn block(block: &Element) -> Option<String> {
    let lines = match block {
        Element::Paragraph(spans) => vec![line(spans, code)],
        Element::List(items) => items.iter().map(|item| format!("- {}", line(item, code))).collect(),
        Element::Code { language, text } => vec![fence(language, text, MAX_BLOCK)],
        Element::Table { header, rows } => {
            let cells = |row: &Vec<Line>| row.iter().map(|cell| format!(" {} |", line(cell, cell_code))).collect();
            let titles = header.iter().map(|title| format!(" {title} |")).collect::<String>().replace("  ", " ");
            let all = [titles, "---|".repeat(header.len())].into_iter().chain(rows.iter().map(cells));
            all.map(|row| format!("|{row}")).collect()
        }
        Element::Strip { .. } | Element::History(_) | Element::Difference { .. } => return None,
    };
    Some(lines.join("\n"))
}

fn line(spans: &[Span], code: fn(&str) -> String) -> String {
    let span = |span: &Span| match span {
        Span::Words(words) => words.clone(),
        Span::Label(label) => format!("**{label}**"),
        Span::Text(anyones) => text(anyones),
        Span::Code(anyones) | Span::Link(anyones, _) => code(anyones),
    };
    spans.iter().map(span).collect()
}
