//! Reads an agent's output as it arrives, in bounded memory.

use serde_json::Value;

use super::event::clipped;
use super::{Adapter, Event, Usage};

const MAX_STREAM_BYTES: u64 = 256 << 20;
const MAX_LINES: u64 = 2_000_000;
const MAX_LINE_BYTES: usize = 4 << 20;
/// A parsed value takes many times the room of its text, so a line with more of them is not parsed.
const MAX_VALUES_IN_LINE: usize = 50_000;
const MAX_KEPT_EVENTS: usize = 2000;

/// What the events so far come to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    pub commands: u64,
    pub usage: Usage,
    /// Its last message.
    pub said: String,
    /// The last error, unless it has gone on since.
    pub error: Option<String>,
    /// Its own word on how it ended.
    pub end: Option<Result<(), String>>,
}

pub struct Transcript {
    read: fn(&Value, &Summary) -> Option<Vec<Event>>,
    line: Vec<u8>,
    bytes: u64,
    lines: u64,
    is_in_message: bool,
    pub summary: Summary,
    /// The first events.
    pub events: Vec<Event>,
    pub events_left_out: u64,
}

impl Transcript {
    pub fn new(adapter: &Adapter) -> Self {
        Self {
            read: adapter.read,
            line: Vec::new(),
            bytes: 0,
            lines: 0,
            is_in_message: false,
            summary: Summary::default(),
            events: Vec::new(),
            events_left_out: 0,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.is_flooded() {
            return;
        }
        self.bytes += bytes.len() as u64;
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(&piece[..piece.len().min(MAX_LINE_BYTES - self.line.len())]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    pub fn is_flooded(&self) -> bool {
        self.bytes > MAX_STREAM_BYTES || self.lines > MAX_LINES
    }

    /// Reads what has come of the current line, as at the end of the output.
    pub fn end_line(&mut self) {
        self.lines += 1;
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim_end();
        if line.is_empty() {
            return;
        }
        let is_small = || line.len() < MAX_VALUES_IN_LINE || line.matches([',', '[']).count() < MAX_VALUES_IN_LINE;
        let object = (line.starts_with('{') && is_small()).then(|| serde_json::from_str(line).ok()).flatten();
        let value = object.unwrap_or_else(|| Value::from(clipped(line)));
        match (self.read)(&value, &self.summary) {
            Some(events) => events.into_iter().for_each(|event| self.take(event)),
            None => self.take(Event::Unknown { line: clipped(line).into() }),
        }
    }

    fn take(&mut self, event: Event) {
        let summary = &mut self.summary;
        match &event {
            Event::Command { .. } => (summary.commands, summary.error) = (summary.commands + 1, None),
            Event::Edit { .. } | Event::Tool { .. } => summary.error = None,
            Event::Message { text, continues } => {
                if !(*continues && self.is_in_message) {
                    summary.said.clear();
                }
                summary.said.push_str(text);
                summary.said.truncate(clipped(&summary.said).len());
                summary.error = None;
            }
            Event::Cost(usage) => summary.usage = *usage,
            Event::Error { message } => summary.error = Some(message.clone()),
            Event::End { failure } => summary.end = Some(failure.clone().map_or(Ok(()), Err)),
            Event::Output { .. } | Event::Unknown { .. } => {}
        }
        self.is_in_message = match event {
            Event::Message { .. } => true,
            Event::End { .. } | Event::Unknown { .. } => self.is_in_message,
            _ => false,
        };
        if self.events.len() < MAX_KEPT_EVENTS { self.events.push(event) } else { self.events_left_out += 1 }
    }
}

impl Summary {
    /// Why the agent failed, if it did. Several exit with 0 after a failure, so it must also say that it finished.
    pub fn failure(&self, exit_code: i32, stderr: &str) -> Option<String> {
        let complaint = stderr.lines().rev().map(str::trim).find(|line| !line.is_empty()).map(|line| {
            let json = serde_json::from_str::<Value>(line).unwrap_or_default();
            clipped(json["message"].as_str().unwrap_or(line)).to_owned()
        });
        let said = Some(self.said.trim().to_owned()).filter(|said| !said.is_empty());
        let cause = self.error.clone().or(complaint).or(said).map(|cause| format!(": {cause}")).unwrap_or_default();
        match (&self.end, exit_code) {
            (Some(Err(failure)), _) => Some(failure.clone()),
            (Some(Ok(())), 0) => None,
            (None, 0) => Some(format!("its output ends before its work does{cause}")),
            (_, code) => Some(format!("it exited with {code}{cause}")),
        }
    }
}
