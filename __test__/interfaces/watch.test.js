// `hotmut --watch`: each saved change starts a round.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { watch } = require('../..');
const { EXAMPLE_FILES, createExample, createExampleTest } = require('../support/example.js');
const {
  assertRunFails,
  createExternalPath,
  isRunning,
  readFile,
  readReport,
  startHotmut,
  waitUntil,
  writeFiles,
} = require('../support/project.js');

const END_OF_ROUND = 'Waiting for changes.\n';

/** Returns a Mocha config that logs the id of each process that loads it, and a function that reads the log. */
function createProcessLog() {
  const log = createExternalPath();
  const files = { '.mocharc.cjs': `require('fs').appendFileSync(${JSON.stringify(log)}, process.pid + ',');` };
  return { files, readPids: () => readFile(log).split(',').filter(Boolean) };
}

describe('watch', { concurrency: 2 }, () => {
  test('prints the verdict changes or the error of each round, and SIGINT stops every process', async (context) => {
    const { files, readPids } = createProcessLog();
    const directory = createExample(files);
    const child = startHotmut(directory, ['--watch', '--concurrency', '1']);
    context.after(() => child.kill());
    let stdout = '';
    child.stdout.on('data', (chunk) => (stdout += chunk));
    const readRoundAfter = async (change) => {
      change();
      await waitUntil(() => stdout.endsWith(END_OF_ROUND));
      const round = stdout;
      stdout = '';
      return round;
    };
    const save = (changes) => readRoundAfter(() => writeFiles(directory, changes));
    const move = (from, to) => fs.renameSync(path.join(directory, from), path.join(directory, to));
    const source = EXAMPLE_FILES['src/math.js'];

    assert.match(await save({}), /\b2 .*:\n +3 +src\/math.js:2:43 +age >= 18 → true\n.*age > 18\n.*71.43%.*Tested 7 /);

    const strict = `${EXAMPLE_FILES['test/math.js']} it('is a child', () => assert.ok(!math.isAdult(3)));`;
    const atomic = await readRoundAfter(
      () => (writeFiles(directory, { 'test/math.js~': strict }), move('test/math.js~', 'test/math.js')),
    );
    assert.match(atomic, /^\nChanged: test\/math.js\nKilled 1 .*:\n.*→ true\n.*85.71%.*71.43%.*Tested 2 /);

    const broken = await save({ 'src/math.js': `${source} exports.half = (` });
    assert.match(broken, /Error: .*src\/math.js[^]*No verdicts/);
    const added = await save({ 'src/math.js': `exports.half = function (n) { return n / 2; };\n${source}` });
    assert.match(added, /2 new .*:\n.*math.js:1.*\n.*n \/ 2 → n \* 2 +\(.*\)\nMutation score/);

    const failing = await save({ 'test/more.js': createExampleTest('assert.equal(math.half(4), 3)') });
    assert.match(failing, /Error: [^]*more[^]*No verdicts/);
    for (const text of [broken, failing]) assert.doesNotMatch(text, /score/);
    const weak = await save({ 'test/more.js': createExampleTest('assert.ok(math.half(4))') });
    assert.match(weak, /Killed 1 .*:\n.*→ \{\}\n1 .*:\n.*n \* 2\n/);

    const renamed = await readRoundAfter(() => move('test/more.js', 'test/other.js'));
    assert.match(renamed, /Changed: test\/more.js, test\/other.js\nMutation score: 77.78%. 2 /);
    assert.match(await readRoundAfter(() => fs.rmSync(path.join(directory, 'test/other.js'))), /1 new .*:\n.*→ \{\}/);

    assert.match(await save({ 'hotmut.config.json': '{' }), /Error: .*hotmut.config.json.*JSON/);
    const narrowed = await save({ 'hotmut.config.json': { mutate: ['src/math.js:2-3'] } });
    assert.match(narrowed, /\b2 .*\nMutation score: 85.71%/);

    await waitUntil(() => readPids().some(isRunning));
    child.kill('SIGINT');
    assert.equal((await child.exited).code, 130);
    await waitUntil(() => !readPids().some(isRunning));
    assert.ok(!fs.existsSync(path.join(directory, 'reports')));
  });

  test('a save during a run never yields the verdicts from before the save', async () => {
    const [{ files, readPids }, startMarker, releaseMarker] = [
      createProcessLog(),
      createExternalPath(),
      createExternalPath(),
    ];
    const createBlockingTest = (check) =>
      createExampleTest(`const fs = require('fs'); fs.writeFileSync(${JSON.stringify(startMarker)}, '');
        while (!fs.existsSync(${JSON.stringify(releaseMarker)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
        ${check}`);
    const directory = createExample({ ...files, 'test/more.js': createBlockingTest(''), 'test/age.txt': '30' });
    const options = { cwd: directory, concurrency: 1, mutate: ['src/math.js:2-2'], reporters: ['json'], onEvent() {} };
    const rounds = watch(options)[Symbol.asyncIterator]();
    const editDuringRun = async (changes, onEdited = () => {}) => {
      const next = rounds.next();
      await waitUntil(() => fs.existsSync(startMarker));
      writeFiles(directory, changes);
      onEdited();
      return (await next).value;
    };
    const listReplacements = (mutants) => mutants.map((mutant) => mutant.replacement);

    try {
      // The first run would never end.
      const first = await editDuringRun({ 'test/more.js': createExampleTest('assert.ok(!math.isAdult(3))') });
      assert.deepEqual(
        [first.changed, listReplacements(first.newSurvivors), first.error],
        [['test/more.js'], ['age > 18'], null],
      );

      fs.rmSync(startMarker);
      writeFiles(directory, {
        'test/more.js': createBlockingTest(
          `assert.ok(!math.isAdult(3) && math.isAdult(+fs.readFileSync('test/age.txt')))`,
        ),
      });
      const second = await editDuringRun({ 'test/age.txt': '18' }, () => fs.writeFileSync(releaseMarker, ''));
      assert.deepEqual(
        [second.changed, listReplacements(second.killed)],
        [['test/age.txt', 'test/more.js'], ['age > 18']],
      );
      assert.deepEqual(new Set(readReport(directory).statuses), new Set(['Killed']));

      writeFiles(directory, { 'test/age.txt': '19' });
      assert.deepEqual(listReplacements((await rounds.next()).value.newSurvivors), ['age > 18']);
    } finally {
      await rounds.return();
    }
    await waitUntil(() => !readPids().some(isRunning));
  });

  test('rejects --shard', async () => {
    await assertRunFails(createExample(), ['--watch', '--shard', '1/2'], /--since/);
  });
});
