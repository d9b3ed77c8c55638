// Behaviors of isolation levels, load failures and mutant switches. See support/behaviors.js for the format.
const assert = require('node:assert/strict');

exports.isolationLevels = {
  title: 'kills mutants hot, verifies Survived on reload, and does not run uncovered mutants',
  name: 'levels',
  source: `export function add(a, b) { return a + b; }
    export function isAdult(age) { return age >= 18; }
    export function unused() { return true; }
    export const RETRY = true;`,
  tests: `test('adds', () => assert.equal(lib.add(2, 3), 5));
    test('adult', () => assert.ok(lib.isAdult(30) && lib.RETRY));`,
  supportsBrowser: true,
  expected: [
    ['add', 'a - b', 'Killed', 'hot'],
    ['isAdult', 'age > 18', 'Survived', 'reload'],
    ['unused', 'false', 'NoCoverage'],
    ['RETRY', 'false', 'Killed', 'reload'],
  ],
};

exports.loadFailures = {
  title: 'counts an error during loading or in a hook as a kill, with no effect on later mutants',
  name: 'loading',
  source: `export const limits = JSON.parse('{"max":3}');
    export function connect(url) { if (url === undefined) throw new Error('no url'); return 1; }
    export function createRouter() { return { routes: ['/'], label: 'unchecked' }; }`,
  tests: `const router = lib.createRouter();
    beforeAll(() => { lib.connect('db'); });
    test('routes', () => assert.equal(router.routes.length, lib.createRouter().routes.length));
    test('root', () => assert.equal(router.routes[0], '/'));`,
  mutate: [`'{"max":3}'`, "url === undefined) throw new Error('no url')", "routes: ['/'], label: 'unchecked'"],
  supportsBrowser: true,
  expected: [
    ['limits', '""', 'Killed'],
    ['connect', 'true', 'Killed'],
    ['createRouter', '[]', 'Killed'],
  ],
  check({ findMutant, report }) {
    const testIds = Object.values(report.testFiles).flatMap((file) => file.tests.map((test) => test.id));
    assert.ok(testIds.includes(findMutant('connect', 'true').killedBy[0]));
    assert.match(findMutant('limits', '""').statusReason, /JSON/);
  },
};

exports.switches = {
  title: 'preserves short circuits, assignment targets, function names, `this` and line numbers',
  name: 'switches',
  source: `export const parse = () => 1;
    export function getFirstTag(user) { return user?.tags[0]; }
    export function markRows(seen, key, rows) { seen[key.trim()] = 1; rows.filter((row) => row.ok)[0].done = true; }
    export function callMethod(o) { return [o?.get(), (o.get)(), o.get\`x\`]; }
    export function getStack(a) { return a && (
      // A mutant switch must not move the next line.
      new Error().stack); }
    export function readHoisted(a) { if (a) { var hoisted = 1; } return hoisted; }`,
  tests: `test('name', () => assert.equal(lib.parse.name, 'parse'));
    test('chain', () => assert.equal(lib.getFirstTag(undefined), undefined));
    test('target', () => { const seen = {}, rows = [{}, { ok: 1 }]; lib.markRows(seen, ' k', rows); assert.ok(seen.k && rows[1].done); });
    test('this', () => assert.equal(lib.callMethod({ n: 2, get() { return this.n; } }).join(), '2,2,2'));
    test('line', () => assert.match(lib.getStack(1), /switches.js\\S*:7:/));
    test('var', () => assert.equal(lib.readHoisted(0), undefined));`,
  expected: [
    ['getFirstTag', 'user.tags', 'Killed'],
    ['markRows', 'key', 'Killed'],
    ['parse', '() => undefined', 'Survived'],
  ],
};
