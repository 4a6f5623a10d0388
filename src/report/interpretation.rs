//! What an agent said and did. No verdict, follow-up or exit code depends on any of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReportPassage;
use crate::verdict::Outcome;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interpretation {
    /// An id that `reproforge harnesses` lists.
    pub harness: String,
    pub model: String,
    /// The agent's last account of the bug, in its own words. Nothing has checked it.
    pub summary: String,
    /// Whether the last round's proposal is the run's reproducer.
    pub accepted: bool,
    pub rounds: Vec<Round>,
    /// Requests to the model, as the proxy counted them.
    pub turns: u64,
    /// As the agent counted them, like the cost.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Round {
    /// The folder of the bundle with its prompt, events, output and proposal.
    pub logs: String,
    /// The agent's edits to its copy of the workspace, which no attempt had.
    pub patch: Option<String>,
    /// How many commands it ran.
    pub commands: u64,
    /// Its last message.
    pub said: String,
    /// The failure that it expected.
    pub expected: Option<String>,
    /// Of its proposal's most telling attempt. Null when there was nothing to run.
    pub outcome: Option<Outcome>,
    /// What came of the round, in ReproForge's words.
    pub result: String,
}

impl Interpretation {
    pub fn passage(&self) -> ReportPassage {
        let agent = format!("{} with {}", self.harness, self.model);
        let summary = match self.accepted {
            true => format!("The reproducer came from an agent ({agent}), and ReproForge ran it in clean sandboxes."),
            false => format!("An agent ({agent}) found no reproducer, which does not show that the bug is absent."),
        };
        let words = (!self.summary.is_empty()).then(|| format!("In its own words, unchecked: {}", self.summary));
        let rounds = (1..).zip(&self.rounds).map(|(number, round)| format!("Round {number}: {}", round.result));
        let cost = self.cost_usd.filter(|usd| *usd > 0.0).map(|usd| format!(", ${usd:.2}")).unwrap_or_default();
        let tokens = self.input_tokens.saturating_add(self.output_tokens);
        let spent = format!("Spent: turns {}, tokens {tokens}{cost}.", self.turns);
        ReportPassage {
            details: words.into_iter().chain(rounds).chain([spent]).collect(),
            ..ReportPassage::new("Agent", summary)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Report, document, samples};
    use crate::verdict::Status;

    #[test]
    fn an_agents_words_stay_text_and_are_marked_as_its_own() {
        let round = |result: &str| Round { result: result.into(), ..Round::default() };
        let interpretation = Interpretation {
            harness: "codex".into(),
            model: "gpt-5.5".into(),
            summary: "# Fixed\n<b>@everyone</b>".into(),
            accepted: true,
            rounds: vec![round("The proposal missed."), round("The proposal matched.")],
            turns: 4,
            input_tokens: 480,
            output_tokens: 80,
            cost_usd: Some(0.126),
        };
        let report = samples::report(Status::Reproduced, &[Outcome::Matched]);
        let text = document(&Report { interpretation: Some(interpretation), ..report });
        insta::assert_snapshot!(text.split("\n## ").find(|section| section.starts_with("Agent")).unwrap());
    }
}
