//! Tests of what can be told without a compiler.

use super::{C, sanitizers};
use crate::language::{Cell, Drive, Language, MemoryFiles, Notation, Snippet, TypedCommand, locate_reported};

fn ini() -> MemoryFiles {
    MemoryFiles::new(&[
        ("Makefile", "all: inicheck\ninicheck: src/main.o src/ini.o\n\t$(CC) -o $@ $^\ncheck: all\n"),
        ("include/ini.h", "char *ini_copy(const char *text);\n"),
        ("src/ini.c", "char *\nini_copy(const char *text) {\n}\n"),
        ("src/main.c", "int main(void) {}\n"),
        ("tests/ini.c", ""),
    ])
}

fn completed(code: &str) -> String {
    let snippet = Snippet { cells: vec![Cell { code: code.into(), echo: false }], ..Snippet::default() };
    C.program(&ini(), &snippet, &Drive::default()).files.remove(0).text
}

/// The first failure, and the first of its frames that is the project's.
fn read(text: &str) -> String {
    let Some(mut failure) = C.read_output(text).failures.into_iter().next() else { return "nothing".into() };
    locate_reported(&mut failure.frames, &ini(), &[]);
    let place = failure
        .project_frames()
        .next()
        .map(|frame| format!("{} {}", frame.file, frame.function.as_deref().unwrap_or("-")));
    format!("{}|{}|{}", failure.type_name.as_deref().unwrap_or_default(), failure.message, place.unwrap_or_default())
}

#[test]
fn a_project_has_its_programs_and_tests_and_an_extension_is_none() {
    let project = C.detect(&ini()).unwrap();
    assert_eq!((project.commands, project.tests), (vec!["inicheck".into()], Some("make check".into())));
    assert_eq!(C.detect(&MemoryFiles::new(&[("setup.py", ""), ("Makefile", ""), ("a.c", ""), ("b.c", "")])), None);
}

#[test]
fn statements_get_their_headers_and_a_main_and_an_installed_header_is_the_checkouts() {
    insta::assert_snapshot!(completed("char *copy = ini_copy(\"a\");\nputs(copy)"), @r#"
    #include <stdio.h>
    #include "ini.h"

    int main(void) {
        char *copy = ini_copy("a");
        puts(copy);
        return 0;
    }
    "#);
    assert_eq!(completed("#include <libini/ini.h>\nint main() {}"), "#include \"ini.h\"\nint main() {}\n");
    let test = completed("#include <gtest/gtest.h>\nTEST(Ini, Copies) { EXPECT_STREQ(ini_copy(\"a\"), \"a\"); }");
    assert!(
        test.contains("#include <string.h>") && test.contains("    test_1();") && !test.contains("gtest"),
        "{test}"
    );
}

#[test]
fn each_tool_gives_the_same_fault_and_the_same_place() {
    for text in [
        "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\nWRITE of size 4\n    #0 0x7f in __interceptor_strcpy ../libsanitizer/asan/ini.c:1\n    #1 0x55 in ini_copy /h/ini/src/ini.c:11:3\n\nallocated by:\n    #0 0x7f in malloc",
        "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\n    #0 0x55 in ini_copy (/h/libini.so+0x11a3)",
        "SUMMARY: AddressSanitizer: heap-buffer-overflow ini.c:11 in ini_copy",
        "==9== Invalid write of size 1\n==9==    at 0x48: strcpy (vg_replace_strmem.c:5)\n==9==    by 0x10: ini_copy (ini.c:11)\n==9==  Address 0x4a is 0 bytes after a block of size 3 alloc'd",
    ] {
        assert_eq!(read(text), "heap-buffer-overflow||src/ini.c ini_copy", "{text}");
    }
    for text in [
        "Program received signal SIGSEGV, Segmentation fault.\n(gdb) bt\n#0  0x7f in ?? () from /lib/libc.so.6\n#1  0x55 in ini_copy (text=0x0)\n    at ini.c:11",
        "* thread #1, stop reason = EXC_BAD_ACCESS (code=1)\n  * frame #0: 0x01 a.out`ini_copy(text=0x0) at ini.c:11:3",
        "==1==ERROR: AddressSanitizer: SEGV on unknown address\n    #0 0x55 in ini_copy C:\\ini\\ini.c:11",
        "Stack at SIGSEGV:\n  from ini_copy at /workspace/src/ini.c:11 (discriminator 2)",
    ] {
        assert_eq!(read(text), "SIGSEGV||src/ini.c ini_copy", "{text}");
    }
    for text in [
        "t: ../src/ini.c:3: char* ini_copy(const char*): Assertion `text' failed.",
        "Assertion failed: (text), function ini_copy, file ini.c, line 3.",
    ] {
        assert_eq!(read(text), "|Assertion `text' failed|src/ini.c ini_copy", "{text}");
    }
}

#[test]
fn exceptions_and_compilers_errors_are_read_and_a_reporters_main_is_not_the_projects() {
    assert_eq!(
        read("terminate called after throwing an instance of 'ini::Error'\n  what():  no key"),
        "ini::Error|no key|"
    );
    assert_eq!(
        read("libc++abi: terminating due to uncaught exception of type ini::Error: no key"),
        "ini::Error|no key|"
    );
    assert_eq!(
        read("include/ini.h:3:1: error: unknown type name ‘size_t’"),
        "|unknown type name 'size_t'|include/ini.h -"
    );
    assert_eq!(read("Program received signal SIGSEGV\n#0  0x55 in main () at /h/app/main.c:3"), "SIGSEGV||");
    assert_eq!(read("Aborted!\nAssertionError: no"), "nothing");
}

#[test]
fn only_a_checkers_output_chooses_the_sanitizers() {
    let flags = |text: &str| sanitizers::flags(&text.lines().flat_map(|line| C.extras_in(line)).collect::<Vec<_>>());
    assert_eq!(flags("==1== Invalid read of size 4\na.c:1:2: runtime error: shift"), "address,undefined");
    assert_eq!(flags("WARNING: ThreadSanitizer: data race\n-fsanitize=address"), "thread");
    assert_eq!(flags("cc -fsanitize=undefined,evil a.c\nSegmentation fault"), "");
}

#[test]
fn a_transcript_loses_its_debugger_and_runs_the_reporters_source_as_a_snippet() {
    let adapted = |lines: &[(&str, &str)]| {
        let mut all: Vec<(String, String)> =
            lines.iter().map(|&(input, output)| (input.into(), output.into())).collect();
        C.adapt(&ini(), &mut all.iter_mut().map(|(input, output)| TypedCommand { input, output }).collect::<Vec<_>>());
        all.into_iter().map(|(input, _)| input).filter(|input| !input.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(adapted(&[("gdb -q ./inicheck", "(gdb) r a.ini\n")]), ["./inicheck a.ini"]);
    assert_eq!(adapted(&[("echo a | valgrind -q ./inicheck -", "")]), ["echo a | ./inicheck -"]);
    assert_eq!(adapted(&[("gcc src/ini.c bug.c -o bug", ""), ("X=1 ./bug a.ini", "")]), ["X=1 cc -run bug.c a.ini"]);
    assert_eq!(adapted(&[("clang bug.c", "bug.c:1:1: error: no")]), ["cc -run bug.c"]);
    assert_eq!(adapted(&[("cc src/*.c && ./a.out", "")]), ["cc src/*.c && ./a.out"]);
}

#[test]
fn ctest_and_meson_name_each_test() {
    let text = "1/3 Test #1: reads ......   Passed    0.00 sec\n2/3 Test #2: writes .....***Exception: SegFault  0.1 sec\n\
                3/3 Test #3: slow .......***Skipped   0.00 sec\n1/1 ini:unit / copies      OK      0.01s\n";
    let printed = C.read_output(text);
    assert_eq!((printed.tests_run, printed.failures[0].test.as_deref()), (Some(3), Some("writes")));
}
