//! What ties a line to one machine or to one day: home folders, absolute paths, and installs and images with no pin.

use super::{MAX_ALIKE, Rule};
use crate::report::one_line;

const MAX_QUOTED: usize = 80;
/// Options of installers and of `docker run` whose value is the next word.
const TAKES_A_VALUE: &str = concat!(
    r"^(?:-[rcfevwupm]|--(?:\S*url|requirement|constraint|editable|find-links|target|prefix|root|registry|features|python",
    r"|only-binary|no-binary|volume|mount|env|env-file|workdir|user|name|network|net|platform|entrypoint|publish|memory|cpus",
    r"|pull|cap-drop|security-opt|tmpfs|pids-limit))$"
);

/// `is_recipe` says that somebody is meant to follow the text. In any other, only a home folder matters.
pub fn remarks(line: &str, is_recipe: bool) -> Vec<(Rule, String)> {
    let quoted = |text: &str| format!("`{}`", one_line(text, MAX_QUOTED));
    let mut remarks = Vec::new();
    let is_run = is_recipe && !line.trim_start().starts_with('#');
    if let Some(path) = home_folder(line, is_recipe) {
        remarks.push((Rule::HomeFolder, format!("{} is in somebody's home folder. Take that part out.", quoted(path))));
    } else if let Some(path) = is_run.then(|| absolute_path(line)).flatten() {
        let message = format!("{} is an absolute path, which other machines lack. Make it relative.", quoted(path));
        remarks.push((Rule::AbsolutePath, message));
    }
    if is_run {
        let install = |name: String| format!("The install of {} is unpinned. Give its exact version.", quoted(&name));
        remarks.extend(unpinned_installs(line).into_iter().map(|name| (Rule::UnpinnedInstall, install(name))));
        let image = |name: String| format!("The image {} is unpinned. Add its digest.", quoted(&name));
        remarks.extend(unpinned_image(line).map(|name| (Rule::UnpinnedImage, image(name))));
    }
    remarks
}

fn home_folder(line: &str, is_recipe: bool) -> Option<&str> {
    let named =
        pattern!(r"(?:^|[^\w./}-]|file://|/mnt/[a-z])((?:/home|/Users|[A-Za-z]:[\\/]+Users)[\\/]+[\w.\-[:^ascii:]]+)");
    let named = named.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_str()));
    let own = pattern!(r"(?:^|[\s='\x22`])((?:~|/root)/[\w.][\w./-]*)");
    let own = is_recipe.then(|| own.captures(line)).flatten().and_then(|found| Some(found.get(1)?.as_str()));
    named.chain(own).find(|path| *path != "/home/sandbox")
}

fn absolute_path(line: &str) -> Option<&str> {
    // What is mounted into a container is there on any machine.
    let is_mounted = |path: &str| path.split('/').nth(1).is_some_and(|top| line.contains(&format!(":/{top}")));
    let paths = pattern!(r"(?:^|[\s='\x22`(])((?:/[\w.@+-]+){2,}|[A-Z]:\\[\w\\.-]+)").captures_iter(line);
    let is_everywhere = pattern!(
        r"^/(?:bin|dev|proc|sys|workspace|cache|home/sandbox|usr/(?:bin|lib)|etc/os-release|tmp/\.?reproforge)\b"
    );
    // A server's routes look the same, but seldom begin or end as a file's path does.
    let is_a_file = pattern!(
        r"^(?:/(?:opt|srv|mnt|media|var|tmp|usr|etc|data|private|Volumes|nix|work|app)/|[A-Z]:)|\.[a-z]\w{0,4}$"
    );
    paths
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .find(|path| is_a_file.is_match(path) && !is_everywhere.is_match(path) && !is_mounted(path))
}

/// The words that are neither options nor their values, up to the end of the command.
fn operands(arguments: &str) -> Vec<String> {
    let command = pattern!(r"[;&|`)#]| \d?>").split(arguments).next().unwrap_or_default();
    let mut words =
        shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(Into::into).collect()).into_iter();
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        if pattern!(TAKES_A_VALUE).is_match(&word) {
            words.next();
        } else if !word.starts_with('-') {
            operands.push(word.trim_matches(['\'', '"']).to_owned());
        }
    }
    operands
}

fn unpinned_installs(line: &str) -> Vec<String> {
    let installer = pattern!(
        r"\b(?:pip[\d.x]* install|(?:poetry|uv|cargo|yarn|pnpm|apk) add|(?:npm|pnpm) (?:install|i|add)|go (?:get|install)",
        r"|(?:cargo|gem|conda|brew|apt|apt-get)(?: -\S+)* install) "
    );
    let is_package = pattern!(r"^(?:git\+\S+|@?[A-Za-z][\w./@+\[\],=<>~^!*-]*)$");
    let is_pinned = pattern!(r".(?:===?|[@=])v?\d+\.\d[^*x]*$|==\d+$|@[0-9a-f]{7,40}$|\.(?:whl|tgz|gz|zip|deb)$");
    let mut names = Vec::new();
    for found in installer.find_iter(line).take(MAX_ALIKE) {
        let arguments = &line[found.end()..];
        if !pattern!(r"--(?:version|path|rev|no-index)\b").is_match(arguments) {
            // In prose, the command's end is not marked.
            let packages = operands(arguments)
                .into_iter()
                .take_while(|word| !["and", "then", "the", "to", "or"].contains(&word.as_str()));
            let is_range = |word: &str| word.contains(['<', '>', '~', '^', '!']);
            names.extend(
                packages.filter(|word| is_package.is_match(word) && (is_range(word) || !is_pinned.is_match(word))),
            );
        }
    }
    names
}

fn unpinned_image(line: &str) -> Option<String> {
    let named = pattern!(r"^\W*(?:(?i:image)\W*[:=][\s*`'\x22]*|FROM (?:--\S+ )*)([\w$][^\s`'\x22]*)").captures(line);
    let run = || operands(&line[pattern!(r"\b(?:docker|podman) (?:run|pull) ").find(line)?.end()..]).into_iter().next();
    let name = named.map(|found| found[1].to_owned()).or_else(run)?;
    let is_image =
        pattern!(r"^[a-z0-9][\w./:-]*$").is_match(&name) && !["scratch", "none", "null"].contains(&name.as_str());
    (is_image && !line.contains("sha256:")).then_some(name)
}
