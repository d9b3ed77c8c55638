// Loads and reloads the project with Node's loaders, for runners that have no loader of their own.
import fs from 'node:fs';
import Module, { createRequire, registerHooks } from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Internal, patchMethod } from '../../core/patch.js';
import { describeError } from '../../core/errors.js';
import type { LoadContext } from '../adapter.js';
import { recordModule } from '../io/inputs.js';
import { isProjectFile } from '../setup.js';
import { CommonJsReloader } from './commonjs.js';
import { isCheapToReload } from './dependencies.js';
import { exposeScopes } from './scopes.js';

export const projectRequire: NodeJS.Require = createRequire(path.join(process.cwd(), 'package.json'));

const getFilePath = (url: string | undefined): string => (url?.startsWith('file:') ? fileURLToPath(url) : '');

/** Whether the `package.json` nearest to `directory` has `"type": "module"`. */
function isInModulePackage(directory: string): boolean {
  const manifest = path.join(directory, 'package.json');
  if (fs.existsSync(manifest)) return JSON.parse(fs.readFileSync(manifest, 'utf8').trimStart()).type === 'module';
  return directory !== path.dirname(directory) && isInModulePackage(path.dirname(directory));
}

function mayBeEsModule(file: string): boolean {
  const extension = path.extname(file);
  if (extension.startsWith('.c')) return false;
  if (extension.startsWith('.m') || isInModulePackage(path.dirname(file))) return true;
  if (extension !== '.js' && extension in require.extensions) return false;
  // Node's own `.js` loader is anonymous. A named one is a compiler hook.
  return /^(import|export)\s/m.test(fs.readFileSync(file, 'utf8')) && require.extensions['.js'].name === '';
}

/** Gives the ES module `code` the `import.meta` of an entry point. Only Node's own entry point would have it. */
function markAsMain(code: string, file: string): string {
  if (!code.includes('import.meta')) return code;
  const statements = `import.meta.main=true;import.meta.url=${JSON.stringify(pathToFileURL(file).href)};`;
  return code.replace(/^\uFEFF?(#!.*\r?\n)?/, (hashbang) => hashbang + statements);
}

export class ModuleLoader {
  #loadNumber = 0;
  #mayBeEsModule = new Map<string, boolean>();
  #mainFile?: string;
  #commonJs?: CommonJsReloader;

  /** `substitutes` maps a specifier to the value that `require` returns and the file that `import` loads instead. */
  constructor(private substitutes: Record<string, { exports: unknown; file: string }> = {}) {}

  /** Evicts the project's modules. Compiler hooks must be registered before the first call. */
  reset(context: LoadContext): void {
    this.#commonJs ??= this.#installHooks();
    context.enterRealm(globalThis);
    this.#loadNumber++;
    this.#commonJs.evictModules(context);
  }

  /**
   * Evaluates `file` as ESM or CommonJS. With `isMain`, it sees itself as the entry point of the process.
   * The name of a thrown error is the file's relative path.
   */
  async load(file: string, { isMain = false } = {}): Promise<Internal> {
    this.#mainFile = isMain ? file : undefined;
    try {
      // `require` cannot evaluate an ES module twice.
      if (!this.#mayBeEsModule.getOrInsertComputed(file, mayBeEsModule))
        return isMain ? (Module as Internal)._load(file, null, true) : projectRequire(file);
      const module = await import(pathToFileURL(file).href);
      return module.default ?? module;
    } catch (error) {
      throw Object.assign(new Error(describeError(error)), { name: path.relative('.', file) });
    }
  }

  /** ES modules cannot be unloaded, so the hooks give each load its own copy of the project's. */
  #installHooks(): CommonJsReloader {
    const { substitutes } = this;
    registerHooks({
      resolve: (specifier, context, nextResolve) => {
        if (![...context.conditions].includes('import')) return nextResolve(specifier, context);
        if (Object.hasOwn(substitutes, specifier))
          return { url: pathToFileURL(substitutes[specifier].file).href, shortCircuit: true };
        const resolved = nextResolve(specifier, context);
        const file = getFilePath(resolved.url);
        recordModule(file);
        const isReloaded =
          isProjectFile(file) || (isProjectFile(getFilePath(context.parentURL)) && isCheapToReload(file));
        if (!isReloaded) return resolved;
        const url = new URL(resolved.url);
        url.searchParams.set('hotmut', String(this.#loadNumber));
        return { ...resolved, url: url.href };
      },

      load: (url, context, nextLoad) => {
        const [loaded, file] = [nextLoad(url, context), getFilePath(url)];
        if (!loaded.format?.startsWith('module') || !isProjectFile(file)) return loaded;
        const { source } = loaded;
        const code = typeof source === 'string' ? source : Buffer.from(source as Uint8Array).toString();
        const exposed = loaded.format === 'module' ? exposeScopes(file, code, true) : code;
        return { ...loaded, source: file === this.#mainFile ? markAsMain(exposed, file) : exposed };
      },
    });
    patchMethod(Module, '_load', (load, self, args) =>
      Object.hasOwn(substitutes, args[0]) ? substitutes[args[0]].exports : load.apply(self, args),
    );
    return new CommonJsReloader();
  }
}
