// Interruptions, resource limits, and unusual project layouts.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { EXAMPLE_FILES, EXAMPLE_STATUSES, createExample, formatStatuses } = require('../support/example.js');
const {
  CLI_PATH,
  createExternalPath,
  createProject,
  isRunning,
  readFile,
  readReport,
  runHotmut,
  runToReport,
  startHotmut,
  startProcess,
  waitForLine,
  waitUntil,
  writeFiles,
} = require('../support/project.js');
const { createFixtureProject } = require('../support/runners.js');

const ONE_KILL = ['--concurrency', '1', '--mutator', 'ArithmeticOperator'];

/** Runs hotmut after `ulimit <limit>`. */
const runWithLimit = (cwd, limit, args = []) =>
  startProcess('sh', ['-c', `ulimit ${limit}; exec "$@"`, 'sh', process.execPath, CLI_PATH, ...args], { cwd }).exited;

describe('an interrupted run', { concurrency: 2 }, () => {
  const CASES = [
    ['mocha', 'SIGINT', 130],
    ['mocha', 'SIGKILL', null],
    ['vitest', 'SIGTERM', 143],
    ['vitest', 'SIGKILL', null],
    ['mocha', 'SIGKILL', null, '--inPlace'],
  ];
  for (const [runnerName, signal, exitCode, ...flags] of CASES) {
    test(`leaves no process or edit, and the next run works (${[runnerName, signal, ...flags].join(', ')})`, async () => {
      const pidFile = createExternalPath();
      const tests = `import { spawn } from 'node:child_process'; import fs from 'node:fs';
        test('adds', () => {
          if (process.env.HANG) {
            const child = spawn('sleep', ['600'], { stdio: 'ignore' });
            fs.writeFileSync('${pidFile}', process.pid + ' ' + child.pid + '\\n');
            for (const end = Date.now() + 600000; Date.now() < end; );
          }
          assert.equal(lib.add(2, 3), 5);
        });`;
      const directory = createFixtureProject(
        { source: 'export function add(a, b) { return a + b; }', tests },
        runnerName,
      );
      const sourcePath = path.join(directory, 'src/lib.js');
      fs.chmodSync(sourcePath, 0o755);
      const readSource = () => ({ content: readFile(sourcePath), mode: fs.statSync(sourcePath).mode });
      const original = readSource();

      // With a named runner a worker hangs, and otherwise the reference run does.
      const runnerArgs = signal === 'SIGKILL' ? ['--testRunner', runnerName] : [];
      const child = startHotmut(directory, [...ONE_KILL, ...flags, ...runnerArgs], { HANG: '1' });
      const pids = (await waitForLine(pidFile)).split(' ');
      assert.equal(readSource().content !== original.content, flags.includes('--inPlace'));
      child.kill(signal);
      assert.equal((await child.exited).code, exitCode);
      await waitUntil(() => !pids.some(isRunning));

      assert.deepEqual((await runToReport(directory, [...ONE_KILL, ...flags])).statuses, ['Killed']);
      assert.deepEqual(readSource(), original);
    });
  }
});

describe('faults', { concurrency: 2 }, () => {
  test('kills a child process that has left its process group', async () => {
    const pidLog = createExternalPath();
    const daemonTest = `it('starts a daemon', () => { const child = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
      child.unref(); require('fs').appendFileSync('${pidLog}', child.pid + ' '); });`;
    await runHotmut(createExample({ 'test/a.js': daemonTest }), ['--dryRunOnly']);
    await waitUntil(() => !readFile(pidLog).trim().split(' ').some(isRunning));
  });

  test('completes two simultaneous runs in one project', async () => {
    const directory = createExample();
    for (const { mutants } of await Promise.all([runToReport(directory), runToReport(directory)]))
      assert.deepEqual(formatStatuses(mutants), EXAMPLE_STATUSES);
  });

  test('reports a full disk, and keeps the previous report intact', async () => {
    const directory = createExample();
    await runHotmut(directory, ONE_KILL);
    const readHtmlReport = () => readFile(directory, 'reports/mutation/mutation.html');
    const previousReport = readHtmlReport();
    // A file size limit fails writes as a full disk does. 8 blocks fail the sandbox's copy, and 200 the report.
    writeFiles(directory, { 'large.txt': 'x'.repeat(20_000) });
    for (const blockCount of [8, 200]) {
      const { code, output } = await runWithLimit(directory, `-f ${blockCount}`, ONE_KILL);
      assert.match(output, /Error: .*disk space/);
      assert.deepEqual([code, readHtmlReport() === previousReport], [1, true]);
    }
    assert.deepEqual(formatStatuses((await runToReport(directory)).mutants), EXAMPLE_STATUSES);
  });
});

describe('project layouts', { concurrency: 2 }, () => {
  test('supports spaces and non-ASCII characters in paths, a link to a directory, a BOM and CRLF', async () => {
    const files = {
      'src/größe 🙂.js': `\ufeff${EXAMPLE_FILES['src/math.js'].replaceAll('\n', '\r\n')}`,
      'test/math.js': EXAMPLE_FILES['test/math.js'].replace('src/math', 'linked/größe 🙂'),
    };
    const directory = createExample(files, 'my prôject ');
    fs.rmSync(path.join(directory, 'src/math.js'));
    fs.symlinkSync('src', path.join(directory, 'linked'));
    const { mutants, report } = await runToReport(directory);
    assert.deepEqual([formatStatuses(mutants), Object.keys(report.files)], [EXAMPLE_STATUSES, ['src/größe 🙂.js']]);
  });

  test('supports far more files and directories than the limit on open file descriptors', async () => {
    const directory = createExample();
    for (let index = 0; index < 2500; index++) writeFiles(directory, { [`data/${index % 250}/${index}.txt`]: '' });
    const { code, output } = await runWithLimit(directory, '-n 128', ['--reporters', 'json']);
    assert.equal(code, 0, output);
    assert.deepEqual(formatStatuses(readReport(directory).mutants), EXAMPLE_STATUSES);
  });

  // npm and Yarn link a workspace package at the root, and pnpm inside each package that depends on it.
  const [HOISTED_LINK, NESTED_LINK] = ['node_modules/@acme/core', 'packages/app/node_modules/@acme/core'];
  const MUTATE_PATTERNS = { '.': 'packages/core/*.js', 'packages/app': '../core/math.js' };
  const SCRIPTS = {
    mocha: 'mocha --recursive --ignore "**/node_modules/**" "**/*.test.js"',
    jest: 'jest',
    vitest: 'vitest run --globals',
  };
  // Every runner resolves both kinds of link and runs from both directories. Jest and Vitest cover every combination.
  const WORKSPACE_CASES = [
    ['jest', HOISTED_LINK, 'packages/app'],
    ['jest', NESTED_LINK, '.'],
    ['vitest', HOISTED_LINK, '.'],
    ['vitest', NESTED_LINK, 'packages/app'],
    ['mocha', HOISTED_LINK, '.'],
    ['mocha', NESTED_LINK, 'packages/app'],
  ];
  for (const [runnerName, link, cwd] of WORKSPACE_CASES) {
    test(`supports ${runnerName} run from "${cwd}" of a workspace with a link at ${link}`, async () => {
      const scripts = { test: SCRIPTS[runnerName] };
      const directory = createProject({
        'package.json': { workspaces: ['packages/*'], scripts },
        '.gitignore': 'five.txt',
        'five.txt': '5',
        'packages/core/package.json': { name: '@acme/core', main: 'math.js' },
        'packages/core/math.js': EXAMPLE_FILES['src/math.js'],
        'packages/app/package.json': { name: 'app', scripts },
        'packages/app/a.test.js': `const { add } = require('@acme/core');
          it('adds', () => require('assert').equal(add(2, 3), require('fs').readFileSync(__dirname + '/../../five.txt', 'utf8')));`,
      });
      fs.mkdirSync(path.dirname(path.join(directory, link)), { recursive: true });
      fs.symlinkSync(path.relative(path.dirname(link), 'packages/core'), path.join(directory, link));
      const args = [...ONE_KILL, '--mutate', MUTATE_PATTERNS[cwd]];
      assert.equal((await runToReport(path.join(directory, cwd), args)).getVerdict('add', 'a - b'), 'Killed hot');
    });
  }

  test('warns if no test covers any mutant', async () => {
    const { output, statuses } = await runToReport(
      createExample({ 'test/math.js': "it('is empty', () => {});" }),
      ONE_KILL,
    );
    assert.deepEqual(statuses, ['NoCoverage']);
    assert.match(output, /No test (covers|reaches)/);
  });
});
