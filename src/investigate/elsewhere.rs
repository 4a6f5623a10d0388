//! Gives no verdict on code that would not be the checkout's, or that nothing can run.

use regex::Regex;

use super::plan::Plan;
use crate::issue::Hypothesis;
use crate::language::{UnknownLanguage, package_elsewhere, unknown_language};
use crate::prepare::Subject;
use crate::report::{Problem, one_line};
use crate::request::Halt;
use crate::verdict::Status;

pub fn refuse_unbound_package(subject: &Subject) -> Result<(), Halt> {
    let (config, commands) = (&subject.settings.config, &subject.request.options.command);
    // The reading leaves out code that names no package of the root, so the report's text is searched too.
    let text = subject.request.issue.as_ref().map(|issue| issue.joined()).unwrap_or_default();
    let statements = subject.reading.iter().flat_map(|reading| &reading.hypotheses).flat_map(|one| &one.statements);
    let used = statements.flat_map(|statement| &statement.piece.uses).map(String::as_str);
    let of_commands = commands.iter().flat_map(|line| loads_of_line(line));
    let loads: Vec<&str> = loads_of_text(&text).into_iter().chain(used).chain(of_commands).collect();
    let Some((package, folder)) = package_elsewhere(&subject.checkout.tree, &subject.projects, &loads) else {
        return Ok(());
    };
    // A line of the maintainer's that leads there is taken to bind it.
    let steps = [&config.setup, &config.build].into_iter().flatten().flat_map(|steps| &steps.0);
    let mut lines = steps.map(|step| &step.line).chain(commands).chain(config.environment.values());
    if lines.any(|line| line.contains(folder.split('/').next().unwrap_or_default())) {
        return Ok(());
    }
    let (package, folder) = (one_line(&package, 100), one_line(&folder, 200));
    let message = format!(
        "The reproducer loads {package}, which lies in {folder} and is no part of the project at the root. \
         Its code would not come from the checkout."
    );
    let next_step = format!("Run ReproForge on the folder {folder}, or install it with `setup` in .reproforge.yml.");
    Err(Halt::Status(Status::Inconclusive, Problem::new(message, &next_step)))
}

/// Code in a language that nothing can run is the maintainer's to provide for, and no fault of the report.
pub fn refuse_unknown_language(subject: &Subject, plan: &Plan) -> Result<(), Halt> {
    let Some(reading) = subject.reading.as_ref().filter(|reading| reading.invalid.is_none()) else { return Ok(()) };
    let is_runnable = |one: &Hypothesis| {
        one.snippet
            .as_ref()
            .is_none_or(|snippet| subject.projects.iter().any(|project| project.language == snippet.language))
    };
    let config = &subject.settings.config;
    let has_way = config.snippet.is_some()
        || config.sandbox.dockerfile.is_some()
        || plan.agent.is_some()
        || plan.reproducer.as_ref().is_some_and(|reproducer| reproducer.is_aimed || config.tests.is_some())
        || reading.hypotheses.iter().any(is_runnable);
    let Some(UnknownLanguage { title, runner, image, .. }) =
        unknown_language(&subject.checkout.tree).filter(|_| !has_way)
    else {
        return Ok(());
    };
    let message = format!("ReproForge does not know how to run {title}, so the report was not tried.");
    let image = if image.is_some() { "" } else { ", and name an image that has it under `sandbox.image`" };
    let next_step = format!(
        "Add `snippet: {{extension: {}, run: \"{}\"}}` to .reproforge.yml{image}. `reproforge init` writes that.",
        runner.extension, runner.run
    );
    Err(Halt::setup(Problem::new(message, &next_step)))
}

/// The packages that a report's code imports, and the programs that it starts.
fn loads_of_text(text: &str) -> Vec<&str> {
    let import = pattern!(
        r"(?m)^(?:>>> |In \[\d+\]: )?\s*(?:import ([\w.]+)|from ([\w.]+) import )|\b(\w+)::",
        r#"|(?:\brequire\(|\bfrom |\bimport[ (]|^\s+(?:\w+ )?)["']([\w@][\w@/.-]*)["']\)?(?:[;.]|\s*$)"#
    );
    let typed = text.lines().filter_map(|line| line.trim_start().strip_prefix("$ ")).flat_map(loads_of_line);
    captured(import, text).into_iter().chain(typed).collect()
}

fn loads_of_line(line: &str) -> Vec<&str> {
    captured(pattern!(r#"^([\w.-]+)|(?: -m|\bimport|\bfrom) ([\w.]+)|\brequire\(\\?["']([\w@/.-]+)"#), line)
}

fn captured<'a>(form: &Regex, text: &'a str) -> Vec<&'a str> {
    form.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_and_commands_are_found_and_words_are_not() {
        let text = "I import things from a file.\n>>> from a.b import c\nimport d\nconst e = require('@s/e');\n\
                    use f::G;\nimport (\n\t\"x.org/h\"\r\n)\nprint('no')\n$ python -m i\n";
        assert_eq!(loads_of_text(text), ["a.b", "d", "@s/e", "f", "x.org/h", "python", "i"]);
    }
}
