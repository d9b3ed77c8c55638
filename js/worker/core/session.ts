// Handles the engine's load and run requests, and restores the tests' state after each run.
// `node/session.ts` and `browser/session.ts` supply the platform-specific steps.
import type {
  LoadRequest,
  LogRecord,
  Request,
  RunSummary,
  RuntimeMode,
  SessionLimits,
  TestInfo,
  TestRunRequest,
  WorkerMessage,
} from '../../generated/protocol.js';
import { describeError, UnsupportedError } from './errors.js';
import type { Internal } from './patch.js';
import { platform } from './platform.js';
import { patchFunctionToString } from './runtime/function-text.js';
import { MutantRuntime } from './runtime/mutant-runtime.js';
import { Tracer } from './runtime/tracer.js';
import { HeapSnapshot } from './state/heap-snapshot.js';
import { LeakDetector, type StateRoots } from './state/leaks.js';
import { getRestoreCount } from './state/memento.js';
import { ScopeList } from './state/scope-list.js';
import { createWriteDetector, type StateSnapshot } from './state/writers.js';
import { listExpectedTests, TestRun } from './test-run.js';

export type SendMessage = (message: WorkerMessage) => void;
export type LoadReply = Extract<WorkerMessage, { loaded: unknown }>['loaded'];
export type RunReply = Extract<WorkerMessage, { ran: unknown }>['ran'];
export type RequestHandler = Pick<Session, 'load' | 'run' | 'unload'>;

/** The summary of a run in which no test was executed. */
export const EMPTY_RUN_SUMMARY: RunSummary = {
  testCount: 0,
  missingCount: 0,
  hasTeardownErrors: false,
  isClean: false,
  hasSkippedWaits: false,
};

/** Passes a `load`, `run` or `unload` request to `handler`. An exception becomes an error reply. */
export async function dispatchRequest(handler: RequestHandler, request: Request): Promise<WorkerMessage> {
  try {
    if (request.op === 'load') return { loaded: await handler.load(request) };
    if (request.op === 'run') return { ran: await handler.run(request) };
    await handler.unload();
    return 'done';
  } catch (error) {
    if (error instanceof UnsupportedError) return { unsupported: error.message };
    return { error: `${describeError(error)}\n${(error as Internal)?.stack}` };
  }
}

export abstract class Session {
  protected readonly runtime: MutantRuntime = new MutantRuntime({
    onFunctionEntered: (key, index) =>
      this.runtime.mode.logsEnteredFunctions && this.appendLog({ functionEntered: [key, index] }),
    // Reported at once, because unwinding the stack or formatting the loop's data may not terminate either.
    onIterationLimitExceeded: () =>
      this.send({
        iterationLimitExceeded: {
          testCount: this.#run?.getSummary().testCount ?? 0,
          enteredFunctions: this.runtime.getEnteredFunctions(),
        },
      }),
  });
  protected readonly tracer = new Tracer(this.runtime);
  /** The state after loading, if the load is restorable. */
  protected loadedState?: StateSnapshot;
  /** Set during a load or a run, which it fails. */
  protected onUncaughtError?: (error: unknown) => void;
  #scopes = new ScopeList();
  #tests: TestInfo[] = [];
  #run?: TestRun;

  constructor(
    protected readonly send: SendMessage,
    protected readonly limits: SessionLimits,
  ) {}

  /** Discards the loaded tests and `loadedState`, and closes what they left open. */
  abstract unload(): Promise<void>;
  /** Evaluates the project's modules and lists the tests. It must call `installRuntime` first. */
  protected abstract loadTests(request: LoadRequest): Promise<TestInfo[]>;
  protected abstract runTests(run: TestRun): Promise<void>;
  protected abstract onLoadFailed(): void;
  protected abstract onRestoreFailed(): void;
  /** Closes the timers and handles that the last run left open. */
  protected abstract closeRunResources(wasRestored: boolean): Promise<void> | void;
  /** `undefined` if the run has destroyed the realm, so that its leaks are unknown. */
  protected abstract hasPendingTimers(): boolean | undefined;
  /** Snapshots the global state, and lists the other entry points to the project's state. */
  protected abstract getStateRoots(): Omit<StateRoots, 'scopes'>;
  /** Returns those of `files` that may define one of `functions`. */
  protected abstract findDefiningFiles(functions: unknown[], files: string[]): string[];
  /** Writes a record that must not be lost if the worker is killed. */
  protected abstract appendLog(record: LogRecord): void;
  /** The project's values that only the runner references, such as test functions. */
  protected getRunnerRoots?(): unknown[] | undefined;
  protected onTestStart?(test: number, request: TestRunRequest): void;
  protected wasTimeoutForced?(): boolean;

  async load(request: LoadRequest): Promise<LoadReply> {
    await this.unload();
    this.runtime.detachFiles();
    this.#scopes.list = [];
    this.beginPhase(request, true);
    const errors: unknown[] = [];
    this.#tests = [];
    try {
      this.#tests = await this.loadTests(request);
    } catch (error) {
      errors.push(error);
      this.onLoadFailed();
    }
    this.endPhase([]);
    if (errors[0] instanceof UnsupportedError) throw errors[0];
    const summary = { tests: this.#tests, scopeCount: this.#scopes.list.length, isRestoreComplete: false };
    if (request.isRestorable && errors.length === 0) this.loadedState = this.#takeSnapshot();
    const failures = errors.map((error) => ({ message: describeError(error), canBeTimeout: false }));
    return { summary, observations: this.tracer.takeObservations(failures) };
  }

  async run(request: TestRunRequest): Promise<RunReply> {
    const leakDetector = request.findsLeaks ? this.#createLeakDetector(request) : undefined;
    const run = (this.#run = this.#createRun(request, leakDetector));
    this.beginPhase(request, false);
    this.#scopes.open = request.findsWriters;
    await this.runTests(run);
    this.#run = undefined;
    this.endPhase(run.running);
    const hasPendingTimers = leakDetector && this.hasPendingTimers();
    const leakingFiles = hasPendingTimers === undefined ? undefined : leakDetector?.finish(hasPendingTimers);
    let isClean = false;
    if (this.loadedState === undefined) await this.unload();
    else {
      const needsRestore = !request.isStateless || run.hasFailed;
      isClean = needsRestore && this.#restoreState(this.loadedState);
      await this.closeRunResources(needsRestore);
    }
    return {
      summary: { ...run.getSummary(), isClean, leakingFiles },
      observations: this.tracer.takeObservations(run.failures),
    };
  }

  /** Defines the globals that instrumented code calls. */
  protected installRuntime(realm: Internal): void {
    Object.defineProperties(realm, { __hotmut__: { value: this.runtime }, hotmutScopes: { value: this.#scopes } });
    patchFunctionToString(realm, this.runtime);
  }

  /** A phase is one load or one run. The project's code executes only inside a phase. */
  protected beginPhase(mode: RuntimeMode, isLoading: boolean): void {
    this.runtime.setMode(mode);
    this.#scopes.open = this.tracer.isLoading = isLoading;
  }

  protected endPhase(running: number[]): void {
    this.tracer.flushTrace(running, () => false);
    this.#scopes.open = false;
    this.onUncaughtError = undefined;
  }

  #createLeakDetector(request: TestRunRequest): LeakDetector | undefined {
    const expected = listExpectedTests(request, this.#tests);
    if (!expected.every((test) => test in this.#tests)) return undefined;
    const source = {
      getStateRoots: () => ({ ...this.getStateRoots(), scopes: this.#scopes.list }),
      findDefiningFiles: this.findDefiningFiles.bind(this),
    };
    return new LeakDetector(source, this.#tests, expected, request.mutant !== null);
  }

  #createRun(request: TestRunRequest, leakDetector?: LeakDetector): TestRun {
    const getFile = (running: number[]): string | undefined => this.#tests[running[0] ?? run.lastStarted]?.file;
    const detectWrite = request.findsWriters
      ? createWriteDetector(() => this.#takeSnapshot(), this.#scopes, getFile, this.limits.writeDetection)
      : () => false;
    let lastHeartbeatMs = platform.getTimeMs();
    const run: TestRun = new TestRun(request, this.#tests, {
      onBoundary: (running) => {
        this.tracer.flushTrace(running, (isExternal) => {
          leakDetector?.onBoundary(running, isExternal);
          return detectWrite(running);
        });
        // With one test running, that test is about to end. With none, a test is about to start.
        this.#scopes.open = request.findsWriters && running.length === 1;
        if (!request.isTraced || platform.getTimeMs() - lastHeartbeatMs < this.limits.traceHeartbeatMs) return;
        lastHeartbeatMs = platform.getTimeMs();
        this.send('heartbeat');
      },
      onTestStart: (test) => {
        leakDetector?.onTestStart(test);
        this.onTestStart?.(test, request);
      },
      wasTimeoutForced: () => this.wasTimeoutForced?.() ?? false,
      isIterationLimitExceeded: () => this.runtime.isIterationLimitExceeded,
    });
    return run;
  }

  #takeSnapshot(): StateSnapshot {
    const { globals, sharedRoots, isExcluded } = this.getStateRoots();
    const heap = new HeapSnapshot(this.#scopes.list, [...sharedRoots, ...(this.getRunnerRoots?.() ?? [])], isExcluded);
    return { globals, heap, scopeCount: this.#scopes.list.length };
  }

  /** Returns true if the state is known to have been unchanged. */
  #restoreState({ globals, heap, scopeCount }: StateSnapshot): boolean {
    const previousCount = getRestoreCount();
    const areGlobalsRestored = globals.restore();
    if (!(heap.restore() && areGlobalsRestored)) this.onRestoreFailed();
    const isUnchanged = getRestoreCount() === previousCount && scopeCount === this.#scopes.list.length;
    this.#scopes.list.length = scopeCount;
    return isUnchanged && !heap.hasWeakCollection;
  }
}
