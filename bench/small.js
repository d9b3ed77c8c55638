// Usage: node bench/small.js
// Measures the fixed costs: --version, --help, and a project of ten mutants against its plain test run.
const { CLI_PATH } = require('../__test__/support/project.js');
const { createFixtureProject } = require('../__test__/support/runners.js');
const { measureMedian, measureNode, runCold } = require('./measure.js');

const TEN_MUTANTS = {
  source: `export function add(a, b) { return a + b; }
    export function isAdult(age) { return age >= 18; }
    export function greet(name) { return 'Hello, ' + name.trim(); }`,
  tests: `test('adds', () => assert.equal(lib.add(2, 3), 5));
    test('judges', () => assert.ok(lib.isAdult(30) && !lib.isAdult(3)));
    test('greets', () => assert.equal(lib.greet(' you'), 'Hello, you'));`,
};
const PLAIN_COMMANDS = {
  vitest: ['node_modules/.bin/vitest', 'run'],
  jest: ['node_modules/.bin/jest', '--no-cache'],
  mocha: ['node_modules/.bin/mocha'],
  jasmine: ['node_modules/.bin/jasmine', 'test/lib.test.js'],
  node: ['--test'],
};

async function main() {
  const nodeStartTime = await measureMedian(() => measureNode(['-e', '0']));
  console.log(`| Job | Time | Compared with | Limit |\n|---|---|---|---|`);
  const printRow = (name, time, referenceTime, limit) =>
    console.log(`| ${name} | ${time.toFixed(2)} s | ${referenceTime.toFixed(2)} s | ${limit.toFixed(2)} s |`);
  for (const flag of ['--version', '--help'])
    printRow(`\`${flag}\``, await measureMedian(() => measureNode([CLI_PATH, flag])), nodeStartTime, 2 * nodeStartTime);
  for (const [name, args] of Object.entries(PLAIN_COMMANDS)) {
    const cwd = createFixtureProject(TEN_MUTANTS, name);
    const plain = await measureMedian(() => measureNode(args, cwd));
    printRow(`Ten mutants, ${name}`, await measureMedian(() => runCold(cwd, CLI_PATH)), plain, 3 * plain + 0.3);
  }
}

main();
