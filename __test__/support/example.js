// A Mocha project with seven mutants, for tests that do not depend on the runner.
const { createProject } = require('./project.js');

const EXAMPLE_FILES = {
  'package.json': { scripts: { test: 'mocha' } },
  'src/math.js':
    'exports.add = function (a, b) { return a + b; };\nexports.isAdult = function (age) { return age >= 18; };\n',
  'test/math.js': `const assert = require('node:assert'), math = require('../src/math');
    it('adds', () => assert.equal(math.add(2, 3), 5));
    it('is adult', () => assert.ok(math.isAdult(30)));`,
};

/** The result of `formatStatuses` for a complete run. */
const EXAMPLE_STATUSES = [
  '0 {} Killed',
  '1 a - b Killed',
  '2 {} Killed',
  '3 true Survived',
  '4 false Killed',
  '5 age > 18 Survived',
  '6 age < 18 Killed',
];

/** `files` add to or replace `EXAMPLE_FILES`. `prefix` starts the name of the directory. */
const createExample = (files = {}, prefix = undefined) =>
  createProject({ ...EXAMPLE_FILES, ...files }, 'newest', prefix);

/** Returns a test file with one test, named `more`, whose `body` can use `assert` and `math`. */
const createExampleTest = (body) =>
  `const assert = require('assert'), math = require('../src/math'); it('more', () => { ${body} });`;

const formatStatuses = (mutants) => mutants.map(({ id, replacement, status }) => `${id} ${replacement} ${status}`);

module.exports = { EXAMPLE_FILES, EXAMPLE_STATUSES, createExample, createExampleTest, formatStatuses };
