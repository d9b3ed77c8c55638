// The project's own test command as the reference: its wrappers, flags and steps, and the fallbacks.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { ADD_CJS, ADD_ESM, ADD_TS, assertHotKill, createManifest } = require('../support/adapters.js');
const {
  assertRunFails,
  createExternalPath,
  createProject,
  readFile,
  resolveInPackageSet,
  runHotmut,
  runToReport,
} = require('../support/project.js');

const SOURCE = `${ADD_CJS}\nexports.negate = (n) => -n;`;
const IMPORTS = "const assert = require('node:assert'); const { add, negate } = require('../src/lib.js');";
const ADD_TEST = `${IMPORTS} it('adds', () => assert.equal(add(1, 2), 3));`;
const NEGATE_TEST = "it('negates', () => assert.equal(negate(1), -1));";
/** One mutant of `add` and one of `negate`, which keeps a run of one command for each mutant short. */
const TWO_MUTANTS = ['--mutator', 'ArithmeticOperator,UnaryOperator'];

describe('the reference command', { concurrency: 2 }, () => {
  test('applies wrappers, hooks and called scripts, and skips checks and coverage thresholds', async () => {
    const scripts = {
      pretest: 'node generate.js',
      test: 'run-s "test:*"',
      'test:lint': 'node -e "process.exit(1)"',
      'test:format': 'node node_modules/prettier/cli.js',
      'test:unit': 'cross-env NODE_OPTIONS=--no-warnings dotenv -e test.env -- c8 --100 mocha --watch -g adds spec',
    };
    const directory = createProject(
      {
        'package.json': { scripts },
        'generate.js': "require('fs').writeFileSync('expected.json', '3');",
        'node_modules/prettier/package.json': { bin: 'cli.js' },
        'node_modules/prettier/cli.js': 'process.exit(1);',
        'test.env': 'OPERAND=2',
        'src/lib.js': SOURCE,
        'spec/lib.js': `${IMPORTS} ${NEGATE_TEST}
          it('adds', () => assert.equal(add(1, Number(process.env.OPERAND)), require('../expected.json')));`,
      },
      'commands',
    );
    const { getStatus, output } = await assertHotKill(directory, [...TWO_MUTANTS, '--audit', 'all']);
    assert.equal(getStatus('negate', '+n'), 'NoCoverage');
    assert.match(output, /2 verdicts checked by editing the source, 0 disagreed/);
    assert.ok(!fs.existsSync(path.join(directory, 'expected.json')));
  });

  test("keeps the modules that nyc's config preloads", async () => {
    const files = {
      'package.json': createManifest('nyc --check-coverage --lines 100 mocha', { nyc: { require: ['./hook.js'] } }),
      'hook.js': 'globalThis.expected = 3;',
      'src/lib.js': SOURCE,
      'test/a.js': `${IMPORTS} it('adds', () => assert.equal(add(1, 2), expected));`,
    };
    await assertHotKill(createProject(files, 'commands'));
  });

  const FLAG_SCRIPTS = {
    jest: 'jest --watchAll --coverage -t "adds|skips" --testPathIgnorePatterns excluded',
    vitest: 'vitest --coverage watch --globals --retry 1 -t "adds|skips" --exclude "**/excluded*"',
  };
  for (const [name, script] of Object.entries(FLAG_SCRIPTS)) {
    test(`${name} gets every flag, and neither watches nor measures coverage`, async () => {
      const imports =
        name === 'jest' ? IMPORTS : "import assert from 'assert'; import { add, negate } from '../src/lib.js';";
      const directory = createProject({
        'package.json': createManifest(script),
        'src/lib.js': name === 'jest' ? SOURCE : `${ADD_ESM}\nexport const negate = (n) => -n;`,
        'test/a.test.js': `${imports} it('adds', () => assert.equal(add(1, 2), 3)); it.skip('skips', () => {}); ${NEGATE_TEST}`,
        'test/excluded.test.js': `${imports} it('adds too', () => assert.equal(negate(1), -1));`,
      });
      assert.equal((await assertHotKill(directory)).getStatus('negate', '+n'), 'NoCoverage');
    });
  }

  test('runs a build step on the mutants, and tests again after a change that only the build reads', async () => {
    const directory = createProject({
      'package.json': createManifest('tsc --noEmit && tsc && mocha'),
      'tsconfig.json': { compilerOptions: { outDir: 'dist', module: 'commonjs', types: [] }, include: ['src'] },
      'src/lib.ts': `${ADD_TS}\nexport const unchecked: string = 1;`,
      'test/a.js': "it('adds', () => require('assert').equal(require('../dist/lib.js').add(1, 2), 3));",
    });
    await assertHotKill(directory, ['--incremental']);
    fs.writeFileSync(path.join(directory, 'src/other.d.ts'), '');
    assert.match((await assertHotKill(directory, ['--incremental'])).output, /Reused 0 results/);
  });

  test('lets node --test separate its flags from its files', async () => {
    const directory = createProject({
      'package.json': createManifest(
        "node --test --experimental-test-coverage --test-coverage-lines 100 --test-coverage-include 'src/**'",
      ),
      'src/lib.js': SOURCE,
      'test/[id].test.js': `const { it } = require('node:test'); ${ADD_TEST}`,
    });
    const { report, output } = await assertHotKill(directory, [...TWO_MUTANTS, '--audit', 'all']);
    assert.deepEqual(Object.keys(report.testFiles), ['test/[id].test.js']);
    assert.match(output, /2 verdicts checked by editing the source, 0 disagreed/);
  });

  const UVU_TEST = "const { test: it } = require('uvu');";
  const COMMANDS = {
    'node --test --test-isolation=none': ["const { it } = require('node:test');", ''],
    ava: ["const it = (name, run) => require('ava').default(name, (t) => (run(), t.pass()));", ''],
    'uvu test': [UVU_TEST, 'it.run();'],
    'mocha test/a/a.js && mocha test/b.js': ['', ''],
    tap: ["const it = (name, run) => require('tap').test(name, async () => run());", ''],
  };
  for (const [script, [header, footer]] of Object.entries(COMMANDS)) {
    test(`"${script}" gives verdicts with no config`, async () => {
      const files = {
        'package.json': createManifest(script),
        'src/lib.js': SOURCE,
        'test/a/a.js': `${header} ${ADD_TEST.replace('../', '../../')} ${footer}`,
        'test/b.js': `${header} ${IMPORTS} it('calls', () => void negate(1)); ${footer}`,
      };
      const { getStatus } = await runToReport(createProject(files, 'commands'), TWO_MUTANTS);
      assert.deepEqual([getStatus('add', 'a - b'), getStatus('negate', '+n')], ['Killed', 'Survived']);
    });
  }

  test('a Bun project needs no script', async () => {
    const files = { 'package.json': {}, 'bunfig.toml': '', 'src/lib.js': SOURCE, 'test/a.test.js': ADD_TEST };
    const [bunDirectory] = fs.globSync(resolveInPackageSet('bun', 'node_modules/@oven/*/bin'));
    const env = { PATH: [bunDirectory, process.env.PATH].join(path.delimiter) };
    const { getVerdict, getStatus } = await runToReport(createProject(files), TWO_MUTANTS, env);
    assert.deepEqual([getVerdict('add', 'a - b'), getStatus('negate', '+n')], ['Killed fresh', 'NoCoverage']);
  });

  test("a package of a workspace is tested by the root's command, and the sources need no config", async () => {
    const directory = createProject({
      'package.json': createManifest('mocha "packages/*/test/*.js"', { workspaces: ['packages/*'] }),
      'packages/a/package.json': { main: 'entry.js' },
      'packages/a/entry.js': 'exports.isPublished = true;',
      'packages/a/source/lib.js': ADD_CJS,
      'packages/a/source/unused.js': ADD_CJS,
      'packages/a/test/a.js': ADD_TEST.replace('src', 'source'),
    });
    const listFiles = async (cwd) => Object.keys((await assertHotKill(cwd)).report.files);
    assert.deepEqual(await listFiles(path.join(directory, 'packages/a')), ['entry.js', 'source/lib.js']);
    await runHotmut(directory, ['init', '--yes']);
    const { mutate } = JSON.parse(readFile(directory, 'hotmut.config.json'));
    assert.deepEqual(mutate, ['packages/a/entry.js', 'packages/a/source/lib.js']);
  });

  test('a named runner takes nothing from a step that checks the mutation run', async () => {
    const directory = createProject({
      'package.json': createManifest('stryker run && mocha verify.js'),
      'verify.js': "throw new Error('not a test');",
      'src/lib.js': ADD_CJS,
      'test/a.js': ADD_TEST,
    });
    await assertHotKill(directory, ['--testRunner', 'mocha']);
  });
});

describe('fallbacks', { concurrency: 2 }, () => {
  test('an adapter that passes other tests than the reference is not used', async () => {
    const directory = createProject({
      'package.json': createManifest('jasmine --filter=adds test/a.js'),
      'src/lib.js': SOURCE,
      'test/a.js': `${ADD_TEST} ${NEGATE_TEST}`,
    });
    const { getStatus, output } = await runToReport(directory, TWO_MUTANTS);
    assert.match(output, /Falling back.*it passes 2 tests, and the test command passes 1/);
    assert.deepEqual([getStatus('add', 'a - b'), getStatus('negate', '+n')], ['Killed', 'NoCoverage']);
  });

  test('a runner that crashes only under its adapter runs as a command', async () => {
    const directory = createProject({
      'package.json': createManifest('mocha'),
      '.mocharc.js': "if (!process.argv[1].includes('mocha')) process.exit(3);",
      'src/lib.js': ADD_CJS,
      'test/a.js': ADD_TEST,
    });
    const { getVerdict, output } = await runToReport(directory, TWO_MUTANTS);
    assert.equal(output.match(/Falling back/g).length, 1);
    assert.equal(getVerdict('add', 'a - b'), 'Killed fresh');
  });

  test('only the code that a compiler needs as written is edited, and it is found once', async () => {
    const directory = createProject({
      'package.json': createManifest('mocha -r ./compiler.js'),
      'compiler.js': `const { prototype } = require('module'), { _compile } = prototype;
        prototype._compile = function (code, ...rest) {
          return _compile.call(this, code.replace(/MACRO\\((['"].*?['"])\\)/, '$1.length'), ...rest); };`,
      'src/lib.js': `${ADD_CJS}\nexports.size = () => MACRO('ab');`,
      'test/a.js': `${ADD_TEST} it('expands', () => assert.equal(require('../src/lib.js').size(), 2));`,
    });
    const first = await assertHotKill(directory);
    assert.match(first.output, /Testing 1 mutant in src\/lib.js by source edit/);
    assert.equal(first.getVerdict('MACRO', '""'), 'Killed edit');
    assert.doesNotMatch((await assertHotKill(directory)).output, /Searching/);
  });

  test('mutants that seem uncovered are edited if the test command detects an edit', async () => {
    const directory = createProject({
      'package.json': createManifest('mocha'),
      'src/lib.js': ADD_CJS,
      'test/a.js': `it('adds', () => { const exports = {}, code = require('child_process').execSync('cat src/lib.js');
        require('vm').runInNewContext(String(code), { exports }); require('assert').equal(exports.add(1, 2), 3); });`,
    });
    const { getVerdict, output } = await runToReport(directory, TWO_MUTANTS);
    assert.match(output, /the switches do not reach the tests/);
    assert.equal(getVerdict('add', 'a - b'), 'Killed edit');
  });

  test('a failing step other than the tests is a warning, and failing tests are an error', async () => {
    const files = { 'package.json': createManifest('mocha && exit 2'), 'src/lib.js': ADD_CJS, 'test/a.js': ADD_TEST };
    assert.match((await assertHotKill(createProject(files))).output, /fails in a step other than the tests/);
    const failing = createProject({ ...files, 'test/a.js': ADD_TEST.replace('3', '4') });
    await assertRunFails(failing, [], /The tests fail before[^]*adds/);
  });

  test('tests that fail only in the copy are not called failing', { skip: process.platform !== 'linux' }, async () => {
    const expectedPath = createExternalPath();
    const directory = createProject({
      'package.json': createManifest('mocha'),
      'src/lib.js': ADD_CJS,
      'test/a.js': `it('is at home', () => require('assert').equal(process.cwd(), require('fs').readFileSync('${expectedPath}')));`,
    });
    fs.writeFileSync(expectedPath, directory);
    await assertRunFails(directory, [], /pass in the project's directory[^]*inPlace/);
  });
});
