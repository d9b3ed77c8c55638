// Input as people type it: config files, repeated flags, unusual names, large expressions and a full disk.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { EXAMPLE_FILES, createExample } = require('../support/example.js');
const { CLI_PATH, assertRunFails, runHotmut, runToReport, startProcess } = require('../support/project.js');

const runInShell = (cwd, script) =>
  startProcess('sh', ['-c', script.replace('hotmut', '"$0" "$1"'), process.execPath, CLI_PATH], { cwd }).exited;

describe('input', { concurrency: 2 }, () => {
  const declaration = "const config: { mutate: string[] } = { mutate: ['src/math.js:1'] };";
  for (const [name, type, content] of [
    ['hotmut.config.ts', 'commonjs', `${declaration} export default config;`],
    ['stryker.conf.mts', undefined, `${declaration} export default config;`],
    ['stryker.config.cts', 'module', `${declaration} module.exports = config;`],
    ['hotmut.config.JSON', undefined, '// Why\n{ "mutate": ["src/math.js:1",], }'],
  ]) {
    test(`reads ${name}`, async () => {
      const { output } = await runHotmut(createExample({ [name]: content, 'package.json': { type } }), ['list']);
      assert.match(output, /^0\t.*\n1\t.*a - b\n$/);
    });
  }

  test('takes a literal path with a range, and executes no file of an expanded glob', async () => {
    const directory = createExample({
      'app/(shop)/[id].tsx': 'a = true;\nb = true;',
      'app/(shop)/i.tsx': 'c = true;',
      'src/settings.js': "console.log('executed'); module.exports = {};",
    });
    const { output } = await runHotmut(directory, ['list', '-m', 'app/(shop)/[id].tsx:2-2']);
    assert.equal(output, '0\tapp/(shop)/[id].tsx:2:5\tBooleanLiteral\tfalse\n');
    const expanded = await runInShell(directory, 'hotmut list -m src/*.js');
    assert.match(expanded.output, /^Error: src\/settings.js .*Quote a glob.*\n$/);
  });

  test('tests a list of mutants in several files', async () => {
    const directory = createExample({ 'src/on.js': 'exports.on = true;' });
    const { output } = await runHotmut(directory, ['-c', '1', '--mutant', '1', '--mutant', 'src/on.js:1,1']);
    assert.deepEqual(output.match(/^Mutant \d+: \w+$/gm), ['Mutant 1: Killed', 'Mutant 7: NoCoverage']);
    await assertRunFails(directory, ['--mutant', '1,99'], /no mutant 99/);
  });

  test('prints a test name on one line', async () => {
    const tests = EXAMPLE_FILES['test/math.js'].replace('is adult', 'is\\n::error::adult');
    const { output } = await runToReport(createExample({ 'test/math.js': tests }), ['--reporters', 'clear-text']);
    assert.match(output, /is\\n::error::adult/);
    assert.doesNotMatch(output, /^\s*::/m);
  });

  test('fails if a write to standard output fails or is partial', { skip: !fs.existsSync('/dev/full') }, async () => {
    for (const script of ['hotmut list --json >/dev/full', 'ulimit -f 1; hotmut list --json >list.json']) {
      const { code, output } = await runInShell(createExample(), script);
      assert.match(output, /^Error: Cannot write to standard output \((ENOSPC|EFBIG).*\n$/);
      assert.equal(code, 1);
    }
  });

  test('keeps the text of a function with a long chain executable', async () => {
    const directory = createExample({
      'src/math.js': `exports.sum = (a) => a${' + a'.repeat(39)};`,
      'test/math.js': "it('sums', () => require('assert').equal(eval(`${require('../src/math').sum}`)(1), 40));",
    });
    const { output, statuses } = await runToReport(directory);
    assert.doesNotMatch(output, /Warning/);
    assert.deepEqual(statuses, Array(40).fill('Killed'));
  });

  test('gives each mutant of a long chain the verdict of its source edit', async () => {
    const createChain = (length, operator, getOperand) =>
      Array.from({ length }, (_, i) => getOperand(i)).join(operator);
    const chains = {
      sum: createChain(1100, ' + ', (index) => (index % 40 === 7 ? '0' : 'a')),
      all: createChain(70, ' && ', (index) => `log(${index % 3 === 0 ? index : ''})`),
      any: createChain(70, ' || ', (index) => `log(${index}) > 40`),
    };
    const createSource = (chain) =>
      `(a) => { const calls = []; const log = (n = 1) => (n > 1 && calls.push(n), n + 1);\nreturn [${chain}, calls]; }`;
    const evaluate = (source) => JSON.stringify(new Function(`return ${source}`)()(2));
    const files = { 'test/math.js': "const assert = require('assert');" };
    for (const [name, chain] of Object.entries(chains)) {
      files[`src/${name}.js`] = `module.exports = ${createSource(chain)}`;
      const actual = `JSON.stringify(require('../src/${name}')(2))`;
      files['test/math.js'] += `it('${name}', () => assert.equal(${actual}, '${evaluate(createSource(chain))}'));`;
    }
    const patterns = Object.keys(chains).map((name) => `src/${name}.js:2`);
    const { mutants } = await runToReport(createExample(files), ['-m', patterns.join(), '--timeoutMS', '60000']);
    assert.ok(mutants.length > 1500 && mutants.every(({ lane }) => lane !== 'edit'));
    for (const { file, line, location, replacement, status } of mutants) {
      const edited = `${line.slice(0, location.start.column - 1)}(${replacement})${line.slice(location.end.column - 1)}`;
      const source = files[file].slice('module.exports = '.length);
      const isDetected = evaluate(source.replace(line, edited)) !== evaluate(source);
      assert.equal(status !== 'Survived' && status !== 'NoCoverage', isDetected, `${file} ${JSON.stringify(location)}`);
    }
  });
});
