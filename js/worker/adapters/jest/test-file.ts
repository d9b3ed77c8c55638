// Loads and runs one test file repeatedly through jest-circus, in one Jest environment.
import { EventEmitter } from 'node:events';
import type { TestInfo } from '../../../generated/protocol.js';
import { type Internal, patchMethod } from '../../core/patch.js';
import type { TestRun } from '../../core/test-run.js';
import type { LoadContext } from '../../node/adapter.js';
import { JestModuleLoader } from './module-loader.js';

/** The arguments that Jest passes to its `testRunner`. */
export type RunnerArgs = Record<'globalConfig' | 'config' | 'environment' | 'runtime' | 'testPath', Internal>;

export class JestTestFile {
  /** The timeout of the running test or hook. */
  timeoutMs?: number;
  #moduleLoader: JestModuleLoader;
  #circus: Internal;
  /** The result of circus's `initialize`, which runs once for each environment. */
  #circusContext: Internal;
  #state: Internal;
  #initialState: Internal;
  #testCount = 0;
  /** The children of each describe block before pruning. */
  #declaredChildren = new Map<Internal, Internal[]>();
  #currentRun?: TestRun;
  #hasFakeTimersAfterLoad = false;

  /** `projectConfig` has the `setupFiles` and `testRunner` that are overridden in `args.config`. */
  constructor(
    private args: RunnerArgs,
    private projectConfig: Internal,
  ) {
    this.#moduleLoader = new JestModuleLoader(args.runtime);
    const originalHandler = args.environment.handleTestEvent?.bind(args.environment);
    args.environment.handleTestEvent = (event: Internal, state: Internal): unknown => {
      this.#handleEvent(event, state);
      return originalHandler?.(event, state);
    };
  }

  async load(loadContext: LoadContext): Promise<TestInfo[]> {
    const { globalConfig, config, environment, runtime, testPath } = this.args;
    const { setupFiles, setupFilesAfterEnv, testRunner } = this.projectConfig;
    this.#moduleLoader.reset([...setupFiles, ...setupFilesAfterEnv]);
    await new Promise((resolve, reject) => {
      const { requireInternalModule } = runtime;
      // Circus's runner loads the file. It then awaits, in place of the test run, a promise that never settles.
      runtime.requireInternalModule = (file: string) => {
        runtime.requireInternalModule = requireInternalModule;
        this.#circus = runtime.requireInternalModule(file);
        const initialize = (options: Internal): Promise<unknown> => this.#initialize(options, loadContext);
        return { initialize, runAndTransformResultsToJestFormat: () => new Promise(() => resolve(undefined)) };
      };
      const runner = require(testRunner);
      (runner.default ?? runner)(globalConfig, config, environment, runtime, testPath).catch(reject);
    });
    if (this.#state.unhandledErrors.length > 0) throw this.#state.unhandledErrors[0];
    this.#state.testTimeout *= loadContext.timeoutMultiplier;
    const { setTimeout } = environment.global;
    this.#hasFakeTimersAfterLoad = Boolean(setTimeout.clock ?? setTimeout._isMockFunction);
    [this.#testCount, this.#declaredChildren] = [0, new Map()];
    const tests = this.#collectTests(this.#state.rootDescribeBlock, [], false);
    if (tests.length === 0) throw new Error('Your test suite must contain at least one test.');
    return tests;
  }

  async run(run: TestRun): Promise<void> {
    this.#currentRun = run;
    this.#pruneBlock(this.#state.rootDescribeBlock, run);
    // Circus removes its error handlers from `parentProcess` after a run. A stub keeps them on the real process.
    const parentProcess = new EventEmitter().setMaxListeners(0);
    Object.assign(this.#state, { hasStarted: false, unhandledErrors: [], parentProcess });
    this.#circusContext.snapshotState.clear();
    await this.#runCircus();
    this.#currentRun = undefined;
    this.args.runtime.clearAllMocks();
    if (!this.#hasFakeTimersAfterLoad) this.args.environment.fakeTimersModern?.useRealTimers();
  }

  unload(): void {
    this.args.runtime.restoreAllMocks();
    this.args.environment.fakeTimersModern?.useRealTimers();
  }

  /** Runs an empty suite, after which circus restores the error handlers of the process. */
  async close(): Promise<void> {
    if (this.#state === undefined) return;
    this.#resetState();
    await this.#runCircus();
  }

  #runCircus(): Promise<unknown> {
    return this.#circus.runAndTransformResultsToJestFormat({ ...this.args, setupAfterEnvPerfStats: {} });
  }

  async #initialize(options: Internal, loadContext: LoadContext): Promise<unknown> {
    if (this.#circusContext === undefined) {
      this.#circusContext = await this.#circus.initialize(options);
      this.#initialState = { ...this.#state };
      patchMethod(this.#circusContext.snapshotState, 'save', () => ({}));
      loadContext.enterRealm(this.args.environment.global);
      this.#moduleLoader.preserveDependencyGlobals(loadContext);
    }
    this.#resetState();
    for (const file of this.projectConfig.setupFiles) await this.#moduleLoader.loadSetupFile(file);
    return this.#circusContext;
  }

  #resetState(): void {
    const rootBlock = { ...this.#initialState.rootDescribeBlock, children: [], hooks: [], tests: [] };
    const emptySuite = { rootDescribeBlock: rootBlock, currentDescribeBlock: rootBlock, unhandledErrors: [] };
    Object.assign(this.#state, this.#initialState, emptySuite);
  }

  #collectTests(block: Internal, titles: string[], isBlockSkipped: boolean): TestInfo[] {
    this.#declaredChildren.set(block, block.children);
    return block.children.flatMap((child: Internal) => {
      const skipped = isBlockSkipped || child.mode === 'skip' || child.mode === 'todo';
      if (child.type !== 'test') return this.#collectTests(child, [...titles, child.name], skipped);
      Object.assign(child, { hotmutIndex: this.#testCount++, declaration: { mode: child.mode, fn: child.fn } });
      return { name: [...titles, child.name].join(' '), file: this.args.testPath, skipped };
    });
  }

  /** Removes the tests that `run` excludes and resets the others. Returns whether `block` still has children. */
  #pruneBlock(block: Internal, run: TestRun): boolean {
    block.children = this.#declaredChildren.get(block)!.filter((child) => {
      if (child.type !== 'test') return this.#pruneBlock(child, run) || run.includesAllTests;
      if (!run.includes(child.hotmutIndex)) return false;
      const emptyResult = { errors: [], retryReasons: [], invocations: 0, status: null, seenDone: false };
      Object.assign(child, emptyResult, child.declaration);
      if (run.request.injectsFailure) child.fn = () => run.throwInjectedFailure();
      return true;
    });
    return block.children.length > 0;
  }

  #handleEvent({ name, test, hook }: Internal, state: Internal): void {
    this.#state = state;
    const run = this.#currentRun;
    if (name === 'add_hook') this.#moduleLoader.recordHookCaller();
    if (run === undefined) return;
    if (name === 'hook_start' || name === 'test_fn_start') this.timeoutMs = (hook ?? test).timeout || state.testTimeout;
    if (name === 'test_start' && run.shouldStop) test.mode = 'skip';
    else if (name === 'test_start') run.startTest(test.hotmutIndex);
    else if (name === 'test_skip' || name === 'test_todo') run.endTest(test.hotmutIndex, true);
    else if (name === 'test_done') {
      const maxRetries = Number(this.args.environment.global[Symbol.for('RETRY_TIMES')] ?? 0);
      if (test.errors.length > 0 && test.invocations > maxRetries)
        run.recordFailure(test.errors.flat()[0], test.hotmutIndex);
      run.endTest(test.hotmutIndex);
    } else if (name === 'run_finish') {
      for (const error of state.unhandledErrors.splice(0)) run.recordFailure([error].flat()[0]);
      // Circus formats every test's stack traces after this event, which takes longer than most tests.
      state.rootDescribeBlock.children = [];
    }
  }
}
