//! Runs a snippet, and records its panics, what its cells print and that it ended. Each event is a line.
#![allow(warnings)]

use std::fmt::{Debug, Display};
use std::io::Write;
use std::os::unix::io::AsRawFd;
use std::panic::{self, AssertUnwindSafe};
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};
use std::{env, fs, io, thread};

unsafe extern "C" {
    fn dup(descriptor: i32) -> i32;
    fn dup2(from: i32, to: i32) -> i32;
}

const CELL_OUTPUT: &str = "/tmp/.reproforge-cell";
/// The open cell's index, and the real standard output.
static CELL: Mutex<Option<(usize, i32)>> = Mutex::new(None);
static LAST_PLACE: Mutex<String> = Mutex::new(String::new());
static PANICKED: AtomicBool = AtomicBool::new(false);

pub fn record(event: &str, text: &str) {
    let Some(path) = env::var_os("REPROFORGE_RECORD") else { return };
    if let Ok(mut file) = fs::OpenOptions::new().create(true).append(true).open(path) {
        let text: String = text.chars().take(50_000).map(|c| if c == '\n' { '\u{1f}' } else { c }).collect();
        file.write_all(format!("{} {}\n", event, text).as_bytes()).ok();
    }
}

/// What `main` or a test can return.
pub trait Outcome {
    fn error(self) -> Option<String>;
}

impl Outcome for () {
    fn error(self) -> Option<String> {
        None
    }
}

impl Outcome for ExitCode {
    fn error(self) -> Option<String> {
        Some(format!("{:?}", self)).filter(|code| *code != format!("{:?}", ExitCode::SUCCESS))
    }
}

impl<T, E: Debug> Outcome for Result<T, E> {
    fn error(self) -> Option<String> {
        self.err().map(|error| format!("{:?}", error))
    }
}

fn message(payload: &(dyn std::any::Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("Box<dyn Any>")
}

fn install_hook() {
    let (print, main) = (panic::take_hook(), thread::current().id());
    panic::set_hook(Box::new(move |info| {
        print(info);
        PANICKED.store(true, Ordering::SeqCst);
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        if thread::current().id() == main {
            *LAST_PLACE.lock().unwrap() = place;
        } else {
            record("panic", &format!("{}\n{}", place, message(info.payload())));
        }
    }));
}

pub fn run<T: Outcome>(code: impl FnOnce() -> T) {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    close_cell();
    match result.map(Outcome::error) {
        Ok(None) => {}
        Ok(Some(error)) => {
            eprintln!("Error: {}", error);
            record("error", &error);
            process::exit(1);
        }
        Err(payload) => {
            record("panic", &format!("{}\n{}", LAST_PLACE.lock().unwrap(), message(&*payload)));
            process::exit(101);
        }
    }
}

pub fn must_panic<T>(test: fn() -> T) -> Result<(), &'static str> {
    let panicked = panic::catch_unwind(test).is_err();
    PANICKED.store(false, Ordering::SeqCst);
    if panicked { Ok(()) } else { Err("test did not panic as expected") }
}

/// A panic that the snippet caught is not a failure, but neither is it a clean end.
pub fn end(tests: usize) {
    if !PANICKED.load(Ordering::SeqCst) {
        record("end", &tests.to_string());
    }
}

pub fn open_cell(index: usize) {
    close_cell();
    record("opened", &index.to_string());
    io::stdout().flush().ok();
    if let Ok(file) = fs::File::create(CELL_OUTPUT) {
        *CELL.lock().unwrap() = Some((index, unsafe { dup(1) }));
        unsafe { dup2(file.as_raw_fd(), 1) };
    }
}

pub fn close_cell() {
    let Some((index, real)) = CELL.lock().unwrap().take() else { return };
    io::stdout().flush().ok();
    unsafe { dup2(real, 1) };
    let printed = String::from_utf8_lossy(&fs::read(CELL_OUTPUT).unwrap_or_default()).into_owned();
    print!("{}", printed);
    io::stdout().flush().ok();
    record("printed", &format!("{}\n{}", index, printed));
}

/// Method look-up tries the reference first, so a value without `Debug` prints nothing and still compiles.
pub struct Value<'a, T: ?Sized>(pub &'a T);

pub trait Echo {
    fn echo(&self) {}
}

impl<T: ?Sized> Echo for Value<'_, T> {}

impl<T: Debug + ?Sized> Echo for &Value<'_, T> {
    fn echo(&self) {
        if std::any::type_name::<T>() != "()" {
            println!("{:?}", self.0);
        }
    }
}

/// For a probe: what the cell would show if it printed its value with `{}`.
pub trait Show {
    fn display(&self) {}
}

impl<T: ?Sized> Show for Value<'_, T> {}

impl<T: Display + ?Sized> Show for &Value<'_, T> {
    fn display(&self) {
        use std::fmt::Write;
        io::stdout().flush().ok();
        let mut text = String::from_utf8_lossy(&fs::read(CELL_OUTPUT).unwrap_or_default()).into_owned();
        let Some((index, _)) = *CELL.lock().unwrap() else { return };
        // The snippet never asked for this form, so a panic in it is none of its failures.
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let written = panic::catch_unwind(AssertUnwindSafe(|| writeln!(text, "{}", self.0)));
        panic::set_hook(hook);
        if let Ok(Ok(())) = written {
            record("displayed", &format!("{}\n{}", index, text));
        }
    }
}
