//! The only way out of an `allowlist` sandbox: this binary, run in a container as `reproforge serve-proxy`.
//!
//! It reads its orders from stdin, so that no key shows in `docker inspect`, and reports on stdout. It serves one
//! sandbox, and ends with the next line on stdin or with the end of it.

mod forward;
mod model_api;
mod protocol;
mod relay;
mod rules;
mod scrub;
mod server;
#[cfg(test)]
mod tests;
mod tunnel;

use std::io::{self, BufRead, Write};
use std::process::ExitCode;

pub use model_api::{MODEL_URL, PLACEHOLDER_KEY, Relay};
pub use protocol::{Decision, Message, Orders, PROTOCOL, Refusal, Ruling};
pub use rules::Rules;

/// The argument that makes the binary the proxy.
pub const COMMAND: &str = "serve-proxy";
/// The proxy's name in the sandbox's `/etc/hosts`.
pub const NAME: &str = "reproforge-proxy";
pub const PORT: u16 = 3128;
/// An agent's base URL for its model. It is the proxy's own URL too.
pub const RELAY_URL: &str = "http://reproforge-proxy:3128";

/// Looking up a name blocks a thread.
const MAX_LOOKUPS: usize = 8;

pub fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> io::Result<()> {
    let mut lines = io::stdin().lock().lines();
    // The parser's own message could quote the key.
    let orders: Orders = serde_json::from_str(&lines.next().ok_or(io::ErrorKind::UnexpectedEof)??)
        .map_err(|_| io::Error::other("its orders are those of another version of ReproForge"))?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(MAX_LOOKUPS).build()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind(orders.listen))?;
    let proxy = server::Proxy::new(orders, Box::new(|decision| tell(&Message::Decided(decision))))?;
    tell(&Message::Ready { protocol: PROTOCOL });
    std::thread::spawn(move || runtime.block_on(proxy.serve(listener)));
    lines.next();
    tell(&Message::Done);
    Ok(())
}

/// Where stdout is gone stdin is too, and that ends the process.
fn tell(message: &Message) {
    let line = serde_json::to_string(message).expect("a message is plain data");
    let _ = writeln!(io::stdout(), "{line}");
}
