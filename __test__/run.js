// Installs the runners that the tests use, then runs the given test files or all of them. Other arguments, such as
// `--test-name-pattern`, are passed to each test process.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { run } = require('node:test');
const { spec } = require('node:test/reporters');

require('./install.js');

/** In descending order of duration. Starting these first keeps every core busy until the end. */
const SLOWEST_FILES = [
  'behaviors/in-memory.test.js',
  'adapters/browser.test.js',
  'incremental/inputs.test.js',
  'behaviors/side-effects.test.js',
  'engine/reliability.test.js',
  'sandbox/sandbox.test.js',
  'package.test.js',
  'behaviors/safeguards.test.js',
  'sandbox/containment.test.js',
  'incremental/reuse.test.js',
  'adapters/frameworks.test.js',
  'interfaces/server.test.js',
  'adapters/jest.test.js',
];

function listTestFiles() {
  // `units.test.js` runs the files in `units/`.
  const files = fs.globSync(['*.test.js', '!(large|runners|units)/**/*.test.js'], { cwd: __dirname });
  return [...new Set([...SLOWEST_FILES, ...files.toSorted()])].map((file) => path.join(__dirname, file));
}

const { files = listTestFiles(), execArgv = [] } = Object.groupBy(process.argv.slice(2), (argument) =>
  argument.endsWith('.test.js') ? 'files' : 'execArgv',
);
// Many tests wait for a timer or a time limit, so one file for each core would leave cores idle.
run({ files, execArgv, concurrency: os.availableParallelism() + 1 })
  .on('test:summary', ({ success }) => (process.exitCode ||= success ? 0 : 1))
  .compose(spec)
  .pipe(process.stdout);
