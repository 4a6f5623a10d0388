//! OpenAI's Codex.

use serde_json::Value;

use super::event::{items, text};
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "codex",
    name: "Codex",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "codex",
        install: "npm install -g @openai/codex",
        recorded_version: "0.177.3",
        providers: &[Provider::OpenAi],
        can: Abilities { reports_cost: false, stops_at_cost: false, ..Abilities::ALL },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    // The built-in provider ignores OPENAI_BASE_URL.
    let config = format!(
        r#"model_provider = "relay"
check_for_update_on_startup = false
project_doc_max_bytes = 0
analytics.enabled = false
skills.include_instructions = false
[model_providers.relay]
name = "relay"
base_url = "{}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_max_retries = 2
"#,
        task.url_v1()
    );
    let line = format!(
        "agent exec --json --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox --ephemeral --ignore-rules \
         --disable plugins --disable hooks -m {} {} -",
        quote(task.model),
        task.extra()
    );
    Launch { line, files: vec![(".codex/config.toml", config)], ..Launch::default() }
}

fn read(event: &Value, so_far: &Summary) -> Option<Vec<Event>> {
    let (item, usage) = (&event["item"], &event["usage"]);
    Some(match (event["type"].as_str()?, item["type"].as_str()) {
        ("thread.started" | "turn.started" | "item.started" | "item.updated", _) => Vec::new(),
        ("item.completed", Some("command_execution")) => vec![
            Event::Command { line: text(&item["command"]) },
            Event::output(item["exit_code"].as_i64(), &item["aggregated_output"]),
        ],
        ("item.completed", Some("file_change")) => {
            items(&item["changes"]).map(|change| Event::Edit { path: text(&change["path"]) }).collect()
        }
        ("item.completed", Some("agent_message")) => vec![Event::message(&item["text"])],
        ("item.completed", Some("error")) => vec![Event::error(&item["message"])],
        ("error", _) => vec![Event::error(&event["message"])],
        ("turn.completed", _) => {
            let turn = Usage::of(&usage["input_tokens"], &usage["output_tokens"], &Value::Null);
            vec![Event::Cost(so_far.usage.plus(turn)), Event::End { failure: None }]
        }
        ("turn.failed", _) => vec![Event::End { failure: Some(text(&event["error"]["message"])) }],
        _ => return None,
    })
}
