// Features that are specific to Vitest.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { ADD_ESM, ADD_TS, assertHotKill, createManifest } = require('../support/adapters.js');
const { createProject, readFile, runToReport } = require('../support/project.js');

const createVitestProject = (files, packageSet) =>
  createProject({ 'package.json': createManifest('vitest run', { type: 'module' }), ...files }, packageSet);

describe('Vitest', { concurrency: 2 }, () => {
  for (const packageSet of ['newest', 'previous', 'vitest-3', 'oldest']) {
    test(`supports projects, setup files, jsdom, mocks and snapshots (${packageSet})`, async () => {
      const pageTest = `import { test, expect } from 'vitest'; import { show } from '../src/page.js';
        test('starts empty', () => { expect(document.body.innerHTML).toBe(''); show('hi'); expect(document.body.textContent).toBe('hi'); });`;
      const snapshot =
        '// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`a > adds 1`] = `5`;\n';
      const projects = `[{ test: { name: 'api', include: ['api/*.test.js'], setupFiles: ['./setup.js'] } },
          { test: { name: 'web', include: ['web/*.test.js'], environment: 'jsdom' } }]`;
      const files = {
        ...(packageSet === 'oldest'
          ? { 'vitest.workspace.js': `export default ${projects};` }
          : { 'vitest.config.js': `export default { test: { projects: ${projects} } };` }),
        'setup.js': 'globalThis.wasSetUp = 1;',
        'src/add.js': `import { now } from './clock.js';\n${ADD_ESM}\nexport function isLate() { return now() > 12; }`,
        'src/clock.js': 'export const now = Date.now;',
        'src/page.js': 'export function show(text) { document.body.append(text); }',
        'api/a.test.js': `import { describe, test, expect, vi } from 'vitest'; import { add, isLate } from '../src/add.js';
          vi.mock('../src/clock.js', () => ({ now: vi.fn(() => 9) }));
          describe('a', () => test('adds', () => expect(add(2, 3)).toMatchSnapshot()));
          test.concurrent.each([1, 2])('early %d', async () => expect(isLate()).toBe(false));
          test('skips itself', ({ skip }) => skip());
          test('is a process', () => { process.chdir('..'); expect([process.env.NODE_ENV, wasSetUp]).toEqual(['test', 1]); });`,
        'api/__snapshots__/a.test.js.snap': snapshot,
        'web/one.test.js': pageTest,
        'web/two.test.js': pageTest,
      };
      const directory = createVitestProject(files, packageSet);
      const { getVerdict } = await assertHotKill(directory);
      assert.equal(getVerdict('isLate', 'true'), 'Killed hot');
      assert.equal(getVerdict('isLate', 'now() >= 12'), 'Survived reload');
      assert.equal(getVerdict('show', ';'), 'Killed hot');
      assert.equal(readFile(directory, 'api/__snapshots__/a.test.js.snap'), snapshot);
    });
  }

  test('supports global setup, environmentMatchGlobs and conditional skips in Vitest 2', async () => {
    const header = "import { test, expect, inject } from 'vitest'; import { add, isOn } from './src/add.js';";
    const files = {
      'vitest.config.js':
        "export default { test: { globalSetup: './global.js', environmentMatchGlobs: [['*.dom.test.js', 'jsdom']] } };",
      'global.js': "export default ({ provide }) => provide('five', 5);",
      'src/add.js': `export function isOn() { return true; }\n${ADD_ESM}`,
      'a.test.js': `${header} test('a', ({ skip }) => { if (!isOn()) skip(); expect([add(2, 3), typeof document]).toEqual([inject('five'), 'undefined']); });`,
      'b.dom.test.js': `${header} test('b', () => expect(typeof document).toBe('object'));`,
    };
    await assertHotKill(createVitestProject(files, 'oldest'));
  });

  test('ignores the mutants of in-source tests, and skips a file by its @module-tag', async () => {
    const directory = createVitestProject({
      'vitest.config.js':
        "export default { test: { includeSource: ['src/*.js'], tags: [{ name: 'manual', skip: true }] } };",
      'src/add.js': `${ADD_ESM}\nif (import.meta.vitest) {
        const { expect, test } = import.meta.vitest; test('adds', () => expect(add(2, 3)).toBe(5));\n}`,
      'src/negate.js': 'export function negate(value) { return -value; }',
      'a.test.js': `/** @module-tag manual */ import { test, expect } from 'vitest'; import { negate } from './src/negate.js';
        test('negates', () => expect(negate(2)).toBe(-2));`,
    });
    const { mutants, getStatus } = await assertHotKill(directory);
    assert.equal(getStatus('negate', '+value'), 'NoCoverage');
    const testMutants = mutants.filter(({ line }) => line.includes('import.meta.vitest'));
    assert.deepEqual(new Set(testMutants.map(({ status }) => status)), new Set(['Ignored']));
  });

  test('supports global setup, tsconfig paths, parameter properties and files that share a process', async () => {
    const directory = createVitestProject({
      'vitest.config.js':
        "export default { resolve: { tsconfigPaths: true }, test: { isolate: false, globalSetup: './global.js' } };",
      'tsconfig.json': { compilerOptions: { paths: { '@lib/*': ['./src/*'] } } },
      'global.js':
        "import { getGreeting } from './src/greeting.ts'; export default ({ provide }) => provide('greeting', getGreeting());",
      'src/greeting.ts': "export function getGreeting() {\nreturn 'hi';\n}",
      'src/add.ts': `${ADD_TS}\nconst check = (id: string) => id;\nexport class B extends Object { n = 1; constructor(private id: string) { check(id); super(); } }`,
      'a.test.ts':
        "import { test, expect, inject } from 'vitest'; import { add, B } from '@lib/add'; test('a', () => expect([add(2, 3), new B('i').id, inject('greeting')]).toEqual([5, 'i', 'hi']));",
      'b.test.ts': "import { test } from 'vitest'; test('b', () => {});",
    });
    const { getVerdict } = await assertHotKill(directory, ['--mutate', 'src/add.ts,src/greeting.ts:2-2']);
    assert.equal(getVerdict("'hi'", '""'), 'Killed edit');
  });

  test('tests a server that global setup starts on a fixed port, and that tests call by HTTP', async () => {
    const directory = createVitestProject({
      'vitest.config.js': "export default { test: { globalSetup: './global.js' } };",
      'global.js': `import http from 'node:http'; import { route } from './src/routes.js';
        export default () => { const server = http.createServer((_, response) => response.end(route())).listen(24102, '127.0.0.1'); return () => { server.close(); }; };`,
      'src/routes.js': "export function route() { return 'found'; }",
      'src/add.js': ADD_ESM,
      'a.test.js': `import { test, expect } from 'vitest'; import { add } from './src/add.js';
        test('adds', () => expect(add(2, 3)).toBe(5));
        test('gets', async () => expect(await (await fetch('http://127.0.0.1:24102')).text()).toBe('found'));`,
    });
    const args = ['--concurrency', '2', '--mutator', 'ArithmeticOperator,StringLiteral'];
    assert.equal((await assertHotKill(directory, args)).getStatus('route', '""'), 'Killed');
  });

  test('falls back to fresh processes for a custom runner, and reports the reason', async () => {
    const directory = createVitestProject({
      'vitest.config.js': "export default { test: { runner: './runner.js' } };",
      'runner.js': "export { TestRunner as default } from 'vitest';",
      'src/add.js': ADD_ESM,
      'a.test.js':
        "import { test, expect } from 'vitest'; import { add } from './src/add.js'; test('a', () => expect(add(2, 3)).toBe(5));",
    });
    const { output, getVerdict } = await runToReport(directory, ['--mutator', 'ArithmeticOperator']);
    assert.match(output, /custom runner/);
    assert.equal(getVerdict('add', 'a - b'), 'Killed fresh');
  });

  test('runs only the paths that the test script names', () =>
    assertHotKill(
      createProject({
        'package.json': createManifest('vitest run --globals unit --testTimeout 9000'),
        'src/add.js': ADD_ESM,
        'unit/a.test.js': "import { add } from '../src/add.js'; test('adds', () => expect(add(2, 3)).toBe(5));",
        'other/9000.test.js': "throw new Error('needs a service');",
      }),
    ));
});
