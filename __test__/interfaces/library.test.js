// The library's exports, types and JSON Schema.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const Ajv = require('ajv');
const hotmut = require('../..');
const { MANUAL, renderManual } = require('../../scripts/options.js');
const { EXAMPLE_STATUSES, createExample, formatStatuses } = require('../support/example.js');
const { ROOT, createDirectory, listMutants, runToSummary, startProcess, writeFiles } = require('../support/project.js');

test('run emits events and returns a result, without blocking the event loop or setting the exit code', async () => {
  const events = [];
  let tickCount = 0;
  const timer = setInterval(() => tickCount++, 5);
  const { report, summary, exitCode } = await hotmut.run({
    cwd: createExample(),
    reporters: [],
    thresholds: { break: 90 },
    onEvent: (event) => events.push(event),
  });
  clearInterval(timer);
  assert.deepEqual(formatStatuses(listMutants(report)), EXAMPLE_STATUSES);
  assert.deepEqual([summary.counts, exitCode, process.exitCode], [{ Killed: 5, Survived: 2 }, 1, undefined]);
  assert.deepEqual(
    events.find((event) => event.type === 'plan'),
    { type: 'plan', total: 7 },
  );
  assert.deepEqual(
    events.filter((event) => event.type === 'mutant').map((event) => event.progress.tested),
    [1, 2, 3, 4, 5, 6, 7],
  );
  assert.ok(tickCount > 3);
});

test('run reports a file that does not parse, tests the others, and marks the score as incomplete', async () => {
  const cwd = createExample({ 'src/bad.js': '\nlet a = ;' });
  const { report, summary, exitCode, output } = await runToSummary(cwd);
  assert.deepEqual(formatStatuses(listMutants(report)), EXAMPLE_STATUSES);
  assert.deepEqual([summary.unparsedFiles, exitCode], [['src/bad.js'], 1]);
  assert.match(output, /src\/bad.js:2:9[^]*let a = ;[^]*score is incomplete/);
  const stored = (await hotmut.report({ cwd, sections: ['trend'] })).summary;
  assert.deepEqual([stored.unparsedFiles, stored.sections.trend], [['src/bad.js'], []]);
  await assert.rejects(hotmut.instrument([{ name: 'a.js', content: 'let a = ;' }]), /Cannot parse a.js:1:9/);
});

test('run rejects on an abort, a listener that throws and an invalid option', async () => {
  const controller = new AbortController();
  const abortAtPlan = (event) => event.type === 'plan' && controller.abort(new Error('aborted by the test'));
  await assert.rejects(
    hotmut.run({ cwd: createExample(), signal: controller.signal, onEvent: abortAtPlan }),
    /aborted by the test/,
  );
  await assert.rejects(hotmut.run({ cwd: createExample(), onEvent: () => assert.fail('listener') }), /listener/);
  await assert.rejects(hotmut.run({ cwd: createExample(), concurrency: 0 }), /concurrency/);
});

test("the class Stryker returns StrykerJS's results and sets the exit code", async () => {
  const script = `import { Stryker } from ${JSON.stringify(path.join(ROOT, 'dist/index.js'))};
    const results = await new Stryker({ configFile: 'my.json', reporters: [], logLevel: 'off' }).runMutationTest();
    console.log(JSON.stringify(results));`;
  const cwd = createExample({ 'run.mjs': script, 'my.json': { thresholds: { break: 90 } } });
  const { code, output } = await startProcess(process.execPath, ['run.mjs'], { cwd }).exited;
  const results = JSON.parse(output);
  const { fileName, location, coveredBy, killedBy } = results[1];
  assert.deepEqual([code, formatStatuses(results)], [1, EXAMPLE_STATUSES]);
  assert.deepEqual(
    [fileName, location.start, coveredBy, killedBy],
    [path.join(cwd, 'src/math.js'), { line: 1, column: 40 }, ['adds'], ['adds']],
  );
});

test('the JSON Schema and defineConfig accept valid options and reject invalid ones', () => {
  const validOptions = [
    { concurrency: '50%', thresholds: { break: null } },
    { jest: { config: { a: 1 } }, logLevel: 'warn' },
  ];
  const invalidOptions = [{ logLevel: 'loud' }, { thresholds: { brake: 1 } }, { mutate: 'a.js' }];
  const isValid = new Ajv({ allowUnionTypes: true }).compile(require('../../dist/schema.json'));
  assert.deepEqual(
    [...validOptions, { $schema: '', myPlugin: 1 }].filter((options) => !isValid(options)),
    [],
  );
  assert.deepEqual(
    invalidOptions.filter((options) => isValid(options)),
    [],
  );
  const formatCall = (options) => `defineConfig(${JSON.stringify(options)});`;
  const directory = createDirectory();
  const lines = [
    "import { defineConfig } from 'hotmut';",
    'defineConfig<{ myPlugin: number }>({ myPlugin: 1 });',
    ...validOptions.map(formatCall),
    ...[...invalidOptions, { testrunner: 'jest' }].map((options) => `// @ts-expect-error\n${formatCall(options)}`),
  ];
  writeFiles(directory, { 'config.mts': lines.join('\n'), 'node_modules/.keep': '' });
  fs.symlinkSync(ROOT, path.join(directory, 'node_modules/hotmut'));
  const args = ['--noEmit', '--strict', '--module', 'node16', 'config.mts'];
  execFileSync(path.join(ROOT, 'node_modules/.bin/tsc'), args, { cwd: directory, stdio: 'inherit' });
  assert.equal(hotmut.defineConfig(validOptions[0]), validOptions[0]);
});

test('instrument finds mutants in text, and rejects deep nesting without a crash', async () => {
  const { mutants } = await hotmut.instrument([{ name: 'a.tsx', content: 'const é = <p>{"🙂" && 1 + 2}</p>;' }], {
    excludedMutations: ['StringLiteral'],
  });
  const sum = mutants.find((mutant) => mutant.replacement === '1 - 2');
  assert.deepEqual(
    [sum.fileName, sum.location.start, mutants.find((mutant) => mutant.replacement === '""').status],
    ['a.tsx', { line: 1, column: 23 }, 'Ignored'],
  );
  await assert.rejects(hotmut.instrument([{ name: 'a.js', content: `${'!'.repeat(3e6)}a` }]), /nest/);
});

test("the manual's table of options is current", () => {
  assert.match(renderManual(), /^\| `thresholds.high` \| `80` \|/m);
  assert.equal(fs.readFileSync(MANUAL, 'utf8'), renderManual(), 'Run "npm run docs".');
});
