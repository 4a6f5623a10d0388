//! Aider, which prints only text and runs no command that its model asks for.

use regex::Regex;
use serde_json::Value;

use super::event::clipped;
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "aider",
    name: "Aider",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "aider",
        install: "pipx install aider-chat",
        recorded_version: "0.86.2",
        providers: &[Provider::OpenAi],
        can: Abilities { runs_commands: false, streams_events: false, stops_at_cost: false, ..Abilities::ALL },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let shown = task.shown.iter().map(|path| quote(&format!("--read={path}")));
    let files: Vec<String> = shown.chain(task.answer_file.map(|path| quote(&format!("--file={path}")))).collect();
    let (model, format) = (quote(&format!("openai/{}", task.model)), task.answer_file.map_or("ask", |_| "whole"));
    // It is written in Python, so a module on the project's import path would run inside it.
    let line = format!(
        "unset PYTHONPATH\n\
         agent --message-file /dev/stdin --model {model} --weak-model {model} --edit-format {format} --yes-always \
         --no-git --no-pretty --no-stream --no-fancy-input --no-check-update --no-show-release-notes --no-analytics \
         --no-detect-urls --no-show-model-warnings --no-auto-lint --no-suggest-shell-commands \
         --chat-history-file \"$HOME/chat.md\" --input-history-file \"$HOME/input.txt\" {} {}",
        files.join(" "),
        task.extra()
    );
    let environment = vec![("OPENAI_API_BASE", task.url_v1()), ("LITELLM_LOCAL_MODEL_COST_MAP", "True".into())];
    Launch { line, environment, ..Launch::default() }
}

fn read(line: &Value, so_far: &Summary) -> Option<Vec<Event>> {
    let banner: &Regex = pattern!(r"^(?:Aider v|(?:\w+ )?[Mm]odel: |Git repo: |Repo-map: |Added |Creating |HTTPSConn)");
    let cost: &Regex = pattern!(r"^Tokens: ([\d.]+k?) sent,.*? ([\d.]+k?) received\.(?: Cost: \$([\d.]+))?");
    let line = line.as_str()?;
    if let Some(found) = cost.captures(line) {
        let tokens = |text: &str| {
            let (number, unit) = text.strip_suffix('k').map_or((text, 1.0), |number| (number, 1000.0));
            (number.parse().unwrap_or(0.0_f64) * unit).round() as u64
        };
        let usd = found.get(3).and_then(|cost| cost.as_str().parse().ok());
        let usage = Usage { input_tokens: tokens(&found[1]), output_tokens: tokens(&found[2]), usd };
        return Some(vec![Event::Cost(so_far.usage.plus(usage)), Event::End { failure: None }]);
    }
    Some(vec![match (line.strip_prefix("Applied edit to "), &so_far.end) {
        (Some(path), _) => Event::Edit { path: path.into() },
        _ if line.starts_with("litellm.") => Event::End { failure: Some(line.into()) },
        // An error is wrapped over several lines.
        (_, Some(Err(start))) => Event::End { failure: Some(clipped(&format!("{start} {line}")).into()) },
        (_, None) if !banner.is_match(line) => Event::Message { text: format!("{line}\n"), continues: true },
        _ => return None,
    }])
}
