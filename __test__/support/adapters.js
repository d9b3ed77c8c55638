// Shared by the tests of runner-specific features.
const assert = require('node:assert/strict');
const { runToReport } = require('./project.js');

const ADD_ESM = 'export function add(a, b) { return a + b; }';
const ADD_CJS = 'exports.add = function add(a, b) { return a + b; };';
const ADD_TS = 'export function add(a: number, b: number): number { return a + b; }';

const createManifest = (testScript, fields) => ({ scripts: { test: testScript }, ...fields });

/** Runs hotmut, and asserts that the adapter kills the `a - b` mutant of `add` hot. */
async function assertHotKill(directory, args = []) {
  const result = await runToReport(directory, args);
  assert.equal(result.getVerdict('add', 'a - b'), 'Killed hot', result.output);
  return result;
}

module.exports = { ADD_CJS, ADD_ESM, ADD_TS, assertHotKill, createManifest };
