// Detects that the tests are only waiting. If nothing pending can finish a test, its timeout (the deadline) fires at
// once. If only timers can, the wait is skipped. The signal is `beforeExit`, which is exact for every resource that
// keeps a process alive.
import { observeMethod, patchMethod } from '../../core/patch.js';
import type { Adapter } from '../adapter.js';
import type { Clock } from './clock.js';
import { type HandleTracker, type Timer, timerPrototype } from './handles.js';

const MAX_POLL_INTERVAL_MS = 16;
const { clearTimeout, setImmediate } = globalThis;

/** Identifies the interval with which an HTTP server enforces its request timeouts. */
const isHttpServerTimer = (timer: Timer): boolean => timer._onTimeout.name === 'bound checkConnections';

export class StallDetector {
  /** Whether a deadline was fired early since `start`. */
  hasFiredDeadline = false;
  #maxSkippedMs = 0;
  #pollTimer?: NodeJS.Timeout;
  /** The tests' timers that hotmut has unreferenced. */
  #unreferenced = new Set<Timer>();
  #onStall?: () => void;
  #onDrain?: () => void;

  constructor(
    private handles: HandleTracker,
    private adapter: Adapter,
    private clock: Clock,
  ) {
    // The user's own process would not be exiting at this point, so the tests' listeners must not be called.
    patchMethod(process, 'emit', (emit, self, args) =>
      args[0] === 'beforeExit' ? (this.#onEmptyLoop(), false) : emit.apply(self, args),
    );
    // signal-exit, which Jest's cache uses, replaces `emit` with the version that it captured when it loaded.
    process.on('beforeExit', () => this.#onEmptyLoop());
    // The tests must not observe that hotmut has unreferenced a timer.
    patchMethod(timerPrototype, 'hasRef', (hasRef, timer) => this.#unreferenced.has(timer) || hasRef.call(timer));
    for (const method of ['unref', 'ref'])
      observeMethod(timerPrototype, method, (timer) => this.#unreferenced.delete(timer));
  }

  /** `onStall` is called when nothing is pending and no deadline is set, where the user's own process would exit. */
  start(maxSkippedMs: number, onStall: () => void): void {
    this.hasFiredDeadline = false;
    this.#maxSkippedMs = maxSkippedMs;
    this.#onStall = onStall;
    this.#schedulePoll(1);
  }

  stop(): void {
    clearTimeout(this.#pollTimer);
    this.#refTimers();
    this.handles.loopback.refEndpoints();
    this.handles.loopback.unpaired.clear();
    this.#onStall = this.#onDrain = undefined;
  }

  /** Resolves to true when the process would exit by itself, or to false after `timeoutMs`. */
  waitForDrain(timeoutMs?: number): Promise<boolean> {
    return new Promise((resolve) => {
      this.#onDrain = () => resolve(true);
      if (timeoutMs !== undefined) this.handles.setUntrackedTimeout(() => resolve(false), timeoutMs).unref();
    });
  }

  /** Tests may be waiting for an external peer, whose clock cannot be advanced. */
  #canSkipTime(): boolean {
    return this.clock.skippedMs < this.#maxSkippedMs && !this.handles.hasExternalPeer();
  }

  /** Each poll unreferences the runner's timers, and those timers and sockets of the tests that need no real wait. */
  #schedulePoll(delayMs: number): void {
    const poll = (): void => {
      this.#refTimers();
      const { deadline, others } = this.#partitionTimers();
      const canSkip = this.#canSkipTime();
      for (const timer of others)
        if (timer.hasRef() && (canSkip || this.#isDueAfter(timer, deadline))) this.#unreferenced.add(timer.unref());
      for (const timer of this.handles.getPendingTimers()) if (this.adapter.classifyTimer?.(timer)) timer.unref();
      this.handles.loopback.refEndpoints();
      this.handles.loopback.unrefEndpoints(this.handles.getIdleEndpoints() ?? []);
      this.#schedulePoll(canSkip ? 1 : Math.min(2 * delayMs, MAX_POLL_INTERVAL_MS));
    };
    this.#pollTimer = this.handles.setUntrackedTimeout(poll, delayMs).unref();
  }

  #isDueAfter(timer: Timer, deadline: Timer | undefined): boolean {
    return deadline !== undefined && this.clock.getDueTime(timer) > this.clock.getDueTime(deadline);
  }

  /** References the timers that a poll has unreferenced. Returns true if any of them is still pending. */
  #refTimers(): boolean {
    return [...this.#unreferenced].filter((timer) => !timer.ref()._destroyed).length > 0;
  }

  #partitionTimers(): { deadline?: Timer; others: Timer[] } {
    const timers = this.handles
      .getPendingTimers()
      .filter((timer) => this.adapter.classifyTimer?.(timer) !== 'background');
    const deadline = timers.find((timer) => this.adapter.classifyTimer?.(timer) === 'deadline');
    return { deadline, others: timers.filter((timer) => timer !== deadline) };
  }

  #onEmptyLoop(): void {
    if (this.#onStall === undefined) return;
    const { handles, adapter } = this;
    const { deadline, others } = this.#partitionTimers();
    const hasPendingRequests = adapter.hasPendingRequests?.();
    const hasOpenEndpoint = handles.loopback.refEndpoints();
    const isIoIdle = !hasPendingRequests && (!handles.hasOpenHandle() || handles.getIdleEndpoints() !== undefined);
    const isDeadlineNext =
      deadline && others.every((timer) => this.#isDueAfter(timer, deadline) && !adapter.classifyTimer?.(timer));
    const hasPendingTimer = this.#refTimers();
    if (isDeadlineNext && isIoIdle) return this.#fireDeadline(deadline);
    const hasTestTimer = !others.every(isHttpServerTimer);
    if (isIoIdle && this.#canSkipTime() && (hasPendingTimer || deadline || (hasOpenEndpoint && hasTestTimer))) {
      const timers = deadline ? [deadline, ...others] : others;
      handles.runUntracked(() => this.clock.skipToFirstTimer(timers, this.#maxSkippedMs));
    }
    // A server that only the tests can connect to would keep the user's own process waiting forever.
    const isDeadlocked = isIoIdle && !deadline && !this.#onDrain && !hasTestTimer;
    if (hasPendingTimer || (hasOpenEndpoint && !isDeadlocked)) return;
    if (this.#onDrain) setImmediate(this.#onDrain);
    // A deadline or the runner's channel would keep the process alive, and unreferenced resources could then fire.
    else if (deadline || hasPendingRequests !== undefined) handles.setUntrackedTimeout(() => {}, 2);
    else setImmediate(this.#onStall);
  }

  #fireDeadline(deadline: Timer): void {
    const { _onTimeout: callback, _timerArgs: args = [] } = deadline;
    clearTimeout(deadline);
    this.hasFiredDeadline = true;
    setImmediate(() => callback.apply(deadline, args));
  }
}
