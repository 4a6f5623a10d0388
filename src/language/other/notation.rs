//! Code of any language: one piece, with the names and the comments that stand in it.

use regex::Regex;

use super::Other;
use crate::language::notation::whole;
use crate::language::{Files, Notation, Piece, PieceKind, Tool, braced};

impl Notation for Other {
    /// Its real tags come from the configuration.
    fn tags(&self) -> &'static [&'static str] {
        &["snippet"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(
            r#"(?m)^(?:require(?:_relative|_once)?|use|include|using|import|library|puts|pp?|print|say|echo|my|local)(?: +|\()['"$@\w][^\n]*['");\w]$"#,
            r"|^<\?php|^\$?[a-z_]\w* (?:=|<-) .*\w[.(]|^[A-Z][\w:]*(?:\.|::|->)\w+\(.*\)"
        )
    }

    fn prompt(&self) -> Option<&'static Regex> {
        None
    }

    fn is_session(&self, _text: &str) -> bool {
        false
    }

    fn is_one_session(&self) -> bool {
        false
    }

    fn pieces(&self, code: &str) -> Vec<Piece> {
        let comments = pattern!(r#"(?m)(?:^|\s)(?:#|//|--) ?([^{\n][^\n]*)$"#)
            .captures_iter(code)
            .map(|found| found[1].trim().to_owned());
        let (comments, uses) = (comments.collect(), braced::words(code).map(String::from).collect());
        whole(code).pop().map(|piece| Piece { kind: PieceKind::Other, comments, uses, ..piece }).into_iter().collect()
    }

    fn runs_alone(&self, _code: &str) -> bool {
        false
    }

    fn lines_in_trace(&self, _text: &str, _is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        Vec::new()
    }

    fn literal(&self, text: &str) -> String {
        serde_json::Value::from(text).to_string()
    }

    fn command(&self, _words: &[String]) -> Option<Tool> {
        None
    }

    fn example(&self, _files: &dyn Files, _name: &str, _input: &str) -> Option<String> {
        None
    }
}
