// Compiles TypeScript and JSX with what the project or the image has: TypeScript, esbuild, or Node itself.
"use strict";
const fs = require("fs");
const Module = require("module");
const plan = require("./plan.json");
const record = require("./record.cjs");

// What depends on the reporter's settings or on declarations that a snippet leaves out, not on the project's types.
const UNTELLING = new Set([1192, 1259, 1343, 1375, 1378, 2300, 2304, 2307, 2451, 2497, 2503, 2531, 2532, 2552, 2571, 2580, 2582, 2584, 2591, 2593, 2686]);
// The others among them can hide a type error, since what the compiler cannot find may be of any type.
const NODE_NAMES = new Set([2580, 2584, 2591]);
const isTelling = ({ code }) => code < 6000 && !UNTELLING.has(code);

function optional(name) {
  try {
    return require(name);
  } catch {
    return undefined;
  }
}

function compile(code, fileName, isModule) {
  const ts = optional("typescript");
  if (ts?.transpileModule) {
    const compilerOptions = { target: "ES2021", module: isModule ? "ESNext" : "CommonJS", jsx: "react", esModuleInterop: true, experimentalDecorators: true };
    const { outputText, diagnostics } = ts.transpileModule(code, { fileName, compilerOptions, reportDiagnostics: true });
    if (diagnostics.length > 0) throw new SyntaxError(ts.flattenDiagnosticMessageText(diagnostics[0].messageText, "\n"));
    return outputText;
  }
  const esbuild = optional("esbuild");
  if (esbuild) return esbuild.transformSync(code, { loader: fileName.split(".").pop(), format: isModule ? "esm" : "cjs" }).code;
  return fileName.endsWith("x") ? undefined : Module.stripTypeScriptTypes?.(code, { mode: "transform" });
}

// A report may be about a type error, which running alone would never show.
function checkTypes() {
  const ts = optional("typescript");
  if (!ts?.createProgram) return;
  const settings = { target: "ESNext", module: "ESNext", moduleResolution: ts.ModuleResolutionKind.Bundler ? "Bundler" : "Node", jsx: "preserve", strict: true, skipLibCheck: true, esModuleInterop: true, experimentalDecorators: true };
  const program = ts.createProgram([plan.source], ts.convertCompilerOptionsFromJson(settings, ".").options);
  const found = program.getSemanticDiagnostics(program.getSourceFile(plan.source));
  record({ checked: found.every((one) => isTelling(one) || NODE_NAMES.has(one.code)) });
  const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };
  const diagnostics = ts.formatDiagnostics(found.filter(isTelling), host);
  if (diagnostics) record({ diagnostics });
}

exports.compileSnippet = (code) => {
  let compiled;
  try {
    compiled = compile(code, plan.source, plan.isModule);
  } catch (error) {
    record({ thrown: [{ name: "SyntaxError", message: error.message, stack: "" }] });
    console.error(`SyntaxError: ${error.message}`);
    process.exit(1);
  }
  if (compiled === undefined) {
    record({ lacks: "typescript" });
    console.error("The snippet needs TypeScript or esbuild, and neither is installed.");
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
      module._compile(compile(code, file, false) ?? code, file);
    };
  }
};
