// The replacement for `node:test` that the project imports. It records declarations while a test file loads.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Internal } from '../../core/patch.js';

/** One call of `test`, `describe` or a hook function. */
export interface Declaration {
  kind: string;
  name: string;
  options: Internal;
  fn?: Internal;
  /** Set for a suite. */
  children?: Declaration[];
  /** Set for a test. */
  testIndex?: number;
}

export const HOOK_NAMES = ['before', 'after', 'beforeEach', 'afterEach'];
export const nodeTest: Internal = require('node:test');

const enclosingSuite = new AsyncLocalStorage<Declaration[]>();
/** `undefined` while tests run, so that calls are forwarded to `nodeTest`. */
let recording: { rootDeclarations: Declaration[]; pendingSuites: unknown[] } | undefined;

function createRecorder(kind: string, mode?: string): Internal {
  return (...args: Internal[]) => {
    if (recording === undefined) return (mode ? nodeTest[kind][mode] : nodeTest[kind])(...args);
    const fn = args.find((arg) => typeof arg === 'function');
    const name = typeof args[0] === 'string' ? args[0] : fn?.name || '<anonymous>';
    const options = { ...args.find((arg) => typeof arg === 'object'), ...(mode && { [mode]: true }) };
    const children = kind === 'describe' ? [] : undefined;
    (enclosingSuite.getStore() ?? recording.rootDeclarations).push({ kind, name, options, fn, children });
    if (children && !options.skip) {
      const context = { name, fullName: name, signal: new AbortController().signal };
      recording.pendingSuites.push(enclosingSuite.run(children, () => fn?.call(context, context)));
    }
    return Promise.resolve();
  };
}

const [test, describe] = [createRecorder('test'), createRecorder('describe')];
for (const mode of ['skip', 'todo', 'only']) {
  test[mode] = createRecorder('test', mode);
  describe[mode] = createRecorder('describe', mode);
}
for (const name of HOOK_NAMES) test[name] = createRecorder(name);
for (const name of ['mock', 'snapshot', 'assert', 'run']) test[name] = nodeTest[name];
export const recorder: Internal = Object.assign(test, { test, it: test, describe, suite: describe });

/** Returns the top-level declarations that `loadFile` makes, after all asynchronous suite callbacks have finished. */
export async function recordDeclarations(loadFile: () => Promise<unknown>): Promise<Declaration[]> {
  const { rootDeclarations, pendingSuites } = (recording = { rootDeclarations: [], pendingSuites: [] });
  await loadFile();
  while (pendingSuites.length > 0) await pendingSuites.shift();
  recording = undefined;
  return rootDeclarations;
}
