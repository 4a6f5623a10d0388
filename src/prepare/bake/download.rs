//! The engine fetches the URL of an `ADD` itself, from the host's network, whatever network the build has.

use crate::report::{Problem, one_line};

/// The problem with the first `ADD` whose source may be a URL.
///
/// Builders differ on which lines are continued, so every reading that one of them has is tried. A parser has one.
pub fn download_past_the_network(dockerfile: &str) -> Option<Problem> {
    let text = dockerfile.trim_start_matches('\u{feff}');
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let lines: Vec<&str> = text.lines().filter(is_code).collect();
    let escapes = if pattern!(r"(?i)#.*escape.*`").is_match(text) { r"\`" } else { r"\" };
    let found = escapes.chars().find_map(|escape| {
        (0..lines.len()).find_map(|start| {
            let before = start.checked_sub(1).and_then(|before| continued(lines[before], escape));
            let may_begin = before.is_none_or(|line| line.ends_with(escape));
            may_begin.then(|| joined(&lines[start..], escape)).filter(|instruction| may_download(instruction))
        })
    })?;
    Some(Problem::new(
        format!("The Dockerfile's `{}` could download past `setup_network`.", one_line(&found, 120)),
        "Use COPY for the project's files, and download in a RUN step, which is held to that network.",
    ))
}

fn continued(line: &str, escape: char) -> Option<&str> {
    line.trim_end_matches([' ', '\t']).strip_suffix(escape)
}

fn joined(lines: &[&str], escape: char) -> String {
    const MAX_LINES: usize = 1000;
    let mut instruction = String::new();
    for line in lines.iter().take(MAX_LINES) {
        match continued(line, escape) {
            Some(part) => instruction += part,
            None => return instruction + line,
        }
    }
    // What is not read could hold anything.
    instruction + " $"
}

fn may_download(instruction: &str) -> bool {
    let mut words = instruction.split_whitespace().filter(|word| !word.starts_with("--"));
    let is_onbuild = |word: &&str| word.to_lowercase().starts_with("onbu");
    let is_add = words.find(|word| !is_onbuild(word)).is_some_and(|verb| verb.eq_ignore_ascii_case("add"));
    // Quotes, variables and JSON's escapes can all spell a URL, but not without one of these.
    is_add && words.any(|word| word.contains([':', '$']) || word.contains(r"\u"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_add_that_may_be_a_download_is_found_however_it_is_spelled() {
        for text in [
            "\u{feff}add https://a.example/f /f\r\n",
            "ARG U\nADD $U /f",
            r#"ADD ["http\u003a//a.example", "/f"]"#,
            "AD\\\n# why\n\nD ht\"\"tp://a.example /f",
            "ONBUILD ADD --chown=1 http://a.example /f",
            "RUN echo \\\\\nADD http://a.example /f",
            "RUN echo `\nADD http://a.example /f",
            "# escape=`\nRUN echo \\\nADD `\n http://a.example /f",
        ] {
            assert!(download_past_the_network(text).is_some(), "{text}");
        }
        for text in [
            "ADD --chown=me:me app.tar /app",
            "# ADD http://a.example /f\nCOPY $A /f",
            "RUN apk \\\r\n  add tool=$VERSION && curl https://a.example",
        ] {
            assert!(download_past_the_network(text).is_none(), "{text}");
        }
    }
}
