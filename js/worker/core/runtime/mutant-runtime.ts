// The runtime of the schemata (`src/instrument/schemata.rs`): activates a mutant, counts hits and stops
// non-terminating loops. Switches and loops of a file share one index space.
import type { Coverage, LogRecord, LoopLimits, RuntimeMode } from '../../../generated/protocol.js';
import { platform } from '../platform.js';
import { ValueRecorder } from './recorded-values.js';

export type SwitchCounts = Coverage['loopIterations'];

/** The function that each instrumented file declares. The schemata fix its property names. */
export interface FileFunction {
  /** For a switch, 1 skips the call to the runtime. For a loop, the iteration count up to which no call is made. */
  [index: number]: number;
  /** The active variant. */
  a: number;
  /** The number of steps that the file's loops have executed. */
  n: number;
  /** Receives the value of the expression whose switch is active. */
  v: ValueRecorder['observeValue'];
  /** The callback that `attach` returned. `iterations` is given only by loops. */
  r?: (index: number, iterations?: number) => boolean;
}

/** The measurements taken when a loop entry exceeded its iteration allowance. */
interface LoopCheckpoint {
  steps: number;
  stepsAtLastSample: number;
  bytes?: number;
  cpuMs?: number;
}

interface AttachedFile {
  switches: FileFunction;
  key: string;
  /** One letter per index. `f` is a function body. */
  kinds: string;
  /** The indexes of the functions that were entered since the mode was set. */
  entered: number[];
  /** The value of `switches[index]` while not tracing: 1 for a switch, the iteration allowance for a loop. */
  defaults: number[];
  hitCounts: number[];
  hitIndexes: number[];
  checkpoints: LoopCheckpoint[];
}

interface RuntimeObserver {
  /** Receives each event immediately, for a process that may be killed at any time and sends no reply. */
  log?(record: LogRecord): void;
  /** The first entry to a function while a mutant is active. */
  onFunctionEntered?(key: string, index: number): void;
  onIterationLimitExceeded?(): void;
}

const MAX_SMALL_INTEGER = 2 ** 30 - 1;
const STEPS_PER_RESOURCE_SAMPLE = 50_000;
/** Beyond its allowance and this count, a loop calls only at every 64th iteration. See `src/instrument/loops.rs`. */
const UNSAMPLED_ITERATIONS = 1024;

export class MutantRuntime {
  mode: RuntimeMode = { mutant: null, isTraced: false };
  isMutantCovered = false;
  isIterationLimitExceeded = false;
  readonly recorder = new ValueRecorder();
  #files: AttachedFile[] = [];
  #filesWithHits: AttachedFile[] = [];
  #iterations: SwitchCounts = {};
  /** They are read when the first mutant is activated. Until then, no loop is limited. */
  #limits?: LoopLimits;
  #observer: RuntimeObserver;

  constructor(observer: RuntimeObserver = {}) {
    this.#observer = observer;
  }

  /** Called by an instrumented file when it first executes. */
  attach(switches: FileFunction, key: string, kinds: string): FileFunction['r'] {
    const createZeros = (): number[] => Array.from({ length: kinds.length }, () => 0);
    const [defaults, hitCounts] = [createZeros(), this.mode.isTraced ? createZeros() : []];
    const file = { switches, key, kinds, entered: [], defaults, hitCounts, hitIndexes: [], checkpoints: [] };
    switches.a = switches.n = 0;
    switches.v = this.recorder.observeValue;
    this.#files.push(file);
    this.#resetSwitches(file);
    if (this.mode.isTraced) this.#observer.log?.({ fileLoaded: key });
    return (index, iterations) =>
      iterations === undefined ? index >= 0 && this.#onHit(file, index) : this.#onIteration(file, index, iterations);
  }

  getAttachedKeys(): string[] {
    return this.#files.map((file) => file.key);
  }

  getEnteredFunctions(): Record<string, number[]> {
    const byKey: Record<string, number[]> = {};
    // A file can be attached more than once.
    for (const { key, entered } of this.#files) if (entered.length > 0) byKey[key] = entered.concat(byKey[key] ?? []);
    return byKey;
  }

  setMode(mode: RuntimeMode): void {
    const previous = this.mode;
    const isFirstMutant = mode.mutant !== null && !this.#limits;
    const resetsAll = previous.isTraced || mode.isTraced || this.isIterationLimitExceeded || isFirstMutant;
    this.mode = { mutant: mode.mutant, isTraced: mode.isTraced, logsEnteredFunctions: mode.logsEnteredFunctions };
    this.isMutantCovered = this.isIterationLimitExceeded = false;
    this.recorder.probe = mode.valueProbe;
    if (isFirstMutant) this.#limits = platform.readLoopLimits();
    for (const file of this.#files) {
      while (file.entered.length > 0) file.switches[file.entered.pop()!] = 0;
      if (resetsAll) file.defaults.fill(0);
      if (resetsAll || file.key === previous.mutant?.fileKey || file.key === mode.mutant?.fileKey)
        this.#resetSwitches(file);
    }
  }

  /** Releases all files. A file that executes again attaches itself again. */
  detachFiles(): void {
    for (const file of this.#files.splice(0)) {
      file.switches.r = undefined;
      clearSwitches(file);
    }
  }

  takeHits(): SwitchCounts {
    const hits: SwitchCounts = {};
    for (const file of this.#filesWithHits.splice(0)) {
      for (const index of file.hitIndexes.splice(0)) {
        (hits[file.key] ??= []).push([index, file.hitCounts[index]]);
        file.hitCounts[index] = 0;
      }
    }
    return hits;
  }

  takeIterations(): SwitchCounts {
    const iterations = this.#iterations;
    this.#iterations = {};
    return iterations;
  }

  /** Counts a hit for code that executes outside its file, where it cannot call the runtime. */
  recordHit(key: string, index: number): void {
    const file = this.#files.find((candidate) => candidate.key === key);
    if (file) this.#onHit(file, index);
  }

  /** An entry of `defaults` is 0 until the first call with its index, which distinguishes a switch from a loop. */
  #resetSwitches({ switches, key, defaults }: AttachedFile): void {
    const { mutant } = this.mode;
    for (let index = 0; index < defaults.length; index++) switches[index] = defaults[index];
    if (mutant?.fileKey === key) {
      switches[mutant.switchIndex] = 0;
      switches.a = mutant.variant;
    }
  }

  /** Returns true if the switch is the active mutant's. */
  #onHit(file: AttachedFile, index: number): boolean {
    const { mutant, isTraced } = this.mode;
    if (isTraced) {
      if (!file.hitCounts[index]) {
        file.hitCounts[index] = 0;
        if (file.hitIndexes.push(index) === 1) this.#filesWithHits.push(file);
        this.#observer.log?.({ switchHit: [file.key, index] });
      }
      file.hitCounts[index]++;
      return false;
    }
    if (mutant === null || mutant.switchIndex !== index || mutant.fileKey !== file.key) {
      if (file.kinds[index] !== 'f') file.defaults[index] = 1;
      else if (file.entered.push(index) && mutant) {
        this.#observer.log?.({ functionEntered: [file.key, index] });
        this.#observer.onFunctionEntered?.(file.key, index);
      }
      file.switches[index] = 1;
      return false;
    }
    if (this.isIterationLimitExceeded) throwIterationLimitError();
    if (!this.isMutantCovered) this.#observer.log?.('mutantCovered');
    return (this.isMutantCovered = true);
  }

  #onIteration(file: AttachedFile, index: number, iterations: number): boolean {
    if (this.isIterationLimitExceeded) throwIterationLimitError();
    const { switches, key, defaults, checkpoints } = file;
    if (this.mode.isTraced) {
      // Rounding up by a quarter limits the number of calls.
      switches[index] = iterations + (iterations >> 2);
      (this.#iterations[key] ??= []).push([index, switches[index]]);
      this.#observer.log?.({ loopIterations: [key, index, switches[index]] });
    } else if (defaults[index] === 0) {
      const allowance = this.#limits?.allowances[key]?.[index] ?? this.#limits?.defaultAllowance;
      switches[index] = defaults[index] = allowance ?? MAX_SMALL_INTEGER;
    } else if (iterations - defaults[index] <= (iterations > UNSAMPLED_ITERATIONS ? 64 : 1) || !checkpoints[index]) {
      checkpoints[index] = { steps: this.#countSteps(), stepsAtLastSample: 0 };
    } else if ((iterations & 63) === 0 && this.mode.mutant && this.#exceedsLimits(checkpoints[index])) {
      this.isIterationLimitExceeded = true;
      this.#observer.log?.('iterationLimitExceeded');
      this.#observer.onIterationLimitExceeded?.();
      // Every loop throws from here on, so that a `catch` cannot continue an outer loop.
      for (const attached of this.#files) clearSwitches(attached);
      throwIterationLimitError();
    }
    return false;
  }

  #exceedsLimits(checkpoint: LoopCheckpoint): boolean {
    const { isDiverging, maxLoopCpuMs } = this.mode.mutant!;
    const { maxSteps, maxDivergingSteps, maxRetainedBytes } = this.#limits!;
    const steps = this.#countSteps() - checkpoint.steps;
    if (steps > (isDiverging ? maxDivergingSteps : maxSteps)) return true;
    if (steps < checkpoint.stepsAtLastSample + STEPS_PER_RESOURCE_SAMPLE) return false;
    checkpoint.stepsAtLastSample = steps;
    const [bytes, cpuMs] = [platform.getRetainedBytes(), platform.getCpuTimeMs()];
    checkpoint.cpuMs ??= cpuMs;
    checkpoint.bytes = Math.min(checkpoint.bytes ?? bytes, bytes);
    return bytes - checkpoint.bytes > maxRetainedBytes || cpuMs - checkpoint.cpuMs > maxLoopCpuMs;
  }

  #countSteps(): number {
    let steps = 0;
    for (let index = 0; index < this.#files.length; index++) steps += this.#files[index].switches.n;
    return steps;
  }
}

/** Makes every switch and loop of the file call the runtime. */
function clearSwitches({ switches, defaults }: AttachedFile): void {
  for (let index = 0; index < defaults.length; index++) switches[index] = 0;
}

function throwIterationLimitError(): never {
  throw new Error('hotmut stopped a loop that exceeded its iteration limit');
}
