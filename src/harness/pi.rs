//! Pi.

use serde_json::{Value, json};

use super::event::{items, text};
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "pi",
    name: "Pi",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "pi",
        install: "npm install -g @earendil-works/pi-coding-agent",
        recorded_version: "1.10.0",
        providers: &[Provider::OpenAi],
        // It knows no prices for a provider that is not built in.
        can: Abilities { reports_cost: false, stops_at_cost: false, ..Abilities::ALL },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let models = json!([{ "id": task.model }]);
    let relay = json!({ "baseUrl": task.url_v1(), "api": "openai-completions", "apiKey": task.key, "models": models });
    let line = format!(
        "agent -p --mode json --offline --no-approve --no-context-files --no-extensions --no-skills \
         --no-prompt-templates --no-mcp --model {} {}",
        quote(&format!("relay/{}", task.model)),
        task.extra()
    );
    let files = vec![(".pi/agent/models.json", json!({ "providers": { "relay": relay } }).to_string())];
    Launch { line, files, ..Launch::default() }
}

fn read(event: &Value, so_far: &Summary) -> Option<Vec<Event>> {
    let (message, result) = (&event["message"], &event["result"]);
    Some(match event["type"].as_str()? {
        // Other events repeat the messages.
        "message_end" if message["role"] == "assistant" => {
            let usage = &message["usage"];
            let said = items(&message["content"]).filter_map(|block| block.get("text")).map(Event::message);
            let cost = so_far.usage.plus(Usage::of(&usage["input"], &usage["output"], &usage["cost"]["total"]));
            let error = (message["stopReason"] == "error").then(|| Event::error(&message["errorMessage"]));
            said.chain([Event::Cost(cost)]).chain(error).collect()
        }
        "tool_execution_start" => vec![Event::of_tool(&event["toolName"], &event["args"])],
        "tool_execution_end" => {
            let exit_code = result["structuredContent"]["exit_code"].as_i64();
            vec![Event::Output { exit_code, text: text(&result["content"]) }]
        }
        "agent_settled" => {
            let aborted = (event["aborted"] == true).then(|| "it was aborted".into());
            vec![Event::End { failure: so_far.error.clone().or(aborted) }]
        }
        "session"
        | "agent_start"
        | "agent_end"
        | "turn_start"
        | "turn_end"
        | "message_start"
        | "message_update"
        | "message_end"
        | "tool_execution_update" => Vec::new(),
        _ => return None,
    })
}
