//! Anthropic's Claude Code.

use serde_json::Value;

use super::event::{code_after, items, text};
use super::{Abilities, Adapter, Event, Harness, Launch, Summary, Task, Usage};
use crate::config::{Provider, quote};

pub const HARNESS: Harness = Harness {
    id: "claude-code",
    name: "Claude Code",
    short_name: Some("claude"),
    adapter: Ok(Adapter {
        binary: "claude",
        install: "npm install -g @anthropic-ai/claude-code",
        recorded_version: "2.1.358",
        providers: &[Provider::Anthropic],
        can: Abilities::ALL,
        launch,
        read,
    }),
};

fn launch(task: &Task) -> Launch {
    // It refuses to skip its permission checks as root, so its tools are allowed by name.
    let line = format!(
        "agent -p --output-format stream-json --verbose --permission-mode dontAsk --allowedTools Bash,Edit,Write,Read \
         --bare --setting-sources user --strict-mcp-config --no-session-persistence --max-turns {} \
         --max-budget-usd {} --model {} {}",
        task.max_turns,
        task.max_cost_usd,
        quote(task.model),
        task.extra()
    );
    let environment = vec![
        ("ANTHROPIC_BASE_URL", task.url.into()),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
        // By default, it tries a refused key again for three minutes.
        ("CLAUDE_CODE_MAX_RETRIES", "2".into()),
    ];
    Launch { line, environment, ..Launch::default() }
}

fn read(event: &Value, _: &Summary) -> Option<Vec<Event>> {
    let block = |block: &Value| match block["type"].as_str()? {
        "text" if event["type"] == "assistant" => Some(Event::message(&block["text"])),
        "tool_use" => Some(Event::of_tool(&block["name"], &block["input"])),
        "tool_result" => Some(Event::output(code_after("Exit code ", &block["content"]), &block["content"])),
        _ => None,
    };
    Some(match (event["type"].as_str()?, event["subtype"].as_str()) {
        ("system", Some("init")) => Vec::new(),
        ("system", Some("api_retry")) => vec![Event::error(&event["error"])],
        ("assistant" | "user", _) => items(&event["message"]["content"]).filter_map(block).collect(),
        ("result", subtype) => {
            let usage = &event["usage"];
            // After a 401, the subtype is still `success`.
            let failed = event["is_error"] == true || subtype != Some("success");
            let failure = failed.then(|| text(event.get("errors").unwrap_or(&event["result"])));
            let usage = Usage::of(&usage["input_tokens"], &usage["output_tokens"], &event["total_cost_usd"]);
            vec![Event::Cost(usage), Event::End { failure }]
        }
        _ => return None,
    })
}
