//! A Jupyter notebook as Markdown.

use serde_json::Value;

use super::fenced;

/// Each cell of code with what it showed. The words between them are kept as plain sentences.
pub fn as_markdown(json: &str) -> Option<String> {
    let notebook: Value = serde_json::from_str(json.trim_start_matches('\u{feff}')).ok()?;
    let about = &notebook["metadata"];
    let tag = about["language_info"]["name"].as_str().or(about["kernelspec"]["language"].as_str()).unwrap_or_default();
    let cell = |cell: &Value| {
        let source = joined(&cell["source"]);
        if cell["cell_type"] != "code" {
            return format!("\n{}\n", pattern!(r"(?m)^#+ |```+|~~~+|<!--").replace_all(&source, ""));
        }
        // Such lines are for the notebook, and are no code.
        let (magic, code): (Vec<&str>, Vec<&str>) = source.lines().partition(|line| line.starts_with(['%', '!']));
        let installs = magic.iter().filter(|line| line.contains(" install ")).map(|line| fenced("", "sh", &line[1..]));
        let shown: String = cell["outputs"].as_array().into_iter().flatten().map(output).collect();
        let blocks = [("", tag, code.join("\n")), ("Output:", "", shown)];
        let blocks = blocks.iter().filter(|(.., text)| !text.trim().is_empty());
        installs.chain(blocks.map(|(lead, tag, text)| fenced(lead, tag, text))).collect()
    };
    Some(notebook["cells"].as_array()?.iter().map(cell).collect())
}

/// A picture has no text to compare, and neither has what went to the error output.
fn output(output: &Value) -> String {
    match output["output_type"].as_str() {
        Some("stream") if output["name"] != "stderr" => joined(&output["text"]),
        Some("execute_result") => joined(&output["data"]["text/plain"]) + "\n",
        Some("error") => {
            let lines = output["traceback"].as_array().into_iter().flatten().filter_map(Value::as_str);
            console::strip_ansi_codes(&lines.collect::<Vec<_>>().join("\n")).into_owned() + "\n"
        }
        _ => String::new(),
    }
}

/// A notebook's text is a string, or a list of lines.
fn joined(text: &Value) -> String {
    text.as_str().into_iter().chain(text.as_array().into_iter().flatten().filter_map(Value::as_str)).collect()
}
