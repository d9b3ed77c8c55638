// Features that are specific to the runners that use Node's own module loaders, and to commands.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { ADD_CJS, ADD_ESM, ADD_TS, assertHotKill, createManifest } = require('../support/adapters.js');
const { assertRunFails, createExternalPath, createProject, runToReport, writeFiles } = require('../support/project.js');

describe('Mocha', { concurrency: 2 }, () => {
  const CONFIGS = {
    commonjs: 'extension: [ts]\nrequire: [tsx/cjs, ./hooks.cjs]',
    module: 'import: tsx\nrequire: [./hooks.cjs]',
  };
  for (const [type, config] of Object.entries(CONFIGS)) {
    test(`supports .mocharc, root hooks and tsx (${type})`, async () => {
      const directory = createProject({
        'package.json': createManifest('mocha', { type }),
        '.mocharc.yml': `${config}\nspec: checks/*.ts\nui: tdd`,
        'hooks.cjs': 'exports.mochaHooks = { beforeEach() { this.five = 5; } };',
        'src/add.ts': `${ADD_TS}\nexport const ON: boolean = true;`,
        'checks/a.ts':
          "import assert from 'node:assert'; import { add, ON } from '../src/add.js'; test('adds', function () { assert.equal(ON && add(2, 3), this.five); });",
      });
      assert.equal((await assertHotKill(directory)).getVerdict('ON', 'false'), 'Killed reload');
    });
  }

  test('reports a Timeout if a mutant leaves a timer that keeps Mocha from exiting', async () => {
    const directory = createProject({
      'package.json': createManifest('mocha'),
      'src/a.js':
        'exports.poll = function () { const timer = setInterval(() => 1, 50); return function () {\nclearInterval(timer);\n}; };',
      'test/a.js': "it('stops', () => require('../src/a').poll()());",
    });
    const { getStatus } = await runToReport(directory, ['--mutate', 'src/a.js:2-2', '--timeoutMS', '500']);
    assert.equal(getStatus('clearInterval', ';'), 'Timeout');
  });

  test('compiles the schemata with buildCommand, with type checks disabled', () =>
    assertHotKill(
      createProject({
        'package.json': createManifest('mocha'),
        'tsconfig.json': {
          compilerOptions: { strict: true, outDir: 'out', types: [], lib: ['es5'] },
          include: ['src'],
        },
        'src/add.ts': ADD_TS,
        'test/a.js':
          "const { add } = require('../out/add'); it('adds', () => require('node:assert').equal(add(2, 3), 5));",
      }),
      ['--buildCommand', 'tsc'],
    ));
});

describe("node:test's own rules", { concurrency: 2 }, () => {
  test('a test file is the main module, and a file that it imports is not', async () => {
    const GUARDS = {
      'meta.mjs': 'import.meta.main',
      'meta.mts': 'import.meta.main as boolean',
      'url.mjs': "import.meta.url === require('node:url').pathToFileURL(process.argv[1]).href",
      'main.cjs': 'require.main === module && !module.parent',
    };
    const esmHeader =
      "#!/usr/bin/env node\nconst require = process.getBuiltinModule('module').createRequire(import.meta.url);";
    const files = { 'package.json': createManifest('node --test'), 'helper.mjs': 'export default import.meta.main;' };
    for (const [index, [name, guard]] of Object.entries(GUARDS).entries()) {
      files[`src/add${index}.cjs`] = ADD_CJS;
      files[`test/${name}`] = `${name.endsWith('.cjs') ? '' : `${esmHeader} import test from 'node:test';`}
        ${name.endsWith('.cjs') ? "const test = require('node:test');" : ''}
        if (${guard}) test('adds', async () => require('node:assert').deepEqual(
          [require('../src/add${index}.cjs').add(2, 3), (await import('../helper.mjs')).default], [5, false]));`;
    }
    const { statuses } = await runToReport(createProject(files), ['--mutator', 'ArithmeticOperator']);
    assert.deepEqual(statuses, ['Killed', 'Killed', 'Killed', 'Killed']);
  });

  const NAMES = ['only', 'sibling', 'inOnlySuite', 'optedOut', 'topLevel', 'onlySubtest', 'otherSubtest', 'otherFile'];
  const COVERED_NAMES_BY_SCRIPT = {
    'node --test': NAMES,
    'node --test --test-only': ['only', 'inOnlySuite', 'onlySubtest'],
  };
  for (const [script, expected] of Object.entries(COVERED_NAMES_BY_SCRIPT)) {
    test(`applies "only" as ${script} does`, async () => {
      const header = `const { describe, it, before } = require('node:test'); const lib = require('../src/lib.js');
        const check = (name) => () => require('node:assert').equal(lib[name](), 3);`;
      const directory = createProject({
        'package.json': createManifest(script),
        'src/lib.js': NAMES.map((name) => `exports.${name} = () => 1 + 2;`).join('\n'),
        'test/a.js': `${header} before(() => {});
          describe('a', () => { it('b', check('sibling')); describe('c', () => it.only('d', check('only'))); });
          describe.only('e', () => { it('f', check('inOnlySuite')); it('g', { only: false }, check('optedOut')); });
          it('h', check('topLevel'));
          it('i', { only: true }, async (t) => { t.runOnly(true);
            await t.test('j', check('otherSubtest')); await t.test('k', { only: true }, check('onlySubtest')); });`,
        'test/b.js': `${header} it('l', check('otherFile'));`,
      });
      const { mutants } = await runToReport(directory, ['--mutator', 'ArithmeticOperator']);
      const verdicts = mutants.map(({ status, lane }) => (status === 'Killed' ? lane : status));
      assert.deepEqual(
        verdicts,
        NAMES.map((name) => (expected.includes(name) ? 'hot' : 'NoCoverage')),
      );
    });
  }
});

describe('Cucumber', { concurrency: 2 }, () => {
  test("supports its options, profiles, TypeScript, a custom world and StrykerJS's test names", async () => {
    const feature = `Feature: Sums
      Rule: Small
        Scenario Outline: Adding
          When I add <a> and 3
          Then I get <sum>
          Examples:
            | a | sum |
            | 2 | 5 |
        @broken
        Scenario: Excluded
          Then nothing defines this`;
    const directory = createProject({
      'package.json': createManifest('cucumber-js', { type: 'module' }),
      'stryker.conf.json': { cucumber: { profile: 'own', tags: ['not @broken'], features: ['specs/sums.feature'] } },
      'cucumber.json': {
        default: {},
        own: { import: ['register.js', 'steps/*.ts'], paths: ['specs'], parallel: 2, worldParameters: { zero: 0 } },
      },
      'register.js': "import { register } from 'tsx/esm/api'; register();",
      'specs/sums.feature': feature,
      'specs/other.feature': 'Feature: Other\nScenario: Fails\nThen nothing defines this',
      'steps/sums.ts': `import assert from 'node:assert'; import { When, Then, setWorldConstructor } from '@cucumber/cucumber'; import { add, start } from '../src/add.js';
        setWorldConstructor(class { sum: number; constructor({ parameters }) { this.sum = start(parameters.zero); } });
        When('I add {int} and {int}', function (a: number, b: number) { this.sum += add(a, b); });
        Then('I get {int}', function (sum: number) { assert.equal(this.sum, sum); });`,
      'src/add.ts': `${ADD_TS}\nexport function start(n: number) { return n; }`,
    });
    const { findMutant, report } = await assertHotKill(directory, ['--incremental']);
    const { status, static: isStatic } = findMutant('start', '{}');
    assert.deepEqual([status, isStatic], ['Killed', false]);
    assert.deepEqual(
      report.testFiles['specs/sums.feature'].tests.map(({ name }) => name),
      ['Feature: Sums -- Rule: Small -- Scenario Outline: Adding [Example L8]'],
    );

    writeFiles(directory, { 'specs/sums.feature': feature.replace(/.*Then I get.*/, '') });
    const args = ['--incremental', '--mutator', 'ArithmeticOperator'];
    assert.equal((await runToReport(directory, args)).getStatus('add', 'a - b'), 'Survived');
  });

  test('matches steps and hooks again if a mutant changes a pattern or a tag', async () => {
    const directory = createProject({
      'package.json': createManifest('cucumber-js'),
      'features/a.feature': 'Feature: A\n@ready\nScenario: B\nGiven it works',
      'features/steps.js': `const { Before, Given } = require('@cucumber/cucumber'), { step, tag } = require('../src/names.js');
        Before({ tags: tag }, function () { this.isReady = true; });
        Given(step, function () { require('node:assert').ok(this.isReady); });`,
      'src/names.js': `exports.step = 1 < 2 ? 'it works' : 'it fails';
        exports.tag = 3 < 4 ? '@ready' : '@other';`,
    });
    const { mutants } = await runToReport(directory, ['--mutator', 'EqualityOperator']);
    assert.deepEqual(
      mutants.map(({ replacement, status }) => `${replacement} ${status}`),
      ['1 <= 2 Survived', '1 >= 2 Killed', '3 <= 4 Survived', '3 >= 4 Killed'],
    );
  });

  test('runs if loading Cucumber blocks the event loop for longer than the handshake timeout', async () => {
    // Only the first load blocks, to keep the test short.
    const marker = JSON.stringify(createExternalPath());
    const directory = createProject({
      'package.json': createManifest('cucumber-js'),
      'stryker.conf.json': { testRunnerNodeArgs: ['--require', './delay.js'] },
      'delay.js': `const fs = require('node:fs');
        require('node:module').registerHooks({ load(url, context, loadNext) {
          if (url.includes('/@cucumber/cucumber/') && !fs.existsSync(${marker})) {
            fs.writeFileSync(${marker}, '');
            Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11_000);
          }
          return loadNext(url, context);
        } });`,
      'features/a.feature': 'Feature: A\nScenario: B\nGiven it adds',
      'features/steps.js': `const { add } = require('../src/add.js');
        require('@cucumber/cucumber').Given('it adds', () => require('node:assert').equal(add(1, 2), 3));`,
      'src/add.js': ADD_CJS,
    });
    assert.equal((await runToReport(directory)).getStatus('add', 'a - b'), 'Killed');
  });
});

describe('other runners', { concurrency: 2 }, () => {
  test('supports Jasmine with a config file, helpers and ES modules', () =>
    assertHotKill(
      createProject({
        'package.json': createManifest('jasmine', { type: 'module' }),
        'stryker.conf.json': { testRunner: 'jasmine', jasmineConfigFile: 'own.json' },
        'own.json': { spec_dir: 'checks', spec_files: ['*.spec.js'], helpers: ['helper.js'] },
        'checks/helper.js': 'beforeEach(function () { this.five = (this.five ?? 0) + 5; });',
        'checks/a.spec.js':
          "import { add } from '../src/add.js'; describe('a', () => { xit('is skipped'); it('adds', function () { expect(add(2, 3)).toBe(this.five); }); });",
        'src/add.js': ADD_ESM,
      }),
    ));

  test('supports node:test with suites, subtests, hooks, mocks and TypeScript', async () => {
    const directory = createProject({
      'package.json': createManifest('node --test checks/*.ts', { type: 'module' }),
      'src/add.ts': `${ADD_TS}\nexport function call(callback: () => void) { callback(); }`,
      'checks/a.ts': `import assert from 'node:assert'; import test, { describe, it, beforeEach } from 'node:test'; import { add, call } from '../src/add.ts';
        describe('a', () => { let five: number; beforeEach(() => { five = 5; }); it.skip('is skipped'); it('adds', (t) => t.test('inner', () => assert.equal(add(2, 3), five))); });
        test('calls', (t, done) => { const callback = t.mock.fn(); call(callback); assert.equal(callback.mock.callCount(), 1); done(); });`,
    });
    const { findMutant, report } = await assertHotKill(directory);
    const getKillerName = ({ killedBy }) =>
      report.testFiles['checks/a.ts'].tests.find(({ id }) => id === killedBy[0]).name;
    assert.deepEqual([findMutant('add', 'a - b'), findMutant('call', ';')].map(getKillerName), ['a > adds', 'calls']);
  });

  test('uses the node:test adapter for node:test files if testRunner is "tap"', () =>
    assertHotKill(
      createProject({
        'stryker.conf.json': { testRunner: 'tap' },
        'src/add.js': ADD_CJS,
        'test/a.js':
          "require('node:test')('adds', () => require('node:assert').equal(require('../src/add').add(2, 3), 5));",
      }),
    ));

  test('reads the result of any file that prints TAP, regardless of its exit code', async () => {
    const directory = createProject({
      'stryker.conf.json': {
        testRunner: 'tap',
        tap: { testFiles: ['t/*.js'], nodeArgs: ['-r', '{{hookFile}}', '-r', './five.js', '{{testFile}}'] },
      },
      'five.js': 'globalThis.five = 5;',
      'src/add.js': ADD_CJS,
      't/a.js': "console.log('1..1'); console.log(require('../src/add').add(2, 3) === five ? 'ok 1' : 'not ok 1');",
    });
    assert.equal((await runToReport(directory)).getStatus('add', 'a - b'), 'Killed');
  });

  test('edits the source for each mutant if the command does not run it in Node', async () => {
    const directory = createProject({
      'package.json': createManifest('grep -q "a + b" src/add.js'),
      'src/add.js': `${ADD_CJS}\nexports.on = true;`,
    });
    const { getVerdict } = await runToReport(directory);
    assert.deepEqual([getVerdict('add', 'a - b'), getVerdict('on', 'false')], ['Killed edit', 'Survived edit']);
  });

  test('prints the install command of a missing runner', () =>
    assertRunFails(
      createProject({ 'src/add.js': ADD_CJS }, 'oldest'),
      ['--testRunner', 'jest'],
      /npm install --save-dev jest/,
    ));
});
