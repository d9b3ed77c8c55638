// Recorded contents of single objects, which can be compared and restored.
// Tests may have replaced built-ins, so this module captures the ones that it needs when it loads.
import type { Internal } from '../patch.js';

const { ownKeys, getOwnPropertyDescriptor, defineProperty, deleteProperty } = Reflect;
const { is } = Object;

export type Key = string | symbol;

export interface Memento {
  hasChanged(): boolean;
  /** Returns false if the contents could not be restored. */
  restore(): boolean;
}

let restoreCount = 0;

/** The number of mementos that `restoreAll` has found changed so far. */
export const getRestoreCount = (): number => restoreCount;

/** Restores every changed memento, even after a failure. Returns false if any could not be restored. */
export function restoreAll(mementos: Memento[]): boolean {
  let succeeded = true;
  for (let index = 0; index < mementos.length; index++) {
    try {
      if (!mementos[index].hasChanged()) continue;
      restoreCount++;
      succeeded = mementos[index].restore() && succeeded;
    } catch {
      succeeded = false;
    }
  }
  return succeeded;
}

export function areItemsEqual(left: ArrayLike<unknown>, right: ArrayLike<unknown>): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (!is(left[index], right[index])) return false;
  return true;
}

/** Contents that are read and written as one list. */
export class ListMemento implements Memento {
  items: unknown[];

  constructor(
    readonly read: () => unknown[],
    readonly write: (items: Internal[]) => void,
  ) {
    this.items = read();
  }

  hasChanged(): boolean {
    return !areItemsEqual(this.items, this.read());
  }

  restore(): boolean {
    this.write(this.items);
    return true;
  }
}

/** An object's own properties, except those for which `isIgnored` is true. Getters are never called. */
export class PropertiesMemento implements Memento {
  keys: Key[];
  descriptors: PropertyDescriptor[];

  constructor(
    readonly object: Internal,
    readonly isIgnored?: (key: Key) => boolean,
  ) {
    this.keys = this.#getCurrentKeys();
    this.descriptors = this.keys.map((key) => getOwnPropertyDescriptor(object, key) ?? {});
  }

  hasChanged(): boolean {
    if (!areItemsEqual(this.keys, this.#getCurrentKeys())) return true;
    for (let index = 0; index < this.keys.length; index++) if (this.#hasPropertyChanged(index)) return true;
    return false;
  }

  restore(): boolean {
    const { object, keys } = this;
    const currentKeys = this.#getCurrentKeys();
    let succeeded = true;
    // To restore the order, all properties from the first mismatch on are deleted and defined again.
    let firstMismatch = 0;
    while (firstMismatch < keys.length && currentKeys[firstMismatch] === keys[firstMismatch]) firstMismatch++;
    for (let index = firstMismatch; index < currentKeys.length; index++) {
      const isRecorded = keys.includes(currentKeys[index]);
      if (isRecorded && this.isIgnored) continue;
      succeeded = (deleteProperty(object, currentKeys[index]) || isRecorded) && succeeded;
    }
    for (let index = 0; index < keys.length; index++) {
      if (!this.#hasPropertyChanged(index)) continue;
      succeeded = defineProperty(object, keys[index], this.descriptors[index]) && succeeded;
    }
    // With `isIgnored` the order is not restored, so a deleted property has come back at the end.
    if (this.isIgnored && succeeded) this.#adoptOrder(this.#getCurrentKeys());
    return succeeded;
  }

  /** Adds to this record the properties that were set since `previous` was taken. */
  adoptChangesSince(previous: PropertiesMemento): void {
    if (!previous.hasChanged()) return;
    for (const key of this.#getCurrentKeys()) {
      const previousIndex = previous.keys.indexOf(key);
      if (previousIndex >= 0 && !previous.#hasPropertyChanged(previousIndex)) continue;
      const index = this.keys.includes(key) ? this.keys.indexOf(key) : this.keys.push(key) - 1;
      this.descriptors[index] = getOwnPropertyDescriptor(this.object, key) ?? {};
    }
  }

  #hasPropertyChanged(index: number): boolean {
    const recorded = this.descriptors[index];
    const current = getOwnPropertyDescriptor(this.object, this.keys[index]);
    return (
      !current || !is(current.value, recorded.value) || current.get !== recorded.get || current.set !== recorded.set
    );
  }

  #adoptOrder(keys: Key[]): void {
    if (keys.length !== this.keys.length || areItemsEqual(keys, this.keys)) return;
    this.descriptors = keys.map((key) => this.descriptors[this.keys.indexOf(key)]);
    this.keys = keys;
  }

  #getCurrentKeys(): Key[] {
    const keys = ownKeys(this.object);
    if (this.isIgnored === undefined) return keys;
    let count = 0;
    for (let index = 0; index < keys.length; index++) if (!this.isIgnored(keys[index])) keys[count++] = keys[index];
    keys.length = count;
    return keys;
  }
}
