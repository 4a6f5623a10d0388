//! A roll call of Node's test runners. Jest, Vitest and Mocha get a hook, and the others speak TAP.

use crate::language::roll::{Roll, TestState, hook_file};

pub const LINES: &[&str] = &["^ *(not )?ok [0-9]", "^ *# ", "^Bail out!"];

/// From Node 23 on, `node --test` prints TAP only when it is asked to. A second reporter would be refused.
const ASK_FOR_TAP: &str = r#"case $(node -v 2>/dev/null) in v2[3-9].*|v[3-9][0-9].*)
  { printf %s "$roll_command$NODE_OPTIONS"; cat package.json; } 2>/dev/null | grep -q test-reporter || NODE_OPTIONS="--test-reporter=tap $NODE_OPTIONS"
esac"#;

pub fn hook() -> String {
    let file = hook_file("roll.cjs", include_str!("driver/roll.cjs"));
    format!("{file}\n{ASK_FOR_TAP}\nexport NODE_OPTIONS=\"--require $roll/roll.cjs $NODE_OPTIONS\"")
}

pub fn read(lines: &[&str], roll: &mut Roll) {
    // Without subtests, a comment is the title of the points below it.
    let is_nested = lines.iter().any(|line| line.starts_with("# Subtest: "));
    let mut open: Vec<(usize, &str)> = Vec::new();
    for line in lines {
        let text = line.trim_start();
        let depth = line.len() - text.len();
        if let Some(title) = text.strip_prefix(if is_nested { "# Subtest: " } else { "# " }) {
            open.retain(|(above, _)| *above < depth);
            open.push((depth, title));
        } else if let Some(point) =
            pattern!(r"^(not )?ok \d+(?: -)? ?(.*?)(?: # (?i:(skip|todo)|time=).*)?$").captures(text)
        {
            let state = match (point.get(3), point.get(1)) {
                (Some(_), _) => TestState::Skipped,
                (_, Some(_)) => TestState::Failed,
                _ => TestState::Passed,
            };
            let holders = open.iter().filter(|(above, _)| *above < depth || !is_nested).map(|(_, title)| *title);
            roll.add(&holders.chain([&point[2]]).collect::<Vec<_>>().join(" > "), state);
        }
        roll.is_cut_short |= line.starts_with("Bail out!");
    }
}
