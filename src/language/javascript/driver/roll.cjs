// Loaded into every Node process of a roll call. Has Jest, Vitest and Mocha run every test, and writes down each result.
const fs = require('fs');
const path = require('path');

const roll = process.env.REPROFORGE_ROLL;
const { appendFileSync, readFileSync } = fs;
const write = (state, file, name) => {
  const parts = [file && path.relative('/workspace', file), name];
  appendFileSync(roll, JSON.stringify([state, parts.filter(Boolean).join(' > ')]) + '\n');
};

function askForReport(flags) {
  const given = process.argv.slice(2);
  if (given.some((word) => /^--output-?file/i.test(word))) return;
  // A test may start a runner of its own.
  delete process.env.REPROFORGE_ROLL;
  const report = `${roll}-${process.pid}.json`;
  const bails = (word) => /^(--bail(=.*)?|-b)$/.test(word);
  const kept = given.filter((word, at) => !bails(word) && !(/^\d+$/.test(word) && bails(given[at - 1])));
  process.argv.splice(2, given.length, ...kept, ...flags.filter((flag) => !kept.includes(flag)));
  process.argv.push('--bail=0', `--outputFile=${report}`);
  process.on('exit', () => {
    for (const file of fs.existsSync(report) ? JSON.parse(readFileSync(report, 'utf8')).testResults : []) {
      const tests = file.assertionResults;
      if (file.status === 'failed' && !tests.some((test) => test.status === 'failed')) write('failed', file.name);
      for (const { status, ancestorTitles, title } of tests) {
        const name = [...ancestorTitles, title].filter(Boolean).join(' > ');
        write(['passed', 'failed'].includes(status) ? status : 'skipped', file.name, name);
      }
    }
  });
}

function joinMocha(folder) {
  const { Runner, Suite } = require(folder);
  const { run } = Runner.prototype;
  Suite.prototype.bail = function (...given) {
    return given.length ? this : false;
  };
  Runner.prototype.run = function (...given) {
    Runner.prototype.run = run;
    delete process.env.REPROFORGE_ROLL;
    for (const [event, state] of [['pass', 'passed'], ['fail', 'failed'], ['pending', 'skipped']]) {
      this.on(event, (test) => write(state, test.file, test.titlePath ? test.titlePath().join(' > ') : test.fullTitle()));
    }
    return run.apply(this, given);
  };
}

try {
  const [, folder, runner] = fs.realpathSync(process.argv[1]).match(/^(.*\/(jest|jest-cli|vitest|mocha))\/(?:bin\/|lib\/cli\/)?[^/]+$/);
  if (roll && runner === 'mocha') joinMocha(folder);
  else if (roll) askForReport(runner === 'vitest' ? ['--reporter=default', '--reporter=json'] : ['--json']);
} catch {
  // It is some other program.
}
