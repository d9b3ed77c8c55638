// Functions that several adapters share.
import fs from 'node:fs';
import path from 'node:path';
import type { GroupSpec } from '../../generated/protocol.js';
import type { Internal } from '../core/patch.js';
import { UnsupportedError } from '../core/errors.js';
import type { Adapter } from '../node/adapter.js';
import { runnerRequire, setup } from '../node/setup.js';

/** Loads the first of `files` that exists in the runner's `lib` directory. The paths differ between versions. */
export function requireFromLib(runnerName: string, files: string[]): Internal {
  const file = files.map((name) => path.join(setup.runnerProgram ?? '', '../../lib', name)).find(fs.existsSync);
  if (file === undefined) throw new UnsupportedError(`the installed ${runnerName} has no lib/${files[0]}`);
  return runnerRequire(file);
}

/** The test groups of a runner that runs all `files` in one process. */
export const createSingleGroup = (files: string[]): GroupSpec[] => [{ files, project: '', environment: '' }];

/** Identifies the runner's timeout timer by `sourceText`, which occurs in the source of its callback. */
export function matchTimeoutTimer(sourceText: string): Adapter['classifyTimer'] {
  return (timer) => (String(timer._onTimeout).includes(sourceText) ? 'deadline' : undefined);
}

/** `load` and `run` of an adapter whose tests do not run in the default session of its process. */
export const UNSUPPORTED_TEST_METHODS: Pick<Adapter, 'load' | 'run'> = {
  load: () => Promise.reject(new UnsupportedError('this process does not load tests')),
  run: () => Promise.reject(new UnsupportedError('this process does not run tests')),
};

/** The environment variables that differ from `initialEnv`, such as those that a global setup has assigned. */
export function getChangedVariables(initialEnv: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env as Record<string, string>).filter(
      ([name, value]) => initialEnv[name] !== value && !name.startsWith('HOTMUT_'),
    ),
  );
}

/** Tests derive database names and ports from the variables in `names`, so each worker needs its own value. */
export function setWorkerIds(...names: string[]): void {
  for (const name of names) process.env[name] = process.env.HOTMUT_WORKER_ID;
}

/** In a runner's `options`, an `undefined` value would override the value in its config file. */
export function omitUndefined(options: object): object {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
