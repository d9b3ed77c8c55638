// `report --section`. The `tc_` sections are compared with reference runs of the tests on each edited source.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, describe, test } = require('node:test');
const library = require('../..');
const { createExample } = require('../support/example.js');
const {
  createProject,
  listMutants,
  runHotmut,
  runToReport,
  startProcess,
  writeFiles,
} = require('../support/project.js');
const { applyMutant } = require('../support/source-edit.js');

const SOURCE = `const SIZES = { small: [2] };
const LEAST = SIZES.small[0];
exports.add = (a, b) => a + b;
exports.isBig = (n) => n > LEAST;
exports.unused = 'x';
exports.drain = (list) => { while (list.length) { list.pop(); } };
`;
const PRELUDE = `const assert = require('node:assert'), { describe, test, beforeEach } = require('node:test'), lib = require('../src/lib');
  beforeEach((context) => require('node:fs').writeSync(2, 'started ' + context.name + '\\n'));`;
const TESTS = {
  'test/a.test.js': `${PRELUDE}
    test('adds', () => assert.equal(lib.add(2, 3), 5));
    test('checks nothing', () => void lib.isBig(1));
    test('drains', () => { const list = [1]; lib.drain(list); assert.deepEqual(list, []); });
    test('comes after the hang', () => lib.drain([1]));
    test('is skipped', { skip: true }, () => {});`,
  'test/b.test.js': `${PRELUDE}
    test('adds again', () => assert.equal(lib.add(1, 1), 2));
    describe('sizes', () => { test('is big', () => assert.ok(lib.isBig(9))); });
    test('is small', () => assert.strictEqual(lib.isBig(2), false));
    test('pops', () => { let remaining = 1, pops = 0; lib.drain({ get length() { return remaining--; }, pop: () => pops++ }); assert.equal(pops, 1); });`,
};
const PROJECT_FILES = { 'package.json': { scripts: { test: 'node --test' } }, 'src/lib.js': SOURCE, ...TESTS };
const TEST_SECTIONS = ['tc_stat', 'tc_killed_no_mutants', 'tc_unique', 'tc_full_overlap', 'tc_min_set'];

const readSections = async (cwd, sections, options) =>
  (await library.report({ cwd, sections, ...options })).summary.sections;
const getTitle = ({ name }) => name.replace('sizes > ', '');
const listTitles = (tests) => tests.map(getTitle).toSorted();

/** Applies `mutant`, and returns the tests that fail or hang, and whether any test file fails. */
async function runReference(cwd, mutant) {
  writeFiles(cwd, { 'src/lib.js': applyMutant(SOURCE, mutant) });
  const runs = Object.keys(TESTS).map(async (file) => {
    // A CPU limit detects a hang however busy the machine is.
    const command = `ulimit -c 0; ulimit -t 1; exec node --test-reporter=tap ${file}`;
    const { code, output } = await startProcess('sh', ['-c', command], { cwd }).exited;
    const listMatches = (pattern) => [...output.matchAll(pattern)].map(([, title]) => title);
    const killers =
      code === null ? listMatches(/^started (.*)/gm).slice(-1) : listMatches(/^ *not ok \d+ - (?!sizes)(.*)/gm);
    return { code, killers };
  });
  const results = await Promise.all(runs);
  return { isDetected: results.some(({ code }) => code !== 0), killers: results.flatMap(({ killers }) => killers) };
}

describe('sections', { concurrency: 2 }, () => {
  let directory, initialSections, completingRun;
  before(async () => {
    directory = createProject(PROJECT_FILES);
    await runToReport(directory);
    initialSections = await readSections(directory, TEST_SECTIONS);
    completingRun = await runHotmut(directory, initialSections.tc_stat.command.split(' ').slice(1));
  });

  test('without disableBail, the test sections only name the command that completes them', async () => {
    const { alive, killed } = await readSections(directory, ['alive', 'killed']);
    const missing = { unmeasured: killed.length, command: 'hotmut --incremental --disableBail' };
    assert.deepEqual(Object.values(initialSections), Array(TEST_SECTIONS.length).fill(missing));
    assert.ok(alive.length > 0);
    assert.match(completingRun.output, new RegExp(`\\b${killed.length} to test`));
  });

  test('the test sections match reference runs of every mutant', async () => {
    const { report, summary } = await library.report({ cwd: directory, sections: TEST_SECTIONS });
    const { tc_stat, tc_killed_no_mutants, tc_unique, tc_full_overlap, tc_min_set } = summary.sections;
    const [copy, references] = [createProject(PROJECT_FILES), []];
    for (const mutant of listMutants(report)) references.push({ id: mutant.id, ...(await runReference(copy, mutant)) });
    const allTitles = Object.values(TESTS).flatMap((text) =>
      [...text.matchAll(/test\('(.*?)', \(/g)].map((match) => match[1]),
    );
    const listIds = (predicate) => references.filter(predicate).map((reference) => reference.id);
    const listKills = (name) => listIds((reference) => reference.killers.includes(name));
    const listUniqueKills = (name) => listIds((reference) => reference.killers.join() === name);
    const mapTitles = (getValue, titles = allTitles) =>
      Object.fromEntries(titles.map((name) => [name, getValue(name)]));
    const mapTests = (tests, getValue) => Object.fromEntries(tests.map((entry) => [getTitle(entry), getValue(entry)]));

    // The fixture has a load failure, and a hang in one file that is a failure in the other.
    assert.ok(references.some((reference) => reference.isDetected && reference.killers.length === 0));
    assert.ok(
      listMutants(report).some(
        (mutant) =>
          mutant.replacement === '{}' &&
          listKills('drains').includes(mutant.id) &&
          listKills('pops').includes(mutant.id),
      ),
    );

    assert.deepEqual(
      mapTests(tc_stat.tests, (entry) => [entry.kills, entry.uniqueKills]),
      mapTitles((name) => [listKills(name).length, listUniqueKills(name).length]),
    );
    assert.ok(tc_stat.tests.every((entry, index) => index === 0 || entry.kills <= tc_stat.tests[index - 1].kills));
    assert.deepEqual(
      mapTests(tc_unique.tests, (entry) => entry.mutants.map((mutant) => mutant.id)),
      mapTitles(
        listUniqueKills,
        allTitles.filter((name) => listUniqueKills(name).length > 0),
      ),
    );
    const { tests, undecided } = tc_killed_no_mutants;
    assert.deepEqual(
      listTitles([...tests, ...undecided]),
      allTitles.filter((name) => listKills(name).length === 0).toSorted(),
    );
    assert.deepEqual([listTitles(tests), listTitles(undecided)], [['checks nothing'], ['comes after the hang']]);
    const listEquivalentTests = (name) =>
      allTitles.filter((other) => listKills(name).length > 0 && listKills(other).join() === listKills(name).join());
    assert.deepEqual(
      tc_full_overlap.groups.map((group) => [group.tests.map(getTitle), group.mutants]),
      allTitles
        .filter((name) => listEquivalentTests(name).length > 1 && listEquivalentTests(name)[0] === name)
        .map((name) => [listEquivalentTests(name), listKills(name)]),
    );
    assert.ok(tc_full_overlap.groups.length > 0);
    const listKillsOfAny = (titles) => listIds((reference) => reference.killers.some((name) => titles.includes(name)));
    const minimalSet = listTitles([...tc_min_set.tests, ...tc_min_set.alsoNeeded]);
    assert.deepEqual(listKillsOfAny(minimalSet), listKillsOfAny(allTitles));
    for (const name of minimalSet)
      assert.notDeepEqual(listKillsOfAny(minimalSet.filter((other) => other !== name)), listKillsOfAny(allTitles));
  });

  test('the command line prints them in the requested order, in each style', async () => {
    const printReport = async (style) =>
      (await runHotmut(directory, ['report', '--section', 'trend,tc_stat', '--section', 'summary', '--style', style]))
        .output;
    const data = JSON.parse(await printReport('json'));
    assert.deepEqual(Object.keys(data), ['trend', 'tc_stat', 'summary']);
    assert.deepEqual(
      data.trend.map((run) => run.score),
      [data.summary.score, data.summary.score],
    );
    assert.match(
      await printReport('plain'),
      /^Trend\n[^]*\n +0 +0 +\d+ +test\/a.test.js +checks nothing\n[^]*Mutation score/,
    );
    assert.match(await printReport('markdown'), /\n\| 0 \| 0 \| \d+ \| `test\/a.test.js` \| `checks nothing` \|\n/);
    assert.match(await printReport('sarif'), /^Error: SARIF.*sections/);
    await assert.rejects(readSections(directory, ['tc_stats']), /"tc_stats".*summary, /);
  });

  test('neither a test that a failing hook has skipped nor a new test is listed as killing no mutants', async () => {
    const tests = `const assert = require('node:assert'), math = require('../src/math');
      describe('sum', () => { before(() => assert.equal(math.add(2, 3), 5)); it('one', () => {}); it('two', () => math.add(1, 1)); });`;
    const cwd = createExample({ 'test/math.js': tests, 'src/other.js': 'exports.no = false;' });
    await runHotmut(cwd, ['--disableBail', '--mutate', 'src/math.js']);
    const readNonKillingTests = async () =>
      (await readSections(cwd, ['tc_killed_no_mutants'], { logLevel: 'off' })).tc_killed_no_mutants;
    const { tests: nonKilling, undecided } = await readNonKillingTests();
    assert.deepEqual([nonKilling, listTitles(undecided)], [[], ['sum two']]);
    fs.appendFileSync(path.join(cwd, 'test/math.js'), "it('is new', () => assert.equal(math.add(1, 2), 3));");
    assert.equal((await readNonKillingTests()).command, 'hotmut --incremental --disableBail --mutate src/math.js');
  });
});
