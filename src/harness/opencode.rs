//! OpenCode.

use serde_json::{Value, json};

use super::event::text;
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "opencode",
    name: "OpenCode",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "opencode",
        install: "npm install -g opencode-ai",
        recorded_version: "1.19.5",
        providers: &[Provider::OpenAi, Provider::Anthropic],
        can: Abilities::ALL,
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let switches = [
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_CLAUDE_CODE",
        "OPENCODE_DISABLE_EXTERNAL_SKILLS",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_PROJECT_CONFIG",
    ];
    let (provider, setting) = if task.provider == Provider::Anthropic {
        ("anthropic", ("ANTHROPIC_BASE_URL", task.url_v1()))
    } else {
        let options = json!({ "baseURL": task.url_v1(), "apiKey": task.key });
        // The first speaks the Responses API, and the second the chat API that any other server has.
        let client =
            if task.provider.is_reasoning_model(task.model) { "@ai-sdk/openai" } else { "@ai-sdk/openai-compatible" };
        let relay = json!({ "npm": client, "options": options, "models": { task.model: {} } });
        (
            "relay",
            ("OPENCODE_CONFIG_CONTENT", json!({ "provider": { "relay": relay }, "share": "disabled" }).to_string()),
        )
    };
    // Without a model it would call its makers' service, and without a title it would ask the model for one.
    let model = quote(&format!("{provider}/{}", task.model));
    Launch {
        line: format!("agent run --format json --auto --pure --title reproforge -m {model} {}", task.extra()),
        environment: switches.map(|name| (name, "1".into())).into_iter().chain([setting]).collect(),
        ..Launch::default()
    }
}

fn read(event: &Value, so_far: &Summary) -> Option<Vec<Event>> {
    let part = &event["part"];
    Some(match event["type"].as_str()? {
        "step_start" => Vec::new(),
        "tool_use" => {
            let state = &part["state"];
            let output = Event::output(state["metadata"]["exit"].as_i64(), &state["output"]);
            vec![Event::of_tool(&part["tool"], &state["input"]), output]
        }
        "text" => vec![Event::message(&part["text"])],
        "step_finish" => {
            let step = Usage::of(&part["tokens"]["input"], &part["tokens"]["output"], &part["cost"]);
            let end = (part["reason"] == "stop").then_some(Event::End { failure: None });
            [Event::Cost(so_far.usage.plus(step))].into_iter().chain(end).collect()
        }
        "error" => {
            let message = text(event["error"]["data"].get("message").unwrap_or(&event["error"]["name"]));
            vec![Event::End { failure: Some(message) }]
        }
        _ => return None,
    })
}
