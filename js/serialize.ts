// Serializes options as JSON, although a config script can put any value in them.

/** Below the recursion limit of the addon's JSON parser. */
const MAX_DEPTH = 64;

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Omits functions, symbols, cycles and values deeper than `MAX_DEPTH`, and appends their paths to `omittedPaths`. */
export function toJson(options: object, omittedPaths: string[] = []): string {
  const visited = new Set<unknown>();
  const copyValue = (original: unknown, path: string[]): unknown => {
    const value = typeof Object(original).toJSON === 'function' ? Object(original).toJSON() : original;
    if (typeof value === 'bigint' || value instanceof RegExp) return value.toString();
    if (typeof value === 'function' || typeof value === 'symbol' || visited.has(value) || path.length > MAX_DEPTH) {
      omittedPaths.push(path.join('.'));
      return undefined;
    }
    if (typeof value !== 'object' || value === null) return value;
    visited.add(value);
    const copy = Array.isArray(value)
      ? value.map((item, index) => copyValue(item, [...path, String(index)]))
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyValue(item, [...path, key])]));
    // A graph of class instances can have exponentially many paths, so each instance is copied only once.
    if (isPlainObject(value) || Array.isArray(value)) visited.delete(value);
    return copy;
  };
  return JSON.stringify(copyValue(options, []));
}

/** Deep-merges `original` over `copy`, which has been serialized as JSON and has had defaults added. */
export function restoreOriginalValues(copy: unknown, original: unknown): unknown {
  if (!isPlainObject(copy) || !isPlainObject(original)) return original === undefined ? copy : original;
  const entries = Object.keys(original).map((key) => [key, restoreOriginalValues(copy[key], original[key])]);
  return { ...copy, ...Object.fromEntries(entries) };
}
