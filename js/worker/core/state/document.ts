// Records the state of a real or simulated DOM that tests commonly leave changed.
import { type Internal, patchMethod } from '../patch.js';
import type { Memento } from './memento.js';

type Listener = [target: Internal, args: unknown[]];

/** For each document, the event listeners that were added to it and to its window. */
const listenersByDocument = new WeakMap<object, Listener[]>();

function trackListeners(realm: Internal): Listener[] {
  const listeners: Listener[] = [];
  listenersByDocument.set(realm.document, listeners);
  for (const target of [realm, realm.document]) {
    patchMethod(target, 'addEventListener', (addEventListener, self, args) => {
      // React adds this listener only once per document, so it must stay.
      if (args[0] !== 'selectionchange') listeners.push([target, args]);
      return addEventListener.apply(self ?? target, args);
    });
  }
  return listeners;
}

/** Records a value that is compared by its JSON text. */
function recordAsJson(read: () => unknown, restore: () => void): Memento {
  const original = JSON.stringify(read());
  return { hasChanged: () => JSON.stringify(read()) !== original, restore: () => (restore(), true) };
}

function recordElement(element: Internal): Memento {
  const readAttributes = (): string[][] => [...element.attributes].map(({ name, value }) => [name, value]);
  const [children, attributes] = [[...element.childNodes], readAttributes()];
  const read = (): unknown => [readAttributes(), element.innerHTML];
  return recordAsJson(read, () => {
    element.replaceChildren(...children);
    for (const [name] of readAttributes()) element.removeAttribute(name);
    for (const [name, value] of attributes) element.setAttribute(name, value);
  });
}

function recordStorage(storage: Internal): Memento {
  const readEntries = (): [string, string][] => Object.entries(storage);
  const entries = readEntries();
  return recordAsJson(readEntries, () => {
    storage.clear();
    for (const [key, value] of entries) storage.setItem(key, value);
  });
}

export function recordDocument(realm: Internal): Memento[] {
  const { document } = realm;
  if (!document?.body || !document.defaultView) return [];
  const listeners = listenersByDocument.get(document) ?? trackListeners(realm);
  const countListeners = (): number => listeners.length;
  const readUrl = (): string => realm.location.href;
  const readCookies = (): string[] => document.cookie.split('; ');
  const [listenerCount, url, cookies] = [countListeners(), readUrl(), readCookies()];
  const storages = url.startsWith('http') ? [realm.localStorage, realm.sessionStorage] : [];
  return [
    recordAsJson(countListeners, () => {
      for (const [target, args] of listeners.splice(listenerCount)) target.removeEventListener(...args);
    }),
    recordAsJson(readUrl, () => realm.history.replaceState(null, '', url)),
    recordAsJson(readCookies, () => {
      for (const cookie of readCookies()) if (!cookies.includes(cookie)) document.cookie = `${cookie}; max-age=0`;
    }),
    ...[document.head, document.body, document.documentElement].map(recordElement),
    ...storages.filter((storage) => storage?.clear).map(recordStorage),
  ];
}
