// A score is given only for measured verdicts: flaky tests, broken runners, busy machines and audits.
// The rules do not depend on the runner. Only the command runner, which has no single tests, has rules of its own.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const os = require('node:os');
const { describe, test } = require('node:test');
const { EXAMPLE_FILES, EXAMPLE_STATUSES, createExample, formatStatuses } = require('../support/example.js');
const {
  CLI_PATH,
  assertRunFails,
  createExternalPath,
  readFile,
  readReport,
  runHotmut,
  runToReport,
  runToSummary,
  startProcess,
} = require('../support/project.js');
const { RUNNERS, createFixtureProject } = require('../support/runners.js');

const ONE_WORKER = ['--concurrency', '1'];
const LINUX_ONLY = { skip: process.platform !== 'linux' };

/**
 * Returns code that appends the value of `expression` to `file`, and sets `size` to the file's new size. It uses
 * `process.binding`, because a write that hotmut observes would move the test to a slower isolation level.
 */
function createAppendCode(expression, file = createExternalPath()) {
  fs.writeFileSync(file, '');
  const flags = fs.constants.O_WRONLY | fs.constants.O_APPEND;
  return `const fs = process.getBuiltinModule('fs'), fd = process.binding('fs').open('${file}', ${flags}, 0o666);
    fs.writeSync(fd, ${expression}); const size = fs.fstatSync(fd).size; fs.closeSync(fd);`;
}

/** Returns code that sets `runCount` to the number of its executions in all processes. */
const createCounterCode = () => `${createAppendCode("'x'")} const runCount = size;`;

const ACTIVE_MUTANT = "(process.env.__STRYKER_ACTIVE_MUTANT__ ?? '')";
const SOURCE = `export function add(a, b) { return a + b; }
  export function isAdult(age) { return age >= 18 && age < 200 && age !== 99; }`;

describe('a flaky test', { concurrency: 2 }, () => {
  for (const name of ['node', 'command']) {
    test(`is named, and none of its failures counts as a kill (${name})`, async () => {
      const args = RUNNERS[name].args ?? [];
      const tests = `test('is unstable', () => { lib.isAdult(30); ${createCounterCode()} assert.ok(runCount < 2 || ![0, 2, 5].includes(runCount % 7)); });
        test('adds', () => assert.equal(lib.add(2, 3), 5));`;
      const directory = createFixtureProject({ source: SOURCE, tests }, name);
      const mutators = name === 'command' ? ['--mutator', 'ArithmeticOperator,EqualityOperator'] : [];
      const { output, mutants, getStatus } = await runToReport(directory, ['--concurrency', '2', ...args, ...mutators]);
      assert.match(output, /^(?=.*"(is unstable|All tests)").*flaky/im);
      const isDetected = ({ line, status }) => line.includes('isAdult') && ['Killed', 'Timeout'].includes(status);
      assert.deepEqual(mutants.filter(isDetected), []);
      assert.equal(getStatus('add', 'a - b'), 'Killed');
    });
  }
});

describe('a runner that breaks', { concurrency: 2 }, () => {
  /** Returns code that executes `statement` in every run from that of the first mutant on. */
  const createBreakingCode = (statement) => `${createAppendCode(ACTIVE_MUTANT)} if (size > 0) ${statement}`;

  test('gives no score of 100% if every run hangs', () => {
    const block = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);';
    const hangingTest = `it('hangs', () => { require('../src/math').isAdult(1); ${createBreakingCode(block)} });`;
    return assertRunFails(
      createExample({ 'test/a.js': hangingTest }),
      [...ONE_WORKER, '--timeoutMS', '200'],
      /(no|a) mutant[^]*(finish|time)/,
    );
  });

  test('reports no mutant as Survived if the runner stops running tests', () => {
    const removeTests = `before(function () { ${createBreakingCode('this.test.parent.tests = [];')} });`;
    return assertRunFails(createExample({ 'test/a.js': removeTests }), ONE_WORKER, /\b0 tests/);
  });

  test('fails with the error of a test that starts failing without a mutant, and keeps the earlier verdicts', async () => {
    const directory = createExample({
      'test/a.js': `it('fails from mutant 3 on', () => { require('../src/math').isAdult(1);
        ${createAppendCode(`${ACTIVE_MUTANT} === '3' ? 'x' : ''`)} if (size > 0) throw new Error('unavailable'); });`,
    });
    await assertRunFails(directory, ONE_WORKER, /(no|a) mutant[^]*unavailable/);
    await runHotmut(directory, ['report', '--reporters', 'json']);
    const { statuses } = readReport(directory);
    assert.deepEqual([statuses[1], statuses[3]], ['Killed', 'Pending']);
  });

  test('changes no verdict if a worker is killed during a mutant run', async () => {
    const killLog = createExternalPath();
    const killOnce = `${createAppendCode(`${ACTIVE_MUTANT} === '3' ? 'x' : ''`, killLog)}
      if (size === 1 && ${ACTIVE_MUTANT} === '3') process.kill(process.pid, 'SIGKILL');`;
    const directory = createExample({
      'test/a.js': `it('kills', () => { require('../src/math').isAdult(1); ${killOnce} });`,
    });
    const { mutants } = await runToReport(directory);
    assert.ok(readFile(killLog).length > 1, 'mutant 3 was not run again after it killed the worker');
    assert.deepEqual(formatStatuses(mutants), EXAMPLE_STATUSES);
  });

  test('replaces workers that leak memory, and changes no verdict', async () => {
    const rssLog = createExternalPath();
    const leakingTest = `it('leaks', () => { (require('v8').retained ??= []).push(Buffer.alloc(1e8, 1)); require('../src/math').isAdult(require('../src/math').add(1, 1));
      require('child_process').execSync('echo ' + process.memoryUsage.rss() + ' >> ${rssLog}'); });`;
    const { mutants } = await runToReport(createExample({ 'test/a.js': leakingTest }));
    assert.deepEqual(formatStatuses(mutants), EXAMPLE_STATUSES);
    const sizes = readFile(rssLog).trim().split('\n').map(Number);
    assert.ok(sizes.length >= 8 && Math.max(...sizes) < 8e8, sizes.join());
  });
});

describe('audits by source edits', { concurrency: 2 }, () => {
  test('--audit confirms the correct verdicts, lists the one that the test command contradicts, and fails', async () => {
    const directory = createExample({
      'test/a.js':
        "it('differs', () => require('assert').ok(process.env.HOTMUT_WORKER || require('../src/math').isAdult(18)));",
    });
    const options = {
      audit: 'all',
      mutate: ['src/math.js:2:42-2:51'],
      mutator: { excludedMutations: ['ConditionalExpression'] },
    };
    const { summary, exitCode, output } = await runToSummary(directory, options);
    assert.deepEqual([summary.audit.edited, summary.audit.disagreements.length, exitCode], [2, 1, 1]);
    assert.match(summary.audit.disagreements[0], /src\/math.js:2:43 EqualityOperator/);
    assert.ok(output.includes(summary.audit.disagreements[0]), output);
  });

  test('audits a run that kills no mutant before it gives a score', async () => {
    const directory = createExample({ 'test/math.js': "it('calls', () => { require('../src/math').add(2, 3); });" });
    const { summary } = await runToSummary(directory);
    assert.deepEqual([summary.score, summary.audit.edited, summary.audit.disagreements], [0, 4, []]);
  });

  test('gives no score if that audit disagrees under a named runner', () => {
    const tests = EXAMPLE_FILES['test/math.js'].replace(
      "require('node:assert')",
      "process.env.HOTMUT_WORKER ? { equal() {}, ok() {} } : require('node:assert')",
    );
    return assertRunFails(
      createExample({ 'test/math.js': tests }),
      [...ONE_WORKER, '--testRunner', 'mocha'],
      /^(?=[^]*no score)[^]*src\/math\.js:\d/i,
    );
  });
});

describe('time', { concurrency: 2 }, () => {
  // hotmut cannot advance `os.uptime`, so it tells a test whether its wait was skipped.
  const createWaitingTest = (delayMs, assertion) => `it('waits', async () => { const startTime = require('os').uptime();
    await new Promise((resolve) => setTimeout(resolve, ${delayMs}));
    const hasWaited = require('os').uptime() - startTime > ${(0.9 * delayMs) / 1000}; ${assertion} });`;

  test('skips timer waits in mutant runs', async () => {
    const waitingTest = createWaitingTest(1000, "assert.ok(math.isAdult(30), hasWaited ? 'waited' : 'skipped');");
    const tests = EXAMPLE_FILES['test/math.js'].replace("it('is adult'", `${waitingTest} it('is adult'`);
    const args = ['--mutator', 'BlockStatement'];
    const { findMutant } = await runToReport(createExample({ 'test/math.js': tests }), args);
    assert.match(findMutant('isAdult', '{}').statusReason, /skipped/);
  });

  test('waits in real time for tests that read a clock which cannot be advanced', async () => {
    const tests = EXAMPLE_FILES['test/math.js'] + createWaitingTest(200, 'assert.ok(hasWaited && math.isAdult(30));');
    const { mutants, getVerdict } = await runToReport(createExample({ 'test/math.js': tests }));
    assert.deepEqual([formatStatuses(mutants), getVerdict('add', 'a - b')], [EXAMPLE_STATUSES, 'Killed hot']);
  });

  test('reports no Timeout if the control run needs most of the limit that the mutant exceeded', async () => {
    // From the first mutant on, a control run takes 1,000 ms and a mutant run 1,700 ms. The limit is about 1,200 ms.
    const eventLog = createExternalPath();
    const slowingTest = `it('slows down', function () { this.timeout(0); math.isAdult(30);
      const isMutant = ${ACTIVE_MUTANT} !== '';
      { ${createAppendCode("isMutant ? 'started ' : ''", eventLog)}
        if (size > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, isMutant ? 1700 : 1000); }
      { ${createAppendCode("isMutant ? 'finished ' : ''", eventLog)} } });`;
    const directory = createExample({ 'test/math.js': `const math = require('../src/math'); ${slowingTest}` });
    const args = ['--timeoutMS', '1200', '--mutate', 'src/math.js:2-2', '--mutator', 'BlockStatement'];
    assert.deepEqual((await runToReport(directory, args)).statuses, ['Survived']);
    assert.match(readFile(eventLog), /^started started .*finished/, 'the first run of the mutant did not time out');
  });

  test('does not apply dryRunTimeoutMinutes to a baseline whose tests keep finishing', async () => {
    const tests =
      "for (let n = 0; n < 4; n++) it('waits ' + n, () => new Promise((resolve) => setTimeout(resolve, 800)));";
    const args = ['--dryRunOnly', '--dryRunTimeoutMinutes', '0.04'];
    const { code, output } = await runHotmut(createExample({ 'test/math.js': tests }), args);
    assert.deepEqual([code, /\b4 tests/.test(output)], [0, true], output);
  });
});

describe('on one core', { concurrency: 2, ...LINUX_ONLY }, () => {
  function startOnOneCore(args, cwd) {
    const [, core] = readFile('/proc/self/status').match(/Cpus_allowed_list:\s*(\d+)/);
    return startProcess('taskset', ['-c', core, process.execPath, ...args], { cwd });
  }

  test('starts one worker', async () => {
    const workerLog = createExternalPath();
    const directory = createExample({
      'test/a.js': `require('child_process').execSync('echo $STRYKER_MUTATOR_WORKER >> ${workerLog}');`,
    });
    const { code, output } = await startOnOneCore([CLI_PATH], directory).exited;
    assert.deepEqual([code, new Set(readFile(workerLog).trim().split('\n'))], [0, new Set(['0'])], output);
  });

  test('does not count a test timeout as a kill if the test has waited for the busy core', async (context) => {
    // The test needs 100 ms of CPU time and has 250 ms. From the first mutant on, it shares its core with four
    // processes, which spin only while the log ends in `started`.
    const eventLog = createExternalPath();
    const spin = `setInterval(() => { while (fs.readFileSync('${eventLog}', 'utf8').endsWith('started ')); }, 5);`;
    const workingTest = `it('works', function () { const startTime = Date.now();
      { ${createAppendCode(`${ACTIVE_MUTANT} || fs.fstatSync(fd).size ? 'started ' : ''`, eventLog)} }
      getLabel();
      for (const start = process.cpuUsage(); Object.values(process.cpuUsage(start)).reduce((a, b) => a + b) < 100000; );
      { ${createAppendCode("!fs.fstatSync(fd).size ? '' : Date.now() - startTime > 250 ? 'exceeded ' : 'finished '", eventLog)} }
      require('assert').ok(on); });`;
    for (let index = 0; index < 4; index++) {
      const spinner = startOnOneCore(['-e', spin], os.tmpdir());
      context.after(() => spinner.kill('SIGKILL'));
    }
    const directory = createExample({
      'stryker.conf.json': { testRunner: 'mocha' },
      '.mocharc.json': { timeout: 250 },
      'src/math.js': "exports.getLabel = function () {\nreturn 'unchecked';\n};\nexports.on = true;",
      'test/math.js': `const { getLabel, on } = require('../src/math'); ${workingTest}`,
    });
    const args = [CLI_PATH, '--reporters', 'json', '--mutate', 'src/math.js:2-2,src/math.js:4-4'];
    const { code, output } = await startOnOneCore(args, directory).exited;
    assert.equal(code, 0, output);
    assert.match(readFile(eventLog), /exceeded/, 'no run exceeded the test timeout');
    assert.deepEqual(readReport(directory).statuses, ['Survived', 'Killed']);
  });
});
