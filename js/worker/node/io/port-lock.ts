// Serializes the tests that bind a fixed port across workers. The other tests of their runs stay parallel.
import path from 'node:path';
import { native } from '../../../native.js';
import { runDirectory } from '../setup.js';

const RETRY_INTERVAL_MS = 2;
const { wait } = Atomics;
const sleepBuffer = new Int32Array(new SharedArrayBuffer(4));

export class PortLock {
  isHeld = false;
  #lock?: InstanceType<typeof native.FileLock>;

  /** `sendHeartbeat` excludes the wait from the run's timeout. */
  constructor(
    private sendHeartbeat: () => void,
    private heartbeatIntervalMs: number,
  ) {}

  /** Blocks the thread, so call it before the runner starts a test's timeout. */
  acquire(): void {
    const lock = (this.#lock ??= new native.FileLock(path.join(runDirectory, 'ports.lock')));
    for (let waitedMs = 0; !this.isHeld && !lock.tryLock(); waitedMs += RETRY_INTERVAL_MS) {
      if (waitedMs % this.heartbeatIntervalMs < RETRY_INTERVAL_MS) this.sendHeartbeat();
      wait(sleepBuffer, 0, 0, RETRY_INTERVAL_MS);
    }
    this.isHeld = true;
  }

  release(): void {
    if (this.isHeld) this.#lock?.unlock();
    this.isHeld = false;
  }
}
