// Tests that pass in the project pass in its sandbox, which contains only the files that they need, and is cleaned up.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { EXAMPLE_STATUSES, createExample, formatStatuses } = require('../support/example.js');
const {
  assertRunFails,
  commitAll,
  createDirectory,
  createExternalPath,
  createProject,
  resolveInPackageSet,
  runGit,
  runToReport,
  startHotmut,
  waitUntil,
  writeFiles,
} = require('../support/project.js');
const { createNodeProject, findFilesContaining, listPaths, snapshotTree } = require('../support/sandbox.js');

const SOURCE = "exports.getName = () => 'own';";
const KILLING_TEST = "test('kills', () => assert.equal(lib.getName(), 'own'));";

/** Also asserts that hotmut has not fallen back to fresh processes, unless `args` select the command runner. */
async function assertAllKilled(directory, args = [], env = {}) {
  const allArgs = ['--mutator', 'StringLiteral', ...args];
  const { mutants, statuses, output } = await runToReport(directory, allArgs, env);
  assert.deepEqual(statuses, ['Killed'], output);
  assert.equal(mutants[0].lane === 'fresh', args.includes('--commandRunner.command'), output);
}

/**
 * Creates a project with its own copy of the oldest Vitest. A link into this repository would make a sandbox that
 * needs copies of the project's packages copy the repository's packages too.
 */
function createProjectWithVitestCopy(files) {
  const directory = createDirectory();
  writeFiles(directory, files);
  // A set's iterator also visits the names that are added during the loop.
  const names = new Set(['vitest']);
  for (const name of names) {
    const original = resolveInPackageSet('oldest', 'node_modules', name);
    if (!fs.existsSync(original)) continue;
    fs.cpSync(original, path.join(directory, 'node_modules', name), { recursive: true });
    const { dependencies, optionalDependencies } = require(path.join(original, 'package.json'));
    for (const dependency in { ...dependencies, ...optionalDependencies }) names.add(dependency);
  }
  fs.mkdirSync(path.join(directory, 'node_modules/.bin'));
  fs.symlinkSync('../vitest/vitest.mjs', path.join(directory, 'node_modules/.bin/vitest'));
  return directory;
}

describe('what tests find in the sandbox', { concurrency: 2 }, () => {
  for (const [title, packageSet, args, create = createProject] of [
    ['the newest Vitest', 'newest', ['--audit', '1']],
    ['the oldest Vitest', 'oldest', ['--audit', '1']],
    ['Vitest as a command', 'oldest', ['--commandRunner.command', 'vitest run'], createProjectWithVitestCopy],
  ]) {
    test(`${title} serves a setup file from node_modules to a web environment`, async () => {
      const directory = create(
        {
          'package.json': { type: 'module', scripts: { test: 'vitest run' } },
          'vitest.config.js': "export default { test: { environment: './web.js', setupFiles: ['setup-package'] } };",
          'web.js': `export default { name: 'web', ${packageSet === 'oldest' ? "transformMode: 'web'" : "viteEnvironment: 'client'"}, setup: () => ({ teardown() {} }) };`,
          'node_modules/setup-package/package.json': { type: 'module', main: 'index.js' },
          'node_modules/setup-package/index.js': "globalThis.expectedName = 'own';",
          'src/lib.js': "export const getName = () => 'own';",
          'src/lib.test.js': `import { expect, test } from 'vitest'; import { getName } from './lib.js';
            test('', () => expect(getName()).toBe(expectedName));`,
        },
        packageSet,
      );
      await assertAllKilled(directory, args);
    });
  }

  const GIT_TESTS = `${KILLING_TEST} test('git', () => {
    const git = (args) => execSync('git -c user.name=a -c user.email=a@example.com ' + args, { encoding: 'utf8' }).trim();
    assert.deepEqual([git('rev-parse --show-toplevel'), git('log --format=%s')], [process.cwd(), 'first']);
    assert.match(git('ls-files') + git('status --short'), /src.lib.js/);
    git('commit --allow-empty --no-gpg-sign -m second'), git('tag v1'), git('config a.b c');
  });`;
  for (const kind of ['repository', 'linked work tree']) {
    test(`git works in a ${kind}, and cannot change it`, { skip: process.platform !== 'linux' }, async () => {
      const { home, directory } = createNodeProject(SOURCE, GIT_TESTS);
      commitAll(directory, 'first');
      runGit(directory, 'worktree', 'add', '../linked');
      const before = snapshotTree(home);
      await assertAllKilled(kind === 'repository' ? directory : `${home}/linked`);
      assert.deepEqual(snapshotTree(home), before);
    });
  }

  test('an inline Jest config with rootDir set to __dirname loads the mutated code', () =>
    assertAllKilled(
      createProject({
        'package.json': {},
        'stryker.conf.js': "module.exports = { testRunner: 'jest', jest: { config: { rootDir: __dirname } } };",
        'src/lib.js': SOURCE,
        'src/lib.test.js': "test('', () => expect(require('./lib').getName()).toBe('own'));",
      }),
    ));

  const COMMAND = ['--commandRunner.command', 'node test/lib.test.js'];
  for (const [title, args, env] of [
    ['a worker', []],
    ['a command', COMMAND],
    ['a command without system call interception', COMMAND, { HOTMUT_CONTAINMENT: 'node' }],
  ]) {
    const createRequiringProject = (expression) =>
      createNodeProject(SOURCE, `test('', () => assert.equal(require(${expression}).getName(), 'own'));`, {
        'node_modules/plugin/index.js': "module.exports = require('self');",
      }).directory;

    test(`${title} follows an absolute path in a variable to the mutated code`, () => {
      const directory = createRequiringProject('process.env.LIBRARY');
      return assertAllKilled(directory, args, { ...env, LIBRARY: `${directory}/src/lib.js` });
    });

    test(`${title} follows an absolute path in a file to the mutated code`, () => {
      const directory = createRequiringProject("require('../paths.json').library");
      writeFiles(directory, { 'paths.json': { library: `${directory}/src/lib.js` } });
      return assertAllKilled(directory, args, env);
    });

    test(`${title} follows a package's import of the project to the mutated code`, () => {
      const directory = createRequiringProject("'plugin'");
      fs.symlinkSync('../src/lib.js', `${directory}/node_modules/self.js`);
      return assertAllKilled(directory, args, env);
    });

    test(`${title} that loads the original file gets an error and no score`, () => {
      const directory = createRequiringProject('atob(process.env.ENCODED_PATH)');
      const ENCODED_PATH = btoa(`${directory}/src/lib.js`);
      return assertRunFails(directory, args, /src\/lib\.js.*"inPlace"/, { ...env, ENCODED_PATH });
    });
  }

  test("a test's child process follows an absolute path to the mutated code", () => {
    const tests = "test('', () => assert.equal(execSync('node ' + require('../paths.json').program) + '', 'own\\n'));";
    const { directory } = createNodeProject(SOURCE, tests, {
      'cli.js': "console.log(require('./src/lib').getName());",
    });
    writeFiles(directory, { 'paths.json': { program: `${directory}/cli.js` } });
    return assertAllKilled(directory);
  });

  test("a workspace package's program in node_modules/.bin runs the mutated code", () => {
    const tests = "test('', () => assert.equal(execSync('tool') + '', 'own\\n'));";
    const program = "#!/usr/bin/env node\nconsole.log(require('./src/lib').getName());";
    const { directory } = createNodeProject(SOURCE, tests, { 'cli.js': program, 'node_modules/.bin/.keep': '' });
    fs.chmodSync(`${directory}/cli.js`, 0o755);
    fs.symlinkSync('../../cli.js', `${directory}/node_modules/.bin/tool`);
    return assertAllKilled(directory);
  });

  test("without symlinkNodeModules, the project's packages and then its ancestors' still resolve", () => {
    const tests = `${KILLING_TEST} test('', () =>
      assert.deepEqual([require('near'), require('far'), fs.existsSync('node_modules')], ['own', 'outer', false]));`;
    const { home, directory } = createNodeProject(SOURCE, tests, {
      'stryker.conf.json': { symlinkNodeModules: false },
      'node_modules/near.js': "module.exports = 'own';",
    });
    writeFiles(home, { 'node_modules/near.js': '', 'node_modules/far.js': "module.exports = 'outer';" });
    return assertAllKilled(directory);
  });
});

describe('what a sandbox contains', { concurrency: 2 }, () => {
  /** Returns a test that fails if a regular file in any sandbox is larger than 100 kB or contains `text`. */
  const createSearchTest = (TMPDIR, text) =>
    `test('', () => assert.equal(execSync('cd ${TMPDIR} && find . -type f -size +100k; grep -rl "${text.split('').join('""')}" .; true') + '', ''));`;

  test('a parent package that is not a workspace is not copied, and its files can be read', async () => {
    const { home, directory, TMPDIR } = createNodeProject(SOURCE, '');
    const tests = `${KILLING_TEST} ${createSearchTest(TMPDIR, 'confidential')}
      test('', () => assert.deepEqual([require('../../shared.json'), fs.existsSync('../.ssh')], [{}, false]));`;
    fs.appendFileSync(`${directory}/test/lib.test.js`, tests);
    writeFiles(home, {
      'package.json': {},
      'shared.json': {},
      '.ssh/key': 'confidential',
      'private/notes': 'confidential',
    });
    await assertAllKilled(directory, [], { TMPDIR });
  });

  test('large git-ignored data and env files are read without a copy', async () => {
    const { directory, TMPDIR } = createNodeProject(SOURCE, '', {
      'assets/.gitignore': '*.bin\nmany\n',
      'assets/large.bin': 'x'.repeat(2e6),
      '.gitignore': '.env',
      '.env': 'TOKEN=confidential',
      ...Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`assets/many/${index}`, 'confidential'])),
    });
    const tests = `${KILLING_TEST} ${createSearchTest(TMPDIR, 'confidential')}
      test('', () => assert.deepEqual(['assets/large.bin', 'assets/many/7', '.env'].map((file) => fs.readFileSync(file).length), [2e6, 12, 18]));`;
    fs.appendFileSync(`${directory}/test/lib.test.js`, tests);
    await assertAllKilled(directory, [], { TMPDIR });
  });

  test("no git-ignored content remains after a run, not even in a runner's cache or a test's output", async () => {
    const TMPDIR = createDirectory();
    const directory = createProject({
      'package.json': { scripts: { test: 'jest' } },
      '.gitignore': 'local.js\nkeys/',
      'local.js': "module.exports = 'confidential';",
      'keys/private.pem': 'confidential',
      'src/lib.js': SOURCE,
      'src/lib.test.js': `test('', () => { require('fs').writeFileSync('copy', require('../local'));
        expect(require('./lib').getName()).toBe('own'); });`,
    });
    await assertAllKilled(directory, ['-b', 'cp keys/private.pem built'], { TMPDIR });
    assert.deepEqual(findFilesContaining(TMPDIR, 'confidential'), []);
    assert.equal(findFilesContaining(TMPDIR, 'exports.getName').length, 1);
  });

  test('a run evicts the sandboxes of a deleted project and of a killed run', async () => {
    const [TMPDIR, startMarker] = [createDirectory(), createExternalPath()];
    const hang = `it('', () => { require('fs').writeFileSync('${startMarker}', ''); for (;;); });`;
    const [deleted, killed, kept] = [createExample(), createExample({ 'test/a.js': hang }), createExample()];
    const countSandboxes = () => listPaths(TMPDIR).filter((file) => file.endsWith('src/math.js')).length;
    await runToReport(deleted, ['--mutator', 'ArithmeticOperator'], { TMPDIR });
    const child = startHotmut(killed, [], { TMPDIR });
    await waitUntil(() => fs.existsSync(startMarker));
    child.kill('SIGKILL');
    await child.exited;
    fs.rmSync(deleted, { recursive: true });
    assert.equal(countSandboxes(), 2);
    assert.deepEqual(formatStatuses((await runToReport(kept, [], { TMPDIR })).mutants), EXAMPLE_STATUSES);
    assert.equal(countSandboxes(), 1);
  });
});
