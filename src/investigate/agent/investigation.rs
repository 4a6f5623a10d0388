//! Asks an agent for a reproducer, tries what it proposes, and tells it what was seen.

use super::Agent;
use super::proposal::try_proposal;
use super::session::{Ask, Session, of_sandbox};
use crate::config::{Grants, HarnessConfig};
use crate::ground::stated_claim;
use crate::harness::prompt::{self, Brief, Miss};
use crate::harness::{self, PROPOSAL_FILE, Proposal, Usage};
use crate::investigate::finding::Finding;
use crate::issue::Reading;
use crate::prepare::{Bench, Settings, differences};
use crate::report::interpretation::{Interpretation, Round};
use crate::report::{Baseline, Problem, one_line};
use crate::request::{Halt, Request, RunError};
use crate::sandbox::NamedBy;
use crate::verdict::Claim;

const DEFAULT_ROUNDS: u64 = 3;
const MAX_WORDS_CHARS: usize = 2000;
const MAX_CAUSE_CHARS: usize = 300;
const WHERE_TO_LOOK: &str = "The agent's output and proposals are under logs/ in the bundle.";

pub struct Investigation {
    agent: Agent,
    rounds: u64,
    /// Whether the configuration is the operator's.
    is_trusted: bool,
    report: String,
    claim: Claim,
}

/// How a round ends.
enum Ended {
    Accepted(Box<Finding>, Box<Proposal>),
    Missed { miss: Miss, is_malformed: bool },
    GaveUp,
}

/// Whether a run gets an agent, and why not.
#[derive(Default)]
pub struct Summons {
    pub investigation: Option<Investigation>,
    pub notes: Vec<String>,
    pub problem: Option<Problem>,
}

/// A proposal that showed the failure. One that did not says nothing about the bug.
type Accepted = Option<(Finding, Proposal)>;

/// `unsolved` is the report, if nothing was found to run for it.
pub fn summon(
    request: &Request,
    settings: &Settings,
    unsolved: Option<&Reading>,
    grants: &Grants,
) -> Result<Summons, RunError> {
    let (options, configured, mut summons) = (&request.options, &settings.config.harness, Summons::default());
    // The key is the operator's, and so is every choice about what spends it.
    let is_trusted = !request.stranger || options.config.is_some();
    let mut config = if is_trusted { configured.clone() } else { HarnessConfig::default() };
    config.image = options.harness_image.clone().or(config.image);
    let given = request.issue.as_ref().zip(unsolved).filter(|(_, reading)| reading.invalid.is_none());
    if given.is_some() && !is_trusted && *configured != HarnessConfig::default() {
        let note = "The repository is not the operator's own, so its `harness` section was not used.";
        summons.notes.push(note.into());
    }
    let Some(name) = options.harness.as_ref().or(config.preferred.as_ref()) else { return Ok(summons) };
    let harness = harness::find(&harness::usable_id(name)?)?;
    let Some((text, reading)) = given else {
        let note = "No agent was started: one is asked only for a bug report that has nothing to run.";
        summons.notes.extend(options.harness.iter().map(|_| note.into()));
        return Ok(summons);
    };
    let claim = stated_claim(reading);
    if matches!(&claim, Claim::WrongOutput(claimed) if claimed.actual.is_none()) {
        summons.notes.push("No agent was started: the report does not show the wrong result to look for.".into());
        return Ok(summons);
    }
    Ok(match Agent::new(harness, &config, grants, settings.limits.timeout_seconds) {
        Ok(agent) => {
            let rounds = config.rounds.map_or(DEFAULT_ROUNDS, |rounds| rounds.0);
            let report = text.joined();
            Summons { investigation: Some(Investigation { agent, rounds, is_trusted, report, claim }), ..summons }
        }
        Err(problem) => Summons { problem: Some(problem), ..summons },
    })
}

impl Investigation {
    /// What the agent said, if it ran, and what came of it.
    pub async fn consult(
        &self,
        bench: &Bench<'_>,
        baseline: Option<&Baseline>,
    ) -> Result<(Option<Interpretation>, Result<Accepted, Problem>), Halt> {
        let (agent, projects) = (&self.agent, &bench.lab.subject.projects);
        let baseline = baseline.map(|baseline| baseline.in_words());
        let brief = Brief { report: &self.report, claim: &self.claim, projects, baseline };
        let mut told =
            Interpretation { harness: agent.harness.id.into(), model: agent.model.clone(), ..Default::default() };
        let found = rounds(self, bench, &brief, &mut told).await?;
        told.accepted = matches!(found, Ok(Some(_)));
        Ok(((!told.rounds.is_empty()).then_some(told), found))
    }
}

async fn rounds(
    Investigation { agent, rounds, is_trusted, .. }: &Investigation,
    bench: &Bench<'_>,
    brief: &Brief<'_>,
    told: &mut Interpretation,
) -> Result<Result<Accepted, Problem>, Halt> {
    let request = &bench.lab.subject.request;
    let by = if request.options.harness_image.is_some() { NamedBy::Operator } else { request.configured_by() };
    let layer = match &agent.image {
        None => bench.layer.clone(),
        Some(name) => {
            match bench.lab.sandbox.engine().image(&name.0, by, &|text| bench.lab.progress.detail(text)).await {
                Ok(image) => bench.layer.on_image(&image.id),
                Err(error) => return Ok(Err(of_sandbox(error))),
            }
        }
    };
    let mut base = bench.job.clone();
    // A variable such as PATH or NODE_OPTIONS would choose what starts.
    base.environment.retain(|_| *is_trusted);
    let is_blind = !agent.adapter.can.runs_commands;
    let shown = if is_blind { prompt::telling_files(brief, &bench.checkout.tree) } else { Vec::new() };
    let (mut misses, mut usage, mut malformed) = (Vec::new(), Usage::default(), None);
    for number in 1..=*rounds {
        let usd_spent = usage.usd.unwrap_or(0.0);
        if told.turns >= agent.max_turns {
            return Ok(Err(agent.out_of_turns()));
        } else if usd_spent >= agent.max_cost_usd {
            return Ok(Err(agent.out_of_money()));
        }
        bench.lab.progress.stage(&format!("Asking {}, round {number}", agent.harness.name));
        let prompt = &prompt::investigation(brief, &misses);
        let (gates, answer_file, turns_spent) = (&bench.lab.settings.gates, Some(PROPOSAL_FILE), told.turns);
        let ask = Ask { prompt, gates, shown: &shown, answer_file, turns_spent, usd_spent };
        let session = match agent.ask(&bench.lab.sandbox, &layer, &base, ask).await {
            Ok(session) => session,
            Err(problem) => return Ok(Err(problem)),
        };
        usage = usage.plus(session.summary.usage);
        (told.input_tokens, told.output_tokens, told.cost_usd) = (usage.input_tokens, usage.output_tokens, usage.usd);
        told.turns += session.turns;
        let mut round = record_session(bench, prompt, &session)?;
        told.summary = one_line(&round.said, MAX_WORDS_CHARS);
        let ended = try_answer(bench, brief, &session, &mut round, &mut told.summary).await?;
        told.rounds.push(round);
        match (ended, session.problem) {
            (Ended::Accepted(finding, proposal), _) => return Ok(Ok(Some((*finding, *proposal)))),
            (_, Some(problem)) => return Ok(Err(problem)),
            (Ended::GaveUp, _) => return Ok(Ok(None)),
            (Ended::Missed { miss, is_malformed }, _) => {
                malformed = is_malformed.then(|| Problem::new(&miss.seen, WHERE_TO_LOOK));
                misses.push(miss);
            }
        }
    }
    Ok(malformed.map_or(Ok(None), Err))
}

async fn try_answer(
    bench: &Bench<'_>,
    brief: &Brief<'_>,
    session: &Session,
    round: &mut Round,
    summary: &mut String,
) -> Result<Ended, Halt> {
    let (text, tree) = (&session.ran.record, &bench.checkout.tree);
    if text.trim().is_empty() {
        let problem = session.problem.as_ref().map(|problem| problem.message.clone());
        round.result = problem.unwrap_or_else(|| format!("The agent wrote no {PROPOSAL_FILE}."));
        return Ok(Ended::GaveUp);
    }
    let languages: Vec<_> = bench.lab.languages.iter().map(|language| language.id()).collect();
    let proposal = match Proposal::parse(text, tree, &languages) {
        Ok(proposal) => proposal,
        Err(cause) => {
            round.result = format!("The agent's proposal is malformed: {}.", one_line(&cause, MAX_CAUSE_CHARS));
            let miss = Miss { proposal: text.clone(), seen: round.result.clone() };
            return Ok(Ended::Missed { miss, is_malformed: true });
        }
    };
    let words = |text: &str| Some(one_line(text, MAX_WORDS_CHARS)).filter(|words| !words.is_empty());
    *summary = words(&proposal.summary).unwrap_or_else(|| summary.clone());
    round.expected = words(&proposal.expect);

    bench.lab.progress.stage("Running the agent's proposal");
    let (finding, output) = try_proposal(bench, &proposal, brief).await?;
    let telling = finding.telling();
    round.outcome = telling.map(|judgement| judgement.outcome);
    let rule = one_line(telling.map_or("", |judgement| &judgement.rule), MAX_CAUSE_CHARS);
    if finding.status.shows_bug() {
        round.result = format!("The proposal matched. {rule}");
        return Ok(Ended::Accepted(Box::new(finding), Box::new(proposal)));
    }
    round.result = format!("The proposal missed. {rule}");
    let seen = format!("{}\n{output}", round.result);
    Ok(Ended::Missed { miss: Miss { proposal: text.clone(), seen }, is_malformed: false })
}

fn record_session(bench: &Bench<'_>, prompt: &str, session: &Session) -> Result<Round, Halt> {
    let (draft, label) = (bench.lab.recorder.draft, bench.lab.recorder.label("agent"));
    let logs = label.logs();
    bench.lab.recorder.commands(&label, &session.ran.steps)?;
    draft.put(&format!("{logs}/prompt.md"), prompt)?;
    let events = draft.put(&format!("{logs}/events.jsonl"), "")?;
    session.events.iter().try_for_each(|event| draft.append(&events, event))?;
    if session.events_left_out > 0 {
        draft.append(&events, &serde_json::json!({ "event": "left-out", "count": session.events_left_out }))?;
    }
    if !session.ran.record.is_empty() {
        draft.put(&format!("{logs}/proposal.json"), &session.ran.record)?;
    }
    let mut edits = differences(&bench.checkout.tree, &[], &session.ran.changes)?;
    edits.retain(|edit| edit.path != PROPOSAL_FILE && !(edit.after.is_none() && harness::is_start_up_file(&edit.path)));
    let patch = bench.lab.recorder.changes(&label, &edits)?;
    let (commands, said) = (session.summary.commands, session.summary.said.trim().into());
    Ok(Round { logs, patch, commands, said, ..Round::default() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::issue::{self, IssueText};
    use crate::language::MemoryFiles;
    use crate::request::{ConfigSource, RunOptions, Source};

    fn investigation(stranger: bool, options: RunOptions) -> Option<Investigation> {
        let section = "harness: {preferred: aider, image: theirs, extra_args: [--yes], max_turns: 1000}";
        let settings = Settings::new(Config::parse(section, "").unwrap(), &options, stranger).unwrap();
        let text = IssueText { body: "# It is broken\n\nThe page does not work.".into(), ..IssueText::default() };
        let reading = issue::read(&text, &MemoryFiles::default(), &[]);
        let variables = [("REPROFORGE_SECRET_GRANTS", "OPENAI_API_KEY"), ("OPENAI_API_KEY", "a-dummy-key")];
        let grants =
            Grants::read(|name| variables.iter().find(|(set, _)| *set == name).map(|(_, text)| (*text).into()));
        let source = Source { path: ".".into(), remote: None };
        let request =
            Request { source, issue: Some(text), config: ConfigSource::Tree, options, stranger, deepen: None };
        summon(&request, &settings, Some(&reading), &grants.unwrap()).unwrap().investigation
    }

    #[test]
    fn a_strangers_configuration_neither_starts_an_agent_nor_steers_one() {
        let own = investigation(false, RunOptions::default()).unwrap().agent;
        assert_eq!((own.harness.id, own.max_turns, own.extra_args.len()), ("aider", 1000, 1));
        assert!(investigation(true, RunOptions::default()).is_none());

        let asked = investigation(true, RunOptions { harness: Some("codex".into()), ..RunOptions::default() }).unwrap();
        let Agent { harness, image, extra_args, max_turns, .. } = asked.agent;
        assert_eq!((harness.id, image, extra_args.len(), max_turns, asked.is_trusted), ("codex", None, 0, 60, false));
    }
}
