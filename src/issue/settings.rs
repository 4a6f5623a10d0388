//! A tool's settings, where a report gives them with no file's name, or gives only a part of what the tool needs.

use super::blocks::{Classified, Content};
use super::cues::Cue;
use super::inputs::Inputs;
use super::usage::{Manual, SampleSettings};
use super::{Page, errors, files, text};

const MAX_KEYS: usize = 8;
/// Several tools share it, each with a table of its own.
const SHARED: &str = "pyproject.toml";

/// The blocks with no name that hold settings, each under the name of a file that the project's source opens.
pub fn of_blocks(page: &Page) -> Inputs {
    let mut found = Inputs::default();
    let is_open = |(_, one): &(usize, &Classified)| {
        matches!(one.content, Content::Text | Content::Script { .. })
            && matches!(one.cue, Cue::None | Cue::Input | Cue::Environment)
            && files::name_of(one).is_none()
            && errors::trace_start(&one.block.text).is_none()
    };
    for (at, one) in page.blocks.iter().enumerate().filter(is_open) {
        let name = page.usage.filter(|usage| holds_settings(one, usage)).and_then(|usage| file_for(one, usage));
        if let Some(name) = name.filter(|name| !found.has(name)) {
            found.add(name, &one.block.raw, page.codebase);
            found.blocks.extend(found.has(name).then_some(at));
        }
    }
    found
}

fn keys(text: &str) -> impl Iterator<Item = &str> {
    let key = pattern!(r#"(?m)^(?: {0,4}")?([A-Za-z][\w.-]*)"? *(?:=|:(?: |$))"#);
    key.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).take(MAX_KEYS)
}

fn holds_settings(one: &Classified, usage: &Manual) -> bool {
    let text = &one.block.text;
    let is_setting = pattern!(r#"^(?:$|[\s#;\[\]{})]|"?[A-Za-z][\w.-]*"? *[=:])"#);
    let is_announced = ["toml", "ini", "cfg", "yaml", "yml"].contains(&one.block.tag.as_str())
        || pattern!(r"(?i)\b(?:conf|config\w*|settings?)\b").is_match(&one.block.lead)
        || pattern!(r"^\[[\w.: -]+\]\n").is_match(text);
    // Short names are those of variables too.
    let is_known = |key: &str| (is_announced || key.contains(['_', '-'])) && usage.knows(key);
    text.lines().all(|line| is_setting.is_match(line))
        && keys(text).filter(|key| is_known(key)).count() * 2 >= keys(text).count().max(1)
}

fn file_for<'a>(one: &Classified, usage: &'a Manual) -> Option<&'a str> {
    let tag = one.block.tag.replace("yaml", "ml").replace("yml", "ml");
    if one.block.text.contains("[tool.") {
        return usage.knows(SHARED).then_some(SHARED);
    }
    let fits = |name: &&String| !tag.is_empty() && (name.ends_with(&tag) || tag == "ini" && name.ends_with("rc"));
    usage.settings.iter().find(fits).or(usage.settings.first()).map(String::as_str)
}

/// Adds the settings that stand in sentences, and the section that a quoted part of a file was cut from.
pub fn complete(page: &Page, usage: &Manual, inputs: &mut Inputs) {
    let is_settings = |path: &str| usage.settings.iter().any(|name| path.rsplit('/').next() == Some(name));
    let given = inputs.files.iter().map(|file| file.path.as_str()).find(|path| is_settings(path));
    let Some(path) = given.or(usage.settings.first().map(String::as_str)).map(String::from) else { return };
    let spans = page.document.lines.iter().flat_map(|line| line.text.split('`').skip(1).step_by(2));
    let told: Vec<&str> =
        spans.filter(|span| pattern!(r"^[a-z]+[-_][\w-]+ ?= ?[^=]+$").is_match(span)).take(MAX_KEYS).collect();
    for setting in told {
        let is_new = |key: &str| usage.knows(key) && !inputs.files.iter().any(|file| file.text.contains(key));
        if keys(setting).all(is_new) && !pattern!(r"\.(?:json|ya?ml)$").is_match(&path) {
            inputs.add(&path, "", page.codebase);
            inputs.files.iter_mut().filter(|file| file.path == path).for_each(|file| file.text.extend([setting, "\n"]));
        }
    }
    let is_cut = |text: &str| pattern!(r"(?:rc|\.ini|\.cfg)$").is_match(&path) && !pattern!(r"(?m)^\[").is_match(text);
    let cut = inputs.files.iter().find(|file| file.path == path && is_cut(&file.text));
    if let Some(section) = cut.and_then(|file| section_of(keys(&file.text).next()?, &usage.sample(&path)?)) {
        put_first(inputs, &path, &[section]);
    }
}

fn section_of(key: &str, sample: &SampleSettings) -> Option<String> {
    let above = sample.text.split(&format!("\n{key}")).next()?;
    above.lines().rfind(|line| line.starts_with('[')).map(String::from)
}

/// Gives a builder the settings file that it needs, with those lines of the project's own that the report's files rely on.
pub fn for_builder(page: &Page, usage: &Manual, path: &str, sample: &SampleSettings, inputs: &mut Inputs) {
    inputs.add(path, "", page.codebase);
    let folders: Vec<&str> = inputs.files.iter().filter_map(|file| Some(file.path.split_once('/')?.0)).collect();
    let names_folder = |line: &&str| {
        let value = pattern!(r#"^\w+ ?[=:] ?\[?["']([\w-]+)/?["']\]?$"#).captures(line);
        value.is_some_and(|found| folders.contains(&&found[1]))
    };
    let lines =
        plug_ins(page, usage, sample).into_iter().chain(sample.text.lines().filter(names_folder).map(String::from));
    let own = inputs.files.iter().find(|file| file.path == path).map_or("", |file| &file.text);
    let lacking: Vec<String> = lines.filter(|line| keys(line).all(|key| keys(own).all(|given| given != key))).collect();
    put_first(inputs, path, &lacking);
}

/// The sample's list of the project's own modules, with those beside them that the report names.
fn plug_ins(page: &Page, usage: &Manual, sample: &SampleSettings) -> Option<String> {
    let is_own = |module: &&str| module.split('.').next().is_some_and(|top| page.codebase.is_named(top));
    let (key, mut modules) = pattern!(r"(?m)^(\w+) ?= ?\[([^\]]*)\]").captures_iter(&sample.text).find_map(|list| {
        let items = pattern!(r"\w+(?:\.\w+)+").find_iter(list.get(2)?.as_str()).map(|item| item.as_str());
        let modules: Vec<String> = items.filter(is_own).map(String::from).collect();
        Some((list.get(1)?.as_str(), modules)).filter(|(_, modules)| !modules.is_empty())
    })?;
    let package = modules[0].rsplit_once('.')?.0.to_owned();
    let said: Vec<String> = page.texts().flat_map(text::identifiers).map(str::to_lowercase).collect();
    // A common word is no sign that the module of that name is meant.
    let is_meant = |name: &String| {
        let dotted = format!("{package}.{name}");
        page.texts().any(|text| text.contains(&dotted))
            || text::identifiers(&page.document.title).any(|word| word.eq_ignore_ascii_case(name))
            || said.iter().any(|word| word.starts_with(&format!("{name}_")) && usage.knows(word))
    };
    let named = usage.modules_beside(&modules[0]).into_iter().filter(is_meant).map(|name| format!("{package}.{name}"));
    let more: Vec<String> = named.filter(|module| !modules.contains(module)).collect();
    modules.extend(more);
    Some(format!("{key} = {}", serde_json::json!(modules)))
}

fn put_first(inputs: &mut Inputs, path: &str, lines: &[String]) {
    for file in inputs.files.iter_mut().filter(|file| file.path == path) {
        file.text.insert_str(0, &lines.iter().flat_map(|line| [line, "\n"]).collect::<String>());
        inputs.repairs.extend(lines.iter().map(|line| format!("Added to {path}: {line}")));
    }
}
