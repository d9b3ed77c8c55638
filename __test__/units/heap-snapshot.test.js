const assert = require('node:assert/strict');
const { test } = require('node:test');
const { inspect } = require('node:util');
const { createScope, takeSnapshot, requireWorker } = require('./worker.js');

const { PropertiesMemento, restoreAll, getRestoreCount } = requireWorker('core/state/memento');
const formatDeeply = (value) => inspect(value, { depth: null, showHidden: true });
const getFirstValue = (container) => [...container.values()][0];

/** For each case, a function that creates a value and one that changes it. */
const CHANGES = {
  'a property': [() => ({ a: 1, b: 2 }), (target) => (target.b = 3)],
  'a new property': [() => ({ a: 1 }), (target) => (target[Symbol.iterator] = 1)],
  'a deleted property': [() => ({ a: 1, b: 2, c: 3 }), (target) => delete target.b],
  'the order of properties': [() => ({ a: 1, b: 2 }), (target) => delete target.a && (target.a = 1)],
  'the sign of zero': [() => ({ a: 0 }), (target) => (target.a = -0)],
  'a value that became a getter': [
    () => ({ a: undefined }),
    (target) => Object.defineProperty(target, 'a', { get: () => 1 }),
  ],
  'a nested object in a cycle': [() => ((target) => (target.a.up = target))({ a: { n: 1 } }), (target) => target.a.n++],
  'an item': [() => [1, 2], (target) => (target[1] = 3)],
  'a longer array': [() => [1], (target) => target.push(2)],
  'holes that were filled': [() => Object.assign(Array(3), { 1: 'a' }), (target) => target.fill(0)],
  'an object in an array': [() => [{ n: 1 }], (target) => target[0].n++],
  'a subclass of Array': [() => Object.assign(new (class List extends Array {})(), { n: 1 }), (target) => target.n++],
  'an array with no prototype': [() => Object.setPrototypeOf([1], null), (target) => target[0]++],
  'the value of a key': [() => new Map(Object.entries({ a: 1, b: 2 })), (target) => target.set('b', 3)],
  'a new key': [() => new Map([['a', 1]]), (target) => target.set('b', 2)],
  'an object in a map': [() => new Map([['a', { n: 1 }]]), (target) => getFirstValue(target).n++],
  'a set': [() => new Set([1, 2]), (target) => target.add(3).delete(1)],
  'a date': [() => new Date(5), (target) => target.setTime(6)],
  'a sticky regular expression': [() => /a/y, (target) => target.test('a')],
  'a part of a buffer': [() => new Uint16Array(4).subarray(2), (target) => (target[1] = 300)],
  'a raw ArrayBuffer': [() => new ArrayBuffer(2), (target) => new Uint8Array(target).fill(1)],
  'a property of a function': [() => Object.assign(function () {}, { calls: 0 }), (target) => target.calls++],
  'a method of a class': [
    () =>
      class {
        method() {}
      },
    (target) => (target.prototype.method = 1),
  ],
  'an object with a method named _handle': [
    () => Object.assign(Object.create({ _handle() {} }), { n: 1 }),
    (target) => target.n++,
  ],
};

for (const [name, [createValue, changeValue]] of Object.entries(CHANGES)) {
  test(`detects and restores ${name}`, () => {
    const value = createValue();
    const [before, snapshot] = [formatDeeply(value), takeSnapshot([null, 1, value, {}])];
    assert.equal(snapshot.hasChanged(), false);
    changeValue(value);
    assert.deepEqual([snapshot.hasChanged(), snapshot.restore(), snapshot.hasChanged()], [true, true, false]);
    assert.equal(formatDeeply(value), before);
  });
}

test('restores variables and the objects that they reference', () => {
  const [state, variables] = ((target) => [target, createScope('a.js', 1, target)])({ n: 1 });
  const snapshot = takeSnapshot([], [variables]);
  [variables.values[0], state.n] = [2, 2];
  assert.ok(snapshot.restore());
  assert.deepEqual(variables.values, [1, { n: 1 }]);
});

test('records an array whose prototype has no constructor', () => {
  assert.equal(takeSnapshot([Object.setPrototypeOf([], Object.create(null))]).recorded.size, 1);
});

test('a scope that cannot be read is opaque', () => {
  const unreadableScope = { read: () => assert.fail('uninitialized variable') };
  assert.deepEqual([...takeSnapshot([], [unreadableScope]).opaque], [unreadableScope]);
});

test('calls no getter or proxy trap, and does not record live resources', async () => {
  const proxy = new Proxy({}, new Proxy({}, { get: () => assert.fail('a trap was called') }));
  const resourceKeys = '_handle _readableState _writableState _idleTimeout _isMockFunction isSinonProxy ownerDocument';
  const live = resourceKeys.split(' ').map((key) => Object.assign(Object.create(null), { [key]: null }));
  const others = [Object.create(proxy), Object.create({ _handle: {} }), Object.create({ ownerDocument() {} })];
  const opaque = [proxy, Promise.resolve(), new Error(), await import('node:os'), ...others, ...live];
  const container = Object.defineProperty({ ...opaque }, 'lazy', { get: () => assert.fail('a getter was called') });
  const snapshot = takeSnapshot([container]);
  assert.deepEqual([snapshot.recorded.size, snapshot.opaque.size, snapshot.hasChanged()], [1, opaque.length, false]);
});

test('does not record excluded objects', () => {
  const runnerObject = { n: 1 };
  const snapshot = takeSnapshot([{ runnerObject }], [], (target) => target === runnerObject);
  runnerObject.n++;
  assert.deepEqual([snapshot.hasChanged(), snapshot.opaque.size], [false, 0]);
});

test('reports whether a weak collection is reachable', () => {
  const hasWeakCollection = (value) => takeSnapshot([{}, value, {}]).hasWeakCollection;
  assert.deepEqual([new WeakMap(), new WeakSet(), new Map()].map(hasWeakCollection), [true, true, false]);
});

test('accepts a detached buffer', () => {
  const buffer = new ArrayBuffer(1);
  structuredClone(buffer, { transfer: [buffer] });
  assert.equal(takeSnapshot([buffer]).hasChanged(), false);
});

test('reports a failed restore, and restores the other objects', () => {
  const irreversibleChanges = [
    (target) => Object.freeze(Object.assign(target, { 0: 2 })),
    (target) => Object.defineProperty(target, 'added', { value: 1 }),
  ];
  for (const [unrestorable, changeIrreversibly] of [
    [{ 0: 1 }, irreversibleChanges[0]],
    [[1], irreversibleChanges[0]],
    [{}, irreversibleChanges[1]],
  ]) {
    const others = [{ n: 1 }, { n: 1 }];
    const snapshot = takeSnapshot([others[0], unrestorable, others[1]]);
    for (const other of others) other.n++;
    changeIrreversibly(unrestorable);
    assert.deepEqual([snapshot.restore(), others], [false, [{ n: 1 }, { n: 1 }]]);
  }
});

test('restores and counts only changed mementos', () => {
  const before = getRestoreCount();
  const createMemento = (hasChanged) => ({ hasChanged: () => hasChanged, restore: () => hasChanged });
  assert.ok(restoreAll([createMemento(false), createMemento(true)]));
  assert.equal(getRestoreCount(), before + 1);
});

test('ignored keys may change, and the others are restored in any order', () => {
  const object = { a: 1, _own: 1, b: 2, c: 3 };
  const properties = new PropertiesMemento(object, (key) => key.startsWith('_'));
  Object.assign(object, { _own: 2, _new: 1 });
  assert.equal(properties.hasChanged(), false);
  object.added = delete object.a;
  assert.deepEqual([properties.restore(), properties.hasChanged()], [true, false]);
  assert.deepEqual(Object.entries(object), Object.entries({ _own: 2, b: 2, c: 3, _new: 1, a: 1 }));
});

test('adopts only the changes made after the previous memento was taken', () => {
  const object = { byTest: 1, replaced: 1 };
  const properties = new PropertiesMemento(object);
  Object.assign(object, { byTest: 2, addedByTest: 1 });
  const previous = new PropertiesMemento(object);
  properties.adoptChangesSince(previous);
  Object.assign(object, { replaced: 2, installed: 1 });
  properties.adoptChangesSince(previous);
  assert.ok(properties.restore());
  assert.deepEqual(object, { replaced: 2, byTest: 1, installed: 1 });
});
