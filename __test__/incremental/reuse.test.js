// Which verdicts an incremental run reuses, and the store and the incremental file that hold them.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { before, describe, test } = require('node:test');
const {
  EXAMPLE_FILES,
  EXAMPLE_STATUSES,
  createExample,
  createExampleTest,
  formatStatuses,
} = require('../support/example.js');
const { INCREMENTAL_FILE, assertEqualsFullRun, runIncremental } = require('../support/incremental.js');
const {
  assertRunFails,
  createExternalPath,
  readFile,
  replaceInFile,
  runToReport,
  runToSummary,
  startHotmut,
  waitUntil,
  writeFiles,
} = require('../support/project.js');

const STORE_FILE = '.hotmut/state.db';

describe('reuse', { concurrency: 2 }, () => {
  test('starts no runner for an unchanged project, or after changes to layout, comments and file names', async () => {
    const startLog = createExternalPath();
    const directory = createExample({ '.mocharc.cjs': `require('fs').appendFileSync('${startLog}', 'x');` });
    await runToReport(directory);
    const starts = readFile(startLog);
    assert.deepEqual([(await runIncremental(directory)).testedCount, readFile(startLog)], [0, starts]);

    const reformatted = EXAMPLE_FILES['src/math.js'].replaceAll('{ ', '{\r\n  /* comment */ ');
    writeFiles(directory, { 'src/math.js': `\ufeff// Sums.\r\n\r\n${reformatted}` });
    replaceInFile(directory, 'test/math.js', "it('adds'", '// A sum.\n\nit("adds"');
    assert.equal((await runIncremental(directory)).testedCount, 0);

    fs.mkdirSync(path.join(directory, 'src/deep'));
    fs.renameSync(path.join(directory, 'src/math.js'), path.join(directory, 'src/deep/sums.js'));
    fs.renameSync(path.join(directory, 'test/math.js'), path.join(directory, 'test/sums.js'));
    replaceInFile(directory, 'test/sums.js', 'src/math', 'src/deep/sums');
    const { testedCount, mutants } = await runIncremental(directory);
    assert.deepEqual(
      [testedCount, formatStatuses(mutants), mutants[0].file],
      [0, EXAMPLE_STATUSES, 'src/deep/sums.js'],
    );
  });

  test('retests only the mutants that an edit affects', async () => {
    const directory = createExample();
    await runIncremental(directory);
    replaceInFile(directory, 'src/math.js', 'a + b', 'b + a');
    assert.equal((await runIncremental(directory)).testedCount, 2);

    writeFiles(directory, { 'test/new.js': createExampleTest('assert.ok(!math.isAdult(3));') });
    const added = await assertEqualsFullRun(directory);
    assert.equal(added.testedCount, 2);
    assert.match(added.output, /Tests: 1 added, 0 removed, 0 changed/);
    fs.rmSync(path.join(directory, 'test/new.js'));
    assert.equal((await runIncremental(directory)).testedCount, 1);

    replaceInFile(directory, 'src/math.js', 'exports.isAdult', '// Stryker disable next-line EqualityOperator\n$&');
    const disabled = await runIncremental(directory);
    assert.deepEqual([disabled.testedCount, disabled.statuses.slice(5)], [0, ['Ignored', 'Ignored']]);
    replaceInFile(directory, 'src/math.js', 'Stryker disable', 'was');
    assert.equal((await runIncremental(directory)).testedCount, 2);
  });

  test('keeps the stored verdicts during a run on other files without --incremental, and during a failed run', async () => {
    const directory = createExample({ 'src/other.js': 'exports.isOn = () => true;' });
    await runIncremental(directory);
    const { report } = await runToReport(directory, ['--mutate', 'src/other.js']);
    assert.deepEqual(Object.keys(report.files), ['src/other.js']);
    replaceInFile(directory, 'test/math.js', 'add(2, 3)', 'add(2, 4)');
    await assertRunFails(directory, ['--incremental', '--concurrency', '1'], /adds/);
    replaceInFile(directory, 'test/math.js', 'add(2, 4)', 'add(2, 3)');
    assert.equal((await runIncremental(directory)).testedCount, 0);
  });

  test('retests the scope of --force, and reports stale verdicts outside it as Pending', async () => {
    const directory = createExample({
      'src/other.js': 'exports.isOn = () => true;',
      'test/other.js': "it('is on', () => require('assert').ok(require('../src/other').isOn()));",
    });
    await runIncremental(directory);
    const forced = await runIncremental(directory, ['--force', '--mutate', 'src/math.js:1-1']);
    assert.deepEqual([forced.testedCount, forced.mutants.length], [2, 9]);
    assert.deepEqual(formatStatuses(forced.mutants).slice(0, 7), EXAMPLE_STATUSES);

    replaceInFile(directory, 'src/math.js', '18', '21');
    const { statuses, output } = await runIncremental(directory, ['--force', '--mutate', 'src/other.js']);
    assert.deepEqual(statuses, ['Killed', 'Killed', ...Array(5).fill('Pending'), 'Killed', 'Killed']);
    assert.match(output, /\b5 mutants.*Pending/);
  });

  test('--retest-oldest detects a change in a service, which is not a recorded input', async (context) => {
    let age = 30;
    const server = http.createServer((_, response) => response.end(String(age)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    context.after(() => server.close());
    const request = `new Promise((resolve) => require('http').get('http://127.0.0.1:${server.address().port}', { agent: false }, (response) => response.on('data', resolve)))`;
    const directory = createExample({
      'test/math.js': createExampleTest(`return ${request}.then((age) => assert.ok(math.isAdult(+age)));`),
    });
    await runIncremental(directory);
    age = 18;
    assert.equal((await runIncremental(directory, ['--retest-oldest', '1'])).testedCount, 1);
    const { output } = await runIncremental(directory, ['--retest-oldest', '100%']);
    assert.match(output, /math.js:2:\d+ EqualityOperator.*Survived.*Killed/);
  });

  for (const signal of ['SIGINT', 'SIGKILL']) {
    test(`resumes a run after ${signal}`, async () => {
      const hangMarker = createExternalPath();
      fs.mkdirSync(hangMarker);
      // `statfsSync` is not recorded as an input, so removing the marker invalidates no verdict.
      const hang = `try { while (process.env.__STRYKER_ACTIVE_MUTANT__ === '4') require('fs').statfsSync('${hangMarker}'); } catch {}`;
      const directory = createExample({
        'test/math.js': `${EXAMPLE_FILES['test/math.js']} beforeEach(() => { ${hang} });`,
      });
      const args = ['--concurrency', '1', '--timeoutMS', '60000'];
      const child = startHotmut(directory, ['--incremental', '--reporters', 'dots', ...args]);
      let stdout = '';
      child.stdout.on('data', (chunk) => (stdout += chunk));
      await waitUntil(() => stdout.endsWith('\n...'));
      child.kill(signal);
      await child.exited;
      assert.equal(fs.existsSync(path.join(directory, INCREMENTAL_FILE)), signal === 'SIGINT');

      fs.rmdirSync(hangMarker);
      const { testedCount, mutants } = await runIncremental(directory, args);
      assert.deepEqual([testedCount, formatStatuses(mutants)], [4, EXAMPLE_STATUSES]);
    });
  }

  test('audits a large drop in the score, measured against the last complete run', async () => {
    const directory = createExample({
      'test/math.js': EXAMPLE_FILES['test/math.js'].replace("require('node:assert')", "require('../check')"),
      'check.js': "module.exports = require('node:assert');",
    });
    const run = (options) => runToSummary(directory, options);
    await run();
    await run({ mutate: ['src/math.js:2-2'] });
    writeFiles(directory, { 'check.js': "module.exports = { equal: require('node:assert').equal, ok() {} };" });
    const { output, summary } = await run();
    assert.match(output, /71\.43%/);
    assert.deepEqual([summary.audit.edited, summary.audit.disagreements], [3, []]);
    assert.equal((await run()).summary.audit.edited, 0);
  });
});

describe('the store and the incremental file', { concurrency: 2 }, () => {
  let origin, store, incrementalFile;
  before(async () => {
    origin = createExample();
    await runIncremental(origin);
    store = fs.readFileSync(path.join(origin, STORE_FILE));
    incrementalFile = readFile(origin, INCREMENTAL_FILE);
  });

  function createExampleWith(name, content, prefix) {
    const directory = createExample({ [name]: '' }, prefix);
    fs.writeFileSync(path.join(directory, name), content);
    return directory;
  }

  test('are each sufficient for reuse in another checkout', async () => {
    assert.deepEqual(fs.readdirSync(path.join(origin, '.hotmut')), ['.gitignore', 'state.db']);
    // The dashboard parses a report, and serves it with additional fields.
    const download = JSON.stringify({ mutationScore: 71, ...JSON.parse(incrementalFile) });
    for (const directory of [
      createExampleWith(STORE_FILE, store, 'other checkout '),
      createExampleWith(INCREMENTAL_FILE, download),
    ]) {
      const { testedCount, mutants } = await runIncremental(directory);
      assert.deepEqual([testedCount, formatStatuses(mutants)], [0, EXAMPLE_STATUSES]);
    }
  });

  test('reuses nothing from a file without inputs, an edited file, an empty file or an error page', async () => {
    const withoutInputs = JSON.stringify({ ...JSON.parse(incrementalFile), hotmut: undefined });
    const falsified = [withoutInputs, incrementalFile].map((text) => text.replaceAll('Survived', 'Killed'));
    for (const content of [...falsified, '', '<html>404</html>']) {
      const { output, mutants, testedCount } = await runIncremental(createExampleWith(INCREMENTAL_FILE, content));
      assert.deepEqual([testedCount, formatStatuses(mutants)], [7, EXAMPLE_STATUSES]);
      assert.match(output, /stryker-incremental\.json.*(first|empty|not a mutation report)/);
    }
  });

  test('renames a corrupt store and starts a new one', async () => {
    const falsified = Buffer.from(store.toString('latin1').replaceAll('"Survived"', '"Killed"  '), 'latin1');
    assert.notDeepEqual(falsified, store);
    for (const corrupt of [store.subarray(0, 9000), Buffer.from('not a database'), falsified]) {
      const directory = createExampleWith(STORE_FILE, corrupt);
      const { output, mutants } = await runToReport(directory);
      const [backup] = output.match(/\.hotmut\/state\.db\.[\w.-]*\w/) ?? assert.fail(output);
      assert.deepEqual(
        [fs.readFileSync(path.join(directory, backup)), formatStatuses(mutants)],
        [corrupt, EXAMPLE_STATUSES],
      );
    }
  });

  test('rejects a store from a newer hotmut, and does not modify it', async () => {
    const SQLITE_USER_VERSION_OFFSET = 60;
    const newerStore = Buffer.from(store);
    newerStore.writeUInt32BE(999, SQLITE_USER_VERSION_OFFSET);
    const directory = createExampleWith(STORE_FILE, newerStore);
    await assertRunFails(directory, [], /state\.db.*newer/);
    assert.deepEqual(fs.readFileSync(path.join(directory, STORE_FILE)), newerStore);
  });
});
