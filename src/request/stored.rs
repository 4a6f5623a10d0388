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
