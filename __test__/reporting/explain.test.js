// Why mutants survive, `hotmut explain` and `--mutant`.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { before, describe, test } = require('node:test');
const { explain } = require('../..');
const { createExample } = require('../support/example.js');
const {
  REPORT_PATH,
  assertRunFails,
  createProject,
  readFile,
  runHotmut,
  runToReport,
  writeFiles,
} = require('../support/project.js');

const SOURCE = `const WORD = /^[a-z]+$/;
const unused = (user) => user.name;
exports.isAdult = (user) => user.age >= 18;
exports.fee = function (user, total) {
  if (user.isMember) {
    total -= 5;
  }
  return total * 2;
};
exports.isWord = (text) => WORD.test(text);
exports.nextIsPositive = (next) => next() > 0;
exports.stamp = () => performance.now() + 1;
exports.name = (user) => user?.name;
exports.isOpen = (door) => door.isOpen || door.isBroken;
exports.untested = (a, b) => {
  return a + b;
};
exports.unused = unused;
`;
const TESTS = `const assert = require('node:assert');
const shop = require('../src/my shöp.js');
describe('shop', () => {
  it('knows adults', () => assert.ok(shop.isAdult({ age: 4711 }) && !shop.isAdult({ age: 3 })));
  it('has a fee', () => assert.equal(typeof shop.fee({ isMember: true }, 10), 'number'));
  it('knows words', () => assert.ok(shop.isWord('abc') && shop.isWord('a') && [shop.isWord('1a')]));
  it('asks once', () => {
    let calls = 0;
    assert.ok(shop.nextIsPositive(() => ++calls) && calls === 1);
  });
  it('stamps', () => assert.equal(typeof shop.stamp(), 'number'));
  it('names', () => assert.equal(shop.name({ name: 'A' }), 'A'));
  it('reads a getter once', () => {
    let reads = 0;
    const door = { get isOpen() { return ++reads > 0; }, isBroken: new Proxy({}, { ownKeys: () => assert.fail() }) };
    assert.ok(shop.isOpen(door) && reads === 1);
  });
});
`;
const SOURCE_PATH = 'src/my shöp.js';

const createShop = (runner, source = SOURCE) =>
  createProject({ 'package.json': { scripts: { test: runner } }, [SOURCE_PATH]: source, 'test/shop.test.js': TESTS });

describe('causes', { concurrency: 2 }, () => {
  for (const [runner, ...args] of [['mocha'], ['jest', '--disableBail']]) {
    test(`are measured under ${[runner, ...args].join(' ')}`, async () => {
      const { findMutant } = await runToReport(createShop(runner), [...args]);
      for (const [text, replacement, cause] of [
        ['a + b', 'a - b', 'neverReached'],
        ['age >= 18', 'user.age > 18', 'noValueChanged'],
        ['if (user.isMember)', 'true', 'noValueChanged'],
        ['if (user.isMember)', 'false', 'valueUnnoticed'],
        ['if (user.isMember)', '{}', 'valueUnnoticed'],
        ['total * 2', 'total / 2', 'valueUnnoticed'],
        ['WORD =', '/^[a-z]+/', 'noValueChanged'],
        ['WORD =', '/[a-z]+$/', 'valueUnnoticed'],
        ['user.name', '() => undefined', 'noValueChanged'],
        ['user?.name', 'user.name', 'noValueChanged'],
        // Evaluating the original beside the mutant would call `next` twice.
        ['next() > 0', 'next() >= 0', 'noValueChanged'],
        // The value differs between any two runs.
        ['performance.now()', 'performance.now() - 1', undefined],
      ]) {
        const mutant = findMutant(text, replacement);
        assert.match(mutant.status, /Survived|NoCoverage/);
        assert.equal(mutant.cause, cause, `${replacement} at ${text}`);
        assert.equal(mutant.statusReason === undefined, cause === undefined);
      }
      assert.match(findMutant('age >= 18', 'user.age > 18').statusReason, /new input/);
    });
  }

  test('are found in the first and in the last of many slow tests', async () => {
    const directory = createProject({
      'package.json': { scripts: { test: 'mocha' } },
      'src/lib.js': `exports.early = (n) => n > 0;
        exports.late = (n) => n > 19;
        exports.never = (n) => n > 20;`,
      'test/lib.test.js': `const lib = require('../src/lib.js');
        for (let n = 0; n < 20; n++) it('takes ' + n, () => {
          Object.values(lib).forEach((call) => call(n));
          for (const end = performance.now() + 2; performance.now() < end; );
        });`,
    });
    const { findMutant } = await runToReport(directory, ['--mutator', 'EqualityOperator']);
    assert.deepEqual(
      [0, 19, 20].map((limit) => findMutant(`n > ${limit}`, `n >= ${limit}`).cause),
      ['valueUnnoticed', 'valueUnnoticed', 'noValueChanged'],
    );
  });
});

describe('inspecting a mutant', () => {
  const source = `\uFEFF${SOURCE.replaceAll('\n', '\r\n')}`;
  const directory = createShop('mocha', source);
  let findMutant;
  const getBoundaryId = () => findMutant('age >= 18', 'user.age > 18').id;
  before(async () => ({ findMutant } = await runToReport(directory)));

  test('explain shows the edit, the cause, the tests and values, and stores no value', async () => {
    const { code, output } = await runHotmut(directory, ['explain', getBoundaryId()]);
    assert.equal(code, 0, output);
    assert.match(output, /^Mutant \d+: Survived\nsrc\/my shöp.js:3:29 EqualityOperator, in isAdult\n/);
    assert.match(output, /- 3 \| .* user\.age >= 18;\n\+ {3}\| .* user\.age > 18;\n/);
    assert.match(output, /never changed a value[^]*given +user\.age = 4711\n +original +true\n +mutant +true/);
    assert.match(output, /by 1 test:\n {2}test\/shop.test.js:4 {2}shop knows adults\n/);
    assert.ok(!fs.readFileSync(path.join(directory, '.hotmut/state.db'), 'latin1').includes('user.age = 4711'));
  });

  test('the library and --json give the same, for every mutant at a location', async () => {
    const { mutants } = await explain(`${SOURCE_PATH}:8`, { cwd: directory });
    assert.deepEqual(JSON.parse((await runHotmut(directory, ['explain', `./${SOURCE_PATH}:8:10`, '--json'])).output), {
      mutants,
    });
    assert.deepEqual(mutants[0].values, [
      { test: 'shop has a fee', inputs: 'total = 5', original: '10', mutant: '2.5', differs: true },
    ]);
  });

  test('values are recorded without running a getter or a trap, and only on request', async () => {
    const { id } = findMutant('door.isOpen', 'door.isOpen && door.isBroken');
    const [{ values }] = (await explain(id, { cwd: directory })).mutants;
    assert.deepEqual(
      values.map((value) => [value.inputs, value.original, value.mutant]),
      [['door = { isOpen: [getter], isBroken: [proxy] }, door.isBroken = [proxy]', 'true', '[proxy]']],
    );
    assert.deepEqual((await explain(id, { cwd: directory, values: false })).mutants[0].values, []);
  });

  test('--patch gives a diff that git applies', async () => {
    const { output } = await runHotmut(directory, ['explain', getBoundaryId(), '--patch']);
    execFileSync('git', ['apply'], { cwd: directory, input: output, stdio: 'pipe' });
    assert.equal(fs.readFileSync(path.join(directory, SOURCE_PATH), 'utf8'), source.replace('>= 18', '> 18'));
    writeFiles(directory, { [SOURCE_PATH]: source });
  });

  test('a target that matches no mutant, or too many, is an error with a suggestion', async () => {
    for (const [args, message] of [
      [['explain', '999'], /no mutant 999/],
      [['explain', 'isAdult'], /Error: .*\bid\b/],
      [['explain', 'src/other.js:1'], /src\/other\.js/],
      [['explain', `${SOURCE_PATH}:18`], /nearest.*:16:10/],
      [['explain', `${SOURCE_PATH}:3`, '--patch'], /Error: .*\d+, \d+/],
      [['run', '--mutant', '999'], /no mutant 999/],
    ]) {
      await assertRunFails(directory, args, message);
    }
  });

  test('--mutant tests one mutant with the current tests, shows their output and does not change the reports', async () => {
    const readReportText = () => readFile(directory, REPORT_PATH);
    const previousReport = readReportText();
    writeFiles(directory, { 'stryker.conf.json': { reporters: ['json'], thresholds: { break: 100 } } });
    const survived = await runHotmut(directory, ['run', '--mutant', getBoundaryId()]);
    assert.equal(survived.code, 0, survived.output);
    assert.match(survived.output, /7 passing[^]*Mutant \d+: Survived/);

    const added =
      "it('takes 18', () => { console.log('printed \\x1b[1mby the test'); assert.ok(shop.isAdult({ age: 18 })); });";
    writeFiles(directory, { 'test/shop.test.js': TESTS + added });
    const killed = await runHotmut(directory, ['run', '--mutant', getBoundaryId()]);
    assert.match(
      killed.output,
      /printed by the test[^]*1 failing[^]*Mutant \d+: Killed[^]*shop.test.js:19 {2}takes 18/,
    );
    assert.equal(readReportText(), previousReport);
  });

  test('an id refers to the same mutant after an edit has renumbered the mutants', async () => {
    writeFiles(directory, {
      [SOURCE_PATH]: source.replace('exports.isAdult', 'exports.added = () => 1 + 1;\r\nexports.isAdult'),
    });
    for (const [text, replacement] of [
      ['total * 2', 'total / 2'],
      ['a + b', 'a - b'],
    ]) {
      const { output } = await runHotmut(directory, ['run', '--mutant', findMutant(text, replacement).id]);
      assert.match(output, /Ids are those of that run/);
      assert.ok(output.includes(replacement), output);
    }
  });
});

describe('ids after a run with --mutate', { concurrency: 2 }, () => {
  const NARROW_ARGS = ['--mutate', 'src/math.js:2-2'];

  /** Runs the whole example, and then its second line with `args`. Each id must refer to the mutant in that report. */
  async function assertIdsMatchReport(args, expectedIds) {
    const directory = createExample();
    await runToReport(directory);
    const { findMutant } = await runToReport(directory, [...NARROW_ARGS, ...args]);
    const mutants = ['age < 18', 'age > 18', 'true'].map((replacement) => findMutant('isAdult', replacement));
    assert.deepEqual(
      mutants.map((mutant) => mutant.id),
      expectedIds,
    );
    for (const [index, explainArgs] of [NARROW_ARGS, NARROW_ARGS, []].entries()) {
      const { id, replacement } = mutants[index];
      // The first command runs tests to record values, and the others only read the store.
      const valueArgs = index === 0 ? ['--concurrency', '1'] : ['--no-values'];
      const { code, output } = await runHotmut(directory, ['explain', id, '--json', ...explainArgs, ...valueArgs]);
      assert.equal(code, 0, output);
      assert.equal(JSON.parse(output).mutants[0].replacement, replacement);
    }
    await assertRunFails(directory, ['explain', '0', '--mutate', 'src/missing.js'], /No file to mutate/);
  }

  test('count over the stored files too if it was incremental', () =>
    assertIdsMatchReport(['--incremental'], ['6', '5', '3']));

  test('count over its range if it was not incremental', () => assertIdsMatchReport([], ['4', '3', '1']));
});
