// Formats a value without executing any of its code: no getter, proxy trap or `toString` is called.
import type { Internal } from '../patch.js';
import { platform } from '../platform.js';

const MAX_ITEM_COUNT = 300;
const MAX_STRING_LENGTH = 20_000;

const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys, apply } = Reflect;
const { stringify } = JSON;
const { isArray } = Array;
const { isView } = ArrayBuffer;
const { getTime } = Date.prototype;
const { forEach: forEachInMap } = Map.prototype;
const { forEach: forEachInSet } = Set.prototype;
const getRegExpSource = getOwnPropertyDescriptor(RegExp.prototype, 'source')!.get!;
const getTypedArrayLength = getOwnPropertyDescriptor(getPrototypeOf(Uint8Array.prototype)!, 'length')!.get!;

/** Returns `undefined` if reading the property would call a getter or a proxy trap. */
function readDataProperty(owner: object | null, key: PropertyKey): { value?: Internal } | undefined {
  if (owner === null) return { value: undefined };
  if (platform.types.isProxy(owner)) return undefined;
  const descriptor = getOwnPropertyDescriptor(owner, key);
  if (descriptor === undefined) return readDataProperty(getPrototypeOf(owner), key);
  return 'value' in descriptor ? descriptor : undefined;
}

function getFunctionName(fn: unknown): string {
  const name = typeof fn === 'function' ? readDataProperty(fn, 'name')?.value : '';
  return typeof name === 'string' ? name : '';
}

/** Reads the longest prefix of `path` that consists of data properties. `path[0]` names `root`. Omits functions. */
export function readPath(root: unknown, path: string[]): [path: string, value: unknown][] {
  let [value, length] = [root, 1];
  while (length < path.length && value !== null && value !== undefined) {
    const property =
      path[length] === 'length' && platform.types.isTypedArray(value)
        ? { value: apply(getTypedArrayLength, value, []) }
        : readDataProperty(Object(value), path[length]);
    if (!property) break;
    [value, length] = [property.value, length + 1];
  }
  return typeof value === 'function' ? [] : [[path.slice(0, length).join('.'), value]];
}

/** `isComplete` is false if a part of `root` exceeds the size limits, or can be read only by executing code. */
export function formatValue(root: unknown): { text: string; isComplete: boolean } {
  const { types } = platform;
  let [itemCount, isComplete] = [0, true];
  const ancestors: object[] = [];
  const markIncomplete = (text: string): string => ((isComplete = false), text);

  function formatList(length: number, formatItem: (index: number) => unknown): string {
    const items: unknown[] = [];
    while (items.length < length && itemCount++ < MAX_ITEM_COUNT) items.push(formatItem(items.length));
    if (items.length < length) items.push(markIncomplete('…'));
    return items.join(', ');
  }

  function formatProperty(owner: object, key: PropertyKey): string {
    const descriptor = getOwnPropertyDescriptor(owner, key);
    return descriptor && !('value' in descriptor) ? markIncomplete('[getter]') : format(descriptor?.value);
  }

  function formatCollection(collection: object, isMap: boolean): string {
    const entries: unknown[][] = [];
    const addEntry = (item: unknown, key: unknown): number => entries.push(isMap ? [key, item] : [item]);
    apply(isMap ? forEachInMap : forEachInSet, collection, [addEntry]);
    return `{ ${formatList(entries.length, (index) => entries[index].map(format).join(' => '))} }`;
  }

  function formatObject(value: Internal): string {
    if (isArray(value)) return `[${formatList(value.length, (index) => formatProperty(value, index))}]`;
    if (types.isRegExp(value)) return `/${apply(getRegExpSource, value, [])}/`;
    if (types.isDate(value)) return `Date(${apply(getTime, value, [])})`;
    const name = getFunctionName(readDataProperty(value, 'constructor')?.value);
    if (types.isTypedArray(value))
      return `${name} [${formatList(apply(getTypedArrayLength, value, []), (index) => value[index])}]`;
    if (types.isMap(value) || types.isSet(value)) return `${name} ${formatCollection(value, types.isMap(value))}`;
    if (types.isPromise(value) || types.isArrayBuffer(value) || isView(value)) return markIncomplete(`[${name}]`);
    if (types.isWeakMap(value) || types.isWeakSet(value) || types.isModuleNamespaceObject(value))
      return markIncomplete(`[${name}]`);
    // Reading `stack` formats it, which may call `Error.prepareStackTrace`.
    const keys = ownKeys(value).filter((key) => key !== 'stack' || !types.isNativeError(value));
    const fields = formatList(keys.length, (index) => `${String(keys[index])}: ${formatProperty(value, keys[index])}`);
    return `${name === 'Object' || name === '' ? '' : `${name} `}${fields ? `{ ${fields} }` : '{}'}`;
  }

  function format(value: Internal): string {
    if (typeof value === 'string') {
      const text = stringify(value.slice(0, MAX_STRING_LENGTH));
      return value.length > MAX_STRING_LENGTH ? markIncomplete(text) : text;
    }
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value !== 'function' && (typeof value !== 'object' || value === null))
      return value === 0 && 1 / value < 0 ? '-0' : String(value);
    if (types.isProxy(value)) return markIncomplete('[proxy]');
    if (typeof value === 'function')
      return getFunctionName(value) ? `[function ${getFunctionName(value)}]` : markIncomplete('[function]');
    if (ancestors.includes(value)) return '[circular]';
    ancestors.push(value);
    const text = formatObject(value);
    ancestors.pop();
    return text;
  }

  return { text: format(root), isComplete };
}
