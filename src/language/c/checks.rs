//! The plain tests of GoogleTest, Catch2 and doctest, as functions with assertions. A reporter's test then needs none of them.

use crate::language::braced;

const TEST: &str = r#"(?m)^[ \t]*(?:TEST\( *\w+ *, *\w+ *\)|TEST_CASE\( *".*"\))"#;

const COMPARISONS: [(&str, &str); 6] =
    [("EQ", "=="), ("NE", "!="), ("LT", "<"), ("LE", "<="), ("GT", ">"), ("GE", ">=")];

pub fn has_tests(code: &str) -> bool {
    pattern!(TEST).is_match(code)
}

pub fn is_frameworks(header: &str) -> bool {
    pattern!(r"gtest|gmock|catch2?[./]|doctest").is_match(header)
}

pub fn as_functions(code: &str) -> String {
    let mut count = 0;
    let named = |_: &regex::Captures| {
        count += 1;
        format!("static void test_{count}()")
    };
    pattern!(TEST).replace_all(code, named).into_owned()
}

/// A definition for each of their macros that the code uses.
pub fn macros(code: &str) -> Vec<String> {
    let mut names: Vec<&str> = braced::words(code).filter(|name| !code.contains(&format!("define {name}"))).collect();
    names.sort_unstable();
    names.dedup();
    let definition = |name: &str| {
        let kind = pattern!(r"^(?:EXPECT|ASSERT|CHECK|REQUIRE)(?:_(\w+))?$")
            .captures(name)?
            .get(1)
            .map_or("", |kind| kind.as_str());
        let meaning = match COMPARISONS.iter().find(|(own, _)| *own == kind) {
            Some((_, operator)) => format!("(a, b) assert((a) {operator} (b))"),
            None => match kind {
                "" | "TRUE" => "(...) assert((__VA_ARGS__))",
                "FALSE" => "(...) assert(!(__VA_ARGS__))",
                "STREQ" => "(a, b) assert(strcmp(a, b) == 0)",
                "NO_THROW" | "NOTHROW" => "(...) __VA_ARGS__",
                _ => return None,
            }
            .into(),
        };
        Some(format!("#define {name}{meaning}"))
    };
    names.into_iter().filter_map(definition).collect()
}
