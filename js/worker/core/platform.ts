// The services that core needs from Node or from a browser. `node/platform.ts` and `browser/platform.ts` provide them.
import type { LoopLimits } from '../../generated/protocol.js';
import type { Internal } from './patch.js';

type TypeName =
  | ('ArrayBuffer' | 'Date' | 'Map' | 'Set' | 'WeakMap' | 'WeakSet' | 'RegExp' | 'TypedArray')
  | ('ModuleNamespaceObject' | 'NativeError' | 'Promise' | 'Proxy');

interface Platform {
  /** Type checks for values of the tests' realm, as in `util.types`. */
  types: Record<`is${TypeName}`, (value: Internal) => boolean>;
  /** Monotonic time that is not affected by fake timers or skipped waits. */
  getTimeMs(): number;
  getCpuTimeMs(): number;
  /** The heap size, without short-lived objects where the platform can tell them apart. */
  getRetainedBytes(): number;
  areBytesEqual(left: Uint8Array, right: Uint8Array): boolean;
  readLoopLimits(): LoopLimits;
  /** Truncates `text` and removes color codes and lone surrogates, which the engine's JSON parser rejects. */
  sanitizeText(text: string, maxLength: number): string;
}

export let platform: Platform;

/** Must be called before any other function of core. */
export function setPlatform(implementation: Platform): void {
  platform = implementation;
}
