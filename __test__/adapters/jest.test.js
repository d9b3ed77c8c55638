// Features that are specific to Jest.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { ADD_CJS, ADD_ESM, ADD_TS, assertHotKill, createManifest } = require('../support/adapters.js');
const { assertRunFails, createExternalPath, createProject, readFile } = require('../support/project.js');

const SNAPSHOT_URLS = { newest: 'https://jestjs.io/docs/snapshot-testing', previous: 'https://goo.gl/fbAQLP' };

describe('Jest', { concurrency: 2 }, () => {
  test('supports projects with their own transforms, and docblocks', async () => {
    const projects = [
      { displayName: 'api', testMatch: ['<rootDir>/api/*.test.ts'], preset: 'ts-jest' },
      { displayName: 'web', testMatch: ['<rootDir>/web/*.test.ts'], transform: { '\\.ts$': '@swc/jest' } },
    ];
    const createPageTest = (environment) => `/** @jest-environment ${environment} */
      import { show } from '../src/page';
      test('shows', () => { show('hi'); expect(document.body.innerHTML).toBe('hi'); });`;
    const directory = createProject({
      'package.json': createManifest('jest', { jest: { projects } }),
      'tsconfig.json': {
        compilerOptions: { strict: true, module: 'commonjs', target: 'es2020', lib: ['es5'], types: [] },
      },
      'src/add.ts': ADD_TS,
      'src/page.ts': 'export function show(text: string) { document.body.append(text); }',
      'api/a.test.ts': "import { add } from '../src/add'; test('adds', () => expect(add(2, 3)).toBe(5));",
      'web/a.test.ts': createPageTest('jsdom'),
      'web/b.test.ts': createPageTest('@stryker-mutator/jest-runner/jest-env/jsdom'),
    });
    const { status, coveredBy } = (await assertHotKill(directory, ['--testRunner', 'jest', '--audit', '1'])).findMutant(
      'show',
      ';',
    );
    assert.deepEqual([status, coveredBy.length], ['Killed', 2]);
  });

  for (const [packageSet, snapshotUrl] of Object.entries(SNAPSHOT_URLS)) {
    test(`supports mocks, fake timers, snapshots, tables, concurrent tests, setup and path arguments (${packageSet})`, async () => {
      const setupLog = createExternalPath();
      const files = {
        'package.json': createManifest('jest --ci unit --testTimeout 9000'),
        'stryker.conf.json': { jest: { configFile: 'own.config.js', config: { setupFiles: ['<rootDir>/setup.js'] } } },
        'own.config.js': "module.exports = { globalSetup: './global.js', setupFilesAfterEnv: ['cleaner'] };",
        'global.js': `module.exports = () => { process.env.FROM_SETUP = 'yes'; require('fs').appendFileSync('${setupLog}', 'x'); };`,
        'node_modules/cleaner/index.js': "require('./inner'); afterEach(() => { globalThis.isDirty = 0; });",
        'node_modules/cleaner/inner.js': '',
        'setup.js': 'globalThis.wasSetUp = 1;',
        // A heap snapshot cannot access the loop variable in the last line. Jest 29 must still load the module.
        'src/add.js': `${ADD_CJS}
          exports.isLate = function () { return require('./clock').now() > 12; };
          exports.schedule = function (callback) { setTimeout(callback, 60000); };
          for (let index = 1; index < 2; index++) exports.getIndex = () => index;`,
        'src/clock.js': 'exports.now = Date.now;',
        'src/stub.js': "jest.mock('./clock', () => ({ now: () => 4 + 5 }));",
        'unit/a.test.js': `require('../src/stub'); const { add, getIndex, isLate, schedule } = require('../src/add');
          test.each([[2, 3]])('adds %d', (a, b) => { globalThis.isDirty = 1; expect(add(a, b)).toMatchSnapshot(); });
          test('is set up', () => expect([wasSetUp, process.env.FROM_SETUP, isDirty, getIndex()]).toEqual([1, 'yes', 0, 1]));
          test('timers', () => { jest.useFakeTimers(); const callback = jest.fn(); schedule(callback); jest.runAllTimers(); expect(callback).toHaveBeenCalledTimes(1); jest.useRealTimers(); });
          test.concurrent('early', async () => expect(isLate()).toBe(false));`,
        'unit/__snapshots__/a.test.js.snap': `// Jest Snapshot v1, ${snapshotUrl}\n\nexports[\`adds 2 1\`] = \`5\`;\n`,
        'other/9000.test.js': "throw new Error('needs a service');",
      };
      const patterns = 'src/add.js:1-3,src/add.js:4:50-4:99,src/stub.js:1:40-1:50';
      const { getStatus, getVerdict } = await assertHotKill(createProject(files, packageSet), ['--mutate', patterns]);
      assert.equal(getStatus('schedule', ';'), 'Killed');
      assert.equal(getStatus('isLate', 'true'), 'Killed');
      assert.equal(getStatus('getIndex', '() => undefined'), 'Killed');
      assert.equal(getVerdict('jest.mock', '4 - 5'), 'Survived reload');
      assert.equal(readFile(setupLog), 'x');
    });
  }

  test('supports ES modules', () => {
    const script = 'node --experimental-vm-modules node_modules/jest/bin/jest.js';
    return assertHotKill(
      createProject({
        'package.json': createManifest(script, { type: 'module', jest: { transform: {} } }),
        'src/add.js': ADD_ESM,
        'test/a.test.js': "import { add } from '../src/add.js'; test('adds', () => expect(add(2, 3)).toBe(5));",
      }),
    );
  });

  test('stops after three test files that fail to load, and names them', async () => {
    const failingFiles = [...'bcdefgh'].map((name) => [`test/${name}.test.js`, 'undeclared.property']);
    const directory = createProject({
      'package.json': createManifest('jest'),
      'src/add.js': ADD_CJS,
      'test/a.test.js': "const { add } = require('../src/add'); test('adds', () => expect(add(2, 3)).toBe(5));",
      ...Object.fromEntries(failingFiles),
    });
    const output = await assertRunFails(directory, ['--testRunner', 'jest', '--concurrency', '1'], /ReferenceError/);
    assert.equal(output.match(/test\/[b-h]\.test\.js: ReferenceError/g).length, 3, output);
  });
});
