//! `sweep`: runs a whole backlog, and prints its table.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use console::{Alignment, pad_str, style};

use super::issue::{NO_TOKEN, server};
use super::progress::TerminalProgress;
use super::{CliError, terminal};
use crate::git::Repo;
use crate::github::{GitHub, RepoName};
use crate::job::sweep::{Backlog, Campaign, Posting, SweepError, Swept, SweptProject};
use crate::prepare::project_folder;
use crate::report::one_line;
use crate::report::sweep::{Row, Shard, Sweep as Table};
use crate::request::RunOptions;

const DEFAULT_LABEL: &str = "repro";
const MAX_NAME: usize = 40;
const MAX_DETAIL: usize = 160;

#[derive(Args)]
#[command(
    after_help = "GITHUB_TOKEN or GH_TOKEN opens private repositories. GITHUB_SERVER_URL names its server.",
    mut_arg("output", |arg| arg.help("Write the table and the bundles here [default: .reproforge-sweep]")),
    mut_arg("json", |arg| arg.help("Print sweep.json, and nothing else, on stdout")),
    mut_arg("dry_run", |arg| arg.hide(true)),
    mut_arg("actual", |arg| arg.hide(true)),
    mut_arg("expected", |arg| arg.hide(true)),
)]
pub struct SweepCommand {
    /// OWNER/REPO, the repository's URL, or the project's folder
    #[arg(required_unless_present = "merge")]
    project: Option<String>,
    /// Run the open issues that have this label [default: repro]
    #[arg(long, conflicts_with = "reports", value_parser = NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// Run the .md, .markdown and .txt files in this folder
    #[arg(long, value_name = "DIR")]
    reports: Option<PathBuf>,
    /// Run only the Ith of N parts, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run nothing, and join the shards' tables that lie in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["shard", "comment", "close", "rerun"])]
    merge: Option<PathBuf>,
    /// Post each result on its issue, or update the comment that is there
    #[arg(long, conflicts_with = "reports")]
    comment: bool,
    /// Close each issue that is proven fixed, with the evidence, and say when a closed bug is back
    #[arg(long, conflicts_with = "reports")]
    close: bool,
    /// Also run the reports that have not changed since the last sweep
    #[arg(long)]
    rerun: bool,
    #[command(flatten)]
    options: RunOptions,
}

impl SweepCommand {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        self.options.refuse_those_of_one_report("a sweep")?;
        if let Some(folder) = &self.merge {
            return Ok(self.conclude(&Swept::merge_folder(folder, self.options.output.as_deref())?, &[]));
        }
        let named = self.project.as_deref().unwrap_or_default();
        let folder =
            Some(Path::new(named)).filter(|path| path.exists() || path.is_absolute() || named.starts_with('.'));
        let folder = folder.map(project_folder).transpose()?;
        let hosted = match self.address(named, folder.as_deref())? {
            Some(address) => Some(self.connect(&address)?),
            None => None,
        };
        let hosted = match &hosted {
            Some((github, name)) => Some((github, github.repository(name).await.map_err(SweepError::from)?)),
            None => None,
        };

        let label = self.label.as_deref().unwrap_or(DEFAULT_LABEL).trim().into();
        let backlog = match (&self.reports, hosted.clone()) {
            (None, Some((github, repository))) => Backlog::Issues { github, repository, label },
            (reports, _) => Backlog::Folder(reports.clone().unwrap_or_default()),
        };
        let project = match (folder, hosted) {
            (None, Some((github, repository))) => SweptProject::Hosted(github, repository),
            (folder, _) => SweptProject::Folder(folder.unwrap_or_default()),
        };
        let (shard, options, rerun) = (self.shard, self.options.clone(), self.rerun);
        let campaign =
            Campaign { project, backlog, shard, options, stranger: true, rerun, close: self.close, in_public: false };

        let progress = TerminalProgress::new();
        let mut swept = campaign.run(&progress).await?;
        let posting = Posting { comment: self.comment, label_prefix: None, options: &self.options, artifact: None };
        let failures = swept.post(&posting, &progress).await?;
        drop(progress);
        Ok(self.conclude(&swept, &failures))
    }

    /// The repository on GitHub, if the sweep needs one. A folder's is its `origin`.
    fn address(&self, named: &str, folder: Option<&Path>) -> Result<Option<String>, CliError> {
        match (folder, &self.reports, &self.label) {
            (None, ..) => Ok(Some(named.into())),
            (_, Some(_), _) => Ok(None),
            (_, _, None) => {
                Err(CliError::Usage("Name the reports with --reports DIR, or the issues with --label LABEL."))
            }
            (Some(folder), ..) => match Repo::of_folder(folder).ok().flatten().and_then(|repo| repo.origin()) {
                Some(origin) if origin.contains(':') => Ok(Some(origin)),
                _ => {
                    Err(CliError::Usage("The folder has no origin to take issues from. Name OWNER/REPO in its place."))
                }
            },
        }
    }

    fn connect(&self, address: &str) -> Result<(GitHub, RepoName), CliError> {
        let (name, web) = RepoName::locate(address).map_err(SweepError::from)?;
        let server = server().map_err(SweepError::from)?.or_anonymous(web);
        if (self.comment || self.close) && server.token.is_none() {
            return Err(CliError::Usage(NO_TOKEN));
        }
        let github = GitHub::new(server).map_err(SweepError::from)?;
        github.take_time(self.shard.map_or(1, |shard| shard.count));
        Ok((github, name))
    }

    fn conclude(&self, swept: &Swept, failures: &[String]) -> ExitCode {
        if self.options.json {
            terminal::print_json(&swept.table);
        } else {
            let (page, here) =
                (swept.output.file(swept.table.shard, "md"), std::env::current_dir().unwrap_or_default());
            terminal::print(&in_columns(&swept.table, page.strip_prefix(here).unwrap_or(&page)));
        }
        failures.iter().for_each(terminal::complain);
        if swept.interrupted.is_some() {
            terminal::complain(&"interrupted; the finished reports are kept, and the same command goes on from there");
        }
        ExitCode::from(swept.exit_code(&self.options).max(u8::from(!failures.is_empty())))
    }
}

fn in_columns(table: &Table, page: &Path) -> String {
    let name = |row: &Row| one_line(&row.name(), MAX_NAME);
    let name_width = table.reports.iter().map(|row| console::measure_text_width(&name(row))).max().unwrap_or(0);
    let status_width = table.reports.iter().map(|row| row.status_name().len()).max().unwrap_or(0);

    let mut lines: Vec<String> = table.overview().iter().map(|line| one_line(line, 400)).collect();
    for (heading, rows) in table.sections() {
        lines.push(format!("\n{} ({})", style(heading).bold(), rows.len()));
        for row in rows {
            let padded = pad_str(&name(row), name_width, Alignment::Left, None).into_owned();
            lines.push(format!(
                "  {padded}  {:status_width$}  {}",
                row.status_name(),
                one_line(&row.detail, MAX_DETAIL)
            ));
            lines.extend(row.standing().map(|words| format!("  {:name_width$}  {words}", "")));
        }
    }
    if !table.duplicates.is_empty() {
        lines.push(format!("\n{} ({})", style("Likely duplicates").bold(), table.duplicates.len()));
        for group in table.duplicate_rows() {
            lines.push(format!("  {}", group.into_iter().map(name).collect::<Vec<_>>().join(", ")));
        }
    }
    lines.push(format!("\nThe table is in {}, and as a page and as JSON beside it.", page.display()));
    lines.join("\n")
}
