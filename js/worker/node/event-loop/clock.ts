// Advances all timers and clocks together, so that a test cannot distinguish a skipped wait from a real one.
import { type Internal, observeMethod, patchMethod } from '../../core/patch.js';
import { createClearedTimer, type Timer, timerPrototype } from './handles.js';

export class Clock {
  /** The time skipped since `resetDate`. */
  skippedMs = 0;
  /** The time skipped in this process. It is never reset, because monotonic clocks must not go back. */
  #totalSkippedMs = 0;
  #rescheduled = new WeakMap<Timer, { start: number; due: number }>();
  #patchedRealms = new WeakSet<object>();

  constructor() {
    observeMethod(timerPrototype, 'refresh', (timer) => this.#rescheduled.delete(timer));
    const performancePrototype = Object.getPrototypeOf(performance);
    patchMethod(performancePrototype, 'now', (getTime, self) => getTime.call(self) + this.#totalSkippedMs);
    this.patchRealm(globalThis);
  }

  patchRealm(realm: Internal): void {
    if (this.#patchedRealms.has(realm)) return;
    this.#patchedRealms.add(realm);
    const { Date: RealDate } = realm;
    // A runner's fake timers are independent of the real clock.
    if (RealDate.clock !== undefined) return;
    const getRealTime = RealDate.now;
    patchMethod(RealDate, 'now', () => getRealTime() + this.skippedMs);
    RealDate.prototype.constructor = realm.Date = new Proxy(RealDate, {
      construct: (_, args, target) =>
        Reflect.construct(RealDate, args.length > 0 ? args : [getRealTime() + this.skippedMs], target),
    });
    // Jest's process objects are copies of the real one, including its patches.
    if (realm.process !== process) return;
    const { bigint } = process.hrtime;
    const getNanoseconds = (): bigint => bigint() + BigInt(this.#totalSkippedMs) * 1_000_000n;
    patchMethod(process, 'uptime', (uptime) => uptime() + this.#totalSkippedMs / 1e3);
    patchMethod(process.hrtime, 'bigint', getNanoseconds);
    patchMethod(process, 'hrtime', (hrtime, _, [start]) => {
      if (this.#totalSkippedMs === 0) return hrtime(start);
      const elapsed = getNanoseconds() - (start ? BigInt(start[0]) * 1_000_000_000n + BigInt(start[1]) : 0n);
      return [Number(elapsed / 1_000_000_000n), Number(elapsed % 1_000_000_000n)];
    });
  }

  resetDate(): void {
    this.skippedMs = 0;
  }

  getDueTime(timer: Timer): number {
    const schedule = this.#rescheduled.get(timer);
    return schedule?.start === timer._idleStart ? schedule.due : timer._idleStart + timer._idleTimeout;
  }

  /** Advances to 1 ms before the first of `timers` is due, unless `skippedMs` would then exceed `maxSkippedMs`. */
  skipToFirstTimer(timers: Timer[], maxSkippedMs: number): void {
    const loopTime = createClearedTimer()._idleStart;
    const waits = timers
      .map((timer) => ({ timer, remainingMs: Math.trunc(this.getDueTime(timer)) - loopTime }))
      .sort((left, right) => left.remainingMs - right.remainingMs);
    const skipMs = waits[0].remainingMs - 1;
    if (skipMs <= 0 || this.skippedMs + skipMs > maxSkippedMs) return;
    this.skippedMs += skipMs;
    this.#totalSkippedMs += skipMs;
    for (const { timer, remainingMs } of waits) {
      // Node reads `_idleTimeout` only to schedule the timer in `refresh`, so it can be restored afterward.
      const duration = timer._idleTimeout;
      timer._idleTimeout = remainingMs - skipMs;
      timer.refresh();
      timer._idleTimeout = duration;
      this.#rescheduled.set(timer, { start: timer._idleStart, due: timer._idleStart + remainingMs - skipMs });
    }
  }
}
