// The engine's safeguards overlap. Each project here gets a wrong verdict without the safeguard that its test names.
// The rules do not depend on the runner, so one runner is sufficient.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { checkBehaviors } = require('../support/behaviors.js');
const { runToSummary } = require('../support/project.js');
const { createFixtureProject } = require('../support/runners.js');

/** In the first line, its mutants make the tests run hot before the other mutants are tested. */
const LABEL_SOURCE = "export function getLabel() { return 'unchecked'; }";
/** Many mutants that survive, which keep other workers running the same test. */
const RANGE_SOURCE = "export function getLabel(n) { return n > 1 && n < 9 ? 'un' + 'checked' : 'no' + 'ne'; }";
/** A dependency of more than one file stays loaded during a reload, and keeps its state. */
const STORE_FILES = {
  'node_modules/large-store/index.js': "module.exports = require('./map.js');",
  'node_modules/large-store/map.js':
    'const map = new Map(); module.exports = { set: (key, value) => map.set(key, value), get: (key) => map.get(key) };',
};

/** Under node:test each file is a test group, so these share a run without affecting each other. */
const HOT_RUN_SAFEGUARDS = [
  {
    name: 'calibration',
    title: 'keeps a mutant out of hot runs if its hit count differs in a second run',
    source: `${LABEL_SOURCE}
      const logs = new WeakMap();
      export function getProduct(owner) { const log = logs.get(owner) ?? []; logs.set(owner, log); log.push(log.length + 1);
        let total = 1; for (const n of log) total *= n; return total; }`,
    tests: "const owner = {}; test('multiplies', () => { lib.getLabel(); assert.ok(lib.getProduct(owner) >= 1); });",
    mutate: [LABEL_SOURCE, 'total *= n'],
    expected: [['for (', 'total /= n', 'Survived']],
  },

  {
    name: 'control',
    title: 'does not count a failure that an earlier mutant has caused',
    source: `const locks = new WeakSet();
      export function runLocked(owner) { if (locks.has(owner)) throw new Error(); locks.add(owner);
        locks.delete(owner); }
      ${LABEL_SOURCE}`,
    tests: "const owner = {}; test('locks', () => { lib.getLabel(); lib.runLocked(owner); });",
    mutate: ['locks.delete(owner);', LABEL_SOURCE],
    expected: [['getLabel', '""', 'Survived']],
  },

  {
    name: 'order',
    title: 'does not count a failure that only occurs without the preceding test',
    source: `import store from 'large-store';
      function getKey(id) { return 'id:' + id; }
      export function put(id) { store.set(getKey(id), 1); }
      export function get(id) { return store.get(getKey(id)); }`,
    tests: "test('writes', () => { lib.put(1); }); test('reads', () => assert.ok(lib.get(1)));",
    files: STORE_FILES,
    mutate: ["{ return 'id:' + id; }"],
    expected: [['getKey(id) {', '""', 'Survived']],
  },
];

const SAFEGUARDS = {
  'file isolation': {
    title: "does not let another worker overwrite a mutant's file before the test reads it",
    source: `export function getValue() { return 'a'; }\n${RANGE_SOURCE}`,
    tests: `import fs from 'node:fs';
      test('stores', async () => { lib.getLabel(5); const value = lib.getValue(); fs.writeFileSync('shared.txt', String(value));
        await new Promise((resolve) => setTimeout(resolve, value === 'a' ? 20 : 300));
        if (value !== 'a' && fs.existsSync('shared.txt')) assert.equal(fs.readFileSync('shared.txt', 'utf8'), 'a'); });`,
    args: ['--concurrency', '4'],
    expected: [['getValue', '""', 'Killed']],
  },

  'port lock': {
    title: "does not let a mutant that starts no server connect to another worker's",
    source: `export function shouldServe() { return true; }\n${RANGE_SOURCE}`,
    tests: `import net from 'node:net';
      const isListening = () => new Promise((resolve) => net.connect(24101, '127.0.0.1').on('error', () => resolve(false)).on('connect', function () { this.destroy(); resolve(true); }));
      test('serves', async () => { lib.getLabel(5); const server = net.createServer().on('error', () => {});
        if (lib.shouldServe()) server.listen(24101, '127.0.0.1');
        await new Promise((resolve) => setTimeout(resolve, 30));
        try { assert.ok(await isListening()); } finally { server.close(); } });`,
    args: ['--concurrency', '4'],
    expected: [['shouldServe', 'false', 'Killed']],
  },

  'memory and time limits': {
    title: 'stops unbounded allocation outside the heap, and a regular expression that backtracks indefinitely',
    source: `export function allocate(buffers, n) { while (buffers.length < n) buffers.push(Buffer.alloc(1e7, n--)); }
      export function isStrict() { return false; }`,
    tests: `test('allocates', () => lib.allocate([], 2));
      test('matches', () => assert.ok(!(lib.isStrict() && /^(a+)+$/.test('a'.repeat(60) + '!'))));`,
    mutate: ['n--', 'false'],
    args: ['--timeoutMS', '700'],
    expected: [
      ['allocate', 'n++', 'Timeout'],
      ['isStrict', 'true', 'Timeout'],
    ],
  },
};

describe('safeguards', { concurrency: 2 }, () => {
  test('hot runs', (context) => checkBehaviors(context, HOT_RUN_SAFEGUARDS, 'node'));

  for (const [name, behavior] of Object.entries(SAFEGUARDS))
    test(name, (context) => checkBehaviors(context, [behavior], 'mocha', { args: behavior.args }));

  // Vitest's main process owns its workers, so they are monitored and killed differently.
  test('memory and time limits under Vitest', (context) => {
    const behavior = SAFEGUARDS['memory and time limits'];
    return checkBehaviors(context, [behavior], 'vitest', { args: behavior.args });
  });
});

describe('the audit', { concurrency: 2 }, () => {
  /**
   * Runs one mutant for each of `lines`, all of which survive a reload. `stored` mutants survive only because the
   * dependency has kept the unmutated run's entry, and `unchecked` mutants really survive.
   */
  async function runAudit(lines, options) {
    const formatLine = (kind, index) =>
      `export function ${kind}${index}() { ${kind === 'stored' ? `store.set(${index}, 1);` : 'String(1);'} }`;
    const formatCall = (kind, index) =>
      `lib.${kind}${index}(); ${kind === 'stored' ? `assert.ok(store.get(${index}));` : ''}`;
    const fixture = {
      source: `import store from 'large-store';\n${lines.map(formatLine).join('\n')}
        export function getOne() { return 1; }`,
      tests: `import store from 'large-store';
        test('stores', () => { ${lines.map(formatCall).join(' ')} });
        test('kills', () => assert.equal(lib.getOne(), 1));`,
      files: STORE_FILES,
    };
    const allOptions = { mutator: { excludedMutations: ['CallExpression'] }, ...options };
    const result = await runToSummary(createFixtureProject(fixture, 'mocha'), allOptions);
    return { ...result, statuses: result.statuses.filter((status) => status !== 'Ignored') };
  }

  // The default sample is the median Survived mutant.
  test('corrects every wrong verdict of a test group if its sample is wrong, and changes no correct one', async () => {
    const { statuses, summary, getVerdict } = await runAudit([
      'stored',
      'unchecked',
      'stored',
      'unchecked',
      'unchecked',
    ]);
    assert.deepEqual(statuses, ['Killed', 'Survived', 'Killed', 'Survived', 'Survived', 'Killed']);
    assert.equal(getVerdict('stored0', '{}'), 'Killed fresh');
    // Each correction raises the isolation level by one, and the measured cost of a reload selects the first level.
    assert.ok([1, 2].includes(summary.audit.corrected), `corrected is ${summary.audit.corrected}`);
  });

  test('with "all", reports a wrong verdict that the default sample misses', async () => {
    const { statuses, summary, exitCode } = await runAudit(['stored', 'unchecked', 'unchecked'], { audit: 'all' });
    assert.deepEqual(statuses, ['Survived', 'Survived', 'Survived', 'Killed']);
    const { corrected, edited, disagreements } = summary.audit;
    assert.deepEqual([corrected, edited, disagreements.length, exitCode], [0, 4, 1, 1]);
    assert.match(disagreements[0], /src\/lib\.js:2:/);
  });
});
