const assert = require('node:assert/strict');
const { test } = require('node:test');
const { requireWorker, takeSnapshot } = require('./worker.js');

const { platform } = requireWorker('core/platform');
const { createWriteDetector } = requireWorker('core/state/writers');
const LIMITS = { baseBudgetMs: 500, budgetFactor: 4, maxWritersPerFile: 8, minGapMs: 0.1 };

/** Creates a detector with a fake clock. Tests 0 to 9 are in one file, 10 to 19 in the next, and so on. */
function createFixture(t, snapshotCostMs = 0) {
  const fixture = { timeMs: 1000, variables: { n: 0 }, globals: { n: 0 }, scopes: { list: [] } };
  t.mock.method(platform, 'getTimeMs', () => fixture.timeMs);
  const snapshotState = () => {
    fixture.timeMs += snapshotCostMs;
    const [heap, globals] = [takeSnapshot([fixture.variables]), takeSnapshot([fixture.globals])];
    return { heap, globals, scopeCount: fixture.scopes.list.length };
  };
  const getFile = ([test = 0]) => String(Math.floor(test / 10));
  const detectWrite = createWriteDetector(snapshotState, fixture.scopes, getFile, LIMITS);
  fixture.detectWrite = (running, elapsedMs = 1) => ((fixture.timeMs += elapsedMs), detectWrite(running));
  assert.equal(fixture.detectWrite([], 0), true, 'the interval before the first snapshot counts as a write');
  return fixture;
}

test('a change to a variable, a global or the scopes is reported once', (t) => {
  const fixture = createFixture(t);
  for (const change of [() => fixture.variables.n++, () => fixture.globals.n++, () => fixture.scopes.list.push({})]) {
    change();
    assert.deepEqual([fixture.detectWrite([0], 0), fixture.detectWrite([1])], [true, false]);
  }
});

test('a change that is not checked between tests is reported with the next test', (t) => {
  const fixture = createFixture(t);
  fixture.globals.n++;
  assert.deepEqual([fixture.detectWrite([]), fixture.detectWrite([0])], [false, true]);
  fixture.variables.n++;
  assert.deepEqual([fixture.detectWrite([], 0), fixture.detectWrite([])], [false, true]);
});

test('after eight writers, the remaining tests of that file count as writers', (t) => {
  const fixture = createFixture(t);
  for (let test = 0; test < 8; test++) {
    assert.equal(fixture.detectWrite([test]), false);
    for (const running of [[], [test]]) assert.equal((fixture.variables.n++, fixture.detectWrite(running)), true);
  }
  assert.deepEqual([fixture.detectWrite([8]), fixture.detectWrite([10])], [true, false]);
});

test('tests count as writers while the time budget is exceeded', (t) => {
  const fixture = createFixture(t, 900);
  assert.deepEqual([fixture.detectWrite([0], 99), fixture.detectWrite([1], 2)], [true, false]);
});
