const assert = require('node:assert/strict');
const { test } = require('node:test');
const { restoreOriginalValues, toJson } = require('../../dist/serialize.js');

function roundTrip(value) {
  const omittedPaths = [];
  return [JSON.parse(toJson(value, omittedPaths)), omittedPaths];
}

test('serializes plain data, including repeated references', () => {
  const [list, nullPrototype] = [[1, null, 'a'], Object.assign(Object.create(null), { on: true })];
  const options = { list, again: list, nullPrototype, nullPrototypeAgain: nullPrototype, inner: { list } };
  assert.equal(toJson({ ...options, twice: options.inner }), JSON.stringify({ ...options, twice: options.inner }));
});

test('converts regular expressions, bigints and dates to strings', () => {
  const expected = { pattern: '/a/g', big: '1', date: '1970-01-01T00:00:00.000Z' };
  assert.deepEqual(roundTrip({ pattern: /a/g, big: 1n, date: new Date(0) }), [expected, []]);
});

test('omits the values that JSON cannot represent, and lists their paths', () => {
  const instance = new (class Plugin {})();
  const options = { group: { list: [1, () => {}], mark: Symbol() }, instance, again: instance };
  options.group.cycle = options;
  const omittedPaths = ['group.list.1', 'group.mark', 'group.cycle', 'again'];
  assert.deepEqual(roundTrip(options), [{ group: { list: [1, null] }, instance: {} }, omittedPaths]);
});

test('omits values that are nested more than 64 levels deep', () => {
  const createNested = (depth) => (depth === 0 ? 1 : { a: createNested(depth - 1) });
  assert.deepEqual([roundTrip(createNested(64))[1].length, roundTrip(createNested(65))[1].length], [0, 1]);
});

test('restores the original values and keeps the added defaults', () => {
  const original = { group: { hook() {}, unset: undefined }, list: [/a/], off: null, added: { a: 1 } };
  const copy = { group: { unset: 1, other: 2 }, list: ['/a/', 'b'], off: {}, untouched: 3 };
  const group = { hook: original.group.hook, unset: 1, other: 2 };
  assert.deepEqual(restoreOriginalValues(copy, original), { ...original, group, untouched: 3 });
});
