// Rewrites project modules with `src/instrument/scopes.rs` so that they register their long-lived scopes, and maps
// functions back to those modules.
import { native } from '../../../native.js';

/** Registers an unrecordable scope, for a module that could not be rewritten. */
const OPAQUE_SCOPE = '\n;var hotmutOpaqueScope=globalThis.hotmutScopes?.add(()=>[new WeakMap],()=>{});';
/** An empty function occurs in many files, and accesses no variable. */
const EMPTY_FUNCTION = /^[^{]*\{\s*\}$/;

const { toString } = Function.prototype;
const exposedFiles = new Map<string, { input: string; output: string }>();
const filesByFunctionText = new Map<string, string[]>();

export const getExposedFileCount = (): number => exposedFiles.size;

const findFilesContaining = (text: string): string[] =>
  filesByFunctionText.getOrInsertComputed(text, () =>
    [...exposedFiles].filter(([, { output }]) => output.includes(text)).map(([file]) => file),
  );

export const isProjectFunction = (value: unknown): boolean =>
  typeof value === 'function' && findFilesContaining(toString.call(value)).length > 0;

/** Returns those of `files` that may define one of `functions`. */
export function findDefiningFiles(functions: unknown[], files: string[]): string[] {
  const texts = [...new Set(functions.map((fn) => toString.call(fn)))];
  const definingFiles = new Set(texts.filter((text) => !EMPTY_FUNCTION.test(text)).flatMap(findFilesContaining));
  return files.filter((file) => definingFiles.has(file) || !exposedFiles.has(file));
}

/** Returns the compiled `code` of a project module, rewritten to register its scopes. */
export function exposeScopes(file: string, code: string, isModule: boolean): string {
  if (exposedFiles.get(file)?.input !== code)
    exposedFiles.set(file, { input: code, output: native.exposeScopes(file, code, isModule) ?? code + OPAQUE_SCOPE });
  return exposedFiles.get(file)!.output;
}
