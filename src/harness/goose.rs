//! Goose.

use serde_json::Value;

use super::event::{items, text};
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

const AT_TURN_LIMIT: &str = "I've reached the maximum number of actions";

pub const HARNESS: Harness = Harness {
    id: "goose",
    name: "Goose",
    short_name: None,
    adapter: Ok(Adapter {
        binary: "goose",
        install: "npm install -g @aaif/goose-binary-linux-x64, and link its goose into the PATH",
        recorded_version: "1.52.0",
        providers: &[Provider::OpenAi, Provider::Anthropic],
        can: Abilities { stops_at_cost: false, ..Abilities::ALL },
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    let (provider, host) =
        if task.provider == Provider::Anthropic { ("anthropic", "ANTHROPIC_HOST") } else { ("openai", "OPENAI_HOST") };
    let line = format!(
        "agent run -i - -q --output-format stream-json --no-session --max-turns {} --no-profile \
         --with-builtin developer --provider {provider} --model {} {}",
        task.max_turns,
        quote(task.model),
        task.extra()
    );
    let environment = [
        (host, task.url),
        ("GOOSE_MODE", "auto"),
        ("GOOSE_DISABLE_KEYRING", "1"),
        ("GOOSE_TELEMETRY_OFF", "1"),
        ("GOOSE_DISABLE_SESSION_NAMING", "true"),
        ("CONTEXT_FILE_NAMES", "[]"),
    ];
    Launch { line, environment: environment.map(|(name, value)| (name, value.into())).into(), ..Launch::default() }
}

fn read(event: &Value, so_far: &Summary) -> Option<Vec<Event>> {
    let block = |block: &Value| {
        let (call, result) = (&block["toolCall"]["value"], &block["toolResult"]["value"]);
        match block["type"].as_str()? {
            "text" if event["message"]["role"] == "assistant" => {
                Some(Event::Message { text: text(&block["text"]), continues: true })
            }
            "toolRequest" => Some(Event::of_tool(&call["name"], &call["arguments"])),
            "toolResponse" => {
                Some(Event::output(result["structuredContent"]["exit_code"].as_i64(), &result["content"]))
            }
            "error" => Some(Event::error(&block["message"])),
            _ => None,
        }
    };
    Some(match event["type"].as_str()? {
        "message" => items(&event["message"]["content"]).filter_map(block).collect(),
        "complete" => {
            // Its turn limit and a network failure both end as a plain message.
            let failed = event["total_tokens"] == 0 || so_far.said.contains(AT_TURN_LIMIT);
            let usage = Usage::of(&event["input_tokens"], &event["output_tokens"], &event["cost_usd"]);
            vec![Event::Cost(usage), Event::End { failure: failed.then(|| so_far.said.clone()) }]
        }
        "error" => vec![Event::End { failure: Some(text(&event["error"])) }],
        _ => return None,
    })
}
