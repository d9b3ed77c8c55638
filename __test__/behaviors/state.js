// State that a test or a mutant leaves in memory must not change a later verdict. See support/behaviors.js for the
// format.

exports.restoredVariables = {
  title: 'restores module variables before each hot run',
  name: 'variables',
  // The mutants of `getLabel` come first, so the test has already run hot when those of `scale` are tested.
  source: `export function getLabel() { return 'unchecked'; }
    let count = 0;
    export function scale(n) { count++; return n * count; }`,
  tests: "test('scales', () => { lib.getLabel(); assert.ok(lib.scale(2) >= 2); });",
  supportsBrowser: true,
  expected: [['scale', 'n / count', 'Survived']],
};

exports.sharedCollections = {
  title: 'restores a registry, a cache and a value that one test stores for the next',
  name: 'collections',
  source: `const registry = new Map(), store = {}, cache = new Map();
    export function register(name) { registry.set(name, 1); }
    export function has(name) { return registry.has(name); }
    function getKey(id) { return 'id:' + id; }
    export function put(id, value) { store[getKey(id)] = value; }
    export function get(id) { return store[getKey(id)]; }
    export function square(n) { if (!cache.has(n)) cache.set(n, n * n); return cache.get(n); }
    export const shared = {};
    export function storeNext(n) { shared.next = n + 1; }`,
  tests: `test('registers', () => { lib.register('a'); assert.ok(lib.has('a')); });
    test('puts', () => { lib.put(1, 'x'); lib.storeNext(1); });
    test('gets', () => assert.equal(lib.get(1), 'x'));
    test('squares', () => assert.equal(lib.square(3), 9));
    test('does not cover the mutant', () => assert.equal(lib.shared.next, 2));`,
  supportsBrowser: true,
  expected: [
    ['register(', ';', 'Killed'],
    ['getKey(id) {', '""', 'Survived'],
    ['square', 'n / n', 'Killed'],
    ['storeNext', 'n - 1', 'Killed'],
  ],
};

exports.counters = {
  title: 'restores counters, growing arrays, locks, closures and private fields',
  name: 'counters',
  source: `let count = 0, isLocked = false; const log = [];
    export function increment() { return ++count; }
    export function appendLine(line) { log.push(line); return log.length < 4; }
    export function runLocked(callback) { if (isLocked) throw new Error(); isLocked = true; callback(); isLocked = false; }
    export function createTicker() { let ticks = 0; return function () { ticks += 1; return ticks; }; }
    export class Meter { #level = 0; raise() { this.#level++; return this.#level; } }`,
  tests: `const tick = lib.createTicker(), meter = new lib.Meter();
    test('counts', () => assert.notEqual(lib.increment(), 0));
    test('counts again', () => assert.notEqual(lib.increment(), 0));
    test('appends', () => { assert.ok(lib.appendLine('a')); });
    test('locks', () => lib.runLocked(() => {}));
    test('ticks', () => { assert.notEqual(tick(), 0); assert.notEqual(meter.raise(), 0); });`,
  supportsBrowser: true,
  expected: [
    ['increment', '--count', 'Survived'],
    ['createTicker', 'ticks -= 1', 'Survived'],
    ['Meter', 'this.#level--', 'Survived'],
    ['appendLine', 'log.length <= 4', 'Survived'],
  ],
};

exports.precedingTest = {
  title: 'runs a test that covers no mutant if a later test depends on its state',
  name: 'order',
  source: `export const items = [];
    export function add(item) { items.push(item); }`,
  tests: `test('prepares the list', () => { lib.items.push(1); });
    test('extends the list', () => { lib.add(2); assert.ok(lib.items.length > 0); });`,
  expected: [['add', ';', 'Survived']],
};

exports.globals = {
  title: 'restores globals, prototypes, environment variables and replaced built-ins',
  name: 'globals',
  source: `import fs from 'node:fs';
    export function install() { globalThis.installed ??= []; globalThis.installed.push(1); }
    export function extend() { Array.prototype.lastOne = function () { return this[this.length - 1]; }; }
    export function configure() { process.env.LIB_MODE = 'on'; }
    export function withoutReadFile(callback) { const { readFileSync } = fs; fs.readFileSync = null; callback(); fs.readFileSync = readFileSync; }
    export function double(n) { return n * 2; }
    export function getLabel() { return 'unchecked'; }`,
  tests: `import fs from 'node:fs';
    test('global', () => { lib.install(); assert.ok(globalThis.installed.length > 0); });
    test('prototype', () => { lib.extend(); assert.equal([1, 2].lastOne(), 2); });
    test('environment', () => { lib.configure(); assert.ok('LIB_MODE' in process.env); });
    test('built-in', () => { lib.withoutReadFile(() => assert.equal(lib.double(2), 4)); });
    test('reads a file', () => { lib.getLabel(); assert.ok(fs.readFileSync('package.json')); });`,
  expected: [
    ['install', '{}', 'Killed'],
    ['extend', '{}', 'Killed'],
    ['configure', '{}', 'Killed'],
    ['getLabel', '""', 'Survived'],
  ],
};

exports.leakedTimers = {
  title: 'clears the timers that a mutant leaves running',
  name: 'timers',
  source: `export const counter = { ticks: 0 };
    export function tickOnce() { return new Promise((resolve) => { const timer = setInterval(() => {
      clearInterval(timer);
      counter.ticks++;
      resolve(); }, 1); }); }
    export function getLabel() { return 'unchecked'; }`,
  tests: `test('starts a timer', () => lib.tickOnce());
    test('has ticked once', async () => { lib.getLabel(); await new Promise((resolve) => setTimeout(resolve, 15)); assert.equal(lib.counter.ticks, 1); });`,
  mutate: ['clearInterval(timer);', 'counter.ticks++', "'unchecked'"],
  supportsBrowser: true,
  expected: [['getLabel', '""', 'Survived']],
};
