//! Continue, which prints nothing but its model's last answer.

use serde_json::{Value, json};

use super::event::clipped;
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task};
use crate::config::Provider;

pub const HARNESS: Harness = Harness {
    id: "continue",
    name: "Continue",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "cn",
        install: "npm install -g @continuedev/cli",
        recorded_version: "1.5.47",
        providers: &[Provider::OpenAi],
        can: Abilities {
            streams_events: false,
            reports_tokens: false,
            reports_cost: false,
            stops_at_cost: false,
            ..Abilities::ALL
        },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let model = json!({
        "name": "relay",
        "provider": "openai",
        "model": task.model,
        "apiBase": task.url_v1(),
        "apiKey": task.key,
        "roles": ["chat"],
        "capabilities": ["tool_use"],
    });
    let config = json!({ "name": "reproforge", "version": "1.0.0", "schema": "v1", "models": [model] });
    Launch {
        // It reads stdin only when `-p` comes last.
        line: format!("agent --format json --auto --config \"$HOME/continue.yaml\" {} -p", task.extra()),
        environment: vec![("CONTINUE_METRICS_ENABLED", "0".into())],
        files: vec![("continue.yaml", config.to_string())],
    }
}

/// An answer that is JSON is printed as it is, so any line is a part of it. A failure prints none.
fn read(line: &Value, _: &Summary) -> Option<Vec<Event>> {
    let said = line["response"].as_str().or(line.as_str()).map_or_else(|| line.to_string(), Into::into);
    Some(vec![Event::Message { text: format!("{}\n", clipped(&said)), continues: true }, Event::End { failure: None }])
}
