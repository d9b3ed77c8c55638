// The state that re-evaluating modules does not reset: globals, built-ins, the environment, listeners and the DOM.
import type { Internal } from '../patch.js';
import { recordDocument } from './document.js';
import { type Key, type Memento, PropertiesMemento, restoreAll } from './memento.js';

/** The global state that is specific to a platform. */
interface PlatformState {
  /** Built-in modules, whose properties are all recorded. */
  modules: object[];
  /** Objects on which the platform and the runners also store internal state. */
  hostObjects: object[];
  /** State that is not a property of an object. */
  mementos: Memento[];
}

const CONSTRUCTORS = 'Object Array Function String Number Boolean Date RegExp Error Promise Map Set'.split(' ');
const NAMESPACES = ['Math', 'JSON', 'console'];
/** Keys under which Node and the runners store internal state. */
const INTERNAL_KEY =
  /^(_[a-z]|__vitest|__zone_symbol__|__STRYKER_|HOTMUT_|Symbol\((?:undici|nodejs|vitest|jest|JEST|\$\$jest|k[A-Z]|matchers|asymmetric|expect))/;

const internalKeyCache = new Map<Key, boolean>();

function isInternalKey(key: Key): boolean {
  let isInternal = internalKeyCache.get(key);
  if (isInternal === undefined) internalKeyCache.set(key, (isInternal = INTERNAL_KEY.test(String(key))));
  return isInternal;
}

const isRunnerGlobal = (key: Key): boolean => (typeof key === 'symbol' || key[1] === '_') && isInternalKey(key);

export class GlobalStateSnapshot {
  #properties: PropertiesMemento[];
  #otherState: Memento[];

  /** `realm` is the tests' global object. */
  constructor(
    readonly realm: Internal,
    { modules, hostObjects, mementos }: PlatformState,
  ) {
    const constructors = CONSTRUCTORS.map((name) => realm[name]);
    const prototypes = constructors.map(({ prototype }) => prototype);
    const builtIns = [...prototypes, ...constructors, ...NAMESPACES.map((name) => realm[name]), ...modules];
    this.#properties = [
      ...builtIns.map((object) => new PropertiesMemento(object)),
      new PropertiesMemento(realm, isRunnerGlobal),
      ...hostObjects.map((object) => new PropertiesMemento(object, isInternalKey)),
    ];
    this.#otherState = [...mementos, ...recordDocument(realm)];
  }

  includes(object: object): boolean {
    return object === this.realm.process?.env || this.#properties.some((memento) => memento.object === object);
  }

  hasChanged(): boolean {
    return this.havePropertiesChanged() || this.#otherState.some((memento) => memento.hasChanged());
  }

  havePropertiesChanged(): boolean {
    return this.#properties.some((memento) => memento.hasChanged());
  }

  /** Returns false if a part of the state could not be restored. */
  restore(): boolean {
    const arePropertiesRestored = restoreAll(this.#properties);
    return restoreAll(this.#otherState) && arePropertiesRestored;
  }

  /** The values of the globals that were added after this snapshot was taken. */
  getAddedGlobals(): unknown[] {
    const recordedKeys = new Set(this.#properties.find(({ object }) => object === this.realm)?.keys);
    const addedKeys = Reflect.ownKeys(this.realm).filter((key) => !recordedKeys.has(key) && !isRunnerGlobal(key));
    return addedKeys.map((key) => Reflect.getOwnPropertyDescriptor(this.realm, key)?.value);
  }

  /** Returns a function that adds the properties set since this call to the snapshot, so that `restore` keeps them. */
  beginAdoptingChanges(): () => void {
    const previous = this.#properties.map(({ object, isIgnored }) => new PropertiesMemento(object, isIgnored));
    return () => this.#properties.forEach((memento, index) => memento.adoptChangesSince(previous[index]));
  }
}
