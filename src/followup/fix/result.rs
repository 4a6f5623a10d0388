//! What the code that failed gives with the fix, and whether that is what the report expects.

use super::suite::Conclusion;
use crate::investigate::{Body, Reproducer, Trial};
use crate::issue::{Cue, Quote, Reading, Setting, Shape, Statement, Tie};
use crate::language::{Cell, Snippet};
use crate::prepare::Bench;
use crate::report::fix::{Fix, FixStatus};
use crate::report::one_line;
use crate::request::Halt;
use crate::verdict::{Claim, Cure, Observation, is_expected, is_nothing};

const SHOWN_CHARS: usize = 300;
/// The report's later statements have had no attempt, so nothing is known of their time.
const LEAST_SECONDS: u64 = 30;

/// A snippet that shows the value of its last statement, and goes on with the report's statements after that.
struct Showing<'a> {
    snippet: Snippet,
    /// The cell of the statement that failed.
    failed: usize,
    /// A cell that runs only if that statement returns.
    sentinel: Option<usize>,
    statements: &'a [Statement],
}

/// `plain` is a clean attempt with the fix. The conclusion, if any, is an objection.
pub(super) async fn try_result(
    fixed: &Bench<'_>,
    reproducer: &Reproducer,
    cure: &Cure<'_>,
    (plain, seconds): (&Observation, u64),
    fix: &mut Fix,
) -> Result<Option<Conclusion>, Halt> {
    if cure.has_no_measure() {
        fix.notes.push("The result has changed, but the report shows no right one to compare it with.".into());
    }
    if plain.tests_run.is_some() {
        return Ok(None);
    } else if let Some(error) = plain.failures.first().filter(|_| cure.is_wanted(plain)) {
        fix.gives = Some(format!("{}: {}", error.type_name.as_deref().unwrap_or_default(), error.message));
        return Ok(None);
    } else if let Claim::WrongOutput(claimed) = &reproducer.claim {
        // The predicate has compared this result.
        fix.gives = Some(shown(claimed.cell.and_then(|cell| plain.echoes.get(&cell)).unwrap_or(&plain.stdout)));
        return Ok(None);
    }
    let reading = fixed.lab.subject.reading.as_ref();
    let showing = reproducer.snippet().map(|(_, snippet)| Showing::new(snippet, reading));
    let (mut results, mut is_seen) = (vec![plain.stdout.clone()], showing.is_none() || !plain.stdout.is_empty());
    if let Some(showing) = &showing {
        let seen = showing.run(fixed, reproducer, seconds).await?;
        if seen.echoes.contains_key(&showing.failed) {
            let own = seen.echoes.range(showing.failed..).filter(|(cell, _)| Some(**cell) != showing.sentinel);
            (results, is_seen) = (own.map(|(_, text)| text.clone()).collect(), true);
            fix.notes.extend(showing.warning(&seen));
        }
    }
    let gives = shown(&results.concat());
    fix.gives = is_seen.then(|| gives.clone());
    results.extend([results.concat(), plain.stdout.clone(), plain.stderr.clone()]);
    results.extend(plain.written.values().cloned());

    let wanted = reading.map(|reading| wanted(reading, showing.as_ref(), cure)).unwrap_or_default();
    if wanted.iter().any(|quote| results.iter().any(|result| is_expected(result, &quote.text))) {
        return Ok(None);
    }
    let binding = wanted.iter().find(|quote| is_binding(quote, reproducer));
    let Some(expected) = binding.or(wanted.first()).map(|quote| &quote.text).or(cure.wanted_errors.first()) else {
        return Ok(None);
    };
    let now = if gives.is_empty() { "nothing".into() } else { format!("`{}`", one_line(&gives, SHOWN_CHARS)) };
    let words = format!("With the fix it gives {now}, and the report expects `{}`.", one_line(expected, SHOWN_CHARS));
    if is_seen && (binding.is_some() || (wanted.is_empty() && is_nothing(&gives))) {
        return Ok(Some((FixStatus::FailsDifferently, words)));
    }
    fix.notes.push(words);
    Ok(None)
}

impl<'a> Showing<'a> {
    fn new(snippet: &Snippet, reading: Option<&'a Reading>) -> Self {
        let mut snippet = snippet.clone();
        let last = snippet.cells.pop().unwrap_or_default();
        let ends_it = |one: &Statement| {
            let above = last.code.strip_suffix(one.code()).filter(|above| above.is_empty() || above.ends_with('\n'));
            one.setting != Setting::Peek && above.is_some()
        };
        let mut all = reading.iter().flat_map(|reading| &reading.hypotheses).map(|one| one.statements.as_slice());
        let from_failed = all.find_map(|all| Some(&all[all.iter().position(ends_it)?..])).unwrap_or_default();
        let statements = &from_failed[..from_failed.iter().take_while(|one| one.block == from_failed[0].block).count()];

        let (above, failed) =
            last.code.split_at(statements.first().map_or(0, |one| last.code.len() - one.code().len()));
        snippet.cells.extend((!above.is_empty()).then(|| Cell { code: above.into(), echo: false }));
        let (notation, at) = (snippet.language.get().notation(), snippet.cells.len());
        let sentinel = notation.is_one_session().then(|| notation.literal("returned"));
        let later = statements.iter().skip(1).map(|one| one.code().to_owned());
        let codes = [failed.to_owned()].into_iter().chain(sentinel.clone()).chain(later);
        snippet.cells.extend(codes.map(|code| Cell { code, echo: true }));
        Self { snippet, failed: at, sentinel: sentinel.map(|_| at + 1), statements }
    }

    async fn run(&self, fixed: &Bench<'_>, reproducer: &Reproducer, seconds: u64) -> Result<Observation, Halt> {
        let showing = Reproducer { body: Body::Snippet(self.snippet.clone()), ..reproducer.clone() };
        let mut program = showing.program(&fixed.checkout.tree, fixed.lab.settings.timeout());
        program.run.iter_mut().for_each(|step| step.timeout_seconds = Some(LEAST_SECONDS + 2 * seconds));
        Ok(Trial::run(fixed, &showing, &program).await?.record(fixed, "result")?.seen)
    }

    fn warning(&self, seen: &Observation) -> Option<String> {
        if self.sentinel.is_some_and(|cell| !seen.echoes.contains_key(&cell)) {
            return Some("With the fix the statement that failed never returns: the process exits inside it.".into());
        }
        let later = seen.failures.first().filter(|_| seen.obstacle.is_none())?;
        let error = one_line(&format!("{} {}", later.type_name.as_deref().unwrap_or_default(), later.message), 200);
        Some(format!("With the fix a later statement of the report fails: {error}."))
    }
}

/// The results that the report wants of the code that failed. A maintainer's word puts the others aside.
fn wanted<'a>(reading: &'a Reading, showing: Option<&Showing>, cure: &Cure) -> Vec<&'a Quote> {
    let own = showing.map_or(&[][..], |showing| showing.statements);
    let is_code = |quote: &Quote| {
        let mut statements = reading.hypotheses.iter().flat_map(|one| &one.statements);
        statements.any(|one| one.uses_project && quote.text.contains(one.code()))
    };
    let is_of_other_code = |quote: &Quote| match quote.tie {
        Tie::Statement(spot) => !own.is_empty() && own.iter().all(|one| one.spot != spot),
        _ => false,
    };
    let is_result = |quote: &&Quote| {
        quote.cue == Cue::Wanted
            && quote.error.is_none()
            && quote.shape != Shape::Named
            && !cure.wanted_errors.iter().any(|name| quote.text.contains(name))
            && !(is_code(quote) || is_of_other_code(quote) || is_expected(cure.printed_before, &quote.text))
    };
    let (maintainers, others): (Vec<&Quote>, Vec<&Quote>) =
        reading.quotes.iter().filter(is_result).partition(|quote| quote.shape == Shape::Maintainers);
    if maintainers.is_empty() { others } else { maintainers }
}

/// Whether a quote is surely a result, and neither a wish in words nor the input that is to be accepted.
fn is_binding(quote: &Quote, reproducer: &Reproducer) -> bool {
    let text = quote.text.trim();
    let is_value = pattern!(r#"(?s)^(?:-?\d+(?:\.\d+)?|(?i:true|false)|".*"|'.*'|\[.*\]|\{.*\})$"#).is_match(text);
    let is_wish = pattern!(r"(?i)\b(?:no|not|without|should|works?)\b|n't\b|\.\.\.|…").is_match(text);
    let code: Vec<&String> = match &reproducer.body {
        Body::Snippet(snippet) => snippet.cells.iter().map(|cell| &cell.code).collect(),
        Body::Shell(steps) => steps.iter().map(|step| &step.line).collect(),
    };
    match quote.shape {
        Shape::Maintainers => true,
        Shape::Pasted => !is_wish,
        _ => is_value && !is_wish && !code.iter().any(|code| crate::verdict::holds_part(code, text)),
    }
}

/// The end of a long result, where the failure was.
fn shown(result: &str) -> String {
    let result = result.trim();
    let start = result.ceil_char_boundary(result.len().saturating_sub(SHOWN_CHARS - 4));
    format!("{}{}", if start > 0 { "…" } else { "" }, &result[start..])
}
