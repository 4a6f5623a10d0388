use crate::support::{COMPILERS, Project, assert_status};

const MEAN: &str = "#include \"stats.hpp\"\n\
                    int stats::mean(const std::vector<int> &all) { int sum = 0; for (int one : all) sum += one; return sum / int(all.size()); }\n\
                    int stats::first(const std::vector<int> &all) { return all.at(1); }\n";

fn stats() -> Project {
    let project = Project::new(&[
        ("Makefile", "stats: main.cpp stats.cpp\n\t$(CXX) -o $@ $^\n"),
        (
            "stats.hpp",
            "#include <vector>\nnamespace stats {\nint mean(const std::vector<int> &);\nint first(const std::vector<int> &);\n}\n",
        ),
        ("stats.cpp", MEAN),
        (
            "main.cpp",
            "#include \"stats.hpp\"\nint main(int count, char **) { return stats::mean(std::vector<int>(count - 1)); }\n",
        ),
    ]);
    project.warm()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_debuggers_trace_is_matched_by_its_signal_and_its_function_with_no_debugger() {
    let project = stats();
    let issue = |function: &str| {
        format!(
            "# stats crashes\n\n```\n$ make\n$ gdb ./bin/stats\n(gdb) run\n\
             Program received signal SIGFPE, Arithmetic exception.\n#0  0x5555 in stats::{function} (all=...) at stats.cpp:2\n```\n"
        )
    };
    let report = project.reproduce(COMPILERS, &issue("mean"), &["--attempts", "1"]);
    assert_status(&report, "reproduced");
    assert_eq!(report["failure"]["frames"][0]["function"], "stats::mean");
    let log = |command: &serde_json::Value| command.to_string();
    assert!(project.commands("attempt").iter().all(|command| !log(command).contains("gdb")));
    assert_status(&project.reproduce(COMPILERS, &issue("first"), &["--attempts", "1"]), "inconclusive");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_uncaught_exception_of_bare_statements_comes_with_its_stack() {
    let issue = "# first throws\n\n```cpp\nstd::vector<int> one{7};\nstats::first(one);\n```\n\n\
                 ```\nterminate called after throwing an instance of 'std::out_of_range'\nAborted (core dumped)\n```\n";
    let report = stats().reproduce(COMPILERS, issue, &["--attempts", "1"]);
    assert_status(&report, "reproduced");
    assert!(report["failure"]["frames"].to_string().contains("stats::first"), "{report:#}");
}
