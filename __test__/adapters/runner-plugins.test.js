// TestRunner plugins written for StrykerJS.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { isolationLevels } = require('../behaviors/basics.js');
const {
  assertRunFails,
  createExternalPath,
  createProject,
  resolveInPackageSet,
  runToReport,
} = require('../support/project.js');
const { assertReferenceVerdicts } = require('../support/reference.js');
const { createFixtureFiles } = require('../support/runners.js');

/**
 * Returns the files of a plugin that loads its tests once, in its own process. Its `mutantRun` returns
 * `resultExpression`, and its `dispose` creates `disposalMarker`.
 */
const createPluginFiles = (resultExpression, disposalMarker = createExternalPath()) => ({
  'stryker.conf.json': { testRunner: 'own', plugins: ['./own.js'] },
  'own.js': `
    const stryker = (globalThis.__stryker__ ??= {}), tests = {};
    function runTests(ids) {
      globalThis.test = (name, callback) => (tests[name] = callback);
      require(process.cwd() + '/test/levels.test.js');
      return (ids ?? Object.keys(tests)).map((id) => {
        stryker.currentTestId = id;
        try { tests[id](); return { id, name: id, status: 0, timeSpentMs: 1 }; }
        catch (error) { return { id, name: id, status: 1, timeSpentMs: 1, failureMessage: error.message }; }
      });
    }
    exports.strykerPlugins = [{ kind: 'TestRunner', name: 'own', value: {
      capabilities: () => ({ reloadEnvironment: false }),
      dryRun: () => ({ status: 'complete', tests: runTests(), mutantCoverage: stryker.mutantCoverage }),
      mutantRun({ activeMutant, testFilter }) {
        stryker.activeMutant = activeMutant.id;
        const results = runTests(testFilter), failed = results.find(({ status }) => status === 1);
        const result = failed ? { status: 'killed', killedBy: [failed.id], failureMessage: failed.failureMessage, nrOfTests: results.length } : { status: 'survived', nrOfTests: results.length };
        return ${resultExpression};
      },
      dispose: () => require('fs').writeFileSync('${disposalMarker}', ''),
    } }];`,
});

const createPluginProject = (files, runner = { prelude: '' }) =>
  createProject({ ...createFixtureFiles(isolationLevels, runner), ...files }, 'bun');

/** Only a run through the plugin has per-test coverage, so this also shows that hotmut has not fallen back. */
async function checkPlugin(directory) {
  const result = await runToReport(directory, ['--concurrency', '2']);
  await assertReferenceVerdicts(isolationLevels, result.mutants);
  assert.equal(Object.values(result.report.testFiles).flatMap((file) => file.tests).length, 2);
  assert.equal(result.findMutant('add', 'a - b').coveredBy.length, 1);
  assert.ok(result.mutants.every(({ status, killedBy }) => status !== 'Killed' || killedBy.length > 0));
  return result;
}

describe('TestRunner plugins', { concurrency: 2 }, () => {
  test('runs the published plugin for Bun', () => {
    const platformPackages = resolveInPackageSet('bun', 'node_modules/@oven');
    const bunPath = path.join(platformPackages, fs.readdirSync(platformPackages)[0], 'bin/bun');
    const config = { testRunner: 'bun', plugins: ['@hughescr/stryker-bun-runner'], bun: { bunPath } };
    const runner = { prelude: "import { test } from 'bun:test';", isEsm: true };
    return checkPlugin(createPluginProject({ 'stryker.conf.json': config }, runner));
  });

  test('starts a new process for each run of a plugin that cannot reload its tests, and disposes of it', async () => {
    const disposalMarker = createExternalPath();
    const { findMutant } = await checkPlugin(createPluginProject(createPluginFiles('result', disposalMarker)));
    assert.equal(findMutant('RETRY', 'false').static, true);
    assert.ok(fs.existsSync(disposalMarker));
  });

  test('gives no score if a plugin reports every mutant as Survived', () =>
    assertRunFails(
      createPluginProject(createPluginFiles("{ status: 'survived', nrOfTests: 2 }")),
      ['--mutate', 'src/levels.js:1-1'],
      /no score/i,
    ));
});
