// The interface between the Node session and a test runner.
import type { Discovery, GroupSpec, LoadRequest, TestInfo } from '../../generated/protocol.js';
import type { RequestHandler } from '../core/session.js';
import type { TestRun } from '../core/test-run.js';
import type { Timer } from './event-loop/handles.js';

/** The request for one load, and the session's callbacks for it. */
export interface LoadContext extends LoadRequest {
  /** Identifies the test group. */
  groupKey: string;
  /** Whether this is the first load, or the previous load was of another test group. */
  isNewGroup: boolean;
  /** Call once the tests' global object is ready, before any project code executes in it. */
  enterRealm(realm: object): void;
  /** Call before a dependency that stays loaded is first evaluated, and call the result after. Its globals are kept. */
  beginAdoptingChanges(): () => void;
}

export interface Adapter {
  /** Finds the test groups and runs the global setup. */
  discover?(): Promise<Partial<Discovery>>;
  /** Starts the initialization that the first load would otherwise do. */
  warmUp?(): void;
  /** Called while the worker is idle. It must read no test or source file and have no effect outside the process. */
  prepare?(): Promise<unknown>;
  /** Starts a worker, for a runner that must do so itself. Resolves to the exit reason when the worker has exited. */
  spawn?(group: GroupSpec, workerKey: string): Promise<string>;
  /** Runs the global teardown. */
  finish?(): Promise<void>;
  /** For a runner that loads and runs the tests itself. `logFile` receives the records that cannot wait for a reply. */
  createSession?(logFile: string): RequestHandler;
  /** Re-evaluates the project's modules and lists the tests. Rejects if they fail to load. */
  load(context: LoadContext): Promise<TestInfo[]>;
  /** Runs the loaded tests that `run` includes, in declaration order. */
  run(run: TestRun): Promise<void>;
  /** Removes the runner's mocks, before the globals are restored. */
  unload?(): void;
  /** Identifies the timeout of the running test or hook, and the runner's background timers that no test awaits. */
  classifyTimer?(timer: Timer): 'deadline' | 'background' | undefined;
  /** For a runner whose channel to its parent keeps the process alive: whether a response is pending on it. */
  hasPendingRequests?(): boolean;
  /** Fails the running test, which cannot finish. */
  abortTest?(error: Error): void;
  /** Whether `value` belongs to the runner and must not be restored. */
  isRunnerObject?(value: object): boolean;
  /** All project values that the runner references. With this method, a restore can verify undetected mutants. */
  getRoots?(): unknown[];
  /** The values that the runner passes to the tests of every file. */
  getSharedRoots?(): unknown[];
  /** Whether the user's own run ends only when the event loop is empty, and fails by the process's exit code. */
  waitsForExit?: boolean;
}
