//! Cline.

use serde_json::Value;

use super::event::{code_after, items, text};
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "cline",
    name: "Cline",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "cline",
        install: "npm install -g cline",
        recorded_version: "3.0.76",
        providers: &[Provider::OpenAi],
        // It knows no prices for a provider that is not built in.
        can: Abilities { reports_cost: false, stops_at_cost: false, ..Abilities::ALL },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let model = quote(task.model);
    // It refuses a task that is only on stdin, and ends only when its model calls `submit_and_exit`.
    let line = format!(
        "agent auth -p openai-compatible -k {} -m {model} -b {} >&2 </dev/null &&\n\
         agent --json --yolo -t {} -P openai-compatible -m {model} {} 'Follow the task below, then call submit_and_exit.'",
        quote(task.key),
        quote(&task.url_v1()),
        task.seconds,
        task.extra()
    );
    let environment = vec![("CLINE_TELEMETRY_DISABLED", "1".into()), ("CLINE_NO_AUTO_UPDATE", "1".into())];
    Launch { line, environment, ..Launch::default() }
}

fn read(line: &Value, so_far: &Summary) -> Option<Vec<Event>> {
    Some(match line["type"].as_str()? {
        "agent_event" => read_step(&line["event"])?,
        "run_result" => {
            let usage = &line["usage"];
            let reason = || so_far.error.clone().unwrap_or_else(|| text(&line["finishReason"]));
            let usage = Usage::of(&usage["inputTokens"], &usage["outputTokens"], &usage["totalCost"]);
            vec![Event::Cost(usage), Event::End { failure: (line["finishReason"] != "completed").then(reason) }]
        }
        _ => return None,
    })
}

fn read_step(event: &Value) -> Option<Vec<Event>> {
    let result = |ran: &Value| Event::output(code_after("Command exited with code ", &ran["error"]), &ran["result"]);
    Some(match (event["type"].as_str()?, event["toolName"].as_str()) {
        ("content_start", Some("run_commands")) => {
            items(&event["input"]["commands"]).map(|command| Event::Command { line: text(command) }).collect()
        }
        ("content_start", Some("submit_and_exit")) => vec![Event::message(&event["input"]["summary"])],
        ("content_start", Some(_)) => vec![Event::of_tool(&event["toolName"], &event["input"])],
        ("content_end", Some(_)) => items(&event["output"]).map(result).collect(),
        ("content_end", None) if event["contentType"] == "text" => vec![Event::message(&event["text"])],
        ("usage", _) => {
            vec![Event::Cost(Usage::of(&event["totalInputTokens"], &event["totalOutputTokens"], &event["totalCost"]))]
        }
        ("error", _) => vec![Event::error(&event["error"]["message"])],
        ("iteration_start" | "iteration_end" | "content_start" | "content_update" | "done", _) => Vec::new(),
        _ => return None,
    })
}
