//! Decides whose code each frame of a trace is in.

use super::customs::{any_has, of_all};
use super::{Files, LANGUAGES, REPRODUCER_DIR, WORKSPACE};
use crate::verdict::{Frame, Origin};

const BUILD_FOLDERS: [&str; 6] = ["dist", "lib", "build", "out", "esm", "cjs"];

/// For a trace from our sandbox, where the project is exactly what lies in the workspace.
pub fn locate_observed(frames: &mut [Frame], files: &dyn Files) {
    for frame in frames {
        let printed = frame.file.trim_start_matches("file://");
        let in_workspace = printed.strip_prefix(WORKSPACE).and_then(|rest| rest.strip_prefix('/'));
        if in_workspace.is_none() && printed.starts_with('/') {
            continue;
        }
        let path = normalized(in_workspace.unwrap_or(printed));
        let mut parts = path.split('/');
        let top = parts.clone().next().unwrap_or_default();
        if top == REPRODUCER_DIR {
            frame.origin = Origin::Reproducer;
        } else if files.has(&path) && top != "vendor" {
            frame.origin = Origin::Project;
        } else if in_workspace.is_some() && !parts.any(is_dependency_folder) {
            // Not in the checkout: either its build made the file, or the reproducer brought it.
            let built = path.split('/').rev().skip(1).any(|part| BUILD_FOLDERS.contains(&part));
            frame.origin = if built { Origin::Project } else { Origin::Reproducer };
        } else {
            locate_by_language(frame, files);
            continue;
        }
        frame.file = path;
    }
}

/// For a trace from a reporter's machine, where the project is installed under one of its `packages`' names.
pub fn locate_reported(frames: &mut [Frame], files: &dyn Files, packages: &[String]) {
    for frame in frames {
        match reported_path(&frame.file.replace('\\', "/"), files, packages) {
            Some(path) => (frame.file, frame.origin) = (path, Origin::Project),
            None => locate_by_language(frame, files),
        }
    }
}

fn locate_by_language(frame: &mut Frame, files: &dyn Files) {
    if let Some(path) = LANGUAGES.iter().find_map(|language| language.source_of(files, frame)) {
        (frame.file, frame.origin) = (path, Origin::Project);
    }
}

fn reported_path(printed: &str, files: &dyn Files, packages: &[String]) -> Option<String> {
    let parts: Vec<&str> = printed.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
    // A reporter's own folder may bear the package's name too, so only what follows an install folder counts.
    let installed = parts.iter().rposition(|part| is_dependency_folder(part));
    let parts = &parts[installed.map_or(0, |at| at + 1)..];
    let ending_in = |tail: &str| {
        let suffix = format!("/{tail}");
        files.paths().iter().filter(|path| *path == tail || path.ends_with(&suffix)).min_by_key(|path| path.len())
    };
    for at in 0..parts.len() {
        if packages.iter().any(|package| names_package(parts[at], package)) {
            let inside = parts[at + 1..].join("/");
            let in_package = ending_in(&parts[at..].join("/")).or_else(|| ending_in(&inside));
            let built = installed.is_some() && parts.get(at + 1).is_some_and(|part| BUILD_FOLDERS.contains(part));
            if let Some(path) = in_package.cloned().or(built.then_some(inside)) {
                return Some(path);
            }
        }
    }
    // In the reporter's own clone. Bare and conventional names could as well be files of their program.
    let foreign = installed.is_some() || of_all(|one| one.foreign_paths).any(|at| printed.contains(at));
    (0..parts.len().saturating_sub(1))
        .map(|at| parts[at..].join("/"))
        .find(|tail| !foreign && files.has(tail) && !any_has(|one| one.usual_paths, tail))
}

/// Whether a part of a path is the package, as in `chrono-0.4.28`, `goldmark@v1.4.8` or `six.py`.
fn names_package(part: &str, package: &str) -> bool {
    let is_major_version = |name: &&str| name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let name = package.rsplit('/').find(|name| !is_major_version(name)).unwrap_or(package).replace('-', "_");
    part.replace('-', "_").strip_prefix(&name).is_some_and(|rest| {
        let versioned = rest.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        rest.is_empty() || any_has(|one| one.one_file_packages, rest) || rest.starts_with('@') || versioned
    })
}

fn is_dependency_folder(name: &str) -> bool {
    any_has(|one| one.dependency_folders, name)
}

fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    fn checkout() -> MemoryFiles {
        MemoryFiles::new(&[("src/shop/cart.py", ""), ("src/lib.rs", ""), ("src/parse.rs", ""), ("main.py", "")])
    }

    fn located(file: &str, locate: impl Fn(&mut [Frame])) -> (Origin, String) {
        let mut frames = [Frame { file: file.into(), ..Frame::default() }];
        locate(&mut frames);
        (frames[0].origin, frames[0].file.clone())
    }

    #[test]
    fn only_the_workspace_is_the_project_in_the_sandbox() {
        let observed = |file| located(file, |frames| locate_observed(frames, &checkout()));
        assert_eq!(observed("/workspace/src/shop/cart.py"), (Origin::Project, "src/shop/cart.py".into()));
        assert_eq!(observed("./src/lib.rs"), (Origin::Project, "src/lib.rs".into()));
        assert_eq!(observed("file:///workspace/dist/a.js"), (Origin::Project, "dist/a.js".into()));
        assert_eq!(observed("/workspace/_reproforge/repro.py").0, Origin::Reproducer);
        assert_eq!(observed("/workspace/made_by_the_command.py").0, Origin::Reproducer);
        assert_eq!(observed("/usr/lib/python3/site-packages/shop/cart.py").0, Origin::Elsewhere);
        assert_eq!(observed("/workspace/node_modules/x/lib/a.js").0, Origin::Elsewhere);
    }

    #[test]
    fn a_reporters_paths_are_mapped_through_the_package_name() {
        let reported = |file| located(file, |frames| locate_reported(frames, &checkout(), &["shop".into()]));
        assert_eq!(reported(r"C:\env\Lib\site-packages\shop\cart.py"), (Origin::Project, "src/shop/cart.py".into()));
        assert_eq!(reported("/h/.cargo/registry/src/x/shop-0.4.1/src/lib.rs"), (Origin::Project, "src/lib.rs".into()));
        assert_eq!(reported("src/parse.rs").0, Origin::Project);
        assert_eq!(reported("/h/.cargo/registry/src/x/other-1.0.0/src/parse.rs").0, Origin::Elsewhere);
        assert_eq!(reported("/h/shop/env/site-packages/other/cart.py").0, Origin::Elsewhere);
        assert_eq!(reported("/h/app/main.py").0, Origin::Elsewhere);
    }
}
