// The tape adapter. Calls of `test` are recorded while the files load, and a run replays each into a new harness.
import path from 'node:path';
import type { Internal } from '../../core/patch.js';
import type { Adapter } from '../../node/adapter.js';
import { ModuleLoader, projectRequire } from '../../node/modules/module-loader.js';
import { getFlagValues } from '../../node/setup.js';
import { matchTimeoutTimer } from '../common.js';

interface Declaration {
  args: unknown[];
  mode?: 'only' | 'skip';
  file: string;
}

export function createAdapter(): Adapter {
  const moduleLoader = new ModuleLoader();
  const tape = projectRequire('tape');
  let declarations: Declaration[] = [];
  let finishCallbacks: (() => void)[] = [];
  let currentFile = '';
  let endCurrentTest: (() => void) | undefined;
  let harness: Internal;
  let hasOnly = false;
  const isExcluded = (mode: Declaration['mode']): boolean => mode === 'skip' || (hasOnly && mode !== 'only');

  function createRecorder(mode?: Declaration['mode']): Internal {
    return (...args: unknown[]) =>
      harness ? harness(...args) : void declarations.push({ args, mode, file: currentFile });
  }
  const recorder: Internal = Object.assign(createRecorder(), tape, {
    only: createRecorder('only'),
    skip: createRecorder('skip'),
    onFinish: (callback: () => void) => finishCallbacks.push(callback),
  });
  require.cache[projectRequire.resolve('tape')]!.exports = Object.assign(recorder, { test: recorder });
  const preloadFiles = getFlagValues('require').map((name) => projectRequire.resolve(name));

  return {
    waitsForExit: true,

    async load(loadContext) {
      for (const file of preloadFiles) if (file.includes('node_modules')) projectRequire(file);
      moduleLoader.reset(loadContext);
      [declarations, finishCallbacks, harness] = [[], [], undefined];
      for (currentFile of [...preloadFiles, ...loadContext.group.files]) await moduleLoader.load(currentFile);
      // A file with only top-level assertions counts as one test, which passes if the file loads.
      if (declarations.length === 0) recorder(path.basename(currentFile), (test: Internal) => test.end());
      hasOnly = declarations.some(({ mode }) => mode === 'only');
      return declarations.map(({ args, mode, file }) => {
        const skipped = isExcluded(mode) || args.some((arg: Internal) => arg?.skip);
        return { name: typeof args[0] === 'string' ? args[0] : '(anonymous)', file, skipped };
      });
    },

    async run(run) {
      for (const [testIndex, { args, mode }] of declarations.entries()) {
        if (!run.includes(testIndex) || run.shouldStop || isExcluded(mode)) continue;
        harness = tape.createHarness({ exit: false });
        harness.createStream({ objectMode: true }).on('data', ({ ok, todo, error, name }: Internal) => {
          if (ok === false && !todo) run.recordFailure(error instanceof Error ? error : name, testIndex);
        });
        run.startTest(testIndex);
        const test = harness(...args).once('prerun', () => run.throwInjectedFailure());
        await new Promise<void>((resolve) => harness.onFinish((endCurrentTest = resolve)));
        run.endTest(testIndex, test._skip);
      }
      if (run.includesAllTests) finishCallbacks.forEach((callback) => callback());
    },

    abortTest: () => endCurrentTest?.(),
    classifyTimer: matchTimeoutTimer('timed out after'),
  };
}
