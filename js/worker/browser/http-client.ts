// The browser's client for the routes of `node/browser-routes.ts`.
import type { PageSettings } from '../core/page-settings.js';
import type { Internal } from '../core/patch.js';

declare const hotmutSettings: PageSettings;

export const settings: PageSettings = hotmutSettings;

const { XMLHttpRequest, location }: Internal = globalThis;
const { stringify } = JSON;

/** Synchronous, because the caller may be code that never yields to the event loop. Returns the response body. */
export function postSync(route: string, body?: unknown): string {
  const request = new XMLHttpRequest();
  request.open('POST', location.origin + settings.routePrefix + route, false);
  request.send(stringify(body));
  if (request.status === 200) return request.responseText;
  throw new Error(`hotmut's route "${route}" failed with status ${request.status}: ${request.responseText}`);
}

/** Returns a cached batch lookup through `route`, which maps a list of keys to a list of values. */
export function createRemoteLookup<Value>(route: string): (keys: string[]) => Value[] {
  const cache = new Map<string, Value>();
  return (keys) => {
    const missingKeys = [...new Set(keys)].filter((key) => !cache.has(key));
    const values: Value[] = missingKeys.length > 0 ? JSON.parse(postSync(route, missingKeys)) : [];
    missingKeys.forEach((key, index) => cache.set(key, values[index]));
    return keys.map((key) => cache.get(key)!);
  };
}
