// The node:test adapter. node:test cannot run a test twice, so each run replays the file's recorded declarations.
import path from 'node:path';
import type { TestInfo } from '../../../generated/protocol.js';
import type { Internal } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';
import type { Adapter } from '../../node/adapter.js';
import { ModuleLoader } from '../../node/modules/module-loader.js';
import { applyOnlyFilter, bypassOnlyFilter, withOnlyMode } from './only.js';
import { type Declaration, HOOK_NAMES, nodeTest, recordDeclarations, recorder } from './recorder.js';
import reporter from './reporter.js';

const SENTINEL_TEST = 'hotmut: end of run';

/** The completion callbacks of the running tests and hooks. */
const pendingCallbacks = new Set<(error: Error) => void>();

/** Converts `fn` to callback style, so that it can be aborted. `fn` is skipped if `onStart` returns false. */
function makeAbortable(fn: Internal, onStart: () => boolean): Internal {
  return function (this: unknown, context: unknown, done: (error?: unknown) => void): void {
    const finish = (error?: unknown): void => void (pendingCallbacks.delete(finish) && done(error));
    const reject = (error: unknown): void => finish(error || new Error(`Rejected with ${error}`));
    pendingCallbacks.add(finish);
    if (!onStart()) finish();
    else if (fn.length > 1) fn.call(this, context, finish);
    else Promise.resolve(fn.call(this, context)).then(() => finish(), reject);
  };
}

/** Declares the hooks and the tests in `queue` to node:test. A test's index is removed from `queue` when it starts. */
function replayDeclarations(declarations: Declaration[], run: TestRun, queue: number[]): void {
  const isSelected = ({ children, testIndex }: Declaration): boolean =>
    children?.some(isSelected) ?? (testIndex !== undefined && queue.includes(testIndex));
  // node:test has no event for the end of a test's hooks, so a test ends when the next test or suite hook starts.
  const advanceTo = (testIndex?: number): void => {
    if (pendingCallbacks.size <= 1)
      for (const other of run.running.filter((index) => index !== testIndex)) run.endTest(other);
    if (testIndex !== undefined) run.startTest(testIndex);
  };
  for (const declaration of declarations) {
    const { kind, name, options, fn, children, testIndex } = declaration;
    if (HOOK_NAMES.includes(kind)) {
      const startHook = (): boolean => {
        if (kind === 'before' || kind === 'after') advanceTo();
        if (kind === 'beforeEach' && pendingCallbacks.size <= 1) advanceTo(queue[0]);
        return true;
      };
      nodeTest[kind](makeAbortable(fn, startHook), options);
    } else if (children && isSelected(declaration)) {
      void nodeTest.describe(name, bypassOnlyFilter(options), () => replayDeclarations(children, run, queue));
    } else if (testIndex !== undefined && isSelected(declaration)) {
      const startTest = (): boolean => {
        queue.splice(0, queue.indexOf(testIndex) + 1);
        if (run.shouldStop) return false;
        advanceTo(testIndex);
        run.throwInjectedFailure();
        return true;
      };
      void nodeTest.test(name, bypassOnlyFilter(options), makeAbortable(fn, startTest));
    }
  }
}

export function createAdapter(): Adapter {
  const moduleLoader = new ModuleLoader({ 'node:test': { exports: recorder, file: path.join(__dirname, 'test.mjs') } });
  let rootDeclarations: Declaration[];
  let tests: TestInfo[];
  /** The number of enclosing suites, by test index. */
  let depths: number[];
  let onEvent: (event: Internal) => void;
  reporter.on('testEvent', (event) => onEvent?.(event));
  process.execArgv = process.execArgv.filter((arg) => !arg.startsWith('--test-reporter'));

  function collectTests(declarations: Declaration[], titles: string[], file: string): void {
    for (const declaration of declarations) {
      const { kind, name, options, fn, children } = declaration;
      if (children) collectTests(children, [...titles, name], file);
      if (kind !== 'test') continue;
      declaration.testIndex = tests.length;
      tests.push({ name: [...titles, name].join(' > '), file, skipped: Boolean(options.skip) || !fn });
      depths.push(titles.length);
    }
  }

  return {
    waitsForExit: !process.execArgv.includes('--test-force-exit'),

    async load(loadContext) {
      const [file] = loadContext.group.files;
      // The first test installs node:test's process listeners, which the snapshot of the globals must include.
      if (tests === undefined) await withOnlyMode(() => nodeTest.test(SENTINEL_TEST, bypassOnlyFilter(), () => {}));
      moduleLoader.reset(loadContext);
      process.argv[1] = file;
      [tests, depths] = [[], []];
      rootDeclarations = await recordDeclarations(() => moduleLoader.load(file, { isMain: true }));
      applyOnlyFilter(rootDeclarations);
      // A file with only top-level assertions counts as one test, which passes if the file loads.
      if (rootDeclarations.length === 0)
        rootDeclarations.push({ kind: 'test', name: path.basename(file), options: {}, fn() {} });
      collectTests(rootDeclarations, [], file);
      return tests;
    },

    async run(run) {
      const queue = [...tests.keys()].filter((index) => run.includes(index) && !tests[index].skipped);
      // Results are delayed, but arrive in test order, with those of subtests before that of their parent.
      const unreported = [...queue];
      const hasRootHooks = rootDeclarations.some(({ kind }) => HOOK_NAMES.includes(kind));
      const sentinelName = `${SENTINEL_TEST} ${performance.now()}`;
      await new Promise<void>((resolve) => {
        onEvent = ({ type, data }) => {
          if (type === 'test:pass' && data.name === sentinelName) resolve();
          if (type !== 'test:pass' && type !== 'test:fail') return;
          const { error, type: kind } = data.details;
          const testIndex = kind === 'suite' ? undefined : unreported[0];
          if (testIndex !== undefined && data.nesting <= depths[testIndex] + Number(hasRootHooks)) unreported.shift();
          if (type === 'test:pass' || data.todo) return;
          // A suite that fails because of its tests is not an additional failure.
          if (kind === 'suite' && (run.hasFailed || error.failureType === 'subtestsFailed')) return;
          run.recordFailure(error.cause ?? error, testIndex);
        };
        // Root hooks cannot be removed, so they are declared in a wrapper suite.
        if (hasRootHooks)
          void nodeTest.describe('', bypassOnlyFilter(), () => replayDeclarations(rootDeclarations, run, queue));
        else replayDeclarations(rootDeclarations, run, queue);
        void nodeTest.test(sentinelName, bypassOnlyFilter(), () => {});
      });
      pendingCallbacks.clear();
      for (const testIndex of run.running.slice()) run.endTest(testIndex);
    },

    unload: () => recorder.mock.reset(),
    abortTest: (error) => [...pendingCallbacks].forEach((finish) => finish(error)),
  };
}
