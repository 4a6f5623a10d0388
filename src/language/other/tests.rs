use super::{Other, unknown_language};
use crate::config::Config;
use crate::language::{Cell, Drive, Language, MemoryFiles, Snippet};

fn read(text: &str) -> String {
    let failure = Other.read_output(text).failures.remove(0);
    format!("{}|{}|{}", failure.type_name.unwrap_or_default(), failure.message, failure.frames[0].file)
}

#[test]
fn an_error_reads_the_same_in_each_version_of_its_language() {
    for text in [
        "a.rb:3:in `block in of': undefined method `up' for nil:NilClass (NoMethodError)\n\tfrom b.rb:1:in `map'",
        "NoMethodError: undefined method `up' for nil\n  from a.rb:3:in 'A.of'",
    ] {
        assert_eq!(read(text), "NoMethodError|undefined method `up' for nil|a.rb");
    }
    assert_eq!(
        read("PHP Fatal error:  Uncaught Shop\\Empty: no items in /a/Cart.php:2\nStack trace:"),
        "Empty|no items|/a/Cart.php"
    );
    assert_eq!(read("Odd value at a.pl line 1.\nNo key at lib/A.pm line 3.\n"), "|No key|lib/A.pm");
}

#[test]
fn a_snippet_is_proposed_only_for_the_language_that_most_files_are_in() {
    let run = |paths: &[&str]| {
        let files: Vec<(&str, &str)> = paths.iter().map(|path| (*path, "")).collect();
        unknown_language(&MemoryFiles::new(&files)).map(|unknown| unknown.runner.run)
    };
    assert_eq!(run(&["lib/shop.rb", "lib/shop/cart.rb", "a.py"]).unwrap(), "ruby -Ilib -rshop {file}");
    assert!(run(&["composer.json", "src/A.php"]).unwrap().contains("vendor/autoload.php"));
    assert_eq!(run(&["tools/a.pl", "a.py"]), None);
}

#[test]
fn the_key_is_checked_and_knows_its_fences() {
    let runner = |text: &str| Config::parse(&format!("snippet: {text}"), "").map(|config| config.snippet.unwrap());
    assert!(runner("{extension: rb, run: ruby}").unwrap_err().to_string().contains("`run` has no `{file}`"));
    assert!(runner("{extension: 'a b', run: 'x {file}'}").unwrap_err().to_string().contains("`extension`"));
    let perl = runner("{extension: .pl, run: 'perl {file}'}").unwrap();
    assert_eq!(
        ["pl", "perl", "perl5", "plain", "python", ""].map(|tag| perl.is_named_by(tag)),
        [true, true, true, false, false, false]
    );

    let runner = runner("{extension: php, run: 'php {file}'}").ok();
    let snippet = Snippet { runner, cells: vec![Cell { code: "echo 1;".into(), echo: false }], ..Snippet::default() };
    let program = Other.program(&MemoryFiles::default(), &snippet, &Drive::default());
    assert_eq!((&*program.files[0].text, &*program.run[0].line), ("<?php\necho 1;\n", "php reproforge-snippet.php"));
}
