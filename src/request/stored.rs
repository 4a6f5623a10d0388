//! The form in which a request is stored for `resume`.

use serde::{Deserialize, Serialize};

use super::asked::Source;
use super::options::RunOptions;
use super::replay::Replay;
use crate::issue::IssueText;

/// Kept beside the bundle, never in it, since it names paths of this machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredRequest {
    pub source: Source,
    /// The key of the stored workspace.
    pub workspace: String,
    pub revision: Option<String>,
    pub dirty: bool,
    pub describe: Option<String>,
    pub issue: Option<IssueText>,
    /// The configuration's text.
    pub config: String,
    pub options: StoredOptions,
    pub stranger: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredOptions {
    #[serde(flatten)]
    pub given: RunOptions,
    /// The bundle or kit, if the run was a replay. The archive's format has it among the options.
    pub replay: Option<Box<Replay>>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_replay_lies_among_the_options_as_format_1_has_it() {
        let recipe = json!({
            "schema_version": 1, "reproforge_version": "0.1.0", "origin": "command-line",
            "claim": {"claim": "command-fails"}, "commands": [], "inputs": [], "is_aimed": true,
            "languages": ["go"], "installs": {"extras": [], "packages": []}, "expect": crate::kit::Expect::default(),
        });
        let held = json!({
            "fingerprints": ["v1:0"], "stdout_contains": [], "stderr_contains": [], "forbidden_stderr": [],
            "may_skip": true, "program": null,
        });
        let written = json!({"attempts": 5, "image": "a:1", "replay": {"recipe": recipe, "held": held, "notes": []}});
        let options: StoredOptions = serde_json::from_value(written).unwrap();
        let again = serde_json::to_value(&options).unwrap();
        assert_eq!((&again["attempts"], &again["replay"]["held"]), (&json!(5), &held));
        assert!(options.replay.unwrap().kept.held.may_skip);
    }
}
