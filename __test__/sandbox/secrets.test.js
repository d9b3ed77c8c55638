// The values of environment variables stay out of everything that a run prints or stores.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { INCREMENTAL_FILE, runIncremental } = require('../support/incremental.js');
const { readFile, runHotmut, runToReport } = require('../support/project.js');
const { createNodeProject, findFilesContaining } = require('../support/sandbox.js');

const ENV = { DB_PASSWORD: 'hunter2', MODE: 'test' };
const SOURCE = `exports.getUrl = (host) => [process.env.MODE, process.env.DB_PASSWORD, process.env.CUSTOMER, host.trim()].join();`;
const TESTS = `process.loadEnvFile();
  test('as ' + process.env.DB_PASSWORD, () => assert.match(lib.getUrl(' db '), /,db$/));`;
const createSecretsProject = (tests = TESTS) =>
  createNodeProject(SOURCE, tests, { '.env': 'CUSTOMER="Acme Ltd"' }).directory;

function assertNoValues(directory, output) {
  for (const value of ['hunter2', 'Acme Ltd']) {
    assert.ok(!output.includes(value), output);
    assert.deepEqual(
      findFilesContaining(directory, value).filter((file) => !file.endsWith('.env')),
      [],
    );
  }
}

describe('secrets', { concurrency: 2 }, () => {
  const runners = { 'a worker': [], 'a command': ['--commandRunner.command', 'node test/lib.test.js'] };
  for (const [title, args] of Object.entries(runners)) {
    test(`failures in ${title} show variable names instead of values in reports, logs and the store`, async () => {
      const directory = createSecretsProject();
      const verbose = ['--logLevel', 'debug', '--fileLogLevel', 'debug', '--incremental', '--reporters', 'json,html'];
      const { output, findMutant } = await runToReport(directory, [...args, ...verbose], ENV);
      assert.ok(findMutant('getUrl', 'host').statusReason.includes('test,${DB_PASSWORD},${CUSTOMER}, db'));
      const followUps = [
        ['--mutant', '0'],
        ['explain', '0'],
      ].map((command) => runHotmut(directory, [...command, ...args], ENV));
      assertNoValues(directory, output + (await Promise.all(followUps)).map((result) => result.output).join());
    });
  }

  test('a failure of the unmutated tests shows variable names instead of values', async () => {
    const directory = createSecretsProject(TESTS.replace('db$', 'other$'));
    const { output } = await runHotmut(directory, ['--fileLogLevel', 'debug'], ENV);
    assert.match(output, /Error: [^]*\$\{DB_PASSWORD\}/);
    assertNoValues(directory, output);
  });

  test("a variable's stored hash differs between projects, and still detects a change", async () => {
    const readHash = (directory) => readFile(directory, INCREMENTAL_FILE).match(/"DB_PASSWORD": ?(\d+)/)[1];
    const directories = [createSecretsProject(), createSecretsProject()];
    for (const directory of directories) await runIncremental(directory, [], ENV);
    assert.notEqual(...directories.map(readHash));
    assert.equal((await runIncremental(directories[0], [], ENV)).testedCount, 0);
    const { testedCount, mutants } = await runIncremental(directories[0], [], { ...ENV, DB_PASSWORD: 'other' });
    assert.equal(testedCount, mutants.length);
  });
});
