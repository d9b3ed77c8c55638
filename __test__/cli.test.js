// The command line: config files, options, reporters and invalid input.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const {
  EXAMPLE_FILES,
  EXAMPLE_STATUSES,
  createExample,
  createExampleTest,
  formatStatuses,
} = require('./support/example.js');
const {
  CLI_PATH,
  assertRunFails,
  createExternalPath,
  listMutants,
  readFile,
  runHotmut,
  runToReport,
  runToSummary,
  startProcess,
  writeFiles,
} = require('./support/project.js');
const { isValidReport } = require('./support/report-schema.js');

describe('run', { concurrency: 2 }, () => {
  test('without a config, prints its choices and plain text, and writes only its report and store', async () => {
    const directory = createExample();
    const { code, output } = await runHotmut(directory);
    assert.equal(code, 0, output);
    assert.match(output, /7 mutants in 1 file.*default patterns.*\n.*mocha 12.*test script/);
    assert.match(
      output,
      /\[Survived\] EqualityOperator\nsrc\/math.js:2:43\n- .*age >= 18.*\n\+ .*age > 18.*\n.*new input.*\nTests ran:\n {4}is adult/,
    );
    assert.match(output, /All files +\| +71\.43 \| +71\.43 \| +5 \| +0 \| +2 /);
    assert.match(output, /tests per mutant/);
    assert.ok(!output.includes('\x1b'));
    const expectedEntries = ['.hotmut', 'node_modules', 'package.json', 'reports', 'src', 'test'];
    assert.deepEqual(fs.readdirSync(directory).toSorted(), expectedEntries);
    assert.equal(readFile(directory, 'src/math.js'), EXAMPLE_FILES['src/math.js']);
  });

  test('writes a JSON report that follows the schema, and names a misspelled option without slowing down', async () => {
    const directory = createExample({ 'stryker.conf.json': { testrunner: 'mocha' } });
    const { output, report, findMutant, mutants } = await runToReport(directory);
    assert.match(output, /"testrunner".*"testRunner"/);
    assert.ok(isValidReport(report), JSON.stringify(isValidReport.errors));
    assert.deepEqual(formatStatuses(mutants), EXAMPLE_STATUSES);
    const expected = { coveredBy: ['0'], killedBy: ['0'], testsCompleted: 1, static: false, lane: 'hot' };
    const mutant = findMutant('add', 'a - b');
    assert.deepEqual(mutant, { ...mutant, ...expected });
    assert.deepEqual(report.testFiles['test/math.js'].tests, [
      { id: '0', name: 'adds' },
      { id: '1', name: 'is adult' },
    ]);
  });

  test('prints dots and progress lines, and fails if the score is below thresholds.break', async () => {
    const config = { thresholds: { break: 72 }, reporters: ['dots', 'progress-append-only'], concurrency: 1 };
    const { code, output } = await runHotmut(createExample({ 'stryker.conf.json': config }), ['run']);
    assert.match(output, /\.{5}SMutation testing 100% .* 7\/7 tested \(2 survived, 0 timed out\)\nS\n/);
    assert.match(output, /break.*\b72\b/);
    assert.equal(code, 1);
  });

  test('lists every killing test with disableBail, and runs every test with coverageAnalysis off', async () => {
    const directory = createExample({
      'src/unused.js': 'exports.on = true;',
      'test/more.js': EXAMPLE_FILES['test/math.js'],
    });
    const withoutBail = await runToReport(directory, ['--disableBail']);
    assert.deepEqual(withoutBail.findMutant('add', 'a - b').killedBy, ['0', '2']);
    const withoutCoverage = await runToReport(directory, ['--coverageAnalysis', 'off']);
    const { status, coveredBy, testsCompleted } = withoutCoverage.findMutant('exports.on', 'false');
    assert.deepEqual([status, coveredBy, testsCompleted], ['Survived', undefined, 4]);
  });

  test('kills a static mutant with testFiles, and ignores it with ignoreStatic', async () => {
    const directory = createExample({
      'src/on.js': 'exports.on = true;',
      'test/on.js': "const { on } = require('../src/on'); it('on', () => require('assert').ok(on));",
    });
    const { getStatus } = await runToReport(directory, ['--testFiles', 'test/on.js']);
    assert.deepEqual([getStatus('exports.on', 'false'), getStatus('add', 'a - b')], ['Killed', 'NoCoverage']);
    const { findMutant } = await runToReport(directory, ['--ignoreStatic']);
    assert.equal(findMutant('exports.on', 'false').statusReason, 'Static mutant (and "ignoreStatic" was enabled)');
  });

  test('warns about expensive static mutants, unless warnings.slow is false', async () => {
    const directory = createExample({
      'src/on.js': 'exports.on = [true, true];',
      'test/slow.js': "require('../src/on'); it('waits', () => new Promise((resolve) => setTimeout(resolve, 150)));",
    });
    const { output } = await runToReport(directory);
    assert.match(output, /3 static mutants.*30%.*"ignoreStatic".*warnings\.slow/);
    writeFiles(directory, { 'stryker.conf.json': { warnings: { slow: false } } });
    assert.doesNotMatch((await runToReport(directory)).output, /static/);
  });

  test('passes workers their index and Node flags, and replaces them after maxTestRunnerReuse', async () => {
    const workerLog = createExternalPath();
    const loggingFile = `gc(); require('child_process').execSync('echo $STRYKER_MUTATOR_WORKER $PPID >> ${workerLog}');`;
    const args = ['--testRunnerNodeArgs', '--expose-gc', '--maxTestRunnerReuse', '1', '-m', 'src/math.js:1-1'];
    await runToReport(createExample({ 'test/a.js': loggingFile }), args);
    const workers = [...new Set(readFile(workerLog).trim().split('\n'))];
    // Without a replacement there would be two: the first worker, and the process that checks a kill.
    assert.ok(workers.length > 2 && workers.every((line) => line.startsWith('0 ')), workers.join());
  });

  test('succeeds without a report with dryRunOnly, and with allowEmpty if there are no tests', async () => {
    for (const [flag, files] of [
      ['--dryRunOnly', {}],
      ['--allowEmpty', { 'test/math.js': '' }],
    ]) {
      const directory = createExample(files);
      const { code, output } = await runHotmut(directory, [flag]);
      assert.deepEqual([code, fs.existsSync(path.join(directory, 'reports'))], [0, false], output);
    }
  });

  test('with timings, counts the runs at each isolation level and names the slowest mutant', async () => {
    // Only the test's branch for mutant 3 blocks, so that mutant is the slowest by a wide margin.
    const block =
      'if (math.isAdult(3) && math.isAdult(30)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);';
    const directory = createExample({ 'test/more.js': createExampleTest(block) });
    const { output, summary } = await runToSummary(directory, { timings: true });
    const { hot, reload, fresh, edit } = summary.timings.activities;
    // A hot kill needs a failure, a control run and a repetition.
    assert.ok(summary.lanes.hot >= 5 && hot.runs >= 2 * summary.lanes.hot, output);
    assert.ok((reload?.runs ?? 0) >= (summary.lanes.reload ?? 0), output);
    assert.deepEqual([fresh.runs, summary.audit.fresh, edit], [2, 2, undefined], output);
    assert.match(output, new RegExp(`mutants in loaded modules .* runs: ${hot.runs}\n`));
    assert.match(output, /mutants:\n.* src\/math.js:2:43 ConditionalExpression \(id 3\)/);
  });
});

describe('list', { concurrency: 2 }, () => {
  test('prints the mutants without running tests', async () => {
    const directory = createExample({ 'test/math.js': 'throw 1' });
    assert.match((await runHotmut(directory, ['list'])).output, /^1\tsrc\/math.js:1:40\tArithmeticOperator\ta - b$/m);
    const report = JSON.parse((await runHotmut(directory, ['list', '--json', '-m', 'src/math.js:1-1'])).output);
    assert.ok(isValidReport(report));
    assert.deepEqual(formatStatuses(listMutants(report)), ['0 {} Pending', '1 a - b Pending']);
  });

  const createExclusion = (mutatorName) => JSON.stringify({ mutator: { excludedMutations: [mutatorName] } });
  const config = createExclusion('ArithmeticOperator');
  const CONFIG_FILES = {
    'hotmut.config.json': `\ufeff${config}\r\n`,
    'hotmut.config.mjs': `export default ${config}`,
    'stryker.conf.cjs': `module.exports = ${config}`,
    'stryker.config.js': `module.exports = ${config}`,
  };
  for (const [name, content] of Object.entries(CONFIG_FILES)) {
    test(`prefers ${name} to .stryker.conf.json`, async () => {
      const directory = createExample({ [name]: content, '.stryker.conf.json': createExclusion('BlockStatement') });
      const { output } = await runHotmut(directory, ['list']);
      assert.deepEqual(output.match(/\w+\t[^\t]+\(ignored\)/g), ['ArithmeticOperator\ta - b (ignored)']);
    });
  }
});

describe('init', { concurrency: 2 }, () => {
  for (const format of ['json', 'mjs']) {
    test(`writes a ${format} config that hotmut reads, and does not overwrite a config`, async () => {
      const directory = createExample({ 'index.js': 'exports.on = true;' });
      fs.rmSync(path.join(directory, 'src'), { recursive: true });
      await assertRunFails(directory, ['init'], /terminal.*--yes/);
      const { output } = await runHotmut(directory, ['init', '--yes', '--format', format]);
      assert.match(output, new RegExp(`hotmut.config.${format}[^]*"testRunner": "mocha"`));
      assert.match((await runHotmut(directory, ['list'])).output, /^0\tindex.js:1:14\tBooleanLiteral\tfalse\n$/);
      await assertRunFails(directory, ['init', '-y'], new RegExp(`hotmut.config.${format}.*already`));
    });
  }
});

test('--help, --version and a plain run load no code for plugins, the dashboard or the servers', async () => {
  const cwd = createExample({
    'list-modules.js': "process.on('exit', () => console.log(Object.keys(require.cache).join('\\n')));",
    'stryker.conf.json': { plugins: ['@stryker-mutator/mocha-runner'], concurrency: 1 },
  });
  for (const args of [['--help'], ['--version'], []]) {
    const { output } = await startProcess(process.execPath, ['-r', './list-modules.js', CLI_PATH, ...args], { cwd })
      .exited;
    const loaded = output.match(/(?<=\/dist\/).*(?=\.js$)/gm).toSorted();
    assert.deepEqual(loaded, [
      'cli',
      'host/config',
      'host/jobs',
      'native',
      'node-version',
      'plugins/entries',
      'serialize',
    ]);
  }
});

describe('fails with a message that identifies', { concurrency: 2 }, () => {
  // Each entry is [files, arguments, the expected message].
  const INVALID_INPUTS = {
    'a syntax error in the only source file': [
      { 'src/bad.js': '\nlet a = ;' },
      ['-m', 'src/bad.js'],
      /src\/bad.js:2:9[^]*let a = ;/,
    ],
    'a failing test': [
      { 'test/bad.js': "it('is broken', () => { throw new Error('the cause'); });" },
      [],
      /The tests fail before anything is mutated[^]*test\/bad.js: is broken\n.*the cause/,
    ],
    'a project without tests': [{ 'test/math.js': '' }, [], /No tests/],
    'a pattern that matches no file': [{}, ['-m', 'missing/*.js'], /Error: .*missing\/\*\.js/],
    'a misspelled flag': [{}, ['--concurency', '2'], /--concurency[^]*--concurrency/],
    'a checker that no plugin provides': [
      {},
      ['--checkers', 'flow', '--plugins', 'absent'],
      /"flow"[^]*save-dev absent/,
    ],
    'a config that is not valid JSON': [{ 'stryker.conf.json': '{,}' }, [], /stryker.conf.json.*JSON.*line 1/],
    'a config that exports a function': [{ 'stryker.conf.js': 'module.exports = () => {}' }, [], /export an object/],
  };
  for (const [title, [files, args, pattern]] of Object.entries(INVALID_INPUTS))
    test(title, () => assertRunFails(createExample(files), args, pattern));
});

test('an unsupported Node version gets a one-line error, from the command and from the library', async () => {
  const script = "Object.defineProperty(process.versions, 'node', { value: '24.1.0' }); require(process.argv[1]);";
  const loadModule = (file) => startProcess(process.execPath, ['-e', script, file]).exited;
  const { code, output } = await loadModule(CLI_PATH);
  assert.match(output, /^Error: .*Node 26.*24\.1\.0.*\n$/);
  assert.equal(code, 1);
  assert.match((await loadModule(require.resolve('..'))).output, /HOTMUT_UNSUPPORTED_NODE/);
});
