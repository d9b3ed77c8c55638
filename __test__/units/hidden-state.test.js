const assert = require('node:assert/strict');
const { test } = require('node:test');
const { evaluateInProject, takeSnapshot, requireWorker } = require('./worker.js');

const { hasHiddenState } = requireWorker('node/hidden-state');
const isHidden = (value, previous) => hasHiddenState(takeSnapshot([{}, value]), takeSnapshot([previous]));

test("plain data and the project's classes have no hidden state", () => {
  const projectValues = evaluateInProject(
    'own.js',
    '[() => "own", new (class Child extends (class Base extends Map {}) {})()]',
  );
  const data = [
    Object.create(null),
    new Set(),
    new Date(),
    /a/,
    Buffer.alloc(1),
    new Float64Array(1),
    new TextEncoder(),
  ];
  assert.equal(isHidden([...projectValues, ...data]), false);
});

test('an unrecordable object is hidden state, unless the previous load contains it too', () => {
  const values = [
    Promise.resolve(),
    new WeakMap(),
    new URLSearchParams(),
    () => 'of a dependency',
    evaluateInProject('bound.js', '(() => "bound").bind(null)'),
    evaluateInProject('subclass.js', 'new (class Subclass extends WeakSet {})()'),
    Object.create(Object.create(evaluateInProject('grandchild.js', 'class Grandparent {}').prototype)),
  ];
  for (const value of values) assert.deepEqual([isHidden(value), isHidden(value, value)], [true, false]);
  assert.equal(isHidden([values[0], Promise.resolve()], values[0]), true);
});
