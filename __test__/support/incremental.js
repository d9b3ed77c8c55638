// Runs hotmut incrementally, and compares the result with a run that has no stored results.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { createDirectory, runHotmut, runToReport } = require('./project.js');

const INCREMENTAL_FILE = 'reports/stryker-incremental.json';

/** `testedCount` in the result is the number of mutants that were not reused. */
async function runIncremental(directory, args = [], env = {}) {
  const result = await runToReport(directory, ['--incremental', ...args], env);
  return { ...result, testedCount: Number(result.output.match(/(\d+) to test/)?.[1] ?? result.mutants.length) };
}

/** Returns the number of mutants whose stored verdict is not valid, which `hotmut report` finds without a runner. */
async function countStaleVerdicts(directory, args = []) {
  const { code, output } = await runHotmut(directory, ['report', '--style', 'json', '--logLevel', 'off', ...args]);
  assert.equal(code, 0, output);
  return JSON.parse(output).counts.Pending ?? 0;
}

/** Omits the fields that depend on scheduling: the killing test, the isolation level and the durations. */
function getDeterministicFields({ mutants, report }) {
  const fields = ['file', 'id', 'location', 'replacement', 'status', 'coveredBy', 'static'];
  const selectFields = (mutant) => Object.fromEntries(fields.map((field) => [field, mutant[field]]));
  return { mutants: mutants.map(selectFields), testFiles: report.testFiles };
}

/** Asserts that an incremental run gives the report of a full run on a copy. Returns the incremental result. */
async function assertEqualsFullRun(directory, env = {}, message = undefined) {
  const copy = createDirectory();
  const filter = (file) => !['.hotmut', 'reports'].includes(path.basename(file));
  fs.cpSync(directory, copy, { recursive: true, filter });
  const [incremental, full] = await Promise.all([runIncremental(directory, [], env), runToReport(copy, [], env)]);
  assert.deepEqual(getDeterministicFields(incremental), getDeterministicFields(full), message);
  return incremental;
}

module.exports = { INCREMENTAL_FILE, assertEqualsFullRun, countStaleVerdicts, getDeterministicFields, runIncremental };
