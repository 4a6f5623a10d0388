//! Stands between a run and the engine, and makes a fault at the moment when a text passes.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// What becomes of the bytes that hold the text.
#[derive(Clone, Copy, PartialEq)]
pub enum Then {
    PassOn,
    CutThisConnection,
    /// And refuse all later ones.
    CutAll,
}

type Fault = Box<dyn FnOnce() -> Then + Send>;

#[derive(Default)]
struct State {
    /// The texts that are still to pass, in their order. The last one brings the fault.
    awaited: Vec<&'static str>,
    fault: Option<Fault>,
    sockets: Vec<UnixStream>,
    is_cut: bool,
}

pub struct Forwarder {
    folder: tempfile::TempDir,
    state: Arc<Mutex<State>>,
}

impl Forwarder {
    pub fn new(texts: &[&'static str], fault: impl FnOnce() -> Then + Send + 'static) -> Self {
        let state = State { awaited: texts.into(), fault: Some(Box::new(fault)), ..State::default() };
        let forwarder = Self { folder: tempfile::tempdir().unwrap(), state: Arc::new(Mutex::new(state)) };
        let listener = UnixListener::bind(forwarder.folder.path().join("socket")).unwrap();
        let state = forwarder.state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut now = state.lock().unwrap();
                if now.is_cut {
                    continue;
                }
                let engine = engine();
                now.sockets.extend([&client, &engine].map(|socket| socket.try_clone().unwrap()));
                for (from, to) in [(&client, &engine), (&engine, &client)] {
                    let (from, to, state) = (from.try_clone().unwrap(), to.try_clone().unwrap(), state.clone());
                    thread::spawn(move || pump(from, to, &state));
                }
            }
        });
        forwarder
    }

    /// For `DOCKER_HOST`.
    pub fn host(&self) -> String {
        format!("unix://{}/socket", self.folder.path().display())
    }

    pub fn has_struck(&self) -> bool {
        self.state.lock().unwrap().fault.is_none()
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        // Only our copies: what is in flight still arrives.
        self.state.lock().unwrap().sockets.clear();
    }
}

/// The engine that all the tests use. Reading, writing and shutting down are the same for either kind of socket.
fn engine() -> UnixStream {
    let host = std::env::var("DOCKER_HOST").unwrap_or_default();
    match host.split_once("://") {
        Some(("tcp", address)) => OwnedFd::from(TcpStream::connect(address).unwrap()).into(),
        other => UnixStream::connect(other.map_or("/var/run/docker.sock", |(_, path)| path)).unwrap(),
    }
}

fn pump(mut from: UnixStream, mut to: UnixStream, state: &Mutex<State>) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if state.lock().unwrap().sees(&buffer[..length]) != Then::PassOn {
            let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
            return;
        }
        if to.write_all(&buffer[..length]).is_err() {
            let _ = from.shutdown(Shutdown::Both);
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}

impl State {
    fn sees(&mut self, bytes: &[u8]) -> Then {
        if self.awaited.first().is_some_and(|text| String::from_utf8_lossy(bytes).contains(text)) {
            self.awaited.remove(0);
        }
        let then = self.fault.take_if(|_| self.awaited.is_empty()).map_or(Then::PassOn, |fault| fault());
        if then == Then::CutAll {
            self.is_cut = true;
            self.sockets.iter().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        }
        then
    }
}
