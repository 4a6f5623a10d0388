//! A probe made of an ordinary run under a language's driver, in which every cell echoes.

use super::{Channel, Effect, Form, Probe};
use crate::language::notation::prints;
use crate::language::{Cell, Execution, Snippet};
use crate::verdict::{Observation, Witness};

pub fn echoing(snippet: &Snippet) -> Snippet {
    let cells = snippet.cells.iter().map(|cell| Cell { code: cell.code.clone(), echo: !cell.code.trim().is_empty() });
    Snippet { cells: cells.collect(), ..snippet.clone() }
}

/// A cell that was opened has an echo, if only an empty one.
pub fn read(snippet: &Snippet, execution: &Execution, seen: Observation) -> Probe {
    let mut steps = vec![Effect::default(); snippet.cells.len()];
    let Some(last) = snippet.cells.iter().rposition(|cell| !cell.code.trim().is_empty()) else {
        return Probe { steps, repairs: Vec::new() };
    };
    let opened = seen.echoes.keys().copied().rfind(|&index| index <= last);
    let stopped = opened.unwrap_or(last);
    let never_started = execution.run.is_empty() || (opened.is_none() && seen.obstacle.is_some());
    let is_whole = seen.witness == Witness::Driver { reached_end: true } && seen.failures.is_empty();
    let mut outside = seen.stdout.as_str();
    let mut stdout = String::new();
    for (index, (step, cell)) in steps.iter_mut().zip(&snippet.cells).enumerate() {
        step.ran = !never_started && (index <= stopped || is_whole);
        step.obstacle = seen.obstacle.clone().filter(|_| never_started || index == stopped);
        let Some(text) = seen.echoes.get(&index).filter(|text| !text.is_empty()) else { continue };
        step.results.push(Form { text: text.clone(), is_printed: prints(&cell.code), ..Form::default() });
        if let Some((before, after)) = outside.split_once(text.as_str()) {
            stdout += before;
            outside = after;
        }
    }
    steps[stopped].ran = !execution.run.is_empty();
    steps[stopped].failures = seen.failures;
    if steps[stopped].ran {
        steps[stopped].results.extend(output_forms(&(stdout + outside), &seen.stderr));
    }
    steps[last].failures.extend(seen.type_errors);
    Probe { steps, repairs: Vec::new() }
}

/// What was printed outside all cells.
pub fn output_forms(stdout: &str, stderr: &str) -> Vec<Form> {
    let form = |text: &str| Form { text: text.into(), channel: Channel::Output, is_printed: true, cell: None };
    [stdout, stderr].into_iter().filter(|text| !text.trim().is_empty()).map(form).collect()
}

impl Effect {
    /// Adds another form of its value, unless that reads as one that it has. `cell` prints it.
    pub(in crate::language) fn add_form(&mut self, text: String, cell: Option<String>) {
        let echoes = self.results.iter().take_while(|form| form.channel == Channel::Echo).count();
        if cell.is_some() && !text.trim().is_empty() && self.results[..echoes].iter().all(|form| form.text != text) {
            self.results.insert(echoes, Form { text, cell, ..Form::default() });
        }
    }
}
