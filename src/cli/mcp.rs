//! `mcp`: serves a coding agent on stdio.

use std::process::ExitCode;

use clap::Args;

use super::{CliError, terminal};
use crate::mcp;
use crate::request::RunOptions;

/// Those that belong to one call, or to a terminal.
const NOT_FOR_A_SERVER: [&str; 9] =
    ["revision", "fix", "actual", "expected", "dry_run", "json", "fail_on", "reported_at", "attach"];

#[derive(Args)]
#[command(
    after_help = "The run options hold for every call, and no client can widen them.",
    mut_args = |arg: clap::Arg| { let is_hidden = arg.is_hide_set() || NOT_FOR_A_SERVER.contains(&arg.get_id().as_str()); arg.hide(is_hidden) },
)]
pub struct McpCommand {
    #[command(flatten)]
    options: RunOptions,
}

impl McpCommand {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        self.options.refuse_those_of_one_report("the MCP server")?;
        if self.options.fix.is_some() || self.options.revision.is_some() {
            return Err(CliError::Usage("The MCP server tests the work tree. Leave out --fix and --revision."));
        }
        let confines = mcp::Confines::here(self.options)?;
        Ok(mcp::serve(confines).await.map_or_else(
            |error| {
                terminal::complain(&format!("{error}; start it from an MCP client, which speaks on its stdin"));
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        ))
    }
}
