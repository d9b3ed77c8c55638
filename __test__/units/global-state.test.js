const assert = require('node:assert/strict');
const os = require('node:os');
const { beforeEach, test } = require('node:test');
const vm = require('node:vm');
const { requireWorker } = require('./worker.js');

const { snapshotGlobals } = requireWorker('node/process-state');

// The exit code is global state too, and restoring it would hide the failure of an earlier test.
beforeEach((t) => {
  const { exitCode } = process;
  process.exitCode = undefined;
  t.after(() => (process.exitCode ??= exitCode));
});

/** Creates a realm with its own built-ins and process object, like Jest's. */
function createRealm() {
  const global = vm.runInNewContext('globalThis');
  const builtIns = Object.getOwnPropertyNames(global).map((name) => [name, global[name]]);
  return { ...Object.fromEntries(builtIns), process: { env: {} } };
}

test('detects and restores a change to a global, a built-in, a Node module or the environment', () => {
  const realm = createRealm();
  const snapshot = snapshotGlobals(realm);
  const constructors = 'Object Array Function String Number Boolean Date RegExp Error Promise Map Set'.split(' ');
  const builtIns = constructors.flatMap((name) => [realm[name], realm[name].prototype]);
  for (const object of [realm, realm.Math, realm.JSON, realm.console, ...builtIns, os, realm.process.env]) {
    assert.deepEqual([snapshot.includes(object), snapshot.hasChanged()], [true, false]);
    object.addedByTest = 'yes';
    assert.deepEqual([snapshot.havePropertiesChanged(), snapshot.hasChanged(), snapshot.restore()], [true, true, true]);
    assert.equal(object.addedByTest, undefined);
  }
  assert.equal(snapshot.includes({}), false);
});

test('restores process listeners, which do not count as properties', () => {
  const snapshot = snapshotGlobals(createRealm());
  process.on('addedByTest', () => {});
  assert.deepEqual([snapshot.havePropertiesChanged(), snapshot.hasChanged(), snapshot.restore()], [false, true, true]);
  assert.equal(process.listenerCount('addedByTest'), 0);
});

test("ignores the runners' internal keys, but not project globals with similar names", () => {
  const realm = createRealm();
  const snapshot = snapshotGlobals(realm);
  Object.assign(realm, { __vitest_worker__: 1, [Symbol('jest.state')]: 1, [Symbol('kState')]: 1 });
  Object.assign(realm.process, { _eventsCount: 1 }).env.HOTMUT_WORKER = '1';
  assert.equal(snapshot.hasChanged(), false);
  Object.assign(realm, { _cache: 'a', __APP__: 'b', [Symbol('key')]: 'c' });
  assert.deepEqual(snapshot.getAddedGlobals(), ['a', 'b', 'c']);
});

test('includes the proxy that logs reads of the environment', () => {
  const realm = createRealm();
  const snapshot = snapshotGlobals(realm);
  realm.process.env = new Proxy(realm.process.env, {});
  assert.equal(snapshot.includes(realm.process.env), true);
});

test('keeps the globals that a dependency defines while it loads', () => {
  const realm = createRealm();
  const snapshot = snapshotGlobals(realm);
  realm.byTest = 1;
  const adoptChanges = snapshot.beginAdoptingChanges();
  realm.polyfill = realm.Array.prototype.polyfill = 1;
  adoptChanges();
  snapshot.restore();
  assert.deepEqual([realm.byTest, realm.polyfill, realm.Array.prototype.polyfill], [undefined, 1, 1]);
});

test('reports failure if a global cannot be deleted', () => {
  const realm = createRealm();
  const snapshot = snapshotGlobals(realm);
  Object.defineProperty(realm, 'nonConfigurable', { value: 1 });
  assert.equal(snapshot.restore(), false);
});
