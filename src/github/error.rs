//! What can go wrong with a call to GitHub.

#[derive(Debug, thiserror::Error)]
pub enum GitHubError {
    #[error("GitHub did not accept the token when asked to {task}. Check that it is right and has not expired.")]
    BadToken { task: String },
    #[error("GitHub refused to {task}: {message}. Check the token's permissions, and that the issue is not locked.")]
    Forbidden { task: String, message: String },
    #[error("GitHub found nothing when asked to {task}. Check the address; a private repository needs a token.")]
    NotFound { task: String },
    #[error("GitHub could not {task}: it was deleted, or the repository has issues turned off.")]
    Gone { task: String },
    #[error("GitHub could not {task}: it has been transferred. Run it again at its new address.")]
    Moved { task: String },
    #[error("GitHub's rate limit was reached when asked to {task}. Try again in {seconds} seconds, with a token.")]
    RateLimited { task: String, seconds: u64 },
    /// The call may have had its effect all the same.
    #[error("GitHub failed to {task}: {reason}. Check the network and GitHub's status, then try again.")]
    Unavailable { task: String, reason: String },
    #[error("GitHub would not {task}: {message} (HTTP {status}).")]
    Rejected { task: String, status: u16, message: String },
    #[error("GitHub's answer when asked to {task} makes no sense: {reason}. Check that the address is GitHub's API.")]
    Unreadable { task: String, reason: String },
    #[error("No connection to GitHub can be set up: {0}.")]
    Setup(String),
}
