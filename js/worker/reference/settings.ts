// The engine's settings for one run of the reference command, and the log through which its processes report.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import type { ReferenceRecord, ReferenceSettings } from '../../generated/protocol.js';

const { appendFileSync } = fs;
/** They describe one process or its shell, or hotmut sets them for each process. */
const PER_PROCESS_VARIABLE = /^(HOTMUT_.*|PWD|OLDPWD|SHLVL|_|NODE_TEST_(CONTEXT|WORKER_ID))$/;

/** `null` in a process that has lost the engine's environment. */
export const settings: ReferenceSettings = JSON.parse(process.env.HOTMUT_REFERENCE ?? 'null');

export function logRecord(record: ReferenceRecord): void {
  appendFileSync(settings.logFile, `${JSON.stringify(record)}\n`);
}

/** The variables in `env` that the reference command has added or changed. */
export function getAddedVariables(env: NodeJS.ProcessEnv): Record<string, string> {
  const isInherited = (entry: string[]): boolean =>
    settings.inheritedVariables.includes(hash('sha256', entry.join('=')).slice(0, 16));
  const entries = Object.entries(env as Record<string, string>);
  return Object.fromEntries(entries.filter((entry) => !PER_PROCESS_VARIABLE.test(entry[0]) && !isInherited(entry)));
}

/** Removes from `env` all that makes a child process load the preload. */
export function removePreload(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  env.PATH &&= env.PATH.replaceAll(settings.pathPrefix, '');
  env.NODE_OPTIONS = env.NODE_OPTIONS?.replaceAll(settings.preloadFlag, '').trim() ?? '';
  if (env.NODE_OPTIONS === '') delete env.NODE_OPTIONS;
  return env;
}
