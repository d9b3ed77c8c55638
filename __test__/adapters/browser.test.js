// Features that are specific to tests in a browser: Karma, and Vitest's browser mode.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { describe, test } = require('node:test');
const { CHROME_PATH, NEEDS_BROWSER } = require('../support/browser.js');
const {
  assertRunFails,
  createDirectory,
  createExternalPath,
  createProject,
  readFile,
  runToReport,
  waitUntil,
} = require('../support/project.js');

/** `properties` is source text that is appended to Karma's config object. */
const createKarmaProject = (properties, files) =>
  createProject(
    {
      'package.json': { scripts: { test: 'karma start own.conf.js' } },
      'own.conf.js': `module.exports = (config) => config.set({ frameworks: ['jasmine'], browsers: ['Chrome'], files: ['src/*.js', 'test/*.js'], ${properties} });`,
      ...files,
    },
    'browser',
  );

describe('in a browser', { concurrency: 2, ...NEEDS_BROWSER }, () => {
  test('Karma restores globals and the DOM, and a verification skips files unless state leaks to them', async () => {
    const directory = createKarmaProject('', {
      'stryker.conf.json': { karma: { config: { client: { args: ['given'] } } } },
      'src/lib.js': `window.counter = { count: 0 };
        function scale(n) { counter.count++; document.body.append('x');
          return n * counter.count * document.body.innerText.length; }
        function run(shouldStore, shouldReload) {
          if (shouldStore) localStorage.leaked = 1;
          if (shouldReload) location.reload();
          return 'unchecked'; }`,
      'test/a.js': "it('runs', () => { run(); expect(__karma__.config.args).toEqual(['given']); });",
      'test/b.js': `it('finds no state', () => expect(localStorage.leaked).toBeUndefined());
        it('is slow', () => { for (const end = Date.now() + 1500; Date.now() < end; ); });`,
      'test/c.js': "it('scales', () => expect(scale(2)).toBeGreaterThan(1.5));",
    });
    const args = ['--mutate', 'src/lib.js:3-3,src/lib.js:5-7'];
    const { findMutant, getVerdict, report } = await runToReport(directory, args);
    assert.equal(getVerdict('counter.count *', 'n / counter.count'), 'Survived reload');
    assert.equal(getVerdict('leaked', 'true'), 'Killed reload');
    assert.equal(getVerdict('location.reload', 'true'), 'Killed hot');
    assert.equal(findMutant('unchecked', '""').testsCompleted, 1);
    assert.deepEqual(Object.keys(report.testFiles), ['test/a.js', 'test/b.js', 'test/c.js']);
  });

  test('Karma replaces a hung browser, leaves none running, tests a web worker and listens only on loopback', async () => {
    const [addressLog, marker] = [createExternalPath(), createExternalPath()];
    const spy = `Object.assign((server) => { server.on('listening', () => require('fs').appendFileSync('${addressLog}', server._boundServer.address().address + ' ')); }, { $inject: ['server'] })`;
    const properties = `listenAddress: '0.0.0.0', frameworks: ['jasmine', 'spy'], plugins: ['karma-*', { 'framework:spy': ['factory', ${spy}] }],
      browsers: ['Own'], customLaunchers: { Own: { base: 'ChromeHeadless', flags: ['--mark=${marker}'] } }`;
    const directory = createKarmaProject(properties, {
      'src/lib.js': `function matches(text, isStrict) { return isStrict ? /^(a+)+$/.test(text) : false; }
        function isStrict() { return false; }
        function runInWorker(n) { return n + 1; }`,
      'test/a.js': `it('skips', () => expect(matches('a'.repeat(60) + '!', isStrict())).toBeFalsy());
        it('calls a worker', async () => {
          const worker = new Worker(URL.createObjectURL(new Blob(['importScripts("' + location.origin + '/base/src/lib.js"); postMessage(runInWorker(1))'])));
          expect((await new Promise((resolve) => (worker.onmessage = resolve))).data).toBe(2); });`,
    });
    const args = ['--timeoutMS', '700', '--mutate', 'src/lib.js:2:30-2:99,src/lib.js:3:38-3:99'];
    const { getVerdict } = await runToReport(directory, args);
    assert.equal(getVerdict('isStrict()', 'true'), 'Timeout fresh');
    assert.equal(getVerdict('runInWorker', 'n - 1'), 'Killed edit');
    assert.deepEqual(new Set(readFile(addressLog).trim().split(' ')), new Set(['127.0.0.1']));
    await waitUntil(() => !execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' }).includes(marker));
  });

  test('Karma without a browser fails with a message that names CHROME_BIN', () =>
    assertRunFails(createKarmaProject('', { 'src/lib.js': 'var on = true;' }), [], /Install[^]*CHROME_BIN/i, {
      CHROME_BIN: '',
      PATH: createDirectory(),
    }));

  test("Vitest's browser mode uses mutant switches and coverage in fresh processes", async () => {
    const launchOptions = JSON.stringify({ executablePath: CHROME_PATH });
    const files = {
      'package.json': { type: 'module', scripts: { test: 'vitest' } },
      'vitest.config.js': `import { playwright } from '@vitest/browser-playwright';
        export default { test: { browser: { enabled: true, provider: playwright({ launchOptions: ${launchOptions} }), instances: [{ browser: 'chromium' }] } } };`,
      'src/a.js': 'export function add(a, b) {\nreturn a + b;\n}\nexport function unused() {\nreturn true;\n}',
      'a.test.js': `import { test, expect } from 'vitest'; import { add } from './src/a.js';
        test('adds', () => expect([add(2, 3), typeof process]).toEqual([5, 'undefined']));`,
    };
    const args = ['--mutate', 'src/a.js:2-2,src/a.js:5-5'];
    const { getStatus, getVerdict } = await runToReport(createProject(files, 'browser'), args);
    assert.deepEqual([getVerdict('a + b', 'a - b'), getStatus('true', 'false')], ['Killed fresh', 'NoCoverage']);
  });
});
