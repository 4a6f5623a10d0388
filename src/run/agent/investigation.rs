//! Asks an agent for a reproducer, tries what it proposes, and tells it what was seen.

use super::Agent;
use super::session::{Ask, Session, of_sandbox};
use crate::config::{Grants, HarnessConfig, Step};
use crate::harness::prompt::{self, Brief, Miss};
use crate::harness::{self, PROPOSAL_FILE, Proposal, Usage};
use crate::issue::Reading;
use crate::language::{self, Project};
use crate::report::interpretation::{Interpretation, Round};
use crate::report::{Problem, Report, Unanswered, one_line};
use crate::run::error::Halt;
use crate::run::lab::{Lab, Settings};
use crate::run::plan::Plan;
use crate::run::recorder::differences;
use crate::run::setup::Prepared;
use crate::run::verdict::Verdict;
use crate::run::{Request, RunError};
use crate::verdict::{Claim, Status};

const DEFAULT_ROUNDS: u64 = 3;
const MAX_WORDS_CHARS: usize = 2000;
const MAX_CAUSE_CHARS: usize = 300;
const WHERE_TO_LOOK: &str = "The agent's output and proposals are under logs/ in the bundle.";

pub(in crate::run) struct Investigation {
    agent: Agent,
    rounds: u64,
    /// Whether the configuration is the operator's.
    is_trusted: bool,
    report: String,
    claim: Claim,
    /// Whether a follow-up writes a regression test, which then takes the place of the agent's.
    has_own_test: bool,
}

/// How a round ends.
enum Ended {
    Accepted(Box<Verdict>, Box<Proposal>),
    Missed { miss: Miss, is_malformed: bool },
    GaveUp,
}

impl Investigation {
    /// The investigation that a run calls for, if it can have one. `report` is told why not.
    pub fn of_run(
        request: &Request,
        settings: &Settings,
        (plan, reading): (&Plan, Option<&Reading>),
        grants: &Grants,
        report: &mut Report,
    ) -> Result<Option<Self>, RunError> {
        let (options, configured) = (&request.options, &settings.config.harness);
        // The key is the operator's, and so is every choice about what spends it.
        let is_trusted = !request.stranger || options.config.is_some();
        let mut config = if is_trusted { configured.clone() } else { HarnessConfig::default() };
        config.image = options.harness_image.clone().or(config.image);
        let is_needed = !plan.reproducers.iter().any(|reproducer| reproducer.is_aimed);
        let given = request.issue.as_ref().zip(reading).filter(|(_, reading)| is_needed && reading.invalid.is_none());
        if given.is_some() && !is_trusted && *configured != HarnessConfig::default() {
            let note = "The repository is not the operator's own, so its `harness` section was not used.";
            report.notes.push(note.into());
        }
        let Some(name) = options.harness.as_ref().or(config.preferred.as_ref()) else { return Ok(None) };
        let harness = harness::find(&harness::usable_id(name)?)?;
        let Some((text, reading)) = given else {
            let note = "No agent was started: one is asked only for a bug report that has nothing to run.";
            report.notes.extend(options.harness.iter().map(|_| note.into()));
            return Ok(None);
        };
        if matches!(&reading.claim, Claim::WrongOutput(claimed) if claimed.actual.is_none()) {
            report.notes.push("No agent was started: the report does not show the wrong result to look for.".into());
            return Ok(None);
        }
        let agent = Agent::new(harness, &config, grants, settings.limits.timeout_seconds);
        let Some(agent) = agent.map_err(|problem| leave(problem, report)).ok() else { return Ok(None) };
        Ok(Some(Self {
            agent,
            rounds: config.rounds.map_or(DEFAULT_ROUNDS, |rounds| rounds.0),
            is_trusted,
            report: text.joined(),
            claim: reading.claim.clone(),
            has_own_test: options.minimize
                || options.fix.is_some()
                || settings.config.minimization.enabled == Some(true),
        }))
    }
}

/// Whatever goes wrong with an agent, the run goes on without it.
fn leave(problem: Problem, report: &mut Report) {
    report.unanswered.push(Unanswered { follow_up: "agent".into(), problem, exit_code: 0 });
}

impl Lab<'_> {
    /// The verdict of a proposal that showed the failure. One that did not says nothing about the bug.
    pub(in crate::run) async fn investigate(
        &self,
        investigation: Option<&Investigation>,
        prepared: &Prepared,
        report: &mut Report,
    ) -> Result<Option<Verdict>, Halt> {
        let Some(investigation) = investigation else { return Ok(None) };
        let (agent, projects) = (&investigation.agent, language::detect(&prepared.checkout.tree));
        report.status = Status::InsufficientInformation;
        self.ensure_baseline(prepared, &projects, report).await?;
        let brief = Brief {
            report: &investigation.report,
            claim: &investigation.claim,
            projects: &projects,
            baseline: report.baseline.as_ref().map(|baseline| baseline.in_words()),
        };
        let mut told =
            Interpretation { harness: agent.harness.id.into(), model: agent.model.clone(), ..Default::default() };
        let found = self.rounds(investigation, prepared, &brief, &mut told).await?;
        told.accepted = matches!(found, Ok(Some(_)));
        report.interpretation = (!told.rounds.is_empty()).then_some(told);
        let Some((verdict, proposal)) = found.map_err(|problem| leave(problem, report)).ok().flatten() else {
            return Ok(None);
        };
        self.write_verdict(prepared, &verdict, report)?;
        if let Some(test) = proposal.regression_test.filter(|_| !investigation.has_own_test) {
            report.regression_test = Some(self.try_agents_test(prepared, &verdict, test).await?);
        }
        Ok(Some(verdict))
    }

    async fn ensure_baseline(
        &self,
        prepared: &Prepared,
        projects: &[Project],
        report: &mut Report,
    ) -> Result<(), Halt> {
        let detected = || projects.iter().filter_map(|project| project.tests.as_ref().map(Step::new)).collect();
        let tests: Vec<Step> = self.settings.config.tests.clone().map_or_else(detected, |tests| tests.0);
        if report.baseline.is_none() && !tests.is_empty() {
            report.baseline = Some(self.baseline(prepared, &tests).await?);
        }
        Ok(())
    }

    async fn rounds(
        &self,
        Investigation { agent, rounds, is_trusted, .. }: &Investigation,
        prepared: &Prepared,
        brief: &Brief<'_>,
        told: &mut Interpretation,
    ) -> Result<Result<Option<(Verdict, Proposal)>, Problem>, Halt> {
        let layer = match &agent.image {
            None => prepared.layer.clone(),
            Some(name) => match self.sandbox.engine.image(&name.0, &|text| self.progress.detail(text)).await {
                Ok(image) => prepared.layer.on_image(&image.id),
                Err(error) => return Ok(Err(of_sandbox(error))),
            },
        };
        let mut base = prepared.job.clone();
        // A variable such as PATH or NODE_OPTIONS would choose what starts.
        base.environment.retain(|_| *is_trusted);
        let is_blind = !agent.adapter.can.runs_commands;
        let shown = if is_blind { prompt::telling_files(brief, &prepared.checkout.tree) } else { Vec::new() };
        let (mut misses, mut usage, mut malformed) = (Vec::new(), Usage::default(), None);
        for number in 1..=*rounds {
            let usd_spent = usage.usd.unwrap_or(0.0);
            if told.turns >= agent.max_turns {
                return Ok(Err(agent.out_of_turns()));
            } else if usd_spent >= agent.max_cost_usd {
                return Ok(Err(agent.out_of_money()));
            }
            self.progress.stage(&format!("Asking {}, round {number}", agent.harness.name));
            let prompt = &prompt::investigation(brief, &misses);
            let (gates, answer_file, turns_spent) = (&self.settings.gates, Some(PROPOSAL_FILE), told.turns);
            let ask = Ask { prompt, gates, shown: &shown, answer_file, turns_spent, usd_spent };
            let session = match agent.ask(&self.sandbox, &layer, &base, ask).await {
                Ok(session) => session,
                Err(problem) => return Ok(Err(problem)),
            };
            usage = usage.plus(session.summary.usage);
            (told.input_tokens, told.output_tokens, told.cost_usd) =
                (usage.input_tokens, usage.output_tokens, usage.usd);
            told.turns += session.turns;
            let mut round = self.record_session(prepared, prompt, &session)?;
            told.summary = one_line(&round.said, MAX_WORDS_CHARS);
            let ended = self.try_answer(prepared, brief, &session, &mut round, &mut told.summary).await?;
            told.rounds.push(round);
            match (ended, session.problem) {
                (Ended::Accepted(verdict, proposal), _) => return Ok(Ok(Some((*verdict, *proposal)))),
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
        &self,
        prepared: &Prepared,
        brief: &Brief<'_>,
        session: &Session,
        round: &mut Round,
        summary: &mut String,
    ) -> Result<Ended, Halt> {
        let (text, tree) = (&session.ran.record, &prepared.checkout.tree);
        if text.trim().is_empty() {
            let problem = session.problem.as_ref().map(|problem| problem.message.clone());
            round.result = problem.unwrap_or_else(|| format!("The agent wrote no {PROPOSAL_FILE}."));
            return Ok(Ended::GaveUp);
        }
        let languages: Vec<&str> = self.languages.iter().map(|language| language.id()).collect();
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

        self.progress.stage("Running the agent's proposal");
        let (verdict, output) = self.try_proposal(prepared, &proposal, brief).await?;
        let telling = verdict.telling();
        round.outcome = telling.map(|judgement| judgement.outcome);
        let rule = one_line(telling.map_or("", |judgement| &judgement.rule), MAX_CAUSE_CHARS);
        if verdict.status.shows_bug() {
            round.result = format!("The proposal matched. {rule}");
            return Ok(Ended::Accepted(Box::new(verdict), Box::new(proposal)));
        }
        round.result = format!("The proposal missed. {rule}");
        let seen = format!("{}\n{output}", round.result);
        Ok(Ended::Missed { miss: Miss { proposal: text.clone(), seen }, is_malformed: false })
    }

    fn record_session(&self, prepared: &Prepared, prompt: &str, session: &Session) -> Result<Round, Halt> {
        let (draft, label) = (self.recorder.draft, self.recorder.label("agent"));
        let logs = label.logs();
        self.recorder.commands(&label, &session.ran.steps)?;
        draft.put(&format!("{logs}/prompt.md"), prompt)?;
        let events = draft.put(&format!("{logs}/events.jsonl"), "")?;
        session.events.iter().try_for_each(|event| draft.append(&events, event))?;
        if session.events_left_out > 0 {
            draft.append(&events, &serde_json::json!({ "event": "left-out", "count": session.events_left_out }))?;
        }
        if !session.ran.record.is_empty() {
            draft.put(&format!("{logs}/proposal.json"), &session.ran.record)?;
        }
        let mut edits = differences(&prepared.checkout.tree, &[], &session.ran.changes)?;
        edits.retain(|edit| {
            edit.path != PROPOSAL_FILE && !(edit.after.is_none() && harness::is_start_up_file(&edit.path))
        });
        let patch = self.recorder.changes(&label, &edits)?;
        let (commands, said) = (session.summary.commands, session.summary.said.trim().into());
        Ok(Round { logs, patch, commands, said, ..Round::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::issue::{self, IssueText};
    use crate::language::MemoryFiles;
    use crate::run::plan::plan;
    use crate::run::{ConfigSource, RunOptions, Source};

    fn investigation(stranger: bool, options: RunOptions) -> Option<Investigation> {
        let section = "harness: {preferred: aider, image: theirs, extra_args: [--yes], max_turns: 1000}";
        let settings = Settings::new(Config::parse(section, "").unwrap(), &options, stranger).unwrap();
        let text = IssueText { body: "# It is broken\n\nThe page does not work.".into(), ..IssueText::default() };
        let reading = issue::read(&text, &MemoryFiles::default(), &[]);
        let plan = plan(&options, &settings.config, Some(&reading), &[]);
        let variables = [("REPROFORGE_SECRET_GRANTS", "OPENAI_API_KEY"), ("OPENAI_API_KEY", "a-dummy-key")];
        let grants =
            Grants::read(|name| variables.iter().find(|(set, _)| *set == name).map(|(_, text)| (*text).into()));
        let source = Source { path: ".".into(), remote: None };
        let request =
            Request { source, issue: Some(text), config: ConfigSource::Tree, options, stranger, deepen: None };
        let mut report = Report::new(String::new(), String::new());
        Investigation::of_run(&request, &settings, (&plan, Some(&reading)), &grants.unwrap(), &mut report).unwrap()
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
