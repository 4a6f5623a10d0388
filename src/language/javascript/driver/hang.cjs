// A worker thread that waits out the limit, records where the main thread is, and ends the process.
"use strict";
const fs = require("fs");
const inspector = require("inspector");
const plan = require("./plan.json");
const record = require("./record.cjs");

const SAMPLES = 8;
const PATIENCE_MS = 2000;
const stacks = [];

// A call that is missing from any sample does return.
function finish() {
  const [first = []] = stacks;
  const differs = first.findIndex((frame, depth) => stacks.some((stack) => stack[depth]?.id !== frame.id));
  const shared = differs > 0 ? first.slice(0, differs) : first;
  record({ hung: shared.slice(-50).reverse().map((frame) => frame.text).join("\n") });
  fs.rmSync(plan.runsAs, { force: true });
  process.kill(process.pid, "SIGKILL");
}

function sample() {
  // An idle main thread never pauses.
  setTimeout(finish, PATIENCE_MS);
  const session = new inspector.Session();
  const urls = new Map();
  session.connectToMainThread();
  session.on("Debugger.scriptParsed", ({ params }) => urls.set(params.scriptId, params.url));
  session.on("Debugger.paused", ({ params }) => {
    const frames = params.callFrames.map(({ functionName, location }) => {
      const place = `${urls.get(location.scriptId)}:${location.lineNumber + 1}:1`;
      return { id: `${location.scriptId} ${functionName}`, text: `at ${functionName} (${place})`.replace("at  (", "at <anonymous> (") };
    });
    if (stacks.push(frames.reverse()) === SAMPLES) finish();
    session.post("Debugger.resume", () => setTimeout(() => session.post("Debugger.pause"), 10));
  });
  session.post("Debugger.enable", () => session.post("Debugger.pause"));
}

setTimeout(sample, plan.hangAfterMs);
