// Records the values of the active switch's expression for the engine's value probe. Only samples contain their text.
import type { RecordedValue, RecordedValues, ValueProbeRequest } from '../../../generated/protocol.js';
import type { Internal } from '../patch.js';
import { platform } from '../platform.js';
import { formatValue, readPath } from './format-value.js';

/** Lists the variables that an expression reads, each with the property path that it follows. */
type GetOperands = () => [name: string, value: unknown, properties: string[]][];

const MAX_HASHED_CHARACTERS_PER_RUN = 2_000_000;
const MAX_SAMPLES_PER_TEST = 200;
const MAX_SAMPLE_LENGTH = 160;
const FNV_PRIME = 16_777_619;
const REGEXP_METHODS = ['exec', 'test', Symbol.match, Symbol.matchAll, Symbol.replace, Symbol.search, Symbol.split];

const { apply, defineProperty } = Reflect;
const { imul } = Math;

function hashText(text: string, seed: number): number {
  for (let index = 0; index < text.length; index++) seed = imul(seed ^ text.charCodeAt(index), FNV_PRIME);
  return imul(seed ^ 0x10000, FNV_PRIME);
}

function formatSample(value: unknown): string {
  const { text } = formatValue(value);
  return platform.sanitizeText(text, MAX_SAMPLE_LENGTH) + (text.length > MAX_SAMPLE_LENGTH ? '…' : '');
}

function formatOperands(getOperands: GetOperands | undefined): string {
  try {
    const operands = (getOperands?.() ?? []).flatMap(([name, value, path]) => readPath(value, [name, ...path]));
    return [...new Set(operands.map(([path, value]) => `${path} = ${formatSample(value)}`))].join(', ');
  } catch {
    // A variable that the expression did not evaluate may be uninitialized.
    return '';
  }
}

export class ValueRecorder {
  /** What to record. Nothing is recorded without it. */
  probe?: ValueProbeRequest;
  #values?: RecordedValues;
  #hashedLength = 0;
  /** The samples of the running test. */
  #pendingSamples: RecordedValue[] = [];

  /** The schemata wrap the expression in this function while its switch is active. */
  observeValue = (value: Internal, getOperands?: GetOperands): unknown => {
    if (!this.probe) return value;
    this.#getValues();
    const { comparison } = this.probe;
    if (comparison === 'calls') return this.#observeCalls(value);
    if (comparison === 'matches') return platform.types.isRegExp(value) ? this.#observeMatches(value) : value;
    this.#record(comparison === 'truth' ? !!value : value, value, () => formatOperands(getOperands));
    return value;
  };

  flushSamples(test: number | undefined): void {
    for (const sample of this.#pendingSamples.splice(0)) this.#getValues().samples.push({ ...sample, test });
  }

  takeValues(): RecordedValues[] {
    const values = this.#values ? [this.#values] : [];
    this.#values = undefined;
    this.#hashedLength = 0;
    return values;
  }

  #getValues(): RecordedValues {
    return (this.#values ??= { count: 0, digest: 0, constantValue: null, isPartial: false, samples: [] });
  }

  /** `compared` goes into the digest, and `displayed` into the sample. */
  #record(compared: unknown, displayed: unknown, formatInputs: () => string): void {
    if (!this.probe) return;
    const values = this.#getValues();
    const isBoolean = typeof compared === 'boolean';
    values.constantValue = isBoolean && (values.count === 0 || values.constantValue === compared) ? compared : null;
    values.count++;
    if (!isBoolean && this.#hashedLength > MAX_HASHED_CHARACTERS_PER_RUN) return void (values.isPartial = true);
    const { text, isComplete } = isBoolean ? { text: compared ? 't' : 'f', isComplete: true } : formatValue(compared);
    if (!isBoolean) this.#hashedLength += text.length;
    values.digest = hashText(text, values.digest);
    values.isPartial ||= !isComplete;
    if (this.probe.takesSamples && this.#pendingSamples.length < MAX_SAMPLES_PER_TEST)
      this.#pendingSamples.push({ digest: hashText(text, 0), text: formatSample(displayed), inputs: formatInputs() });
  }

  #observeCalls(fn: Internal): unknown {
    return new Proxy(fn, {
      apply: (target, self, args) => {
        const result = apply(target, self, args);
        this.#record(result, result, () => `(${args.map(formatSample).join(', ')})`);
        return result;
      },
    });
  }

  /** Records only the result of the outermost call, because `test` may agree where the inner `exec` differs. */
  #observeMatches(regexp: Internal): unknown {
    const prototype: Internal = Object.getPrototypeOf(regexp);
    let depth = 0;
    const defineGetter = (name: PropertyKey, get: () => unknown): boolean =>
      defineProperty(regexp, name, { configurable: true, get });
    for (const name of REGEXP_METHODS) {
      const method = (...args: unknown[]): unknown => {
        depth++;
        try {
          const result = apply(prototype[name], regexp, args);
          // An iterator can be consumed only once, and creating a second one has no side effect.
          const isIterator = name === Symbol.matchAll && typeof args[0] === 'string';
          const matches = isIterator ? [...(apply(prototype[name], regexp, args) as Iterable<unknown>)] : result;
          if (depth === 1) this.#record(matches, matches, () => formatSample(args[0]));
          return result;
        } finally {
          depth--;
        }
      };
      defineGetter(name, () => method);
    }
    // The source may become part of another regular expression, which is not observed.
    defineGetter('source', () => {
      if (this.probe && depth === 0) this.#getValues().isPartial = true;
      return Reflect.get(prototype, 'source', regexp);
    });
    return regexp;
  }
}
