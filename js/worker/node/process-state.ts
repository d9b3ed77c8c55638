// The global state that is specific to a Node process.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Internal } from '../core/patch.js';
import { GlobalStateSnapshot } from '../core/state/global-state.js';
import type { Memento } from '../core/state/memento.js';
import { getUnproxiedEnvironment } from './io/inputs.js';

const { cwd, chdir } = process;

function recordListeners(emitter: NodeJS.EventEmitter): Memento {
  const recorded = new Map(emitter.eventNames().map((event) => [event, emitter.rawListeners(event)]));
  const listAdded = (event: string | symbol): Internal[] =>
    emitter.rawListeners(event).filter((listener) => !recorded.get(event)?.includes(listener));
  return {
    hasChanged: () => emitter.eventNames().some((event) => listAdded(event).length > 0),
    restore: () => emitter.eventNames().every((event) => listAdded(event).every((added) => emitter.off(event, added))),
  };
}

/** `realm.process` is a copy of the real process object under Jest, so both are recorded. */
export function snapshotGlobals(realm: Internal): GlobalStateSnapshot {
  const listHostObjects = (host: NodeJS.Process) => [
    host,
    getUnproxiedEnvironment(host),
    process.stdout,
    process.stderr,
  ];
  const directory = cwd();
  return new GlobalStateSnapshot(realm, {
    modules: [fs, fs.promises, path, os, childProcess, require.extensions],
    hostObjects: [...new Set([process, realm.process].flatMap(listHostObjects))],
    mementos: [
      recordListeners(process),
      { hasChanged: () => cwd() !== directory, restore: () => (chdir(directory), true) },
      { hasChanged: () => process.exitCode !== undefined, restore: () => !(process.exitCode = undefined) },
    ],
  });
}
