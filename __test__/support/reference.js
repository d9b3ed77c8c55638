// Reference verdicts, computed without hotmut: apply a mutant to a copy of a fixture, and run a real test runner on it.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { CHROME_PATH } = require('./browser.js');
const { createDirectory, createProject, readFile, startProcess } = require('./project.js');
const { createRandom } = require('./random.js');
const { RUNNERS, createFixtureFiles, getSourcePath, getTestPath } = require('./runners.js');
const { applyMutant, getOffsets } = require('./source-edit.js');

/** A CPU limit detects a non-terminating run however busy the machine is. The wall-clock limit ends a blocked one. */
const REFERENCE_LIMITS = 'ulimit -c 0; ulimit -t 1; ulimit -d 1500000 2>/dev/null;';
const WALL_CLOCK_LIMIT_MS = 60_000;

/** The reference result for each status. A run that one test fails can also hang in a later test. */
const EXPECTED_RESULTS = {
  Killed: ['failed', 'exceeded a limit'],
  Timeout: ['exceeded a limit'],
  Survived: ['passed'],
  NoCoverage: ['passed'],
};

const referenceCache = new Map();
let lastReferenceRun = Promise.resolve();

async function runTests(fixture, runner, command, { mutant, env }) {
  const files = createFixtureFiles(fixture, runner);
  const sourcePath = getSourcePath(fixture);
  if (mutant) files[sourcePath] = applyMutant(files[sourcePath], mutant);
  const cwd = createProject(files, runner.packageSet);
  const PATH = path.join(cwd, 'node_modules/.bin') + path.delimiter + process.env.PATH;
  const { code, output } = await startProcess('sh', ['-c', command], {
    cwd,
    env: { PATH, TMPDIR: createDirectory(), CHROME_BIN: CHROME_PATH, ...env },
    timeout: WALL_CLOCK_LIMIT_MS,
    killSignal: 'SIGKILL',
  }).exited;
  if (code === null || /failed to allocate|allocation failed|out of memory/i.test(output))
    return { result: 'exceeded a limit', output };
  return { result: code === 0 ? 'passed' : 'failed', output };
}

/**
 * Runs `fixture` under node:test, which starts fastest, or under Mocha if it sets `needsTestTimeout`. Runs are
 * sequential, since a fixture may bind a fixed port.
 */
function runReference(fixture, options) {
  const [runner, command] = fixture.needsTestTimeout
    ? [RUNNERS.mocha, 'mocha --exit']
    : [RUNNERS.node, `node --test-force-exit ${getTestPath(fixture)}`];
  lastReferenceRun = lastReferenceRun.then(() =>
    runTests(fixture, runner, `${REFERENCE_LIMITS} exec ${command}`, options),
  );
  return lastReferenceRun;
}

/** Returns V8's block coverage of the unmutated source: one list of ranges for each process or thread. */
async function measureCoverage(fixture) {
  const coverageDirectory = createDirectory();
  const { result, output } = await runReference(fixture, { env: { NODE_V8_COVERAGE: coverageDirectory } });
  assert.equal(result, 'passed', `the unmutated tests of ${getSourcePath(fixture)} do not pass:\n${output}`);
  return fs
    .readdirSync(coverageDirectory)
    .flatMap((name) => JSON.parse(readFile(coverageDirectory, name)).result)
    .filter(({ url }) => url.endsWith(`/${getSourcePath(fixture)}`))
    .map(({ functions }) => functions.flatMap(({ ranges }) => ranges));
}

function isCovered(fixture, coverage, mutant) {
  const source = createFixtureFiles(fixture, RUNNERS.node)[getSourcePath(fixture)];
  const { start, end } = getOffsets(source, mutant.location);
  // A mutant that replaces a function is executed when the function is created, not when it is called.
  const isOwnRange = (range) => mutant.mutatorName === 'ArrowFunction' && range.startOffset === start;
  // V8 lists a range before the ranges that it contains, so the last match is the innermost.
  const containsMutant = (range) => range.startOffset <= start && end <= range.endOffset && !isOwnRange(range);
  return coverage.some((ranges) => ranges.findLast(containsMutant).count > 0);
}

const formatMutant = ({ status, lane, replacement, line, statusReason }) =>
  `${status} (${lane}): ${replacement} in "${line.trim()}" ${statusReason ?? ''}`;

/** Asserts that the status of each of `mutants` matches a reference run. Results are cached for each fixture. */
async function assertReferenceVerdicts(fixture, mutants) {
  const { coverage, runs } = referenceCache.getOrInsertComputed(fixture, () => ({
    coverage: measureCoverage(fixture),
    runs: new Map(),
  }));
  const ranges = await coverage;
  const mismatches = [];
  for (const mutant of mutants) {
    const key = JSON.stringify([mutant.location, mutant.replacement]);
    const { result } = await runs.getOrInsertComputed(key, () => runReference(fixture, { mutant }));
    if (!EXPECTED_RESULTS[mutant.status]?.includes(result)) {
      mismatches.push(`${formatMutant(mutant)}; the reference run ${result}`);
    } else if (result === 'passed' && isCovered(fixture, ranges, mutant) !== (mutant.status === 'Survived')) {
      mismatches.push(`${formatMutant(mutant)}; V8's coverage disagrees`);
    }
  }
  assert.deepEqual(mismatches, []);
}

/** Checks one of the `mutants` with `status`, chosen by `seed`, against the test command of `runner` itself. */
async function assertSampledVerdict(fixtures, mutants, runner, { seed, status, env }) {
  const mutant = createRandom(seed).choose(...mutants.filter((candidate) => candidate.status === status));
  const fixture = fixtures.find((candidate) => getSourcePath(candidate) === mutant.file);
  const command = runner.plainScript ?? runner.script;
  const { result, output } = await runTests(fixture, runner, `exec ${command}`, { mutant, env });
  assert.ok(EXPECTED_RESULTS[status].includes(result), `${formatMutant(mutant)}; "${command}" ${result}:\n${output}`);
}

module.exports = { assertReferenceVerdicts, assertSampledVerdict };
