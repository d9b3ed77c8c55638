// Attributes hits, time and side effects to the tests during which they occur.
import type { Observations, ReportedFailure, Trace } from '../../../generated/protocol.js';
import { platform } from '../platform.js';
import type { MutantRuntime } from './mutant-runtime.js';

export class Tracer {
  isLoading = false;
  /** The instrumented files that tests have read as data. */
  readonly filesRead = new Set<string>();
  #traces: Trace[] = [];
  #usedSharedResource = false;
  #usedFixedPort = false;
  #hasExternalEffect = false;
  #intervalStartMs = 0;

  constructor(private runtime: MutantRuntime) {}

  recordFixedPort(): void {
    this.#usedFixedPort = this.#hasExternalEffect = true;
  }

  /** Records an effect that a restore does not undo. `isShared` means that other workers can observe it. */
  recordExternalEffect(isShared: boolean): void {
    this.#hasExternalEffect = true;
    this.#usedSharedResource ||= isShared;
  }

  /** Ends an interval in which the tests `running` ran. `detectWrite` returns whether the interval changed state. */
  flushTrace(running: number[], detectWrite: (isExternal: boolean) => boolean): void {
    const durationMs = (platform.getTimeMs() - this.#intervalStartMs) / Math.max(running.length, 1);
    const writesState = detectWrite(this.#hasExternalEffect);
    this.runtime.recorder.flushSamples(running[0]);
    if (this.runtime.mode.isTraced) {
      const trace: Trace = {
        isLoading: this.isLoading,
        durationMs,
        hits: this.runtime.takeHits(),
        writesState,
        usesSharedResource: this.#usedSharedResource || (this.#usedFixedPort && running.length !== 1),
        bindsPort: this.#usedFixedPort,
        hasExternalState: this.#hasExternalEffect && running.length > 0,
      };
      if (running.length === 0 && (trace.usesSharedResource || Object.keys(trace.hits).length > 0))
        this.#traces.push(trace);
      for (const test of running) this.#traces.push({ ...trace, test });
      this.#intervalStartMs = platform.getTimeMs();
    }
    this.#usedSharedResource = this.#usedFixedPort = this.#hasExternalEffect = false;
  }

  /** The caller may overwrite `needsRestart` and `memoryBytes`. */
  takeObservations(failures: ReportedFailure[]): Observations {
    const { runtime } = this;
    const readFiles = [...this.filesRead];
    this.filesRead.clear();
    return {
      failures,
      exceedsIterationLimit: runtime.isIterationLimitExceeded,
      isCovered: runtime.isMutantCovered,
      enteredFunctions: runtime.mode.mutant ? runtime.getEnteredFunctions() : {},
      recordedValues: runtime.recorder.takeValues(),
      readFiles,
      coverage: runtime.mode.isTraced
        ? {
            traces: this.#traces.splice(0),
            loopIterations: runtime.takeIterations(),
            loadedFileKeys: runtime.getAttachedKeys(),
          }
        : undefined,
      needsRestart: false,
      memoryBytes: 0,
    };
  }
}
