// Compiles TypeScript and JSX with what the project or the image has: TypeScript, esbuild, or Node itself.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const plan = require("./plan.json");
const record = require("./record.cjs");

// What depends on the reporter's settings or on declarations that a snippet leaves out, not on the project's types.
const UNTELLING = new Set([1192, 1259, 1343, 1375, 1378, 2300, 2304, 2307, 2451, 2497, 2503, 2531, 2532, 2552, 2571, 2580, 2582, 2584, 2591, 2593, 2686, 2882]);
// The others among them can hide a type error, since what the compiler cannot find may be of any type.
const NODE_NAMES = new Set([2580, 2584, 2591]);
const isTelling = ({ code }) => code < 6000 && !UNTELLING.has(code);
const SHARED = { esModuleInterop: true, experimentalDecorators: true };
const CHECKING = { ...SHARED, target: "ESNext", module: "ESNext", moduleResolution: "Bundler", jsx: "preserve", strict: true, skipLibCheck: true };

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
const optional = (name) => attempt(() => require(name));

// TypeScript 7 is a program with no such library as before. `file` gives its input, in a folder that is removed again.
function runCompiler(compilerOptions, file) {
  const manifest = attempt(() => require.resolve("typescript/package.json"));
  if (manifest === undefined) return undefined;
  const folder = fs.mkdtempSync(path.join(__dirname, "tsc-"));
  try {
    const input = file(folder);
    fs.writeFileSync(path.join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [input] }));
    const command = [path.join(manifest, "..", require(manifest).bin.tsc), "--project", folder, "--pretty", "false"];
    const { status, stdout } = require("child_process").spawnSync(process.execPath, command, { encoding: "utf8", maxBuffer: Infinity });
    const found = stdout.split(/^(?=\S)/m).filter((text) => text.trim()).map((text) => {
      const [, place, code, message] = /^(?:(.+)\(\d+,\d+\): )?error TS(\d+): (.*)/.exec(text) ?? [];
      return { text, message, code: Number(code), place, isInInput: place !== undefined && path.resolve(place) === input };
    });
    const isWhole = (status === 0 || (status !== null && found.length > 0)) && found.every(({ place }) => place !== undefined && !place.endsWith("tsconfig.json"));
    return isWhole ? { found, output: attempt(() => fs.readFileSync(path.join(folder, "out/input.js"), "utf8")) } : undefined;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

function stripTypes(code) {
  // Node 26 only strips, and so cannot run an enum.
  const mode = attempt(() => Module.stripTypeScriptTypes("", { mode: "transform" })) === undefined ? "strip" : "transform";
  try {
    return Module.stripTypeScriptTypes(code, { mode });
  } catch (error) {
    if (error.code === "ERR_INVALID_TYPESCRIPT_SYNTAX") throw new SyntaxError(error.message);
    return undefined;
  }
}

// Throws a SyntaxError only for a fault of the code, and gives nothing where no compiler can do it.
function compile(code, fileName, isModule) {
  const compilerOptions = { ...SHARED, target: "ES2021", module: isModule ? "ESNext" : "CommonJS", jsx: "react" };
  const ts = optional("typescript");
  if (ts?.transpileModule) {
    const { outputText, diagnostics } = ts.transpileModule(code, { fileName, compilerOptions, reportDiagnostics: true });
    const fault = diagnostics.find((one) => one.file);
    if (fault) throw new SyntaxError(ts.flattenDiagnosticMessageText(fault.messageText, "\n"));
    return outputText;
  }
  try {
    const esbuild = optional("esbuild");
    if (esbuild) return esbuild.transformSync(code, { loader: path.extname(fileName).slice(1), format: isModule ? "esm" : "cjs" }).code;
  } catch (error) {
    if (error.errors?.some((one) => one.location)) throw new SyntaxError(error.message);
  }
  const alone = { ...compilerOptions, noCheck: true, noResolve: true, isolatedModules: true, allowJs: true, types: [], rootDir: ".", outDir: "out" };
  const compiled = attempt(() => runCompiler(alone, (folder) => {
    const input = path.join(folder, `input${path.extname(fileName)}`);
    fs.writeFileSync(input, code);
    return input;
  }));
  if (compiled?.found.length > 0) throw new SyntaxError(compiled.found[0].message);
  return compiled?.output ?? (fileName.endsWith("x") ? undefined : stripTypes(code));
}

// The snippet's diagnostics, each with its `code` and `text`, or nothing if its types were not checked.
function diagnose() {
  const ts = optional("typescript");
  // From version 6, no declarations are loaded unless they are named.
  const types = attempt(() => require.resolve("@types/node/package.json")) ? ["node"] : [];
  if (ts?.createProgram) {
    const settings = { ...CHECKING, ...(!ts.ModuleResolutionKind.Bundler && { moduleResolution: "Node" }), ...(parseInt(ts.version) >= 6 && { types }) };
    const program = ts.createProgram([plan.source], ts.convertCompilerOptionsFromJson(settings, ".").options);
    const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };
    return program.getSemanticDiagnostics(program.getSourceFile(plan.source)).map((one) => ({ code: one.code, text: ts.formatDiagnostics([one], host) }));
  }
  const { found } = runCompiler({ ...CHECKING, types, noEmit: true }, () => path.resolve(plan.source)) ?? {};
  // A syntax error in any file stops the program before it looks at types.
  return found?.some((one) => one.code < 2000 && !one.isInInput) ? undefined : found?.filter((one) => one.isInInput);
}

// A report may be about a type error, which running alone would never show.
function checkTypes() {
  const found = attempt(diagnose);
  record({ checked: found !== undefined && found.every((one) => isTelling(one) || NODE_NAMES.has(one.code)) });
  const diagnostics = (found ?? []).filter(isTelling).map((one) => one.text).join("");
  if (diagnostics) record({ diagnostics });
}

exports.compileSnippet = (code) => {
  let compiled;
  try {
    compiled = compile(code, plan.source, plan.isModule);
  } catch (error) {
    if (error instanceof SyntaxError) {
      record({ thrown: [{ name: "SyntaxError", message: error.message, stack: "" }] });
      console.error(`SyntaxError: ${error.message}`);
      process.exit(1);
    }
  }
  if (compiled === undefined) {
    record({ lacks: "typescript" });
    console.error("The snippet needs TypeScript or esbuild, and neither could compile it here.");
    process.exit(1);
  }
  if (plan.typescript) checkTypes();
  return compiled;
};

// Lets `require` load the project's sources, as the reporter's test runner or bundler did.
exports.loadSources = () => {
  for (const extension of [".ts", ".tsx", ".jsx"]) {
    require.extensions[extension] ??= (module, file) => {
      const code = fs.readFileSync(file, "utf8");
      const compiled = compile(code, file, false);
      try {
        module._compile(compiled ?? code, file);
      } catch (error) {
        if (compiled === undefined && error instanceof SyntaxError) record({ lacks: "typescript" });
        throw error;
      }
    };
  }
};
