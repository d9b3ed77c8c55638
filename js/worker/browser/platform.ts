// Provides core's platform services in a browser, as a side effect of being imported.
import { type Internal, patchMethod } from '../core/patch.js';
import { setPlatform } from '../core/platform.js';
import { postSync } from './http-client.js';

const { parse } = JSON;
const proxies = new WeakSet<object>();
let realm: Internal = globalThis;

/** Makes the type checks apply to the values of `testRealm`. Call before any code executes in it. */
export function setTestRealm(testRealm: Internal): void {
  realm = testRealm;
  // Errors from the runtime, such as a stack overflow in a switch, must be instances of the realm's or Jasmine hangs.
  for (const { name, prototype } of [Error, RangeError]) Object.setPrototypeOf(prototype, realm[name].prototype);
  patchMethod(realm.Proxy, 'revocable', (revocable, _, args) => {
    const result = revocable(...args);
    proxies.add(result.proxy);
    return result;
  });
  const trackProxy = (proxy: object): object => (proxies.add(proxy), proxy);
  realm.Proxy = new Proxy(realm.Proxy, { construct: (RealProxy, args) => trackProxy(new RealProxy(...args)) });
}

/** `brandMethod` throws for an object that only inherits from the type, such as a subclass's prototype. */
function createTypeCheck(typeName: string, brandMethod?: string): (value: Internal) => boolean {
  return (value) => {
    if (!(value instanceof realm[typeName])) return false;
    try {
      if (brandMethod) (globalThis as Internal)[typeName].prototype[brandMethod].call(value);
      return true;
    } catch {
      return false;
    }
  };
}

setPlatform({
  types: {
    isMap: createTypeCheck('Map', 'has'),
    isSet: createTypeCheck('Set', 'has'),
    isDate: createTypeCheck('Date', 'getTime'),
    isRegExp: (value) => !proxies.has(value) && value instanceof realm.RegExp,
    isTypedArray: (value) => ArrayBuffer.isView(value) && !(value instanceof realm.DataView),
    isWeakMap: createTypeCheck('WeakMap'),
    isWeakSet: createTypeCheck('WeakSet'),
    isPromise: createTypeCheck('Promise'),
    isNativeError: createTypeCheck('Error'),
    isArrayBuffer: createTypeCheck('ArrayBuffer'),
    isProxy: (value) => proxies.has(value),
    isModuleNamespaceObject: (value) => Reflect.getOwnPropertyDescriptor(value, Symbol.toStringTag)?.value === 'Module',
  },
  getTimeMs: performance.now.bind(performance),
  // A browser provides only wall time, which depends on the machine's load.
  getCpuTimeMs: () => 0,
  getRetainedBytes: () => (performance as Internal).memory?.usedJSHeapSize ?? 0,
  areBytesEqual: (left, right) => left.length === right.length && left.every((byte, index) => byte === right[index]),
  readLoopLimits: () => parse(postSync('loop-limits')),
  sanitizeText: (text, maxLength) => new TextDecoder().decode(new TextEncoder().encode(text.slice(0, maxLength))),
});
