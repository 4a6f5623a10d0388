//! Google's Gemini CLI.

use serde_json::{Value, json};

use super::event::text;
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "gemini-cli",
    name: "Gemini CLI",
    short_name: Some("gemini"),
    adapter: Ok(Adapter {
        binary: "gemini",
        install: "npm install -g @google/gemini-cli",
        recorded_version: "0.72.0",
        providers: &[Provider::Gemini],
        can: Abilities { reports_cost: false, stops_at_cost: false, ..Abilities::ALL },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let settings = json!({
        // With a base URL, it does not start until this is chosen.
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "model": { "maxSessionTurns": task.max_turns },
        "privacy": { "usageStatisticsEnabled": false },
        "general": { "enableAutoUpdate": false },
        "skills": { "enabled": false },
        "advanced": { "ignoreLocalEnv": true },
    });
    let model = quote(task.model);
    Launch {
        line: format!("agent -o stream-json --approval-mode yolo --skip-trust -m {model} {}", task.extra()),
        environment: vec![("GOOGLE_GEMINI_BASE_URL", task.url.into())],
        files: vec![(".gemini/settings.json", settings.to_string())],
    }
}

fn read(event: &Value, _: &Summary) -> Option<Vec<Event>> {
    Some(match event["type"].as_str()? {
        "message" if event["role"] == "assistant" => {
            vec![Event::Message { text: text(&event["content"]), continues: event["delta"] == true }]
        }
        "init" | "message" => Vec::new(),
        "tool_use" => vec![Event::of_tool(&event["tool_name"], &event["parameters"])],
        // Its status is `success` whatever the command's exit code was.
        "tool_result" => vec![Event::output(None, &event["output"])],
        "error" => vec![Event::error(&event["message"])],
        "result" => {
            let usage = Usage::of(&event["stats"]["input_tokens"], &event["stats"]["output_tokens"], &Value::Null);
            let failure = (event["status"] != "success").then(|| text(&event["error"]["message"]));
            vec![Event::Cost(usage), Event::End { failure }]
        }
        _ => return None,
    })
}
