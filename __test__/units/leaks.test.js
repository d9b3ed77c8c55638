const assert = require('node:assert/strict');
const { test } = require('node:test');
const { evaluateInProject, createScope, takeSnapshot, requireWorker } = require('./worker.js');

const { LeakDetector } = requireWorker('core/state/leaks');
const { findDefiningFiles } = requireWorker('node/modules/scopes');
const FILES = ['a', 'b', 'c'];
const TESTS = FILES.flatMap((file) => [{ file }, { file }]);

/**
 * Returns the names of the leaking files. Each file has two tests and a private variable.
 * `steps` has the callbacks to run in a test (`a1`), before it (`before a1`), and at the `start` and the `end`.
 */
function findLeaks(steps, { hasMutant = true, hasPendingTimers = false, externalTest } = {}) {
  const fixture = { source: createScope('src', {}), root: {}, globals: {}, listeners: {}, runnerObject: {} };
  for (const file of FILES) fixture[file] = createScope(file, {}, evaluateInProject(file, `() => "of ${file}"`));
  fixture.root.runnerObject = fixture.runnerObject;
  const getStateRoots = () => {
    const [objects, all] = [takeSnapshot([fixture.globals]), takeSnapshot([fixture.globals, fixture.listeners])];
    return {
      globals: { havePropertiesChanged: () => objects.hasChanged(), hasChanged: () => all.hasChanged() },
      scopes: [fixture.source, ...FILES.map((file) => fixture[file])],
      sharedRoots: [fixture.root],
      isExcluded: (value) => value === fixture.runnerObject,
    };
  };
  steps.start?.(fixture);
  const detector = new LeakDetector({ getStateRoots, findDefiningFiles }, TESTS, [...TESTS.keys()], hasMutant);
  TESTS.forEach(({ file }, test) => {
    const name = `${file}${(test % 2) + 1}`;
    steps[`before ${name}`]?.(fixture);
    detector.onTestStart(test);
    detector.onBoundary([], false);
    steps[name]?.(fixture);
    detector.onBoundary([test], name === externalTest);
  });
  steps.end?.(fixture);
  return detector.finish(hasPendingTimers).sort().join('');
}

const getState = (variables) => variables.values[0];
const createWrite = (name) => (fixture) =>
  ((fixture[name].values ? getState(fixture[name]) : fixture[name]).n = Symbol());

test('a file leaks if it changes state that other files can reach', () => {
  for (const name of ['source', 'root', 'globals', 'listeners', 'c'])
    assert.equal(findLeaks({ b1: createWrite(name) }), 'b', name);
  assert.equal(findLeaks({}, { externalTest: 'b1' }), 'b');
});

test('changes to private, finished or runner state, and reverted changes, are not leaks', () => {
  for (const name of ['b', 'a', 'runnerObject']) assert.equal(findLeaks({ b1: createWrite(name) }), '', name);
  assert.equal(findLeaks({ b1: createWrite('root'), b2: ({ root }) => delete root.n }), '');
});

test('private state leaks if another file references it, or a shared function of its file can access it', () => {
  assert.equal(findLeaks({ start: ({ a, b }) => a.values.push(getState(b)), b1: createWrite('b') }), 'b');
  assert.equal(
    findLeaks({ start: ({ root, b }) => (root.hook = b.values[1]), a1: createWrite('a'), b1: createWrite('b') }),
    'b',
  );
});

test('a weak collection leaks through its reachable keys', () => {
  for (const [weak, add] of [
    [new WeakMap(), 'set'],
    [new WeakSet(), 'add'],
  ])
    assert.equal(findLeaks({ start: ({ root }) => (root.weak = weak), b1: ({ root }) => weak[add](root, 1) }), 'b');
});

test('a change between two files is attributed to both, and a change at the end to the last file', () => {
  assert.deepEqual(
    [findLeaks({ 'before b1': createWrite('listeners') }), findLeaks({ end: createWrite('globals') })],
    ['ab', 'c'],
  );
});

test("the runner's listeners at the start and the end are not leaks", () => {
  assert.equal(
    findLeaks({ 'before a1': createWrite('listeners'), end: createWrite('listeners') }, { hasMutant: false }),
    '',
  );
});

test('hooks before the first test count only without a mutant', () => {
  assert.deepEqual(
    [true, false].map((hasMutant) => findLeaks({ 'before a1': createWrite('root') }, { hasMutant })),
    ['', 'a'],
  );
});

test("a mutant's pending timer marks every file as leaking", () => {
  assert.deepEqual(
    [true, false].map((hasMutant) => findLeaks({}, { hasMutant, hasPendingTimers: true })),
    ['abc', ''],
  );
});
