// Prints each installed dependency that has an install script, after those that it needs: whether it is `required` or
// `optional`, its name and its folder. The arguments are the folders of the checkout's packages, which are not listed.
"use strict";
const fs = require("fs");
const path = require("path");

const SCRIPTS = ["preinstall", "install", "postinstall"];

function installed(name, from) {
  const folder = path.join(from, "node_modules", name);
  if (fs.existsSync(path.join(folder, "package.json"))) return fs.realpathSync(folder);
  return from === path.dirname(from) ? undefined : installed(name, path.dirname(from));
}

function reach(withOptional) {
  const [seen, found] = [new Set(), new Map()];
  const visit = (folder) => {
    if (folder === undefined || seen.has(folder)) return;
    seen.add(folder);
    const manifest = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8").trim());
    const isOwn = !folder.includes("/node_modules/");
    const { dependencies, devDependencies, peerDependencies, optionalDependencies, peerDependenciesMeta } = manifest;
    const all = { ...dependencies, ...peerDependencies, ...optionalDependencies, ...(isOwn && devDependencies) };
    const isOptional = (name) => optionalDependencies?.[name] !== undefined || (peerDependenciesMeta?.[name]?.optional && !dependencies?.[name] && !(isOwn && devDependencies?.[name]));
    for (const name of Object.keys(all)) if (withOptional || !isOptional(name)) visit(installed(name, folder));
    const builds = SCRIPTS.some((name) => manifest.scripts?.[name]) || fs.existsSync(path.join(folder, "binding.gyp"));
    if (builds && !isOwn) found.set(folder, manifest.name);
  };
  for (const folder of process.argv.slice(1)) visit(fs.realpathSync(folder));
  return found;
}

const required = reach(false);
for (const [folder, name] of reach(true)) console.log(required.has(folder) ? "required" : "optional", name, folder);
