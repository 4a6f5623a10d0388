//! The build tools that a slim image lacks and its full form has.

/// The tool for whose lack a command failed, as compilers, installers and shells say it.
pub fn lacking_build_tool(output: &str) -> Option<&'static str> {
    let mut lines = output.lines().filter(|line| line.len() < 2000);
    lines.find_map(|line| {
        let is_absent = pattern!(
            r"(?i)not found|no such file|ENOENT|not be found|not installed|not in (?:the )?PATH|[kc]now how to compile",
            r"|(?:not|n't|unable to|failed to) (?:find|execute|run `?pkg|spawn)|is it installed|is required for"
        );
        // A tool's name counts only as a word of its own: `git` in a URL or a path names no missing program.
        let named = pattern!(
            r#"(?i)(?:^|[\s'"`(]|/bin/)(?:(?<cc>(?:\w+-linux-gnu-)?(?:gcc|g\+\+|cc|c\+\+)|C compiler)|(?<make>make)|(?<config>pkg-config)"#,
            r#"|(?<git>git)|(?<ssl>openssl/\w+\.h)|(?<header>\w[\w/]*\.h|pg_config|mysql_config))(?:$|[\s'"`):,]|\.(?:\s|$))"#,
            r"|(?<gyp>any Python installation to use)|(?<ssl2>OpenSSL installation)"
        );
        // "Make sure that…" is advice.
        let line = pattern!(r"(?i)make sure").replace_all(line, "");
        let found = is_absent.is_match(&line).then(|| named.captures_iter(&line).last())??;
        let tools = [
            ("cc", "a compiler"),
            ("gyp", "a compiler"),
            ("make", "make"),
            ("config", "pkg-config"),
            ("git", "git"),
            ("ssl", "OpenSSL's headers"),
            ("ssl2", "OpenSSL's headers"),
            ("header", "a library's headers"),
        ];
        tools.into_iter().find(|(group, _)| found.name(group).is_some()).map(|(_, tool)| tool)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_build_tool_is_named_in_each_installers_words() {
        for (output, tool) in [
            ("error: command 'gcc' failed: No such file or directory", "a compiler"),
            ("unable to execute 'x86_64-linux-gnu-gcc': No such file or directory", "a compiler"),
            ("error occurred in cc-rs: failed to find tool \"c++\": No such file or directory", "a compiler"),
            ("gyp ERR! stack Error: Could not find any Python installation to use", "a compiler"),
            ("gyp ERR! stack Error: not found: make", "make"),
            ("/bin/sh: 1: make: not found", "make"),
            ("  The pkg-config command could not be found.", "pkg-config"),
            ("Could not find directory of OpenSSL installation, and this `-sys` crate cannot", "OpenSSL's headers"),
            ("a.c:1:10: fatal error: openssl/ssl.h: No such file or directory", "OpenSSL's headers"),
            ("Error: pg_config executable not found.", "a library's headers"),
            ("ERROR: Cannot find command 'git' - do you have 'git' installed and in your PATH?", "git"),
            ("npm error enoent An unknown git error occurred", "git"),
            ("FileNotFoundError: [Errno 2] No such file or directory: 'git'", "git"),
        ] {
            assert_eq!(lacking_build_tool(&format!("Collecting\n{output}\n")), Some(tool), "{output}");
        }
        for output in [
            "sh: 1: pytest: not found",
            "fatal: repository 'https://a.example/b.git/' not found",
            "File not found. Make sure that it exists.",
            "gcc -c a.c\nNo such file or directory: 'data.csv'",
        ] {
            assert_eq!(lacking_build_tool(output), None, "{output}");
        }
    }
}
