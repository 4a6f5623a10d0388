//! The `reproforge` binary.

fn main() -> std::process::ExitCode {
    reproforge::main()
}
