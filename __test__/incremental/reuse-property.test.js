// Seeded, random edits to a project with shared state: after each, the incremental report equals that of a full run.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { assertEqualsFullRun, runIncremental } = require('../support/incremental.js');
const { createProject, writeFiles } = require('../support/project.js');
const { EXTRA_SEEDS, createRandom } = require('../support/random.js');
const { RUNNERS } = require('../support/runners.js');

const FUNCTION_COUNT = 4;

/** Returns a project as data, and a function that edits it and returns the name of the edit. */
function createModel(seed) {
  const { nextInteger, choose } = createRandom(seed);
  const createOperand = (index) =>
    choose('n', '2', 'LIMIT', 'offset', ...(index > 0 ? [`f${nextInteger(index)}(n)`] : []));
  const createOperation = (index) => `${createOperand(index)} ${choose('+', '-', '*')} ${createOperand(index)}`;
  const createBody = (index) =>
    choose(
      () => `return ${createOperation(index)};`,
      () =>
        `if (n ${choose('<', '>=')} ${createOperand(index)}) return ${createOperand(index)};\n return ${createOperation(index)};`,
      () => `return n > 3 ? ${createOperand(index)} : ${createOperand(index)};`,
      () => `stack.push(n);\n const result = ${createOperation(index)};\n stack.pop();\n return result;`,
      () => 'total += n;\n return total;',
      () => 'return stack.length;',
    )();
  let testCount = 0;
  const createTest = () => ({
    name: `t${testCount++}`,
    functionIndex: nextInteger(FUNCTION_COUNT),
    input: choose('0', '2', '5', 'fixture()', 'variable()'),
    check: choose('exactly', 'roughly', 'loosely'),
  });
  const state = {
    bodies: Array.from({ length: FUNCTION_COUNT }, (_, index) => createBody(index)),
    files: { a: [createTest(), createTest()], b: [createTest(), createTest()] },
    limit: '1 + 2',
    offset: 1,
    fixture: 3,
    variable: 1,
    divisor: 3,
    setupFile: '',
    name: 'lib',
    comment: '',
  };
  const chooseFile = () => state.files[choose(...Object.keys(state.files))];
  const editFunction = (index = nextInteger(FUNCTION_COUNT)) => (state.bodies[index] = createBody(index));
  const addTest = (file = chooseFile()) => file.splice(nextInteger(file.length + 1), 0, createTest());
  const edits = {
    editFunction,
    editAnotherFunction: editFunction,
    addTest,
    addAnotherTest: addTest,
    removeTest: (file = chooseFile()) => file.length > 1 && file.splice(nextInteger(file.length), 1),
    changeTest: (target = choose(...chooseFile())) => Object.assign(target, createTest(), { name: target.name }),
    reorderTests: () => chooseFile().reverse(),
    addOrRemoveFile: () => (state.files.c ? delete state.files.c : (state.files.c = [createTest()])),
    constant: () => (state.limit = `${nextInteger(4)} + 2`),
    otherModule: () => (state.offset = nextInteger(4)),
    fixture: () => (state.fixture = nextInteger(7)),
    variable: () => (state.variable = nextInteger(7)),
    helper: () => (state.divisor = 2 + nextInteger(4)),
    config: () => (state.setupFile = state.setupFile ? '' : 'loose'),
    rename: () => (state.name = state.name === 'lib' ? 'moved' : 'lib'),
    comment: () => (state.comment += '// More.\n'),
  };
  return { state, editAtRandom: (name = choose(...Object.keys(edits))) => (edits[name](), name) };
}

/** Returns the files of `state`, with assertions that the current source satisfies. */
function renderFiles(state, runner) {
  const functions = state.bodies.map(
    (body, index) => `function f${index}(n) {\n ${body}\n}\nexports.f${index} = f${index};`,
  );
  const source = `${state.comment}const offset = require('../offset');\nconst LIMIT = ${state.limit};\nlet total = 0;\nconst stack = new Array;\n${functions.join('\n')}`;
  const loadSource = (exports = {}) => (
    new Function('exports', 'require', source)(exports, () => state.offset),
    exports
  );
  const projections = { exactly: 'x', roughly: `Math.floor(x / ${state.divisor})`, loosely: 'typeof x' };
  const config =
    state.setupFile &&
    { mocha: { mocha: { require: './loose.js' } }, jest: { jest: { setupFiles: ['./loose.js'] } } }[runner];
  const files = {
    'package.json': { scripts: { test: RUNNERS[runner].script }, ...config },
    [`src/${state.name}.js`]: source,
    'offset.js': `module.exports = ${state.offset};`,
    'loose.js': 'globalThis.isLoose = true;',
    'fixture.txt': String(state.fixture),
    'helper.js': `${Object.entries(projections)
      .map(([name, projection]) => `exports.${name} = (x) => ${projection};`)
      .join('\n')}
      exports.fixture = () => +require('fs').readFileSync('fixture.txt', 'utf8'); exports.variable = () => +process.env.INPUT;
      exports.equal = (a, b) => globalThis.isLoose && a > b || require('assert').equal(a, b);`,
  };
  let lib = loadSource();
  for (const [name, tests] of Object.entries(state.files)) {
    if (runner !== 'mocha') lib = loadSource();
    const lines = tests.map(({ name: title, functionIndex, input, check }) => {
      const value = lib[`f${functionIndex}`](
        { 'fixture()': state.fixture, 'variable()': state.variable }[input] ?? Number(input),
      );
      const expected = JSON.stringify(new Function('x', `return ${projections[check]}`)(value));
      return `it('${title}.', () => { helper.equal(helper.${check}(lib.f${functionIndex}(${input.includes('(') ? 'helper.' : ''}${input})), ${expected}); });`;
    });
    const header = runner === 'node' ? "const { it } = require('node:test');" : '';
    files[`test/${name}.test.js`] =
      `${header} const lib = require('../src/${state.name}'), helper = require('../helper');\n${lines.join('\n')}`;
  }
  return files;
}

/** Each entry is [runner, seed, number of steps]. A step makes two edits, because its two runs dominate the cost. */
const CASES = [
  ['mocha', 1, 2],
  ['node', 3, 2],
  ...EXTRA_SEEDS.map((seed) => [['mocha', 'node', 'jest'][seed % 3], seed, 6]),
];

describe('random edits', { concurrency: 2 }, () => {
  for (const [runner, seed, stepCount] of CASES) {
    test(`give the report of a full run (${runner}, seed ${seed})`, async () => {
      const { state, editAtRandom } = createModel(seed);
      const directory = createProject(renderFiles(state, runner));
      const getEnv = () => ({ INPUT: String(state.variable) });
      await runIncremental(directory, [], getEnv());
      const editNames = [];
      let reusedCount = 0;
      for (let step = 0; step < stepCount; step++) {
        editNames.push(editAtRandom(), editAtRandom());
        for (const name of ['src', 'test']) fs.rmSync(path.join(directory, name), { recursive: true });
        writeFiles(directory, renderFiles(state, runner));
        const { testedCount, mutants } = await assertEqualsFullRun(
          directory,
          getEnv(),
          `after ${editNames.join(', ')}`,
        );
        reusedCount += mutants.length - testedCount;
      }
      assert.ok(reusedCount > 0, 'no verdict was reused');
    });
  }
});
