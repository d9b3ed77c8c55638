// Suites of many files in one process: which files a run can skip, and which tests do not prevent hot runs.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { createExternalPath, createProject, readFile, runToSummary } = require('../support/project.js');

const TEST_HEADER = "const assert = require('node:assert'), lib = require('../src/lib.js');";
const SLOW_TEST = "it('is slow', () => { for (const end = Date.now() + 150; Date.now() < end; ); });";

/**
 * Runs a Mocha project with one test file for each entry of `tests`. Asserts that the audit has corrected nothing,
 * because a correction would hide a wrong verdict.
 */
async function runSuite(source, tests, { files, ...options } = {}) {
  const testFiles = Object.entries(tests).map(([name, text]) => [
    `test/${name}.js`,
    `${TEST_HEADER}\ndescribe('', () => { ${text} });`,
  ]);
  const directory = createProject({
    'package.json': { scripts: { test: 'mocha --exit' } },
    'src/lib.js': source,
    ...Object.fromEntries(testFiles),
    ...files,
  });
  const result = await runToSummary(directory, { ...options });
  assert.equal(result.summary.audit.corrected, 0);
  return result;
}

const WITHOUT_BLOCKS = { mutator: { excludedMutations: ['BlockStatement'] } };

describe('a verification', { concurrency: 2 }, () => {
  // A test file stores the result of a mutated function, and a later file that does not cover the mutant reads it.
  // Each entry is [the writing test, the expression that reads, the reading file's imports].
  const CHANNELS = {
    variable: ["it('', () => lib.setValue(VALUE));", 'lib.getValue()'],
    global: ["it('', () => { globalThis.leaked = VALUE; });", 'globalThis.leaked'],
    hook: [
      "describe('', () => { let own; it('', () => { own = VALUE; }); after(() => { process.env.LEAKED = own; }); });",
      'process.env.LEAKED',
    ],
    fixture: [
      "const data = require('../data.json'); it('', () => { data.leaked = VALUE; });",
      'data.leaked',
      "const data = require('../data.json');",
    ],
    closure: ["let own; lib.readers.push(() => own); it('', () => { own = VALUE; });", 'lib.readers[0]()'],
    weakMap: ["it('', () => { lib.weak.set(lib.key, VALUE); });", 'lib.weak.get(lib.key)'],
    context: ["it('', function () { this.shared.leaked = VALUE; });", 'this.shared.leaked'],
    file: [
      "it('', () => require('fs').writeFileSync(require('os').tmpdir() + '/leaked', VALUE));",
      "require('fs').readFileSync(require('os').tmpdir() + '/leaked', 'utf8')",
    ],
  };
  const SHARED_STATE = `let stored; exports.setValue = (value) => { stored = value; }; exports.getValue = () => stored;
    Object.assign(exports, { readers: [], weak: new WeakMap(), key: {} });`;

  test('runs the later files if state can leak to them', async () => {
    const channels = Object.entries(CHANNELS);
    const functions = channels.map(([name]) => `exports.${name} = function () { return 'value'; };`);
    const tests = channels.flatMap(([name, [writingTest, readExpression, imports = '']]) => [
      [`b-${name}`, writingTest.replace('VALUE', `lib.${name}()`)],
      [`c-${name}`, `${imports} it('', function () { assert.equal(${readExpression}, 'value'); });`],
    ]);
    const { statuses } = await runSuite(
      [SHARED_STATE, ...functions].join('\n'),
      { a: "it('', () => {});", 'a-slow': SLOW_TEST, ...Object.fromEntries(tests) },
      {
        files: { 'data.json': {}, 'test/0.js': 'before(function () { this.shared = {}; });' },
        mutate: ['src/lib.js:3-99'],
        ...WITHOUT_BLOCKS,
      },
    );
    assert.deepEqual(
      statuses,
      channels.flatMap(() => ['Ignored', 'Killed']),
    );
  });

  test('skips the other files if a file leaves only private state, unless the mutant leaks more', async () => {
    const source = `exports.getLabel = function () { return 'unchecked'; };
      exports.isClean = function () { return true; };
      exports.shouldCancel = function () { return true; };
      exports.state = new Object; exports.update = function (shouldLeak) { if (shouldLeak) exports.state.leaked = 1; };`;
    const tests = {
      a: SLOW_TEST,
      b: "const labels = []; it('', () => { labels.push(lib.getLabel()); }); it('', () => assert.equal(labels.length, 1));",
      c: "it('', () => { if (!lib.isClean()) globalThis.leaked = 1; lib.update(false); });",
      d: "it('', () => { const timer = setTimeout(assert.fail, 20); if (lib.shouldCancel()) clearTimeout(timer); });",
      e: "it('', (done) => { assert.ok(!globalThis.leaked && !lib.state.leaked); setTimeout(done, 60); });",
    };
    const { findMutant, getStatus } = await runSuite(source, tests, WITHOUT_BLOCKS);
    const { status, testsCompleted } = findMutant('getLabel', '""');
    assert.deepEqual([status, testsCompleted], ['Survived', 2]);
    assert.equal(getStatus('isClean', 'false'), 'Killed');
    assert.equal(getStatus('shouldCancel', 'false'), 'Killed');
    assert.equal(getStatus('shouldLeak', 'true'), 'Killed');
  });
});

describe('kills', { concurrency: 2 }, () => {
  /** Dependencies of more than one file stay loaded during a reload. */
  const DEPENDENCIES = {
    'node_modules/single-use/index.js': "module.exports = require('./once.js');",
    'node_modules/single-use/once.js':
      "let isUsed; module.exports = () => { if (isUsed) throw new Error('twice'); isUsed = true; };",
    'node_modules/count/index.js': "module.exports = require('./count.js');",
    'node_modules/count/count.js': 'let count = 0; module.exports = () => ++count;',
  };
  // Each entry is [another test file, the isolation level that verifications then need].
  const OTHER_FILES = {
    'a test with random input': [
      "let n = 0; it('', () => { for (n = require('count')(); n > 0; n--) lib.add(1, 1); });",
      'reload',
    ],
    'a test that passes only once in a process': [
      "it('', () => { lib.add(1, 1); require('single-use')(); });",
      'fresh',
    ],
    'a test whose state cannot be restored': [
      `const state = new Proxy({ runs: 0 }, {}); ${SLOW_TEST} ${SLOW_TEST} it('', () => assert.equal(state.runs++, 0));`,
      'reload',
    ],
    'a file that loads only once in a process': ["require('single-use')(); it('', () => {});", 'fresh'],
  };
  for (const [title, [otherFile, isolationLevel]] of Object.entries(OTHER_FILES)) {
    test(`are found hot despite ${title}`, async () => {
      const source = `exports.add = function (a, b) { return a + b; };
        exports.getLabel = function () { return 'unchecked'; };`;
      const tests = {
        a: otherFile,
        b: "it('', () => assert.equal(lib.add(2, 3), 5)); it('', () => { lib.getLabel(); });",
      };
      const { getVerdict } = await runSuite(source, tests, { files: DEPENDENCIES, ...WITHOUT_BLOCKS });
      assert.equal(getVerdict('add', 'a - b'), 'Killed hot');
      assert.equal(getVerdict('getLabel', '""'), `Survived ${isolationLevel}`);
    });
  }

  test('are searched for first in the file that has killed an adjacent mutant', async () => {
    const { mutants } = await runSuite("exports.first = 'a';\nexports.second = 'b';", {
      a: "it('', () => {});",
      b: SLOW_TEST,
      c: "it('', () => assert.equal(lib.first + lib.second, 'ab'));",
    });
    assert.deepEqual(
      mutants.map(({ status, testsCompleted }) => `${status} after ${testsCompleted}`),
      ['Killed after 3', 'Killed after 1'],
    );
  });
});

describe('a compiler hook in require', { concurrency: 2 }, () => {
  test('runs once for each process, and a module that a test has written is still loaded again', async () => {
    const pidLog = createExternalPath();
    const files = {
      'node_modules/compiler/index.js': "require('./hook.js');",
      'node_modules/compiler/hook.js': `const load = require.extensions['.js'], fd = require('fs').openSync('${pidLog}', 'a');
        require.extensions['.js'] = (module, file) => { if (file.endsWith('lib.js')) require('fs').writeSync(fd, process.pid + ' '); load(module, file); };`,
      '.mocharc.json': { require: './hooks.js' },
      'hooks.js': "require('compiler');",
    };
    const generatingTest = `it('', () => { const file = __dirname + '/../generated.js';
      require('fs').writeFileSync(file, 'module.exports = ' + JSON.stringify(lib.name)); assert.equal(require(file), 'value'); });`;
    const { getVerdict } = await runSuite("exports.name = 'value';", { a: generatingTest }, { files });
    assert.equal(getVerdict('name', '""'), 'Killed reload');
    const pids = readFile(pidLog).trim().split(' ');
    assert.deepEqual(pids, [...new Set(pids)]);
  });

  /** The hook's `compiled` global represents the source maps that a compiler keeps in its process. */
  async function countCompilations(extraTests) {
    const compilationLog = createExternalPath();
    const functions = Array.from(
      { length: 12 },
      (_, index) => `exports.f${index} = function (n: number) { return n + ${index + 1}; };`,
    );
    const directory = createProject({
      'package.json': {
        scripts: { test: 'jasmine --random=false --require=./node_modules/compiler/index.js test/a.js' },
      },
      'node_modules/compiler/index.js': `const fs = require('fs'), fd = fs.openSync('${compilationLog}', 'a');
        globalThis.compiled = {};
        require.extensions['.ts'] = (module, file) => {
          fs.writeSync(fd, '.');
          Object.defineProperty(compiled, 'lib', { get: () => true, configurable: true });
          module._compile(fs.readFileSync(file, 'utf8').replaceAll(': number', ''), file);
        };`,
      'src/lib.ts': functions.join('\n'),
      'test/a.js': `const assert = require('node:assert'), lib = require('../src/lib.ts');
        it('calls all', () => Object.values(lib).forEach((call) => call(1)));
        it('checks one', () => assert.equal(lib.f0(1), 2)); ${extraTests}`,
    });
    const { summary } = await runToSummary(directory, { testRunner: 'jasmine', concurrency: 2, ...WITHOUT_BLOCKS });
    assert.deepEqual([summary.counts, summary.flakyTests], [{ Ignored: 12, Killed: 1, Survived: 11 }, []]);
    return readFile(compilationLog).length;
  }

  test('compiles a file once for all workers', async () => assert.equal(await countCompilations(''), 1));

  test("compiles a file again for a test that depends on the compiler's state", async () => {
    const sourceMapTest = "it('reads a source map', () => assert.ok(lib.f1(1) < 9 && compiled.lib));";
    assert.ok((await countCompilations(sourceMapTest)) > 1);
  });
});
