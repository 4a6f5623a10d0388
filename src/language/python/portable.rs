//! A Python project in a kit: an editable install in a virtual environment that is thrown away.

use super::manifest::Manifest;
use super::{detect, requirement, setup};
use crate::language::portable::words;
use crate::language::{Files, Portable, PortableRequest, REPRODUCER_DIR, TextFile, quoted};

const ENVIRONMENT: [&str; 7] = [
    r#"python3 -m venv --system-site-packages --without-pip "$kit/venv" || return"#,
    r#"export PATH="$kit/venv/bin:$PATH" PYTHONNOUSERSITE=1 PYTHONUNBUFFERED=1 PYTHONIOENCODING=utf-8"#,
    "export PIP_REQUIRE_VIRTUALENV=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_RETRIES=1 PIP_QUIET=1",
    "python3 -c 'import pip' 2>/dev/null || python3 -m ensurepip >/dev/null || echo 'Going on without pip.'",
    // The machine's own commands would not see the environment.
    "for name in pip pip3 pytest; do",
    r#"    printf '#!/bin/sh\nexec python3 -m %s "$@"\n' "${name%3}" >"$kit/bin/$name" && chmod +x "$kit/bin/$name""#,
    "done",
];

pub fn plan(files: &dyn Files, request: &PortableRequest) -> Portable {
    let manifest = Manifest::read(files);
    let roots: Vec<String> = manifest.roots.iter().map(|root| format!("\"$PWD\"/{}", quoted(root))).collect();
    let mut kit = Portable {
        setup: ENVIRONMENT.map(String::from).into(),
        end_mark: r#"^\{"end""#,
        hang_mark: r"^Timeout \(",
        ..Portable::default()
    };
    if !request.setup.configured {
        install(&mut kit, &manifest, files, request);
    }
    kit.setup.extend((!roots.is_empty()).then(|| format!("export PYTHONPATH={}", roots.join(":"))));
    kit
}

fn install(kit: &mut Portable, manifest: &Manifest, files: &dyn Files, request: &PortableRequest) {
    let mut wanted = setup::needed(manifest, request.setup);
    if request.snippet.is_none_or(|snippet| snippet.cells.iter().any(|cell| cell.code.contains("test"))) {
        wanted.extend(setup::for_tests(manifest, files));
        wanted.extend(detect::test_runner(files).filter(|runner| *runner == "pytest").map(String::from));
    }
    let others = request.installed.iter().filter(|(name, _)| requirement::name(name) != manifest.distribution());
    let pins = TextFile {
        path: format!("{REPRODUCER_DIR}/constraints.txt"),
        text: others.map(|(name, version)| format!("{name}=={version}\n")).collect(),
    };
    let pinned = format!("python3 -m pip install --constraint {}", pins.path);
    kit.files.push(pins);
    if !wanted.is_empty() {
        let wanted = words(wanted.iter().map(String::as_str));
        kit.setup.push(format!("{pinned} {wanted} || echo 'Going on without the recorded dependencies.'"));
    }
    if files.has("pyproject.toml") || files.has("setup.py") {
        // Where the import path cannot stand in for an install, a release on the machine might.
        let needs_install = manifest.native || !manifest.renamed.is_empty();
        kit.setup.extend([
            format!("{pinned} -e . ||"),
            "    python3 -m pip install --no-index --no-deps --no-build-isolation -e . ||".into(),
            if needs_install { "    return" } else { "    echo 'Going on with the clone on the import path.'" }.into(),
        ]);
    }
}
