// Adapts Vitest's main process to the sandbox in which it runs.
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import type { Internal } from '../../core/patch.js';
import { localizePaths, runDirectory } from '../../node/setup.js';

const PROVIDED_CONTEXT_FILE = path.join(runDirectory, 'vitest-provided');

export const listProjects = (vitest: Internal): Internal[] => [
  ...new Set([...vitest.projects, vitest.getRootProject()]),
];

/** By default Vite serves only files in its workspace, but the sandbox's packages are links to paths outside it. */
export function allowLinkedFiles(vitest: Internal): void {
  for (const { vite } of listProjects(vitest)) vite.config.server.fs.strict = false;
}

/** The global setup runs once. This stores the values that it provided, for the main processes of private sandboxes. */
export function saveProvidedContext(vitest: Internal): void {
  const contexts = listProjects(vitest).map((project) => project.getProvidedContext());
  fs.writeFileSync(PROVIDED_CONTEXT_FILE, v8.serialize(contexts));
}

function localizeValue(value: Internal): unknown {
  if (typeof value === 'string') return localizePaths(value);
  if (Array.isArray(value)) return value.map(localizeValue);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, localizeValue(field)]));
}

/** Disables the global setup, and provides the values that `saveProvidedContext` stored. */
export function replaceGlobalSetup(vitest: Internal): void {
  const contexts = localizeValue(v8.deserialize(fs.readFileSync(PROVIDED_CONTEXT_FILE))) as object[];
  for (const [index, project] of listProjects(vitest).entries()) {
    project.config.globalSetup = [];
    for (const [key, value] of Object.entries(contexts[index])) project.provide(key, value);
  }
}
