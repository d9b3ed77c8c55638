// Decides whether a restore is equivalent to a reload: whether a snapshot records all state that a load creates.
import type { HeapSnapshot } from '../core/state/heap-snapshot.js';
import { isProjectFunction } from './modules/scopes.js';

const { getPrototypeOf } = Object;
const TypedArray = getPrototypeOf(Uint8Array);
/** The prototypes of built-in types whose state a snapshot records completely, or that have no state. */
const TRANSPARENT_PROTOTYPES = new Set<unknown>(
  [Object, Array, Map, Set, Date, RegExp, String, Number, Buffer, ArrayBuffer, DataView, TextEncoder, TextDecoder].map(
    ({ prototype }) => prototype,
  ),
);

/** A dependency's closure, a bound function or an instance of a dependency's class may have unrecorded state. */
function isTransparent(value: object): boolean {
  if (typeof value === 'function') return isProjectFunction(value);
  const prototype = getPrototypeOf(value);
  if (prototype === null || TRANSPARENT_PROTOTYPES.has(prototype)) return true;
  if (getPrototypeOf(prototype) === TypedArray.prototype) return true;
  return (
    Object.hasOwn(prototype, 'constructor') && isProjectFunction(prototype.constructor) && isTransparent(prototype)
  );
}

/** Objects that `previous`, a snapshot of another load, also contains do not count: a reload keeps them too. */
export function hasHiddenState({ opaque, recorded }: HeapSnapshot, previous: HeapSnapshot): boolean {
  const isNew = (value: object): boolean => !previous.recorded.has(value) && !previous.opaque.has(value);
  return [...opaque].some(isNew) || [...recorded].some((value) => isNew(value) && !isTransparent(value));
}
