// The session of a Node worker. It is the same for every runner.
import './platform.js';
import fs from 'node:fs';
import path from 'node:path';
import type {
  LoadRequest,
  LogRecord,
  RuntimeMode,
  SessionLimits,
  StandaloneMode,
  TestInfo,
  TestRunRequest,
} from '../../generated/protocol.js';
import { describeError } from '../core/errors.js';
import { type LoadReply, type RunReply, type SendMessage, Session } from '../core/session.js';
import type { GlobalStateSnapshot } from '../core/state/global-state.js';
import type { HeapSnapshot } from '../core/state/heap-snapshot.js';
import type { TestRun } from '../core/test-run.js';
import type { Adapter, LoadContext } from './adapter.js';
import { Clock } from './event-loop/clock.js';
import { HandleTracker, type Timer } from './event-loop/handles.js';
import { StallDetector } from './event-loop/stall-detector.js';
import { hasHiddenState } from './hidden-state.js';
import { addPreload } from './io/child-environment.js';
import { trackEffects } from './io/effects.js';
import { getUnproxiedEnvironment, recordChildInputs, setInputLog, trackProjectInputs } from './io/inputs.js';
import { PortLock } from './io/port-lock.js';
import { reusePorts } from './io/port-pool.js';
import { reloadsDependencies } from './modules/dependencies.js';
import { findDefiningFiles, getExposedFileCount } from './modules/scopes.js';
import { snapshotGlobals } from './process-state.js';
import { appendRecord, runDirectory, sandboxName, setup } from './setup.js';

const { setImmediate } = globalThis;
const { stringify } = JSON;
const { writeFileSync } = fs;
const env = getUnproxiedEnvironment(process);
const waitForImmediate = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

export class NodeSession extends Session {
  #handles = new HandleTracker((childEnv) => this.#onSpawn(childEnv));
  #clock = new Clock();
  #portLock = new PortLock(() => this.send('heartbeat'), this.limits.portLockHeartbeatMs);
  #stallDetector: StallDetector;
  /** The globals before any project code executed. */
  #initialGlobals?: GlobalStateSnapshot;
  #previousTracedLoad?: { heap: HeapSnapshot; fileCount: number };
  #groupKey?: string;
  #needsRestart = false;
  #isUnloaded = false;
  #editedFile: LoadRequest['editedFile'] = null;

  constructor(
    private adapter: Adapter,
    private logFile: string,
    send: SendMessage,
    limits: SessionLimits,
  ) {
    super(send, limits);
    trackEffects({
      // File writes count only while project code may be executing.
      onFileWritten: (isShared) => this.#handles.current && this.tracer.recordExternalEffect(isShared),
      onFixedAddressBound: () => this.tracer.recordFixedPort(),
      redirectSourceRead: (file) => this.#redirectSourceRead(file),
    });
    reusePorts();
    this.#stallDetector = new StallDetector(this.#handles, adapter, this.#clock);
    if (adapter.hasPendingRequests !== undefined) return;
    const emitter: NodeJS.EventEmitter = process;
    for (const event of ['uncaughtException', 'unhandledRejection'])
      emitter.on(event, (error) => emitter.listenerCount(event) === 1 && this.onUncaughtError?.(error));
  }

  override async load(request: LoadRequest): Promise<LoadReply> {
    const reply = await super.load(request);
    if (request.isTraced) reply.summary.isRestoreComplete = this.#isRestoreComplete();
    reply.observations.needsRestart = this.#needsRestart;
    return reply;
  }

  override async run(request: TestRunRequest): Promise<RunReply> {
    const reply = await super.run(request);
    this.#portLock.release();
    reply.summary.hasSkippedWaits = this.#clock.skippedMs > 0;
    reply.observations.needsRestart = this.#needsRestart;
    return reply;
  }

  async unload(): Promise<void> {
    if (this.#isUnloaded) return;
    this.#isUnloaded = true;
    this.loadedState = undefined;
    this.adapter.unload?.();
    this.#needsRestart ||= this.#initialGlobals?.restore() === false;
    if ([this.#handles.run.close(), this.#handles.load.close()].includes(true)) await waitForImmediate();
  }

  protected loadTests(request: LoadRequest): Promise<TestInfo[]> {
    const groupKey = stringify(request.group);
    const context: LoadContext = {
      ...request,
      groupKey,
      isNewGroup: groupKey !== this.#groupKey,
      enterRealm: (realm) => this.#enterRealm(realm),
      beginAdoptingChanges: () => this.#initialGlobals?.beginAdoptingChanges() ?? (() => {}),
    };
    this.#groupKey = groupKey;
    if (context.isNewGroup) setInputLog(this.logFile);
    this.#editedFile = request.editedFile;
    return new Promise((resolve, reject) => {
      this.onUncaughtError = reject;
      this.#stallDetector.start(request.maxSkippedMs, () =>
        reject(new Error('The tests cannot finish loading: they are waiting, and no timer or I/O is pending.')),
      );
      this.adapter.load(context).then(resolve, reject);
    });
  }

  protected runTests(run: TestRun): Promise<void> {
    return new Promise((resolve, reject) => {
      let wasAborted = false;
      this.onUncaughtError = (error) => {
        run.recordFailure(error);
        this.adapter.abortTest?.(new Error(describeError(error)));
      };
      this.#stallDetector.start(run.request.maxSkippedMs, () => {
        const canContinue = this.adapter.abortTest !== undefined && !wasAborted;
        wasAborted = run.request.bail;
        this.onUncaughtError?.(new Error('The test cannot finish: it is waiting, and no timer or I/O is pending.'));
        // The runner is blocked in the middle of its run.
        if (!canContinue) resolve(void (this.#needsRestart = true));
      });
      const finished = this.adapter.run(run).then(() => this.#checkTeardown(run));
      finished.then(resolve, reject);
    });
  }

  protected onLoadFailed(): void {
    this.#needsRestart = this.#initialGlobals?.restore() === false;
  }

  protected onRestoreFailed(): void {
    this.#needsRestart = true;
  }

  protected closeRunResources(wasRestored: boolean): Promise<void> | void {
    if (this.#handles.run.close() && wasRestored) return waitForImmediate();
  }

  protected hasPendingTimers = () => this.#handles.getPendingTimers().some((timer) => timer.hasRef());
  protected findDefiningFiles = findDefiningFiles;
  protected appendLog = (record: LogRecord) => appendRecord(this.logFile, record);
  protected override getRunnerRoots = () => this.adapter.getRoots?.();
  protected override wasTimeoutForced = () => this.#stallDetector.hasFiredDeadline;

  protected getStateRoots() {
    const globals = snapshotGlobals(this.#initialGlobals?.realm);
    const sharedRoots = [
      ...(this.#initialGlobals?.getAddedGlobals() ?? []),
      ...(this.adapter.getSharedRoots?.() ?? []),
    ];
    const isExcluded = (value: object): boolean =>
      value === globalThis || globals.includes(value) || this.adapter.isRunnerObject?.(value) === true;
    return { globals, sharedRoots, isExcluded };
  }

  protected override onTestStart(test: number, { portTests }: TestRunRequest): void {
    if (portTests.includes(test)) this.#portLock.acquire();
    else if (this.#portLock.isHeld && test > portTests.at(-1)! && !this.#handles.hasOpenHandle())
      this.#portLock.release();
  }

  protected override beginPhase(mode: RuntimeMode, isLoading: boolean): void {
    super.beginPhase(mode, isLoading);
    this.#clock.resetDate();
    this.#isUnloaded = false;
    for (const [name, value] of Object.entries(this.#getChildVariables())) env[name] = value;
    if (mode.mutant) env.__STRYKER_ACTIVE_MUTANT__ = String(mode.mutant.id);
    else delete env.__STRYKER_ACTIVE_MUTANT__;
    this.#handles.current = isLoading ? this.#handles.load : this.#handles.run;
  }

  protected override endPhase(running: number[]): void {
    this.#stallDetector.stop();
    super.endPhase(running);
    this.#handles.current = undefined;
  }

  /** Detects what fails the user's own run after its last test: a late error, an exit code or a hanging process. */
  async #checkTeardown(run: TestRun): Promise<void> {
    // Node reports unhandled rejections between iterations of the event loop.
    await waitForImmediate();
    if (!this.adapter.waitsForExit || run.shouldStop) return;
    const { checksTeardown, isTraced } = run.request;
    const { drainTimeoutMs, maxDrainedTimerMs } = this.limits;
    const isLongTimeout = (timer: Timer): boolean =>
      timer.hasRef() && timer._repeat === null && timer._idleTimeout > maxDrainedTimerMs;
    const hasLongTimeout = this.#handles.getPendingTimers().some(isLongTimeout);
    const shouldDrain = checksTeardown ? !hasLongTimeout : isTraced && run.includesAllTests;
    if (shouldDrain && !(await this.#stallDetector.waitForDrain(checksTeardown ? undefined : drainTimeoutMs)))
      run.hasTeardownErrors = true;
    if (process.exitCode) run.recordTeardownError(new Error(`The tests set the exit code to ${process.exitCode}.`));
  }

  #enterRealm(realm: object): void {
    if (this.#initialGlobals?.realm === realm) return;
    this.installRuntime(realm);
    trackProjectInputs(realm);
    this.#clock.patchRealm(realm);
    // The timers and handles that the runner created during its setup stay open.
    this.#handles.load.timers.length = this.#handles.load.handles.length = 0;
    this.#initialGlobals = snapshotGlobals(realm);
  }

  /** Whether a restore resets all that a reload would. Compares this traced load with the previous one, which ran. */
  #isRestoreComplete(): boolean {
    const [previous, heap, fileCount] = [this.#previousTracedLoad, this.loadedState?.heap, getExposedFileCount()];
    this.#previousTracedLoad = heap && this.adapter.getRoots && { heap, fileCount };
    // A module that a test loads is not in the snapshot.
    if (!previous || !heap || previous.fileCount !== fileCount || reloadsDependencies()) return false;
    if (this.#handles.getPendingTimers().length > 0 || this.#handles.hasOpenHandle()) return false;
    return !hasHiddenState(heap, previous.heap);
  }

  #redirectSourceRead(file: string): string {
    this.tracer.filesRead.add(file);
    if (this.#editedFile?.[0] !== file) return setup.originals[file];
    const copy = path.join(setup.cacheDirectory, `edited-${process.env.HOTMUT_WORKER}`);
    writeFileSync(copy, this.#editedFile[1]);
    return copy;
  }

  /** The environment variables that instrumented code needs in a child process or thread. */
  #getChildVariables(): Record<string, string> {
    const mode: StandaloneMode = { ...this.runtime.mode, logFile: this.logFile };
    return { HOTMUT_MODE: JSON.stringify(mode), HOTMUT_RUN_DIR: runDirectory, HOTMUT_SANDBOX: sandboxName };
  }

  #onSpawn(childEnv: NodeJS.ProcessEnv): Record<string, string> {
    this.tracer.recordExternalEffect(false);
    recordChildInputs();
    const preload = this.runtime.mode.isTraced && addPreload(childEnv, setup.originalTracerFlag);
    return { ...this.#getChildVariables(), ...preload };
  }
}
