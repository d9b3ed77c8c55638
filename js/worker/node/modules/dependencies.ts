// Decides which dependencies are re-evaluated at each reload.
import fs from 'node:fs';
import { isBuiltin } from 'node:module';

const MAX_FILE_BYTES = 16_000;
const IMPORT = /(?:\brequire\s*\(|\bimport\s*\(?|\bfrom)\s*["'`]([^"'`]+)/g;

const { readFileSync, statSync } = fs;
const decisions = new Map<string, boolean>();

export const reloadsDependencies = (): boolean => [...decisions.values()].includes(true);

/** A small module that imports only built-ins loads quickly, and shares no state with modules that stay loaded. */
export function isCheapToReload(file: string): boolean {
  return decisions.getOrInsertComputed(file, () => {
    const size = /\.[cm]?js$/.test(file) ? statSync(file, { throwIfNoEntry: false })?.size : undefined;
    if (size === undefined || size >= MAX_FILE_BYTES) return false;
    return [...readFileSync(file, 'utf8').matchAll(IMPORT)].every(([, specifier]) => isBuiltin(specifier));
  });
}
