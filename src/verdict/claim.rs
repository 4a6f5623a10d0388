//! What is said to go wrong.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::wording::last_name;
use super::{Failure, FailureKind, Frame, Origin};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", tag = "claim")]
pub enum Claim {
    /// The report shows or names an error.
    Failure(ClaimedFailure),
    /// The report says that the code ends normally with a wrong result.
    WrongOutput(WrongOutput),
    /// The report says that the code never ends.
    Hang,
    /// The report names nothing to compare with.
    Unstated,
    /// There is no report, and the configuration has `expect`.
    Expect(Expectation),
    /// There is neither: the claim is that the command fails.
    CommandFails,
}

/// As much of a failure as the report gives.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimedFailure {
    pub kind: Option<FailureKind>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub message: Option<String>,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// The wrong value, which a failing assertion must show if it shows any.
    pub wrong_value: Option<String>,
    /// The reproducer uses the project and does not make this error up, so it may surface in the reproducer's own
    /// lines: an assertion on a result, or an `unwrap` of the project's error.
    pub may_surface_in_reproducer: bool,
    /// The report does not tie the failure to this code, which may be a working control. A clean run proves nothing.
    pub may_be_control: bool,
    /// It is a crash of the project, which runs tests. The reporter's tests may fail with or without it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tests_may_fail: bool,
    /// The reporter wants the command to refuse its input with this message, in place of the trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wanted_refusal: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WrongOutput {
    /// What the reporter got.
    pub actual: Option<String>,
    /// What the reporter wanted.
    pub expected: Option<String>,
    /// Other spellings of what they wanted.
    pub also_expected: Vec<String>,
    /// The snippet's cell that gives the result. Without one, all that is printed is searched.
    pub cell: Option<usize>,
    /// The other results of a transcript that does not say which one is wrong. All must come again.
    pub other_cells: Vec<CellResult>,
    /// The file that the command may rewrite.
    pub file: Option<InputFile>,
    /// `actual` and the other results are all that their cells gave in a probe, so nothing but the same will match.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_whole: bool,
    /// The reporter wants an error in place of the result: one of these types, or any if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wanted_errors: Option<Vec<String>>,
    /// `actual` is a message of a tool, so its going is the cure. These are the others that came with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_messages: Option<Vec<String>>,
    /// The command runs the reporter's tests, which may fail with or without the bug.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tests_may_fail: bool,
    /// The code draws its data at random, so long decimals are not compared.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub numbers_vary: bool,
    /// The result is a sum, whose terms may come in any order.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub terms_vary: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
pub struct CellResult {
    pub cell: usize,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
pub struct InputFile {
    pub path: String,
    /// Its text before the command runs.
    pub before: String,
}

/// What is true while the bug is present.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The exit code. Left out, any code but 0 will do, and with `stdout_contains` 0 too.
    pub exit: Option<u8>,
    /// Text that standard output holds.
    pub stdout_contains: Option<String>,
    /// Text that standard error holds.
    pub stderr_contains: Option<String>,
    /// Text in standard error that marks another failure.
    pub forbidden_stderr: Option<String>,
}

impl Claim {
    /// The claim for a person, in a line or, for wrong output, a few.
    pub fn describe(&self) -> String {
        match self {
            Self::Failure(failure) => failure.describe(),
            Self::WrongOutput(output) => output.describe(),
            Self::Hang => "The code never ends.".into(),
            Self::Unstated => "The report names no failure to compare with.".into(),
            Self::Expect(expectation) => expectation.describe(),
            Self::CommandFails => "The command fails.".into(),
        }
    }
}

impl ClaimedFailure {
    /// Whether it is TypeScript's, by its code or, where that was left out, by its wording.
    pub fn is_type_error(&self) -> bool {
        let sign = pattern!(
            r"TS\d{4}|ts\(\d{4}|is not assignable to|does not exist on type|No overload matches|has no exported member",
            "|implicitly has|is missing in type|is missing the following|does not satisfy the constraint"
        );
        self.type_name.iter().chain(&self.message).any(|text| sign.is_match(text))
    }

    pub fn project_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| frame.origin == Origin::Project)
    }

    fn describe(&self) -> String {
        let message = self.message.as_deref().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        let unnamed = match self.kind {
            Some(FailureKind::Panic) => "A panic",
            Some(FailureKind::Crash) => "A crash",
            Some(FailureKind::AssertionMismatch) => "A failing assertion",
            Some(FailureKind::FailingTest) => "A failing test",
            Some(FailureKind::CompilerError) => "A compiler error",
            Some(FailureKind::ResourceFailure) => "A lack of resources",
            _ => "An error",
        };
        let mut text = self.type_name.as_deref().unwrap_or(unnamed).to_owned();
        text.extend(message.filter(|message| !message.is_empty()).map(|message| format!(": {message}")));
        text.extend(self.wrong_value.as_ref().map(|value| format!(", on the value {value}")));
        text.extend(self.project_frames().next().map(|frame| match &frame.function {
            Some(function) => format!(" (in {function}, {})", frame.file),
            None => format!(" (in {})", frame.file),
        }));
        text
    }
}

impl WrongOutput {
    /// Whether it is an error that the reporter wants in place of the result.
    pub fn asks_for(&self, failure: &Failure) -> bool {
        let name = failure.type_name.as_deref().map(last_name);
        let is_asked =
            |types: &Vec<String>| types.is_empty() || types.iter().any(|wanted| Some(last_name(wanted)) == name);
        // An operator that the project no longer offers for these values is refused by the interpreter.
        let is_refusal = failure.message.starts_with("unsupported operand");
        failure.kind == FailureKind::Exception
            && (failure.arose_in_project() || is_refusal)
            && self.wanted_errors.as_ref().is_some_and(is_asked)
    }

    fn describe(&self) -> String {
        let labelled = |label: &str, text: &Option<String>| {
            let text = text.as_deref()?.trim_end();
            Some(format!("{label}:{}{text}", if text.contains('\n') { '\n' } else { ' ' }))
        };
        let parts = [labelled("Wrong result", &self.actual), labelled("Expected", &self.expected)];
        let parts = parts.into_iter().flatten().reduce(|first, second| format!("{first}\n{second}"));
        parts.unwrap_or_else(|| "A result is wrong, but the report does not say which.".into())
    }
}

impl Expectation {
    fn describe(&self) -> String {
        let any_code = if self.stdout_contains.is_some() { "The command ends" } else { "The command fails" };
        let mut text = self.exit.map_or(any_code.into(), |code| format!("The command exits with {code}"));
        text.extend(self.stdout_contains.as_ref().map(|part| format!(", with {part:?} in its output")));
        text.extend(self.stderr_contains.as_ref().map(|part| format!(", with {part:?} in its error output")));
        text.extend(self.forbidden_stderr.as_ref().map(|part| format!(", without {part:?} in its error output")));
        text + "."
    }
}
