//! The least project that a builder of pages needs around what a report gives. All of it is learnt from the builder's
//! own documents and settings.

use super::blocks::{Classified, Content};
use super::cues::Cue;
use super::inputs::Inputs;
use super::usage::{Manual, SampleSettings};
use super::{Page, errors, files, settings, text};

const MAX_FORMATS: usize = 2;

pub struct Scaffold<'a> {
    usage: &'a Manual<'a>,
    /// The documented command.
    words: Vec<String>,
    settings: &'a str,
    sample: SampleSettings,
    front_page: String,
}

impl<'a> Scaffold<'a> {
    /// `None` unless the project builds a folder of pages.
    pub fn of(usage: &'a Manual<'a>) -> Option<Self> {
        let (words, settings) = (usage.builder()?, usage.settings.first()?);
        let sample = usage.sample(settings)?;
        Some(Self { usage, words, settings, front_page: usage.front_page(&sample)?, sample })
    }

    /// The documented line, and the same for each other format that the report names.
    pub fn lines(&self, page: &Page) -> Vec<String> {
        let line = self.words.join(" ");
        let format = self.words.windows(2).find(|pair| pair[0].starts_with('-')).map(|pair| pair[1].as_str());
        let others = format.map(|format| self.usage.modules_beside(format)).unwrap_or_default();
        let said: Vec<String> =
            page.texts().filter(|text| !text.contains("Traceback")).map(str::to_lowercase).collect();
        let is_said = |other: &&String| {
            let ways = [
                format!("make {other}"),
                format!("-b {other}"),
                format!("`{other}`"),
                format!("{other} build"),
                format!("{other} output"),
            ];
            Some(other.as_str()) != format
                && (said.iter().any(|text| ways.iter().any(|way| text.contains(way)))
                    || text::identifiers(&page.document.title).any(|word| word.eq_ignore_ascii_case(other)))
                && self.usage.knows(other)
        };
        let variant =
            |other: &String| line.replacen(&format!(" {} ", format.unwrap_or_default()), &format!(" {other} "), 1);
        [line.clone()].into_iter().chain(others.iter().filter(is_said).take(MAX_FORMATS).map(variant)).collect()
    }

    /// Whether the line is the builder, by its command or as a module.
    pub fn is_run_by(&self, page: &Page, line: &str) -> bool {
        let words: Vec<&str> = line.split_whitespace().collect();
        words.first() == Some(&self.words[0].as_str())
            || words.windows(2).any(|pair| pair[0] == "-m" && page.codebase.is_named(pair[1]))
    }

    /// Completes the files for these lines. False if the report gives no page to build.
    pub fn complete(&self, page: &Page, lines: &[String], inputs: &mut Inputs) -> bool {
        let suffix = self.front_page.rsplit('.').next().unwrap_or_default();
        let is_page = |path: &str| path.ends_with(&format!(".{suffix}"));
        let is_loose = |(at, one): &(usize, &Classified)| {
            !inputs.blocks.contains(at)
                && matches!(one.cue, Cue::None | Cue::Input)
                && files::name_of(one).is_none()
                && errors::trace_start(&one.block.text).is_none()
        };
        let loose: Vec<(usize, &Classified)> = page.blocks.iter().enumerate().filter(is_loose).collect();
        let is_markup = |one: &Classified| {
            matches!(one.content, Content::Text)
                && !crate::verdict::is_diagnostic(&one.block.text)
                && (one.block.tag.is_empty() || one.block.tag.starts_with(&suffix[..1]))
        };
        let (markup, others): (Vec<_>, Vec<_>) = loose.into_iter().partition(|(_, one)| is_markup(one));
        let has_front = inputs.files.iter().any(|file| file.path.ends_with(&self.front_page));
        if !has_front && (!markup.is_empty() || inputs.files.iter().any(|file| is_page(&file.path))) {
            let text: Vec<&str> = markup.iter().map(|(_, one)| one.block.raw.as_str()).collect();
            inputs.add(&self.front_page, &text.join("\n\n"), page.codebase);
            inputs.blocks.extend(markup.iter().map(|(at, _)| at));
        }
        let pages: String =
            inputs.files.iter().filter(|file| is_page(&file.path)).map(|file| file.text.as_str()).collect();
        if pages.is_empty() {
            return false;
        }
        place_code(page, &pages, &others, inputs);

        let given = inputs.files.iter().find(|file| file.path.rsplit('/').next() == Some(self.settings));
        let path = given.map_or(self.settings, |file| &file.path).to_owned();
        settings::for_builder(page, self.usage, &path, &self.sample, inputs);
        let words = lines.iter().filter(|line| self.is_run_by(page, line)).flat_map(|line| line.split_whitespace());
        let source = words
            .map(|word| word.trim_matches(['.', '/']))
            .find(|word| ["doc", "docs", "source", "src"].contains(word));
        let source = source.or(path.rsplit_once('/').map(|(folder, _)| folder));
        for file in inputs.files.iter_mut().filter(|file| is_page(&file.path) || file.path == path) {
            if let Some(source) = source.filter(|_| !file.path.contains('/')) {
                file.path = format!("{source}/{}", file.path);
            }
        }
        true
    }

    /// The line for files whose settings lie in a folder of their own.
    pub fn aimed(&self, line: &str, inputs: &Inputs) -> String {
        let folder = inputs.files.iter().find_map(|file| file.path.strip_suffix(&format!("/{}", self.settings)));
        folder.map_or(line.into(), |folder| line.replacen(" . ", &format!(" {folder} "), 1))
    }
}

/// Puts the reporter's code where the pages look for it.
fn place_code(page: &Page, pages: &str, loose: &[(usize, &Classified)], inputs: &mut Inputs) {
    let targets: Vec<&str> = pattern!(r"(?m)::+ +([A-Za-z_][\w.]*)\s*$")
        .captures_iter(pages)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    for file in
        inputs.files.iter_mut().filter(|file| super::codebase::is_source(&file.path) && !file.path.contains('/'))
    {
        let module = format!(".{}", file.path.split('.').next().unwrap_or_default());
        let package = targets.iter().find_map(|target| target.strip_suffix(&module));
        if let Some(package) = package.filter(|package| !page.codebase.is_named_in(package)) {
            file.path = format!("{}/{}", package.replace('.', "/"), file.path);
        }
    }
    let code = loose.iter().find_map(|(at, one)| match &one.content {
        Content::Script { language, pieces, .. } => Some((*at, one, language, pieces)),
        _ => None,
    });
    if let Some((at, one, language, pieces)) = code {
        let is_member = |part: &&str| pieces.iter().any(|piece| piece.binds.contains(*part));
        let module =
            |target: &&str| target.split('.').take_while(|part| !is_member(part)).collect::<Vec<_>>().join("/");
        let stem = targets.iter().map(module).find(|stem| !stem.is_empty()).unwrap_or("example".into());
        let path = format!("{stem}.{}", language.notation().tags()[0]);
        if !inputs.has(&path) {
            inputs.add(&path, &one.block.raw, page.codebase);
            inputs.blocks.push(at);
        }
    }
}
