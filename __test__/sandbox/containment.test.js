// What a mutant may write, and how a blocked write is handled.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const {
  assertRunFails,
  createDirectory,
  createProject,
  readFile,
  runToReport,
  writeFiles,
} = require('../support/project.js');
const { RUNNERS, createFixtureProject } = require('../support/runners.js');
const { createNodeProject, listPaths, runUnprivileged, snapshotTree } = require('../support/sandbox.js');

const LINUX_ONLY = { skip: process.platform !== 'linux' };
const STRINGS_ONLY = ['--mutator', 'StringLiteral'];
const NAME_SOURCE = "exports.getName = () => 'own';";
const MODES = { kernel: {}, node: { HOTMUT_CONTAINMENT: 'node' } };
const listLines = (file) => [...new Set(readFile(file).trim().split('\n'))].sort();

describe('outside the project', { concurrency: 2 }, () => {
  for (const [mode, env] of Object.entries(MODES)) {
    test(`${mode}: a blocked write that cannot be redirected to a copy is a RuntimeError that names the path`, async () => {
      const outside = createDirectory();
      writeFiles(outside, { 'keep.txt': 'kept', 'own/keep.txt': '' });
      const tests = `test('', () => fs.writeFileSync(path.join('${outside}', lib.getName(), 'keep.txt'), 'changed'));`;
      const { mutants } = await runToReport(createNodeProject(NAME_SOURCE, tests).directory, STRINGS_ONLY, env);
      assert.equal(mutants[0].status, 'RuntimeError');
      assert.ok(mutants[0].statusReason.includes(`${outside}/keep.txt`), mutants[0].statusReason);
      assert.equal(fs.readFileSync(`${outside}/keep.txt`, 'utf8'), 'kept');
    });

    test(`${mode}: mutants can write where the tests do, also under random names, and leave no files`, async () => {
      const outside = createDirectory();
      const tests = `test('', () => {
        const directory = fs.mkdtempSync('${outside}/run-');
        fs.writeFileSync(directory + '/name', lib.getName());
        assert.equal(fs.readFileSync(directory + '/name', 'utf8'), 'own');
        fs.rmSync(directory, { recursive: true });
      });`;
      const { mutants } = await runToReport(createNodeProject(NAME_SOURCE, tests).directory, STRINGS_ONLY, env);
      assert.deepEqual([mutants[0].status, fs.readdirSync(outside)], ['Killed', []]);
    });
  }

  test('a mutant that empties a directory in HOME is tested on a private copy', async () => {
    const HOME = createDirectory();
    writeFiles(HOME, { '.app/settings': 'kept' });
    const tests = `test('', () => {
      const app = path.join(require('os').homedir(), '.app');
      fs.rmSync(path.join(app, lib.getName()), { recursive: true, force: true });
      assert.ok(fs.existsSync(app + '/settings'));
    });`;
    const { mutants } = await runToReport(createNodeProject(NAME_SOURCE, tests).directory, STRINGS_ONLY, { HOME });
    assert.match(mutants[0].statusReason, /AssertionError/);
    assert.equal(fs.readFileSync(`${HOME}/.app/settings`, 'utf8'), 'kept');
  });

  test('a worker enters a Landlock domain with its first mutant', LINUX_ONLY, async () => {
    // Landlock hides every process outside the domain.
    const tests = "test('', () => void (lib.getName() || fs.readlinkSync('/proc/' + process.ppid + '/cwd')));";
    const { mutants } = await runToReport(createNodeProject(NAME_SOURCE, tests).directory, STRINGS_ONLY);
    assert.match(mutants[0].statusReason, /EACCES/);
  });

  for (const [mode, env] of Object.entries(MODES)) {
    test(`${mode}: a path through a directory's descriptor is confined too`, LINUX_ONLY, async () => {
      const tests = `test('', () => {
        const directory = '/proc/self/fd/' + fs.openSync('uploads', 'r');
        fs.writeFileSync(directory + '/own', '', { flag: 'wx' });
        fs.chmodSync(path.join(directory, lib.getName()), 0o700);
      });`;
      const { home, directory } = createNodeProject(NAME_SOURCE, tests);
      fs.mkdirSync(`${home}/uploads`);
      fs.symlinkSync('../uploads', `${directory}/uploads`);
      const before = snapshotTree(home);
      const { mutants, output } = await runToReport(directory, [...STRINGS_ONLY, '--logLevel', 'debug'], env);
      assert.deepEqual([mutants[0].status, snapshotTree(home)], ['Survived', before]);
      assert.match(output, /(alone|exclusive)\w*: 0/);
    });
  }
});

describe('through a link', { concurrency: 2 }, () => {
  test('native code writes a private copy', LINUX_ONLY, async () => {
    const tests = `test('', () => {
      const database = new (require('node:sqlite').DatabaseSync)('uploads/' + lib.getName() + 'app.db');
      database.exec('create table t (a)');
      database.close();
    });`;
    const { home, directory } = createNodeProject(NAME_SOURCE, tests);
    writeFiles(home, { 'uploads/app.db': '' });
    fs.symlinkSync('../uploads', `${directory}/uploads`);
    const before = snapshotTree(home);
    assert.equal((await runToReport(directory, STRINGS_ONLY)).mutants[0].status, 'Survived');
    assert.deepEqual(snapshotTree(home), before);
  });

  test('an indirect dependency writes into a copy of its own directory', async () => {
    const tests = "test('', () => assert.equal(require('outer')(lib.getName()), 'own'));";
    const { directory } = createNodeProject(NAME_SOURCE, tests, {
      'node_modules/outer/index.js': "module.exports = require('inner');",
      'node_modules/inner/index.js': `const fs = require('fs'), file = __dirname + '/state';
        module.exports = (text) => (fs.appendFileSync(file, text), fs.readFileSync(file, 'utf8'));`,
    });
    const { mutants } = await runToReport(directory, STRINGS_ONLY);
    assert.match(mutants[0].statusReason, /AssertionError/);
    assert.deepEqual(fs.readdirSync(`${directory}/node_modules/inner`), ['index.js']);
  });

  test('a build command and a plain test command write private copies', LINUX_ONLY, async () => {
    const { directory } = createNodeProject(NAME_SOURCE, '', {
      'node_modules/.tmp/info': 'kept',
      'node_modules/.data/keep': 'kept',
      'check.js': `require('child_process').execSync('rm -rf node_modules/.data/' + require('./src/lib').getName() + '*');
        require('assert').equal(require('fs').readFileSync('node_modules/.tmp/info', 'utf8'), 'built\\n');`,
    });
    const before = snapshotTree(directory);
    const args = ['-b', 'echo built > node_modules/.tmp/info', '--commandRunner.command', 'node check.js'];
    const { mutants } = await runToReport(directory, [...STRINGS_ONLY, ...args, '--audit', 'all']);
    assert.deepEqual([mutants[0].status, snapshotTree(directory)], ['Survived', before]);
  });
});

describe('each worker has its own sandbox', { concurrency: 2 }, () => {
  for (const name of ['jest', 'vitest', 'mocha', 'node', 'command']) {
    test(`${name}: tests that write project files start from a clean tree, and run in parallel`, async () => {
      const log = path.join(createDirectory(), 'directories');
      const source = Array.from({ length: 6 }, (_, index) => `export const name${index} = () => 'n${index}';`).join(
        '\n',
      );
      const tests = `import fs from 'node:fs'; import { execSync } from 'node:child_process';
        test('writes', () => {
          const names = [0, 1, 2, 3, 4, 5].map((index) => lib['name' + index]());
          execSync('mkdir out && rm data/old && touch out/all ' + names.map((name) => name && 'out/' + name).join(' '));
          execSync('pwd >> ${log}');
          assert.deepEqual(['n0', 'n1', 'n2'].filter((name) => !fs.existsSync('out/' + name)), []);
        });`;
      const directory = createFixtureProject({ source, tests, files: { 'data/old': '' } }, name);
      const args = RUNNERS[name].args ?? [];
      const { mutants, output } = await runToReport(directory, [
        ...STRINGS_ONLY,
        ...args,
        '--concurrency',
        '2',
        '--logLevel',
        'debug',
      ]);
      assert.deepEqual(
        mutants.map((mutant) => mutant.status),
        ['Killed', 'Killed', 'Killed', 'Survived', 'Survived', 'Survived'],
      );
      assert.doesNotMatch(output, /, alone|(alone|exclusive)\w*: [1-9]/);
      assert.equal(mutants[0].lane, name === 'command' ? 'fresh' : 'reload');
      // The reference run has the shared sandbox.
      assert.equal(listLines(log).length, name === 'command' ? 2 : 3);
    });
  }

  test("without system call interception, a child process's writes are still reverted", async () => {
    const tests = `test('', () => { execSync('mkdir out && touch out/x' + lib.getName()); assert.ok(fs.existsSync('out/xown')); });
      test('', () => void lib.getOther());`;
    const { directory } = createNodeProject(`${NAME_SOURCE}\nexports.getOther = () => 'other';`, tests);
    const { mutants } = await runToReport(directory, STRINGS_ONLY, MODES.node);
    assert.deepEqual(
      mutants.map((mutant) => mutant.status),
      ['Killed', 'Survived'],
    );
  });

  const WORKER_ID_VARIABLES = { jest: ['JEST_WORKER_ID'], vitest: ['VITEST_POOL_ID', 'VITEST_WORKER_ID'] };
  for (const [name, variables] of Object.entries(WORKER_ID_VARIABLES)) {
    test(`${name}: ${variables.join(' and ')} differ between workers, which log to a project path from a variable`, async () => {
      const testFile = `test('', () => {
        const ids = ${JSON.stringify(['STRYKER_MUTATOR_WORKER', ...variables])}.map((name) => process.env[name]);
        require('fs').appendFileSync(process.env.ID_LOG, ids.join(' ') + (process.env.__STRYKER_ACTIVE_MUTANT__ ?? '') + '\\n');
        expect(require('../src/lib.js').getName()).toBe('own'); });`;
      const scripts = { test: name === 'jest' ? 'jest' : 'vitest run --globals' };
      const files = {
        'package.json': { scripts },
        'src/lib.js': NAME_SOURCE,
        'test/a.test.js': testFile,
        'test/b.test.js': testFile,
      };
      const directory = createProject(files);
      const ID_LOG = path.join(directory, 'ids.log');
      const { mutants } = await runToReport(directory, [...STRINGS_ONLY, '--testRunner', name, '--concurrency', '2'], {
        ID_LOG,
      });
      assert.equal(mutants[0].status, 'Killed');
      const expected = [0, 1].map((index) => [index, ...variables.map(() => index + 1)].join(' '));
      assert.deepEqual(listLines(ID_LOG), expected);
    });
  }

  test("Vitest's global setup runs once, and private sandboxes get what it provides", async () => {
    const log = path.join(createDirectory(), 'setups');
    const source = "export const getName = () => 'own';";
    const tests = `import fs from 'node:fs'; import { inject } from 'vitest';
      test('writes', () => {
        fs.appendFileSync(inject('file'), lib.getName());
        assert.equal(fs.readFileSync(process.env.SETUP_FILE, 'utf8') + fs.readFileSync('generated', 'utf8'), 'setupownsetupown');
      });`;
    const files = {
      'vitest.config.js': "export default { test: { globalSetup: 'setup.js' } };",
      'setup.js': `import fs from 'node:fs'; import path from 'node:path';
        export default ({ provide }) => {
          fs.appendFileSync('${log}', 'x');
          fs.writeFileSync('generated', 'setup');
          provide('file', (process.env.SETUP_FILE = path.resolve('generated')));
        };`,
    };
    const { mutants } = await runToReport(createFixtureProject({ source, tests, files }, 'vitest'), [
      ...STRINGS_ONLY,
      '--testRunner',
      'vitest',
    ]);
    assert.equal(mutants[0].lane, 'reload');
    assert.match(mutants[0].statusReason, /setupsetup/);
    assert.equal(fs.readFileSync(log, 'utf8'), 'x');
  });

  test('source edits run in parallel, each in a sandbox of its own', async () => {
    const source = "exports.a = () => 'a';\nexports.b = () => 'b';";
    // Each edit waits until the other has started. HOTMUT_RUN_DIR is the only directory that both may write.
    const { directory } = createNodeProject(source, '', {
      'check.sh': `grep -q "'a'" src/lib.js && grep -q "'b'" src/lib.js && exit 0
        pwd >> $HOTMUT_RUN_DIR/edits
        until test $(sort -u $HOTMUT_RUN_DIR/edits | wc -l) = 2; do sleep 0.05; done`,
    });
    const args = ['--commandRunner.command', 'sh check.sh', '--concurrency', '2', '--timeoutMS', '60000'];
    const { mutants } = await runToReport(directory, [...STRINGS_ONLY, ...args]);
    assert.deepEqual(
      mutants.map((mutant) => `${mutant.status} ${mutant.lane}`),
      ['Survived edit', 'Survived edit'],
    );
  });

  test('source edits are serialized if their command binds a fixed port', LINUX_ONLY, async () => {
    const source = [0, 1, 2, 3].map((index) => `exports.name${index} = () => 'unchecked';`).join('\n');
    const { directory } = createNodeProject(source, '', {
      'check.js':
        "const server = require('net').createServer().listen(24317, () => setTimeout(() => server.close(), 300));",
    });
    const { mutants } = await runToReport(directory, [
      ...STRINGS_ONLY,
      '--commandRunner.command',
      'node check.js',
      '-c',
      '2',
    ]);
    assert.deepEqual(new Set(mutants.map((mutant) => `${mutant.status} ${mutant.lane}`)), new Set(['Survived edit']));
  });
});

describe('as a user other than root', { concurrency: 2, skip: process.platform === 'win32' }, () => {
  test('directories that a mutant leaves read-only or inaccessible are repaired', async () => {
    const tests = `test('', () => {
      const directories = ['output', 'src', require('os').tmpdir()];
      fs.mkdirSync('output/inner', { recursive: true });
      for (const directory of directories) fs.writeFileSync(directory + '/result', '');
      for (const directory of directories) fs.chmodSync(directory, directory === 'output' ? 0 : 0o555);
      assert.equal(lib.getName(), 'own');
      for (const directory of directories) fs.chmodSync(directory, 0o755);
    }); test('', () => void lib.getOther());`;
    const fixture = createNodeProject(`${NAME_SOURCE}\nexports.getOther = () => 'other';`, tests);
    for (let run = 0; run < 2; run++)
      assert.match(await runUnprivileged(fixture, ['--concurrency', '1']), /score: 50.00%/);
  });

  test('a read-only project is tested, with a warning that the store cannot be written', async (context) => {
    const fixture = createNodeProject(NAME_SOURCE, "test('', () => assert.equal(lib.getName(), 'own'));");
    const paths = [fixture.directory, ...listPaths(fixture.directory)];
    for (const file of paths) fs.chmodSync(file, 0o555);
    context.after(() => paths.forEach((file) => fs.chmodSync(file, 0o755)));
    const output = await runUnprivileged(fixture, ['--reporters', 'clear-text']);
    assert.match(output, /Warning: .*(store|\.hotmut)[^]*score: 100.00%/);
    assert.deepEqual([fixture.directory, ...listPaths(fixture.directory)], paths);
  });

  test('a write that file permissions forbid is an ordinary failure', async () => {
    const outside = createDirectory();
    fs.chmodSync(outside, 0o555);
    const tests = `test('', () => fs.writeFileSync((lib.getName() ? '.' : '${outside}') + '/file', ''));`;
    assert.match(await runUnprivileged(createNodeProject(NAME_SOURCE, tests), STRINGS_ONLY), /score: 100.00%/);
  });
});

test('unmutated tests that must write the real project get an error that names the path and inPlace', async () => {
  const tests = "test('', () => fs.writeFileSync(atob(process.env.ENCODED_PATH), lib.getName()));";
  const { directory } = createNodeProject(NAME_SOURCE, tests);
  const env = { ENCODED_PATH: btoa(`${directory}/out.txt`) };
  await assertRunFails(directory, [], /\/project\/out\.txt.*"inPlace"/, env);
  assert.ok(!fs.existsSync(`${directory}/out.txt`));
});
