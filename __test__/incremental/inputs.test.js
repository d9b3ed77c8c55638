// A change to any input of a test invalidates the verdicts that depend on it.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { NEEDS_BROWSER } = require('../support/browser.js');
const { createExample, createExampleTest } = require('../support/example.js');
const {
  INCREMENTAL_FILE,
  assertEqualsFullRun,
  countStaleVerdicts,
  runIncremental,
} = require('../support/incremental.js');
const { createProject, readFile, replaceInFile, writeFiles } = require('../support/project.js');
const { RUNNERS, createFixtureProject } = require('../support/runners.js');

const createDependency = (age) => ({
  'node_modules/ages/index.js': 'module.exports = require("years");',
  'node_modules/ages/package.json': { dependencies: { years: '1' } },
  'node_modules/years/index.js': `module.exports = ${age};`,
});

// In each case a test calls `isAdult(<age>)`. Writing `after` or setting `env` changes the age from 30, which lets the
// mutant `age > 18` survive, to 18, which kills it.
const INPUTS = {
  'an assertion': { age: 30, ageAfter: 18 },
  'a helper': {
    age: "require('../helper')",
    before: { 'helper.js': 'module.exports = 30' },
    after: { 'helper.js': 'module.exports = 18' },
  },
  'a file that takes precedence over a helper in module resolution': {
    age: "require('../shadowed')",
    before: { 'shadowed/index.js': 'module.exports = 30' },
    after: { 'shadowed.js': 'module.exports = 18' },
  },
  'a module that was missing': {
    age: "(() => { try { return require(['..', 'optional'].join('/')) } catch { return 30 } })()",
    after: { 'optional.js': 'module.exports = 18' },
  },
  'a data file': { age: "+fs.readFileSync('age.txt')", before: { 'age.txt': '30' }, after: { 'age.txt': '18' } },
  'a file that was missing': { age: "fs.existsSync('young') ? 18 : 30", after: { young: '' } },
  'a directory listing': { age: "+fs.readdirSync('ages')[0]", before: { 'ages/30': '' }, after: { 'ages/18': '' } },
  'an indirect dependency': { age: "require('ages')", before: createDependency(30), after: createDependency(18) },
  'a variable with a computed name': { age: "+(process.env['ega'.toUpperCase()] ?? 30)", env: { EGA: '18' } },
  'a variable in a copy of the environment': { age: '+({ ...process.env }.AGE ?? 30)', env: { AGE: '18' } },
  'a file that a child process reads': {
    age: "+require('child_process').execFileSync('cat', ['child.txt'])",
    before: { 'child.txt': '30' },
    after: { 'child.txt': '18' },
  },
};

describe('a change is detected', { concurrency: 2 }, () => {
  // Under node:test each file is a test group with its own inputs, so one case cannot hide another's missing input.
  test('in each kind of input', async (context) => {
    const createTestFile = (index, age) => ({
      [`test/${index}.test.js`]: `const fs = require('fs'), { isAdult } = require('../src/${index}.js');
        require('node:test')('is adult', () => require('assert').ok(isAdult(${age})));`,
    });
    const cases = Object.entries(INPUTS);
    const directory = createProject({ 'package.json': { scripts: { test: 'node --test' } } });
    for (const [index, [, { age, before }]] of cases.entries()) {
      const source = 'exports.isAdult = (age) => age >= 18;';
      writeFiles(directory, { [`src/${index}.js`]: source, ...createTestFile(index, age), ...before });
    }
    const env = {};
    const run = () => runIncremental(directory, ['--mutator', 'EqualityOperator'], env);
    const listKilledFiles = ({ mutants }) =>
      new Set(
        mutants
          .filter((mutant) => mutant.replacement === 'age > 18' && mutant.status !== 'Survived')
          .map(({ file }) => file),
      );

    const expected = new Set();
    assert.deepEqual(listKilledFiles(await run()), expected);
    env.UNRELATED = '1';
    assert.equal((await run()).testedCount, 0);
    for (const [index, [title, change]] of cases.entries()) {
      await context.test(title, async () => {
        writeFiles(directory, change.ageAfter ? createTestFile(index, change.ageAfter) : (change.after ?? {}));
        Object.assign(env, change.env);
        expected.add(`src/${index}.js`);
        assert.deepEqual(listKilledFiles(await run()), expected);
      });
    }
  });

  test("in the runner's config, in an option, and in the list of test files", async () => {
    const directory = createExample({
      'test/math.js': createExampleTest('assert.ok(math.isAdult(globalThis.age ?? 30));'),
      'age.js': 'globalThis.age = 18',
    });
    const getStatusAfter = async (files) => {
      writeFiles(directory, files);
      return (await runIncremental(directory, ['--mutator', 'EqualityOperator'])).getStatus('isAdult', 'age > 18');
    };
    assert.equal(await getStatusAfter({}), 'Survived');
    assert.equal(await getStatusAfter({ '.mocharc.json': { require: './age.js' } }), 'Killed');
    assert.equal(await getStatusAfter({ '.mocharc.json': {} }), 'Survived');
    assert.equal(await getStatusAfter({ 'test/a.js': 'globalThis.age = 18' }), 'Killed');
    assert.equal(
      await getStatusAfter({ 'stryker.conf.json': { mochaOptions: { ignore: ['test/a.js'] } } }),
      'Survived',
    );
    assert.equal(await getStatusAfter({ 'stryker.conf.json': {} }), 'Killed');
    fs.rmSync(path.join(directory, 'test/a.js'));
    assert.equal((await assertEqualsFullRun(directory)).getStatus('isAdult', 'age > 18'), 'Survived');
  });

  test('in a function that only the mutant calls, and in a module that only the mutant loads', async () => {
    const directory = createExample({
      'src/math.js': `exports.callLarge = (isLarge) => { if (isLarge) return getLarge(); return 1; };
        exports.loadLarge = (isLarge) => { if (isLarge) return require('./large'); return 1; };
        function getLarge() { return 2; }`,
      'src/large.js': 'module.exports = 1 + 1;',
      'test/math.js': createExampleTest('assert.deepEqual([math.callLarge(false), math.loadLarge(false)], [1, 1]);'),
    });
    const getStatuses = async () => {
      const { getStatus } = await runIncremental(directory);
      return [getStatus('callLarge', 'true'), getStatus('loadLarge', 'true')];
    };
    assert.deepEqual(await getStatuses(), ['Killed', 'Killed']);
    replaceInFile(directory, 'src/math.js', 'return 2', 'return 1');
    assert.deepEqual(await getStatuses(), ['Survived', 'Killed']);
    replaceInFile(directory, 'src/large.js', '1 + 1', '1 + 0');
    assert.deepEqual(await getStatuses(), ['Survived', 'Survived']);
  });

  test('in a new test that does not cover the mutant but reads the state that it leaves', async () => {
    const directory = createExample({
      'src/math.js':
        'const keys = new Set(); exports.keys = keys;\nexports.use = function (key) { keys.add(key);\nkeys.delete(key); };',
      'test/math.js': createExampleTest('math.use(1);'),
    });
    assert.equal((await runIncremental(directory)).getStatus('delete', ';'), 'Survived');
    fs.appendFileSync(
      path.join(directory, 'test/math.js'),
      "it('has no keys', () => assert.equal(math.keys.size, 0));",
    );
    assert.equal((await runIncremental(directory)).getStatus('delete', ';'), 'Killed');
  });
});

describe('each runner records the inputs of a static mutant', { concurrency: 2 }, () => {
  const SNAPSHOT_HEADERS = {
    jest: '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing',
    vitest: '// Vitest Snapshot v1',
  };
  /** The other runners use the worker's own `fs` and `process.env`, as node:test does in the test above. */
  const RUNNERS_WITH_OWN_ENVIRONMENT = ['jest', 'vitest', 'command'];

  for (const [name, { isEsm, isBrowser, args = [] }] of Object.entries(RUNNERS)) {
    if (isBrowser || name === 'node') continue;
    test(name, async () => {
      const createHelper = (value) => ({
        'helper.js': `${isEsm ? 'export const first' : 'exports.first'} = '${value}';`,
      });
      const createSnapshot = (value) => ({
        'test/__snapshots__/lib.test.js.snap': `${SNAPSHOT_HEADERS[name]}\n\nexports[\`counts 3 1\`] = \`${value}\`;\n`,
      });
      const hasSnapshots = name in SNAPSHOT_HEADERS;
      const tests = `import fs from 'node:fs'; import { first } from '../helper.js';
        test('checks', () => { const expected = [first, fs.readFileSync('second.txt', 'utf8'), process.env['third'.toUpperCase()]];
          lib.names.forEach((name, index) => expected[index] && assert.equal(name, expected[index])); });
        ${name === 'vitest' ? "import { expect } from 'vitest';" : ''}
        ${hasSnapshots ? "test.each([3])('counts %i', () => { expect(lib.names.length).toMatchSnapshot(); });" : ''}`;
      const files = { ...createHelper('a'), 'second.txt': '', ...(hasSnapshots && createSnapshot(3)) };
      const directory = createFixtureProject(
        { source: "export const names = [\n'a', 'b', 'c',\n];", tests, files },
        name,
      );
      const allArgs = ['--mutate', 'src/lib.js:2-2', ...args];
      const run = (env) => runIncremental(directory, allArgs, env);

      assert.deepEqual((await run()).statuses, ['Killed', 'Survived', 'Survived']);
      const incrementalFile = readFile(directory, INCREMENTAL_FILE);
      assert.equal((await run()).testedCount, 0);
      assert.equal(readFile(directory, INCREMENTAL_FILE), incrementalFile);

      const changes = [createHelper('')];
      if (hasSnapshots) changes.push(createSnapshot(4));
      const hasOwnEnvironment = RUNNERS_WITH_OWN_ENVIRONMENT.includes(name);
      if (hasOwnEnvironment) changes.push({ 'second.txt': 'b' });
      for (const change of changes) {
        writeFiles(directory, change);
        assert.equal(await countStaleVerdicts(directory, allArgs), 3, Object.keys(change)[0]);
        writeFiles(directory, files);
      }
      assert.equal(await countStaleVerdicts(directory, allArgs), 0);
      if (!hasOwnEnvironment) return;
      // `report` does not compare variables, so this input needs a run.
      assert.deepEqual((await run({ THIRD: 'c' })).statuses, ['Killed', 'Survived', 'Killed']);
    });
  }

  test('karma', NEEDS_BROWSER, async () => {
    const createHelper = (value) => ({ 'test/helper.js': `export const expected = '${value}';` });
    const tests =
      "import { expected } from './helper.js'; test('checks', () => assert.ok(lib.name.includes(expected)));";
    const fixture = { source: "export const name = 'a';", tests, files: createHelper('a') };
    const directory = createFixtureProject(fixture, 'karma with mocha');
    assert.deepEqual((await runIncremental(directory)).statuses, ['Killed']);
    assert.equal((await runIncremental(directory)).testedCount, 0);
    writeFiles(directory, createHelper(''));
    assert.equal(await countStaleVerdicts(directory), 1);
  });
});
