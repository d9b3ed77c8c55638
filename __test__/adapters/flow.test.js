// Files with Flow types, which the project's own parser reads and its own compiler strips.
const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { createManifest } = require('../support/adapters.js');
const { createProject, runHotmut, runToReport } = require('../support/project.js');

/** Every kind of syntax that is erased, mostly without semicolons. The text is not ASCII, so bytes and indexes differ. */
const SOURCE = `// @flow
import type { Stats } from 'fs'
import { type Readable, typeof Writable, PassThrough } from 'stream'
export type Unit = 'größe' | '😀'
export opaque type Id: string = 'id'
interface Sized { size: 1 }
declare function log(message: 'text'): void
let lastSize: ?number
export const addOne = <T: number>(value: T): {|
  sum: number,
|} => ({ sum: (value: any) + 1 })
export class Box<T> extends Array<T> implements Sized {
  static +limit: number = 2 * 3
  label: 'box'
  getSize<U>(this: Box<T>, padding?: number, { unit }: { unit?: Unit } = {}): number {
    let size: number
    for (const item: T of this) size = (size ?? 0) + 2
    return size
  }
}
export function isLarge(size: number): boolean %checks {
  return size > 9
}
export const createMap = (isFilled: boolean): mixed => (isFilled ? new Map<string, 1>([[1, 1]]) : (key) => key)
`;
const TESTS = `const assert = require('node:assert/strict'); const lib = require('../src/lib.js');
  it('adds', () => assert.deepEqual(lib.addOne(2), { sum: 3 }));
  it('measures', () => assert.deepEqual([lib.Box.of(1).getSize(), lib.Box.limit], [2, 6]));
  it('compares', () => assert.deepEqual([lib.isLarge(20), lib.isLarge(1)], [true, false]));
  it('creates', () => assert.deepEqual([lib.createMap(true).get(1), lib.createMap(false)(4)], [1, 4]));`;

const createFlowProject = (files) => createProject({ 'package.json': createManifest('mocha'), ...files }, 'flow');

function getOriginalText({ line, location: { start, end } }) {
  return line.slice(start.column - 1, start.line === end.line ? end.column - 1 : undefined);
}

describe('Flow', { concurrency: 2 }, () => {
  test('tests the mutants of typed files under Babel, with and without the pragma', async () => {
    const directory = createFlowProject({
      '.mocharc.json': { require: './register.cjs' },
      'register.cjs': "require('@babel/register').default({ cache: false });",
      '.babelrc': { presets: ['@babel/preset-flow'], plugins: ['@babel/plugin-transform-modules-commonjs'] },
      'src/lib.js': SOURCE,
      'src/unmarked.js': 'exports.negate = (value: number): number => -(value: any);',
      'test/lib.js': `${TESTS} it('negates', () => assert.equal(require('../src/unmarked.js').negate(1), -1));`,
    });
    const { report, mutants, findMutant, getVerdict } = await runToReport(directory);
    assert.equal(report.files['src/lib.js'].source, SOURCE);
    assert.equal(getVerdict('sum:', 'value - 1'), 'Killed hot');
    assert.equal(getVerdict('negate', '+value'), 'Killed hot');
    assert.equal(getOriginalText(findMutant('sum:', 'value - 1')), '(value: any) + 1');
    assert.equal(getOriginalText(findMutant('addOne', '() => undefined')), '<T: number>(value: T): {|');
    const undetected = mutants.filter(({ status }) => status !== 'Killed').map(({ replacement }) => replacement);
    assert.deepEqual(undetected, ['size >= 9']);
    const stringMutants = mutants.filter(({ mutatorName }) => mutatorName === 'StringLiteral');
    assert.deepEqual(stringMutants, []);
  });

  test('uses the parser of flow-remove-types for casts that Babel does not know, also in a source edit', async () => {
    const directory = createFlowProject({
      '.mocharc.json': { require: 'flow-remove-types/register' },
      'src/lib.js': `// @flow
        exports.getArea = (size: mixed): number => {
          const area = (size as number) * 3 as number
          return area
        }`,
      'test/lib.js': "it('multiplies', () => require('node:assert').equal(require('../src/lib.js').getArea(2), 6));",
    });
    const args = ['--mutator', 'ArithmeticOperator', '--audit', 'all'];
    const { getVerdict, output } = await runToReport(directory, args);
    assert.equal(getVerdict('* 3', 'size / 3'), 'Killed hot');
    assert.match(output, /1 verdict checked by editing the source, 0 disagreed/);
  });

  test('reports the actual syntax error of a typed file, and not its first annotation', async () => {
    const directory = createFlowProject({ 'src/lib.js': 'let size: number;\nsize = ;' });
    const { code, output } = await runHotmut(directory, ['list']);
    assert.match(output, /Cannot parse src\/lib.js:2:8[^]*size = ;/);
    assert.equal(code, 1);
  });
});
