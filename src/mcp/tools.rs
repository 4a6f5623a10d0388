//! The tools: what each takes, and the job that it starts.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::NamedTempFile;

use super::confines::{Confines, Trespass};
use crate::bundle::BundleError;
use crate::issue::{IssueText, MAX_REPORT_BYTES};
use crate::job::{Earlier, reproduce, resume_from, with_links_of_file};
use crate::prepare::{Home, project_folder};
use crate::report::Report;
use crate::request::{ConfigSource, Progress, Request, RunError, RunOptions, Source};

const WORK_TREE: &str = "the work tree";

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("the arguments are wrong: {0}")]
    Arguments(#[from] serde_json::Error),
    #[error("the report is larger than {} KiB; shorten it", MAX_REPORT_BYTES >> 10)]
    LongReport,
    #[error("{0}")]
    Unanswered(String),
    #[error("the call was cancelled")]
    Cancelled,
    #[error("ReproForge failed on this call; please report that")]
    Broke,
    #[error("cannot write a temporary file: {0}; free some space")]
    Temporary(#[from] std::io::Error),
    #[error(transparent)]
    Trespass(#[from] Trespass),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Bundle(#[from] BundleError),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReproduceArguments {
    /// The project's folder, within the one where the server started. The default is that one.
    path: Option<String>,
    /// The text of the bug report, with its code and what goes wrong. Without it, the configured reproducer runs.
    report: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckFixArguments {
    /// The `run_id` that `reproduce` gave while the bug was there.
    run_id: String,
    /// Leave it out to check the work tree as it is now. Or a git revision, a patch file's path, or a patch's text.
    fix: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BisectArguments {
    /// The `run_id` that `reproduce` gave.
    run_id: String,
    /// A revision without the bug. The default is the report's last good version, else an earlier release.
    good: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InspectArguments {
    /// A run's id, or `latest`.
    run_id: String,
}

pub enum ToolCall {
    Reproduce(ReproduceArguments),
    CheckFix(CheckFixArguments),
    Bisect(BisectArguments),
    Inspect(InspectArguments),
}

pub fn all() -> Vec<Tool> {
    vec![
        tool::<ReproduceArguments>(
            "reproduce",
            "Runs a bug report against the project's work tree in a sandbox. `status` says whether the reported failure \
             happens, and `failure` where. Keep `run_id` for `check_fix`.",
        ),
        tool::<CheckFixArguments>(
            "check_fix",
            "Runs a reproduced bug's frozen reproducer and the project's tests, without and with a fix. Only a `fix.status` \
             of `fixed` means that it is cured, and `fix.reason` says why.",
        ),
        tool::<BisectArguments>(
            "bisect",
            "Finds the commit that caused a run's bug, or that fixed it. The answer is in `bisect`.",
        ),
        tool::<InspectArguments>("inspect", "Gives the result of an earlier run again, and runs nothing."),
    ]
}

fn tool<Arguments: JsonSchema>(name: &'static str, description: &'static str) -> Tool {
    Tool::new(name, description, schema_of::<Arguments>())
        .with_raw_output_schema(schema_of::<Report>())
        .with_annotations(ToolAnnotations::new().read_only(name == "inspect").destructive(false).open_world(false))
}

fn schema_of<T: JsonSchema>() -> Arc<JsonObject> {
    Arc::new(schemars::schema_for!(T).as_object().cloned().unwrap_or_default())
}

impl ToolCall {
    /// `None` if there is no such tool.
    pub fn read(name: &str, arguments: JsonObject) -> Option<Result<Self, ToolError>> {
        let arguments = serde_json::Value::Object(arguments);
        let call = match name {
            "reproduce" => serde_json::from_value(arguments).map(Self::Reproduce),
            "check_fix" => serde_json::from_value(arguments).map(Self::CheckFix),
            "bisect" => serde_json::from_value(arguments).map(Self::Bisect),
            "inspect" => serde_json::from_value(arguments).map(Self::Inspect),
            _ => return None,
        };
        Some(call.map_err(Into::into))
    }

    pub fn runs_a_job(&self) -> bool {
        !matches!(self, Self::Inspect(_))
    }

    pub async fn carry_out(self, confines: &Confines, progress: &dyn Progress) -> Result<Report, ToolError> {
        let (home, mut options) = (Home::open()?, confines.options());
        let earlier = |run_id: &str| -> Result<Earlier, ToolError> {
            Ok(confines.confine(Earlier::find(&home, &confines.run_id(&home, run_id)?, &confines.options())?)?)
        };
        let report = match self {
            Self::Inspect(InspectArguments { run_id }) => {
                return Ok(home.archive.find(&confines.run_id(&home, &run_id)?)?.report()?);
            }
            Self::Reproduce(arguments) => return arguments.carry_out(confines, progress).await,
            Self::Bisect(BisectArguments { run_id, good }) => {
                (options.bisect, options.good) = (true, good.or(options.good));
                resume_from(earlier(&run_id)?, options, home, progress).await?.report
            }
            Self::CheckFix(CheckFixArguments { run_id, fix }) => {
                let earlier = earlier(&run_id)?;
                let _patch =
                    name_fix(fix.as_deref().unwrap_or_default(), &earlier.stored.source.path, confines, &mut options)?;
                resume_from(earlier, options, home, progress).await?.report
            }
        };
        // The run's own status must not be taken for the answer to a question that could not be asked.
        match report.unanswered.iter().find(|unanswered| unanswered.exit_code == 2) {
            Some(bad) => Err(ToolError::Unanswered(format!("{} {}", bad.problem.message, bad.problem.next_step))),
            None => Ok(report),
        }
    }
}

impl ReproduceArguments {
    async fn carry_out(self, confines: &Confines, progress: &dyn Progress) -> Result<Report, ToolError> {
        if self.report.as_ref().is_some_and(|text| text.len() > MAX_REPORT_BYTES) {
            return Err(ToolError::LongReport);
        }
        let path = project_folder(&confines.path(self.path.as_deref().unwrap_or("."))?)?;
        // The run reads the very text that was admitted, whatever happens to the project's file meanwhile.
        let configured = confines.configuration_of(&path)?;
        confines.admit(&configured.config)?;
        let config = holding(&configured.text, ".yml")?;
        let options = RunOptions { config: Some(config.path().into()), ..confines.options() };
        let issue = options.annotate(self.report.map(|body| IssueText { body, ..IssueText::default() }))?;
        let source = Source { path, remote: None };
        let request = Request { source, issue, config: ConfigSource::Tree, options, stranger: true, deepen: None };
        Ok(reproduce(with_links_of_file(request).await?, progress).await?.report)
    }
}

/// Gives the file that holds a patch which came as text.
fn name_fix(
    given: &str,
    project: &Path,
    confines: &Confines,
    options: &mut RunOptions,
) -> Result<Option<NamedTempFile>, ToolError> {
    let patch = given.trim().contains('\n').then(|| holding(given, ".patch")).transpose()?;
    let given = given.trim();
    let inside = confines.path(given).or_else(|_| confines.path(&project.join(given).to_string_lossy()));
    options.fix = Some(match (&patch, inside) {
        (Some(patch), _) => patch.path().to_string_lossy().into(),
        (None, Ok(file)) if file.is_file() => file.to_string_lossy().into(),
        (None, inside) if ["", "."].contains(&given) || inside.as_ref().is_ok_and(|folder| folder == project) => {
            options.fix_is_work_tree = true;
            WORK_TREE.into()
        }
        // What is left is taken for a revision, so it must not be able to name a file.
        _ if given.starts_with('/')
            || given.contains("..")
            || Path::new(given).metadata().is_ok_and(|found| !found.is_dir()) =>
        {
            return Err(Trespass::Path.into());
        }
        _ => given.into(),
    });
    Ok(patch)
}

fn holding(text: &str, suffix: &str) -> std::io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("reproforge-").suffix(suffix).tempfile()?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}
