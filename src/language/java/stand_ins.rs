//! The plain part of JUnit 4 and 5, for a reporter's test in a project that has neither.

const CHECKS: &str = include_str!("scripts/Checks.java");
const ANNOTATION: &str =
    "@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)\npublic @interface";

/// Each assertion's parameters, what makes it fail, and its message.
const ASSERTIONS: [(&str, &str, &str, &str); 10] = [
    ("assertEquals", "Object a, Object b", "!same(a, b)", "differ(a, b)"),
    ("assertEquals", "double a, double b, double delta", "!(a == b || Math.abs(a - b) <= delta)", "differ(a, b)"),
    ("assertArrayEquals", "Object a, Object b", "!java.util.Objects.deepEquals(a, b)", r#""array contents differ""#),
    ("assertNotEquals", "Object a, Object b", "same(a, b)", r#""expected: not equal but was: <" + b + ">""#),
    ("assertSame", "Object a, Object b", "a != b", "differ(a, b)"),
    ("assertNotSame", "Object a, Object b", "a == b", r#""expected: not same""#),
    ("assertTrue", "boolean a", "!a", "differ(true, a)"),
    ("assertFalse", "boolean a", "a", "differ(false, a)"),
    ("assertNull", "Object a", "a != null", "differ(null, a)"),
    ("assertNotNull", "Object a", "a == null", r#""expected: not <null>""#),
];

/// The name and the text of each class, for the version that `source` imports.
pub fn of(source: &str) -> Vec<(&'static str, String)> {
    let is_new = source.contains("org.junit.jupiter");
    let (package, class, annotations) = match is_new {
        true => (
            "org.junit.jupiter.api",
            "Assertions",
            ["BeforeEach", "AfterEach", "BeforeAll", "AfterAll", "DisplayName"].as_slice(),
        ),
        false => ("org.junit", "Assert", ["Before", "After", "BeforeClass", "AfterClass"].as_slice()),
    };
    let assertion = |(name, parameters, fails, message): (&str, &str, &str, &str)| {
        let explained = if is_new { format!("{parameters}, String why") } else { format!("String why, {parameters}") };
        format!(
            "    public static void {name}({parameters}) {{ if ({fails}) fail({message}); }}\n    \
             public static void {name}({explained}) {{ if ({fails}) fail(why + \" \" + {message}); }}\n"
        )
    };
    let checks = CHECKS.replace("Checks {\n", &format!("{class} {{\n{}", ASSERTIONS.map(assertion).concat()));
    let test = format!("{ANNOTATION} Test {{ Class<?> expected() default Void.class; long timeout() default 0; }}\n");
    let others =
        annotations.iter().map(|name| (*name, format!("{ANNOTATION} {name} {{ String value() default \"\"; }}\n")));
    let all = [(class, checks), ("Test", test)].into_iter().chain(others);
    all.map(|(name, text)| (name, format!("package {package};\n\n{text}"))).collect()
}
