// Finds an import for each name in the arguments, from what the modules really export. Answers on descriptor 3.
"use strict";
const fs = require("fs");
const { builtinModules } = require("module");
const plan = require("./plan.json");

const TEST_NAMES = ["describe", "it", "test", "suite", "before", "after", "beforeEach", "afterEach"];
const STANDARD = ["assert", "events", "fs", "stream", "url", "util", "perf_hooks", "crypto"];
const hasRunner = ["jest", "vitest"].some((name) => plan.dependencies.includes(name));

const plain = (name) => name.replace(/^node[-:]|[.-]?js$/gi, "").replace(/[^a-z0-9]/gi, "").toLowerCase();
const isCalled = (name, specifier) => [specifier, ...specifier.split("/")].some((part) => plain(part) === plain(name));
const has = (value, key) => Object(value) === value && key in value && !(key in Function.prototype && !Object.keys(value).includes(key));

// The ways to load a module, with the snippet's own first, so that both get the same copy of a dual package.
async function load(specifier) {
  const quoted = JSON.stringify(specifier);
  const required = async () => {
    const all = require(specifier);
    const inner = all?.__esModule && "default" in all;
    return {
      all,
      main: inner ? all.default : all,
      named: (name) => `const { ${name} } = require(${quoted});`,
      whole: (name) => `const ${name} = require(${quoted});`,
      default: (name) => `const ${name} = require(${quoted})${inner ? ".default" : ""};`,
    };
  };
  const imported = async () => {
    const all = await import(specifier);
    return {
      all,
      main: all.default,
      named: (name) => `import { ${name} } from ${quoted};`,
      whole: (name) => `import * as ${name} from ${quoted};`,
      default: (name) => `import ${name} from ${quoted};`,
    };
  };
  const ways = await Promise.allSettled((plan.isModule ? [imported, required] : [required, imported]).map((way) => way()));
  return ways.filter((way) => way.status === "fulfilled").map((way) => way.value);
}

async function lineFrom(specifier, name, mayBeAlias) {
  const members = plan.freeNames[name];
  const fits = (value) => value !== undefined && members.every((member) => has(value, member));
  for (const way of await load(specifier)) {
    const exported = has(way.all, name);
    const isWhole = isCalled(name, specifier) || way.main?.name === name || (mayBeAlias && members.length > 0);
    if (exported && (!isWhole || fits(way.all[name]))) return way.named(name);
    if (isWhole && fits(way.main)) return way.default(name);
    if (isWhole && fits(way.all)) return way.whole(name);
    if (isCalled(name, specifier)) return way.main === undefined ? way.whole(name) : way.default(name);
  }
  return undefined;
}

async function lineFor(name, isOnlyOne) {
  const isTestFile = ["describe", "it"].some((known) => known in plan.freeNames) || "expect" in plan.freeNames;
  if (hasRunner && isTestFile && [...TEST_NAMES, "expect"].includes(name)) return undefined;
  const standard = (names) => names.map((known) => `node:${known}`);
  const sources = [
    ...plan.packages,
    ...standard(builtinModules.filter((known) => known === name)),
    ...standard(TEST_NAMES.includes(name) && !hasRunner ? ["test"] : []),
    ...plan.dependencies.filter((known) => isCalled(name, known) && !known.startsWith("@types/")),
    ...(name === "React" ? ["react"] : []),
    ...(name === "expect" ? plan.dependencies.filter((known) => known === "chai") : []),
    // Short names, such as `open` or `format`, are too likely to be the reporter's own.
    ...standard(/[A-Z]|^(inspect|promisify)$/.test(name) ? STANDARD : []),
  ];
  for (const specifier of sources) {
    const line = await lineFrom(specifier, name, false);
    if (line) return line;
  }
  // The customary short names of libraries, such as `_` and `R`.
  return isOnlyOne && /^[A-Z_$]$/.test(name) && plan.packages.length === 1 ? lineFrom(plan.packages[0], name, true) : undefined;
}

async function main() {
  require("./typescript.cjs").loadSources();
  const names = process.argv.splice(2);
  const lines = await Promise.all(names.map((name) => lineFor(name, names.filter((other) => other.length === 1).length === 1)));
  fs.writeSync(3, JSON.stringify(lines.filter(Boolean)));
  process.exit(0);
}

main();
