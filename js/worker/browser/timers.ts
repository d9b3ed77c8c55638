// Tracks the timers and animation frames that a run requests, so that they can be canceled when it ends.
import { type Internal, patchMethod } from '../core/patch.js';

const CANCEL_FUNCTIONS = {
  setTimeout: 'clearTimeout',
  setInterval: 'clearInterval',
  requestAnimationFrame: 'cancelAnimationFrame',
};

export class TimerTracker {
  /** A cancel function for each id. Animation frames have a separate id space, so their ids are negated. */
  #pending = new Map<number, () => void>();

  /** Call before any test code executes in `realm`. */
  constructor(realm: Internal) {
    for (const [scheduleName, cancelName] of Object.entries(CANCEL_FUNCTIONS)) {
      const cancel = realm[cancelName].bind(realm);
      const sign = scheduleName === 'requestAnimationFrame' ? -1 : 1;
      patchMethod(realm, cancelName, (_, __, [id]) => (this.#pending.delete(sign * id), cancel(id)));
      patchMethod(realm, scheduleName, (schedule, _, [callback, ...rest]) => {
        const onFire = (...args: unknown[]): unknown => (this.#pending.delete(sign * id), callback.apply(realm, args));
        const firesOnce = scheduleName !== 'setInterval' && typeof callback === 'function';
        const id: number = schedule.call(realm, firesOnce ? onFire : callback, ...rest);
        this.#pending.set(sign * id, () => cancel(id));
        return id;
      });
    }
  }

  hasPending(): boolean {
    return this.#pending.size > 0;
  }

  /** Timers that are already pending belong to the load, and are not canceled. */
  beginRun(): void {
    this.#pending.clear();
  }

  cancelAll(): void {
    for (const cancel of this.#pending.values()) cancel();
  }
}
