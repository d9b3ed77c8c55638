// Translates fixtures for each test runner. A fixture has a `source` and its `tests`, both written as simple ES
// modules, and optionally a `name` for their files, further `files`, and `skipsImport`.
const { createProject } = require('./project.js');

/** The test framework of the `command` runner. Its timers keep a pending test from ending the process with code 0. */
const COMMAND_FRAMEWORK = `
const steps = [];
globalThis.test = (name, callback) => steps.push(callback);
globalThis.beforeAll = (callback) => steps.push(callback);
for (const name of require('node:fs').readdirSync('test')) require('./test/' + name);
process.exitCode = 1;
setImmediate(async () => {
  for (const step of steps) await Promise.race([step(), new Promise((_, reject) => setTimeout(reject, 20000))]);
  process.exit(0);
});`;

/** The subset of `node:assert` that the fixtures use. */
const BROWSER_ASSERT = `const assert = { ok(value) { if (!value) throw new Error('not ok'); }, equal: (a, b) => assert.ok(a == b),
  notEqual: (a, b) => assert.ok(a != b), match: (text, pattern) => assert.ok(pattern.test(text)) };`;
const MOCHA_PRELUDE = 'const test = it, beforeAll = before;';

const defineKarmaRunner = (framework, prelude) => ({
  script: 'karma start',
  plainScript: 'karma start --single-run --browsers Unsandboxed',
  prelude: BROWSER_ASSERT + prelude,
  isEsm: true,
  isBrowser: true,
  packageSet: 'browser',
  createFiles: () => ({
    'package.json': { scripts: { test: 'karma start' } },
    'karma.conf.js': `module.exports = (config) => config.set({ frameworks: ['${framework}'], browsers: ['ChromeHeadless'],
      customLaunchers: { Unsandboxed: { base: 'ChromeHeadless', flags: ['--no-sandbox'] } }, client: { jasmine: { random: false } },
      files: [{ pattern: 'test/*.js', type: 'module' }, { pattern: 'src/*.js', included: false }] });`,
  }),
});

function createFeatureFile({ name = 'lib', tests }) {
  const scenarios = tests.matchAll(/\btest\('(.*?)'/g).map(([, title]) => `Scenario: ${title}\nGiven ${title}\n`);
  return { [`test/${name}.feature`]: `Feature: ${name}\n${[...scenarios].join('')}` };
}

/**
 * `script` is the project's test script, and `plainScript` replaces it for a single run without hotmut. `prelude`
 * defines `test` and `beforeAll` in each test file. `args` are the arguments that hotmut needs for the runner.
 */
const RUNNERS = {
  jest: { script: 'jest', prelude: '' },
  vitest: { script: 'vitest run', prelude: "import { test, beforeAll } from 'vitest';", isEsm: true },
  mocha: { script: 'mocha', prelude: MOCHA_PRELUDE },
  'mocha with ESM': { script: 'mocha', prelude: MOCHA_PRELUDE, isEsm: true },
  jasmine: { script: 'jasmine --random=false test/*.js', prelude: 'const test = it;' },
  node: { script: 'node --test', prelude: "import { test, before as beforeAll } from 'node:test';" },
  tape: {
    script: 'tape test/*.js',
    prelude: `import tape from 'tape'; const beforeAll = (callback) => test('setup', callback);
      const test = (name, callback) => tape(name, async () => { await callback(); });`,
  },
  cucumber: {
    script: 'cucumber-js --require test test',
    prelude: `import { Given, BeforeAll as beforeAll } from '@cucumber/cucumber';
      const test = (name, callback) => Given(name, () => callback());`,
    createFiles: createFeatureFile,
  },
  'karma with jasmine': defineKarmaRunner('jasmine', 'const test = it;'),
  'karma with mocha': defineKarmaRunner('mocha', MOCHA_PRELUDE),
  command: {
    script: 'node run-tests.js',
    prelude: '',
    args: ['--commandRunner.command', 'node run-tests.js'],
    createFiles: () => ({ 'run-tests.js': COMMAND_FRAMEWORK }),
  },
};

/** Preserves all columns except on lines with an import, so a mutant has one location in both module formats. */
function convertToCommonJs(text) {
  const exports = text
    .matchAll(/\bexport (?:async )?(?:const|function\*?|class) (\w+)/g)
    .map(([, name]) => `exports.${name} = ${name};`);
  const body = text
    .replace(
      /\bimport (\{.*?\}|\w+) from ('.*?');/g,
      (_, bindings, specifier) => `const ${bindings.replaceAll(' as ', ': ')} = require(${specifier});`,
    )
    .replace(/\bexport /g, (keyword) => ' '.repeat(keyword.length));
  return [body, ...exports].join('\n');
}

const getSourcePath = ({ name = 'lib' }) => `src/${name}.js`;
const getTestPath = ({ name = 'lib' }) => `test/${name}.test.js`;

/** Returns the files of `fixture` for `runner`. The tests can use `assert`, and the source's exports as `lib`. */
function createFixtureFiles(fixture, { script, prelude, isEsm, isBrowser, createFiles }) {
  const convert = isEsm ? (text) => text : convertToCommonJs;
  const specifier = `'../${getSourcePath(fixture)}'`;
  const importSource = isEsm ? `import * as lib from ${specifier};` : `const lib = require(${specifier});`;
  const header = `${isBrowser ? '' : "import assert from 'node:assert';"} ${prelude}`;
  return {
    'package.json': { type: isEsm ? 'module' : 'commonjs', scripts: { test: script } },
    [getSourcePath(fixture)]: convert(fixture.source),
    [getTestPath(fixture)]: convert(`${header}\n${fixture.skipsImport ? '' : importSource}\n${fixture.tests}`),
    ...createFiles?.(fixture),
    ...fixture.files,
  };
}

function createFixtureProject(fixture, runnerName) {
  const runner = RUNNERS[runnerName];
  return createProject(createFixtureFiles(fixture, runner), runner.packageSet);
}

module.exports = { RUNNERS, createFixtureFiles, createFixtureProject, getSourcePath, getTestPath };
