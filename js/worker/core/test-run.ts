// One run of the loaded tests: the selection, and the results that the adapter has reported.
import type { ReportedFailure, RunSummary, TestInfo, TestRunRequest } from '../../generated/protocol.js';
import { describeError, INJECTED_FAILURE_MESSAGE } from './errors.js';

/** The indexes of the tests that `request` selects and that are not skipped. */
export function listExpectedTests(request: TestRunRequest, tests: TestInfo[]): number[] {
  return (request.tests ?? [...tests.keys()]).filter((test) => !tests[test]?.skipped);
}

interface RunObserver {
  /** Called before the set of running tests changes. */
  onBoundary(running: number[]): void;
  /** Called before a test starts, and before the runner starts its timeout. */
  onTestStart(test: number): void;
  /** Whether the runner's timeout was fired before it was due, so that a timeout message does not mean slowness. */
  wasTimeoutForced(): boolean;
  isIterationLimitExceeded(): boolean;
}

export class TestRun {
  /** The indexes of the running tests. There are several if tests are concurrent. */
  running: number[] = [];
  lastStarted?: number;
  hasTeardownErrors = false;
  readonly failures: ReportedFailure[] = [];
  #selected: Set<number> | null;
  #finished = new Set<number>();
  #executedCount = 0;
  #hasToleratedFailure = false;

  constructor(
    readonly request: TestRunRequest,
    private tests: TestInfo[],
    private observer: RunObserver,
  ) {
    this.#selected = request.tests && new Set(request.tests);
  }

  get includesAllTests(): boolean {
    return this.#selected === null;
  }

  get hasFailed(): boolean {
    return this.failures.length > 0;
  }

  /** Whether the remaining tests can be skipped. */
  get shouldStop(): boolean {
    return (this.request.bail && this.hasFailed) || this.observer.isIterationLimitExceeded();
  }

  includes(test: number): boolean {
    return this.#selected?.has(test) ?? true;
  }

  /** Whether a selected test has an index from `start` (inclusive) to `end` (exclusive). */
  includesAnyInRange(start: number, end: number): boolean {
    return this.request.tests?.some((test) => test >= start && test < end) ?? true;
  }

  /** Call before the first hook of `test`. */
  startTest(test: number): void {
    if (this.running.includes(test)) return;
    this.observer.onTestStart(test);
    this.observer.onBoundary(this.running);
    this.running.push((this.lastStarted = test));
  }

  /** Call after the last hook of `test`. */
  endTest(test: number, wasSkipped = false): void {
    if (this.running.includes(test)) {
      this.observer.onBoundary(this.running);
      this.running.splice(this.running.indexOf(test), 1);
    }
    if (!this.#finished.has(test) && !wasSkipped) this.#executedCount++;
    this.#finished.add(test);
  }

  /** Call where the runner would catch an error from the test's body. */
  throwInjectedFailure(): void {
    if (this.request.injectsFailure) throw new Error(INJECTED_FAILURE_MESSAGE);
  }

  /** `test` defaults to the last test that started, or else to the first expected test. */
  recordFailure(error: unknown, test = this.lastStarted ?? listExpectedTests(this.request, this.tests)[0]): void {
    if (this.request.flakyTests.includes(test)) return void (this.#hasToleratedFailure = true);
    if (this.request.bail && this.hasFailed) return;
    if (this.failures.some((failure) => failure.test === test)) return;
    this.failures.push({ test, message: describeError(error), canBeTimeout: !this.observer.wasTimeoutForced() });
  }

  /** Records an error that occurs only after the last test, and that unmutated runs may have too. */
  recordTeardownError(error: unknown): void {
    // A failed test sets the exit code and skips its own cleanup, which must not be attributed to the last test.
    if (this.request.checksTeardown && !this.#hasToleratedFailure && !this.hasFailed) this.recordFailure(error);
    else this.hasTeardownErrors = true;
  }

  getSummary(): RunSummary {
    const expected = this.shouldStop || this.hasFailed ? [] : listExpectedTests(this.request, this.tests);
    return {
      testCount: this.#executedCount + this.running.length,
      missingCount: expected.filter((test) => !this.#finished.has(test)).length,
      hasTeardownErrors: this.hasTeardownErrors,
      isClean: false,
      hasSkippedWaits: false,
    };
  }
}
