//! A Node project in a kit: installed and built by its own package manager, and importable by its own name.

use super::installer::Installer;
use super::package::{Manager, Package, Packages};
use super::setup;
use crate::language::portable::words;
use crate::language::{Files, Portable, PortableRequest, quoted};

const ENVIRONMENT: [&str; 3] = [
    r#"export PATH="$PWD/node_modules/.bin:$PATH" NODE_PATH="$PWD/node_modules" HUSKY=0"#,
    r#"export npm_config_prefix="$kit" npm_config_fetch_retries=0 npm_config_update_notifier=false"#,
    "export npm_config_fund=false npm_config_audit=false YARN_NODE_LINKER=node-modules",
];

pub fn plan(files: &dyn Files, checkout: &Packages, request: &PortableRequest) -> Portable {
    let mut lines: Vec<String> = ENVIRONMENT.map(String::from).into();
    if !request.setup.configured {
        let install = match (checkout.manager, Installer::of(files, checkout)) {
            (_, None) => "{ npm ci 2>/dev/null || npm install --legacy-peer-deps; }".into(),
            (manager, Some(Installer { package, major, .. })) => {
                let line = match (manager, major) {
                    (Manager::Pnpm, _) => "pnpm install --no-frozen-lockfile",
                    (_, 1) => "yarn install --non-interactive --ignore-engines",
                    _ => "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
                };
                format!("npm install --global {package} && {line}")
            }
        };
        if checkout.has_anything_to_install() {
            lines.push(format!("{install} || echo 'Going on with the packages that this machine has.'"));
        }
        let reported = setup::requested(checkout, request.setup);
        if !reported.is_empty() {
            let specs = words(reported.iter().map(|(_, spec)| *spec));
            lines.push(format!("npm install --no-save --legacy-peer-deps {specs} || echo 'Going on without them.'"));
        }
        let build = setup::build_command(files, checkout).filter(|_| !request.setup.configured_build);
        lines.extend(build.map(|command| format!("{command} || return")));
    }
    let link = |name: &str, target: &str| {
        let (path, folder) = (format!("node_modules/{name}"), name.rsplit_once('/').map_or("", |(scope, _)| scope));
        let (path, folder, target) = (quoted(&path), quoted(&format!("node_modules/{folder}")), quoted(target));
        format!("rm -rf {path} && mkdir -p {folder} && ln -s \"$PWD\"/{target} {path} || return")
    };
    lines.extend(checkout.importable().map(|(name, package)| link(name, &package.folder)));
    for (name, path) in checkout.packages().flat_map(Package::commands) {
        lines.extend([link(&format!(".bin/{name}"), &path), format!("chmod +x {}", quoted(&format!("./{path}")))]);
    }
    Portable { setup: lines, end_mark: r#"^\{"ended":true"#, hang_mark: r#"^\{"hung""#, ..Portable::default() }
}
