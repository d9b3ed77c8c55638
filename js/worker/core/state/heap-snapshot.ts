// Records all objects that are reachable from a set of scopes and values, detects changes and restores them.
import type { Internal } from '../patch.js';
import { platform } from '../platform.js';
import { areItemsEqual, type Key, ListMemento, type Memento, PropertiesMemento, restoreAll } from './memento.js';
import type { Scope } from './scope-list.js';

const { ownKeys, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;

/** Properties that identify an object tied to a live resource, which a partial restore would corrupt. */
const RESOURCE_KEYS = [
  '_handle',
  '_readableState',
  '_writableState',
  '_idleTimeout',
  '_isMockFunction',
  'isSinonProxy',
  'ownerDocument',
];

const isBuiltInFunctionKey = (key: Key): boolean =>
  key === 'length' || key === 'name' || key === 'arguments' || key === 'caller' || key === 'prototype';

/** Records the contents of a `Map`, `Set` or `Date`, which are not properties. */
function recordInternalSlots(value: Internal): ListMemento | undefined {
  if (platform.types.isMap(value)) {
    const read = (): unknown[] => [...Map.prototype.keys.call(value), ...Map.prototype.values.call(value)];
    return new ListMemento(read, (items) => {
      const size = items.length / 2;
      Map.prototype.clear.call(value);
      for (let index = 0; index < size; index++) Map.prototype.set.call(value, items[index], items[index + size]);
    });
  }
  if (platform.types.isSet(value)) {
    const read = (): unknown[] => [...Set.prototype.values.call(value)];
    return new ListMemento(read, (items) => {
      Set.prototype.clear.call(value);
      for (const item of items) Set.prototype.add.call(value, item);
    });
  }
  if (!platform.types.isDate(value)) return undefined;
  const read = (): unknown[] => [value.getTime()];
  return new ListMemento(read, ([time]) => value.setTime(time));
}

function recordBytes(view: ArrayBufferView): Memento {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  const copy = bytes.slice();
  return { hasChanged: () => !platform.areBytesEqual(copy, bytes), restore: () => (bytes.set(copy), true) };
}

function recordArray(array: unknown[]): Memento & { items: unknown[] } {
  const items: unknown[] = Array.prototype.slice.call(array);
  const restore = (): boolean => {
    array.length = 0;
    items.forEach((item, index) => (array[index] = item));
    array.length = items.length;
    return true;
  };
  return { items, hasChanged: () => !areItemsEqual(items, array), restore };
}

function isOpaque(value: object): boolean {
  const { types } = platform;
  for (let owner: object | null = value; owner !== null; owner = getPrototypeOf(owner))
    if (types.isProxy(owner)) return true;
  if (types.isPromise(value) || types.isModuleNamespaceObject(value) || types.isNativeError(value)) return true;
  const isMethod = (key: string): boolean =>
    typeof getOwnPropertyDescriptor(getPrototypeOf(value) ?? {}, key)?.value === 'function';
  return RESOURCE_KEYS.some((key) => key in value && !(key === '_handle' && isMethod(key)));
}

export class HeapSnapshot {
  /** The objects whose contents are recorded. */
  recorded = new Set<object>();
  /** The reachable objects and scopes whose contents cannot be recorded. */
  opaque = new Set<object>();
  /** Whether a `WeakMap` or `WeakSet` is reachable. Its entries cannot be listed. */
  hasWeakCollection = false;
  #mementos: Memento[] = [];

  /** The traversal stops at objects for which `isExcluded` is true. */
  constructor(scopes: Scope[], roots: unknown[], isExcluded: (value: object) => boolean) {
    const { types } = platform;
    const pending: unknown[] = [...roots];
    const addMemento = (memento: Memento & { items?: unknown[] }, children = memento.items ?? []): void => {
      this.#mementos.push(memento);
      for (const child of children) pending.push(child);
    };
    for (const scope of scopes) {
      try {
        addMemento(new ListMemento(scope.read, scope.write));
      } catch {
        // The scope was exited before all of its variables were initialized.
        this.opaque.add(scope);
      }
    }
    while (pending.length > 0) {
      const value: Internal = pending.pop();
      if (Object(value) !== value || this.recorded.has(value) || this.opaque.has(value)) continue;
      if (isOpaque(value)) this.opaque.add(value);
      if (this.opaque.has(value) || isExcluded(value)) continue;
      this.recorded.add(value);
      this.hasWeakCollection ||= types.isWeakMap(value) || types.isWeakSet(value);
      if (ArrayBuffer.isView(value) || types.isArrayBuffer(value)) {
        // A detached buffer is empty, and creating a view of it throws.
        if (value.byteLength > 0) addMemento(recordBytes(ArrayBuffer.isView(value) ? value : new DataView(value)), []);
      } else if (Array.isArray(value) && getPrototypeOf(value)?.constructor?.name === 'Array') {
        addMemento(recordArray(value));
      } else {
        const isFunction = typeof value === 'function';
        const properties = new PropertiesMemento(value, isFunction ? isBuiltInFunctionKey : undefined);
        const children = properties.descriptors.map((descriptor) => descriptor.value);
        addMemento(properties, children);
        const internalSlots = recordInternalSlots(value);
        if (internalSlots) addMemento(internalSlots);
        // A prototype whose only property is `constructor` is not worth recording.
        const prototype = isFunction && getOwnPropertyDescriptor(value, 'prototype')?.value;
        if (prototype && ownKeys(prototype).length > 1) pending.push(prototype);
      }
    }
  }

  hasChanged(): boolean {
    return this.#mementos.some((memento) => memento.hasChanged());
  }

  /** Returns false if an object could not be restored. */
  restore(): boolean {
    return restoreAll(this.#mementos);
  }
}
