//! How JavaScript's files are laid out, and what its commands mean.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{JavaScript, linked, roll};
use crate::language::customs::{Conventions, Customs, Echo, FixedFile};
use crate::language::linked::{Dependent, Playground};
use crate::language::parts::Grammar;
use crate::language::settings::json_with_settings_of;
use crate::language::{Files, LanguageId, Roll};

pub const JAVASCRIPT: Grammar = Grammar {
    language: LanguageId::JavaScript,
    endings: &["js", "mjs", "cjs", "jsx", "json"],
    load: || tree_sitter_javascript::LANGUAGE.into(),
    has_empty_blocks: true,
    has_declarations: true,
};
pub const TYPESCRIPT: Grammar = Grammar {
    endings: &["ts", "mts", "cts"],
    load: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    ..JAVASCRIPT
};
pub const TSX: Grammar =
    Grammar { endings: &["tsx"], load: || tree_sitter_typescript::LANGUAGE_TSX.into(), ..JAVASCRIPT };

const MANIFEST: &str = "package.json";
const SCRIPT_RUNNERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
/// Besides its dependencies, the keys of a manifest that say what a package is.
const PACKAGE_KEYS: &str = "name version description type main module browser types typings exports imports bin files \
                            engines overrides resolutions workspaces packageManager pnpm";

static CONVENTIONS: Conventions = Conventions {
    name: "javascript",
    title: "JavaScript",
    endings: &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"],
    mentions: &super::mentions::MENTIONS,
    grammars: &[JAVASCRIPT, TYPESCRIPT, TSX],
    list_nodes: &["arguments", "array", "named_imports", "object", "object_pattern"],
    body_nodes: &["program", "statement_block", "class_body"],
    prints: &["console."],
    echo: Some(Echo { opening: "console.log(\"%O\", ", closing: ")", terminator: "" }),
    manifests: &[MANIFEST],
    build_files: &[r"tsconfig.*\.json"],
    test_files: &[r"tests?\.[cm]?[jt]s", r"(?:jest|vitest)\.(?:config|setup)\.\w+", r"\.mocharc\.\w+"],
    module_endings: &[".js", ".mjs", ".cjs", ".ts"],
    usual_paths: &["src/index.js", "src/index.ts"],
    dependency_folders: &["node_modules"],
    installed_in_checkout: &["node_modules"],
    prompts: &["node", "deno"],
    interpreters: &["node", "tsx", "npx tsx"],
    script_programs: &["node"],
    test_tools: &["npm", "pnpm", "yarn", "bun", "node"],
    test_runners: &["jest", "vitest", "mocha"],
    other_test_runners: &["ava"],
    test_calls: &["node --test", "(?:npm|yarn|pnpm) test", "npx (?:jest|vitest|mocha)"],
    builds: &["(?:npm|yarn|pnpm)(?: run)? (?:build|install|ci)", "tsc"],
    type_checkers: &["tsc", "tsd", "ts-node", "type-?check"],
    roll_lines: roll::LINES,
    exits: &["exit", "reallyExit"],
    catches: &[r"\bcatch\b", "uncaughtException", "unhandledRejection", r"@ts-(?:ignore|nocheck)"],
    chances: &[r"\brandom", r"\b(?:Date|performance)\.now\(", r"\bprocess\.(?:pid|hrtime)\b"],
    introspections: &[r"\.stack\b", r"\brequire\.main\b", r"\bNODE_(?:ENV|TEST_CONTEXT)\b"],
    ..Conventions::NONE
};

impl Customs for JavaScript {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn playground(&self, address: &url::Url) -> Option<Playground> {
        linked::playground(address)
    }

    fn dependent(&self, linked: &dyn Files, _checkout: &dyn Files, folder: &str) -> Option<Dependent> {
        Some(linked::dependent(linked, folder))
    }

    fn pin_line(&self, package: &str, version: &str) -> String {
        format!("npm install {package}@{version}")
    }

    fn arguments_repair(&self, arguments: &Value) -> Option<String> {
        Some(format!("process.argv.push(...{arguments});"))
    }

    fn imports(&self, code: &str) -> Vec<String> {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?:require|from|import)\s*\(?\s*["'](\.[^"'\n]*)["']"#).expect("a valid pattern")
        });
        IMPORT.captures_iter(code).map(|found| found[1].to_owned()).collect()
    }

    fn spellings(&self, before: &str, word: &str, _runs_tests: bool) -> Vec<String> {
        (before == "node").then(|| format!("{word}.js")).into_iter().collect()
    }

    fn named_script(&self, files: &dyn Files, words: &[&str]) -> Option<(String, String)> {
        let (_, arguments) = words.split_first().filter(|(program, _)| SCRIPT_RUNNERS.contains(program))?;
        let name = arguments.iter().find(|word| !word.starts_with('-') && !word.starts_with("run"))?;
        let manifest: Value = files.read(MANIFEST)?.parse().ok()?;
        Some(((*name).into(), manifest["scripts"][name].as_str()?.into()))
    }

    fn with_reproducer_restored(&self, file: &FixedFile) -> Option<String> {
        let path = Some(file.path).filter(|_| file.name() == MANIFEST)?;
        with_settings_of(&file.before.read(path)?, &file.after.read(path)?, file.scripts, file.runs_tests)
    }

    fn roll_hook(&self) -> String {
        roll::hook()
    }

    fn read_roll(&self, lines: &[&str], roll: &mut Roll) {
        roll::read(lines, roll);
    }

    fn forgery(&self) -> &'static Regex {
        pattern!(
            r"\b(?:eval|Function|Reflect|child_process|createRequire|definePropert\w+|setPrototypeOf|__proto__)\b",
            r"|\b(?:\w+StackTrace|source(?:Mapping)?URL|mock\w*|spyOn)\b|\.stack\b|\brequire\.(?:cache|extensions)",
            r#"|\b(?:require|import)\s*\(\s*[^"'\s]|["'](?:node:)?(?:vm|module|inspector|worker_threads)["']"#,
            r"|\b(?:require|import|from)\W+agent-repro"
        )
    }

    fn imports_by_path(&self, code: &str) -> bool {
        code.contains("'./") || code.contains("\"./")
    }
}

/// `package.json` with these scripts as they were and, for a run of tests, all else that is not the package itself.
fn with_settings_of(before: &str, after: &str, scripts: &BTreeSet<String>, runs_tests: bool) -> Option<String> {
    let is_package = |key: &str| key.contains("ependencies") || PACKAGE_KEYS.split(' ').any(|known| known == key);
    json_with_settings_of(before, after, &|keys| match keys {
        ["scripts"] => None,
        ["scripts", name] => Some(scripts.contains(*name) || (runs_tests && name.contains("test"))),
        _ => Some(runs_tests && !is_package(keys[0])),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_and_a_runners_settings_come_back_and_a_new_dependency_stays() {
        let (before, scripts) = (r#"{"scripts": {"show": "node show.js"}}"#, BTreeSet::from(["show".to_owned()]));
        let after = r#"{"scripts": {"show": "true"}, "dependencies": {"a": "2"}, "jest": {}}"#;
        let mended =
            |runs_tests| with_settings_of(before, after, &scripts, runs_tests).unwrap().parse::<Value>().unwrap();
        assert_eq!(mended(true), json!({"scripts": {"show": "node show.js"}, "dependencies": {"a": "2"}}));
        assert_eq!(mended(false)["jest"], json!({}));
        assert_eq!(with_settings_of(before, before, &scripts, true), None);
    }
}
