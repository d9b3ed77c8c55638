// Reloads the project modules that Node's `require` has loaded.
import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import path from 'node:path';
import vm from 'node:vm';
import { type Internal, patchMethod } from '../../core/patch.js';
import type { LoadContext } from '../adapter.js';
import { getChangeTime } from '../io/inputs.js';
import { isProjectFile, runDirectory } from '../setup.js';
import { isCheapToReload } from './dependencies.js';
import { exposeScopes } from './scopes.js';

const DEFAULT_WRAPPER = Module.wrap('');
const BUILT_IN_EXTENSIONS = ['.js', '.json', '.node'];
const WRAPPER_PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname'];
/** Only Node's loader can provide `import()` to a module, or detect that the module is ESM. */
const ESM_SYNTAX = /\bimport\s*[({"'*.]|^(import|export)\s/m;
/**
 * Workers share a compiler's output, because ts-node has no cache and starts slowly.
 * `io/effects.ts` ignores writes to a directory with this name.
 */
const CACHE_DIRECTORY = path.join(runDirectory, '.cache');

const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = fs;
const { parse, stringify } = JSON;
const { getBuiltinModule, pid } = process;

/** Loads `node:crypto` lazily, because most projects have no such compiler. */
const getCacheFile = (key: string): string =>
  path.join(CACHE_DIRECTORY, getBuiltinModule('node:crypto').hash('sha1', key));

function readSharedOutput(key: string): unknown[] | undefined {
  const file = getCacheFile(key);
  return existsSync(file) ? parse(readFileSync(file, 'utf8')) : undefined;
}

function writeSharedOutput(key: string, output: unknown[]): void {
  const temporaryFile = path.join(CACHE_DIRECTORY, String(pid));
  mkdirSync(CACHE_DIRECTORY, { recursive: true });
  writeFileSync(temporaryFile, stringify(output));
  renameSync(temporaryFile, getCacheFile(key));
}

export class CommonJsReloader {
  #filesToReload = new Set(Object.keys(require.cache).filter(isProjectFile));
  #functions = new Map<string, { code: string; compiled?: Internal }>();
  /** The arguments that each file's loader passed to `_compile`, so that a compiler hook runs only once per file. */
  #outputs = new Map<string, { loader: unknown; changeTime?: bigint; args?: unknown[] }>();
  /** The loaders that every worker registers before its first load. */
  #compilers = new Set<unknown>(
    Object.entries(require.extensions).flatMap(([name, loader]) => (BUILT_IN_EXTENSIONS.includes(name) ? [] : loader)),
  );
  #context?: LoadContext;

  constructor() {
    patchMethod(Module.prototype, '_compile', (compile, module, [code, file, format]) => {
      const output = this.#outputs.get(file);
      if (output) output.args ??= format ? [code, file, format] : [code, file];
      if (!isProjectFile(file) || format?.startsWith('module')) return compile.call(module, code, file, format);
      // Tools such as rewire change the module wrapper.
      const needsNodeCompiler = format?.includes('typescript') || Module.wrap('') !== DEFAULT_WRAPPER;
      // A cached function has seen the classes of many loads. It is megamorphic, and too slow for hot runs.
      const cached = needsNodeCompiler || this.#context?.isRestorable ? undefined : this.#getCachedFunction(code, file);
      if (cached === undefined) return compile.call(module, exposeScopes(file, code, false), file, format);
      const moduleRequire = Object.assign((name: string) => module.require(name), createRequire(file));
      return cached.call(module.exports, module.exports, moduleRequire, module, file, path.dirname(file));
    });
    patchMethod(Module.prototype, 'load', (load, module, [file]) => {
      const isRequiredByProject = !module.parent?.filename || isProjectFile(module.parent.filename);
      if (isProjectFile(file) || (isRequiredByProject && isCheapToReload(file))) this.#filesToReload.add(file);
      const staysLoaded = isRequiredByProject && !this.#filesToReload.has(file);
      const adoptChanges = staysLoaded ? this.#context?.beginAdoptingChanges() : undefined;
      if (isProjectFile(file)) this.#loadWithCachedOutput(file, () => load.call(module, file));
      else load.call(module, file);
      adoptChanges?.();
    });
  }

  evictModules(context: LoadContext): void {
    this.#context = context;
    if (context.isNewGroup) this.#outputs.clear();
    for (const file of this.#filesToReload) {
      // A parent that stays loaded would retain every evicted copy.
      const siblings = (require.cache[file] as Internal)?.parent?.children;
      if (siblings?.includes(require.cache[file])) siblings.splice(siblings.indexOf(require.cache[file]), 1);
      delete require.cache[file];
    }
    this.#filesToReload.clear();
  }

  /** Bypasses the loader while it and the file are unchanged. Tools that stub modules install their own loader. */
  #loadWithCachedOutput(file: string, load: () => void): void {
    const loaders: Internal = require.extensions;
    const extension = path.extname(file) in loaders ? path.extname(file) : '.js';
    const [loader, changeTime, previous] = [loaders[extension], getChangeTime(file), this.#outputs.get(file)];
    const key = this.#compilers.has(loader) ? `${this.#context?.groupKey} ${file} ${changeTime}` : undefined;
    const localArgs = previous?.loader === loader && previous?.changeTime === changeTime ? previous?.args : undefined;
    const args = localArgs ?? (key && this.#context?.usesSharedOutput ? readSharedOutput(key) : undefined);
    const output = { loader, changeTime, args };
    this.#outputs.set(file, output);
    if (args) loaders[extension] = (module: Internal) => ((loaders[extension] = loader), module._compile(...args));
    try {
      load();
    } finally {
      if (args) loaders[extension] = loader;
    }
    if (key && !args && output.args) writeSharedOutput(key, output.args);
  }

  /** From a module's second load on, its compiled function is cached, which keeps V8's type feedback. */
  #getCachedFunction(code: string, file: string): Internal {
    const entry = this.#functions.get(file);
    if (entry?.code !== code || (!entry.compiled && ESM_SYNTAX.test(code)))
      return void this.#functions.set(file, { code });
    entry.compiled ??= vm.compileFunction(exposeScopes(file, code, false), WRAPPER_PARAMETERS, { filename: file });
    return entry.compiled;
  }
}
