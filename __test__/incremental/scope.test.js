// Partial runs: pull requests, budgets, shards, and reports from the store.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const library = require('../..');
const { EXAMPLE_FILES, EXAMPLE_STATUSES, createExample, formatStatuses } = require('../support/example.js');
const { getDeterministicFields, runIncremental } = require('../support/incremental.js');
const {
  REPORT_PATH,
  assertRunFails,
  commitAll,
  createProject,
  listMutants,
  readFile,
  readReport,
  replaceInFile,
  runGit,
  runHotmut,
  runToReport,
  startHotmut,
  writeFiles,
} = require('../support/project.js');

function createRepository(files) {
  const directory = createProject({ '.gitignore': 'node_modules\nreports', ...files });
  commitAll(directory);
  return directory;
}

function runWithDiff(directory, args, input) {
  const child = startHotmut(directory, [...args, '--diff-from-stdin']);
  child.stdin.end(input);
  return child.exited;
}

const listLines = (mutants) => [...new Set(mutants.map((mutant) => `${mutant.file}:${mutant.location.start.line}`))];

describe('pull requests', { concurrency: 2 }, () => {
  test('--since selects committed, uncommitted and untracked changes since the merge base', async () => {
    const directory = createRepository({ ...EXAMPLE_FILES, 'src/old.js': 'exports.a = 1 + 1;\nexports.b = 2 + 2;\n' });
    runGit(directory, 'branch', 'feature');
    replaceInFile(directory, 'src/old.js', '1 + 1', '1 + 3');
    commitAll(directory);
    runGit(directory, 'switch', '--quiet', 'feature');
    assert.match((await runHotmut(directory, ['--since', 'main'])).output, /\b0 mutants[^]*score: n\/a/);
    replaceInFile(directory, 'src/math.js', 'a + b', 'b + a');
    commitAll(directory);
    replaceInFile(directory, 'src/old.js', '2 + 2', '2 + 3');
    writeFiles(directory, { 'src/new.js': 'exports.c = true;' });
    const { mutants } = await runToReport(directory, ['--since', 'main']);
    assert.deepEqual(listLines(mutants), ['src/math.js:1', 'src/new.js:1', 'src/old.js:2']);
    assert.deepEqual(formatStatuses(mutants).slice(0, 2), ['0 {} Killed', '1 b - a Killed']);
    await assertRunFails(directory, ['--since', 'nowhere'], /"nowhere"/);
  });

  test('--since selects the mutants that a changed test covers', async () => {
    const directory = createRepository(EXAMPLE_FILES);
    replaceInFile(directory, 'test/math.js', 'isAdult(30)', 'isAdult(18)');
    const { mutants, getStatus } = await runToReport(directory, ['--since', 'HEAD']);
    assert.deepEqual([listLines(mutants), getStatus('isAdult', 'age > 18')], [['src/math.js:2'], 'Killed']);
  });

  test('reads every diff format that git writes', async () => {
    const createLines = (name, changed) =>
      Array.from({ length: 9 }, (_, index) => `exports.${name}${index} = ${index + (index === changed)} + 1;`).join(
        '\n',
      );
    const createFiles = (changed) => ({
      'my app/package.json': { scripts: { test: 'mocha' } },
      'my app/src/größe "a".js': createLines('a', changed && 1),
      'my app/src/with space.js': `\ufeff${createLines('b', changed && 2).replaceAll('\n', '\r\n')}\r\n`,
      'my app/src/last.js': createLines('c', changed && 8),
      'my app/logo.png': `\0${changed}`,
      // The same edit, in a file outside the project.
      'src/last.js': createLines('c', changed && 8),
    });
    const directory = createRepository({
      ...createFiles(),
      'my app/src/gone.js': 'a + b',
      'my app/src/from.js': createLines('d'),
      'my app/src/same.js': createLines('e'),
    });
    runGit(directory, 'rm', '--quiet', 'my app/src/gone.js');
    runGit(directory, 'mv', 'my app/src/from.js', 'my app/src/to.js');
    runGit(directory, 'mv', 'my app/src/same.js', 'my app/src/moved.js');
    writeFiles(directory, {
      ...createFiles(true),
      'my app/src/to.js': createLines('d', 3),
      'my app/src/new.js': 'exports.n = true;\n',
      'my app/src/empty.js': '',
    });
    fs.chmodSync(path.join(directory, 'my app/src/moved.js'), 0o755);
    runGit(directory, 'add', '--all');
    const app = path.join(directory, 'my app');
    const expected = ['src/größe "a".js:2', 'src/last.js:9', 'src/new.js:1', 'src/to.js:4', 'src/with space.js:3'];
    const styles = [
      [],
      ['--no-prefix'],
      ['--relative'],
      ['--binary', '-U0'],
      ['--src-prefix=old/tree/', '--dst-prefix=new/tree/'],
      ['--relative', '--no-prefix'],
    ];
    const diffs = styles.map((flags) => runGit(app, 'diff', 'HEAD', ...flags));
    diffs.push(
      runGit(app, '-c', 'diff.mnemonicPrefix=true', '-c', 'core.quotePath=false', 'diff', 'HEAD'),
      diffs[0].replace(/\r?\n/g, '\r\n'),
    );
    commitAll(directory);
    diffs.push(runGit(app, 'format-patch', '-1', '--stdout'));
    for (const diff of diffs) {
      const { output } = await runWithDiff(app, ['list', '--json'], diff);
      assert.deepEqual(
        output.startsWith('{') ? listLines(listMutants(JSON.parse(output))) : output,
        expected,
        `${output.slice(0, 300)}\n${diff}`,
      );
    }
    assert.deepEqual(
      listLines(listMutants(JSON.parse((await runHotmut(app, ['list', '--json', '--since', 'HEAD~'])).output))),
      expected,
    );
  });

  test('succeeds on an empty diff, and fails on one that does not match the source', async () => {
    const directory = createRepository(EXAMPLE_FILES);
    assert.equal((await runWithDiff(directory, [], '')).code, 0);
    replaceInFile(directory, 'src/math.js', 'a + b', 'b + a');
    const diff = runGit(directory, 'diff');
    assert.match((await runWithDiff(directory, [], diff)).output, /\b2 mutants[^]*score: 100.00%/);
    runGit(directory, 'restore', '.');
    const cases = [
      [diff, /Error: .*src\/math.js/],
      [diff.replaceAll('math.js', 'lost.js'), /Error: .*src\/lost.js/],
      ['fatal: bad revision\n', /Error: .*diff/],
      [diff.replace('@@', '\x1b[36m@@'), /Error: .*diff/],
    ];
    for (const [input, message] of cases) {
      const { code, output } = await runWithDiff(directory, [], input);
      assert.match(output, message);
      assert.equal(code, 1);
    }
  });

  test('--mutator keeps only those mutators', async () => {
    const directory = createExample();
    const { mutants } = await runToReport(directory, ['--mutator', 'ArithmeticOperator,equalityoperator']);
    assert.deepEqual(formatStatuses(mutants), [EXAMPLE_STATUSES[1], EXAMPLE_STATUSES[5], EXAMPLE_STATUSES[6]]);
    await assertRunFails(directory, ['--mutator', 'Arithmetic'], /"Arithmetic"/);
  });
});

describe('budgets', { concurrency: 2 }, () => {
  const countStatus = (mutants, status) => mutants.filter((mutant) => mutant.status === status).length;

  test('--max-alive stops at an undetected mutant, the next run continues, and the threshold applies', async () => {
    const directory = createExample();
    const args = ['--max-alive', '1', '--concurrency', '1'];
    const first = await runIncremental(directory, args);
    assert.deepEqual([countStatus(first.mutants, 'Survived'), countStatus(first.mutants, 'Pending')], [1, 1]);
    assert.match(first.output, /score: 83.33% \(partial/);
    assert.deepEqual(formatStatuses((await runIncremental(directory, args)).mutants), EXAMPLE_STATUSES);
    writeFiles(directory, { 'stryker.conf.json': { thresholds: { break: 90 } } });
    assert.equal((await runHotmut(directory, args)).code, 1);
  });

  test('--audit samples no stored verdict of a mutant that --max-alive has left untested', async () => {
    const directory = createExample();
    await runToReport(directory);
    const { mutants, output } = await runToReport(directory, ['--max-alive', '1', '--audit', '7']);
    const pendingCount = countStatus(mutants, 'Pending');
    assert.ok(pendingCount > 0, output);
    assert.match(output, new RegExp(`Audit: ${mutants.length - pendingCount} verdicts checked by editing`));
  });

  test('--max-runtime interrupts a running test, and loses no verdict', async () => {
    const hang =
      "beforeEach(() => { if (process.env.__STRYKER_ACTIVE_MUTANT__ === '4') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); });";
    const directory = createExample({ 'test/math.js': EXAMPLE_FILES['test/math.js'] + hang });
    const args = ['--timeoutMS', '600000', '--max-runtime'];
    assert.match((await runIncremental(directory, [...args, '1ms'])).output, /\b7 mutants.*Pending/);
    const { mutants, output } = await runIncremental(directory, [...args, '8 seconds']);
    assert.deepEqual(formatStatuses(mutants).slice(0, 3), EXAMPLE_STATUSES.slice(0, 3));
    assert.match(output, /\b4 mutants.*Pending/);
    await assertRunFails(directory, [...args, '10'], /"maxRuntime".*unit/);
  });

  test('--metadata sets which files are tested first', async () => {
    const directory = createExample({
      'src/z.js': 'exports.on = () => true;',
      'test/z.js': "it('calls', () => { require('../src/z').on(); });",
      'first.json': { 'file-prio': ['./src/z.js'] },
    });
    const { mutants } = await runToReport(directory, ['--metadata', 'first.json', '--max-alive', '2']);
    assert.deepEqual(listLines(mutants.filter((mutant) => mutant.status !== 'Pending')), ['src/z.js:1']);
  });
});

describe('report', { concurrency: 2 }, () => {
  test('writes each style and reporter from the store, also for a scope', async () => {
    const directory = createRepository(EXAMPLE_FILES);
    await assertRunFails(directory, ['report'], /no stored run/i);
    replaceInFile(directory, 'src/math.js', 'age >= 18', 'age >= 19');
    const { report } = await runToReport(directory);
    fs.rmSync(path.join(directory, 'reports'), { recursive: true });
    // With no runner installed, no test can run.
    fs.rmSync(path.join(directory, 'node_modules'), { recursive: true });
    assert.match((await runHotmut(directory, ['report'])).output, /\[Survived\] EqualityOperator[^]*score: 71.43%/);
    await runHotmut(directory, ['report', '--style', 'html', '--reporters', 'json']);
    assert.deepEqual(JSON.parse(readFile(directory, REPORT_PATH)).files, report.files);
    assert.match(readFile(directory, 'reports/mutation/mutation.html'), /age > 19/);
    const { score, counts, partial, undetected } = JSON.parse(
      (await runWithDiff(directory, ['report', '--style', 'json'], runGit(directory, 'diff'))).output,
    );
    assert.deepEqual(
      [score, counts.Killed, partial, undetected.map((mutant) => mutant.replacement)],
      [60, 3, false, ['true', 'age > 19']],
    );
  });

  test('shows no verdict that an edit has made stale', async () => {
    const directory = createExample();
    await runToReport(directory);
    replaceInFile(directory, 'src/math.js', 'age >= 18', 'age >= 30');
    const events = [];
    const { summary } = await library.report({ cwd: directory, onEvent: (event) => events.push(event.text) });
    assert.deepEqual([summary.partial, summary.counts], [true, { Killed: 2, Pending: 5 }]);
    assert.match(events.join(''), /changed since/);
  });
});

describe('shards', () => {
  test('merge combines reports and stores into the result of one run, and rejects a missing or stale shard', async () => {
    const directories = [createExample(), createExample(), createExample()];
    const shards = await Promise.all(
      directories.map((directory, index) => runToReport(directory, ['--shard', `${index + 1}/3`])),
    );
    assert.deepEqual(
      shards.map((shard) => shard.mutants.length),
      [3, 2, 2],
    );
    const shardFiles = [REPORT_PATH, '.hotmut/state.db', REPORT_PATH].map((name, index) =>
      path.join(directories[index], name),
    );

    const empty = createProject({ 'stryker.conf.json': { thresholds: { break: 80 } } });
    const { code, output } = await runHotmut(empty, ['merge', ...shardFiles.toReversed(), '--reporters', 'json']);
    assert.deepEqual([code, /score: 71.43%[^]*\b80\b/.test(output)], [1, true], output);
    assert.deepEqual(
      getDeterministicFields(readReport(empty)),
      getDeterministicFields(await runToReport(createExample())),
    );

    const next = createExample();
    assert.equal((await library.merge(shardFiles, { cwd: next, reporters: [], logLevel: 'off' })).exitCode, 0);
    assert.equal((await runIncremental(next)).testedCount, 0);

    await assertRunFails(empty, ['merge', ...shardFiles.toSpliced(1, 1)], /2\/3.*missing|missing.*2\/3/i);
    replaceInFile(directories[2], 'src/math.js', '18', '19');
    await runToReport(directories[2], ['--shard', '3/3']);
    await assertRunFails(empty, ['merge', ...shardFiles], /Error: .*src\/math.js/);
    await assertRunFails(empty, ['--shard', '4/3'], /"shard"/);
  });
});
