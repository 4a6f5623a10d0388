//! A Node project in a kit: installed and built by its own package manager, and importable by its own name.

use super::package::{Checkout, Manager, Package};
use super::setup;
use crate::language::portable::words;
use crate::language::{Files, Portable, PortableRequest, quoted};

const ENVIRONMENT: [&str; 3] = [
    r#"export PATH="$PWD/node_modules/.bin:$PATH" NODE_PATH="$PWD/node_modules" HUSKY=0"#,
    r#"export npm_config_prefix="$kit" npm_config_fetch_retries=0 npm_config_update_notifier=false"#,
    "export npm_config_fund=false npm_config_audit=false YARN_NODE_LINKER=node-modules",
];

pub fn plan(files: &dyn Files, checkout: &Checkout, request: &PortableRequest) -> Portable {
    let mut lines: Vec<String> = ENVIRONMENT.map(String::from).into();
    if !request.setup.configured {
        let install = match checkout.manager {
            Manager::Npm => "{ npm ci 2>/dev/null || npm install --legacy-peer-deps; }",
            Manager::Yarn if files.has(".yarnrc.yml") => "npx --yes corepack yarn install",
            Manager::Yarn => "npx --yes yarn@1 install --non-interactive --ignore-engines",
            Manager::Pnpm => "npm install --global pnpm@9 && pnpm install --no-frozen-lockfile",
        };
        if checkout.packages().any(|package| package.dependencies().next().is_some()) {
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
