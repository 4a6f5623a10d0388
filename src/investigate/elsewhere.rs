//! Gives no verdict on code that would not be the checkout's.

use regex::Regex;

use crate::issue::Statement;
use crate::language::{PieceKind, package_elsewhere};
use crate::prepare::Subject;
use crate::report::{Problem, one_line};
use crate::request::Halt;
use crate::verdict::Status;

pub fn refuse_unbound_package(subject: &Subject) -> Result<(), Halt> {
    let (config, commands) = (&subject.settings.config, &subject.request.options.command);
    let hypotheses = subject.reading.iter().flat_map(|reading| &reading.hypotheses);
    let of_report =
        hypotheses.flat_map(|one| one.statements.iter().flat_map(|each| loads(each, one.snippet.is_some())));
    let loads: Vec<&str> = of_report.chain(commands.iter().flat_map(|line| loads_of_line(line))).collect();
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

/// The packages and programs that a statement of the report names.
fn loads(statement: &Statement, is_code: bool) -> Vec<&str> {
    match (is_code, statement.piece.kind) {
        (false, _) => loads_of_line(statement.code()),
        (_, PieceKind::Import) => statement.piece.uses.iter().map(String::as_str).collect(),
        // A whole program, or a path that needs no import.
        _ => captured(
            pattern!(r#"(?m)(?:require\(|^\s*(?:import )?)["']([^"'\n]+)["']\)?;?$|\b(\w+)::"#),
            statement.code(),
        ),
    }
}

fn loads_of_line(line: &str) -> Vec<&str> {
    captured(pattern!(r#"^([\w.-]+)|(?: -m|\bimport|\bfrom) ([\w.]+)|\brequire\(\\?["']([\w@/.-]+)"#), line)
}

fn captured<'a>(form: &Regex, text: &'a str) -> Vec<&'a str> {
    form.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str())).collect()
}
