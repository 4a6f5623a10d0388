//! Waits out the limit, records where the main thread is, and ends the process.
#![allow(warnings)]

use std::backtrace::Backtrace;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

unsafe extern "C" {
    fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
    fn pthread_self() -> usize;
    fn pthread_kill(thread: usize, number: i32) -> i32;
    fn _exit(code: i32) -> !;
}

const SIGUSR2: i32 = 12;
const SAMPLES: usize = 8;
static STACKS: Mutex<Vec<Backtrace>> = Mutex::new(Vec::new());

// This allocates, so it can block a thread that was inside the allocator. The samples before that one still count.
extern "C" fn sample(_: i32) {
    let stack = Backtrace::force_capture();
    if let Ok(mut stacks) = STACKS.try_lock() {
        stacks.push(stack);
    }
}

pub fn watch(limit_ms: u64) {
    let main = unsafe { pthread_self() };
    STACKS.lock().unwrap().reserve(SAMPLES);
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(limit_ms));
        crate::reproforge_driver::record("hung", "");
        unsafe { signal(SIGUSR2, sample) };
        for _ in 0..SAMPLES {
            unsafe { pthread_kill(main, SIGUSR2) };
            thread::sleep(Duration::from_millis(20));
        }
        for stack in STACKS.lock().unwrap().iter() {
            crate::reproforge_driver::record("hung", &stack.to_string());
        }
        unsafe { _exit(124) }
    });
}
