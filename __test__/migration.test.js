// What a released hotmut has stored opens in this one. The files in formats/ were written by format 1 builds:
// - 1.db, 1.json: a run of the example project. The store has no table of run summaries.
// - 1-interrupted.db: three runs of it with different tests, then a run of src/text.js that was killed after one
//   verdict, whose failure message contains "hunter2".
// - 1-shard.json: shard 1/2 of the example project.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { DatabaseSync } = require('node:sqlite');
const { describe, test } = require('node:test');
const { EXAMPLE_STATUSES, createExample, createExampleTest, formatStatuses } = require('./support/example.js');
const { createProject, runHotmut, runToReport, startHotmut, waitUntil } = require('./support/project.js');

const STORE = '.hotmut/state.db';
const INCREMENTAL_FILE = 'reports/stryker-incremental.json';
const getFixturePath = (name) => path.join(__dirname, 'formats', name);
const countMatches = (text, pattern) => text.split(pattern).length - 1;

/** Returns the path of the copy. */
function copyFixture(name, directory) {
  const destination = path.join(directory, name.endsWith('.db') ? STORE : INCREMENTAL_FILE);
  fs.cpSync(getFixturePath(name), destination);
  return destination;
}

function countImportedKills(directory) {
  // A read-only connection could not roll back the transaction of a killed run.
  using database = new DatabaseSync(path.join(directory, STORE));
  return database.prepare('SELECT count(*) AS count FROM imported_kills').get().count;
}

async function runReport(directory, args) {
  const { code, output } = await runHotmut(directory, ['report', ...args]);
  assert.equal(code, 0, output);
  assert.doesNotMatch(output, /damaged|Files have changed/);
  return output;
}

describe('format 1', { concurrency: 2 }, () => {
  test('every released format opens whole', async () => {
    for (const name of ['1.db', '1.json']) {
      // The second directory has no sources.
      for (const directory of [createExample(), createProject({})]) {
        const copy = copyFixture(name, directory);
        const output = await runReport(directory, ['--style', 'json']);
        assert.match(output, /"Pending": ?7/, name);
        assert.equal(countMatches(output, /older hotmut .* Pending\. Run "hotmut --incremental"/), 1, output);
        assert.deepEqual(fs.readFileSync(copy), fs.readFileSync(getFixturePath(name)));
        assert.equal(fs.existsSync(path.join(directory, STORE)), name.endsWith('.db'));
      }
    }
  });

  test('a run tests every mutant again, and the next one reuses them', async () => {
    for (const names of [['1.db'], ['1.json'], ['1.db', '1.json']]) {
      const directory = createExample();
      for (const name of names) copyFixture(name, directory);
      const { output, mutants } = await runToReport(directory, ['--incremental']);
      assert.deepEqual([formatStatuses(mutants), countMatches(output, 'older hotmut')], [EXAMPLE_STATUSES, 1], output);
      assert.doesNotMatch(output, /damaged|Reused [1-9]|added/);
      assert.equal(countImportedKills(directory), 0);
      const next = await runToReport(directory, ['--incremental']);
      assert.match(next.output, /Reused 7 results/);
      assert.doesNotMatch(next.output, /older hotmut/);
    }
  });

  test('keeps the scores and the runs to compare with, and no failure message', async () => {
    const directory = createExample();
    const copy = copyFixture('1-interrupted.db', directory);
    assert.match(await runReport(directory, ['--section', 'trend']), /3 stored runs[^]*71\.43[^]*100\.00[^]*28\.57/);
    assert.match(await runReport(directory, ['--style', 'markdown']), /dbf70e7/);
    await runToReport(directory);
    assert.match(await runReport(directory, ['--section', 'trend']), /4 stored runs[^]*71\.43[^]*100\.00[^]*28\.57/);
    // The stored fingerprints still identify the two undetected mutants.
    assert.match(await runReport(directory, ['--style', 'markdown']), /unchanged.*dbf70e7[^]*#### 0 new/);
    assert.ok(!fs.readFileSync(copy).includes('hunter2'));
  });

  test('a narrow run keeps the unused kills, in the store and in the incremental file', async () => {
    for (const name of ['1.db', '1.json']) {
      const directory = createExample();
      copyFixture(name, directory);
      const { mutants } = await runToReport(directory, ['--incremental', '--mutate', 'src/math.js:1-1']);
      assert.equal(mutants.filter(({ status }) => status === 'Pending').length, 5);
      assert.equal(countImportedKills(directory), 3);
      fs.rmSync(path.join(directory, STORE));
      await runToReport(directory, ['--incremental', '--mutator', 'EqualityOperator']);
      assert.equal(countImportedKills(directory), 2);
    }
  });

  test('an interrupted run keeps the unused kills', async () => {
    const directory = createExample({
      'test/math.js': `const math = require('../src/math');
        it('blocks with most mutants', () => {
          if (math.add(2, 3) !== 5 || !math.isAdult(30)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
        });`,
    });
    const copy = copyFixture('1.db', directory);
    const child = startHotmut(directory, ['--timeoutMS', '60000']);
    // The run saves its snapshot before it tests the first mutant.
    await waitUntil(() => fs.readFileSync(copy).includes('blocks with most mutants'));
    child.kill('SIGKILL');
    await child.exited;
    assert.equal(countImportedKills(directory), 5);
  });

  test('the file of the killing test runs first', async () => {
    const slowTest = createExampleTest(`for (const end = Date.now() + 300; Date.now() < end; );
      assert.equal(math.add(2, 3), 5);`);
    const [migrated, control] = [createExample({ 'test/a.js': slowTest }), createExample({ 'test/a.js': slowTest })];
    copyFixture('1.db', migrated);
    const findKillerIds = async (directory) =>
      (await runToReport(directory, ['--mutator', 'ArithmeticOperator'])).findMutant('exports.add', 'a - b').killedBy;
    assert.deepEqual([await findKillerIds(migrated), await findKillerIds(control)], [['1'], ['0']]);
  });

  test('explain accepts the ids that report shows', async () => {
    const directory = createExample();
    copyFixture('1.db', directory);
    const { code, output } = await runHotmut(directory, ['explain', '5']);
    assert.equal(code, 0, output);
    assert.match(output, /age > 18/);
    assert.doesNotMatch(output, /changed since/);
  });

  test('merge refuses its shards, and names the next step', async () => {
    const directory = createExample();
    for (const name of ['1-shard.json', '1.db']) {
      fs.cpSync(getFixturePath(name), path.join(directory, name));
      const { code, output } = await runHotmut(directory, ['merge', name]);
      assert.notEqual(code, 0);
      assert.match(output, /Cannot merge 1\S+ an older hotmut wrote it.* Run every shard again/);
    }
  });
});
