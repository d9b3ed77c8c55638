// `checkers`: the TypeScript checker compared with the compiler, its stored results, and Checker plugins.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { assertEqualsFullRun, runIncremental } = require('../support/incremental.js');
const {
  REPORT_PATH,
  ROOT,
  assertRunFails,
  createProject,
  readFile,
  replaceInFile,
  runHotmut,
  runToReport,
  writeFiles,
} = require('../support/project.js');
const { createTypeChecker, listMismatches } = require('../support/typescript.js');

const COMPILER_OPTIONS = { strict: true, target: 'es2022', module: 'nodenext', lib: ['es5', 'es2015.core'], types: [] };
const COMMON_FILES = {
  'package.json': { scripts: { test: 'node --test' } },
  'stryker.conf.json': { checkers: ['typescript'], concurrency: 1 },
  'test/a.test.js': "require('node:test')('passes', () => {});",
};

/** Edits whose errors are in other files, depend on inferred types, or would mask each other. */
const TYPESCRIPT_FILES = {
  ...COMMON_FILES,
  'tsconfig.json': `{ // Comments are allowed.
    "compilerOptions": ${JSON.stringify({ ...COMPILER_OPTIONS, moduleDetection: 'auto', noUnusedLocals: true, allowUnreachableCode: false })},
    "include": ["src", "uses"], }`,
  'src/functions.ts': `\uFEFFexport function size(text?: string): number { return text ? text.length : 0; }\r
    export function pick(a: number) { /* é🙂 */ if (a > 0) { return { a }; } return undefined; }\r
    export const isText = (value: string | number) => typeof value === 'string';
    export function count(n: number): number { return n ? count(n - 1) : 0; }
    export function both(a: string): string;
    export function both(a: string | null) { return a ?? 'none'; }
    let late: number;
    export function prepare(): void { late = 1; }
    export function use(): number { return late; }
    export function lenient(a?: { b: number }): number {
      // @ts-expect-error
      return a?.b;
    }
    // @ts-ignore
    export const suppressed = (a?: { b: number }): number => a?.b ?? 0;
    [1].forEach((n?: number) => n && n.toFixed());
    export default { mode: 'on' } satisfies { mode: string };`,
  'src/values.ts': `export const MODE = 'fast';
    const HIDDEN = 'hidden';
    export const table = { one: 1, flag: true };
    declare const loose: string | number;
    const isWord = typeof loose === 'string';
    export const length = isWord ? loose.length : HIDDEN.length;
    export const list = ['x'];`,
  'src/classes.ts': `export class Plain { index = true; get twin() { return !this.index; } twice(): Plain { return { ...new Plain(), twin: true, twice: this.twice }; } }
    export class Counter extends Plain {
      private readonly step = 'one';
      private name: string;
      constructor(name?: string) { super(); this.name = name || 'none'; }
      private secret() { return this.name + this.step; }
      label() { return this.secret().trim(); }
    }`,
  'src/script.ts': "const SHARED = 'shared';",
  'src/unused.js': 'exports.outside = (a) => a + 1;',
  'uses/barrel.ts': "export * from '../src/values'; export * from '../src/functions';",
  'uses/all.ts': `import { MODE, isText, list, pick, table } from './barrel';
    import { Counter, Plain } from '../src/classes';
    export const mode: 'fast' = MODE, one: number = table.one, a = pick(1)?.a, shared: 'shared' = SHARED;
    export const words = [1, 'a'].filter(isText).map((word) => word.length), first: string = list[0];
    export const step: 'one' = new Counter()['step'], plain: keyof Plain = 'index';`,
};

/** Checked JavaScript, which the tests can run without a build. */
const JAVASCRIPT_FILES = {
  ...COMMON_FILES,
  'tsconfig.json': { compilerOptions: { ...COMPILER_OPTIONS, checkJs: true, skipLibCheck: true }, include: ['src'] },
  'src/types.d.ts': "export type Mode = 'air' | 'sea';",
  'src/cost.js': `/** @param {import('./types').Mode} mode @returns {number} */
    function cost(mode) {
      return mode === 'air' ? 2 + 1 : 1;
    }
    /** @returns {number} */
    function unused() { return 1 * 2; }
    module.exports = { cost, unused };`,
  'test/a.test.js': `const { cost } = require('../src/cost.js');
    require('node:test')('costs', () => require('node:assert').equal(cost('air'), 3));`,
};

function linkNativeCompiler(directory) {
  fs.rmSync(path.join(directory, 'node_modules/typescript'));
  fs.symlinkSync(path.join(ROOT, 'node_modules/typescript'), path.join(directory, 'node_modules/typescript'));
  return directory;
}

const listCompileErrors = ({ mutants }) => mutants.filter(({ status }) => status === 'CompileError');

test('each result and message equals that of tsc for the single edit, also with the native compiler', async () => {
  const directory = createProject(TYPESCRIPT_FILES);
  const nativeDirectory = linkNativeCompiler(createProject(TYPESCRIPT_FILES));
  const [classic, native] = await Promise.all([runToReport(directory), runToReport(nativeDirectory)]);
  const checkTypes = createTypeChecker(directory);
  const referenceErrors = new Map(classic.mutants.map((mutant) => [mutant, checkTypes(mutant)]));
  assert.deepEqual(
    listMismatches(classic.mutants, (mutant) => referenceErrors.get(mutant)),
    [],
  );
  for (const mutant of listCompileErrors(classic)) {
    // hotmut puts a replaced operation in parentheses, which shifts the columns.
    const normalize = (text) => (/Operator/.test(mutant.mutatorName) ? text.replace(/,\d+\)/g, ')') : text);
    const [expected, reason] = [referenceErrors.get(mutant), mutant.statusReason].map(normalize);
    assert.ok(expected.includes(reason), `${reason}\nis not in\n${expected}`);
  }
  assert.match(classic.findMutant('MODE =', '""').statusReason, /^uses\/all\.ts\(3,18\): error TS2322: /);
  assert.equal(classic.getStatus('HIDDEN =', '""'), 'NoCoverage');
  assert.match(native.output, /TypeScript 7\./);
  const [classicIds, nativeIds] = [classic, native].map((result) => listCompileErrors(result).map(({ id }) => id));
  assert.deepEqual(nativeIds, classicIds);
});

test('referenced projects are checked with their own options, and need no build', async () => {
  const createConfig = (options, references) => ({
    compilerOptions: { ...COMPILER_OPTIONS, composite: true, outDir: 'out', ...options },
    references,
  });
  const files = {
    ...COMMON_FILES,
    'tsconfig.json': { files: [], references: [{ path: 'app' }] },
    'lib/tsconfig.json': createConfig({ strict: false }, []),
    'lib/a.ts': "export const NAME = 'a';\nexport const size = (a?: string): number => a?.length;",
    'app/tsconfig.json': createConfig({}, [{ path: '../lib' }]),
    'app/b.ts':
      "import { NAME } from '../lib/a';\nexport const is = (b?: 'a'): boolean => b?.length === 1 && b === NAME;",
  };
  for (const directory of [createProject(files), linkNativeCompiler(createProject(files))]) {
    const { findMutant, getStatus } = await runToReport(directory, ['--mutate', '{lib,app}/*.ts']);
    assert.match(findMutant('NAME =', '""').statusReason, /^app\/b\.ts\(2,\d+\): error TS2367/);
    assert.deepEqual(
      [getStatus('size', 'a.length'), getStatus('const is', 'b.length')],
      ['NoCoverage', 'CompileError'],
    );
    assert.ok(!fs.existsSync(path.join(directory, 'lib/out')));
  }
});

test('CompileError is handled by scores, reuse, report and merge, and is updated after a change of types', async () => {
  const directory = createProject(JAVASCRIPT_FILES);
  const first = await runToReport(directory, ['--reporters', 'json,clear-text,progress', '--incremental']);
  const statuses = [
    first.getStatus("'air' ?", '""'),
    first.getStatus('unused() {', '{}'),
    first.getStatus('2 + 1', '2 - 1'),
  ];
  assert.deepEqual(statuses, ['CompileError', 'CompileError', 'Killed']);
  assert.match(first.output, /All files +\| +66\.67 \| +80\.00 \| +4 \| +0 \| +1 \| +1 \| +3 \|/);
  assert.match(first.output, /9\/9 tested/);

  const second = await runIncremental(directory, ['--logLevel', 'debug']);
  assert.equal(second.testedCount, 0);
  assert.doesNotMatch(second.output, /in copies|passed unmutated/);
  const readCounts = async () =>
    JSON.parse((await runHotmut(directory, ['report', '--style', 'json', '--logLevel', 'off'])).output).counts;
  assert.equal((await readCounts()).CompileError, 3);

  replaceInFile(directory, 'src/types.d.ts', "'air' | 'sea'", 'string');
  assert.equal((await readCounts()).CompileError, 0);
  assert.equal((await assertEqualsFullRun(directory)).getStatus("'air' ?", '""'), 'Killed');

  const shardFiles = [1, 2].map((index) => `shard${index}.json`);
  for (const [index, name] of shardFiles.entries()) {
    await runToReport(directory, ['--shard', `${index + 1}/2`]);
    fs.renameSync(path.join(directory, REPORT_PATH), path.join(directory, name));
  }
  assert.match((await runHotmut(directory, ['merge', ...shardFiles])).output, /\b2 mutants.*compile[^]*score: 71\.43%/);
});

test('a project that does not compile, a missing config and a missing compiler are errors', async () => {
  const directory = createProject({ ...JAVASCRIPT_FILES, 'src/types.d.ts': "export type Mode = 'sea';" });
  await assertRunFails(directory, [], /tsconfig\.json.*\nsrc\/cost\.js\(3,14\): error TS2367/);
  writeFiles(directory, { 'stryker.conf.json': { checkers: ['typescript'], tsconfigFile: 'other.json' } });
  await assertRunFails(directory, [], /other\.json/);
  fs.rmSync(path.join(directory, 'node_modules/typescript'));
  await assertRunFails(directory, [], /npm install --save-dev typescript/);
});

test('Checker plugins receive the mutants that earlier checkers have passed, in their own groups, in every run', async () => {
  const directory = createProject({
    ...JAVASCRIPT_FILES,
    'stryker.conf.json': {
      checkers: ['typescript', 'Strict'],
      appendPlugins: ['./strict.mjs'],
      checkerNodeArgs: ['--title=strict'],
      strict: { rejects: '2 - 1' },
    },
    'strict.mjs': `import fs from 'node:fs';
      class Strict {
        static inject = ['options', 'logger'];
        constructor(options, logger) { Object.assign(this, { options, logger }); }
        async init() { this.logger.info('I am %s', process.title); }
        async group(mutants) { return [mutants.map((mutant) => mutant.id)]; }
        async check(mutants) {
          this.logger.info('Got %d', mutants.length);
          const result = ({ fileName, location: { start, end }, replacement }) => replacement === this.options.strict.rejects
            ? { status: 'compileError', reason: fs.readFileSync(fileName, 'utf8').split('\\n')[start.line].slice(start.column, end.column) }
            : { status: 'passed' };
          return Object.fromEntries(mutants.map((mutant) => [mutant.id, result(mutant)]));
        }
      }
      export const strykerValidationSchema = { properties: { strict: { type: 'object' } } };
      export const strykerPlugins = [{ kind: 'Checker', name: 'strict', injectableClass: Strict }];`,
  });
  const { output, findMutant } = await runToReport(directory, ['--incremental', '--inPlace']);
  assert.match(output, /I am strict[^]*Got 6\n/);
  assert.equal(findMutant('2 + 1', '2 - 1').statusReason, '2 + 1');

  replaceInFile(directory, 'stryker.conf.json', '2 - 1', '1 / 2');
  const { getStatus } = await runToReport(directory, ['--incremental']);
  assert.deepEqual([getStatus('2 + 1', '2 - 1'), getStatus('1 * 2', '1 / 2')], ['Killed', 'CompileError']);

  writeFiles(directory, {
    'strict.mjs': readFile(directory, 'strict.mjs').replace(
      '(mutants.map((mutant) => [',
      '(mutants.slice(1).map((mutant) => [',
    ),
  });
  await assertRunFails(directory, [], /"strict"[^]*no result for mutant/);
});
