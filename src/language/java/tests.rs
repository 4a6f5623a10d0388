//! Tests of what can be told without a JDK.

use super::Java;
use crate::language::{Cell, Drive, Language, MemoryFiles, Notation, Snippet, TypedCommand, locate_reported};

const POM: &str = "<project><parent><artifactId>base</artifactId></parent><artifactId>till</artifactId>\
                   <properties><maven.compiler.source>1.8</maven.compiler.source></properties>\
                   <mainClass>org.shop.Till</mainClass></project>";

fn till() -> MemoryFiles {
    MemoryFiles::new(&[
        ("pom.xml", POM),
        (
            "core/src/main/java/org/shop/Till.java",
            "package org.shop;\npublic class Till {\n  public static int add(int a) {}\n}",
        ),
        ("core/src/main/java/org/shop/io/Path.java", "package org.shop.io;\npublic class Path {}"),
        ("core/src/test/java/org/shop/TillTest.java", "package org.shop;\nimport org.junit.Test;"),
    ])
}

fn completed(code: &str) -> String {
    let snippet = Snippet { cells: vec![Cell { code: code.into(), echo: false }], ..Snippet::default() };
    Java.program(&till(), &snippet, &Drive::default()).files.remove(0).text
}

/// Each failure with the first of its frames that is the project's.
fn read(text: &str) -> Vec<String> {
    let locate = |frames: &mut [_]| locate_reported(frames, &till(), &[]);
    let shown = |mut failure: crate::verdict::Failure| {
        locate(&mut failure.frames);
        let place = failure.project_frames().next().and_then(|frame| frame.function.clone()).unwrap_or_default();
        format!(
            "{}: {} @{place} {}",
            failure.type_name.unwrap_or_default(),
            failure.message,
            failure.test.unwrap_or_default()
        )
    };
    Java.read_output(text).unwrapped(locate).into_iter().map(shown).map(|line| line.trim_end().into()).collect()
}

#[test]
fn a_project_has_its_name_its_packages_and_the_image_of_its_level() {
    let project = Java.detect(&till()).unwrap();
    assert_eq!((project.name.as_deref(), &project.packages[..]), (Some("till"), &["org.shop".to_owned()][..]));
    let image = |files: &MemoryFiles, reported| Java.image(files, reported).name;
    assert_eq!(image(&till(), None), "maven:3.9-eclipse-temurin-8");
    assert_eq!(image(&till(), Some("21.0.2")), "maven:3.9-eclipse-temurin-21");
    let gradle = MemoryFiles::new(&[("build.gradle.kts", "languageVersion = JavaLanguageVersion.of(16)")]);
    assert_eq!(image(&gradle, Some("1.8.0_292")), "gradle:8-jdk17");
    assert_eq!(Java.detect(&MemoryFiles::new(&[("a.py", ""), ("b.py", ""), ("tools/A.java", "")])), None);
}

#[test]
fn a_package_may_be_called_example() {
    let paths = [
        "src/main/java/com/example/A.java",
        "src/com/example/demo/A.java",
        "examples/src/main/java/A.java",
        "src/test/java/com/a/Help.java",
    ];
    assert_eq!(paths.map(crate::language::is_product), [true, true, false, false].map(Some));
}

#[test]
fn statements_get_a_main_their_semicolons_and_the_projects_class_before_the_jdks() {
    insta::assert_snapshot!(completed("List<Path> all = new ArrayList<>() // none\n...\nadd(all.size()) == 1"), @r"
    import java.util.ArrayList;
    import java.util.List;
    import org.shop.io.Path;
    import static org.shop.Till.add;

    public class Repro {
        public static void main(String[] args) throws Throwable {
            List<Path> all = new ArrayList<>(); // none

            System.out.println(add(all.size()) == 1);
        }
    }
    ");
}

#[test]
fn a_method_is_called_a_test_gets_the_projects_junit_and_a_program_stays_as_it_is() {
    assert!(completed("int sum() { return Till.add(1); }").contains("System.out.println(sum());"));
    let test = completed("@Test\npublic void adds() { assertEquals(1, Till.add(1)); }");
    assert!(
        test.starts_with("import org.junit.Test;\nimport org.shop.Till;\nimport static org.junit.Assert.assertEquals;"),
        "{test}"
    );
    let program = "package app;\n\nimport org.shop.*;\n\nclass Item {}\npublic class Bug {\n  public static void main(String[] a) { Till.add(1); }\n}\n";
    assert_eq!(completed(program), program);
}

#[test]
fn of_a_chain_the_outermost_error_that_arose_in_the_project_counts() {
    let cause =
        "Caused by: java.lang.NumberFormatException: bad\n\tat java.base/java.lang.Long.parseLong(Long.java:7)\n";
    let callers = format!(
        "app.Failed: no\n\tat app.Main.run(Main.java:3)\n{cause}\tat org.shop.Till.lambda$add$0(Till.java:2)\n\t... 1 more"
    );
    assert_eq!(read(&callers), ["java.lang.NumberFormatException: bad @Till.add"]);
    let projects = format!(
        "12:00 ERROR org.shop.TillException: no\n\tat app//org.shop.Till.add(Till.java:2) ~[till.jar:1]\n{cause}\t... 1 more"
    );
    assert_eq!(read(&projects), ["org.shop.TillException: no @Till.add"]);
    let carried = format!(
        "java.lang.RuntimeException: java.lang.NumberFormatException: bad\n\tat org.shop.Till.add(Till.java:2)\n{cause}\t... 1 more"
    );
    assert_eq!(read(&carried), ["java.lang.NumberFormatException: bad @Till.add"]);
}

#[test]
fn each_runner_names_its_failed_test_and_counts_those_that_ran() {
    let surefire = "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! - in org.shop.TillTest\n\
                    [ERROR] adds(org.shop.TillTest)  Time elapsed: 0 s  <<< FAILURE!\n\
                    org.junit.ComparisonFailure: expected:<1.[0]5> but was:<1.[]5>\n\tat org.shop.TillTest.adds(TillTest.java:9)\n\n\
                    [ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1\n";
    assert_eq!(read(surefire), ["java.lang.AssertionError: expected:<1.05> but was:<1.5> @ org.shop.TillTest.adds"]);
    assert_eq!(Java.read_output(surefire).tests_run, Some(2));
    let gradle = "TillTest > adds() FAILED\n    java.lang.IllegalStateException at TillTest.java:9\n\n4 tests completed, 1 failed\n";
    assert_eq!(read(gradle), ["java.lang.IllegalStateException:  @ TillTest.adds"]);
    assert_eq!(read("TypeError: no\n    at run (/app/Main.java.js:1:2)"), [""; 0]);
}

#[test]
fn a_transcript_runs_on_the_classes_that_set_up_has_compiled() {
    let adapted = |lines: &[&str]| {
        let mut all: Vec<(String, String)> = lines.iter().map(|line| ((*line).into(), String::new())).collect();
        Java.adapt(
            &till(),
            &mut all.iter_mut().map(|(input, output)| TypedCommand { input, output }).collect::<Vec<_>>(),
        );
        all.into_iter().map(|(input, _)| input).filter(|input| !input.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(
        adapted(&["./mvnw package", "java -Xss1m -jar target/till-2.jar a 'b c' <in"]),
        ["java -Xss1m org.shop.Till a 'b c' <in"]
    );
    assert_eq!(adapted(&["javac -cp till.jar Bug.java && java -cp till.jar:. Bug 3"]), ["java Bug.java 3"]);
    assert_eq!(adapted(&["java -jar other.jar"]), ["java -jar other.jar"]);
    assert_eq!(adapted(&["./mvnw test -Dtest=A"]), ["mvn -o test -Dtest=A"]);
}
