// Makes the source text of an instrumented function executable outside its file, as in `page.evaluate(fn)`.
import { type Internal, patchMethod } from '../patch.js';
import type { MutantRuntime } from './mutant-runtime.js';

// The text of an arrow function ends before a comment that follows its expression body.
const EXPOSED_SCOPES = /\/\*<hotmut\*\/[^]*?(\/\*hotmut>\*\/|$)/g;
const SWITCH = /mockHotmut_(\w{10})\[(\d+)\]\s*\|\|\s*!\s*mockHotmut_\w{10}\(\d+\)/g;
const VARIANT = /mockHotmut_\w{10}\.a\b/g;
const VALUE_PROBE = /mockHotmut_\w{10}\.v\b/g;
const CHAIN_PREFIX = /mockHotmut_\w{10}\.p\b/g;
const LOOP_GUARD = /mockHotmut_\w{10}\[\d+\]\s*\|\|\s*\(?hotmutIterations[^|]*\|\|\s*mockHotmut_\w{10}\([^)]*\)/g;
const STEP_COUNTER = /mockHotmut_\w{10}\.n\+\+/g;

/** Makes `toString` replace each switch with its current value. Reading the text covers all of its switches. */
export function patchFunctionToString(realm: Internal, runtime: MutantRuntime): void {
  patchMethod(realm.Function.prototype, 'toString', (toString, self) => {
    const text: string = toString.call(self);
    if (!text.includes('otmut')) return text;
    const { mutant } = runtime.mode;
    // Angular reads a class only to check whether its constructor forwards its arguments.
    const isOnlyInspected = text.startsWith('class') && new Error().stack?.includes('_ownParameters');
    const evaluateSwitch = (_: string, key: string, index: string): string => {
      if (!isOnlyInspected) runtime.recordHit(key, Number(index));
      return String(mutant?.fileKey !== key || mutant.switchIndex !== Number(index));
    };
    return text
      .replace(EXPOSED_SCOPES, '')
      .replace(SWITCH, evaluateSwitch)
      .replace(VARIANT, String(mutant?.variant ?? 0))
      .replace(VALUE_PROBE, '((v) => v)')
      .replace(CHAIN_PREFIX, 'globalThis.mockHotmut_prefix')
      .replace(LOOP_GUARD, '0')
      .replace(STEP_COUNTER, '0');
  });
}
