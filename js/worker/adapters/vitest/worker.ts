// The adapter in a Vitest worker. A custom runner class starts it before Vitest collects the first file.
import { pathToFileURL } from 'node:url';
import type { TestInfo } from '../../../generated/protocol.js';
import { native } from '../../../native.js';
import { toPosixPath } from '../../../platform.js';
import { type Internal, observeMethod, patchMethod } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';
import type { Adapter } from '../../node/adapter.js';
import { trackInputs } from '../../node/io/inputs.js';
import { serveRequests } from '../../node/serve.js';
import { runnerRequire, sandboxName } from '../../node/setup.js';
import { setWorkerIds } from '../common.js';
import { getEnvironmentKey } from './groups.js';
import { VitestModuleLoader } from './module-loader.js';
import { isVersion2Deadline, upgradeRunner } from './version-2.js';

const { setImmediate } = globalThis;
const { stringify } = JSON;
const RUNNABLE_MODES = ['run', 'queued'];

/** Imports the parts of Vitest that the adapter uses. Their modules differ between versions. */
async function importVitest(): Promise<Internal> {
  const resolveUrl = (name: string): string => pathToFileURL(runnerRequire.resolve(name)).href;
  const { vi, TestRunner } = await import(new URL('dist/index.js', resolveUrl('vitest/package.json')).href);
  const { exports } = runnerRequire('vitest/package.json');
  const runnerApi = await import(resolveUrl(exports['./runners'] ? '@vitest/runner' : 'vitest/internal/browser'));
  const { startTests, collectTests, getFn = TestRunner.getTestFn } = runnerApi;
  const BaseRunner = TestRunner ?? (await import(resolveUrl('vitest/runners'))).VitestTestRunner;
  return { vi, startTests, collectTests, getFn, BaseRunner };
}

export async function createRunnerClass(): Promise<unknown> {
  const vitest = await importVitest();
  return class extends vitest.BaseRunner {
    onBeforeCollect(): Promise<never> {
      const workerState = (globalThis as Internal).__vitest_worker__;
      // Vitest has overridden these methods on the instance, to report each test to its main process.
      for (const name of ['onTaskUpdate', 'onCollectStart', 'onCollected', 'onAfterRunFiles', 'onAfterRunTask'])
        delete this[name];
      Object.assign(this, { onBeforeCollect: undefined, onTestAnnotate: (_: unknown, note: unknown) => note });
      native.leadProcessGroup();
      trackInputs();
      upgradeRunner(this);
      const { filepath, ctx, providedContext } = workerState;
      const workerKey = `${sandboxName} ${getEnvironmentKey(filepath, ctx.projectName, providedContext)}`;
      serveRequests(createAdapter(vitest, this, workerState), workerKey);
      process.channel?.unref();
      return new Promise(() => {});
    }
  };
}

/** Caches the results of `fn` by its arguments. Each call gets a shallow copy of the result. */
function memoizeAsync(fn: Internal): Internal {
  const results = new Map<string, Promise<unknown>>();
  return (...args: unknown[]) =>
    results
      .getOrInsertComputed(stringify(args), () => fn(...args))
      .then((result) => (Object(result) === result ? { ...result! } : result));
}

/** Handles or caches the worker's calls to the main process. The result returns whether any call is pending. */
function patchRpc(workerState: Internal, onUnhandledError: (error: unknown) => void): () => boolean {
  const { rpc } = workerState;
  let pendingCount = 0;
  function trackCalls(method: Internal): Internal {
    return (...args: unknown[]) => (pendingCount++, Promise.resolve(method(...args)).finally(() => pendingCount--));
  }
  const overrides: Internal = { snapshotSaved() {}, onUserConsoleLog() {}, onUnhandledError };
  // Without the cache, each reload would request every module from the main process again.
  for (const name of ['fetch', 'resolve', 'resolveId'])
    overrides[name] = memoizeAsync(trackCalls((...args: unknown[]) => rpc[name](...args)));
  workerState.rpc = new Proxy(rpc, {
    get: (_, name) => overrides[name] ?? (typeof rpc[name] === 'function' ? trackCalls(rpc[name]) : rpc[name]),
  });
  return () => pendingCount > 0;
}

const findFirstTest = (task: Internal): Internal => (task?.tasks ? findFirstTest(task.tasks[0]) : task);

function createAdapter(vitest: Internal, runner: Internal, workerState: Internal): Adapter {
  const { vi, startTests, collectTests, getFn } = vitest;
  const moduleLoader = new VitestModuleLoader(runner.moduleRunner ?? runner.__vitest_executor, workerState);
  const { testTimeout, hookTimeout } = runner.config;
  // Vitest 2 takes paths. Later versions take the file's `@module-tag`s too, which are equal in all files of a worker.
  const [firstFile] = workerState.ctx.files;
  const describeFile = (filepath: string) => (typeof firstFile === 'string' ? filepath : { ...firstFile, filepath });
  let files: Internal[] = [];
  let testIndexes: Map<Internal, number>;
  /** The mode and children of each task before pruning. */
  let declaredTasks: Map<Internal, { mode: string; tasks?: Internal[] }>;
  let currentRun: TestRun | undefined;
  let loadError: unknown;
  let hasFakeTimersAfterLoad = false;
  let hasRunSinceLoad = false;

  const hasPendingRpc = patchRpc(workerState, (error) => {
    if (runner.config.dangerouslyIgnoreUnhandledErrors) return;
    if (currentRun) currentRun.recordFailure(error);
    else loadError ??= error;
  });
  const { snapshotEnvironment } = runner.config.snapshotOptions;
  snapshotEnvironment.readSnapshotFile = memoizeAsync(snapshotEnvironment.readSnapshotFile.bind(snapshotEnvironment));
  // Vitest rewrites a snapshot file whose header or order differs, even with `updateSnapshot: 'none'`.
  snapshotEnvironment.saveSnapshotFile = async () => {};

  function indexTests(task: Internal, titles: string[], isParentSkipped: boolean): TestInfo[] {
    if (task.result?.state === 'fail') throw task.result.errors[0];
    declaredTasks.set(task, { mode: task.mode, tasks: task.tasks });
    const skipped = isParentSkipped || !RUNNABLE_MODES.includes(task.mode);
    if (task.tasks) return task.tasks.flatMap((child: Internal) => indexTests(child, [...titles, child.name], skipped));
    testIndexes.set(task, testIndexes.size);
    return [{ name: titles.join(' > '), file: task.file.filepath, skipped }];
  }

  /** Removes the tests that `run` excludes and resets the others. Returns whether `task` must run. */
  function pruneTask(task: Internal, run: TestRun): boolean {
    const { mode, tasks } = declaredTasks.get(task)!;
    if (tasks) task.tasks = tasks.filter((child) => pruneTask(child, run));
    Object.assign(task, { mode, result: undefined });
    return run.includesAllTests || (tasks ? task.tasks.length > 0 : run.includes(testIndexes.get(task)!));
  }

  const addListener = (name: string, listener: (task: Internal, run: TestRun) => void): void =>
    observeMethod(runner, name, (_, [task]) => currentRun && listener(task, currentRun));
  addListener('onBeforeRunTask', (test, run) => {
    if (run.shouldStop) test.mode = 'skip';
    else if (RUNNABLE_MODES.includes(test.mode)) run.startTest(testIndexes.get(test)!);
    // `onAfterRunTask` is not called for a test that skips itself.
    if (run.running.length > 1)
      for (const [other, index] of testIndexes) if (other.mode === 'skip') run.endTest(index, true);
  });
  addListener('onAfterRunTask', (test, run) => {
    if (test.result.state === 'fail') run.recordFailure(test.result.errors[0], testIndexes.get(test));
    run.endTest(testIndexes.get(test)!);
  });
  patchMethod(runner, 'onAfterRunSuite', async (onAfterRunSuite, self, [suite]) => {
    const error = suite.result?.errors?.[0];
    if (error) currentRun?.recordFailure(error, testIndexes.get(findFirstTest(suite)));
    // Only a run of all tests can detect obsolete snapshots. Other runs keep the parsed snapshot file.
    if (suite.file === suite && !currentRun?.includesAllTests) return;
    await onAfterRunSuite.call(self, suite);
    if (!error && suite.result?.errors?.[0]) currentRun?.recordTeardownError(suite.result.errors[0]);
  });
  runner.onAfterRunFiles = undefined;
  runner.runTask = async (test: Internal): Promise<void> => {
    try {
      currentRun?.throwInjectedFailure();
      await getFn(test)();
    } catch (error) {
      // Computing the diff takes longer than most tests.
      if (error instanceof Error && 'actual' in error) Reflect.set(error, 'showDiff', false);
      throw error;
    }
  };

  return {
    async load(loadContext) {
      setWorkerIds('VITEST_POOL_ID', 'VITEST_WORKER_ID');
      moduleLoader.reset(loadContext);
      loadContext.enterRealm(globalThis);
      runner.config.testTimeout = testTimeout * loadContext.timeoutMultiplier;
      runner.config.hookTimeout = hookTimeout * loadContext.timeoutMultiplier;
      runner.snapshotClient.clear();
      runner.onCollected = undefined;
      [files, testIndexes, declaredTasks, loadError, hasRunSinceLoad] = [[], new Map(), new Map(), undefined, false];
      for (workerState.filepath of loadContext.group.files.map(toPosixPath))
        files.push(...(await collectTests([describeFile(workerState.filepath)], runner)));
      const tests = files.flatMap((file) => indexTests(file, [], false));
      if (loadError !== undefined) throw loadError;
      if (tests.length === 0 && !runner.config.passWithNoTests) throw new Error('No test suite found in the file.');
      hasFakeTimersAfterLoad = vi.isFakeTimers();
      return tests;
    },

    async run(run) {
      currentRun = run;
      // An error between two runs is ignored: it results from closing the handles that the first run left open.
      if (loadError !== undefined && !hasRunSinceLoad) run.recordFailure(loadError);
      hasRunSinceLoad = true;
      for (const file of files.filter((task) => pruneTask(task, run))) {
        workerState.filepath = file.filepath;
        if (run.includesAllTests) runner.snapshotClient.clear();
        // `startTests` collects no file, and then runs the one that this callback adds.
        runner.onCollected = (collectedFiles: Internal[]) => collectedFiles.push(file);
        await startTests([], runner);
      }
      for (const [test, index] of testIndexes)
        if (run.includes(index) && test.mode === 'skip') run.endTest(index, true);
      await new Promise((resolve) => setImmediate(resolve));
      currentRun = undefined;
      vi.clearAllMocks();
      if (!hasFakeTimersAfterLoad) vi.useRealTimers();
    },

    unload: () => vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs().resetConfig(),
    classifyTimer(timer) {
      const source = String(timer._onTimeout);
      if (source.includes('TimeoutError') || isVersion2Deadline(source)) return 'deadline';
      // Vitest's throttled task updates.
      return /call\.apply\(this, args\)|sendTasksUpdate/.test(source) ? 'background' : undefined;
    },
    hasPendingRequests: hasPendingRpc,
  };
}
