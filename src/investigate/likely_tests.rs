//! Which of the project's tests could hit the error of a report that has no code.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;

use crate::language::{Files, Language, any_has, any_of};
use crate::verdict::ClaimedFailure;

/// A suite of no more files is simply run.
const SMALL_SUITE: usize = 12;
const SMALL_PROJECT: usize = 100;
const MOST_FILES: usize = 5;
/// So many words in a row of a message are taken for the project's own wording.
const PHRASE_WORDS: usize = 4;
const MOST_PHRASES: usize = 40;

#[derive(Debug, PartialEq, Eq)]
pub enum Likely {
    All,
    /// The likeliest first.
    Files(Vec<String>),
    None,
}

pub fn likely_tests(files: &dyn Files, language: &dyn Language, failure: &ClaimedFailure) -> Likely {
    let endings = language.conventions().endings;
    let is_code = |path: &&String| path.rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending));
    let is_test = |path: &&String| {
        pattern!(r"^(?:.*(?:_test|\.test|\.spec)\.\w+|", &any_of(|one| one.test_files), ")$").is_match(name_of(path))
    };
    let (tests, sources): (Vec<&String>, Vec<&String>) = files.paths().iter().filter(is_code).partition(is_test);
    // Tests may also lie among the source, or under other names.
    let in_any_language =
        |path: &&String| path.rsplit('.').next().is_some_and(|ending| any_has(|one| one.endings, ending));
    if tests.len() <= SMALL_SUITE && files.paths().iter().filter(in_any_language).count() <= SMALL_PROJECT {
        return Likely::All;
    }
    let in_trace = |path: &&&String| {
        let ending = format!("/{}", path.trim_start_matches("src/"));
        failure.frames.iter().any(|frame| format!("/{}", frame.file.replace('\\', "/")).ends_with(&ending))
    };
    let named: Vec<&&String> = tests.iter().filter(in_trace).collect();
    let mut places: Vec<&&String> = sources.iter().filter(in_trace).collect();
    let phrases = phrases(failure.message.as_deref().unwrap_or_default());
    if places.is_empty() && phrases.patterns_len() > 0 {
        places = sources.iter().filter(|path| files.read(path).is_some_and(|text| phrases.is_match(&text))).collect();
    }
    if named.is_empty() && places.is_empty() {
        return Likely::None;
    }
    let modules: BTreeSet<&str> = places.iter().map(|path| module_of(path)).collect();
    let functions = failure.frames.iter().filter_map(|frame| frame.function.as_ref());
    let calls: BTreeSet<String> = functions.map(|name| format!("{name}(")).collect();
    let weight = |path: &&String| {
        let stem = stem_of(path);
        let is_namesake = |module: &&str| format!("_{stem}_").contains(&format!("_{module}_"));
        match (named.contains(&path), modules.iter().any(is_namesake)) {
            (false, false) => 0,
            (is_named, _) => {
                let text = files.read(path).unwrap_or_default();
                1 + 1000 * usize::from(is_named) + calls.iter().filter(|call| text.contains(*call)).count()
            }
        }
    };
    let mut weighed: Vec<(usize, &String)> = tests.iter().map(|path| (weight(path), *path)).collect();
    weighed.retain(|(weight, _)| *weight > 0);
    weighed.sort_by_key(|(weight, _)| std::cmp::Reverse(*weight));
    match weighed.is_empty() {
        true => Likely::All,
        false => Likely::Files(weighed.into_iter().take(MOST_FILES).map(|(_, path)| path.clone()).collect()),
    }
}

fn phrases(message: &str) -> AhoCorasick {
    let words: Vec<&str> = message.lines().next().unwrap_or_default().split_whitespace().collect();
    let phrases = words.windows(PHRASE_WORDS).take(MOST_PHRASES).map(|words| words.join(" "));
    AhoCorasick::new(phrases).expect("a few short patterns fit")
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn stem_of(path: &str) -> &str {
    name_of(path).split('.').next().unwrap_or_default().trim_matches('_')
}

/// A file that stands for its folder goes by that folder's name.
fn module_of(path: &str) -> &str {
    let folder = path.rsplit('/').nth(1).filter(|_| ["init", "index", "mod"].contains(&stem_of(path)));
    folder.unwrap_or_else(|| stem_of(path))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{LanguageId, MemoryFiles};
    use crate::verdict::Frame;

    fn likely(other_tests: usize, message: &str, frames: &[(&str, &str)]) -> Likely {
        let others: Vec<String> = (0..other_tests).map(|number| format!("tests/test_other{number}.py")).collect();
        let mut files = vec![
            ("src/shop/cart.py", "raise ValueError('the cart has no such item: %s' % item)"),
            ("src/shop/till/__init__.py", ""),
            ("src/shop/untested.py", ""),
            ("tests/test_cart.py", ""),
            ("tests/test_cart_totals.py", "total([])"),
            ("tests/test_carton.py", ""),
            ("tests/test_till.py", ""),
        ];
        files.extend(others.iter().map(|path| (path.as_str(), "")));
        let frame = |&(file, function): &(&str, &str)| Frame {
            file: file.into(),
            function: Some(function.into()),
            ..Frame::default()
        };
        let (message, frames) = (Some(message.into()), frames.iter().map(frame).collect());
        let failure = ClaimedFailure { message, frames, ..ClaimedFailure::default() };
        likely_tests(&MemoryFiles::new(&files), LanguageId::Python.get(), &failure)
    }

    fn files(names: &[&str]) -> Likely {
        Likely::Files(names.iter().map(|name| format!("tests/test_{name}.py")).collect())
    }

    #[test]
    fn a_large_suite_is_tried_only_for_an_error_that_comes_from_the_project() {
        assert_eq!(likely(0, "division by zero", &[]), Likely::All);
        assert_eq!(likely(20, "division by zero", &[("/usr/lib/other/cart.py", "total")]), Likely::None);
        assert_eq!(likely(20, "division by zero", &[("/site-packages/shop/untested.py", "f")]), Likely::All);
        assert_eq!(likely(20, "the cart has no such item: tea", &[]), files(&["cart", "cart_totals"]));
    }

    #[test]
    fn a_test_in_the_trace_comes_first_and_then_one_that_calls_what_failed() {
        let frames = [(r"C:\lib\shop\cart.py", "total"), ("tests/test_other3.py", "test_it")];
        assert_eq!(likely(20, "", &frames), files(&["other3", "cart_totals", "cart"]));
        assert_eq!(likely(20, "", &[("shop/till/__init__.py", "open")]), files(&["till"]));
    }
}
