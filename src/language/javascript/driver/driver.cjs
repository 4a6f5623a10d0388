// Runs the snippet as Node's main module, and records its uncaught error, what its cells print and that it ended.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const util = require("util");
const plan = require("./plan.json");
const record = require("./record.cjs");
const typescript = require("./typescript.cjs");

const MODULE_SCOPE = ["require", "module", "exports", "__dirname", "__filename"];
const MAX_CAUSES = 5;
const MAX_TEXT = 20000;

function describe(error) {
  const chain = [];
  for (let link = error; chain.length < MAX_CAUSES; link = link.cause) {
    if (!(link instanceof Error || util.types.isNativeError(link))) {
      if (link === error) chain.push({ message: util.format(link).slice(0, MAX_TEXT), stack: "" });
      break;
    }
    const message = String(link.message);
    // A message can hold lines that look like frames.
    const stack = String(link.stack).replace(message, "").slice(0, MAX_TEXT);
    const name = link.name === "Error" ? link.constructor.name || link.name : link.name;
    chain.push({ name: String(name), message: message.split("\nRequire stack:")[0].slice(0, MAX_TEXT), stack });
  }
  return chain;
}

function onAssignment(name, set) {
  Object.defineProperty(globalThis, name, { set });
}

// What the cell would show if it logged its value as a string, or as JSON.
function recordForms(cell, printed, value) {
  for (const [name, convert] of [["String", String], ["JSON.stringify", JSON.stringify]]) {
    try {
      const text = convert(value);
      if (text !== undefined && !/^\[object \w+\]$/.test(text)) record({ form: [cell, name, `${printed}${text}\n`.slice(0, MAX_TEXT)] });
    } catch {
      // Not every value has every form.
    }
  }
}

function watch() {
  let cell = null;
  let printed = "";
  let unsettled = 0;
  let [passedLastLine, drained, threw] = [false, false, false];
  // A promise that never settles lets Node exit as if all were done. Its rejection stays unhandled.
  const follow = (value) => {
    if (!util.types.isPromise(value) || plan.isTest) return;
    unsettled += 1;
    value.then(() => (unsettled -= 1));
  };
  const write = process.stdout.write;
  process.stdout.write = function (chunk, ...rest) {
    if (cell !== null) {
      const text = Buffer.from(chunk).toString().slice(0, MAX_TEXT);
      record({ printed: [cell, text] });
      if (printed.length < MAX_TEXT) printed += text;
    }
    return write.call(this, chunk, ...rest);
  };
  onAssignment("reproforgeCell", (index) => {
    [cell, printed] = [index, ""];
    if (cell !== null) record({ opened: cell });
  });
  onAssignment("reproforgeResult", follow);
  onAssignment("reproforgeEcho", (value) => {
    const before = printed;
    if (value !== undefined || !before) process.stdout.write(`${util.inspect(value)}\n`);
    if (plan.isProbe && value !== undefined) recordForms(cell, before, value);
    follow(value);
  });
  onAssignment("reproforgeLastLine", () => ([passedLastLine, cell] = [true, null]));
  process.on("uncaughtExceptionMonitor", (error) => {
    threw = true;
    if (process.listenerCount("uncaughtException") === 0) record({ thrown: describe(error) });
  });
  const exit = process.exit;
  process.exit = function (...code) {
    if (code[0]) record({ exited: new Error().stack });
    return exit.apply(this, code);
  };
  process.on("beforeExit", () => (drained = true));
  process.on("exit", () => record({ ended: passedLastLine && drained && unsettled === 0 && !threw }));
}

// In a process of its own, so that nothing is loaded here before the snippet loads it.
function lacksImports() {
  const names = Object.keys(plan.freeNames).filter((name) => !(name in globalThis) && !MODULE_SCOPE.includes(name));
  if (names.length === 0) return false;
  const lookUp = [path.join(__dirname, "names.cjs"), ...names];
  const { output } = require("child_process").spawnSync(process.execPath, lookUp, {
    stdio: ["ignore", "ignore", "ignore", "pipe"],
    timeout: 30000,
  });
  const imports = JSON.parse(String(output?.[3] ?? "") || "[]");
  // An undefined name may be in a branch that never runs, or its error may be caught.
  record(imports.length > 0 ? { imports } : { incomplete: `\`${names[0]}\` is not defined` });
  for (const line of imports) console.error(`The snippet lacks: ${line}`);
  return imports.length > 0;
}

function main() {
  if (lacksImports()) process.exit(1);
  const file = path.resolve(plan.runsAs);
  let code = fs.readFileSync(path.join(__dirname, "marked.txt"), "utf8");
  if (plan.typescript || plan.jsx) code = typescript.compileSnippet(code);
  typescript.loadSources();
  fs.writeFileSync(file, code);
  process.on("exit", () => fs.rmSync(file, { force: true }));
  if (plan.hangAfterMs !== null) {
    new (require("worker_threads").Worker)(path.join(__dirname, "hang.cjs")).unref();
  }
  Error.stackTraceLimit = 50;
  watch();
  process.argv[1] = file;
  Module.runMain();
}

main();
