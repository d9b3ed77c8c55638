// The iframe that contains the tests. Each load creates a new one, with new globals, modules and dependencies.
import { type Internal, observeMethod } from '../core/patch.js';
import type { BrowserAdapter } from './adapter.js';
import { settings } from './http-client.js';
import { setTestRealm } from './platform.js';
import { TimerTracker } from './timers.js';

const page: Internal = globalThis;
const DEPENDENCY_URL = /\/(node_modules|bower_components)\//;
/** Globals in which hotmut, bundlers and frameworks store internal state. */
const INTERNAL_GLOBAL = /^(mockHotmut_|webpackChunk|__zone_symbol__|Zone$|ng$|ng[A-Z]|__coverage__|\d)/;
/** The methods that open storage which only a `Clear-Site-Data` header can clear. */
const STORAGE_METHODS = {
  IDBFactory: 'open',
  CacheStorage: 'open',
  ServiceWorkerContainer: 'register',
  StorageManager: 'getDirectory',
};

let hasUsedStorage = false;

export async function clearStorage(): Promise<void> {
  page.localStorage.clear();
  page.sessionStorage.clear();
  if (hasUsedStorage || page.document.cookie !== '') await fetch(`${settings.routePrefix}clear`);
  hasUsedStorage = false;
}

export class Frame {
  realm: Internal;
  timers!: TimerTracker;
  readonly element = Object.assign(page.document.createElement('iframe'), { src: settings.frameUrl });
  #knownGlobals = new Set<string>();
  #projectGlobals: string[] = [];

  constructor(private adapter: BrowserAdapter) {}

  open(): void {
    page.document.body.append(this.element);
  }

  /** Globals that exist at this call are not the project's. `onStorageUsed` reports state that a restore misses. */
  enterRealm(realm: Internal, onStorageUsed: () => void): void {
    setTestRealm((this.realm = realm));
    this.timers = new TimerTracker(realm);
    for (const [typeName, method] of Object.entries(STORAGE_METHODS).filter(([name]) => name in realm)) {
      observeMethod(realm[typeName].prototype, method, () => {
        hasUsedStorage = true;
        onStorageUsed();
      });
    }
    this.#classifyNewGlobals(false);
    // A script's `load` event fires immediately after it has executed.
    const onLoad = ({ target: { src } }: Internal): unknown =>
      src && this.#classifyNewGlobals(!DEPENDENCY_URL.test(src) && !this.adapter.runnerScripts.test(src));
    realm.document.addEventListener('load', onLoad, true);
  }

  /** The values of the globals that the project's scripts have added. */
  getProjectGlobals(): unknown[] {
    this.#classifyNewGlobals(true);
    return this.#projectGlobals.map((name) => Reflect.getOwnPropertyDescriptor(this.realm, name)?.value);
  }

  #classifyNewGlobals(areFromProject: boolean): void {
    for (const name of Object.keys(this.realm).filter((key) => !this.#knownGlobals.has(key))) {
      this.#knownGlobals.add(name);
      if (areFromProject && !INTERNAL_GLOBAL.test(name) && !this.adapter.runnerGlobals.test(name))
        this.#projectGlobals.push(name);
    }
  }
}
